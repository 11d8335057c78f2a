"""Emits loads, stores, atomics and indirect calls."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ndotl.codegen.llvm.builder import get_builder
from ndotl.codegen.llvm.control_flow import emit_if
from ndotl.codegen.llvm.values import (
    BIT_WIDTHS,
    INT,
    LONG,
    Value,
    convert_to_value,
    emit_instruction,
    format_llvm_type,
    get_element_type,
)


@dataclass(frozen=True)
class Buffer:
    """A flat array. With bounds checks enabled, an access outside `size` traps, unless `size` is None."""

    pointer: str
    element_type: str
    size: Any = None
    is_invariant: bool = False  # nothing writes it while the kernel runs

    @classmethod
    def allocate_stack(cls, dtype: Any, size: int) -> Buffer:
        return cls(get_builder().emit_alloca(f"[{size} x {get_element_type(dtype)}]"), get_element_type(dtype), size)

    @classmethod
    def from_constant(cls, array: Any) -> Buffer:
        return cls(
            get_builder().define_constant(array.tobytes()), get_element_type(array.dtype), array.size, is_invariant=True
        )

    @classmethod
    def from_address(cls, address: Value, dtype: Any, size: Any = None, is_invariant: bool = False) -> Buffer:
        return cls(get_builder().emit_value(f"inttoptr {address} to ptr"), get_element_type(dtype), size, is_invariant)

    def view(self, dtype: Any) -> Buffer:
        """The same memory as another type; `size` is dropped if the bit width differs."""
        element_type = get_element_type(dtype)
        return replace(
            self,
            element_type=element_type,
            size=self.size if BIT_WIDTHS[element_type] == BIT_WIDTHS[self.element_type] else None,
        )

    def get_slice(self, start: Any, size: Any) -> Buffer:
        return replace(self, pointer=self.emit_element_pointer(start, 1 if size is None else size), size=size)

    def emit_element_pointer(self, index: Any, element_count: Any = 1) -> str:
        index = convert_to_value(index)
        if index.element_type == INT:  # unsigned, which avoids a sign extension and doubles the range
            index = emit_instruction(LONG, 0, f"zext {index} to i64")
        if get_builder().bounds_checked and self.size is not None:
            with emit_if((index < 0) | (index + element_count > self.size)):
                get_builder().declare_function("void @llvm.trap()")
                get_builder().emit_statement("call void @llvm.trap()")
        return get_builder().emit_value(f"getelementptr {self.element_type}, ptr {self.pointer}, {index}")

    def load(self, index: Any, lane_count: int = 0, volatile: bool = False) -> Value:
        """Loads a scalar, or a vector of `lane_count` consecutive elements."""
        load = (
            f"load {'volatile ' * volatile}{format_llvm_type(self.element_type, lane_count)}, "
            f"ptr {self.emit_element_pointer(index, lane_count or 1)}"
        )
        return emit_instruction(
            self.element_type,
            lane_count,
            f"{load}, align {self._alignment}{', !invariant.load !0' * self.is_invariant}",
        )

    __getitem__ = load

    def __setitem__(self, index: Any, value: Any) -> None:
        value = convert_to_value(value, self.element_type)
        get_builder().emit_statement(
            f"store {value}, ptr {self.emit_element_pointer(index, value.lane_count or 1)}, align {self._alignment}"
        )

    def store_masked(self, index: Any, value: Value, active_lane_count: Value) -> None:
        """Stores only the first `active_lane_count` lanes."""
        mask = convert_to_value(np.arange(value.lane_count)) < active_lane_count
        callee = f"void @llvm.masked.store.v{value.lane_count}i32.p0"
        value = value.view(INT)
        get_builder().declare_function(f"{callee}({value.type}, ptr, i32, {mask.type})")
        pointer = self.emit_element_pointer(index, np.minimum(active_lane_count, value.lane_count))
        get_builder().emit_statement(f"call {callee}({value}, ptr {pointer}, i32 4, {mask})")

    def prefetch(self, index: Value, to_write: bool = False) -> None:
        """Prefetches an element's cache line. `index` may be out of bounds."""
        address = replace(self, size=None).emit_element_pointer(index)
        get_builder().declare_function("void @llvm.prefetch.p0(ptr, i32, i32, i32)")
        get_builder().emit_statement(f"call void @llvm.prefetch.p0(ptr {address}, i32 {to_write:d}, i32 3, i32 1)")

    def fetch_add(self, index: Any, increment: Any) -> Value:
        """An atomic add with acquire-release ordering. Returns the previous value."""
        pointer, operand = self.emit_element_pointer(index), convert_to_value(increment, self.element_type)
        return emit_instruction(self.element_type, 0, f"atomicrmw add ptr {pointer}, {operand} acq_rel")

    def load_atomic(self, index: Any) -> Value:
        """An atomic load with acquire ordering."""
        return emit_instruction(
            self.element_type,
            0,
            f"load atomic {self.element_type}, ptr {self.emit_element_pointer(index)} acquire, align {self._alignment}",
        )

    @property
    def _alignment(self) -> int:
        return BIT_WIDTHS[self.element_type] // 8


def emit_call(address: Value, *arguments: Buffer | Value) -> None:
    """Emits an indirect call to `address`."""
    argument_list = ", ".join(
        f"ptr {argument.pointer}" if isinstance(argument, Buffer) else str(argument) for argument in arguments
    )
    get_builder().emit_statement(f"call void {get_builder().emit_value(f'inttoptr {address} to ptr')}({argument_list})")
