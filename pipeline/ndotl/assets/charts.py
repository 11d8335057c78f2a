"""Finds the texels of an atlas that a model's triangles use, and plans how the others are padded at each mip level."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
type Array = NDArray[Any]

_MIN_ATLAS_SIZE = 64  # smaller images are palettes and gradients, whose neighbouring texels are meant to be blended
_MAX_OVERHANG = 2  # texels that a chart may extend past the image; beyond that, the image is tiled
_RING_COUNT = 2  # the reach of the downsampling filter on an odd side
_BLOCK_SIZE = 1 << 15  # triangles, or texels along their edges, that are processed at once
_MAX_STEPS_PER_TEXEL = 4  # bounds the time that heavily overlapping charts take


class UvTriangles(NamedTuple):
    """One mesh's use of a texture."""

    uvs: Array  # (V, 2)
    triangles: Array  # (T, 3)
    transform: Array | None  # as in `Map`


class LevelPadding(NamedTuple):
    copies: list[tuple[Array, Array]]  # flat indices of target and source texels in the bordered level, in order
    is_distant: Mask  # the unused texels that `copies` does not reach; they take the next level's colour


class Charts:
    """The triangles that sample a texture. Textures with the same triangles share one, and with it the padding."""

    def __init__(self, sources: Sequence[UvTriangles], repeats: bool) -> None:
        self._sources, self._repeats = sources, repeats
        self._paddings: dict[tuple[int, int], list[LevelPadding]] = {}

    def get_padding(self, width: int, height: int) -> list[LevelPadding]:
        """Returns the padding of the first mip levels, up to the one that has no unused texel."""
        if (width, height) not in self._paddings:
            is_used = self.find_used_texels(width, height) if min(width, height) >= _MIN_ATLAS_SIZE else None
            levels = []
            while is_used is not None and is_used.any() and not is_used.all():
                levels.append(_plan_padding(is_used))
                is_used = _downsample_mask(_downsample_mask(is_used).T).T
            self._paddings[width, height] = levels
        return self._paddings[width, height]

    @np.errstate(all="ignore")
    def find_used_texels(self, width: int, height: int) -> Mask | None:
        """Returns an H×W mask with the bottom row first, or None if the triangles do not form an atlas."""
        windings, is_touched = np.zeros((height + 1, width), np.int16), np.zeros((height, width), bool)
        remaining_steps = _MAX_STEPS_PER_TEXEL * width * height + _BLOCK_SIZE * 64
        for uvs, triangles, transform in self._sources:
            u, v = np.ascontiguousarray(uvs.T)
            if transform is not None:
                u, v = (a * u + b * v + c for a, b, c in transform.reshape(2, 3))
            for start in range(0, len(triangles), _BLOCK_SIZE):
                corners = np.ascontiguousarray(triangles[start : start + _BLOCK_SIZE].T, np.intp)
                x, y = (self._scale_to_texels(axis.take(corners), size) for axis, size in ((u, width), (v, height)))
                if x is None or y is None:
                    return None
                remaining_steps -= np.ptp(x, axis=0).sum() + np.ptp(y, axis=0).sum()
                if remaining_steps < 0:
                    return None
                _rasterize_triangles(x, y, windings, is_touched)
        for row in range(1, height):  # several times faster than `cumsum` along this axis
            windings[row] += windings[row - 1]
        return is_touched | (windings[:height] != 0)

    def _scale_to_texels(self, coordinates: Array, size: int) -> Array | None:
        """Converts (3, T) coordinates along one axis. Returns None if a triangle crosses the image's edge."""
        if self._repeats:
            coordinates = coordinates - np.floor(coordinates.mean(axis=0))
        texels = coordinates * size
        return texels if texels.min() >= -_MAX_OVERHANG and texels.max() <= size + _MAX_OVERHANG else None


def _rasterize_triangles(x: Array, y: Array, windings: Array, is_touched: Mask) -> None:
    """Adds ±1 to `windings` where an edge crosses a column of texel centres, so its sums count covering triangles."""
    height, width = is_touched.shape
    dx, dy = np.roll(x, -1, axis=0) - x, np.roll(y, -1, axis=0) - y
    doubled_area = dx[0] * dy[1] - dy[0] * dx[1]
    # Edges run from left to right, so that two triangles round the edge that they share alike.
    columns = np.ceil(x - 0.5).clip(0, width).astype(np.int32)
    counts = np.roll(columns, -1, axis=0) - columns
    edges = np.flatnonzero(counts)
    starts = np.where(counts.take(edges) > 0, edges, (edges + len(doubled_area)) % counts.size)
    signs = (np.sign(counts) * np.sign(doubled_area)).take(edges).astype(np.int16)
    slopes = dy.take(edges) / dx.take(edges)
    counts, first_columns = np.abs(counts.take(edges)), columns.take(starts)
    first_rows = y.take(starts) + (first_columns.astype(np.float32) + 0.5 - x.take(starts)) * slopes
    steps = _enumerate_steps(counts)
    rows = np.ceil(first_rows.repeat(counts) + steps * slopes.repeat(counts) - 0.5).clip(0, height).astype(np.intp)
    np.add.at(
        windings.ravel(), rows * width + first_columns.repeat(counts) + steps.astype(np.intp), signs.repeat(counts)
    )

    # A triangle that is thinner than a texel may cover no centre, so its longest edge, or its centroid, is marked.
    lengths = np.maximum(np.abs(dx), np.abs(dy))
    longest = lengths.max(axis=0)
    thin = np.flatnonzero(np.abs(doubled_area) <= 1.5 * longest)
    counts = longest.take(thin).astype(np.intp) + 1
    edge = np.where(lengths[0] == longest, 0, np.where(lengths[1] == longest, 1, 2)).take(thin)
    fractions = (_enumerate_steps(counts) + 0.5) / counts.repeat(counts)
    texels = []
    for values, size in (y, height), (x, width):
        start, end, apex = (values[(edge + offset) % 3, thin] for offset in range(3))
        points = start.repeat(counts) + (end - start).repeat(counts) * fractions
        points = np.where(counts.repeat(counts) > 1, points, ((start + end + apex) / 3).repeat(counts))
        texels.append(points.clip(0, size - 1).astype(np.intp))
    is_touched[*texels] = True


def _enumerate_steps(counts: Array) -> Array:
    """Returns 0 to count − 1 for each of `counts`, concatenated, as float32."""
    return (np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts)).astype(np.float32)


def _plan_padding(is_used: Mask) -> LevelPadding:
    """Grows the charts by `_RING_COUNT` texels, across the image's edges too."""
    height, width = is_used.shape
    is_filled, copies = np.array(is_used, order="C"), []
    for row_step, column_step in ((0, 1), (0, -1), (1, 0), (-1, 0)) * _RING_COUNT:
        targets = np.flatnonzero(np.roll(is_filled, (row_step, column_step), (0, 1)) > is_filled)
        is_filled.ravel()[targets] = True
        rows, columns = np.divmod(targets.astype(np.int32), width)
        sources = ((rows - row_step) % height + 1) * (width + 2) + (columns - column_step) % width + 1
        copies.append(((rows + 1) * (width + 2) + columns + 1, sources))
    return LevelPadding(copies, ~is_filled)


def _downsample_mask(mask: Mask) -> Mask:
    """Halves the rows, rounding down. A row is set where any that it replaces is."""
    if len(mask) == 1:
        return mask
    halved = mask[0 : len(mask) - 1 : 2] | mask[1::2]
    halved[-1] |= mask[-1]
    return halved
