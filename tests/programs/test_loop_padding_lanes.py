"""SIMD lanes that hold no fragment must not keep a `while_loop` running, which would cause a fallback to NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import ndotl
from ndotl.backends.cpu.backend import CpuBackend
from ndotl.shading import vector
from programs.scenes import SIZE, X, Y, make_lighting, make_source
from programs.test_loops import count_doublings

pytestmark = pytest.mark.filterwarnings("error::ndotl.Notice")

HALF_WIDTH = 13 / 16  # the quad's edges lie between pixels, and inside 4×4 blocks
IS_COVERED = np.maximum(abs(X), abs(Y)) < HALF_WIDTH
EXPECTED_COUNTS = np.ceil(-np.log2(np.where(IS_COVERED, 0.5 + X / (2 * HALF_WIDTH), 1)))


def render_quad(pipeline, samples):
    source = make_source(pipeline, [{"mesh": "quad", "scale": 2 * HALF_WIDTH}], samples=samples)
    return ndotl.render(source).color[..., 0]


@pytest.mark.parametrize("samples", [1, 4])
def test_shader_skips_lanes_beside_the_triangle(samples):
    lighting = make_lighting(lambda surface: count_doublings(surface.uv[..., :1]))
    assert_array_equal(render_quad({"lighting": lighting}, samples)[IS_COVERED], EXPECTED_COUNTS[IS_COVERED])


@pytest.mark.parametrize("samples", [1, 4])
def test_discard_skips_lanes_beside_the_triangle(samples):
    class DiscardBand(ndotl.Program):
        def shade_fragment(self, surface, inputs):
            return ndotl.FragmentOutput(vector(7, 7, 7, 1), discard=count_doublings(surface.uv[..., :1]) == 3)

    assert_array_equal(render_quad({"program": DiscardBand()}, samples) == 7, IS_COVERED & (EXPECTED_COUNTS != 3))


def test_raster_stage_skips_lanes_beside_the_triangle():
    class KeepBand(ndotl.Raster):
        def keep(self, fragment):
            return count_doublings((fragment.pixel[..., :1] - 3) / SIZE) == 2

    is_in_band = np.ceil(-np.log2(abs(np.arange(SIZE) - 2.5) / SIZE)) == 2
    actual = render_quad({"raster": KeepBand(), "lighting": make_lighting(lambda surface: 7)}, 1)
    assert_array_equal(actual == 7, IS_COVERED & is_in_band)


def count_row_doublings(instance, index):
    return [count_doublings((3 - index).astype(np.float32) / 8)]


def test_compute_kernel_skips_lanes_past_the_last_row():
    output = np.empty((3, 1), np.float32)
    CpuBackend(1).dispatch_compute([output], count_row_doublings, len(output))
    assert output[:, 0].tolist() == [2, 2, 3]
