"""The resources that a data channel requests with `reads`. Each is None in a frame where no channel does."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.ir import Array
from ndotl.programs.ambient_visibility import VisibilityLayer
from ndotl.programs.triangle import GeometryBuffers, Hit, Triangle
from ndotl.shading import interpolate, vector
lazy from ndotl.programs.lens_projection import LensProjection


@dataclass(frozen=True, eq=False)
class MotionUniforms:
    """The scene's second state. Its triangles have the same indices as the frame's."""

    target_buffers: GeometryBuffers
    target_origin: Array
    lens: LensProjection
    target_lens: LensProjection
    period: Array | None  # in pixels, of a panorama's longitude

    def compute_target_position(self, hit: Hit) -> Array:
        """Relative to `target_origin`."""
        return interpolate(Triangle(self.target_buffers, hit.triangle.index).positions, hit.fragment.weights)

    def compute_pixel_motion(self, hit: Hit) -> Array:
        """Both ends are projected alike, so that what is at rest has exactly 0."""
        start = self.lens.project_position(interpolate(hit.triangle.positions, hit.fragment.weights))
        motion = self.target_lens.project_position(self.compute_target_position(hit)) - start
        if self.period is None:
            return motion
        return vector(motion[..., :1] - self.period * np.floor(motion[..., :1] / self.period + 0.5), motion[..., 1:])


@dataclass(frozen=True, eq=False)
class ChannelBindings:
    """What an AovProgram has in place of lighting."""

    visibility: VisibilityLayer | None = None
    labels: Any = None  # (I, 2) each instance's part id and material id
    part_transforms: Any = None  # (I, 12) the rows of each instance's matrix to its model's space
    motion: MotionUniforms | None = None
    textures: None = None
