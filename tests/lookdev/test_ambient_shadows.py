"""`scene.ambient.shadows` and `scene.ambient.occlusion`, against form factors."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl

SIZE = 32
FLOOR = {"mesh": "plane", "scale": 100}
BALL = {"mesh": "sphere", "position": [0, 1, 0], "material": {"color": "black"}}  # of radius 0.5
WALL = {"mesh": "cube", "position": [-1.5, 0, 0], "scale": [1, 2000, 2000], "material": {"color": "black"}}  # x < −1
# From under the ball, so that only the floor from −1 to 1 is visible.
CAMERA = {"position": [0, 0.4, 0], "look_at": [0, 0, 0], "up": [0, 0, -1], "orthographic": 2, "near": 0.01}
Z, X = (np.mgrid[:SIZE, :SIZE] + 0.5) * (2 / SIZE) - 1
BALL_VISIBILITY = 1 - 0.25 / (1 + X * X + Z * Z) ** 1.5
INTERIOR = np.s_[4:-4, 4:-4]  # the filter is one-sided at the frame's border


def make_document(objects, ambient=None, camera=CAMERA, **pipeline):
    ambient = ambient or {"color": 1, "shadows": True}
    scene = {"camera": camera, "ambient": ambient, "objects": objects}
    return {"pipeline": pipeline, "scene": scene, "output": {"size": SIZE, "channels": ["color"]}}


def render_color(*arguments, overrides=None, engine="compiled", **pipeline):
    """Tests whose kernels no other test shares use the NumPy engine."""
    return ndotl.render(make_document(*arguments, **pipeline), overrides, engine=engine).color[..., :3]


@pytest.fixture
def large_frame_ray_count(monkeypatch):
    """The ray count of a 512² frame, which takes the NumPy engine a quarter of the time."""
    monkeypatch.setattr("ndotl.render_graph.ambient_occlusion._MAX_SMALL_FRAME_FACTOR", 1)


def make_sun_panorama():
    """A blue sky of radiance 0.2, and a red sun 45° above +X that gives the floor as much."""
    pixels = np.zeros((64, 128, 3), np.float32) + np.float32([0, 0, 0.2])
    pixels[15:17, 95:97, 0] = 0.2 * np.pi / (4 * 0.5 * (np.pi / 64) ** 2)
    return pixels


def test_ball_blocks_its_form_factor_without_noise():
    error = (render_color([FLOOR, BALL])[..., 0] - BALL_VISIBILITY)[INTERIOR]
    assert np.abs(error).max() < 0.015
    assert np.abs(np.diff(error)).max() < 0.008  # one 8-bit level, at this brightness


def test_engines_and_thread_counts_agree():
    document = make_document([FLOOR, BALL])
    one, three = (ndotl.render(document, threads=count).color for count in (1, 3))
    assert_array_equal(one, three)
    assert_allclose(one, ndotl.render(document, engine="numpy").color, atol=2e-3)


def test_shadow_does_not_depend_on_the_camera():
    turned = render_color([FLOOR, BALL], None, CAMERA | {"up": [1, 0, 0]})
    assert_allclose(np.rot90(turned, -1)[INTERIOR], render_color([FLOOR, BALL])[INTERIOR], atol=0.02)


def test_higher_quality_converges():
    color = render_color([FLOOR, BALL], overrides={"scene.ambient.quality": 4})
    assert_allclose(color[..., 0][INTERIOR], BALL_VISIBILITY[INTERIOR], atol=0.009)


@dataclass(frozen=True)
class AmbientOnly(ndotl.Program):
    def shade_fragment(self, surface, inputs):
        return ndotl.shading.vector(inputs.environment.diffuse(surface.normal), 1)


@pytest.mark.parametrize("pipeline", [{"interpolation": "gouraud"}, {"program": AmbientOnly()}])
@pytest.mark.usefixtures("large_frame_ray_count")
def test_wall_blocks_half_of_the_sky(pipeline):
    assert_allclose(render_color([FLOOR | {"pipeline": pipeline}, WALL], engine="numpy")[INTERIOR], 0.5, atol=0.015)


@pytest.mark.usefixtures("large_frame_ray_count")
def test_program_that_writes_depth_is_not_shadowed_as_its_mesh():
    @dataclass(frozen=True)
    class Raised(ndotl.Program):
        def shade_fragment(self, surface, inputs):
            color = ndotl.shading.vector(inputs.environment.diffuse(surface.normal), 1)
            return ndotl.FragmentOutput(color, depth=surface.depth - 0.1)

    assert_array_equal(render_color([FLOOR | {"pipeline": {"program": Raised()}}, WALL], engine="numpy"), 1)


@pytest.mark.usefixtures("large_frame_ray_count")
def test_convex_mesh_is_unchanged_at_its_multisampled_edges():
    ball, camera = {"mesh": "sphere", "scale": 1.7}, CAMERA | {"position": [0, 3, 0]}
    ambient = {"environment": make_sun_panorama()}
    shadowed = render_color([ball], ambient | {"shadows": True, "occlusion": 1}, camera, engine="numpy")
    assert_allclose(shadowed, render_color([ball], ambient, camera, engine="numpy"), atol=1e-6)


def test_edge_samples_take_their_own_surfaces_visibility():
    roof = {
        "mesh": "cube",
        "position": [50 + 1.3 / SIZE, 0.2, 0],
        "scale": [100, 1e-4, 100],
        "material": {"color": [0, 1, 0]},
    }
    floor = FLOOR | {"material": {"color": [1, 0, 0]}}
    edge = render_color([floor, roof], occlusion={"bounce": 0})[4:-4, SIZE // 2]  # its centre is on the floor
    assert_allclose(edge[:, 1], 0.25, atol=1e-5)  # one sample of the roof, which nothing blocks
    assert_allclose(edge[:, 0], 0.75 * 0.6, atol=0.1)


@pytest.mark.usefixtures("large_frame_ray_count")
def test_sun_in_a_panorama_casts_a_shadow_of_its_own_colour():
    ball = BALL | {"position": [0, 1, -1]}
    ambient = {"environment": make_sun_panorama(), "shadows": True, "rotation": 90}
    color = render_color([FLOOR, ball], ambient, engine="numpy")
    assert_allclose(color[16, 16], [0, 0, 0.2 * (1 - 0.25 / 2**1.5)], atol=0.004)
    assert_allclose(color[16, 3, 0], 0.2, atol=0.004)


def test_blended_layers_each_get_their_own_visibility():
    def make_layer(height, color):
        material = {"color": [*color, 0.5], "alpha": "blend"}
        return FLOOR | {"position": [0, height, 0], "material": material, "cast_shadows": False}

    color = render_color(
        [FLOOR | {"material": {"color": [1, 0, 0]}}, make_layer(0.15, [0, 1, 0]), make_layer(0.3, [0, 0, 1]), BALL],
        engine="numpy",
    )
    expected = [1 - 0.25 / distance**2 for distance in (1, 0.85, 0.7)]
    assert_allclose(color[16, 16] / [0.25, 0.25, 0.5], expected, atol=0.04)


@pytest.mark.usefixtures("large_frame_ray_count")
def test_blended_caster_blocks_its_alpha():
    roof = {
        "mesh": "plane",
        "position": [0, 1, 0],
        "scale": 2000,
        "material": {"color": [0, 0, 0, 0.4], "alpha": "blend"},
    }
    assert_allclose(render_color([FLOOR, roof], engine="numpy"), 0.6, atol=0.01)


@pytest.mark.parametrize(
    "objects", [[FLOOR, BALL | {"cast_shadows": False}], [FLOOR | {"receive_shadows": False}, BALL]]
)
@pytest.mark.usefixtures("large_frame_ray_count")
def test_shadow_flags_apply(objects):
    assert_array_equal(render_color(objects, engine="numpy"), 1)


def test_closed_white_room_is_dark():
    assert render_color([FLOOR, {"mesh": "cube", "scale": 4}]).max() < 1e-5


@pytest.mark.usefixtures("large_frame_ray_count")
def test_blocker_reflects_its_own_colour():
    # The wall sees the sky in half of its hemisphere. A path tracer would add light from the floor to its 0.5.
    color = render_color([FLOOR, WALL | {"material": {"color": [1, 0, 0]}}])[INTERIOR]
    assert_allclose(color[..., 1:], 0.5, atol=0.015)
    assert 0.5 + 0.5 * 0.5 < color[..., 0].min() <= color[..., 0].max() < 1
    assert not render_color(
        [FLOOR, WALL | {"material": {"color": [1, 0, 0]}}], overrides={"pipeline.ambient": "none"}, engine="numpy"
    ).any()


@pytest.mark.usefixtures("large_frame_ray_count")
def test_mirror_shows_the_blocker_with_a_sharp_edge():
    mirror = FLOOR | {"material": {"metallic": 1, "roughness": 0}}
    color, radius = render_color([mirror, BALL], engine="numpy", lighting="pbr")[..., 0], np.hypot(X, Z)
    assert_allclose(color[radius < 0.35], 0, atol=0.01)
    assert_allclose(color[radius > 0.65], 1, atol=0.01)


@pytest.mark.usefixtures("large_frame_ray_count")
def test_rough_reflection_integrates_the_stretched_ggx_lobe():
    polar = (np.arange(64) + 0.5) * np.pi / 64
    pixels = np.broadcast_to(np.maximum(np.cos(polar), 0)[:, None, None] ** 2, (64, 128, 3)).astype(np.float32)
    view, alpha_squared = np.array([np.sqrt(0.96), 0.2, 0]), 0.5**4
    y, azimuth = np.meshgrid((np.arange(400) + 0.5) / 400, (np.arange(800) + 0.5) * np.pi / 400)
    half = np.stack([np.sqrt(1 - y * y) * np.cos(azimuth), y, np.sqrt(1 - y * y) * np.sin(azimuth)], axis=-1) + view
    cos_squared = half[..., 1] ** 2 / (half * half).sum(axis=-1)
    smith = y * np.sqrt(alpha_squared + (1 - alpha_squared) * 0.04) + 0.2 * np.sqrt(
        alpha_squared + (1 - alpha_squared) * y * y
    )
    weights = y / smith / (1 + (alpha_squared - 1) * cos_squared) ** 2
    camera = {"position": (10 * view).tolist(), "look_at": [0, 0, 0], "orthographic": 1}
    metal = FLOOR | {"material": {"metallic": 1, "roughness": 0.5}}
    color = render_color([metal], {"environment": pixels, "shadows": True}, camera, engine="numpy", lighting="pbr")
    assert_allclose(color[16, 16], (weights * y * y).sum() / weights.sum(), rtol=0.06)


@pytest.mark.usefixtures("large_frame_ray_count")
def test_ambient_occlusion_fades_with_distance_in_colour_and_channel():
    # A roof at height h is hit at t = h/cos θ. The mean of 1 − (t/d)² over t < d is 1 − u + u·ln u, with u = (h/d)².
    roof, u = {"mesh": "plane", "position": [0, 0.5, 0], "scale": 100}, 0.25
    renderer = ndotl.Renderer(make_document([FLOOR, roof], {"color": 1, "occlusion": 1}), engine="numpy")
    frame = renderer.render({"output.channels": ["color", "ambient_occlusion"]})
    assert_allclose(frame.ambient_occlusion[INTERIOR], u - u * np.log(u), atol=0.015)
    assert_allclose(frame.color[..., 0], frame.ambient_occlusion, atol=1e-6)


def test_channel_leaves_colour_unchanged():
    overrides = {"output.channels": ["color", "ambient_occlusion"], "scene.ambient": 1}
    frame = ndotl.render(make_document([FLOOR, BALL]), overrides, engine="numpy")
    assert_array_equal(frame.color, 1)
    assert_allclose(frame.ambient_occlusion[INTERIOR], BALL_VISIBILITY[INTERIOR], atol=0.02)


def test_darker_of_occlusion_map_and_shadow_is_kept():
    floor = FLOOR | {"material": {"occlusion_map": np.full((1, 1), 0.85, np.float32)}}
    color = render_color([floor, BALL], engine="numpy")[..., 0]
    assert_allclose(color[INTERIOR], np.minimum(BALL_VISIBILITY, 0.85)[INTERIOR], atol=0.015)


def test_probe_replays_the_shadowed_pixel():
    renderer = ndotl.Renderer(make_document([FLOOR, BALL]))
    (fragment,) = renderer.probe(16, 12).as_dict()["fragments"]
    assert_allclose(fragment["color"][:3], BALL_VISIBILITY[12, 16], atol=0.015)


def test_override_adds_shadows_to_a_plain_colour():
    assert_allclose(
        render_color([FLOOR, WALL], 1, overrides={"scene.ambient.shadows": True})[INTERIOR], 0.5, atol=0.015
    )


@pytest.mark.usefixtures("large_frame_ray_count")
def test_empty_scene_and_black_sky_render():
    assert not render_color([], engine="numpy").any()
    assert not render_color([FLOOR, BALL], {"color": 0, "shadows": True}).any()


@pytest.mark.parametrize(("key", "value"), [("occlusion", -1), ("quality", 17), ("shadow", True), ("sky", 1)])
def test_invalid_setting_is_refused(key, value):
    with pytest.raises(ndotl.Error, match=key):
        render_color([FLOOR], {"color": 1, key: value})
