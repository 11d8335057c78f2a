"""Selects and splits vertices. Values computed per face or per corner (vertex of a face) are (k, ...) arrays."""

from dataclasses import replace
from typing import Any

import numpy as np

from ndotl.assets.mesh import Mesh
from ndotl.meshes.grouping import Array, group_rows

_VERTEX_FIELDS = ("positions", "normals", "uvs", "uvs1", "colors", "tangents")


def gather_vertices(mesh: Mesh, indices: Array, **changes: Any) -> Mesh:
    """Returns `mesh` with the rows `indices` of every vertex array, and the fields in `changes` replaced."""
    fields: dict[str, Any] = {
        name: array.take(indices, axis=0)
        for name in _VERTEX_FIELDS
        if name not in changes and (array := getattr(mesh, name)) is not None
    }
    fields["attributes"] = {name: array.take(indices, axis=0) for name, array in mesh.attributes.items()}
    return replace(mesh, **fields | changes)


def duplicate_vertices(mesh: Mesh, indices: Array, **changes: Any) -> Mesh:
    """Returns `mesh` with copies of the vertices `indices` appended, and the fields in `changes` replaced."""
    return gather_vertices(mesh, np.concatenate([np.arange(len(mesh.positions)), indices]), **changes)


def extract_triangles(mesh: Mesh, triangles: Array) -> Mesh:
    """Returns a mesh of `triangles` and the vertices of `mesh` that they reference."""
    used, indices = np.unique(triangles, return_inverse=True)
    triangles = indices.astype(np.int32).reshape(-1, 3)
    return gather_vertices(mesh, used, triangles=triangles, lines=mesh.lines[:0], points=mesh.points[:0])


def assign_face_attribute(mesh: Mesh, field: str, face_values: Array) -> Mesh:
    """Sets the vertex array `field` from (k, T) `face_values`."""
    indices, identity = mesh.triangles.ravel(), np.arange(mesh.triangles.size, dtype=np.int32)
    is_unindexed = len(mesh.positions) == len(indices) and np.array_equal(indices, identity)  # as in STL
    if not is_unindexed and _should_share_vertices(mesh, face_values):
        vertex_values = np.zeros((len(face_values), len(mesh.positions)), np.float32)
        return assign_corner_attribute(mesh, field, vertex_values, slice(None), np.repeat(face_values, 3, axis=1))
    changes: dict[str, Any] = {field: np.stack([*face_values] * 3, axis=1).reshape(len(indices), -1)}
    if is_unindexed:
        return replace(mesh, **changes)
    return gather_vertices(mesh, indices, triangles=identity.reshape(-1, 3), **changes)


def _should_share_vertices(mesh: Mesh, face_values: Array) -> bool:
    """Whether to search for corners that can share a vertex, which is slow and finds few on a curved surface."""
    if len(mesh.lines) or len(mesh.points) or mesh.used_vertices is not None:
        return True  # vertices outside the triangles must be retained
    repeat_count = int(np.count_nonzero((face_values[:, 1:] == face_values[:, :-1]).all(axis=0)))
    return len(mesh.positions) < mesh.triangles.size and 10 * repeat_count > len(mesh.triangles)


def assign_corner_attribute(
    mesh: Mesh, field: str, vertex_values: Array, corners: Array | slice, corner_values: Array
) -> Mesh:
    """Sets the vertex array `field` from (k, V) `vertex_values`, overridden at `corners` by (k, n) `corner_values`.

    `corners` holds all or none of each vertex's corners. A vertex whose corners differ is duplicated, and existing
    vertices keep their indices. `vertex_values` is overwritten.
    """
    indices = mesh.triangles.flatten()
    vertices = indices[corners].astype(np.intp)
    differs = np.zeros(len(vertices), bool)
    for vertex_component, corner_component in zip(vertex_values, corner_values, strict=True):
        vertex_component[vertices] = corner_component
        differs |= vertex_component.take(vertices) != corner_component
    changes: dict[str, Any] = {}
    if not len(split := np.flatnonzero(differs)):
        changes[field] = np.column_stack(list(vertex_values))
        return replace(mesh, **changes)
    representatives, copies = group_rows(vertices[split], *corner_values[:, split].view(np.int32))
    sources = split[representatives]
    originals = vertices[sources]
    vertices[split] = len(mesh.positions) + copies
    indices[corners] = vertices
    vertex_values = np.concatenate([vertex_values, corner_values[:, sources]], axis=1)
    changes[field] = np.column_stack(list(vertex_values))
    return duplicate_vertices(mesh, originals, triangles=indices.reshape(-1, 3), **changes)
