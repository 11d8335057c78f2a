"""NumPy's other functions on symbols, each expanded into the IR's primitive operations."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ndotl.ir import indexing, linear_algebra, reductions
from ndotl.ir.dtypes import exceeds_integer_range
from ndotl.ir.graph import BOOL, DOUBLE
from ndotl.ir.reductions import convert_to_float, make_reduction
from ndotl.ir.symbol import (
    NUMPY_FUNCTIONS,
    Symbol,
    TraceError,
    apply_elementwise,
    assign_result,
    convert_operand,
    convert_to_symbol,
    get_constant_values,
    promote_operands,
    trace_rearrangement,
)

_MAX_FLOAT32_KNOT = 1024.0


def _compute_power(base: Any, exponent: Symbol) -> Any:
    constant_exponent = (
        get_constant_values(exponent.node).item() if exponent.node.op == "constant" and not exponent.shape else None
    )
    if base.dtype.kind != "f":
        if constant_exponent is None or constant_exponent < 0:
            raise TraceError("an integer base needs a constant exponent of at least 0; convert the base to a float")
        return multiply_by_squaring(base, constant_exponent) if constant_exponent else np.ones_like(base)
    if constant_exponent == 0.5:
        return np.sqrt(base)
    if constant_exponent in (1, 2):
        return multiply_by_squaring(base, int(constant_exponent))
    return apply_elementwise("power", base, exponent)


def multiply_by_squaring(base: Any, exponent: int) -> Any:
    """`base ** exponent` for an `exponent` of at least 1."""
    if exponent == 1:
        return base
    root = multiply_by_squaring(base, exponent // 2)
    return root * root * base if exponent % 2 else root * root


def _compute_reciprocal(x: Any) -> Any:
    if x.dtype.kind != "f":
        raise TraceError(f"np.reciprocal of {x.dtype} cannot be traced; write 1 / x")
    return 1 / x


def _compute_sign(x: Any) -> Any:
    if x.dtype.kind == "u":
        return np.minimum(x, 1)
    magnitude = abs(x)  # NumPy's sign of -0.0 is 0.0
    non_positive_sign: Any = np.where(x < 0, -1, magnitude)
    return np.where(x > 0, 1, non_positive_sign)


def _round_decimals(a: Any, decimals: int = 0) -> Any:
    if a.dtype.kind in "iu" and decimals >= 0:
        return a.copy()
    scale = 10.0 ** abs(decimals)
    if decimals < 0:
        return (np.rint(a / scale) * scale).astype(a.dtype)
    if a.dtype == BOOL:
        raise TraceError("np.round of bool cannot be traced")
    return np.rint(a * scale) / scale if decimals else np.rint(a)


def _convert_to_bool(value: Any) -> Symbol:
    return convert_to_symbol(value).astype(BOOL)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    dtype = convert_to_symbol(a).dtype
    for clamp, bound in (np.maximum, a_min), (np.maximum, min), (np.minimum, a_max), (np.minimum, max):
        is_unbounded = bound is None or (exceeds_integer_range(bound, dtype) and (bound < 0) == (clamp is np.maximum))
        a = a if is_unbounded else clamp(a, bound)
    return a.copy()


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    promoted: list[Any] = promote_operands(default, *choicelist)
    result, *choices = promoted
    for condition, choice in reversed(list(zip(condlist, choices, strict=True))):
        result = np.where(condition, choice, result)
    return result


def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None) -> Any:
    x = convert_to_float(x)
    # NumPy interpolates in float64, in which knots that are close for their magnitude stay distinct.
    xp, fp = ([item if isinstance(item, Symbol) else float(item) for item in items] for items in (xp, fp))
    if any(isinstance(knot, float) and abs(knot) > _MAX_FLOAT32_KNOT for knot in xp):
        x = x.astype(DOUBLE)
    first: Any = convert_operand(fp[0], x.dtype)
    result = np.where(x < xp[-1], first, fp[-1])
    for x0, x1, y0, y1 in zip(xp[:-1], xp[1:], fp[:-1], fp[1:], strict=True):
        result = np.where((x >= x0) & (x < x1), y0 + (x - x0) / (x1 - x0) * (y1 - y0), result)
    result = result if left is None else np.where(x < xp[0], left, result)
    result = result if right is None else np.where(x > xp[-1], right, result)
    return np.where(x != x, x, result) if len(xp) > 1 else result


def _nan_to_num(x: Any, copy: bool = True, nan: float = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    if x.dtype.kind != "f":
        return x.copy() if copy else x
    max_value = np.finfo(x.dtype).max
    fills = nan, max_value if posinf is None else posinf, -max_value if neginf is None else neginf
    choices: Any = [convert_operand(fill, x.dtype) for fill in fills]
    conditions: Any = [x != x, x == np.inf, x == -np.inf]
    finite = np.select(conditions, choices, x)
    if copy or not x.shape:
        return finite
    x[...] = finite
    return x


def _full_like(a: Symbol, fill_value: Any, dtype: Any = None, *, shape: Any = None) -> Any:
    fill = convert_operand(fill_value, a.dtype if dtype is None else dtype)
    return np.broadcast_to(fill, a.shape if shape is None else shape).copy()


def _copy_to(dst: Any, src: Any, *, where: Any = None) -> None:
    assign_result(dst, convert_operand(src, dst.dtype), where)


def _split_fraction(x: Any) -> tuple[Any, Any]:
    integer_part = np.trunc(x)
    fraction = np.where(abs(x) == np.inf, 0, x - integer_part)
    return np.copysign(fraction, x), integer_part


def _is_close(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8) -> Any:
    a, b = map(convert_to_float, promote_operands(a, b))
    return ((abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)) | (a == b)


def _compute_sinc(x: Any) -> Any:
    angle = math.pi * x
    return np.where(x == 0, 1, np.sin(angle) / angle)


def _evaluate_polynomial(p: Any, x: Any) -> Any:
    result = np.zeros_like(x)
    for coefficient in p:
        result = result * x + coefficient
    return result


def _where(condition: Any, *choices: Any) -> Any:
    if len(choices) != 2:
        raise TraceError("np.where with one argument has a data-dependent length")
    return apply_elementwise("where", convert_operand(condition, BOOL), *promote_operands(*choices))


def _broadcast_arrays(*parts: Any) -> tuple[Any, ...]:
    symbols = [convert_to_symbol(part) for part in parts]
    shape = np.broadcast_shapes(*(item.shape for item in symbols))
    return tuple(item if item.shape == shape else np.broadcast_to(item, shape) for item in symbols)


def _make_rearrangement(function: Callable[..., Any]) -> Callable[..., Any]:
    def trace_function(a: Any, *args: Any, **kwargs: Any) -> Any:
        if any(isinstance(arg, Symbol) for arg in (*args, *kwargs.values())):
            raise TraceError(f"np.{function.__name__} needs constant arguments after its first")
        return trace_rearrangement(lambda array: function(array, *args, **kwargs), [a])

    return trace_function


def _make_join(function: Callable[..., Any]) -> Callable[..., Any]:
    def trace_join(parts: Any, *args: Any, **kwargs: Any) -> Any:
        if unsupported := kwargs.keys() - {"axis"}:
            raise TraceError(f"np.{function.__name__} with `{min(unsupported)}` cannot be traced")
        return trace_rearrangement(lambda *arrays: function(arrays, *args, **kwargs), parts)

    return trace_join


_REARRANGEMENTS: tuple[Any, ...] = (
    np.broadcast_to, np.expand_dims, np.flip, np.moveaxis, np.repeat, np.reshape, np.roll,
    np.split, np.squeeze, np.swapaxes, np.tile, np.transpose, np.matrix_transpose, np.diagonal,
    np.array_split, np.ravel, np.unstack,
)  # fmt: skip
NUMPY_FUNCTIONS.update({function: _make_rearrangement(function) for function in _REARRANGEMENTS})
_JOINS: tuple[Any, ...] = np.concatenate, np.stack, np.hstack, np.column_stack
NUMPY_FUNCTIONS.update({function: _make_join(function) for function in _JOINS})
_IMPLEMENTATIONS: dict[Any, Any] = {
    np.broadcast_arrays: _broadcast_arrays,
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.copy: lambda a: a.copy(),
    np.positive: lambda a: a,
    np.full_like: _full_like,
    np.zeros_like: lambda a, *args, **kwargs: _full_like(a, 0, *args, **kwargs),
    np.empty_like: np.zeros_like,
    np.ones_like: lambda a, *args, **kwargs: _full_like(a, 1, *args, **kwargs),
    np.copyto: _copy_to,
    np.astype: Symbol.astype,
    np.append: lambda arr, values, axis=None: np.concatenate([arr, values], axis=axis),
    np.where: _where,
    np.select: _select,
    np.clip: _clip,
    np.interp: _interp,
    np.nan_to_num: _nan_to_num,
    np.sum: make_reduction(np.add),
    np.prod: make_reduction(np.multiply),
    np.min: make_reduction(np.minimum),
    np.amin: make_reduction(np.minimum),
    np.max: make_reduction(np.maximum),
    np.amax: make_reduction(np.maximum),
    np.any: make_reduction(np.logical_or),
    np.all: make_reduction(np.logical_and),
    np.mean: reductions.compute_mean,
    np.linalg.norm: reductions.compute_norm,
    np.ptp: lambda a, *args, **kwargs: a.max(*args, **kwargs) - a.min(*args, **kwargs),
    np.count_nonzero: lambda a, *args, **kwargs: (a != 0).sum(*args, **kwargs),
    np.cumsum: reductions.compute_cumulative_sum,
    np.cross: linear_algebra.cross,
    np.dot: linear_algebra.dot,
    np.matmul: linear_algebra.matmul,
    np.matvec: linear_algebra.matvec,
    np.vecmat: linear_algebra.vecmat,
    np.vecdot: linear_algebra.contract_axis,
    np.einsum: linear_algebra.einsum,
    np.take: indexing.take,
    np.take_along_axis: indexing.take_along_axis,
    np.put_along_axis: indexing.put_along_axis,
    np.choose: indexing.choose,
    np.argmin: partial(reductions.find_extreme_index, np.less),
    np.argmax: partial(reductions.find_extreme_index, np.greater),
    np.logical_and: lambda a, b: _convert_to_bool(a) & _convert_to_bool(b),
    np.logical_or: lambda a, b: _convert_to_bool(a) | _convert_to_bool(b),
    np.logical_xor: lambda a, b: _convert_to_bool(a) ^ _convert_to_bool(b),
    np.logical_not: lambda a: ~_convert_to_bool(a),
    np.isnan: lambda x: x != x,
    np.isinf: lambda x: abs(x) == np.inf,
    np.isfinite: lambda x: abs(x) < np.inf,
    np.fabs: np.absolute,
    np.fmin: lambda a, b: np.where((a < b) | np.isnan(b), a, b),
    np.fmax: lambda a, b: np.where((a > b) | np.isnan(b), a, b),
    np.sign: _compute_sign,
    np.heaviside: lambda x, at_zero: np.where(x == 0, at_zero, np.maximum(np.sign(x), 0.0)),
    np.round: _round_decimals,
    np.around: _round_decimals,
    np.modf: _split_fraction,
    np.divmod: lambda a, b: (a // b, a % b),
    np.isclose: _is_close,
    np.sinc: _compute_sinc,
    np.polyval: _evaluate_polynomial,
    np.square: lambda x: x * x,
    np.reciprocal: _compute_reciprocal,
    np.power: _compute_power,
    np.float_power: _compute_power,
    np.exp: lambda x: np.exp2(x * math.log2(math.e)),
    np.log: lambda x: np.log2(x) * math.log(2),
    np.tan: lambda x: np.sin(x) / np.cos(x),
    np.arctan: lambda x: np.arctan2(x, 1),
    np.arcsin: lambda x: np.arctan2(x, np.sqrt((1 - x) * (1 + x))),
    np.arccos: lambda x: np.arctan2(np.sqrt((1 - x) * (1 + x)), x),
    np.radians: lambda x: x * (math.pi / 180),
    np.deg2rad: lambda x: x * (math.pi / 180),
    np.degrees: lambda x: x * (180 / math.pi),
    np.rad2deg: lambda x: x * (180 / math.pi),
}
NUMPY_FUNCTIONS.update(_IMPLEMENTATIONS)
