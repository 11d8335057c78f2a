"""Which samples a triangle covers and its depth at each, by Direct3D's rules."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ndotl.raster.projection import SUBPIXEL_BITS, SUBPIXELS, ScreenVertex

TILE_WIDTH, TILE_HEIGHT = 64, 32
PIXEL_CENTRE = SUBPIXELS // 2

# Subpixels from a pixel's centre, y down.
SAMPLE_OFFSETS = {1: ((0, 0),), 4: ((-32, -96), (96, -32), (-96, 32), (32, 96))}

# A triangle's tag is its draw's index above these bits.
TAG_BITS = 7
CULL_FRONT, CULL_BACK, MIRRORED, BILLBOARD = 1, 2, 4, 8
LAYER_SHIFT, MAX_LAYER = 4, 7  # the number of coplanar faces under it

# A depth test is the set of outcomes that pass it.
DEPTH_LESS, DEPTH_EQUAL, DEPTH_GREATER = 1, 2, 4
DEPTH_TESTS = {
    "never": 0,
    "less": DEPTH_LESS,
    "equal": DEPTH_EQUAL,
    "less_equal": DEPTH_LESS | DEPTH_EQUAL,
    "greater": DEPTH_GREATER,
    "not_equal": DEPTH_LESS | DEPTH_GREATER,
    "greater_equal": DEPTH_EQUAL | DEPTH_GREATER,
    "always": DEPTH_LESS | DEPTH_EQUAL | DEPTH_GREATER,
}


class PixelBox(NamedTuple):
    """An inclusive rectangle of pixels."""

    left: Any
    top: Any
    right: Any
    bottom: Any

    def intersect_box(self, other: PixelBox) -> PixelBox:
        low = map(np.maximum, self[:2], other[:2], strict=True)
        return PixelBox(*low, *map(np.minimum, self[2:], other[2:], strict=True))

    @property
    def is_nonempty(self) -> Any:
        return (self.left <= self.right) & (self.top <= self.bottom)


class EdgeFunction(NamedTuple):
    """A sample at (x, y) subpixels from the origin is on the inner side where a·x + b·y + c ≥ 0."""

    a: Any
    b: Any
    c: Any  # 64 bits

    def evaluate_at(self, x: Any, y: Any) -> Any:
        return self.c + self.a.astype(np.int64) * x + self.b.astype(np.int64) * y


class DepthPlane(NamedTuple):
    """Reversed depth over one tile, as a function of pixels from the centre of its first pixel."""

    origin_depth: Any
    ddx: Any
    ddy: Any

    def evaluate_at(self, x: Any, y: Any) -> Any:
        return self.origin_depth + self.ddx * x + self.ddy * y


def compute_doubled_area(vertices: Sequence[ScreenVertex]) -> Any:
    """Positive for a triangle that is clockwise on the screen."""
    a, b, c = vertices
    return _to_int64(b.x - a.x) * _to_int64(c.y - a.y) - _to_int64(b.y - a.y) * _to_int64(c.x - a.x)


def passes_culling(area: Any, tag: Any, handedness: Any, is_shadow_pass: Any) -> Any:
    """Lines and points have no back, and cast no shadows; triangles cast them from either side."""
    is_front = (area > 0) ^ (handedness < 0) ^ ((tag & MIRRORED) != 0)
    passes = ((tag & np.where(is_front, CULL_FRONT, CULL_BACK)) == 0) | is_shadow_pass
    return (area != 0) & np.where((tag & BILLBOARD) != 0, is_shadow_pass ^ True, passes)


def compute_pixel_box(vertices: Sequence[ScreenVertex], margin: Any) -> PixelBox:
    """The pixels that may be covered, if their samples lie within `margin` subpixels of their centres."""
    coordinates: list[list[Any]] = [[vertex[axis] for vertex in vertices] for axis in (0, 1)]
    low = [(reduce(np.minimum, each) + (PIXEL_CENTRE - 1 - margin)) >> SUBPIXEL_BITS for each in coordinates]
    high = [(reduce(np.maximum, each) - (PIXEL_CENTRE - margin)) >> SUBPIXEL_BITS for each in coordinates]
    return PixelBox(*low, *high)


def get_max_sample_offset(samples: int, jittered: bool) -> int:
    return max(abs(offset) for sample in SAMPLE_OFFSETS[samples] for offset in sample) + PIXEL_CENTRE * jittered


def compute_edge_functions(vertices: Sequence[ScreenVertex], area: Any) -> list[EdgeFunction]:
    edges = []
    for start, end in zip(vertices, (*vertices[1:], vertices[0]), strict=True):
        a = np.where(area > 0, start.y - end.y, end.y - start.y)
        b = np.where(area > 0, end.x - start.x, start.x - end.x)
        # A sample exactly on an edge counts only for a top or left one.
        top_left_bias = (a < 0) | ((a == 0) & (b < 0))
        at_start = _to_int64(a) * _to_int64(start.x) + _to_int64(b) * _to_int64(start.y)
        edges.append(EdgeFunction(a, b, -(at_start + _to_int64(top_left_bias))))
    return edges


def compute_depth_plane(vertices: Sequence[ScreenVertex], area: Any, left: Any, top: Any) -> DepthPlane:
    """For the tile whose first pixel is (left, top). Only values inside the tile are rounded to float32."""
    a, b, c = ([part.astype(np.float64) for part in vertex] for vertex in vertices)
    (bx, by, bz), (cx, cy, cz) = ([p - q for p, q in zip(vertex, a, strict=True)] for vertex in (b, c))
    scale = 1 / area.astype(np.float64)
    ddx, ddy = (bz * cy - cz * by) * scale, (cz * bx - bz * cx) * scale
    origin = a[2] + ddx * (left * SUBPIXELS + PIXEL_CENTRE - a[0]) + ddy * (top * SUBPIXELS + PIXEL_CENTRE - a[1])
    return DepthPlane(*(part.astype(np.float32) for part in (origin, ddx * SUBPIXELS, ddy * SUBPIXELS)))


def passes_depth_test(test: Any, depth: Any, stored: Any) -> Any:
    """`depth` and `stored` are reversed."""
    outcome = np.where(depth > stored, DEPTH_LESS, np.where(depth == stored, DEPTH_EQUAL, DEPTH_GREATER))
    return (outcome & test) != 0


def _to_int64(value: Any) -> Any:
    return value.astype(np.int64)
