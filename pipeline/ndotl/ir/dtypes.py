"""Type promotion: NumPy resolves each operation's dtypes, and this module maps them to the graph's.

The one deviation is float64 that comes only from constants and booleans, as in `x * np.array([0.3, 0.6, 0.1])` or
`(x > 0) * 0.5`. It is demoted to float32, so that a colour literal does not halve a stage's SIMD width.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ndotl.ir.graph import BOOL, DOUBLE, FLOAT, INT, LONG, UINT, ULONG, Node

SUPPORTED_DTYPES = BOOL, INT, LONG, FLOAT, DOUBLE, UINT, ULONG

# An operand of type promotion: a node, a constant array, or a weakly typed Python scalar.
type Operand = Node | np.ndarray | int | float

_MAX_EXACT_INTEGER = 2**24  # float32 represents every integer up to this magnitude
_FLOAT_INFO = np.finfo(FLOAT)


def resolve_loop_dtypes(ufunc: np.ufunc, operands: Sequence[Operand]) -> list[np.dtype[Any]]:
    """The dtype to which `ufunc` converts each operand. Raises TypeError if NumPy has no loop for them."""
    dtypes: list[Any] = [each.dtype if isinstance(each, Node | np.ndarray) else type(each) for each in operands]
    return [_demote_float64(dtype, operands) for dtype in _resolve_input_dtypes(ufunc, *dtypes)]


@lru_cache(maxsize=512, typed=True)  # a dtype compares equal to the weak Python type of its kind
def _resolve_input_dtypes(ufunc: np.ufunc, *dtypes: Any) -> tuple[np.dtype[Any], ...]:
    return ufunc.resolve_dtypes((*dtypes, *[None] * ufunc.nout))[: ufunc.nin]


def resolve_common_dtype(operands: Sequence[Operand]) -> np.dtype[Any]:
    """The result dtype of `np.where` or `np.concatenate` over `operands`."""
    dtype = np.result_type(*(operand.dtype if isinstance(operand, Node) else operand for operand in operands))
    return _demote_float64(dtype, operands)


def exceeds_integer_range(operand: Any, dtype: np.dtype[Any]) -> bool:
    """Whether `operand` is a Python int that the integer `dtype` cannot represent."""
    return type(operand) is int and dtype.kind in "iu" and not np.iinfo(dtype).min <= operand <= np.iinfo(dtype).max


def compute_magnitudes(values: Any) -> Any:
    """Absolute values in float64, in which the most negative integer does not overflow."""
    widened = np.asarray(values, np.float64)
    return np.abs(widened)


def _demote_float64(dtype: np.dtype[Any], operands: Sequence[Operand]) -> np.dtype[Any]:
    return FLOAT if dtype == DOUBLE and not any(map(_requires_float64, operands)) else dtype


def _requires_float64(operand: Operand) -> bool:
    if isinstance(operand, Node):
        return operand.dtype == DOUBLE or (
            operand.dtype.kind in "iu" and _compute_integer_bound(operand) > _MAX_EXACT_INTEGER
        )
    magnitudes = compute_magnitudes(operand)
    if np.asarray(operand).dtype.kind in "iu":
        return bool((magnitudes > _MAX_EXACT_INTEGER).any())
    is_out_of_range = (magnitudes > _FLOAT_INFO.max) | (magnitudes < _FLOAT_INFO.smallest_subnormal)
    return bool((is_out_of_range & (magnitudes > 0) & (magnitudes < math.inf)).any())


def _compute_integer_bound(node: Node, depth: int = 6) -> float:
    """The max magnitude of an integer computed from constants and booleans alone; infinity for any other."""
    # An exported `int` parameter is weakly typed, like a literal.
    if node.dtype == BOOL or node.op == "integer_uniform":
        return 1
    if node.op == "constant":
        values = np.frombuffer(node.attribute, node.dtype)
        return float(compute_magnitudes(values).max(initial=1))
    if depth and node.dtype.kind == "i":
        bounds = (_compute_integer_bound(arg, depth - 1) for arg in node.args)
        if node.op in ("add", "subtract"):
            return sum(bounds)
        if node.op == "multiply":
            return math.prod(bounds)
        if node.op in ("cast", "swizzle", "where", "negative", "minimum", "maximum"):
            return max(bounds)
    return math.inf
