"""Computes face and vertex normals. Vectors are (3, ...) arrays, the fastest layout for NumPy."""

import numpy as np

from ndotl.meshes.grouping import Array, group_rows, ranges, run_starts, sum_by_group

_WELD_STEPS = 2**20  # the weld tolerance is the mesh's radius divided by this
_EDGE_WELD_STEPS = 64  # or the median edge length divided by this, if smaller: an outlier inflates the radius
_MAX_VALENCE = 32  # comparing the faces at a vertex is quadratic; a creased vertex with more stays sharp
_MIN_SQUARED_LENGTH = np.finfo(np.float32).tiny
BLOCK_SIZE = 1 << 14  # faces or corners processed at once, so that temporaries stay in the CPU cache


def compute_vertex_normals(
    positions: Array, triangles: Array, crease_angle: float, smoothing_groups: Array | None
) -> tuple[Array, Array, Array]:
    """Averages the normals of the faces at each position that are within `crease_angle` and in one smoothing group.

    Returns a normal for each vertex, the indices of the corners that need another, and those corners' normals.
    """
    if crease_angle <= 0:
        flat = np.repeat(compute_face_normals(positions, triangles), 3, axis=1)
        return np.zeros((3, len(positions)), np.float32), np.arange(triangles.size), flat
    points, indices = _rescale_positions(positions), np.array(triangles.T, np.intp, order="C")
    faces, weights = _compute_weighted_face_normals(points, indices)
    representatives, welded = group_rows(*_quantize_positions(points, indices))
    groups = welded.take(indices)  # (3, T): the corners in a group share a normal, unless it is creased
    if smoothing_groups is not None:
        representatives, groups = group_rows(groups.ravel(), np.tile(smoothing_groups, 3))
        groups = groups.reshape(3, -1)
    weighted = ((component * weights).ravel() for component in faces)
    means = normalize(sum_by_group(groups.ravel(), weighted, len(representatives)))

    # Faces that are all within half the angle of their mean are within the full angle of each other.
    angle = np.radians(crease_angle) * 0.999  # so that an edge of exactly the crease angle is always sharp
    is_creased = np.zeros(len(representatives), bool)
    for group, weight in zip(groups, weights, strict=True):
        deviates = dot(faces, means.take(group, axis=1)) < np.float32(np.cos(angle / 2))
        is_creased[group[deviates & (weight > 0)]] = True
    if smoothing_groups is None and not is_creased.any():
        return means.take(welded, axis=1), np.empty(0, np.intp), faces[:, :0]
    triangle, corner = np.divmod(np.flatnonzero(is_creased.take(groups.T)), 3)
    order = np.argsort(groups[corner, triangle], kind="stable")
    triangle, corner = triangle[order], corner[order]
    current, following, preceding = (points.take(indices[(corner + step) % 3, triangle], axis=1) for step in range(3))
    bisectors = normalize(normalize(following - current) + normalize(preceding - current))
    sharp = _average_across_soft_edges(
        groups[corner, triangle], faces[:, triangle], weights[corner, triangle], bisectors, angle
    )
    if smoothing_groups is None:
        return means.take(welded, axis=1), 3 * triangle + corner, sharp
    normals = means.take(groups.T.ravel(), axis=1)
    normals[:, 3 * triangle + corner] = sharp
    return np.zeros_like(points), np.arange(triangles.size), normals


def compute_face_normals(positions: Array, triangles: Array) -> Array:
    """Returns (3, T) unit normals, which are zero for degenerate triangles."""
    normals = np.empty((3, len(triangles)), np.float32)
    for start in range(0, len(triangles), BLOCK_SIZE):
        block = slice(start, start + BLOCK_SIZE)
        a, b, c = np.split(_rescale_positions(positions.take(triangles[block].T.ravel(), axis=0)), 3, axis=1)
        normals[:, block] = normalize(_cross(b - a, c - b))
    return normals


def normalize(vectors: Array) -> Array:
    return vectors / np.sqrt(np.maximum(dot(vectors, vectors), _MIN_SQUARED_LENGTH))


def dot(a: Array, b: Array) -> Array:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _cross(a: Array, b: Array) -> Array:
    return np.array([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))])


