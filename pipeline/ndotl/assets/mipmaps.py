"""Builds the table that `sampling` reads: an image's mip levels in linear light."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.charts import LevelPadding
from ndotl.assets.images import iterate_bands
from ndotl.assets.sampling import WrapMode, compute_mip_offset, compute_mip_size
from ndotl.shading import srgb_to_linear

Pixels = NDArray[Any]


def count_mip_levels(pixels: Pixels) -> int:
    """Returns the number of levels down to one texel."""
    return int(max(pixels.shape[:2])).bit_length()


def build_mip_chain(
    pixels: Pixels,
    srgb: bool,
    wrap: tuple[WrapMode, WrapMode],
    level_count: int,
    premultiply: bool,
    padding: Sequence[LevelPadding] = (),
    cutoff: float | None = None,
) -> Pixels:
    """Builds the table of H×W×4 `pixels` with row 0 on top: float32 rows for floats, else uint16 rows.

    `padding` replaces an atlas's unused texels. With `cutoff`, levels beyond the first hold coverage in place of alpha.
    """
    size = np.array(pixels.shape[1::-1], np.int32)
    table = np.zeros(
        (compute_mip_offset(size, level_count).item(), 4), np.float32 if pixels.dtype == np.float32 else np.uint16
    )
    levels = [get_mip_level(table, size, level) for level in range(level_count)]
    finer = None
    for level, bordered in enumerate(levels):
        image = bordered[1:-1, 1:-1]
        height, width = image.shape[:2]
        for rows in iterate_bands(height, width):
            if finer is None:
                band = linearize_pixels(pixels[::-1][rows], srgb)
                store_texels(image[rows], _premultiply_alpha(band) if premultiply else band)
            else:
                store_texels(image[rows], _downsample_axis(_downsample_axis(finer, 0, rows), 1, slice(0, width)))
        if level < len(padding):
            texels = _view_texels(bordered).reshape(-1, copy=False)
            for targets, sources in padding[level].copies:
                texels[targets] = texels.take(sources)
        finer = _apply_cutoff(image, cutoff) if level == 0 and cutoff is not None else image
    for level in reversed(range(level_count)):
        if level < min(len(padding), level_count - 1):
            level_texels, coarser_texels = (_view_texels(each)[1:-1, 1:-1] for each in levels[level : level + 2])
            _copy_from_coarser(level_texels, coarser_texels, padding[level])
        _fill_border(levels[level].swapaxes(0, 1), wrap[0])
        _fill_border(levels[level], wrap[1])
    return table


def _view_texels(image: Pixels) -> Pixels:
    """Returns an H×W view with one scalar for each texel, which NumPy copies several times faster."""
    return image.view(np.uint64 if image.dtype == np.uint16 else np.complex128)[..., 0]


def _copy_from_coarser(texels: Pixels, coarser: Pixels, padding: LevelPadding) -> None:
    rows, columns = (
        np.minimum(np.arange(size) >> 1, coarse_size - 1)
        for size, coarse_size in zip(texels.shape, coarser.shape, strict=True)
    )
    for band in iterate_bands(*texels.shape):
        if (is_distant := padding.is_distant[band]).any():
            np.copyto(texels[band], coarser[rows[band]].take(columns, axis=1), where=is_distant)


def _apply_cutoff(premultiplied: Pixels, cutoff: float) -> Pixels:
    """Returns the image with the texels that pass the alpha test opaque, and the others transparent."""
    result, opaque = np.empty_like(premultiplied), 65535 if premultiplied.dtype == np.uint16 else 1
    for rows in iterate_bands(*premultiplied.shape[:2]):
        alpha = premultiplied[rows, :, 3] / np.float32(opaque)
        is_kept = alpha >= cutoff
        straight = premultiplied[rows] * np.repeat(is_kept / np.maximum(alpha, 1e-9), 4).reshape(*alpha.shape, 4)
        straight[..., 3] = is_kept * opaque
        store_texels(result[rows], np.minimum(straight, opaque) if opaque > 1 else straight)
    return result


def get_mip_level(table: Pixels, size: NDArray[np.int32], level: int) -> Pixels:
    """Returns a (..., height + 2, width + 2, 4) view of one level in `table`, with its border and bottom row first."""
    (width, height), offset = (compute_mip_size(size, level) + 2).tolist(), compute_mip_offset(size, level).item()
    return table[..., offset : offset + width * height, :].reshape((*table.shape[:-2], height, width, 4), copy=False)


def linearize_pixels(pixels: Pixels, srgb: bool) -> Pixels:
    """Returns linear RGBA: floats unchanged, integers as uint16."""
    if pixels.dtype == np.float32:
        return pixels
    if not srgb:
        return np.multiply(pixels, 257, dtype=np.uint16) if pixels.dtype == np.uint8 else pixels
    decoded = _build_srgb_table(np.iinfo(pixels.dtype).max).take(pixels, mode="wrap")
    decoded[..., 3] = linearize_pixels(pixels[..., 3], srgb=False)
    return decoded


@cache
def _build_srgb_table(white_level: int) -> Pixels:
    return np.rint(srgb_to_linear(np.arange(white_level + 1) / white_level) * 65535).astype(np.uint16)


def _premultiply_alpha(band: Pixels) -> Pixels:
    weights = np.repeat(band[..., 3:], 4, axis=-1) / np.float32(65535 if band.dtype == np.uint16 else 1)
    weights[..., 3] = 1
    return band * weights


def store_texels(target: Pixels, values: Pixels) -> None:
    """Assigns `values` to `target`, rounding them if `target` holds integers."""
    target[...] = values if values.dtype == target.dtype else values + np.float32(0.5)


def _downsample_axis(image: Pixels, axis: int, output_range: slice) -> Pixels:
    """Returns `output_range` of `image` at half size along `axis`: a linear sample at each centre, as in OpenGL."""
    input_size = image.shape[axis]
    index = np.arange(output_range.start, output_range.stop)

    def read_tap(offset: int) -> Pixels:
        if axis == 0:
            return image[2 * output_range.start + offset : 2 * output_range.stop + offset : 2]
        return image.take(2 * index + offset, axis)

    if input_size == 1:
        return read_tap(0).astype(np.float32)
    if input_size % 2 == 0:
        total: Pixels = np.add(read_tap(0), read_tap(1), dtype=np.float32)
        total *= np.float32(0.5)
        return total
    phase = ((index + 0.5) / (input_size // 2) - 0.5).astype(np.float32).reshape((-1, 1, 1) if axis == 0 else (-1, 1))
    middle = read_tap(1).astype(np.float32, copy=False)
    return middle + (middle - read_tap(0)) * np.minimum(phase, 0) + (read_tap(2) - middle) * np.maximum(phase, 0)


def _fill_border(padded: Pixels, wrap: WrapMode) -> None:
    padded[0], padded[-1] = (padded[-2], padded[1]) if wrap == "repeat" else (padded[1], padded[-2])
