"""Evaluates expressions."""

from typing import NamedTuple

import numpy as np

from ndotl_plugins.shaderlab.hlsl import syntax
from ndotl_plugins.shaderlab.hlsl.access import Accessor, get_length, read_part, replace_part
from ndotl_plugins.shaderlab.hlsl.execution import Execution
from ndotl_plugins.shaderlab.hlsl.operators import apply_binary, apply_conditional, apply_unary
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError
from ndotl_plugins.shaderlab.hlsl.textures import load_element
from ndotl_plugins.shaderlab.hlsl.types import INT, Type
from ndotl_plugins.shaderlab.hlsl.values import Value, convert_value, wrap_array
from ndotl_plugins.shaderlab.hlsl.watches import watch_value
lazy from ndotl_plugins.shaderlab.hlsl.calls import evaluate_call, evaluate_method_call
lazy from ndotl_plugins.shaderlab.hlsl.declarations import resolve_variable_type

_ONE = Value(INT, np.ones(1, np.int32))


class Target(NamedTuple):
    """An lvalue whose indices have been evaluated."""

    variable: syntax.Variable
    path: tuple[Accessor, ...] = ()

    def read(self, execution: Execution) -> Value:
        value = execution.read(self.variable)
        for accessor in self.path:
            value = read_part(value, accessor)
        return value

    def write(self, execution: Execution, value: Value, location: Location) -> None:
        if "const" in self.variable.modifiers:
            raise ShaderError(location, f"cannot assign to '{self.variable.name}', which is const")
        value = replace_part(execution.read(self.variable), self.path, value)
        execution.variables[self.variable] = watch_value(execution, self.variable.name, value, location, self.path)


def evaluate_expression(execution: Execution, node: syntax.Expression) -> Value:
    try:
        match node:
            case syntax.Name():
                return execution.read(execution.module.bindings[node])
            case syntax.Literal():
                constants = execution.module.constants
                return constants.get(node) or constants.setdefault(node, _convert_literal(node))
            case syntax.Member():
                return read_part(evaluate_expression(execution, node.receiver), node.name)
            case syntax.Binary():
                left, right = evaluate_expression(execution, node.left), evaluate_expression(execution, node.right)
                return right if node.operator == "," else apply_binary(node.operator, left, right)
            case syntax.Call():
                return evaluate_call(execution, node)
            case syntax.Assignment() | syntax.Increment():
                return _evaluate_assignment(execution, node)
            case syntax.Unary():
                return apply_unary(node.operator, evaluate_expression(execution, node.operand))
            case syntax.Subscript():
                container = evaluate_expression(execution, node.receiver)
                if container.type.base == "object":
                    return load_element(container, evaluate_expression(execution, node.index))
                return read_part(container, _evaluate_index(execution, node, container))
            case syntax.Cast():
                target_type = _resolve_cast_type(execution, node)
                return convert_value(evaluate_expression(execution, node.operand), target_type, is_explicit=True)
            case syntax.Conditional():
                operands = node.condition, node.if_true, node.if_false
                return apply_conditional(*[evaluate_expression(execution, operand) for operand in operands])
            case syntax.MethodCall():
                return evaluate_method_call(execution, node)
        raise TypeError("an initializer list is allowed only in a declaration")
    except TypeError as error:
        raise ShaderError(node.location, str(error)) from error


def is_assignable(node: syntax.Expression) -> bool:
    while isinstance(node, syntax.Member | syntax.Subscript):
        node = node.receiver
    return isinstance(node, syntax.Name)


def resolve_target(execution: Execution, node: syntax.Expression) -> Target:
    match node:
        case syntax.Name():
            return Target(execution.module.bindings[node])
        case syntax.Member():
            parent = resolve_target(execution, node.receiver)
            return Target(parent.variable, (*parent.path, node.name))
        case syntax.Subscript():
            parent = resolve_target(execution, node.receiver)
            return Target(parent.variable, (*parent.path, _evaluate_index(execution, node, parent.read(execution))))
        case syntax.Cast():  # Unity's macros pass `(T)x` to `out` parameters
            target = resolve_target(execution, node.operand)
            if target.read(execution).type == _resolve_cast_type(execution, node):
                return target
    raise ShaderError(node.location, "cannot assign to this expression; expected a variable or a part of one")


def _convert_literal(node: syntax.Literal) -> Value:
    if isinstance(node.value, bool | float):
        return wrap_array(np.array([node.value]))
    bits = np.array([node.value & 0xFFFFFFFF], np.uint32)
    return wrap_array(bits if node.is_unsigned or node.value >= 2**31 else bits.astype(np.int32))


def _evaluate_index(execution: Execution, node: syntax.Subscript, container: Value) -> Value:
    if isinstance(node.index, syntax.Literal) and node.index.value >= get_length(container.type):
        raise TypeError(f"index {node.index.value} is out of range for {container.type}")
    return evaluate_expression(execution, node.index)


def _evaluate_assignment(execution: Execution, node: syntax.Assignment | syntax.Increment) -> Value:
    if isinstance(node, syntax.Increment):
        operator, value, target = node.operator[0], _ONE, resolve_target(execution, node.operand)
    else:
        operator, value = node.operator[:-1], evaluate_expression(execution, node.value)
        target = resolve_target(execution, node.target)
    previous = target.read(execution)
    value = convert_value(apply_binary(operator, previous, value) if operator else value, previous.type)
    target.write(execution, value, node.location)
    return previous if isinstance(node, syntax.Increment) and not node.is_prefix else value


def _resolve_cast_type(execution: Execution, node: syntax.Cast) -> Type:
    variable = syntax.Variable(node.location, node.type_name, node.type_name, node.array_lengths)
    return resolve_variable_type(execution, variable)
