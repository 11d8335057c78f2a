"""Dispatches a tile's visible fragments to their shaders, compacting them to fill the lanes."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np

from ndotl.backends.cpu.kernel_io import PIXEL_POSITION, bind_pixel_centres, store_planes
from ndotl.backends.cpu.memory_layout import BLOCK_PIXELS, INVALID_TRIANGLE, TILE_PIXELS, BindingSlot, get_lane_indices
from ndotl.backends.cpu.tile import Tile
from ndotl.codegen.llvm.control_flow import Variable, emit_if, emit_if_else, emit_range_loop, emit_while_loop
from ndotl.codegen.llvm.memory import Buffer, emit_call
from ndotl.codegen.llvm.values import (
    FLOAT,
    INT,
    LONG,
    Value,
    compress_lanes,
    convert_to_value,
    count_active_lanes,
    count_trailing_zeros,
    emit_select,
    extract_lane,
    pack_mask,
    reduce_any,
    shuffle_lanes,
)

_MIN_LANE_OCCUPANCY = 0.8  # below it, fragments are queued for compaction


class FragmentDispatcher:
    """A fragment is one triangle in one pixel. Its code is its pixel index in the tile, below its sample mask."""

    def __init__(self, tile: Tile) -> None:
        self.tile, self.context, self.lanes = tile, tile.context, tile.context.lanes
        self.sample_words = tile.kernel_key.state_words * self.lanes
        self.chunk_words = tile.kernel_key.samples * self.sample_words
        self.inputs = Buffer.allocate_stack(INT, 4 * self.lanes)  # a shader's triangles, x, y and samples
        self.shader_state = Buffer.allocate_stack(INT, self.sample_words)  # the state that it reads and writes
        capacity = tile.queues.size // 4
        self.queue = _FragmentQueue(tile.queues.get_slice(0, 2 * capacity), capacity)
        self.batch = _FragmentQueue(tile.queues.get_slice(2 * capacity, 2 * capacity), capacity)

    def shade_chunk(self, chunk: Value, visible: Sequence[Value], in_order: Value) -> None:
        """Each iteration picks a shader, and shades at most one of its triangles per pixel, with all its samples."""
        lanes, pending = self.lanes, [Variable(ids) for ids in visible]
        words = self.tile.state.get_slice(chunk * self.chunk_words, self.chunk_words)
        states = [words.get_slice(start, self.sample_words) for start in range(0, self.chunk_words, self.sample_words)]
        with emit_while_loop(lambda: reduce_any(reduce(and_, (ids.value for ids in pending)) != INVALID_TRIANGLE)):
            remaining = [ids.value for ids in pending]
            first = _select_first([ids != INVALID_TRIANGLE for ids in remaining], remaining)
            leader = extract_lane(first, count_trailing_zeros(pack_mask(first != INVALID_TRIANGLE)))
            shader, start, end = self.context.load_draw(leader)
            record = self.context.get_shader_record(shader)
            selected = (first >= start) & (first < end)
            masks = [selected & (ids == first) for ids in remaining]
            is_full = ~reduce_any(~reduce(and_, masks)) & (record[BindingSlot.READS_STATE] == 0)
            with emit_if(is_full):
                self._shade_full_chunk(chunk, record, first, states)
                for ids in pending:
                    ids.value = convert_to_value(INVALID_TRIANGLE).broadcast_lanes(lanes)
            with emit_if(~is_full):
                self._clear_chunk(chunk, words)
                triangles = emit_select(selected, first, leader)
                consumed = self._shade_partial_chunk(chunk, record, triangles, visible, masks, states, in_order)
                for mask, ids in zip(consumed, pending, strict=True):
                    ids.value = emit_select(mask, INVALID_TRIANGLE, ids.value)

    def _shade_full_chunk(self, chunk: Value, record: Buffer, triangles: Value, states: Sequence[Buffer]) -> None:
        """Shades a fully covered `chunk` directly into `states`. The shader must not read the destination."""
        grid = bind_pixel_centres(*self._get_chunk_origin(chunk), self.lanes)[PIXEL_POSITION.node]
        store_planes([[triangles], grid, [convert_to_value(0)]], self.inputs, self.lanes)
        count = convert_to_value(self.lanes)
        emit_call(record[BindingSlot.SHADE], self.context.shared, record, self.inputs, states[0], count)
        for offset in range(0, self.sample_words, self.lanes):
            for state in states[1:]:
                state[offset] = states[0].load(offset, self.lanes)
        self.tile.is_chunk_cleared[chunk] = 1

    def _shade_partial_chunk(
        self,
        chunk: Value,
        record: Buffer,
        triangles: Value,
        visible: Sequence[Value],
        masks: Sequence[Value],
        states: Sequence[Buffer],
        in_order: Value,
    ) -> list[Value]:
        """Shades or enqueues samples in `masks`. Returns the masks of those that it consumed."""
        lanes, reads_state = self.lanes, record[BindingSlot.READS_STATE] != 0

        def split_by_state() -> list[Value]:
            """Samples with different states are shaded in turn, all at the triangle's first sample in the pixel."""
            return [_pack_sample_masks([ids == triangles for ids in visible]), *self._gather_state(states, masks)]

        samples, *consumed = emit_if_else(reads_state, split_by_state, lambda: [_pack_sample_masks(masks), *masks])
        codes = samples + (chunk * lanes + get_lane_indices(lanes))
        selected = samples != 0
        is_dense = count_active_lanes(selected) > int(_MIN_LANE_OCCUPANCY * lanes)
        is_immediate = reads_state | in_order | is_dense
        with emit_if(is_immediate):
            # Lanes without a fragment repeat the first one, so they take no branch or loop that it does not.
            first_code = extract_lane(codes, count_trailing_zeros(pack_mask(selected)))
            self._call_shader(record, triangles, emit_select(selected, codes, first_code), convert_to_value(lanes))
            for state, mask in zip(states, consumed, strict=True):
                for offset in range(0, self.sample_words, lanes):
                    result = self.shader_state.load(offset, lanes)
                    state[offset] = emit_select(mask, result, state.load(offset, lanes))
        with emit_if(~is_immediate):
            self.queue.append_fragments(triangles, codes, selected)
        return consumed

    def flush(self) -> None:
        """Shades the queued fragments, one shader at a time."""
        queue, batch, lanes = self.queue, self.batch, self.lanes
        with emit_while_loop(lambda: queue.count.value > 0):
            leader, count = queue.ids[0], queue.count.value
            shader, start, end = self.context.load_draw(leader)
            queue.count.value = batch.count.value = 0
            for first in emit_range_loop(0, count, lanes):
                ids, codes = queue.ids.load(first, lanes), queue.codes.load(first, lanes)
                active = get_lane_indices(lanes) < count - first
                matches = (ids >= start) & (ids < end)
                batch.append_fragments(ids, codes, active & matches)
                queue.append_fragments(ids, codes, active & ~matches)
            for first in emit_range_loop(0, batch.count.value, lanes):
                active_count = np.minimum(batch.count.value - first, lanes)
                active = get_lane_indices(lanes) < active_count
                ids = emit_select(active, batch.ids.load(first, lanes), batch.ids[first])
                codes = emit_select(active, batch.codes.load(first, lanes), batch.codes[first])
                self._call_shader(self.context.get_shader_record(shader), ids, codes, active_count)
                for index in emit_range_loop(0, active_count):
                    self._scatter_result(index, batch.codes[first + index])

    def _clear_chunk(self, chunk: Value, words: Buffer) -> None:
        """Clears `chunk` to the background, unless it is already cleared or fully written."""
        with emit_if(self.tile.is_chunk_cleared[chunk] == 0):
            target = self.context.workspace.target.view(LONG)
            emit_call(target[BindingSlot.CLEAR], self.context.shared, target, *self._get_chunk_origin(chunk), words)
            self.tile.is_chunk_cleared[chunk] = 1

    def _get_chunk_origin(self, chunk: Value) -> tuple[Value, Value]:
        return self.tile.get_block_origin(chunk * (self.lanes // BLOCK_PIXELS))

    def _gather_state(self, states: Sequence[Buffer], masks: Sequence[Value]) -> list[Value]:
        """Loads the state of each pixel's first sample in `masks`. Returns `masks` without the samples that differ."""
        matching = list(masks)
        for offset in range(0, self.sample_words, self.lanes):
            planes = [state.load(offset, self.lanes) for state in states]
            self.shader_state[offset] = first = _select_first(masks, planes)
            matching[1:] = (mask & (words == first) for mask, words in zip(matching[1:], planes[1:], strict=True))
        return matching

    def _call_shader(self, record: Buffer, triangles: Value, codes: Value, count: Any) -> None:
        x, y = self.tile.get_block_origin(codes % TILE_PIXELS // BLOCK_PIXELS)
        grid = [(x + codes % 4).astype(FLOAT) + 0.5, (y + codes // 4 % 4).astype(FLOAT) + 0.5]
        indices = range(self.tile.kernel_key.samples)
        masks = [(codes & TILE_PIXELS << index) != 0 for index in indices]
        sample = _select_first(masks, [convert_to_value(index) for index in indices])
        store_planes([[triangles], grid, [sample]], self.inputs, self.lanes)
        emit_call(record[BindingSlot.SHADE], self.context.shared, record, self.inputs, self.shader_state, count)

    def _scatter_result(self, index: Value, code: Value) -> None:
        """Stores one lane's result. For samples outside its mask, the store goes to padding after the last chunk."""
        state, planes = self.tile.state, range(0, self.sample_words, self.lanes)
        first = code % TILE_PIXELS // self.lanes * self.chunk_words + code % self.lanes
        padding = self.tile.chunk_count * self.chunk_words
        words = [self.shader_state.get_slice(plane, self.lanes)[index] for plane in planes]
        for sample in range(self.tile.kernel_key.samples):
            start = emit_select((code & TILE_PIXELS << sample) != 0, first + sample * self.sample_words, padding)
            destination = state.get_slice(start, self.sample_words - self.lanes + 1)
            for plane, word in zip(planes, words, strict=True):
                destination[plane] = word


class _FragmentQueue:
    def __init__(self, words: Buffer, capacity: int) -> None:
        self.ids, self.codes, self.count = (
            words.get_slice(0, capacity),
            words.get_slice(capacity, capacity),
            Variable(0),
        )

    def append_fragments(self, ids: Value, codes: Value, selected: Value) -> None:
        for mask, *parts in zip(*map(_split_vector, (selected, ids, codes)), strict=True):
            self.ids[self.count.value], self.codes[self.count.value] = (compress_lanes(part, mask) for part in parts)
            self.count.value += count_active_lanes(mask)


def _pack_sample_masks(masks: Sequence[Value]) -> Value:
    return reduce(or_, (emit_select(mask, TILE_PIXELS << bit, 0) for bit, mask in enumerate(masks)))


def _split_vector(vector: Value) -> list[Value]:
    starts = range(0, vector.lane_count, BLOCK_PIXELS)
    return [shuffle_lanes(vector, vector, range(start, start + BLOCK_PIXELS)) for start in starts]


def _select_first(conditions: Sequence[Value], choices: Sequence[Any]) -> Any:
    """The first choice whose condition holds, or else the last."""
    result = choices[-1]
    for condition, choice in zip(conditions[-2::-1], choices[-2::-1], strict=True):
        result = emit_select(condition, choice, result)
    return result
