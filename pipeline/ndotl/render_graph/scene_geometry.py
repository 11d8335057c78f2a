"""The scene's geometry in world space, cached between frames and updated where it changes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.deformation import Deformation
from ndotl.programs.billboard import BillboardProgram
from ndotl.programs.camera import CameraUniforms, get_placeholder_camera
from ndotl.programs.triangle import VARYING_ROW, GeometryBuffers
from ndotl.programs.vertex import VertexProgram, get_vertex_inputs, pack_transforms
from ndotl.raster.coverage import BILLBOARD, MIRRORED, TAG_BITS
from ndotl.render_graph.decals import DecalInputs, Decals, update_decals
from ndotl.render_graph.draw_layout import DrawLayout, InstanceBatch
from ndotl.render_graph.extent import compute_extent
from ndotl.render_graph.interfaces import Backend
from ndotl.scene.caches import IdentityMemoizer
from ndotl.scene.scene import Instances, Scene
from ndotl.scene.view import ORIGIN, SceneBounds, Vector
from ndotl.stages.assembly import Assembly
from ndotl.stages.selection import Receivers


@dataclass(frozen=True, eq=False)
class SceneGeometry:
    """Valid until the next SceneGeometry is built from it, which reuses its buffers."""

    instances: Instances
    layout: DrawLayout
    buffers: GeometryBuffers
    transforms: NDArray[np.float32]  # for each instance
    tags: NDArray[np.int32]  # for each draw
    boxes: NDArray[np.float32]  # (D, 2, 3) each draw's lowest and highest corner; NaN if it has no finite vertex
    camera: CameraUniforms  # that the vertex stages ran with: a placeholder, until `apply_camera`
    time: float
    has_final_camera: bool = False
    framing_boxes: NDArray[np.float32] | None = None  # `boxes` before `apply_camera`, if that changed them
    decals: Decals | None = None  # None only while it is built

    @cached_property
    def extent(self) -> SceneBounds:
        """Unlike the buffers and boxes, it is not relative to the floating origin."""
        vertices = self.buffers.vertices
        is_overwritten = self.layout.reads_camera and not self.has_final_camera
        return compute_extent(self.instances, self.layout, vertices.copy() if is_overwritten else vertices, self.boxes)

    @cached_property
    def receivers(self) -> Receivers:
        boxes, is_primary = np.zeros((len(self.transforms), 2, 3), np.float32), self.layout.is_primary
        boxes[self.layout.instances[is_primary]] = np.nan_to_num(self.boxes[is_primary])
        return Receivers(boxes[:, 0], boxes[:, 1], self.instances.layers)

    @cached_property
    def billboard_batches(self) -> list[InstanceBatch]:
        return [batch for batch in self.layout.batches if len(batch.assembly.anchors)]

    @cached_property
    def _supports(self) -> dict[InstanceBatch, NDArray[np.int32]]:
        """`BillboardProgram.supports` of the batches that have a line or point on a face."""
        tables, supports = {}, self.decals.supports if self.decals else {}
        for batch in self.billboard_batches:
            if any(draw in supports for draw in batch.draws):
                missing = np.full(batch.assembly.anchors.shape, -1, np.int32)
                faces = np.concatenate([supports.get(draw, missing) for draw in batch.draws])
                has_support = faces[..., None] >= 0
                corners = self.buffers.triangles[faces, :3]
                tables[batch] = np.where(has_support, corners, -1).reshape(-1, 6)
        return tables

    def is_up_to_date(self, scene: Scene, requested_varyings: frozenset[str]) -> bool:
        is_same = self.instances is scene.instances and self.layout.requested_varyings is requested_varyings
        return is_same and (self.time == scene.time or not self.layout.reads_time)

    def apply_camera(self, camera: CameraUniforms, backend: Backend) -> SceneGeometry:
        """Runs the vertex stages that read the camera, and turns the quads of lines and points to face it."""
        geometry, vertices = self, self.buffers.vertices
        if self.layout.reads_camera:
            geometry = replace(
                self, boxes=self.boxes.copy(), camera=camera, has_final_camera=True, framing_boxes=self.boxes
            )
            for batch in self.layout.batches:
                if "camera" in batch.reflection.dependencies:
                    _transform_batch(geometry, batch, 0, len(batch.draws), backend)
        for batch in self.billboard_batches:
            anchors, size = batch.assembly.anchors, len(batch.mesh.positions)
            vertex_range = np.array([batch.first_vertex, size], np.int32)
            options = batch.assembly.offsets, batch.assembly.opposites, batch.assembly.depth_bias or None
            program = BillboardProgram(camera, vertices, vertex_range, anchors, *options)
            if (supports := self._supports.get(batch)) is not None:
                program = replace(program, supports=supports, anchor_count=np.int32(len(anchors)))
            outputs = [vertices[batch.first_vertex + size - len(anchors) :]]
            backend.dispatch_compute(outputs, program, len(anchors), len(batch.draws), size)
        return geometry

    def build_vertex_program(self, batch: InstanceBatch, draws: list[int]) -> VertexProgram:
        """Each input is bound only if the stage reads it."""
        instances, dependencies = self.layout.instances[draws], batch.reflection.dependencies
        deformer, deformations = batch.mesh.deformer, self.instances.deformations
        return VertexProgram(
            stage=batch.stage,
            transforms=self.transforms[instances],
            inputs=get_vertex_inputs(batch.mesh),
            vertex_format=batch.vertex_format,
            varying_width=self.layout.varying_width if batch.vertex_format.varyings else 0,
            sizes=self.instances.sizes[instances] if "size" in dependencies else None,
            camera=self.camera if dependencies & {"time", "camera"} else None,
            properties=batch.properties,
            applies_clip_position=self.has_final_camera and "clip_position" in batch.reflection.outputs,
            deformer=deformer,
            deformation=Deformation.concatenate([deformations[index] for index in instances.tolist()])
            if deformer
            else None,
        )


class GeometryCache:
    """Holds the latest SceneGeometry, and rebuilds only what a scene changes."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._geometry: SceneGeometry | None = None
        self._get_layout = IdentityMemoizer(DrawLayout, key=_get_layout_key)

    def get_current(self, scene: Scene, requested_varyings: frozenset[str]) -> SceneGeometry | None:
        """None if `update` is needed."""
        geometry = self._geometry
        return geometry if geometry and geometry.is_up_to_date(scene, requested_varyings) else None

    def update(self, scene: Scene, requested_varyings: frozenset[str]) -> SceneGeometry:
        old, instances = self._geometry, scene.instances
        self._geometry = None  # its buffers are invalid if the build fails halfway
        layout = self._get_layout(instances, requested_varyings, old.layout if old else None)
        if old and _has_same_matrices(old.instances, instances):  # as when only skins or morph targets move
            transforms = old.transforms
        else:
            transforms = _pack_rebased_transforms(instances.matrices, instances.origin)
        self._geometry = _build_scene_geometry(scene, layout, transforms, old, self._backend)
        return self._geometry


