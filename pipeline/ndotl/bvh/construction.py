"""Builds an 8-wide hierarchy from the top down, with the binned surface area heuristic (Wald, 2007).

A box is eight floats: its lowest corner, a triangle's tag, its negated highest corner, and padding. The union of two
boxes is then their minimum.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ndotl.codegen.llvm.compiler import Kernel
from ndotl.codegen.llvm.control_flow import Variable, emit_if, emit_range_loop
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.values import FLOAT, INT, Value, convert_to_value, emit_select, extract_lane, shuffle_lanes
from ndotl.ir.uniforms import get_array_address

WIDTH = 8  # children of a node, and triangles of a leaf
NODE_WORDS, LEAF_WORDS = 6 * WIDTH, 10 * WIDTH
_MAX_HEURISTIC_DEPTH = 20  # deeper ranges are halved, which bounds the traversal's stack
MAX_DEPTH = _MAX_HEURISTIC_DEPTH + 27

_BOX_WORDS = 8
_BIN_COUNT = 16
_CHUNK_TRIANGLES = 1 << 15  # keeps temporary arrays in the cache


class Hierarchy(NamedTuple):
    """Node 0 is the root. A node's inner children come first, and each kind of child is contiguous in its table."""

    nodes: Any  # (N, 3, 2, WIDTH) the children's lowest and highest coordinate on each axis
    links: (
        Any  # (N, 4) the indices that child 0 would have as a node and as a leaf, the inner children's mask and count
    )
    leaves: Any  # (L, 10, WIDTH) x, y and z of three vertices, then the tags; unused lanes repeat a triangle with tag 0


def build_hierarchy(vertices: Any, triangles: Any, tags: Any, index_shift: int) -> Hierarchy:
    """Over the rows `tags >> index_shift` of `triangles`, except those with a vertex that is not finite."""
    boxes = _compute_boxes(vertices, triangles, tags, index_shift)
    ranges = np.array([[0, len(boxes)]], np.int32)
    levels, node_count, leaf_count = list[tuple[Any, Any, Any]](), 0, 0
    while len(ranges):
        children, bounds = _split_nodes(boxes, ranges, len(levels) < _MAX_HEURISTIC_DEPTH)
        sizes = children[..., 1] - children[..., 0]
        is_inner, is_leaf = sizes > WIDTH, (sizes > 0) & (sizes <= WIDTH)
        inner_counts, leaf_counts = is_inner.sum(axis=1), is_leaf.sum(axis=1)
        node_count += len(ranges)
        first_nodes = node_count + np.cumsum(inner_counts) - inner_counts
        first_leaves = leaf_count + np.cumsum(leaf_counts) - leaf_counts - inner_counts
        links = np.stack([first_nodes, first_leaves, (1 << inner_counts) - 1, inner_counts], axis=1, dtype=np.int32)
        planes = np.stack([bounds[..., :3], -bounds[..., 4:7]], axis=-1).transpose(0, 2, 3, 1)
        levels.append((planes, links, children[is_leaf]))
        ranges, leaf_count = children[is_inner], leaf_count + int(leaf_counts.sum())
    all_planes, all_links, leaf_ranges = zip(*levels, strict=True)
    nodes = np.concatenate(all_planes, out=_allocate_aligned(node_count, 3, 2, WIDTH))
    sorted_tags = boxes.view(np.int32)[:, 3].copy()
    del boxes
    leaves = _pack_leaves(vertices, triangles, sorted_tags, index_shift, np.concatenate(leaf_ranges))
    return Hierarchy(nodes, np.concatenate(all_links), leaves)


