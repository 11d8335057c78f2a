"""Shadows that rays complete or replace, against ray casts and closed forms."""

from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from engine.fixtures import make_document, make_triangle_soup
from engine.test_shadows import CUBE, FLOOR, LIGHTS, TOP_CAMERA, assert_shadow, compute_box_occlusion

SMALL_MAPS = {"shadow_map": {"resolution": 128}}
SUN = {"direction": [0, -1, 0]}
UNDER_ROOF = TOP_CAMERA | {"position": [0, 0.5, 0], "orthographic": 1, "near": 0}
LIGHT_TYPES = ["sun", "far point", "spot"]
BOX_QUADS = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 2, 6, 4], [1, 5, 7, 3], [0, 4, 5, 1], [2, 3, 7, 6]]
BOX_TRIANGLES = np.array(BOX_QUADS)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
BOX_CORNERS = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], float)


def render_visibility(objects, light, camera=TOP_CAMERA, pipeline=None, engine="compiled", size=64, samples=1):
    """Return each pixel's visibility (NaN where it is unlit) and the shadowed frame."""
    pipeline = {"attenuation": "none"} | (pipeline or {})
    document = make_document(objects, [light], camera, pipeline, size, samples, ["color", "position", "object_id"])
    renderer = ndotl.Renderer(document, engine=engine)
    unshadowed, shadowed = (renderer.render({"scene.lights.0.shadows": value}) for value in (False, True))
    return shadowed.color[..., 0] / np.where(
        unshadowed.color[..., 0] > 0.02, unshadowed.color[..., 0], np.nan
    ), shadowed


def compute_small_cube_occlusion(points, light):
    """The cube's side is 0.1. The ray cast's tolerance is for unit sizes, so the scene is scaled by 10."""
    light = light | {"position": np.multiply(light["position"], 10)} if "position" in light else light
    return compute_box_occlusion(points * 10, light, (-0.5, 0, -0.5), (0.5, 1, 0.5))


def triangulate_grid(grid):
    corners = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[:-1, :-1], grid[1:, 1:], grid[1:, :-1]
    return np.stack(corners, axis=2).reshape(-1, 3)


def make_roof(height=1, x=0, scale=8, **material):
    return {"mesh": "quad", "rotation": [-90, 0, 0], "position": [x, height, 0], "scale": scale, "material": material}


@pytest.mark.parametrize(
    ("light", "position"),
    [("sun", [0, 0.05, -40]), ("sun", [-2000, 1000, 0]), ("far point", [2000, 0.05, 0]), ("spot", [0, 0.05, -40])],
)
def test_distant_object_does_not_remove_small_shadow(light, position):
    objects = [FLOOR, CUBE | {"scale": 0.1, "position": [0, 0.05, 0]}, CUBE | {"position": position}]
    visibility, frame = render_visibility(objects, LIGHTS[light], TOP_CAMERA | {"orthographic": 0.35})
    expected = compute_small_cube_occlusion(frame.position, LIGHTS[light])
    assert_shadow(np.round(visibility), expected, frame.object_id > 0)  # a map's filter may blur it by 2 pixels


def test_small_part_of_a_large_mesh_casts_its_shadow():
    parts = [
        BOX_CORNERS * 0.05 + [0, 0.05, 0],
        np.add(BOX_CORNERS, [0, 1, -300]),
        BOX_CORNERS * [300, 1, 300] - [0, 1, 0],
    ]
    objects = [{"mesh": make_triangle_soup([part[BOX_TRIANGLES] for part in parts])}]
    visibility, frame = render_visibility(objects, LIGHTS["sun"], {"position": [0.1, 0.5, 0.2], "look_at": [0, 0, 0]})
    expected = compute_small_cube_occlusion(frame.position, LIGHTS["sun"])
    assert_shadow(visibility, expected, frame.object_id > 0)


