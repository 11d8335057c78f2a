"""Converts 3MF's mesh objects and their triangles' properties to parts."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from ndotl import Map, Material, Part, Texture
from ndotl.meshes import make_mesh, make_part, plain_material, split_by_material
from ndotl.shading import linear_to_srgb, srgb_to_linear
from ndotl_plugins.readers.text import Array
from ndotl_plugins.readers.three_mf.build import Build
from ndotl_plugins.readers.three_mf.properties import Image

type Color = tuple[float, ...]  # sRGB and alpha, in [0, 1]

_WHITE = 1.0, 1.0, 1.0, 1.0
_DEFAULT_COLOR = *linear_to_srgb(plain_material().color[:3]).tolist(), 1.0
_ROUGHNESS = 0.4


class PartFactory:
    def __init__(self, build: Build) -> None:
        self._build = build
        self._make_material = cache(_make_material)
        self._make_textured_material = cache(_make_textured_material)

    def make_parts(
        self, mesh_id: int, triangle_range: tuple[int, int | None], filament_color: tuple[int, ...] | None
    ) -> list[Part]:
        source, tables = self._build.meshes[mesh_id], self._build.tables
        triangles, properties = source.triangles[slice(*triangle_range)], source.properties[slice(*triangle_range)]
        default = _DEFAULT_COLOR if filament_color is None else (*(value / 255 for value in filament_color), 1.0)
        if (table := tables.get(source.default_property[0])) and table.colors is not None:
            default = tuple(table.colors[table.find_rows(np.array(source.default_property[1]))].tolist())
        if not len(triangles):
            lines = make_mesh(source.positions, None, lines=source.beams)
            return [make_part(lines, self._make_material(default))] if len(source.beams) else []

        # 3MF has no normals and is drawn flat, so each triangle has its own three vertices.
        positions = source.positions[triangles.ravel()]
        indices = np.arange(len(positions), dtype=np.int32).reshape(-1, 3)
        if not properties[:, 0].any():
            return [make_part(make_mesh(positions, indices, crease_angle=0), self._make_material(default))]
        colors, uvs = np.full((len(triangles), 3, 4), default, np.float32), None
        materials, material_indices = [self._make_material(_WHITE)], np.zeros(len(triangles), np.intp)
        for resource_id in np.unique(properties[properties[:, 0] != 0, 0]).tolist():
            table, selected = tables[resource_id], properties[:, 0] == resource_id
            rows = table.find_rows(properties[selected, 1:])
            if table.colors is not None:
                colors[selected] = table.colors[rows]
            if table.uvs is not None and table.image is not None:
                uvs = np.zeros((len(triangles), 3, 2), np.float32) if uvs is None else uvs
                under = tuple(colors[selected].mean(axis=(0, 1), dtype=float).round(3).tolist())
                uvs[selected], material_indices[selected] = table.uvs[rows], len(materials)
                materials.append(self._make_textured_material(table.image, _WHITE if table.multiplies else under))
                if not table.multiplies:
                    colors[selected] = 1
        vertex_colors = colors.reshape(-1, 4)
        vertex_colors[vertex_colors[:, 3] == 0, 3] = 1  # some exporters leave alpha at 0
        if uvs is None and (vertex_colors == vertex_colors[0]).all():
            material = self._make_material(tuple(vertex_colors[0].tolist()))
            return [make_part(make_mesh(positions, indices, crease_angle=0), material)]
        is_translucent = (colors[..., 3].min(axis=1) < 1) & (material_indices == 0)
        material_indices[is_translucent] = len(materials)
        materials.append(replace(materials[0], alpha="blend"))
        vertex_uvs = None if uvs is None else uvs.reshape(-1, 2)
        mesh = make_mesh(positions, indices, uvs=vertex_uvs, colors=vertex_colors, crease_angle=0, srgb_colors=True)
        return split_by_material(mesh, materials, material_indices)


def _make_material(color: Color) -> Material:
    if color == _DEFAULT_COLOR:
        return plain_material()
    alpha = color[3] or 1
    rgba: Array = np.append(srgb_to_linear(np.array(color[:3], np.float32)), np.float32(alpha))
    mode: Any = "blend" if alpha < 1 else "opaque"
    return Material(color=rgba, alpha=mode, roughness=_ROUGHNESS, double_sided=True, lighting="pbr")


def _make_textured_material(image: Image, under: Color) -> Material:
    """The colour `under` shows where the image is transparent, and beyond an image that does not tile."""
    sampling: dict[str, Any] = {"wrap": tuple("clamp" if style == "none" else style for style in image.tile_styles)}
    sampling |= {"magnify": "nearest"} if image.is_nearest else {}
    texture, transform = Texture.from_bytes(image.data, image.name, **sampling), None
    pixels, white = texture.pixels, np.iinfo(texture.pixels.dtype).max
    border_u, border_v = (int(style == "none") for style in image.tile_styles)
    if border_u or border_v:
        height, width = pixels.shape[:2]
        pixels = np.pad(pixels, ((border_v, border_v), (border_u, border_u), (0, 0)))
        rows = [[width, 0, border_u], [0, height, border_v]]
        transform = (rows / np.array(pixels.shape[1::-1])[:, None]).astype(np.float32).ravel()
    if pixels[..., 3].min() < white:
        alpha = pixels[..., 3:] / np.float32(white)
        blended = alpha * pixels[..., :3] + (1 - alpha) * np.array(under[:3], np.float32) * white
        texture = Texture.from_pixels(np.rint(blended).astype(pixels.dtype), image.name, **sampling)
    return replace(_make_material(_WHITE), texture=Map(texture, transform=transform))
