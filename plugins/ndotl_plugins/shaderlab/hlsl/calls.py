"""Calls of constructors, functions, methods, intrinsics and the host's natives. Functions are inlined."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ndotl import limits
from ndotl_plugins.shaderlab.hlsl import syntax
from ndotl_plugins.shaderlab.hlsl.bindings import is_output, is_output_only
from ndotl_plugins.shaderlab.hlsl.conversions import import_value
from ndotl_plugins.shaderlab.hlsl.declarations import construct_value, evaluate_initializer
from ndotl_plugins.shaderlab.hlsl.execution import TRUE, Execution
from ndotl_plugins.shaderlab.hlsl.expressions import Target, evaluate_expression, is_assignable, resolve_target
from ndotl_plugins.shaderlab.hlsl.intrinsics import INTRINSICS, OUTPUT_PARAMETERS
from ndotl_plugins.shaderlab.hlsl.module import suggest_name
from ndotl_plugins.shaderlab.hlsl.operators import apply_binary
from ndotl_plugins.shaderlab.hlsl.overloads import SPLAT_COST, describe_mismatch, find_default, rank_overloads
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError, is_library_location
from ndotl_plugins.shaderlab.hlsl.statements import execute_statement
from ndotl_plugins.shaderlab.hlsl.textures import TEXTURE_METHODS
from ndotl_plugins.shaderlab.hlsl.types import FLOAT, VOID
from ndotl_plugins.shaderlab.hlsl.values import Value, convert_value, create_zero, get_children, iterate_leaves
from ndotl_plugins.shaderlab.hlsl.watches import is_user_function, watch_value


def evaluate_call(execution: Execution, node: syntax.Call) -> Value:
    module, name = execution.module, node.name
    if module.is_type_name(name):
        target_type = module.resolve_type(name, node.location)
        return construct_value(target_type, [evaluate_expression(execution, item) for item in node.arguments])
    owner = module.owners.get(execution.call_stack[-1]) if execution.call_stack else None
    overloads = _find_methods(owner, name) or module.functions.get(name, [])
    arguments = _Arguments(execution, node)
    # Current compilers have no `noise`, so any function of that name hides the intrinsic.
    is_intrinsic = (name in INTRINSICS and name != "noise") or name == "clip"
    if overloads and (function := _select_overload(execution, overloads, arguments.values, is_intrinsic)):
        values = [watch_value(execution, None, value, node.location) for value in arguments.values]
        try:
            value, outputs = invoke_function(execution, function, values, node.location)
        except ShaderError as error:
            if is_user_function(function) or not is_library_location(error.location):
                raise
            raise ShaderError(node.location, f"in '{name}': {error.message}") from error
        return arguments.write_outputs(value, outputs)
    if name == "clip":
        return _clip_fragments(execution, arguments.values)
    result: Any = _call_builtin(name, INTRINSICS[name], arguments.values)
    if isinstance(result, Value):
        return result
    return arguments.write_outputs(result[0], dict(zip(OUTPUT_PARAMETERS[name], result[1:], strict=False)))


def evaluate_method_call(execution: Execution, node: syntax.MethodCall) -> Value:
    receiver, arguments = evaluate_expression(execution, node.receiver), _Arguments(execution, node)
    if receiver.type.base == "object" and node.name in TEXTURE_METHODS:
        result: Any = _call_builtin(node.name, TEXTURE_METHODS[node.name], [receiver, *arguments.values])
        if isinstance(result, Value):
            return result
        # A method's outputs are its last parameters.
        return arguments.write_outputs(result[0], dict(enumerate(result[1:], len(node.arguments) + 1 - len(result))))
    struct = execution.module.structs.get(receiver.type.name)
    methods = _find_methods(struct, node.name)
    if struct is None or not methods:
        names = [method.name for method in struct.methods] if struct else TEXTURE_METHODS
        raise TypeError(f"{receiver.type} has no method '{node.name}'{suggest_name(node.name, names)}")
    method = _select_overload(execution, methods, arguments.values)
    assert method is not None
    # The fields are variables while the method runs. An enclosing method may be using them for another instance.
    enclosing_fields = {field: execution.variables[field] for field in struct.fields if field in execution.variables}
    execution.variables.update(zip(struct.fields, get_children(receiver), strict=True))
    value, outputs = invoke_function(execution, method, arguments.values, node.location)
    fields = {field.name: execution.variables.pop(field).data for field in struct.fields}
    execution.variables.update(enclosing_fields.items())
    if is_assignable(node.receiver) and any(data is not receiver.data[name] for name, data in fields.items()):
        resolve_target(execution, node.receiver).write(execution, Value(receiver.type, fields), node.location)
    return arguments.write_outputs(value, outputs)


def invoke_function(
    execution: Execution, function: syntax.Function, arguments: Sequence[Value], call_site: Location | None = None
) -> tuple[Value, dict[int, Value]]:
    """Returns the function's value, and its `out` parameters by index."""
    module = execution.module
    module.get_references(function).raise_first_error()
    execution.call_count += 1
    if execution.call_count > limits.SHADER_CALLS:
        raise TypeError(f"the program exceeds the limit of {limits.SHADER_CALLS:,} inlined function calls")
    return_type = module.resolve_type(function.return_type, function.location)
    values = [_bind_parameter(execution, function, index, arguments) for index in range(len(function.parameters))]
    if function.body is None:
        native = execution.host.get_native(function.name) if execution.host else None
        if native is None:
            raise TypeError(f"function '{function.name}' is declared but not defined")
        return import_value(native(*(value.data for value in values)), return_type), {}
    caller_slots = set(execution.variables)
    execution.variables[function] = create_zero(return_type)
    masks, call_stack = (*execution.enclosing_masks, execution.mask), [*execution.call_stack, function]
    call_sites = (*execution.call_sites, call_site) if call_site else ()
    with execution.override(mask=TRUE, enclosing_masks=masks, jumps={}, call_stack=call_stack, call_sites=call_sites):
        for parameter, value in zip(function.parameters, values, strict=True):
            if not is_output_only(parameter):
                value = watch_value(execution, parameter.name, value, parameter.location)
            execution.variables[parameter] = value
        with execution.join_jumps("return"):
            execute_statement(execution, function.body)
    variables = execution.variables
    execution.variables = {
        slot: value for slot, value in variables.items() if slot in caller_slots or slot in execution.initial_values
    }
    outputs = {index: variables[item] for index, item in enumerate(function.parameters) if is_output(item)}
    return variables[function], outputs


