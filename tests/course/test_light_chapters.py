"""The first nine chapters, compared with their formulas at every pixel."""

import numpy as np
import pytest

from course.reference_shading import (
    ASSETS,
    compute_blinn_specular,
    compute_n_dot_l,
    compute_spot_attenuation,
    compute_unity_attenuation,
    decode_srgb,
    dot,
    evaluate_sky_gradient,
    extract_object_pixels,
    normalize,
    render_chapter,
    render_object_pixels,
    saturate,
)

NIGHT_AMBIENT = 0.8 * np.array([0.012, 0.015, 0.025])


def test_normals(engine):
    frame, scale = render_chapter(engine, "normals", size=(90, 32)), np.array([1.5, 0.5, 1.5])
    exact, uniform_scale = extract_object_pixels(frame, 1), extract_object_pixels(frame, 2)
    ellipsoid_gradient = (exact.position - [-0.9, 0, 0]) / scale**2
    exact.assert_color(normalize(ellipsoid_gradient) / 2 + 0.5, 3e-3)
    # Normalising at each vertex skews the interpolation weights, hence the larger tolerance.
    uniform_scale.assert_color(normalize(uniform_scale.position - [0.9, 0, 0]) / 2 + 0.5, 0.02)


@pytest.mark.parametrize("reflectance", [1, 0.5])
def test_lambert_matches_ray_traced_sphere(engine, reflectance):
    frame = render_chapter(engine, "lambert", {"pipeline.lighting.reflectance": reflectance}, (32, 32))
    pixel_offsets = (np.arange(32) - 15.5) / 16 * np.tan(np.radians(12))
    rays = normalize(np.dstack([*np.meshgrid(pixel_offsets, -pixel_offsets), -np.ones((32, 32))]))
    closest_approach = -3 * rays[..., 2:]
    discriminant = 0.25 - 9 + closest_approach**2
    normal = ([0, 0, 3] + rays * (closest_approach - np.sqrt(np.abs(discriminant)))) / 0.5
    inside, outside = discriminant[..., 0] > 0.04, discriminant[..., 0] < 0
    expected = 0.8 * reflectance * compute_n_dot_l(normal, [3, -2, -2])
    np.testing.assert_allclose(frame.color[inside][:, :1], expected[inside], atol=3e-3)
    np.testing.assert_allclose(frame.color[outside][:, :3] - decode_srgb("#161920"), 0, atol=1e-6)


def test_interpolation(engine):
    header, body = (ASSETS / "coarse_ball.ply").read_bytes().split(b"end_header\n")
    assert b"vertex 104\n" in header
    vertices = np.frombuffer(body, "<f4", 104 * 6).reshape(-1, 2, 3)
    triangles = np.frombuffer(body, [("count", "u1"), ("indices", "<u2", 3)], offset=104 * 24)["indices"]
    frame = render_chapter(engine, "interpolation", size=(96, 25))

    def compute_lighting(normal):
        highlight = compute_blinn_specular(normal, normalize([-2, 2, 3]), normalize([0, 1, 4]), 32)
        return decode_srgb("#3b8ed0") * (0.04 + compute_n_dot_l(normal, [2, -2, -3])) + 0.6 * highlight

    for object_id, name in enumerate(["flat", "faceted", "gouraud", "phong"], start=1):
        sphere = extract_object_pixels(frame, object_id)
        triangle_vertices, weights = vertices[triangles[sphere.triangle_id]], sphere.barycentric[..., None]
        positions, normals = triangle_vertices[:, :, 0], triangle_vertices[:, :, 1]
        expected = {
            "flat": compute_lighting(normals[:, 0]),
            "faceted": compute_lighting(
                normalize(np.cross(positions[:, 1] - positions[:, 0], positions[:, 2] - positions[:, 0]))
            ),
            "gouraud": np.sum(weights * compute_lighting(normals), axis=1),
            "phong": compute_lighting(normalize(np.sum(weights * normals, axis=1))),
        }
        sphere.assert_color(expected[name])


