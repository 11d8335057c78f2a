"""The types and initial values of variables."""

from collections.abc import Iterator

from ndotl import limits
from ndotl_plugins.shaderlab.hlsl.conversions import import_value
from ndotl_plugins.shaderlab.hlsl.execution import TRUE, Execution
from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.hlsl.syntax import Expression, InitializerList, Variable
from ndotl_plugins.shaderlab.hlsl.types import Type
from ndotl_plugins.shaderlab.hlsl.values import Value, assemble_value, convert_value, create_zero, is_constant
lazy from ndotl_plugins.shaderlab.hlsl.expressions import evaluate_expression


def is_mutable_static(variable: Variable) -> bool:
    return "static" in variable.modifiers and "const" not in variable.modifiers


def resolve_variable_type(execution: Execution, variable: Variable) -> Type:
    result = execution.module.resolve_type(variable.type_name, variable.location)
    for length_expression in reversed(variable.array_lengths):
        if length_expression is not None:
            length_type, data = evaluate_expression(execution, length_expression)
            if not (length_type.is_scalar and is_constant(data)):
                raise ShaderError(variable.location, f"the length of array '{variable.name}' must be a constant")
            length = int(data[0])
        elif variable.initializer is None:
            raise ShaderError(variable.location, f"array '{variable.name}' needs a length or an initializer")
        else:
            with execution.override(variables=dict(execution.variables), is_watching=False):
                total = sum(item.type.component_count for item in _evaluate_items(execution, variable.initializer))
            length = total // max(result.component_count, 1)
        if not 1 <= length * max(result.component_count, 1) <= limits.SHADER_ARRAY_COMPONENTS:
            message = f"must have from 1 to {limits.SHADER_ARRAY_COMPONENTS:,} components, got {length} × {result}"
            raise ShaderError(variable.location, f"array '{variable.name}' {message}")
        result = Type("array", length, element=result)
    return result


def evaluate_initializer(execution: Execution, variable: Variable, variable_type: Type) -> Value:
    """A variable with no initializer is zero."""
    if variable.initializer is None:
        return create_zero(variable_type)
    try:
        if isinstance(variable.initializer, InitializerList):
            return construct_value(variable_type, list(_evaluate_items(execution, variable.initializer)))
        return convert_value(evaluate_expression(execution, variable.initializer), variable_type)
    except TypeError as error:
        raise ShaderError(variable.location, f"in the initializer of '{variable.name}': {error}") from error


def construct_value(target: Type, parts: list[Value]) -> Value:
    """The result of a constructor or an initializer list. As in Cg, a single argument is cast."""
    if len(parts) == 1:
        return convert_value(parts[0], target, is_explicit=True)
    if (count := sum(part.type.component_count for part in parts)) != target.component_count:
        raise TypeError(f"{target} has {target.component_count} components, got {count}")
    return assemble_value(target, parts)


def initialize_global(execution: Execution, variable: Variable) -> Value:
    module = execution.module
    if variable in execution.call_stack:
        raise ShaderError(variable.location, f"'{variable.name}' is defined in terms of itself")
    variable_type = module.resolve_type(variable)
    if execution.host and "static" not in variable.modifiers and variable is module.globals.get(variable.name):
        data = execution.host.get_global(variable, variable_type)
        if data is not None:
            return import_value(data, variable_type)
    module.get_references(variable).raise_first_error()
    call_stack = [*execution.call_stack, variable]
    with execution.override(variables={}, mask=TRUE, enclosing_masks=(), call_stack=call_stack, is_watching=False):
        return evaluate_initializer(execution, variable, variable_type)


def _evaluate_items(execution: Execution, initializer: Expression) -> Iterator[Value]:
    if isinstance(initializer, InitializerList):
        for item in initializer.items:
            yield from _evaluate_items(execution, item)
    else:
        yield evaluate_expression(execution, initializer)
