import json
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ndotl
from ndotl.stages.registry import Registry
from ndotl.tools.preview.panel import ControlPanel
from ndotl.tools.preview.session import PreviewSession

SCENE = """
pipeline: {lighting: {use: toon, bands: 2}}
scene:
  camera: {position: [0, 0, 2], fov: 40}
  lights: [{name: sun, look_at: [0, 0, -1]}, {type: point, position: [1, 1, 1], intensity: 0}]
  objects:
    - {mesh: quad, material: {color: [0.5, 0.5, 0.5], texture: maps/white.png}}
    - {mesh: cube, position: [0, 9, 0], pipeline: {lighting: phong}}
output: {size: [16, 12], color_space: gamma}
"""


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("project/maps").mkdir(parents=True)
    Image.new("RGB", (2, 2), "white").save("project/maps/white.png")
    Path("project/scene.yaml").write_text(SCENE)
    Path("project/triangle.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")


def open_session(source="project/scene.yaml", overrides=None, **options):
    return PreviewSession(source, partial(ndotl.Renderer, source, overrides, engine="numpy", **options))


def request_frame(session, **request):
    report, pixels = session.render_frame(json.dumps(request))
    if report.get("exact"):
        return report, np.frombuffer(pixels, np.uint8).reshape(*report["size"][::-1], 4)
    return report, pixels


def get_controls(report):
    return {control["key"]: control for group in report["panel"]["groups"] for control in group["controls"]}


def test_changes_affect_image():
    changes = {"pipeline.lighting": "lambert", "pipeline.lighting.reflectance": 0.5, "scene.lights.0.intensity": 0.8}
    report, image = request_frame(open_session(), changes=changes)
    assert (report["error"], report["rejected"]) == (None, [])
    assert image[6, 8].tolist() == [51, 51, 51, 255]  # 0.5 · 0.5 · 0.8 of 255


def test_controls_follow_selected_stage():
    session = open_session()
    before = get_controls(request_frame(session)[0])
    assert (before["pipeline.lighting.bands"]["value"], before["pipeline.lighting.bands"]["slider_range"]) == (
        2,
        (1, 64),
    )
    assert before["scene.objects.1.pipeline.lighting"]["value"] == "phong"
    assert before["scene.objects.0.material.color"]["value"] == "#808080"
    after = get_controls(request_frame(session, changes={"pipeline.lighting": "oren_nayar"})[0])
    assert "pipeline.lighting.bands" not in after
    assert (after["pipeline.lighting.sigma"]["value"], after["pipeline.lighting.sigma"]["slider_range"]) == (
        30,
        (0, 90),
    )


@pytest.mark.parametrize(
    "key, value",
    [
        ("scene.objects.0.mesh", "project/triangle.obj"),
        ("scene.objects.0.material.texture", "project/maps/white.png"),
        ("scene.background", "project/maps/white.png"),
        ("scene.ambient.environment", "project/maps/white.png"),
        ("scene.lights.0.intensity", "project/maps/white.png"),
        ("pipeline.lighting", "project/scene.yaml"),
        ("pipeline.lighting.bands", 2.5),
        ("extends", "project/scene.yaml"),
        ("output.size", 9000),
    ],
)
def test_keys_without_controls_are_rejected(key, value):
    session = open_session()
    report, image = request_frame(session, changes={key: value})
    assert report["rejected"] == [key]
    assert np.array_equal(image, request_frame(session)[1])


@pytest.mark.parametrize(
    "text",
    [
        "not JSON",
        '{"source": "project/triangle.obj"}',
        '{"changes": {"scene.background": {"image": "project/maps/white.png"}}}',
        '{"camera": {"position": [0, 0, 1], "look_at": [0, 0, 0], "from_model": 0}}',
        '{"size": [5000, 5000]}',
        '{"changes": {"scene.lights.0.intensity": NaN}}',
    ],
)
def test_invalid_requests_render_nothing(text):
    report, pixels = open_session().render_frame(text)
    assert report["error"].startswith("bad request") and not pixels


def test_string_and_texture_parameters_have_no_control():
    Path("named.py").write_text("""
from dataclasses import dataclass
import ndotl

@dataclass(frozen=True)
class Named(ndotl.Lighting):
    table: str = "table.csv"
    ramp: ndotl.Texture | None = None
    gain: float = 3

@dataclass(frozen=True)
class Vague(ndotl.Lighting):
    gain: "OnlyForTypeCheckers" = 3

@ndotl.hookimpl
def ndotl_stages():
    return {"named": Named, "vague": Vague}
""")
    report, _ = request_frame(open_session(plugins=["named.py"]), changes={"pipeline.lighting": "named"})
    assert [key for key in get_controls(report) if key.startswith("pipeline.lighting.")] == ["pipeline.lighting.gain"]


