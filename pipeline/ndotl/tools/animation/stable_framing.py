"""Camera framing that stays constant while the scene or the camera is animated."""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ndotl.document.models import CameraConfig, Document
from ndotl.scene.support_mapping import PointCloudSupport
from ndotl.scene.view import SceneBounds, View

Pose = NDArray[np.float64]  # a camera's `matrix`

# Support points in these directions approximate a sphere to about 2%, well within the framing's margin.
_DIRECTIONS = np.array([steps for steps in product(range(-2, 3), repeat=3) if np.gcd.reduce(steps) == 1], float)


def is_auto_framed(camera: CameraConfig) -> bool:
    """Whether the camera's position is computed from the scene's bounds."""
    placements = (
        camera.position,
        camera.matrix,
        camera.distance,
        camera.from_model,
        camera.opencv and (camera.opencv.R or camera.opencv.t),
    )
    return all(placement is None for placement in placements)


def has_fitted_ground(document: Document) -> bool:
    """Whether there is a ground whose height is computed from the scene's bounds."""
    ground = document.scene.ground or document.studio.ground
    return ground.opacity > 0 and ground.height is None


def merge_extents(extents: Iterable[SceneBounds]) -> SceneBounds:
    """Return the union of `extents`, or exactly the first if they are all equal."""
    first = next(extents := iter(extents))
    first = SceneBounds(first.low, first.high, first.points.copy())  # the renderer reuses them for its next frame
    support_points = [
        _compute_support_points(extent)
        for extent in extents
        if not np.array_equal(extent.points, first.points, equal_nan=True)
    ]
    if not support_points or not len(points := np.vstack([_compute_support_points(first), *support_points])):
        return first
    return SceneBounds.from_points(points)


def get_camera_pose(view: View, unity: bool) -> Pose:
    pose = np.eye(4)
    pose[:3] = np.transpose([view.right, view.up, np.negative(view.back) if unity else view.back, view.eye])
    return pose


def get_lens_overrides(view: View) -> dict[str, float]:
    """Return the keys that preserve the projection of `view` when its camera gets an explicit `matrix`."""
    if view.is_calibrated:
        return {}
    height = view.height / view.fy
    return {"orthographic": height} if view.orthographic else {"fov": round(math.degrees(2 * math.atan(height / 2)), 9)}


def compute_target_depth(target: NDArray[np.float64], pose: Pose) -> float:
    """Return the depth of `target` along the camera's axis. In Unity's coordinates, it is negative in front."""
    return float((pose[:3, 3] - target) @ pose[:3, 2])


def dolly_to_depth(pose: Pose, target: NDArray[np.float64], depth: float) -> Pose:
    dollied = pose.copy()
    dollied[:3, 3] += (depth - compute_target_depth(target, pose)) * pose[:3, 2]
    return dollied


def _compute_support_points(extent: SceneBounds) -> NDArray[np.floating]:
    points = extent.points[np.isfinite(extent.points).all(axis=1)]
    return np.array(list(map(PointCloudSupport(points).find_support_point, _DIRECTIONS))) if len(points) else points
