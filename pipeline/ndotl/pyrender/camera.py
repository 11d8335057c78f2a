"""pyrender's cameras. A subclass of `Camera` defines `get_projection_matrix`."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ndotl.pyrender.attributes import Doubles
from ndotl.pyrender.constants import DEFAULT_Z_FAR as DEFAULT_Z_FAR
from ndotl.pyrender.constants import DEFAULT_Z_NEAR as DEFAULT_Z_NEAR


class Camera(ABC):
    def __init__(
        self, znear: float = DEFAULT_Z_NEAR, zfar: float | None = DEFAULT_Z_FAR, name: str | None = None
    ) -> None:
        self.znear, self.zfar, self.name = znear, zfar, name

    @abstractmethod
    def get_projection_matrix(self, width: int | None = None, height: int | None = None) -> Doubles:
        """OpenGL's projection matrix for a viewport of this size."""


@dataclass(eq=False)
class PerspectiveCamera(Camera):
    yfov: float  # in radians
    znear: float = DEFAULT_Z_NEAR
    zfar: float | None = None
    aspectRatio: float | None = None
    name: str | None = None

    def get_projection_matrix(self, width: int | None = None, height: int | None = None) -> Doubles:
        aspect_ratio = self.aspectRatio or (width and height and width / height)
        if not aspect_ratio:
            raise ValueError("a PerspectiveCamera without aspectRatio needs the viewport's width and height")
        if not self.yfov > 0:
            raise ValueError(f"yfov must be a positive angle in radians, got {self.yfov}")
        focal_length = 1 / math.tan(self.yfov / 2)
        return _build_perspective(self, focal_length / aspect_ratio, focal_length, 0, 0)


@dataclass(eq=False)
class IntrinsicsCamera(Camera):
    """Pixel centres are at half-integers, unlike OpenCV's."""

    fx: float
    fy: float
    cx: float
    cy: float
    znear: float = DEFAULT_Z_NEAR
    zfar: float | None = DEFAULT_Z_FAR
    name: str | None = None

    def get_projection_matrix(self, width: int | None = None, height: int | None = None) -> Doubles:
        if not (width and height):
            raise ValueError("an IntrinsicsCamera needs the viewport's width and height")
        fx, fy, cx, cy = (2 * float(each) for each in (self.fx, self.fy, self.cx, self.cy))
        return _build_perspective(self, fx / width, fy / height, 1 - cx / width, cy / height - 1)


@dataclass(eq=False)
class OrthographicCamera(Camera):
    """In a viewport, the half-width follows from `ymag` and the aspect ratio, and `xmag` is unused."""

    xmag: float
    ymag: float
    znear: float = DEFAULT_Z_NEAR
    zfar: float = DEFAULT_Z_FAR
    name: str | None = None

    def get_projection_matrix(self, width: int | None = None, height: int | None = None) -> Doubles:
        near, far = float(self.znear), float(self.zfar)
        if not (self.xmag > 0 and self.ymag > 0 and near < far):
            raise ValueError(f"expected xmag > 0, ymag > 0 and znear < zfar, got {self}")
        half_width = self.ymag * width / height if width and height else self.xmag
        matrix = np.diag([1 / half_width, 1 / self.ymag, 2 / (near - far), 1.0])
        matrix[2, 3] = (near + far) / (near - far)
        return matrix


def compute_depth_row(camera: Camera) -> tuple[float, float]:
    """The last two entries of the third row of a perspective projection with the camera's planes."""
    near = float(camera.znear)
    if camera.zfar is None:
        return -1.0, -2 * near
    far = float(camera.zfar)
    if not 0 <= near < far:
        raise ValueError(f"expected 0 <= znear < zfar, got znear={near:g} and zfar={far:g}")
    return (near + far) / (near - far), 2 * near * far / (near - far)


def _build_perspective(camera: Camera, scale_x: float, scale_y: float, shift_x: float, shift_y: float) -> Doubles:
    rows = [scale_x, 0, shift_x, 0], [0, scale_y, shift_y, 0], [0, 0, *compute_depth_row(camera)], [0, 0, -1, 0]
    return np.array(rows, float)
