"""The camera's uniforms, and the rays and projections derived from them."""

from array import array
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ndotl.ir import Array, take
from ndotl.raster.projection import Projection
from ndotl.scene.view import View
from ndotl.shading import dot, length, vector
from ndotl.stages.uniforms import FrameParameters

_MAX_SKY_DISTANCE = 64  # in multiples of `far`
_MIN_CLIP_NEAR = 1e-3  # of `far`; on a nearer plane, float32 could not hold a screen-space quad's world positions


@dataclass(frozen=True, eq=False)
class FaceUniforms:
    """Relates one face of a fisheye or a panorama to the frame's camera."""

    axes: Array  # that camera's right, up and back vectors
    first_cell: Array  # in the tables that hold every face's cells
    is_radial: bool  # its depth is the distance from the eye


@dataclass(frozen=True, eq=False)
class CameraUniforms:
    parameters: Array  # the projection's, then those that the properties below read
    orthographic: bool
    jitter: Any = None  # (H·W, 2): how far a lens moves each pixel's sample from its centre
    face: FaceUniforms | None = None

    @classmethod
    def from_view(
        cls,
        view: View,
        jitter: Any = None,
        time: float = 0,
        widen_planes: bool = False,
        face: FaceUniforms | None = None,
    ) -> CameraUniforms:
        """`widen_planes` is for clip positions and depth outputs, which the planes were not fitted to."""
        (rx, ry, rz), (ux, uy, uz) = view.right, view.up
        scale_x, scale_y, shear = 1 / view.fx, -1 / view.fy, -view.skew / (view.fx * view.fy)
        values = Projection.pack_view(_widen_planes(view) if widen_planes else view)
        near = view.near
        if view.fitted_planes[0] and not view.orthographic:
            near = max(near, _MIN_CLIP_NEAR * view.far)
        values += (
            *(view.cx, view.cy, view.width, view.height),
            *(rx * scale_x, ry * scale_x, rz * scale_x),
            *(ux * scale_y + rx * shear, uy * scale_y + ry * shear, uz * scale_y + rz * shear),
            *(rx, ry, rz, ux, uy, uz),
            *view.origin,
            *(time, view.fx, view.fy, view.skew, near, view.far),
        )
        # A framed eye or far plane may overflow float32, for which `array` gives infinity without NumPy's warning.
        return cls(np.frombuffer(array("f", values), np.float32), view.orthographic, jitter, face)

    @property
    def projection(self) -> Projection:
        return Projection.from_array(self.parameters)

    @property
    def origin(self) -> Array:
        """The floating origin, which every other position is relative to."""
        return self.parameters[36:39]

    @property
    def axes(self) -> tuple[Array, Array, Array]:
        """The frame's camera's X, Y and Z in the world: it looks along −Z, or along +Z in Unity's coordinates."""
        values = self.parameters[30:36] if self.face is None else self.face.axes
        right, up = values[:3], values[3:6]
        return right, up, np.cross(right, up)

    def get_frame_parameters(self) -> FrameParameters:
        values, projection = self.parameters, self.projection
        return FrameParameters(
            time=values[39:40],
            eye=projection.eye,
            right=values[30:33],
            up=values[33:36],
            forward=projection.forward,
            focal_length=values[40:42],
            skew=values[42:43],
            principal_point=values[20:22],
            screen_size=values[22:24],
            near=values[43:44],
            far=values[44:45],
            orthographic=self.orthographic,
        )

    def unproject_clip_position(self, clip: Array) -> tuple[Array, Array]:
        """The world-space point with a clip position's pixel and depth, and 1 over its homogeneous coordinate.

        Scaling world-space barycentrics by the latter gives the clip-space ones, whatever a shader did to z and w.
        """
        frame, z, w = self.get_frame_parameters(), clip[..., 2:3], clip[..., 3:]
        pixel_times_w = (clip[..., :2] * vector(1, -1) + w) * (0.5 * frame.screen_size)
        lateral = self.unproject_offset(pixel_times_w - frame.principal_point * w)
        if self.orthographic:
            depth, homogeneous = frame.far * w - z * (frame.far - frame.near), w
        else:
            depth, homogeneous = w, (z * (frame.far / frame.near - 1) + w) / frame.far
            # A skybox's vertex beside or behind the eye has no point on the far plane, so it takes a distant one.
            is_on_sky = (z == 0) | ((w <= 0) & (homogeneous <= 0))
            minimum = np.max(np.abs(clip), axis=-1, keepdims=True) / (_MAX_SKY_DISTANCE * frame.far)
            homogeneous = np.where(is_on_sky, np.maximum(homogeneous, minimum), homogeneous)
        scale = 1 / np.where(homogeneous > 0, homogeneous, np.nan)
        return frame.eye + (lateral + frame.forward * depth) * scale, scale

    def get_pixel_index(self, grid: Array) -> Array:
        """A pixel's index in a row-major table."""
        pixel = grid.astype(np.int32)
        return pixel[..., 1:] * self.parameters[22].astype(np.int32) + pixel[..., :1]

    def get_cell_index(self, grid: Array) -> Array:
        """A pixel's index in a table that holds the grids of all of a lens's faces."""
        index = self.get_pixel_index(grid)
        return index if self.face is None else index + self.face.first_cell

    def to_frame_depth(self, depth: Array, pixel: Array) -> Array:
        """Converts a `depth` along this face's axis to the frame's camera's."""
        if self.face is None:
            return depth
        _, direction = self.generate_ray(pixel)
        return depth * (length(direction) if self.face.is_radial else -dot(direction, self.face.axes[6:9]))

    def get_sample_position(self, grid: Array) -> Array:
        """A position on the pixel grid, plus its pixel's lens jitter."""
        return grid if self.jitter is None else grid + take(self.jitter, self.get_pixel_index(grid))

    def unproject_offset(self, pixels: Array) -> Array:
        """Converts a screen-space offset in `pixels` to a world-space offset at depth 1."""
        return pixels[..., :1] * self.parameters[24:27] + pixels[..., 1:] * self.parameters[27:30]

    def project_offset(self, offset: Array) -> Array:
        """The pixel of a world-space `offset` from the eye. In perspective, one behind it is far off the screen."""
        frame = self.get_frame_parameters()
        lateral = vector(dot(offset, frame.right), -dot(offset, frame.up))
        if not self.orthographic:
            lateral = lateral / np.maximum(dot(offset, frame.forward), 1e-3 * length(offset))
        return frame.principal_point + lateral * frame.focal_length + vector(lateral[..., 1:] * frame.skew, 0)

    def generate_ray(self, pixel: Array) -> tuple[Array | None, Array]:
        """The ray's origin relative to the eye (None in perspective), and its direction, whose depth is 1."""
        lateral = self.unproject_offset(pixel - self.parameters[20:22])
        return (lateral, self.projection.forward) if self.orthographic else (None, self.projection.forward + lateral)


def _widen_planes(view: View) -> View:
    """Fitted planes move far out. Given ones move by a rounding error, so that z = 0 and z = w are inside."""
    depth_range = view.far - view.near
    near = view.near - 1e-5 * abs(view.near)
    if view.fitted_planes[0]:
        near = view.near - 1e3 * depth_range if view.orthographic else min(view.near, 1e-6 * view.far)
    return view._replace(near=near, far=view.far + (1e3 if view.fitted_planes[1] else 1e-5) * depth_range)


@lru_cache(maxsize=1)
def get_placeholder_camera(time: float = 0) -> CameraUniforms:
    """A distant camera on +Z, for the bounds of vertex stages that read the camera before it is known."""
    view = View((0, 0, 1e4), (1, 0, 0), (0, 1, 0), (0, 0, 1), 1e6, 1e6, 0, 256, 256, 1, 2e4, 512, 512)
    return CameraUniforms.from_view(view, time=time)
