"""Loops with the same semantics on real arrays and on symbols.

The args of a `loop` region are its iteration count, its index and its n loop-carried values as `input` nodes, their n
initial values, then their n next values. If its attribute is `WHILE_LOOP`, the first carried value is the mask of
active lanes: the loop exits when none is active, and to reach the iteration count instead is an error.
"""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from ndotl import limits
from ndotl.events import Event, emit_event
from ndotl.ir.control_flow import branch_mask, build_region, create_input
from ndotl.ir.graph import BOOL, FLOAT, INT, Node, is_derivative, substitute_nodes, walk_graph
from ndotl.ir.symbol import BATCH_LENGTH, Symbol, broadcast_node, build_constant, convert_to_symbol

WHILE_LOOP = "while"

type LoopBody = Callable[[Any, Sequence[Any]], Sequence[Any]]

# The state of each `while_loop` whose body is running, innermost last: its mask of active lanes, then its values.
_enclosing_states: ContextVar[tuple[Sequence[Any], ...]] = ContextVar("enclosing_states", default=())

# The index of a real batch's first helper lane. Those lie beside the triangle, so they may reach the iteration limit.
first_helper_lane: ContextVar[int | None] = ContextVar("first_helper_lane", default=None)


class OpenLoop(NamedTuple):
    """A `while_loop` whose body is being traced. For derivatives it also carries its neighbouring pixels' values."""

    carried: Sequence[Symbol]
    substitutions: dict[int, dict[Node, Node]]  # by axis, from a node to its counterpart at the next pixel


open_loops: ContextVar[tuple[OpenLoop, ...]] = ContextVar("open_loops", default=())


class LoopOperands(NamedTuple):
    iteration_count: Node
    counter: Node
    carried: Sequence[Node]
    initial: Sequence[Node]
    updated: Sequence[Node]


def unpack_loop_operands(region: Node) -> LoopOperands:
    count, counter, *rest = region.args
    size = len(rest) // 3
    return LoopOperands(count, counter, rest[:size], rest[size : 2 * size], rest[2 * size :])


def trace_loop(count: Any, body: LoopBody, values: Sequence[Any]) -> Sequence[Any]:
    """Applies `body(index, values)` for each index below `count`, which is uniform across fragments."""
    if isinstance(count, Symbol):
        return _build_loop(count.node, body, values)
    for index in range(int(np.squeeze(count))):
        values = body(np.array([index], INT), values)
    return values


@emit_event(Event.WHILE_LOOP)
def while_loop(
    condition: Callable[..., Any], body: Callable[..., Any], values: Sequence[Any], max_iterations: int = 1024
) -> tuple[Any, ...]:
    """Replaces `values` by `body(*values)` while `condition(*values)` holds, separately for each fragment.

    Each value keeps its dtype and component count. A fragment that needs more than `max_iterations` is an error.
    """
    max_iterations = int(max_iterations)
    if not 0 <= max_iterations <= limits.LOOP_ITERATIONS:
        raise ValueError(f"max_iterations must be from 0 to {limits.LOOP_ITERATIONS}, got {max_iterations}")
    if not isinstance(values, tuple | list):
        raise TypeError(f"while_loop: values must be a tuple or list, got {type(values).__name__}")

    def evaluate_condition(active: Any, values: Sequence[Any]) -> list[Any]:
        mask = _convert_initial_value(condition(*values))
        if mask.shape[-1] != 1:
            raise ValueError(f"while_loop: condition must have shape (N, 1), got {mask.shape}; keep the last axis")
        return [active & mask.astype(BOOL), *values]

    @emit_event(Event.LOOP_ITERATION)
    def run_iteration(_: Any, state: Sequence[Any]) -> list[Any]:
        active, *current = state
        with _enclosing_states.set((*enclosing, state)):
            results = body(*_copy_for_body(state))
            if not isinstance(results, tuple | list) or len(results) != len(current):
                raise TypeError(f"while_loop: body must return a tuple of {len(current)} values")
            pairs = enumerate(zip(results, current, strict=True))
            return evaluate_condition(active, [_merge_lanes(index, active, *pair) for index, pair in pairs])

    enclosing = _enclosing_states.get()
    initial_mask = branch_mask.get() & (enclosing[-1][0] if enclosing else True)
    state = evaluate_condition(initial_mask, list(map(_convert_initial_value, values)))
    for remaining in range(max_iterations, -1, -1):
        if not _has_symbols(state):
            if not state[0][: None if remaining else first_helper_lane.get()].any():
                return tuple(value.copy() for value in _broadcast_fragment_axis(state)[1:])
            # Constant values stay arrays, unless the body reads a symbol from its closure.
            if not _has_symbols(updated := run_iteration(None, state)):
                state = updated
                continue
        return tuple(_build_loop(build_constant(remaining, INT), run_iteration, state, WHILE_LOOP)[1:])
    raise ValueError(f"while_loop: condition still holds after max_iterations={max_iterations}")


def sum_per_lane(count: Any, max_count: int, compute_term: Callable[..., Any], *operands: Any) -> Any:
    """Sums the four components of `compute_term(index, *operands)` over each index below a lane's own `count`.

    `count` is from 1 to `max_count`. Unlike a `while_loop`, it evaluates only the active rows of real arrays.
    """
    if _has_symbols([count, *operands]):

        def add_term(index: Any, state: Sequence[Any]) -> list[Any]:
            active, total = state
            index = index.astype(FLOAT)
            return [active & (index + 1 < count), np.where(active, total + compute_term(index, *operands), total)]

        initial = [np.ones(1, BOOL), np.zeros(4, FLOAT)]
        return _build_loop(build_constant(max_count, INT), add_term, initial, WHILE_LOOP)[1]
    total = compute_term(np.zeros(1, FLOAT), *operands)
    batch_shape = total.shape[:-1]
    for index in range(1, int(np.max(count, initial=1))):
        active = np.broadcast_to(count[..., 0] > index, batch_shape)
        rows = (np.broadcast_to(operand, (*batch_shape, operand.shape[-1]))[active] for operand in operands)
        total[active] += compute_term(np.full(1, index, FLOAT), *rows)
    return total


