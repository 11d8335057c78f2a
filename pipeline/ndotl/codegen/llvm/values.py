"""SSA scalars and SIMD vectors. Python operators and NumPy ufuncs on them emit LLVM instructions."""

import struct
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from ndotl.codegen.llvm.builder import get_builder

# Element types, by their LLVM names.
BOOL, INT, LONG, FLOAT, DOUBLE = "i1", "i32", "i64", "float", "double"
LLVM_TYPES = {"b1": BOOL, "u2": "i16", "i4": INT, "i8": LONG, "u4": INT, "u8": LONG, "f4": FLOAT, "f8": DOUBLE}
BIT_WIDTHS = {BOOL: 1, "i16": 16, INT: 32, LONG: 64, FLOAT: 32, DOUBLE: 64}
_RANK = {element_type: rank for rank, element_type in enumerate((BOOL, "i16", INT, LONG, FLOAT, DOUBLE))}


def get_element_type(dtype: Any) -> str:
    return dtype if isinstance(dtype, str) else LLVM_TYPES[np.dtype(dtype).str[1:]]


def format_llvm_type(element_type: str, lane_count: int) -> str:
    return f"<{lane_count} x {element_type}>" if lane_count else element_type


def _make_operator(name: str, swapped: bool = False) -> Callable[..., Any]:
    return lambda *operands: OPERATIONS[name](*(operands[::-1] if swapped else operands))


