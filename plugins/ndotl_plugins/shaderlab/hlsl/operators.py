"""HLSL's unary, binary and conditional operators. All work on each component, and none short-circuits."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ndotl.shading import Array
from ndotl_plugins.shaderlab.hlsl.types import find_common_type
from ndotl_plugins.shaderlab.hlsl.values import Value, apply_elementwise, cast_array, convert_value, is_constant


def _divide(a: Array, b: Array) -> Array:
    if a.dtype.kind == "f":
        return a / b
    return a // b if a.dtype.kind == "u" else (a - np.fmod(a, b)) // b


def _is_filled_with(array: Array, value: bool) -> bool:
    return is_constant(array) and array.tolist() == [value] * len(array)


def compute_and(a: Array, b: Array) -> Array:
    """`a & b` of booleans, folding a constant operand."""
    if _is_filled_with(a, False) or _is_filled_with(b, True):
        return a
    return b if _is_filled_with(b, False) or _is_filled_with(a, True) else a & b


def compute_or(a: Array, b: Array) -> Array:
    """`a | b` of booleans, folding a constant operand."""
    if _is_filled_with(a, True) or _is_filled_with(b, False):
        return a
    return b if _is_filled_with(b, True) or _is_filled_with(a, False) else a | b


def select_data(condition: Array, if_true: Any, if_false: Any) -> Any:
    """Selects between the data of two values of one type by a scalar `condition`, where they differ."""
    if if_true is if_false:
        return if_true
    if is_constant(condition):
        return if_true if condition[0] else if_false
    if isinstance(if_true, dict):
        return {name: select_data(condition, item, if_false[name]) for name, item in if_true.items()}
    if isinstance(if_true, list):
        return [select_data(condition, *pair) for pair in zip(if_true, if_false, strict=True)]
    if if_true is None or if_false is None:
        return if_false if if_true is None else if_true
    if not hasattr(if_true, "dtype"):
        raise TypeError("a texture or sampler cannot be selected by a condition that is not a compile-time constant")
    if is_constant(if_true) and is_constant(if_false) and if_true.tobytes() == if_false.tobytes():
        return if_true
    if if_true.dtype.kind == "b" and if_true.shape[-1] == 1:
        if _is_filled_with(if_true, True):
            return compute_or(condition, if_false)
        if _is_filled_with(if_false, False):
            return compute_and(condition, if_true)
    return np.where(condition, if_true, if_false)


_ARITHMETIC: dict[str, Callable[..., Array]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "/": _divide, "%": np.fmod,
}  # fmt: skip
_COMPARISONS: dict[str, Any] = {
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal, "!=": np.not_equal,
}  # fmt: skip
_LOGICAL = {"&&": compute_and, "||": compute_or}
_BITWISE = {"&": np.bitwise_and, "|": np.bitwise_or, "^": np.bitwise_xor}
_SHIFTS = {"<<": np.left_shift, ">>": np.right_shift}


def apply_binary(operator: str, left: Value, right: Value) -> Value:
    if not (left.type.is_numeric and right.type.is_numeric):
        raise TypeError(f"operator '{operator}' cannot be applied to {left.type} and {right.type}")
    if operator in _ARITHMETIC:
        base = "int" if left.type.base == right.type.base == "bool" else None
        return apply_elementwise(_ARITHMETIC[operator], left, right, base=base)
    if operator in _COMPARISONS:
        return apply_elementwise(_COMPARISONS[operator], left, right)
    if operator in _LOGICAL:
        return apply_elementwise(_LOGICAL[operator], left, right, base="bool")
    if "float" in (left.type.base, right.type.base):
        hint = "; for a power, use pow" if operator == "^" else ""
        raise TypeError(f"operator '{operator}' requires integer operands, got {left.type} and {right.type}{hint}")
    if operator in _BITWISE:
        return apply_elementwise(_BITWISE[operator], left, right)
    base = "uint" if left.type.base == "uint" else "int"
    return apply_elementwise(lambda bits, count: _SHIFTS[operator](bits, count & 31), left, right, base=base)


def apply_unary(operator: str, operand: Value) -> Value:
    if not operand.type.is_numeric or (operator == "~" and operand.type.base == "float"):
        raise TypeError(f"operator '{operator}' cannot be applied to {operand.type}")
    if operator == "!":
        return apply_elementwise(np.invert, operand, base="bool")
    function: Any = {"+": lambda array: array, "-": np.negative, "~": np.invert}[operator]
    return apply_elementwise(function, operand, base="int" if operand.type.base == "bool" else None)


def convert_condition(value: Value) -> Array:
    if not value.type.is_scalar:
        hint = "; use any() or all()" if value.type.is_numeric else ""
        raise TypeError(f"a condition must be a scalar, got {value.type}{hint}")
    return cast_array(value.data, "bool")


def apply_conditional(condition: Value, if_true: Value, if_false: Value) -> Value:
    common = if_true.type if if_true.type == if_false.type else find_common_type(if_true.type, if_false.type)
    if condition.type.is_scalar or not common.is_numeric:
        choices = (convert_value(choice, common).data for choice in (if_true, if_false))
        return Value(common, select_data(convert_condition(condition), *choices))
    common = find_common_type(condition.type, common).with_base(common.base)
    mask = convert_value(condition, common.with_base("bool")).data
    operands = mask, convert_value(if_true, common).data, convert_value(if_false, common).data
    return Value(common, list(map(np.where, *operands, strict=True)) if common.is_matrix else np.where(*operands))
