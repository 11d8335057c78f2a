"""Projects world-space points to a frame's pixels, through any of the camera models."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.ir import Array
from ndotl.scene.lens_models import compute_tilt_homography
from ndotl.scene.view import View
from ndotl.shading import dot, length, vector


@dataclass(frozen=True, eq=False)
class LensProjection:
    model: str  # a View's, or "orthographic"
    eye: Array  # relative to the floating origin
    axes: tuple[Array, ...]  # OpenCV's X, Y and Z
    intrinsics: Array  # fx, fy, skew, cx and cy
    distortion: Array | None  # OpenCV's first 12 terms
    tilt: tuple[Array, ...] | None  # the rows of the sensor's homography

    @classmethod
    def from_view(cls, view: View) -> LensProjection:
        terms = np.array((*(view.distortion or ()), *[0] * 14)[:14])
        axes = np.array([view.right, view.up, view.back]) * [[1], [-1], [-1]]
        return cls(
            "orthographic" if view.orthographic else view.model,
            np.subtract(view.eye, view.origin).astype(np.float32),
            tuple(axes.astype(np.float32)),
            np.array(view.intrinsics, np.float32),
            None if view.distortion is None else terms[:12].astype(np.float32),
            tuple(compute_tilt_homography(*terms[12:]).astype(np.float32)) if terms[12:].any() else None,
        )

    def project_position(self, position: Array) -> Array:
        """Pixel centres are at halves. A point behind a pinhole camera gives NaN."""
        x, y, z = (dot(position - self.eye, axis) for axis in self.axes)
        if self.model == "equirectangular":
            x, y = np.arctan2(x, z), np.arctan2(y, length(vector(x, z)))
        elif self.model == "fisheye":
            x, y = self._apply_fisheye(x, y, z)
        elif self.model == "pinhole":
            depth = np.where(z > 0, z, np.float32(np.nan))
            x, y = self._apply_distortion(x / depth, y / depth)
        fx, fy, skew, cx, cy = _split_components(self.intrinsics, 5)
        return vector(fx * x + skew * y + cx, fy * y + cy)

    def _apply_fisheye(self, x: Array, y: Array, z: Array) -> tuple[Array, Array]:
        k1, k2, k3, k4 = _split_components(self.distortion, 4)
        radius = length(vector(x, y))
        angle = np.arctan2(radius, z)
        a2 = angle * angle
        scale = angle * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4)))) / np.maximum(radius, 1e-30)
        return x * scale, y * scale

    def _apply_distortion(self, x: Array, y: Array) -> tuple[Array, Array]:
        if self.distortion is None:
            return x, y
        k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = _split_components(self.distortion, 12)
        r2 = x * x + y * y
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        x, y = (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + s2 * r2),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + s4 * r2),
        )
        if self.tilt is None:
            return x, y
        x, y, w = (dot(vector(x, y, 1), row) for row in self.tilt)
        return x / w, y / w


def _split_components(values: Any, count: int) -> list[Array]:
    return [values[index : index + 1] for index in range(count)]
