"""A fully resolved camera, and the scene bounds that it is fitted to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, float, float]
CameraModel = Literal["pinhole", "fisheye", "equirectangular"]

ORIGIN: Vector = (0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class SceneBounds:
    """The scene's bounds after its vertex stages. An empty scene has no points and a box of size 0."""

    low: Vector
    high: Vector
    points: NDArray[np.floating]  # (V, 3); some may not be finite, and the box ignores those
    find_inliers: Callable[[], SceneBounds | None] = lambda: None  # returns None if there are no outliers

    @classmethod
    def from_points(cls, points: NDArray[np.floating]) -> SceneBounds:
        """`points` are finite, and there is at least one."""
        return cls(tuple(points.min(axis=0).tolist()), tuple(points.max(axis=0).tolist()), points)

    def exclude_outliers(self) -> SceneBounds:
        """The bounds that a camera frames."""
        return self.find_inliers() or self


class View(NamedTuple):
    """With X, Y and Z the distances from `eye` along `right`, `-up` and `-back`, a point projects to

    x = cx + (fx·X + skew·Y) / Z and y = cy + fy·Y / Z, without the division if `orthographic`.
    Pixel centres are at halves. Every number is finite, and `near` < `far`; `near` > 0 unless `orthographic`.
    """

    eye: Vector
    right: Vector  # the three axes are orthonormal, and left-handed in Unity's coordinates
    up: Vector
    back: Vector
    fx: float
    fy: float
    skew: float
    cx: float
    cy: float
    near: float
    far: float
    width: int
    height: int
    orthographic: bool = False
    distortion: tuple[float, ...] | None = None  # OpenCV's terms; None unless a lens bends the rays
    is_calibrated: bool = False  # a field of view or a height does not describe its projection
    fitted_planes: tuple[bool, bool] = (False, False)  # whether `near` and `far` were fitted to the scene
    origin: Vector = ORIGIN  # the floating origin; `eye` is not relative to it
    model: CameraModel = "pinhole"  # the others put angles in place of X / Z and Y / Z

    @property
    def intrinsics(self) -> tuple[float, float, float, float, float]:
        return self.fx, self.fy, self.skew, self.cx, self.cy
