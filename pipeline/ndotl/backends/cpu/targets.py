"""Traces a target into the kernels that clear a chunk's samples and resolve a tile's pixels."""

from collections.abc import Sequence
from itertools import count, islice, product
from typing import Any, NamedTuple

import numpy as np

from ndotl.backends.cpu.cache import memoize_kernel
from ndotl.backends.cpu.kernel_io import (
    PIXEL_POSITION,
    AttachmentFormats,
    bind_pixel_centres,
    broadcast_results,
    create_state_symbols,
    get_uniform_blocks,
    load_planes,
    store_planes,
)
from ndotl.backends.cpu.memory_layout import (
    BLOCK_PIXELS,
    BLOCKS_PER_ROW,
    TILE_PIXELS,
    BindingSlot,
    FrameSlot,
    get_chunk_lane_count,
    get_lane_offsets,
)
from ndotl.codegen.llvm.compiler import Kernel
from ndotl.codegen.llvm.control_flow import emit_if, emit_range_loop
from ndotl.codegen.llvm.lowering import lower_graph
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.transpose import interleave_columns
from ndotl.codegen.llvm.values import INT, LONG, Value
from ndotl.ir import BATCH_LENGTH, Symbol
from ndotl.ir.graph import Node, serialize_graph, walk_graph
from ndotl.ir.symbol import convert_to_symbol
from ndotl.ir.uniforms import unflatten_structure


class TargetKernels(NamedTuple):
    clear_kernel: Kernel
    resolve_kernel: Kernel
    state: AttachmentFormats


@memoize_kernel
def compile_target_kernels(
    trace_scope: object, samples: int, camera_structure: Any, target_structure: Any
) -> TargetKernels:
    camera, target = unflatten_structure(camera_structure, 0), unflatten_structure(target_structure, 1)
    clear_values: list[Any] = [
        np.broadcast_to(convert_to_symbol(part), (BATCH_LENGTH, part.shape[-1]))
        for part in target.get_clear_values(camera, PIXEL_POSITION)
    ]
    state = tuple((part.shape[-1], part.dtype) for part in clear_values)
    sample_states = [create_state_symbols(state, sample) for sample in range(samples)]
    resolved = broadcast_results(target.resolve_samples(camera, PIXEL_POSITION, sample_states), target.outputs)
    empty = broadcast_results(target.resolve_samples(camera, PIXEL_POSITION, [clear_values] * samples), target.outputs)
    sizes = [size for size, _ in target.outputs]
    return TargetKernels(
        _build_clear_kernel(broadcast_results(clear_values, state), samples),
        _build_resolve_kernel(sample_states, resolved, empty, sizes),
        state,
    )


def _build_clear_kernel(clear_values: Sequence[Node], samples: int) -> Kernel:
    def emit_body(shared: Buffer, record: Buffer, x: Value, y: Value, words: Buffer) -> None:
        lanes, blocks = get_chunk_lane_count(), get_uniform_blocks(shared, record, [BindingSlot.TARGET])
        values = lower_graph(clear_values, blocks, bind_pixel_centres(x, y, lanes), lanes)
        store_planes(values * samples, words, lanes)

    return Kernel("the background", emit_body, "ppiip", (samples, serialize_graph(clear_values)))


def _build_resolve_kernel(
    sample_states: list[list[Symbol]], resolved: list[Node], empty: list[Node], sizes: list[int]
) -> Kernel:
    """The outputs are `resolved` from `sample_states`, or are `empty` in a chunk that no fragment was written to."""
    state = [part for parts in sample_states for part in parts]

    def emit_body(shared: Buffer, record: Buffer, left: Value, top: Value, words: Buffer, is_cleared: Buffer) -> None:
        lanes, blocks = get_chunk_lane_count(), get_uniform_blocks(shared, record, [BindingSlot.TARGET])
        width, height = (shared[slot].astype(INT) for slot in (FrameSlot.WIDTH, FrameSlot.HEIGHT))
        chunk_words = lanes * sum(part.node.width for part in state)
        outputs = [
            Buffer.from_address(shared[FrameSlot.OUTPUTS + i], INT, width.astype(LONG) * height * size)
            for i, size in enumerate(sizes)
        ]
        planes = Buffer.allocate_stack(INT, lanes * sum(sizes))
        step = max(lanes // 2, BLOCK_PIXELS)

        def resolve_chunk(results: Sequence[Node], x: Value, y: Value, chunk_state: Buffer) -> None:
            for first in emit_range_loop(0, lanes, step):
                bindings = load_planes(state, chunk_state.get_slice(first, None), step, lanes)
                bindings |= bind_pixel_centres(x + first // 4, y, step)
                values = lower_graph(results, blocks, bindings, step, fused=True)
                store_planes(values, planes.get_slice(first, None), step, lanes)

        # A uniform background is resolved once for the whole tile.
        is_varying = PIXEL_POSITION.node in walk_graph(empty)
        uniform = None if is_varying else lower_graph(empty, blocks, {}, lanes, fused=True)

        def write_chunk(chunk: Value, x: Value, y: Value) -> None:
            chunk_state = words.view(INT).get_slice(chunk * chunk_words, chunk_words)
            is_written = is_cleared.view(INT)[chunk] != 0
            for output, size in zip(outputs, sizes, strict=True):
                for row, word in product(range(4, 8), range(0, lanes // 4 * size, 16)):  # the chunk below
                    output.prefetch(((y + row) * width + x).astype(LONG) * size + word, to_write=True)
            with emit_if(is_written):
                resolve_chunk(resolved, x, y, chunk_state)
            with emit_if(~is_written):
                if uniform:
                    store_planes(uniform, planes, lanes)
                else:
                    resolve_chunk(empty, x, y, chunk_state)
            columns = (planes.load(offset, lanes) for offset in count(0, lanes))
            for output, size in zip(outputs, sizes, strict=True):
                _write_pixels(output, list(islice(columns, size)), x, y, width, height)

        for chunk in emit_range_loop(0, TILE_PIXELS // lanes):
            block = chunk * (lanes // BLOCK_PIXELS)
            x, y = left + block % BLOCKS_PER_ROW * 4, top + block // BLOCKS_PER_ROW * 4
            with emit_if((x < width) & (y < height)):
                write_chunk(chunk, x, y)

    key = serialize_graph([part.node for part in state]), serialize_graph(resolved + empty)
    return Kernel("the output", emit_body, "ppiipp", key)


def _write_pixels(output: Buffer, columns: Sequence[Value], x: Value, y: Value, width: Value, height: Value) -> None:
    rows = get_lane_offsets(columns[0].lane_count)[1]
    for row in range(4):
        with emit_if(y + row < height):
            words = interleave_columns(columns, np.flatnonzero(rows == row).tolist())
            output.store_masked(((y + row) * width + x).astype(LONG) * len(columns), words, (width - x) * len(columns))
