"""A shader's passes as an `ndotl.Effect`, drawn as `Graphics.Blit` draws them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

import ndotl
from ndotl.shading import Array, interpolate, vector
from ndotl_plugins.blend.factors import Factors
from ndotl_plugins.shaderlab.hlsl.values import Value, wrap_array
from ndotl_plugins.shaderlab.runtime import textures, varyings
from ndotl_plugins.shaderlab.runtime.camera import IDENTITY
from ndotl_plugins.shaderlab.runtime.context import ShaderContext
from ndotl_plugins.shaderlab.runtime.semantics import Slot
from ndotl_plugins.shaderlab.runtime.textures import bind_texture
from ndotl_plugins.shaderlab.runtime.variants import PassProgram, Variant

_SOURCE_NAMES = "_MainTex", "_BlitTexture"
_INTERMEDIATE = "shader_intermediate"
_INTERMEDIATE_NAME = re.compile(r"^_(bloom|blur|blurred|glow|bright)_?(tex|texture|rt)?$", re.IGNORECASE)
_FRAME_NAME = re.compile(r"^_(source|src|original|scene|base)_?(tex|texture|rt)?$", re.IGNORECASE)
_QUAD_CORNERS = (0, 0), (1, 0), (0, 1), (1, 1)
_QUAD_PROJECTION = list(np.array([[2, 0, 0, -1], [0, 2, 0, -1], [0, 0, 0, 1], [0, 0, 0, 1]], np.float32))
_AXES = tuple(row[:3] for row in IDENTITY[:3])
_MODEL = ndotl.Transform(rows=_AXES, normal_rows=_AXES, translation=(0, 0, 0), handedness=(1,))


@dataclass(frozen=True, eq=False)
class UnityEffect(ndotl.Effect):
    """Each pass gets the one before's result as `_MainTex`. Alpha is kept, since a display ignores the shader's."""

    programs: tuple[tuple[PassProgram, Mapping[str, Any]], ...]  # each with its blend's parameters
    properties: dict[str, Any]
    intermediate_names: tuple[str, ...] = ()  # in a composite pass, the textures that hold the earlier passes' result
    frame_names: tuple[str, ...] = ()  # and those that hold the frame

    def get_passes(self) -> Sequence[ndotl.EffectPass]:
        effects = [replace(self, programs=(each,)) for each in self.programs]
        if len(effects) == 1 or not (names := self._bind_composite_inputs()):
            return list(map(ndotl.EffectPass, effects))
        first, *middle, last = effects
        return [
            ndotl.EffectPass(first, _INTERMEDIATE),
            *(ndotl.EffectPass(each, _INTERMEDIATE, aliases={"color": _INTERMEDIATE}) for each in middle),
            ndotl.EffectPass(replace(last, intermediate_names=names[0], frame_names=names[1])),
        ]

    def _bind_composite_inputs(self) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
        """The last pass's textures for the earlier passes' result and for the frame, if it combines the two.

        A script would bind them, so their names are the only evidence.
        """
        variant = self.programs[-1][0].get_variant()
        module, names = variant.module, sorted(variant.fragment.referenced_names & variant.module.globals.keys())
        unset = [
            name
            for name in names
            if module.resolve_type(module.globals[name]).base == "object"
            if name.startswith("_") and not hasattr(self.properties.get(name), "sample")
        ]
        if frame_names := tuple(filter(_FRAME_NAME.search, unset)):
            return (*_SOURCE_NAMES, *filter(_INTERMEDIATE_NAME.search, unset)), frame_names
        intermediate_names = tuple(filter(_INTERMEDIATE_NAME.search, unset))
        return (intermediate_names, ()) if intermediate_names else None

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        source, blend = self.programs[0]
        variant, overrides = source.get_variant(), _bind_inputs(inputs)
        overrides |= dict.fromkeys(self.intermediate_names, lambda: bind_texture(getattr(inputs, _INTERMEDIATE)))
        overrides |= dict.fromkeys(self.frame_names, lambda: bind_texture(inputs.color))
        context = ShaderContext("always", _MODEL, vector(pixel.uv, 0), lambda: self.properties, overrides=overrides)
        interpolate_varying = _create_interpolator(variant, context, pixel.uv)

        def get_position() -> Array:
            return vector(pixel.position * vector(1, -1) + context.uniforms.screen_size * vector(0, 1), 1, 1)

        def get_input(slot: Slot) -> Value | None:
            system_value = varyings.load_system_value(slot, get_position, lambda: vector(1))
            return system_value or varyings.load_varying(variant.vertex, slot, interpolate_varying)

        outputs, discard = variant.fragment.run(context, get_input)
        color, old_color = varyings.get_color(variant.fragment, outputs), inputs.color.load(pixel.position)
        if blend:
            color = Factors(**blend).combine(color, old_color)
        color = vector(color[..., :3], old_color[..., 3:])
        return color if discard is None else np.where(discard, old_color, color)


def _bind_inputs(inputs: ndotl.EffectInputs) -> dict[str, Callable[[], Any]]:
    """They are lazy, since a channel is drawn only if it is read."""
    return {
        **dict.fromkeys((*_SOURCE_NAMES, "_CameraOpaqueTexture"), lambda: bind_texture(inputs.color)),
        **dict.fromkeys(("_MainTex_ST", "_BlitScaleBias"), lambda: vector(1, 1, 0, 0)),
        "_CameraDepthTexture": lambda: textures.bind_depth_texture(inputs.depth),
        "_CameraDepthNormalsTexture": lambda: textures.bind_depth_normals_texture(inputs.depth, inputs.normal),
        "_CameraNormalsTexture": lambda: textures.bind_normals_texture(inputs.normal),
    }


def _create_interpolator(variant: Variant, context: ShaderContext, uv: Array) -> varyings.Interpolator:
    """Runs the vertex function for a quad or, if it reads SV_VertexID, for a triangle that covers the screen."""
    is_triangle = any(slot.semantic == "SV_VERTEXID" for slot in variant.vertex.inputs)
    matrices = {"unity_MatrixV": lambda: IDENTITY, "glstate_matrix_projection": lambda: _QUAD_PROJECTION}
    context = replace(context, is_vertex=True, overrides={**context.overrides, **matrices})

    def get_input(index: int, slot: Slot) -> Value | None:
        if slot.semantic in ("POSITION", "TEXCOORD"):
            return wrap_array(vector(*_QUAD_CORNERS[index]))
        return {"SV_VERTEXID": wrap_array(vector(index)), "COLOR": wrap_array(vector(1, 1, 1, 1))}.get(slot.semantic)

    indices = range(3 if is_triangle else 4)
    vertices = [variant.vertex.run(context, partial(get_input, index), is_debuggable=False)[0] for index in indices]
    clip_positions = (varyings.get_clip_position(variant.vertex, outputs) for outputs in vertices[:3])
    origin, *corners = (clip[..., :2] / clip[..., 3:] for clip in clip_positions)
    (first_edge, second_edge), offset = (corner - origin for corner in corners), 2 * uv - 1 - origin
    area = _compute_area(first_edge, second_edge)
    second, third = _compute_area(offset, second_edge) / area, _compute_area(first_edge, offset) / area
    weights = vector(1 - second - third, second, third)

    def interpolate_varying(slot: Slot, index: int, leaf_index: int) -> Array:
        values = [varyings.list_leaves(outputs[index])[leaf_index] for outputs in vertices]
        if varyings.is_flat(slot):
            return values[0]
        value = interpolate(values[:3], weights)
        if is_triangle:
            return value
        # Past the diagonal, the quad's second triangle departs from the plane of its first.
        return value + np.maximum(-weights[..., :1], 0) * (values[3] - values[1] - values[2] + values[0])

    return interpolate_varying


def _compute_area(a: Array, b: Array) -> Array:
    return a[..., :1] * b[..., 1:] - a[..., 1:] * b[..., :1]
