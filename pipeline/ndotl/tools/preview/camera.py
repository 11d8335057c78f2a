"""Converts any camera to orbit parameters."""

import math
from typing import Any

import numpy as np

from ndotl.document.models import CameraConfig
from ndotl.scene.view import SceneBounds, View
from ndotl.tools.animation.stable_framing import get_lens_overrides

_ROLL_TOLERANCE = 1e-3  # the sine of the largest roll angle that counts as zero


def compute_orbit(camera: CameraConfig, view: View, extent: SceneBounds) -> dict[str, Any]:
    """The eye lies at target + distance · (cos(elevation) · front + sin(elevation) · up)."""
    eye, right, back = map(np.array, (view.eye, view.right, view.back))
    up = _select_orbit_axis(camera, view)
    front = (view.up @ up) * back - (back @ up) * np.array(view.up)
    if camera.look_at is None:
        depth = (eye - np.add(extent.low, extent.high) / 2) @ back
        distance = depth if depth > 1e-6 * np.abs(eye).max() else math.dist(extent.low, extent.high) or 1
    else:
        distance = (eye - camera.look_at) @ back
    target = eye - distance * back
    elevation_sine, elevation_cosine = back @ up, view.up @ up
    return {
        "target": target.tolist(),
        "distance": float(distance),
        "elevation": math.atan2(elevation_sine, elevation_cosine),
        "front": front.tolist(),
        "right": right.tolist(),
        "up": up.tolist(),
        "lens": get_lens_overrides(view),
        "height": view.height / view.fy * (1 if view.orthographic else float(distance)),  # of the view at the target
    }


def _select_orbit_axis(camera: CameraConfig, view: View) -> Any:
    """Return the camera's `up` or a world axis, if the view has no roll about it, or else the view's up vector."""
    for axis in np.array([camera.up or (0, 1, 0), (0, 0, 1), (1, 0, 0)], float):
        axis /= np.linalg.norm(axis)
        if abs(axis @ view.right) < _ROLL_TOLERANCE:
            return -axis if axis @ view.up < -_ROLL_TOLERANCE else axis
    return np.array(view.up)
