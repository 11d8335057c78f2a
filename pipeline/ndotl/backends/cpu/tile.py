"""One tile's position, and its part of a thread's working memory."""

from typing import Any, NamedTuple

import numpy as np

from ndotl.backends.cpu.memory_layout import BLOCK_PIXELS, BLOCKS_PER_ROW, TILE_PIXELS, KernelContext
from ndotl.codegen.llvm.control_flow import emit_range_loop
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.values import FLOAT, INT, LONG, Value, convert_to_value
from ndotl.raster.coverage import TILE_HEIGHT, TILE_WIDTH, PixelBox


class TileKernelKey(NamedTuple):
    """What the tile kernel is compiled for."""

    samples: int
    state_words: int  # words of state for each sample
    layered: bool
    has_discard: bool
    jittered: bool
    late_tests: bool
    has_depth_offset: bool
    has_depth_layers: bool
    has_program_tests: bool  # a custom program discards or writes depth

    def get_scratch_sizes(self, layers: Any) -> list[Any]:
        """The sizes in words of a tile's depth, state, queues and layers."""
        size = TILE_PIXELS * self.samples
        return [size, (size + 4 * BLOCK_PIXELS) * self.state_words, 4 * (size + 4 * BLOCK_PIXELS), 2 * size * layers]


class Tile:
    def __init__(self, context: KernelContext, key: TileKernelKey, thread: Value, index: Value) -> None:
        self.context, self.kernel_key, self.index = context, key, index
        self.left = index % context.tiles_per_row * TILE_WIDTH
        self.top = index // context.tiles_per_row * TILE_HEIGHT
        width = np.minimum(context.width - self.left, TILE_WIDTH)
        height = np.minimum(context.height - self.top, TILE_HEIGHT)
        self.box = PixelBox(0, 0, width - 1, height - 1)  # its pixels that are in the image
        self.size, self.chunk_count = key.samples * TILE_PIXELS, TILE_PIXELS // context.lanes
        sizes = key.get_scratch_sizes(context.workspace.max_layers)
        scratch = context.workspace.scratch.get_slice(thread.astype(LONG) * sum(sizes), sum(sizes))
        parts = [scratch.get_slice(sum(sizes[:part]), size) for part, size in enumerate(sizes)]
        depth, self.state, self.queues, self._layers = parts
        self.depth: Buffer = depth.view(FLOAT)  # by sample, then pixel; `state` goes by chunk, sample, plane and lane
        self.stencil = Buffer.allocate_stack(INT, self.size if key.late_tests else 0)  # laid out like `depth`
        self.is_chunk_cleared = Buffer.allocate_stack(INT, self.chunk_count)  # whether each chunk's state has been set
        self.layer_counts = Buffer.allocate_stack(INT, self.chunk_count)
        self.fragment_counts = Buffer.allocate_stack(INT, self.size if key.layered else 0)  # laid out like `depth`

    def get_layer(self, layer: Any) -> tuple[Buffer, Buffer]:
        """Its triangles and their reversed depths. A pass that is not layered uses only the triangles of layer 0."""
        ids, depths = (self._layers.get_slice((2 * layer + half) * self.size, self.size) for half in (0, 1))
        return ids, depths.view(FLOAT)

    def get_block_origin(self, block: Value) -> tuple[Value, Value]:
        """A block's first pixel in the image."""
        return self.left + block % BLOCKS_PER_ROW * 4, self.top + block // BLOCKS_PER_ROW * 4


def clear_buffer(buffer: Buffer, value: float) -> None:
    for offset in emit_range_loop(0, buffer.size, BLOCK_PIXELS):
        buffer[offset] = convert_to_value(value, buffer.element_type).broadcast_lanes(BLOCK_PIXELS)
