"""Chooses between the faces that a ray meets in one plane, such as a decal and its wall, or a glass and its table."""

from collections.abc import Sequence

import numpy as np

from ndotl import limits
from ndotl.ir import Array, while_loop
from ndotl.programs.triangle import GeometryBuffers, Triangle
from ndotl.raster.coverage import LAYER_SHIFT, MAX_LAYER
from ndotl.shading import dot
from ndotl.shading.rays import ROUNDING_ERROR, TAG_SHIFT, find_visible_hit

_MIN_COSINE = 0.02  # bounds the search along a grazing ray


def rank_hit(buffers: GeometryBuffers, direction: Array, tag: Array) -> Array:
    """A front face is above every back face, and then the decal layer decides."""
    triangle = Triangle(buffers, tag >> TAG_SHIFT)
    layer = (triangle.tag >> LAYER_SHIFT) & MAX_LAYER
    return np.where(dot(direction, triangle.face_normal) < 0, layer + MAX_LAYER + 1, layer)


def find_top_hit(
    buffers: GeometryBuffers, origin: Array, direction: Array, distance: Array, tag: Array, below: Array | None = None
) -> Sequence[Array]:
    """The distance and tag of the highest face in the plane of the nearest hit, which `distance` and `tag` give.

    With `below`, they give any hit, and only faces of a lower rank count. The tag is 0 if there is none.
    """
    normal = Triangle(buffers, tag >> TAG_SHIFT).face_normal
    gap = buffers.layer_spacing + 2 * ROUNDING_ERROR * (dot(np.abs(origin), np.abs(normal)) + distance)
    tolerance = gap / np.fmax(np.abs(dot(direction, normal)), _MIN_COSINE)
    t_max = np.where(tag != 0, distance + tolerance, np.float32(0))

    def compare_hit(distance: Array, tag: Array, *best: Array) -> list[Array]:
        rank = rank_hit(buffers, direction, tag)
        is_better = (tag != 0) & (rank > best[0]) & (True if below is None else rank < below)
        updated = [np.where(is_better, *pair) for pair in zip((rank, distance, tag), best, strict=True)]
        return [*find_visible_hit(origin, direction, np.where(tag != 0, t_max, np.float32(0)), distance, tag), *updated]

    first: Sequence[Array] = distance, tag
    if below is not None:
        first = find_visible_hit(origin, direction, t_max, np.maximum(distance - tolerance, 0))
    initial = *first, (tag & 0) - 1, distance, tag & 0
    return while_loop(lambda distance, tag, *best: tag != 0, compare_hit, initial, limits.LOOP_ITERATIONS)[3:]
