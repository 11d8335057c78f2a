"""Selects the instructions for each elementwise operation of a graph, by its operands' type."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ndotl.codegen.llvm import division, transcendental
from ndotl.codegen.llvm.libm import call_libm
from ndotl.codegen.llvm.values import (
    BIT_WIDTHS,
    BOOL,
    DOUBLE,
    OPERATIONS,
    Value,
    call_intrinsic,
    convert_to_value,
    emit_instruction,
    emit_select,
    format_llvm_type,
    get_element_type,
    promote_operands,
)
from ndotl.ir.graph import Node
from ndotl.ir.symbol import APPROXIMATE_OPS
from ndotl.ir.value_range import compute_value_range


def _emit_logical_shift(shift: Callable[[Value, Value], Value], operand: Value, count: Value) -> Value:
    """LLVM leaves a shift by the bit width or more undefined; NumPy shifts every bit out."""
    return emit_select((count & -BIT_WIDTHS[operand.element_type]) == 0, shift(operand, count), 0)


def _emit_right_shift(operand: Value, count: Value) -> Any:
    return operand >> call_intrinsic(
        "umin",
        count,
        convert_to_value(BIT_WIDTHS[operand.element_type] - 1, operand.element_type).broadcast_lanes(count.lane_count),
    )


_EMITTERS: dict[str, Callable[..., Value]] = OPERATIONS | {
    "left_shift": partial(_emit_logical_shift, OPERATIONS["left_shift"]),
    "right_shift": _emit_right_shift,
    "fmod": division.emit_fmod,
    "remainder": division.emit_remainder,
    "floor_divide": division.emit_floor_divide,
    **{op: getattr(transcendental, op) for op in APPROXIMATE_OPS},
}


def _emit_unsigned(opcode: str, left: Value, right: Value) -> Value:
    left, right = promote_operands(left, right)
    if opcode in ("umin", "umax"):
        return call_intrinsic(opcode, left, right)
    element_type = BOOL if opcode.startswith("icmp") else left.element_type
    return emit_instruction(element_type, left.lane_count, f"{opcode} {left}, {right.operand_text}")


def _emit_unsigned_division(opcode: str, dividend: Value, divisor: Value) -> Value:
    """The instruction traps on a zero divisor, for which NumPy gives 0."""
    return emit_select(divisor == 0, 0, _emit_unsigned(opcode, dividend, emit_select(divisor == 0, 1, divisor)))


# LLVM's integers have no sign: these operations have separate unsigned instructions.
_UNSIGNED_EMITTERS: dict[str, Callable[..., Value]] = _EMITTERS | {
    "less": partial(_emit_unsigned, "icmp ult"),
    "less_equal": partial(_emit_unsigned, "icmp ule"),
    "greater": partial(_emit_unsigned, "icmp ugt"),
    "greater_equal": partial(_emit_unsigned, "icmp uge"),
    "minimum": partial(_emit_unsigned, "umin"),
    "maximum": partial(_emit_unsigned, "umax"),
    "right_shift": partial(_emit_logical_shift, partial(_emit_unsigned, "lshr")),
    "floor_divide": partial(_emit_unsigned_division, "udiv"),
    "remainder": partial(_emit_unsigned_division, "urem"),
    "fmod": partial(_emit_unsigned_division, "urem"),
}


def emit_operation(node: Node, *operands: Value) -> Value:
    """One component of `node`, whose op is `cast`, `bitcast` or in `ELEMENTWISE_OPS`."""
    source_dtype = node.args[0].dtype
    if node.op == "bitcast":
        return operands[0].view(node.dtype)
    if node.op == "cast":
        return _emit_cast(operands[0], source_dtype.kind == "u", node.dtype)
    if node.op in APPROXIMATE_OPS and operands[0].element_type == DOUBLE:
        return call_libm(node.op, *operands)
    if node.op in ("power", "log2"):
        return _EMITTERS[node.op](*operands, *compute_value_range(node.args[0]))
    return (_UNSIGNED_EMITTERS if source_dtype.kind == "u" else _EMITTERS)[node.op](*operands)


def _emit_cast(operand: Value, is_unsigned: bool, dtype: np.dtype[Any]) -> Value:
    element_type, lane_count = get_element_type(dtype), operand.lane_count

    def emit_conversion(opcode: str) -> Value:
        target = format_llvm_type(element_type, lane_count)
        return emit_instruction(element_type, lane_count, f"{opcode} {operand} to {target}")

    if is_unsigned and (dtype.kind == "f" or BIT_WIDTHS[element_type] > BIT_WIDTHS[operand.element_type]):
        return emit_conversion("uitofp" if dtype.kind == "f" else "zext")
    if operand.is_float and dtype.kind == "u":
        # C leaves a negative value undefined. It wraps here, as NumPy's does on x86.
        frozen = emit_instruction(element_type, lane_count, f"freeze {emit_conversion('fptoui')}")
        return emit_select(operand < 0, operand.astype(dtype), frozen)
    return operand.astype(dtype)