def _has_same_matrices(a: Instances, b: Instances) -> bool:
    return a.origin == b.origin and (a.matrices is b.matrices or np.array_equal(a.matrices, b.matrices))


def _has_same_ids(a: Instances, b: Instances) -> bool:
    return a.ids is b.ids and a.first_triangle_ids is b.first_triangle_ids


def _get_layout_key(instances: Instances, requested_varyings: frozenset[str], previous: Any) -> tuple[Any, ...]:
    return instances.meshes, instances.material_instances, instances.objects, requested_varyings


def _build_scene_geometry(
    scene: Scene, layout: DrawLayout, transforms: NDArray[np.float32], old: SceneGeometry | None, backend: Backend
) -> SceneGeometry:
    instances = scene.instances
    if old and not _has_same_topology(old.layout, layout):
        old = None
    if old and old.layout is layout and old.transforms is transforms and _has_same_ids(old.instances, instances):
        tags, buffers = old.tags, old.buffers
    else:
        tags = _compute_tags(layout, transforms)
        buffers = _build_buffers(instances, layout, tags, old)
    boxes = old.boxes.copy() if old else np.empty((len(tags), 2, 3), np.float32)
    camera = (
        old.camera if old and not (layout.reads_time or layout.reads_camera) else get_placeholder_camera(scene.time)
    )
    geometry = SceneGeometry(instances, layout, buffers, transforms, tags, boxes, camera, scene.time)
    has_moved = np.zeros(len(tags), bool)
    for batch, first, end in _find_dirty_ranges(geometry, old):
        _transform_batch(geometry, batch, first, end, backend)
        has_moved[batch.draws[first:end]] = True
    geometry = _add_decals(geometry, old, has_moved)
    _update_sort_points(geometry)
    materials = (key.material for key in layout.batch_keys)
    if layout.has_fragment_programs or any(each.thickness is not None or each.transmits_light for each in materials):
        buffers.transforms[:, :23] = np.hstack([transforms, instances.sizes])[layout.instances]
    if layout.reads_camera:
        _ = geometry.extent  # before `apply_camera` overwrites the vertices
    return geometry


