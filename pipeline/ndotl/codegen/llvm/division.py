"""`fmod`, `remainder` and `floor_divide`, with NumPy's exact results for integers and floats."""

import math
from typing import Any

import numpy as np

from ndotl.codegen.llvm.libm import recompute_lanes
from ndotl.codegen.llvm.values import FLOAT, OPERATIONS, Value, emit_instruction, emit_select, promote_operands


def emit_fmod(dividend: Any, divisor: Any) -> Any:
    """The remainder with the sign of `dividend`."""
    if not dividend.is_float:
        return _emit_integer_division("srem", dividend, divisor)
    numerator, denominator = abs(dividend), abs(divisor)
    quotient = np.trunc(numerator / denominator)
    # The fused remainder is exact. It is negative if the division rounded up to an integer.
    remainder = OPERATIONS["fma"](-quotient, denominator, numerator)
    magnitude: Any = emit_select(remainder < 0, remainder + denominator, remainder)
    signed: Any = np.copysign(magnitude, dividend)
    max_quotient = 2.0 ** (23 if dividend.element_type == FLOAT else 52)
    is_inexact = ((quotient >= max_quotient) & (denominator != 0)) | (denominator == math.inf)
    return recompute_lanes(is_inexact, signed, "fmod", dividend, divisor)


def emit_remainder(dividend: Any, divisor: Any) -> Any:
    """The remainder with the sign of `divisor`."""
    if dividend.is_float and divisor.constant_value == 1:
        return dividend - np.floor(dividend)
    remainder = emit_fmod(dividend, divisor)
    remainder = emit_select(_has_opposite_sign(remainder, divisor), remainder + divisor, remainder)
    return np.copysign(remainder, divisor) if dividend.is_float else remainder


def emit_floor_divide(dividend: Any, divisor: Any) -> Any:
    remainder = emit_fmod(dividend, divisor)
    correction = _has_opposite_sign(remainder, divisor).astype(dividend.element_type)
    if not dividend.is_float:
        quotient = _emit_integer_division("sdiv", dividend, divisor) - correction
        return emit_select(divisor == 0, 0, emit_select(divisor == -1, -dividend, quotient))
    quotient = (dividend - remainder) / divisor - correction
    floor = np.floor(quotient)
    ratio = dividend / divisor
    nearest: Any = emit_select(quotient - floor > 0.5, floor + 1, floor)
    return emit_select(divisor == 0, ratio, np.copysign(nearest, ratio))


def _has_opposite_sign(remainder: Value, divisor: Value) -> Any:
    return (remainder != 0) & ((remainder < 0) ^ (divisor < 0))


def _emit_integer_division(opcode: str, dividend: Value, divisor: Value) -> Value:
    """Divides by 1 in place of 0 and -1, for which the instruction can trap."""
    left, right = promote_operands(dividend, emit_select((divisor == 0) | (divisor == -1), 1, divisor))
    return emit_instruction(left.element_type, left.lane_count, f"{opcode} {left}, {right.operand_text}")
