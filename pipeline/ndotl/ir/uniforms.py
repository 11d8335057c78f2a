"""Flattens an object into its structure, for which a kernel is specialised, and a block of run-time uniforms."""

import ctypes
import struct
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ndotl.ir.control_flow import SymbolicTable, create_input
from ndotl.ir.graph import DOUBLE, FLOAT, INT, LONG, Node, walk_graph
from ndotl.ir.symbol import BATCH_LENGTH, TraceError

TABLE_DTYPES = np.dtype(np.float32), np.dtype(np.int32), np.dtype(np.uint16)
PADDED_ROW_COUNT = 4  # `take` may read this many consecutive rows from a table's padded address
TABLE_SLOT_WORDS = 6
LOOP_OVERRUN_WORD = 0  # a kernel sets this word of its first block if a `while_loop` reaches its limit
DIRECTORY_WORD = 2  # the address of the callable shaders' directory starts here in a kernel's first block
HEADER_WORDS = 4  # before the first uniform

_PADDED_ROW_INDICES = np.arange(PADDED_ROW_COUNT)
_INPUT_DTYPES = {FLOAT: FLOAT, DOUBLE: FLOAT, INT: INT, LONG: LONG}
_BUNDLED_PACKAGES = "ndotl", "ndotl_plugins"

# For each stage class, the parameters that it uses as Python values, and on which its kernels are specialised.
specialized_parameters: WeakKeyDictionary[type, set[str]] = WeakKeyDictionary()


@dataclass(frozen=True)
class UniformSlot:
    """The location of an input: its block, and its offset in 32-bit words.

    A table's slot holds its address, its row count and its padded address, in 64 bits each.
    """

    block_index: int
    word_offset: int
    parameter: tuple[type, str] | None = None  # the stage's class and field that it came from


@dataclass(frozen=True, eq=False)
class _Opaque:
    """Holds a constant that cannot be hashed."""

    value: Any

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Opaque) and other.value is self.value


class Parameterised:
    """Marks a class whose fields may be turned into constants, and whose matrices are plain values."""


class UniformBlock:
    """An object's uniforms, packed for a kernel. It keeps the tables that it points at alive.

    `has_external_code` is true if tracing the object may run code from outside ndotl, which may read mutable state.
    """

    __slots__ = ("_header", "_objects", "_parts", "_tables", "address", "has_external_code", "structure")

    def __init__(self, source: Any) -> None:
        self._parts = [bytes(4 * HEADER_WORDS)]
        self._tables: list[Any] = []
        self._objects: dict[int, tuple[int, Any]] = {}
        self.has_external_code = False
        self.structure = self._flatten(source)
        self._header = ctypes.c_int32.from_buffer(bytearray().join(self._parts))  # it keeps the whole buffer alive
        self.address = ctypes.addressof(self._header)
        self._objects.clear()

    def check_loop_overrun(self) -> None:
        """The caller then runs the NumPy backend, which allows it in helper lanes, or reports the loop's line."""
        if self._header.value:
            raise TraceError("a while_loop reached max_iterations in a lane whose result NumPy does not need")

    def set_directory(self, directory: Any, *references: Any) -> None:
        """`references` are what the directory points at."""
        self._tables += directory, references
        ctypes.c_int64.from_address(self.address + 4 * DIRECTORY_WORD).value = get_array_address(directory)

    def _flatten(self, item: Any, in_stage: bool = False) -> Any:
        # These two cases come first because the camera's block, which is packed in every frame, has no others.
        if item is None or type(item) is bool:
            return "constant", type(item), item
        if type(item) is np.ndarray and item.dtype is FLOAT and item.ndim == 1 and item.size < BATCH_LENGTH:
            self._parts.append(item.tobytes())
            return "value", item.shape, FLOAT
        if type(item) in (int, str):
            return "constant", type(item), item
        if isinstance(item, (float, np.floating)):
            self._parts.append(np.float32(item).tobytes())
            return "value", (), FLOAT
        if isinstance(item, (np.ndarray, np.int32)):
            item = np.asarray(item)
            if _is_table(item) and not (in_stage and item.size <= 16):
                padded = table = np.ascontiguousarray(item)
                if len(table) < PADDED_ROW_COUNT:
                    padded = table.take(_PADDED_ROW_INDICES, axis=0, mode="clip")
                self._tables += table, padded
                address = get_array_address(table)
                self._parts.append(
                    struct.pack("QQQ", address, len(table), address if padded is table else get_array_address(padded))
                )
                return "table", item.shape[1], item.dtype
            if item.dtype in _INPUT_DTYPES and item.size < BATCH_LENGTH:
                dtype = _INPUT_DTYPES[item.dtype]
                self._parts.append(item.astype(dtype, copy=False).tobytes())
                return "value", item.shape, dtype
        elif type(item) in (tuple, list):
            return "items", type(item), tuple([self._flatten(part, in_stage) for part in item])
        elif type(item) is dict:
            return "dict", tuple(item), tuple([self._flatten(part, in_stage) for part in item.values()])
        elif id(item) in self._objects:  # one texture in two maps is then sampled once
            return "reference", self._objects[id(item)][0], None
        elif hasattr(type(item), "to_kernel_input"):
            return self._flatten_fields(item.to_kernel_input(), item)
        elif isinstance(item, Parameterised) or hasattr(type(item), "__dataclass_fields__"):
            return self._flatten_fields(item, item)
        self._record_origin(item)
        return _flatten_constant(item)

    def _record_origin(self, item: Any) -> None:
        module_name = getattr(item, "__module__", None)  # None for numbers, strings and arrays
        if module_name and module_name.partition(".")[0] not in _BUNDLED_PACKAGES:
            self.has_external_code = True

    def _flatten_fields(self, item: Any, source: Any) -> Any:
        self._record_origin(source)
        self._objects[id(source)] = len(self._objects), source
        is_stage = isinstance(item, Parameterised)
        values = {name: getattr(item, name) for name in _get_field_names(item.__class__)}
        if is_stage:  # `__post_init__` may have derived more attributes
            values |= getattr(item, "__dict__", {})
        specialized = specialized_parameters.get(type(item), ()) if is_stage else ()
        parts = [
            _flatten_constant(part) if name in specialized else self._flatten(part, is_stage)
            for name, part in values.items()
        ]
        return "object", (type(item), tuple(values)), tuple(parts)


