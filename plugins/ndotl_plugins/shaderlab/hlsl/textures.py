"""Cg's texture functions, and the methods of texture objects. The texture decides filtering and wrapping."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Protocol

import numpy as np

from ndotl.shading import Array, ddx, ddy, lerp
from ndotl_plugins.shaderlab.hlsl.types import VOID, Type, parse_builtin_type
from ndotl_plugins.shaderlab.hlsl.values import Value, convert_value, create_zero, is_constant, join_arrays, wrap_array

_UNBOUND_COLOR = np.full(4, 0.5, np.float32)
_LEVEL_ZERO = np.zeros(1, np.float32)
_GATHER_OFFSETS = np.array([[0, 1], [1, 1], [1, 0], [0, 0]], np.float32)


class TextureBinding(Protocol):
    """The data of a texture `Value`. UV (0, 0) is the bottom left, and a sample is RGBA."""

    @property
    def size(self) -> Array: ...

    def sample(self, coordinates: Array, dx: Array | None = None, dy: Array | None = None) -> Array: ...

    def sample_level(self, coordinates: Array, level: Array) -> Array: ...


class _UnboundTexture:
    size = np.ones(2, np.float32)

    def sample(self, coordinates: Array, dx: Array | None = None, dy: Array | None = None) -> Array:
        return _UNBOUND_COLOR

    def sample_level(self, coordinates: Array, level: Array) -> Array:
        return _UNBOUND_COLOR


def _get_binding(texture: Value) -> TextureBinding:
    if texture.type.base != "object":
        raise TypeError(f"expected a texture, got {texture.type}")
    return _UnboundTexture() if texture.data is None else texture.data


def _check_dimension_count(texture: Value, dimension_count: int) -> None:
    """A plain `sampler` or `texture` has any number."""
    is_typed = texture.type.base == "object" and texture.type.name not in ("sampler", "texture")
    if is_typed and (_count_dimensions(texture) == 3) != (dimension_count == 3):
        raise TypeError(f"a {texture.type} takes {_count_dimensions(texture)} coordinates, not {dimension_count}")


def _convert_to_floats(value: Value, size: int) -> Array:
    return convert_value(value, Type("float", size)).data


def _convert_coordinates(value: Value, dimension_count: int) -> Array:
    """A 1D texture is the bottom row of a 2D one."""
    coordinates = _convert_to_floats(value, dimension_count)
    return join_arrays([coordinates, _LEVEL_ZERO]) if dimension_count == 1 else coordinates


def _sample_with_bias(binding: TextureBinding, coordinates: Array, bias: Array) -> Array:
    if is_constant(coordinates):
        return binding.sample_level(coordinates, _LEVEL_ZERO)
    scale = np.exp2(bias)
    return binding.sample(coordinates, ddx(coordinates) * scale, ddy(coordinates) * scale)


def _sample_texture(dimension_count: int, texture: Value, coordinates: Value, *gradients: Value) -> Value:
    if len(gradients) not in (0, 2):
        raise TypeError("wrong number of arguments: expected 2 or 4")
    _check_dimension_count(texture, dimension_count)
    arrays = (_convert_coordinates(value, dimension_count) for value in (coordinates, *gradients))
    return wrap_array(_get_binding(texture).sample(*arrays))


def _sample_packed(mode: str, dimension_count: int, texture: Value, packed: Value) -> Value:
    """The last component of `packed` is the mip level, the bias or the divisor, according to `mode`."""
    _check_dimension_count(texture, dimension_count)
    binding, coordinates = _get_binding(texture), _convert_coordinates(packed, dimension_count)
    last = _convert_to_floats(packed, 3 if mode == "proj" and packed.type.size == 3 else 4)[..., -1:]
    if mode == "proj":
        return wrap_array(binding.sample(coordinates / last))
    if mode == "lod":
        return wrap_array(binding.sample_level(coordinates, last))
    return wrap_array(_sample_with_bias(binding, coordinates, last))


def _count_dimensions(texture: Value) -> int:
    name = texture.type.name.upper()
    return 3 if "CUBE" in name or "3D" in name else 1 if "1D" in name else 2


def _locate_texel(texture: Value, coordinates: Value, offset: Value | None) -> Array:
    result = _convert_coordinates(coordinates, _count_dimensions(texture))
    if offset is None or result.shape[-1] != 2:
        return result
    return result + _convert_to_floats(offset, 2) / _get_binding(texture).size


def _wrap_texel(texture: Value, texel: Array) -> Value:
    """`Texture2D<float2>` gives the first two channels."""
    texel_type = parse_builtin_type(texture.type.name.partition("<")[2].removesuffix(">"))
    return convert_value(wrap_array(texel), texel_type) if texel_type else wrap_array(texel)


def _sample(texture: Value, sampler: Value, coordinates: Value, offset: Value | None = None) -> Value:
    return _wrap_texel(texture, _get_binding(texture).sample(_locate_texel(texture, coordinates, offset)))


def _sample_level(texture: Value, sampler: Value, uv: Value, level: Value, offset: Value | None = None) -> Value:
    coordinates = _locate_texel(texture, uv, offset)
    return _wrap_texel(texture, _get_binding(texture).sample_level(coordinates, _convert_to_floats(level, 1)))


def _sample_bias(texture: Value, sampler: Value, uv: Value, bias: Value, offset: Value | None = None) -> Value:
    coordinates = _locate_texel(texture, uv, offset)
    return _wrap_texel(texture, _sample_with_bias(_get_binding(texture), coordinates, _convert_to_floats(bias, 1)))


def _sample_grad(texture: Value, sampler: Value, uv: Value, dx: Value, dy: Value, offset: Value | None = None) -> Value:
    gradients = (_convert_coordinates(gradient, _count_dimensions(texture)) for gradient in (dx, dy))
    return _wrap_texel(texture, _get_binding(texture).sample(_locate_texel(texture, uv, offset), *gradients))


def _load_footprint(texture: Value, coordinates: Value, offset: Value | None) -> tuple[list[Array], Array]:
    """The texels of a bilinear sample, in `Gather`'s order, and the sample's position among them."""
    _check_dimension_count(texture, 2)
    binding = _get_binding(texture)
    position = _locate_texel(texture, coordinates, offset) * binding.size - 0.5
    corner = np.floor(position)
    texels = [binding.sample_level((corner + step + 0.5) / binding.size, _LEVEL_ZERO) for step in _GATHER_OFFSETS]
    return texels, position - corner


def _gather(channel: int, texture: Value, sampler: Value, uv: Value, offset: Value | None = None) -> Value:
    texels, _ = _load_footprint(texture, uv, offset)
    return wrap_array(join_arrays([texel[..., channel : channel + 1] for texel in texels]))


def _sample_comparison(texture: Value, sampler: Value, uv: Value, depth: Value, offset: Value | None = None) -> Value:
    """The filtered result of `depth >= texel`, which is Unity's comparison where depth is reversed."""
    texels, fraction = _load_footprint(texture, uv, offset)
    results = [texel[..., :1] for texel in texels]
    if not getattr(texture.data, "holds_comparisons", False):
        results = [(_convert_to_floats(depth, 1) >= result).astype(np.float32) for result in results]
    top_left, top_right, bottom_right, bottom_left = results
    bottom, top = lerp(bottom_left, bottom_right, fraction[..., :1]), lerp(top_left, top_right, fraction[..., :1])
    return wrap_array(lerp(bottom, top, fraction[..., 1:]))


