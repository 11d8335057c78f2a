"""Orders the faces that overlap in one plane, and finds the faces that lines and points lie on.

Vertex snapping gives each triangle its own depth error, so depth alone cannot order them. The results hold under rigid
motion, so after a change only the objects that may share a plane with another are analysed again.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ndotl.meshes import coplanar
from ndotl.meshes.box_pairs import find_box_pairs
from ndotl.meshes.grouping import ranges
from ndotl.meshes.normals import dot
from ndotl.programs.triangle import GeometryBuffers
from ndotl.raster.coverage import BILLBOARD, CULL_BACK, CULL_FRONT, LAYER_SHIFT, MAX_LAYER, MIRRORED, TAG_BITS
from ndotl.render_graph.draw_layout import DrawLayout

type Array = NDArray[Any]

MAX_TRIANGLES = 1 << 16  # that are analysed, with a line or point counting as two; the largest draws are left out
_SLACK = 2.0**-17  # of the smaller draw's size: the error of coordinates that were written with six decimals
_MIN_PLANE_SHARE = 1 / 256  # of a draw's area, for a plane to be tracked while the draw moves
_MIN_ASPECT = 1e-5  # a thinner triangle's normal is mostly rounding error
_PLANE_PROJECTION = np.array([[0.62], [0.53], [0.41]], np.float32)  # any direction that models seldom align with


class DecalInputs(NamedTuple):
    layout: DrawLayout
    buffers: GeometryBuffers
    boxes: Array  # (D, 2, 3)
    objects: Array  # for each draw


@dataclass(frozen=True, eq=False)
class Decals:
    """The layers themselves are in the index buffer's tags."""

    layout: DrawLayout
    priorities: Array  # for each draw, from `_get_priorities`
    stacked_draws: Array  # (2, N) the pairs of draws that have overlapping faces
    supports: dict[int, Array]  # by draw, for each quad vertex, two triangles that its line lies on, or −1
    linked_objects: Array  # those with a face or line on another object's face
    planes: Array | None = None  # a triangle in each of a draw's largest planes; None until an object moves

    def compute_layer_spacing(self, boxes: Array) -> float:
        """A world-space distance above the gap between any two stacked faces, or 0 if there are none."""
        if not self.stacked_draws.size:
            return 0.0
        rounding = 2 * coplanar.ROUNDING * np.abs(boxes[self.stacked_draws]).max()
        gap = rounding + _compute_slack(boxes, *self.stacked_draws).max()
        return float(2 ** np.ceil(np.log2(2 * gap)))  # rounded, so that motion seldom changes it


class _Faces:
    """Some triangles of the index buffer, without the degenerate ones."""

    def __init__(self, buffers: GeometryBuffers, ids: Array) -> None:
        rows = buffers.triangles.take(ids, axis=0).T
        corners = np.array([buffers.vertices.take(vertices, axis=0)[:, :3].T for vertices in rows[:3]], order="C")
        vectors = coplanar.compute_area_vectors(corners)
        areas = np.sqrt(dot(vectors, vectors))
        extents = np.abs(corners[1:] - corners[0]).max(axis=(0, 1), initial=0)
        valid = np.flatnonzero((areas > _MIN_ASPECT * extents * extents) & (areas < np.inf))
        self.ids, self.tags, self.areas = ids[valid], rows[3, valid], areas[valid]
        self.corners, self.normals = corners.take(valid, axis=-1), vectors.take(valid, axis=-1) / self.areas
        self.draws = self.tags >> TAG_BITS

    @cached_property
    def box(self) -> tuple[Array, Array]:
        return self.corners.min(axis=0), self.corners.max(axis=0)

    @cached_property
    def sides(self) -> Array:
        """1 where only the side that the normal points to is visible, −1 where only the other is, else 0."""
        return np.sign((self.tags & CULL_BACK) - (self.tags & CULL_FRONT)) * np.where(self.tags & MIRRORED, -1, 1)

    def find_candidates(self, low: Array, high: Array) -> tuple[Array, Array]:
        """Pairs that are nearly coplanar, have overlapping boxes, and are visible from the same side."""
        first, second = coplanar.find_coplanar_boxes(self.corners[0], self.normals, low, high)
        is_visible = dot(self.normals[:, first], self.normals[:, second]) * self.sides[first] * self.sides[second] >= 0
        return first[is_visible], second[is_visible]