@pytest.mark.parametrize("light", [LIGHTS["sun"], LIGHTS["far point"], {"direction": [1, -0.1, 0.2]}])
def test_smooth_box_receives_shadow(light):
    box = {"positions": BOX_CORNERS * 3 - [0, 3, 0], "normals": BOX_CORNERS / 3**0.5, "triangles": BOX_TRIANGLES}
    visibility, frame = render_visibility([{"mesh": box}, CUBE | {"position": [-2, 0.5, 0]}], light)
    expected = compute_box_occlusion(frame.position, light, (-2.5, 0, -0.5), (-1.5, 1, 0.5))
    assert_shadow(visibility, expected, frame.object_id == 1)


@pytest.mark.parametrize("light", [LIGHTS["sun"], SUN, LIGHTS["far point"], LIGHTS["spot"]])
def test_closed_room_has_no_light_at_its_seams(light):
    room = {"mesh": "cube", "scale": 2, "position": [0, 0.99, 0], "material": {"double_sided": True}}
    walls = {"mesh": make_triangle_soup(np.add(BOX_CORNERS, [0, 0.99, 0])[BOX_TRIANGLES[:, ::-1]])}
    inside = [{"position": [0, 1, 0], "look_at": target, "fov": 120} for target in ([1, 2, 1], [1, 0, -1], [-1, 0, 1])]
    views = [*(([FLOOR, room], camera) for camera in inside), ([walls], {"position": [-4, 2, 3], "look_at": [0, 1, 0]})]
    for objects, camera in views:
        document = make_document(objects, [light | {"shadows": True}], camera, SMALL_MAPS, 128, 4)
        assert ndotl.render(document).color[..., :3].max() == 0


@pytest.mark.parametrize("light", LIGHT_TYPES)
def test_blended_casters_transmit_one_minus_alpha(light):
    for alphas in [0.02], [0.4, 0.6], [0.3, 1]:
        roofs = [make_roof(1 + index / 4, color=[1, 1, 1, alpha], alpha="blend") for index, alpha in enumerate(alphas)]
        visibility, _ = render_visibility([FLOOR, *roofs], LIGHTS[light], UNDER_ROOF, SMALL_MAPS, "numpy", 4)
        np.testing.assert_allclose(visibility, np.prod(1 - np.array(alphas)), atol=1e-5)


def test_traced_visibility_passes_through_the_shadow_stage():
    @dataclass(frozen=True)
    class HalfStrength(ndotl.Shadow):
        def visibility(self, texels):
            return 0.5 + 0.5 * texels.lit(0, 0)

    objects = [FLOOR, make_roof(color=[1, 1, 1, 0.4], alpha="blend")]
    visibility, _ = render_visibility(objects, SUN, UNDER_ROOF, SMALL_MAPS | {"shadow": HalfStrength()}, "numpy", 4)
    np.testing.assert_allclose(visibility, 0.8, atol=1e-5)


@pytest.mark.parametrize("shadow", ["pcf", "exact"])
@pytest.mark.parametrize(("floor", "roof", "expected"), [({}, {}, 0), ({"receive_shadows": False}, {}, 1),
                                                         ({}, {"cast_shadows": False}, 1)])  # fmt: skip
def test_cast_and_receive_flags(shadow, floor, roof, expected):
    objects, pipeline = [FLOOR | floor, make_roof() | roof], SMALL_MAPS | {"shadow": shadow}
    assert (render_visibility(objects, SUN, UNDER_ROOF, pipeline, "numpy", 4)[0] == expected).all()


@pytest.mark.parametrize("light", LIGHTS)
def test_exact_shadow_matches_ray_cast_at_every_pixel(light):
    visibility, frame = render_visibility([FLOOR, CUBE], LIGHTS[light], pipeline={"shadow": "exact"}, engine="numpy")
    expected = compute_box_occlusion(frame.position, LIGHTS[light], (-0.5, 0, -0.5), (0.5, 1, 0.5))
    is_lit = np.isfinite(visibility)
    assert expected[is_lit].sum() > 30 and (visibility[is_lit] != ~expected[is_lit]).sum() <= 1


def test_exact_shadow_edge_is_antialiased():
    """An edge that crosses a pixel covers 1, 2 or 3 of its 4 samples."""
    for covered in 1, 2, 3:
        roof = make_roof(x=-4 + covered / 16)
        visibility, _ = render_visibility([FLOOR, roof], SUN, UNDER_ROOF, {"shadow": "exact"}, "numpy", 4, samples=4)
        np.testing.assert_allclose(visibility, [[0, 0, 1 - covered / 4, 1]] * 4, atol=1e-5)