def _compute_level_size(binding: TextureBinding, level: Array) -> Array:
    return np.maximum(np.floor(binding.size / np.exp2(level)), np.float32(1))


def _load_texel(texture: Value, location: Value, offset: Value | None = None) -> Value:
    """`location` is (x, y, mip level). A texel outside the texture is 0."""
    binding = _get_binding(texture)
    indices = np.trunc(_convert_to_floats(location, max(location.type.size, 3)))
    index, level = indices[..., :2], indices[..., -1:]
    index = index if offset is None else index + _convert_to_floats(offset, 2)
    uv = (index + 0.5) / _compute_level_size(binding, level)
    is_inside = np.all((uv > 0) & (uv < 1), axis=-1, keepdims=True)
    return _wrap_texel(texture, np.where(is_inside, binding.sample_level(uv, level), np.float32(0)))


def load_element(texture: Value, index: Value) -> Value:
    """`texture[index]`, where `index` is x or (x, y) in mip level 0."""
    size = 1 if "1D" in texture.type.name else 2
    return _load_texel(texture, wrap_array(join_arrays([_convert_to_floats(index, size), *[_LEVEL_ZERO] * (3 - size)])))


def _get_dimensions(texture: Value, *arguments: Value) -> tuple[Value, ...]:
    """`arguments` are (out width, out height), or (mip level, out width, out height, out level count)."""
    binding = _get_binding(texture)
    if len(arguments) == 2:
        outputs = [binding.size[..., :1], binding.size[..., 1:]]
    elif len(arguments) == 4:
        size = _compute_level_size(binding, _convert_to_floats(arguments[0], 1))
        longest = np.max(binding.size, axis=-1, keepdims=True)
        max_level = np.log2(longest + 0.5)
        level_count = np.floor(max_level) + 1
        outputs = [size[..., :1], size[..., 1:], level_count]
    else:
        raise TypeError("wrong number of arguments: expected 2 or 4")
    return create_zero(VOID), *map(wrap_array, outputs)


_DIMENSION_COUNTS = {"tex1D": 1, "tex2D": 2, "tex3D": 3, "texCUBE": 3}

TEXTURE_FUNCTIONS: Mapping[str, Callable[..., Value]] = {
    name + mode: partial(_sample_texture, count) if mode in ("", "grad") else partial(_sample_packed, mode, count)
    for name, count in _DIMENSION_COUNTS.items()
    for mode in ("", "grad", "lod", "bias", "proj")
}

# Each takes the texture first. One whose last parameters are `out` returns the tuple `(result, *outputs)`.
TEXTURE_METHODS: Mapping[str, Callable[..., Any]] = {
    "Sample": _sample,
    "SampleLevel": _sample_level,
    "SampleBias": _sample_bias,
    "SampleGrad": _sample_grad,
    "SampleCmp": _sample_comparison,
    "SampleCmpLevelZero": _sample_comparison,
    "Gather": partial(_gather, 0),
    **{f"Gather{name}": partial(_gather, index) for index, name in enumerate(("Red", "Green", "Blue", "Alpha"))},
    "Load": _load_texel,
    "GetDimensions": _get_dimensions,
}
