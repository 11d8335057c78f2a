"""A ShaderLab pass as an `ndotl.Program`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import ndotl
from ndotl.shading import Array, is_watching, run_for_vertex, vector
from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.hlsl.values import Value, wrap_array
from ndotl_plugins.shaderlab.runtime import varyings
from ndotl_plugins.shaderlab.runtime.camera import (
    IDENTITY,
    convert_to_device_depth,
    convert_to_eye_depth,
    restore_clip_depth,
)
from ndotl_plugins.shaderlab.runtime.context import ShaderContext
from ndotl_plugins.shaderlab.runtime.semantics import Slot, pad_to_float4
from ndotl_plugins.shaderlab.runtime.textures import bind_depth_texture, bind_texture
from ndotl_plugins.shaderlab.runtime.variables import CAMERA_VARIABLES
from ndotl_plugins.shaderlab.runtime.variants import PassProgram, Variant
from ndotl_plugins.shaderlab.runtime.vertex_plan import VertexPlan

_EFFECT_TEXTURES = "_CameraDepthNormalsTexture", "_CameraNormalsTexture"
_ALPHA_TO_MASK_CUTOFF = 0.5
# With this projection SV_POSITION.xyw is the world-space position, whatever a shadow caster does to z.
_WORLD_TO_XYW = [IDENTITY[index] for index in (0, 1, 3, 2)]


@dataclass(frozen=True)
class UnityProgram(ndotl.Program):
    """Runs a pass's vertex and fragment functions."""

    applies_fog = True

    source: PassProgram
    grab_textures: frozenset[str] = frozenset()
    alpha_to_mask: bool = False
    shares_vertices: bool = False  # type: ignore[misc]  # on a ForwardAdd pass and on the pass before it
    stores_inputs: bool = False  # for a ForwardAdd pass that shares these vertices
    reruns_vertex_function: bool = False  # for every varying, in the fragment stage

    @property
    def per_light(self) -> bool:  # type: ignore[override]
        return self.source.is_per_light

    @property
    def discards_or_writes_depth(self) -> bool:  # type: ignore[override]
        """Conservatively true for a ForwardAdd pass, whose variants for other light types may differ."""
        fragment = self.source.get_variant().fragment
        has_test = "discard" in fragment.referenced_names or fragment.find_output("DEPTH") is not None
        return has_test or self.alpha_to_mask or self.per_light

    @property
    def reads(self) -> tuple[str, ...]:
        variant = self.source.get_variant()
        names = variant.fragment.referenced_names
        targets = {"opaque_color": self._color_textures & names, "opaque_depth": "_CameraDepthTexture" in names}
        return tuple(target for target, is_read in targets.items() if is_read)

    def get_plan(self, variant: Variant) -> VertexPlan:
        if self.reruns_vertex_function:
            return variant.plan._replace(stored_outputs=frozenset(), stores_inputs=True)
        return variant.plan

    def shade_vertex(self, vertex: ndotl.MeshVertex, model: ndotl.Transform) -> ndotl.MeshVertex:
        variant = self.source.get_variant()
        plan = self.get_plan(variant)
        context = self._create_context(model, model.point(vertex.position), None, is_vertex=True)
        run_with = partial(_run_vertex_function, variant, load_attribute=partial(varyings.load_attribute, vertex))
        if plan.is_world_space:
            constants = dict.fromkeys(CAMERA_VARIABLES, lambda: None) | {"unity_MatrixVP": lambda: _WORLD_TO_XYW}
            outputs = run_with(replace(context, overrides=constants), is_debuggable=False)
        else:
            outputs = run_with(context, is_debuggable=not plan.stores_inputs)
        position = varyings.get_clip_position(variant.vertex, outputs)
        if plan.is_world_space and not plan.stores_inputs and is_watching():  # a debugger shows true clip positions
            outputs = run_with(context)
        stored = {
            f"hlsl_{index}_{leaf_index}": array
            for index in plan.stored_outputs
            for leaf_index, array in enumerate(varyings.list_leaves(outputs[index]))
        }
        for slot in variant.vertex.inputs if plan.stores_inputs or self.stores_inputs else ():
            if (array := varyings.load_attribute(vertex, slot.semantic)) is not None:
                stored[f"hlsl_{slot.semantic}"] = array
        if plan.is_world_space:
            return vertex.replace(position=position[..., [0, 1, 3]], **stored)
        if self.source.spec.light_mode == "shadowcaster":
            position = restore_clip_depth(context.uniforms, position)
        return vertex.replace(clip_position=position, **stored)

    def shade_fragment(self, surface: ndotl.SurfacePoint, inputs: ndotl.FragmentInputs) -> ndotl.FragmentOutput:
        variant, uniforms = self.source.get_variant(inputs.light_type), ndotl.get_uniforms()
        interpolate = self._create_interpolator(variant, surface, inputs)

        def get_position() -> Array:
            pixel = surface.pixel * vector(1, -1) + uniforms.screen_size * vector(0, 1)
            w = 1 if uniforms.is_orthographic else surface.depth
            return vector(pixel, convert_to_device_depth(uniforms, surface.depth), w)

        def get_input(slot: Slot) -> Value | None:
            system_value = varyings.load_system_value(slot, get_position, lambda: surface.facing)
            return system_value or varyings.load_varying(variant.vertex, slot, interpolate)

        context = self._create_context(inputs.model, surface.position, inputs)
        outputs, discard = variant.fragment.run(context, get_input)
        color = varyings.get_color(variant.fragment, outputs)
        if self.alpha_to_mask:
            discard = (color[..., 3:] < _ALPHA_TO_MASK_CUTOFF) | (False if discard is None else discard)
        if (index := variant.fragment.find_output("DEPTH")) is None:
            return ndotl.FragmentOutput(color, discard)
        return ndotl.FragmentOutput(
            color, discard, convert_to_eye_depth(uniforms, pad_to_float4(outputs[index].data)[..., :1])
        )

    def _create_interpolator(
        self, variant: Variant, surface: ndotl.SurfacePoint, inputs: ndotl.FragmentInputs
    ) -> varyings.Interpolator:
        plan, vertex_outputs = self.get_plan(variant), []
        if plan.stores_inputs:

            def shade_lit_vertex(vertex: ndotl.SurfacePoint) -> list[Value]:
                context = self._create_context(inputs.model, vertex.position, inputs, is_vertex=True)
                return _run_vertex_function(variant, context, lambda name: getattr(vertex, f"hlsl_{name}", None))

            vertices = enumerate(inputs.vertices)
            vertex_outputs = [run_for_vertex(index, partial(shade_lit_vertex, vertex)) for index, vertex in vertices]

        def interpolate(slot: Slot, index: int, leaf_index: int) -> Array:
            name, perspective = f"hlsl_{index}_{leaf_index}", "noperspective" not in slot.modifiers
            if index not in plan.stored_outputs:
                values = [varyings.list_leaves(outputs[index])[leaf_index] for outputs in vertex_outputs]
            elif perspective and not varyings.is_flat(slot):
                return getattr(surface, name)
            else:
                values = [getattr(vertex, name) for vertex in inputs.vertices]
            return values[0] if varyings.is_flat(slot) else inputs.interpolate(values, perspective)

        return interpolate

    @property
    def _color_textures(self) -> frozenset[str]:
        return self.grab_textures | {"_CameraOpaqueTexture"}

    def _create_context(
        self, model: ndotl.Transform, position: Array, inputs: ndotl.FragmentInputs | None, is_vertex: bool = False
    ) -> ShaderContext:
        uniforms, light_mode = ndotl.get_uniforms(), self.source.spec.light_mode
        textures: dict[str, Callable[[], Any]] = {
            name: partial(self._refuse_texture, name) for name in _EFFECT_TEXTURES
        }
        for name in "_CameraDepthTexture", *self._color_textures:
            textures[f"{name}_TexelSize"] = lambda: vector(1 / uniforms.screen_size, uniforms.screen_size)
        if not is_vertex:
            textures |= dict.fromkeys(self._color_textures, lambda: bind_texture(uniforms.opaque_color))
            textures["_CameraDepthTexture"] = lambda: bind_depth_texture(uniforms.opaque_depth)
        return ShaderContext(light_mode, model, position, lambda: uniforms.properties, inputs, is_vertex, textures)

    def _refuse_texture(self, name: str) -> None:
        raise ShaderError(self.source.spec.location, f"`{name}` is available only to image effects")


def _run_vertex_function(
    variant: Variant, context: ShaderContext, load_attribute: Callable[[str], Array | None], is_debuggable: bool = True
) -> list[Value]:
    def get_input(slot: Slot) -> Value | None:
        array = load_attribute(slot.semantic)
        return None if array is None else wrap_array(array)

    return variant.vertex.run(context, get_input, is_debuggable)[0]
