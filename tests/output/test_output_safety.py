import errno
import os
from itertools import count
from pathlib import Path

import pytest
from PIL import Image

from ndotl.tools.cli import main

SCENE = """
scene: {objects: [{mesh: quad, material: {texture: wood.png}}]}
output: {size: 8, samples: 1}
"""
PLUGIN = """
import ndotl

@ndotl.hookimpl
def ndotl_stages():
    return {}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scene.yaml").write_text(SCENE)
    Path("plugin.py").write_text(PLUGIN)
    Image.new("RGB", (8, 8), "blue").save("wood.png")


def run_command(line):
    with pytest.raises(SystemExit) as exit_info:
        main(line.split())
    return exit_info.value.code


def read_tree():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


RENDERING_COMMANDS = [
    ("render scene.yaml --engine numpy -o a.png", "a.png"),
    ("render scene.yaml --engine numpy --turntable 2 -o a.gif", "a.gif"),
    ("render scene.yaml --engine numpy --turntable 2 -o ./", "0001.png"),
    ("render scene.yaml --engine numpy --sweep scene.objects.0.scale=1..2 --frames 3 -o a##.png", "a02.png"),
    ("compare scene.yaml --engine numpy --vary scene.objects.0.scale=1,2 -o a.png", "a.png"),
    ("diff scene.yaml scene.yaml --engine numpy -o a.png", "a.png"),
    ("export scene.yaml --to glsl -o a.glsl", "a.glsl"),
]
CASES = [
    *((*command, name) for command in RENDERING_COMMANDS for name in ("wood.png", "scene.yaml", "plugin.py")),
    ("plot lambert --material texture=wood.png -o a.png", "a.png", "wood.png"),
    ("plot lambert -o a.png", "a.png", "plugin.py"),
    ("schema -o a.json", "a.json", "plugin.py"),
]


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(("line", "output_file", "input_file"), CASES)
def test_command_refuses_to_overwrite_input(line, output_file, input_file, link, capsys):
    link(input_file, output_file)
    expected = read_tree()
    assert run_command(f"{line} --plugin plugin.py") == 2
    assert f"{output_file}: this file is one of the inputs" in capsys.readouterr().err
    assert read_tree() == expected


@pytest.mark.parametrize(
    "line", ["render scene.yaml --engine numpy -o missing/../wood.png", "new pipeline missing/../scene"]
)
def test_path_through_missing_directory_does_not_overwrite_file(line):
    expected = read_tree()
    assert run_command(line) == 2
    assert read_tree() == expected


def test_input_of_later_frame_only_is_protected():
    from ndotl import Renderer
    from ndotl.tools.input_files import list_input_files

    Image.new("RGB", (1, 1)).save("late.png")
    files = list_input_files(Renderer("scene.yaml"), [{}, {"scene.background": "late.png"}, {}])
    assert {file.name for file in files} == {"scene.yaml", "wood.png", "late.png"}


@pytest.mark.parametrize(
    ("line", "failing_index"),
    [
        ("new pipeline new/ball", 0),
        ("new plugin new/velvet", 3),
        ("export scene.yaml --to urp -o new/shaders/", 1),
    ],
)
def test_full_disk_leaves_no_partial_output(line, failing_index, monkeypatch, capsys):
    open_path, indices = Path.open, count()

    def open_on_full_disk(path, mode="r", *arguments, **options):
        file = open_path(path, mode, *arguments, **options)
        if "r" not in mode and next(indices) == failing_index:
            file.close()
            raise OSError(errno.ENOSPC, "No space left on device")
        return file

    expected = read_tree()
    monkeypatch.setattr(Path, "open", open_on_full_disk)
    assert run_command(line) == 2
    assert "No space left" in capsys.readouterr().err
    assert read_tree() == expected
    assert run_command(line) == 0
