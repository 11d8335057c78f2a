import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from ndotl_plugins.tonemap.aces import Aces
from ndotl_plugins.tonemap.clamp import Clamp
from ndotl_plugins.tonemap.pbr_neutral import PbrNeutral
from ndotl_plugins.tonemap.reinhard import Reinhard


def make_greys(values):
    return np.array(values, np.float32)[:, None].repeat(3, 1)


@pytest.mark.parametrize(
    ("stage", "inputs", "expected"),
    [
        (Clamp(), [-1, 0.3, 2], [0, 0.3, 1]),
        (Reinhard(), [1, 3], [0.5, 0.75]),
        (PbrNeutral(), [0.04, 0.5, 1, 4], [0.01, 0.46, 0.8691, 0.9833]),
        (Aces(), [0.6], [1.024488 / 1.654761]),  # the curve at 1; both matrices keep greys
    ],
)
def test_reference_grey_values(stage, inputs, expected):
    assert_allclose(stage.map(make_greys(inputs)), make_greys(expected), atol=1e-4)


def test_pbr_neutral_preserves_base_color_and_desaturates_highlights():
    peak = 1 - 0.0576 / (2 - 0.52)
    desaturation = 1 - 1 / (0.15 * (2 - peak) + 1)
    mapped = PbrNeutral().map(np.array([[0.74, 0.24, 0.14], [2, 0, 0]], np.float32))
    assert_allclose(mapped, [[0.7, 0.2, 0.1], [peak, peak * desaturation, peak * desaturation]], atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("stage", [Clamp(), Reinhard(), PbrNeutral(), Aces()])
def test_curve_is_monotonic_from_black_to_white(stage):
    mapped = stage.map(make_greys([-np.inf, -1, 0, *np.geomspace(1e-4, 1e38, 300), np.inf]))
    assert not mapped[:3].any()
    assert np.diff(mapped, axis=0).min() > -1e-6
    assert_allclose(mapped[-1], 1, atol=1e-6)


@pytest.mark.parametrize("lighting", [None, "blinn_phong", "half_lambert"])
def test_bare_model_keeps_ratio_of_dark_diffuse_colors(tmp_path, lighting):
    overrides = {"output.size": 16, "output.channels": ["image", "color"], "pipeline.lighting": lighting}
    (tmp_path / "dark.obj").write_text("v 0 0 0 .19 .19 .19\nv 1 0 0 .19 .19 .19\nv 0 1 0 .19 .19 .19\nf 1 2 3\n")
    frame = ndotl.render(tmp_path / "dark.obj", overrides | {"scene.studio": "plain"})
    linear = frame.color[9, 6, :3]
    assert linear.min() > 0.01
    np.testing.assert_allclose(frame.image[9, 6, :3], 255 * (1.055 * linear ** (1 / 2.4) - 0.055), atol=0.6)
