"""The showcases that are programs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from showcases.scenes import FRONT, UV_RAMP, WALL, X, Y, render_frame

DIAGONAL = 8**0.5  # of WALL
ABOVE = {"position": [0, 3, 0], "look_at": [0, 0, 0], "up": [0, 0, -1], "orthographic": 2}  # X is x, and Y is −z
WATER_COLOR, TINT = np.array([0, 0.1, 0.22]), np.array([0.1, 0.55, 0.6])


def compute_gyroid_noise(x, y, z=0):
    total = 0
    for octave in range(4):
        a, b, c = (value * 2.1**octave + total for value in (x, y, z))
        total = total + 0.35**octave * (np.sin(a) * np.cos(b) + np.sin(b) * np.cos(c) + np.sin(c) * np.cos(a))
    return 1 / (1 + np.exp(-1.4 * total))


@pytest.mark.parametrize("amount, scale", [(0, 1), (0.5, 1), (0.5, 100), (1, 1)])
def test_dissolve_discards_below_the_threshold_and_glows_above_it(engine, amount, scale):
    program = {"use": "dissolve", "amount": amount, "frequency": 2, "edge_width": 0.25, "edge_color": [2, 0, 0]}
    wall = {"mesh": "quad", "scale": 2 * scale, "material": {"color": [0, 1, 0]}}
    frame = render_frame(engine, {"program": program, "lighting": "unlit"}, [wall], FRONT | {"orthographic": 2 * scale})
    margin = compute_gyroid_noise(4 * np.pi * X / DIAGONAL, 4 * np.pi * Y / DIAGONAL) - (1.25 * amount - 0.25)
    assert np.array_equal(frame.object_id == 1, margin > 0)
    expected = np.dstack([2 * np.maximum(1 - 4 * margin, 0) ** 2, X * 0 + 1]) * (margin > 0)[..., None]
    assert_allclose(frame.color[..., :2], expected, atol=2e-3)


def test_dissolve_keeps_a_cutout_material(engine):
    wall = WALL | {"material": {"color": [1, 1, 1, 0.4], "alpha": "mask"}}
    assert not render_frame(engine, {"program": {"use": "dissolve", "amount": 0}}, [wall]).color.any()


@pytest.mark.parametrize("line_count, contrast", [(5, 1), (70, 0)])
def test_hologram_has_a_rim_and_rising_lines_that_do_not_alias(engine, line_count, contrast):
    pipeline = {"program": {"use": "hologram", "line_count": line_count}, "blend": "alpha"}
    camera = FRONT | {"position": [3 * 3**0.5, 0, 3]}  # N·V = ½
    color = render_frame(engine, pipeline, [WALL], camera, time=0.1).color
    line, rim = 0.5 + 0.5 * contrast * np.cos(2 * np.pi * (line_count * Y / DIAGONAL - 0.2)), 0.5**2.5
    alpha = (0.35 * line * (1 - rim) + rim) * (np.abs(X) < 0.5)
    assert_allclose(color, alpha[..., None] * [*(1 + 2 * rim) * np.array([0.05, 0.6, 1]), 1], atol=1e-4)


def render_water(engine, objects, time=0, **parameters):
    water = {"mesh": "plane", "pipeline": {"program": {"use": "water", **parameters}}}
    return render_frame(engine, {"lighting": "unlit"}, [water, *objects], ABOVE, ambient=1, time=time).color[..., :3]


@pytest.mark.parametrize("depth", [0.5, 2, np.inf])
def test_still_water_follows_beer_lambert_and_fresnel(engine, depth):
    floor = [{"mesh": "plane", "position": [0, -depth, 0], "material": {"color": 0.5}}] if depth < np.inf else []
    expected = 0.98 * (WATER_COLOR + (0.5 - WATER_COLOR) * TINT**depth) + 0.02
    assert_allclose(render_water(engine, floor, steepness=0), np.broadcast_to(expected, (*X.shape, 3)), atol=1e-4)


def test_shallow_water_has_foam(engine):
    floor = {"mesh": "plane", "position": [0, -0.01, 0], "material": {"color": 0}}
    assert_allclose(render_water(engine, [floor], steepness=0, tint=1), 0.8 + 0.2 * 0.02, atol=1e-4)


def test_moving_waves_displace_the_refraction(engine):
    floor = {"mesh": "plane", "position": [0, -1, 0], "scale": 0.2, "material": {"texture": UV_RAMP}}
    still, moving = (
        render_water(engine, [floor], 0.7, steepness=steepness, tint=1, wavelength=4)[8:-8, 8:-8, :2]
        for steepness in (0, 0.05)
    )
    slope = 0
    for index in range(8):
        direction, wavenumber = np.array([np.cos(2.4 * index), -np.sin(2.4 * index)]), 1.3**index
        phase = np.dstack([X, Y]) @ direction * wavenumber / 4 - 0.5 * wavenumber**0.5 * 0.7
        slope = slope + 0.05 * np.cos(2 * np.pi * phase)[8:-8, 8:-8, None] * direction
    gradient = (still[7, 8] - still[8, 7]) * 16  # of red along X, and of green along Y
    assert np.abs(gradient) == pytest.approx(0.49, abs=1e-3)
    assert_allclose(moving - still, 0.25 * slope * gradient, atol=3e-4)
