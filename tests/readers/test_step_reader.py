"""STEP: units and tessellation."""

import numpy as np
import pytest

import ndotl
from ndotl.meshes import plain_material
from readers.cad_builders import encode_step
from readers.model_builders import get_triangle_vertices, load_model_file

pytest.importorskip("cascadio")


@pytest.mark.parametrize(("radius", "unit", "metres"), [(0.01, ".MILLI.", 1e-5), (3, ".CENTI.", 0.03), (50, "$", 50)])
def test_tessellation_is_independent_of_size(tmp_path, radius, unit, metres):
    model = load_model_file(tmp_path / "a.stp", encode_step([radius], unit))
    vertices = get_triangle_vertices(model) * model.unit / metres
    midpoints = (vertices + np.roll(vertices, 1, axis=1)) / 2
    assert np.allclose(np.hypot(vertices[..., 0], vertices[..., 1]), 1) and np.isclose(vertices[..., 2].max(), 1)
    assert np.hypot(midpoints[..., 0], midpoints[..., 1]).min() > 0.995 and len(vertices) < 200
    assert model.get_up_axis(is_bare_model=True) == "z"
    assert np.array_equal(model.parts[0].material.color, plain_material().color)


@pytest.mark.parametrize(
    "text", [encode_step()[:-30], encode_step([1, 2]).replace("CIRCLE", "\0" * 6, 1)], ids=["cut", "NUL"]
)
def test_partial_file_is_refused(tmp_path, text):
    with pytest.raises(ndotl.Error, match=r"truncated|line 10 has a NUL byte"):
        load_model_file(tmp_path / "a.step", text)


def test_color_is_a_dielectric(shared):
    [part] = load_model_file(shared / "gallery/formats/featuretype.STEP").parts
    assert np.allclose(part.material.color[:3], [0.5906, 0.6376, 0.8550], atol=1e-3)  # sRGB 202, 209, 238
    assert part.material.metallic == 0
