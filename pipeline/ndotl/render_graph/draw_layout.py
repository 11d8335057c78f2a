"""Assigns each draw its ranges in the geometry buffers. A draw is one pass group of one instance."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ndotl import limits
from ndotl.assets.material import Material
from ndotl.assets.mesh import Mesh
from ndotl.assets.model_textures import specialize_material
from ndotl.errors import Error
from ndotl.programs.triangle import VertexFormat
from ndotl.programs.vertex import VertexReflection, reflect_vertex_stage
from ndotl.raster.coverage import CULL_BACK, CULL_FRONT
from ndotl.render_graph.pass_groups import PassGroup, group_passes
from ndotl.scene.scene import Instances, MaterialInstance
from ndotl.stages.assembly import Assembly
from ndotl.stages.calls import StageError, call_stage, format_stage_location, overrides_method
from ndotl.stages.kinds import Program, Raster, Vertex

Indices = NDArray[np.int32]

_CULL_FLAGS: dict[str | None, int] = {"back": CULL_BACK, "front": CULL_FRONT, "none": 0}


@dataclass(eq=False)
class InstanceBatch:
    """The draws of one mesh under one vertex stage. Their vertices are contiguous in the buffers."""

    source: Mesh
    stage: Vertex | Program
    assembly: Assembly
    mesh: Mesh  # with the vertices of its line and point quads appended
    vertex_format: VertexFormat
    reflection: VertexReflection
    properties: dict[str, Any] | None  # the material's, if the stage reads them
    unused_vertices: NDArray[np.intp]
    draws: list[int] = field(default_factory=list)
    first_vertex: int = 0

    def get_instance_rows(self, vertices: Any) -> Any:
        """The batch's rows of a vertex buffer, as a (draws, vertices, columns) view."""
        size = len(self.mesh.positions)
        rows = vertices[self.first_vertex : self.first_vertex + size * len(self.draws)]
        return rows.reshape(-1, size, vertices.shape[1])


class BatchKey(NamedTuple):
    """What draws must share to be shaded together."""

    pass_group: PassGroup
    vertex_format: VertexFormat
    material: Material
    casts_shadows: bool
    receives_shadows: bool

    @property
    def is_shadow_caster(self) -> bool:
        return self.casts_shadows and self.pass_group.casts_shadows

    @property
    def may_discard(self) -> bool:
        state = self.pass_group.state
        has_custom_test = state.has_program_tests or overrides_method(state.raster, Raster, "keep")
        return has_custom_test or state.is_transparent or self.material.alpha != "opaque"


class _Draw(NamedTuple):
    instance: int
    batch: InstanceBatch
    batch_key: BatchKey


