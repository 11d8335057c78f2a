"""Attribute conversions and derived properties that pyrender's classes share."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

type Doubles = NDArray[np.float64]
type Floats = NDArray[np.float32]
type Converters = Mapping[str, Callable[[Any], Any]]


class ConvertedAttributes:
    """Passes each value that is assigned to a name in `_converters` through its function."""

    _converters: ClassVar[Converters] = {}

    def __setattr__(self, name: str, value: Any) -> None:
        convert = self._converters.get(name)
        try:
            super().__setattr__(name, convert(value) if convert else value)
        except ValueError as error:
            raise ValueError(f"{type(self).__name__}.{name}: {error}") from None


class Bounded:
    @property
    def bounds(self) -> Doubles:
        """(2, 3) minimum and maximum."""
        raise NotImplementedError

    @property
    def centroid(self) -> Doubles:
        return self.bounds.mean(axis=0)

    @property
    def extents(self) -> Doubles:
        return np.ptp(self.bounds, axis=0)

    @property
    def scale(self) -> float:
        """The length of the bounding box's diagonal."""
        return float(np.linalg.norm(self.extents))


def compute_bounds(point_sets: list[Doubles]) -> Doubles:
    points = np.concatenate(point_sets) if point_sets else np.zeros((1, 3))
    return np.array([points.min(axis=0), points.max(axis=0)])


def convert_colors(values: Any, width: int) -> Floats:
    """Integers run to 255 and floats to 1. The last axis is cut to `width`, or padded with ones."""
    colors = np.asarray(values)
    if colors.dtype.kind not in "iuf":
        raise ValueError(f"expected numbers, got {values!r}")
    result = np.ones((*colors.shape[:-1], width), np.float32)
    colors = colors[..., :width] if colors.ndim else colors
    result[..., : colors.shape[-1] if colors.ndim else width] = colors
    if colors.dtype.kind != "f":
        result[..., : colors.shape[-1] if colors.ndim else width] /= 255
    return result


def make_color_converter(width: int, default: float) -> Callable[[Any], Floats]:
    def convert_color(value: Any) -> Floats:
        color = convert_colors(np.squeeze(default if value is None else value), width)
        if color.ndim != 1:
            raise ValueError(f"expected one colour, got the shape {np.shape(value)}")
        return color

    return convert_color


def make_fraction_converter(default: float) -> Callable[[Any], float]:
    def convert_fraction(value: Any) -> float:
        if value is not None and not 0 <= value <= 1:
            raise ValueError(f"expected a number from 0 to 1, got {value}")
        return default if value is None else float(value)

    return convert_fraction