def test_half_lambert(engine):
    sphere = render_object_pixels(engine, "half_lambert")
    sphere.assert_color(0.8 * decode_srgb("#ffb070") * (dot(sphere.normal, normalize([-3, 2, 0.5])) / 2 + 0.5) ** 2)


@pytest.mark.parametrize(
    ("overrides", "ambient"),
    [
        ({}, evaluate_sky_gradient),
        ({"pipeline.ambient": "sky"}, lambda _: [0.12, 0.24, 0.5]),
        ({"pipeline.ambient": "none"}, lambda _: 0),
        ({"scene.ambient": 0.1}, lambda _: 0.1),
    ],
)
def test_ambient(engine, overrides, ambient):
    sphere = render_object_pixels(engine, "ambient", overrides)
    sphere.assert_color(
        0.8 * (0.8 * compute_n_dot_l(sphere.normal, [3, -2, -1]) * [1, 0.9, 0.75] + ambient(sphere.normal))
    )


def test_multiple_lights_add_ambient_once(engine):
    sphere = render_object_pixels(engine, "multiple_lights")
    lights = ([2, -3, -1], [0.4, 0.33, 0.2]), ([-3, 0.5, 0.5], [0.7, 0.01, 0.05]), ([1.5, 3, 0.7], [0, 0.3, 0.22])
    direct = sum(compute_n_dot_l(sphere.normal, direction) * color for direction, color in lights)
    sphere.assert_color(0.8 * (evaluate_sky_gradient(sphere.normal) + direct))


ATTENUATION_FORMULAS = {
    "unity": compute_unity_attenuation,
    "urp": lambda d, r: (1 - (d / r) ** 4) ** 2 / d**2,
    "inverse_square": lambda d, r: (1 - (d / r) ** 4) / d**2,
    "soft_inverse_square": lambda d, r: 1 / (1 + d**2),
    "linear": lambda d, r: 1 - d / r,
    "quadratic": lambda d, r: (1 - d / r) ** 2,
    "none": lambda d, r: 1,
}


@pytest.mark.parametrize("name", ATTENUATION_FORMULAS)
def test_point_lights(engine, name):
    floor = render_object_pixels(engine, "point_lights", {"pipeline.attenuation": name})
    _, distance = floor.compute_light_vector([0, 0.7, 0])
    radiance = 1.6 * ATTENUATION_FORMULAS[name](distance, 2.5) * (distance < 2.5) * np.array([1, 0.7, 0.4])
    floor.assert_color(NIGHT_AMBIENT + 0.8 * radiance * 0.7 / distance)


@pytest.mark.parametrize(("cone", "remap"), [("hard", np.ceil), ("linear", saturate), ("smooth", np.square)])
def test_spot_lights(engine, cone, remap):
    floor = render_object_pixels(engine, "spot_lights", {"pipeline.cone": cone})
    to_light, distance = floor.compute_light_vector([-1, 4, 1.5])
    attenuation = compute_unity_attenuation(distance, 20) * remap(
        compute_spot_attenuation(to_light, [1, -4, -1.5], 48, 20)
    )
    floor.assert_color(NIGHT_AMBIENT + 0.8 * 2.2 * attenuation * to_light[:, 1:2] * [1, 0.8, 0.55])


def test_mixed_lights(engine):
    floor = render_object_pixels(engine, "mixed_lights")
    (to_point, point_distance), (to_spot, spot_distance) = (
        floor.compute_light_vector([1.3, 0.6, 0.3]),
        floor.compute_light_vector([-2, 3, 2]),
    )
    point = 3 * compute_unity_attenuation(point_distance, 3) * to_point[:, 1:2] * [1, 0.35, 0.1]
    cone = compute_spot_attenuation(to_spot, [1, -3, -2.2], 30, 24) ** 2
    spot = 3.5 * compute_unity_attenuation(spot_distance, 10) * cone * to_spot[:, 1:2] * [0.4, 1, 0.7]
    floor.assert_color(NIGHT_AMBIENT + 0.8 * (np.array([0.03, 0.06, 0.15]) * 2 / 3 + point + spot))
