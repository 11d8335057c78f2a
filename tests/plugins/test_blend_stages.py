"""Blending, against Direct3D's table of factors and operations."""

import numpy as np
import pytest
from pytest import approx

from plugins.fixtures import STAGES, make_row

SOURCE, DESTINATION = make_row(0.8, 0.4, 0.2, 0.5), make_row(0.1, 0.6, 0.3, 0.75)


def apply_blend(name, **parameters):
    return STAGES[f"blend.{name}"](**parameters).combine(SOURCE, DESTINATION)[0]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("replace", [0.4, 0.2, 0.1, 0.5]),
        ("add", [0.5, 0.8, 0.4, 0.75]),
        ("multiply", [0.08, 0.24, 0.06, 0.75]),
        ("alpha", [0.45, 0.5, 0.25, 0.875]),
    ],
)
def test_named_blends(name, expected):
    assert apply_blend(name) == approx(expected)


@pytest.mark.parametrize(
    ("factor", "value"),
    [
        ("zero", 0), ("one", 1), ("src_alpha", 0.5), ("one_minus_src_alpha", 0.5), ("src_alpha_saturate", 0.25),
        ("dst_alpha", 0.75), ("one_minus_dst_alpha", 0.25),
        ("src_color", [0.8, 0.4, 0.2]), ("one_minus_src_color", [0.2, 0.6, 0.8]),
        ("dst_color", [0.1, 0.6, 0.3]), ("one_minus_dst_color", [0.9, 0.4, 0.7]),
    ],
)  # fmt: skip
def test_factor_applies_to_source_and_destination(factor, value):
    assert apply_blend("factors", source=factor, destination="zero")[:3] == approx(SOURCE[0, :3] * np.float32(value))
    assert apply_blend("factors", source="zero", destination=factor)[:3] == approx(
        DESTINATION[0, :3] * np.float32(value)
    )


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("add", [0.5, 0.8, 0.4]),
        ("sub", [0.3, -0.4, -0.2]),
        ("rev_sub", [-0.3, 0.4, 0.2]),
        ("min", [0.1, 0.4, 0.2]),
        ("max", [0.8, 0.6, 0.3]),
    ],
)
def test_blend_operations(op, expected):
    assert apply_blend("factors", source="src_alpha", destination="one", op=op)[:3] == approx(expected)


@pytest.mark.parametrize("op", ["add", "sub", "rev_sub", "min", "max"])
def test_factors_keep_opaque_target_opaque(op):
    blend = STAGES["blend.factors"]("src_alpha", "one_minus_src_alpha", op)
    assert blend.combine(SOURCE, make_row(0, 0, 0, 1))[0, 3] == 1


def test_alpha_has_separate_factors():
    assert apply_blend("factors", source_alpha="dst_alpha", destination_alpha="zero")[3] == 0.375
