"""A package's build, as plain arrays, from lib3mf."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ndotl import Error, limits
from ndotl_plugins.readers.text import Array
from ndotl_plugins.readers.three_mf.properties import PropertyTable, read_table
from ndotl_plugins.readers.three_mf.slicers import SlicerProject, Volume

_UNITS = {"MicroMeter": 1e-6, "MilliMeter": 1e-3, "CentiMeter": 1e-2, "Inch": 0.0254, "Foot": 0.3048, "Meter": 1.0}
_MODIFIERS = "modifier, negative and support volumes"


class MeshObject(NamedTuple):
    positions: Array
    triangles: Array
    properties: Array  # (T, 4): a group's resource id, or 0, and each vertex's property id
    default_property: tuple[int, int]
    beams: Array  # (B, 2) vertex indices, if it has no triangles


class Instance(NamedTuple):
    mesh_id: int
    matrix: Array
    triangle_range: tuple[int, int | None]
    color: tuple[int, ...] | None  # where a triangle has no property
    name: str


@dataclass
class Build:
    unit: float
    instances: list[Instance] = field(default_factory=list)
    meshes: dict[int, MeshObject] = field(default_factory=dict)
    tables: dict[int, PropertyTable] = field(default_factory=dict)
    ignored: set[str] = field(default_factory=set)


def read_build(library: Any, package_path: str, project: SlicerProject) -> Build:
    model = library.CreateModel()
    reader = model.QueryReader("3mf")
    reader.SetStrictModeActive(False)
    reader.ReadFromFile(package_path)  # the binding of ReadFromBuffer makes a Python object of every byte
    build = Build(_UNITS[model.GetUnit().name])
    items, node_count = model.GetBuildItems(), 0
    stack: list[tuple[Any, Array, Volume | None]] = []
    while items.MoveNext():
        item = items.GetCurrent()
        stack.append((item.GetObjectResource(), _convert_transform(item.GetObjectTransform()), None))
    stack.reverse()
    while stack:
        source, matrix, volume = stack.pop()
        if (node_count := node_count + 1) > limits.MODEL_PARTS:
            raise Error(f"it has more components than the limit of {limits.MODEL_PARTS:,}")
        key = source.GetModelResourceID() if volume is None else -1  # a component's id may be another file's
        volume = volume or project.objects.get(key, Volume(True, None))
        resource_id = source.GetUniqueResourceID()
        if not volume.is_printed:
            build.ignored.add(_MODIFIERS)
        elif source.IsComponentsObject():
            children = _list_components(model.GetComponentsObjectByID(resource_id), project.components.get(key, []))
            stack += [(child, matrix @ local, own or volume) for child, local, own in children][::-1]
        elif source.IsMeshObject():
            if resource_id not in build.meshes:
                build.meshes[resource_id] = _read_mesh(model, model.GetMeshObjectByID(resource_id), build)
            for triangles, own in project.triangle_ranges.get(key) or [(slice(0, None), volume)]:
                if own.is_printed:
                    bounds = triangles.start, triangles.stop
                    build.instances.append(Instance(resource_id, matrix, bounds, own.color, source.GetName()))
                else:
                    build.ignored.add(_MODIFIERS)
        else:
            build.ignored.add("level sets")
    if model.GetSliceStacks().Count():
        build.ignored.add("slices")
    return build


def _list_components(source: Any, volumes: list[tuple[int, Volume]]) -> Iterator[tuple[Any, Array, Volume | None]]:
    count, volumes_by_id = source.GetComponentCount(), dict(volumes)
    for index in range(count):
        component = source.GetComponent(index)
        child = component.GetObjectResource()
        # A part and a modifier with the same shape share an id.
        volume = volumes[index][1] if len(volumes) == count else volumes_by_id.get(child.GetModelResourceID())
        yield child, _convert_transform(component.GetTransform()), volume


def _convert_transform(transform: Any) -> Array:
    return np.vstack([np.frombuffer(transform, np.float32).reshape(4, 3).T, [0, 0, 0, 1]])


def _read_mesh(model: Any, source: Any, build: Build) -> MeshObject:
    positions = _join_structures(source.GetVertices(), np.float32, 3)
    triangles = _join_structures(source.GetTriangleIndices(), np.int32, 3)
    properties = _join_structures(source.GetAllTriangleProperties(), np.int32, 4)
    group_id, property_id, has_default = source.GetObjectLevelProperty()
    default = (group_id, property_id) if has_default else (0, 0)
    for resource_id in {default[0], *np.unique(properties[:, 0]).tolist()} - {0} - build.tables.keys():
        build.tables[resource_id] = read_table(model, resource_id, build.ignored)
    lattice, beams = source.BeamLattice(), []
    if lattice.GetBeamCount():
        build.ignored.add("a beam lattice" if len(triangles) else "the radii of a beam lattice")
        beams = [] if len(triangles) else [beam.Indices for beam in lattice.GetBeams()]
    return MeshObject(positions, triangles, properties, default, _join_structures(beams, np.int32, 2))


def _join_structures(structures: list[Any], dtype: Any, width: int) -> Array:
    return np.frombuffer(b"".join(structures), dtype).reshape(-1, width)
