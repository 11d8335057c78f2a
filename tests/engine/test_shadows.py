"""Shadows, against ray casts. The NumPy engine takes seconds per shadow map, so it runs only a few cases."""

import numpy as np
import pytest

import ndotl
from engine.fixtures import compute_interior_mask, make_document, make_triangle_soup

FLOOR, CUBE = {"mesh": "plane"}, {"mesh": "cube", "position": [0, 0.5, 0]}
TOP_CAMERA = {"position": [0, 9, 0], "rotation": [-90, 0, 0], "orthographic": 6}
LIGHTS = {
    "sun": {"direction": [1, -1, 0.3]},
    "far point": {"type": "point", "position": [-4, 5, 1], "range": 50},
    "near point": {"type": "point", "position": [-0.9, 1.4, 0.7], "range": 50},
    "spot": {"type": "spot", "position": [-2, 3, 1], "look_at": [0, 0, 0], "angle": 80, "range": 50},
    "wide spot": {"type": "spot", "position": [-0.8, 1.5, 0], "direction": [0, -1, 0], "angle": 170, "range": 50},
}


def render_shadow_visibility(objects, light, camera=TOP_CAMERA, engine="compiled", size=96, samples=1):
    """Return each pixel's shadow visibility (NaN where it is unlit) and the shadowed frame."""
    scene = make_document(
        objects, [light], camera, {"attenuation": "none"}, size, samples, ["color", "position", "object_id"]
    )
    renderer = ndotl.Renderer(scene, engine=engine)
    unshadowed, shadowed = (renderer.render({"scene.lights.0.shadows": shadows}) for shadows in (False, True))
    return shadowed.color[..., 0] / np.where(
        unshadowed.color[..., 0] > 0.02, unshadowed.color[..., 0], np.nan
    ), shadowed


def compute_box_occlusion(points, light, low, high):
    to_light = light["position"] - points if "position" in light else -1e3 * np.array(light["direction"])
    with np.errstate(all="ignore"):
        slab_distances = np.stack([(low - points) / to_light, (high - points) / to_light])
    t_enter, t_exit = slab_distances.min(axis=0).max(axis=-1), slab_distances.max(axis=0).min(axis=-1)
    return (t_enter < t_exit) & (t_exit > 1e-4) & (t_enter < 1)


def assert_shadow(visibility, expected, where):
    interior = compute_interior_mask(expected) & where & np.isfinite(visibility)
    assert (interior & expected).sum() > 30 and (interior & ~expected).sum() > 30
    np.testing.assert_allclose(visibility[interior], ~expected[interior], atol=1e-5)


@pytest.mark.parametrize(("engine", "scale"), [("compiled", 1e-3), ("compiled", 1), ("compiled", 1e3), ("numpy", 1)])
def test_no_acne_or_peter_panning_at_any_scale(engine, scale):
    camera = TOP_CAMERA | {"position": [0, 9 * scale, 0], "orthographic": 6 * scale}
    floor, cube = FLOOR | {"scale": scale}, CUBE | {"scale": scale, "position": [0, scale / 2, 0]}
    low_sun = {"direction": [np.cos(np.radians(10)), -np.sin(np.radians(10)), 0]}
    assert (render_shadow_visibility([floor], low_sun, camera, engine)[0] == 1).all()
    expected = np.ones((96, 96))
    expected[40:56, 56:72] = 0
    np.testing.assert_array_equal(
        render_shadow_visibility([floor, cube], {"direction": [1, -1, 0]}, camera, engine)[0], expected
    )


@pytest.mark.parametrize(("engine", "light"), [*(("compiled", light) for light in LIGHTS), ("numpy", "near point")])
def test_cube_shadow_matches_ray_cast(engine, light):
    visibility, frame = render_shadow_visibility([FLOOR, CUBE], LIGHTS[light], engine=engine)
    expected = compute_box_occlusion(frame.position, LIGHTS[light], (-0.5, 0, -0.5), (0.5, 1, 0.5))
    assert_shadow(visibility, expected, frame.object_id > 0)


@pytest.mark.parametrize("samples", [1, 4])
@pytest.mark.parametrize("position", [[0.3, 0.2, -0.1], [0, 0, 0]])
def test_point_shadow_has_no_cube_map_seams(position, samples):
    room = {"mesh": "cube", "scale": 4, "material": {"double_sided": True}}
    for look_at in [1, 1, 1], [-1, -0.9, -1]:
        camera = {"position": [0.1, 0, 0.2], "look_at": look_at, "fov": 120}
        visibility = render_shadow_visibility([room], {"type": "point", "position": position}, camera, samples=samples)[
            0
        ]
        assert visibility.min() > 0.9


