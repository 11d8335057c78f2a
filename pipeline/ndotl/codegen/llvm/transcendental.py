"""Transcendental functions of float32 as polynomials, since a call into libm would be scalar.

Each is a fit with a relative error under 2e-7 (6e-7 for a bounded root), and gives the same bits on every processor.
Lanes outside a fit's domain are recomputed by libm.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ndotl.codegen.llvm.libm import recompute_lanes
from ndotl.codegen.llvm.values import FLOAT, INT, OPERATIONS, Value, convert_to_value, emit_select, select_constant
from ndotl.ir.numpy_functions import multiply_by_squaring

MIN_NORMAL_FLOAT = float(np.finfo(np.float32).tiny)

_LOG2_COEFFICIENTS = (
    1.44269496,
    -0.721352788,
    0.480923239,
    -0.360239624,
    0.287098787,
    -0.248877172,
    0.234041789,
    -0.145809953,
)
_EXP2_COEFFICIENTS = 1.0, 0.693151312, 0.240164449, 0.0557999159, 0.00901702689, 0.00186713156
_SIN_COEFFICIENTS = 0.999999995, -0.166666567, 0.00833302514, -0.000198074188, 2.60190305e-06
_ARCTAN_COEFFICIENTS = (
    0.999999901,
    -0.333319907,
    0.199697232,
    -0.140194761,
    0.0991427743,
    -0.0594861507,
    0.0242522174,
    -0.00469322073,
)
_PI_PARTS = 3.1415927410125732, -8.742277657347586e-08, -3.4302490200117637e-15
_SQRT_HALF_BITS = 0x3F3504F3
_EXPM1_COEFFICIENTS = tuple(1 / math.factorial(order) for order in range(1, 9))
_MAX_MULTIPLIED_EXPONENT = 32  # the rounding error of repeated multiplication grows with the exponent
_MAX_REDUCED_ANGLE = 2.0**17  # beyond this, float32 range reduction is inaccurate
_MAX_EXP_ARGUMENT = 88.0
_OCTAVE_COUNT = 8  # the float32 lane count of an AVX2 register

_fma = OPERATIONS["fma"]


def _evaluate_polynomial(coefficients: Sequence[float], x: Value) -> Value:
    """Estrin's scheme, whose dependency chain is shorter than Horner's."""
    terms: list[Any] = list(coefficients)
    while len(terms) > 1:
        pairs = [_fma(x, high, low) for low, high in zip(terms[::2], terms[1::2], strict=False)]
        terms, x = pairs + terms[2 * len(pairs) :], x * x
    return terms[0]


def log2(x: Value, low: float = -math.inf, high: float = math.inf) -> Value:
    """`low` and `high` are known bounds on x, which remove the special cases outside them."""
    normalized: Any = x
    exponent_bias: Any = 0
    if low < MIN_NORMAL_FLOAT:  # a subnormal has no implicit leading one, so it is scaled up
        normalized, exponent_bias = x * 2.0**24, 24 << 23
        if high > 1e30:
            normalized, exponent_bias = emit_select(x < 1, normalized, x), emit_select(x < 1, exponent_bias, 0)
    offset = normalized.view(INT) - (exponent_bias + _SQRT_HALF_BITS)
    mantissa_minus_one = ((offset & 0x7FFFFF) + _SQRT_HALF_BITS).view(FLOAT) - 1
    is_finite, slope = x < math.inf, _evaluate_polynomial(_LOG2_COEFFICIENTS, mantissa_minus_one)
    result = emit_select(is_finite, _fma(slope, mantissa_minus_one, (offset >> 23).astype(FLOAT)), x)
    if low <= 0:
        result = emit_select(x == 0, -math.inf, result)
    return emit_select(x < 0, math.nan, result) if low < 0 else result


def exp2(x: Any, in_range: bool = False) -> Value:
    """Subnormal results are flushed to 0. `in_range` skips the clamp of x."""
    if not in_range:
        x = _clamp(x, -127.0, 128.0)
    integer_part = np.floor(x)
    mantissa = _evaluate_polynomial(_EXP2_COEFFICIENTS, x - integer_part)
    return mantissa * ((integer_part.astype(INT) + 127) << 23).view(FLOAT)


def power(base: Any, exponent: Any, low: float = -math.inf, high: float = math.inf) -> Value:
    """Exact where an integer base has a representable power, as in `floor(5.0 ** 3)`."""
    constant = exponent.constant_value
    if constant is not None and 0 < abs(constant) <= _MAX_MULTIPLIED_EXPONENT and constant % 1 == 0:
        product = multiply_by_squaring(base, int(abs(constant)))
        return product if constant > 0 else 1 / (abs(product) if low >= 0 else product)  # max(-0.0, 0) may be -0.0
    estimate = _estimate_power(base, exponent, low, high)
    # A base in [0, 1], as in a specular term, or an exponent such as sRGB's 2.4, gives no integer but 0 and 1.
    if (low >= 0 and high <= 1) or (constant is not None and constant % 0.25 != 0):
        return estimate
    return recompute_lanes(_may_have_exact_power(base), estimate, "power", base, exponent)


def _may_have_exact_power(base: Any) -> Any:
    """True for an integer or a value of at most 12 significant bits, other than 0 and 1."""
    return ((np.floor(base) == base) | ((base.view(INT) & 0xFFF) == 0)) & (base != 0) & (base != 1)


def cbrt(x: Any) -> Value:
    estimate: Any = np.copysign(_estimate_power(abs(x), convert_to_value(1 / 3), 0, math.inf), x)
    return recompute_lanes(_may_have_exact_power(x), estimate, "cbrt", x)


def hypot(x: Any, y: Any) -> Value:
    squared = x * x + y * y
    is_in_range = ((squared > 1e-30) & (squared < math.inf)) | ((x == 0) & (y == 0))
    estimate: Any = np.sqrt(squared)
    return recompute_lanes(~is_in_range, estimate, "hypot", x, y)


def log10(x: Any) -> Value:
    """Exact at powers of 10."""
    estimate = log2(x) * math.log10(2)
    is_near_integer = abs(estimate - np.rint(estimate)) < 1e-6 * abs(estimate)
    return recompute_lanes(is_near_integer, estimate, "log10", x)


def log1p(x: Any) -> Value:
    """The factor x / ((1 + x) - 1) cancels the rounding error of 1 + x."""
    shifted = 1 + x
    return emit_select((shifted == 1) | (x == math.inf), x, log2(shifted) * math.log(2) * (x / (shifted - 1)))


def expm1(x: Any) -> Value:
    return emit_select(abs(x) < 0.5, x * _evaluate_polynomial(_EXPM1_COEFFICIENTS, x), exp2(x * math.log2(math.e)) - 1)


def sinh(x: Any) -> Value:
    exponential = expm1(abs(x))
    estimate: Any = np.copysign(0.5 * (exponential + exponential / (exponential + 1)), x)
    return recompute_lanes(abs(x) > _MAX_EXP_ARGUMENT, estimate, "sinh", x)


def cosh(x: Any) -> Value:
    exponential = exp2(abs(x) * math.log2(math.e))
    return recompute_lanes(abs(x) > _MAX_EXP_ARGUMENT, 0.5 * (exponential + 1 / exponential), "cosh", x)


def tanh(x: Any) -> Any:
    exponential = expm1(2 * np.minimum(abs(x), 20.0))
    return np.copysign(exponential / (exponential + 2), x)


def _estimate_power(base: Any, exponent: Any, low: float, high: float) -> Value:
    if 0 < (exponent.constant_value or 0) < 1 and MIN_NORMAL_FLOAT < low < high < low * 2**_OCTAVE_COUNT * 1.25:
        return _estimate_bounded_root(base, exponent.constant_value, low, high)
    magnitude, max_exponent = abs(base) if low < 0 else base, abs(exponent.constant_value or math.inf)
    in_range = low > 0 and max_exponent * max(-math.log2(low), math.log2(high)) < 126
    result = exp2(exponent * log2(magnitude, max(low, 0), max(high, -low)), in_range)
    if not max_exponent < math.inf:
        result = emit_select((exponent == 0) | (magnitude == 1), 1.0, result)
    if low >= 0:
        return result
    is_integer = np.floor(exponent) == exponent
    is_odd = is_integer & (np.floor(exponent * 0.5) != exponent * 0.5)
    return emit_select(
        (base < 0) & (base > -math.inf) & ~is_integer, math.nan, emit_select(is_odd, np.copysign(result, base), result)
    )


def _estimate_bounded_root(base: Value, exponent: float, low: float, high: float) -> Value:
    """Over a range as narrow as sRGB's, one polynomial covers every octave, and is cheaper than log2 and exp2."""
    exponent_shift, last_octave = -math.floor(math.log2(low)), _OCTAVE_COUNT - 1
    # The last octave extends to `high`.
    domain_start, domain_end = low * 2**exponent_shift, max(2 * low, high / 2**last_octave) * 2**exponent_shift
    center = float(np.float32((domain_start + domain_end) / 2))
    fit = np.polynomial.Chebyshev.interpolate(
        lambda x: (center + x) ** exponent, 7, (domain_start - center, domain_end - center)
    )
    coefficients: list[Any] = fit.convert(kind=np.polynomial.Polynomial).coef.tolist()
    octave = np.minimum(base.view(INT) - int(np.float32(low).view(np.int32)), last_octave << 23) & last_octave << 23
    reduced = (base.view(INT) + (exponent_shift << 23) - octave).view(FLOAT)
    scale = select_constant(
        [2 ** ((index - exponent_shift) * exponent) for index in range(_OCTAVE_COUNT)], octave >> 23
    )
    root: Any = _evaluate_polynomial(coefficients, reduced - center) * scale
    # Stages saturate at 1, where one ULP can change a floor or make `sqrt(1 − root)` NaN. 1 and NaN pass through.
    result = emit_select(base < 1, np.minimum(root, 1.0), base)
    return emit_select(base > 1, np.maximum(root, 1.0), result) if high > 1 else result


