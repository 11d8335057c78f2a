"""Finds the faces and lines that lie on a face. Vectors are (3, N) arrays, and corners (3 corners, 3, N)."""

from collections.abc import Iterator

import numpy as np

from ndotl.meshes.box_pairs import find_box_pairs
from ndotl.meshes.grouping import Array
from ndotl.meshes.normals import dot

ROUNDING = 2.0**-21  # of a float32 coordinate after a transform, relative to its magnitude
_MIN_OVERLAP = 1e-3  # relative to a triangle's size
_NORMAL_CELLS = 1024  # along each unit of a normal's component
_OFFSET_CELLS = 1024  # across the scene
_BLOCK_SIZE = 1 << 14
# Orthonormal, and not aligned with any direction that is common in models.
_BASIS = np.linalg.qr([[0.62, -0.31, 0.27], [0.53, 0.83, -0.19], [0.41, -0.23, 0.91]])[0].T.astype(np.float32)


def compute_area_vectors(corners: Array) -> Array:
    """Returns each triangle's normal times twice its area."""
    a, b = corners[1] - corners[0], corners[2] - corners[0]
    return np.array([a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)])


def hash_planes(points: Array, normals: Array) -> Iterator[Array]:
    """Yields an integer for each plane on each of two staggered grids. Equal planes almost always match on one."""
    components = np.array([dot(normals, axis[:, None]) for axis in _BASIS])
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    extent = max((high - low).max(), 64 * _OFFSET_CELLS * ROUNDING * np.abs(points).max(), 1e-30)
    components[:2] *= _NORMAL_CELLS
    signs = np.copysign(np.float32(1), components[2])
    components[2] = dot(points - (low + high) / 2, normals) * (_OFFSET_CELLS / extent)
    for shift in 2048.25, 2048.75:
        x, y, z = (components * signs + shift).astype(np.int64)
        yield x << 24 | y << 12 | z


def find_coplanar_boxes(points: Array, normals: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Returns candidate pairs: their planes, through `points`, nearly match, and their boxes overlap within them."""
    pairs = [np.empty(0, np.intp)]
    previous_groups = np.arange(points.shape[1])
    for keys in hash_planes(points, normals):
        order = np.argsort(keys)
        is_first = np.diff(keys[order], prepend=-1) != 0
        groups = np.cumsum(is_first) - 1
        leaders = order[is_first][groups]
        # A group that lies within one group of the previous grid has no new pair.
        is_new = np.bincount(groups, previous_groups[order] != previous_groups[leaders]) > 0
        previous_groups[order] = groups
        if not len(members := np.flatnonzero(is_new[groups])):
            continue
        boxes, dominant_axes = order[members], np.abs(normals[:, leaders[members]]).argmax(axis=0)
        in_plane = (dominant_axes + np.array([[1], [2]])) % 3, boxes
        margin = (high[in_plane] - low[in_plane]) * _MIN_OVERLAP
        first, second = (
            boxes[each] for each in find_box_pairs(low[in_plane] + margin, high[in_plane] - margin, groups[members])
        )
        pairs.append(np.minimum(first, second) * len(keys) + np.maximum(first, second))
    ordered = np.sort(np.concatenate(pairs))
    return np.divmod(ordered[np.diff(ordered, prepend=-1) != 0], points.shape[1])


def lie_in_planes(points: Array, corners: Array, slack: Array) -> Array:
    """Whether each set of (count, 3, N) `points` is in its triangle's plane, to within rounding and `slack`."""
    corners = corners.astype(np.float64)
    normals = compute_area_vectors(corners)
    normals /= np.sqrt(dot(normals, normals))
    gaps = np.array([dot(point - corners[0], normals) for point in points])
    rounding, largest = ROUNDING * dot(np.abs(normals), np.abs(corners).max(axis=0)), np.abs(gaps).max(axis=0)
    is_parallel = np.ptp(gaps, axis=0) < largest / 64  # an intended offset, and not the error of a file's decimals
    return largest <= rounding + np.where(is_parallel & (len(points) > 2), 0, slack)


def find_overlaps(corners: Array, normals: Array, first: Array, second: Array) -> Array:
    """Returns a mask of the pairs of coplanar triangles that no edge separates."""
    overlaps = np.zeros(len(first), bool)
    for start in range(0, len(first), _BLOCK_SIZE):
        pairs = np.arange(start, min(start + _BLOCK_SIZE, len(first)))
        for own, other in (first, second), (second, first):
            a, b, normal = (
                each.take(rows[pairs], axis=-1) for each, rows in ((corners, own), (corners, other), (normals, own))
            )
            is_inside = np.ones(len(pairs), bool)
            for index in range(3):
                edge = a[index - 2] - a[index]
                inward = np.array([normal[i - 2] * edge[i - 1] - normal[i - 1] * edge[i - 2] for i in range(3)])
                heights = np.array([dot(point - a[index], inward) for point in b])
                is_inside &= heights.max(axis=0) > _MIN_OVERLAP * np.minimum(
                    np.ptp(heights, axis=0), dot(a[index - 1] - a[index], inward)
                )
            pairs = pairs[is_inside]
        overlaps[pairs] = True
    return overlaps
