"""Dequantizes UVs. A file does that in its texture transforms, and this module moves it into the mesh."""

from dataclasses import replace

import numpy as np

from ndotl import Map, Material, Mesh
from ndotl_plugins.readers.gltf.file import GltfFile, JsonObject
from ndotl_plugins.readers.text import Array

_FLOAT = 5126


class Dequantizer:
    """Gives the `uv` channel, and a pipeline's own textures, the UVs as authored."""

    def __init__(self, file: GltfFile) -> None:
        self._file = file
        self._materials: dict[tuple[Material, int], tuple[Material, Array | None]] = {}

    def restore(
        self, primitive: JsonObject, uv_sets: list[int], mesh: Mesh, material: Material
    ) -> tuple[Mesh, Material]:
        if "KHR_mesh_quantization" not in self._file.json.get("extensionsUsed", ()):
            return mesh, material
        for uv_set, (texcoord_index, field) in enumerate(zip(uv_sets, ("uvs", "uvs1"), strict=False)):
            index = primitive["attributes"].get(f"TEXCOORD_{texcoord_index}")
            if index is None or self._file.get("accessors", index)["componentType"] == _FLOAT:
                continue
            if (key := (material, uv_set)) not in self._materials:
                self._materials[key] = _factor_transform(*key)
            material, matrix = self._materials[key]
            if matrix is not None:
                uvs = getattr(mesh, field) @ matrix[:2, :2].T + matrix[:2, 2]
                mesh = replace(mesh, **{field: uvs.astype(np.float32)})
        return mesh, material


def _factor_transform(material: Material, uv_set: int) -> tuple[Material, Array | None]:
    """Returns `material` with its first map's transform factored out of all its maps, and that transform."""
    maps = {
        name: texture_map
        for name, texture_map in vars(material).items()
        if isinstance(texture_map, Map) and texture_map.uv_set == uv_set
    }
    matrices = [
        np.eye(3) if texture_map.transform is None else _make_homogeneous(texture_map.transform)
        for texture_map in maps.values()
    ]
    if not matrices or not np.linalg.det(first := matrices[0]):
        return material, None
    for (name, texture_map), matrix in zip(maps.items(), matrices, strict=True):
        residual = (matrix @ np.linalg.inv(first))[:2].astype(np.float32).ravel()
        maps[name] = replace(texture_map, transform=None if np.array_equal(matrix, first) else residual)
    return replace(material, **maps), first  # type: ignore[arg-type]


def _make_homogeneous(transform: Array) -> Array:
    return np.append(transform, [0, 0, 1]).reshape(3, 3)
