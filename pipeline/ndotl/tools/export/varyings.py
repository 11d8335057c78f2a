"""Links a pass's vertex stage to its `surface`: the attributes, varyings and fields that are read, and no others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ndotl.codegen.text.definitions import ENTRY_POINT_NAMES
from ndotl.codegen.text.expressions import FunctionScope
from ndotl.codegen.text.functions import STRUCT_TYPES
from ndotl.codegen.text.simplification import DERIVATIVE_FUNCTIONS
from ndotl.ir import BATCH_LENGTH, Array, create_input
from ndotl.ir.graph import FLOAT
from ndotl.ir.symbol import broadcast_node, convert_to_symbol
from ndotl.programs.surface import SurfaceInteraction
from ndotl.programs.triangle import VertexFormat
from ndotl.scene.scene import ShaderPass
from ndotl.stages.values import SurfacePoint, Transform
from ndotl.tools.export.context import STRUCT_FIELDS, VERTEX_LIGHT, ExportContext
from ndotl.tools.export.engine import ENGINE_CAMERA, EngineTransform, unproject_clip_position
from ndotl.tools.export.quad import create_quad_hit
from ndotl.tools.export.stages import FragmentStageProxy, StructChanges, StructStageProxy
from ndotl.tools.export.states import ExportError
from ndotl.tools.export.uniforms import trace_external_call

_OBJECT_SPACE = {"object_position": "position", "object_normal": "normal"}


class Code(NamedTuple):
    lines: Sequence[str]
    references: Sequence[str] = ()


class Varying(NamedTuple):
    qualifier: str
    type_name: str
    value: str  # its code in the vertex shader
    references: Sequence[str]


@dataclass(frozen=True)
class ProgramSource:
    attributes: dict[str, tuple[int, str]]  # each one's location and type
    varyings: dict[str, Varying]
    vertex: Code  # expects `vertex` to hold the attributes, and assigns the varyings to `o`
    fragment: Code  # reads the varyings from `i`


class VaryingLinker:
    def __init__(self, context: ExportContext, shader_pass: ShaderPass, get_vertex_lights: Callable[[], Array]) -> None:
        self._context, self._pass, self._get_vertex_lights = context, shader_pass, get_vertex_lights
        self._interpolation = FragmentStageProxy(context, shader_pass.interpolation)
        self._qualifier = "noperspective" if self._interpolation.is_affine else ""
        self._varyings: dict[str, Varying] = {}
        self.describe_surface = cache(self._trace_surface_stage)
        self.vertex_changes = StructStageProxy(context, shader_pass.vertex_stage, has_derivatives=False).trace_vertex()

    def create_scope(self) -> FunctionScope:
        context = self._context
        return context.writer.create_scope([*ENTRY_POINT_NAMES, *context.exporter.reserved_names, *context.definitions])

    def create_interaction(self, is_in_vertex_shader: bool) -> GpuSurfaceInteraction:
        cull, material = self._pass.raster.cull, self._context.object.material_instance.material
        facing = create_input("facing") if cull == "none" else np.full(1, 1 if cull == "back" else -1, FLOAT)
        hit = create_quad_hit(partial(self._read_varying, is_in_vertex_shader), facing, bool(self._qualifier))
        program = StructStageProxy(self._context, self._pass.program).bound_stage
        stages = self._pass.replace_stages(interpolation=self._interpolation, program=program)
        interaction = GpuSurfaceInteraction(hit, stages, self._context.uniforms.bind_material(material), self._format)
        interaction.linker = self
        return interaction

    def _trace_surface_stage(self, is_in_vertex_shader: bool) -> StructChanges:
        """Traces the surface stage on the variable `surface`. Per-vertex lighting samples no material maps."""
        context, point = self._context, self._point
        names = {*dir(point), *self._format.optional} - {"time"}
        fields = {name: context.get_field("surface", name, getattr(point, name)) for name in sorted(names)}
        material = context.uniforms.bind_material(context.object.material_instance.material, not is_in_vertex_shader)
        proxy = StructStageProxy(context, self._pass.surface, has_derivatives=not is_in_vertex_shader)
        return proxy.trace_surface(SurfacePoint(**fields, time=ENGINE_CAMERA.time), material)

    def initialize_surface(self, scope: FunctionScope, is_in_vertex_shader: bool, is_described: bool) -> list[str]:
        """The statements that declare `surface`, with the fields that are reachable from `scope`."""
        context = self._context
        if not any(name.partition(".")[0] == "surface" for name in scope.references):
            return []
        changes = self.describe_surface(is_in_vertex_shader)
        functions = [changes.define_function()] if is_described and changes.fields else []
        scope.add_references(STRUCT_TYPES["surface"], *functions)
        point, used_fields = (
            self.create_interaction(is_in_vertex_shader).interpolated_point,
            scope.find_fields("surface"),
        )
        if "vertex_light" in used_fields:
            light = self.evaluate_per_vertex(is_in_vertex_shader, "vertex_light", self._get_vertex_lights(), False)
            point = point.replace(**{VERTEX_LIGHT: light})
        assignments = {
            f"surface.{field}": convert_to_symbol(getattr(point, name)).astype(FLOAT).node
            for field, (name, _) in context.fields["surface"].items()
            if field in used_fields and name in (*dir(point), *self._format.optional)
        }
        return [
            scope.language.declare_struct_variable(STRUCT_TYPES["surface"], "surface"),
            *context.writer.print_graph(scope, [], assignments=assignments).lines,
            *(f"surface = {function}(surface);" for function in functions),
            "",
        ]

    def evaluate_per_vertex(self, is_in_vertex_shader: bool, name: str, color: Array, is_described: bool) -> Array:
        """Defines a function that evaluates `color` at a vertex. Returns its value on the visible side."""
        writer, scope = self._context.writer, self.create_scope()
        body = writer.print_graph(scope, [broadcast_node(color, 3, FLOAT)])
        lines = [*self.initialize_surface(scope, True, is_described), *body.lines, f"return {body.results[0]};"]
        if {*DERIVATIVE_FUNCTIONS, "pixel_center"} & {*scope.definitions.resolve_references(scope.references)}:
            reason = "a vertex shader has no `pixel`, `face_normal`, UV derivatives or generated tangents to light with"
            raise ExportError(self._pass.interpolation, "normal", reason)
        comment = "`facing` is 1 for a front face and -1 for a back face."
        parameters = {"vertex": STRUCT_TYPES["vertex"], "facing": "float"}
        function = writer.define_from_lines(scope, f"{name}_at", comment, "float3", parameters, lines)
        if is_in_vertex_shader:
            return trace_external_call(function, 3, (create_input("vertex"), 1), (create_input("facing"), 1))

        def read_side(name: str, facing: float) -> Array:
            self._varyings[name] = Varying(self._qualifier, "float3", f"{function}(vertex, {facing})", [function])
            return create_input(f"i.{name}", (BATCH_LENGTH, 3))

        if (cull := self._pass.raster.cull) != "none":
            return read_side(name, 1.0 if cull == "back" else -1.0)
        return np.where(create_input("facing") > 0, read_side(name, 1.0), read_side(f"{name}_behind", -1.0))

    def link_program(self, scope: FunctionScope, lines: Sequence[str], clip: Code) -> ProgramSource:
        """Completes the fragment shader's `lines`, and builds the vertex shader that ends with `clip`."""
        context, find_fields = self._context, self._context.definitions.find_fields
        lines = [*self.initialize_surface(scope, False, True), *lines]
        for builtin in context.exporter.fragment_inputs:
            if builtin.name in scope.references:
                lines.insert(0, builtin.text)
                scope.add_references(*builtin.references)
        varyings = {name: varying for name, varying in self._varyings.items() if name in scope.find_fields("i")}
        references = [*(name for varying in varyings.values() for name in varying.references), *clip.references]
        outputs = find_fields(references, "vertex")
        if "tangent" in outputs:
            context.stages_with_tangents.add(id(self._pass.vertex_stage))
        has_tangents = id(self._pass.vertex_stage) in context.stages_with_tangents
        function = self.vertex_changes.define_function(() if has_tangents else ["tangent"])
        copies = {name: source for name, source in _OBJECT_SPACE.items() if name in outputs}
        references = [function, *references, *(f"vertex.{name}" for name in ("position", *copies.values()))]
        vertex_lines = [
            *(f"vertex.{name} = vertex.{source};" for name, source in copies.items()),
            f"vertex = {function}(vertex);",
            *(f"o.{name} = {varying.value};" for name, varying in varyings.items()),
            *clip.lines,
        ]
        attributes = {
            field: (location, context.fields["vertex"][field][1])
            for location, field in enumerate(context.attribute_fields)
            if field in find_fields(references, "vertex")
        }
        return ProgramSource(attributes, varyings, Code(vertex_lines, references), Code(lines, scope.references))

    @cached_property
    def _point(self) -> SurfacePoint:
        return self.create_interaction(False).interpolated_point

    @cached_property
    def _format(self) -> VertexFormat:
        """Only the names matter: `_read_varying` supplies the values."""
        meshes, outputs = self._context.object.meshes, self.vertex_changes.fields
        is_present = {
            "color": "color" in outputs or any(mesh.colors is not None for mesh in meshes),
            "tangent": self._context.exporter.generates_tangents or all(mesh.tangents is not None for mesh in meshes),
            "uv1": "uv1" in outputs or any(mesh.uvs1 is not None for mesh in meshes),
        } | {name: True for name in outputs if name not in STRUCT_FIELDS["vertex"]}
        is_present["position"] = {"position", "clip_position"} <= self.vertex_changes.replaced_names
        optional = [*_OBJECT_SPACE, *self._context.attribute_widths.keys() - STRUCT_FIELDS["vertex"].keys()]
        varyings = ((name, 4) for name in is_present if is_present[name] and name != "clip_position")
        return VertexFormat(tuple(varyings), tuple(optional))

    def _read_varying(self, is_in_vertex_shader: bool, name: str) -> Array:
        """The rasterized position is `ray_position`, which a clip-space output may make differ from `position`."""
        if name in ("ray_position", "affine_position") and "clip_position" in self.vertex_changes.fields:
            clip = self._read_varying(is_in_vertex_shader, "clip_position")
            comment = "The world-space point with this clip position's pixel and depth."
            function = self._context.define_function("clip_to_world", comment, unproject_clip_position, clip_position=4)
            return trace_external_call(function, 3, (clip, 4))
        name = "position" if name == "ray_position" else name
        source = {"affine_position": "position", "first_normal": "normal"}.get(name, name)
        if source in _OBJECT_SPACE:
            value = self._context.get_field("vertex", source, np.zeros(3, FLOAT))
        else:
            value = getattr(self.vertex_changes.values, source)
        code = value.node.attribute
        field = code.removeprefix("vertex.")
        qualifiers = {"position": "", "clip_position": "", "first_normal": "nointerpolation"}
        varying = Varying(qualifiers.get(name, self._qualifier), self._context.fields["vertex"][field][1], code, [code])
        self._varyings[name := field if source == name else name] = varying
        return value if is_in_vertex_shader else create_input(f"i.{name}", value.shape)


class GpuSurfaceInteraction(SurfaceInteraction):
    """The surface stage's result is the variable `surface`, and per-vertex lighting runs in the vertex shader."""

    linker: VaryingLinker

    @cached_property
    def surface(self) -> SurfacePoint:
        return self.linker.describe_surface(False).values

    @cached_property
    def shading_points(self) -> list[SurfacePoint]:
        return [self.linker.describe_surface(self.stages.interpolation.per_vertex).values]

    def get_model(self) -> Transform:
        return EngineTransform.create(None)  # a surface reads only its scale

    def evaluate_per_vertex(self, light: Callable[[SurfacePoint], Array]) -> Array:
        return light(self.surface)

    def _interpolate_vertex_lighting(self, colors: Any) -> Array:
        return self.linker.evaluate_per_vertex(False, "lit_color", colors, True)
