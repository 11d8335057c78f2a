"""The chapters on highlights, maps, shadows, transparency and fog, against their formulas."""

import numpy as np
import pytest

from course.reference_shading import (
    ASSETS,
    compute_blinn_specular,
    compute_n_dot_l,
    compute_schlick_fresnel,
    compute_unity_attenuation,
    decode_srgb,
    dot,
    evaluate_sky_gradient,
    extract_object_pixels,
    normalize,
    render_chapter,
    render_object_pixels,
    sample_bilinear,
    saturate,
)
from ndotl.assets import radiance

SUN = [2, -2, -2]
TO_SUN = -normalize(SUN)


def reflect(vector, normal):
    return 2 * dot(normal, vector) * normal - vector


def compute_microfacet_specular(sphere, distribution, f0):
    normal, view = sphere.normal, sphere.compute_view_direction()
    half, n_dot_l, n_dot_v = normalize(TO_SUN + view), compute_n_dot_l(normal, SUN), dot(normal, view)
    n_dot_h, v_dot_h = dot(normal, half), dot(view, half)
    geometry_term = np.minimum(1, 2 * n_dot_h * np.minimum(n_dot_v, n_dot_l) / v_dot_h)
    half_angle = np.arccos(np.clip(n_dot_h, 1e-3, 1))
    return np.pi * distribution(half_angle) * geometry_term * compute_schlick_fresnel(f0, v_dot_h) / (4 * n_dot_v)


def test_phong(engine):
    sphere = render_object_pixels(engine, "phong")
    highlight = 0.7 * saturate(dot(reflect(TO_SUN, sphere.normal), sphere.compute_view_direction())) ** 32
    sphere.assert_color(
        [0.6, 0.04, 0.03] * (evaluate_sky_gradient(sphere.normal) + compute_n_dot_l(sphere.normal, SUN)) + highlight
    )


def test_blinn_phong(engine):
    floor = render_object_pixels(engine, "blinn_phong")
    albedo, view = np.array([0.02, 0.035, 0.06]), floor.compute_view_direction([0, 1, 5])
    expected = albedo * evaluate_sky_gradient(floor.normal)
    for direction, color in ([-0.06, -0.24, 1], [1, 0.75, 0.45]), (SUN, 0.7):
        expected += color * (
            albedo * compute_n_dot_l(floor.normal, direction)
            + 0.9 * compute_blinn_specular(floor.normal, -normalize(direction), view, 240)
        )
    floor.assert_color(expected)


def test_fresnel(engine):
    sphere, sky = render_object_pixels(engine, "fresnel"), ([0.6, 0.8, 1.2], [0.6, 0.7, 0.9], [0.6, 0.4, 0.25])
    normal, view = sphere.normal, sphere.compute_view_direction()
    fresnel = compute_schlick_fresnel(0.04, saturate(dot(normal, view)))
    reflection = fresnel * evaluate_sky_gradient(reflect(view, normal), sky)
    diffuse = [0.004, 0.012, 0.04] * (evaluate_sky_gradient(normal, sky) + compute_n_dot_l(normal, SUN))
    sphere.assert_color(diffuse + compute_blinn_specular(normal, TO_SUN, view, 400) + reflection)


def test_cook_torrance(engine):
    def evaluate_beckmann(angle):
        return np.exp(-((np.tan(angle) / 0.2) ** 2)) / (np.pi * 0.2**2 * np.cos(angle) ** 4)

    sphere = render_object_pixels(engine, "cook_torrance")
    diffuse = [0.01, 0.16, 0.18] * (evaluate_sky_gradient(sphere.normal) + compute_n_dot_l(sphere.normal, SUN))
    sphere.assert_color(diffuse + compute_microfacet_specular(sphere, evaluate_beckmann, 0.04))


@pytest.mark.parametrize("metallic", [1, 0.5])
def test_metalness(engine, metallic):
    def evaluate_ggx(angle):
        return 0.2**2 / (np.pi * np.cos(angle) ** 4 * (0.2**2 + np.tan(angle) ** 2) ** 2)

    sphere = render_object_pixels(engine, "metalness", {"scene.objects.ball.material.metallic": metallic})
    gold = np.array([1, 0.66, 0.22])
    normal, view = sphere.normal, sphere.compute_view_direction()
    reflection = compute_schlick_fresnel(gold, dot(normal, view)) * evaluate_sky_gradient(reflect(view, normal))
    metal = compute_microfacet_specular(sphere, evaluate_ggx, gold) + reflection
    sphere.assert_color(
        metallic * metal + (1 - metallic) * gold * (evaluate_sky_gradient(normal) + compute_n_dot_l(normal, SUN))
    )


