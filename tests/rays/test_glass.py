"""Glass against the laws of Snell, Fresnel and Beer–Lambert. The course's tests compare the two engines."""

import numpy as np
import pytest

import ndotl

GLASS = {"transmission": 1, "roughness": 0, "metallic": 0, "color": 1}
FRONT = {"position": [0, 0, 10], "look_at": [0, 0, 0], "orthographic": 0.5, "near": 0.1}
SMALL_MAP = {"shadow_map": {"resolution": 128}}
# Its red is (x + 2)/4.
RAMP = {
    "mesh": {
        "positions": [[-2, -2, -2], [2, -2, -2], [2, 2, -2], [-2, 2, -2]],
        "triangles": [[0, 1, 2], [0, 2, 3]],
        "uvs": [[0, 0], [1, 0], [1, 1], [0, 1]],
    },
    "material": {"texture": np.float32([[[(index + 0.5) / 64, 0, 0] for index in range(64)]])},
    "pipeline": {"lighting": "unlit"},
}


def render_color(objects, size=3, pipeline=None, **scene):
    document = {
        "pipeline": {"lighting": "pbr", **(pipeline or {})},
        "scene": {"objects": objects, "camera": FRONT, "lights": [], "ambient": {"color": 0}, "background": 0} | scene,
        "output": {"size": size, "samples": 1, "channels": ["color"]},
    }
    return ndotl.render(document, engine="numpy").color


def build_slab(thickness=1.0, angle=0, **material):
    material = GLASS | {"thickness": 1} | material
    return {"mesh": "cube", "scale": [6, 3, thickness], "rotation": [0, angle, 0], "material": material}


def build_pane(z=0, **material):
    return {"mesh": "quad", "scale": 3, "position": [0, 0, z], "material": GLASS | material}


def compute_reflectance(angle, ior):
    """Fresnel's equations in their trigonometric form."""
    refracted = np.arcsin(np.sin(angle) / ior)
    minus, plus = angle - refracted, angle + refracted
    return ((np.sin(minus) / np.sin(plus)) ** 2 + (np.tan(minus) / np.tan(plus)) ** 2) / 2


def compute_displacement(angle, ior, thickness=1):
    refracted = np.arcsin(np.sin(angle) / ior)
    return thickness * np.sin(angle - refracted) / np.cos(refracted)


def measure_ramp_position(slab):
    """The x that the central pixel sees, whatever the slab reflects. `max_depth` excludes the ghost image."""
    white = RAMP | {"material": {"texture": np.ones((1, 64, 3), np.float32)}}
    ramp, full = (
        render_color([slab, wall], pipeline={"refraction": {"max_depth": 3}})[1, 1, 0] for wall in (RAMP, white)
    )
    return 4 * ramp / full - 2


@pytest.mark.parametrize(("angle", "ior"), [(30, 1.5), (-20, 2.4)])
def test_slab_displaces_a_ray_by_snells_law(angle, ior):
    expected = -compute_displacement(np.radians(angle), ior)
    assert measure_ramp_position(build_slab(angle=angle, ior=ior)) == pytest.approx(expected, abs=2e-3)


def test_thin_wall_bends_no_ray():
    assert measure_ramp_position(build_pane() | {"rotation": [0, 30, 0]}) == pytest.approx(0, abs=2e-3)


@pytest.mark.parametrize("thickness", [0.5, 2])
def test_volume_absorbs_by_the_beer_lambert_law(thickness):
    slab = build_slab(thickness, attenuation_color=[1, 0.5, 0.1], attenuation_distance=0.8)
    expected = 0.96**2 * np.array([1, 0.5, 0.1]) ** (thickness / 0.8)
    np.testing.assert_allclose(render_color([slab], background=1)[1, 1, :3], expected, rtol=3e-3)


def test_inside_reflects_by_fresnels_equations():
    color = render_color([build_slab(angle=30, ior=2)], background=1)[1, 1, 0]
    assert color == pytest.approx((1 - compute_reflectance(np.radians(30), 2)) ** 2, rel=5e-3)


def test_prism_reflects_totally_towards_an_object_off_screen():
    corners = [[x, y, z] for y in (-1, 1) for x, z in ((-1, 1), (1, 1), (1, -1))]
    faces = [[0, 1, 4], [0, 4, 3], [1, 2, 5], [1, 5, 4], [2, 0, 3], [2, 3, 5], [0, 2, 1], [3, 4, 5]]
    mesh = {"positions": np.array(corners, float)[np.ravel(faces)], "triangles": np.arange(24).reshape(8, 3)}
    lamp = {"mesh": "cube", "position": [9, 0, 0], "material": {"color": [0, 1, 0]}, "pipeline": {"lighting": "unlit"}}
    color = render_color([{"mesh": mesh, "material": GLASS | {"thickness": 1}}, lamp])[1, 1, :3]
    np.testing.assert_allclose(color, [0, 0.96**2, 0], atol=3e-3)


