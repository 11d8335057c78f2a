"""What a `shadow_map` stage is given and returns, and the ray that a `shadow` stage traces."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ndotl.ir import Array

_PARALLEL = 1e-9  # the sine of the angle


@dataclass(frozen=True, eq=False)
class ShadowScene:
    """The M meshes that are drawn, after their vertex stages and in the same space as the lights."""

    bounds: NDArray[np.float64]  # (2, 3) the lowest and highest corner of the whole scene's box
    boxes: NDArray[np.float64]  # (M, 2, 3) those of each mesh's
    casts_shadows: NDArray[np.bool_]  # (M,)
    culls_back_faces: NDArray[np.bool_]  # (M,)
    # From a mesh's index and an optional step, its (T, 3, 3); (b − a) × (c − a) points to the front.
    get_triangles: Callable[..., NDArray[np.float64]]
    triangle_counts: NDArray[np.int64]  # (M,)


class ShadowView(NamedTuple):
    """A square depth map."""

    eye: ArrayLike
    forward: ArrayLike
    half_width: float  # in scene units if `orthographic`; otherwise the tangent of half the field of view
    near: float
    far: float
    resolution: int  # texels on a side, with a border of 8 outside `half_width` for filters
    orthographic: bool = False

    @staticmethod
    def compute_axes(forward: ArrayLike) -> NDArray[np.float64]:
        """The rows right, up and back of a view along `forward`. Up is nearest to +Y, or along Z if `forward` is Y."""
        back = -np.asarray(forward, float) / np.linalg.norm(np.asarray(forward, float))
        right = np.cross((0, 1, 0), back)
        if np.linalg.norm(right) <= _PARALLEL:
            right = np.cross((0, 0, -np.sign(back[1])), back)
        right = right / np.linalg.norm(right)
        return np.array([right, np.cross(back, right), back])


class ShadowCube(NamedTuple):
    """Six depth maps that surround a point."""

    eye: ArrayLike
    near: float
    far: float
    resolution: int  # of each face


class ShadowRay(NamedTuple):
    """From each point of a surface to the centre of a light."""

    origin: Array  # already offset from the surface
    direction: Array  # unit
    distance: Array  # infinite for a directional light
    normal: Array  # the shading normal, on the side of `origin`
    sin_angle: Array  # the sine of the light's angular radius, seen from `origin`
    has_size: bool  # False if `sin_angle` is 0 for the whole batch
