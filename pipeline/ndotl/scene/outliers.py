"""Finds the stray points and specks that scanning leaves around a model, so that framing can ignore them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl.meshes import group_rows

MIN_VERTEX_COUNT = 32  # with fewer, no vertex is an outlier
_SAMPLE_COUNT = 512
_CORE_QUANTILE = 0.9
_FENCE = 3.0  # in core radii
_CLUSTER_WEIGHT = 0.005  # a distant cluster with this fraction of the points, or of the area, belongs to the model
_MIN_CLUSTER_SIZE = 4  # points
_GAP = 2.0  # specks are at least this many times as distant as everything that is kept


def may_have_outliers(sample: NDArray[Any], size: float) -> bool:
    """A cheap test on some of an object's vertices, given the longest side of its bounding box."""
    sample = sample[np.isfinite(sample).all(axis=1)]
    return len(sample) >= MIN_VERTEX_COUNT and size > _FENCE * _compute_core(sample)[1]


def sample_rows(rows: NDArray[Any]) -> NDArray[Any]:
    return rows[:: len(rows) // _SAMPLE_COUNT | 1]


@np.errstate(all="ignore")
def find_inliers(positions: NDArray[Any], triangles: NDArray[Any], lines: NDArray[Any]) -> NDArray[np.bool_]:
    """The mask of an object's vertices that framing must show. Finite vertices of no triangle or line are points."""
    is_finite = np.isfinite(positions).all(axis=1)
    centre, radius = _compute_core(sample_rows(positions[is_finite]))
    if not radius > 0:
        return is_finite
    offsets = (positions - centre) / radius
    distances = np.abs(offsets).max(axis=1)
    is_point = is_finite.copy()
    is_point[triangles] = is_point[lines] = False

    inliers = np.zeros(len(positions), bool)
    inliers[lines] = True
    points = np.flatnonzero(is_point)
    min_count = max(_CLUSTER_WEIGHT * is_finite.sum(), _MIN_CLUSTER_SIZE)
    inliers[points[_is_near_or_clustered(offsets[points], np.ones(len(points)), min_count)]] = True
    inliers[_filter_triangles(offsets, distances, triangles[is_finite[triangles].all(axis=1)])] = True
    return inliers & is_finite if inliers.any() else is_finite


def _compute_core(points: NDArray[Any]) -> tuple[NDArray[np.float64], float]:
    """The median, and the half side of the cube around it that holds most of the points."""
    centre = np.sort(points, axis=0)[len(points) // 2].astype(float)
    distances = np.sort(np.abs(points - centre).max(axis=1))
    return centre, float(distances[int(_CORE_QUANTILE * (len(points) - 1))])


def _is_near_or_clustered(offsets: NDArray[Any], weights: NDArray[Any], min_weight: float) -> NDArray[np.bool_]:
    """Inside the fence, or in a cell of one core radius that holds at least `min_weight`."""
    is_inlier = np.abs(offsets).max(axis=1, initial=0) <= _FENCE
    if not is_inlier.all():
        cells = np.floor(offsets[~is_inlier]).clip(-(2**31), 2**31).astype(np.int64)
        _, cell_indices = group_rows(*cells.T)
        is_inlier[~is_inlier] = np.bincount(cell_indices, weights[~is_inlier])[cell_indices] >= min_weight
    return is_inlier


def _filter_triangles(offsets: NDArray[Any], distances: NDArray[Any], triangles: NDArray[Any]) -> NDArray[Any]:
    """Drops degenerate triangles and detached specks. A thin part that is attached, such as a mast, has no gap."""
    a, b, c = (offsets[indices] for indices in triangles.T)
    normals: NDArray[np.float64] = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    if not areas.any():
        return triangles[:0]
    is_inlier = _is_near_or_clustered((a + b + c) / 3, areas, _CLUSTER_WEIGHT * areas.sum())[areas > 0]
    triangles = triangles[areas > 0]
    starts, ends = distances[triangles].min(axis=1), distances[triangles].max(axis=1)
    order = np.flatnonzero(~is_inlier)[np.argsort(starts[~is_inlier])]
    max_distances = np.maximum.accumulate(np.append(ends[is_inlier].max(initial=1), ends[order]))
    is_inlier[order] = np.logical_and.accumulate(starts[order] <= _GAP * max_distances[:-1])
    return triangles[is_inlier]