def test_pane_reflects_an_object_behind_the_camera():
    lamp = {"mesh": "cube", "position": [0, 0, 20], "material": {"color": [0, 0, 1]}, "pipeline": {"lighting": "unlit"}}
    np.testing.assert_allclose(render_color([build_pane(), lamp])[1, 1, :3], [0, 0, 0.04], atol=1e-3)


@pytest.mark.parametrize("material", [{}, {"roughness": 0.6}, {"thickness": 0, "roughness": 0.3}, {"dispersion": 5}])
def test_white_furnace_hides_clear_glass(material):
    sphere = {"mesh": "sphere", "scale": 0.5, "material": GLASS | {"thickness": 1} | material}
    pipeline = {"refraction": {"samples": 2, "max_depth": 4}}
    color = render_color([sphere], size=6, pipeline=pipeline, ambient={"color": 1}, background="environment")
    np.testing.assert_allclose(color, 1, atol=5e-3)


def test_dispersion_follows_the_abbe_number():
    slab = build_slab(angle=30, dispersion=10)
    grey_ramp = RAMP | {"material": {"texture": RAMP["material"]["texture"][..., [0, 0, 0]]}}
    white = RAMP | {"material": {}}
    ramp, full = (render_color([slab, wall])[1, 1, :3] for wall in (grey_ramp, white))
    wavelengths = np.array([[620], [540], [460]]) + np.linspace(-30, 30, 4)
    ior = 1.5 + 0.5 / 2 * (523655 / wavelengths**2 - 1.5168)  # KHR_materials_dispersion
    np.testing.assert_allclose(4 * ramp / full - 2, -compute_displacement(np.radians(30), ior).mean(axis=1), atol=3e-3)


def test_objects_behind_panes_keep_their_own_shading():
    image = np.random.default_rng(0).random((4, 4, 4), np.float32)
    objects = [
        {"mesh": "quad", "position": [0, 0, -2], "material": {"texture": image}, "pipeline": {"lighting": "lambert"}},
        {"mesh": "quad", "position": [0, 0, -1.5], "material": {"color": [1, 0, 0, 0.3], "alpha": "blend"}},
        {"mesh": "quad", "position": [0, 0, -1], "material": {"texture": image, "alpha": "mask"}},
        {"mesh": "quad", "position": [0, 0, -0.5], "rotation": [0, 180, 0]},  # culled
    ]
    panes = [build_pane(1, ior=1, color=[1, 0.5, 1]), build_pane(0, ior=1, color=[1, 1, 0.25])]
    options = {"size": 8, "lights": [{"type": "point", "position": [1, 0, -0.7]}], "ambient": {"color": 0.2}}
    expected = render_color(objects, **options) * [1, 0.5, 0.25, 1]
    np.testing.assert_allclose(render_color([*objects, *panes], **options), expected, atol=2e-3)


def test_transparent_background_shows_through():
    color = render_color([build_slab()], background=[0, 0, 0, 0], ambient={"color": 1})[1, 1]
    np.testing.assert_allclose(color, 1 - 0.96**2, atol=3e-3)


def test_environment_stage_sees_no_geometry():
    color = render_color([build_pane(), RAMP], pipeline={"refraction": "environment"}, background=[0, 1, 0])
    np.testing.assert_allclose(color[1, 1, :3], [0, 0.96, 0], atol=1e-3)


def test_rough_glass_blurs_an_edge_without_noise():
    wall = {"mesh": "quad", "scale": 100, "position": [50, 0, -1], "pipeline": {"lighting": "unlit"}}
    color = render_color([build_pane(roughness=0.3), wall], size=32)[..., 0]
    assert np.ptp(color, axis=0).max() < 1e-4
    assert np.diff(color[0]).min() > -1e-4 and np.diff(color[0]).max() < 0.1
    # GGX's slopes over α have the marginal distribution ½ + t/(2√(1 + t²)), and a thin wall doubles small slopes.
    slopes = (np.arange(32) - 15.5) / 32 * 0.5 / (2 * 0.3**2)
    np.testing.assert_allclose(color[0], 0.96 * (0.5 + slopes / (2 * np.hypot(1, slopes))), atol=0.04)


