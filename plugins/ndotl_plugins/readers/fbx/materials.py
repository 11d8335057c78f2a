"""FBX's Lambert and Phong materials, and the PBR ones of Blender, Maya and 3ds Max."""

from dataclasses import replace
from functools import cache
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from ndotl import Folder, Map, Material, Texture
from ndotl.meshes import apply_texture_alpha, plain_material
from ndotl_plugins.readers.fbx.scene import Properties, Scene
from ndotl_plugins.readers.obj.maps import apply_opacity_map, is_normal_map
from ndotl_plugins.readers.text import Array

# Stingray PBS, Maya's Standard Surface and OpenPBR, and 3ds Max's PBR, glTF, Physical and OpenPBR materials.
_MAYA, _MAX_PBR, _MAX = "$raw.Maya|", "$raw.3dsMax|main|", "$raw.3dsMax|Parameters|"

# Assimp's texture types, the preferred one first, and then the properties that it maps to no type.
type _Slots = tuple[int | str, ...]
_BASE = 12, f"{_MAX_PBR}baseColorMap", 1
_EMISSION = 14, f"{_MAX_PBR}emissionMap", f"{_MAX}emission_color_map", f"{_MAX}emit_color_map", 4
_OPACITY = 8, f"{_MAX_PBR}AlphaMap", f"{_MAYA}opacity", f"{_MAYA}geometryOpacity", f"{_MAX}cutout_map"
_NORMAL = 6, 13, f"{_MAX_PBR}normalMap", 5
_METALLIC = 15, f"{_MAX_PBR}metalnessMap", f"{_MAYA}baseMetalness", f"{_MAX}base_metalness_map"
_ROUGHNESS = 25, f"{_MAX}specular_roughness_map", 16, f"{_MAX_PBR}roughnessMap", 7
_SPECULAR, _OCCLUSION = (2,), (17, f"{_MAX_PBR}ambientOcclusionMap")
_UNKNOWN_TYPE = 18

_BASE_KEYS = "$clr.base", f"{_MAYA}baseColor", f"{_MAX_PBR}basecolor", f"{_MAX_PBR}baseColor", f"{_MAX}base_color"
_BASE_WEIGHT_KEYS = f"{_MAYA}base", f"{_MAYA}baseWeight", f"{_MAX}base_weight"
_METALLIC_KEYS = (
    "$mat.metallicFactor", f"{_MAYA}metalness", f"{_MAYA}baseMetalness", f"{_MAX_PBR}metalness", f"{_MAX}metalness",
    f"{_MAX}base_metalness",
)  # fmt: skip
_ROUGHNESS_KEYS = (
    f"{_MAYA}specularRoughness", f"{_MAX_PBR}roughness", f"{_MAX_PBR}glossiness", f"{_MAX}roughness",
    f"{_MAX}specular_roughness", "$mat.roughnessFactor",
)  # fmt: skip
_EMISSION_KEYS = (
    f"{_MAYA}emissionColor", f"{_MAX_PBR}emit_color", f"{_MAX_PBR}emissionColor", f"{_MAX}emit_color",
    f"{_MAX}emission_color", "$clr.emissive",
)  # fmt: skip
_EMISSION_WEIGHT_KEYS = (
    "$mat.emissiveIntensity", f"{_MAYA}emission", f"{_MAYA}emissionLuminance", f"{_MAX}emission",
    f"{_MAX}emission_weight",
)  # fmt: skip
_TRANSMISSION_KEYS = (
    f"{_MAYA}transmission",
    f"{_MAYA}transmissionWeight",
    f"{_MAX}transparency",
    f"{_MAX}transmission_weight",
)
_DEFAULT_NAME = "DefaultMaterial"


