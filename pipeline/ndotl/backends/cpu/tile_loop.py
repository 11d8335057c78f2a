"""The second half of a frame: for each tile, resolves visibility, shades the fragments and writes the pixels."""

from typing import Any

import numpy as np

from ndotl.backends.cpu import visibility
from ndotl.backends.cpu.cache import memoize_kernel
from ndotl.backends.cpu.fragment_dispatch import FragmentDispatcher
from ndotl.backends.cpu.fragment_tests import apply_depth_offset, apply_program_tests
from ndotl.backends.cpu.memory_layout import INVALID_TRIANGLE, BindingSlot, FrameSlot, KernelContext
from ndotl.backends.cpu.rasterization import drain_tile_bins, rasterize_blocks
from ndotl.backends.cpu.tile import Tile, TileKernelKey, clear_buffer
from ndotl.codegen.llvm.compiler import Kernel
from ndotl.codegen.llvm.control_flow import Variable, emit_if, emit_range_loop
from ndotl.codegen.llvm.memory import Buffer, emit_call
from ndotl.codegen.llvm.transpose import load_rows_transposed
from ndotl.codegen.llvm.values import LONG, Value
from ndotl.render_graph.interfaces import VisibilityPass


@memoize_kernel
def compile_tile_kernel(structure: Any, key: TileKernelKey) -> Kernel:
    def emit_body(block: Buffer, shared: Buffer, thread: Value) -> None:
        context = KernelContext(structure, block, shared)
        for index in context.claim_work_items(FrameSlot.NEXT_TILE, FrameSlot.DONE_TILES, context.tile_count):
            # After an overflow, the frame is rendered again or refused.
            with emit_if(shared.load_atomic(FrameSlot.LAYER_OVERFLOW) == 0):
                _render_tile(Tile(context, key, thread, index))

    return Kernel("the rasterizer", emit_body, "ppi", (structure, key))


def _render_tile(tile: Tile) -> None:
    context = tile.context
    needs_clear = Variable(True)  # an empty tile never needs its depth cleared
    clear_buffer(tile.is_chunk_cleared, 0)
    for pass_index in emit_range_loop(0, context.workspace.visibility_pass_count):
        occupied = Variable(False)
        for thread in emit_range_loop(0, context.workspace.threads):
            head = context.get_bin_index(thread, pass_index, tile.index)
            occupied.value |= context.workspace.bin_heads[head] != 0
        with emit_if(occupied.value):
            with emit_if(needs_clear.value):
                clear_buffer(tile.depth, -np.inf)
                if tile.kernel_key.late_tests:
                    clear_buffer(tile.stencil, 0)
            needs_clear.value = False
            row: Any = load_rows_transposed(context.workspace.visibility_passes, pass_index * 4, 4)
            layered = (row[0] != 0) & tile.kernel_key.layered
            visibility_pass = VisibilityPass(layered, row[1] != 0, row[2] != 0, row[3])
            _resolve_visibility(tile, pass_index, visibility_pass)
            _shade_tile(tile, visibility_pass)
    target = context.workspace.target.view(LONG)
    arguments = tile.left, tile.top, tile.state, tile.is_chunk_cleared
    emit_call(target[BindingSlot.RESOLVE], context.shared, target, *arguments)


def _resolve_visibility(tile: Tile, pass_index: Value, visibility_pass: Any) -> None:
    with emit_if(visibility_pass.layered):
        clear_buffer(tile.layer_counts, 0)
        clear_buffer(tile.fragment_counts, 0)
    with emit_if(~visibility_pass.layered):
        clear_buffer(tile.layer_counts, 1)
        clear_buffer(tile.get_layer(0)[0], INVALID_TRIANGLE)
    tile_far_depth = Variable(-np.inf)
    key = tile.kernel_key
    # A triangle that discards or moves its fragments may cover a tile and still not occlude it.
    occludes = ~visibility_pass.layered & (not (key.has_discard or key.has_depth_offset or key.has_program_tests))
    for entries, active in drain_tile_bins(tile.context, pass_index, tile.index):
        for rasterized in rasterize_blocks(tile, entries, active, tile_far_depth, occludes):
            block = apply_program_tests(tile, apply_depth_offset(tile, rasterized))
            with emit_if(~visibility_pass.layered):
                visibility.update_visibility_buffer(tile, block, visibility_pass)
            if tile.kernel_key.layered:
                with emit_if(visibility_pass.layered):
                    visibility.append_fragments(tile, block, visibility_pass)


def _shade_tile(tile: Tile, visibility_pass: Any) -> None:
    dispatcher = FragmentDispatcher(tile)
    for chunk in emit_range_loop(0, tile.chunk_count):
        if tile.kernel_key.layered:
            visibility.sort_layers(tile, chunk, visibility_pass.sort_by_depth)
        for layer in emit_range_loop(0, tile.layer_counts[chunk]):
            triangles = visibility.load_visible_triangles(tile, chunk, layer, visibility_pass)
            dispatcher.shade_chunk(chunk, triangles, in_order=visibility_pass.layered)
    dispatcher.flush()