def _clamp(x: Any, low: float, high: float) -> Any:
    x = np.maximum(x, low)
    return np.minimum(x, high)


def _evaluate_reduced_sine(x: Any, half_turns: Any, is_negated: Value) -> Any:
    for part in _PI_PARTS:
        x = _fma(half_turns, -part, x)
    x = _clamp(x, -1.6, 1.6)
    sine: Any = x * _evaluate_polynomial(_SIN_COEFFICIENTS, x * x)
    return _clamp(emit_select(is_negated, -sine, sine), -1.0, 1.0)


def sin(x: Any) -> Value:
    half_turns = np.rint(x * (1 / math.pi))
    estimate = _evaluate_reduced_sine(x, half_turns, np.floor(half_turns * 0.5) != half_turns * 0.5)
    return recompute_lanes(abs(x) > _MAX_REDUCED_ANGLE, emit_select(x == 0, x, estimate), "sin", x)


def cos(x: Any) -> Value:
    half_turns = np.floor(x * (1 / math.pi))
    estimate = _evaluate_reduced_sine(x, half_turns + 0.5, np.floor(half_turns * 0.5) == half_turns * 0.5)
    return recompute_lanes(abs(x) > _MAX_REDUCED_ANGLE, estimate, "cos", x)


def arctan2(y: Any, x: Any) -> Value:
    is_steep = abs(y) > abs(x)
    smaller, larger = emit_select(is_steep, abs(x), abs(y)), emit_select(is_steep, abs(y), abs(x))
    ratio = emit_select(smaller == larger, emit_select(larger == 0, 0.0, 1.0), smaller / larger)
    angle = ratio * _evaluate_polynomial(_ARCTAN_COEFFICIENTS, ratio * ratio)
    angle = emit_select(is_steep, math.pi / 2 - angle, angle)
    return np.copysign(emit_select(x.view(INT) < 0, math.pi - angle, angle), y)
