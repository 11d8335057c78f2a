"""A GIF encoder without temporal flicker: one global palette, and ordered dithering."""

from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from ndotl.shading import luminance

TRANSPARENT_INDEX = 255  # colours use the indices below it
MAX_SAMPLED_FRAMES = 24
MAX_SAMPLED_PIXELS = 1 << 14  # per frame
EXACT_COLOR_FRACTION = 0.01  # a colour this common, such as the background, gets an exact entry
BAYER_MATRIX = np.array([[0, 2], [3, 1]])
COLOR_CHUNK_SIZE = 4096
RESTORE_BACKGROUND = 2  # the GIF disposal method

Pixels = NDArray[np.uint8]


def write_gif(file: BinaryIO, images: Sequence[Image.Image], fps: float) -> None:
    """Write RGBA `images` one at a time. Pillow's `save_all` would hold them all in memory."""
    sampled_indices = np.unique(np.linspace(0, len(images) - 1, MAX_SAMPLED_FRAMES).astype(int))
    palette = _build_palette(np.asarray(images[index]) for index in sampled_indices)
    for frame_index, image in enumerate(images):
        indexed = Image.fromarray(_dither_pixels(np.asarray(image), palette))
        indexed.putpalette(palette.tobytes().ljust(3 * 256, b"\0"))
        if frame_index == 0:
            header, _ = GifImagePlugin.getheader(indexed, info={"loop": 0, "background": TRANSPARENT_INDEX})
            file.writelines(header)
        centiseconds = round(100 * (frame_index + 1) / fps) - round(100 * frame_index / fps)
        blocks = GifImagePlugin.getdata(
            indexed, duration=10 * centiseconds, transparency=TRANSPARENT_INDEX, disposal=RESTORE_BACKGROUND
        )
        file.writelines(blocks)
        blocks.clear()  # Pillow keeps the list until the next garbage collection
    file.write(b";")


def _build_palette(frames: Iterable[Pixels]) -> Pixels:
    """Up to 255 RGB colours: those of flat areas exactly, and a median cut of the rest."""
    generator = np.random.default_rng(0)
    samples = [
        generator.choice(colors, min(len(colors), MAX_SAMPLED_PIXELS), replace=False)
        for colors in (_pack_rgb(pixels)[_get_opaque_mask(pixels)] for pixels in frames)
    ]
    colors, counts = np.unique(np.concatenate(samples), return_counts=True)
    if len(colors) <= TRANSPARENT_INDEX:
        return _unpack_rgb(colors) if len(colors) else np.zeros((1, 3), np.uint8)
    is_common = counts > EXACT_COLOR_FRACTION * counts.sum()
    # The square root raises the weight of small features, such as highlights.
    other_colors = np.repeat(colors[~is_common], np.sqrt(counts[~is_common]).astype(int))
    quantized = Image.fromarray(_unpack_rgb(other_colors)[None]).quantize(
        TRANSPARENT_INDEX - int(is_common.sum()), Image.Quantize.MEDIANCUT, kmeans=1
    )
    return np.vstack([_unpack_rgb(colors[is_common]), np.array(quantized.getpalette(), np.uint8).reshape(-1, 3)])[
        :TRANSPARENT_INDEX
    ]


def _dither_pixels(pixels: Pixels, palette: Pixels) -> Pixels:
    colors, color_indices = np.unique(_pack_rgb(pixels), return_inverse=True)
    chunks = np.split(_unpack_rgb(colors), range(COLOR_CHUNK_SIZE, len(colors), COLOR_CHUNK_SIZE))
    patterns = np.vstack([_compute_dither_patterns(batch, palette) for batch in chunks])
    rows, columns = np.ogrid[: pixels.shape[0], : pixels.shape[1]]
    indices = patterns[color_indices.reshape(pixels.shape[:2]), BAYER_MATRIX[rows % 2, columns % 2]]
    return np.where(_get_opaque_mask(pixels), indices, np.uint8(TRANSPARENT_INDEX))


def _compute_dither_patterns(colors: Pixels, palette: Pixels) -> Pixels:
    """For each colour, return four palette indices, sorted by luminance, whose mean approximates it."""
    entries = palette.astype(np.float32)
    half_squares = np.sum(entries * entries, axis=1) / 2
    residual = np.zeros(colors.shape, np.float32)
    patterns = np.empty((len(colors), BAYER_MATRIX.size), np.uint8)
    for slot in range(BAYER_MATRIX.size):
        residual += colors
        patterns[:, slot] = np.argmax(residual @ entries.T - half_squares, axis=1)  # the nearest entry
        residual -= entries[patterns[:, slot]]
    return np.take_along_axis(patterns, np.argsort(luminance(entries)[patterns, 0], axis=1, kind="stable"), axis=1)


def _get_opaque_mask(pixels: Pixels) -> NDArray[np.bool_]:
    return pixels[..., 3] >= 128


def _pack_rgb(pixels: Pixels) -> NDArray[np.uint32]:
    return pixels.view("<u4")[..., 0] & np.uint32(0xFFFFFF)


def _unpack_rgb(colors: NDArray[np.uint32]) -> Pixels:
    return colors.astype("<u4").view(np.uint8).reshape(-1, 4)[:, :3]
