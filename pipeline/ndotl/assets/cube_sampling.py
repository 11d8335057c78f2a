"""Seamless cube map lookups, on real and symbolic arrays alike. Faces are in the order +X, −X, +Y, −Y, +Z, −Z."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.sampling import (
    blend_mip_levels,
    compute_lod,
    compute_mip_offset,
    compute_mip_size,
    sample_bilinear,
)
from ndotl.ir import Array
from ndotl.ir.derivatives import has_derivatives
from ndotl.shading import ddx, ddy, vector

# Each face's directions of growing u, of growing v, and of its center. As in OpenGL and Direct3D, v = 1 is the top row.
_FACE_AXES = np.array(
    [
        [[0, 0, -1], [0, 1, 0], [1, 0, 0]],
        [[0, 0, 1], [0, 1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
        [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        [[-1, 0, 0], [0, 1, 0], [0, 0, -1]],
    ],
    np.float32,
)
_MIN_MAJOR = 1e-30


def compute_face_direction(face: int, uv: Array) -> Array:
    """Returns the direction, not normalized, of `uv` on `face`."""
    return vector(2 * uv - 1, 1.0) @ _FACE_AXES[face]


class CubeProjection:
    """The `face` index and the `uv` of a direction. A tie between axes goes to Z, then to Y."""

    def __init__(self, direction: Array) -> None:
        direction = np.where(np.abs(direction) < np.inf, direction, 0.0).astype(np.float32)
        x, y, z = (np.abs(direction[..., axis : axis + 1]) for axis in range(3))
        self._is_z, self._is_y = z >= np.maximum(x, y), (y >= x) & (y > z)
        is_negative = self._get_major(direction) < 0
        self._sign = np.where(is_negative, np.float32(-1), np.float32(1))
        self.face = (np.where(self._is_z, 4, np.where(self._is_y, 2, 0)) + is_negative).astype(np.int32)
        minor, major = self._transform(direction)
        self._major = np.maximum(major, _MIN_MAJOR)
        self._position = minor / self._major
        self.uv = 0.5 * self._position + 0.5

    def differentiate_uv(self, direction_derivative: Array) -> Array:
        """Returns the derivative of `uv` by the quotient rule, which unlike a difference of UVs holds across faces."""
        minor, major = self._transform(direction_derivative)
        with np.errstate(over="ignore", invalid="ignore"):
            return (minor - self._position * major) * (0.5 / self._major)

    def _get_major(self, value: Array) -> Array:
        return np.where(self._is_z, value[..., 2:3], np.where(self._is_y, value[..., 1:2], value[..., 0:1]))

    def _transform(self, value: Array) -> tuple[Array, Array]:
        """Returns the components of `value` along the face's u and v axes, and along its center's direction."""
        x, y, z = value[..., 0:1], value[..., 1:2], value[..., 2:3]
        along_u = np.where(self._is_y, x, np.where(self._is_z, x, -z) * self._sign)
        along_v = np.where(self._is_y, -z * self._sign, y)
        return vector(along_u, along_v), self._get_major(value) * self._sign


@dataclass(frozen=True, eq=False)
class CubeSampler:
    """A cube map as a kernel input. Its size is a run-time value, so another image needs no new kernel."""

    texels: Array  # RGBA rows: each face's mip chain, whose borders hold the adjacent faces' texels
    size: NDArray[np.int32]  # a face's width and height
    face_stride: NDArray[np.int32]  # (1,): rows of `texels` per face
    max_level: float

    def sample(self, direction: Array, direction_dx: Array | None = None, direction_dy: Array | None = None) -> Array:
        """Returns RGBA in `direction`, filtered by its screen-space derivatives, which default to `ddx` and `ddy`."""
        if direction_dx is None or direction_dy is None:
            if not has_derivatives():
                return self.sample_level(direction, 0.0)
            direction_dx, direction_dy = ddx(direction), ddy(direction)
        projection = CubeProjection(direction)
        uv_dx, uv_dy = projection.differentiate_uv(direction_dx), projection.differentiate_uv(direction_dy)
        return self._sample_trilinear(projection, compute_lod(self.size, uv_dx, uv_dy))

    def sample_level(self, direction: Array, level: Array) -> Array:
        """Returns RGBA in `direction` at mip level `level`, which may be fractional and is clamped."""
        level = vector(level).astype(np.float32)
        return self._sample_trilinear(CubeProjection(direction), np.where(level > 0, level, 0.0))

    def _sample_trilinear(self, projection: CubeProjection, lod: Array) -> Array:
        face_offset = projection.face * self.face_stride

        def sample_mip_level(level: Array) -> Array:
            offset = face_offset + compute_mip_offset(self.size, level)
            return sample_bilinear(self.texels, offset, compute_mip_size(self.size, level), projection.uv)

        rgba = blend_mip_levels(sample_mip_level, np.minimum(lod, self.max_level))
        return rgba * (1 / 65535) if self.texels.dtype == np.uint16 else rgba
