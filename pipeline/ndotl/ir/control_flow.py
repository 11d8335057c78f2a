"""Table lookups, conditionals and calls with the same semantics on real arrays and on symbols.

A region is a node whose results are read through `region_result` nodes. The args of a `conditional` region are its
condition, its n values for false, then its n values for true.
"""

from collections.abc import Callable, Hashable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, NoReturn, cast

import numpy as np

from ndotl.ir.graph import BOOL, FLOAT, INT, Node, intern_node, walk_graph
from ndotl.ir.symbol import (
    BATCH_LENGTH,
    ConcretizationError,
    Symbol,
    TraceError,
    cast_node,
    convert_to_symbol,
    get_component_shape,
    trace_rearrangement,
)

COLD_BRANCH = "cold"  # a `conditional` region's attribute
MAX_TABLE_INDEX = 2**31 - 128  # the largest int32 that float32 represents

# The lanes of real arrays for which every enclosing `trace_conditional` holds. A `while_loop` skips the others.
branch_mask: ContextVar[Any] = ContextVar("branch_mask", default=True)


@dataclass(frozen=True)
class SymbolicTable:
    """A two-dimensional array in traced code, which only `take` can read."""

    source: Hashable  # or the bytes of a table that is a constant
    column_count: int
    dtype: np.dtype[Any]

    def __getitem__(self, key: Any) -> NoReturn:
        """A stage parameter that is indexed by constants is made a compile-time constant."""
        if any(isinstance(part, Symbol) for part in (key if isinstance(key, tuple) else (key,))):
            raise TraceError("it indexes a table by a computed value; use take(table, index)")
        raise ConcretizationError(create_input(self.source).node)


def create_input(name: Hashable, shape: tuple[int, ...] = (BATCH_LENGTH, 1), dtype: np.dtype[Any] = FLOAT) -> Symbol:
    """A symbol for a value that comes from outside the graph."""
    return Symbol(
        intern_node("input", (), int(np.prod(get_component_shape(shape))), dtype, name), shape, writeable=False
    )


def take(table: Any, index: Any, rows: int = 1) -> Any:
    """Row `index` of a table with the next `rows - 1` beside it.

    `index` has one component, and is clamped so that all the rows lie in the table. A table with fewer than `rows` rows
    repeats its last. An int32 table gives int32, and any other float32.
    """
    if not isinstance(table, SymbolicTable):
        if len(table.shape) != 2 or (0 in table.shape and np.shape(index)[:1] != (0,)):
            raise ValueError(f"take: expected a 2-D table with at least one row and column, got shape {table.shape}")
        table = np.asarray(table)  # a small stage parameter is a symbol, which this makes a compile-time constant
    if rows < 1 or np.shape(index)[-1:] not in ((), (1,)):
        raise ValueError(f"take: expected rows >= 1 and an index of shape (N, 1), got {rows} and {np.shape(index)}")
    dtype = INT if table.dtype == INT else FLOAT
    if isinstance(table, np.ndarray):
        if 0 < len(table) < rows:
            table = table.take(np.arange(rows), axis=0, mode="clip")
        if not isinstance(index, Symbol):
            indices = _convert_index(np.atleast_1d(index))
            first = np.clip(indices, 0, len(table) - rows)
            elements = table.take(first + np.arange(rows), axis=0)
            return elements.reshape(*first.shape[:-1], rows * table.shape[1]).astype(dtype, copy=False)
        table = SymbolicTable(table.astype(dtype).tobytes(), table.shape[1], dtype)
    index, width = _convert_index(convert_to_symbol(index)), rows * table.column_count
    return Symbol(intern_node("take", (index.node,), width, dtype, table), (*index.shape[:-1], width))


def _convert_index(index: Any) -> Any:
    """Converts to int32 with saturation. Floats are truncated, and NaN becomes 0."""
    if not np.can_cast(index.dtype, INT):
        non_negative: Any = np.where(index > 0, index, 0)
        index = np.minimum(non_negative, MAX_TABLE_INDEX)
    return index.astype(INT, copy=False)


def trace_conditional(
    condition: Any, then: Callable[[], Sequence[Any]], otherwise: Sequence[Any], is_cold: bool = False
) -> Sequence[Any]:
    """`np.where` on several values, which skips `then` for a batch in which the condition never holds.

    `is_cold` hints that `then` seldom runs, so that it does not count towards the length of a shader.
    """
    if not isinstance(condition, Symbol):
        if not np.any(condition):
            return otherwise
        if np.all(condition):
            return then()
        with branch_mask.set(branch_mask.get() & condition):
            return [np.where(condition, *pair) for pair in zip(then(), otherwise, strict=True)]
    # Broadcasting gives each pair one shape and one dtype.
    operands = [
        trace_rearrangement(np.broadcast_arrays, [if_false, if_true, condition])
        for if_false, if_true in zip(otherwise, then(), strict=True)
    ]
    results = [if_true for _, if_true, _ in operands]
    false_nodes = [cast_node(if_false.node, if_true.dtype) for if_false, if_true, _ in operands]
    args = cast_node(condition.node, BOOL), *false_nodes, *(result.node for result in results)
    return build_region("conditional", args, results, COLD_BRANCH if is_cold else None)


def find_cold_nodes(roots: Sequence[Node]) -> set[Node]:
    """The results of the cold branches under `roots`."""
    regions = (node for node in walk_graph(roots) if node.op == "conditional" and node.attribute == COLD_BRANCH)
    return {node for region in regions for node in region.args[len(region.args) // 2 + 1 :]}


def mark_per_primitive(value: Any) -> Any:
    """Hints that float `value`, if it depends only on the triangle, should be computed once per triangle."""
    if not isinstance(value, Symbol):
        return value
    return Symbol(intern_node("per_primitive", (value.node,), value.node.width, value.dtype), value.shape)


def build_region(op: str, args: tuple[Node, ...], prototypes: Sequence[Symbol], attribute: Any = None) -> list[Symbol]:
    """The results of a new region, with the shapes and dtypes of `prototypes`."""
    region = intern_node(op, args, 0, BOOL, attribute)
    return [
        Symbol(intern_node("region_result", (region,), prototype.node.width, prototype.dtype, index), prototype.shape)
        for index, prototype in enumerate(prototypes)
    ]


def record_call[Function: Callable[..., Any]](function: Function) -> Function:
    """Keeps a function's name and arguments in the graph, so that exported shaders can call it by name."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        result = function(*args, **kwargs)
        if kwargs or not isinstance(result, Symbol):
            return result
        operands = (result.node, *(convert_to_symbol(arg).node for arg in args))
        return Symbol(intern_node("call", operands, result.node.width, result.dtype, function.__name__), result.shape)

    return cast(Function, call)