def _add_decals(geometry: SceneGeometry, old: SceneGeometry | None, has_moved: NDArray[np.bool_]) -> SceneGeometry:
    layout, buffers = geometry.layout, geometry.buffers
    inputs = DecalInputs(layout, buffers, geometry.boxes, geometry.instances.objects[layout.instances])
    decals = update_decals(
        inputs, old.decals if old and old.buffers.triangles is buffers.triangles else None, has_moved
    )
    if (spacing := decals.compute_layer_spacing(geometry.boxes)) != buffers.layer_spacing:
        buffers = replace(buffers, layer_spacing=spacing)
    return replace(geometry, buffers=buffers, decals=decals)


def _update_sort_points(geometry: SceneGeometry) -> None:
    draws, sort_points = geometry.layout.object_sorted_draws, geometry.buffers.sort_points
    sort_points[:] = 0
    if len(draws):
        owners = geometry.instances.objects[geometry.layout.instances[draws]]
        bounds = np.full((2, owners.max() + 1, 3), np.nan, np.float32)
        np.fmin.at(bounds[0], owners, geometry.boxes[draws, 0])
        np.fmax.at(bounds[1], owners, geometry.boxes[draws, 1])
        sort_points[draws, :3], sort_points[draws, 3] = np.nan_to_num(bounds.mean(axis=0))[owners], 1


def _pack_rebased_transforms(matrices: NDArray[np.float64], origin: Vector) -> NDArray[np.float32]:
    if origin != ORIGIN:
        matrices = matrices.copy()
        matrices[:, :3, 3] -= origin
    return pack_transforms(matrices)


def _compute_tags(layout: DrawLayout, transforms: NDArray[np.float32]) -> NDArray[np.int32]:
    draws = np.arange(len(layout.instances), dtype=np.int32)
    mirrored = np.where(transforms[layout.instances, -1] < 0, MIRRORED, 0).astype(np.int32)
    return draws << TAG_BITS | layout.cull_flags | mirrored


def _build_buffers(
    instances: Instances, layout: DrawLayout, tags: NDArray[np.int32], old: SceneGeometry | None
) -> GeometryBuffers:
    """Reuses those of `old` that are still valid. `_transform_batch` fills the vertices."""
    triangles = old.buffers.triangles if old and np.array_equal(old.tags, tags) else _build_index_buffer(layout, tags)
    first_ids = instances.first_triangle_ids[layout.instances] - layout.triangle_starts[:-1]
    draws = np.zeros((max(len(tags), 1), 4), np.int32)
    draws[: len(tags), :3] = np.stack([layout.instances, instances.ids[layout.instances], first_ids], axis=1)
    if old and triangles is old.buffers.triangles and np.array_equal(draws, old.buffers.draws):
        return old.buffers
    if old:
        return replace(old.buffers, triangles=triangles, draws=draws)
    varying_rows = layout.varying_width // VARYING_ROW
    vertices = np.zeros((max(layout.vertex_count, 1), 8), np.float32)
    varyings = np.zeros((max(layout.vertex_count * varying_rows, 1), VARYING_ROW), np.float32)
    sort_points, transforms = np.zeros(draws.shape, np.float32), np.zeros((len(draws), 24), np.float32)
    return GeometryBuffers(vertices, varyings, np.int32(varying_rows), triangles, draws, sort_points, transforms)


