"""glTF's materials, textures and samplers."""

from dataclasses import replace
from typing import Any

import numpy as np

from ndotl import Map, Material, Texture
from ndotl_plugins.readers.gltf.file import GltfFile, JsonObject, decode_data_uri, get_extension
from ndotl_plugins.readers.gltf.material_extensions import SRGB_MAPS, read_extensions
from ndotl_plugins.readers.text import Array

MTOON_LIGHTING = "half_lambert"  # like MToon, it keeps the side away from the light bright
_WRAPS = {33071: "clamp", 33648: "mirror"}
_FILTERS = {  # within a level, and between levels
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
}
# In order of preference, after the fallback image, so that a render does not depend on which decoders are installed.
_IMAGE_EXTENSIONS = "EXT_texture_webp", "EXT_texture_avif", "KHR_texture_basisu"
_FLIP_V = np.array([[1, 0, 0], [0, -1, 1], [0, 0, 1]])  # glTF's v = 0 is an image's top


class MaterialCache:
    def __init__(self, file: GltfFile) -> None:
        self._file = file
        self._materials: dict[int | None, tuple[Material, list[int]]] = {}
        self._images: dict[int, Texture | None] = {}
        self._textures: dict[tuple[Any, ...], Texture] = {}

    def __getitem__(self, index: int | None) -> tuple[Material, list[int]]:
        """Returns a material, and the `TEXCOORD` sets that its maps' `uv_set` 0 and 1 refer to."""
        if index not in self._materials:
            source = {} if index is None else self._file.get("materials", index)
            vrm_materials = dict(enumerate(get_extension(self._file.json, "VRM").get("materialProperties", ())))
            self._materials[index] = self._read_material(source, vrm_materials.get(index or 0, {}).get("shader", ""))
        return self._materials[index]

    def _read_material(self, source: JsonObject, vrm_shader: str) -> tuple[Material, list[int]]:
        pbr = source.get("pbrMetallicRoughness", {})
        extensions = source.get("extensions") or {}
        is_mtoon = "VRMC_materials_mtoon" in extensions or vrm_shader == "VRM/MToon"
        # An MToon material is also marked unlit, as its fallback.
        unlit = not is_mtoon and ("KHR_materials_unlit" in extensions or vrm_shader.startswith("VRM/Unlit"))
        texture_infos = {"texture": pbr.get("baseColorTexture")}
        if not unlit:
            texture_infos |= {
                "emission_map": source.get("emissiveTexture"),
                "metallic_map": pbr.get("metallicRoughnessTexture"),
                "normal_map": source.get("normalTexture"),
                "occlusion_map": source.get("occlusionTexture"),
            }
        factors, extension_texture_infos = ({}, {}) if unlit else read_extensions(source)
        texture_infos |= extension_texture_infos
        used_sets = {_get_uv_set(texture_info) for texture_info in texture_infos.values() if texture_info}
        uv_sets = [0, 1] if used_sets <= {0, 1} else sorted(used_sets)[:2]
        maps: dict[str, Any] = {
            field: self._read_map(texture_info, uv_sets, srgb=field in SRGB_MAPS)
            for field, texture_info in texture_infos.items()
            if texture_info
        }
        strength = get_extension(source, "KHR_materials_emissive_strength").get("emissiveStrength", 1)
        if unlit or maps.get("emission_map", True) is None:
            strength = 0  # unlit materials ignore emission; without its map, the whole surface would emit
        material = Material(
            color=_parse_floats(pbr.get("baseColorFactor", [1, 1, 1, 1]), 4),
            emission=_parse_floats(source.get("emissiveFactor", [0, 0, 0]), 3) * np.float32(float(strength)),
            metallic=float(pbr.get("metallicFactor", 1)),
            roughness=float(pbr.get("roughnessFactor", 1)),
            roughness_map=maps.get("metallic_map"),
            normal_scale=float(source.get("normalTexture", {}).get("scale", 1)),
            occlusion_strength=float(source.get("occlusionTexture", {}).get("strength", 1)),
            alpha="mask" if (mode := source.get("alphaMode")) == "MASK" else "blend" if mode == "BLEND" else "opaque",
            alpha_cutoff=float(source.get("alphaCutoff", 0.5)),
            double_sided=bool(source.get("doubleSided")),
            lighting=MTOON_LIGHTING if is_mtoon else "unlit" if unlit else "pbr",
            **maps,
        )
        return replace(material, **factors), uv_sets

    def _read_map(self, texture_info: JsonObject, uv_sets: list[int], srgb: bool) -> Map | None:
        source = self._file.get("textures", texture_info["index"])
        alternatives = source, *(get_extension(source, name) for name in _IMAGE_EXTENSIONS)
        index = next((each["source"] for each in alternatives if "source" in each), None)
        if index is None or _get_uv_set(texture_info) not in uv_sets:
            reason = "has no image that can be read" if index is None else "needs a third UV set"
            self._file.directory.omissions[f"texture {texture_info['index']}"] = (
                f"textures[{texture_info['index']}] {reason}"
            )
            return None
        if index not in self._images:
            self._images[index] = self._read_image(index)
        if (image := self._images[index]) is None:
            return None
        sampling = _convert_sampler(self._file.get("samplers", source["sampler"]) if "sampler" in source else {})
        texture = self._textures.setdefault(
            (index, srgb, *sampling.values()), image.with_sampling(srgb=srgb, **sampling)
        )
        return Map(
            texture,
            uv_sets.index(_get_uv_set(texture_info)),
            _convert_transform(get_extension(texture_info, "KHR_texture_transform")),
        )

    def _read_image(self, index: int) -> Texture | None:
        image = self._file.get("images", index)
        data = (
            decode_data_uri(image["uri"]) if "uri" in image else bytes(self._file.read_buffer_view(image["bufferView"]))
        )
        if data is not None:
            return Texture.from_bytes(data, f"images[{index}] of {self._file.path.name}")
        path = self._file.directory.find_optional(self._file.decode_file_name(image["uri"]))
        return None if path is None else Texture.from_file(path)


def _parse_floats(values: Any, count: int) -> Array:
    return np.asarray_chkfinite(values, np.float32).reshape(count)


def _get_uv_set(texture_info: JsonObject) -> int:
    return int((texture_info | get_extension(texture_info, "KHR_texture_transform")).get("texCoord", 0))


def _convert_sampler(sampler: JsonObject) -> dict[str, Any]:
    minify, mipmaps = _FILTERS.get(sampler.get("minFilter", 0), ("linear", "linear"))
    return {
        "wrap": tuple(_WRAPS.get(sampler.get(axis, 0), "repeat") for axis in ("wrapS", "wrapT")),
        "magnify": "nearest" if sampler.get("magFilter") == 9728 else "linear",
        "minify": minify,
        "mipmaps": mipmaps,
    }


def _convert_transform(source: JsonObject) -> Array | None:
    if not source:
        return None
    (u, v), scale, angle = source.get("offset", (0, 0)), source.get("scale", (1, 1)), source.get("rotation", 0)
    cos, sin = np.cos(angle), np.sin(angle)
    gltf_matrix = np.array([[cos, sin, u], [-sin, cos, v], [0, 0, 1]]) * [*scale, 1]
    return _parse_floats((_FLIP_V @ gltf_matrix @ _FLIP_V)[:2], 6)