class _Arguments:
    """A call's argument values, and the lvalues of those that may be outputs."""

    def __init__(self, execution: Execution, node: syntax.Call | syntax.MethodCall) -> None:
        self.execution, self.nodes = execution, node.arguments
        self.values: list[Value] = []
        self.targets: dict[int, Target] = {}
        for index, argument in enumerate(node.arguments):
            if argument in execution.module.output_arguments and is_assignable(argument):
                self.targets[index] = resolve_target(execution, argument)
                self.values.append(self.targets[index].read(execution))
            else:
                self.values.append(evaluate_expression(execution, argument))

    def write_outputs(self, result: Value, outputs: dict[int, Value]) -> Value:
        for index, value in outputs.items():
            if index < len(self.nodes):
                target = self.targets.get(index) or resolve_target(self.execution, self.nodes[index])
                target.write(self.execution, value, self.nodes[index].location)
        return result


def _find_methods(struct: syntax.Struct | None, name: str) -> list[syntax.Function]:
    return [method for method in struct.methods if method.name == name] if struct else []


def _select_overload(
    execution: Execution, overloads: Sequence[syntax.Function], arguments: Sequence[Value], is_intrinsic: bool = False
) -> syntax.Function | None:
    """Returns None if the intrinsic of the same name is the better match."""
    types = [argument.type for argument in arguments]
    ranked = rank_overloads(execution.module, overloads, types)
    if is_intrinsic and (not ranked or ranked[0][0] >= SPLAT_COST or ranked[0][1] in execution.call_stack):
        return None
    if not ranked:
        raise TypeError(describe_mismatch(overloads, types))
    function = ranked[0][1]
    while function in execution.call_stack:
        # A `half` overload may call the `float` one, which has the same signature here.
        previous = execution.module.replaced.get(function)
        if previous is None or previous.body is None:
            cycle = [*execution.call_stack[execution.call_stack.index(function) :], function]
            raise TypeError(f"recursion is not allowed: {' -> '.join(item.name for item in cycle)}")
        function = previous
    return function


def _bind_parameter(execution: Execution, function: syntax.Function, index: int, arguments: Sequence[Value]) -> Value:
    parameter = function.parameters[index]
    parameter_type = execution.module.resolve_type(parameter)
    if is_output_only(parameter):
        return create_zero(parameter_type)
    if index < len(arguments):
        return convert_value(arguments[index], parameter_type)
    return evaluate_initializer(execution, find_default(execution.module, function, index) or parameter, parameter_type)


def _call_builtin(name: str, function: Callable[..., Any], arguments: Sequence[Value]) -> Any:
    try:
        return function(*arguments)
    except TypeError as error:
        # Python's message for a wrong argument count names the implementation.
        reason = "wrong number of arguments" if "positional argument" in str(error) else error
        types = ", ".join(str(argument.type) for argument in arguments)
        raise TypeError(f"cannot call '{name}' with ({types}): {reason}") from error


def _clip_fragments(execution: Execution, arguments: Sequence[Value]) -> Value:
    if len(arguments) != 1:
        raise TypeError(f"'clip' takes 1 argument, got {len(arguments)}")
    for _, is_negative in iterate_leaves(apply_binary("<", arguments[0], create_zero(FLOAT))):
        execution.discard(is_negative if is_negative.shape[-1] == 1 else np.any(is_negative, axis=-1, keepdims=True))
    return create_zero(VOID)
