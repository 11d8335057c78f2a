"""Builds the `AlbedoTable` from which a blocked ambient ray takes its blocker's colour."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ndotl.assets.material import Map
from ndotl.assets.mesh import Mesh
from ndotl.programs.ambient_rays import THUMBNAIL_SIZE, AlbedoTable
from ndotl.render_graph.draw_layout import DrawLayout
from ndotl.shading import srgb_to_linear

EMPTY_ALBEDO_TABLE = AlbedoTable(np.zeros((1, 4), np.float32), np.zeros((1, 4), np.float32))

_MAX_VERTEX_SAMPLES = 1024


def build_albedo_table(meshes: Sequence[Mesh], layout: DrawLayout) -> AlbedoTable:
    keys = (layout.batch_keys[index] for index in layout.batch_key_indices.tolist())
    materials = {instance: key.material for instance, key in zip(layout.instances.tolist(), keys, strict=True)}
    maps = dict.fromkeys([None, *(material.texture for material in materials.values())])
    offsets = {each: index * THUMBNAIL_SIZE**2 for index, each in enumerate(maps)}
    colors = {mesh: _compute_mean_vertex_color(mesh) for mesh in set(meshes)}
    rows = np.zeros((max(len(meshes), 1), 4), np.float32)
    for instance, material in materials.items():
        rows[instance] = *material.color[:3] * colors[meshes[instance]], offsets[material.texture]
    return AlbedoTable(rows, np.concatenate([_build_thumbnail(each) for each in maps], dtype=np.float32))


def _compute_mean_vertex_color(mesh: Mesh) -> Any:
    if mesh.colors is None or not len(mesh.colors):
        return 1
    colors = np.nan_to_num(mesh.colors[:: len(mesh.colors) // _MAX_VERTEX_SAMPLES + 1, :3])
    return (srgb_to_linear(colors) if mesh.srgb_colors else colors).mean(axis=0)


def _build_thumbnail(color_map: Map | None) -> Any:
    """RGBA over the unit square of the first UV set. A map on another set gives its mean."""
    if color_map is None:
        return np.ones((THUMBNAIL_SIZE**2, 4))
    uv = (np.indices((THUMBNAIL_SIZE,) * 2, np.float32)[::-1].reshape(2, -1).T + np.float32(0.5)) / THUMBNAIL_SIZE
    uv_dx, uv_dy = (np.broadcast_to(step, uv.shape) for step in np.eye(2, dtype=np.float32) / THUMBNAIL_SIZE)
    texels = color_map.sample(uv, uv_dx, uv_dy)
    return texels if color_map.uv_set == 0 else np.broadcast_to(texels.mean(axis=0), texels.shape)
