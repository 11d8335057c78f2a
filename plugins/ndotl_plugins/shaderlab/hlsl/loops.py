"""Executes loops. A short loop with constant bounds is unrolled, and any other becomes a `while_loop`."""

from collections.abc import Sequence

from ndotl import limits
from ndotl.shading import Array, while_loop
from ndotl_plugins.shaderlab.hlsl.declarations import is_mutable_static
from ndotl_plugins.shaderlab.hlsl.execution import DISCARDED, FALSE, TRUE, Execution, Path, Slot, create_flag
from ndotl_plugins.shaderlab.hlsl.expressions import evaluate_expression
from ndotl_plugins.shaderlab.hlsl.operators import compute_and, convert_condition
from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.hlsl.statements import execute_statement, execute_statements
from ndotl_plugins.shaderlab.hlsl.syntax import Loop, Variable
from ndotl_plugins.shaderlab.hlsl.types import BOOL
from ndotl_plugins.shaderlab.hlsl.values import Value, build_data, is_constant, iterate_leaves

# The most copies of a loop's body, with those that the enclosing loops make.
_MAX_UNROLLED_COPIES = 16


def execute_loop(execution: Execution, loop: Loop) -> None:
    execute_statements(execution, loop.initializers)
    references = execution.module.collect_references(execution.module.references[loop])
    with execution.join_jumps("break"):
        condition = _evaluate_condition(execution, loop) if loop.tests_first else TRUE
        count = _predict_iteration_count(
            execution, loop, condition, max(_MAX_UNROLLED_COPIES // execution.unroll_factor, 1)
        )
        with execution.override(unroll_factor=execution.unroll_factor * max(count, 1)):
            for _ in range(count):
                if not (is_constant(condition) and condition[0]):
                    break
                condition = _execute_iteration(execution, loop)
        if not is_constant(condition) or condition[0]:
            assigned = [*references.assigned, *[DISCARDED] * ("discard" in references.names)]
            _execute_while_loop(execution, loop, condition, assigned)


def _evaluate_condition(execution: Execution, loop: Loop) -> Array:
    return TRUE if loop.condition is None else convert_condition(evaluate_expression(execution, loop.condition))


def _execute_step(execution: Execution, loop: Loop) -> Array:
    if loop.step is not None:
        evaluate_expression(execution, loop.step)
    return _evaluate_condition(execution, loop)


def _execute_iteration(execution: Execution, loop: Loop) -> Array:
    """Returns the condition of the next iteration."""
    with execution.join_jumps("continue"):
        execute_statement(execution, loop.body)
    return FALSE if execution.mask is None else _execute_step(execution, loop)


def _predict_iteration_count(execution: Execution, loop: Loop, condition: Array, max_count: int) -> int:
    """Runs the loop without its body. Returns 0 if the count is not a constant of at most `max_count`."""
    with execution.override(variables=dict(execution.variables), is_watching=False):
        for count in range(max_count + 1):
            if not is_constant(condition):
                break
            if not condition[0]:
                return count
            condition = _execute_step(execution, loop)
    return 0


def _execute_while_loop(execution: Execution, loop: Loop, condition: Array, assigned: Sequence[Variable]) -> None:
    """Carries the `assigned` variables that outlive an iteration, and for a `return` in the loop its value."""
    module, has_returned = execution.module, create_flag("return")
    slots: list[Slot] = [
        variable
        for variable in assigned
        if variable in execution.variables
        or variable is module.globals.get(variable.name)
        or is_mutable_static(variable)
    ]
    if can_return := module.references[loop].has_return:
        execution.variables[has_returned] = Value(BOOL, FALSE)
        slots += [has_returned, execution.call_stack[-1]]
    initial = {slot: execution.read(slot) for slot in slots}
    entry_variables, call_count = execution.variables, execution.call_count

    def pack_variables() -> list[Array]:
        values = map(execution.read, slots)
        return [leaf.data for value in values for leaf in iterate_leaves(value) if leaf.type.is_numeric]

    def unpack_variables(arrays: Sequence[Array]) -> dict[Slot, Value]:
        remaining = iter(arrays)

        def rebuild_value(value: Value) -> Value:
            leaves = iter([next(remaining) if leaf.type.is_numeric else leaf.data for leaf in iterate_leaves(value)])
            return Value(value.type, build_data(value.type, lambda _: next(leaves)))

        return entry_variables | {slot: rebuild_value(value) for slot, value in initial.items()}

    def run_iteration(is_running: Array, *arrays: Array) -> list[Array]:
        exits: dict[str, list[Path]] = {"break": [], "return": []}
        execution.call_count = call_count
        with execution.override(variables=unpack_variables(arrays), mask=TRUE, enclosing_masks=(), jumps=exits):
            next_condition = _execute_iteration(execution, loop)
            is_running = FALSE if execution.mask is None else compute_and(execution.mask, next_condition)
            for path in exits["return"]:
                path.variables[has_returned] = Value(BOOL, TRUE)
            execution.join_paths([*exits["break"], *exits["return"]], slots)
            return [is_running, *pack_variables()]

    state = [compute_and(execution.compute_active_mask(), condition), *pack_variables()]
    try:
        _, *results = while_loop(lambda is_running, *_: is_running, run_iteration, state, limits.SHADER_LOOP_ITERATIONS)
    except ValueError as error:
        if "max_iterations" not in str(error):
            raise
        message = f"the loop does not end within the limit of {limits.SHADER_LOOP_ITERATIONS:,} iterations"
        raise ShaderError(loop.location, message) from None
    execution.variables = unpack_variables(results)
    if can_return:
        execution.jump("return", execution.variables.pop(has_returned).data)
