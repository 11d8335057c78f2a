"""Finds the fragments in a band of rows, and resolves each sample's visibility."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ndotl.backends.numpy.triangle_setup import ScreenTriangles
from ndotl.raster.coverage import (
    DEPTH_EQUAL,
    PIXEL_CENTRE,
    TILE_HEIGHT,
    TILE_WIDTH,
    EdgeFunction,
    PixelBox,
    compute_depth_plane,
    compute_doubled_area,
    compute_edge_functions,
)
from ndotl.raster.projection import SUBPIXELS
from ndotl.render_graph.interfaces import VisibilityPass

INVALID_TRIANGLE = -1
_MAX_CANDIDATE_PIXELS = 1 << 18


class FragmentBatch(NamedTuple):
    sample_indices: Any  # sample · pixels + pixel, within the band
    ids: Any
    reversed_depth: Any
    depth_ddx: Any  # its change from one pixel to the next
    depth_ddy: Any

    def select_rows(self, rows: Any) -> FragmentBatch:
        return FragmentBatch(*(part[rows] for part in self))


def rasterize_triangles(batches: list[ScreenTriangles], band: PixelBox, offsets: Any) -> Iterator[FragmentBatch]:
    """Tests every sample in every triangle's box. `offsets` is (samples, pixels, 2), in subpixels from the centres."""
    for batch in batches:
        batch = batch._replace(box=batch.box.intersect_box(band))
        batch = batch.select_rows(batch.box.is_nonempty)
        sizes = (batch.box.right - batch.box.left + 1).astype(np.int64) * (batch.box.bottom - batch.box.top + 1)
        boundaries = np.flatnonzero(np.diff(np.cumsum(sizes) // _MAX_CANDIDATE_PIXELS)) + 1
        for part in np.split(np.arange(len(sizes)), boundaries):
            yield from _rasterize_batch(batch.select_rows(part), sizes[part], band, offsets)


def _rasterize_batch(batch: ScreenTriangles, sizes: Any, band: PixelBox, offsets: Any) -> Iterator[FragmentBatch]:
    owner = np.repeat(np.arange(len(sizes)), sizes)
    index_in_box = np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
    box_y, box_x = np.divmod(index_in_box, (batch.box.right - batch.box.left + 1)[owner])
    x, y = batch.box.left[owner] + box_x, batch.box.top[owner] + box_y
    pixel = (y - band.top) * (band.right + 1) + x
    area = compute_doubled_area(batch.vertices)
    edges = [EdgeFunction(*(part[owner] for part in edge)) for edge in compute_edge_functions(batch.vertices, area)]
    for sample, offset in enumerate(offsets):
        dx, dy = offset[pixel].T
        position = x * SUBPIXELS + PIXEL_CENTRE + dx, y * SUBPIXELS + PIXEL_CENTRE + dy
        a, b, c = (edge.evaluate_at(*position) for edge in edges)
        inside = np.flatnonzero((a | b | c) >= 0)
        covering = batch.select_rows(owner[inside])
        left, top = x[inside] // TILE_WIDTH * TILE_WIDTH, y[inside] // TILE_HEIGHT * TILE_HEIGHT
        in_tile_x = (x[inside] - left + dx[inside] / SUBPIXELS).astype(np.float32)
        in_tile_y = (y[inside] - top + dy[inside] / SUBPIXELS).astype(np.float32)
        plane = compute_depth_plane(covering.vertices, area[owner[inside]], left, top)
        depth = plane.evaluate_at(in_tile_x, in_tile_y)
        yield FragmentBatch(sample * offsets.shape[1] + pixel[inside], covering.ids, depth, plane.ddx, plane.ddy)


def resolve_nearest(fragments: Iterable[FragmentBatch], depth: Any, visibility_pass: VisibilityPass) -> Any:
    """Each sample's triangle. At equal depth the last drawn wins, or with the test `less` the first."""
    ids, last_wins = np.full(depth.shape, INVALID_TRIANGLE, np.int32), bool(visibility_pass.test & DEPTH_EQUAL)
    losing_id = INVALID_TRIANGLE if last_wins else np.iinfo(np.int32).max
    for batch in fragments:
        old_depth = depth[batch.sample_indices]
        np.fmax.at(depth, batch.sample_indices, batch.reversed_depth)
        ids[batch.sample_indices[batch.reversed_depth > old_depth]] = losing_id
        nearest = batch.select_rows(batch.reversed_depth == depth[batch.sample_indices])
        (np.maximum if last_wins else np.minimum).at(ids, nearest.sample_indices, nearest.ids)
    return ids


def iterate_layers(
    fragments: Iterable[FragmentBatch], get_sort_key: Callable[[FragmentBatch], Any]
) -> Iterator[FragmentBatch]:
    """Each sample's first fragment, then its second, and so on: by sort key, and then by triangle."""
    if not (batches := list(fragments)):
        return
    merged = FragmentBatch(*map(np.concatenate, zip(*batches, strict=True)))
    merged = merged.select_rows(np.lexsort([merged.ids, get_sort_key(merged), merged.sample_indices]))
    rank = np.arange(len(merged.sample_indices)) - np.searchsorted(merged.sample_indices, merged.sample_indices)
    for members in np.split(np.argsort(rank, kind="stable"), np.cumsum(np.bincount(rank))[:-1]):
        yield merged.select_rows(members)