@pytest.mark.parametrize("light", [{"direction": [1, -1, 0.3]}, {"direction": [1, -0.2, 0], "angular_size": 5}])
def test_low_poly_sphere_has_no_terminator_facets(light):
    latitude, longitude = np.meshgrid(np.linspace(0, np.pi, 7), np.linspace(0, 2 * np.pi, 13), indexing="ij")
    grid = np.dstack([np.sin(latitude) * np.cos(longitude), np.cos(latitude), np.sin(latitude) * np.sin(longitude)])
    normals = triangulate_grid(grid)
    sphere = {"mesh": make_triangle_soup(normals / 2, normals=normals)}
    camera = TOP_CAMERA | {"orthographic": 1.1}
    stages, engine = ({}, "compiled") if "angular_size" in light else ({"shadow": "exact"}, "numpy")
    assert np.nanmin(render_visibility([sphere], light, camera, stages, engine)[0]) > 0.9


def test_low_poly_torus_has_no_terminator_facets_on_its_saddle():
    """Above y = 0.3 and for |z| < 0.5, no other part of a smooth torus lies towards this light."""
    u, v = np.meshgrid(np.linspace(0, 2 * np.pi, 13), np.linspace(0, 2 * np.pi, 8), indexing="ij")
    centers = np.dstack([np.cos(u), 0 * u, np.sin(u)])
    normals = np.dstack([np.cos(u) * np.cos(v), np.sin(v), np.sin(u) * np.cos(v)])
    torus = make_triangle_soup(triangulate_grid(centers + 0.45 * normals), normals=triangulate_grid(normals))
    camera, light = TOP_CAMERA | {"orthographic": 3}, {"direction": [1, -0.45, 0.1]}
    visibility, frame = render_visibility([{"mesh": torus}], light, camera, {"shadow": "exact"}, "numpy", 96)
    is_tested = (frame.position[..., 1] > 0.3) & (abs(frame.position[..., 2]) < 0.5)
    assert np.nanmin(visibility[is_tested]) == 1


def compute_disc_fraction(x):
    """Return the fraction of the unit disc's area that lies left of `x`."""
    x = np.clip(x, -1, 1)
    return 0.5 + (x * np.sqrt(1 - x * x) + np.arcsin(x)) / np.pi


@pytest.mark.parametrize("height", [1, 2])
def test_sun_penumbra_is_a_circular_segment(height):
    """Under a straight edge, the penumbra's half-width is the height times the tangent of the angular radius."""
    visibility, frame = render_visibility([FLOOR, make_roof(height, x=-4)], SUN | {"angular_size": 10}, UNDER_ROOF)
    x = frame.position[..., 0] / (height * np.tan(np.radians(5)))
    np.testing.assert_allclose(visibility, compute_disc_fraction(x), atol=0.015)
    assert (visibility[x < -1] == 0).all() and (visibility[x > 1] == 1).all()
    assert np.ptp(visibility, axis=0).max() < 1.5 / 192  # no noise along the edge: at most one ray differs


@pytest.mark.parametrize(("engine", "size"), [("compiled", 64), ("numpy", 6)])
@pytest.mark.parametrize("light", [{"type": "point"}, {"type": "spot", "direction": [0, -1, 0], "angle": 90}])
def test_sphere_light_penumbra_is_a_circular_segment(light, engine, size):
    light = light | {"position": [0, 4, 0], "radius": 0.4}
    pipeline = {"shadow": {"use": "soft", "samples": 32, "probes": 0}} if engine == "numpy" else {}
    visibility, frame = render_visibility([FLOOR, make_roof(2, x=-4)], light, UNDER_ROOF, pipeline, engine, size)
    x = frame.position[..., 0]
    distance_to_plane = 2 * x / np.hypot(x, 2)  # from the light's centre to the plane through the point and the edge
    expected = compute_disc_fraction(distance_to_plane / 0.4)
    np.testing.assert_allclose(visibility, expected, atol=0.035 if engine == "compiled" else 0.08)


