"""Filtered lookups in a table of texels, on real and symbolic arrays alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ndotl.ir import Array, take, trace_conditional
from ndotl.ir.derivatives import has_derivatives
from ndotl.ir.loops import sum_per_lane
from ndotl.shading import ddx, ddy, dot, lerp, saturate, vector

WrapMode = Literal["repeat", "clamp", "mirror"]
FilterMode = Literal["nearest", "linear"]

_MAX_UV = 1e12  # far beyond where float32 has fractional bits
_MAX_ANISOTROPY = 16
# Scales the variance that a tap adds to level 0. A third would match the pixel's box filter, but aliases.
_TAP_SHARPENING = 0.55
_MAX_TEXEL_STEP = 2.0**24  # per pixel; its fourth power fits in float32


def compute_mip_size(size: Array, level: Array) -> Array:
    """Returns a mip level's width and height, without its border."""
    return np.maximum(size >> level, 1)


def compute_mip_offset(size: Array, level: Array) -> Array:
    """Returns the table row at which a mip level starts.

    With its border, level l has at most (w/2ˡ + 3)(h/2ˡ + 3) texels. Summing that series, with slack for the
    rounding, takes fewer operations than a lookup of the exact sum.
    """
    width, height = size[..., :1], size[..., 1:]
    area = width * height
    interior, borders = area + (area >> 2) + (area >> 4) + (area >> 5), 6 * (width + height)  # 43/32 ≥ 4/3
    return interior + borders + 16 * level - (interior >> (level + level)) - (borders >> level)


def compute_lod(size: Array, uv_dx: Array, uv_dy: Array) -> Array:
    """Returns the level of detail: log₂ of the longer side of the pixel's footprint in texels, and at least 0."""
    size = size.astype(np.float32)
    with np.errstate(over="ignore"):
        texel_dx, texel_dy = uv_dx * size, uv_dy * size
        squared = np.maximum(dot(texel_dx, texel_dx), dot(texel_dy, texel_dy))
    return _convert_to_lod(squared)


def _convert_to_lod(squared_length: Array) -> Array:
    squared = np.where(squared_length > 1, squared_length, 1.0)
    squared = np.minimum(squared, 2.0**29).astype(np.float32)
    # A float's bits, read as an integer, are a piecewise-linear log₂. llvmpipe uses the same, so the images agree.
    return (squared.view(np.int32) - (127 << 23)).astype(np.float32) * 2.0**-24


class Footprint(NamedTuple):
    """A pixel's ellipse in a texture, as a row of taps along its major axis."""

    lod: Array
    tap_count: Array
    tap_step: Array  # in UV


