"""Proxies of stages. Calling a method defines a shader function for it, and returns a call to that function."""

import inspect
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from ndotl.codegen.text.call_tree import CallRecord, record_call_tree
from ndotl.codegen.text.functions import STRUCT_TYPES, create_struct_reference
from ndotl.codegen.text.identifiers import sanitize_comment
from ndotl.codegen.text.languages import format_type_name
from ndotl.codegen.text.simplification import DERIVATIVE_FUNCTIONS, build_function_call, wrap_node
from ndotl.ir import BATCH_LENGTH, Array, Symbol, TraceError, create_input
from ndotl.ir.derivatives import use_differentiator
from ndotl.ir.graph import FLOAT, Node, intern_node, walk_graph
from ndotl.ir.loops import depends_on_loop_state
from ndotl.ir.symbol import convert_to_symbol
from ndotl.programs.triangle import VertexFormat
from ndotl.programs.vertex import VertexProgram
from ndotl.shading import interpolate
from ndotl.stages.calls import call_stage, validate_stage_result
from ndotl.stages.kinds import KINDS, Stage
from ndotl.stages.uniforms import use_uniforms
from ndotl.stages.values import (
    Fragment,
    Light,
    MeshVertex,
    StageValues,
    SurfacePoint,
    get_replaced_names,
)
from ndotl.tools.export.context import STRUCT_FIELDS, ExportContext, create_struct_inputs
from ndotl.tools.export.engine import ENGINE_CAMERA, EngineTransform
from ndotl.tools.export.states import ExportError
from ndotl.tools.export.uniforms import Uniform

# The result's width, and the function name's prefix where that is not the stage's kind.
_METHODS = {
    "direct": (3, "direct"), "indirect": (3, "indirect"), "at_vertex": (3, "at_vertex"), "specular": (3, "reflection"),
    "diffuse": (3, ""), "factor": (1, ""), "visibility": (1, ""), "combine": (4, ""), "map": (3, ""),
}  # fmt: skip
_SECONDARY_METHOD_COMMENTS = {
    "indirect": "The base term: ambient light and emission.",
    "specular": "The environment's radiance from this direction, filtered for the roughness.",
    "at_vertex": "A per-vertex light's contribution to the ambient light.",
}


