"""One pass's colour for a fragment: its base term and lights, or its custom program, then fog and blending."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ndotl.assets.render_texture import RenderTexture
from ndotl.assets.sky import Sky
from ndotl.events import Event, emit_event
from ndotl.ir import Array, take, trace_conditional, trace_loop
from ndotl.programs.ambient_visibility import AmbientVisibility, VisibilityLayer
from ndotl.programs.lights import BLACK, ONE, LightList, LightRecord, ShadowLookup, evaluate_light
from ndotl.programs.program_inputs import LitDrawInputs, UnlitDrawInputs
from ndotl.programs.shadows import Shadows
from ndotl.programs.surface import ModifiedInteraction, SurfaceInteraction
from ndotl.scene.scene import ShaderPass
from ndotl.shading import lerp, saturate, sh9, vector
from ndotl.stages.calls import call_stage, evaluate_stage, validate_stage_result
from ndotl.stages.program_io import FragmentInputs, FragmentOutput
from ndotl.stages.values import Environment, Light, SurfacePoint

_WHITE_SKY = Sky.uniform((1, 1, 1))


@dataclass(frozen=True, eq=False)
class PassLights:
    """A `Selection` as tables."""

    pixel: LightList
    separate: bool
    vertex: LightList | None
    harmonics: Any  # (instances, 27) or None
    stand_in: bool = False


class DrawLight(NamedTuple):
    """The light of one draw by a `per_light` program."""

    record: LightRecord
    type: int


@dataclass(frozen=True, eq=False)
class LightingInputs:
    passes: tuple[PassLights, ...]
    sky: Sky
    shadows: Shadows | None
    textures: dict[str, RenderTexture] | None = None  # the opaque scene's, for a program that reads them
    visibility: VisibilityLayer | None = None  # if geometry blocks ambient light


@dataclass
class PassShader:
    interaction: SurfaceInteraction
    stages: ShaderPass
    lights: PassLights
    lighting: LightingInputs
    blend_identity: int | None
    draw_light: DrawLight | None = None

    def shade(self, destination: Array) -> Array:
        if self.stages.has_fragment_program:
            return self.shade_program(destination)
        return self.shade_multipass(destination) if self.lights.separate else self.shade_single_pass(destination)

    @emit_event(Event.PROGRAM_PASS)
    def shade_program(self, destination: Array) -> Array:
        if not self.stages.program.per_light:
            return self.apply_fog_and_blend(self.program_output.color[..., :3], destination)

        def blend_light(shader: PassShader, state: Sequence[Array]) -> list[Array]:
            (color, discard, _), (old_color, alpha) = shader.draw_program(), state
            new_state = [shader.apply_fog_and_blend(color[..., :3], old_color), lerp(alpha, ONE, shader.alpha)]
            return [
                np.where(False if discard is None else discard, *pair) for pair in zip(state, new_state, strict=True)
            ]

        color, self.alpha = self._reduce_draws(blend_light, [destination, 0 * ONE])
        return color

    def compute_discard_and_depth(self) -> tuple[Array | None, Array | None]:
        """A `per_light` program discards where all its draws do, and has the depth of the last."""
        if not self.stages.program.per_light:
            return self.program_output[1:]
        outputs: list[FragmentOutput] = []

        def test_light(shader: PassShader, state: Sequence[Array]) -> list[Array]:
            outputs.append(output := shader.program_output)
            discard = False if output.discard is None else output.discard
            return [state[0] & discard, self.interaction.surface.depth if output.depth is None else output.depth]

        discard, depth = self._reduce_draws(test_light, [np.ones(1, bool), ONE])
        has_discard, has_depth = (any(output[index] is not None for output in outputs) for index in (1, 2))
        shape = len(self.interaction.weights), 1
        return np.broadcast_to(discard, shape) if has_discard else None, np.broadcast_to(
            depth, shape
        ) if has_depth else None

    def _reduce_draws(
        self, function: Callable[[PassShader, Sequence[Array]], Sequence[Array]], initial: Sequence[Array]
    ) -> Sequence[Array]:
        """Replaces the state by `function(shader, state)` for each light that reaches the object."""
        lights = self.lights.pixel

        def draw_light(index: Array, state: Sequence[Array]) -> Sequence[Array]:
            record, mask = lights.load_light(index, self.get_instance_index)
            for light_type in lights.types:
                shader = replace(self, draw_light=DrawLight(record, light_type))
                is_drawn = (record.type == light_type) & (True if mask is None else mask)
                state = trace_conditional(is_drawn, partial(function, shader, state), state)
            return state

        return trace_loop(lights.count, draw_light, initial) if lights.types else initial

    @emit_event(Event.PROGRAM_DRAW)
    def draw_program(self) -> FragmentOutput:
        return self.program_output

    @cached_property
    def program_output(self) -> FragmentOutput:
        @emit_event(Event.SUM_LIGHTS)
        def sum_lights(response: Callable[[Light], Array], surface: SurfacePoint | None) -> Array:
            shader = self.with_surface(surface)
            point, shadow = shader.interaction.surface, shader.shadow_lookup
            if self.draw_light is not None:
                return evaluate_light(self.draw_light.record, None, point, self.stages, shadow, response)
            return self._sum_lights(self.lights.pixel, point, shadow, response)

        def shade_forward(surface: SurfacePoint | None) -> Array:
            shader = self.with_surface(surface)
            return vector(shader.sum_lighting(), shader.interaction.surface.alpha)

        environment = self.build_environment(self.interaction.surface)
        draw = LitDrawInputs(self.interaction, self)
        inputs = FragmentInputs(self.interaction.material, environment, sum_lights, shade_forward, draw)
        return run_fragment_program(self.interaction, inputs)

    def with_surface(self, surface: SurfacePoint | None) -> PassShader:
        """A shader that lights `surface` in place of the fragment's own, unless it is None."""
        return self if surface is None else replace(self, interaction=ModifiedInteraction(self.interaction, surface))

    @emit_event(Event.SUMMED_PASS)
    def shade_single_pass(self, destination: Array) -> Array:
        return self.apply_fog_and_blend(self.sum_lighting(), destination)

    def sum_lighting(self) -> Array:
        def add_light(index: Array, total: Sequence[Array]) -> list[Array]:
            return [total[0] + self.shade_direct(*self.lights.pixel.load_light(index, self.get_instance_index))]

        _ = self.direct_occlusion  # traced outside the loop
        if self.draw_light is not None:
            total = self.shade_base() + self.shade_direct(self.draw_light.record, None)
        else:
            (total,) = trace_loop(self.lights.pixel.count, add_light, [self.shade_base()])
        return self.interaction.interpolate_lighting(total)

    @emit_event(Event.PER_LIGHT_PASS)
    def shade_multipass(self, destination: Array) -> Array:
        """One draw for each light. The base term goes with the first, or alone if there is none."""
        base = self.interaction.interpolate_lighting(self.shade_base())

        def draw_light(index: Array, state: Sequence[Array]) -> list[Array]:
            color, *base_pending = state  # whether the base term is yet to be drawn, if the pass has one
            record, mask = self.lights.pixel.load_light(index, self.get_instance_index)
            source = self.interaction.interpolate_lighting(self.shade_direct(record, mask))
            if base_pending:
                source = np.where(base_pending[0], base + source, source)
            new_state = [self.apply_fog_and_blend(source, color)] + [np.zeros(1, bool)] * len(base_pending)
            if mask is None:
                return new_state
            return [np.where(mask, new, old) for new, old in zip(new_state, state, strict=True)]

        _ = self.direct_occlusion  # traced outside the loop
        initial = [destination] + [np.ones(1, bool)] * self.stages.base
        color, *base_pending = trace_loop(self.lights.pixel.count, draw_light, initial)
        return np.where(base_pending[0], self.apply_fog_and_blend(base, color), color) if base_pending else color

    @emit_event(Event.BASE_TERM)
    def shade_base(self) -> Array:
        def shade_indirect(point: SurfacePoint) -> Array:
            environment = self.build_environment(point, point.occlusion)
            if self.lighting.visibility is not None:  # both estimate the same blocking, so the darker one is kept
                point = point.replace(occlusion=1.0)
            return evaluate_stage(self.stages.lighting, "indirect", point.position, 3, point, environment)

        return self.interaction.evaluate_at_shading_points(shade_indirect if self.stages.base else lambda point: BLACK)

    @emit_event(Event.DIRECT_TERM)
    def shade_direct(self, record: LightRecord, mask: Array | None) -> Array:
        direct_occlusion = self.direct_occlusion

        def shade_point(point: SurfacePoint) -> Array:
            response = partial(evaluate_stage, self.stages.lighting, "direct", point.position, 3, point)
            light = evaluate_light(record, mask, point, self.stages, self.shadow_lookup, response)
            return light if direct_occlusion is None else light * direct_occlusion

        return self.interaction.evaluate_at_shading_points(shade_point)

    @emit_event(Event.BLEND)
    def apply_fog_and_blend(self, source: Array, destination: Array) -> Array:
        """Fog adds its colour once: a draw that adds or multiplies fades to its blend's identity instead."""
        fog = self.stages.fog.color if self.blend_identity is None else self.blend_identity
        like = self.interaction.weights
        if not self.stages.program.applies_fog:
            factor = self.fog_factor
            (source,) = trace_conditional(factor != 1, lambda: [lerp(fog, source, saturate(factor))], [source])
        colors = (np.broadcast_to(color, (len(like), 4)) for color in (vector(source, self.alpha), destination))
        return evaluate_stage(self.stages.blend, "combine", like, 4, *colors)

    def build_environment(self, point: SurfacePoint, baked_occlusion: Array = 1.0) -> Environment:
        ambient, sky, lights = self.stages.ambient, self.lighting.sky, self.lights
        is_blocked = self.lighting.visibility is not None

        def broadcast(value: Array, width: int) -> Array:
            return np.broadcast_to(vector(value), (len(point.position), width))

        def apply_visibility(light: Array, lobe: tuple[Array, Array]) -> Array:
            gain = evaluate_stage(ambient, "diffuse", point.position, 3, _WHITE_SKY, point.normal)
            visibility, bounce = lobe
            return light * np.minimum(visibility, baked_occlusion) + bounce * gain

        def compute_diffuse(normal: Array) -> Array:
            light = evaluate_stage(ambient, "diffuse", point.position, 3, sky, normal := broadcast(normal, 3))
            if is_blocked:
                light = apply_visibility(light, self.ambient_visibility.diffuse)
            if lights.harmonics is not None:
                terms = np.split(take(lights.harmonics, self.get_instance_index()), 9, axis=-1)
                light = light + np.maximum(sh9(terms, normal), 0)
            if lights.vertex is not None:
                per_vertex, gather = self.stages.interpolation.per_vertex, self.sum_vertex_lights
                light = light + (gather(point) if per_vertex else self.interaction.evaluate_per_vertex(gather))
            return light

        def compute_specular(direction: Array, roughness: Array) -> Array:
            direction, roughness = broadcast(direction, 3), broadcast(roughness, 1)

            def sample_sky(direction: Array) -> Array:
                return evaluate_stage(ambient, "specular", point.position, 3, sky, direction, roughness)

            if not is_blocked:
                return sample_sky(direction)
            light = self.ambient_visibility.sample_specular(sample_sky, direction, roughness)
            return apply_visibility(light, self.ambient_visibility.get_specular(roughness))

        get_visibility = (lambda: self.ambient_visibility.diffuse[0]) if is_blocked else None
        return Environment(compute_diffuse, compute_specular, get_visibility=get_visibility)

    @cached_property
    def direct_occlusion(self) -> Array | None:
        layer = self.lighting.visibility
        if layer is None or layer.direct_strength is None:
            return None
        return lerp(1.0, self.ambient_visibility.ambient_occlusion, layer.direct_strength)

    @cached_property
    def ambient_visibility(self) -> AmbientVisibility:
        assert self.lighting.visibility is not None
        return AmbientVisibility(self.lighting.visibility, self.interaction)

    @emit_event(Event.VERTEX_LIGHTS)
    def sum_vertex_lights(self, point: SurfacePoint) -> Array:
        lights = self.lights.vertex
        assert lights is not None
        response = partial(evaluate_stage, self.stages.lights, "at_vertex", point.position, 3, point.normal)
        return self._sum_lights(lights, point, None, response)

    def _sum_lights(
        self, lights: LightList, point: SurfacePoint, shadow: ShadowLookup | None, response: Callable[[Light], Array]
    ) -> Array:
        def add_light(index: Array, total: Sequence[Array]) -> list[Array]:
            record, mask = lights.load_light(index, self.get_instance_index)
            return [total[0] + evaluate_light(record, mask, point, self.stages, shadow, response)]

        return trace_loop(lights.count, add_light, [BLACK])[0]

    def get_instance_index(self) -> Array:
        return self.interaction.triangle.draw[..., :1]

    @cached_property
    def alpha(self) -> Array:
        if not self.stages.is_transparent:
            return ONE
        if self.stages.has_fragment_program:
            return saturate(self.program_output.color[..., 3:])
        return saturate(self.interaction.surface.alpha)

    @property
    def shadow_lookup(self) -> ShadowLookup | None:
        shadows = self.lighting.shadows
        return None if shadows is None else partial(shadows.compute_visibility, self.interaction, self.stages.shadow)

    @cached_property
    def fog_factor(self) -> Array:
        surface, hit = self.interaction.surface, self.interaction.hit
        if getattr(hit.camera, "face", None) is not None:  # a face's own depth would show its edges
            surface = surface.replace(depth=hit.camera.to_frame_depth(surface.depth, hit.pixel))
        return evaluate_stage(self.stages.fog, "visibility", self.interaction.weights, 1, surface)


def run_fragment_program(interaction: SurfaceInteraction, inputs: FragmentInputs | None = None) -> FragmentOutput:
    """The validated output of the pass's program. Without `inputs`, as for data channels, there is no light."""
    program, like = interaction.stages.program, interaction.weights
    if inputs is None:
        environment = Environment(lambda normal: BLACK, lambda direction, roughness: BLACK)
        inputs = FragmentInputs(
            interaction.material,
            environment,
            lambda response, surface: BLACK,
            lambda surface: vector(BLACK, (surface or interaction.surface).alpha),
            UnlitDrawInputs(interaction),
        )
    result = call_stage(program, "shade_fragment", interaction.surface, inputs)
    color, *tests = result if isinstance(result, FragmentOutput) else FragmentOutput(result)
    discard, depth = (
        None if each is None else validate_stage_result(program, "shade_fragment", each, like, 1) for each in tests
    )
    color = validate_stage_result(program, "shade_fragment", color, like, 4)
    return FragmentOutput(color, None if discard is None else discard != 0, depth)
