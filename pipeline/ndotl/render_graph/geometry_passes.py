"""The nodes that rasterize the scene. Each keeps its draw list and kernels until one of their inputs changes."""

from dataclasses import replace
from functools import cached_property, partial
from operator import is_
from typing import Any

from ndotl.assets.render_texture import RenderTexture
from ndotl.ir.callables import get_shader_library, use_shader_library
from ndotl.programs.aov import AovTarget
from ndotl.programs.channel_bindings import ChannelBindings
from ndotl.programs.color_target import ColorTarget
from ndotl.render_graph.draw_lists import build_aov_draw_list, build_color_draw_list
from ndotl.render_graph.frame_context import FrameContext
from ndotl.render_graph.interfaces import Backend, DrawList
from ndotl.render_graph.lighting import LightingCache, find_passes_without_draws
from ndotl.render_graph.shadow_maps import ShadowMaps, render_shadow_maps
from ndotl.scene.caches import IdentityMemoizer
from ndotl.stages.channels import Channel
from ndotl.stages.uniforms import Uniforms, use_uniforms
lazy from ndotl.render_graph.channel_inputs import ChannelBinder
lazy from ndotl.render_graph.path_shaders import PathLibrary, build_path_shaders

VISIBILITY_TARGET = "ambient_visibility"


class ShadowPass:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._inputs: tuple[Any, ...] = ()  # compared by identity
        self._values: dict[str, Any] = {}  # the time and the camera, if the maps depend on them
        self._maps: ShadowMaps | None = None

    def execute(self, context: FrameContext) -> list[ShadowMaps | None]:
        scene, geometry = context.scene, context.geometry
        inputs = scene.output.shadow_map, geometry, scene.illumination(context.view).lamps
        values = {"time": scene.time, "camera": context.view}
        is_same = self._inputs and all(map(is_, inputs, self._inputs))  # noqa: B912 (`strict=` doubles its time)
        if not is_same or (self._values and not self._values.items() <= values.items()):
            self._inputs, self._maps = (), None
            with use_uniforms(Uniforms(lambda: context.output_camera.get_frame_parameters())) as uniforms:
                self._maps = render_shadow_maps(*inputs, scene.time, self._backend)
            dependencies = uniforms.dependencies | ({"time"} if geometry.layout.may_discard else set())
            self._inputs, self._values = inputs, {name: values[name] for name in dependencies & values.keys()}
        return [self._maps and self._maps.adapt_to_view(context.view)]


class ColorPass:
    def __init__(self, backend: Backend, opaque_only: bool = False) -> None:
        self._draw_list = IdentityMemoizer(partial(build_color_draw_list, opaque_only=opaque_only))
        self._lighting = LightingCache()
        self._path_shaders = IdentityMemoizer(lambda *arguments: build_path_shaders(*arguments))  # a lazy import
        self._reduced_draw_list = IdentityMemoizer(partial(build_color_draw_list, opaque_only=opaque_only))
        self._reduced_lighting = LightingCache()
        self._render_pass = IdentityMemoizer(backend.compile_render_pass)

    def execute(
        self,
        target: ColorTarget,
        texture_names: tuple[str, ...],
        context: FrameContext,
        shadow_maps: ShadowMaps | None,
        *arrays: Any,
    ) -> list[Any]:
        """`arrays` are the targets that `texture_names` lists."""
        scene, geometry, samples = context.scene, context.geometry, context.scene.output.samples
        draw_list = self._draw_list(geometry.layout, geometry.buffers, samples)
        light_sources = scene.illumination(context.view), geometry, shadow_maps
        lighting = self._lighting(draw_list, *light_sources)
        if geometry.layout.has_fragment_programs and (unlit_passes := find_passes_without_draws(draw_list, lighting)):
            draw_list = self._reduced_draw_list(geometry.layout, geometry.buffers, samples, *unlit_passes)
            lighting = self._reduced_lighting(draw_list, *light_sources)
        if VISIBILITY_TARGET in texture_names:  # it is the last
            layers = _select_layers(draw_list, arrays[-1])
            lighting = tuple(replace(each, visibility=layer) for each, layer in zip(lighting, layers, strict=True))
            texture_names, arrays = texture_names[:-1], arrays[:-1]
        if texture_names:
            pairs = zip(texture_names, arrays, strict=True)
            # A lens jitters each texel's sample, so filtering would blur a pixel with its neighbours.
            filtered = "opaque_color" if context.camera.jitter is None else None
            textures = {name: RenderTexture.from_array(array, name == filtered) for name, array in pairs}
            users = zip(lighting, draw_list.programs, strict=True)
            lighting = tuple(replace(each, textures=textures) if program.reads else each for each, program in users)
        render_pass = self._render_pass(draw_list, target, samples)
        if not (geometry.layout.has_transmission and (library := get_shader_library())):
            return render_pass(context.camera, context.size, lighting)
        with use_shader_library(PathLibrary(library, self._path_shaders(draw_list, lighting, target))):
            return render_pass(context.camera, context.size, lighting)


class AovPass:
    def __init__(self, backend: Backend, opaque_only: bool = False) -> None:
        self._backend = backend
        self._draw_list = IdentityMemoizer(partial(build_aov_draw_list, opaque_only=opaque_only))
        self._target = IdentityMemoizer(AovTarget)
        self._reads = IdentityMemoizer(lambda channels: {name for each in channels for name in each.reads})
        self._bindings = IdentityMemoizer(_bind_programs)
        self._render_pass = IdentityMemoizer(backend.compile_render_pass)

    @cached_property
    def _binder(self) -> ChannelBinder:
        return ChannelBinder(self._backend)

    def execute(self, channels: tuple[Channel, ...], context: FrameContext, layers: Any = None) -> list[Any]:
        geometry, threshold = context.geometry, context.scene.output.alpha_threshold
        target = self._target(channels, geometry.layout.has_blended_stencil)
        draw_list = self._draw_list(geometry.layout, geometry.buffers, channels, alpha_threshold=threshold)
        bindings: tuple[Any, ...] = draw_list.no_lighting
        if reads := self._reads(channels):
            bindings = self._bindings(draw_list, self._binder.bind_inputs(reads, context), layers)
        return self._render_pass(draw_list, target, 1)(context.camera, context.size, bindings)


def _bind_programs(draw_list: DrawList, bindings: ChannelBindings, layers: Any) -> tuple[ChannelBindings, ...]:
    if not layers:
        return (bindings,) * len(draw_list.programs)
    return tuple(replace(bindings, visibility=layer) for layer in _select_layers(draw_list, layers))


def _select_layers(draw_list: DrawList, layers: Any) -> list[Any]:
    """Each program's `VisibilityLayer`, or None."""
    return [None if each.visibility_layer is None else layers[each.visibility_layer] for each in draw_list.programs]
