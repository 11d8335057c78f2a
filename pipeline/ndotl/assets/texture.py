"""2D textures that stages sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import NamedTuple, Self, TypedDict, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike

from ndotl.assets import images
from ndotl.assets.charts import Charts
from ndotl.assets.images import Pixels
from ndotl.assets.mipmaps import build_mip_chain, count_mip_levels
from ndotl.assets.sampling import FilterMode, Sampler, WrapMode
from ndotl.errors import Error, format_suggestion
from ndotl.ir import Array

_MAX_CUTOUT_CHAINS = 4


class SamplerOptions(TypedDict, total=False):
    """The sampler keywords of a texture. `Texture` has their meanings and defaults."""

    srgb: bool
    wrap: tuple[WrapMode, WrapMode]
    magnify: FilterMode
    minify: FilterMode
    mipmaps: FilterMode | None
    anisotropic: bool


class _ChainKey(NamedTuple):
    srgb: bool
    wrap: tuple[WrapMode, WrapMode]
    level_count: int
    charts: Charts | None


class _ImageCache:
    """Decodes pixels and builds mip chains on first use. Textures that differ only in sampling share one."""

    def __init__(self, source: Callable[[], Pixels] | Pixels) -> None:
        self._source: Callable[[], Pixels] | Pixels = source
        self._mip_chains: dict[tuple[_ChainKey, bool, float | None], Pixels] = {}
        self._is_opaque: bool | None = None
        self._lock = RLock()

    def __reduce__(self) -> tuple[type[Self], tuple[Pixels]]:
        """Omits the lock, which cannot be pickled, and the mip chains, which a batch worker builds itself."""
        return type(self), (self.get_pixels(),)

    def get_pixels(self) -> Pixels:
        with self._lock:
            if not isinstance(self._source, np.ndarray):
                self._source = self._source()
            self._source.flags.writeable = False
            return self._source

    def get_mip_chains(self, key: _ChainKey, cutoff: float | None) -> tuple[Pixels, Pixels]:
        """Returns the straight and the premultiplied mip chain, which are one object for an opaque image."""
        with self._lock:
            if self._is_opaque is None:
                pixels = self.get_pixels()
                self._is_opaque = bool(pixels[..., 3].min() == images.get_white_level(pixels))
            straight = self._get_mip_chain(key, False, None)
            return straight, straight if self._is_opaque else self._get_mip_chain(key, True, cutoff)

    def _get_mip_chain(self, key: _ChainKey, premultiply: bool, cutoff: float | None) -> Pixels:
        if (key, premultiply, cutoff) not in self._mip_chains:
            # An animated cutoff must not leave a chain for each of its values.
            for stale in [each for each in self._mip_chains if each[2] is not None][:-_MAX_CUTOUT_CHAINS]:
                del self._mip_chains[stale]
            pixels = self.get_pixels()
            padding = key.charts.get_padding(pixels.shape[1], pixels.shape[0]) if key.charts else ()
            chain = build_mip_chain(pixels, key.srgb, key.wrap, key.level_count, premultiply, padding, cutoff)
            self._mip_chains[key, premultiply, cutoff] = chain
        return self._mip_chains[key, premultiply, cutoff]


@dataclass(frozen=True, eq=False)
class Texture:
    """An image and its sampler state. UV (0, 0) is its bottom left."""

    name: str
    _image: _ImageCache
    srgb: bool = True  # integer RGB is decoded to linear light; alpha and floats never are
    wrap: tuple[WrapMode, WrapMode] = ("repeat", "repeat")  # along u and v
    magnify: FilterMode = "linear"
    minify: FilterMode = "linear"  # within a level
    mipmaps: FilterMode | None = "linear"  # between levels; None samples the full image only
    coverage: bool = False  # see `as_coverage`
    anisotropic: bool = False  # up to 16 taps along the pixel's footprint; ignored unless `is_trilinear`
    charts: Charts | None = None  # a model's triangles that sample it
    is_padded: bool = False  # see `pad_charts`
    cutoff: float | None = None  # the alpha test after which the mip levels are filtered

    def __post_init__(self) -> None:
        if isinstance(self.wrap, str) or len(self.wrap) != 2:
            raise Error(f"{self.name}: `wrap` takes two modes, for u and for v")
        object.__setattr__(self, "wrap", tuple(self.wrap))
        filters = self.magnify, self.minify, "linear" if self.mipmaps is None else self.mipmaps
        for kind, values, choices in (
            ("wrap mode", self.wrap, get_args(WrapMode)),
            ("filter", filters, get_args(FilterMode)),
        ):
            for value in values:
                if value not in choices:
                    raise Error(f"{self.name}: no {kind} '{value}'; {format_suggestion(str(value), choices)}")

    @classmethod
    def from_pixels(cls, pixels: ArrayLike, name: str = "texture", **sampling: Unpack[SamplerOptions]) -> Self:
        """Copies an H×W or H×W×1 to 4 array of uint8, uint16 or floats, with row 0 on top."""
        rgba = images.convert_to_rgba(pixels, name)
        return cls(name, _ImageCache(rgba), **sampling)

    @classmethod
    def from_bytes(cls, data: bytes, name: str, **sampling: Unpack[SamplerOptions]) -> Self:
        """Validates the header of an image file's contents. The pixels are decoded on first use."""
        return cls(name, _ImageCache(images.open_image(bytes(data), name)), **sampling)

    @classmethod
    def from_file(cls, path: str | PathLike[str], **sampling: Unpack[SamplerOptions]) -> Self:
        file = path if isinstance(path, Path) else Path(path)  # a subclass may read from an archive
        return cls.from_bytes(images.read_image_bytes(file), str(path), **sampling)

    @property
    def pixels(self) -> Pixels:
        """H×W×4 as stored, read-only, with row 0 on top."""
        return self._image.get_pixels()

    @property
    def is_trilinear(self) -> bool:
        return self.magnify == self.minify == self.mipmaps == "linear"

    @property
    def is_cutout(self) -> bool:
        return self.cutoff is not None

    def with_sampling(self, **sampling: Unpack[SamplerOptions]) -> Self:
        """Returns a texture with the same pixels and other sampler state."""
        return replace(self, **sampling)

    def undecoded(self) -> Self:
        """Returns the same texture without sRGB decoding, for the gamma color space."""
        return self.with_sampling(srgb=False) if self.srgb else self

    def as_coverage(self) -> Self:
        """Returns a texture that weights colour by alpha, so that transparent texels contribute none."""
        return replace(self, coverage=True)

    def pad_charts(self) -> Self:
        """Returns a texture in which the texels outside `charts` repeat the nearest ones inside."""
        return self if self.charts is None else replace(self, is_padded=True)

    def to_kernel_input(self) -> Sampler:
        """Returns the sampler. The first call decodes the image and builds its mip levels. Thread-safe."""
        pixels = self.pixels
        level_count = count_mip_levels(pixels) if self.mipmaps else 1
        key = _ChainKey(self.srgb, self.wrap, level_count, self.charts if self.is_padded else None)
        mip_chains = self._image.get_mip_chains(key, self.cutoff)
        size = np.array(pixels.shape[1::-1], np.int32)
        return Sampler(
            *mip_chains,
            size=size,
            max_level=level_count - 1.0,
            wrap=self.wrap,
            magnify=self.magnify,
            minify=self.minify,
            mipmaps=self.mipmaps,
            coverage=self.coverage,
            anisotropic=self.anisotropic and self.is_trilinear,
            is_cutout=self.is_cutout,
        )

    def compute_level(self, uv_dx: Array, uv_dy: Array) -> Array:
        """Returns the fractional mip level that `sample` reads."""
        return self.to_kernel_input().compute_level(uv_dx, uv_dy)

    def sample(self, uv: Array, uv_dx: Array | None = None, uv_dy: Array | None = None) -> Array:
        """Returns RGBA at `uv`, filtered by its screen-space derivatives, which default to `ddx` and `ddy`."""
        return self.to_kernel_input().sample(uv, uv_dx, uv_dy)

    def sample_level(self, uv: Array, level: Array) -> Array:
        """Returns RGBA at `uv` in mip level `level`, which may be fractional. Level 0 is the full image."""
        return self.to_kernel_input().sample_level(uv, level)
