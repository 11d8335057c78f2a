"""Finds overlapping boxes by splitting space, for all groups of boxes at once. Coordinates are (axes, N) arrays."""

import numpy as np

from ndotl.meshes.grouping import Array, ranges

_LEAF_SIZE = 24
_MAX_DEPTH = 24
_MAX_COPIES = 4  # for each box, on average; a box that spans a split is on both sides
_MAX_PAIRS = 1 << 21


def find_box_pairs(low: Array, high: Array, groups: Array, is_query: Array | None = None) -> tuple[Array, Array]:
    """Returns the indices of overlapping boxes with equal `groups`, which are small integers. A pair may repeat.

    With `is_query`, a pair is one box where it is set, then one where it is not. The most crowded cells are left out
    if there are over `_MAX_PAIRS` candidates.
    """
    boxes, cells = _split_cells(low, high, groups, is_query)
    keys = cells if is_query is None else 2 * cells + ~is_query[boxes]
    order = np.argsort(keys)
    boxes, cells = boxes[order], cells[order]
    sizes = np.bincount(cells)
    ends = np.cumsum(sizes)[cells]
    if is_query is None:
        starts = np.arange(1, len(boxes) + 1)
    else:
        starts = ends - np.where(is_query[boxes], np.bincount(cells, ~is_query[boxes]).astype(np.intp)[cells], 0)
    counts = ends - starts
    if counts.sum() > _MAX_PAIRS:
        totals = np.cumsum(np.bincount(sizes[cells], counts))
        counts[sizes[cells] >= np.searchsorted(totals, _MAX_PAIRS)] = 0
    first, second = boxes.repeat(counts), boxes[ranges(starts, counts)]
    for minimum, maximum in zip(low, high, strict=True):
        overlaps = np.flatnonzero((minimum[first] < maximum[second]) & (minimum[second] < maximum[first]))
        first, second = first[overlaps], second[overlaps]
    return first, second


def _split_cells(low: Array, high: Array, cells: Array, is_query: Array | None) -> tuple[Array, Array]:
    """Returns the box and the cell of each entry. A cell is split at the mean centre, on the widest axis."""
    boxes, centres = np.arange(len(cells)), (low + high) / 2
    leaves, cell_count, entry_count = [(boxes[:0], cells[:0])], 0, len(boxes)
    for depth in range(_MAX_DEPTH + 1):
        sizes = np.bincount(cells)
        query_counts = 1 if is_query is None else np.bincount(cells, is_query[boxes])
        has_pairs = (query_counts > 0) & (query_counts < sizes)
        can_split = depth < _MAX_DEPTH and entry_count <= _MAX_COPIES * low.shape[1]
        is_split = has_pairs & (sizes > _LEAF_SIZE) & can_split
        in_leaf, remaining = np.flatnonzero((has_pairs & ~is_split)[cells]), np.flatnonzero(is_split[cells])
        leaves.append((boxes[in_leaf], cells[in_leaf] + cell_count))
        cell_count += len(sizes)
        if not len(remaining):
            break
        boxes, cells, sizes = boxes[remaining], (np.cumsum(is_split) - 1)[cells[remaining]], sizes[is_split]
        points = centres.take(boxes, axis=1)
        means = np.array([np.bincount(cells, axis) / sizes for axis in points])
        spreads = [np.bincount(cells, np.abs(axis - mean[cells])) for axis, mean in zip(points, means, strict=True)]
        axes = np.argmax(spreads, axis=0)
        planes, flat_indices = means[axes, np.arange(len(sizes))][cells], axes[cells] * low.shape[1] + boxes
        below, above = np.flatnonzero(low.take(flat_indices) < planes), np.flatnonzero(high.take(flat_indices) > planes)
        entry_count += len(below) + len(above) - len(boxes)
        boxes = np.concatenate([boxes[below], boxes[above]])
        cells = np.concatenate([cells[below], cells[above] + len(sizes)])
    all_boxes, all_cells = map(np.concatenate, zip(*leaves, strict=True))
    return all_boxes, all_cells
