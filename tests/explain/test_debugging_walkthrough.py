"""Follows docs/debugging.md: writes its files, applies its diffs, and checks its commands' output."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ndotl
from ndotl.tools.cli import main

PAGE = Path(__file__).parents[2] / "docs" / "debugging.md"
NUMBER = re.compile(r"-?\d[\d,]*\.\d+|\d+,\d{3}")


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run_command(command, status=0):
        with pytest.raises(SystemExit) as exit_info:
            main(shlex.split(command)[1:])
        printed = capsys.readouterr()
        assert exit_info.value.code == status, printed.err
        return re.sub(r"(?m)^compiling .*\n", "", printed.err + printed.out)

    return run_command


def assert_prints(printed, expected):
    """A line of `...` stands for any lines, and decimals and large counts may differ in their last digit."""
    pattern = "".join(
        r"(?:.*\n)*?" if line == "..." else f"({NUMBER.pattern})".join(map(re.escape, NUMBER.split(line))) + "\n"
        for line in expected.splitlines()
    )
    match = re.fullmatch(pattern, printed)
    assert match, printed
    actual_numbers, expected_numbers = (
        [float(text.replace(",", "")) for text in each] for each in (match.groups(), NUMBER.findall(expected))
    )
    assert actual_numbers == pytest.approx(expected_numbers, abs=1.1e-3, rel=1e-3)


def test_walkthrough_output_matches_the_manual(run_command):
    command_count = 0
    for language, text in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", PAGE.read_text(encoding="utf-8")):
        heading, *lines = text.splitlines(keepends=True)
        file = Path(heading.split()[-1])
        if language == "console":
            for command, expected in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", text):
                assert_prints(run_command(command), expected)
                command_count += 1
        elif language == "diff":
            old, new = ("".join(line[1:] for line in lines if line[0] != other) for other in "+-")
            assert old in file.read_text()
            file.write_text(file.read_text().replace(old, new))
        else:
            file.write_text(text)
    assert command_count == 7
    assert np.array(Image.open("ball.png"))[80, 120, 0] > 200
    assert np.array(Image.open("n_dot_l.png"))[[80, 144], [120, 50], 0] == pytest.approx([0.88 * 255, 0], abs=1)


SCENE = "scene: {lights: [{intensity: 0}], camera: {position: [0, 0, 2]}, objects: [{mesh: quad}]}\noutput: {size: 9}"


def test_probe_json_has_the_frames_color(run_command):
    Path("a.yaml").write_text(SCENE)
    report = json.loads(run_command("ndotl probe a.yaml 2 4 --json --set scene.lights.0.intensity=0.3"))
    frame = ndotl.render("a.yaml", {"scene.lights.0.intensity": 0.3, "output.channels": ["color"]})
    assert report["color"] == frame.color[4, 2].tolist()
    assert "outside the 9 × 9 image" in run_command("ndotl probe a.yaml 9 0", status=2)


def test_animation_is_reported_black_only_if_every_frame_is(run_command):
    Path("a.yaml").write_text(SCENE)
    assert run_command("ndotl render a.yaml --sweep scene.lights.0.intensity=0..1 --frames 2 -o a.gif") == ""
    assert (
        run_command("ndotl render a.yaml --sweep scene.camera.fov=50..60 --frames 2 -o a.gif").count("intensity is 0")
        == 1
    )
