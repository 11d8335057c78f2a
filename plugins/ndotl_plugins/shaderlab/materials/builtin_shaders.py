"""The shaders that come with Unity and URP, which a project has no file of, drawn by ndotl's own stages."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

import ndotl
from ndotl import ShaderProperty

_BUILTIN_GUID = "0000000000000000f000000000000000"
_NAMES = {  # by file ID within the built-in resources, or by GUID
    "7": "Legacy Shaders/Diffuse",
    "45": "Standard (Specular setup)",
    "46": "Standard",
    "103": "Skybox/Cubemap",
    "104": "Skybox/6 Sided",
    "106": "Skybox/Procedural",
    "10750": "Unlit/Transparent",
    "10751": "Unlit/Transparent Cutout",
    "10752": "Unlit/Texture",
    "10753": "Sprites/Default",
    "10755": "Unlit/Color",
    "10770": "UI/Default",
    "933532a4fcc9baf4fa0491de14d08ed7": "Universal Render Pipeline/Lit",
    "8d2bb70cbf9db8d4da26e15b26e74248": "Universal Render Pipeline/Simple Lit",
    "650dd9526735d5b46b79224bc6e94025": "Universal Render Pipeline/Unlit",
}
_MAPS = "_BumpMap _BumpScale _OcclusionMap _OcclusionStrength _EmissionColor _EmissionMap"
_LIT = f"_Metallic _MetallicGlossMap {_MAPS}"
_STANDARD = "_Color _MainTex _Glossiness _GlossMapScale _Mode _Cutoff"
_URP_STATE = "_Surface _AlphaClip _Cutoff _Cull"
# The lighting stage, the alpha mode unless a property sets it, and the properties.
_SUPPORTED = {
    "Standard": ("urp_lit", "opaque", f"{_STANDARD} {_LIT}"),
    "Standard (Specular setup)": ("pbr", "opaque", f"{_STANDARD} _SpecColor _SpecGlossMap {_MAPS}"),
    "Legacy Shaders/Diffuse": ("lambert", "opaque", "_Color _MainTex"),
    "Unlit/Color": ("unlit", "opaque", "_Color"),
    "Unlit/Texture": ("unlit", "opaque", "_MainTex"),
    "Unlit/Transparent": ("unlit", "blend", "_MainTex"),
    "Unlit/Transparent Cutout": ("unlit", "mask", "_MainTex _Cutoff"),
    "Universal Render Pipeline/Lit": ("urp_lit", "opaque", f"_BaseColor _BaseMap _Smoothness {_LIT} {_URP_STATE}"),
    "Universal Render Pipeline/Unlit": ("unlit", "opaque", f"_BaseColor _BaseMap {_URP_STATE}"),
}
_WHITE = 1.0, 1.0, 1.0, 1.0
_PROPERTIES = {
    **dict.fromkeys(("_Color", "_BaseColor"), ShaderProperty("Color", "color", _WHITE, is_srgb=True)),
    **dict.fromkeys(("_MainTex", "_BaseMap"), ShaderProperty("Albedo", "texture", _WHITE, is_srgb=True)),
    **dict.fromkeys(("_Glossiness", "_Smoothness"), ShaderProperty("Smoothness", "float", (0.5,), (0, 1))),
    "_GlossMapScale": ShaderProperty("Smoothness scale", "float", (1,), (0, 1)),
    "_Metallic": ShaderProperty("Metallic", "float", (0,), (0, 1)),
    "_MetallicGlossMap": ShaderProperty("Metallic map", "texture", _WHITE),
    "_SpecColor": ShaderProperty("Specular", "color", (0.2, 0.2, 0.2, 1), is_srgb=True),
    "_SpecGlossMap": ShaderProperty("Specular map", "texture", _WHITE, is_srgb=True),
    "_BumpMap": ShaderProperty("Normal map", "texture", (0.5, 0.5, 1, 1)),
    "_BumpScale": ShaderProperty("Normal scale", "float", (1,)),
    "_OcclusionMap": ShaderProperty("Occlusion", "texture", _WHITE),
    "_OcclusionStrength": ShaderProperty("Occlusion strength", "float", (1,), (0, 1)),
    "_EmissionColor": ShaderProperty("Emission", "color", (0, 0, 0, 1)),
    "_EmissionMap": ShaderProperty("Emission map", "texture", _WHITE, is_srgb=True),
    "_Mode": ShaderProperty("Mode", "float", (0,), choices={"Opaque": 0, "Cutout": 1, "Fade": 2, "Transparent": 3}),
    "_Surface": ShaderProperty("Surface", "float", (0,), choices={"Opaque": 0, "Transparent": 1}),
    "_AlphaClip": ShaderProperty("Alpha clipping", "toggle", (0,)),
    "_Cutoff": ShaderProperty("Alpha cutoff", "float", (0.5,), (0, 1)),
    "_Cull": ShaderProperty("Cull", "float", (2,), choices={"Off": 0, "Front": 1, "Back": 2}),
}


def find_builtin_shader(guid: str, file_id: str) -> ndotl.Shader | None:
    """None for a shader of the project's own. Raises `ndotl.Error` for a built-in one that is not supported."""
    name = _NAMES.get(file_id, f"number {file_id}") if guid == _BUILTIN_GUID else _NAMES.get(guid)
    if name is not None and name not in _SUPPORTED:
        raise ndotl.Error(f"Unity's built-in shader '{name}' is not supported; these are: {', '.join(_SUPPORTED)}")
    return None if name is None else BuiltinShader(name)