def test_small_ball_eclipses_the_ratio_of_solid_angles():
    ball = {"mesh": "sphere", "position": [0, 2, 0], "scale": 0.2}
    light = {"type": "point", "position": [0, 4, 0], "radius": 0.4}
    visibility, _ = render_visibility([FLOOR, ball], light, UNDER_ROOF | {"orthographic": 0.05})
    np.testing.assert_allclose(visibility, 1 - (0.1 / 2) ** 2 / (0.4 / 4) ** 2, atol=0.02)  # 4 of 192 rays


def test_soft_shadow_does_not_change_with_the_camera():
    objects, light = [FLOOR, CUBE], LIGHTS["sun"] | {"angular_size": 15}
    first, turned = (render_visibility(objects, light, TOP_CAMERA | {"rotation": [-90, y, 0]})[0] for y in (0, 90))
    assert ((first > 0.1) & (first < 0.9)).sum() > 30
    np.testing.assert_allclose(np.rot90(turned), first, atol=0.011)


def test_lights_with_and_without_size_add_up():
    lights = [LIGHTS["sun"] | {"angular_size": 10, "shadows": True}, LIGHTS["spot"] | {"shadows": True}]
    renderer = ndotl.Renderer(make_document([FLOOR, CUBE], lights, TOP_CAMERA, {"attenuation": "none"}, 32))
    expected = sum(renderer.render({"scene.lights": [light]}).color[..., 0] for light in lights)
    np.testing.assert_allclose(renderer.render().color[..., 0], expected, atol=1e-5)


def test_unity_shader_receives_soft_shadow(tmp_path):
    path = tmp_path / "diffuse.shader"
    path.write_text("""Shader "Diffuse" { SubShader { CGPROGRAM
        #pragma surface surf Lambert
        struct Input { float3 worldPos; };
        void surf(Input i, inout SurfaceOutput o) { o.Albedo = 1; }
        ENDCG } }""")
    objects = [FLOOR | {"material": {"shader": str(path)}}, make_roof(2, x=-4)]
    light = SUN | {"angular_size": 20}
    pipeline = {"shadow": {"use": "soft", "samples": 32, "probes": 0}}
    visibility, frame = render_visibility(objects, light, UNDER_ROOF, pipeline, "numpy", 6)
    expected = compute_disc_fraction(frame.position[..., 0] / (2 * np.tan(np.radians(10))))
    np.testing.assert_allclose(visibility, expected, atol=0.06)


@pytest.mark.parametrize("light", LIGHT_TYPES)
def test_ordinary_scene_traces_no_rays(light):
    @dataclass(frozen=True)
    class MapOnly(ndotl.Shadow):
        def visibility(self, texels):
            return texels.lit(0, 0)

        def trace_visibility(self, ray):
            raise AssertionError("the kernel includes rays")

    camera = {"position": [3, 3, 5], "look_at": [0, 0.5, 0]}
    visibility, _ = render_visibility([FLOOR, CUBE], LIGHTS[light], camera, {"shadow": MapOnly()}, size=256)
    assert np.nanmin(visibility) == 0


@pytest.mark.parametrize(
    ("light", "message"),
    [
        ({"type": "directional", "radius": 1}, "angular_size"),
        ({"type": "point", "angular_size": 1}, "radius"),
        ({"radius": 1}, "needs a type"),
    ],
)
def test_size_key_must_match_the_light_type(light, message):
    with pytest.raises(ndotl.Error, match=message):
        ndotl.render(make_document([FLOOR], [light]), engine="numpy")


def test_light_in_a_closed_room_does_not_reach_the_ground_outside():
    room = {"mesh": "cube", "scale": 2, "position": [0, 0.99, 0], "material": {"double_sided": True}}
    light = {"type": "point", "position": [0.2, 1.5, 0.1], "shadows": True}
    camera = {"position": [3, 2, 4], "look_at": [0, 0, 0]}
    assert ndotl.render(make_document([FLOOR, room], [light], camera, SMALL_MAPS, 128, 4)).color[..., :3].max() == 0
