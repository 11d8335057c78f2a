"""Programs, effects and time in the preview. The scenes are in gamma space, so a byte is 255 times its closed form."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import ndotl
from ndotl.tools.preview.session import PreviewSession

OPTIONS = {"plugins": [Path(__file__).with_name("program_plugin.py")], "engine": "numpy"}
SCENE = """
scene:
  time: 2
  camera: {position: [0, 0, 1], fov: 10}
  objects: [{mesh: quad, material: {properties: {level: 0.4, tint: "#336699", wind: [1, 0, -2], a.b: 1}}}]
output: {size: 8, samples: 1, color_space: gamma}
"""
LEVEL = "scene.objects.0.material.properties.level"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def open_session(pipeline):
    Path("scene.yaml").write_text(f"{SCENE}pipeline: {pipeline}")
    return PreviewSession("scene.yaml", partial(ndotl.Renderer, "scene.yaml", **OPTIONS))


def get_controls(session, changes):
    report, _ = session.render_frame(json.dumps({"changes": changes}))
    return {control["key"]: control for group in report["panel"]["groups"] for control in group["controls"]}


def test_controls_show_values_from_file():
    session = open_session("{program: {use: clock, speed: 0.3}, effects: [{use: lift, amount: 0.6}, lift]}")
    controls = get_controls(session, {})
    values = {key: control["value"] for key, control in controls.items()}
    assert (values["scene.time"], values["pipeline.program"], values["pipeline.program.speed"]) == (2, "clock", 0.3)
    assert {key.removeprefix("pipeline.effects."): value for key, value in values.items() if "effect" in key} == {
        "0": "lift", "0.amount": 0.6, "1": "lift", "1.amount": 0.2, "2": "none",
    }  # fmt: skip
    assert {key.partition("properties.")[2]: value for key, value in values.items() if "properties" in key} == {
        "level": 0.4, "tint": "#336699", "wind": (1, 0, -2),
    }  # fmt: skip
    assert controls["pipeline.program.speed"]["slider_range"] == (0, 1)
    assert controls["pipeline.program.speed"]["doc"] == "per second"


@pytest.mark.parametrize(
    ("pipeline", "changes", "expected"),
    [
        ("{program: clock}", {"scene.time": 6, LEVEL: 0.8}, [153, 204, 0]),
        ("{}", {"pipeline.program": "clock", "pipeline.program.speed": 0.4}, [204, 102, 0]),
        (
            "{passes: [{name: base}]}",
            {"pipeline.passes.0.program": "clock", "pipeline.passes.0.program.speed": 0.3},
            [153, 102, 0],
        ),
        ("{program: clock, passes: [{}, {}]}", {"pipeline.passes.1.program": "clock"}, [102, 204, 0]),
        ("{program: clock}", {"pipeline.effects.0": "lift"}, [51, 102, 51]),
        ("{program: clock, effects: [lift]}", {"pipeline.effects.0.amount": 0.8}, [51, 102, 204]),
        ("{program: clock, effects: [{use: lift, amount: 1}]}", {"pipeline.effects.0": "none"}, [51, 102, 0]),
        (
            "{program: clock, effects: [lift]}",
            {"pipeline.effects.0.amount": 0.4, "pipeline.effects.1": "lift", "pipeline.effects.1.amount": 0.4},
            [51, 102, 204],
        ),
    ],
)
def test_changes_affect_image_and_copied_yaml(pipeline, changes, expected):
    session, request = open_session(pipeline), json.dumps({"changes": changes})
    report, pixels = session.render_frame(request)
    assert (report["error"], report["rejected"]) == (None, [])
    assert np.frombuffer(pixels, np.uint8).reshape(8, 8, 4)[4, 4, :3].tolist() == expected
    details = session.describe_frame(request)
    assert details.get("error") is None
    Path("copy.yaml").write_text(details["yaml"])
    assert ndotl.render("copy.yaml", **OPTIONS).image[4, 4, :3].tolist() == expected


@pytest.mark.parametrize("key", ["pipeline.effects", "pipeline.effects.1", "scene.objects.0.material.properties.tint"])
def test_effect_list_and_file_names_are_rejected(key):
    report, _ = open_session("{}").render_frame(json.dumps({"changes": {key: "lift"}}))
    assert report["rejected"] == [key]