class DrawLayout:
    """Draws are in submission order: every object's first pass group, then the second ones, and so on.

    An object that uses stencil, or is sorted whole, has all its draws together.
    """

    def __init__(self, instances: Instances, requested_varyings: frozenset[str], previous: DrawLayout | None) -> None:
        self.requested_varyings = requested_varyings
        self._old_assemblies = previous._assemblies if previous else {}
        self._assemblies: dict[Any, tuple[tuple[Assembly, NDArray[np.intp]], Mesh, Raster]] = {}
        self._batches: dict[tuple[Any, ...], InstanceBatch] = {}
        self._stage_reflections: dict[tuple[Any, ...], VertexReflection] = {}
        draws = self._collect_draws(instances)
        self._old_assemblies = {}
        for index, draw in enumerate(draws):
            draw.batch.draws.append(index)
        key_indices: dict[BatchKey, int] = {}
        self.batches = [batch for batch in self._batches.values() if batch.draws]
        self.assemblies: list[Assembly] = [draw.batch.assembly for draw in draws]
        self.instances: Indices = np.array([draw.instance for draw in draws], np.int32)
        cull_flags = [_CULL_FLAGS[draw.batch_key.pass_group.state.raster.cull] for draw in draws]
        self.cull_flags: Indices = np.array(cull_flags, np.int32)
        indices = [key_indices.setdefault(draw.batch_key, len(key_indices)) for draw in draws]
        self.batch_key_indices: Indices = np.array(indices, np.int32)
        self.batch_keys = list(key_indices)
        pass_groups = [key.pass_group for key in self.batch_keys]
        self.is_primary = np.array([each.is_primary for each in pass_groups], bool)[self.batch_key_indices]
        is_sorted_by_object = np.array([each.is_sorted_by_object for each in pass_groups], bool)
        self.object_sorted_draws = np.flatnonzero(is_sorted_by_object[self.batch_key_indices])
        self.reads = _get_target_names(frozenset().union(*(each.reads for each in pass_groups)))
        self.has_fragment_programs = any(each.state.has_fragment_program for each in pass_groups)
        self.has_blended_stencil = any(each.is_blended_stencil for each in pass_groups)
        self.has_transmission = any(key.material.transmission is not None for key in self.batch_keys)
        self.may_discard = any(key.may_discard for key in self.batch_keys)
        dependencies = {name for batch in self.batches for name in batch.reflection.dependencies}
        self.reads_time, self.reads_camera = "time" in dependencies, "camera" in dependencies
        self.needs_wide_planes = self.reads_camera or self.has_fragment_programs
        self.varying_width = max((batch.vertex_format.width for batch in self.batches), default=0)
        self.triangle_starts = np.cumsum([0, *(len(assembly.triangles) for assembly in self.assemblies)])
        self.vertex_starts: Indices = np.zeros(len(draws), np.int32)
        self.vertex_count = 0
        for batch in self.batches:
            size, batch.first_vertex = len(batch.mesh.positions), self.vertex_count
            self.vertex_count += size * len(batch.draws)
            if max(self.triangle_starts[-1], self.vertex_count // 3) > limits.TRIANGLES:
                raise Error(f"the scene's passes draw more than the limit of {limits.TRIANGLES:,} triangles")
            self.vertex_starts[batch.draws] = range(batch.first_vertex, self.vertex_count, size)

    def find_batches(self, vertices: Any) -> NDArray[np.intp]:
        """The index in `batches` of each vertex's batch."""
        return np.searchsorted([batch.first_vertex for batch in self.batches], vertices, side="right") - 1

    def _collect_draws(self, instances: Instances) -> list[_Draw]:
        get_pass_groups = cache(group_passes)

        @cache
        def plan_draws(mesh: Mesh, instance: MaterialInstance) -> list[tuple[InstanceBatch, BatchKey]]:
            material, shadows = instance.material, (instance.cast_shadows, instance.receive_shadows)
            batches = [(group, self._get_batch(mesh, group, material)) for group in get_pass_groups(instance.passes)]
            if all(_samples_mesh_uvs(group, batch.reflection) for group, batch in batches):
                material = specialize_material(material)
            return [
                (batch, BatchKey(group, batch.vertex_format, material, *shadows))
                for group, batch in batches
                if len(batch.assembly.triangles)
            ]

        def get_order(draw: _Draw) -> tuple[int, int, int]:
            group = draw.batch_key.pass_group
            is_contiguous = group.uses_stencil or group.is_sorted_by_object
            return 0 if is_contiguous else group.order, objects[draw.instance], group.order

        objects, pairs = instances.objects.tolist(), zip(instances.meshes, instances.material_instances, strict=True)
        draws = [_Draw(index, *draw) for index, pair in enumerate(pairs) for draw in plan_draws(*pair)]
        return sorted(draws, key=get_order)

    def _get_batch(self, mesh: Mesh, group: PassGroup, material: Material) -> InstanceBatch:
        stage, (assembly, unused_vertices) = group.state.vertex_stage, self._get_assembly(mesh, group.state.raster)
        widths = tuple((name, array.shape[1]) for name, array in mesh.attributes.items())
        reflection_key = id(stage), widths, material if material.properties else None
        if reflection_key not in self._stage_reflections:
            self._stage_reflections[reflection_key] = reflect_vertex_stage(stage, mesh, material.properties)
        reflection = self._stage_reflections[reflection_key]
        properties = material.properties if "properties" in reflection.dependencies else None
        key = mesh, id(stage), assembly, id(properties)
        if key not in self._batches:
            vertex_format = reflection.build_format(mesh, self.requested_varyings)
            vertex_format = replace(vertex_format, has_billboards=len(assembly.anchors) > 0)
            extended = _append_billboard_vertices(mesh, assembly)
            self._batches[key] = InstanceBatch(
                mesh, stage, assembly, extended, vertex_format, reflection, properties, unused_vertices
            )
        return self._batches[key]

    def _get_assembly(self, mesh: Mesh, raster: Raster) -> tuple[Assembly, NDArray[np.intp]]:
        is_custom = overrides_method(raster, Raster, "assemble")
        billboard_key = (id(mesh.lines), id(mesh.points)) if len(mesh.lines) or len(mesh.points) else None
        key = (id(mesh), id(raster)) if is_custom else (id(mesh.triangles), len(mesh.positions), billboard_key)
        if key not in self._assemblies:
            # Referencing the mesh and the stage keeps their ids from being reused.
            entry = self._old_assemblies.get(key) or (_assemble_primitives(mesh, raster, is_custom), mesh, raster)
            self._assemblies[key] = entry
        return self._assemblies[key][0]


def _assemble_primitives(mesh: Mesh, raster: Raster, is_custom: bool) -> tuple[Assembly, NDArray[np.intp]]:
    """The assembly, and the indices of the vertices that it does not reference."""
    assembly = call_stage(raster, "assemble", mesh)
    if is_custom and not (isinstance(assembly, Assembly) and assembly.has_valid_indices(len(mesh.positions))):
        location = format_stage_location(raster, "assemble")
        raise StageError(f"{location}: expected an Assembly with vertex indices in [0, {len(mesh.positions)})")
    is_used = np.zeros(len(mesh.positions) + len(assembly.anchors), bool)
    is_used[assembly.triangles.ravel()] = is_used[assembly.anchors.ravel()] = True
    return assembly, np.flatnonzero(~is_used)


def _append_billboard_vertices(mesh: Mesh, assembly: Assembly) -> Mesh:
    if not len(assembly.anchors):
        return mesh
    order = np.concatenate([np.arange(len(mesh.positions)), assembly.anchors[:, 0]])
    arrays = {name: getattr(mesh, name) for name in ("positions", "normals", "uvs", "uvs1", "colors", "tangents")}
    attributes = {name: array.take(order, axis=0) for name, array in mesh.attributes.items()}
    extended = {name: array.take(order, axis=0) for name, array in arrays.items() if array is not None}
    return replace(mesh, **extended, attributes=attributes)


def _samples_mesh_uvs(group: PassGroup, reflection: VertexReflection) -> bool:
    """Whether the group's stages read the material's maps only where the mesh's own UVs point."""
    is_standard = all(each.has_standard_surface for each in group.passes)
    return is_standard and reflection.outputs.keys().isdisjoint(("uv", "uv1"))


@cache
def _get_target_names(names: frozenset[str]) -> tuple[str, ...]:
    """The same tuple for the same names, so that the render graph is not built again."""
    return tuple(sorted(names))
