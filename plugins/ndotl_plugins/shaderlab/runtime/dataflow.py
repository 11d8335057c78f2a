"""Finds which of a vertex function's outputs depend on the camera or on lights.

Most vertex functions only multiply a world-space point by the view-projection matrix. The renderer can then keep the
points, and the shadow maps, from frame to frame. The analysis is conservative: it may report `VIEW_DEPENDENT` wrongly.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import fields
from enum import Enum, auto

from ndotl_plugins.shaderlab.hlsl import syntax
from ndotl_plugins.shaderlab.hlsl.module import Module
from ndotl_plugins.shaderlab.runtime.semantics import EntryPoint

_MAX_STEPS = 20_000  # expressions, with every call inlined


class Label(Enum):
    INDEPENDENT = auto()  # of the camera and the lights, as the next two also are
    POINT = auto()  # a float4 whose w is 1
    MODEL_MATRIX = auto()
    PROJECTION = auto()  # the view-projection matrix, or its product with the model matrix
    PROJECTED_POINT = auto()  # a PROJECTION times a POINT
    VIEW_DEPENDENT = auto()


type Abstract = Label | dict[str, Abstract]  # a struct's fields, where "" stands for those that are not listed

_MATRICES = {"unity_ObjectToWorld": Label.MODEL_MATRIX, "unity_MatrixVP": Label.PROJECTION}
_PRODUCTS: dict[tuple[object, ...], Label] = {
    (Label.MODEL_MATRIX, Label.POINT): Label.POINT,
    (Label.PROJECTION, Label.MODEL_MATRIX): Label.PROJECTION,
    (Label.PROJECTION, Label.POINT): Label.PROJECTED_POINT,
}


class _AnalysisError(Exception):
    """The function does something that the analysis does not follow."""


def is_independent(value: Abstract) -> bool:
    if isinstance(value, dict):
        return all(map(is_independent, value.values()))
    return value in (Label.INDEPENDENT, Label.POINT, Label.MODEL_MATRIX)


def label_outputs(
    module: Module, entry: EntryPoint, dependent_names: Collection[str], ignores_clip_z: bool = False
) -> list[Abstract]:
    """A label for each of `entry.outputs`. `dependent_names` are the uniforms and natives of the camera and lights.

    With `ignores_clip_z`, a projected point stays one when its z is assigned.
    """
    arguments: Abstract = {}
    for slot in entry.inputs:
        if slot.semantic == "POSITION" and slot.type.size == 4:
            arguments = _set_field(arguments, slot.path, Label.POINT)
    parameters, analysis = entry.function.parameters, _Analysis(module, dependent_names, ignores_clip_z)
    try:
        if any("uniform" in each.modifiers for each in parameters):
            raise _AnalysisError
        result, outputs = analysis.run_function(
            entry.function, [_get_field(arguments, [each.name]) for each in parameters]
        )
    except _AnalysisError, RecursionError:
        return [Label.VIEW_DEPENDENT] * len(entry.outputs)
    values = {each.name: value for each, value in zip(parameters, outputs, strict=True)} | {"result()": result}
    return [_get_field(values, (slot.path[0] or "result()", *slot.path[1:])) for slot in entry.outputs]


def _combine(*values: Abstract) -> Label:
    return Label.INDEPENDENT if all(map(is_independent, values)) else Label.VIEW_DEPENDENT


def _get_field(value: Abstract, path: Sequence[str]) -> Abstract:
    for name in path:
        value = value.get(name, value.get("", Label.INDEPENDENT)) if isinstance(value, dict) else _combine(value)
    return value


def _set_field(value: Abstract, path: Sequence[str], item: Abstract) -> Abstract:
    if not path:
        return item
    members = value if isinstance(value, dict) else {"": _combine(value)}
    return members | {path[0]: _set_field(_get_field(value, path[:1]), path[1:], item)}


def _iterate_children(node: object) -> Iterator[syntax.Node]:
    items = [getattr(node, field.name) for field in fields(node)] if isinstance(node, syntax.Node) else node
    for item in items if isinstance(items, list | tuple) else ():
        yield from [item] if isinstance(item, syntax.Node) else _iterate_children(item)


class _Analysis:
    """Runs each statement once, in order. Under control flow, it requires every value to be independent."""

    def __init__(self, module: Module, dependent_names: Collection[str], ignores_clip_z: bool) -> None:
        self._module, self._dependent_names, self._ignores_clip_z = module, dependent_names, ignores_clip_z
        self._variables: dict[syntax.Variable, Abstract] = {}
        self._results: list[Abstract] = []  # of the current function's return statements
        self._running: set[syntax.Function] = set()
        self._is_conditional, self._step_count = False, 0

    def run_function(self, function: syntax.Function, arguments: Sequence[Abstract]) -> tuple[Abstract, list[Abstract]]:
        """The result, and each parameter's final value."""
        self._module.get_references(function)  # binds its names
        outer_state = self._results, self._is_conditional
        self._results = []
        for parameter, argument in zip(function.parameters, arguments, strict=False):
            self._variables[parameter] = self._convert(argument, parameter.type_name)
        assert function.body is not None
        self._visit(function.body)
        results, (self._results, self._is_conditional) = self._results, outer_state
        result = self._convert(results[0], function.return_type) if len(results) == 1 else _combine(*results)
        return result, [self._variables.get(each, Label.INDEPENDENT) for each in function.parameters]

    def _convert(self, value: Abstract, type_name: str) -> Abstract:
        """A truncated vector or matrix loses its meaning."""
        if isinstance(value, dict) or value == _combine(value):
            return value
        return value if self._module.resolve_type(type_name).component_count in (4, 16) else _combine(value)

    def _visit(self, node: syntax.Node) -> Abstract:
        value = self._evaluate(node)
        self._step_count += 1
        if self._step_count > _MAX_STEPS or (self._is_conditional and not is_independent(value)):
            raise _AnalysisError
        return value

    def _evaluate(self, node: syntax.Node) -> Abstract:
        match node:
            case syntax.Name():
                return self._read_variable(self._module.bindings.get(node))
            case syntax.Member():
                return _get_field(self._visit(node.receiver), [node.name])
            case syntax.Variable():
                value = Label.INDEPENDENT if node.initializer is None else self._visit(node.initializer)
                self._variables[node] = _combine(value) if node.array_lengths else self._convert(value, node.type_name)
            case syntax.Assignment():
                value = self._visit(node.value)
                self._assign(node.target, value if node.operator == "=" else _combine(value, self._visit(node.target)))
                return _combine(value, self._visit(node.target))
            case syntax.Increment():
                self._assign(node.operand, value := _combine(self._visit(node.operand)))
                return value
            case syntax.Call():
                return self._call(node)
            case syntax.Return():
                self._results.append(Label.INDEPENDENT if node.value is None else self._visit(node.value))
            case syntax.If() | syntax.Loop() | syntax.Switch():
                was_conditional, self._is_conditional, return_count = self._is_conditional, True, len(self._results)
                for child in [*_iterate_children(node)] * (2 if isinstance(node, syntax.Loop) else 1):
                    self._visit(child)
                self._is_conditional = was_conditional or len(self._results) > return_count
            case syntax.MethodCall() if self._module.owners or node.name == "GetDimensions":
                raise _AnalysisError
            case _:
                values = [self._visit(child) for child in _iterate_children(node)]
                return _combine(*values) if isinstance(node, syntax.Expression) else Label.INDEPENDENT
        return Label.INDEPENDENT

    def _read_variable(self, variable: syntax.Variable | None) -> Abstract:
        if variable is None:
            raise _AnalysisError
        if variable in self._variables:
            return self._variables[variable]
        if variable.name in _MATRICES:
            return self._convert(_MATRICES[variable.name], variable.type_name)
        if variable.name in self._dependent_names:
            return Label.VIEW_DEPENDENT
        self._module.get_references(variable)
        return Label.INDEPENDENT if variable.initializer is None else _combine(self._visit(variable.initializer))

    def _assign(self, target: syntax.Expression, value: Abstract) -> None:
        accessors: list[syntax.Member | syntax.Subscript] = []
        while isinstance(target, syntax.Member | syntax.Subscript):
            accessors.insert(0, target)
            target = target.receiver
        if (variable := self._module.bindings.get(target)) is None:
            raise _AnalysisError
        path, data_type = list[str](), self._module.resolve_type(variable.type_name)
        for accessor in accessors:
            if isinstance(accessor, syntax.Member) and (field_type := dict(data_type.fields).get(accessor.name)):
                path, data_type = [*path, accessor.name], field_type
                continue
            # The rest of the accessors select a part of a vector, a matrix or an array.
            whole = self._visit(accessor.receiver)
            is_clip_z = isinstance(accessor, syntax.Member) and accessor.name == "z" and whole == Label.PROJECTED_POINT
            if is_clip_z and self._ignores_clip_z:
                return
            keeps_w = (
                isinstance(accessor, syntax.Member) and set(accessor.name) <= set("xyzrgb") and whole == Label.POINT
            )
            value = _combine(value, self._visit(accessors[-1]), whole)
            value = whole if keeps_w and is_independent(value) else value
            break
        if not isinstance(value, dict) and data_type.component_count not in (4, 16):
            value = _combine(value)
        old = self._read_variable(variable)
        if self._is_conditional and value != (old_field := _get_field(old, path)):
            value = _combine(value, old_field)
        self._variables[variable] = _set_field(old, path, value)

    def _call(self, node: syntax.Call) -> Abstract:
        arguments = [self._visit(argument) for argument in node.arguments]
        overloads = [
            function
            for function in self._module.functions.get(node.name, ())
            if function.body is not None
            and len(arguments) <= len(function.parameters)
            and all(each.initializer for each in function.parameters[len(arguments) :])
        ]
        if not overloads:
            return self._call_builtin(node, arguments)
        # Types are not tracked, so every overload that may be meant runs. Within one, a call may mean only the others.
        outcomes = []
        for function in overloads:
            if function not in self._running:
                self._running.add(function)
                outcomes.append((function, *self.run_function(function, arguments)))
                self._running.remove(function)
        if not outcomes:
            raise _AnalysisError
        for function, _, values in outcomes:
            for argument, parameter, value in zip(node.arguments, function.parameters, values, strict=False):
                if parameter.modifiers & {"out", "inout"}:
                    self._assign(argument, value if len(outcomes) == 1 else _combine(value, self._visit(argument)))
        results = [result for _, result, _ in outcomes]
        return results[0] if all(result == results[0] for result in results) else _combine(*results)

    def _call_builtin(self, node: syntax.Call, arguments: list[Abstract]) -> Abstract:
        result = Label.VIEW_DEPENDENT if node.name in self._dependent_names else _combine(*arguments)
        for argument in node.arguments:
            if argument in self._module.output_arguments:
                self._assign(argument, result)
        if node.name == "mul" and not any(isinstance(argument, dict) for argument in arguments):
            return _PRODUCTS.get(tuple(arguments), result)
        last = node.arguments[-1] if node.arguments else None
        is_point = node.name in ("float4", "half4", "real4") and isinstance(last, syntax.Literal) and last.value == 1
        return Label.POINT if is_point and result == Label.INDEPENDENT else result
