"""Rotations and poses. Camera math uses Python floats, which are much faster than NumPy for 3-vectors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl.scene.view import Vector

Axes = tuple[Vector, Vector, Vector]  # right, up and back

MIRROR_X = np.diag([-1.0, 1, 1, 1])  # how Unity imports a model file
TO_Y_UP = {  # by the model's up axis
    "x": np.array([[0.0, -1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]),
    "y": np.eye(4),
    "z": np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]]),
}

_PARALLEL_TOLERANCE = 1e-9  # vectors are parallel if the sine of their angle is below this


def cross(a: Sequence[float], b: Sequence[float]) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def dot(a: Sequence[float], b: Sequence[float]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def subtract(a: Sequence[float], b: Sequence[float]) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def negate(a: Sequence[float]) -> Vector:
    return -a[0], -a[1], -a[2]


def normalize(a: Sequence[float]) -> Vector:
    length = math.hypot(*a)
    return a[0] / length, a[1] / length, a[2] / length


def compute_euler_columns(sines: Any, cosines: Any) -> Any:
    """The columns of Ry·Rx·Rz, from floats or arrays. The numbers are the same in Unity's left-handed axes."""
    (sx, sy, sz), (cx, cy, cz) = sines, cosines
    return (
        (cy * cz + sy * sx * sz, cx * sz, cy * sx * sz - sy * cz),
        (sy * sx * cz - cy * sz, cx * cz, sy * sz + cy * sx * cz),
        (sy * cx, -sx, cy * cx),
    )


def compute_euler_axes(degrees: Sequence[float], unity: bool) -> Axes:
    """The axes of a camera or light with this `rotation`."""
    x, y, z = map(math.radians, degrees)
    right, up, forward = compute_euler_columns(
        (math.sin(x), math.sin(y), math.sin(z)), (math.cos(x), math.cos(y), math.cos(z))
    )
    return right, up, negate(forward) if unity else forward


def compute_look_at_axes(back: Sequence[float], up: Sequence[float], unity: bool) -> Axes:
    """The axes of a camera that looks against `back`."""
    back = normalize(back)
    right = cross(up, back)
    if math.hypot(*right) <= _PARALLEL_TOLERANCE * math.hypot(*up):
        # Along `up`: as if tilted there from an unrotated camera, or from one that faces +Y where Z is up.
        forward = (0, 1, 0) if abs(back[2]) > 0.9 else (0, 0, 1 if unity else -1)
        right = cross(forward if dot(up, back) > 0 else negate(forward), back)
    right = normalize(right)
    return negate(right) if unity else right, cross(back, right), back


def orthonormalize(right: Sequence[float], up: Sequence[float], back: Sequence[float]) -> Axes:
    """Axes without their scale and shear, but with their handedness."""
    return compute_look_at_axes(back, up, dot(right, cross(up, back)) < 0)


def compute_level_axes(up: Sequence[float], unity: bool) -> Axes:
    """The axes of a camera at azimuth and elevation 0, in a world with this `up`. For +Y, it is unrotated."""
    right, forward, vertical = compute_look_at_axes(up, up, unity)
    return right, vertical, negate(forward)


def compute_orbit_axes(azimuth: float, elevation: float, up: Sequence[float], unity: bool) -> Axes:
    """The axes of a level camera that has orbited to its right by `azimuth` and up by `elevation`."""
    rotation = np.array(compute_euler_axes((-elevation, azimuth, 0), unity=False))
    right, vertical, back = map(tuple, (rotation @ compute_level_axes(up, unity)).tolist())
    return right, vertical, back


def compose_transforms(positions: Any, rotations: Any, scales: Any) -> NDArray[np.float64]:
    """(N, 4, 4) matrices that scale, rotate and translate, from three lists of N triples."""
    positions, rotations, scales = (np.array(values, float).reshape(-1, 3) for values in (positions, rotations, scales))
    angles = np.radians(rotations.T)
    # Rounding makes quarter turns exact, so that coplanar faces stay coplanar.
    columns = np.array(compute_euler_columns(np.sin(angles).round(15), np.cos(angles).round(15)))
    matrices = np.zeros((len(positions), 4, 4))
    matrices[:, :3, :3] = columns.T * scales[:, None]
    matrices[:, :3, 3] = positions
    matrices[:, 3, 3] = 1
    return matrices