class BuiltinShader(ndotl.Shader):
    is_effect = uses_tangents = False

    def __init__(self, name: str) -> None:
        self._name = name
        self._lighting, self._alpha, names = _SUPPORTED[name]
        self.properties = {name: _PROPERTIES[name] for name in names.split()}

    def build_pipeline(self, values: Mapping[str, Any], keywords: frozenset[str], linear: bool) -> Mapping[str, Any]:
        cull = {0: "none", 1: "front"}.get(int(_get_number(values, "_Cull")), "back")
        return {"passes": [{"lighting": self._lighting, "raster": {"cull": cull}}]}

    def build_effect(self, values: Mapping[str, Any], keywords: frozenset[str], linear: bool) -> ndotl.Effect:
        raise ndotl.Error(f"'{self._name}' is not an image effect")

    def build_material(self, values: Mapping[str, Any], keywords: frozenset[str]) -> Mapping[str, Any]:
        values = {name: values[name] for name in self.properties}
        main_map = _get_map(values, "_BaseMap") or _get_map(values, "_MainTex")

        def get_tiled_map(name: str, channels: tuple[int, ...] = ()) -> ndotl.Map | None:
            """Every map has the main one's tiling and offset."""
            if (source := _get_map(values, name)) is None:
                return None
            texture = _swizzle_texture(source.texture, channels) if channels else source.texture
            return replace(source, texture=texture, transform=main_map.transform if main_map else None)

        mode = _get_number(values, "_Mode")
        is_blended, is_masked = mode >= 2 or _get_number(values, "_Surface"), mode or _get_number(values, "_AlphaClip")
        smoothness = _get_number(values, "_Smoothness" if "_Smoothness" in values else "_Glossiness")
        fields = {
            "color": values.get("_BaseColor", values.get("_Color", _WHITE)),
            "texture": main_map,
            "metallic": _get_number(values, "_Metallic"),
            "roughness": 1 - smoothness,
            "normal_map": get_tiled_map("_BumpMap"),
            "normal_scale": _get_number(values, "_BumpScale"),
            "occlusion_map": get_tiled_map("_OcclusionMap", (1, 1, 1)),
            "occlusion_strength": _get_number(values, "_OcclusionStrength"),
            "alpha": "blend" if is_blended else "mask" if is_masked else self._alpha,
            "alpha_cutoff": _get_number(values, "_Cutoff"),
        }
        if "_EMISSION" in keywords and "_EmissionColor" in values:
            fields |= {"emission": values["_EmissionColor"][:3], "emission_map": get_tiled_map("_EmissionMap")}
        if (gloss_map := get_tiled_map("_MetallicGlossMap")) is not None:
            scale = smoothness if "_Smoothness" in values else _get_number(values, "_GlossMapScale")
            packed = replace(gloss_map, texture=_pack_roughness(gloss_map.texture, scale))
            fields |= {"metallic": 1.0, "roughness": 1.0, "metallic_map": packed, "roughness_map": packed}
        if "_SpecColor" in values:  # with an infinite IOR, `specular_color` is the reflectance at normal incidence
            fields |= {"ior": 0.0, "specular_color": values["_SpecColor"][:3]}
        if (specular_map := get_tiled_map("_SpecGlossMap")) is not None:
            fields |= {"specular_color": _WHITE[:3], "roughness": 1 - _get_number(values, "_GlossMapScale")}
            fields |= {"specular_color_map": specular_map, "glossiness_map": specular_map}
        return fields


def _get_number(values: Mapping[str, Any], name: str) -> float:
    return float(values.get(name, _PROPERTIES[name].default)[0])


def _get_map(values: Mapping[str, Any], name: str) -> ndotl.Map | None:
    return value if isinstance(value := values.get(name), ndotl.Map) else None


def _replace_pixels(texture: ndotl.Texture, pixels: Any) -> ndotl.Texture:
    sampling = {name: getattr(texture, name) for name in ("wrap", "magnify", "minify", "mipmaps")}
    return ndotl.Texture.from_pixels(pixels, texture.name, srgb=False, **sampling)


@lru_cache(maxsize=4)
def _swizzle_texture(texture: ndotl.Texture, channels: tuple[int, ...]) -> ndotl.Texture:
    return _replace_pixels(texture, texture.pixels[..., channels])


@lru_cache(maxsize=4)
def _pack_roughness(texture: ndotl.Texture, smoothness_scale: float) -> ndotl.Texture:
    """Unity has metallic in red and smoothness in alpha; `Material` has roughness in green and metallic in blue."""
    pixels = texture.pixels[..., (0, 3, 0)]
    white_level = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    pixels[..., 1] = np.clip(white_level - pixels[..., 1] * smoothness_scale, 0, white_level)
    return _replace_pixels(texture, pixels)
