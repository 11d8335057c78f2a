"""The matrix intrinsics. A matrix's data is a list of its rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import numpy as np

from ndotl.shading import Array, dot
from ndotl_plugins.shaderlab.hlsl.types import Type, find_common_type
from ndotl_plugins.shaderlab.hlsl.values import Value, apply_elementwise, convert_value, join_arrays, wrap_array


def _combine_rows(weights: Array, rows: Sequence[Array]) -> Array:
    count = min(weights.shape[-1], len(rows))
    return reduce(np.add, (weights[..., index : index + 1] * rows[index] for index in range(count)))


def _multiply(left: Value, right: Value) -> Value:
    """`mul`. Where the inner dimensions differ, the larger is truncated, as in Direct3D's compiler."""
    base = find_common_type(*(Type(find_common_type(operand.type).base) for operand in (left, right))).base
    base = "int" if base == "bool" else base
    if left.type.is_scalar or right.type.is_scalar:
        return apply_elementwise(np.multiply, left, right, base=base)
    a, b = (convert_value(operand, operand.type.with_base(base)).data for operand in (left, right))
    if right.type.is_matrix:
        if left.type.is_matrix:
            return Value(Type(base, right.type.size, left.type.rows), [_combine_rows(row, b) for row in a])
        return wrap_array(_combine_rows(a, b))
    size = min(left.type.size, right.type.size)
    rows = a if left.type.is_matrix else [a]
    return wrap_array(join_arrays([dot(row[..., :size], b[..., :size]) for row in rows]))


def _transpose(matrix: Value) -> Value:
    if not matrix.type.is_matrix:
        raise TypeError("expected a matrix")
    columns = [join_arrays([row[..., index : index + 1] for row in matrix.data]) for index in range(matrix.type.size)]
    return Value(Type(matrix.type.base, matrix.type.rows, matrix.type.size), columns)


def _expand_cofactors(rows: Sequence[Array], columns: Sequence[int]) -> Array:
    total: Array = None
    for index, column in enumerate(columns):
        term = rows[0][..., column : column + 1]
        if len(rows) > 1:
            term = term * _expand_cofactors(rows[1:], [other for other in columns if other != column])
        total = term if total is None else total - term if index % 2 else total + term
    return total


def _compute_determinant(matrix: Value) -> Value:
    if not matrix.type.is_matrix or matrix.type.rows != matrix.type.size:
        raise TypeError("expected a square matrix")
    rows = convert_value(matrix, matrix.type.with_base("float")).data
    return wrap_array(_expand_cofactors(rows, range(len(rows))))


MATRIX_FUNCTIONS: Mapping[str, Callable[..., Value]] = {
    "mul": _multiply,
    "transpose": _transpose,
    "determinant": _compute_determinant,
}