class Value:
    """A scalar if `lane_count` is 0. Scalars and Python numbers are broadcast to the other operand's lanes."""

    __slots__ = ("constant_value", "element_type", "lane_count", "operand_text", "type")
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self, element_type: str, lane_count: int, operand_text: str, constant_value: float | None = None
    ) -> None:
        self.element_type, self.lane_count = element_type, lane_count
        self.operand_text, self.constant_value = operand_text, constant_value
        self.type = format_llvm_type(element_type, lane_count)

    def __str__(self) -> str:
        return f"{self.type} {self.operand_text}"

    def __bool__(self) -> NoReturn:
        raise TypeError("a Value has no truth value at compile time: use `emit_if` or np.where")

    if TYPE_CHECKING:  # NumPy's type stubs ignore `__array_ufunc__`

        def __array__(self) -> np.ndarray: ...

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any) -> Value:
        return OPERATIONS[ufunc.__name__](*inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Value:
        return OPERATIONS[function.__name__](*args)

    __add__, __radd__ = _make_operator("add"), _make_operator("add", True)
    __sub__, __rsub__ = _make_operator("subtract"), _make_operator("subtract", True)
    __mul__, __rmul__ = _make_operator("multiply"), _make_operator("multiply", True)
    __truediv__, __rtruediv__ = _make_operator("divide"), _make_operator("divide", True)
    __floordiv__, __mod__ = _make_operator("quotient"), _make_operator("remainder")
    __and__, __or__, __xor__ = map(_make_operator, ("bitwise_and", "bitwise_or", "bitwise_xor"))
    __lshift__, __rshift__ = _make_operator("left_shift"), _make_operator("right_shift")
    __lt__, __le__, __gt__, __ge__ = map(_make_operator, ("less", "less_equal", "greater", "greater_equal"))
    __eq__, __ne__ = _make_operator("equal"), _make_operator("not_equal")
    __neg__, __abs__, __invert__ = _make_operator("negative"), _make_operator("absolute"), _make_operator("invert")

    @property
    def is_float(self) -> bool:
        return self.element_type in (FLOAT, DOUBLE)

    def astype(self, dtype: Any) -> Value:
        element_type = get_element_type(dtype)
        if element_type == self.element_type:
            return self
        if element_type == BOOL:
            return self != 0
        is_widening = BIT_WIDTHS[element_type] > BIT_WIDTHS[self.element_type]
        is_unsigned = self.element_type in (BOOL, "i16")
        if element_type in (FLOAT, DOUBLE):
            opcode = ("fpext" if is_widening else "fptrunc") if self.is_float else "uitofp" if is_unsigned else "sitofp"
        else:
            opcode = "fptosi" if self.is_float else "trunc" if not is_widening else "zext" if is_unsigned else "sext"
        result = emit_instruction(
            element_type, self.lane_count, f"{opcode} {self} to {format_llvm_type(element_type, self.lane_count)}"
        )
        # An out-of-range `fptosi` yields poison; `freeze` makes it an arbitrary but fixed value.
        return emit_instruction(element_type, self.lane_count, f"freeze {result}") if opcode == "fptosi" else result

    def view(self, dtype: Any) -> Value:
        """A bit cast."""
        element_type = get_element_type(dtype)
        return (
            self
            if element_type == self.element_type
            else emit_instruction(
                element_type, self.lane_count, f"bitcast {self} to {format_llvm_type(element_type, self.lane_count)}"
            )
        )

    def broadcast_lanes(self, lane_count: int) -> Value:
        if self.lane_count == lane_count:
            return self
        if self.constant_value is not None:
            return Value(self.element_type, lane_count, f"splat ({self})", self.constant_value)
        first = emit_instruction(
            self.element_type,
            lane_count,
            f"insertelement {format_llvm_type(self.element_type, lane_count)} poison, {self}, i32 0",
        )
        return emit_instruction(
            self.element_type,
            lane_count,
            f"shufflevector {first}, {first.type} poison, <{lane_count} x i32> zeroinitializer",
        )


def emit_instruction(element_type: str, lane_count: int, instruction: str) -> Value:
    return Value(element_type, lane_count, get_builder().emit_value(instruction))


def _format_literal(number: Any, element_type: str) -> str:
    if element_type not in (FLOAT, DOUBLE):
        return str(int(number))
    return "0x" + struct.pack(">d", np.float32(number) if element_type == FLOAT else number).hex()


def convert_to_value(operand: Any, element_type: str | None = None) -> Value:
    """Converts `operand` to a Value. A one-dimensional array becomes a constant vector."""
    if isinstance(operand, Value):
        return operand.astype(element_type or operand.element_type)
    element_type = element_type or {"b": BOOL, "f": FLOAT}.get(np.asarray(operand).dtype.kind, INT)
    if isinstance(operand, np.ndarray):
        elements = ", ".join(f"{element_type} {_format_literal(element, element_type)}" for element in operand.tolist())
        return Value(element_type, len(operand), f"<{elements}>")
    return Value(element_type, 0, _format_literal(operand, element_type), operand)


def promote_operands(*operands: Any, lane_count: int = 0) -> list[Value]:
    """Converts to a common element type and lane count. Python numbers take the others' type, as in NumPy."""
    element_types = [item.element_type for item in operands if isinstance(item, Value)]
    element_type = (
        max(element_types, key=_RANK.__getitem__) if element_types else convert_to_value(operands[0]).element_type
    )
    values = [convert_to_value(item, element_type) for item in operands]
    lane_count = max(lane_count, *(item.lane_count for item in values))
    return [item.broadcast_lanes(lane_count) for item in values]


def call_intrinsic(name: str, *operands: Value, element_type: str = "", lane_count: int | None = None) -> Value:
    """Calls `llvm.NAME`, overloaded on its first operand's type."""
    first = operands[0]
    element_type = element_type or first.element_type
    lane_count = first.lane_count if lane_count is None else lane_count
    suffix = (f"v{first.lane_count}" if first.lane_count else "") + (
        f"f{BIT_WIDTHS[first.element_type]}" if first.is_float else first.element_type
    )
    callee = f"{format_llvm_type(element_type, lane_count)} @llvm.{name}.{suffix}"
    get_builder().declare_function(f"{callee}({', '.join(item.type for item in operands)})")
    return emit_instruction(element_type, lane_count, f"call {callee}({', '.join(map(str, operands))})")


def _emit_binary(float_opcode: str, integer_opcode: str, left: Any, right: Any) -> Value:
    a, b = promote_operands(left, right)
    opcode = float_opcode if a.is_float else integer_opcode
    return emit_instruction(
        BOOL if "cmp" in opcode else a.element_type, a.lane_count, f"{opcode} {a}, {b.operand_text}"
    )


def emit_select(condition: Any, if_true: Any, if_false: Any) -> Value:
    condition = convert_to_value(condition, BOOL)
    a, b = promote_operands(if_true, if_false, lane_count=condition.lane_count)
    return emit_instruction(a.element_type, a.lane_count, f"select {condition.broadcast_lanes(a.lane_count)}, {a}, {b}")


def _emit_min_or_max(is_max: bool, left: Any, right: Any) -> Value:
    a, b = promote_operands(left, right)
    if not a.is_float:
        return call_intrinsic("smax" if is_max else "smin", a, b)
    if b.constant_value is not None:
        a, b = b, a
    selects_a = a > b if is_max else a < b
    # NaN propagates, as in NumPy. Against a constant, one instruction does that.
    is_non_nan_constant = a.constant_value is not None and a.constant_value == a.constant_value
    return emit_select(selects_a if is_non_nan_constant else selects_a | (a != a), a, b)


def _call_float_intrinsic(name: str, *operands: Any) -> Value:
    return call_intrinsic(name, *promote_operands(*operands))


OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": partial(_emit_binary, "fadd", "add"),
    "subtract": partial(_emit_binary, "fsub", "sub"),
    "multiply": partial(_emit_binary, "fmul", "mul"),
    "divide": partial(_emit_binary, "fdiv", ""),
    "quotient": partial(_emit_binary, "", "udiv"),  # unsigned: the operands are never negative
    "remainder": partial(_emit_binary, "", "urem"),
    "bitwise_and": partial(_emit_binary, "", "and"),
    "bitwise_or": partial(_emit_binary, "", "or"),
    "bitwise_xor": partial(_emit_binary, "", "xor"),
    "left_shift": partial(_emit_binary, "", "shl"),
    "right_shift": partial(_emit_binary, "", "ashr"),
    "less": partial(_emit_binary, "fcmp olt", "icmp slt"),
    "less_equal": partial(_emit_binary, "fcmp ole", "icmp sle"),
    "greater": partial(_emit_binary, "fcmp ogt", "icmp sgt"),
    "greater_equal": partial(_emit_binary, "fcmp oge", "icmp sge"),
    "equal": partial(_emit_binary, "fcmp oeq", "icmp eq"),
    "not_equal": partial(_emit_binary, "fcmp une", "icmp ne"),
    "minimum": partial(_emit_min_or_max, False),
    "maximum": partial(_emit_min_or_max, True),
    "where": emit_select,
    "invert": lambda a: a ^ -1,
    "negative": lambda a: emit_instruction(a.element_type, a.lane_count, f"fneg {a}") if a.is_float else 0 - a,
    "absolute": lambda a: call_intrinsic("fabs", a) if a.is_float else _emit_min_or_max(True, a, -a),
    **{
        name: partial(_call_float_intrinsic, name)
        for name in ("sqrt", "floor", "ceil", "rint", "trunc", "copysign", "fma")
    },
}


