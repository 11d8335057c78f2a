"""The effects that read one pixel."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from effects.scenes import make_rectangle, render_color

COLOR = np.array([0.6, 0.3, 0.1])
GREY = COLOR @ [0.2126, 0.7152, 0.0722]
PIVOT = ((0x76 / 255 + 0.055) / 1.055) ** 2.4


@pytest.mark.parametrize("width, height", [(48, 32), (21, 63)])
def test_vignette_follows_the_cos4_law(engine, width, height):
    effect = {"use": "vignette", "strength": 1.5, "color": [0, 0, 1]}
    color = render_color(engine, [effect], [make_rectangle(COLOR, 9, alpha=0.5)], [width, height])
    x, y = np.meshgrid(np.arange(width) + 0.5 - width / 2, np.arange(height) + 0.5 - height / 2)
    falloff = np.cos(np.arctan(1.5 * np.hypot(x, y) / np.hypot(width / 2, height / 2)))[..., None] ** 4
    assert_allclose(color[..., :3], 0.5 * (falloff * COLOR + (1 - falloff) * [0, 0, 1]), atol=1e-5)
    assert_allclose(color[..., 3], 0.5)


@pytest.mark.parametrize(
    "parameters, expected",
    [
        ({}, COLOR),
        ({"exposure": 2}, 4 * COLOR),
        ({"contrast": 2}, COLOR**2 / PIVOT),
        ({"saturation": 0}, np.full(3, GREY)),
        ({"saturation": 2}, np.maximum(2 * COLOR - GREY, 0)),
        ({"shadows": [0, 1, 1], "highlights": [1, 1, 0]}, COLOR * [GREY, GREY + PIVOT, PIVOT] / (GREY + PIVOT)),
    ],
)
def test_grading_applies_to_the_straight_color(engine, parameters, expected):
    color = render_color(engine, [{"use": "color_grading", **parameters}], [make_rectangle(COLOR, alpha=0.25)])
    assert_allclose(color[32, 32], [*expected / 4, 0.25], atol=1e-5)
    assert_allclose(color[0, 0], 0, atol=1e-9)
