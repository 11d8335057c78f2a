"""Translates the `KHR_materials_*` extensions into fields of `Material`."""

from typing import Any, NamedTuple

import numpy as np

from ndotl import Error
from ndotl_plugins.readers.gltf.file import JsonObject, get_extension

# Decoding leaves alpha unchanged, so the maps that use only alpha share a texture, and its lookup, with a colour map.
SRGB_MAPS = (
    "texture", "emission_map", "specular_color_map", "sheen_color_map", "diffuse_transmission_color_map",
    "specular_factor_map", "glossiness_map", "sheen_roughness_map", "diffuse_transmission_map",
)  # fmt: skip
_WHITE = 1, 1, 1
_UNBOUNDED = 1e30


class _Factor(NamedTuple):
    key: str
    default: Any
    maximum: float = 1
    minimum: float = 0


class _Extension(NamedTuple):
    factors: dict[str, _Factor]  # by field of `Material`
    texture_keys: dict[str, str]


_EXTENSIONS = {
    "anisotropy": _Extension(
        {
            "anisotropy": _Factor("anisotropyStrength", 0),
            "anisotropy_rotation": _Factor("anisotropyRotation", 0, _UNBOUNDED, -_UNBOUNDED),
        },
        {"anisotropy_map": "anisotropyTexture"},
    ),
    "clearcoat": _Extension(
        {"clearcoat": _Factor("clearcoatFactor", 0), "clearcoat_roughness": _Factor("clearcoatRoughnessFactor", 0)},
        {
            "clearcoat_map": "clearcoatTexture",
            "clearcoat_roughness_map": "clearcoatRoughnessTexture",
            "clearcoat_normal_map": "clearcoatNormalTexture",
        },
    ),
    "diffuse_transmission": _Extension(
        {
            "diffuse_transmission": _Factor("diffuseTransmissionFactor", 0),
            "diffuse_transmission_color": _Factor("diffuseTransmissionColorFactor", _WHITE),
        },
        {
            "diffuse_transmission_map": "diffuseTransmissionTexture",
            "diffuse_transmission_color_map": "diffuseTransmissionColorTexture",
        },
    ),
    "dispersion": _Extension({"dispersion": _Factor("dispersion", 0, _UNBOUNDED)}, {}),
    "ior": _Extension({"ior": _Factor("ior", 1.5, _UNBOUNDED)}, {}),
    "iridescence": _Extension(
        {
            "iridescence": _Factor("iridescenceFactor", 0),
            "iridescence_ior": _Factor("iridescenceIor", 1.3, _UNBOUNDED, 1),
            "iridescence_thickness": _Factor("iridescenceThicknessMaximum", 400, _UNBOUNDED),
            "iridescence_thickness_minimum": _Factor("iridescenceThicknessMinimum", 100, _UNBOUNDED),
        },
        {"iridescence_map": "iridescenceTexture", "iridescence_thickness_map": "iridescenceThicknessTexture"},
    ),
    "sheen": _Extension(
        {"sheen_color": _Factor("sheenColorFactor", (0, 0, 0)), "sheen_roughness": _Factor("sheenRoughnessFactor", 0)},
        {"sheen_color_map": "sheenColorTexture", "sheen_roughness_map": "sheenRoughnessTexture"},
    ),
    "specular": _Extension(
        {
            "specular_factor": _Factor("specularFactor", 1),
            "specular_color": _Factor("specularColorFactor", _WHITE, _UNBOUNDED),
        },
        {"specular_factor_map": "specularTexture", "specular_color_map": "specularColorTexture"},
    ),
    "transmission": _Extension(
        {"transmission": _Factor("transmissionFactor", 0)}, {"transmission_map": "transmissionTexture"}
    ),
    "volume": _Extension(
        {
            "thickness": _Factor("thicknessFactor", 0, _UNBOUNDED),
            "attenuation_color": _Factor("attenuationColor", _WHITE),
            "attenuation_distance": _Factor("attenuationDistance", _UNBOUNDED, _UNBOUNDED),
        },
        {"thickness_map": "thicknessTexture"},
    ),
}


def read_extensions(material: JsonObject) -> tuple[dict[str, Any], dict[str, JsonObject | None]]:
    """Returns the factors and the texture infos of `material`'s extensions, each by field of `Material`."""
    factors: dict[str, Any] = {}
    texture_infos: dict[str, JsonObject | None] = {}
    for name, extension in _EXTENSIONS.items():
        if not (source := get_extension(material, f"KHR_materials_{name}")):
            continue
        values = {field: _parse_factor(source, factor) for field, factor in extension.factors.items()}
        is_changed = [np.any(values[field] != np.array(factor.default)) for field, factor in extension.factors.items()]
        has_texture = not source.keys().isdisjoint(extension.texture_keys.values())
        # The other extensions' first factor is a weight of 0 by default, which their other values only multiply.
        if (any(is_changed) or has_texture) if name == "specular" else is_changed[0]:
            factors |= values
            texture_infos |= {field: source.get(key) for field, key in extension.texture_keys.items()}
    if "anisotropy" in factors:
        factors["anisotropy_rotation"] = float(np.degrees(factors["anisotropy_rotation"]))
    if factors.get("attenuation_distance") == 0:  # invalid, but exporters write it for no attenuation
        factors["attenuation_distance"] = _UNBOUNDED
    if texture_info := texture_infos.get("clearcoat_normal_map"):
        factors["clearcoat_normal_scale"] = _parse_factor(texture_info, _Factor("scale", 1, _UNBOUNDED, -_UNBOUNDED))
    if (workflow := (material.get("extensions") or {}).get("KHR_materials_pbrSpecularGlossiness")) is not None:
        # An infinite IOR makes `specular_color` the reflectance at normal incidence, so the conversion is exact.
        factors |= {
            "color": _parse_factor(workflow, _Factor("diffuseFactor", (1, 1, 1, 1))),
            "metallic": 0.0,
            "roughness": 1 - _parse_factor(workflow, _Factor("glossinessFactor", 1)),
            "ior": 0.0,
            "specular_color": _parse_factor(workflow, _Factor("specularFactor", _WHITE)),
        }
        texture_infos |= {"texture": workflow.get("diffuseTexture"), "metallic_map": None}
        texture_infos |= dict.fromkeys(
            ("specular_color_map", "glossiness_map"), workflow.get("specularGlossinessTexture")
        )
    return factors, texture_infos


def _parse_factor(source: JsonObject, factor: _Factor) -> Any:
    """Returns a float or a float32 vector, clamped to the factor's range."""
    value = source.get(factor.key)
    try:
        array = np.asarray(factor.default if value is None else value, float).reshape(np.shape(factor.default))
        array = np.asarray_chkfinite(array.clip(factor.minimum, factor.maximum))
    except TypeError, ValueError:
        expected = f"{len(factor.default)} numbers" if isinstance(factor.default, tuple) else "a number"
        raise Error(f"a material's {factor.key} must be {expected}, not {value!r:.40}") from None
    return array.astype(np.float32) if array.ndim else float(array)