class StageProxy:
    """Other attributes are the stage's, with uniforms in place of its parameters."""

    def __init__(self, context: ExportContext, stage: Stage, has_derivatives: bool = True) -> None:
        self._differentiator: Any = _differentiate if has_derivatives else None
        self._context, self._stage, self._name = context, stage, context.object.get_stage_name(stage)

    def __getattr__(self, name: str) -> Any:
        return partial(self._call_function, name) if name in _METHODS else getattr(self.bound_stage, name)

    def format_summary(self) -> str:
        """The first paragraph of the stage's docstring, safe in a comment."""
        docstring = type(self._stage).__doc__ or ""
        is_generated = docstring.startswith(f"{type(self._stage).__name__}(")  # a dataclass's default
        return "" if is_generated else sanitize_comment(docstring.strip().partition("\n\n")[0])

    @cached_property
    def bound_stage(self) -> Any:
        return self._context.uniforms.bind_stage(self._stage, self._name)

    def record(self, function: Callable[[], Any]) -> tuple[Any, CallRecord]:
        """Calls `function`, which runs the stage, with the engine's uniforms and derivatives."""
        with use_uniforms(self._context.engine_uniforms), use_differentiator(self._differentiator):
            return record_call_tree(function)

    def _call_function(self, method: str, *arguments: Any) -> Array:
        """Arrays, a surface and a light become parameters. Any other argument reads only globals."""
        width, prefix = _METHODS[method]
        names = list(inspect.signature(getattr(KINDS[self._stage.kind], method)).parameters)[1:]
        inputs, types, values = [], dict[str, str](), []
        for name, argument in zip(names, arguments, strict=True):
            if isinstance(argument, Symbol | StageValues):
                values.append(argument)
                types[name] = STRUCT_TYPES.get(name) or format_type_name(argument.shape[-1])
            if isinstance(argument, Symbol):
                argument = create_input(name, (BATCH_LENGTH, argument.shape[-1]))
            inputs.append(Light(**create_struct_inputs("light")) if isinstance(argument, Light) else argument)
        result, call = self._trace_value(method, width, *inputs)
        if method == "visibility" and result.op == "constant":  # so that `fog: none` leaves no code
            return wrap_node(result)
        function = self._define_function(method, prefix or self._stage.kind, types, result, call)
        return wrap_node(build_function_call(function, [self._pass_argument(function, arg) for arg in values], width))

    def _pass_argument(self, function: str, value: Any) -> Node:
        if isinstance(value, SurfacePoint):
            return create_struct_reference("surface")
        if not isinstance(value, Light):
            return value.astype(FLOAT).node
        used_fields = self._context.definitions.find_fields([function], "light")
        fields = tuple(field for field in STRUCT_FIELDS["light"] if field in used_fields)
        nodes = tuple(convert_to_symbol(getattr(value, field)).astype(FLOAT).node for field in fields)
        return intern_node("struct", nodes, 1, FLOAT, (STRUCT_TYPES["light"], "light", fields))

    def _trace_value(self, method: str, width: int, *arguments: Any) -> tuple[Node, CallRecord]:
        stage = self.bound_stage
        return self.record(lambda: self._validate_value(method, width, call_stage(stage, method, *arguments)))

    def _validate_value(self, method: str, width: int, value: Any) -> Node:
        return validate_stage_result(self._stage, method, value, create_input("fragment"), width).node

    def _define_function(self, method: str, prefix: str, types: Mapping[str, str], *traced: Any) -> str:
        comment = _SECONDARY_METHOD_COMMENTS.get(method) or self.format_summary()
        try:
            return self._context.writer.define_function(f"{prefix}_{self._name}", comment, types, *traced)
        except TraceError as error:
            raise ExportError(self._stage, method, str(error)) from error


class FragmentStageProxy(StageProxy):
    """For raster and interpolation stages. A GPU exposes no per-vertex values, so they can read only a few inputs."""

    @cached_property
    def is_affine(self) -> bool:
        fragment = _create_fragment_inputs()
        weights = self._trace_value("weights", 3, fragment)[0]
        if weights not in (fragment.weights.node, fragment.screen_weights.node):
            reason = "a GPU interpolates only by `fragment.weights` or `fragment.screen_weights`"
            raise ExportError(self._stage, "weights", reason)
        return weights is fragment.screen_weights.node

    def weights(self, fragment: Fragment) -> Array:
        return fragment.weights  # the varyings' qualifier applies `is_affine`

    def normal(self, fragment: Fragment, weights: Array) -> Array:
        inputs, weight_inputs = _create_fragment_inputs(), create_input("weights", (BATCH_LENGTH, 3))
        available = {"normal": interpolate(inputs.normals, weight_inputs)}
        if not self.per_vertex:
            available |= {"first_normal": inputs.normals[0], "face_normal": inputs.face_normal}
        return self._call_with_inputs("normal", 3, fragment, available, inputs, weight_inputs)

    def keep(self, fragment: Fragment) -> Array:
        inputs = _create_fragment_inputs()
        return self._call_with_inputs("keep", 1, fragment, {"pixel": inputs.pixel}, inputs)

    def _call_with_inputs(
        self, method: str, width: int, fragment: Fragment, available: Mapping[str, Array], *arguments: Any
    ) -> Array:
        """`available` has the values that may become parameters, by their names in `fragment`."""
        result, call = self._trace_value(method, width, *arguments)
        parameters = {value.node: create_input(name, value.shape).node for name, value in available.items()}
        nodes = list(walk_graph([result], parameters))
        for name in (str(node.attribute) for node in nodes if node.op == "input"):
            if name not in self._context.definitions:
                raise ExportError(self._stage, method, f"it reads `{name}`, which a GPU does not give to a shader")
        operands = {result, *(arg for node in nodes for arg in node.args)}
        types = {
            name: format_type_name(value.node.width) for name, value in available.items() if value.node in operands
        }
        function = self._define_function(method, method, types, result, call, parameters)
        return wrap_node(build_function_call(function, (getattr(fragment, name).node for name in types), width))