@pytest.mark.parametrize(("thickness", "pipeline", "size"), [(0, {"shadow_map": {"resolution": 128}}, 0), (1, {}, 0.5)])
def test_shadow_has_the_tint_and_absorption(thickness, pipeline, size):
    material = {"color": [1, 0.8, 1], "attenuation_color": [1, 1, 0.5], "attenuation_distance": 0.25}
    glass = build_slab(0.5, **material) if thickness else build_pane(**material)
    wall = {"mesh": "quad", "position": [0, 0, -20], "pipeline": {"lighting": "lambert"}}
    camera, sun = FRONT | {"position": [0, 0, -10], "look_at": [0, 0, -20]}, {"direction": [0, 0, -1], "shadows": True}
    color = render_color(
        [glass, wall], size=1, pipeline=pipeline, camera=camera, lights=[sun | {"angular_size": size}]
    )[0, 0, :3]
    np.testing.assert_allclose(color, 0.96 * np.array([1, 0.8, 0.25 if thickness else 1]), atol=2e-3)


@pytest.mark.parametrize("distance", [0.05, 2, 20])
def test_leaf_shadow_keeps_the_form_factor_of_a_square(distance):
    material = {"diffuse_transmission": 0.8, "diffuse_transmission_color": [0.5, 1, 0], "specular_factor": 0}
    leaf = {"mesh": "quad", "scale": 3, "material": material | {"metallic": 0}}
    wall = {"mesh": "quad", "position": [0, 0, -distance], "pipeline": {"lighting": "lambert"}}
    camera = FRONT | {"position": [0, 0, -0.01], "look_at": [0, 0, -1], "near": 0}
    sun = {"direction": [0, 0, -1], "shadows": True}
    color = render_color([leaf, wall], size=1, pipeline=SMALL_MAP, camera=camera, lights=[sun])
    sine = 1.5 / np.hypot(1.5, distance)
    form_factor = 4 / np.pi * sine * np.arctan(sine)
    np.testing.assert_allclose(color[0, 0, :3], np.array([0.4, 0.8, 0]) * form_factor, rtol=0.02, atol=1e-5)


@pytest.mark.parametrize("shadows", [False, True])
def test_solid_with_diffuse_transmission_does_not_shadow_itself(shadows):
    slab = build_slab(transmission=0, diffuse_transmission=0.8, specular_factor=0)
    color = render_color([slab], size=1, pipeline=SMALL_MAP, lights=[{"direction": [0, 0, 1], "shadows": shadows}])
    np.testing.assert_allclose(color[0, 0, :3], 0.8, atol=1e-3)


def test_metal_with_zero_transmission_mirrors_a_texture():
    mirror = {"mesh": "quad", "position": [0.5, 0, -4], "rotation": [0, -10, 0]}
    mirror["material"] = GLASS | {"transmission": 0, "metallic": 1}
    camera = FRONT | {"position": [0.5, 0, -3], "look_at": [0.5, 0, -4]}
    x = 0.5 - 2 * np.tan(np.radians(20))
    color = render_color(
        [mirror, RAMP | {"pipeline": {"lighting": "unlit", "raster": {"cull": "none"}}}], camera=camera
    )
    assert color[1, 1, 0] == pytest.approx((x + 2) / 4, abs=2e-3)


@pytest.mark.parametrize("rotation", [[0, 0, 0], [10, 20, 7]])
@pytest.mark.parametrize("alpha", [1, 0.25])
def test_decal_stays_on_its_wall_behind_glass(rotation, alpha):
    quad = {"mesh": "quad", "position": [0, 0, -2], "rotation": rotation, "pipeline": {"lighting": "unlit"}}
    label = quad | {"material": {"color": [1, 0, 0, alpha], "alpha": "opaque" if alpha == 1 else "blend"}}
    color = render_color([quad | {"scale": 3, "material": {"color": [0, 0, 1]}}, label, build_pane()], size=8)
    np.testing.assert_allclose(color[..., :3] - 0.96 * np.array([alpha, 0, 1 - alpha]), 0, atol=1e-3)


@pytest.mark.parametrize("order", [1, -1])
def test_glass_shows_the_face_that_it_rests_on(order):
    normal = np.array([np.sin(np.radians(20)), 0, np.cos(np.radians(20))])
    table = {"mesh": "quad", "scale": 5, "position": (-0.5 * normal).tolist(), "rotation": [0, 20, 0]}
    objects = [table | {"pipeline": {"lighting": "unlit"}, "material": {"color": 1}}, build_slab(angle=20)]
    np.testing.assert_allclose(render_color(objects[::order], size=8)[..., :3], 0.96, atol=2e-3)


def test_export_refuses_traced_glass():
    with pytest.raises(ndotl.Error, match="casts rays through glass"):
        ndotl.export_shaders("glass", "glsl")
    assert ndotl.export_shaders("glass", "glsl", overrides={"pipeline.refraction": "environment"})
