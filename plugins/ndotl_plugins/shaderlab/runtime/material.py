"""Gives a shader's own uniforms the material's values."""

from typing import Any

import ndotl
from ndotl.shading import vector
from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.hlsl.syntax import Variable
from ndotl_plugins.shaderlab.hlsl.types import Type
from ndotl_plugins.shaderlab.runtime.properties import GREY_TEXEL
from ndotl_plugins.shaderlab.runtime.textures import bind_texture
lazy from ndotl_plugins.shaderlab.runtime.context import ShaderContext

_DERIVED_SUFFIXES = "ST", "TexelSize", "HDR"


def get_material_value(context: ShaderContext, variable: Variable, data_type: Type) -> Any:
    """None leaves a number its initializer, or zero."""
    name, properties = variable.name, context.get_properties()
    if data_type.base == "object":
        is_sampler_state = data_type.name.startswith(("Sampler", "sampler_state"))
        if is_sampler_state:
            return None
        _check_texture_type(variable, data_type, properties.get(name))
        return _get_texture(context, name)
    if name in properties:
        if hasattr(properties[name], "sample"):
            raise ShaderError(variable.location, f"`{name}` is a {data_type}, but its value is a texture")
        return properties[name]
    texture_name, _, suffix = name.rpartition("_")
    if not texture_name or suffix not in _DERIVED_SUFFIXES or variable.initializer is not None:
        return None
    if suffix == "TexelSize":
        size = _get_texture(context, texture_name).size
        return vector(1 / size, size)
    transform = getattr(properties.get(texture_name), "transform", None)
    if suffix == "HDR" or transform is None:
        return vector(1, 1, 0, 0)
    return vector(transform[0:1], transform[4:5], transform[2:3], transform[5:6])


def _check_texture_type(variable: Variable, data_type: Type, source: Any) -> None:
    if not hasattr(source, "sample") or data_type.name in ("sampler", "texture"):
        return
    declaration, name = f"`{variable.name}` is a {data_type}", data_type.name.upper()
    if "3D" in name or "ARRAY" in name:
        raise ShaderError(variable.location, f"{declaration}, but 3D textures and texture arrays cannot be set")
    if ("CUBE" in name) == isinstance(source, ndotl.Map):
        actual = "2D texture" if "CUBE" in name else "cube map"
        raise ShaderError(variable.location, f"{declaration}, but its value is a {actual}")


def _get_texture(context: ShaderContext, name: str) -> Any:
    if name in context.overrides:
        return context.overrides[name]()
    source = context.get_properties().get(name, vector(*GREY_TEXEL))
    return bind_texture(source.texture if isinstance(source, ndotl.Map) else source)