def test_environment_diffuse_matches_the_cosine_convolution(engine):
    panorama = radiance.decode_rgbe((ASSETS / "sunset.hdr").read_bytes()).reshape(48, 4, 96, 4, 3).mean(axis=(1, 3))
    steps = (np.arange(96) + 0.5) * np.pi / 48
    azimuth, polar = (grid.ravel() for grid in np.meshgrid(steps - np.pi, steps[:48]))
    directions = np.array([np.sin(polar) * np.sin(azimuth), np.cos(polar), -np.sin(polar) * np.cos(azimuth)])
    sphere = render_object_pixels(engine, "environment", {"pipeline.lighting": "lambert"}, (16, 16))
    t = sphere.normal @ directions
    weights = np.maximum(t, 0) * np.sin(polar) * (np.pi / 48) ** 2 / np.pi
    sphere.assert_color(0.9 * weights @ panorama.reshape(-1, 3), 5e-3)


def test_mirror_sphere_reflects_environment(engine):
    sphere = render_object_pixels(engine, "environment", {"scene.objects.ball.material": {"color": 1, "roughness": 0}})
    panorama = radiance.decode_rgbe((ASSETS / "sunset.hdr").read_bytes())
    x, y, z = reflect(sphere.compute_view_direction(), sphere.normal).T
    rows, columns = (np.array([np.arccos(y), np.arctan2(x, -z) + np.pi]) * 192 / np.pi).astype(int)
    neighborhood = np.array([panorama[(rows + i - 1) % 192, (columns + j - 1) % 384] for i, j in np.ndindex(3, 3)])
    sphere.assert_color(panorama[rows, columns], 0.02, where=np.ptp(neighborhood, axis=0).max(axis=1) < 0.04)


def make_bilinear_overrides(name, **maps):
    """Return overrides that sample the `maps` of object `name` without mipmaps and remove its albedo texture."""
    material = {f"{key}_map": {"filter": "bilinear"} for key in maps} | {"texture": None}
    return {f"scene.objects.{name}.material": material, "pipeline.lighting": "lambert"}


def test_occlusion_scales_only_ambient_light(engine):
    lights = {"scene.ambient": 0.5, "scene.lights": [{"direction": [0, 0, -1]}]}
    block = render_object_pixels(engine, "occlusion", make_bilinear_overrides("block", occlusion=True) | lights)
    block.assert_color(0.5 * sample_bilinear("bricks_occlusion.png", block.uv) + saturate(block.normal[:, 2:]))


def test_normal_map(engine):
    face_on = {"scene.objects.block.rotation": [0, 0, 0], "scene.ambient": 0}
    face = render_object_pixels(engine, "normal_map", make_bilinear_overrides("block", normal=True) | face_on)
    normal = normalize(2 * sample_bilinear("bricks_normal.png", face.uv) - 1)  # tangent space equals world space
    face.assert_color(1.7 * compute_n_dot_l(normal, [-1, -2, -1.2]) * [1, 0.93, 0.8])


def test_normal_map_matches_height_map_gradient():
    uv = np.random.default_rng(0).random((500, 2))
    differences = [
        sample_bilinear("bricks_height.png", uv + step) - sample_bilinear("bricks_height.png", uv - step)
        for step in np.eye(2) / 256
    ]
    expected = normalize(np.hstack([-difference * 0.06 * 128 for difference in differences] + [np.ones((500, 1))]))
    np.testing.assert_allclose(normalize(2 * sample_bilinear("bricks_normal.png", uv) - 1), expected, atol=0.06)


def test_height_map(engine):
    ambient_only = {"scene.objects.paving.material.normal_map": None, "scene.ambient": 1, "scene.lights": []}
    paving = render_object_pixels(
        engine, "height_map", make_bilinear_overrides("paving", height=True, occlusion=True) | ambient_only
    )
    uv, view = 15 * paving.uv, paving.compute_view_direction([0.55, 0.55, 1])
    parallax_offset = (
        0.05 * (sample_bilinear("bricks_height.png", uv) - 0.5) * view[:, ::2] * [1, -1] / (view[:, 1:2] + 0.42)
    )
    paving.assert_color(sample_bilinear("bricks_occlusion.png", uv + parallax_offset), 3e-3)


