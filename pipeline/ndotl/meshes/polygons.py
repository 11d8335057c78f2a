"""Converts polygons, strips and polylines to triangles and segments."""

import numpy as np
lazy import mapbox_earcut

from ndotl import limits
from ndotl.errors import Error
from ndotl.meshes.grouping import Array, ranges, run_starts


def triangulate(positions: Array, indices: Array, sizes: Array) -> Array:
    """Triangulates convex or concave polygons of `sizes` vertices, which are concatenated in `indices`.

    Returns rows of three offsets into `indices`: `size − 2` rows for each polygon, in order and with its winding.
    """
    if (sizes == 3).all():
        return np.arange(len(indices)).reshape(-1, 3)
    starts, triangle_counts = run_starts(sizes), np.maximum(sizes - 2, 0)
    second = ranges(starts + 1, triangle_counts)
    triangles = np.stack([np.repeat(starts, triangle_counts), second, second + 1], axis=1)

    # A fan is valid unless one of its triangles faces against the polygon.
    a, b, c = (positions[indices[offsets]].astype(np.float64) for offsets in triangles.T)
    areas, polygon_indices, first_triangles = (
        np.cross(b - a, c - a),
        np.repeat(np.arange(len(sizes)), triangle_counts),
        run_starts(triangle_counts),
    )
    normals = np.stack([np.bincount(polygon_indices, axis, len(sizes)) for axis in areas.T], axis=1)
    is_reversed = np.einsum("ij,ij->i", areas, normals[polygon_indices]) < 0
    reversed_counts = np.bincount(polygon_indices[is_reversed])
    concave = np.flatnonzero(reversed_counts)
    quads = concave[sizes[concave] == 4]
    triangles[first_triangles[quads, None] + [0, 1]] = starts[quads, None, None] + [[0, 1, 3], [1, 2, 3]]
    for index in concave[sizes[concave] > 4]:
        outline = positions[indices[starts[index] : starts[index] + sizes[index]]]
        triangles[first_triangles[index] : first_triangles[index] + triangle_counts[index]] = starts[
            index
        ] + _clip_ears(outline, normals[index])
    return triangles


def strip_triangles(indices: Array, sizes: Array) -> Array:
    """Returns the triangles of the strips concatenated in `indices`, with the winding of the first."""
    triangle_counts = np.maximum(sizes - 2, 0)
    first, parity = ranges(run_starts(sizes), triangle_counts), ranges(0, triangle_counts) % 2
    return indices[np.stack([first, first + 1 + parity, first + 2 - parity], axis=1)]


def polyline_segments(indices: Array, sizes: Array) -> Array:
    """Returns the segments of the polylines concatenated in `indices`."""
    return indices[ranges(run_starts(sizes), np.maximum(sizes - 1, 0))[:, None] + [0, 1]]


def _clip_ears(outline: Array, normal: Array) -> Array:
    if len(outline) > limits.CONCAVE_CORNERS:
        raise Error(f"a concave polygon has {len(outline):,} vertices; the limit is {limits.CONCAVE_CORNERS:,}")
    triangles = np.zeros((len(outline) - 2, 3), np.intp)  # collinear vertices leave degenerate triangles
    if np.isfinite(outline).all():
        axis = np.abs(normal).argmax()
        projected = np.ascontiguousarray(outline[:, [(axis + 1) % 3, (axis + 2) % 3]], np.float64)
        ears = mapbox_earcut.triangulate_float64(projected, np.array([len(projected)], np.uint32)).reshape(-1, 3)
        a, b, c = outline[ears.T]
        is_reversed = np.cross(b - a, c - a) @ normal < 0
        reversed_ears = ears[:, ::-1]
        ears = np.where(is_reversed[:, None], reversed_ears, ears)
        triangles[: len(ears)] = ears
    return triangles
