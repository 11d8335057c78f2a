"""The memory that a frame's kernels and threads share."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from ndotl.codegen.llvm.builder import get_builder
from ndotl.codegen.llvm.control_flow import Variable, emit_while_loop
from ndotl.codegen.llvm.lowering import load_table_buffer
from ndotl.codegen.llvm.memory import Buffer, emit_call
from ndotl.codegen.llvm.transpose import load_rows_transposed
from ndotl.codegen.llvm.values import FLOAT, INT, LONG, Value, convert_to_value
from ndotl.ir.control_flow import SymbolicTable
from ndotl.ir.uniforms import HEADER_WORDS, unflatten_structure
from ndotl.raster.coverage import TAG_BITS, TILE_HEIGHT, TILE_WIDTH
from ndotl.raster.projection import Projection

# A tile's pixels are stored as 4×4 blocks in row-major order. A chunk, the unit of shading, is one to four blocks.
TILE_PIXELS = TILE_WIDTH * TILE_HEIGHT
BLOCK_PIXELS = 16
BLOCKS_PER_ROW = TILE_WIDTH // 4
INVALID_TRIANGLE = -1

# A bin, one per thread and tile, is a linked list of pages. A page's first word is the end of the previous page.
PAGE_WORDS = 128
CLIPPED_TRIANGLE_WORDS = 12  # x, y, reversed depth and the source triangle's index, for each vertex


def get_chunk_lane_count() -> int:
    """Several registers' worth, so that the processor has chains of arithmetic to overlap."""
    return 4 * get_builder().register_lane_count


def get_lane_offsets(lanes: int) -> tuple[Any, Any]:
    """Each lane's x and y from its chunk's first pixel."""
    lane = np.arange(lanes)
    return lane // BLOCK_PIXELS * 4 + lane % 4, lane // 4 % 4


class FrameSlot(IntEnum):
    """The 64-bit slots of one frame. The counters have cache lines of their own."""

    CAMERA = 0
    WIDTH = 1
    HEIGHT = 2
    OUTPUTS = 3
    NEXT_BATCH = 16
    DONE_BATCHES = 17
    PAGES = 24
    CLIPPED_TRIANGLES = 25
    NEXT_TILE = 32
    DONE_TILES = 33
    LAYER_OVERFLOW = 34
    END = 40


class BindingSlot(IntEnum):
    """The 64-bit slots of a shader, and of the target: addresses of kernels and of their inputs."""

    SHADE = CLEAR = 0
    ALPHA_TEST = RESOLVE = 1
    PROGRAM = TARGET = 2
    LIGHTING = 3
    PER_PRIMITIVE = 4
    READS_STATE = 5
    DISCARD_AND_DEPTH = 6
    MATERIAL = 7
    GEOMETRY = 8
    DEPTH_TEST = 9
    PER_PRIMITIVE_DATA = 10
    PER_PRIMITIVE_WORDS = 11
    DEPTH_OFFSET = 12  # two floats
    END = 13


class FunctionSlot(IntEnum):
    """The 64-bit slots of the functions that every frame calls."""

    TILES = 0
    YIELD = 1  # lets other threads run


@dataclass(frozen=True, eq=False)
class Workspace:
    """The memory that persists between frames. In a kernel, each table is a Buffer and each number a Value."""

    vertices: Any
    triangles: Any
    draws: Any
    states: Any  # (D, 4) the fields of a DepthStencilState
    sort_points: Any
    batches: Any  # (B, 3) first triangle, end, visibility pass
    visibility_passes: Any  # (S, 4) the fields of a VisibilityPass
    shaders: Any  # a record of BindingSlots for each shader
    target: Any  # one such record
    function_table: Any  # addresses, by FunctionSlot
    bin_heads: Any  # (threads · visibility passes · tiles) the end of each bin, or 0
    pages: Any
    clipped_triangles: Any
    per_primitive_data: Any  # (triangles, per_primitive_words)
    scratch: Any  # (threads, words)
    jitter: Any
    threads: Any
    batch_count: Any
    visibility_pass_count: Any
    max_pages: Any
    max_clipped_triangles: Any
    max_layers: Any
    per_primitive_words: Any
    layer_spacing: Any
    max_sample_offset: Any  # of a pixel's samples from its centre
    is_shadow_pass: Any


class KernelContext:
    """A kernel's view of the shared memory."""

    def __init__(self, structure: Any, block: Buffer, shared: Buffer) -> None:
        block = Buffer(block.pointer, INT, is_invariant=True)

        def load_leaf(leaf: Any) -> Any:
            if isinstance(leaf, SymbolicTable):
                return load_table_buffer([block], leaf)[0]
            return block[leaf.node.attribute.word_offset]

        self.shared = shared
        self.workspace: Workspace = unflatten_structure(structure, 0, load_leaf)
        self.width, self.height = (shared[slot].astype(INT) for slot in (FrameSlot.WIDTH, FrameSlot.HEIGHT))
        self.tiles_per_row = (self.width + (TILE_WIDTH - 1)) // TILE_WIDTH
        self.tile_count = self.tiles_per_row * ((self.height + (TILE_HEIGHT - 1)) // TILE_HEIGHT)
        camera = Buffer.from_address(shared[FrameSlot.CAMERA], FLOAT)
        self.projection = Projection.from_array([camera[HEADER_WORDS + index] for index in range(20)])
        self.lanes = get_chunk_lane_count()

    def get_bin_index(self, thread: Value, pass_index: Value, tile: Any) -> Value:
        return (thread * self.workspace.visibility_pass_count + pass_index) * self.tile_count + tile

    def load_draw(self, triangle: Value) -> list[Value]:
        """The triangle's shader, and the range of consecutive triangles that share it."""
        draw = self.workspace.triangles[triangle * 4 + 3] >> TAG_BITS
        return load_rows_transposed(self.workspace.draws, draw * 3, 3)

    def gather_draw_rows(self, table: Buffer, triangles: Value) -> list[Value]:
        """The four columns of a per-draw table, for each lane's triangle or, if that is invalid, for triangle 0."""
        tags = load_rows_transposed(self.workspace.triangles, np.maximum(triangles, 0) * 4, 4)[3]
        return load_rows_transposed(table, (tags >> TAG_BITS) * 4, 4)

    def get_shader_record(self, shader: Value) -> Buffer:
        return self.workspace.shaders.get_slice(shader * (2 * BindingSlot.END), 2 * BindingSlot.END).view(LONG)

    def claim_work_items(self, next_slot: FrameSlot, done_slot: FrameSlot, count: Value) -> Iterator[Value]:
        """Loops over the items that this thread claims, then waits until all threads have finished theirs."""
        item, finished = Variable(self.shared.fetch_add(next_slot, 1).astype(INT)), Variable(0)
        with emit_while_loop(lambda: item.value < count):
            yield item.value
            finished.value += 1
            item.value = self.shared.fetch_add(next_slot, 1).astype(INT)
        self.shared.fetch_add(done_slot, finished.value)
        with emit_while_loop(lambda: self.shared.load_atomic(done_slot) < count):
            emit_call(self.workspace.function_table.view(LONG)[FunctionSlot.YIELD])


def get_lane_indices(lanes: int = BLOCK_PIXELS) -> Value:
    return convert_to_value(np.arange(lanes))