def test_surface_shader(engine):
    sphere = render_object_pixels(engine, "surface_shader", {"scene.objects.ball.rotation": [0, 0, 0]}, (128, 128))
    phase, normal = 9 * sphere.uv[:, 1] % 1, sphere.normal
    light, facing_camera = evaluate_sky_gradient(normal) + compute_n_dot_l(normal, SUN), normal[:, 2] > 0.6
    highlight = saturate(dot(normal, normalize(TO_SUN + sphere.compute_view_direction()))) ** (128 * 0.15)
    sphere.assert_color([0.7, 0.05, 0.03] * light + highlight, where=facing_camera & (abs(phase - 0.25) < 0.15))
    sphere.assert_color([0.05, 0.12, 0.2] * light, where=facing_camera & (abs(phase - 0.75) < 0.15))


@pytest.mark.parametrize(("index", "name"), [(0, "moon"), (1, "lamp"), (2, "spot")])
def test_shadows_match_ray_sphere_intersection(engine, index, name):
    objects = [{"mesh": "plane", "material": {"color": 0.8}}, {"position": [-1.1, 0.4, -0.6], "scale": 0.8}]
    light = [
        {"direction": [-2, -1.5, 1]},
        {"type": "point", "position": [0.2, 0.9, 0.1], "range": 6},
        {"type": "spot", "position": [-3, 2.5, 2], "look_at": [-1, 0, -0.6]},
    ][index]
    disabled = {"intensity": 0, "shadows": False}
    others = {f"scene.lights.{other}": disabled for other in ("moon", "lamp", "spot") if other != name}
    overrides = others | {"scene.objects": objects, "pipeline.shadow_map.resolution": 512}
    floor = render_object_pixels(engine, "shadows", overrides, (96, 72))
    to_light, distance = (
        floor.compute_light_vector(light["position"]) if index else (-normalize(light["direction"]), None)
    )
    offset = [-1.1, 0.4, -0.6] - floor.position
    closest_approach = dot(offset, to_light)[:, 0]
    ray_distance = np.sqrt(dot(offset, offset)[:, 0] - closest_approach**2)
    ambient = 0.8 * np.array([0.006, 0.008, 0.016])
    floor.assert_color(ambient, where=(ray_distance < 0.33) & (closest_approach > 0))
    incident = np.array([[0.03, 0.07, 0.2], [2, 0.8, 0.2], [1.2, 4, 3]][index]) * to_light[..., 1:2]
    unshadowed = ray_distance > 0.47
    if index:
        incident = incident * compute_unity_attenuation(distance, light.get("range", 10))
    if name == "spot":
        unshadowed &= dot(-to_light, normalize([2, -2.5, -2.6]))[:, 0] > np.cos(np.radians(12))
    floor.assert_color(ambient + 0.8 * incident, where=unshadowed)


def test_transparency_sorts_intersecting_quads_and_applies_alpha_test(engine):
    camera = {"position": [0, 0.5, 4], "look_at": [0, 0.5, 0], "orthographic": 0.8}
    unlit = {"scene.camera": camera, "pipeline.lighting": "unlit", "scene.lights": [], "scene.background": "white"}
    # 120 pixels per world unit; column 0 is at x = −1.2.
    color = render_chapter(engine, "transparency", unlit, (288, 96)).color[..., :3]
    red, blue = decode_srgb("#ff3020"), decode_srgb("#1080ff")
    np.testing.assert_allclose(color[48, 204], 0.6 * red + 0.4 * (0.6 * blue + 0.4), atol=1e-4)
    np.testing.assert_allclose(color[48, 252], 0.6 * blue + 0.4 * (0.6 * red + 0.4), atol=1e-4)
    np.testing.assert_allclose(color[38, 50], 1)
    np.testing.assert_allclose(color[48, 60], decode_srgb("#008080"), atol=1e-3)


@pytest.mark.parametrize(
    ("fog", "compute_fog_factor"),
    [
        ({}, lambda z: np.exp(-((0.09 * z) ** 2))),
        ({"use": "exp", "density": 0.09, "color": "#b9c6d6"}, lambda z: np.exp(-0.09 * z)),
        ({"use": "linear", "start": 4, "end": 24, "color": "#b9c6d6"}, lambda z: saturate((24 - z) / 20)),
    ],
)
def test_fog(engine, fog, compute_fog_factor):
    floor = extract_object_pixels(render_chapter(engine, "fog", {"pipeline.fog": fog}))
    fog_factor = compute_fog_factor(dot(floor.position - [1.6, 1.3, 4.5], normalize([-1.6, -0.4, -7.5])))
    lit = [0.2, 0.25, 0.15] * (
        evaluate_sky_gradient(floor.normal) + 0.8 * compute_n_dot_l(floor.normal, [3, -2, -1]) * [1, 0.9, 0.75]
    )
    floor.assert_color(fog_factor * lit + (1 - fog_factor) * decode_srgb("#b9c6d6"))
