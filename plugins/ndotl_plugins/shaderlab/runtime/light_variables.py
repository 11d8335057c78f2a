"""Unity's uniforms and look-up textures that describe lights."""

from collections.abc import Callable
from functools import partial

import numpy as np

import ndotl
from ndotl.shading import DIRECTIONAL, SPOT, Array, cross, dot, length, normalize, vector
from ndotl_plugins.shaderlab.runtime.camera import IDENTITY, Matrix
from ndotl_plugins.shaderlab.runtime.textures import ProceduralTexture
lazy from ndotl_plugins.shaderlab.runtime.context import ShaderContext
lazy from ndotl_plugins.shaderlab.runtime.variables import Variables

_VERTEX_LIGHT_COUNT = 8
_ADDITIONAL_LIGHT_CAPACITY = 2**16
_REFLECTION_MIP_COUNT = 6
_COOKIE_DISTANCE = 0.25  # as a fraction of the range


def _get_homogeneous_position(light: ndotl.Light) -> Array:
    return np.where(light.type == DIRECTIONAL, vector(light.direction, 0), vector(light.position, 1))


def _compute_light_axes(light: ndotl.Light) -> tuple[Array, Array, Array]:
    """A light has no roll, so its X axis is level."""
    forward = light.forward
    is_vertical = np.abs(forward[..., 1:2]) > 0.9999
    right = np.where(is_vertical, vector(1, 0, 0), normalize(cross(vector(0, 1, 0), forward)))
    return right, cross(forward, right), forward


def _compute_tan_outer(light: ndotl.Light) -> Array:
    cosine = np.maximum(light.cos_outer, 1e-6)
    sine_squared = np.maximum(1 - cosine * cosine, 0)
    return np.sqrt(sine_squared) / cosine


def _compute_world_to_light(context: ShaderContext) -> Matrix:
    """Lengths are in units of the range. For a spot light, xy/w runs from −½ to ½ across the cone."""
    light = context.pass_light
    scale = np.where(light.type == DIRECTIONAL, np.float32(1), 1 / light.range)
    rows = [vector(axis, -dot(axis, light.position)) * scale for axis in _compute_light_axes(light)]
    return [*rows, np.where(light.type == SPOT, rows[2] * (2 * _compute_tan_outer(light)), IDENTITY[3])]


def _sample_falloff(context: ShaderContext, coordinates: Array, level: Array | None) -> Array:
    """By the squared distance in light space."""
    distance_squared = np.maximum(coordinates[..., :1], 0)
    light, distance = context.pass_light, np.sqrt(distance_squared)
    position = light.position + light.forward * (light.range * np.maximum(distance, 1e-3))
    return context.get_pass_light(position).distance_attenuation * np.ones(4, np.float32)


def _sample_light_texture(context: ShaderContext, coordinates: Array, level: Array | None) -> Array:
    """A spot light's cookie, which is the cone stage's factor, or else the falloff."""
    light = context.pass_light
    right, _, forward = _compute_light_axes(light)
    direction = normalize(forward + right * (2 * _compute_tan_outer(light) * length(coordinates[..., :2] - 0.5)))
    off_axis, on_axis = (
        context.get_pass_light(light.position + each * (_COOKIE_DISTANCE * light.range)).distance_attenuation
        for each in (direction, forward)
    )
    cookie = off_axis / np.maximum(on_axis, 1e-30)
    return np.where(light.type == SPOT, cookie, _sample_falloff(context, coordinates, level))


def _sample_reflection_probe(context: ShaderContext, direction: Array, level: Array | None) -> Array:
    """Unity's shaders pick the mip level 6r(1.7 − 0.7r) for a perceptual roughness r."""
    fraction = vector(0) if level is None else np.clip(level / _REFLECTION_MIP_COUNT, 0, 1)
    roughness = (1.7 - np.sqrt(1.7**2 - 2.8 * fraction)) / 1.4
    return vector(context.sample_reflection(normalize(direction), roughness), 1)


def _bind_shadow_mask(context: ShaderContext) -> ProceduralTexture:
    """It gives the fragment's own shadow attenuation, whatever the coordinates."""
    texel = context.pass_light.shadow_attenuation * np.ones(4, np.float32)
    return ProceduralTexture(lambda coordinates, level: texel, holds_comparisons=True)


def _get_ambient(context: ShaderContext, *direction: float) -> Array:
    """The blurred environment, which has none of the lights that `sample_ambient` adds."""
    return vector(context.sample_reflection(vector(*direction), 1), 1)


def _list_vertex_lights(
    describe: Callable[[ndotl.Uniforms, ndotl.Light], Array], context: ShaderContext
) -> list[Array] | None:
    """Unity fills these arrays only in a Vertex pass."""
    if context.light_mode != "vertex":
        return None
    return [
        describe(context.uniforms, context.get_light(index, context.position)) for index in range(_VERTEX_LIGHT_COUNT)
    ]


