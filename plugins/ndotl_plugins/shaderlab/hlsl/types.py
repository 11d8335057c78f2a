"""HLSL's types. Every floating-point type is float32, and every integer type has 32 bits."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

# In order of promotion: an operation has the later of its operands' base types.
DTYPES: dict[str, np.dtype[Any]] = {
    "bool": np.dtype(np.bool_),
    "int": np.dtype(np.int32),
    "uint": np.dtype(np.uint32),
    "float": np.dtype(np.float32),
}
_BASES = {
    "bool": "bool",
    **dict.fromkeys(("int", "min16int", "min12int", "int16_t", "int32_t"), "int"),
    **dict.fromkeys(("uint", "dword", "min16uint", "uint16_t", "uint32_t"), "uint"),
    **dict.fromkeys(("float", "half", "fixed", "real", "double", "min16float", "min10float"), "float"),
}
_NUMERIC_NAME = re.compile(rf"({'|'.join(_BASES)})(?:([1-4])(?:x([1-4]))?)?")
_TEMPLATE_NAME = re.compile(r"(?:vector|matrix)<(\w+),([1-4])(?:,([1-4]))?>")
_OBJECT_NAME = re.compile(
    r"(?:sampler(?:[123]D|CUBE|RECT|2DShadow|2DArray)?(?:_half|_float)?|Sampler(?:Comparison)?State|sampler_state"
    r"|texture|[tT]exture(?:[123]D|Cube|CUBE)(?:MS)?(?:Array)?(?:_half|_float)?)(?:<.*>)?"
)


@dataclass(frozen=True, slots=True)
class Type:
    """`base` is a key of `DTYPES`, or "void", "struct", "array" or "object" (a texture or sampler)."""

    base: str
    size: int = 1  # a vector's components, a matrix's columns or an array's elements
    rows: int = 0  # 0 unless it is a matrix
    name: str = ""  # of a struct or an object
    fields: tuple[tuple[str, Type], ...] = ()
    element: Type | None = None

    @property
    def is_numeric(self) -> bool:
        """Whether it is a scalar, a vector or a matrix."""
        return self.base in DTYPES

    @property
    def is_matrix(self) -> bool:
        return self.rows > 0

    @property
    def is_vector(self) -> bool:
        """Whether its data is one array. A scalar is a vector of one component."""
        return not self.rows and self.base in DTYPES

    @property
    def is_scalar(self) -> bool:
        return self.size == 1 and self.is_vector

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self.base]

    @property
    def component_count(self) -> int:
        if self.is_numeric:
            return self.size * (self.rows or 1)
        return sum(child.component_count for child in self.children)

    @property
    def children(self) -> list[Type]:
        """The types of a matrix's rows, an array's elements or a struct's fields."""
        if self.element:
            return [self.element] * self.size
        return [Type(self.base, self.size)] * self.rows or [field_type for _, field_type in self.fields]

    def with_base(self, base: str) -> Type:
        return self if base == self.base else Type(base, self.size, self.rows)

    def __str__(self) -> str:
        if self.element:
            name, bracket, lengths = str(self.element).partition("[")
            return f"{name}[{self.size}]{bracket}{lengths}"
        if self.rows:
            return f"{self.base}{self.rows}x{self.size}"
        return self.name or (f"{self.base}{self.size}" if self.size > 1 else self.base)


VOID, BOOL, INT, UINT, FLOAT = map(Type, ("void", "bool", "int", "uint", "float"))


@cache
def parse_builtin_type(name: str) -> Type | None:
    """The type that `name` denotes without a declaration, such as `half3x3` or `Texture2D<float4>`."""
    name = {"vector": "float4", "matrix": "float4x4", "unsignedint": "uint"}.get(name, name)
    if (match := _NUMERIC_NAME.fullmatch(name) or _TEMPLATE_NAME.fullmatch(name)) and match[1] in _BASES:
        base = _BASES[match[1]]
        return Type(base, int(match[3]), int(match[2])) if match[3] else Type(base, int(match[2] or 1))
    if _OBJECT_NAME.fullmatch(name):
        return Type("object", name=name)
    return VOID if name == "void" else None


def find_common_type(*types: Type) -> Type:
    """The type of an elementwise operation's operands: scalars are splatted, and the rest truncated to the smallest."""
    for operand in types:
        if not operand.is_numeric:
            raise TypeError(f"expected a scalar, vector or matrix, got {operand}")
    base = max((operand.base for operand in types), key=list(DTYPES).index)
    shaped = [operand for operand in types if operand.component_count > 1] or types[:1]
    if len({operand.is_matrix for operand in shaped}) > 1:
        if len({operand.component_count for operand in shaped}) > 1:
            raise TypeError(f"cannot combine {' with '.join(map(str, shaped))} elementwise; use mul")
        return shaped[0].with_base(base)
    return Type(base, min(operand.size for operand in shaped), min(operand.rows for operand in shaped))
