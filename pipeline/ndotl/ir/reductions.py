"""Reductions and scans over a symbol's component axes, unrolled into elementwise operations."""

from collections.abc import Callable
from functools import reduce
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ndotl.ir.graph import BOOL, LONG, ULONG
from ndotl.ir.symbol import BATCH_LENGTH, Symbol, TraceError, convert_to_symbol


def reduce_axes(ufunc: np.ufunc, a: Symbol, axis: Any = None, *, keepdims: bool = False) -> Any:
    """`ufunc.reduce`. An `axis` of None means every axis."""
    result = _convert_to_accumulator(ufunc, a)
    for index in sorted(normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim), reverse=True):
        result = reduce(ufunc, split_axis(result, index, keepdims))
    return result.copy()


def make_reduction(ufunc: np.ufunc) -> Callable[..., Any]:
    def trace_reduction(a: Any, axis: Any = None, *, keepdims: bool = False, **options: Any) -> Any:
        if options:
            raise TraceError(f"a reduction with `{min(options)}` cannot be traced")
        return reduce_axes(ufunc, convert_to_symbol(a), axis, keepdims=keepdims)

    return trace_reduction


def split_axis(a: Any, axis: int, keepdims: bool = False) -> list[Any]:
    """A copy of each slice of `a` along `axis`."""
    if a.shape[axis] == BATCH_LENGTH:
        raise TraceError("it reduces over the fragments; pass axis=-1")
    return [np.take(a, [index] if keepdims else index, axis) for index in range(a.shape[axis])]


def convert_to_float(value: Any) -> Any:
    operand = convert_to_symbol(value)
    return operand if operand.dtype.kind == "f" else operand * 1.0


def compute_mean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    total = convert_to_float(a).sum(axis=axis, keepdims=keepdims)
    return total / (a.node.width // total.node.width)


def compute_norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x = convert_to_float(x)
    is_vector_norm = isinstance(axis, int) or x.ndim == 1
    if ord is None or (is_vector_norm and ord == 2):
        return np.sqrt((x * x).sum(axis=axis, keepdims=keepdims))
    if not is_vector_norm or ord not in (1, np.inf):
        raise TraceError(f"np.linalg.norm has no compiled form for ord={ord}")
    return reduce_axes(np.add if ord == 1 else np.maximum, abs(x), axis, keepdims=keepdims)


def compute_cumulative_sum(a: Any, axis: int | None = None) -> Any:
    source = _convert_to_accumulator(np.add, a.ravel() if axis is None else a)
    partial_sums = list(accumulate(split_axis(source, axis or 0)))
    return np.stack(partial_sums, axis or 0)


def find_extreme_index(is_better: np.ufunc, a: Any, axis: int | None = None, *, keepdims: bool = False) -> Any:
    """`np.argmax` or `np.argmin`: the first extreme element wins, and NaN counts as one."""
    if axis is None:
        raise TraceError("it reduces over the fragments; pass axis=-1")
    best, *others = split_axis(a, axis, keepdims)
    best_index = np.zeros_like(best, np.int64)
    for index, other in enumerate(others, 1):
        replaces = (is_better(other, best) | (other != other)) & (best == best)
        best, best_index = np.where(replaces, other, best), np.where(replaces, index, best_index)
    return best_index


def _convert_to_accumulator(ufunc: np.ufunc, a: Symbol) -> Symbol:
    if ufunc in (np.logical_and, np.logical_or, np.logical_xor):
        return a.astype(BOOL)
    if ufunc in (np.add, np.multiply) and a.dtype.kind != "f":
        return a.astype(ULONG if a.dtype.kind == "u" else LONG)
    return a
