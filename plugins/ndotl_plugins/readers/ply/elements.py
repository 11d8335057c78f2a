"""Parses a PLY file into its elements, without interpreting their properties."""

import re
import struct
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ndotl import Error
from ndotl.meshes import ranges
from ndotl_plugins.readers.text import (
    Array,
    NumberParseError,
    decode_name,
    find_token_offsets,
    normalize_text,
    parse_numbers,
)

_BYTE_ORDERS: dict[str, Literal["=", "<", ">"]] = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}


@dataclass(frozen=True)
class _Property:
    name: str
    type: np.dtype[Any]
    size_type: np.dtype[Any] | None  # for a list


@dataclass
class Element:
    name: str
    count: int
    properties: list[_Property] = field(default_factory=list)
    values: dict[str, Array] = field(default_factory=dict)  # a list's rows are concatenated
    sizes: dict[str, Array] = field(default_factory=dict)  # of each list's rows
    consumed: set[str] = field(default_factory=set)  # the properties that `get_columns` has returned

    def get_columns(self, *alternatives: str) -> Array | None:
        """Returns the scalar properties of the first of `alternatives` (space-separated names) that is present."""
        for names in map(str.split, alternatives):
            if all(name in self.values and name not in self.sizes for name in names):
                self.consumed.update(names)
                return np.stack([self.values[name] for name in names], axis=1)
        return None


def read_elements(data: bytes) -> tuple[dict[str, Element], list[str]]:
    """Returns the elements by name, and the header's comments."""
    if not data.startswith(b"ply"):
        data = normalize_text(data)  # only a text file can have been given a byte-order mark
    header_end = re.search(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\n|\r)", data)
    if not re.match(rb"(?i)\s*ply", data) or header_end is None:
        raise Error("is truncated or is not a PLY file: it has no header from 'ply' to 'end_header'")
    header = normalize_text(data[: header_end.start()]).splitlines()
    encoding, elements, comments = _parse_header([decode_name(line) for line in header])
    body = data[header_end.end() :]
    if encoding == "ascii":  # read as a binary file in which every number is a double
        try:
            body = parse_numbers(body, np.float64, len(find_token_offsets(body))).tobytes()
        except NumberParseError as error:
            line = len(header) + 2 + body.count(b"\n", 0, error.offset)
            raise Error(f"line {line}: {error}") from None
    offset = 0
    for element in elements:
        offset = _read_values(element, body, offset, encoding)
    return {element.name: element for element in elements if element.count}, comments


def _parse_header(lines: list[str]) -> tuple[str, list[Element], list[str]]:
    encoding, comments = "ascii", []
    elements: list[Element] = []
    for number, line in enumerate(lines, start=1):
        try:
            match line.lower().split():
                case ["format", encoding, *_] if encoding in _BYTE_ORDERS:
                    pass
                case ["comment", *_]:
                    comments.append(line[len("comment") :].strip())
                case ["element", element_name, count] if int(count) >= 0:
                    elements.append(Element(element_name, int(count)))
                case ["property", "list", size_type, item_type, property_name]:
                    elements[-1].properties.append(
                        _Property(property_name, _parse_dtype(item_type), _parse_dtype(size_type))
                    )
                case ["property", item_type, property_name]:
                    elements[-1].properties.append(_Property(property_name, _parse_dtype(item_type), None))
                case ["format" | "element" | "property", *_]:
                    raise ValueError
        except ValueError, IndexError:
            raise Error(f"line {number}: cannot parse {line[:60]!r}") from None
    return encoding, elements, comments


def _parse_dtype(type_name: str) -> np.dtype[Any]:
    if type_name not in _TYPES and not re.fullmatch(r"double|u?int(8|16|32|64)|float(32|64)", type_name):
        raise ValueError
    return np.dtype(_TYPES.get(type_name, type_name))


