import json
import logging
import subprocess
import sys
import warnings
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence

import ndotl
from ndotl.tools.cli import COMMANDS
from ndotl.tools.cli.messages import report_diagnostics

SCENE = """
pipeline: {lighting: unlit}
scene:
  camera: {position: [0, 0, 2], fov: 20}
  objects: [{mesh: quad, material: {color: "#ff0000"}}]
output: {size: [8, 6], samples: 1}
"""
PLUGIN = '''
from dataclasses import dataclass
import ndotl

@dataclass(frozen=True)
class Dim(ndotl.Lighting):
    """Shows [bold]less[/bold]."""

    gain: float = 0.5

    def indirect(self, surface, environment):
        return surface.albedo * self.gain

@ndotl.hookimpl
def ndotl_stages():
    return {"dim": Dim}
'''


@pytest.fixture
def run_command(run_ndotl):
    Path("scene.yaml").write_text(SCENE)
    Path("dim.py").write_text(PLUGIN)
    return run_ndotl


def read_pixels(path):
    with Image.open(path) as image:
        return np.array(image)


def test_version(run_command):
    assert run_command("--version").out == f"ndotl {version('ndotl')}\n"


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_includes_example(run_command, command):
    assert f"ndotl {command}" in run_command(f"{command} --help").out.partition("Example")[2]


@pytest.mark.parametrize("command", COMMANDS)
def test_manual_covers_each_command(command):
    assert f"## `ndotl {command}" in (Path(__file__).parents[2] / "docs/cli.md").read_text("utf-8")


