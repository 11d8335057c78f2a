"""Stanford PLY, text or binary: polygons, strips, edges or bare points, with colours and MeshLab's textures."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ndotl import Error, Folder, Material, Model, Part
from ndotl.meshes import (
    drop_colors_under_texture,
    group_rows,
    invalidate_missing_points,
    make_mesh,
    make_part,
    near_origin,
    split_by_material,
    strip_triangles,
    triangulate,
)
from ndotl_plugins.readers.ply.attributes import read_attributes
from ndotl_plugins.readers.ply.colors import read_colors, read_corner_colors
from ndotl_plugins.readers.ply.elements import Element, read_elements
from ndotl_plugins.readers.ply.splats import decompress_splats, invalidate_faint_splats, make_splat_material
from ndotl_plugins.readers.ply.textures import merge_artec_elements, read_corner_uvs, read_textures
from ndotl_plugins.readers.text import Array

_UV_NAMES = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")


def read(path: Path, directory: Folder) -> Model:
    elements, comments = read_elements(path.read_bytes())
    merge_artec_elements(elements)
    vertex, palette = elements.get("vertex", Element("vertex", 0)), elements.get("material")
    positions: np.ndarray | None
    colors: np.ndarray | None
    if "packed_position" in vertex.values and "chunk" in elements:
        positions, colors = decompress_splats(vertex, elements["chunk"])
    else:
        positions, colors = vertex.get_columns("x y z"), read_colors(vertex, palette)
    if positions is None:
        raise Error("has no vertices with x, y and z")
    is_splats = colors is not None and vertex.values.keys() & {"f_dc_0", "packed_position"}
    is_point_cloud = elements.keys().isdisjoint(("face", "tristrips", "edge"))
    if is_point_cloud and colors is not None and is_splats:
        positions = invalidate_faint_splats(positions, colors)
    elif is_point_cloud:
        positions = invalidate_missing_points(positions)
    faces = _read_vertex_indices(elements["face"]) if "face" in elements else None
    positions, matrix = near_origin(positions, None if faces is None else faces[0])
    matrix = _read_voxel_grid_matrix(elements) @ matrix
    arrays: dict[str, Any] = {
        "positions": positions,
        "normals": vertex.get_columns("nx ny nz", "normal_x normal_y normal_z"),
        "uvs": vertex.get_columns(*_UV_NAMES),
        "colors": colors,
    }
    arrays["attributes"] = {} if is_splats else read_attributes(vertex)  # a splat has about 50 unused coefficients
    materials = read_textures(path, comments, elements.get("face"), directory)
    parts = []
    if faces is not None:
        parts += _read_faces(elements["face"], *faces, arrays, materials, palette)
    if "tristrips" in elements:
        triangles = _triangulate_strips(_read_vertex_indices(elements["tristrips"]))
        material = None if arrays["uvs"] is None else materials[0]
        strip_arrays = arrays if material is None else arrays | {"colors": None}
        parts.append(make_part(make_mesh(triangles=triangles, srgb_colors=True, **strip_arrays), material))
    if "edge" in elements:
        parts += _read_edges(elements["edge"], arrays, palette)
    if not parts:
        mesh = make_mesh(triangles=None, points=np.arange(vertex.count), srgb_colors=True, **arrays)
        parts.append(make_part(mesh, make_splat_material() if is_splats else None))
    return Model(tuple(replace(part, matrix=matrix, node_index=0) for part in parts))


def _read_voxel_grid_matrix(elements: dict[str, Element]) -> Array:
    """Returns the matrix from a cell index to its center for Open3D's voxel grids, and otherwise the identity."""
    matrix, empty = np.eye(4), Element("", 0)
    origin = elements.get("origin", empty).get_columns("x y z")
    voxel_size = elements.get("voxel_size", empty).get_columns("val")
    rotation = elements.get("rotation", empty).get_columns("r00 r01 r02 r10 r11 r12 r20 r21 r22")
    if origin is not None and voxel_size is not None:
        matrix[:3, :3] = voxel_size[0] * (np.eye(3) if rotation is None else rotation[0].reshape(3, 3))
        matrix[:3, 3] = origin[0] + matrix[:3, :3] @ np.full(3, 0.5)
    return matrix


