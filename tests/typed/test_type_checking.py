"""mypy accepts correct typed code and finds each planted mistake."""

import re
import subprocess
import sys
from importlib import import_module

import pytest

from docs.markdown import ROOT

# Each mistake beside its correction, and mypy's error code.
MISTAKES = [
    ("config.Camera(fov=45)", "config.Camera(fvo=45)", "call-arg"),
    ("config.Camera(position=(0, 1, 3))", "config.Camera(position=(0, 1))", "arg-type"),
    ("config.Light(type='spot')", "config.Light(type='spotlight')", "arg-type"),
    ("config.Light(intensity=2)", "config.Light(intensity='2')", "arg-type"),
    ("config.Object(material=config.Material(color='red'))", "config.Object(color='red')", "call-arg"),
    ("config.Scene(lights=[config.Light()])", "config.Scene(lights=[config.Object()])", "list-item"),
    ("config.Pipeline(lighting='lambert')", "config.Pipeline(lighting='lambret')", "arg-type"),
    ("config.Output(channels=['depth'], samples=4)", "config.Output(channels=['depth'], samples=2)", "arg-type"),
    ("config.Object(mesh=ndotl.load('a.glb'))", "config.Object(mesh=ndotl.load('a.glb').parts[0])", "arg-type"),
    ("ndotl.render(config.Scene()).depth", "ndotl.render(config.Scene()).dpeth", "attr-defined"),
]
# The other imports become Any, which can only hide mistakes. Following them all takes minutes.
MYPY_CONFIG = """
[mypy]
strict = True
follow_imports = skip
follow_imports_for_stubs = True
mypy_path = {source_root}
[mypy-{followed}]
follow_imports = silent
"""
FOLLOWED_MODULES = (
    *("builtins", "typing", "_typeshed.*", "collections.*", "dataclasses", "os.*", "io", "types", "abc", "copy"),
    *("ndotl", "ndotl.config", "ndotl.document.sections", "ndotl.loader", "ndotl.renderer", "ndotl.output.frame"),
    *("ndotl.assets.material", "ndotl.assets.mesh", "ndotl.assets.model", "ndotl.stages.kinds"),
)


def test_mypy_finds_ten_mistakes_and_accepts_their_corrections(tmp_path):
    pytest.importorskip("mypy", reason="needs mypy")
    header = ["import ndotl", "from ndotl import config"]
    (tmp_path / "correct.py").write_text("\n".join(header + [correct for correct, _, _ in MISTAKES]))
    (tmp_path / "mistaken.py").write_text("\n".join(header + [mistaken for _, mistaken, _ in MISTAKES]))
    settings = MYPY_CONFIG.format(source_root=ROOT / "pipeline", followed=",".join(FOLLOWED_MODULES))
    (tmp_path / "mypy.ini").write_text(settings)
    command = [sys.executable, "-m", "mypy", "--cache-dir=/dev/null", "correct.py", "mistaken.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    errors = re.findall(r"^(\S+?):(\d+): error: .* \[([\w-]+)\]$", report, re.MULTILINE)
    assert errors == [("mistaken.py", str(line), code) for line, (_, _, code) in enumerate(MISTAKES, 3)], report


def test_stub_is_up_to_date(monkeypatch):
    pytest.importorskip("ruff", reason="needs ruff")
    monkeypatch.syspath_prepend(ROOT / "docs")
    generator = import_module("builder.config_stub")
    assert generator.STUB_PATH.read_text("utf-8") == generator.generate_stub(), "run `python docs/build.py`"