def _get_view_position(uniforms: ndotl.Uniforms, light: ndotl.Light) -> Array:
    direction, position = uniforms.to_view_direction(-light.forward), uniforms.to_view(light.position)
    return np.where(light.type == DIRECTIONAL, vector(direction, 0), vector(position, 1))


def _get_vertex_attenuation(uniforms: ndotl.Uniforms, light: ndotl.Light) -> Array:
    """The cone's outer cosine and inverse width, the quadratic falloff and the squared range."""
    quarter_cosine, range_squared = np.sqrt((1 + light.cos_outer) / 2), light.range * light.range
    cone = vector(light.cos_outer, 1 / np.maximum(quarter_cosine - light.cos_outer, 1e-6))
    falloff = np.where(light.type == DIRECTIONAL, np.float32(0), 25 / range_squared)
    return vector(np.where(light.type == SPOT, cone, vector(-1, 1)), falloff, range_squared)


def _bind_additional_lights(describe: Callable[[ndotl.Light], Array], context: ShaderContext) -> ProceduralTexture:
    """One of URP's arrays as a 1D texture, so that a subscript loads one light instead of selecting among all."""

    def compute_texel(coordinates: Array, level: Array | None) -> Array:
        index = (coordinates[..., :1] * _ADDITIONAL_LIGHT_CAPACITY).astype(np.int32)
        return describe(context.get_light(index + context.first_additional_light, context.position))

    return ProceduralTexture(compute_texel, vector(_ADDITIONAL_LIGHT_CAPACITY, 1))


def _get_urp_attenuation(light: ndotl.Light) -> Array:
    """1/range², the mobile fade's offset, and the scale and offset that take the cone's cosines to 0 and 1."""
    scale = 1 / np.maximum(light.cos_inner - light.cos_outer, 1e-3)
    falloff = np.where(light.type == DIRECTIONAL, vector(0, 1), vector(1 / (light.range * light.range), 1 / 0.36))
    return vector(falloff, np.where(light.type == SPOT, vector(scale, -light.cos_outer * scale), vector(0, 1)))


def _get_spot_direction(light: ndotl.Light) -> Array:
    return vector(np.where(light.type == SPOT, -light.forward, vector(0, 0, 1)), 0)


LIGHT_VARIABLES: Variables = {
    "_AdditionalLightsPosition": partial(_bind_additional_lights, _get_homogeneous_position),
    "_AdditionalLightsColor": partial(_bind_additional_lights, lambda light: vector(light.color, 1)),
    "_AdditionalLightsAttenuation": partial(_bind_additional_lights, _get_urp_attenuation),
    "_AdditionalLightsSpotDir": partial(_bind_additional_lights, _get_spot_direction),
    "_GlossyEnvironmentCubeMap": lambda context: context.get_variable("unity_SpecCube0"),
    "_GlossyEnvironmentColor": lambda context: _get_ambient(context, 0, 1, 0),
    "_WorldSpaceLightPos0": lambda context: _get_homogeneous_position(context.pass_light),
    "_MainLightPosition": lambda context: _get_homogeneous_position(context.pass_light),
    "_LightColor0": lambda context: vector(context.pass_light.color, 1),
    "_MainLightColor": lambda context: vector(context.pass_light.color, 1),
    "_LightPositionRange": lambda context: vector(context.pass_light.position, 1 / context.pass_light.range),
    "unity_WorldToLight": _compute_world_to_light,
    "_LightTexture0": lambda context: ProceduralTexture(partial(_sample_light_texture, context)),
    "_LightTextureB0": lambda context: ProceduralTexture(partial(_sample_falloff, context)),
    "_ShadowMapTexture": _bind_shadow_mask,
    "unity_SpecCube0": lambda context: ProceduralTexture(partial(_sample_reflection_probe, context)),
    "unity_AmbientSky": lambda context: _get_ambient(context, 0, 1, 0),
    "unity_AmbientEquator": lambda context: _get_ambient(context, 0, 0, -1),
    "unity_AmbientGround": lambda context: _get_ambient(context, 0, -1, 0),
    "glstate_lightmodel_ambient": lambda context: _get_ambient(context, 0, 1, 0) / 2,
    "unity_LightColor": partial(_list_vertex_lights, lambda uniforms, light: vector(light.color, 1)),
    "unity_LightPosition": partial(_list_vertex_lights, _get_view_position),
    "unity_LightAtten": partial(_list_vertex_lights, _get_vertex_attenuation),
    "unity_SpotDirection": partial(
        _list_vertex_lights, lambda uniforms, light: vector(uniforms.to_view_direction(-light.forward), 0)
    ),
}