@np.errstate(all="ignore")
def update_decals(inputs: DecalInputs, old: Decals | None, has_moved: Array) -> Decals:
    """Writes the layers into the index buffer, which holds those of `old`. `has_moved` has a flag for each draw."""
    priorities = old.priorities if old and old.layout is inputs.layout else _get_priorities(inputs.layout)
    if old is None or not np.array_equal(priorities, old.priorities):
        if old is not None and old.stacked_draws.size:
            inputs.buffers.triangles[:, 3] &= ~(MAX_LAYER << LAYER_SHIFT)
        empty = np.empty(0, np.intp)
        initial = Decals(inputs.layout, priorities, empty.reshape(2, 0), {}, empty)
        return _analyse_draws(inputs, initial, priorities >= 0)
    old = old if old.layout is inputs.layout else replace(old, layout=inputs.layout)
    if not has_moved.any() or inputs.objects.min() == inputs.objects.max():
        return old
    if (planes := old.planes) is None:
        old = replace(old, planes=(planes := _find_largest_planes(_load_faces(inputs, priorities >= 0))))
    if not len(objects := _find_touching_objects(inputs, old, planes, has_moved)):
        return old
    is_selected = np.isin(inputs.objects, np.concatenate([objects, old.linked_objects])) & (priorities >= 0)
    return _analyse_draws(inputs, old, is_selected)


def _get_priorities(layout: DrawLayout) -> Array:
    """A higher one is on top. It is −1 for a draw that is left out, such as one whose pass decides ties itself."""
    values = []
    for key in layout.batch_keys:
        group = key.pass_group
        first = next((each for each in group.sequence if any(each.color_mask)), group.state)
        is_default = first.depth_test == "less_equal" and not (any(first.depth_offset) or group.uses_stencil)
        values.append(2 * max(first.queue, 0) + (key.material.alpha != "opaque") if is_default else -1)
    priorities = np.array(values, np.int64)[layout.batch_key_indices]
    for batch in layout.batches:
        if "camera" in batch.reflection.dependencies:
            priorities[batch.draws] = -1
    counts = np.diff(layout.triangle_starts) * (priorities >= 0)
    ordered = np.sort(counts)
    if len(excess := ordered[np.cumsum(ordered) > MAX_TRIANGLES]):
        priorities[counts >= excess[0]] = -1
    return priorities


def _find_touching_objects(inputs: DecalInputs, old: Decals, planes: Array, has_moved: Array) -> Array:
    """The objects whose contact with another may have changed."""
    layout, buffers, boxes, objects = inputs
    found = [np.intersect1d(old.linked_objects, objects[has_moved]) if len(old.linked_objects) else objects[:0]]
    pairs = []
    plane_draws = buffers.triangles[planes, 3] >> TAG_BITS
    moved_draws = plane_draws[has_moved[plane_draws]]
    if len(moved_boxes := boxes[moved_draws]):
        low, high = moved_boxes[:, 0].min(axis=0), moved_boxes[:, 1].max(axis=0)
        margin = 1e-3 * (high - low).max() + 4 * coplanar.ROUNDING * np.abs(high)
        is_near = ((boxes[:, 0] <= high + margin) & (boxes[:, 1] >= low - margin)).all(axis=1)
        faces = _Faces(buffers, planes[is_near[plane_draws]])
        if len(faces.ids) and _share_a_plane(faces, objects[faces.draws]):
            pairs.append(faces.draws[np.array(faces.find_candidates(*boxes[faces.draws].transpose(1, 2, 0)))])
    if line_draws := _list_line_draws(layout, old.priorities >= 0):
        margin = 4 * coplanar.ROUNDING * np.nanmax(np.abs(boxes), initial=1e-30)
        draws = np.concatenate([line_draws, np.flatnonzero(old.priorities >= 0)])
        low, high = np.nan_to_num(boxes[draws]).transpose(1, 2, 0)
        is_line = np.arange(len(draws)) < len(line_draws)
        pairs.append(draws[np.array(find_box_pairs(low - margin, high + margin, np.zeros_like(draws), is_line))])
    for pair in pairs:
        found.append(objects[pair[:, (objects[pair[0]] != objects[pair[1]]) & has_moved[pair].any(axis=0)]].ravel())
    return np.concatenate(found)


