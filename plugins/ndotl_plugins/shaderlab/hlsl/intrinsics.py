"""HLSL's intrinsic functions. Each takes and returns `Value`s, and raises TypeError for the evaluator to locate."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from ndotl import shading
from ndotl.shading import Array
from ndotl_plugins.shaderlab.hlsl.bits import BIT_FUNCTIONS, split_exponent
from ndotl_plugins.shaderlab.hlsl.matrices import MATRIX_FUNCTIONS
from ndotl_plugins.shaderlab.hlsl.textures import TEXTURE_FUNCTIONS
from ndotl_plugins.shaderlab.hlsl.types import VOID, find_common_type
from ndotl_plugins.shaderlab.hlsl.values import (
    Value,
    apply_elementwise,
    cast_array,
    convert_value,
    create_zero,
    is_constant,
    iterate_leaves,
    join_arrays,
    wrap_array,
)

_ZERO, _ONE, _NAN = np.float32(0), np.float32(1), np.float32(np.nan)
_MAX_EXPANDED_EXPONENT = 8


def _saturate(x: Array) -> Array:
    non_negative = np.fmax(x, _ZERO)  # NaN gives 0
    return np.minimum(non_negative, _ONE)


def _compute_min(a: Array, b: Array) -> Array:
    return np.fmin(a, b) if a.dtype.kind == "f" else np.minimum(a, b)


def _compute_max(a: Array, b: Array) -> Array:
    return np.fmax(a, b) if a.dtype.kind == "f" else np.maximum(a, b)


def _compute_smoothstep(low: Array, high: Array, x: Array) -> Array:
    t = _saturate((x - low) / (high - low))
    return t * t * (3 - 2 * t)


def _compute_power(x: Array, y: Array) -> Array:
    """A GPU's `exp2(y * log2(x))` is NaN for x < 0, but compilers expand small integer exponents to products."""
    power, is_large = np.power(x, y), np.abs(y) > _MAX_EXPANDED_EXPONENT
    return power if is_constant(is_large) and not is_large.any() else np.where(is_large & (x < 0), _NAN, power)


def _compute_ddx(x: Array) -> Array:
    return np.zeros_like(x) if is_constant(x) else shading.ddx(x)


def _compute_ddy(x: Array) -> Array:
    return np.zeros_like(x) if is_constant(x) else -shading.ddy(x)  # up the screen


def _compute_cross(a: Array, b: Array) -> Array:
    if min(a.shape[-1], b.shape[-1]) < 3:
        raise TypeError("expected vectors of 3 components")
    return shading.cross(a[..., :3], b[..., :3])


def _compute_lit(n_dot_l: Array, n_dot_h: Array, exponent: Array) -> Array:
    one = np.ones(1, np.float32)
    specular = np.where((n_dot_l < 0) | (n_dot_h < 0), _ZERO, np.power(n_dot_h, exponent))
    return join_arrays([one, np.fmax(n_dot_l, _ZERO)[..., :1], specular[..., :1], one])


def _compute_dst(a: Array, b: Array) -> Array:
    if a.shape[-1] != 4:
        raise TypeError("expected vectors of 4 components")
    return join_arrays([np.ones(1, np.float32), a[..., 1:2] * b[..., 1:2], a[..., 2:3], b[..., 3:]])


def _refract(incident: Array, normal: Array, eta: Array) -> Array:
    cosine, eta = shading.dot(normal, incident), eta[..., :1]
    k = 1 - eta * eta * (1 - cosine * cosine)
    return np.where(k < 0, _ZERO, eta * incident - (eta * cosine + np.sqrt(k)) * normal)


def _compute_noise(position: Array) -> Array:
    """Perlin's gradient noise, in [-1, 1]. HLSL specifies no lattice, so the gradients come from a hash."""
    size, cell = position.shape[-1], np.floor(position)
    fraction, total = position - cell, _ZERO
    fade = fraction * fraction * fraction * (fraction * (6 * fraction - 15) + 10)
    for corner in np.array(list(product((0, 1), repeat=size)), np.float32):
        lattice, weights = cast_array(cast_array(cell + corner, "int"), "uint"), shading.lerp(1 - fade, fade, corner)
        key, weight = np.ones(1, np.uint32), _ONE
        for axis in range(size):
            key = (key + lattice[..., axis : axis + 1]) * np.uint32(0x9E3779B1)
            key, weight = key ^ (key >> 15), weight * weights[..., axis : axis + 1]
        digits = ((key * np.uint32(0x85EBCA6B)) >> np.array([24, 16, 8, 0][:size], np.uint32)) & 0xFF
        total = total + weight * shading.dot(cast_array(digits, "float") / 127.5 - 1, fraction - corner)
    return total * (2 / size)


def _apply_to_floats(function: Callable[..., Array], argument_count: int, *operands: Value) -> Value:
    _check_argument_count(argument_count, operands)
    return apply_elementwise(function, *operands, base="float")


def _apply_to_numbers(function: Callable[..., Array], argument_count: int, *operands: Value) -> Value:
    """Integers stay integers."""
    _check_argument_count(argument_count, operands)
    is_boolean = all(operand.type.base == "bool" for operand in operands)
    return apply_elementwise(function, *operands, base="int" if is_boolean else None)