def shuffle_lanes(a: Value, b: Value, lane_indices: Sequence[int]) -> Value:
    """`lane_indices` index the concatenation of `a` and `b`."""
    return emit_instruction(
        a.element_type, len(lane_indices), f"shufflevector {a}, {b}, {convert_to_value(np.array(lane_indices))}"
    )


def concatenate_vectors(parts: Sequence[Value]) -> Value:
    """Concatenates vectors of equal width, padded to a power-of-two number of parts."""
    while len(parts) > 1:
        pairs = zip(parts[::2], [*parts[1::2], parts[-1]], strict=False)
        parts = [shuffle_lanes(a, b, range(2 * a.lane_count)) for a, b in pairs]
    return parts[0]


def extract_lane(vector: Value, index: Any) -> Value:
    return (
        emit_instruction(vector.element_type, 0, f"extractelement {vector}, {convert_to_value(index)}")
        if vector.lane_count
        else vector
    )


def select_constant(constants: Sequence[float], index: Value) -> Value:
    """`constants[index]` in each lane, in a form that LLVM lowers to one permutation per register."""
    table = convert_to_value(np.resize(np.array(constants), max(len(constants), get_builder().register_lane_count)))
    if not index.lane_count:
        return extract_lane(table, index)
    result = convert_to_value(0.0).broadcast_lanes(index.lane_count)
    for lane_index in range(index.lane_count):
        element = extract_lane(table, extract_lane(index, lane_index))
        result = emit_instruction(FLOAT, index.lane_count, f"insertelement {result}, {element}, i32 {lane_index}")
    return result


def pack_mask(mask: Value) -> Value:
    """Packs a boolean vector into the low bits of an integer."""
    packed = get_builder().emit_value(f"bitcast {mask} to i{mask.lane_count}")
    if mask.lane_count < 32:
        return emit_instruction(INT, 0, f"zext i{mask.lane_count} {packed} to i32")
    return Value(f"i{mask.lane_count}", 0, packed)


def reduce_any(mask: Value) -> Value:
    return pack_mask(mask) != 0 if mask.lane_count else mask


def count_trailing_zeros(bits: Value) -> Value:
    return call_intrinsic("cttz", bits, convert_to_value(True)).astype(INT)


def count_active_lanes(mask: Value) -> Value:
    return call_intrinsic("ctpop", pack_mask(mask)).astype(INT)


def reduce_min(vector: Value) -> Value:
    return call_intrinsic("vector.reduce.smin", vector, lane_count=0)


def reduce_max(vector: Value) -> Value:
    return call_intrinsic("vector.reduce.fmax", vector, lane_count=0)


def compress_lanes(vector: Value, mask: Value) -> Value:
    """Moves the active lanes to the front. The other lanes are undefined."""
    return call_intrinsic(
        "experimental.vector.compress", vector, mask, Value(vector.element_type, vector.lane_count, "undef")
    )
