"""Reads and replaces parts of values: fields, swizzles, elements and rows. An index out of range is clamped."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ndotl.shading import Array, take
from ndotl_plugins.shaderlab.hlsl.module import suggest_name
from ndotl_plugins.shaderlab.hlsl.operators import select_data
from ndotl_plugins.shaderlab.hlsl.types import Type
from ndotl_plugins.shaderlab.hlsl.values import (
    Value,
    cast_array,
    convert_value,
    is_constant,
    join_arrays,
    select_components,
)

type Accessor = str | Value  # a member's name, or an index

_MIN_TABLE_LENGTH = 5  # a shorter constant array is quicker to index by selects than by a gather


def read_part(value: Value, accessor: Accessor) -> Value:
    if isinstance(accessor, Value):
        return _read_element(value, accessor)
    if value.type.base == "struct":
        return Value(_get_field_type(value.type, accessor), value.data[accessor])
    indices = _parse_swizzle(value.type, accessor)
    components = join_arrays(value.data) if value.type.is_matrix else value.data
    return Value(Type(value.type.base, len(indices)), select_components(components, indices))


def replace_part(value: Value, path: Sequence[Accessor], source: Value) -> Value:
    """A copy of `value` in which the part at `path` is `source`."""
    if not path:
        return convert_value(source, value.type)
    accessor, *remaining_path = path
    part = replace_part(read_part(value, accessor), remaining_path, source).data
    if isinstance(accessor, Value):
        return Value(value.type, _replace_element(value, accessor, part))
    if value.type.base == "struct":
        return Value(value.type, value.data | {accessor: part})
    indices, size = _parse_swizzle(value.type, accessor), value.type.size
    if len(set(indices)) < len(indices):
        raise TypeError(f"cannot assign to swizzle '{accessor}', which repeats a component")
    if not value.type.is_matrix:
        return Value(value.type, _replace_components(value.data, indices, part))
    rows = [
        _replace_components(row, [index - row_index * size for index in indices], part)
        for row_index, row in enumerate(value.data)
    ]
    return Value(value.type, rows)


def _get_field_type(struct: Type, name: str) -> Type:
    if name not in (fields := dict(struct.fields)):
        hint = suggest_name(name, fields) or f"; it has {', '.join(fields) or 'none'}"
        raise TypeError(f"struct {struct} has no member '{name}'{hint}")
    return fields[name]


@cache
def _parse_swizzle(source: Type, name: str) -> Sequence[int]:
    """The selected components' indices, which for a matrix count row by row."""
    if source.is_vector and len(name) <= 4:
        for letters in "xyzw"[: source.size], "rgba"[: source.size]:
            if set(name) <= set(letters):
                return tuple(map(letters.index, name))
    if source.is_matrix and re.fullmatch(r"(_m[0-3]{2}){1,4}|(_[1-4]{2}){1,4}", name):
        origin = 0 if "m" in name else 1
        cells = [(int(row) - origin, int(column) - origin) for row, column in re.findall(r"(\d)(\d)", name)]
        if all(row < source.rows and column < source.size for row, column in cells):
            return tuple(row * source.size + column for row, column in cells)
    raise TypeError(
        f"invalid swizzle '{name}' of {source}" if source.is_numeric else f"{source} has no member '{name}'"
    )


def _replace_components(vector: Array, indices: Sequence[int], source: Array) -> Array:
    size = vector.shape[-1]
    selection = [size + indices.index(index) if index in indices else index for index in range(size)]
    if max(selection) < size:
        return vector
    if min(selection) >= size:
        return select_components(source, [index - size for index in selection])
    return select_components(join_arrays([vector, source]), selection)


def get_length(container: Type) -> int:
    if not (container.is_numeric or container.element):
        raise TypeError(f"{container} cannot be indexed")
    return container.rows or container.size


def _convert_index(index: Value, length: int) -> int | Array:
    if not index.type.is_scalar:
        raise TypeError(f"an index must be a scalar, got {index.type}")
    array = cast_array(index.data, "int")
    return min(max(int(array[0]), 0), length - 1) if is_constant(array) else array


def _read_element(container: Value, index_value: Value) -> Value:
    length = get_length(container.type)
    index, elements = _convert_index(index_value, length), container.data
    if container.type.is_vector:
        element_type = Type(container.type.base)
        if isinstance(index, int):
            return Value(element_type, select_components(elements, [index]))
        elements = [select_components(elements, [component]) for component in range(length)]
    else:
        element_type = container.type.element or container.type.children[0]
    if isinstance(index, int):
        return Value(element_type, elements[index])
    is_table = length >= _MIN_TABLE_LENGTH and element_type.is_vector and element_type.base in ("float", "int")
    if is_table and all(map(is_constant, elements)):
        return Value(element_type, take(np.stack(elements), index))
    selected = elements[0]
    for element_index in range(1, length):
        selected = select_data(index >= element_index, elements[element_index], selected)
    return Value(element_type, selected)


def _replace_element(container: Value, index_value: Value, element: Any) -> Any:
    length = get_length(container.type)
    index = _convert_index(index_value, length)
    if isinstance(index, int):
        if container.type.is_vector:
            return _replace_components(container.data, [index], element)
        return [*container.data[:index], element, *container.data[index + 1 :]]
    index = np.maximum(index, 0)
    index = np.minimum(index, length - 1)
    if container.type.is_vector:
        return np.where(index == np.arange(length, dtype=np.int32), element, container.data)
    return [select_data(index == position, element, old) for position, old in enumerate(container.data)]