@lru_cache(maxsize=256)
def _get_field_names(cls: type) -> tuple[str, ...]:
    return tuple(field.name for field in fields(cls)) if is_dataclass(cls) else ()


def _is_table(array: Any) -> bool:
    """Kernels read rows as 32-bit words, so a uint16 table needs an even column count."""
    is_matrix = array.ndim == 2 and array.size > 0
    return is_matrix and array.dtype in TABLE_DTYPES and array.shape[1] * array.itemsize % 4 == 0


def get_array_address(array: Any) -> int:
    return array.__array_interface__["data"][0]


def _flatten_constant(item: Any) -> Any:
    if isinstance(item, np.ndarray):
        return "array", (item.shape, item.dtype), item.tobytes()
    try:
        hash(item)
    except TypeError:
        return "opaque", None, _Opaque(item)
    return "constant", type(item), item


def unflatten_structure(structure: Any, block: int, convert_leaf: Callable[[Any], Any] = lambda item: item) -> Any:
    """Rebuilds the object with symbols and tables for its uniforms, each passed through `convert_leaf`."""
    word_offset, objects = HEADER_WORDS, []

    def build_item(substructure: Any, parameter: tuple[type, str] | None) -> Any:
        nonlocal word_offset
        tag, head, rest = substructure
        if tag == "value":
            slot = UniformSlot(block, word_offset, parameter)
            word_offset += int(np.prod(head)) * rest.itemsize // 4
            return convert_leaf(create_input(slot, head, rest))
        if tag == "table":
            slot = UniformSlot(block, word_offset, parameter)
            word_offset += TABLE_SLOT_WORDS
            return convert_leaf(SymbolicTable(slot, head, rest))
        if tag == "items":
            return head(build_item(part, parameter) for part in rest)
        if tag == "dict":
            return {key: build_item(part, parameter) for key, part in zip(head, rest, strict=True)}
        if tag == "object":
            cls, names = head
            objects.append(copy := object.__new__(cls))
            for name, part in zip(names, rest, strict=True):
                source = (cls, name) if issubclass(cls, Parameterised) else parameter
                object.__setattr__(copy, name, build_item(part, source))
            return copy
        if tag == "reference":
            return objects[head]
        if tag == "array":
            return np.frombuffer(rest, head[1]).reshape(head[0])
        return rest.value if tag == "opaque" else rest

    return build_item(structure, None)


def specialize_parameters(node: Node) -> bool:
    """Makes the parameters that `node` depends on compile-time constants. False if it has any other input."""
    parameters = {getattr(item.attribute, "parameter", None) for item in walk_graph([node]) if item.op == "input"}
    if not parameters or None in parameters:
        return False
    for cls, name in filter(None, parameters):
        specialized_parameters.setdefault(cls, set()).add(name)
    return True
