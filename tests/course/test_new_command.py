"""`ndotl new`."""

import os
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

import ndotl
from ndotl.tools.cli import main

UNUSUAL_NAMES = ["My Scene", "null", "1e3", "a: b # c", 'it\'s "${x}" {y}', "v1.2", "球", "-o"]


@pytest.fixture
def run_new(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_command(kind, name):
        with pytest.raises(SystemExit) as exit_info:
            main(["new", kind, "--", name])
        return exit_info.value.code, "".join(capsys.readouterr())

    return run_command


def test_new_pipeline_renders(run_new):
    assert run_new("pipeline", "scenes/ball")[0] == 0
    frame = ndotl.render("scenes/ball.yaml", {"output.size": [16, 12]}, engine="numpy")
    red, green, blue, _ = frame.image[6, 8]
    assert red > 1.5 * max(green, blue)


@pytest.mark.parametrize("name", UNUSUAL_NAMES)
def test_pipeline_name_is_escaped_in_yaml(run_new, name):
    assert run_new("pipeline", name)[0] == 0
    assert ndotl.Renderer(Path(f"{name}.yaml")).source.document().description == name


def test_yaml_suffix_is_not_duplicated(run_new):
    run_new("pipeline", "a.yml")
    assert os.listdir() == ["a.yml"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("name", "stage"),
    [
        ("My Velvet", "my_velvet"), ("ndotl-café", "cafe"), ("class", "class"), ("2-tone", "2_tone"), ("1", "1"),
        ("Blinn-Phong", "my_blinn_phong"), ("plugins", "my_plugins"), ('"""$x\\', "x"), ("球", "shader"),
        ("true", "true"), ("deep/er", "er"),
    ],
)  # fmt: skip
def test_any_name_produces_loadable_plugin(run_new, name, stage):
    assert run_new("plugin", name)[0] == 0
    project = tomllib.loads(Path(name, "pyproject.toml").read_text())["project"]
    (module,) = project["entry-points"]["ndotl"].values()
    source = Path(name, "src", module, "__init__.py")
    assert module.isidentifier() and list(runpy.run_path(source)["ndotl_stages"]()) == [stage]
    assert yaml.safe_load(source.with_name("demo.yaml").read_text())["pipeline"]["lighting"]["use"] == stage
    ndotl.Renderer(f"{stage}_demo", plugins=[source])


@pytest.mark.parametrize(("kind", "name"), [("pipeline", "mine/a"), ("plugin", "mine"), ("plugin", "mine/a.yaml")])
def test_existing_files_are_not_overwritten(run_new, kind, name):
    Path("mine").mkdir()
    Path("mine/a.yaml").write_text("existing content")
    status, message = run_new(kind, name)
    assert status == 2 and "already there" in message
    assert [(path.name, path.read_text()) for path in Path("mine").iterdir()] == [("a.yaml", "existing content")]


@pytest.mark.parametrize("kind", ["pipeline", "plugin"])
@pytest.mark.parametrize("name", ["", " ", "a\nb", "file/a", "x" * 300])
def test_invalid_name_exits_with_status_2(run_new, kind, name):
    Path("file").touch()
    assert run_new(kind, name)[0] == 2
    assert [path.name for path in Path().iterdir()] == ["file"]


def test_new_plugin_installs_and_passes_its_tests(run_new, tmp_path):
    pytest.importorskip("hatchling", reason="building a package offline needs hatchling")
    Path("velvet").mkdir()
    assert run_new("plugin", "velvet")[0] == 0

    def run_python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        result = subprocess.run([sys.executable, "-m", *arguments], env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    run_python("pip", "install", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site", "./velvet")
    run_python("ndotl", "render", "velvet_demo", "--size", "16", "--engine", "numpy", "-o", "velvet.png")
    assert "2 passed" in run_python("pytest", "velvet")