def _rescale_positions(positions: Array) -> Array:
    """Returns `positions` transposed and times a power of two, such that areas neither overflow nor underflow."""
    points = np.array(positions.T, order="C")
    if not np.isfinite(magnitude := max(-points.min(), points.max())):
        points[~np.isfinite(points)] = 0
        magnitude = np.abs(points).max()
    points *= 2.0 ** min(20 - int(np.frexp(magnitude)[1]), 127)
    return points


def _quantize_positions(points: Array, indices: Array) -> Array:
    sample = indices[:, :: indices.shape[1] // 256 + 1]
    edges = points[:, sample[0]] - points[:, sample[1]]
    edge_lengths = np.abs(edges).max(axis=0)
    edge_length = np.median(edge_lengths)
    step = min(np.ptp(points, axis=1).max() / (2 * _WELD_STEPS), edge_length / _EDGE_WELD_STEPS or np.inf)
    # A power of two puts round coordinates at the centers of cells. `points` are below 2²⁰, so int64 holds the result.
    return np.rint(points * 2.0 ** min(1 - int(np.frexp(step)[1]), 40)).astype(np.int64)


def _compute_weighted_face_normals(points: Array, indices: Array) -> tuple[Array, Array]:
    """Returns each face's normal, and its weight at each corner: area times angle, so that flat sides stay flat."""
    normals, weights = np.empty((2, *indices.shape), np.float32)
    for start in range(0, indices.shape[1], BLOCK_SIZE):
        block = slice(start, start + BLOCK_SIZE)
        a, b, c = (points.take(row, axis=1) for row in indices[:, block])
        ab, bc, ca = b - a, c - b, a - c
        normal = _cross(ab, bc)
        normals[:, block] = normalize(normal)
        area = np.sqrt(dot(normal, normal))
        for weight, (incoming, outgoing) in zip(weights, ((ca, ab), (ab, bc), (bc, ca)), strict=True):
            np.multiply(area, np.arctan2(area, -dot(incoming, outgoing)), out=weight[block])
    return normals, weights


def _average_across_soft_edges(vertices: Array, faces: Array, weights: Array, bisectors: Array, angle: float) -> Array:
    """Returns each corner's mean of the faces at its vertex within `angle` radians. `vertices` is sorted."""
    valences = np.bincount(vertices)
    first, size = run_starts(valences)[vertices], valences[vertices]
    high_valence = np.flatnonzero(size > _MAX_VALENCE)
    first[high_valence], size[high_valence] = high_valence, 1
    normals = np.empty_like(faces)
    for start in range(0, len(vertices), BLOCK_SIZE):
        block = slice(start, start + BLOCK_SIZE)
        others, starts = ranges(first[block], size[block]), run_starts(size[block])
        own_faces, other_faces = faces[:, block].repeat(size[block], axis=1), faces.take(others, axis=1)
        cosines = dot(own_faces, other_faces)
        included = cosines > np.cos(angle)
        if (doubled := np.minimum.reduceat(cosines, starts) < -0.98).any():
            # Each neighbor also has a reversed copy. Two faces of one side are each behind the other, or each in front.
            pairs = np.flatnonzero(included & (cosines < 0.95) & doubled.repeat(size[block]))
            own, other = start + starts.searchsorted(pairs, "right") - 1, others[pairs]
            convexity = dot(faces[:, own], bisectors[:, other]) * dot(faces[:, other], bisectors[:, own])
            included[pairs] = np.where(np.abs(convexity) > 0.02, convexity, cosines[pairs]) > 0
        normals[:, block] = np.add.reduceat(other_faces * (weights.take(others) * included), starts, axis=1)
    if len(high_valence):
        normals[:, high_valence] = _average_both_sides(
            vertices[high_valence], faces[:, high_valence], weights[high_valence], angle
        )
    return normalize(normals)


def _average_both_sides(vertices: Array, faces: Array, weights: Array, angle: float) -> Array:
    """Returns, in linear time, each vertex's mean where it is smooth apart from reversed faces, else `faces`."""
    representatives, groups = group_rows(vertices)
    heaviest = np.lexsort((-weights, groups))[run_starts(np.bincount(groups))]
    signs = np.sign(dot(faces, faces[:, heaviest[groups]]))
    means = normalize(sum_by_group(groups, faces * (signs * weights), len(representatives)))[:, groups] * signs
    creased = np.bincount(groups, (dot(faces, means) < np.cos(angle / 2)) & (weights > 0)) > 0
    return np.where(creased[groups], faces, means)
