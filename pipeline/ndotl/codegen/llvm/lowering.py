"""Lowers a graph to LLVM vector instructions. Values that are uniform across lanes stay scalar."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import batched
from operator import itemgetter
from typing import Any

import numpy as np

from ndotl.codegen.llvm.analysis import NodeComponent, find_fma_candidates, find_free_inputs
from ndotl.codegen.llvm.control_flow import Variable, emit_if, emit_if_else, emit_range_loop, emit_while_loop
from ndotl.codegen.llvm.invocation import emit_invocation
from ndotl.codegen.llvm.memory import Buffer
from ndotl.codegen.llvm.operations import emit_operation
from ndotl.codegen.llvm.transpose import load_rows_transposed
from ndotl.codegen.llvm.values import (
    FLOAT,
    INT,
    LONG,
    OPERATIONS,
    Value,
    convert_to_value,
    emit_select,
    get_element_type,
    reduce_any,
)
from ndotl.ir.control_flow import SymbolicTable
from ndotl.ir.graph import Node, walk_graph
from ndotl.ir.indexing import MASK_MISUSE
from ndotl.ir.loops import WHILE_LOOP, unpack_loop_operands
from ndotl.ir.symbol import TraceError, get_constant_values
from ndotl.ir.uniforms import LOOP_OVERRUN_WORD, PADDED_ROW_COUNT, TABLE_SLOT_WORDS, UniformSlot

ComponentValues = Sequence[Value]


def load_table_buffer(blocks: Sequence[Buffer], table: SymbolicTable, is_padded: bool = False) -> tuple[Buffer, Value]:
    """A table's 32-bit words and its row count. `is_padded` extends a short run-time table to `PADDED_ROW_COUNT`."""
    if isinstance(table.source, bytes):
        words = np.frombuffer(table.source, table.dtype)
        return Buffer.from_constant(words), convert_to_value(len(words) // table.column_count)
    assert isinstance(table.source, UniformSlot)
    header = blocks[table.source.block_index].view(INT).get_slice(table.source.word_offset, TABLE_SLOT_WORDS).view(LONG)
    row_count = header[1]
    element_type = FLOAT if table.dtype.kind == "f" else INT
    address, capacity = (header[2], np.maximum(row_count, PADDED_ROW_COUNT)) if is_padded else (header[0], row_count)
    row_words = table.column_count * table.dtype.itemsize // 4
    return Buffer.from_address(address, element_type, capacity * row_words), row_count.astype(INT)


def lower_graph(
    roots: Sequence[Node],
    blocks: Sequence[Buffer],
    input_values: Mapping[Node, ComponentValues],
    lane_count: int,
    fused: bool = False,
    emit_active_mask: Callable[[], Value] | None = None,
) -> list[ComponentValues]:
    """Emits the roots' components. Uniforms are loaded from `blocks`, and other inputs come from `input_values`.

    Unless multiplies and adds are `fused`, arithmetic is bit-identical to NumPy's. `emit_active_mask` gives the lanes
    whose results are used. A `while_loop` and an invocation skip the other lanes, whose inputs may be out of range.
    """
    fma_candidates = find_fma_candidates(roots) if fused else set()
    return _Scope(blocks, lane_count, dict(input_values), fma_candidates, emit_active_mask).lower_nodes(roots)


@dataclass
class _Scope:
    """The nodes whose values dominate the current insertion point."""

    blocks: Sequence[Buffer]
    lane_count: int
    values: MutableMapping[Node, Any]
    fma_candidates: set[NodeComponent]
    emit_active_mask: Callable[[], Value] | None
    factors: dict[str, tuple[Value, ...]] = field(default_factory=dict)  # of each FMA candidate, by its SSA name
    free_inputs: dict[Node, frozenset[Node]] = field(default_factory=dict)

    def create_child(self, bindings: Iterable[tuple[Node, ComponentValues]] = ()) -> _Scope:
        return replace(self, values=ChainMap(dict(bindings), self.values))

    def lower_nodes(self, roots: Sequence[Node]) -> list[ComponentValues]:
        required, stack = set(), list(roots)
        while stack:
            node = stack.pop()
            if node not in required and node not in self.values:
                required.add(node)
                stack += self.find_dependencies(node)
        for node in walk_graph(roots, self.values):
            if node in required:
                self.values[node] = self.emit_node(node)
        return [self.values[root] for root in roots]

    def lower_flattened(self, roots: Sequence[Node]) -> list[Value]:
        return [component for components in self.lower_nodes(roots) for component in components]

    def find_dependencies(self, node: Node) -> Sequence[Node]:
        """The nodes to emit before this one. A region emits the others in its own blocks."""
        if node.op == "conditional":
            return node.args[: len(node.args) // 2 + 1]
        if node.op == "loop":
            loop = unpack_loop_operands(node)
            return [loop.iteration_count, *loop.initial, *self.find_loop_invariants(loop.updated)]
        return node.args[:1] if node.op == "call" else node.args

    def find_loop_invariants(self, body: Sequence[Node]) -> list[Node]:
        free_inputs = find_free_inputs(body, self.free_inputs)
        variant = {
            node for node in walk_graph(body, self.values) if any(each not in self.values for each in free_inputs[node])
        }
        operands = {*body, *(arg for node in variant for arg in node.args)} - variant
        return [node for node in operands if node.op != "input"]

    def emit_node(self, node: Node) -> Any:
        match node.op:
            case "conditional":
                return self.emit_conditional(node)
            case "loop":
                return self.emit_loop(node)
            case "invoke":
                return self.emit_invoke(node)
            case "constant":
                element_type = get_element_type(node.dtype)
                return [convert_to_value(number, element_type) for number in get_constant_values(node).tolist()]
            case "input":
                return self.load_input(node)
            case "call" | "per_primitive":
                return self.values[node.args[0]]
            case "masked":
                raise TraceError(MASK_MISUSE)
        operands = [self.values[arg] for arg in node.args]
        match node.op:
            case "region_result":
                return operands[0][node.attribute]
            case "swizzle":
                return [operands[source][index] for source, index in node.attribute]
            case "take":
                return self.emit_take(node.attribute, operands[0][0], node.width)
        columns = zip(*(list(operand) * (node.width // len(operand)) for operand in operands), strict=True)
        return [self.emit_component(node, index, column) for index, column in enumerate(columns)]

    def load_input(self, node: Node) -> ComponentValues:
        if not isinstance(node.attribute, UniformSlot):
            raise TraceError("a while_loop's body changes a variable outside it; pass that in `values`, and return it")
        block, start = self.blocks[node.attribute.block_index], node.attribute.word_offset
        if node.dtype.itemsize == 4:
            return [block.view(node.dtype)[start + index] for index in range(node.width)]
        # A block is aligned to 4 bytes only, so a 64-bit value is read as two words.
        words = [block.view(INT)[start + index].astype(LONG) for index in range(2 * node.width)]
        return [((high << 32) | (low & 0xFFFFFFFF)).view(node.dtype) for low, high in batched(words, 2, strict=True)]

    def emit_component(self, node: Node, index: int, operands: tuple[Value, ...]) -> Value:
        if node.op in ("add", "subtract"):
            left, right = operands
            if factors := self.factors.get(right.operand_text):
                return OPERATIONS["fma"](factors[0] if node.op == "add" else -factors[0], factors[1], left)
            if factors := self.factors.get(left.operand_text):
                return OPERATIONS["fma"](*factors, right if node.op == "add" else -right)
        result = emit_operation(node, *operands)
        if (node, index) in self.fma_candidates:
            self.factors[result.operand_text] = operands
        return result

    def emit_take(self, table: SymbolicTable, index: Any, width: int) -> ComponentValues:
        row_count = width // table.column_count
        buffer, table_row_count = load_table_buffer(self.blocks, table, is_padded=row_count > 1)
        is_16_bit = table.dtype.itemsize == 2  # a texture
        first_row: Any = np.minimum(index, table_row_count - row_count)
        first_row = np.maximum(first_row, 0)
        row_words = table.column_count >> is_16_bit
        if row_count <= PADDED_ROW_COUNT or isinstance(table.source, bytes):
            words = load_rows_transposed(buffer, first_row * row_words, width >> is_16_bit, prefetch_next=is_16_bit)
        else:  # the table may be shorter than `row_count`, so each row index is clamped
            indices: list[Any] = [np.minimum(first_row + offset, table_row_count - 1) for offset in range(row_count)]
            words = [word for row in indices for word in load_rows_transposed(buffer, row * row_words, row_words)]
        return [(half & 0xFFFF).astype(FLOAT) for word in words for half in (word, word >> 16)] if is_16_bit else words

    def emit_conditional(self, region: Node) -> list[ComponentValues]:
        middle = len(region.args) // 2 + 1
        (condition,) = self.values[region.args[0]]
        if_false, true_nodes = self.lower_flattened(region.args[1:middle]), region.args[middle:]

        def emit_branch_mask() -> Value:
            return condition & self.emit_active_mask() if self.emit_active_mask else condition

        def emit_true_branch() -> list[Value]:
            if_true = replace(self.create_child(), emit_active_mask=emit_branch_mask).lower_flattened(true_nodes)
            if not condition.lane_count:
                return if_true
            return [emit_select(condition, *pair) for pair in zip(if_true, if_false, strict=True)]

        return group_components(emit_if_else(reduce_any(condition), emit_true_branch, lambda: if_false), true_nodes)

    def emit_invoke(self, region: Node) -> list[ComponentValues]:
        index, mask, *inputs = self.lower_flattened(region.args)
        mask = mask & self.emit_active_mask() if self.emit_active_mask else mask
        results = iter(emit_invocation(self.blocks[0], region.attribute, index, mask, inputs, self.lane_count))
        return [[next(results) for _ in range(width)] for width, _ in region.attribute.outputs]

    def emit_loop(self, region: Node) -> list[ComponentValues]:
        loop = unpack_loop_operands(region)
        variables = [Variable(value.broadcast_lanes(self.lane_count)) for value in self.lower_flattened(loop.initial)]
        (count,) = self.values[loop.iteration_count]
        is_while = region.attribute == WHILE_LOOP
        if is_while and self.emit_active_mask:
            variables[0].value &= self.emit_active_mask()
        for index in self.emit_masked_loop(count, variables[0]) if is_while else emit_range_loop(0, count):
            current = group_components([variable.value for variable in variables], loop.carried)
            body = self.create_child([(loop.counter, [index]), *zip(loop.carried, current, strict=True)])
            if is_while:
                body.emit_active_mask = partial(itemgetter(0), current[0])
            for variable, result in zip(variables, body.lower_flattened(loop.updated), strict=True):
                variable.value = result
        return group_components([variable.value for variable in variables], loop.carried)

    def emit_masked_loop(self, max_iterations: Value, active: Variable) -> Iterator[Value]:
        """Iterates while any lane is active. After one overrun, every later loop of the dispatch exits at once."""
        header, index = replace(self.blocks[0].view(INT), is_invariant=False), Variable(0)
        limit = emit_select(header.load_atomic(LOOP_OVERRUN_WORD) == 0, max_iterations, 0)
        with emit_while_loop(lambda: reduce_any(active.value) & (index.value < limit)):
            yield index.value
            index.value += 1
        with emit_if(reduce_any(active.value)):
            header[LOOP_OVERRUN_WORD] = 1


def group_components(components: Iterable[Value], nodes: Sequence[Node]) -> list[ComponentValues]:
    """Splits a flat sequence of components into one list for each node."""
    remaining = iter(components)
    return [[next(remaining) for _ in range(node.width)] for node in nodes]
