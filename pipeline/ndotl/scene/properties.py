"""Converts a document's material properties, checking them against a shader's declarations if there is one."""

from collections.abc import Mapping
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from ndotl.assets.cube_map import CubeMap
from ndotl.assets.material import Map
from ndotl.document.maps import CubeMapConfig, MapConfig
from ndotl.document.properties import Word
from ndotl.document.tree import InvalidKey
from ndotl.document.values import ColorConfig, FieldError, parse_color, parse_enum_value
from ndotl.scene.colors import convert_to_working_rgba
from ndotl.scene.textures import TextureLoader
from ndotl.stages.shaders import Shader, ShaderProperty

type PropertyValue = tuple[float, ...] | Map | CubeMap

_NEAR_MISS_RATIO = 0.85
_EXPECTED_VALUES = {
    "float": "a number",
    "integer": "an integer",
    "toggle": "true or false",
    "color": "a colour",
    "vector": "2 to 4 numbers",
    "texture": "an image file or {image: ...}",
    "cube_map": "an image file or six faces",
}


def convert_to_arrays(values: Mapping[str, PropertyValue]) -> dict[str, Any]:
    """The values as `Material.properties` holds them."""
    return {name: np.array(value, np.float32) if isinstance(value, tuple) else value for name, value in values.items()}


class PropertyConverter:
    """Its results are hashable, and equal for equal inputs."""

    def __init__(self, textures: TextureLoader) -> None:
        self._textures = textures

    def get_defaults(self, shader: Shader, linear: bool) -> dict[str, PropertyValue]:
        return {name: self._get_default(declaration, linear) for name, declaration in shader.properties.items()}

    def convert(
        self, values: Mapping[str, Any] | None, shader: Shader | None, linear: bool, *keys: str | int
    ) -> dict[str, PropertyValue]:
        """Raises a `FieldError` below `keys`, which lead to the section that has `values` as its `properties`."""
        converted = {}
        for name, value in (values or {}).items():
            declaration = shader.properties.get(name) if shader else None
            if shader and declaration is None and (match := _find_near_miss(name, shader)):
                message = f"the shader has no property '{name}'; did you mean '{match}'?"
                raise FieldError(message, *keys, "properties", InvalidKey(name))
            try:
                converted[name] = (
                    self._convert_declared(value, declaration, linear)
                    if declaration
                    else self._convert_undeclared(value, linear)
                )
            except FieldError as error:
                raise FieldError(str(error), *keys, "properties", name) from None
        return converted

    def _get_default(self, declaration: ShaderProperty, linear: bool) -> PropertyValue:
        if isinstance(declaration.texture, Map):
            return declaration.texture if linear else self._textures.get_undecoded_map(declaration.texture)
        if declaration.texture is not None:
            return self._get_cube_map(declaration.texture, linear)
        default: Any = tuple(map(float, declaration.default))
        if declaration.type == "color":
            rgba: Any = (*default, 1.0)[:4]
            return convert_to_working_rgba(ColorConfig(rgba, declaration.is_srgb), linear)
        return default

    def _convert_undeclared(self, value: Any, linear: bool) -> PropertyValue:
        if isinstance(value, Word):
            value = parse_color(value.text)
        if isinstance(value, MapConfig):
            return self._textures.get_map(value, srgb=linear)
        if isinstance(value, CubeMapConfig | CubeMap):
            return self._get_cube_map(value, linear)
        return convert_to_working_rgba(value, linear) if isinstance(value, ColorConfig) else value

    def _convert_declared(self, value: Any, declaration: ShaderProperty, linear: bool) -> PropertyValue:
        match declaration.type, value:
            case "texture", MapConfig():
                return self._textures.get_map(value, srgb=linear and declaration.is_srgb)
            case "cube_map", MapConfig():
                return self._get_cube_map(CubeMapConfig((value.image,)), linear)
            case "cube_map", CubeMapConfig() | CubeMap():
                return self._get_cube_map(value, linear)
            case "color" | "vector", Word() | ColorConfig():
                return self._convert_undeclared(value, linear)
            case "color", (grey,):
                return grey, grey, grey, 1.0
            case "color", (_, _, _) | (_, _, _, _):
                return (*value, 1.0)[:4]
            case "vector", tuple() if 2 <= len(value) <= 4:
                return (*value, 0.0, 0.0)[: max(len(value), len(declaration.default))]
            case "float" | "integer" | "toggle", Word() if declaration.choices:
                return (float(declaration.choices[parse_enum_value(value.text, tuple(declaration.choices))]),)
            case "float" | "integer" | "toggle", (number,):
                return (number,)
        expected = _EXPECTED_VALUES[declaration.type]
        raise FieldError(f"expected {expected}, since the shader declares it as {declaration.type}")

    def _get_cube_map(self, source: CubeMapConfig | CubeMap, linear: bool) -> CubeMap:
        cube_map = source if isinstance(source, CubeMap) else self._textures.get_cube_map(source)
        return cube_map if linear else self._textures.get_undecoded_texture(cube_map)


def _find_near_miss(name: str, shader: Shader) -> str | None:
    """The declared name that `name` is probably a misspelling of. `tint2` and `tint_scale` are not `tint`."""
    if name in shader.uniform_names:
        return None
    normalized, scores = name.casefold().strip("_"), {}
    for candidate in (*shader.properties, *shader.uniform_names):
        other = candidate.casefold().strip("_")
        is_extension = normalized != other and normalized.startswith(other) and not normalized[len(other) :].isalpha()
        if not is_extension and (normalized == other or normalized.rstrip("0123456789") != other.rstrip("0123456789")):
            is_transposed = sorted(normalized) == sorted(other)
            scores[candidate] = SequenceMatcher(None, normalized, other).ratio() + 0.1 * is_transposed
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] >= _NEAR_MISS_RATIO else None