@pytest.mark.parametrize("source", ["project/scene.yaml", "project/triangle.obj"])
def test_copied_yaml_reproduces_image(source):
    session = open_session(source, {"output.size": [20, 14], "scene.background": "navy"})
    request = {
        "camera": {"position": [0.5, 0.5, 2], "look_at": [0, 0, 0], "fov": 50},
        "changes": {
            "pipeline.lighting": "oren_nayar",
            "pipeline.lighting.sigma": 60,
            "pipeline.tonemap.exposure": 1.5,
            "scene.lights.0.direction": [0.3, 0, -1],
            "scene.objects.0.material.color": "#ff8040",
        },
    }
    Path("project/copy.yaml").write_text(session.describe_frame(json.dumps(request))["yaml"])
    assert np.array_equal(ndotl.render("project/copy.yaml", engine="numpy").image, request_frame(session, **request)[1])


def test_no_changes_give_no_yaml():
    assert open_session().describe_frame("{}")["yaml"] == ""


@pytest.mark.parametrize(
    "scene",
    [
        {},
        {"camera": {"position": [1, 2, 3], "rotation": [-30, 20, 15]}},
        {"camera": {"position": [0, 4, 0], "orthographic": 3}},
        {"camera": {"position": [3, 1, 2], "up": [0, 0, 1]}},
        {"camera": {"position": [1, 1, -3], "rotation": [15, -20, 0]}, "coordinates": "unity"},
        {"camera": {"opencv": {"K": [[20, 0, 9], [0, 20, 5], [0, 0, 1]], "R": [0, 0.3, 0], "t": [0, 0, 4]}}},
    ],
)
def test_initial_orbit_matches_camera(scene):
    Path("cube.json").write_text(json.dumps({"scene": scene | {"objects": [{}]}, "output": {"size": [16, 12]}}))
    orbit = request_frame(open_session("cube.json"))[0]["orbit"]
    elevation = min(orbit["elevation"], np.pi / 2 - 1e-6)
    back = np.cos(elevation) * np.array(orbit["front"]) + np.sin(elevation) * np.array(orbit["up"])
    camera = {"position": orbit["target"] + orbit["distance"] * back, "look_at": orbit["target"], "up": orbit["up"]}
    renderer = ndotl.Renderer("cube.json", engine="numpy")
    expected_view, orbit_view = renderer.resolve_view(), renderer.resolve_view({"scene.camera": camera | orbit["lens"]})
    assert np.hstack(orbit_view[:9]) == pytest.approx(np.hstack(expected_view[:9]), abs=1e-4)


def test_interactive_frames_are_jpeg_unless_transparent():
    report, pixels = request_frame(open_session(), interactive=True)
    assert not report["exact"] and Image.open(BytesIO(pixels)).size == (16, 12)
    report, image = request_frame(open_session(overrides={"scene.background": "transparent"}), interactive=True)
    assert report["exact"] and image[0, 0, 3] == 0


def test_failed_reload_keeps_last_valid_source():
    session = open_session()
    expected = request_frame(session)[1]
    assert not session.is_stale()
    Path("project/scene.yaml").write_text(SCENE.replace("quad", "quadd"))
    assert session.is_stale()
    session.reload()
    report, image = request_frame(session)
    assert "scene.yaml:7" in report["error"] and np.array_equal(image, expected)
    assert {file.name for file in session.files} == {"scene.yaml", "white.png"}


def test_black_frame_is_diagnosed():
    describe_frame = open_session().describe_frame(json.dumps({"changes": {"scene.lights.0.direction": [0, 0, 1]}}))
    assert "light 0 (sun) is behind" in " ".join(describe_frame["diagnoses"])


@pytest.mark.parametrize("name", Registry().pipelines)
def test_every_control_of_bundled_pipeline_accepts_its_initial_value(name):
    renderer = ndotl.Renderer(name, engine="numpy")
    panel = ControlPanel(renderer)
    groups = json.loads(json.dumps(panel.serialize_groups(), allow_nan=False))
    values = {control["key"]: control["value"] for group in groups for control in group["controls"]}
    changes = {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}
    overrides = panel.filter_changes(changes)
    assert overrides.keys() - {"pipeline.effects"} == {key for key, value in changes.items() if value is not None}
    renderer.build_scene(overrides)
