"""Projects, clips and culls triangles, many at a time."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ndotl.raster import clipping
from ndotl.raster.coverage import PixelBox, compute_doubled_area, compute_pixel_box, passes_culling
from ndotl.raster.projection import ClipPoint, Projection, ScreenVertex, to_clip, to_screen
from ndotl.render_graph.interfaces import DrawList

_BATCH_SIZE = 1 << 16


class ScreenTriangles(NamedTuple):
    """Triangles, or parts of clipped ones, that may cover a sample."""

    ids: Any
    vertices: list[ScreenVertex]
    box: PixelBox

    def select_rows(self, rows: Any) -> ScreenTriangles:
        vertices = [ScreenVertex(*(part[rows] for part in vertex)) for vertex in self.vertices]
        return ScreenTriangles(self.ids[rows], vertices, PixelBox(*(side[rows] for side in self.box)))


def set_up_triangles(
    draw_list: DrawList, pass_index: int, projection: Projection, viewport: PixelBox, margin: int
) -> list[ScreenTriangles]:
    batches = []
    ranges = [np.arange(first, end, dtype=np.int32) for first, end, owner in draw_list.ranges if owner == pass_index]
    all_ids = np.concatenate([np.empty(0, np.int32), *ranges])
    for start in range(0, len(all_ids), _BATCH_SIZE):
        for ids, vertices in _project_triangles(draw_list, all_ids[start : start + _BATCH_SIZE], projection):
            box = compute_pixel_box(vertices, margin).intersect_box(viewport)
            tags = draw_list.buffers.triangles[ids, 3]
            area = compute_doubled_area(vertices)
            passes = passes_culling(area, tags, projection.handedness, draw_list.is_shadow_pass)
            batches.append(ScreenTriangles(ids, vertices, box).select_rows(passes & box.is_nonempty))
    return batches


def _project_triangles(draw_list: DrawList, ids: Any, projection: Projection) -> list[tuple[Any, list[ScreenVertex]]]:
    buffers = draw_list.buffers
    positions = [buffers.vertices[buffers.triangles[ids, index], :3].T for index in range(3)]
    points = [to_clip(projection, position) for position in positions]
    vertices, insides = zip(*(to_screen(projection, point) for point in points), strict=True)
    is_unclipped = insides[0] & insides[1] & insides[2]
    batches = [(ids[is_unclipped], [ScreenVertex(*(part[is_unclipped] for part in vertex)) for vertex in vertices])]
    if not is_unclipped.all():
        points = list(map(partial(clipping.to_precise_clip, projection), positions, points, insides, strict=True))
        is_clipped = ~is_unclipped & clipping.may_be_visible(projection, points)
        polygons, counts = clip_polygons(projection, np.array(points).transpose(1, 2, 0)[:, is_clipped])
        owner, fan = np.nonzero(np.arange(2, polygons.shape[2]) < counts[:, None])
        fan_points = [ClipPoint(*polygons[:, owner, index].astype(np.float32)) for index in (0, fan + 1, fan + 2)]
        batches.append((ids[is_clipped][owner], [to_screen(projection, point)[0] for point in fan_points]))
    return batches


def clip_polygons(projection: Projection, polygons: Any) -> tuple[Any, Any]:
    """Sutherland and Hodgman's clipping of (3 coordinates, N, vertices) polygons. Also returns their vertex counts."""
    counts = np.full(polygons.shape[1], polygons.shape[2])
    for plane in range(clipping.CLIP_PLANE_COUNT):
        indices = np.arange(polygons.shape[2])
        has_next = indices + 1 < counts[:, None]
        next_indices = np.where(has_next, indices + 1, 0)
        following = np.take_along_axis(polygons, next_indices[None], axis=2)
        a, b = ClipPoint(*polygons), ClipPoint(*following)
        a_distance, b_distance = (clipping.compute_plane_distances(projection, point)[plane] for point in (a, b))
        # Each edge emits its first vertex, if that is inside, and its intersection, if it has one.
        candidates = np.stack([a, clipping.intersect_edge(a, b, a_distance, b_distance)], axis=-1)
        inside, crosses = a_distance >= 0, (a_distance >= 0) != (b_distance >= 0)
        is_vertex = indices < counts[:, None]
        is_emitted = np.stack([inside, crosses], axis=-1)
        is_emitted = is_emitted & is_vertex[..., None]
        is_emitted = is_emitted.reshape(len(counts), 2 * len(indices))
        order = np.argsort(~is_emitted, axis=1, kind="stable")[:, : clipping.MAX_POLYGON_VERTICES]
        polygons = np.take_along_axis(candidates.reshape(3, *is_emitted.shape), order[None], axis=2)
        counts = np.minimum(is_emitted.sum(axis=1), clipping.MAX_POLYGON_VERTICES)
    return polygons, counts
