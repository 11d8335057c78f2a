"""A document's shader files, keywords and material properties."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from ndotl import limits
from ndotl.assets.cube_map import CubeMap
from ndotl.document import arrays
from ndotl.document.config_model import ConfigModel
from ndotl.document.maps import parse_cube_map, parse_map
from ndotl.document.merging import is_file_name
from ndotl.document.paths import parse_file
from ndotl.document.values import (
    MAX_FLOAT,
    FieldError,
    Name,
    ValidationContext,
    format_value,
    make_parser_schema,
    parse_color,
)
from ndotl.errors import format_suggestion

_UNSUPPORTED_SHADER_FORMATS = {
    ".compute": "compute shaders are not supported",
    ".raytrace": "ray tracing shaders are not supported",
    ".shadergraph": "Shader Graph files are not supported",
    **dict.fromkeys((".cginc", ".hlsl"), "an include file has no passes; give the .shader file that includes it"),
}


@dataclass(frozen=True)
class Word:
    """A property's text: a colour, or one of the choices of a shader's enumeration."""

    text: str


def is_nested(source: Any) -> bool:
    if isinstance(source, list):
        return any(isinstance(row, list | np.ndarray) for row in source)
    return isinstance(source, np.ndarray) and source.ndim > 1


def _parse_property(source: Any, context: ValidationContext) -> Any:
    """A `MapConfig`, `CubeMapConfig`, `CubeMap`, `ColorConfig`, `Word` or flat tuple of floats."""
    if isinstance(source, CubeMap):
        return source
    if isinstance(source, dict) or is_file_name(source):
        return parse_map(source, context)
    if isinstance(source, str):
        return parse_color(source) if source.startswith("#") else Word(str(source))
    if isinstance(source, list) and any(map(is_file_name, source)):
        return parse_cube_map(source, context)
    values = arrays.parse_numeric_array(source)
    if values.ndim > 3:
        return parse_cube_map(source, context)
    if values.ndim == 3 or (values.ndim == 2 and values.shape[1] > 4):
        return parse_map(source, context)
    values = values.astype(float).ravel()
    if not 1 <= len(values) <= limits.PROPERTY_VALUES or not (np.abs(values) <= MAX_FLOAT).all():
        raise FieldError(
            f"expected 1 to {limits.PROPERTY_VALUES} finite numbers, a colour or a texture, got {format_value(source)}"
        )
    return tuple(values.tolist())


def check_shader_format(path: Path) -> None:
    """Refuses by name the files that accompany shaders in a Unity project. For a `path` that no plugin loads."""
    if reason := _UNSUPPORTED_SHADER_FORMATS.get(path.suffix.lower()):
        raise FieldError(f"'{path}': {reason}")


def _parse_shader_path(source: Any, context: ValidationContext) -> Path:
    registry = context.registry
    if not isinstance(source, str | Path):
        raise FieldError(f"expected a shader file, got {format_value(source)}")
    if (suffix := Path(source).suffix.lower()) not in registry.shader_loaders:
        check_shader_format(Path(source))
        choices = format_suggestion(suffix, registry.shader_loaders)
        raise FieldError(f"'{source}' has no shader file's extension; {choices}{registry.format_plugin_errors()}")
    return parse_file(source, context)


def _drop_null_values(source: Any) -> Any:
    return {key: value for key, value in source.items() if value is not None} if isinstance(source, dict) else source


def split_names(source: Any) -> Any:
    return source.replace(",", " ").split() if isinstance(source, str) else source


NULL_IS_UNSET = BeforeValidator(_drop_null_values)
PropertyValue = Annotated[Any, make_parser_schema(_parse_property), WithJsonSchema({})]


class PropertyDict(dict[str, Any]):
    """Hashable, since the models that hold it are pool keys. It must not be mutated."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


class ShaderConfig(ConfigModel):
    """A shader file and the values that it runs with."""

    shader: Annotated[Path, make_parser_schema(_parse_shader_path), WithJsonSchema({"type": "string"})] | None = None
    properties: Annotated[dict[Name, PropertyValue], NULL_IS_UNSET, AfterValidator(PropertyDict)] | None = None
    keywords: Annotated[tuple[Name, ...], BeforeValidator(split_names, str | list[str])] | None = None
