"""The planes that triangles are clipped against, in float64."""

from typing import Any

import numpy as np

from ndotl.raster.projection import GUARD_BAND, ClipPoint, Projection, to_clip

CLIP_PLANE_COUNT = 6
MAX_POLYGON_VERTICES = 3 + CLIP_PLANE_COUNT


def to_precise_clip(projection: Projection, position: Any, point: ClipPoint, inside: Any) -> ClipPoint:
    """A vertex of a clipped triangle. One that is `inside` keeps the float32 values that its neighbours use."""
    exact = to_clip(projection, [part.astype(np.float64) for part in position])
    return ClipPoint(*(np.where(inside, old, new) for old, new in zip(point.astype(np.float64), exact, strict=True)))


def compute_plane_distances(projection: Projection, point: ClipPoint, to_viewport: bool = False) -> list[Any]:
    """Signed distances, positive inside, to near, far, then the sides of the guard band or of the viewport."""
    w = np.where(projection.orthographic > 0, 1, point.depth)
    distances = [point.depth - projection.near, projection.far - point.depth]
    for part, principal, centre in zip(point[:2], projection.principal_point, projection.viewport_centre, strict=True):
        half_size = centre + 512 if to_viewport else GUARD_BAND
        offset = part + (principal - centre) * w
        distances += [half_size * w + offset, half_size * w - offset]
    return distances


def may_be_visible(projection: Projection, points: list[ClipPoint]) -> Any:
    """False for a triangle that is wholly outside one plane, or is not finite."""
    total = sum(sum(point) for point in points)
    is_visible = abs(total) < np.inf
    distances = [compute_plane_distances(projection, point, to_viewport=True) for point in points]
    for a, b, c in zip(*distances, strict=True):
        is_visible = is_visible & ((a >= 0) | (b >= 0) | (c >= 0))
    return is_visible


def intersect_edge(a: ClipPoint, b: ClipPoint, a_distance: Any, b_distance: Any) -> ClipPoint:
    """Where an edge meets a plane. It is measured from the end that is inside, so both its triangles agree."""
    from_a = a_distance >= 0
    t = np.where(from_a, a_distance, b_distance) / np.where(from_a, a_distance - b_distance, b_distance - a_distance)
    return ClipPoint(*(np.where(from_a, p, q) + np.where(from_a, q - p, p - q) * t for p, q in zip(a, b, strict=True)))
