"""A render target as a texture for a later pass."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ndotl.ir import Array, take
from ndotl.shading import lerp, vector

_SUBTEXELS = 256  # as on a GPU; a texel's centre then gives exactly that texel


@dataclass(frozen=True, eq=False)
class RenderTexture:
    """UV (0, 0) is its bottom left, and its edges are clamped."""

    texels: Any  # (height · width, components), top row first
    size: Array  # width and height, as floats
    filtered: bool  # bilinear for colours; data such as depth and ids must not be blended across edges

    @classmethod
    def from_array(cls, pixels: NDArray[Any], filtered: bool) -> Self:
        """From an H×W×components array of float32 or int32, which is not copied."""
        height, width, components = pixels.shape
        return cls(pixels.reshape(-1, components), np.array([width, height], np.float32), filtered)

    @property
    def texel_size(self) -> Array:
        """The step in UV from one texel to the next."""
        return 1 / self.size

    def sample(self, uv: Array) -> Array:
        position = vector(uv[..., :1], 1 - uv[..., 1:]) * self.size
        if not self.filtered:
            return self.load(position)
        position = np.rint((position - 0.5) * _SUBTEXELS) * (1 / _SUBTEXELS)
        first = np.floor(position)
        fraction = position - first
        top, bottom = (
            _interpolate(self.load(first + vector(0, row)), self.load(first + vector(1, row)), fraction[..., :1])
            for row in (0, 1)
        )
        return _interpolate(top, bottom, fraction[..., 1:])

    def load(self, position: Array) -> Array:
        """The unfiltered texel that contains `position`, in texels from the top left, as `pixel.position` is."""
        index = np.minimum(np.where(position > 0, position, 0), self.size - 1).astype(np.int32)  # a NaN reads texel 0
        return take(self.texels, index[..., 1:] * self.size[:1].astype(np.int32) + index[..., :1])


def _interpolate(a: Array, b: Array, fraction: Array) -> Array:
    """`lerp`, except that a NaN or an infinity in `b` has no effect where its weight is 0."""
    return np.where(fraction == 0, a, lerp(a, b, fraction))
