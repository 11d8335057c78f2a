"""The first half of a frame: projects triangles sixteen at a time and bins each in the tiles that it may touch."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ndotl.backends.cpu.cache import memoize_kernel
from ndotl.backends.cpu.memory_layout import (
    BLOCK_PIXELS,
    CLIPPED_TRIANGLE_WORDS,
    PAGE_WORDS,
    BindingSlot,
    FrameSlot,
    FunctionSlot,
    KernelContext,
    get_lane_indices,
)
from ndotl.codegen.llvm.compiler import Kernel
from ndotl.codegen.llvm.control_flow import Variable, emit_if, emit_range_loop, emit_set_bit_loop, emit_while_loop
from ndotl.codegen.llvm.memory import Buffer, emit_call
from ndotl.codegen.llvm.transpose import load_rows_transposed
from ndotl.codegen.llvm.values import (
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    Value,
    compress_lanes,
    count_active_lanes,
    count_trailing_zeros,
    emit_select,
    extract_lane,
    pack_mask,
    reduce_any,
    reduce_min,
)
from ndotl.raster import clipping
from ndotl.raster.coverage import (
    TILE_HEIGHT,
    TILE_WIDTH,
    PixelBox,
    compute_doubled_area,
    compute_edge_functions,
    compute_pixel_box,
    passes_culling,
)
from ndotl.raster.projection import SUBPIXELS, ClipPoint, Projection, ScreenVertex, to_clip, to_screen

_TILE_ROW_STRIDE = 1 << 16  # a tile's key is row · this + column, so keys sort in row-major order
_FINISHED = (1 << 31) - 1


@memoize_kernel
def compile_binning_kernel(structure: Any) -> Kernel:
    def emit_body(block: Buffer, shared: Buffer, thread: Value) -> None:
        context = KernelContext(structure, block, shared)
        batch_count = context.workspace.batch_count
        for batch in context.claim_work_items(FrameSlot.NEXT_BATCH, FrameSlot.DONE_BATCHES, batch_count):
            start, end, pass_index = load_rows_transposed(context.workspace.batches, batch * 3, 3)
            for first in emit_range_loop(start, end, BLOCK_PIXELS):
                ids = first + get_lane_indices()
                heads = context.get_bin_index(thread, pass_index, 0)
                visible = _bin_triangles(context, heads, np.minimum(ids, end - 1), ids < end)
                with emit_if(context.workspace.per_primitive_words != 0):
                    _run_per_primitive_kernels(context, first, np.minimum(first + BLOCK_PIXELS, end), visible)
        pages_fit = shared.load_atomic(FrameSlot.PAGES) < context.workspace.max_pages
        clipped_fit = shared.load_atomic(FrameSlot.CLIPPED_TRIANGLES) <= context.workspace.max_clipped_triangles
        with emit_if(pages_fit & clipped_fit):
            emit_call(context.workspace.function_table.view(LONG)[FunctionSlot.TILES], block, shared, thread)

    return Kernel("the rasterizer's triangle set-up", emit_body, "ppi", structure)


def fetch_triangles(context: KernelContext, ids: Value) -> tuple[Value, list[list[Value]]]:
    """Triangles' tags and their vertices' positions."""
    *vertices, tag = load_rows_transposed(context.workspace.triangles, ids * 4, 4)
    return tag, [load_rows_transposed(context.workspace.vertices, vertex * 8, 4)[:3] for vertex in vertices]


def _run_per_primitive_kernels(context: KernelContext, first: Value, end: Any, visible: Value) -> None:
    """Runs the per-primitive kernel of each shader that has one and a `visible` triangle."""
    pending = Variable(visible)
    with emit_while_loop(lambda: reduce_any(pending.value)):
        leader = first + count_trailing_zeros(pack_mask(pending.value))
        shader, _, stop = context.load_draw(leader)
        with emit_if((record := context.get_shader_record(shader))[BindingSlot.PER_PRIMITIVE] != 0):
            emit_call(record[BindingSlot.PER_PRIMITIVE], context.shared, record, leader, np.minimum(stop, end))
        pending.value &= first + get_lane_indices() >= stop


def _bin_triangles(context: KernelContext, heads: Value, ids: Value, active: Value) -> Value:
    """Bins the `active` triangles. Returns the mask of those that may be visible."""
    projection = context.projection
    tags, positions = fetch_triangles(context, ids)
    points = [to_clip(projection, position) for position in positions]
    vertices, insides = zip(*(to_screen(projection, point) for point in points), strict=True)
    is_unclipped = insides[0] & insides[1] & insides[2]
    visible = Variable(_cull_and_bin(context, heads, ids, tags, vertices, active & is_unclipped))
    with emit_if(reduce_any(active & ~is_unclipped)):
        points = list(map(partial(clipping.to_precise_clip, projection), positions, points, insides, strict=True))
        is_clipped = active & ~is_unclipped & clipping.may_be_visible(projection, points)
        for index in emit_set_bit_loop(pack_mask(is_clipped)):
            triangle = [ClipPoint(*(extract_lane(part, index) for part in point)) for point in points]
            polygon, count = _clip_triangle(projection, triangle)
            with emit_if(count > 2):
                triangle_id, tag = extract_lane(ids, index), extract_lane(tags, index)
                _bin_clipped_polygon(context, heads, triangle_id, tag, polygon, count - 2)
                visible.value |= get_lane_indices() == index
    return visible.value


def _clip_triangle(projection: Projection, triangle: Sequence[ClipPoint]) -> tuple[list[Buffer], Value]:
    """Sutherland and Hodgman's clipping: the polygon's x, y and depth, and its vertex count."""
    polygon, clipped = ([Buffer.allocate_stack(DOUBLE, 2 * BLOCK_PIXELS) for _ in range(3)] for _ in range(2))
    for buffer in *polygon, *clipped:
        buffer[0] = np.zeros(2 * BLOCK_PIXELS)
    for axis, buffer in enumerate(polygon):
        for vertex, point in enumerate(triangle):
            buffer[vertex] = point[axis]
    count = Variable(3)
    for plane in emit_range_loop(0, clipping.CLIP_PLANE_COUNT):
        new_count = Variable(0)
        for current in emit_range_loop(0, count.value):
            following = emit_select(current + 1 < count.value, current + 1, 0)
            a, b = (ClipPoint(*(buffer[index] for buffer in polygon)) for index in (current, following))
            distances = (clipping.compute_plane_distances(projection, point) for point in (a, b))
            a_distance, b_distance = (_select_by_index(each, plane) for each in distances)
            crosses = (a_distance >= 0) != (b_distance >= 0)
            intersection = clipping.intersect_edge(a, b, a_distance, b_distance)
            for point, is_emitted in (a, a_distance >= 0), (intersection, crosses):
                for buffer, part in zip(clipped, point, strict=True):
                    buffer[new_count.value] = part
                new_count.value += is_emitted.astype(INT)
        count.value = np.minimum(new_count.value, clipping.MAX_POLYGON_VERTICES)
        for buffer, source in zip(polygon, clipped, strict=True):
            buffer[0] = source.load(0, BLOCK_PIXELS)
    return polygon, count.value


def _select_by_index(options: Sequence[Value], index: Value) -> Value:
    result = options[0]
    for candidate, option in enumerate(options[1:], start=1):
        result = emit_select(index == candidate, option, result)
    return result


def _bin_clipped_polygon(
    context: KernelContext, heads: Value, triangle: Value, tag: Value, polygon: Sequence[Buffer], count: Value
) -> None:
    """Stores a triangle fan, one triangle per lane, and bins each as the bitwise complement of its index."""
    points = [
        [buffer[0].broadcast_lanes(BLOCK_PIXELS) for buffer in polygon],
        *([buffer.load(i, BLOCK_PIXELS) for buffer in polygon] for i in (1, 2)),
    ]
    vertices = [to_screen(context.projection, ClipPoint(*point).astype(FLOAT))[0] for point in points]
    first = context.shared.fetch_add(FrameSlot.CLIPPED_TRIANGLES, count)
    with emit_if(first + count <= context.workspace.max_clipped_triangles):
        first = first.astype(INT)
        for lane in emit_range_loop(0, count):
            for word, part in enumerate(part for vertex in vertices for part in (*vertex, triangle)):
                offset = (first + lane) * CLIPPED_TRIANGLE_WORDS + word
                context.workspace.clipped_triangles[offset] = extract_lane(part, lane).view(INT)
        _cull_and_bin(context, heads, ~(first + get_lane_indices()), tag, vertices, get_lane_indices() < count)


def _cull_and_bin(
    context: KernelContext, heads: Value, entries: Value, tags: Value, vertices: Sequence[ScreenVertex], active: Value
) -> Value:
    """Appends `entries` to the bins of the tiles that they may touch. Returns the mask of those not culled."""
    area = compute_doubled_area(vertices)
    viewport = PixelBox(0, 0, context.width - 1, context.height - 1)
    box = compute_pixel_box(vertices, context.workspace.max_sample_offset).intersect_box(viewport)
    passes = passes_culling(area, tags, context.projection.handedness, context.workspace.is_shadow_pass != 0)
    active = active & box.is_nonempty & passes
    tiles = PixelBox(*(bound // size for bound, size in zip(box, (TILE_WIDTH, TILE_HEIGHT) * 2, strict=True)))
    is_large = reduce_any(active & (tiles.right - tiles.left > 1) & (tiles.bottom - tiles.top > 1))
    with emit_if(~is_large):
        for column, row, mask in _iterate_tiles(tiles, active):
            _append_to_bin(context, heads + row * context.tiles_per_row + column, entries, mask)
    with emit_if(is_large):  # a long thin triangle misses most of the tiles in its box
        edges = compute_edge_functions(vertices, area)
        for column, row, mask in _iterate_tiles(tiles, active):
            for edge in edges:  # at the tile's innermost corner, with a pixel to spare for samples and jitter
                x = column * TILE_WIDTH + emit_select(edge.a > 0, TILE_WIDTH + 1, -1)
                y = row * TILE_HEIGHT + emit_select(edge.b > 0, TILE_HEIGHT + 1, -1)
                mask &= edge.evaluate_at(x * SUBPIXELS, y * SUBPIXELS) >= 0
            with emit_if(reduce_any(mask)):
                _append_to_bin(context, heads + row * context.tiles_per_row + column, entries, mask)
    return active


def _iterate_tiles(boxes: PixelBox, active: Value) -> Iterator[tuple[Value, Value, Value]]:
    """Loops over the tiles in any lane's box, with the lanes whose box holds each."""
    pending = Variable(emit_select(active, boxes.top * _TILE_ROW_STRIDE + boxes.left, _FINISHED))
    with emit_while_loop(lambda: reduce_any(pending.value != _FINISHED)):
        key = pending.value
        tile = reduce_min(key)
        yield tile % _TILE_ROW_STRIDE, tile // _TILE_ROW_STRIDE, key == tile
        row = key // _TILE_ROW_STRIDE
        next_row = emit_select(row < boxes.bottom, (row + 1) * _TILE_ROW_STRIDE + boxes.left, _FINISHED)
        next_key = emit_select(key % _TILE_ROW_STRIDE < boxes.right, key + 1, next_row)
        pending.value = emit_select(key == tile, next_key, key)


def _append_to_bin(context: KernelContext, head: Value, entries: Value, mask: Value) -> None:
    heads, pages = context.workspace.bin_heads, context.workspace.pages
    end = Variable(heads[head])
    needs_page = (end.value - 1) % PAGE_WORDS >= PAGE_WORDS - BLOCK_PIXELS - 1  # also true of an empty bin
    with emit_if(needs_page):
        page = context.shared.fetch_add(FrameSlot.PAGES, 1) + 1
        # Page 0 absorbs any overflow, and the frame is then rendered again with more pages.
        start = emit_select(page < context.workspace.max_pages, page, 0).astype(INT) * PAGE_WORDS
        pages[start] = end.value
        end.value = start + 1
    pages[end.value] = compress_lanes(entries, mask)
    heads[head] = end.value + count_active_lanes(mask)
