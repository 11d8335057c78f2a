"""An OBJ file's objects or groups, as its nodes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ndotl import Mesh
from ndotl.meshes import SOURCE_NODE, gather_vertices, group_rows
from ndotl_plugins.readers.obj.statements import Statements
from ndotl_plugins.readers.text import Array


class Groups(NamedTuple):
    names: tuple[str, ...]
    lines: Array  # of the statements
    indices: Array  # the node of the elements before the first statement, then of those after each

    def find_node_indices(self, lines: Array) -> Array:
        return self.indices[np.searchsorted(self.lines, lines)]


def read_groups(file: Statements) -> Groups:
    """The `o` statements if they have several names, else the `g` ones. Those without elements are left out."""
    element_lines = [file.find_lines(keyword) for keyword in "flp"]
    objects = _read_statements(file, "o", element_lines)
    if len(objects.names) > 1:
        return objects
    groups = _read_statements(file, "g", element_lines)
    return groups if len(groups.names) > 1 or not any(objects.names) else objects


def _read_statements(file: Statements, keyword: str, element_lines: list[Array]) -> Groups:
    lines, names = file.find_lines(keyword), ["", *file.read_arguments(keyword)]
    counts = sum(np.diff(each.searchsorted(lines), prepend=0, append=len(each)) for each in element_lines)
    used_names = dict.fromkeys(names[index] for index in np.flatnonzero(counts))
    name_indices = {name: index for index, name in enumerate(used_names)}
    return Groups(tuple(name_indices), lines, np.array([name_indices.get(name, 0) for name in names]))


def label_triangles(mesh: Mesh, node_indices: Array) -> Mesh:
    """Stores each triangle's node in its vertices. A part for each node would slow every frame of a large file."""
    if not node_indices.any():
        return mesh
    corners, corner_nodes = mesh.triangles.ravel(), np.repeat(node_indices, 3)
    vertex_nodes = np.zeros(len(mesh.positions), int)
    vertex_nodes[corners] = corner_nodes
    if len(shared := np.flatnonzero(vertex_nodes[corners] != corner_nodes)):
        representatives, copies = group_rows(corners[shared], corner_nodes[shared])
        sources, corners = np.append(np.arange(len(vertex_nodes)), corners[shared[representatives]]), corners.copy()
        corners[shared] = len(vertex_nodes) + copies
        mesh = gather_vertices(mesh, sources, triangles=corners.reshape(-1, 3))
        new_corners = shared[representatives]
        new_nodes = corner_nodes[new_corners]
        vertex_nodes = np.append(vertex_nodes, new_nodes)
    return replace(mesh, attributes={SOURCE_NODE: vertex_nodes[:, None].astype(np.float32)})
