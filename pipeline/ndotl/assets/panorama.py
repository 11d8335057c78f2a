"""Equirectangular environment maps, prefiltered for each roughness.

The centre of an image is the direction −Z, with +X to its right and +Y at the top.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import NDArray
lazy from PIL import Image

from ndotl.assets.sampling import blend_mip_levels, sample_bilinear
from ndotl.ir import Array, take
from ndotl.shading import length, saturate, vector

Floats = NDArray[np.float32]

# The row count of each level, for roughness 1/8, 2/8 and so on to 1: enough to resolve the lobe around a sun.
# The last is also the irradiance, which has a sharp terminator.
_PREFILTERED_ROWS = (256, 128, 64, 64, 32, 32, 32, 64)
_MAX_ROWS = 1024


def compute_texel_directions(row_count: int) -> Floats:
    """Returns the direction of each texel of an image with `row_count` rows and twice as many columns."""
    polar, azimuth = (
        _compute_polar_angles(row_count)[:, None, None],
        (np.arange(2 * row_count)[:, None] + 0.5) * (np.pi / row_count) - np.pi,
    )
    return vector(np.sin(polar) * np.sin(azimuth), np.cos(polar), -np.sin(polar) * np.cos(azimuth)).astype(np.float32)


def compute_panorama_uv(direction: Array) -> Array:
    """Returns the position of `direction` in a panorama, from (0, 0) at its top left to (1, 1)."""
    x, y, z = direction[..., 0:1], direction[..., 1:2], direction[..., 2:3]
    return vector(np.arctan2(x, -z) * (0.5 / np.pi) + 0.5, np.arctan2(length(vector(x, z)), y) * (1 / np.pi))


def compute_solid_angle_weights(row_count: int) -> Floats:
    """Returns each row's solid angle per texel as a fraction of the sphere, shaped to multiply an image."""
    widths = np.sin(_compute_polar_angles(row_count))
    return (widths / (widths.sum() * 2 * row_count)).astype(np.float32)[:, None, None]


def build_pyramid(image: Floats) -> dict[int, Floats]:
    """Resamples an `image` of any size to each power-of-two row count, conserving its energy."""
    row_count = min(max(1 << (len(image) - 1).bit_length(), _PREFILTERED_ROWS[0]), _MAX_ROWS)
    pyramid = {
        row_count: image if image.shape[:2] == (row_count, 2 * row_count) else _resize_panorama(image, row_count)
    }
    while row_count > min(_PREFILTERED_ROWS):
        weighted = pyramid[row_count] * compute_solid_angle_weights(row_count)
        weighted, row_count = weighted[::2] + weighted[1::2], row_count // 2
        sums = weighted[:, ::2] + weighted[:, 1::2]
        pyramid[row_count] = np.divide(sums, compute_solid_angle_weights(row_count), dtype=np.float32)
    return pyramid


@dataclass(frozen=True, eq=False)
class Panorama:
    """Radiance for roughness 0 to 1, each level convolved with the GGX lobe at normal incidence."""

    texels: Array  # RGB and padding: each level inside a border that wraps around the sphere
    levels: Array  # int32 rows: offset, width, height and padding

    @classmethod
    def from_pyramid(cls, pyramid: dict[int, Floats]) -> Self:
        """Prefilters the result of `build_pyramid`."""
        roughnesses = np.linspace(0, 1, len(_PREFILTERED_ROWS) + 1)[1:].tolist()
        prefiltered = map(
            _prefilter_ggx, [pyramid[row_count] for row_count in _PREFILTERED_ROWS], roughnesses, strict=False
        )
        levels = [pyramid[max(pyramid)], *prefiltered]
        tables = [_add_border(level).reshape(-1, 4) for level in levels]
        offsets = np.cumsum([0, *map(len, tables[:-1])])
        layout = [(offset, 2 * len(level), len(level), 0) for offset, level in zip(offsets, levels, strict=True)]
        return cls(np.concatenate(tables), np.array(layout, np.int32))

    def reflection(self, direction: Array, roughness: Array) -> Array:
        lod = saturate(vector(roughness)) * len(_PREFILTERED_ROWS)
        lod = np.minimum(lod, lod * lod)  # the first blur fades in as the lobe widens, with roughness²
        return blend_mip_levels(partial(self._sample_level, _compute_clamped_uv(direction)), lod)

    def sample_irradiance(self, normal: Array) -> Array:
        """Returns irradiance/π. At roughness 1, D is constant, so the last level is the cosine convolution."""
        return self._sample_level(_compute_clamped_uv(normal), np.array([len(_PREFILTERED_ROWS)], np.int32))

    def downsample_radiance(self, row_count: int) -> Floats:
        """Returns the unblurred image, averaged down to `row_count` rows, which divides its own."""
        _, width, height, _ = self.levels[0].tolist()
        image = self.texels[: (height + 2) * (width + 2)].reshape(height + 2, width + 2, 4)[1:-1, 1:-1]
        while len(image) > row_count:
            rows = image[::2] + image[1::2]
            image = (rows[:, ::2] + rows[:, 1::2]) * np.float32(0.25)
        return np.ascontiguousarray(image[..., :3])

    def _sample_level(self, uv: Array, level: Array) -> Array:
        layout = take(self.levels, level)
        return sample_bilinear(self.texels, layout[..., :1], layout[..., 1:3], uv)[..., :3]


