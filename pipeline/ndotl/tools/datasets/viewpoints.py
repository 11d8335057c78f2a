"""The directions from which a model is viewed."""

import math
import zlib
from typing import Literal

import numpy as np

from ndotl.errors import Error
from ndotl.scene.view import View

Layout = Literal["sphere", "ring", "random"]

_GOLDEN_ANGLE = 180 * (3 - math.sqrt(5))
_RING_ELEVATION = 30.0


def resolve_elevation_range(layout: Layout, elevation: float | tuple[float, float] | None) -> tuple[float, float]:
    if elevation is None:
        return (_RING_ELEVATION, _RING_ELEVATION) if layout == "ring" else (-90.0, 90.0)
    angles = np.ravel(elevation).astype(float).tolist()
    if len(angles) not in (1, 2) or not -90 <= angles[0] <= angles[-1] <= 90:
        raise Error(f"elevation must be an angle, or a minimum and a maximum, from -90 to 90, not {elevation}")
    if layout == "ring" and angles[0] != angles[-1]:
        raise Error(f"a ring has one elevation, not the range {elevation}")
    return angles[0], angles[-1]


def compute_viewpoints(
    layout: Layout, count: int, elevation_range: tuple[float, float], seed: int, model_name: str
) -> list[list[float]]:
    """Each view's azimuth and elevation, evenly spread by area. Random views depend on no other model or view."""
    indices = np.arange(count)
    azimuths, heights = indices * _GOLDEN_ANGLE % 360, 1 - (indices + 0.5) / count  # a Fibonacci lattice
    if layout == "ring":
        azimuths = indices * 360 / count
    elif layout == "random":
        generator = np.random.default_rng([seed, zlib.crc32(model_name.encode(errors="replace"))])
        azimuths, heights = (generator.random((count, 2)) * [360, 1]).T
    low, high = np.sin(np.radians(elevation_range))
    sines = low + (high - low) * heights
    elevations = np.arcsin(sines)
    elevations = np.degrees(elevations)
    angles: list[list[float]] = np.column_stack([azimuths, elevations]).round(9).tolist()
    return angles


def compute_fitting_distance(view: View, radius: float) -> float:
    """The distance from which a sphere of `radius` on the axis of `view` touches the nearest side of its image."""
    if view.orthographic or view.model == "equirectangular":
        return 2 * radius
    half_width, half_height = min(view.cx, view.width - view.cx), min(view.cy, view.height - view.cy)
    if min(half_width, half_height) <= 0:
        raise Error("the camera's principal point is outside the image: match output.size to K, or give a distance")
    return radius / math.sin(math.atan(min(half_width / abs(view.fx), half_height / abs(view.fy))))
