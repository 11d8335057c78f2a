"""Attenuation, cones, fog and shadow filters against their published tables."""

import numpy as np
import pytest
from pytest import approx

import ndotl
from plugins.fixtures import STAGES, make_row


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("unity", [0.8, 0.1379, 0.0248]),
        ("urp", [0.9998, 0.0352, 0.0015]),
        ("inverse_square", [0.9999, 0.0375, 0.0042]),
        ("linear", [0.9, 0.5, 0.1]),
        ("soft_inverse_square", [0.5, 0.0385, 0.0122]),
        ("quadratic", [0.81, 0.25, 0.01]),
        ("none", [1, 1, 1]),
    ],
)
def test_attenuation(name, expected):
    factor = STAGES[f"attenuation.{name}"]().factor(make_row(1, 5, 9, 10, 11).T, make_row(10))
    assert factor[:, 0] == approx([*expected, 0, 0], abs=6e-5)


@pytest.mark.parametrize("name", ["urp", "inverse_square"])
def test_attenuation_is_finite_at_zero_distance(name):
    assert STAGES[f"attenuation.{name}"]().factor(make_row(0), make_row(10))[0, 0] == 2**14


@pytest.mark.parametrize(
    ("name", "inner", "expected"),
    [
        ("linear", 24, [1, 0.6909, 0.3576]),
        ("smooth", 21.802, [1, 0.2775, 0.0743]),
        ("smooth", 0, [0.3071, 0.0614, 0.0165]),
        ("smooth", 30, [1, 1, 1]),
        ("hard", 0, [1, 1, 1]),
    ],
)
def test_cone_factor_at_30_degrees(name, inner, expected):
    cosines = (np.cos(np.radians(angles)) for angles in (make_row(10, 13, 14, 16).T, make_row(inner / 2), make_row(15)))
    assert STAGES[f"cone.{name}"]().factor(*cosines)[:, 0] == approx([*expected, 0], abs=1e-4)


@pytest.mark.parametrize(("name", "expected"), [("none", 1), ("linear", 0.8333), ("exp", 0.6065), ("exp2", 0.7788)])
def test_unity_default_fog_at_depth_50(name, expected):
    assert STAGES[f"fog.{name}"]().visibility(ndotl.SurfacePoint(depth=make_row(50)))[0, 0] == approx(
        expected, abs=1e-4
    )


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize(
    ("name", "expected"), [("pcf", [0, 0, 0.125, 0.25, 0.5, 0.75, 0.875, 1]), ("hard", [0, 0, 0, 0, 1, 1, 1, 1])]
)
def test_shadow_edge_lies_midway_between_texels(name, expected, axis):
    positions = make_row(-1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2).T  # texels at index ≥ 1 are lit
    fraction = np.roll(np.hstack([positions % 1, np.full_like(positions, 0.3)]), axis, axis=1)
    texels = ndotl.ShadowTexels(fraction, lambda *offset: (np.floor(positions) + offset[axis] >= 1).astype(np.float32))
    assert STAGES[f"shadow.{name}"]().visibility(texels)[:, 0].tolist() == expected
