"""Converts trimesh objects to models by duck typing, so that trimesh is never imported."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ndotl.assets.material import Map, Material
from ndotl.assets.model import Model, Part
from ndotl.assets.texture import Texture
from ndotl.errors import Error
from ndotl.meshes.building import make_mesh, normalize_attribute_name
from ndotl.meshes.grouping import Array
from ndotl.meshes.orientation import orient_faces
from ndotl.meshes.parts import (
    apply_texture_alpha,
    invalidate_missing_points,
    make_part,
    near_origin,
    plain_material,
    split_by_material,
)


def from_trimesh(source: Any) -> Model:
    """Copies a `Trimesh`, `PointCloud`, `Path` or `Scene`, with its colours, textures and vertex attributes."""
    textures = _TextureCache()
    if hasattr(source, "geometry"):
        shapes = {name: _convert_geometry(shape, textures) for name, shape in source.geometry.items()}
        nodes = source.graph.nodes_geometry
        parts = [
            replace(part, matrix=matrix @ part.matrix, node_index=index)
            for index, (matrix, name) in enumerate(source.graph[node] for node in nodes)
            for part in shapes[name]
        ]
    else:
        nodes, parts = [], [replace(part, node_index=0) for part in _convert_geometry(source, textures)]
    if not parts:
        raise Error("the trimesh object is empty")
    return orient_faces(Model(tuple(parts), node_names=tuple(map(str, nodes))))


class _TextureCache:
    def __init__(self) -> None:
        self._textures: dict[int, Texture] = {}

    def get_map(self, image: Any, srgb: bool = False) -> Map | None:
        if image is None:
            return None
        if id(image) not in self._textures:
            self._textures[id(image)] = Texture.from_pixels(image.convert("RGBA"), "trimesh texture", srgb=srgb)
        texture = self._textures[id(image)]
        return Map(texture if texture.srgb == srgb else texture.with_sampling(srgb=srgb))


def _convert_geometry(shape: Any, textures: _TextureCache) -> list[Part]:
    if not len(shape.vertices):
        return []
    positions = np.pad(shape.vertices, ((0, 0), (0, 3 - shape.vertices.shape[1])))
    indices = np.ravel(getattr(shape, "faces", ()))
    if not len(indices) and not hasattr(shape, "entities"):
        positions = invalidate_missing_points(positions)
    positions, matrix = near_origin(positions, indices)
    return [replace(part, matrix=matrix) for part in _make_parts(shape, positions, textures)]


def _make_parts(shape: Any, positions: Any, textures: _TextureCache) -> list[Part]:
    faces, attributes = getattr(shape, "faces", ()), _read_attributes(shape)
    if hasattr(shape, "entities"):
        lines = np.reshape(shape.vertex_nodes, (-1, 2))
        return [make_part(make_mesh(positions, None, lines=lines, attributes=attributes))]
    visual = shape.visual
    kind = visual.kind
    colors = _normalize_colors(visual.vertex_colors) if kind == "vertex" and len(visual.vertex_colors) else None
    if not len(faces):
        points = np.arange(len(positions))
        mesh = make_mesh(positions, None, colors=colors, points=points, srgb_colors=True, attributes=attributes)
        return [make_part(mesh)]

    # Requesting normals that were not given would make trimesh smooth every edge, even a box's.
    normals = shape.vertex_normals if "vertex_normals" in getattr(shape, "_cache", ()) else None
    if kind == "face":
        colors, indices = np.repeat(_normalize_colors(visual.face_colors), 3, axis=0), np.ravel(faces)
        positions, normals = (None if array is None else array[indices] for array in (positions, normals))
        attributes = {name: array[indices] for name, array in attributes.items()}
        faces = np.arange(len(positions)).reshape(-1, 3)
    if kind != "texture":
        return [make_part(make_mesh(positions, faces, normals, colors=colors, srgb_colors=True, attributes=attributes))]

    uvs = visual.uv if visual.uv is not None and len(visual.uv) else None
    vertex_colors = visual.vertex_attributes.get("color")
    mesh = make_mesh(
        positions,
        faces,
        normals,
        uvs,
        None if vertex_colors is None else _normalize_colors(vertex_colors),
        attributes=attributes,
    )
    sources = getattr(visual.material, "materials", [visual.material])
    materials = [
        _convert_pbr_material(source, textures)
        if hasattr(source, "baseColorFactor")
        else _convert_simple_material(source, textures)
        for source in sources
    ]
    material_indices = np.zeros(len(faces), int) if visual.face_materials is None else np.asarray(visual.face_materials)
    return split_by_material(mesh, materials, material_indices)


def _read_attributes(shape: Any) -> dict[str, Array]:
    """Returns the `vertex_attributes` that have a number or a row per vertex. trimesh accepts any value there."""
    attributes = {}
    for name, values in getattr(shape, "vertex_attributes", {}).items():
        with suppress(ValueError):  # a ragged list
            array = np.asarray(values)
            if array.dtype.kind in "iufb" and array.ndim in (1, 2) and array.size >= len(array) == len(shape.vertices):
                attributes[normalize_attribute_name(str(name))] = array
    return attributes


def _normalize_colors(colors: Array) -> Array:
    return colors if colors.dtype.kind == "f" else colors / np.float32(65535 if colors.dtype == np.uint16 else 255)


def _convert_simple_material(source: Any, textures: _TextureCache) -> Material:
    texture = textures.get_map(source.image, srgb=True)
    color = _normalize_colors(source.diffuse).astype(np.float32)
    if texture is not None and tuple(source.diffuse) == (102, 102, 102, 255):  # trimesh's default
        color = np.ones(4, np.float32)
    material = replace(plain_material(), color=color, texture=texture)
    return apply_texture_alpha(material)


def _convert_pbr_material(source: Any, textures: _TextureCache) -> Material:
    def get_value(name: str, default: Any) -> Any:
        return default if (value := getattr(source, name)) is None else value

    metallic_roughness = textures.get_map(source.metallicRoughnessTexture)
    return Material(
        color=_normalize_colors(get_value("baseColorFactor", np.ones(4))).astype(np.float32),
        emission=np.array(get_value("emissiveFactor", (0, 0, 0)), np.float32),
        metallic=float(get_value("metallicFactor", 1)),
        roughness=float(get_value("roughnessFactor", 1)),
        texture=textures.get_map(source.baseColorTexture, srgb=True),
        emission_map=textures.get_map(source.emissiveTexture, srgb=True),
        metallic_map=metallic_roughness,
        roughness_map=metallic_roughness,
        normal_map=textures.get_map(source.normalTexture),
        occlusion_map=textures.get_map(source.occlusionTexture),
        alpha=get_value("alphaMode", "opaque").lower(),
        alpha_cutoff=float(get_value("alphaCutoff", 0.5)),
        double_sided=bool(source.doubleSided),
        lighting="pbr",
    )
