"""Accumulates the textual LLVM IR of one function."""

from contextvars import ContextVar
from itertools import count


class IRBuilder:
    def __init__(self, register_lane_count: int, bounds_checked: bool) -> None:
        self.register_lane_count = register_lane_count  # floats in the processor's widest SIMD register
        self.bounds_checked = bounds_checked  # every memory access is checked against its buffer's size
        self.globals: dict[str, str] = {}
        self.allocas: list[str] = []
        self.body: list[str] = []
        self._name_counter = count()

    def create_name(self) -> str:
        return f"%v{next(self._name_counter)}"

    def emit_statement(self, instruction: str) -> None:
        self.body.append(instruction)

    def emit_value(self, instruction: str) -> str:
        name = self.create_name()
        self.body.append(f"{name} = {instruction}")
        return name

    def emit_alloca(self, llvm_type: str) -> str:
        name = self.create_name()
        self.allocas.append(f"{name} = alloca {llvm_type}, align 64")
        return name

    def begin_block(self, label: str) -> None:
        self.body.append(f"{label[1:]}:")

    def define_constant(self, data: bytes) -> str:
        """Defines a constant global that holds `data`, and returns its name."""
        escaped = "\\" + data.hex("\\")
        definition = f'= private constant [{len(data)} x i8] c"{escaped}", align 64'
        return self.globals.setdefault(definition, f"@data{len(self.globals)}")

    def declare_function(self, signature: str) -> None:
        self.globals[f"declare {signature}"] = ""

    def format_module(self, parameters: str) -> str:
        header = [f"{name} {definition}" for definition, name in self.globals.items()]
        attributes = (
            f'nounwind alignstack(64) "stackrealign" "min-legal-vector-width"="{self.register_lane_count * 32}"'
        )
        return "\n".join(
            [
                *header,
                f"define void @kernel({parameters}) {attributes} {{",
                *self.allocas,
                *self.body,
                "ret void",
                "}",
                "!0 = !{}",
            ]
        )


_active_builder: ContextVar[IRBuilder] = ContextVar("builder")
get_builder = _active_builder.get
use_builder = _active_builder.set