def _find_dirty_ranges(geometry: SceneGeometry, old: SceneGeometry | None) -> Iterator[tuple[InstanceBatch, int, int]]:
    """The batches whose vertex stage must run, each with the range of its draws that changed."""
    layout = geometry.layout
    if old is None:
        yield from ((batch, 0, len(batch.draws)) for batch in layout.batches)
        return
    has_moved = (geometry.transforms[layout.instances] != old.transforms[old.layout.instances]).any(axis=1)
    if deformations := geometry.instances.deformations:
        previous, is_deformed = old.instances.deformations, np.zeros(len(geometry.transforms), bool)
        for index, deformation in deformations.items():
            is_deformed[index] = index not in previous or not deformation.has_same_values(previous[index])
        has_moved |= is_deformed[layout.instances] | (layout.instances != old.layout.instances)
    for batch, old_batch in zip(layout.batches, old.layout.batches, strict=True):
        dependencies = batch.reflection.dependencies | old_batch.reflection.dependencies
        is_same = batch.source is old_batch.source and batch.stage is old_batch.stage
        if (
            not (is_same and batch.properties is old_batch.properties)
            or "camera" in dependencies
            or ("time" in dependencies and geometry.time != old.time)
        ):
            yield batch, 0, len(batch.draws)
        elif len(changed := has_moved[batch.draws].nonzero()[0]):
            yield batch, int(changed[0]), int(changed[-1]) + 1


def _has_same_topology(a: DrawLayout, b: DrawLayout) -> bool:
    def get_topology(layout: DrawLayout) -> list[Any]:
        return [(batch.assembly, batch.vertex_format, batch.draws) for batch in layout.batches]

    return a is b or get_topology(a) == get_topology(b)


def _transform_batch(geometry: SceneGeometry, batch: InstanceBatch, first: int, end: int, backend: Backend) -> None:
    """Runs the vertex stage for some of a batch's draws."""
    size, draws, buffers = len(batch.mesh.positions), batch.draws[first:end], [geometry.buffers.vertices]
    if batch.vertex_format.varyings:
        buffers.append(geometry.buffers.varyings.reshape(-1, geometry.layout.varying_width))
    outputs = [buffer[batch.first_vertex + first * size :] for buffer in buffers]
    backend.dispatch_compute(outputs, geometry.build_vertex_program(batch, draws), size, len(draws), size)
    rows = batch.get_instance_rows(geometry.buffers.vertices)[first:end]
    if len(batch.unused_vertices):
        rows[:, batch.unused_vertices, :3] = np.nan  # which bounds and framing ignore
    for side, reduction in enumerate((np.fmin, np.fmax)):
        geometry.boxes[draws, side] = _reduce_vertices(reduction, rows)[:, :3]


def _reduce_vertices(reduction: np.ufunc, rows: Any) -> Any:
    """Reduces each instance's vertices. NumPy is fastest on long rows, so 64 vertices are reduced per row first."""
    count, size, width = rows.shape
    aligned = size // 64 * 64
    if size >= 512:
        folded = reduction.reduce(rows[:, :aligned].reshape(count, -1, 64 * width), axis=1).reshape(count, 64, width)
        rows = np.concatenate([folded, rows[:, aligned:]], axis=1)
    while (size := rows.shape[1]) > 1:
        rows = reduction(rows[:, : (size + 1) // 2], rows[:, size // 2 :])
    return rows[:, 0]


def _build_index_buffer(layout: DrawLayout, tags: NDArray[np.int32]) -> NDArray[np.int32]:
    vertices = {batch.assembly: len(batch.source.positions) for batch in layout.batches}

    @cache
    def build_template(assembly: Assembly) -> Any:
        flags = (assembly.triangles[:, :1] >= vertices[assembly]) * np.int32(BILLBOARD)
        return np.concatenate([assembly.triangles, flags], axis=1, dtype=np.int32)

    table = np.zeros((max(layout.triangle_starts[-1], 1), 4), np.int32)
    offsets = np.stack([layout.vertex_starts] * 3 + [tags], axis=1)
    for assembly, start, offset in zip(layout.assemblies, layout.triangle_starts.tolist(), offsets, strict=False):
        rows = table[start : start + len(assembly.triangles)]
        template = build_template(assembly)
        np.add(template, offset, out=rows)
    return table
