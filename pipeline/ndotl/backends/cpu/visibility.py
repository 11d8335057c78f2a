"""A tile's visibility buffer: each sample's nearest triangle, or all its triangles in sorted layers."""

from typing import Any

import numpy as np

from ndotl.backends.cpu.fragment_tests import apply_alpha_test, get_shader_record
from ndotl.backends.cpu.memory_layout import BLOCK_PIXELS, INVALID_TRIANGLE, TILE_PIXELS, BindingSlot, FrameSlot
from ndotl.backends.cpu.rasterization import CoverageBlock
from ndotl.backends.cpu.tile import Tile
from ndotl.codegen.llvm.control_flow import Variable, emit_if, emit_range_loop, emit_while_loop
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.values import INT, Value, emit_select, reduce_any, reduce_min
from ndotl.raster.coverage import DEPTH_EQUAL, passes_depth_test
from ndotl.raster.depth_stencil import DepthStencilState, apply_depth_stencil, compute_sort_key


def update_visibility_buffer(tile: Tile, block: CoverageBlock, visibility_pass: Any) -> None:
    """Bins are unordered, so triangle indices break depth ties: the last wins, or with `less` the first."""
    ids = tile.get_layer(0)[0]
    flip = emit_select(
        (visibility_pass.test & DEPTH_EQUAL) != 0, 0, -1
    )  # flipping every bit reverses the order of indices
    for sample, (covered, depth) in enumerate(block.samples):
        offset = block.block_index * BLOCK_PIXELS + sample * TILE_PIXELS
        stored, owner = tile.depth.load(offset, BLOCK_PIXELS), ids.load(offset, BLOCK_PIXELS)
        wins = (depth > stored) | ((depth == stored) & ((block.triangle ^ flip) > (owner ^ flip)))
        wins = apply_alpha_test(tile, block, sample, covered & wins)
        tile.depth[offset] = emit_select(wins, depth, stored)
        ids[offset] = emit_select(wins, block.triangle, owner)


def append_fragments(tile: Tile, block: CoverageBlock, visibility_pass: Any) -> None:
    test = get_shader_record(tile, block)[BindingSlot.DEPTH_TEST].astype(INT)
    for sample, (covered, depth) in enumerate(block.samples):
        offset = block.block_index * BLOCK_PIXELS + sample * TILE_PIXELS
        passing = visibility_pass.late_tests | passes_depth_test(test, depth, tile.depth.load(offset, BLOCK_PIXELS))
        mask = apply_alpha_test(tile, block, sample, covered & passing)
        _append_to_layers(tile, offset, mask, block.triangle, depth)


def load_visible_triangles(tile: Tile, chunk: Value, layer: Value, visibility_pass: Any) -> list[Value]:
    """Each sample's triangles in a layer, without those that fail the late depth and stencil tests."""
    ids, depths = tile.get_layer(layer)
    lanes = tile.context.lanes
    offsets = [chunk * lanes + sample * TILE_PIXELS for sample in range(tile.kernel_key.samples)]
    if tile.kernel_key.late_tests:
        with emit_if(visibility_pass.late_tests):
            for first in emit_range_loop(chunk * lanes, tile.size, TILE_PIXELS):
                for index in emit_range_loop(first, first + lanes, BLOCK_PIXELS):
                    _apply_late_tests(tile, ids, depths, index)
    return [ids.load(offset, lanes) for offset in offsets]


def _apply_late_tests(tile: Tile, ids: Buffer, depths: Buffer, index: Value) -> None:
    """Tests one block of a layer, updates the depth and stencil buffers, and removes the fragments that fail."""
    triangles, *values = (buffer.load(index, BLOCK_PIXELS) for buffer in (ids, depths, tile.depth, tile.stencil))
    state = DepthStencilState(*tile.context.gather_draw_rows(tile.context.workspace.states, triangles))
    passes, depth, stencil = apply_depth_stencil(state, *values)
    is_present = triangles != INVALID_TRIANGLE
    tile.depth[index] = emit_select(is_present, depth, values[1])
    tile.stencil[index] = emit_select(is_present, stencil, values[2])
    ids[index] = emit_select(passes, triangles, INVALID_TRIANGLE)