def test_help_and_list_do_not_import_compiler_or_rich():
    program = """
import sys
from ndotl.tools.cli import main
for line in ["--help"], ["render", "--help"], ["list"], ["list", "--json"]:
    try:
        main(line)
    except SystemExit as exit_info:
        assert exit_info.code == 0
sys.exit(", ".join(sys.modules.keys() & {"llvmlite", "rich", "hypothesis"}) or 0)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_notices_and_compilations_are_printed_once(capsys):
    with report_diagnostics():
        for _ in range(2):
            warnings.warn("[red]wood.png[/red] is missing", ndotl.Notice, stacklevel=1)
            logging.getLogger("ndotl.compile").info("compiling %s", "shading")
    assert capsys.readouterr().err == "notice: [red]wood.png[/red] is missing\ncompiling shading\n"


def test_list(run_command):
    listing = json.loads(run_command("list --json --plugin dim.py").out)
    assert next(iter(listing["stages"]["lighting"])) == "lambert"
    assert listing["stages"]["lighting"]["dim"]["parameters"][0]["default"] == 0.5
    assert all(isinstance(name, str) for name in listing["pipelines"])
    assert "Shows [bold]less[/bold]." in run_command("list --plugin dim.py").out
    assert "gain (float; default 0.5)" in run_command("list Lighting.Dim --plugin dim.py").out
    assert "did you mean 'phong'" in run_command("list lighting.phnog", status=2).err


def test_list_reports_a_broken_plugin_by_package(run_command, monkeypatch, tmp_path):
    Path("broken_shaders-1.0.dist-info").mkdir()
    Path("broken_shaders-1.0.dist-info/METADATA").write_text("Name: broken-shaders\nVersion: 1.0\n")
    Path("broken_shaders-1.0.dist-info/entry_points.txt").write_text("[ndotl]\nshaders = not_there\n")
    monkeypatch.syspath_prepend(tmp_path)
    output = run_command("list --json")
    assert "not_there" in json.loads(output.out)["problems"]["broken-shaders"][0]
    assert "plugin broken-shaders: failed to load" in output.err


def test_render_with_the_shared_options(run_command):
    Path("dim.yaml").write_text("pipeline: {lighting: dim}")
    run_command("render scene.yaml -o a.png")
    options = "--size 5x3 --plugin dim.py --pipeline dim.yaml --engine numpy --threads 1"
    run_command(f"render scene.yaml -o b.png {options} --set scene.objects.0.material.color=#00ff00")
    np.testing.assert_array_equal(read_pixels("a.png"), np.full((6, 8, 4), (255, 0, 0, 255)))
    np.testing.assert_array_equal(read_pixels("b.png"), np.full((3, 5, 4), (0, 188, 0, 255)))


def test_render_data_channels(run_command):
    render = "render scene.yaml --engine numpy"
    run_command(f"{render} --channels depth,object_id -o a.npz")
    run_command(f"{render} --channel depth -o mm.png")
    run_command(f"{render} --channel depth --depth-scale 50 -o coarse.png")
    run_command(f"{render} --channel depth --view -o view.png")
    run_command(f"{render} --set output.channels=[depth,image] -o image.png")
    with np.load("a.npz") as arrays:
        pixel = {name: round(float(values[3, 4]), 4) for name, values in arrays.items() if "." not in name}
    assert pixel == {"depth": 2, "object_id": 1}
    assert (read_pixels("mm.png")[3, 4], read_pixels("coarse.png")[3, 4]) == (2000, 100)
    assert read_pixels("view.png")[3, 4].min() > 250
    assert read_pixels("image.png")[3, 4].tolist() == [255, 0, 0, 255]


def test_exr_stores_unclamped_color(run_command):
    exr = pytest.importorskip("OpenEXR")
    run_command("render scene.yaml --engine numpy --set scene.objects.0.material.color=[2.5,0,0] -o a.exr")
    with exr.File("a.exr") as file:
        assert file.channels()["RGBA"].pixels[3, 4].tolist() == [2.5, 0, 0, 1]


def test_up_z_rotates_model(run_command):
    Path("wall.obj").write_text("v -1 0 -1\nv 1 0 -1\nv 0 0 1\nf 1 2 3\n")  # faces -Y, which is the front where Z is up
    run_command("render wall.obj --up z --engine numpy --size 9 --channels normal -o a.npz")
    with np.load("a.npz") as arrays:
        np.testing.assert_allclose(arrays["normal"][4, 4], [0, 0, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.yaml -o a.png", "no such file"),
        ("[red]a[/blue].yaml -o a.png", "[red]a[/blue].yaml"),
        ("missing.yaml -o a.pgn", "did you mean '.png'"),
        ("missing.yaml -o scene.yaml/a.png", "is not a directory"),
        ("missing.yaml -o a/", "--turntable"),
        ("missing.yaml -o a.png --turntable 3", "holds one frame"),
        ("scene.yaml -o a.png --set pipeline.lighting=phnog", "did you mean 'phong'"),
        ("scene.yaml -o a.png --set lighting", "KEY=VALUE"),
        ("scene.yaml -o a.png --size big", "640x480"),
        ("scene.yaml -o a.webp --size 16384x1", "16383"),
        ("scene.yaml -o a.png --channels image,depth", "one channel"),
        ("scene.yaml -o a.png --plugin missing.py", "missing.py"),
        ("scene.yaml -o a.png --up z", "model files"),
        ("scene.yaml -o a.gif --frames 3", "--sweep"),
        ("scene.yaml -o a.gif --turntable 0", "--turntable"),
        ("scene.yaml -o a.gif --sweep scene.camera.fov=10", "KEY=FROM..TO"),
        ("scene.yaml -o a.gif --sweep scene.camera.fov=1...5", "KEY=FROM..TO"),
        ("scene.yaml -o a.gif --sweep scene.camera.fov=a..b", "'a' is not a number"),
        ("scene.yaml -o a/ --sweep scene.camera.fov=10..200", "scene.camera.fov"),
        ("scene.yaml -o a/ --sweep scene.camera.position=[0,1]..[0,1,2]", "FROM has 2"),
    ],
)
def test_bad_input_gives_status_2_and_writes_nothing(run_command, arguments, message):
    assert message in run_command(f"render {arguments}", status=2).err
    assert sorted(path.name for path in Path().iterdir()) == ["dim.py", "scene.yaml"]


def test_output_cannot_overwrite_scene_texture(run_command):
    Image.new("RGB", (1, 1), "blue").save("wood.png")
    output = run_command("render scene.yaml --set scene.objects.0.material.texture=wood.png -o wood.png", status=2)
    assert "one of the inputs" in output.err
    assert read_pixels("wood.png").tolist() == [[[0, 0, 255]]]


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
def test_vector_sweep_includes_both_endpoints(run_command, name):
    run_command(
        f"render scene.yaml --engine numpy --sweep scene.objects.0.material.color=[1,0,0]..[0,0,1] --frames 3 -o {name}"
    )
    with Image.open(name) as image:
        colors = [frame.convert("RGB").getpixel((4, 3)) for frame in ImageSequence.Iterator(image)]
    assert colors == [(255, 0, 0), (188, 0, 188), (0, 0, 255)]


def test_batch_reports_failures_and_exits_with_status_2(run_command):
    Path("jobs.jsonl").write_text('{"name": "a"}\n\n{"name": "[b]", "source": "missing.obj"}\n{"name": "c"}\n')
    command = "batch jobs.jsonl -o out --source scene.yaml --size 4 --engine numpy --workers 1"
    first, summary = run_command(command, status=2).err.splitlines()
    assert first.startswith("error: jobs.jsonl:3: [b]: ")
    assert summary == "2 rendered, 0 skipped, 1 failed"
    assert read_pixels("out/c.png").shape == (4, 4, 4)
    Path("jobs.jsonl").write_text('{"name": "c"}')
    assert run_command(command).err == "0 rendered, 1 skipped, 0 failed\n"
