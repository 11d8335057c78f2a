"""The Unity chapters, against Unity's formulas."""

import numpy as np
import pytest

from course.reference_shading import (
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

UNITY_SKY_COLORS = "#363a42", "#1d2022", "#0c0b09"
NO_SHADOWS = {"scene.lights.sun.shadows": False}


def compute_direction_to_light(pitch, yaw):
    """Return the −Z axis of a transform with Euler angles `pitch` and `yaw`, in degrees."""
    pitch, yaw = np.radians([pitch, yaw])
    return -np.array([np.cos(pitch) * np.sin(yaw), -np.sin(pitch), np.cos(pitch) * np.cos(yaw)])


def evaluate_unity_sky(normal, convert=decode_srgb):
    return evaluate_sky_gradient(normal, [convert(color) for color in UNITY_SKY_COLORS])


def test_unity_default(engine):
    frame = render_chapter(engine, "unity_default", NO_SHADOWS, (160, 90))
    sphere, to_sun = extract_object_pixels(frame, 3), [0.3214, 0.766, -0.5567]
    sphere.assert_color(
        evaluate_unity_sky(sphere.normal) + decode_srgb([255, 244, 214]) * saturate(dot(sphere.normal, to_sun))
    )
    np.testing.assert_allclose(frame.color[0, 0, :3], decode_srgb([49, 77, 121]), atol=1e-6)
    # The capsule's centre is at x = 1.7, z = 6 in view space.
    assert frame.object_id[45, int(80 + 45 * 1.7 / 6 / np.tan(np.radians(30)))] == 4


@pytest.mark.parametrize("space", ["gamma", "linear"])
def test_color_spaces(engine, space):
    convert = decode_srgb if space == "linear" else lambda color: np.array(list(bytes.fromhex(color[1:]))) / 255
    plane = render_object_pixels(engine, "color_spaces", {"output.color_space": space})
    expected = evaluate_unity_sky(plane.normal, convert)
    for side, color in (-1, "#d89058"), (1, "#5890d8"):
        to_light, distance = plane.compute_light_vector([2 * side, 3, -0.5])
        cone = compute_spot_attenuation(to_light, [-1.25 * side, -3, 0.5], 40, 32) ** 2
        expected += convert(color) * compute_unity_attenuation(distance, 100) * cone * to_light[:, 1:2]
    plane.assert_color(expected)


POINT_LIGHTS = [
    ([-1.3, 0.6, -2.3], [4, 0.5, 0.3]), ([1.3, 0.6, -2.3], [3, 1.8, 0.2]), ([2.6, 0.6, 0], [0.3, 2.2, 0.4]),
    ([1.3, 0.6, 2.3], [0.1, 1.8, 2.4]), ([-1.3, 0.6, 2.3], [0.4, 0.7, 4]), ([-2.6, 0.6, 0], [2, 0.3, 3]),
]  # fmt: skip


def test_light_ranking_shades_two_lights_per_pixel_and_four_per_vertex(engine):
    plane = render_object_pixels(engine, "light_ranking")
    expected = 0.01
    for position, color in POINT_LIGHTS[:2]:
        to_light, distance = plane.compute_light_vector(position)
        expected = expected + compute_unity_attenuation(distance, 4) * to_light[:, 1:2] * color

    def compute_vertex_lighting(positions):
        offsets = [(np.array(position) - positions, color) for position, color in POINT_LIGHTS[2:]]
        return sum(normalize(d)[:, 1:2] / (1 + 25 * dot(d, d) / 16) * (dot(d, d) < 16) * color for d, color in offsets)

    # The plane has 10 × 10 cells, each split along its diagonal from −X −Z to +X +Z.
    cell, fraction = np.divmod(plane.position / 1.5 * [1, 0, 1], 1)
    x, z = fraction[:, :1], fraction[:, 2:]
    third_vertex = np.where(x > z, [1, 0, 0], [0, 0, 1])
    weights = 1 - np.maximum(x, z), np.minimum(x, z), abs(x - z)
    weighted_vertices = zip(weights, ([0, 0, 0], [1, 0, 1], third_vertex), strict=True)
    plane.assert_color(
        0.6
        * (
            expected
            + sum(weight * compute_vertex_lighting(1.5 * (cell + vertex)) for weight, vertex in weighted_vertices)
        )
    )


@pytest.mark.parametrize(
    ("blend", "combine"),
    [
        ({}, lambda src, dst: src * (1 - dst) + dst),
        ({"source": "dst_color", "destination": "zero"}, np.multiply),
        ({"source": "one", "op": "rev_sub"}, lambda src, dst: dst - src),
        ({"op": "max"}, np.maximum),
    ],
)
def test_blend_factors(engine, blend, combine):
    sphere = render_object_pixels(engine, "blend_factors", {"pipeline.passes.add.blend": blend})
    base = 0.8 * (evaluate_sky_gradient(sphere.normal) + compute_n_dot_l(sphere.normal, [2, -2, -2]) * [0.9, 0.8, 0.6])
    sphere.assert_color(combine(0.8 * compute_n_dot_l(sphere.normal, [-1.5, -1, -2]) * [1, 0.25, 0.5], base))


def render_urp_sphere(engine, name, overrides=None):
    """Return the sphere's pixels, their view directions, and each light's direction and radiance."""
    sphere = extract_object_pixels(render_chapter(engine, name, NO_SHADOWS | (overrides or {})), 2)
    to_point, distance = sphere.compute_light_vector([1.2, 0.9, -0.9])
    point_radiance = 1.5 * saturate(1 - (distance / 4) ** 4) ** 2 / distance**2 * [0.1, 0.5, 1]
    return (
        sphere,
        sphere.compute_view_direction([0, 2.2, -5]),
        [(compute_direction_to_light(50, 50), 0.8 * decode_srgb("#fff4d6")), (to_point, point_radiance)],
    )


def test_urp_main_light(engine):
    sphere, _, ((to_sun, sun), _) = render_urp_sphere(engine, "urp_main_light")
    sphere.assert_color(
        decode_srgb("#d98a4e") * (evaluate_unity_sky(sphere.normal) + sun * saturate(dot(sphere.normal, to_sun)))
    )


def test_urp_simple_lit(engine):
    sphere, view, lights = render_urp_sphere(engine, "urp_simple_lit")
    expected = decode_srgb("#d98a4e") * evaluate_unity_sky(sphere.normal)
    for to_light, radiance in lights:
        highlight = saturate(dot(sphere.normal, normalize(to_light + view))) ** 2 ** (10 * 0.65 + 1)
        expected += radiance * (decode_srgb("#d98a4e") * saturate(dot(sphere.normal, to_light)) + highlight)
    sphere.assert_color(expected)


def test_urp_lit(engine):
    sphere, view, lights = render_urp_sphere(engine, "urp_lit", {"pipeline.ambient": "none"})
    expected, alpha = 0, 0.35**2
    for to_light, radiance in lights:
        half = normalize(to_light + view)
        denominator = saturate(dot(sphere.normal, half)) ** 2 * (alpha**2 - 1) + 1.00001
        k = alpha**2 / (denominator**2 * np.maximum(0.1, dot(to_light, half) ** 2) * (4 * alpha + 2))
        n_dot_l = saturate(dot(sphere.normal, to_light))
        expected = expected + (0.96 * decode_srgb("#d98a4e") + 0.04 * k) * radiance * n_dot_l
    sphere.assert_color(expected)


def test_light_layers(engine):
    frame = render_chapter(engine, "light_layers", size=(72, 24))
    amber, azure = (
        (compute_direction_to_light(30, 55), [1, 0.4, 0.08]),
        (compute_direction_to_light(30, -55), [0.06, 0.4, 1]),
    )
    for object_id, lights in enumerate([[amber], [amber, azure], [azure]], start=1):
        sphere = extract_object_pixels(frame, object_id)
        direct = (
            (saturate(dot(sphere.normal, to_light)) + compute_blinn_specular(sphere.normal, to_light, [0, 0, -1], 64))
            * color
            for to_light, color in lights
        )
        sphere.assert_color(evaluate_unity_sky(sphere.normal) + sum(direct))