def compute_footprint(size: Array, uv_dx: Array, uv_dy: Array) -> Footprint:
    """Each tap is as wide as the minor axis, but at least one texel and 1/16 of the major axis."""
    size = size.astype(np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        texel_dx, texel_dy = (uv_dx * size).astype(np.float32), (uv_dy * size).astype(np.float32)
        squares = texel_dx * texel_dx + texel_dy * texel_dy
        trace = squares[..., :1] + squares[..., 1:]

    @np.errstate(all="ignore")
    def fit_ellipse() -> Footprint:
        # The squared axes are the eigenvalues of J·Jᵀ, whose diagonal is `squares`.
        skew = texel_dx[..., :1] * texel_dx[..., 1:] + texel_dy[..., :1] * texel_dy[..., 1:]
        difference = 0.5 * (squares[..., :1] - squares[..., 1:])
        radius = np.sqrt(difference * difference + skew * skew)
        major, minor = 0.5 * trace + radius, 0.5 * trace - radius
        width = np.maximum(minor, major * _MAX_ANISOTROPY**-2)
        width = np.maximum(width, 1)
        # A linear tap is twice as wide at its base as `width` says, so taps may lie up to 1.2 widths apart.
        count = np.maximum(np.floor(np.sqrt(major / width) + 0.8), 1)
        axis = np.where(difference > 0, vector(radius + difference, skew), vector(skew, radius - difference))
        step = axis * (np.sqrt(major / np.maximum(dot(axis, axis), 1e-6)) / count) * (1 / size)
        return Footprint(_convert_to_lod(lerp(1.0, width, _TAP_SHARPENING)), count, step)

    is_bounded = trace < _MAX_TEXEL_STEP**2
    single_tap = _convert_to_lod(np.where(is_bounded, 0, trace)), np.ones(1, np.float32), np.zeros(2, np.float32)
    return Footprint(*trace_conditional((trace > 1) & is_bounded, fit_ellipse, single_tap))


def blend_mip_levels(sample_level: Callable[[Array], Array], lod: Array) -> Array:
    """Interpolates `sample_level(index)` between the two levels around `lod`."""
    floor = np.floor(lod)
    level, fraction = floor.astype(np.int32), lod - floor
    finer = sample_level(level)
    return trace_conditional(fraction > 0, lambda: [lerp(finer, sample_level(level + 1), fraction)], [finer])[0]


def sample_bilinear(table: Array, offset: Array, size: Array, uv: Array, snap: Array | None = None) -> Array:
    """Samples the image of `size` at row `offset` of `table`, which has a one-texel border, at `uv` in [0, 1].

    Where `snap` is true, the nearest texel is returned instead.
    """
    position = uv * size.astype(np.float32) + 0.5
    texel = np.floor(position)
    fraction = position - texel
    if snap is not None:
        fraction = np.where(snap, np.floor(fraction + 0.5), fraction)
    texel, stride = texel.astype(np.int32), size[..., :1] + 2
    index = offset + texel[..., 1:] * stride + texel[..., :1]
    pair = lerp(take(table, index, rows=2), take(table, index + stride, rows=2), fraction[..., 1:])
    channels = pair.shape[-1] // 2
    return lerp(pair[..., :channels], pair[..., channels:], fraction[..., :1])


def _sample_nearest(table: Array, offset: Array, size: Array, uv: Array) -> Array:
    texel = (uv * size.astype(np.float32)).astype(np.int32) + 1
    return take(table, offset + texel[..., 1:] * (size[..., :1] + 2) + texel[..., :1])


def _wrap_coordinate(coordinate: Array, wrap: WrapMode) -> Array:
    if wrap == "clamp":
        return saturate(coordinate)
    if wrap == "mirror":
        return np.abs(coordinate - 2 * np.rint(coordinate * 0.5))
    return coordinate - np.floor(coordinate)


@dataclass(frozen=True, eq=False)
class Sampler:
    """A texture as a kernel input. Its size is a run-time value, so another image needs no new kernel."""

    texels: Array  # RGBA rows: every level, bottom row first, each inside a border that continues its wrap mode
    premultiplied_texels: Array  # the same, premultiplied by alpha
    size: NDArray[np.int32]  # width and height
    max_level: float
    wrap: tuple[WrapMode, WrapMode]
    magnify: FilterMode
    minify: FilterMode
    mipmaps: FilterMode | None
    coverage: bool
    anisotropic: bool
    is_cutout: bool  # beyond level 0, `premultiplied_texels` was filtered after the alpha test

    def as_coverage(self) -> Self:
        """Returns a sampler that weights colour by alpha, so that transparent texels contribute none."""
        return replace(self, coverage=True)

    def sample(self, uv: Array, uv_dx: Array | None = None, uv_dy: Array | None = None) -> Array:
        """Returns RGBA at `uv`, filtered by its screen-space derivatives, which default to `ddx` and `ddy`."""
        if uv_dx is None or uv_dy is None:
            if not has_derivatives() or (self.mipmaps is None and self.magnify == self.minify):
                return self._normalize_texels(self._sample_mip_level(self._wrap_uv(uv), np.zeros(1, np.int32), None))
            uv_dx, uv_dy = ddx(uv), ddy(uv)
        if self.anisotropic:
            return self._normalize_texels(self._sample_footprint(uv, compute_footprint(self.size, uv_dx, uv_dy)))
        return self._normalize_texels(self._sample_at_lod(self._wrap_uv(uv), compute_lod(self.size, uv_dx, uv_dy)))

    def sample_level(self, uv: Array, level: Array) -> Array:
        """Returns RGBA at `uv` in mip level `level`, which may be fractional. Level 0 is the full image."""
        return self._normalize_texels(
            self._sample_at_lod(self._wrap_uv(uv), np.maximum(vector(level), 0).astype(np.float32))
        )

    def compute_level(self, uv_dx: Array, uv_dy: Array) -> Array:
        """Returns the fractional mip level that `sample` reads."""
        if self.anisotropic:
            return compute_footprint(self.size, uv_dx, uv_dy).lod
        return compute_lod(self.size, uv_dx, uv_dy)

    def _sample_footprint(self, uv: Array, footprint: Footprint) -> Array:
        def sample_tap(index: Array, first_uv: Array, step: Array, lod: Array) -> Array:
            return self._sample_at_lod(self._wrap_uv(first_uv + step * index), lod)

        lod, count, step = footprint
        first_uv = uv - step * (0.5 * (count - 1))
        return sum_per_lane(count, _MAX_ANISOTROPY, sample_tap, first_uv, step, lod) * (1 / count)

    def _wrap_uv(self, uv: Array) -> Array:
        uv = np.where(np.abs(uv) < _MAX_UV, uv, 0.0).astype(np.float32)
        return vector(_wrap_coordinate(uv[..., :1], self.wrap[0]), _wrap_coordinate(uv[..., 1:], self.wrap[1]))

    def _normalize_texels(self, rgba: Array) -> Array:
        if self.texels.dtype == np.uint16:
            rgba = rgba * (1 / 65535)
        if self.coverage:
            return vector(rgba[..., :3] * (1 / np.maximum(rgba[..., 3:], 1e-9)), rgba[..., 3:])
        return rgba

    def _sample_at_lod(self, uv: Array, lod: Array) -> Array:
        is_minified = lod > 0
        if self.mipmaps is None:
            return self._sample_mip_level(uv, np.zeros(1, np.int32), is_minified)
        lod = np.minimum(lod, self.max_level)
        if self.mipmaps == "nearest":
            return self._sample_mip_level(uv, (lod + 0.5).astype(np.int32), is_minified)
        return blend_mip_levels(lambda level: self._sample_mip_level(uv, level, is_minified), lod)

    def _sample_mip_level(self, uv: Array, level: Array, is_minified: Array | None) -> Array:
        table = self.premultiplied_texels if self.coverage else self.texels
        image = table, compute_mip_offset(self.size, level), compute_mip_size(self.size, level)
        if is_minified is not None and self.magnify != self.minify:
            return sample_bilinear(*image, uv, snap=is_minified if self.minify == "nearest" else ~is_minified)
        return _sample_nearest(*image, uv) if self.magnify == "nearest" else sample_bilinear(*image, uv)
