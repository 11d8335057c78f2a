"""Prints a pass's vertex and fragment programs, by tracing the core's own on an engine's inputs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from ndotl.codegen.text.call_tree import CallRecord
from ndotl.codegen.text.simplification import wrap_node
from ndotl.ir import BATCH_LENGTH, Array, TraceError, create_input
from ndotl.ir.control_flow import SymbolicTable
from ndotl.ir.graph import FLOAT
from ndotl.ir.symbol import broadcast_node, build_constant
from ndotl.programs.lights import BLACK, evaluate_light
from ndotl.programs.pass_shader import PassShader, run_fragment_program
from ndotl.render_graph.blend_analysis import find_blend_identity
from ndotl.render_graph.pass_groups import LAST_OPAQUE_QUEUE, group_passes
from ndotl.scene.passes import is_unlit
from ndotl.scene.scene import ShaderPass
from ndotl.shading import vector
from ndotl.stages.calls import overrides_method
from ndotl.stages.kinds import Raster
from ndotl.stages.program_io import FragmentInputs, FragmentOutput
from ndotl.stages.values import Light, SurfacePoint
from ndotl.tools.export.context import ExportContext, create_struct_inputs
from ndotl.tools.export.engine import ENGINE_SKY, compute_reversed_depth
from ndotl.tools.export.lights import SHADOW, LightLoop, accumulate_lights, compute_degree
from ndotl.tools.export.stages import FragmentStageProxy, StageProxy
from ndotl.tools.export.states import ExportError, infer_blend_state, infer_light_selection
from ndotl.tools.export.varyings import Code, ProgramSource, VaryingLinker

_LIGHTING_KINDS = "lights", "lighting", "attenuation", "cone", "ambient"
_FIXED_FUNCTION_BLEND = SimpleNamespace(combine=lambda source, destination: source)


class ExportedPass:
    """`print_color` and `print_depth` print its programs. A target that merges passes composes the colour itself."""

    def __init__(self, context: ExportContext, shader_pass: ShaderPass) -> None:
        if overrides_method(shader_pass.raster, Raster, "assemble"):
            raise ExportError(shader_pass.raster, "assemble", "it makes its own triangles, which a shader cannot")
        self.context, self.shader_pass, self.material = context, shader_pass, context.object.material_instance.material
        if self.material.transmission and shader_pass.refraction.traces_rays:
            reason = "it casts rays through glass, which a shader cannot; set `pipeline.refraction: environment`"
            raise ExportError(shader_pass.refraction, "transmit", reason)
        self.blend_state = infer_blend_state(shader_pass.blend, shader_pass.is_transparent)
        self.light_selection = selection = infer_light_selection(shader_pass.lights)
        self.is_per_vertex = shader_pass.interpolation.per_vertex
        # An engine draws the opaque scene once, so an object that samples it must be drawn afterwards.
        self.queue = max(shader_pass.queue, LAST_OPAQUE_QUEUE + 1 if context.object.sampled_targets else 0)
        self.is_opaque_queue = self.queue <= LAST_OPAQUE_QUEUE
        self._linker = VaryingLinker(context, shader_pass, lambda: self._vertex_lights)
        self.has_clip_position = "clip_position" in self._linker.vertex_changes.fields
        # Whether the lights' contributions can be drawn one by one and added.
        self.is_linear_in_lights, uses_lights = True, not is_unlit(shader_pass.lighting)
        if shader_pass.program.per_light or shader_pass.program.applies_fog:
            raise ExportError(shader_pass.program, "shade_fragment", "it sets `per_light` or `applies_fog`")
        if shader_pass.cast_shadows is not None:
            raise ExportError(shader_pass.program, "shade_vertex", f"the pass '{shader_pass.name}' sets `cast_shadows`")
        if shader_pass.has_fragment_program:
            self.light_selection = replace(selection, is_separate=False)
            self.is_linear_in_lights, uses_lights = self._analyze_program()
        self.is_lit = uses_lights and selection.lights != "none" and any(shader_pass.color_mask)
        if self.light_selection.is_separate and self.writes_stencil:
            reason = "it draws once for each light, and each draw would change the stencil buffer again"
            raise ExportError(shader_pass.lights, "select", reason)

    @property
    def surface(self) -> SurfacePoint:
        """The `surface` variable of the function in which lighting runs."""
        return self._linker.describe_surface(self.is_per_vertex).values

    @property
    def has_fog(self) -> bool:
        return self._shader.fog_factor.node is not build_constant(1, FLOAT)

    @property
    def writes_stencil(self) -> bool:
        stencil = self.shader_pass.stencil
        return bool(
            stencil and stencil.write_mask and {stencil.on_pass, stencil.on_fail, stencil.on_depth_fail} - {"keep"}
        )

    def can_merge_into(self, group: Sequence[ExportedPass]) -> bool:
        """Whether this pass shades the same fragments and channels as `group`, with the same surface and fog."""
        passes = tuple(exported.shader_pass for exported in (*group, self))
        is_same = (
            getattr(passes[0], kind) is getattr(passes[-1], kind) for kind in ("interpolation", "surface", "fog")
        )
        return len(group_passes(passes)) == 1 and passes[0].color_mask == passes[-1].color_mask and all(is_same)

    def shade_base(self) -> Array:
        return self._shader.shade_base() if self.shader_pass.base else BLACK

    def add_lights(self, color: Array, loop: LightLoop | None, shader: PassShader | None = None) -> Array:
        """`color` plus the lighting stage's direct term for each light."""
        if loop is None or not self.is_lit or is_unlit(self.shader_pass.lighting):
            return color
        return accumulate_lights(self.context, color, loop, partial((shader or self._shader).shade_direct, mask=None))

    def sum_vertex_lights(self, loop: LightLoop) -> Array:
        point, stages = SurfacePoint(**create_struct_inputs("surface")), self._create_proxies(has_derivatives=False)
        response = partial(stages.lights.at_vertex, point.normal)
        evaluate = partial(evaluate_light, mask=None, point=point, stages=stages, shadow=None, response=response)
        return accumulate_lights(self.context, BLACK, loop, evaluate, "vertex_lit_by")

    def blend(self, source: Array, destination: Array) -> Array:
        """Applies the blend stage to opaque RGB in the shader."""
        colors = (wrap_node(broadcast_node(vector(color, 1), 4, FLOAT)) for color in (source, destination))
        return StageProxy(self.context, self.shader_pass.blend).combine(*colors)[..., :3]

    def blend_lights(self, destination: Array, loop: LightLoop) -> Array:
        """Blends the direct term of each light in turn onto `destination`."""
        function = self.blend(BLACK, BLACK).node.args[0].attribute
        statement = f"{{total}} = {function}(float4({{term}}, 1.0), float4({{total}}, 1.0)).rgb;"
        loop, evaluate = loop._replace(references=[*loop.references, function]), self._shader.shade_direct
        return accumulate_lights(self.context, destination, loop, partial(evaluate, mask=None), "lit_by", statement)

    def print_color(
        self, loop: LightLoop | None, output: str, clip: Code, is_additional_draw: bool = False, color: Array = None
    ) -> ProgramSource:
        """`output` is the format of the statement that outputs the RGBA, and `clip` sets the vertex's position.

        An additional draw outputs only what the lights in `loop` add. `color` replaces the lighting stage's RGB.
        """
        shader = replace(self._shader, blend_identity=0 if is_additional_draw else self._shader.blend_identity)
        program_output, call = FragmentOutput(None), CallRecord()
        if self.shader_pass.has_fragment_program:
            program_output, call = self._trace_program(loop)
            shader.program_output, color = program_output, program_output.color[..., :3]
            if is_additional_draw:
                color = color - self._trace_program(None)[0].color[..., :3]
        else:
            if color is None:
                color = self.add_lights(BLACK if is_additional_draw else self.shade_base(), loop)
            color = shader.interaction.interpolate_lighting(color)
        rgba = shader.apply_fog_and_blend(color, np.zeros(4, FLOAT))
        call.variables[shader.fog_factor.node] = "fog_factor"
        return self._print_program(program_output._replace(color=rgba), call, Code([output]), clip)

    def print_depth(self, output: Code, clip: Code) -> ProgramSource:
        """A program with the same discards and depth as `print_color`'s, which ends with `output`."""
        program_output, call = FragmentOutput(None), CallRecord()
        if self.shader_pass.has_fragment_program:
            program_output, call = self._program.record(lambda: run_fragment_program(self._shader.interaction))
        return self._print_program(program_output._replace(color=None), call, output, clip)

    def _print_program(self, result: FragmentOutput, call: CallRecord, output: Code, clip: Code) -> ProgramSource:
        interaction, scope, writer = self._shader.interaction, self._linker.create_scope(), self.context.writer
        scope.add_references(*output.references)
        conditions = []
        if overrides_method(self.shader_pass.raster, Raster, "keep"):
            conditions.append(
                FragmentStageProxy(self.context, self.shader_pass.raster).keep(interaction.hit.fragment) == 0
            )
        if self.material.alpha == "mask" and not self.shader_pass.has_fragment_program:
            conditions.append(interaction.surface.alpha < interaction.material.alpha_cutoff)
        tests = writer.print_graph(scope, [condition.node for condition in conditions])
        statements = []
        if result.discard is not None:
            statements.append(("if ({}) discard;", result.discard))
        if result.depth is not None:
            scope.add_references("fragment_depth", "device_depth")
            statements.append(("fragment_depth = device_depth({});", compute_reversed_depth(result.depth)))
        if result.color is not None:
            statements.append((output.lines[0], result.color))
        try:
            body = writer.print_graph(scope, [value.node for _, value in statements], call)
        except TraceError as error:
            raise ExportError(self.shader_pass.program, "shade_fragment", str(error)) from error
        lines = [*tests.lines, *(f"if ({condition}) discard;" for condition in tests.results), *body.lines]
        lines += (text.format(code) for (text, _), code in zip(statements, body.results, strict=True))
        return self._linker.link_program(scope, [*lines, *(output.lines if result.color is None else ())], clip)

    def _trace_program(self, loop: LightLoop | None, light_sum: Array = None) -> tuple[FragmentOutput, CallRecord]:
        """`light_sum`, if given, stands for every sum over the lights."""
        shader, interaction = self._shader, self._shader.interaction

        def sum_lights(response: Callable[[Light], Array], surface: SurfacePoint | None) -> Array:
            if self.is_per_vertex:
                raise TraceError("`sum_lights` needs an interpolation stage that lights each pixel")
            if loop is None or not self.is_lit:
                return wrap_node(broadcast_node(BLACK, 3, FLOAT)) if light_sum is None else light_sum
            arguments = None, surface or interaction.surface, shader.stages, lambda lamp, point: SHADOW, response
            return accumulate_lights(self.context, BLACK, loop, lambda lamp: evaluate_light(lamp, *arguments))

        def shade_forward(surface: SurfacePoint | None) -> Array:
            if light_sum is not None and not is_unlit(self.shader_pass.lighting):
                return vector(light_sum, (surface or interaction.surface).alpha)
            if surface is not None:
                return vector(self._shade_modified_surface(surface, loop), surface.alpha)
            return vector(
                interaction.interpolate_lighting(self.add_lights(self.shade_base(), loop)), interaction.surface.alpha
            )

        inputs = FragmentInputs(
            interaction.material, shader.build_environment(interaction.surface), sum_lights, shade_forward
        )
        return self._program.record(lambda: run_fragment_program(interaction, inputs))

    def _shade_modified_surface(self, surface: SurfacePoint, loop: LightLoop | None) -> Array:
        """The lighting stage is inlined, since its printed functions take the `surface` variable."""
        if self.is_per_vertex:
            raise TraceError("`shade_forward(surface)` needs an interpolation stage that lights each pixel")
        stages = self._shader.stages
        lighting = StageProxy(self.context, self.shader_pass.lighting).bound_stage
        shader = replace(self._shader.with_surface(surface), stages=stages.replace_stages(lighting=lighting))
        return self.add_lights(shader.shade_base() if stages.base else BLACK, loop, shader)

    def _analyze_program(self) -> tuple[bool, bool]:
        """Whether only the RGB depends on the lights, and linearly; and whether anything depends on them."""
        light_sum = create_input("light_sum", (BATCH_LENGTH, 3))
        color, *tests = self._trace_program(None, light_sum)[0]
        others = [value for value in tests if value is not None] + [color[..., 3:]] * self.shader_pass.is_transparent
        rgb_degree, *degrees = (compute_degree(value.node, light_sum.node) for value in (color[..., :3], *others))
        return rgb_degree <= 1 and not any(degrees), any([rgb_degree, *degrees])

    def _create_proxies(self, has_derivatives: bool) -> Any:
        context, shader_pass = self.context, self.shader_pass
        proxies = {kind: StageProxy(context, getattr(shader_pass, kind), has_derivatives) for kind in _LIGHTING_KINDS}
        return shader_pass.replace_stages(
            blend=_FIXED_FUNCTION_BLEND, fog=StageProxy(context, shader_pass.fog), **proxies
        )

    @cached_property
    def _program(self) -> StageProxy:
        return StageProxy(self.context, self.shader_pass.program)

    @cached_property
    def _shader(self) -> _GpuPassShader:
        context, selection = self.context, self.light_selection
        harmonics = context.exporter.declare_harmonics(context) if selection.has_harmonics else None
        lights: Any = SimpleNamespace(
            vertex=True if selection.has_vertex_lights and self._vertex_lights is not None else None,
            harmonics=None if harmonics is None else SymbolicTable(harmonics.node, 27, FLOAT),
        )
        shadows = SimpleNamespace(compute_visibility=lambda *_: SHADOW)
        lighting: Any = SimpleNamespace(sky=ENGINE_SKY, shadows=shadows, visibility=None)
        interaction, stages = self._linker.create_interaction(False), self._create_proxies(not self.is_per_vertex)
        return _GpuPassShader(interaction, stages, lights, lighting, find_blend_identity(self.shader_pass.blend))

    @cached_property
    def _vertex_lights(self) -> Array | None:
        return self.context.exporter.sum_vertex_lights(self)


class _GpuPassShader(PassShader):
    def sum_vertex_lights(self, point: SurfacePoint) -> Array:
        return create_input("surface.vertex_light", (BATCH_LENGTH, 3))
