"""Solves for the camera position that centres the scene and fits it in the view frustum."""

import math
from functools import cached_property

import numpy as np

from ndotl.scene.support_mapping import Doubles, PointCloudSupport, RevolutionSupport, SupportMapping
from ndotl.scene.transforms import Axes
from ndotl.scene.view import SceneBounds, Vector

_CLEARANCE = 0.01  # the minimum distance from the eye to the geometry, as a fraction of the scene's size
_CENTRING_ITERATIONS = 3  # of Newton's method


class FramingGeometry:
    """The view-independent data of framing: the inlier points, their centre and their size."""

    def __init__(self, bounds: SceneBounds) -> None:
        bounds = bounds.exclude_outliers()
        self.centre: Doubles = (np.array(bounds.low) + bounds.high) / 2
        # A single point has size 0, so it gets a size that float32 resolves at its coordinates.
        self.size = math.dist(bounds.low, bounds.high) or max(1.0, math.hypot(*bounds.low))
        points = bounds.points
        if not np.isfinite(points).all():
            points = points[np.isfinite(points).all(axis=1)]
        self._points = points if len(points) else self.centre[None]

    @cached_property
    def static_support(self) -> SupportMapping:
        return PointCloudSupport(self._points)

    def build_revolution_support(self, pivot: Doubles, axis: Doubles) -> SupportMapping:
        return RevolutionSupport(self._points, pivot, axis)


class FramingSolver:
    """Frames a shape for fixed camera `axes`. If `target` is given, it stays at the image centre."""

    def __init__(
        self, geometry: FramingGeometry, shape: SupportMapping, axes: Axes, target: Vector | None = None
    ) -> None:
        self._shape, self._axes, self._size = shape, np.array(axes), geometry.size
        self._origin = geometry.centre if target is None else np.array(target, float)
        self._has_target = target is not None
        self._max_z = self._find_support(0, 0, 1)[1]

    def solve_perspective_eye(self, slope_x: float, slope_y: float) -> Vector:
        """The nearest eye whose frustum contains the shape. The slopes are tangents of its half angles."""
        fit_distances = [self._solve_distance(0, slope_x), self._solve_distance(1, slope_y)]
        min_distance = self._max_z + _CLEARANCE * self._size
        distance = max(*fit_distances, min_distance, _CLEARANCE * self._size if self._has_target else min_distance)
        return self._to_world(
            self._solve_offset(0, slope_x, distance), self._solve_offset(1, slope_y, distance), distance
        )

    def solve_orthographic_eye(self) -> Vector:
        """A centred eye that has the whole shape in front of it."""
        x, y = ((self._find_support(axis, 1, 0)[0] + self._find_support(axis, -1, 0)[0]) / 2 for axis in (0, 1))
        return self._to_world(x, y, self._max_z + self._size)

    def _to_world(self, x: float, y: float, z: float) -> Vector:
        x, y, z = (self._origin + np.array([0, 0, z] if self._has_target else [x, y, z]) @ self._axes).tolist()
        return x, y, z

    def _find_support(self, axis: int, side: float, slope: float) -> tuple[float, float]:
        """The support point of one frustum plane, as its coordinates along `axis` and the back axis."""
        lateral, back = self._axes[axis], self._axes[2]
        point = self._shape.find_support_point(side * lateral + slope * back) - self._origin
        return float(point @ lateral), float(point @ back)

    def _solve_distance(self, axis: int, slope: float) -> float:
        (high, high_z), (low, low_z) = self._find_support(axis, 1, slope), self._find_support(axis, -1, slope)
        high_distance, low_distance = high / slope + high_z, -low / slope + low_z
        return max(high_distance, low_distance) if self._has_target else (high_distance + low_distance) / 2

    def _solve_offset(self, axis: int, slope: float, distance: float) -> float:
        """The eye coordinate on `axis` with equal margins, found by narrowing the frustum to touch both sides."""
        for _ in range(_CENTRING_ITERATIONS):
            (high, high_z), (low, low_z) = self._find_support(axis, 1, slope), self._find_support(axis, -1, slope)
            previous, slope = slope, (high - low) / (2 * distance - high_z - low_z)
            if math.isclose(slope, previous, rel_tol=1e-3):
                break
        return high - slope * (distance - high_z)
