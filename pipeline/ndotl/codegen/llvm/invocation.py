"""Emits calls to callable shaders.

A callee's kernel takes the dispatch's first uniform block, its own record, planes of inputs and of outputs, and a bit
for each active lane. A record is `RECORD_SLOTS` addresses: the kernel's, then those of its uniform blocks.
"""

from collections.abc import Sequence

import numpy as np

from ndotl.codegen.llvm.control_flow import Variable, emit_if, emit_while_loop
from ndotl.codegen.llvm.memory import Buffer, emit_call
from ndotl.codegen.llvm.values import (
    INT,
    LONG,
    Value,
    convert_to_value,
    count_trailing_zeros,
    emit_select,
    extract_lane,
    pack_mask,
    reduce_any,
    shuffle_lanes,
)
from ndotl.ir.callables import CALL_LANES, Signature
from ndotl.ir.uniforms import DIRECTORY_WORD

RECORD_SLOTS = 8
CALLEE_SIGNATURE = "ppppi"


def load_directory(header: Buffer) -> Buffer:
    """For each signature's slot, the address of its records, or 0."""
    return Buffer.from_address(header.view(LONG)[DIRECTORY_WORD // 2], LONG)


def unpack_mask(bits: Value) -> Value:
    return (bits & convert_to_value(1 << np.arange(CALL_LANES))) != 0


def emit_invocation(
    header: Buffer, signature: Signature, index: Value, mask: Value, inputs: Sequence[Value], lane_count: int
) -> list[Value]:
    """The components of the outputs. Each distinct `index` among the active lanes is one call."""
    dtypes = [dtype for width, dtype in signature.outputs for _ in range(width)]
    stride = max(lane_count, CALL_LANES)
    arguments, returned = (Buffer.allocate_stack(INT, CALL_LANES * len(each)) for each in (inputs, dtypes))
    results, zeros = Buffer.allocate_stack(INT, stride * len(dtypes)), convert_to_value(0).broadcast_lanes(CALL_LANES)
    for first in range(0, lane_count, CALL_LANES):

        def slice_lanes(value: Value, first: int = first) -> Value:
            """Lanes past the caller's are zeros."""
            value = value.broadcast_lanes(lane_count)
            padding = Value(value.element_type, lane_count, "zeroinitializer")
            return shuffle_lanes(value, padding, [min(first + lane, lane_count) for lane in range(CALL_LANES)])

        for plane in range(len(dtypes)):
            results[plane * stride + first] = zeros
        pending, indices = Variable(slice_lanes(mask)), slice_lanes(index)
        with emit_if(reduce_any(pending.value) & (header.view(LONG)[DIRECTORY_WORD // 2] != 0)):
            for plane, value in enumerate(inputs):
                arguments[plane * CALL_LANES] = slice_lanes(value.view(INT))
            address = load_directory(header)[signature.slot]
            with emit_while_loop(lambda: reduce_any(pending.value) & (address != 0)):  # noqa: B023
                current = extract_lane(indices, count_trailing_zeros(pack_mask(pending.value)))
                lanes = pending.value & (indices == current)
                record = Buffer.from_address(address, LONG).get_slice(current * RECORD_SLOTS, RECORD_SLOTS)
                emit_call(record[0], header, record, arguments, returned, pack_mask(lanes))
                for plane in range(len(dtypes)):
                    old, new = (
                        results.load(plane * stride + first, CALL_LANES),
                        returned.load(plane * CALL_LANES, CALL_LANES),
                    )
                    results[plane * stride + first] = emit_select(lanes, new, old)
                pending.value &= ~lanes
    return [results.load(plane * stride, lane_count).view(dtype) for plane, dtype in enumerate(dtypes)]
