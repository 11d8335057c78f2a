"""Typed values. Their data is never modified in place, so it can be shared."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ndotl.shading import Array
from ndotl_plugins.shaderlab.hlsl.types import DTYPES, Type, find_common_type

_BASES_BY_KIND = {dtype.kind: base for base, dtype in DTYPES.items()}


class Value(NamedTuple):
    """The data of a scalar or vector is an array of shape (size,) or (N, size), with the type's dtype.

    That of a matrix is a list of rows, of an array a list, of a struct a dict, and of a texture an opaque object.
    """

    type: Type
    data: Any


def wrap_array(array: Array) -> Value:
    """A scalar or vector with the type that `array` implies."""
    vector_type = Type(_BASES_BY_KIND[array.dtype.kind], array.shape[-1])
    return Value(vector_type, cast_array(array, vector_type.base))


def is_constant(array: Array) -> bool:
    """Whether `array` is known now, and is the same for every fragment."""
    return isinstance(array, np.ndarray) and array.ndim == 1


def cast_array(array: Array, base: str) -> Array:
    if array.dtype == (dtype := DTYPES[base]):
        return array
    if base == "uint" and array.dtype.kind == "f":  # Direct3D clamps, where NumPy's result depends on the processor
        array = np.maximum(array, np.float32(0))
    return array.astype(dtype)


def select_components(array: Array, indices: Sequence[int]) -> Array:
    first, count = indices[0], len(indices)
    if list(indices) != list(range(first, first + count)):
        return array[..., list(indices)]
    return array if count == array.shape[-1] else array[..., first : first + count]


def join_arrays(arrays: Sequence[Array]) -> Array:
    """Concatenates the components of `arrays`, which have one dtype."""
    if len(arrays) == 1:
        return arrays[0]
    batch_shape = max(array.shape[:-1] for array in arrays)
    parts = [
        array if array.shape[:-1] == batch_shape else np.broadcast_to(array, (*batch_shape, array.shape[-1]))
        for array in arrays
    ]
    return np.concatenate(parts, axis=-1)


def splat_array(array: Array, size: int) -> Array:
    return array if array.shape[-1] == size else np.broadcast_to(array, (*array.shape[:-1], size))


def get_children(value: Value) -> list[Value]:
    """A matrix's rows, an array's elements or a struct's fields."""
    items = [value.data[name] for name, _ in value.type.fields] if value.type.base == "struct" else value.data
    return list(map(Value, value.type.children, items, strict=True))


def iterate_leaves(value: Value) -> Iterator[Value]:
    """The vectors and objects in `value`, in declaration order."""
    if value.type.is_vector or value.type.base == "object":
        yield value
    elif value.type.base != "void":
        for child in get_children(value):
            yield from iterate_leaves(child)


def build_data(data_type: Type, build_leaf: Callable[[Type], Any]) -> Any:
    """Data of `data_type` whose vectors and objects come from `build_leaf`, in declaration order."""
    if data_type.is_vector or data_type.base == "object":
        return build_leaf(data_type)
    if data_type.base == "struct":
        return {name: build_data(field_type, build_leaf) for name, field_type in data_type.fields}
    return None if data_type.base == "void" else [build_data(child, build_leaf) for child in data_type.children]


def create_zero(data_type: Type) -> Value:
    """An object's data is None."""
    data = build_data(data_type, lambda leaf: np.zeros(leaf.size, leaf.dtype) if leaf.is_numeric else None)
    return Value(data_type, data)


def assemble_value(target: Type, parts: Sequence[Value]) -> Value:
    """Fills `target` with the leading components of `parts`, as a constructor or an initializer list does."""
    leaves = (leaf.data for part in parts for leaf in iterate_leaves(part) if leaf.type.is_numeric)
    remainder: Array = None

    def build_leaf(leaf_type: Type) -> Array:
        nonlocal remainder
        arrays, missing_count = [], leaf_type.component_count
        while missing_count:
            array, remainder = next(leaves) if remainder is None else remainder, None
            if array.shape[-1] > missing_count:
                array, remainder = array[..., :missing_count], array[..., missing_count:]
            arrays.append(cast_array(array, leaf_type.base))
            missing_count -= array.shape[-1]
        return join_arrays(arrays) if arrays else None

    return Value(target, build_data(target, build_leaf))


def can_convert(source: Type, target: Type, is_explicit: bool = False) -> bool:
    if source == target or source.base == target.base == "object":
        return True
    if {source.base, target.base} & {"void", "object"}:
        return False
    if source.is_numeric and target.is_numeric:
        if 1 in (source.component_count, target.component_count):
            return True
        if source.is_matrix == target.is_matrix:
            return source.size >= target.size and source.rows >= target.rows
        return source.component_count == target.component_count
    if source.element and target.element and source.size == target.size:
        return can_convert(source.element, target.element, is_explicit)
    return is_explicit and (source.is_scalar or source.component_count >= target.component_count)


def convert_value(value: Value, target: Type, is_explicit: bool = False) -> Value:
    """Casts, splats a scalar or truncates. Raises TypeError if HLSL has no such conversion."""
    source, data = value
    if source is target or source == target:
        return value
    if not can_convert(source, target, is_explicit):
        raise TypeError(f"cannot convert {source} to {target}")
    if target.base == "object":
        return Value(target, data)
    if source.is_numeric and source.component_count == 1:
        scalar = data[0] if source.is_matrix else data

        def splat_leaf(leaf: Type) -> Array:
            return splat_array(cast_array(scalar, leaf.base), leaf.size) if leaf.is_numeric else None

        return Value(target, build_data(target, splat_leaf))
    if source.is_vector and target.is_vector:
        return Value(target, cast_array(select_components(data, range(target.size)), target.base))
    if (source.is_matrix and target.is_matrix) or (source.element and target.element and source.size == target.size):
        pairs = zip(get_children(value), target.children, strict=False)
        return Value(target, [convert_value(child, child_type, is_explicit).data for child, child_type in pairs])
    return assemble_value(target, [value])


def apply_elementwise(function: Callable[..., Array], *operands: Value, base: str | None = None) -> Value:
    """Applies `function` to the operands' arrays, or to each row of matrices, after conversion to their common type.

    `base` replaces the common base type. Scalars keep one component, for NumPy to broadcast.
    """
    common = find_common_type(*(operand.type for operand in operands))
    common = common.with_base(base or common.base)
    arrays = [
        cast_array(operand.data, common.base) if operand.type.is_scalar else convert_value(operand, common).data
        for operand in operands
    ]
    if not common.is_matrix:
        return wrap_array(splat_array(function(*arrays), common.size))
    rows = [
        wrap_array(function(*(array[index] if isinstance(array, list) else array for array in arrays)))
        for index in range(common.rows)
    ]
    return Value(common.with_base(rows[0].type.base), [splat_array(row.data, common.size) for row in rows])
