"""Executes statements."""

from collections.abc import Sequence
from functools import partial, reduce

from ndotl.shading import Array
from ndotl_plugins.shaderlab.hlsl import syntax
from ndotl_plugins.shaderlab.hlsl.declarations import evaluate_initializer, is_mutable_static, resolve_variable_type
from ndotl_plugins.shaderlab.hlsl.execution import FALSE, TRUE, Execution, Path
from ndotl_plugins.shaderlab.hlsl.expressions import evaluate_expression
from ndotl_plugins.shaderlab.hlsl.operators import apply_binary, compute_and, compute_or, convert_condition
from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.hlsl.types import VOID
from ndotl_plugins.shaderlab.hlsl.values import convert_value, create_zero, is_constant
from ndotl_plugins.shaderlab.hlsl.watches import watch_value
lazy from ndotl_plugins.shaderlab.hlsl.loops import execute_loop


def execute_statement(execution: Execution, node: syntax.Statement | None) -> None:
    if node is None:
        return
    try:
        match node:
            case syntax.ExpressionStatement():
                evaluate_expression(execution, node.expression)
            case syntax.Variable():
                _declare_local(execution, node)
            case syntax.Block():
                execute_statements(execution, node.statements)
            case syntax.Return():
                _execute_return(execution, node)
            case syntax.If():
                branches = (partial(execute_statement, execution, branch) for branch in (node.if_true, node.if_false))
                execution.branch(convert_condition(evaluate_expression(execution, node.condition)), *branches)
            case syntax.Loop():
                execute_loop(execution, node)
            case syntax.Switch():
                _execute_switch(execution, node)
            case syntax.Jump(keyword="discard"):
                execution.discard(TRUE)
            case syntax.Jump():
                execution.jump(node.keyword)
    except TypeError as error:
        raise ShaderError(node.location, str(error)) from error


def execute_statements(execution: Execution, statements: Sequence[syntax.Statement]) -> None:
    for statement in statements:
        if execution.mask is None:
            break
        execute_statement(execution, statement)


def _declare_local(execution: Execution, variable: syntax.Variable) -> None:
    if variable in execution.initial_values:
        return
    value = evaluate_initializer(execution, variable, resolve_variable_type(execution, variable))
    if variable.initializer is not None:
        value = watch_value(execution, variable.name, value, variable.location)
    (execution.initial_values if is_mutable_static(variable) else execution.variables)[variable] = value


def _execute_return(execution: Execution, node: syntax.Return) -> None:
    function = execution.call_stack[-1]
    value = create_zero(VOID) if node.value is None else evaluate_expression(execution, node.value)
    try:
        value = convert_value(value, execution.variables[function].type)
    except TypeError as error:
        raise TypeError(f"in the return value of '{function.name}': {error}") from error
    is_listed_already = value.type.base == "struct" and isinstance(node.value, syntax.Name)
    label = None if is_listed_already else f"{function.name}()"
    execution.variables[function] = watch_value(execution, label, value, node.location)
    execution.jump("return")


def _execute_switch(execution: Execution, node: syntax.Switch) -> None:
    selector = evaluate_expression(execution, node.selector)
    matches: dict[syntax.Expression | None, Array] = {
        label: convert_condition(apply_binary("==", selector, evaluate_expression(execution, label)))
        for label, _ in node.cases
        if label is not None
    }
    matches[None] = ~reduce(compute_or, matches.values(), FALSE)
    cases = node.cases if any(label is None for label, _ in node.cases) else [*node.cases, (None, ())]
    entry = Path(execution.mask, execution.variables)
    with execution.join_jumps("break"):
        execution.mask = None
        for label, statements in cases:
            if not is_constant(matches[label]) or matches[label][0]:
                path = Path(compute_and(entry.mask, matches[label]), dict(entry.variables))
                execution.join_paths([path], entry.variables)
            execute_statements(execution, statements)
        if execution.mask is not None:
            execution.jump("break")