class MaterialFactory:
    def __init__(self, scene: Scene, directory: Folder) -> None:
        self._scene, self._directory = scene, directory
        self._is_from_blender = "Blender" in scene.settings.get("SourceAsset_Generator", "")
        self._load_texture = cache(self._read_texture)
        self.get_material = cache(self._convert_material)
        self.ignored: set[str] = set()

    def _convert_material(self, index: int) -> Material | None:
        source = self._scene.materials[index]
        if source.get(("?mat.name", 0)) == _DEFAULT_NAME:
            return None
        is_pbr = any((key, 0) in source for key in _BASE_KEYS)
        texture, emission_map = self._load_map(source, _BASE, srgb=True), self._load_map(source, _EMISSION, srgb=True)
        color = _get_color(source, (*_BASE_KEYS, "$clr.diffuse"), plain_material().color[0])
        if texture is not None:  # a texture replaces the value that it is connected to
            color = np.ones(3, np.float32)
        elif not color.any() and _list_maps(source, _BASE):
            color = plain_material().color[:3]
        emission = _get_color(source, _EMISSION_KEYS, 0)
        if _list_maps(source, _EMISSION):  # without its map, the whole surface would glow
            emission[:] = emission_map is not None
        opacity = min(_get_number(source, ("$mat.opacity",), 1), 1)
        if opacity <= 0 or (is_pbr and _get_number(source, _TRANSMISSION_KEYS, 0)):
            opacity = 1  # exporters disagree on whether a transparency of 1 is opaque
        if (opacity_map := self._load_map(source, _OPACITY)) is not None:
            texture, opacity = apply_opacity_map(texture, opacity_map, None), 1
        normal_map = self._load_map(source, _NORMAL)
        if normal_map is not None and not is_normal_map(normal_map):
            normal_map = None
            self.ignored.add("bump maps")
        material = Material(
            color=np.array([*(color * _get_number(source, _BASE_WEIGHT_KEYS, 1)), opacity], np.float32),
            emission=emission * np.float32(min(_get_number(source, _EMISSION_WEIGHT_KEYS, 1), 1)),
            texture=texture,
            emission_map=emission_map,
            normal_map=normal_map,
            occlusion_map=self._load_map(source, _OCCLUSION),
            alpha="blend" if opacity < 1 else "opaque",
            double_sided=True,
        )
        add_reflection = self._add_pbr if is_pbr or self._is_from_blender else self._add_phong
        material = add_reflection(material, source)
        # Without a connection to transparency, alpha often holds gloss, but can still be a cut-out.
        return apply_texture_alpha(material, allow_blend=opacity_map is not None)

    def _add_phong(self, material: Material, source: Properties) -> Material:
        shininess = _get_number(source, ("$mat.shininess",), 0)
        specular_map = self._load_map(source, _SPECULAR, srgb=True)
        specular = _get_color(source, ("$clr.specular",), 0) if specular_map is None else np.ones(3, np.float32)
        specular = (specular * np.float32(_get_number(source, ("$mat.shinpercent",), 1))).clip(0, 1)
        if shininess <= 1 or not specular.any():
            return replace(material, specular=np.zeros(3, np.float32))
        return replace(
            material, specular=specular, specular_map=specular_map, shininess=shininess, lighting="blinn_phong"
        )

    def _add_pbr(self, material: Material, source: Properties) -> Material:
        """Blender stores metalness as Phong's reflection factor, and a roughness map as its shininess map."""
        metallic_keys = (*_METALLIC_KEYS, "$mat.reflectivity") if self._is_from_blender else _METALLIC_KEYS
        roughness = _get_number(source, _ROUGHNESS_KEYS, Material.roughness)
        metallic_map = self._load_map(source, _METALLIC)
        roughness_map = self._load_map(source, _ROUGHNESS)
        if _get_number(source, (f"{_MAX_PBR}useGlossiness", f"{_MAX}roughness_inv"), 0) == 1:
            roughness, roughness_map = 1 - roughness, roughness_map and _invert_map(roughness_map)
        transmission = _get_number(source, _TRANSMISSION_KEYS, 0)
        return replace(
            material,
            metallic=1 if metallic_map else float(np.clip(_get_number(source, metallic_keys, 0), 0, 1)),
            roughness=1 if roughness_map else float(np.clip(roughness, 0, 1)),
            metallic_map=metallic_map,
            roughness_map=roughness_map,
            transmission=min(transmission, 1) if transmission > 0 else None,
            lighting="pbr",
        )

    def _load_map(self, source: Properties, slots: _Slots, srgb: bool = False) -> Map | None:
        for prefix, kind in _list_maps(source, slots):
            if texture := self._load_texture(source[f"{prefix}file", kind], srgb):
                u, v, scale_u, scale_v = source.get((f"{prefix}uvtrafo", kind), (0, 0, 1, 1))[:4]
                transform = np.array([scale_u, 0, u, 0, scale_v, v], np.float32)
                uv_set = int(source.get((f"{prefix}uvwsrc", kind), (0,))[0] == 1)
                return Map(texture, uv_set, None if (u, v, scale_u, scale_v) == (0, 0, 1, 1) else transform)
        return None

    def _read_texture(self, name: str, srgb: bool) -> Texture | None:
        if not srgb:
            texture = self._load_texture(name, True)
            return texture and texture.with_sampling(srgb=False)
        # Only one of the textures that name a file holds its content.
        images, file_name = self._scene.images, PureWindowsPath(name)
        matches = [image for index, image in enumerate(images) if name in (image[0], f"*{index}")]
        matches += [image for image in images if PureWindowsPath(image[0]).name == file_name.name]
        if matches:
            return Texture.from_bytes(matches[0][1], PureWindowsPath(matches[0][0]).name)
        path = self._directory.find_optional(name)
        return Texture.from_file(path) if path else None


def _list_maps(source: Properties, slots: _Slots) -> list[tuple[str, int]]:
    """Returns the key prefix and the texture type of each of `slots` that names a file."""
    keys = (("$tex.", slot) if isinstance(slot, int) else (f"{slot}|", _UNKNOWN_TYPE) for slot in slots)
    return [(prefix, kind) for prefix, kind in keys if source.get((f"{prefix}file", kind))]


def _get_value(source: Properties, keys: tuple[str, ...]) -> Any:
    values = (source.get((key, 0)) for key in keys)
    return next((value for value in values if isinstance(value, np.ndarray) and np.isfinite(value).all()), None)


def _get_number(source: Properties, keys: tuple[str, ...], default: float) -> float:
    return default if (value := _get_value(source, keys)) is None else float(value[0])


def _get_color(source: Properties, keys: tuple[str, ...], default: float) -> Array:
    value = _get_value(source, keys)
    return np.full(3, default if value is None else value[:3].clip(min=0), np.float32)


def _invert_map(source: Map) -> Map:
    pixels = source.texture.pixels[..., :3]
    inverted = 1 - pixels if pixels.dtype.kind == "f" else ~pixels
    return replace(source, texture=Texture.from_pixels(inverted, source.texture.name, srgb=False))
