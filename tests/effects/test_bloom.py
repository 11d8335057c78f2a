from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from effects.scenes import downsample, make_rectangle, render_color


def render_glow(engine, objects, size, **parameters):
    before, after = (render_color(engine, effects, objects, size) for effects in ([], [{"use": "bloom", **parameters}]))
    return (after - before)[..., :3]


def test_colors_up_to_the_threshold_are_unchanged(engine):
    assert not render_glow(engine, [make_rectangle([1, 0.5, 0])], 64).any()


@pytest.mark.parametrize("size", [1, [37, 21]])
@pytest.mark.parametrize("peak, excess", [(4, 3), (1000, 15)])
def test_uniform_frame_gains_its_limited_excess(engine, size, peak, excess):
    glow = render_glow(engine, [make_rectangle([peak, peak / 2, 0.5], 9)], size)
    assert_allclose(glow, np.broadcast_to(0.5 * excess * np.array([1, 0.5, 0.5 / peak]), glow.shape), atol=1e-4)


def test_glow_conserves_energy_and_is_round_and_monotonic(engine):
    glow = render_glow(engine, [make_rectangle(5, 1 / 16)], 128, intensity=1)[..., 0]
    assert glow.sum() == pytest.approx(4 * 4 * (5 - 1), rel=0.01)
    assert (np.diff(glow[64, 64:]) <= 0).all()
    assert glow[64 + 7, 64 + 7] == pytest.approx(glow[64, 64 + 10], rel=0.15)  # 10.6 and 10.5 pixels away


def test_glow_is_independent_of_resolution(engine):
    small, large = (render_glow(engine, [make_rectangle(5, 0.25)], size, radius=0.2) for size in (80, 240))
    assert np.abs(small - downsample(large, 3)).sum() < 0.15 * small.sum()


def test_alpha_holds_the_glow_over_a_transparent_background(engine):
    transparent, black = (
        render_color(engine, ["bloom"], [make_rectangle([3, 1, 0], 0.5)], background=background)
        for background in ("transparent", "black")
    )
    assert_allclose(transparent[..., :3], black[..., :3])
    assert_allclose(transparent[..., 3], np.minimum(transparent[..., 0], 1), atol=1e-6)
    assert_allclose(black[..., 3], 1)


def test_nan_does_not_spread(engine):
    @dataclass(frozen=True)
    class Invalid(ndotl.Lighting):
        def indirect(self, surface, environment):
            return surface.albedo * np.nan

    color = render_color(engine, ["bloom"], [make_rectangle(1, 1 / 16, pipeline={"lighting": Invalid()})])
    color[30:34, 30:34] = 0
    assert np.isfinite(color).all()
