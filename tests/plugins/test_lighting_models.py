"""Lighting models against values computed from their published formulas."""

from math import acos, cos, degrees, exp, pi, radians, sin, tan

import numpy as np
import pytest
from pytest import approx

import ndotl
from plugins.fixtures import STAGES, evaluate_direct, evaluate_indirect, make_row, make_surface_point

WHITE, BLACK = [1] * 3, [0] * 3


@pytest.mark.parametrize(("angle", "expected"), [(0, 0.5), (60, 0.25), (90, 0), (150, 0)])
def test_lambert_follows_cosine_law(angle, expected):
    assert evaluate_direct("lambert", angle) == approx(expected, abs=1e-7)
    assert evaluate_direct("lambert", angle, parameters={"reflectance": 0.5}) == approx(expected / 2, abs=1e-7)


@pytest.mark.parametrize(("angle", "expected"), [(180, 0), (120, 0.0625), (90, 0.25), (60, 0.5625), (0, 1)])
def test_half_lambert_matches_valve_formula(angle, expected):
    assert evaluate_direct("half_lambert", angle, albedo=WHITE) == approx(expected, abs=1e-6)


def test_phong_uses_reflection_vector_and_blinn_uses_half_vector():
    angle = degrees(acos(0.95))
    assert evaluate_direct("phong", 30, angle - 30, albedo=BLACK, shininess=10) == approx(0.5987, abs=1e-4)
    assert evaluate_direct("blinn_phong", 30, 2 * angle - 30, albedo=BLACK, shininess=10) == approx(0.5987, abs=1e-4)


@pytest.mark.parametrize("name", ["phong", "blinn_phong", "cook_torrance", "toon"])
def test_no_highlight_on_the_unlit_side(name):
    assert evaluate_direct(name, 100, shininess=2) == 0


def test_base_term_models():
    assert evaluate_indirect("unlit", emission=WHITE) == approx([0.5] * 3)
    assert evaluate_indirect("normals") == approx([0.5, 0.5, 1])
    assert evaluate_indirect("solid", parameters={"color": make_row(1, 0.5, 0)[0]}) == approx([1, 0.5, 0])


@pytest.mark.parametrize(("curve", "expected"), [("schlick", 0.07), ("exponential", 0.0878)])
def test_fresnel_reflects_ambient_light(curve, expected):
    assert evaluate_indirect("fresnel", 60, {"curve": curve}, albedo=BLACK)[0] == approx(expected, abs=1e-4)


@pytest.mark.parametrize(("distribution", "density"), [("beckmann", 0.5967), ("ggx", 0.4158)])
def test_cook_torrance_at_30_degree_half_angle(distribution, density):
    fresnel = 0.04 + 0.96 * (1 - cos(radians(30))) ** 5
    value = evaluate_direct("cook_torrance", 60, parameters={"distribution": distribution}, albedo=BLACK)
    assert value == approx(pi * density * fresnel / 4, rel=1e-3)


def test_cook_torrance_shadowing_at_grazing_angle():
    half = radians(40)
    density = exp(-(tan(half) ** 2) / 0.25) / (pi * 0.25 * cos(half) ** 4)
    value = evaluate_direct("cook_torrance", 80, parameters={"f0": 1.0}, albedo=BLACK)
    assert value == approx(pi * density * 2 * cos(radians(80)) / 4, rel=1e-4)


@pytest.mark.parametrize(("metallic", "expected"), [(0, 0.25), (1, 0.125), (0.5, 0.1875)])
def test_metalness_mixes_diffuse_and_tinted_specular(metallic, expected):
    # At roughness 1 GGX's π·D is 1, so a metal gives A/4 whatever the half vector.
    assert evaluate_direct("metalness", 60, metallic=metallic, roughness=1) == approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("light", "metallic", "expected"), [(0, 0, 0.6933), (0, 1, 2.6658), (60, 0, 0.2463), (60, 1, 0.0788)]
)
def test_urp_lit(light, metallic, expected):
    assert evaluate_direct("urp_lit", light, metallic=metallic) == approx(expected, abs=1e-4)


def test_urp_lit_smooth_white_metal_reflects_environment():
    assert evaluate_indirect("urp_lit", 70, albedo=WHITE, metallic=1, roughness=0) == approx([1] * 3, abs=1e-4)


@pytest.mark.parametrize(("smoothness", "exponent"), [(0, 2), (0.5, 64), (1, 2048)])
def test_urp_simple_lit(smoothness, exponent):
    value = evaluate_direct("urp_simple_lit", 4, albedo=BLACK, roughness=1 - smoothness)
    assert value == approx(cos(radians(2)) ** exponent, rel=1e-3)


@pytest.mark.parametrize(("n_dot_h", "expected"), [(0.99, 0.5256), (0.95, 0.0375)])
def test_gloss_matches_unity_blinn_phong(n_dot_h, expected):
    angle = 2 * degrees(acos(n_dot_h))
    assert evaluate_direct("gloss", angle, albedo=BLACK) == approx(expected, abs=1e-4)
    assert evaluate_direct("gloss", angle, albedo=BLACK, gloss=0.5) == approx(expected / 2, abs=1e-4)


@pytest.mark.parametrize(
    ("v", "footprint", "gloss"),
    [(0.05, 0, 1), (0.2, 0, 0), (0.45, 0, 0), (0.55, 0, 1), (-0.45, 0, 1), (0.125, 0.01, 0.5), (0.3, 5, 0.25)],
)
def test_stripes_gloss_is_averaged_over_pixel_footprint(v, footprint, gloss):
    stripes = STAGES["surface.stripes"](count=2.0, width=0.25, color=make_row(1, 0, 0)[0])
    surface = stripes.describe(make_surface_point(uv=[0, v], uv_dx=[0, footprint], uv_dy=[0, 0]), ndotl.Material())
    assert surface.gloss[0, 0] == approx(gloss, abs=1e-3)
    assert surface.albedo[0] == approx(0.5 + gloss * np.array([0.5, -0.5, -0.5]), abs=1e-3)


@pytest.mark.parametrize(("light", "view"), [(0, 0), (60, 30), (30, 70), (60, -30), (80, 80)])
@pytest.mark.parametrize("sigma", [0.0, 30.0])
def test_oren_nayar_matches_angular_form(light, view, sigma):
    variance, (low, high) = radians(sigma) ** 2, sorted([radians(light), radians(abs(view))])
    a, b = 1 - 0.5 * variance / (variance + 0.33), 0.45 * variance / (variance + 0.09)
    expected = 0.5 * cos(radians(light)) * (a + b * (view > 0) * sin(high) * tan(low))
    assert evaluate_direct("oren_nayar", light, view, {"sigma": sigma}) == approx(expected, rel=1e-5)


@pytest.mark.parametrize(("angle", "tone"), [(0, 1), (40, 1), (60, 2 / 3), (80, 1 / 3), (100, 0)])
def test_toon_has_flat_bands(angle, tone):
    assert evaluate_direct("toon", angle, albedo=WHITE, specular=BLACK) == approx(tone)


def test_toon_has_hard_highlight_and_rim():
    assert [evaluate_direct("toon", angle, albedo=BLACK) for angle in (0, 15, 30)] == approx([1, 1, 0])
    assert [evaluate_indirect("toon", view, ambient=0)[0] for view in (0, 60, 85)] == approx([0, 0, 0.25])
    assert evaluate_indirect("toon", 95, {"rim": 0.0}, ambient=0)[0] == 0