def _compute_clamped_uv(direction: Array) -> Array:
    uv = compute_panorama_uv(direction)
    return np.where(uv > 0, np.minimum(uv, 1.0), 0.0)  # NaN too


def _compute_polar_angles(row_count: int) -> NDArray[np.float64]:
    return (np.arange(row_count) + 0.5) * (np.pi / row_count)


def _resize_panorama(image: Floats, row_count: int) -> Floats:
    height, width = image.shape[:2]
    margin = width // row_count + 1  # lets the filter wrap around in longitude
    channels = []
    for channel in range(3):
        wrapped = Image.fromarray(np.pad(image[..., channel], ((0, 0), (margin, margin)), mode="wrap"))
        channels.append(
            wrapped.resize((2 * row_count, row_count), Image.Resampling.BILINEAR, (margin, 0, margin + width, height))
        )
    return np.stack([np.asarray(channel) for channel in channels], axis=-1)


def _prefilter_ggx(image: Floats, roughness: float) -> Floats:
    """Convolves `image` with D(h)·(N·L) (Karis, "Real Shading in Unreal Engine 4", 2013).

    Every texel is summed, so a sun causes no fireflies. Between two rows the weight depends only on the difference
    in longitude, so the convolution is a product of spectra. The two hemispheres share their weights.
    """
    row_count, alpha_squared = len(image), roughness**4
    polar, area = _compute_polar_angles(row_count).astype(np.float32), compute_solid_angle_weights(row_count)[:, 0]
    azimuth_haversine = np.sin(np.arange(2 * row_count) * (np.pi / (2 * row_count))).astype(np.float32) ** 2
    spectra = np.fft.rfft(np.concatenate([image, image[::-1]], axis=-1), axis=1)
    spectra = np.ascontiguousarray(spectra.swapaxes(0, 1), np.complex64).view(np.float32)  # frequency, row, channel
    band_spectra = []
    for band in np.split(
        polar[: row_count // 2, None, None], max(row_count**3 >> 18, 1)
    ):  # a few rows, to stay in the cache
        # sin² of half the angle between two pixels, which is 1 − (N·H)²
        haversine = np.sin((band - polar[:, None]) / 2) ** 2 + np.sin(band) * np.sin(polar[:, None]) * azimuth_haversine
        weights = np.maximum(0.5 - haversine, 0) * area / np.square(alpha_squared + (1 - alpha_squared) * haversine)
        kernel = np.fft.rfft(weights, axis=-1, norm="forward").real
        kernel = np.ascontiguousarray(kernel.transpose(2, 0, 1)) / kernel[..., :1].sum(axis=1)
        band_spectra.append(kernel @ spectra)
    hemispheres = np.fft.irfft(np.concatenate(band_spectra, axis=1).view(np.complex64), axis=0).swapaxes(0, 1)
    upper, lower = hemispheres[..., :3], hemispheres[::-1, :, 3:]
    filtered = np.concatenate([upper, lower])
    return np.maximum(filtered, 0)


def _add_border(image: Floats) -> Floats:
    pole_rows = np.roll(image[[0, -1]], len(image), axis=1)
    padded = np.concatenate([pole_rows[:1], image, pole_rows[1:]])
    return np.pad(padded, ((0, 0), (1, 1), (0, 1)), mode="wrap")