def _share_a_plane(faces: _Faces, owners: Array) -> bool:
    """Whether two owners' faces may be coplanar and visible from one side: a fast test before the search."""
    points = faces.corners[0]
    values = dot(faces.normals, points / (np.abs(points).max() + 1e-30) + _PLANE_PROJECTION)
    values = np.concatenate([values[faces.sides >= 0], -values[faces.sides <= 0]])
    order = np.argsort(values)
    values, owners = values[order], np.concatenate([owners[faces.sides >= 0], owners[faces.sides <= 0]])[order]
    return bool(((values[1:] - values[:-1] < 1e-3) & (owners[1:] != owners[:-1])).any())


def _analyse_draws(inputs: DecalInputs, old: Decals, is_selected: Array) -> Decals:
    """Replaces what `old` says of the selected draws."""
    layout, buffers, _, objects = inputs
    starts, counts = layout.triangle_starts[:-1], np.diff(layout.triangle_starts)
    tags = buffers.triangles[:, 3]
    if old.stacked_draws.size:
        tags[ranges(starts[is_selected], counts[is_selected])] &= ~(MAX_LAYER << LAYER_SHIFT)
    faces = _load_faces(inputs, is_selected)
    supports = {draw: rows for draw, rows in old.supports.items() if not is_selected[draw]}
    first_draws = old.stacked_draws[0]
    is_retained = ~is_selected[first_draws]
    stacked_draws = old.stacked_draws[:, is_retained]
    if not len(faces.ids):
        return replace(old, stacked_draws=stacked_draws, supports=supports)

    lower, upper = _find_stacked_faces(inputs, faces, old.priorities)
    contacts = [np.array([faces.draws[lower], faces.draws[upper]])]
    if len(lower):
        tags[faces.ids] |= _assign_layers(len(faces.ids), lower, upper) << LAYER_SHIFT
        stacked_draws = np.hstack([stacked_draws, np.divmod(np.unique(contacts[0].T @ [len(starts), 1]), len(starts))])
        _copy_layers_to_other_passes(layout, tags, np.unique(faces.draws[upper]))
    if line_draws := _list_line_draws(layout, is_selected):
        for draw, rows in zip(line_draws, _find_supports(inputs, faces, line_draws), strict=True):
            if len(triangles := rows[rows >= 0]):
                supports[draw] = rows
                contacts.append(np.array(np.broadcast_arrays(draw, tags[triangles] >> TAG_BITS)))
    owners = objects[np.hstack(contacts)]
    linked_objects = np.unique(owners[:, owners[0] != owners[1]])
    return Decals(layout, old.priorities, stacked_draws, supports, linked_objects, old.planes)


def _load_faces(inputs: DecalInputs, is_selected: Array) -> _Faces:
    """The triangles of the selected draws' first passes."""
    starts, draws = inputs.layout.triangle_starts, np.flatnonzero(is_selected & inputs.layout.is_primary)
    ids = ranges(starts[draws], starts[draws + 1] - starts[draws])
    return _Faces(inputs.buffers, ids[inputs.buffers.triangles[ids, 3] & BILLBOARD == 0])


def _find_stacked_faces(inputs: DecalInputs, faces: _Faces, priorities: Array) -> tuple[Array, Array]:
    """The lower and the upper face of each overlap. Within one object, the part with less area is on top."""
    first, second = faces.find_candidates(*faces.box)
    # Two blended faces both show in any order, and a bias would reorder a stack of close layers.
    layout = inputs.layout
    is_blended = np.array([key.material.alpha == "blend" for key in layout.batch_keys])[layout.batch_key_indices]
    can_hide = ~(is_blended[faces.draws[first]] & is_blended[faces.draws[second]])
    first, second = first[can_hide], second[can_hide]
    overlaps = coplanar.find_overlaps(faces.corners, faces.normals, first, second)
    first, second = first[overlaps], second[overlaps]
    if not len(first):
        return first, second
    larger, smaller = np.where(faces.areas[first] >= faces.areas[second], (first, second), (second, first))
    slack = _compute_slack(inputs.boxes, faces.draws[first], faces.draws[second])
    is_coplanar = coplanar.lie_in_planes(faces.corners[..., smaller], faces.corners[..., larger], slack)
    first, second = first[is_coplanar], second[is_coplanar]
    area_classes = np.rint(4 * np.log2(np.bincount(faces.draws, faces.areas, len(priorities))) + 0.17)
    ranks = np.argsort(np.lexsort([-area_classes, priorities & 1, inputs.objects, priorities >> 1]))[faces.draws]
    lower, upper = np.where(ranks[first] <= ranks[second], (first, second), (second, first))
    return lower, upper


