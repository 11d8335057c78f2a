"""Implements the prototypes in library/ndotl.hlsl."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

import ndotl
from ndotl.shading import Array, normalize
from ndotl_plugins.shaderlab.library.builtin import NATIVES as BUILTIN_NATIVES
lazy from ndotl_plugins.shaderlab.library.urp import NATIVES as URP_NATIVES
lazy from ndotl_plugins.shaderlab.runtime.context import ShaderContext

_LIGHT_FIELDS = "position", "direction", "color", "range", "distance_attenuation", "shadow_attenuation"


def _convert_light(light: ndotl.Light) -> dict[str, Array]:
    return {"type": light.type.astype(np.int32)} | {name: getattr(light, name) for name in _LIGHT_FIELDS}


def _count_additional_lights(context: ShaderContext) -> Array:
    first = context.first_additional_light
    return first if context.inputs is None else context.inputs.light_count - first


def _get_additional_light(context: ShaderContext, index: Array, position: Array) -> dict[str, Array]:
    return _convert_light(context.get_light(index + context.first_additional_light, position))


def _apply_fog(context: ShaderContext, color: Array, fog_color: Array) -> Array:
    return color if context.inputs is None or context.is_vertex else context.inputs.apply_fog(color, fog_color)


# They read the pass's lights, which only the fragment stage has.
LIGHT_NATIVES: Mapping[str, Callable[..., Any]] = {
    "ndotl_get_pass_light": lambda context, position: _convert_light(context.get_pass_light(position)),
    "ndotl_get_additional_light_count": _count_additional_lights,
    "ndotl_get_additional_light": _get_additional_light,
    "ndotl_sample_ambient": lambda context, normal: context.sample_ambient(normal),
    "ndotl_sample_reflection": lambda context, direction, roughness: context.sample_reflection(
        normalize(direction), roughness
    ),
}
NATIVES: Mapping[str, Callable[..., Any]] = {
    **LIGHT_NATIVES,
    "ndotl_get_world_position": lambda context: context.position,
    "ndotl_apply_fog": _apply_fog,
}


def find_native(name: str) -> Callable[..., Any] | None:
    return NATIVES.get(name) or BUILTIN_NATIVES.get(name) or URP_NATIVES.get(name)