def _apply_to_vectors(
    function: Callable[..., Array], argument_count: int, *operands: Value, base: str | None = "float"
) -> Value:
    _check_argument_count(argument_count, operands)
    common = find_common_type(*(operand.type for operand in operands))
    if common.is_matrix:
        raise TypeError("expected scalars or vectors")
    common = common.with_base(base or ("int" if common.base == "bool" else common.base))
    return wrap_array(function(*(convert_value(operand, common).data for operand in operands)))


def _check_argument_count(expected_count: int, operands: Sequence[Value]) -> None:
    # A ufunc would take an extra argument as its `out`.
    if len(operands) != expected_count:
        raise TypeError(f"wrong number of arguments: expected {expected_count}")


def _reduce_booleans(function: Callable[..., Array], value: Value) -> Value:
    find_common_type(value.type)  # raises unless it is numeric
    flags = join_arrays([cast_array(leaf.data, "bool") for leaf in iterate_leaves(value)])
    return wrap_array(flags if flags.shape[-1] == 1 else function(flags, axis=-1, keepdims=True))


def _compute_sincos(angle: Value, sine: Value, cosine: Value) -> tuple[Value, ...]:
    return create_zero(VOID), _apply_to_floats(np.sin, 1, angle), _apply_to_floats(np.cos, 1, angle)


def _split_fraction(value: Value, integer_part: Value) -> tuple[Value, ...]:
    truncated = _apply_to_floats(np.trunc, 1, value)
    return apply_elementwise(np.subtract, value, truncated), truncated


# These tables are indexed by argument count.
_FLOAT_FUNCTIONS: dict[int, dict[str, Any]] = {
    1: {
        "sin": np.sin, "cos": np.cos, "tan": np.tan, "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan,
        "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh, "degrees": np.degrees, "radians": np.radians,
        "exp": np.exp, "exp2": np.exp2, "log": np.log, "log2": np.log2, "log10": np.log10, "sqrt": np.sqrt,
        "floor": np.floor, "ceil": np.ceil, "round": np.round, "trunc": np.trunc, "saturate": _saturate,
        "isnan": np.isnan, "isinf": np.isinf, "isfinite": np.isfinite,
        "frac": lambda x: x - np.floor(x),
        "rcp": lambda x: 1 / x,
        "rsqrt": lambda x: 1 / np.sqrt(x),
        "fwidth": lambda x: np.zeros_like(x) if is_constant(x) else shading.fwidth(x),
        **dict.fromkeys(("ddx", "ddx_fine", "ddx_coarse"), _compute_ddx),
        **dict.fromkeys(("ddy", "ddy_fine", "ddy_coarse"), _compute_ddy),
    },
    2: {
        "atan2": np.arctan2, "fmod": np.fmod, "pow": _compute_power, "step": shading.step,
        "ldexp": lambda x, exponent: x * np.exp2(exponent),
    },
    3: {"lerp": shading.lerp, "smoothstep": _compute_smoothstep, "fma": lambda a, b, c: a * b + c},
}  # fmt: skip
_NUMBER_FUNCTIONS: dict[int, dict[str, Any]] = {
    1: {"abs": np.abs, "sign": lambda x: (x > 0).astype(np.int32) - (x < 0).astype(np.int32)},
    2: {"min": _compute_min, "max": _compute_max},
    3: {"clamp": lambda x, low, high: _compute_min(_compute_max(x, low), high), "mad": lambda a, b, c: a * b + c},
}
_VECTOR_FUNCTIONS: dict[int, dict[str, Any]] = {
    1: {"length": shading.length, "normalize": shading.normalize, "noise": _compute_noise},
    2: {
        "cross": _compute_cross,
        "distance": lambda a, b: shading.length(a - b),
        "dst": _compute_dst,
        "reflect": shading.reflect,
    },
    3: {
        "faceforward": lambda n, incident, reference: np.where(shading.dot(incident, reference) < 0, n, -n),
        "lit": _compute_lit,
        "refract": _refract,
    },
}

INTRINSICS: Mapping[str, Callable[..., Any]] = {
    **{
        name: partial(apply, function, argument_count)
        for apply, table in (
            (partial(_apply_to_floats), _FLOAT_FUNCTIONS),
            (partial(_apply_to_numbers), _NUMBER_FUNCTIONS),
            (partial(_apply_to_vectors), _VECTOR_FUNCTIONS),
        )
        for argument_count, functions in table.items()
        for name, function in functions.items()
    },
    "dot": partial(_apply_to_vectors, shading.dot, 2, base=None),
    "all": partial(_reduce_booleans, np.all),
    "any": partial(_reduce_booleans, np.any),
    "sincos": _compute_sincos,
    "modf": _split_fraction,
    "frexp": split_exponent,
    **BIT_FUNCTIONS,
    **MATRIX_FUNCTIONS,
    **TEXTURE_FUNCTIONS,
}

# The indices of the `out` parameters of an intrinsic, which returns the tuple `(result, *outputs)`.
OUTPUT_PARAMETERS: Mapping[str, Sequence[int]] = {"sincos": (1, 2), "modf": (1,), "frexp": (1,)}