def depends_on_loop_state(node: Node) -> bool:
    """Whether `node` reads a loop-carried value of a `while_loop` that is being traced."""
    carried = {value.node for state in _enclosing_states.get() for value in state if isinstance(value, Symbol)}
    return bool(carried) and not carried.isdisjoint(walk_graph([node]))


def _has_symbols(values: Sequence[Any]) -> bool:
    return any(isinstance(value, Symbol) for value in values)


def _convert_initial_value(value: Any) -> Any:
    if not isinstance(value, Symbol):
        value = np.asanyarray(value, {float: FLOAT, int: INT}.get(type(value)))
    _check_value_shape(value.shape)
    return value if value.ndim else value.reshape(1)


def _make_rebinding_operator(operator_name: str) -> Callable[[Any, Any], Any]:
    def update(self: Any, other: Any) -> Any:
        is_uniform = not isinstance(other, Symbol) and np.ndim(other) <= 1
        return getattr(np.ndarray, f"__{'i' * is_uniform}{operator_name}__")(self, other)

    return update


class _UniformValue(np.ndarray[Any, Any]):
    """A value with no fragment axis, such as an initial `0.0` or what is computed from it. `t += distance` adds one."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else _mark_if_uniform(np.asarray(array))

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return _mark_if_uniform(super().__array_function__(function, types, args, kwargs))

    __iadd__, __isub__, __imul__, __itruediv__ = map(_make_rebinding_operator, ("add", "sub", "mul", "truediv"))
    __ipow__, __imod__, __iand__, __ior__ = map(_make_rebinding_operator, ("pow", "mod", "and", "or"))
    __ifloordiv__, __ixor__ = map(_make_rebinding_operator, ("floordiv", "xor"))
    __ilshift__, __irshift__ = map(_make_rebinding_operator, ("lshift", "rshift"))


def _mark_if_uniform(value: Any) -> Any:
    return value.view(_UniformValue) if type(value) is np.ndarray and value.ndim == 1 else value


def _copy_for_body(state: Sequence[Any]) -> list[Any]:
    """The body may update its arguments in place, which must not reach inactive lanes or the caller's arrays."""
    return [_mark_if_uniform(value.copy()) for value in _broadcast_fragment_axis(state)[1:]]


def _broadcast_fragment_axis(values: Sequence[Any]) -> list[Any]:
    batch_shape = np.broadcast_shapes(*(value.shape[:-1] for value in values))
    return [np.broadcast_to(value, (*batch_shape, value.shape[-1])) for value in values]


def _check_value_shape(shape: tuple[int, ...]) -> None:
    """Shape (N,) would broadcast against the (N, 1) mask to N² elements."""
    if len(shape) > 2 or (len(shape) == 1 and shape[0] >= BATCH_LENGTH):
        raise ValueError(f"while_loop: expected shape (N, components), got {shape}; keep the last axis")


def _merge_lanes(index: int, active: Any, new: Any, old: Any) -> Any:
    _check_value_shape(getattr(new, "shape", ()))
    merged: Any = np.where(active, new, old)
    if merged.shape[-1] != old.shape[-1] or not np.can_cast(merged.dtype, old.dtype, "same_kind"):
        raise TypeError(
            f"while_loop: values[{index}] has {old.shape[-1]} {old.dtype} components, but body gives it "
            f"{merged.shape[-1]} {merged.dtype}; start it with the type and size that it will have"
        )
    return (np.asarray(merged) if isinstance(merged, _UniformValue) else merged).astype(old.dtype)


def _build_loop(count: Node, body: LoopBody, values: Sequence[Any], attribute: str | None = None) -> list[Symbol]:
    initial = [convert_to_symbol(value) for value in values]
    index = create_input(object(), (1,), INT)
    carried = [create_input(object(), (BATCH_LENGTH, value.shape[-1]), value.dtype) for value in initial]
    loop = OpenLoop(carried if attribute == WHILE_LOOP else (), {})
    with open_loops.set((*open_loops.get(), loop)):
        results = body(index, carried)
    variables = {
        old.node: (first.node, broadcast_node(new, old.node.width, old.dtype))
        for old, first, new in zip(carried, initial, results, strict=True)
    }
    _add_neighbour_variables(loop, variables)
    operands = count, index.node, *variables, *(pair[part] for part in (0, 1) for pair in variables.values())
    return build_region("loop", operands, carried, attribute)


def _add_neighbour_variables(loop: OpenLoop, variables: dict[Node, tuple[Node, Node]]) -> None:
    """Adds to `variables`, which has each one's initial and next value, the neighbours' counterparts that it reads."""
    sources = {
        substitutions[value.node]: (substitutions, value.node)
        for substitutions in loop.substitutions.values()
        for value in loop.carried
    }
    pending, visited = [updated for _, updated in variables.values()], set[Node]()
    while sources and pending:
        visited.update(nodes := list(walk_graph([pending.pop()], visited)))
        for node in filter(sources.__contains__, nodes):
            substitutions, source = sources[node]
            first, updated = (substitute_nodes(item, substitutions, is_derivative) for item in variables[source])
            variables[node] = first, updated
            pending.append(updated)
