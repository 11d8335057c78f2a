"""Traces a fragment program into the kernels that the rasterizer calls."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ndotl.backends.cpu.cache import memoize_kernel
from ndotl.backends.cpu.kernel_io import (
    PIXEL_POSITION,
    AttachmentFormats,
    broadcast_results,
    create_state_symbols,
    flatten_components,
    get_uniform_blocks,
    load_planes,
    store_planes,
)
from ndotl.backends.cpu.memory_layout import (
    BLOCK_PIXELS,
    BindingSlot,
    get_chunk_lane_count,
    get_lane_indices,
    get_lane_offsets,
)
from ndotl.codegen.llvm.analysis import find_free_inputs
from ndotl.codegen.llvm.builder import get_builder
from ndotl.codegen.llvm.compiler import Kernel
from ndotl.codegen.llvm.control_flow import emit_if, emit_range_loop
from ndotl.codegen.llvm.lowering import group_components, lower_graph
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.transpose import interleave_columns, load_rows_transposed
from ndotl.codegen.llvm.values import FLOAT, INT, Value, convert_to_value, reduce_any
from ndotl.ir import BATCH_LENGTH, Symbol, create_input
from ndotl.ir.callables import Signature, find_signatures
from ndotl.ir.control_flow import find_cold_nodes
from ndotl.ir.graph import Node, serialize_graph, walk_graph
from ndotl.ir.symbol import ELEMENTWISE_OPS, broadcast_node
from ndotl.ir.uniforms import unflatten_structure
from ndotl.raster.projection import SUBPIXELS

_TRIANGLE, _SAMPLE = (create_input(name, (BATCH_LENGTH, 1), np.dtype(np.int32)) for name in ("triangle", "sample"))
_MAX_DUPLICATED_OPERATIONS = 2500  # in a longer shader, a second body doubles the compile time and saves little
_UNIFORM_SLOTS = BindingSlot.PROGRAM, BindingSlot.LIGHTING, BindingSlot.MATERIAL, BindingSlot.GEOMETRY


class ShaderKernels(NamedTuple):
    shade_kernel: Kernel
    alpha_test_kernel: Kernel | None
    per_primitive_kernel: Kernel | None  # evaluates the per-triangle invariants
    per_primitive_words: int
    reads_state: bool
    discard_and_depth_kernel: Kernel | None  # of a custom program that has either
    signatures: frozenset[Signature]  # of the callable shaders that these kernels invoke


@memoize_kernel
def compile_shader_kernels(trace_scope: object, state: AttachmentFormats, *structures: Any) -> ShaderKernels:
    """From the structures of the camera, the program, its lighting, the material and the geometry buffers."""
    camera, program, lighting, material, buffers = map(unflatten_structure, structures, range(5), strict=True)
    hit = program.intersect_triangle(camera, buffers, _TRIANGLE, PIXEL_POSITION, _SAMPLE)
    old_state = create_state_symbols(state)
    new_state = broadcast_results(program.shade(hit, material, lighting, old_state), state)
    nodes = list(walk_graph(new_state))
    marked = (node for node in nodes if node.op == "per_primitive")
    invariants = [node for node in marked if find_free_inputs([node], {})[node] <= {_TRIANGLE.node}]
    hit, alpha_test, discard_and_depth = program.intersect_triangle(camera, buffers, _TRIANGLE, PIXEL_POSITION), [], []
    if program.has_discard(material):
        alpha_test = [broadcast_node(program.compute_keep_mask(hit, material), 1, np.int32)]
    discard, depth = program.compute_discard_and_depth(hit, material, lighting)
    if discard is not None or depth is not None:
        results = [False if discard is None else discard, depth is not None, 0 if depth is None else depth]
        discard_and_depth = broadcast_results(results, [(1, np.int32), (1, np.int32), (1, np.float32)])
    return ShaderKernels(
        shade_kernel=_build_shade_kernel(old_state, new_state, invariants),
        alpha_test_kernel=_build_test_kernel(alpha_test) if alpha_test else None,
        discard_and_depth_kernel=_build_test_kernel(discard_and_depth) if discard_and_depth else None,
        per_primitive_kernel=_build_per_primitive_kernel(invariants) if invariants else None,
        per_primitive_words=_count_words(invariants),
        reads_state=not {part.node for part in old_state}.isdisjoint(nodes),
        signatures=find_signatures([*new_state, *alpha_test, *discard_and_depth]),
    )


def _build_shade_kernel(old_state: Sequence[Symbol], new_state: Sequence[Node], invariants: Sequence[Node]) -> Kernel:
    """The body is emitted twice: for lanes of one triangle, where many values are scalar, and for divergent lanes."""

    def emit_body(shared: Buffer, record: Buffer, fragments: Buffer, results: Buffer, count: Value) -> None:
        blocks, stride = get_uniform_blocks(shared, record, _UNIFORM_SLOTS), get_chunk_lane_count()
        operations = (
            node
            for node in walk_graph(new_state, {*invariants, *find_cold_nodes(new_state)})
            if node.op in ELEMENTWISE_OPS
        )
        operation_count = sum(node.width for node in operations)
        lane_count = _choose_lane_count(operation_count)

        def emit_shading(start: Value, lanes: int, triangle: Value) -> None:
            inputs, state = (part.view(INT).get_slice(start, None) for part in (fragments, results))
            bindings = load_planes([_TRIANGLE, PIXEL_POSITION, _SAMPLE], inputs, lanes, stride)
            bindings |= load_planes(old_state, state, lanes, stride)
            bindings[_TRIANGLE.node] = [triangle]
            if invariants:
                row = triangle * record[BindingSlot.PER_PRIMITIVE_WORDS].astype(INT)
                table = Buffer.from_address(record[BindingSlot.PER_PRIMITIVE_DATA], FLOAT)
                columns = load_rows_transposed(table, row, _count_words(invariants))
                bindings.update(zip(invariants, group_components(columns, invariants), strict=True))
            store_planes(lower_graph(new_state, blocks, bindings, lanes, fused=True), state, lanes, stride)

        triangles = fragments.view(INT)
        if operation_count > _MAX_DUPLICATED_OPERATIONS:
            for start in emit_range_loop(0, count, BLOCK_PIXELS):
                emit_shading(start, BLOCK_PIXELS, triangles.load(start, BLOCK_PIXELS))
            return
        for start in emit_range_loop(0, count, lane_count):
            diverges = reduce_any(triangles.load(start, lane_count) != triangles[start])
            with emit_if(~diverges):
                emit_shading(start, lane_count, triangles[start])
            with emit_if(diverges):
                for part in emit_range_loop(start, np.minimum(start + lane_count, count), BLOCK_PIXELS):
                    emit_shading(part, BLOCK_PIXELS, triangles.load(part, BLOCK_PIXELS))

    return Kernel("a shader", emit_body, "ppppi", serialize_graph(new_state))


def _build_per_primitive_kernel(invariants: Sequence[Node]) -> Kernel:
    """For up to sixteen consecutive triangles."""
    words = _count_words(invariants)

    def emit_body(shared: Buffer, record: Buffer, first: Value, end: Value) -> None:
        bindings = {_TRIANGLE.node: [first + get_lane_indices()]}
        blocks = get_uniform_blocks(shared, record, _UNIFORM_SLOTS)
        values = lower_graph(
            invariants,
            blocks,
            bindings,
            BLOCK_PIXELS,
            fused=True,
            emit_active_mask=lambda: get_lane_indices() < end - first,
        )
        columns = flatten_components(values)
        rows = Buffer.allocate_stack(INT, BLOCK_PIXELS * words)
        rows[0] = interleave_columns([column.broadcast_lanes(BLOCK_PIXELS) for column in columns], range(BLOCK_PIXELS))
        table = Buffer.from_address(record[BindingSlot.PER_PRIMITIVE_DATA], INT)
        stride = record[BindingSlot.PER_PRIMITIVE_WORDS]
        for row in emit_range_loop(0, end - first):
            table[stride * (first + row)] = rows.load(row * words, words)

    return Kernel("a shader for vertices", emit_body, "ppii", serialize_graph(invariants))


def _build_test_kernel(tests: Sequence[Node]) -> Kernel:
    """For one triangle over a block, whose first sample is at (x, y) subpixels. `coverage` has a bit for each lane."""

    def emit_body(
        shared: Buffer, record: Buffer, triangle: Value, x: Value, y: Value, coverage: Value, results: Buffer
    ) -> None:
        def emit_coverage_mask() -> Value:
            return (coverage & convert_to_value(1 << np.arange(BLOCK_PIXELS))) != 0

        lane_x, lane_y = get_lane_offsets(BLOCK_PIXELS)
        grid = [x.astype(FLOAT) / SUBPIXELS + lane_x, y.astype(FLOAT) / SUBPIXELS + lane_y]
        bindings = {_TRIANGLE.node: [triangle], PIXEL_POSITION.node: grid}
        blocks = get_uniform_blocks(shared, record, _UNIFORM_SLOTS)
        values = lower_graph(tests, blocks, bindings, BLOCK_PIXELS, emit_active_mask=emit_coverage_mask)
        store_planes(values, results, BLOCK_PIXELS)

    return Kernel("a cut-out test", emit_body, "ppiiiip", serialize_graph(tests))


def _count_words(nodes: Sequence[Node]) -> int:
    return sum(node.width for node in nodes)


def _choose_lane_count(operations: int) -> int:
    """The lanes to shade at a time, when they all have one triangle.

    A short shader is latency-bound unless several registers are interleaved; in a long one they would spill.
    """
    registers = 4 if operations < 320 else 2 if operations < 1000 else 1
    return max(registers * get_builder().register_lane_count, BLOCK_PIXELS)
