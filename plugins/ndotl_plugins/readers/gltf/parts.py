"""glTF's rules that depend on both a primitive and its material."""

from dataclasses import replace

import numpy as np

from ndotl import Map, Material, Mesh, Part
from ndotl.meshes import make_part
from ndotl_plugins.readers.text import Array


def build_part(mesh: Mesh, material: Material) -> Part:
    if mesh.tangents is not None and (tangent_map := material.get_tangent_map()) is not None:
        mesh = _align_tangents(mesh, mesh.tangents, tangent_map)
    if not len(mesh.triangles):
        if mesh.tangents is None and material.normal_map is not None:
            material = replace(material, normal_map=None)
        if not mesh.normals.any() and material.emission.any():
            mesh, material = _add_emission(mesh, material)
    return make_part(mesh, material)


def _align_tangents(mesh: Mesh, tangents: Array, normal_map: Map) -> Mesh:
    """`TANGENT` is the normal map's own frame, so apply the inverse of the rotation that shading applies."""
    rotation = np.array(normal_map.transform_tangents(*np.eye(2, dtype=np.float32)))
    if np.array_equal(rotation, np.eye(2)):
        return mesh
    bitangents: Array = np.cross(mesh.normals, tangents[:, :3]) * tangents[:, 3:]
    aligned: Array = tangents.copy()
    aligned[:, :3] = rotation[0, 0] * tangents[:, :3] + rotation[1, 0] * bitangents
    aligned[:, 3] *= np.sign(np.linalg.det(rotation))
    return replace(mesh, tangents=aligned)


def _add_emission(mesh: Mesh, material: Material) -> tuple[Mesh, Material]:
    """Folds emission into the base colour, since unlit lines and points show only that and glTF requires the sum."""
    color, emission = material.color.copy(), material.emission
    if not color[:3].any() and material.alpha == "opaque":
        color[:3] = emission
        mesh, material = replace(mesh, colors=None), replace(material, texture=material.emission_map)
    elif material.texture is not None or material.emission_map is not None:
        return mesh, material  # a sum of two differently textured terms has no equivalent base colour
    elif mesh.colors is None:
        color[:3] += emission
    else:
        colors = mesh.colors.copy()
        colors[:, :3] = colors[:, :3] * color[:3] + emission
        mesh, color[:3] = replace(mesh, colors=colors), 1
    return mesh, replace(material, color=color, emission=np.zeros(3, np.float32), emission_map=None)
