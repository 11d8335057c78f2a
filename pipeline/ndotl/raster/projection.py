"""Projects world-space positions to fixed-point screen coordinates."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ndotl.scene.transforms import subtract
from ndotl.scene.view import View

SUBPIXEL_BITS = 8
SUBPIXELS = 1 << SUBPIXEL_BITS

# Vertices lie within this many subpixels of the viewport's centre, so that their differences fit in 24 bits.
GUARD_BAND = 16000 * SUBPIXELS
_GUARD_BAND_MARGIN = 100 * SUBPIXELS  # for rounding on either side of it


class Projection(NamedTuple):
    """A view as float32 numbers."""

    eye: Any
    x_row: Any  # dotted with a point's offset from the eye, these give x and y in subpixels, times w
    y_row: Any
    forward: Any
    principal_point: Any  # where the view axis lands, in subpixels
    viewport_centre: Any  # in subpixels
    near: Any
    far: Any
    orthographic: Any  # 1 or 0
    handedness: Any  # 1 where front faces are clockwise on the screen, else −1

    @classmethod
    def from_array(cls, values: Any) -> Projection:
        """From the sequence that `pack_view` returns."""
        vectors = (values[start:end] for start, end in pairwise((0, 3, 6, 9, 12, 14, 16)))
        return cls(*vectors, *values[16:20])

    @staticmethod
    def pack_view(view: View) -> list[float]:
        (rx, ry, rz), (ux, uy, uz), (bx, by, bz) = view.right, view.up, view.back
        fx, fy, skew = view.fx * SUBPIXELS, view.fy * SUBPIXELS, view.skew * SUBPIXELS
        determinant = rx * (uy * bz - uz * by) + ry * (uz * bx - ux * bz) + rz * (ux * by - uy * bx)
        return [
            *subtract(view.eye, view.origin),
            *(fx * rx - skew * ux, fx * ry - skew * uy, fx * rz - skew * uz),
            *(-fy * ux, -fy * uy, -fy * uz),
            *(-bx, -by, -bz),
            *(view.cx * SUBPIXELS, view.cy * SUBPIXELS, view.width * SUBPIXELS / 2, view.height * SUBPIXELS / 2),
            *(view.near, view.far, view.orthographic, -1 if determinant * fx * fy > 0 else 1),
        ]


class ClipPoint(NamedTuple):
    x: Any
    y: Any
    depth: Any

    def astype(self, dtype: Any) -> ClipPoint:
        return ClipPoint(*(part.astype(dtype) for part in self))


class ScreenVertex(NamedTuple):
    x: Any  # in integer subpixels
    y: Any
    reversed_depth: Any  # greater is nearer; it is linear on the screen, and as precise at any scale


def to_clip(projection: Projection, position: Any) -> ClipPoint:
    x, y, z = (position[axis] - projection.eye[axis] for axis in range(3))
    return ClipPoint(
        *(row[0] * x + row[1] * y + row[2] * z for row in (projection.x_row, projection.y_row, projection.forward))
    )


def to_screen(projection: Projection, point: ClipPoint) -> tuple[ScreenVertex, Any]:
    """The snapped vertex, and whether the point was in the view's depth range and guard band."""
    is_orthographic = projection.orthographic > 0
    scale = np.where(is_orthographic, 1, 1 / point.depth)
    inside = (point.depth >= projection.near) & (point.depth <= projection.far)
    snapped = []
    for part, principal, centre in zip(point[:2], projection.principal_point, projection.viewport_centre, strict=True):
        coordinate = part * scale + principal
        inside = inside & (abs(coordinate - centre) <= GUARD_BAND - _GUARD_BAND_MARGIN)
        fits = abs(coordinate - centre) <= GUARD_BAND + _GUARD_BAND_MARGIN
        snapped.append(np.rint(np.where(fits, coordinate, centre)).astype(np.int32))
    return ScreenVertex(snapped[0], snapped[1], np.where(is_orthographic, -point.depth, scale)), inside
