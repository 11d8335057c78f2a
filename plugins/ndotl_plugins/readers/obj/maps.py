"""The texture statements of an MTL file."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
lazy from PIL import Image

from ndotl import Folder, Map, Texture
from ndotl_plugins.readers.text import Array

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_OPTION = re.compile(
    rf"(?<!\S)-(?:(s|o|t|mm|bm|boost|texres)((?:\s+{_NUMBER}){{1,3}})|(blendu|blendv|cc|clamp|imfchan|type|colorspace)\s+(\S+))(?!\S)",
    re.IGNORECASE,
)
_MAX_TILED_SIZE = 4096  # texels a side, for an image that repeats one map under another


def split_options(statement: str) -> tuple[dict[str, list[str]], str]:
    """Returns a texture statement's options, before or after the file name, and that name, which may have spaces."""
    options = {}
    statement = statement.strip()
    while option := _OPTION.match(statement) or _find_trailing_option(statement):
        options[(option[1] or option[3]).lower()] = (option[2] or option[4]).lower().split()
        statement = (statement[: option.start()] + statement[option.end() :]).strip()
    return options, statement.strip('"')


def _find_trailing_option(statement: str) -> re.Match[str] | None:
    return next((option for option in _OPTION.finditer(statement) if option.end() == len(statement)), None)


@dataclass
class MapLoader:
    """Creates maps, and reads each image once."""

    directory: Folder
    _images: dict[Path, Texture] = field(default_factory=dict)
    _textures: dict[tuple[Path, bool, bool], Texture] = field(default_factory=dict)

    def load_map(self, statement: str | None, base: Path, srgb: bool) -> Map | None:
        options, name = split_options(statement or "")
        if not name or (path := self.directory.find_optional(name, base)) is None:
            return None
        clamp = options.get("clamp") == ["on"]
        if path not in self._images:
            self._images[path] = Texture.from_file(path)
        if (path, srgb, clamp) not in self._textures:
            wrap = ("clamp", "clamp") if clamp else ("repeat", "repeat")
            self._textures[path, srgb, clamp] = self._images[path].with_sampling(srgb=srgb, wrap=wrap)  # type: ignore[arg-type]
        scale_u, scale_v, *_ = *options.get("s", []), 1, 1
        offset_u, offset_v, *_ = *options.get("o", []), 0, 0
        transform = np.array([float(x) for x in (scale_u, 0, offset_u, 0, scale_v, offset_v)], np.float32)
        return Map(self._textures[path, srgb, clamp], transform=transform if {"s", "o"} & set(options) else None)


def is_normal_map(bump: Map) -> bool:
    """Whether a `bump` image is a normal map, as Blender writes there, and not the height map that MTL specifies."""
    red, _, blue = bump.texture.pixels[::8, ::8, :3].mean(axis=(0, 1))
    return bool(blue > 1.25 * red)


def apply_opacity_map(color: Map | None, opacity: Map, channel: str | None) -> Map:
    """Returns `color` with `opacity` as alpha: its `channel`, else its alpha if it varies, else its brightness."""
    if color is not None and channel in (None, "m") and np.array_equal(color.texture.pixels, opacity.texture.pixels):
        return color  # the color image's brightness is never its opacity, even where its alpha is constant
    mask = _normalize_pixels(opacity.texture)
    default_index = 3 if channel != "l" and mask[..., 3].min() < 1 else 1
    alpha = mask[..., {"r": 0, "g": 1, "b": 2}.get(channel or "", default_index)]
    rgb = np.ones((1, 1, 3), np.float32) if color is None else _normalize_pixels(color.texture)
    reference = color or opacity
    layers = [(rgb[..., index], _get_tiling(reference)) for index in range(3)] + [(alpha, _get_tiling(opacity))]

    # One period of the merged image is that of the map that repeats less often along each axis.
    color_tiling, opacity_tiling = _get_tiling(reference), _get_tiling(opacity)
    color_repeats_less = np.abs(color_tiling[0]) <= np.abs(opacity_tiling[0])
    tiling = np.where(color_repeats_less, color_tiling, opacity_tiling)
    native_size = np.max([plane.shape[::-1] for plane, _ in layers], axis=0)
    repeat_counts = [abs(scale / tiling[0]) for _, (scale, _) in layers]
    tiled_sizes = [count * plane.shape[::-1] for count, (plane, _) in zip(repeat_counts, layers, strict=True)]
    tiled_size = np.max(tiled_sizes, axis=0)
    tiled_size = np.rint(tiled_size)
    tiled_size = np.minimum(tiled_size, _MAX_TILED_SIZE)
    size = np.maximum(tiled_size, native_size).astype(int)
    merged = np.dstack([_resample_plane(plane, source, tiling, size) for plane, source in layers])
    dtype = np.uint8 if reference.texture.pixels.dtype == opacity.texture.pixels.dtype == np.uint8 else np.uint16
    levels = merged.clip(0, 1) * np.iinfo(dtype).max
    pixels = np.rint(levels).astype(dtype)
    texture = Texture.from_pixels(pixels, reference.texture.name, wrap=reference.texture.wrap)
    if np.array_equal(tiling, color_tiling):
        return Map(texture, transform=reference.transform)
    (scale_u, scale_v), (offset_u, offset_v) = tiling
    return Map(texture, transform=np.array([scale_u, 0, offset_u, 0, scale_v, offset_v], np.float32))


def _get_tiling(source: Map) -> Array:
    """Returns the rows `-s` and `-o`, each for u and v. A scale of 0 becomes 1e-6, so that it can divide."""
    scale_u, _, offset_u, _, scale_v, offset_v = (1, 0, 0, 0, 1, 0) if source.transform is None else source.transform
    return np.array([[scale_u or 1e-6, scale_v or 1e-6], [offset_u, offset_v]], float)


def _resample_plane(plane: Array, source: Array, target: Array, size: Array) -> Array:
    """Returns the image of `size` that shows under the tiling `target` what `plane` shows under the tiling `source`."""
    scale = source[0] / target[0]
    offset = source[1] - scale * target[1]
    repeat_counts = np.maximum(abs(scale), 1)
    period_size = np.rint(size / repeat_counts)
    width, height = np.maximum(period_size, 1).astype(int).tolist()
    resized = np.asarray(Image.fromarray(plane).resize((width, height), Image.Resampling.BILINEAR))
    u, v = ((np.arange(size[axis]) + 0.5) / size[axis] * scale[axis] + offset[axis] for axis in range(2))
    rows, columns = np.floor(v[::-1] * height).astype(np.intp), np.floor(u * width).astype(np.intp)
    return resized.take(height - 1 - rows % height, axis=0).take(columns % width, axis=1)


def _normalize_pixels(texture: Texture) -> np.ndarray:
    pixels = texture.pixels
    return pixels if pixels.dtype.kind == "f" else pixels / np.float32(np.iinfo(pixels.dtype).max)
