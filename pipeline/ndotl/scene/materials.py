"""Applies a document's material keys to a model file's material, or to the defaults."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ndotl.assets.material import Map, Material
from ndotl.assets.material_extensions import EXTENSION_PARAMETERS, RGB
from ndotl.document import models
from ndotl.document.properties import ShaderConfig
from ndotl.meshes.orientation import PairedMaterial
from ndotl.meshes.parts import plain_material
from ndotl.scene.caches import InternPool
from ndotl.scene.colors import convert_to_working_rgba
from ndotl.scene.properties import PropertyConverter, convert_to_arrays
from ndotl.scene.textures import TextureLoader

_EXTENSION_COLORS = [name for name, parameter in EXTENSION_PARAMETERS.items() if isinstance(parameter.default, tuple)]
_COLOR_FIELDS = {"color": 4, "specular": 3, "emission": 3} | dict.fromkeys(_EXTENSION_COLORS, 3)  # component counts
# Converted to float, since an int would become a kernel constant.
_SCALAR_FIELDS = [name for name, annotation in Material.__annotations__.items() if annotation in (float, float | None)]
# The other maps hold data, which is never decoded.
_COLOR_MAPS = {"texture", "specular_map", "emission_map"} | {
    f"{name}_map" for name, parameter in EXTENSION_PARAMETERS.items() if parameter.map_channels == RGB
}
_NON_FIELD_KEYS = frozenset((*ShaderConfig.model_fields, "base"))
# A map is multiplied by its factor, so a map without an explicit factor gets 1 in place of the default.
_IDENTITY_FACTORS = {
    "emission_map": ("emission", (1.0, 1.0, 1.0)),
    "metallic_map": ("metallic", 1.0),
    "roughness_map": ("roughness", 1.0),
    "glossiness_map": ("roughness", 0.0),
    "anisotropy_map": ("anisotropy", 1.0),
} | {
    f"{name}_map": (name, (1.0, 1.0, 1.0) if name in _EXTENSION_COLORS else 1.0)
    for name, parameter in EXTENSION_PARAMETERS.items()
    if parameter.map_channels
}
_PLAIN_MATERIAL = plain_material()
_SATIN_FINISH = {"lighting": "pbr", "roughness": 0.4}  # its highlights show curvature, and `albedo` stays the same


class MaterialFactory:
    """Interns materials."""

    def __init__(self, textures: TextureLoader, properties: PropertyConverter) -> None:
        self._textures, self._properties, self._pool = textures, properties, InternPool()
        self._values: WeakKeyDictionary[Material, dict[str, Any]] = WeakKeyDictionary()

    def get_material(
        self, base: Material, config: models.MaterialConfig | None, linear: bool, is_product_shot: bool = False
    ) -> Material:
        fields = self.get_fields(base, config, linear)
        if is_product_shot and self._get_hashable_values(base) == self._get_hashable_values(_PLAIN_MATERIAL):
            fields |= {name: value for name, value in _SATIN_FINISH.items() if getattr(config, name, None) is None}
        if config and config.properties:
            fields["properties"] |= self._properties.convert(config.properties, None, linear, "material")
        return self.intern(fields)

    def intern(self, fields: dict[str, Any]) -> Material:
        return self._pool.get(tuple(fields.values()), lambda: _create_material(fields))

    def get_fields(self, base: Material, config: models.MaterialConfig | None, linear: bool) -> dict[str, Any]:
        """The material's fields as hashable values, without the document's properties."""
        values = self._get_hashable_values(base).copy()
        if not linear:
            for name in _COLOR_MAPS:
                if isinstance(values[name], Map):
                    values[name] = self._textures.get_undecoded_map(values[name])
        for name in config.model_fields_set - _NON_FIELD_KEYS if config else ():
            value = getattr(config, name)
            if value is None or (name == "double_sided" and isinstance(base, PairedMaterial)):
                continue
            if name in _COLOR_FIELDS:
                value = convert_to_working_rgba(value, linear)[: _COLOR_FIELDS[name]]
            elif isinstance(value, models.MapConfig):
                value = self._textures.get_map(value, srgb=linear and name in _COLOR_MAPS)
                if name in _IDENTITY_FACTORS and getattr(config, _IDENTITY_FACTORS[name][0]) is None:
                    values.update([_IDENTITY_FACTORS[name]])
            values[name] = value
        return values

    def _get_hashable_values(self, material: Material) -> dict[str, Any]:
        """The material's fields as hashable values."""
        if (values := self._values.get(material)) is None:
            values = vars(material).copy()
            values |= {name: tuple(map(float, values[name])) for name in _COLOR_FIELDS if values[name] is not None}
            values |= {name: float(values[name]) for name in _SCALAR_FIELDS if values[name] is not None}
            values["properties"] = frozendict(
                (name, value if isinstance(value, Map) else tuple(np.ravel(value).tolist()))
                for name, value in material.properties.items()
            )
            self._values[material] = values
        return values


def _create_material(values: dict[str, Any]) -> Material:
    colors: dict[str, Any] = {name: np.array(values[name], np.float32) for name in _COLOR_FIELDS if values[name]}
    fields: dict[str, Any] = {**values, **colors, "properties": convert_to_arrays(values["properties"])}
    return Material(**fields)