def _read_edges(edge: Element, arrays: dict[str, Any], palette: Element | None) -> list[Part]:
    if (lines := edge.get_columns("vertex1 vertex2")) is None:
        return []
    mesh = make_mesh(triangles=None, lines=lines, srgb_colors=True, **arrays)
    if (colors := read_colors(edge, palette)) is not None:
        arrays = _gather_rows(arrays, mesh.lines.ravel())
        arrays["colors"] = colors.repeat(2, axis=0)
        mesh = make_mesh(triangles=None, lines=np.arange(lines.size).reshape(-1, 2), srgb_colors=True, **arrays)
    return [make_part(mesh)]


def _read_faces(
    face: Element,
    indices: Array,
    sizes: Array,
    arrays: dict[str, Any],
    materials: list[Material | None],
    palette: Element | None,
) -> list[Part]:
    vertex_count = len(arrays["positions"])
    if indices.min(initial=0) < 0 or indices.max(initial=0) >= vertex_count:
        invalid = indices[(indices < 0) | (indices >= vertex_count)]
        raise Error(f"a face has vertex index {invalid[0]}; expected indices in [0, {vertex_count})")
    if sizes.max() < 3:
        return []
    offsets = slice(None) if (sizes == 3).all() else triangulate(arrays["positions"], indices, sizes)

    per_corner = {}
    if (uvs := read_corner_uvs(face, sizes)) is not None:
        per_corner["uvs"] = uvs
    face_colors = read_colors(face, palette)
    candidates = read_corner_colors(face, sizes), None if face_colors is None else face_colors.repeat(sizes, axis=0)
    colors = max(candidates, key=_rank_colors)
    vertex_rank = _rank_colors(arrays["colors"])
    if colors is not None and vertex_rank < 3 and _rank_colors(colors) >= vertex_rank:
        per_corner["colors"] = colors
    if per_corner:
        bits = np.hstack(list(per_corner.values()), dtype=np.float32).view(np.int32)
        representatives, split_indices = group_rows(indices, *bits.T)
        arrays = _gather_rows(arrays, indices[representatives])
        arrays |= {key: array[representatives] for key, array in per_corner.items()}
        indices = split_indices
    mesh = make_mesh(triangles=indices[offsets].reshape(-1, 3), srgb_colors=True, **arrays)
    if mesh.uvs is None or not any(materials):
        return [make_part(mesh)]
    texture_indices = face.values.get("texnumber", np.zeros(face.count)).astype(np.intp).clip(-1, len(materials) - 1)
    parts = split_by_material(
        mesh, [*materials, None], texture_indices.repeat(np.maximum(sizes - 2, 0))
    )  # -1: untextured
    return [drop_colors_under_texture(part) for part in parts]


def _gather_rows(arrays: dict[str, Any], indices: Array) -> dict[str, Any]:
    return {
        name: _gather_rows(value, indices) if isinstance(value, dict) else value[indices]
        for name, value in arrays.items()
        if value is not None
    }


def _rank_colors(colors: Array | None) -> int:
    """Returns 0 for none, 1 for a uniform gray (MeshLab's default), 2 for another uniform color, else 3."""
    if colors is None:
        return 0
    return 3 if (colors != colors[0]).any() else 2 if np.ptp(colors[0, :3]) else 1


def _triangulate_strips(lists: tuple[Array, Array]) -> Array:
    """Returns the triangles of lists that are each a strip, in which −1 is a primitive restart."""
    indices, sizes = lists
    indices = np.insert(indices, np.cumsum(sizes), -1)
    return strip_triangles(indices[indices != -1], np.diff(np.flatnonzero(indices == -1), prepend=-1) - 1)


def _read_vertex_indices(element: Element) -> tuple[Array, Array]:
    for name in ("vertex_indices", "vertex_index", "vertex_ids", "vertices"):
        if name in element.sizes:
            return element.values[name].astype(np.intp, copy=False), element.sizes[name]
    raise Error(f"its '{element.name}' element has no list called vertex_indices")
