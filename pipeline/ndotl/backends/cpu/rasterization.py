"""Rasterizes a tile's binned triangles into covered 4×4 blocks."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ndotl.backends.cpu.binning import fetch_triangles
from ndotl.backends.cpu.memory_layout import (
    BLOCK_PIXELS,
    BLOCKS_PER_ROW,
    CLIPPED_TRIANGLE_WORDS,
    PAGE_WORDS,
    TILE_PIXELS,
    KernelContext,
    get_lane_indices,
    get_lane_offsets,
)
from ndotl.backends.cpu.tile import Tile
from ndotl.codegen.llvm.control_flow import (
    Variable,
    emit_if,
    emit_if_else,
    emit_range_loop,
    emit_set_bit_loop,
    emit_while_loop,
)
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.transpose import load_rows_transposed
from ndotl.codegen.llvm.values import (
    INT,
    Value,
    compress_lanes,
    convert_to_value,
    count_active_lanes,
    emit_select,
    pack_mask,
    reduce_any,
    reduce_max,
)
from ndotl.raster.coverage import (
    LAYER_SHIFT,
    MAX_LAYER,
    PIXEL_CENTRE,
    SAMPLE_OFFSETS,
    TILE_HEIGHT,
    TILE_WIDTH,
    DepthPlane,
    EdgeFunction,
    PixelBox,
    compute_depth_plane,
    compute_doubled_area,
    compute_edge_functions,
    compute_pixel_box,
)
from ndotl.raster.projection import SUBPIXEL_BITS, SUBPIXELS, ScreenVertex, to_clip, to_screen

_MAX_EDGE_VALUE = (1 << 30) - 1


class CoverageBlock(NamedTuple):
    """One triangle over one block."""

    triangle: Value
    block_index: Value  # in the tile, in blocks
    samples: list[tuple[Value, Value]]  # for each sample, its coverage mask and reversed depth
    depth_plane: DepthPlane


def drain_tile_bins(context: KernelContext, pass_index: Value, tile: Value) -> Iterator[tuple[Value, Value]]:
    """Empties a tile's bins. Yields sixteen entries at a time, with the mask of active lanes."""
    for thread in emit_range_loop(0, context.workspace.threads):
        head = context.get_bin_index(thread, pass_index, tile)
        end = Variable(context.workspace.bin_heads[head])
        context.workspace.bin_heads[head] = 0
        with emit_while_loop(lambda: end.value != 0):  # noqa: B023  (called at once)
            start = end.value // PAGE_WORDS * PAGE_WORDS
            for entry in emit_range_loop(start + 1, end.value):  # in a tight loop, many cache misses overlap
                triangle = np.maximum(context.workspace.pages[entry], 0)
                context.workspace.vertices.prefetch(context.workspace.triangles[triangle * 4] * 8)
            for first in emit_range_loop(start + 1, end.value, BLOCK_PIXELS):
                active = first + get_lane_indices() < end.value
                yield emit_select(active, context.workspace.pages.load(first, BLOCK_PIXELS), 0), active
            end.value = context.workspace.pages[start]