def _read_values(element: Element, body: bytes, start: int, encoding: str) -> int:
    """Reads `element`'s values from offset `start`, and returns the end offset."""
    if not element.count or not element.properties:
        return start

    def get_stored_dtype(declared: np.dtype[Any]) -> np.dtype[Any]:
        return np.dtype(np.float64) if encoding == "ascii" else declared.newbyteorder(_BYTE_ORDERS[encoding])

    layout = [
        (get_stored_dtype(p.type), None if p.size_type is None else get_stored_dtype(p.size_type))
        for p in element.properties
    ]
    min_row_size = sum((item if size is None else size).itemsize for item, size in layout)
    try:
        if start + min_row_size * element.count > len(body):
            raise EOFError
        columns, end = _read_fixed_rows(layout, body, start, element.count) or _read_variable_rows(
            layout, body, start, element.count
        )
    except EOFError, struct.error:
        raise Error(f"is truncated or damaged: its header declares {element.count:,} of '{element.name}'") from None
    for declared, (values, sizes) in zip(element.properties, columns, strict=True):
        # ASCII values may exceed their declared type: 0.5 as a `uchar`, or survey coordinates as a `float`.
        fits_declared_type = encoding != "ascii" or (
            declared.type.kind != "f" and (values.astype(declared.type) == values).all()
        )
        element.values[declared.name] = values.astype(declared.type, copy=False) if fits_declared_type else values
        if sizes is not None:
            element.sizes[declared.name] = sizes.astype(np.intp)
    return end


_Layout = list[tuple[np.dtype[Any], np.dtype[Any] | None]]
_Columns = list[tuple[Array, Array | None]]


def _read_fixed_rows(layout: _Layout, body: bytes, start: int, count: int) -> tuple[_Columns, int] | None:
    """The fast path. Returns None unless every row's lists are as long as the first row's."""
    offsets, lengths, end = _scan_rows(layout, body, start, 1)
    stride = end - start
    if start + stride * count > len(body):
        return None
    columns: _Columns = []
    for (item, size), offset, length in zip(layout, offsets, lengths, strict=True):
        sizes = None if size is None else np.ndarray(count, size, body, offset - size.itemsize, (stride,))
        if sizes is not None and (sizes != length).any():
            return None
        columns.append((np.ndarray((count, length), item, body, offset, (stride, item.itemsize)).reshape(-1), sizes))
    return columns, start + stride * count


def _read_variable_rows(layout: _Layout, body: bytes, start: int, count: int) -> tuple[_Columns, int]:
    offsets, lengths, end = _scan_rows(layout, body, start, count)
    columns: _Columns = []
    for index, (item, size) in enumerate(layout):
        starts, sizes = np.array(offsets[index :: len(layout)]), np.array(lengths[index :: len(layout)])
        unaligned = np.ndarray(max(len(body) - item.itemsize + 1, 0), item, body, 0, (1,))
        values = unaligned[np.repeat(starts, sizes) + ranges(0, sizes) * item.itemsize]
        columns.append((values, None if size is None else sizes))
    return columns, end


def _scan_rows(layout: _Layout, body: bytes, offset: int, count: int) -> tuple[list[int], list[int], int]:
    """Returns the offset and the length of each property of each row, and the end offset."""
    steps = [(item.itemsize, None if size is None else _make_size_struct(size)) for item, size in layout]
    offsets, lengths = [], []
    for _ in range(count):
        for width, size in steps:
            length = 1
            if size:
                length = int(size.unpack_from(body, offset)[0])
                offset += size.size
            offsets.append(offset)
            lengths.append(length)
            offset += width * length
            if length < 0 or offset > len(body):
                raise EOFError
    return offsets, lengths, offset


def _make_size_struct(size: np.dtype[Any]) -> struct.Struct:
    letter = {"l": "q", "L": "Q"}.get(size.char, size.char) if size.itemsize == 8 else size.char
    return struct.Struct(size.str[0].replace("|", "=") + letter)
