"""The depth and stencil tests of fragments that must be tested in submission order, and depth offsets."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ndotl.raster.coverage import DEPTH_TESTS, LAYER_SHIFT, MAX_LAYER, DepthPlane, passes_depth_test
from ndotl.raster.projection import SUBPIXELS, Projection, to_clip
from ndotl.scene.scene import ShaderPass

_STENCIL_OPERATIONS = "keep", "zero", "replace", "incr_sat", "decr_sat", "invert", "incr_wrap", "decr_wrap"
_DEPTH_UNIT = 2.0**-20  # of the depth itself, since its precision is relative


class DepthStencilState(NamedTuple):
    """A pass's state as four integers. Each stencil word packs fields of 8 bits."""

    depth_test: Any
    depth_write: Any
    stencil_values: Any  # reference, read mask, write mask
    stencil_operations: Any  # comparison, then the operations on pass, on fail and on depth fail


def pack_state(stages: ShaderPass) -> DepthStencilState:
    values, operations = [0, 0, 0], [DEPTH_TESTS["always"]]
    if stencil := stages.stencil:
        names = stencil.on_pass, stencil.on_fail, stencil.on_depth_fail
        values = [stencil.reference, stencil.read_mask, stencil.write_mask]
        operations = [DEPTH_TESTS[stencil.compare], *map(_STENCIL_OPERATIONS.index, names)]
    words = (int.from_bytes(bytes(fields), "little") for fields in (values, operations))
    return DepthStencilState(DEPTH_TESTS[stages.depth_test], int(stages.depth_write), *words)


def apply_depth_stencil(
    state: DepthStencilState, depth: Any, stored_depth: Any, stored_stencil: Any
) -> tuple[Any, Any, Any]:
    """Whether each fragment passes, and the reversed depth and stencil value that it leaves."""
    reference, read_mask, write_mask = _unpack_bytes(state.stencil_values, 3)
    compare, on_pass, on_fail, on_depth_fail = _unpack_bytes(state.stencil_operations, 4)
    # "Less" passes a greater reversed depth, so the operands are swapped: it must pass a lesser reference.
    stencil_passes = passes_depth_test(compare, stored_stencil & read_mask, reference & read_mask)
    depth_passes = passes_depth_test(state.depth_test, depth, stored_depth)
    operation = np.where(stencil_passes, np.where(depth_passes, on_pass, on_depth_fail), on_fail)
    incremented, decremented = stored_stencil + 1, stored_stencil - 1
    saturated = np.minimum(incremented, 255), np.maximum(decremented, 0)
    result = stored_stencil
    for index, value in enumerate((0, reference, *saturated, ~stored_stencil, incremented, decremented), start=1):
        result = np.where(operation == index, value, result)
    passes = stencil_passes & depth_passes
    new_depth = np.where(passes & (state.depth_write != 0), depth, stored_depth)
    return passes, new_depth, (result & write_mask) | (stored_stencil & ~write_mask)


def _unpack_bytes(word: Any, count: int) -> list[Any]:
    return [(word >> 8 * index) & 255 for index in range(count)]


def offset_depth(depth: Any, plane: DepthPlane, factor: Any, units: Any) -> Any:
    """The reversed depth after a polygon offset. Positive values move it away, as in ShaderLab."""
    return depth - (factor * np.maximum(abs(plane.ddx), abs(plane.ddy)) + units * _DEPTH_UNIT * abs(depth))


def offset_layer(projection: Projection, depth: Any, plane: DepthPlane, tag: Any, spacing: Any) -> Any:
    """The reversed depth after each coplanar face under the triangle has moved it `spacing` along its normal.

    Each also adds twice the error that snapping can give two triangles: 1/512 pixel for each of them, in x and in y.
    """
    layer = ((tag >> LAYER_SHIFT) & MAX_LAYER).astype(np.float32)
    focal_length = (abs(projection.y_row[0]) + abs(projection.y_row[1]) + abs(projection.y_row[2])) * (1 / SUBPIXELS)
    lateral = np.maximum(abs(plane.ddx), abs(plane.ddy)) * focal_length
    rate = np.where(projection.orthographic > 0, 1 + lateral, depth * (depth + lateral))
    return offset_depth(depth, plane, layer * (-4 / SUBPIXELS), layer * -2) + layer * spacing * rate


def reverse_depth(projection: Projection, distance: Any) -> Any:
    """A distance along the view axis as the depth buffer stores it, clamped to the near plane."""
    distance = np.maximum(distance, projection.near)
    return np.where(projection.orthographic > 0, -distance, 1 / distance)


def compute_sort_key(projection: Projection, sort_point: Sequence[Any], depth: Any) -> Any:
    """A fragment's own reversed depth or, if `sort_point` (x, y, z, flag) is flagged, that of its object's centre."""
    return np.where(sort_point[3] > 0, reverse_depth(projection, to_clip(projection, sort_point).depth), depth)
