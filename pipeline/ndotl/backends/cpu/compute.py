"""The compute kernel, which writes buffers row by row, for vertex stages and effects."""

from collections.abc import Sequence
from functools import partial
from operator import lt
from typing import Any

import numpy as np

from ndotl.backends.cpu.cache import memoize_kernel, retrace_on_concretization, select_trace_scope
from ndotl.backends.cpu.linking import Linker
from ndotl.backends.cpu.threads import run_for_each
from ndotl.codegen.llvm.builder import get_builder
from ndotl.codegen.llvm.compiler import Kernel
from ndotl.codegen.llvm.control_flow import emit_range_loop
from ndotl.codegen.llvm.lowering import lower_graph
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.transpose import interleave_columns
from ndotl.codegen.llvm.values import BIT_WIDTHS, INT, LONG, Value, convert_to_value
from ndotl.ir import BATCH_LENGTH, create_input
from ndotl.ir.callables import Signature, find_signatures
from ndotl.ir.graph import serialize_graph
from ndotl.ir.symbol import broadcast_node
from ndotl.ir.uniforms import UniformBlock, get_array_address, unflatten_structure

_MIN_ROWS_PER_THREAD = 1 << 15
_MIN_RAY_ROWS_PER_THREAD = 1 << 10
_RAY_PARTS_PER_THREAD = 32


@retrace_on_concretization
def dispatch_compute(
    outputs: Sequence[Any],
    program: Any,
    count: int,
    instance_count: int,
    stride: int,
    thread_count: int,
    trace_scope: object,
    linker: Linker,
) -> None:
    block = UniformBlock(program)
    scope = select_trace_scope(trace_scope, block)
    formats = tuple((output.shape[1], output.dtype) for output in outputs)
    kernel, signatures = _compile_compute_kernel(scope, block.structure, formats)
    addresses = np.array([(get_array_address(output), output.nbytes // 4) for output in outputs], np.int64)
    if signatures:
        linker.link_shaders(signatures, block)
        thread_count = min(thread_count, max(count * instance_count // _MIN_RAY_ROWS_PER_THREAD, 1))
    else:
        thread_count = max(min(thread_count, count * instance_count // _MIN_ROWS_PER_THREAD), 1)
    by_instance = instance_count >= 4 * thread_count
    # Rays cost more in some rows than in others, so threads take small parts in turn.
    part_count = (
        min(instance_count, _RAY_PARTS_PER_THREAD * thread_count) if signatures and by_instance else thread_count
    )

    def run_part(part: int) -> None:
        def get_range(total: int) -> tuple[int, int]:
            return total * part // part_count, total * (part + 1) // part_count

        ranges = (*get_range(instance_count), 0, count) if by_instance else (0, instance_count, *get_range(count))
        kernel(block.address, get_array_address(addresses), *ranges, stride)

    run_for_each(run_part, range(part_count), thread_count)
    block.check_loop_overrun()


@memoize_kernel
def _compile_compute_kernel(
    trace_scope: object, structure: Any, formats: tuple[tuple[int, Any], ...]
) -> tuple[Kernel, frozenset[Signature]]:
    instance, index = (create_input(name, (BATCH_LENGTH, 1), np.dtype(np.int32)) for name in ("instance", "index"))
    results = unflatten_structure(structure, 0)(instance, index)
    roots = [broadcast_node(result, width, dtype) for result, (width, dtype) in zip(results, formats, strict=True)]

    def emit_body(
        block: Buffer,
        addresses: Buffer,
        first_instance: Value,
        end_instance: Value,
        start: Value,
        end: Value,
        stride: Value,
    ) -> None:
        lanes = get_builder().register_lane_count
        outputs = [Buffer.from_address(addresses[2 * i], INT, addresses[2 * i + 1]) for i in range(len(formats))]
        for current in emit_range_loop(first_instance, end_instance):
            for first in emit_range_loop(start, end, lanes):
                rows = first + convert_to_value(np.arange(lanes))
                bindings = {instance.node: [current], index.node: [rows]}
                values = lower_graph(roots, [block], bindings, lanes, emit_active_mask=partial(lt, rows, end))
                for output, components in zip(outputs, values, strict=True):
                    columns = [word for component in components for word in _split_words(component)]
                    words = interleave_columns([column.broadcast_lanes(lanes) for column in columns], range(lanes))
                    row = (current * stride + first).astype(LONG)
                    output.store_masked(row * len(columns), words, np.minimum(end - first, lanes) * len(columns))

    return Kernel("a stage", emit_body, "ppiiiii", serialize_graph(roots)), find_signatures(roots)


def _split_words(component: Value) -> list[Value]:
    """The 32-bit words of a value, least significant first."""
    if BIT_WIDTHS[component.element_type] == 32:
        return [component]
    bits = component.view(LONG)
    return [bits.astype(INT), (bits >> 32).astype(INT)]
