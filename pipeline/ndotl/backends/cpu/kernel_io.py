"""Connects a traced graph's inputs and results to the tile loop's buffers."""

from collections.abc import Sequence
from itertools import count
from typing import Any

from ndotl.backends.cpu.memory_layout import BindingSlot, FrameSlot, get_lane_offsets
from ndotl.codegen.llvm.lowering import ComponentValues
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.values import FLOAT, INT, Value, convert_to_value
from ndotl.ir import BATCH_LENGTH, Symbol, create_input
from ndotl.ir.graph import Node
from ndotl.ir.symbol import broadcast_node

AttachmentFormats = tuple[tuple[int, Any], ...]  # each array's components and type

PIXEL_POSITION = create_input("grid", (BATCH_LENGTH, 2))


def create_state_symbols(formats: AttachmentFormats, sample: int = 0) -> list[Symbol]:
    return [
        create_input(("state", sample, i), (BATCH_LENGTH, width), dtype) for i, (width, dtype) in enumerate(formats)
    ]


def broadcast_results(results: Sequence[Any], formats: Sequence[tuple[int, Any]]) -> list[Node]:
    return [broadcast_node(result, width, dtype) for result, (width, dtype) in zip(results, formats, strict=True)]


def get_uniform_blocks(shared: Buffer, record: Buffer, slots: Sequence[BindingSlot]) -> list[Buffer]:
    """The camera's, then those in the record's `slots`."""
    addresses = shared[FrameSlot.CAMERA], *(record[slot] for slot in slots)
    return [Buffer.from_address(address, INT, is_invariant=True) for address in addresses]


def bind_pixel_centres(x: Value, y: Value, lanes: int) -> dict[Node, ComponentValues]:
    """Binds `PIXEL_POSITION` for the chunk whose first pixel is (x, y)."""
    lane_x, lane_y = get_lane_offsets(lanes)
    centres = [x.astype(FLOAT) + convert_to_value(lane_x + 0.5), y.astype(FLOAT) + convert_to_value(lane_y + 0.5)]
    return {PIXEL_POSITION.node: centres}


def load_planes(symbols: Sequence[Symbol], words: Buffer, lanes: int, stride: int = 0) -> dict[Node, ComponentValues]:
    """Symbols' components from one plane after another, which lie `stride` apart if that is given."""
    offsets, words = count(0, stride or lanes), words.view(INT)
    return {
        symbol.node: [words.load(next(offsets), lanes).view(symbol.dtype) for _ in range(symbol.node.width)]
        for symbol in symbols
    }


def store_planes(results: Sequence[ComponentValues], words: Buffer, lanes: int, stride: int = 0) -> None:
    for plane, part in enumerate(flatten_components(results)):
        words.view(INT)[plane * (stride or lanes)] = part.broadcast_lanes(lanes).view(INT)


def flatten_components(results: Sequence[ComponentValues]) -> list[Value]:
    return [part for parts in results for part in parts]