def _compute_sort_key(tile: Tile, triangles: Value, depth: Value) -> Value:
    if not tile.kernel_key.late_tests:  # no object is sorted whole
        return depth
    sort_points = tile.context.gather_draw_rows(tile.context.workspace.sort_points, triangles)
    return compute_sort_key(tile.context.projection, sort_points, depth)


def sort_layers(tile: Tile, chunk: Value, by_depth: Value) -> None:
    """Sorts each sample's fragments into blending order. Shellsort needs only lane-parallel compare-and-swap."""
    count = tile.layer_counts[chunk]
    gap = Variable(count)
    with emit_while_loop(lambda: gap.value > 1):
        gap.value = gap.value // 3 | 1
        for start in emit_range_loop(chunk * tile.context.lanes, tile.size, TILE_PIXELS):
            for last in emit_range_loop(gap.value, count):
                later = Variable(last)
                with emit_while_loop(lambda: later.value >= gap.value):  # noqa: B023  (called at once)
                    swapped = _compare_and_swap_layers(tile, start, later.value - gap.value, later.value, by_depth)
                    later.value = emit_select(swapped, later.value - gap.value, 0)


def _compare_and_swap_layers(tile: Tile, offset: Value, first: Value, second: Value, by_depth: Value) -> Value:
    """Swaps two layers' fragments where they are out of order. Returns whether any were."""
    layers = tile.get_layer(first), tile.get_layer(second)
    first_values, second_values = ([buffer.load(offset, tile.context.lanes) for buffer in layer] for layer in layers)
    first_ids, second_ids = first_values[0], second_values[0]
    first_key, second_key = _compute_sort_key(tile, *first_values), _compute_sort_key(tile, *second_values)
    earlier = emit_select(by_depth & (second_key != first_key), second_key < first_key, second_ids < first_ids)
    swaps = (second_ids != INVALID_TRIANGLE) & ((first_ids == INVALID_TRIANGLE) | earlier)
    for upper, lower, a, b in zip(*layers, first_values, second_values, strict=True):
        upper[offset], lower[offset] = emit_select(swaps, b, a), emit_select(swaps, a, b)
    return reduce_any(swaps)


def _append_to_layers(tile: Tile, offset: Value, mask: Value, triangle: Value, depth: Value) -> None:
    """Puts each new fragment in its sample's first free layer, with an iteration for each distinct layer."""
    lanes, max_layers = tile.context.lanes, tile.context.workspace.max_layers
    chunk, counts = offset % TILE_PIXELS // lanes, tile.fragment_counts.load(offset, BLOCK_PIXELS)
    tile.fragment_counts[offset] = counts + mask.astype(INT)
    with emit_if(reduce_any(mask & (counts >= max_layers))):
        tile.context.shared[FrameSlot.LAYER_OVERFLOW] = 1
    pending = Variable(emit_select(mask, counts, max_layers))
    with emit_while_loop(lambda: reduce_any(pending.value < max_layers)):
        layer = reduce_min(pending.value)
        ids, depths = tile.get_layer(layer)
        with emit_if(layer == tile.layer_counts[chunk]):
            tile.layer_counts[chunk] = layer + 1
            for sample in range(tile.kernel_key.samples):
                ids[chunk * lanes + sample * TILE_PIXELS] = np.full(lanes, INVALID_TRIANGLE)
        in_layer = pending.value == layer
        ids[offset] = emit_select(in_layer, triangle, ids.load(offset, BLOCK_PIXELS))
        depths[offset] = emit_select(in_layer, depth, depths.load(offset, BLOCK_PIXELS))
        pending.value = emit_select(in_layer, max_layers, pending.value)
