import numpy as np
import pytest
from numpy.testing import assert_allclose

from effects.scenes import CAMERA, make_rectangle, render_color

RADIUS = 0.1


def make_right_half(color, depth, scale=1):
    return make_rectangle(color, 4 * scale, (2 * scale, 0, (4 - depth) * scale))


def compute_edge_profile(size, radius):
    """Return the fraction of a disc of `radius`, centred on each column, that lies in the right half of the frame."""
    x = np.clip(((np.arange(size) + 0.5) / size - 0.5) / radius, -1, 1)
    return 0.5 + (x * np.sqrt(1 - x * x) + np.arcsin(x)) / np.pi


def render_row(engine, objects, size=128, camera=CAMERA, **parameters):
    effect = {"use": "depth_of_field", "radius": RADIUS, **parameters}
    return render_color(engine, [effect], objects, size, camera)[size // 2]


@pytest.mark.parametrize("size", [96, 192])
@pytest.mark.parametrize("depth", [2, 2.5, 20])
def test_edge_is_convolved_with_the_thin_lens_disc(engine, size, depth):
    row = render_row(engine, [make_right_half([1, 0.5, 0], depth)], size, focus=4)
    expected = compute_edge_profile(size, RADIUS * abs(1 - 4 / depth))
    assert_allclose(row, expected[:, None] * [1, 0.5, 0, 1], atol=0.08)


def test_blurred_foreground_overlaps_a_sharp_subject(engine):
    row = render_row(engine, [make_rectangle([0, 0, 1], 4), make_right_half([1, 0, 0], 2)], focus=4)
    assert_allclose(row[:, 0], compute_edge_profile(128, RADIUS), atol=0.1)
    assert_allclose(row[:, 0] + row[:, 2], 1, atol=1e-4)


@pytest.mark.parametrize("scale", [1e-3, 1e3])
@pytest.mark.parametrize("target", [[0.9, 0.5], [0.1, 0.5]], ids=["on_the_subject", "on_the_background"])
def test_automatic_focus_keeps_the_subject_sharp_with_no_halo(engine, scale, target):
    camera = CAMERA | {"position": [0, 0, 4 * scale], "orthographic": 2 * scale}
    row = render_row(engine, [make_right_half(1, 3, scale)], camera=camera, target=target)
    assert_allclose(row, np.repeat([[0] * 4, [1] * 4], 64, axis=0), atol=1e-3)  # a quarter of an 8-bit step


def test_small_highlight_becomes_a_disc_of_the_same_energy(engine):
    objects = [make_rectangle(0, 4), make_rectangle(10, 1 / 8, (0, 0, 0.001))]
    color = render_color(engine, [{"use": "depth_of_field", "focus": 8, "radius": RADIUS}], objects, 128)[..., 0]
    radius = np.hypot(*np.meshgrid(np.arange(128) - 63.5, np.arange(128) - 63.5))
    assert color.sum() == pytest.approx(10 * 8 * 8, rel=0.02)
    assert_allclose(color[radius < 7], 10 * 8 * 8 / (np.pi * 12.8**2), rtol=0.3)
    assert color[radius > 28].max() < 1e-4  # past the three discs, their filters and the highlight


def test_empty_frame_is_unchanged(engine):
    assert_allclose(render_color(engine, ["depth_of_field"], [], [5, 3], background="white"), 1, atol=1e-5)
