"""An object's masks, boxes and visibility in one frame."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

type Mask = NDArray[np.bool_]
type Box = tuple[int, int, int, int]


class Overlap(NamedTuple):
    in_frame: tuple[slice, ...]
    in_mask: tuple[slice, ...]


class CroppedMask(NamedTuple):
    left: int
    top: int
    pixels: Mask

    @property
    def box(self) -> Box | None:
        rows, columns = (np.flatnonzero(self.pixels.any(axis=axis)).tolist() for axis in (1, 0))
        if not rows:
            return None
        return self.left + columns[0], self.top + rows[0], columns[-1] - columns[0] + 1, rows[-1] - rows[0] + 1

    def slice_frame(self, size: tuple[int, int]) -> Overlap:
        """Its overlap with a frame of this width and height."""
        start = np.array([self.top, self.left])
        low, high = (np.clip(corner, 0, size[::-1]) for corner in (start, start + self.pixels.shape))
        first = np.maximum(low - start, 0)
        in_frame = map(slice, low, high, strict=True)
        return Overlap(tuple(in_frame), tuple(map(slice, first, first + high - low, strict=True)))

    def paste_into_frame(self, size: tuple[int, int]) -> Mask:
        mask, overlap = np.zeros(size[::-1], bool), self.slice_frame(size)
        mask[overlap.in_frame] = self.pixels[overlap.in_mask]
        return mask


@dataclass(frozen=True, eq=False)
class ObjectAnnotation:
    """Amodal values are those of the object drawn alone. Its box and count extend one frame size past each edge."""

    id: int
    _size: tuple[int, int] = field(repr=False)
    _visible: CroppedMask = field(repr=False)
    _amodal: CroppedMask = field(repr=False)

    @property
    def visible_mask(self) -> Mask:
        """H×W."""
        return self._visible.paste_into_frame(self._size)

    @property
    def amodal_mask(self) -> Mask:
        """H×W."""
        return self._amodal.paste_into_frame(self._size)

    @property
    def visible_box(self) -> Box | None:
        """The left column, top row, width and height, or None if it has no pixels."""
        return self._visible.box

    @property
    def amodal_box(self) -> Box | None:
        return self._amodal.box

    @property
    def visible_pixel_count(self) -> int:
        return int(np.count_nonzero(self._visible.pixels))

    @property
    def amodal_pixel_count(self) -> int:
        return int(np.count_nonzero(self._amodal.pixels))

    @property
    def visible_fraction(self) -> float:
        """0 if it has no pixels."""
        return self.visible_pixel_count / max(self.amodal_pixel_count, 1)