def _compute_slack(boxes: Array, first: Array, second: Array) -> Array:
    sizes = (boxes[:, 1] - boxes[:, 0]).max(axis=1)
    return _SLACK * np.minimum(sizes[first], sizes[second])


def _assign_layers(count: int, lower: Array, upper: Array) -> Array:
    """Each face's layer is one above the highest under it. Of a deeper stack, the top ones stay apart."""

    def count_chain_lengths(sources: Array, targets: Array) -> Array:
        lengths = np.zeros(count, np.int32)
        for length in range(1, MAX_LAYER + 1):
            lengths[targets] = length
            is_extended = lengths[sources] == length
            sources, targets = sources[is_extended], targets[is_extended]
        return lengths

    return np.minimum(count_chain_lengths(lower, upper), MAX_LAYER - count_chain_lengths(upper, lower))


def _copy_layers_to_other_passes(layout: DrawLayout, tags: Array, primary_draws: Array) -> None:
    """An instance's other passes over the same triangles must get the same depths."""
    primaries = dict(zip(layout.instances[primary_draws].tolist(), primary_draws.tolist(), strict=True))
    starts = layout.triangle_starts
    for draw in np.flatnonzero(~layout.is_primary).tolist():
        primary = primaries.get(int(layout.instances[draw]))
        if primary is not None and layout.assemblies[primary] is layout.assemblies[draw]:
            layers = tags[starts[primary] : starts[primary + 1]] & (MAX_LAYER << LAYER_SHIFT)
            tags[starts[draw] : starts[draw + 1]] |= layers


def _find_largest_planes(faces: _Faces) -> Array:
    if not len(faces.ids):
        return faces.ids
    keys = next(coplanar.hash_planes(faces.corners[0], faces.normals)) | faces.draws.astype(np.int64) << 36
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    members, areas = np.minimum.reduceat(order, starts), np.add.reduceat(faces.areas[order], starts)
    return faces.ids[members[areas >= _MIN_PLANE_SHARE * np.bincount(faces.draws, faces.areas)[faces.draws[members]]]]


def _list_line_draws(layout: DrawLayout, is_selected: Array) -> list[int]:
    """The selected draws with lines or points that have no depth bias of their own."""
    batches = (batch for batch in layout.batches if len(batch.assembly.anchors) and not batch.assembly.depth_bias)
    return [draw for batch in batches for draw in batch.draws if is_selected[draw]]


def _find_supports(inputs: DecalInputs, faces: _Faces, draws: list[int]) -> list[Array]:
    """For each draw's quad vertices, the two faces under its line whose normals differ most, as along a crease."""
    layout = inputs.layout
    segments = [layout.assemblies[draw].anchors[::4] + layout.vertex_starts[draw] for draw in draws]
    counts = [len(each) for each in segments]
    ends = np.nan_to_num(inputs.buffers.vertices[np.concatenate(segments).T, :3].transpose(0, 2, 1))
    low, high = np.hstack([faces.box[0], ends.min(axis=0)]), np.hstack([faces.box[1], ends.max(axis=0)])
    margin = 2 * coplanar.ROUNDING * np.abs(high).max(axis=0) + 1e-3 * (high - low).max(axis=0) + 1e-30
    is_line = np.arange(low.shape[1]) >= len(faces.ids)
    lines, under = find_box_pairs(low - margin, high + margin, np.zeros(len(is_line), np.intp), is_line)
    lines -= len(faces.ids)
    slack = _compute_slack(inputs.boxes, np.repeat(draws, counts)[lines], faces.draws[under])
    is_on_face = coplanar.lie_in_planes(ends[..., lines], faces.corners[..., under], slack)
    lines, under = lines[is_on_face], under[is_on_face]
    supports = np.full((sum(counts), 2), -1, np.intp)
    supports[lines, 0] = under
    first_supports = supports[lines, 0]
    cosines = dot(faces.normals[:, under], faces.normals[:, first_supports])
    order = np.argsort(-np.abs(cosines), kind="stable")
    supports[lines[order], 1] = under[order]
    triangles = np.where(supports >= 0, faces.ids[supports], -1).astype(np.int32)
    return [rows.repeat(4, axis=0) for rows in np.split(triangles, np.cumsum(counts)[:-1])]
