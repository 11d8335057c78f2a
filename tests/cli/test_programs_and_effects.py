"""The commands cover programs, effects and `scene.time`."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ndotl.tools.cli import main

PLUGIN = '''
from dataclasses import dataclass
from typing import Annotated

import ndotl
from ndotl.shading import vector

@dataclass(frozen=True)
class Slide(ndotl.Program):
    """Moves along X, and turns red."""

    speed: Annotated[float, ndotl.Range(0, 9)] = 1.0  # units per second

    def shade_vertex(self, vertex, model):
        return vertex.replace(position=model.point(vertex.position) + vector(self.speed * vertex.time, 0, 0))

    def shade_fragment(self, surface, inputs):
        return vector(0.4 * surface.time, 1, 0, 1)

@dataclass(frozen=True)
class Lift(ndotl.Effect):
    """Adds to blue."""

    amount: Annotated[float, ndotl.Range(0, 1)] = 0.2

    def shade_pixel(self, pixel, inputs):
        return inputs.color.sample(pixel.uv) + vector(0, 0, self.amount, 0)

@ndotl.hookimpl
def ndotl_stages():
    return {"slide": Slide, "lift": Lift}
'''
SCENE = """
pipeline: {program: slide, effects: [lift]}
scene:
  camera: {azimuth: 0, elevation: 0}
  objects: [{mesh: quad}]
output: {size: [96, 48], samples: 1, color_space: gamma}
"""


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("plugin.py").write_text(PLUGIN)
    Path("scene.yaml").write_text(SCENE)

    def run_command(line):
        with pytest.raises(SystemExit) as exit_info:
            main([*line.split(), "--plugin", "plugin.py"])
        output = capsys.readouterr()
        assert exit_info.value.code == 0, output.err
        assert "notice" not in output.err
        return output.out

    return run_command


def read_frames():
    return [np.array(Image.open(path)) for path in sorted(Path("frames").glob("*.png"))]


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_time_sweep_moves_vertices_through_constant_framing(run_command, engine):
    run_command(f"render scene.yaml --engine {engine} --sweep scene.time=0..2 --frames 3 -o frames/")
    frames = read_frames()
    columns = [np.flatnonzero(frame[24, :, 1]) for frame in frames]
    # The unit quad moves by its own width in each second, so the three positions tile a centred strip.
    strip = np.concatenate(columns)
    np.testing.assert_array_equal(strip, range(strip[0], 96 - strip[0]))
    assert 0 < strip[0] < 16 and np.ptp([len(each) for each in columns]) <= 1
    colors = [frame[24, covered[0], :3].tolist() for frame, covered in zip(frames, columns, strict=True)]
    assert colors == [[0, 255, 51], [102, 255, 51], [204, 255, 51]]


def test_turntable_with_time_sweep_clips_nothing(run_command):
    options = "--set scene.objects.0.mesh=cube --turntable 6 --sweep scene.time=0..2"
    run_command(f"render scene.yaml --engine numpy {options} -o frames/")
    masks = np.array(read_frames())[..., 1] > 0
    assert len(masks) == 6 and masks.any(axis=(1, 2)).all()
    assert not masks[:, [0, -1]].any() and not masks[:, :, [0, -1]].any()


def test_effect_parameter_sweep(run_command):
    run_command("render scene.yaml --engine numpy --sweep pipeline.effects.0.amount=0..0.8 --frames 3 -o frames/")
    assert [frame[0, 0, 2] for frame in read_frames()] == [0, 102, 204]


def test_contact_sheet_varies_effects(run_command):
    run_command("compare scene.yaml --engine numpy --vary pipeline.effects.0=* -o sheet.png")
    colors = {color[:3] for _, color in Image.open("sheet.png").getcolors(1 << 24)}
    assert {(0, 255, 0), (0, 255, 51)} <= colors


def test_list_covers_programs_and_effects(run_command):
    stages = json.loads(run_command("list --json"))["stages"]
    assert stages["program"]["forward"]["default"] and stages["program"]["slide"]["parameters"][0]["range"] == [0, 9]
    assert "Adds to blue." in run_command("list effect")
    assert "speed (float; default 1.0)  units per second" in run_command("list program.slide")
    assert "amount (float; default 0.2)" in run_command("list effect.lift")


def test_schema_covers_programs_effects_and_time(run_command):
    validator = pytest.importorskip("jsonschema").Draft202012Validator(json.loads(run_command("schema")))
    valid = [
        {"pipeline": {"program": "slide", "effects": ["lift", {"use": "lift", "amount": 1}]}, "scene": {"time": 1.5}},
        {"pipeline": {"passes": [{"program": {"use": "slide", "speed": 9}, "stencil": {"reference": 1}}]}},
        {"scene": {"objects": [{"pipeline": {"program": "slide"}, "material": {"properties": {"_Gain": 2}}}]}},
    ]
    invalid = [
        {"pipeline": {"program": "lift"}},
        {"pipeline": {"effects": ["slide"]}},
        {"pipeline": {"effects": [{"use": "lift", "amount": 2}]}},
        {"pipeline": {"passes": [{"program": {"use": "slide", "sped": 1}}]}},
        {"pipeline": {"passes": [{"effects": ["lift"]}]}},
        {"scene": {"time": "noon"}},
    ]
    assert list(filter(validator.is_valid, [*valid, *invalid])) == valid
