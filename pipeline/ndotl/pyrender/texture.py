"""pyrender's textures and samplers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl.pyrender.constants import GLTF


@dataclass(eq=False)
class Sampler:
    name: str | None = None
    magFilter: int | None = None
    minFilter: int | None = None
    wrapS: int = GLTF.REPEAT
    wrapT: int = GLTF.REPEAT


class Texture:
    """`source` is an array or a Pillow image, of which the texture keeps `source_channels`."""

    def __init__(
        self,
        name: str | None = None,
        sampler: Sampler | None = None,
        source: Any = None,
        source_channels: str | None = None,
        width: int | None = None,
        height: int | None = None,
    ) -> None:
        self.name, self.sampler, self.width, self.height = name, sampler or Sampler(), width, height
        self.source_channels, self.source = source_channels, source

    @property
    def source(self) -> Any:
        return self._source

    @source.setter
    def source(self, image: Any) -> None:
        self._source = None if image is None else _select_channels(image, self.source_channels)


def _select_channels(image: Any, channels: str | None) -> NDArray[np.uint8]:
    if channels not in ("R", "RG", "GB", "RGB", "RGBA"):
        raise ValueError(f"source_channels must be R, RG, GB, RGB or RGBA, got {channels!r}")
    if getattr(image, "mode", "RGB") in ("P", "1", "LA", "CMYK"):
        image = image.convert("RGBA")
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "iuf" or pixels.ndim not in (2, 3):
        raise TypeError(f"a texture's source must be an image or an array of pixels, got {type(image).__name__}")
    pixels = np.atleast_3d(pixels * 255 if pixels.dtype.kind == "f" else pixels)
    channel_count = pixels.shape[2]
    if channel_count == 2 and len(channels) > 2:
        raise ValueError(f"a source with 2 channels cannot give {channels}")
    if channel_count == len(channels) > 1:
        return pixels.astype(np.uint8)
    result = np.full((*pixels.shape[:2], len(channels)), 255, np.uint8)
    for index, letter in enumerate(channels):
        if letter != "A" or channel_count > 3:
            result[..., index] = pixels[..., 0 if channel_count == 1 else "RGBA".index(letter)]
    return result[..., 0] if channels == "R" else result