@pytest.mark.parametrize("light", LIGHTS)
def test_sphere_terminator_has_no_self_shadowing(light):
    visibility = render_shadow_visibility(
        [{"mesh": "sphere"}], LIGHTS[light], {"position": [0.6, 1.5, 1.5], "fov": 30}, size=160
    )[0]
    assert np.nanmin(visibility) > 0.98


def test_closed_room_blocks_directional_light():
    room = {"mesh": "cube", "scale": 8, "material": {"double_sided": True}}
    visibility = render_shadow_visibility([room, CUBE], LIGHTS["sun"], TOP_CAMERA | {"position": [0, 3, 0], "near": 0})[
        0
    ]
    assert np.nanmax(visibility) == 0


@pytest.mark.parametrize("light", ["sun", "far point"])
def test_backdrop_shadows_itself(light):
    floor = [[[-3, 0, -3], [-3, 0, 3], [3, 0, 3]], [[-3, 0, -3], [3, 0, 3], [3, 0, -3]]]
    wall = [[[-3, 0, -3], [-3, 2, -3], [-3, 2, 3]], [[-3, 0, -3], [-3, 2, 3], [-3, 0, 3]]]
    objects = [{"mesh": make_triangle_soup(floor + wall)}, CUBE | {"scale": 0.1, "position": [2, 0.05, 0]}]
    visibility, frame = render_shadow_visibility(objects, LIGHTS[light])
    expected = compute_box_occlusion(frame.position, LIGHTS[light], (-3.001, 0, -3), (-3, 2, 3))
    assert_shadow(visibility, expected, abs(frame.position[..., 0] + 1) < 1.9)


def test_large_floor_does_not_blur_small_shadow():
    visibility, frame = render_shadow_visibility([FLOOR | {"scale": 200}, CUBE], LIGHTS["sun"])
    assert_shadow(
        visibility,
        compute_box_occlusion(frame.position, LIGHTS["sun"], (-0.5, 0, -0.5), (0.5, 1, 0.5)),
        frame.object_id > 0,
    )


def test_alpha_test_applies_to_shadow_casters():
    texture = {"image": np.array([[[255] * 4, [255, 255, 255, 0]]], np.uint8), "filter": "nearest"}
    roof = {"mesh": "quad", "position": [0, 2, 0], "rotation": [-90, 0, 0], "scale": 2}
    objects = [FLOOR, roof | {"material": {"texture": texture, "alpha": "mask"}}]
    visibility, frame = render_shadow_visibility(objects, LIGHTS["sun"], TOP_CAMERA | {"position": [0, 1, 0]})
    assert_shadow(
        visibility,
        compute_box_occlusion(frame.position, LIGHTS["sun"], (-1, 2, -1), (0, 2.001, 1)),
        frame.object_id > 0,
    )


def test_each_light_has_its_own_shadow():
    lights = [LIGHTS[name] | {"shadows": name != "far point"} for name in LIGHTS]
    renderer = ndotl.Renderer(make_document([FLOOR, CUBE], lights, TOP_CAMERA, {"attenuation": "none"}))
    expected = sum(renderer.render({"scene.lights": [light]}).color[..., 0] for light in lights)
    np.testing.assert_allclose(renderer.render().color[..., 0], expected, atol=1e-5)


def test_msaa_adds_no_shadow_artifacts_at_contact_edge():
    """Viewed along the light, no shadow is visible, although a pixel's centre may lie on the floor under the cube."""
    camera = {"position": [2, 3, 1], "look_at": [0, 0, 0], "orthographic": 3}
    single_sampled, multisampled = (
        render_shadow_visibility([FLOOR, CUBE], {"direction": [-2, -3, -1]}, camera, samples=n)[0] for n in (1, 4)
    )
    assert np.nanmin(multisampled) > np.nanmin(single_sampled) - 0.1


@pytest.mark.parametrize("samples", [1, 4])
def test_thin_wall_leaks_less_than_one_texel(samples):
    screen = {"mesh": "quad", "position": [0, 1, 0], "scale": [4, 2, 1]}
    camera = {"position": [0.01, 1, 0.5], "look_at": [0, 0, 0], "orthographic": 0.2}
    light = {"direction": [0, -1, 1], "intensity": 2**0.5, "shadows": True}
    color = ndotl.render(make_document([FLOOR, screen], [light], camera, size=256, samples=samples)).color
    assert color[..., 0].mean() * 0.2 < 4 / 2048
