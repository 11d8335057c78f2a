"""Export targets that are registered from outside the package."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ndotl
from export.gl_functions import FULLSCREEN_VERTEX_SHADER
from export.gl_host import get_gl_context
from export.test_export_command import run_export


@pytest.fixture
def plugin(tmp_path):
    """The manual's example."""
    manual = (Path(__file__).parents[2] / "docs/export.md").read_text()
    (code,) = (block for block in re.findall(r"```python\n(.*?)```", manual, re.S) if "ndotl_exporters" in block)
    (tmp_path / "swatch.py").write_text(code)
    return tmp_path / "swatch.py"


def test_plugin_target_shades_with_its_own_inputs(plugin):
    source = {"scene": {"objects": [{"material": {"color": [0.2, 0.4, 0.8]}}]}}
    fragment = ndotl.export_shaders(source, "swatch", plugins=[plugin])["shader.frag"]
    gl = get_gl_context()
    target = gl.framebuffer(gl.texture((1, 1), 4, dtype="f4"))
    target.use()
    gl.enable_only(0)
    gl.vertex_array(gl.program(vertex_shader=FULLSCREEN_VERTEX_SHADER, fragment_shader=fragment), []).render(vertices=3)
    # Lambert: albedo · (ambient 0.1 + N·L 0.8)
    np.testing.assert_allclose(np.frombuffer(target.read(components=4, dtype="f4"), "f4"), [0.18, 0.36, 0.72, 1], 1e-5)


def test_command_accepts_and_lists_registered_targets(plugin, tmp_path, capsys):
    assert run_export("lambert", "--plugin", plugin, "--to", "Swatch", "-o", tmp_path / "a.frag") == 0
    assert "direct_lambert" in (tmp_path / "a.frag").read_text()
    assert run_export("lambert", "--plugin", plugin, "--to", "metal", "-o", tmp_path) == 2
    assert "choose from glsl, swatch, unity, urp" in " ".join(capsys.readouterr().err.split())


def test_invalid_target_names_its_plugin(tmp_path):
    (tmp_path / "bad.py").write_text("import ndotl\n@ndotl.hookimpl\ndef ndotl_exporters(): return {'bad': dict}")
    with pytest.raises(ndotl.Error, match=r"bad\.py: 'bad' must be a subclass of ndotl\.exporting\.Exporter"):
        ndotl.export_shaders("lambert", "bad", plugins=[tmp_path / "bad.py"])


def test_targets_load_only_when_used():
    script = """
import sys, ndotl
def list_loaded(): return [name for name in ("glsl", "urp") if f"ndotl_plugins.exporters.{name}" in sys.modules]
ndotl.Renderer("lambert", engine="numpy")
assert list_loaded() == [] and "ndotl.exporting" not in sys.modules
ndotl.export_shaders("lambert", "glsl")
assert list_loaded() == ["glsl"]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
