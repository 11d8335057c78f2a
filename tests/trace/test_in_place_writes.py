"""In-place writes to traced arrays have NumPy's semantics, including views and aliases."""

import numpy as np
import pytest

import ndotl
from ndotl.backends import evaluate_on_backend


def write_through_view(a):
    copy = a.copy()
    red = copy[..., :1]
    red *= 0.5
    return copy


def write_in_helper(a):
    def halve_color(color):
        color /= 2

    halve_color(doubled := a * 4)
    return doubled


def write_components(a):
    result = np.zeros_like(a)
    early_view = result[..., ::-1]
    result[..., 0] = a[..., 2]
    result[:, 1:] += a[..., :1]
    return early_view


def write_after_copy(a):
    first = a + 0
    second, third = first.copy(), first[..., [0, 1, 2]]
    first -= 1
    return second + third + first


def write_with_nan_to_num(a):
    logs = np.log2(a - 2)
    np.nan_to_num(logs, copy=False, nan=7, neginf=8)
    return logs


def write_through_alias(a):
    original = a + 0
    alias = np.broadcast_arrays(original.astype(np.float32, copy=False), a[..., :1])[0]
    original *= 2
    return alias


def write_through_bit_cast(a):
    values = a + 0
    bits = values.view(np.uint32)
    bits[..., 1:] ^= 1 << 31
    return values


def read_through_bit_cast(a):
    values = a + 0
    bits = values[..., ::-1].view(np.int32)
    values *= 4
    return (bits >> 23) - 127


def write_with_out(a):
    result = a * 2
    np.clip(result, 3, 5, out=result)
    return result


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (write_through_view, [0.5, 2, 3]),
        (write_in_helper, [2, 4, 6]),
        (write_components, [1, 1, 3]),
        (write_after_copy, [2, 5, 8]),
        (write_with_nan_to_num, [7, 8, 0]),
        (write_through_alias, [2, 4, 6]),
        (write_through_bit_cast, [1, -2, -3]),
        (read_through_bit_cast, [3, 3, 2]),
        (write_with_out, [3, 4, 5]),
    ],
)
def test_in_place_writes_alias_as_in_numpy(function, expected):
    assert evaluate_on_backend(function, np.array([[1.0, 2.0, 3.0]] * 2)).tolist() == [expected] * 2


def render_center_pixel(lighting):
    scene = {"objects": [{"mesh": "cube", "material": {"color": [0.9, 0.1, 0.5]}}]}
    return ndotl.render(
        {"pipeline": {"lighting": lighting}, "scene": scene}, {"output.size": [8, 8], "output.channels": ["color"]}
    ).color[4, 4, :3]


def test_stage_inputs_are_read_only():
    class MutatingLighting(ndotl.Lighting):
        def indirect(self, surface, environment):
            albedo = surface.albedo
            albedo *= 2
            return albedo

    with pytest.raises(ndotl.Error, match="read-only"):
        render_center_pixel(MutatingLighting())


def test_stage_exception_handler_does_not_catch_trace_errors():
    class CatchingLighting(ndotl.Lighting):
        def indirect(self, surface, environment):
            try:
                return np.sort(surface.albedo, axis=-1)
            except Exception:
                return 0 * surface.albedo

    with pytest.warns(ndotl.Notice, match="sort"):
        assert render_center_pixel(CatchingLighting()) == pytest.approx([0.1, 0.5, 0.9])
