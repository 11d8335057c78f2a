"""Updates a hierarchy's boxes in place after its vertices move, which is faster than building it again."""

from itertools import pairwise, starmap
from typing import Any

import numpy as np

from ndotl.bvh.construction import WIDTH, Hierarchy, build_hierarchy

_MAX_COST_GROWTH = 1.5  # since the last build; beyond it, the slower rays cost more than a build
_CHUNK_LEAVES = 1 << 12  # keeps temporary arrays in the cache


class HierarchyCache:
    """Holds the latest hierarchy, which is valid until the next `update_hierarchy`."""

    def __init__(self) -> None:
        self._entry: tuple[Hierarchy, Any, float | None] | None = None  # with its tags, and its cost when built

    def update_hierarchy(self, vertices: Any, triangles: Any, tags: Any, index_shift: int) -> Hierarchy:
        """Gives the same hits as `build_hierarchy`."""
        entry, self._entry = self._entry, None  # an interrupted refit leaves no entry
        if entry and len(tags) and np.array_equal(tags, entry[1]):
            built_cost = entry[2] or _estimate_cost(entry[0].nodes)
            if _refit_hierarchy(entry[0], vertices, triangles, len(tags), index_shift, built_cost * _MAX_COST_GROWTH):
                self._entry = entry[0], tags, built_cost
                return entry[0]
        del entry  # frees the old tables before the build
        self._entry = build_hierarchy(vertices, triangles, tags, index_shift), tags, None
        return self._entry[0]


def _refit_hierarchy(
    hierarchy: Hierarchy, vertices: Any, triangles: Any, triangle_count: int, index_shift: int, max_cost: float
) -> bool:
    """False if it must be built again: it exceeds `max_cost`, or a vertex was or is not finite."""
    nodes, links, leaves = hierarchy
    tags = leaves.view(np.int32)[:, 9]
    if np.count_nonzero(tags) != triangle_count:
        return False
    boxes = np.empty((len(nodes) + len(leaves) + 1, 3, 2), np.float32)  # of each node, each leaf and an unused child
    leaf_boxes, boxes[-1] = boxes[len(nodes) : -1], (np.inf, -np.inf)
    for start in range(0, len(leaves), _CHUNK_LEAVES):
        rows = slice(start, start + _CHUNK_LEAVES)
        lane_tags = np.where(tags[rows] != 0, tags[rows], tags[rows, :1]).T
        indices = triangles.take(lane_tags >> index_shift, axis=0)[..., :3].transpose(2, 0, 1)
        corners = vertices.take(indices, axis=0)  # (3, WIDTH, leaves, vertex width)
        leaves[rows, :9].reshape(-1, 3, 3, WIDTH)[:] = corners[..., :3].transpose(2, 0, 3, 1)
        leaf_boxes[rows, :, 0] = corners.min(axis=(0, 1))[:, :3]
        leaf_boxes[rows, :, 1] = corners.max(axis=(0, 1))[:, :3]
    if not np.isfinite(leaf_boxes).all():
        return False
    slots = np.arange(WIDTH)
    children = np.where(slots < links[:, 3:], links[:, :1], links[:, 1:2] + len(nodes)) + slots
    children[nodes[:, 0, 0] == np.inf] = -1
    level_starts = [0, 1]
    while level_starts[-1] < len(nodes):
        level_starts.append(1 + int(links[: level_starts[-1], 3].sum()))
    for level in reversed(list(starmap(slice, pairwise(level_starts)))):
        child_boxes = boxes.take(children[level].T, axis=0)
        nodes[level] = child_boxes.transpose(1, 2, 3, 0)
        boxes[level, :, 0], boxes[level, :, 1] = child_boxes.min(axis=0)[..., 0], child_boxes.max(axis=0)[..., 1]
    return _estimate_cost(nodes) <= max_cost


@np.errstate(all="ignore")
def _estimate_cost(nodes: Any) -> float:
    """The surface area heuristic: the area of all boxes over the scene's. NaN if the scene has no area."""

    def compute_area(extents: Any) -> Any:
        x, y, z = extents.clip(0).astype(float).swapaxes(0, 1)
        return (x * y + (x + y) * z).sum()

    scene_extents = nodes[:1, :, 1].max(axis=-1) - nodes[:1, :, 0].min(axis=-1)
    return float(compute_area(nodes[:, :, 1] - nodes[:, :, 0]) / compute_area(scene_extents))
