"""The steps before a rasterized block's depth test: depth offset, discard, depth output and the alpha test."""

from functools import reduce
from itertools import batched, chain
from operator import or_

from ndotl.backends.cpu.memory_layout import BLOCK_PIXELS, BindingSlot
from ndotl.backends.cpu.rasterization import CoverageBlock
from ndotl.backends.cpu.tile import Tile
from ndotl.codegen.llvm.control_flow import emit_if_else
from ndotl.codegen.llvm.memory import Buffer, emit_call
from ndotl.codegen.llvm.values import FLOAT, INT, Value, emit_select, pack_mask, reduce_any
from ndotl.raster.coverage import LAYER_SHIFT, MAX_LAYER, PIXEL_CENTRE, SAMPLE_OFFSETS
from ndotl.raster.depth_stencil import offset_depth, offset_layer
from ndotl.raster.projection import SUBPIXELS


def get_shader_record(tile: Tile, block: CoverageBlock) -> Buffer:
    return tile.context.get_shader_record(tile.context.load_draw(block.triangle)[0])


def apply_depth_offset(tile: Tile, block: CoverageBlock) -> CoverageBlock:
    if tile.kernel_key.has_depth_layers:
        block = _apply_layer_offset(tile, block)
    if not tile.kernel_key.has_depth_offset:
        return block
    floats = get_shader_record(tile, block).view(FLOAT)
    offset = floats[2 * BindingSlot.DEPTH_OFFSET], floats[2 * BindingSlot.DEPTH_OFFSET + 1]
    samples = [(covered, offset_depth(depth, block.depth_plane, *offset)) for covered, depth in block.samples]
    return block._replace(samples=samples)


def _apply_layer_offset(tile: Tile, block: CoverageBlock) -> CoverageBlock:
    workspace, projection = tile.context.workspace, tile.context.projection
    tag, spacing = workspace.triangles[block.triangle * 4 + 3], workspace.layer_spacing.view(FLOAT)
    masks, depths = zip(*block.samples, strict=True)
    offset_depths = emit_if_else(
        (tag & (MAX_LAYER << LAYER_SHIFT)) != 0,
        lambda: [offset_layer(projection, depth, block.depth_plane, tag, spacing) for depth in depths],
        lambda: list(depths),
    )
    return block._replace(samples=list(zip(masks, offset_depths, strict=True)))


def apply_program_tests(tile: Tile, block: CoverageBlock) -> CoverageBlock:
    """Applies a custom program's discard and depth output, from each pixel's centre, to all its samples."""
    if not tile.kernel_key.has_program_tests:
        return block
    record = get_shader_record(tile, block)
    coverage = reduce(or_, (covered for covered, _ in block.samples))

    def run_program() -> list[Value]:
        discard, has_depth, new_depth = _call_test_kernel(
            tile, block, coverage, record, BindingSlot.DISCARD_AND_DEPTH, 3
        )
        pairs = (
            (covered & (discard == 0), emit_select(has_depth != 0, new_depth.view(FLOAT), depth))
            for covered, depth in block.samples
        )
        return list(chain(*pairs))

    is_covered = reduce_any(coverage)
    has_kernel = record[BindingSlot.DISCARD_AND_DEPTH] != 0
    values = emit_if_else(has_kernel & is_covered, run_program, lambda: list(chain(*block.samples)))
    return block._replace(samples=[(covered, depth) for covered, depth in batched(values, 2, strict=True)])


def apply_alpha_test(tile: Tile, block: CoverageBlock, sample: int, mask: Value) -> Value:
    """`mask` without the fragments that the alpha test or the raster stage rejects at this sample."""
    if not tile.kernel_key.has_discard:
        return mask
    record, offset = get_shader_record(tile, block), SAMPLE_OFFSETS[tile.kernel_key.samples][sample]

    def run_test() -> list[Value]:
        return [mask & (_call_test_kernel(tile, block, mask, record, BindingSlot.ALPHA_TEST, 1, offset)[0] != 0)]

    return emit_if_else((record[BindingSlot.ALPHA_TEST] != 0) & reduce_any(mask), run_test, lambda: [mask])[0]


def _call_test_kernel(
    tile: Tile,
    block: CoverageBlock,
    coverage: Value,
    record: Buffer,
    slot: BindingSlot,
    result_count: int,
    offset: tuple[int, int] = (0, 0),
) -> list[Value]:
    """The kernel's results over the block, at `offset` subpixels from the pixels' centres."""
    results = Buffer.allocate_stack(INT, result_count * BLOCK_PIXELS)
    origin = tile.get_block_origin(block.block_index)
    x, y = (pixel * SUBPIXELS + (PIXEL_CENTRE + subpixels) for pixel, subpixels in zip(origin, offset, strict=True))
    emit_call(record[slot], tile.context.shared, record, block.triangle, x, y, pack_mask(coverage), results)
    return [results.load(index * BLOCK_PIXELS, BLOCK_PIXELS) for index in range(result_count)]