def rasterize_blocks(
    tile: Tile, entries: Value, active: Value, tile_far_depth: Variable, occludes: Value
) -> Iterator[CoverageBlock]:
    """Sets up sixteen triangles side by side, then loops over the blocks that any of them may cover.

    `tile_far_depth` is the reversed depth behind which the whole tile is occluded. If `occludes`, a triangle that
    covers the tile raises it to that triangle's farthest depth.
    """
    context, left, top, key = tile.context, tile.left, tile.top, tile.kernel_key
    ids, vertices = _load_screen_vertices(context, entries)
    area = compute_doubled_area(vertices)
    margin = int(key.samples > 1) + key.jittered  # pixels that a sample may lie from its centre, at most
    first_centre = left * SUBPIXELS + PIXEL_CENTRE, top * SUBPIXELS + PIXEL_CENTRE
    edges = [edge._replace(c=edge.evaluate_at(*first_centre)) for edge in compute_edge_functions(vertices, area)]
    plane = compute_depth_plane(vertices, area, left, top)
    triangles = _TriangleSetup(tile, ids, edges, plane)

    minima = [
        _evaluate_edge_in_pixels(edge, 0, 0)
        + _compute_min_edge_offset(edge.a, TILE_WIDTH, margin)
        + _compute_min_edge_offset(edge.b, TILE_HEIGHT, margin)
        for edge in edges
    ]
    covers = active & ((minima[0] | minima[1] | minima[2]) >= 0)
    with emit_if(reduce_any(covers) & occludes):
        farthest = _compute_depth_bound(plane, margin, -1)
        tile_far_depth.value = np.maximum(tile_far_depth.value, reduce_max(emit_select(covers, farthest, -np.inf)))
    nearest = _compute_depth_bound(plane, margin, 1)
    if key.has_depth_layers:  # a layer's offset may bring it in front
        tags = load_rows_transposed(context.workspace.triangles, ids * 4, 4)[3]
        nearest = emit_select((tags & (MAX_LAYER << LAYER_SHIFT)) != 0, np.inf, nearest)
    active = active & ~(nearest < tile_far_depth.value)

    for lane in emit_set_bit_loop(pack_mask(covers & active)):
        for block_index in emit_range_loop(0, TILE_PIXELS // BLOCK_PIXELS):
            yield triangles.rasterize_block(lane, block_index, covered=True)
    box = compute_pixel_box(vertices, context.workspace.max_sample_offset)
    box = PixelBox(box.left - left, box.top - top, box.right - left, box.bottom - top).intersect_box(tile.box)
    candidates, count = _find_candidate_blocks(edges, box, active & ~covers, margin)
    for item in emit_range_loop(0, count):
        yield triangles.rasterize_block(candidates[item] % BLOCK_PIXELS, candidates[item] // BLOCK_PIXELS)


class _TriangleSetup:
    """Sixteen triangles' set-up, stored so that any one's values can be broadcast over a block."""

    def __init__(self, tile: Tile, ids: Value, edges: Sequence[EdgeFunction], plane: DepthPlane) -> None:
        self.tile, self.ids = tile, _spill_vector(ids)
        self.plane = [_spill_vector(part) for part in plane]
        self.edge_functions = [[_spill_vector(part) for part in edge] for edge in edges]
        self.starts = [
            [_spill_vector(_evaluate_edge_in_pixels(edge, *offset)) for edge in edges]
            for offset in SAMPLE_OFFSETS[tile.kernel_key.samples]
        ]

    def rasterize_block(self, lane: Value, block_index: Value, covered: bool = False) -> CoverageBlock:
        tile, plane = self.tile, DepthPlane(*(part[lane] for part in self.plane))
        edges = [EdgeFunction(*(part[lane] for part in edge)) for edge in self.edge_functions]
        x, y = _load_block_coordinates(block_index, np.int32)
        float_x, float_y = _load_block_coordinates(block_index, np.float32)
        steps = [edge.a * x + edge.b * y for edge in edges]
        if tile.kernel_key.jittered:
            row, column = tile.top + np.minimum(y, tile.box.bottom), tile.left + np.minimum(x, tile.box.right)
            pixel = row * tile.context.width + column
            jitter_x, jitter_y = load_rows_transposed(tile.context.workspace.jitter, pixel * 2, 2)
            float_x, float_y = float_x + jitter_x, float_y + jitter_y
        samples = []
        for (dx, dy), starts in zip(SAMPLE_OFFSETS[tile.kernel_key.samples], self.starts, strict=True):
            position = (float_x + dx / SUBPIXELS, float_y + dy / SUBPIXELS) if dx or dy else (float_x, float_y)
            if tile.kernel_key.jittered:
                a, b, c = (edge.evaluate_at(*((part * SUBPIXELS).astype(INT) for part in position)) for edge in edges)
            else:
                a, b, c = (step + start[lane] for step, start in zip(steps, starts, strict=True))
            mask = convert_to_value(True).broadcast_lanes(BLOCK_PIXELS) if covered else (a | b | c) >= 0
            samples.append((mask, plane.evaluate_at(*position)))
        return CoverageBlock(self.ids[lane], block_index, samples, plane)


def _compute_min_edge_offset(step: Any, pixels: int, margin: int) -> Any:
    """The minimum of `step` · x over `pixels` pixels, extended by `margin` at both ends."""
    return step * emit_select(step > 0, -margin, pixels - 1 + margin)


def _compute_depth_bound(plane: DepthPlane, margin: int, sign: int) -> Any:
    """The maximum reversed depth in the tile, or the minimum if `sign` is −1."""
    slopes = (plane.ddx, TILE_WIDTH), (plane.ddy, TILE_HEIGHT)
    x, y = (emit_select(slope * sign > 0, size - 1.0 + margin, -float(margin)) for slope, size in slopes)
    return plane.evaluate_at(x, y)


def _load_screen_vertices(context: KernelContext, entries: Value) -> tuple[Value, list[ScreenVertex]]:
    """Projecting again is cheaper than storing binning's results. Only clipped triangles were stored."""
    unclipped: list[Any] = [np.maximum(entries, 0)]
    for position in fetch_triangles(context, unclipped[0])[1]:
        unclipped += to_screen(context.projection, to_clip(context.projection, position))[0]

    def merge_clipped() -> list[Value]:
        offsets = np.maximum(~entries, 0) * CLIPPED_TRIANGLE_WORDS
        words = load_rows_transposed(context.workspace.clipped_triangles, offsets, CLIPPED_TRIANGLE_WORDS)
        clipped = [words[3], *(word for index, word in enumerate(words) if index % 4 != 3)]
        pairs = zip(clipped, unclipped, strict=True)
        return [emit_select(entries < 0, word.view(part.element_type), part) for word, part in pairs]

    ids, *parts = emit_if_else(reduce_any(entries < 0), merge_clipped, lambda: unclipped)
    return ids, [ScreenVertex(*parts[start : start + 3]) for start in (0, 3, 6)]


def _evaluate_edge_in_pixels(edge: EdgeFunction, dx: int, dy: int) -> Any:
    """The edge's value at a sample of the tile's first pixel, such that it steps by a and b from pixel to pixel.

    Dropping the low bits keeps every sign. Steps across a tile total under 2³⁰, so a value beyond that is as good as
    2³⁰, and 32 bits suffice.
    """
    value = edge.evaluate_at(dx, dy) >> SUBPIXEL_BITS
    value = np.maximum(value, -_MAX_EDGE_VALUE)
    return np.minimum(value, _MAX_EDGE_VALUE).astype(INT)


def _find_candidate_blocks(
    edges: Sequence[EdgeFunction], box: PixelBox, active: Value, margin: int
) -> tuple[Buffer, Value]:
    """Each lane walks the blocks in its triangle's box, and keeps those not wholly outside an edge.

    Returns a list of block · 16 + lane, and its length.
    """
    maxima = [
        _evaluate_edge_in_pixels(edge, 0, 0)
        - _compute_min_edge_offset(-edge.a, 4, margin)
        - _compute_min_edge_offset(-edge.b, 4, margin)
        for edge in edges
    ]
    candidates, count = Buffer.allocate_stack(INT, TILE_PIXELS + BLOCK_PIXELS), Variable(0)
    first_x = box.left & ~3
    xs, ys = Variable(first_x), Variable(emit_select(active & box.is_nonempty, box.top & ~3, _MAX_EDGE_VALUE))
    with emit_while_loop(lambda: reduce_any(ys.value <= box.bottom)):
        x, y = xs.value, ys.value
        a, b, c = (maximum + edge.a * x + edge.b * y for maximum, edge in zip(maxima, edges, strict=True))
        touched = (y <= box.bottom) & ((a | b | c) >= 0)
        items = (y * BLOCKS_PER_ROW + x) * (BLOCK_PIXELS // 4) + get_lane_indices()
        candidates[count.value] = compress_lanes(items, touched)
        count.value += count_active_lanes(touched)
        wraps = x + 4 > box.right
        xs.value, ys.value = emit_select(wraps, first_x, x + 4), emit_select(wraps, y + 4, y)
    return candidates, count.value


def _spill_vector(vector: Value) -> Buffer:
    buffer = Buffer.allocate_stack(vector.element_type, BLOCK_PIXELS)
    buffer[0] = vector
    return buffer


def _load_block_coordinates(block_index: Value, dtype: Any) -> list[Value]:
    """The x and y in the tile of a block's pixels."""
    row, column = np.divmod(np.arange(TILE_PIXELS // BLOCK_PIXELS), BLOCKS_PER_ROW)
    lane_x, lane_y = get_lane_offsets(BLOCK_PIXELS)
    block_x, block_y = column * 4, row * 4
    tables = np.add.outer(block_x, lane_x), np.add.outer(block_y, lane_y)
    buffers = (Buffer.from_constant(table.astype(dtype).ravel()) for table in tables)
    return [buffer.load(block_index * BLOCK_PIXELS, BLOCK_PIXELS) for buffer in buffers]
