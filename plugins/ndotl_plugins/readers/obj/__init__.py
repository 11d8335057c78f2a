"""Wavefront OBJ, with MTL materials and vertex colours."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ndotl import Error, Folder, Material, Model, Part
from ndotl.meshes import (
    SOURCE_NODE,
    group_rows,
    invalidate_missing_points,
    make_mesh,
    make_part,
    near_origin,
    polyline_segments,
    split_by_material,
    triangulate,
)
from ndotl_plugins.readers.obj.colors import read_vertex_colors, resolve_colors
from ndotl_plugins.readers.obj.groups import Groups, label_triangles, read_groups
from ndotl_plugins.readers.obj.mtl import read_materials
from ndotl_plugins.readers.obj.statements import Elements, Statements
from ndotl_plugins.readers.text import Array

_GROUP_CREASE_ANGLE = 120.0  # a smoothing group smooths even a cube, but faces wound against each other must not cancel


@dataclass(frozen=True)
class _Vertices:
    positions: Array
    matrix: Array
    colors: Array | None
    uvs: Array  # this and `normals` end in a row of zeros, for the index −1
    normals: Array

    def deduplicate_corners(self, corners: Array) -> tuple[dict[str, Any], Array]:
        """Returns `make_mesh`'s arrays for the distinct `corners`, and each corner's index into them.

        A fourth row of `corners` holds their nodes.
        """
        representatives, indices = group_rows(*corners)
        position, uv, normal, *nodes = corners[:, representatives]
        return {
            "positions": self.positions[position],
            "colors": None if self.colors is None else self.colors[position],
            "uvs": self.uvs[uv] if (uv >= 0).any() else None,
            "normals": self.normals[normal] if (normal >= 0).any() else None,
            "srgb_colors": True,
            "attributes": {SOURCE_NODE: nodes[0]} if np.any(nodes) else {},
        }, indices


def read(path: Path, directory: Folder) -> Model:
    file = Statements(path.read_bytes())
    faces = file.read_elements("f")
    vertices = _read_vertices(file, faces, directory)
    names, groups = list(dict.fromkeys(file.read_arguments("usemtl"))), read_groups(file)
    materials = [*read_materials(file.read_arguments("mtllib"), names, directory), None]
    parts = [
        *_read_faces(file, faces, vertices, materials, groups),
        *_read_lines_and_points(file, vertices, materials, groups),
    ]
    if not parts and len(vertices.positions):
        vertex_indices = np.arange(len(vertices.positions))
        has_normals = len(vertices.normals) == len(vertex_indices) + 1
        arrays, points = vertices.deduplicate_corners(
            np.stack([vertex_indices, np.full_like(vertex_indices, -1), np.where(has_normals, vertex_indices, -1)])
        )
        parts = [make_part(make_mesh(triangles=None, points=points, **arrays))]
    parts = [replace(part, matrix=vertices.matrix, node_index=0) for part in resolve_colors(parts)]
    return Model(tuple(parts), node_names=groups.names, material_names=tuple(names))


def _read_vertices(file: Statements, faces: Elements, directory: Folder) -> _Vertices:
    rows, sizes = file.read_rows("v", min_count=3, width=7)
    colors = read_vertex_colors(file, rows, sizes, directory)
    uvs, normals = file.read_rows("vt", min_count=1, width=2)[0], file.read_rows("vn", min_count=3, width=3)[0]
    is_point_cloud = not any(len(file.find_lines(keyword)) for keyword in "flp")
    positions = invalidate_missing_points(rows[:, :3]) if is_point_cloud else rows[:, :3]
    positions, matrix = near_origin(positions, faces.corners[0])
    return _Vertices(positions, matrix, colors, np.vstack([uvs, np.zeros(2)]), np.vstack([normals, np.zeros(3)]))


def _read_faces(
    file: Statements, faces: Elements, vertices: _Vertices, materials: list[Material | None], groups: Groups
) -> list[Part]:
    if not len(faces.lines):
        return []
    if faces.sizes[-1] < 3 and file.is_last_line(faces.lines[-1]):
        raise Error(f"line {faces.lines[-1] + 1}: is truncated in the middle of a face")
    triangle_counts = np.maximum(faces.sizes - 2, 0)
    face_indices = np.repeat(np.arange(len(faces.sizes)), triangle_counts)
    if not len(face_indices):
        return []
    arrays, indices = vertices.deduplicate_corners(faces.corners)
    if len(file.find_lines("s")):
        arrays |= {
            "smoothing_groups": _read_smoothing_groups(file, faces)[face_indices],
            "crease_angle": _GROUP_CREASE_ANGLE,
        }
    mesh = make_mesh(triangles=indices[triangulate(arrays["positions"], indices, faces.sizes)], **arrays)
    mesh = label_triangles(mesh, groups.find_node_indices(faces.lines)[face_indices])
    return split_by_material(mesh, materials, _find_material_indices(file, faces)[face_indices], range(len(materials)))


def _read_lines_and_points(
    file: Statements, vertices: _Vertices, materials: list[Material | None], groups: Groups
) -> Iterator[Part]:
    for keyword in ("l", "p"):
        if not len(file.find_lines(keyword)):
            continue
        elements = file.read_elements(keyword)
        material_indices = _find_material_indices(file, elements)
        corners = np.vstack([elements.corners, np.repeat(groups.find_node_indices(elements.lines), elements.sizes)])
        for material in dict.fromkeys(material_indices.tolist()):
            is_selected = np.repeat(material_indices == material, elements.sizes)
            arrays, indices = vertices.deduplicate_corners(corners[:, is_selected])
            sizes = elements.sizes[material_indices == material]
            arrays |= {"lines": polyline_segments(indices, sizes)} if keyword == "l" else {"points": indices}
            yield replace(make_part(make_mesh(triangles=None, **arrays), materials[material]), material_index=material)


def _find_material_indices(file: Statements, elements: Elements) -> Array:
    """Returns each element's material, numbered by first `usemtl`. An element without one gets the next index."""
    name_indices: dict[str, int] = {}
    indices = [name_indices.setdefault(name, len(name_indices)) for name in file.read_arguments("usemtl")]
    return np.array([len(name_indices), *indices])[file.count_preceding("usemtl", elements.lines)]


def _read_smoothing_groups(file: Statements, faces: Elements) -> Array:
    """Returns a group index for each face. A face outside every group is flat, so it gets a unique index."""
    group_indices = {"": 0, "0": 0, "off": 0}
    statement_groups = [
        group_indices.setdefault(text.partition("#")[0].strip().lower(), len(group_indices))
        for text in file.read_arguments("s")
    ]
    groups = np.array([0, *statement_groups])[file.count_preceding("s", faces.lines)]
    return np.where(groups > 0, groups, -np.arange(len(groups)))
