"""Converts between rows in memory (AoS) and one vector per column (SoA).

Gather instructions fetch one word per lane and are slow on many processors. Loading each lane's full row
and transposing in registers costs little more for eight columns than a gather does for one.
"""

from collections.abc import Sequence

import numpy as np

from ndotl.codegen.llvm.builder import get_builder
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.values import FLOAT, INT, Value, concatenate_vectors, emit_instruction, shuffle_lanes


def load_rows_transposed(table: Buffer, starts: Value, column_count: int, prefetch_next: bool = False) -> list[Value]:
    """Loads `column_count` 32-bit elements at each lane's start. `prefetch_next` is for sequential scans."""
    if not starts.lane_count:
        return [table[starts + column] for column in range(column_count)]
    spilled = Buffer.allocate_stack(INT, starts.lane_count)
    spilled[0] = starts
    # Volatile, or LLVM extracts the lanes from the register, which is slower than loading them.
    rows = [table.view(FLOAT).get_slice(spilled.load(i, volatile=True), column_count) for i in range(starts.lane_count)]
    if prefetch_next:
        earlier_start, last_start = (spilled.load(starts.lane_count - distance, volatile=True) for distance in (4, 1))
        table.view(FLOAT).prefetch(last_start + 3 * (last_start - earlier_start))
    lane_count = min(get_builder().register_lane_count, starts.lane_count)
    registers = [
        _load_transposed_registers(rows[first : first + lane_count], column_count)
        for first in range(0, len(rows), lane_count)
    ]
    return [concatenate_vectors(parts).view(table.element_type) for parts in zip(*registers, strict=True)]


def _load_transposed_registers(rows: Sequence[Buffer], column_count: int) -> list[Value]:
    columns: list[Value] = []
    while (remaining_count := column_count - len(columns)) > 0:
        if remaining_count >= 8 and len(rows) == 16:
            pairs = [
                concatenate_vectors([rows[i].load(len(columns), 8), rows[i + 4].load(len(columns), 8)])
                for i in (0, 1, 2, 3, 8, 9, 10, 11)
            ]
            for half in 0, 4:
                order = [half + 8 * quarter + i for quarter in range(4) for i in range(4)]
                columns += _transpose_4x4([shuffle_lanes(pairs[i], pairs[i + 4], order) for i in range(4)])
        else:
            count = min(remaining_count, 4)
            segments = [row.load(len(columns), count) for row in rows]
            if count < 4:
                segments = [
                    shuffle_lanes(segment, segment, [min(i, count - 1) for i in range(4)]) for segment in segments
                ]
            columns += _transpose_4x4([concatenate_vectors(segments[i::4]) for i in range(4)])[:count]
    return columns


def _transpose_4x4(vectors: Sequence[Value]) -> list[Value]:
    """Transposes the 4×4 matrix that four vectors hold in each 128 bits."""
    lane_count = vectors[0].lane_count

    def shuffle_pair(a: Value, b: Value, *pattern: int) -> Value:
        shuffled = shuffle_lanes(
            a, b, [first + i % 4 + i // 4 * lane_count for first in range(0, lane_count, 4) for i in pattern]
        )
        # The fence keeps LLVM from merging these cheap shuffles into more expensive ones.
        callee = f"{shuffled.type} @llvm.arithmetic.fence.v{lane_count}f32"
        get_builder().declare_function(f"{callee}({shuffled.type})")
        return emit_instruction(FLOAT, lane_count, f"call {callee}({shuffled})")

    a, b, c, d = vectors
    low = shuffle_pair(a, b, 0, 4, 1, 5), shuffle_pair(c, d, 0, 4, 1, 5)
    high = shuffle_pair(a, b, 2, 6, 3, 7), shuffle_pair(c, d, 2, 6, 3, 7)
    return [shuffle_pair(*pair, *pattern) for pair in (low, high) for pattern in ((0, 1, 4, 5), (2, 3, 6, 7))]


def interleave_columns(columns: Sequence[Value], lane_indices: Sequence[int]) -> Value:
    """Concatenates the rows of the lanes in `lane_indices`."""
    concatenated = concatenate_vectors([column.view(INT) for column in columns])
    order = np.add.outer(lane_indices, np.arange(len(columns)) * columns[0].lane_count)
    return shuffle_lanes(concatenated, concatenated, order.ravel().tolist())
