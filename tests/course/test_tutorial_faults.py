"""plugins/ndotl-tutorials renders each fault beside its correction, and `ndotl check` reports the violated laws."""

import re

import numpy as np
import pytest

import ndotl
from course.reference_shading import (
    compute_n_dot_l,
    compute_unity_attenuation,
    decode_srgb,
    dot,
    evaluate_sky_gradient,
    extract_object_pixels,
    normalize,
    render_chapter,
    saturate,
)
from ndotl.tools.cli import main

tutorials = pytest.importorskip("ndotl_tutorials", reason="needs `pip install -e plugins/ndotl-tutorials`")

EXPECTED_VIOLATIONS = {
    "lighting.tutorial_half_lambert": {"dark_from_behind"},
    "vertex.tutorial_unnormalized": {"unit_normal"},
    "lighting.tutorial_diffuse": {"attenuated"},
    "interpolation.tutorial_gouraud": set(),
    "lighting.tutorial_unclamped": {"never_negative", "attenuated"},
    "lighting.tutorial_ambient": {"attenuated"},
    "lighting.tutorial_phong": {"linear_in_light", "attenuated", "dark_from_behind", "no_highlight_from_behind"},
}


@pytest.mark.parametrize("stage", EXPECTED_VIOLATIONS)
def test_check_reports_violations_listed_in_lesson(stage, capsys):
    with pytest.raises(SystemExit) as exit_info:
        main(["check", stage])
    assert exit_info.value.code == bool(EXPECTED_VIOLATIONS[stage])
    assert set(re.findall(r"\[ndotl-tutorials\] breaks (\w+)", capsys.readouterr().out)) == EXPECTED_VIOLATIONS[stage]
    lessons = [path.read_text("utf-8") for path in tutorials.ndotl_pipelines().values()]
    for law in EXPECTED_VIOLATIONS[stage]:
        assert any(f"{stage}`" in lesson and f"`{law}`" in lesson for lesson in lessons)


def render_printed_and_corrected(engine, name):
    frame = render_chapter(engine, name, size=(72, 32))
    return extract_object_pixels(frame, 1), extract_object_pixels(frame, 2)


def test_saturated_half_lambert_is_constant_on_back_side(engine):
    (printed, corrected), to_sun = (
        render_printed_and_corrected(engine, "tutorial_half_lambert"),
        normalize([-3, 2, 0.5]),
    )
    printed.assert_color(0.25 * decode_srgb("#ffb070"), where=dot(printed.normal, to_sun)[:, 0] < 0)
    printed.assert_color((saturate(dot(printed.normal, to_sun)) / 2 + 0.5) ** 2 * decode_srgb("#ffb070"))
    corrected.assert_color((dot(corrected.normal, to_sun) / 2 + 0.5) ** 2 * decode_srgb("#ffb070"))


def test_unnormalized_normal_scales_brightness(engine):
    frame = render_chapter(engine, "tutorial_unnormalized", size=(152, 60))
    spheres = [((-3.05, -0.75), 2), ((-1.6, 0), 0.5), ((0.75, -0.75), 1), ((2.2, 0), 1)]
    for index, (center, gain) in enumerate(spheres):
        sphere = extract_object_pixels(frame, index + 1)
        n_dot_l = compute_n_dot_l(normalize(sphere.position - [*center, 0]), [3, -2, -2])
        sphere.assert_color(gain * n_dot_l, 3e-3, where=n_dot_l[:, 0] > 0.15)  # excludes triangles on the terminator


@pytest.mark.parametrize(("scale", "expected"), [(0.5, 0.8), (1, 0.4), (2, 0.2), (0.25, 1.6)])
def test_vertex_diffuse_divides_n_dot_l_by_scale(scale, expected, engine):
    overrides = {
        "scene.objects": [{"mesh": "cube", "scale": scale, "material": {"color": 0.3, "emission": 0.2}}],
        "scene.lights.sun.direction": [-(0.84**0.5), 0, -0.4],
        "scene.ambient": 0.1,
        "output": {"size": [33, 33], "samples": 1, "channels": ["color"]},
    }
    frame = ndotl.render("tutorial_unnormalized", overrides, engine=engine)
    np.testing.assert_allclose(frame.color[16, 16, :3], expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tutorial_diffuse", [0, 0.8, 3]),
        ("tutorial_unclamped", [-0.6, 0.4, 1.5]),
        ("tutorial_ambient", [0, 0.04, 0.15]),
        ("tutorial_phong", [0.1, 0.5, 1.6]),
    ],
)
def test_direct_term_matches_printed_formula(name, expected):
    """Light colour 2, albedo 0.5 and N·L of −0.6, 0.4 and 1.5. None of these reads attenuation, here 0.25."""
    normal = np.array([[0.8, 0, -0.6], [0.84**0.5, 0, 0.4], [0, 0, 1.5]], np.float32)
    surface = ndotl.SurfacePoint(normal=normal, albedo=(0.5, 0.5, 0.5), view=(0, 1, 0))
    light = ndotl.Light(direction=np.tile(np.float32([0, 0, 1]), (3, 1)), color=(2, 2, 2), radiance=(0.5, 0.5, 0.5))
    actual = tutorials.ndotl_stages()[name]().direct(surface, light)
    np.testing.assert_allclose(actual, np.tile(expected, (3, 1)).T, atol=1e-6)


def test_unclamped_n_dot_l_subtracts_from_ambient(engine):
    for sphere, clamp in zip(
        render_printed_and_corrected(engine, "tutorial_unclamped"), (np.positive, saturate), strict=True
    ):
        sphere.assert_color(
            evaluate_sky_gradient(sphere.normal)
            + 0.8 * clamp(dot(sphere.normal, normalize([-3, 2, 1]))) * [1, 0.9, 0.75]
        )


def test_ambient_is_multiplied(engine):
    for sphere, combine in zip(
        render_printed_and_corrected(engine, "tutorial_ambient"), (np.multiply, np.add), strict=True
    ):
        n_dot_l = dot(sphere.normal, normalize([-3, 2, 2]))
        expected = 0.8 * combine(0.5 * saturate(n_dot_l), [0.1, 0.14, 0.25])
        sphere.assert_color(expected, where=abs(n_dot_l[:, 0]) > 0.15)  # excludes triangles on the terminator


def test_phong_adds_constant_and_white_highlight_per_light(engine):
    for sphere, faulty in zip(render_printed_and_corrected(engine, "tutorial_phong"), (True, False), strict=True):
        to_point, distance = sphere.compute_light_vector([6, 3, 2])
        point_color = np.array([0.1, 0.3, 1]) * (1 if faulty else compute_unity_attenuation(distance, 20))
        expected = 0
        for to_light, color in (
            (normalize([-2, 2, 1]), [1, 0.35, 0.1]),
            (normalize([1, -2, 0.5]), [0.05, 0.4, 0.1]),
            (to_point, point_color),
        ):
            n_dot_l = saturate(dot(sphere.normal, to_light))
            highlight = saturate((2 * n_dot_l * sphere.normal - to_light)[:, 2:]) ** 10
            expected += 0.4 * n_dot_l * color + (highlight + 0.1 if faulty else highlight * (n_dot_l > 0) * color)
        sphere.assert_color(expected)
