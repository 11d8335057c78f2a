"""Variables, branches and loops. A Python `for` over a loop generator iterates once, to emit the loop body."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ndotl.codegen.llvm.builder import get_builder
from ndotl.codegen.llvm.values import INT, Value, convert_to_value, count_trailing_zeros, emit_instruction


class Variable:
    def __init__(self, initial_value: Any) -> None:
        initial_value = convert_to_value(initial_value)
        self._prototype, self._address = initial_value, get_builder().emit_alloca(initial_value.type)
        self.value = initial_value

    @property
    def value(self) -> Value:
        return emit_instruction(
            self._prototype.element_type,
            self._prototype.lane_count,
            f"load {self._prototype.type}, ptr {self._address}",
        )

    @value.setter
    def value(self, new_value: Any) -> None:
        stored = convert_to_value(new_value, self._prototype.element_type).broadcast_lanes(self._prototype.lane_count)
        get_builder().emit_statement(f"store {stored}, ptr {self._address}")


@contextmanager
def emit_if(condition: Value) -> Iterator[None]:
    builder = get_builder()
    body_label, merge_label = builder.create_name(), builder.create_name()
    builder.emit_statement(f"br {condition}, label {body_label}, label {merge_label}")
    builder.begin_block(body_label)
    yield
    builder.emit_statement(f"br label {merge_label}")
    builder.begin_block(merge_label)


def emit_if_else(
    condition: Value, emit_then: Callable[[], Sequence[Any]], emit_else: Callable[[], Sequence[Any]]
) -> list[Value]:
    """Emits both branches, and returns a phi node for each pair of their results."""
    builder = get_builder()
    start_labels = builder.create_name(), builder.create_name()
    end_labels = builder.create_name(), builder.create_name()
    merge_label = builder.create_name()
    builder.emit_statement(f"br {condition}, label {start_labels[0]}, label {start_labels[1]}")
    branch_results = []
    for start_label, end_label, emit_branch in zip(start_labels, end_labels, (emit_then, emit_else), strict=True):
        builder.begin_block(start_label)
        branch_results.append([convert_to_value(result) for result in emit_branch()])
        builder.emit_statement(f"br label {end_label}")
    lane_counts = [max(a.lane_count, b.lane_count) for a, b in zip(*branch_results, strict=True)]
    for end_label, results in zip(end_labels, branch_results, strict=True):
        builder.begin_block(end_label)
        results[:] = [
            result.broadcast_lanes(lane_count) for result, lane_count in zip(results, lane_counts, strict=True)
        ]
        builder.emit_statement(f"br label {merge_label}")
    builder.begin_block(merge_label)
    return [
        emit_instruction(
            a.element_type,
            a.lane_count,
            f"phi {a.type} [{a.operand_text}, {end_labels[0]}], [{b.operand_text}, {end_labels[1]}]",
        )
        for a, b in zip(*branch_results, strict=True)
    ]


@contextmanager
def emit_while_loop(emit_condition: Callable[[], Value]) -> Iterator[None]:
    builder = get_builder()
    header_label = builder.create_name()
    builder.emit_statement(f"br label {header_label}")
    builder.begin_block(header_label)
    with emit_if(emit_condition()):
        yield
        builder.emit_statement(f"br label {header_label}")
        builder.begin_block(builder.create_name())


def emit_range_loop(start: Any, stop: Any, step: int = 1) -> Iterator[Value]:
    """Emits a loop over `range(start, stop, step)`, and yields its index."""
    index = Variable(convert_to_value(start, start.element_type if isinstance(start, Value) else INT))
    with emit_while_loop(lambda: index.value < stop):
        current = index.value
        yield current
        index.value = current + step


def emit_set_bit_loop(bits: Value) -> Iterator[Value]:
    """Emits a loop over the set bits, lowest first, and yields the bit index."""
    remaining = Variable(bits)
    with emit_while_loop(lambda: remaining.value != 0):
        current = remaining.value
        yield count_trailing_zeros(current)
        remaining.value = current & (current - 1)
