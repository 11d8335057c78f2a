"""The bounds of the transformed vertices, for clip planes and framing."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl.render_graph.draw_layout import DrawLayout, InstanceBatch
from ndotl.scene.outliers import MIN_VERTEX_COUNT, find_inliers, may_have_outliers, sample_rows
from ndotl.scene.scene import Instances
from ndotl.scene.view import ORIGIN, SceneBounds

type Floats = NDArray[np.floating]

_MIN_OBJECT_SIZE = 0.25  # as a fraction of the scene's; a smaller object's outliers hardly move the camera
_MAX_OBJECT_COUNT = 8  # searched for outliers, largest first


def compute_extent(instances: Instances, layout: DrawLayout, vertices: Floats, boxes: Floats) -> SceneBounds:
    """`vertices` and each draw's `boxes` are relative to the floating origin, and the result is not."""

    def add_origin(points: Floats) -> Floats:
        return points if instances.origin == ORIGIN else points + np.array(instances.origin)

    @cache
    def compute_inlier_extent() -> SceneBounds | None:
        points = _find_inlier_points(instances, layout, vertices, boxes)
        return None if points is None else SceneBounds.from_points(add_origin(points))

    points = vertices[: layout.vertex_count, :3]
    if np.isnan(boxes).all():
        return SceneBounds(ORIGIN, ORIGIN, points[:0])
    if any(len(batch.assembly.anchors) for batch in layout.batches):  # billboards' vertices move with the camera
        points = np.concatenate([_get_positions(vertices, batch).reshape(-1, 3) for batch in layout.batches])
    lowest, highest = np.fmin.reduce(boxes[:, 0]), np.fmax.reduce(boxes[:, 1])
    scene_box = np.array([lowest, highest])
    low, high = add_origin(scene_box).tolist()
    return SceneBounds(tuple(low), tuple(high), add_origin(points), compute_inlier_extent)


def _get_positions(vertices: Floats, batch: InstanceBatch) -> Floats:
    """(draws, V, 3), without the vertices of billboards."""
    return batch.get_instance_rows(vertices)[:, : len(batch.source.positions), :3]


def _find_inlier_points(instances: Instances, layout: DrawLayout, vertices: Floats, boxes: Floats) -> Floats | None:
    """None if every vertex is an inlier. Each object is judged alone, so none is ever left out whole."""
    owners = instances.objects[layout.instances]
    object_boxes = np.full((owners.max() + 1, 2, 3), np.nan)
    np.fmin.at(object_boxes[:, 0], owners, boxes[:, 0])
    np.fmax.at(object_boxes[:, 1], owners, boxes[:, 1])
    lows, highs = object_boxes[:, 0], object_boxes[:, 1]
    sizes = (highs - lows).max(axis=1)
    sizes = np.nan_to_num(sizes)
    scene_low, scene_high = np.fmin.reduce(lows), np.fmax.reduce(highs)
    scene_size = (scene_high - scene_low).max()
    largest = np.argsort(-sizes)[:_MAX_OBJECT_COUNT]

    inliers: dict[int, Floats] = {}
    for owner in largest[sizes[largest] > _MIN_OBJECT_SIZE * scene_size].tolist():
        starts = layout.vertex_starts[owners == owner].tolist()
        batches = [layout.batches[index] for index in layout.find_batches(starts)]
        counts = [len(batch.source.positions) for batch in batches]
        parts = [vertices[start : start + count, :3] for start, count in zip(starts, counts, strict=True)]
        positions = parts[0] if len(parts) == 1 else np.concatenate(parts)
        if len(positions) >= MIN_VERTEX_COUNT and may_have_outliers(sample_rows(positions), sizes[owner]):
            mask = find_inliers(positions, *_join_primitives(batches))
            if mask.sum() < np.isfinite(positions[:, 0]).sum():
                inliers[owner] = positions[mask]
    if not inliers:
        return None
    others = (_get_positions(vertices, batch)[~np.isin(owners[batch.draws], list(inliers))] for batch in layout.batches)
    points = np.concatenate([*inliers.values(), *(each.reshape(-1, 3) for each in others)])
    return points[np.isfinite(points[:, 0])]


def _join_primitives(batches: list[InstanceBatch]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The triangles and lines of these batches' meshes, indexing their concatenated vertices."""
    meshes = [batch.source for batch in batches]
    offsets = np.cumsum([0, *(len(mesh.positions) for mesh in meshes[:-1])]).tolist()
    triangles = [mesh.triangles + offset for mesh, offset in zip(meshes, offsets, strict=True)]
    lines = [mesh.lines + offset for mesh, offset in zip(meshes, offsets, strict=True)]
    return np.concatenate(triangles), np.concatenate(lines)
