"""Presents a ray's hit to the stages as a fragment, seen by an orthographic camera that looks along the ray."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np

from ndotl.ir import Array
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.triangle import GeometryBuffers, Hit, Triangle
from ndotl.shading import build_basis, vector
from ndotl.shading.rays import TAG_SHIFT


class _RayProjection(NamedTuple):
    eye: Array
    forward: Array


@dataclass(frozen=True, eq=False)
class RayCamera:
    """The part of `CameraUniforms` that a `Hit` reads, with values for each lane."""

    frame_camera: CameraUniforms
    projection: _RayProjection
    pixel: Array  # that the ray stands for
    footprint: Array  # the width of that pixel at the hit
    orthographic = True

    def get_frame_parameters(self) -> Any:
        return self.frame_camera.get_frame_parameters()

    def unproject_offset(self, pixels: Array) -> Array:
        right, down = build_basis(self.projection.forward)
        return (pixels[..., :1] * right + pixels[..., 1:] * down) * self.footprint

    def generate_ray(self, pixel: Array) -> tuple[Array | None, Array]:
        return None if pixel is self.pixel else self.unproject_offset(pixel - self.pixel), self.projection.forward


class SecondaryHit(Hit):
    def __init__(self, triangle: Triangle, camera: RayCamera, path: Array | None) -> None:
        super().__init__(triangle, cast(CameraUniforms, camera), camera.pixel)
        self._ray_camera, self.path = camera, path

    def tile(self, count: int) -> Hit:
        camera = self._ray_camera
        arrays = self.triangle.index, camera.pixel, camera.footprint, *camera.projection
        index, pixel, footprint, eye, forward = (np.tile(array, (count, 1)) for array in arrays)
        camera = replace(camera, projection=_RayProjection(eye, forward), pixel=pixel, footprint=footprint)
        return SecondaryHit(
            Triangle(self.triangle.buffers, index),
            camera,
            None if self.path is None else np.tile(self.path, (count, 1)),
        )


def create_secondary_hit(
    camera: CameraUniforms,
    buffers: GeometryBuffers,
    origin: Array,
    direction: Array,
    tag: Array,
    pixel: Array | None = None,
    footprint: Array | None = None,
    path: Array | None = None,
) -> SecondaryHit:
    """Without a `footprint`, maps are sampled at their finest level. `path` is a packed `PathState`."""
    zero = (tag & 0).astype(np.float32)
    pixel, footprint = vector(zero, zero) if pixel is None else pixel, zero if footprint is None else footprint
    ray_camera = RayCamera(camera, _RayProjection(origin, direction), pixel, footprint)
    return SecondaryHit(Triangle(buffers, tag >> TAG_SHIFT), ray_camera, path)
