"""The per-channel difference between two frames, as statistics and as a heatmap."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ndotl.errors import Error, escape_control_characters

# A pixel past the tolerance is interpolated between the first two colours by its error.
MIN_ERROR_COLOR, MAX_ERROR_COLOR, TOLERATED_COLOR = (214, 40, 57), (255, 240, 120), (44, 92, 170)


class IncompatibleFramesError(Error):
    """Two frames differ in size or in their channels."""


@dataclass(frozen=True, eq=False)
class ChannelDifference:
    errors: NDArray[np.float64]  # H×W: each pixel's greatest difference among its components
    rms: float  # over every component

    def compute_statistics(self, tolerance: float) -> dict[str, Any]:
        y, x = np.unravel_index(self.errors.argmax(), self.errors.shape)
        return {
            "differing": int(np.count_nonzero(self.errors)),
            "past_tolerance": int(np.count_nonzero(self.errors > tolerance)),
            "max": float(self.errors[y, x]),
            "max_at": [int(x), int(y)],
            "rms": self.rms,
        }


class FrameDifference:
    """Two frames, channel by channel. They match if at most `outliers` pixels differ by more than `tolerance`."""

    def __init__(
        self, first: Mapping[str, NDArray[Any]], second: Mapping[str, NDArray[Any]], tolerance: float, outliers: int
    ) -> None:
        if not (0 <= tolerance < math.inf and outliers >= 0):
            raise Error(f"expected a finite tolerance >= 0 and outliers >= 0, got {tolerance} and {outliers}")
        _check_compatible(first, second)
        self.tolerance, self.outliers = tolerance, outliers
        self.channels = {name: _compute_difference(name, first[name], second[name]) for name in first}
        self.errors = np.maximum.reduce([channel.errors for channel in self.channels.values()])
        self.past_tolerance = int(np.count_nonzero(self.errors > tolerance))
        self.matches = self.past_tolerance <= outliers
        self._background_image = first.get("image")

    def as_dict(self) -> dict[str, Any]:
        return {
            "matches": self.matches,
            "size": self.errors.shape[::-1],
            "past_tolerance": self.past_tolerance,
            "channels": {name: channel.compute_statistics(self.tolerance) for name, channel in self.channels.items()},
        }

    def __str__(self) -> str:
        lines = []
        for name, statistics in self.as_dict()["channels"].items():
            pixel_count, (x, y) = statistics["differing"], statistics["max_at"]
            percentage = 100 * pixel_count / self.errors.size
            lines.append(
                f"{name}: {pixel_count:,} of {self.errors.size:,} pixels differ ({percentage:.3g}%), "
                f"by at most {statistics['max']:g} at ({x}, {y}); RMS {statistics['rms']:.4g}"
                if pixel_count
                else f"{name}: identical"
            )
        verdict = "match" if self.matches else "no match"
        summary = f"{self.past_tolerance:,} past the tolerance of {self.tolerance:g}, {self.outliers:,} allowed"
        return "\n".join([*map(escape_control_characters, lines), f"{verdict}: {summary}"])

    def render_heatmap(self) -> Image.Image:
        """Return the errors in colour, over a dimmed greyscale copy of the first image."""
        pixels = np.zeros((*self.errors.shape, 3))
        if self._background_image is not None and self._background_image.dtype == np.uint8:
            pixels[:] = 0.25 * np.atleast_3d(self._background_image)[..., :3].mean(axis=-1, keepdims=True)
        exceeds_tolerance = self.errors > self.tolerance
        max_error = self.errors.max(where=np.isfinite(self.errors), initial=0) or 1
        relative_errors = self.errors[exceeds_tolerance] / max_error
        fraction = np.minimum(relative_errors, 1)[:, None]
        pixels[self.errors > 0] = TOLERATED_COLOR
        pixels[exceeds_tolerance] = np.add(MIN_ERROR_COLOR, fraction * np.subtract(MAX_ERROR_COLOR, MIN_ERROR_COLOR))
        return Image.fromarray(np.rint(pixels).astype(np.uint8)).convert("RGBA")


def _check_compatible(first: Mapping[str, NDArray[Any]], second: Mapping[str, NDArray[Any]]) -> None:
    for name, values in (*first.items(), *second.items()):
        if getattr(values, "ndim", 0) not in (2, 3) or not values.size or values.dtype.kind not in "biuf":
            raise Error(f"'{name}' is not a channel: expected an H×W or H×W×N array of numbers")
    if not first or first.keys() != second.keys():
        raise IncompatibleFramesError(f"one has the channels [{', '.join(first)}], and the other [{', '.join(second)}]")
    sizes = dict.fromkeys(f"{array.shape[1]} × {array.shape[0]}" for array in (*first.values(), *second.values()))
    if len(sizes) > 1:
        raise IncompatibleFramesError(f"the sizes differ: {' and '.join(sizes)}")
    for name, values in first.items():
        first_format, second_format = (
            f"{np.atleast_3d(array).shape[2]} × {array.dtype}" for array in (values, second[name])
        )
        if values.shape != second[name].shape or (name == "image" and first_format != second_format):
            raise IncompatibleFramesError(
                f"a pixel of {name} is {first_format} in one, and {second_format} in the other"
            )


def _compute_difference(name: str, first: NDArray[Any], second: NDArray[Any]) -> ChannelDifference:
    first, second = np.atleast_3d(first), np.atleast_3d(second)
    is_equal = (first == second) | (np.isnan(first) & np.isnan(second))
    if name == "image" and first.shape[2] == 4:
        is_equal |= (first[..., 3:] == 0) & (second[..., 3:] == 0)  # editors rewrite the RGB of transparent pixels
    with np.errstate(all="ignore"):
        errors: NDArray[np.float64] = np.subtract(first, second, dtype=np.float64)
        errors = np.abs(errors)
        errors = np.where(is_equal, 0, errors)
        errors[np.isnan(errors)] = np.inf
        return ChannelDifference(errors.max(axis=-1), float(np.sqrt(np.mean(errors * errors))))
