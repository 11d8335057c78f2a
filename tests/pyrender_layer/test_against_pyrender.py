"""The same programs, under ndotl's layer and under pyrender on llvmpipe."""

import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from ndotl import pyrender

pytest.importorskip("moderngl", reason="needs OpenGL")
if find_spec("pyrender") is None:
    pytest.skip("needs pyrender", allow_module_level=True)

from pyrender_layer import programs

COMPILED_PROGRAMS = {"shadows"}  # NumPy would take seconds to fill its map
MASK_TOLERANCES = {"wireframe": 2, "double_sided_wireframe": 2}  # OpenGL does not specify lines' coverage exactly


def test_programs_give_pyrender_s_arrays(tmp_path, subtests):
    """One test, so that parallel workers do not each run pyrender. Its own process keeps its EGL display apart."""
    subprocess.run([sys.executable, programs.__file__, tmp_path / "expected.npz"], check=True)
    expected = dict(np.load(tmp_path / "expected.npz"))
    actual = programs.render_programs(pyrender, programs.PROGRAMS.keys() - COMPILED_PROGRAMS, engine="numpy")
    actual |= programs.render_programs(pyrender, COMPILED_PROGRAMS)
    assert actual.keys() == expected.keys()
    for key, reference in expected.items():
        with subtests.test(key):
            (name, channel), array = key.split("."), actual[key]
            assert (array.shape, array.dtype) == (reference.shape, reference.dtype)
            if channel == "depth":
                is_shared = (array != 0) & (reference != 0)
                assert is_shared.sum() > 200
                assert ((array != 0) != (reference != 0)).sum() <= MASK_TOLERANCES.get(name, 0)
                np.testing.assert_allclose(array[is_shared], reference[is_shared], rtol=1e-4)
            elif name == "segmentation":
                np.testing.assert_array_equal(array, reference)
            else:
                assert (np.abs(array.astype(int) - reference).max(axis=-1) <= 3).mean() >= 0.99
