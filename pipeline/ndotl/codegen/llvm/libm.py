"""Calls the C math library lane by lane: for float64, and for the rare float32 lanes outside a polynomial's domain."""

from typing import Any

from ndotl.codegen.llvm.builder import get_builder
from ndotl.codegen.llvm.control_flow import emit_if_else, emit_range_loop
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.values import (
    DOUBLE,
    Value,
    call_intrinsic,
    convert_to_value,
    emit_instruction,
    emit_select,
    promote_operands,
    reduce_any,
)

_C_NAMES = {"power": "pow", "arctan2": "atan2"}


def call_libm(op: str, *operands: Value) -> Value:
    """Evaluates the ufunc named `op` in float64, and rounds the result to the operands' type."""
    arguments = promote_operands(*operands)
    element_type, lane_count = arguments[0].element_type, arguments[0].lane_count
    callee = f"double @{_C_NAMES.get(op, op)}"
    get_builder().declare_function(f"{callee}({', '.join([DOUBLE] * len(arguments))})")
    buffers = [Buffer.allocate_stack(element_type, lane_count or 1) for _ in arguments]
    for buffer, argument in zip(buffers, arguments, strict=True):
        buffer[0] = argument
    for index in emit_range_loop(0, lane_count or 1):
        scalars = ", ".join(str(buffer[index].astype(DOUBLE)) for buffer in buffers)
        buffers[0][index] = emit_instruction(DOUBLE, 0, f"call {callee}({scalars}) nobuiltin")
    return buffers[0].load(0, lane_count)


def recompute_lanes(mask: Any, estimate: Value, op: str, *operands: Value) -> Value:
    """`estimate`, with libm's result in the lanes of `mask`. A lane's value never depends on the other lanes."""
    # The hint keeps the register spills that a call needs out of the common path.
    is_needed = call_intrinsic("expect", reduce_any(mask), convert_to_value(False))
    results = emit_if_else(
        is_needed, lambda: [emit_select(mask, call_libm(op, *operands), estimate)], lambda: [estimate]
    )
    return results[0]
