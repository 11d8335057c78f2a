"""The intrinsics that work on a number's bits."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from ndotl.shading import Array
from ndotl_plugins.shaderlab.hlsl.types import DTYPES
from ndotl_plugins.shaderlab.hlsl.values import Value, apply_elementwise, cast_array

# Each mask selects the low half of every group of 2 * width bits.
_MASKS = {1: 0x55555555, 2: 0x33333333, 4: 0x0F0F0F0F, 8: 0x00FF00FF, 16: 0x0000FFFF}
_MAX_HALF = 65504
_HALF_BIAS = (127 - 15) << 10  # the difference of the two exponent biases, in a half's exponent field


def _reinterpret_bits(base: str, value: Value) -> Value:
    source_base = "int" if value.type.base == "bool" else None
    return apply_elementwise(lambda array: array.view(DTYPES[base]), value, base=source_base)


def _count_bits(bits: Array) -> Array:
    for width, mask in _MASKS.items():
        bits = (bits & mask) + ((bits >> width) & mask)
    return bits


def _reverse_bits(bits: Array) -> Array:
    for width, mask in _MASKS.items():
        bits = ((bits & mask) << width) | ((bits >> width) & mask)
    return bits


def _find_highest_bit(value: Array) -> Array:
    """In a negative `value`, the highest 0. It is -1 if there is none."""
    bits = cast_array(value ^ (value >> 31) if value.dtype.kind == "i" else value, "uint")
    for width in _MASKS:
        bits = bits | (bits >> width)
    return (_count_bits(bits) - 1).astype(value.dtype)


def _find_lowest_bit(value: Array) -> Array:
    bits = cast_array(value, "uint")
    return _find_highest_bit(bits & (~bits + 1)).astype(value.dtype)


def _apply_to_integers(function: Callable[[Array], Array], value: Value) -> Value:
    return apply_elementwise(function, value, base="int" if value.type.base == "int" else "uint")


def _convert_to_half(x: Array) -> Array:
    """Rounds toward zero, as Direct3D specifies, so a finite `x` stays finite."""
    bits = x.view(np.uint32)
    magnitude = np.fmin(np.abs(x), np.float32(_MAX_HALF))
    subnormal = cast_array(magnitude * np.float32(2**24), "uint")
    finite = np.where(magnitude < 2**-14, subnormal, (magnitude.view(np.uint32) >> 13) - _HALF_BIAS)
    special = np.where(np.isnan(x), np.uint32(0x7E00), np.uint32(0x7C00))
    return np.where(np.isfinite(x), finite, special) | ((bits >> 16) & 0x8000)


def _convert_from_half(bits: Array) -> Array:
    magnitude, exponent = bits & 0x7FFF, bits & 0x7C00
    subnormal = (cast_array(magnitude, "float") * np.float32(2**-24)).view(np.uint32)
    normal = np.where(exponent == 0x7C00, (magnitude << 13) | 0x7F800000, (magnitude + _HALF_BIAS) << 13)
    return (np.where(exponent == 0, subnormal, normal) | ((bits & 0x8000) << 16)).view(np.float32)


def split_exponent(value: Value, exponent: Value) -> tuple[Value, Value]:
    """`frexp`, whose mantissa has a magnitude in [0.5, 1). A subnormal `value` is 0, as on a GPU."""

    def extract_exponent(x: Array) -> Array:
        biased = (x.view(np.int32) >> 23) & 0xFF
        return np.where(biased == 0, biased, biased - 126).astype(np.float32)

    def extract_mantissa(x: Array) -> Array:
        bits = x.view(np.uint32)
        mantissa = ((bits & 0x807FFFFF) | 0x3F000000).view(np.float32)
        return np.where(bits & 0x7F800000 == 0, np.float32(0), mantissa)

    mantissa = apply_elementwise(extract_mantissa, value, base="float")
    return mantissa, apply_elementwise(extract_exponent, value, base="float")


BIT_FUNCTIONS: Mapping[str, Callable[..., Value]] = {
    **{f"as{base}": partial(_reinterpret_bits, base) for base in ("float", "int", "uint")},
    "f32tof16": lambda value: apply_elementwise(_convert_to_half, value, base="float"),
    "f16tof32": lambda value: apply_elementwise(_convert_from_half, value, base="uint"),
    "countbits": lambda value: apply_elementwise(_count_bits, value, base="uint"),
    "reversebits": lambda value: apply_elementwise(_reverse_bits, value, base="uint"),
    "firstbithigh": partial(_apply_to_integers, _find_highest_bit),
    "firstbitlow": partial(_apply_to_integers, _find_lowest_bit),
}