class StructStageProxy(StageProxy):
    """For vertex and surface stages, whose functions return their struct with some fields replaced."""

    def trace_surface(self, surface: SurfacePoint, material: Any) -> StructChanges:
        return self._trace_changes(
            "describe", "surface", surface, partial(call_stage, self.bound_stage, "describe", surface, material)
        )

    def trace_vertex(self) -> StructChanges:
        context, description = self._context, "the bounding box's diagonal in world space"
        size = Uniform("size", "object size", "float", context.object.size, description)
        model = EngineTransform.create(partial(context.uniforms.bind_value, size, "object", "size"))
        vertex = MeshVertex(**context.vertex_inputs, time=ENGINE_CAMERA.time)
        program = VertexProgram(self.bound_stage, None, {}, VertexFormat(), 0)
        method = "transform" if self._stage.kind == "vertex" else "shade_vertex"
        return self._trace_changes(method, "vertex", vertex, partial(program.transform_vertex, vertex, model))

    def _trace_changes(self, method: str, struct: str, values: StageValues, run: Callable[[], Any]) -> StructChanges:
        def find_changes() -> tuple[StageValues, dict[str, Array]]:
            if not isinstance(result := run(), type(values)):
                raise ExportError(self._stage, method, f"it must return `{struct}.replace(...)`")
            changes = {}
            for name in dir(result):  # reading a lazy value runs the stage's code, which must be recorded too
                value = convert_to_symbol(getattr(result, name))
                if name not in dir(values) or value.node is not getattr(values, name).node:
                    width = {**STRUCT_FIELDS[struct], "clip_position": 4}.get(name)
                    is_float = width or struct == "vertex"  # varyings are floats
                    changes[name] = (
                        wrap_node(self._validate_value(method, width or value.node.width, value)) if is_float else value
                    )
            return result, changes

        (result, changes), call = self.record(find_changes)
        fields = {name: self._context.get_field(struct, name, value) for name, value in changes.items()}

        def define_function(excluded: Collection[str] = ()) -> str:
            stores = {
                fields[name].node.attribute.removeprefix(f"{struct}."): value.node
                for name, value in changes.items()
                if name not in excluded
            }
            return self._define_function(method, struct, {struct: STRUCT_TYPES[struct]}, stores, call)

        return StructChanges(list(changes), values.with_defaults(fields), define_function, get_replaced_names(result))


@dataclass(frozen=True)
class StructChanges:
    fields: list[str]  # those that the stage replaces or adds
    values: Any  # the struct variable's fields after the call
    define_function: Callable[..., str]
    replaced_names: frozenset[str]  # those of `fields` that the stage set itself


def _differentiate(value: Array, axis: int) -> Array:
    if not isinstance(value, Symbol):
        return np.zeros_like(value)
    if depends_on_loop_state(value.node):
        raise TraceError("it takes a derivative of a while_loop's variable; in a loop, use `sample_level`")
    return Symbol(build_function_call(DERIVATIVE_FUNCTIONS[axis], [value.node], value.node.width), value.shape)


def _create_fragment_inputs() -> Fragment:
    widths = {"pixel": 2, "weights": 3, "screen_weights": 3, "edge_distance": 3, "face_normal": 3}
    values: dict[str, Any] = {name: create_input(f"fragment.{name}", (BATCH_LENGTH, n)) for name, n in widths.items()}
    for name in "positions", "normals":
        values[name] = tuple(create_input(f"fragment.{name}[{index}]", (BATCH_LENGTH, 3)) for index in range(3))
    return Fragment(**values)