def _allocate_aligned(*shape: int) -> Any:
    size = int(np.prod(shape))
    memory = np.empty(size + 16, np.float32)
    return memory[-get_array_address(memory) % 64 // 4 :][:size].reshape(shape)


def _compute_boxes(vertices: Any, triangles: Any, tags: Any, index_shift: int) -> Any:
    boxes, count = _allocate_aligned(len(tags), _BOX_WORDS), 0
    for start in range(0, len(tags), _CHUNK_TRIANGLES):
        chunk = tags[start : start + _CHUNK_TRIANGLES]
        a, b, c = vertices.take(triangles.take(chunk >> index_shift, axis=0)[:, :3].T, axis=0)
        rows = np.minimum(a, b)
        rows = np.minimum(rows, c)
        highest = np.maximum(a, b)
        highest = np.maximum(highest, c)
        rows[:, 4:] = -highest[:, :4]
        rows[:, 3::4] = 0
        is_finite = np.isfinite(rows).view(np.int64)[:, 0] == 0x0101010101010101
        rows.view(np.int32)[:, 3] = chunk
        rows = rows if is_finite.all() else rows[is_finite]
        boxes[count : count + len(rows)] = rows
        count += len(rows)
    return boxes[:count]


def _split_nodes(boxes: Any, ranges: Any, uses_heuristic: bool) -> tuple[Any, Any]:
    """Splits each node's child of the greatest area until it has `WIDTH`. Returns their ranges and boxes."""
    children = np.zeros((len(ranges), WIDTH, 2), np.int32)
    bounds = np.full((len(ranges), WIDTH, _BOX_WORDS), np.inf, np.float32)
    priorities = np.full((len(ranges), WIDTH), -1, np.float32)  # −1 for a leaf
    children[:, 0], priorities[:, 0] = ranges, 0
    for slot in range(1, WIDTH):
        largest = priorities.argmax(axis=1)
        rows = np.flatnonzero(priorities[np.arange(len(ranges)), largest] >= 0)
        largest = largest[rows]
        splits = children[rows, largest].take([0, 0, 1], axis=1)  # start, middle, end
        halves = np.empty((len(rows), 2, _BOX_WORDS), np.float32)
        _compile_split_kernel()(*map(get_array_address, (boxes, splits, halves)), len(rows), uses_heuristic)
        with np.errstate(all="ignore"):
            areas = np.fmax(_compute_area(np.moveaxis(halves[..., :3] + halves[..., 4:7], -1, 0)), 0)
        areas[np.diff(splits) <= WIDTH] = -1
        targets: tuple[Any, ...] = largest, slot
        for side, target in enumerate(targets):
            children[rows, target], bounds[rows, target] = splits[:, side : side + 2], halves[:, side]
            priorities[rows, target] = areas[:, side]
    order = np.argsort(children[..., 0] - children[..., 1], axis=1, kind="stable")[..., None]
    return np.take_along_axis(children, order, axis=1), np.take_along_axis(bounds, order, axis=1)


def _compute_area(extents: Iterable[Any]) -> Any:
    x, y, z = extents
    return x * y + (x + y) * z


def _pack_leaves(vertices: Any, triangles: Any, tags: Any, index_shift: int, ranges: Any) -> Any:
    leaves = _allocate_aligned(len(ranges), 10, WIDTH)
    for start in range(0, len(ranges), step := _CHUNK_TRIANGLES // WIDTH):
        chunk, (first, end) = leaves[start : start + step], np.split(ranges[start : start + step], 2, axis=1)
        indices = first + np.arange(WIDTH)
        lane_tags = tags.take(np.minimum(indices, end - 1))
        corners = vertices.take(triangles.take(lane_tags >> index_shift, axis=0)[..., :3], axis=0)
        chunk[:, :9].reshape(-1, 3, 3, WIDTH)[:] = corners[..., :3].transpose(0, 2, 3, 1)
        chunk.view(np.int32)[:, 9] = np.where(indices < end, lane_tags, 0)
    return leaves


@cache
def _compile_split_kernel() -> Kernel:
    return Kernel("the BVH builder", _emit_splits, "pppii", "")


def _emit_splits(boxes: Buffer, splits: Buffer, halves: Buffer, count: Value, uses_heuristic: Value) -> None:
    """Partitions the boxes of each row of `splits`, and writes its middle index and the bounds of both parts."""
    boxes, splits, halves = boxes.view(FLOAT), splits.view(INT), halves.view(FLOAT)
    for row in emit_range_loop(0, count):
        start, end = splits[3 * row], splits[3 * row + 2]
        middle = Variable((start + end) >> 1)
        with emit_if(uses_heuristic != 0):
            _emit_partition(boxes, start, end, middle)
        splits[3 * row + 1] = middle.value
        for side, limits in enumerate(((start, middle.value), (middle.value, end))):
            union = Variable(_get_empty_box())
            for index in emit_range_loop(*limits):
                union.value = _emit_union(union.value, _load_box(boxes, index))
            halves[(2 * row + side) * _BOX_WORDS] = union.value


def _emit_partition(boxes: Buffer, start: Value, end: Value, middle: Variable) -> None:
    """Leaves `middle` unchanged if no plane separates the centroids."""
    bounds = Variable(_get_empty_box())
    for index in emit_range_loop(start, end):
        centroid = _emit_centroid(_load_box(boxes, index))
        bounds.value = _emit_union(bounds.value, shuffle_lanes(centroid, -centroid, range(8)))
    low, negated_high = _split_corners(bounds.value)
    scale = _BIN_COUNT / (-negated_high - low)

    def emit_bins(box: Value) -> Value:
        position = (_emit_centroid(box) - low) * scale
        return emit_select(position < _BIN_COUNT - 1, position, _BIN_COUNT - 1).astype(INT) & (_BIN_COUNT - 1)

    bin_boxes = Buffer.allocate_stack(FLOAT, 3 * _BIN_COUNT * _BOX_WORDS)
    bin_sizes = Buffer.allocate_stack(INT, 3 * _BIN_COUNT)
    for index in emit_range_loop(0, 3 * _BIN_COUNT):
        bin_boxes[index * _BOX_WORDS], bin_sizes[index] = _get_empty_box(), 0
    for index in emit_range_loop(start, end):
        bins = emit_bins(box := _load_box(boxes, index))
        for axis in range(3):
            slot = extract_lane(bins, axis) + axis * _BIN_COUNT
            bin_boxes[slot * _BOX_WORDS] = _emit_union(_load_box(bin_boxes, slot), box)
            bin_sizes[slot] += 1
    best_slot = _emit_best_plane(bin_boxes, bin_sizes)
    with emit_if(best_slot >= 0):
        middle.value = start
        for index in emit_range_loop(start, end):  # Lomuto's partition, without a branch
            box, other = _load_box(boxes, index), _load_box(boxes, middle.value)
            boxes[index * _BOX_WORDS] = other
            boxes[middle.value * _BOX_WORDS] = box
            is_below = extract_lane(emit_bins(box), best_slot // _BIN_COUNT) <= best_slot % _BIN_COUNT
            middle.value += is_below.astype(INT)


def _emit_best_plane(bin_boxes: Buffer, bin_sizes: Buffer) -> Value:
    """The slot of the last bin below the cheapest plane, or −1. A part costs its area times its leaf count."""
    costs, best_cost, best_slot = Buffer.allocate_stack(FLOAT, _BIN_COUNT), Variable(np.inf), Variable(-1)
    for first in emit_range_loop(0, 3 * _BIN_COUNT, _BIN_COUNT):
        for is_upward in (False, True):
            union, size = Variable(_get_empty_box()), Variable(0)
            for step in emit_range_loop(0, _BIN_COUNT - 1):
                index = step if is_upward else _BIN_COUNT - 1 - step
                union.value = _emit_union(union.value, _load_box(bin_boxes, first + index))
                size.value += bin_sizes[first + index]
                low, negated_high = _split_corners(union.value)
                extents = low + negated_high
                area = _compute_area([extract_lane(extents, axis) for axis in range(3)])
                cost = area * ((size.value + WIDTH - 1) // WIDTH).astype(FLOAT)  # NaN for an empty part
                if is_upward:
                    is_better = cost + costs[index + 1] < best_cost.value
                    best_cost.value = emit_select(is_better, cost + costs[index + 1], best_cost.value)
                    best_slot.value = emit_select(is_better, first + index, best_slot.value)
                else:
                    costs[index] = cost
    return best_slot.value


def _get_empty_box() -> Value:
    return convert_to_value(np.full(_BOX_WORDS, np.inf))


def _load_box(boxes: Buffer, index: Value) -> Value:
    return boxes.load(index * _BOX_WORDS, _BOX_WORDS)


def _emit_union(a: Value, b: Value) -> Value:
    return emit_select(a < b, a, b)


def _split_corners(box: Value) -> tuple[Value, Value]:
    return shuffle_lanes(box, box, [0, 1, 2, 2]), shuffle_lanes(box, box, [4, 5, 6, 6])


def _emit_centroid(box: Value) -> Value:
    """Doubled."""
    low, negated_high = _split_corners(box)
    return low - negated_high
