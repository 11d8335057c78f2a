"""The look of a model file that is rendered by itself."""

import numpy as np
import pytest
from PIL import Image

import ndotl
from course.reference_shading import ASSETS
from ndotl.document.studio import STUDIO_PRESETS
from ndotl.render_graph import ray_scene
from ndotl.tools.cli import main

BALL = ASSETS / "coarse_ball.ply"
PRESETS = [name for name in STUDIO_PRESETS if name != "plain"]
DATA_CHANNELS = ["depth", "normal", "albedo", "object_id", "position"]


def render(overrides=None, source=BALL, **options):
    return ndotl.render(
        source, {"output.size": 48, "output.channels": ["image", "depth"], **(overrides or {})}, **options
    )


@pytest.fixture
def no_rays(monkeypatch):
    monkeypatch.setattr(ray_scene.RayScene, "get_shaders", lambda *_: pytest.fail("a ray was cast"))


@pytest.mark.parametrize("studio", PRESETS)
@pytest.mark.parametrize("color", ["black", "white"])
def test_black_and_white_models_differ_from_backdrop(studio, color):
    overrides = {"scene.studio": studio, "scene.objects.0.material.color": color}
    frame = render(overrides)
    contrast = np.abs(frame.image[frame.depth > 0].astype(int) - frame.image[0, 0]).max(axis=-1)
    assert np.median(contrast) >= 12


def test_shadow_lies_under_model_in_alpha():
    frame = render({"scene.background": "transparent"})
    outside = np.where(frame.depth == 0, frame.image[..., 3], 0)
    assert outside[:6, :6].max() == 0
    assert np.count_nonzero(outside[36:] > 20) > 2 * np.count_nonzero(outside[:12] > 20)


def test_data_channels_are_unchanged_and_cast_no_rays(no_rays):
    plain, default = (
        render({"output.channels": DATA_CHANNELS, "scene.studio": each}, engine="numpy") for each in ("plain", None)
    )
    for name in DATA_CHANNELS:
        assert np.array_equal(default[name], plain[name]), name


@pytest.mark.parametrize(
    "overrides", [{"scene.studio": "plain"}, {"scene.lights": [{"direction": [0, 0, -1]}]}, {"scene.ambient": 0.5}]
)
def test_plain_look_is_scene_with_tone_curve(no_rays, overrides):
    scene = {"camera": {"fov": 30}, "objects": [{"mesh": str(BALL)}]}
    document = {"pipeline": {"tonemap": {"use": "pbr_neutral", "reflectance": 0}}, "scene": scene}
    actual, expected = (render(overrides, source, engine="numpy").image for source in (BALL, document))
    assert np.array_equal(actual, expected)
    assert actual[0, 0].tolist() == [0, 0, 0, 255]


def test_pipeline_file_with_studio_equals_bare_model():
    document = {"scene": {"studio": "neutral", "objects": [{"mesh": str(BALL)}]}}
    assert np.array_equal(render(source=document).image, render().image)


def test_keys_override_preset(no_rays):
    overrides = {"scene.background": "red", "scene.ground": False, "scene.ambient.occlusion": False}
    frame = render(overrides | {"output.samples": 1, "output.channels": ["image", "depth"]}, engine="numpy")
    assert (frame.image[frame.depth == 0] == [255, 0, 0, 255]).all()


def test_point_cloud_casts_no_rays(no_rays, tmp_path):
    (tmp_path / "points.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\n")
    image = render(source=tmp_path / "points.obj", engine="numpy").image.astype(int)
    assert np.abs(image - image[0, 0]).max() > 50


def test_pipeline_lighting_replaces_default_finish():
    pipeline = {"lighting": {"use": "solid", "color": "lime"}}
    image = render({"scene.ground": False}, pipeline=pipeline, engine="numpy").image
    assert image[24, 24].tolist() == [0, 255, 0, 255]


def test_preset_changes_between_frames():
    renderer = ndotl.Renderer(BALL, {"output.size": 48, "output.channels": ["image", "depth"]})
    for studio in "warm", "plain", None:
        overrides = {"scene.studio": studio}
        assert np.array_equal(renderer.render(overrides).image, render(overrides).image)


def test_command_line_selects_preset(tmp_path):
    with pytest.raises(SystemExit, match="0"):
        main(["render", str(BALL), "--studio", "white", "--size", "48", "-o", str(tmp_path / "a.png")])
    assert np.array_equal(
        np.asarray(Image.open(tmp_path / "a.png").convert("RGBA")), render({"scene.studio": "white"}).image
    )


def test_occlusion_does_not_flicker_in_a_turntable():
    """A ball on a floor is symmetric and the rig turns with the camera, so every azimuth has the same image."""
    floor = {"mesh": "cylinder", "scale": [40, 0.01, 40], "position": [0, -0.01, 0]}
    objects, ambient = [floor, {"mesh": "sphere", "position": [0, 0.5, 0]}], {"occlusion": 0.5, "direct": 1}
    scene = {"studio": "neutral", "objects": objects, "ambient": ambient, "ground": False}
    output = {"size": 40, "samples": 1, "channels": ["image", "object_id"]}
    renderer = ndotl.Renderer({"scene": scene, "output": output}, engine="numpy")
    positions = ([2 * np.sin(angle), 1, 2 * np.cos(angle)] for angle in (0, 0.1, 2))
    frames = [renderer.render({"scene.camera": {"position": each, "look_at": [0, 0, 0]}}) for each in positions]
    is_floor = np.all([frame.object_id == frames[0].object_id[-1, 0] for frame in frames], axis=0)
    levels = np.array([frame.image[is_floor, 1] for frame in frames], int)
    assert np.ptp(levels[0]) > 40
    assert np.ptp(levels, axis=0).mean() < 0.5
    assert np.ptp(levels, axis=0).max() <= 6
