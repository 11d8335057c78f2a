"""Resolves a document's camera to a `View`. A camera with an explicit pose needs no NumPy calls."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl.document.models import CameraConfig, OpenCVConfig
from ndotl.document.projection import decompose_projection
from ndotl.scene import transforms
from ndotl.scene.caches import IdentityMemoizer
from ndotl.scene.framing import FramingGeometry, FramingSolver
from ndotl.scene.transforms import (
    Axes,
    compute_euler_axes,
    compute_look_at_axes,
    compute_orbit_axes,
    cross,
    dot,
    negate,
    orthonormalize,
    subtract,
)
from ndotl.scene.view import ORIGIN, CameraModel, SceneBounds, Vector, View

FOV, AZIMUTH, ELEVATION, MARGIN = 60.0, 35.0, 28.0, 0.1
PORTRAIT_FOV = 30.0

_UP = (0.0, 1.0, 0.0)
_MIN_NEAR_RATIO = 1e-12  # of a fitted perspective `near` to `far`
_RELATIVE_TOLERANCE = 1e-5  # well above the rounding error of float32 coordinates

type Intrinsics = tuple[float, float, float, float, float]  # fx, fy, skew, cx and cy


class CameraResolver:
    """Memoizes the last view and its framing geometry."""

    def __init__(self) -> None:
        self._get_geometry = IdentityMemoizer(FramingGeometry)
        self.get_view = IdentityMemoizer(partial(_build_view, self._get_geometry))

    def build_orbit(
        self, camera: CameraConfig, size: tuple[int, int], unity: bool, bounds: SceneBounds
    ) -> Callable[[float], list[list[float]]]:
        """A function from an orbit angle in degrees to the camera's `matrix`. Framing holds at every angle."""
        geometry, up = self._get_geometry(bounds), np.array(transforms.normalize(camera.up or _UP))
        pivot = geometry.centre if camera.look_at is None else np.array(camera.look_at)
        eye: Vector | NDArray[np.float64]
        if pose := _get_explicit_pose(camera, unity):
            eye, axes = pose
            is_aimed = camera.position is not None and camera.rotation is None and not unity
            if camera.look_at is None and (is_aimed or camera.distance is not None):
                pivot = np.zeros(3)  # the default `look_at`
        elif camera.equirectangular:
            eye, axes = pivot, _compute_framing_axes(camera, unity)
        else:
            axes = _compute_framing_axes(camera, unity)
            solver = FramingSolver(geometry, geometry.build_revolution_support(pivot, up), axes, camera.look_at)
            eye = _solve_eye(solver, camera, _compute_intrinsics(camera, *size), size)
        z_axis, offset = negate(axes[2]) if unity else axes[2], eye - pivot
        columns = np.array([*axes[:2], z_axis, offset]).T
        level_axes = np.array(transforms.compute_level_axes(up.tolist(), unity))

        def compute_matrix(degrees: float) -> list[list[float]]:
            rotated = np.transpose(compute_orbit_axes(degrees, 0, up.tolist(), unity)) @ level_axes @ columns
            rotated[:, 3] += pivot
            return [*rotated.tolist(), [0.0, 0.0, 0.0, 1.0]]

        return compute_matrix


def _build_view(
    get_geometry: Callable[[SceneBounds], FramingGeometry],
    camera: CameraConfig,
    unity: bool,
    origin: Vector,
    bounds: SceneBounds,
    *,
    size: tuple[int, int],
) -> View:
    intrinsics = _compute_intrinsics(camera, *size)
    if pose := _get_explicit_pose(camera, unity):
        eye, axes = pose
    elif camera.equirectangular:  # it sees the scene from inside
        x, y, z = camera.look_at or get_geometry(bounds).centre.tolist()
        eye, axes = (x, y, z), _compute_framing_axes(camera, unity)
    else:
        geometry, axes = get_geometry(bounds), _compute_framing_axes(camera, unity)
        eye = _solve_eye(
            FramingSolver(geometry, geometry.static_support, axes, camera.look_at), camera, intrinsics, size
        )
    near, far, orthographic = camera.near, camera.far, camera.orthographic is not None
    if camera.projection is not None:
        frustum = decompose_projection(camera.projection)
        near, far, orthographic = frustum.near if near is None else near, far or frustum.far, frustum.orthographic
    model, distortion = _get_lens(camera)
    view_axis = axes[2] if model == "pinhole" else None
    return View(
        eye,
        *axes,
        *intrinsics,
        *_fit_depth_range(near, far, orthographic, eye, view_axis, bounds, origin),
        *size,
        orthographic,
        distortion,
        is_calibrated=bool(camera.opencv or camera.projection or camera.equirectangular),
        fitted_planes=(near is None, far is None),
        origin=origin,
        model=model,
    )


def _get_lens(camera: CameraConfig) -> tuple[CameraModel, tuple[float, ...] | None]:
    if (opencv := camera.opencv) is None:
        return ("equirectangular", ()) if camera.equirectangular else ("pinhole", None)
    terms = opencv.distortion or (0.0,) * 4
    return opencv.model, terms[:4] if opencv.model == "fisheye" else terms if any(terms) else None


def apply_portrait_fov(camera: CameraConfig) -> CameraConfig:
    """Narrows the field of view of an automatically framed bare model, which 60° would distort at close range."""
    lenses = camera.opencv, camera.fov, camera.orthographic, camera.projection, camera.equirectangular
    explicit_values = camera.position, camera.matrix, camera.distance, *lenses
    return camera.copy_with({"fov": PORTRAIT_FOV}) if all(key is None for key in explicit_values) else camera


def get_eye(camera: CameraConfig, unity: bool) -> Vector | None:
    """The camera's position, or None if the scene is to be framed."""
    return pose[0] if (pose := _get_explicit_pose(camera, unity)) else None


def _compute_intrinsics(camera: CameraConfig, width: int, height: int) -> Intrinsics:
    if camera.opencv is not None:
        (fx, skew, cx), (_, fy, cy), _ = camera.opencv.K
        return fx, fy, skew, cx + 0.5, cy + 0.5
    if camera.projection is not None:
        frustum, x, y = decompose_projection(camera.projection), width / 2, height / 2
        cx, cy = x * (1 + frustum.offset_x), y * (1 - frustum.offset_y)
        return x * frustum.scale_x, y * frustum.scale_y, -x * frustum.shear + 0.0, cx, cy
    if camera.equirectangular:
        return width / math.tau, height / math.pi, 0.0, width / 2, height / 2
    focal = height / (camera.orthographic or 2 * math.tan(math.radians(camera.fov or FOV) / 2))
    return focal, focal, 0.0, width / 2, height / 2


def _get_explicit_pose(camera: CameraConfig, unity: bool) -> tuple[Vector, Axes] | None:
    """The eye and its axes, or None if the scene is to be framed."""
    if (eye := camera.position) is not None:
        if camera.rotation is not None:
            return eye, compute_euler_axes(camera.rotation, unity)
        back = subtract(eye, camera.look_at or (eye if unity else ORIGIN))
        return eye, compute_look_at_axes(back if any(back) else (0, 0, -1 if unity else 1), camera.up or _UP, unity)
    if camera.matrix is not None:
        right, up, z_axis, eye = zip(*camera.matrix[:3], strict=True)
        return eye, orthonormalize(right, up, negate(z_axis) if unity else z_axis)
    if camera.distance is not None:
        axes = _compute_framing_axes(camera, unity)
        x, y, z = (
            start + camera.distance * step for start, step in zip(camera.look_at or ORIGIN, axes[2], strict=True)
        )
        return (x, y, z), axes
    if (opencv := camera.opencv) is not None:
        framing = camera.look_at, camera.rotation, camera.azimuth, camera.elevation, camera.margin
        if opencv.R or opencv.t or all(key is None for key in framing):
            return _compute_opencv_pose(opencv)
    return None


def _compute_opencv_pose(opencv: OpenCVConfig) -> tuple[Vector, Axes]:
    right, down, forward = opencv.R or ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
    axes = orthonormalize(right, negate(down), negate(forward))
    # Solves R·eye + t = 0. The transpose of a rounded R is not its inverse, and `t` may be millions of units long.
    cofactors = cross(down, forward), cross(forward, right), cross(right, down)
    determinant, translation = dot(right, cofactors[0]), opencv.t or ORIGIN
    eye: Any = tuple(-dot(row, translation) / determinant for row in zip(*cofactors, strict=True))
    return eye, axes


def _compute_framing_axes(camera: CameraConfig, unity: bool) -> Axes:
    if camera.rotation is not None:
        return compute_euler_axes(camera.rotation, unity)
    default_azimuth, default_elevation = (0.0, 0.0) if camera.equirectangular else (AZIMUTH, ELEVATION)
    azimuth = default_azimuth if camera.azimuth is None else camera.azimuth
    elevation = default_elevation if camera.elevation is None else camera.elevation
    return compute_orbit_axes(azimuth, elevation, camera.up or _UP, unity)


def _solve_eye(solver: FramingSolver, camera: CameraConfig, intrinsics: Intrinsics, size: tuple[int, int]) -> Vector:
    if camera.orthographic is not None or (camera.projection and decompose_projection(camera.projection).orthographic):
        return solver.solve_orthographic_eye()
    fx, fy, _, cx, cy = intrinsics
    margin_scale = 1 + (MARGIN if camera.margin is None else camera.margin)
    half_width, half_height = (
        max(min(centre, side - centre), 0.5) for centre, side in zip((cx, cy), size, strict=True)
    )
    return solver.solve_perspective_eye(half_width / abs(fx * margin_scale), half_height / abs(fy * margin_scale))


def _fit_depth_range(
    near: float | None,
    far: float | None,
    orthographic: bool,
    eye: Vector,
    back: Vector | None,
    bounds: SceneBounds,
    origin: Vector,
) -> tuple[float, float]:
    """Planes that clip nothing: along `back`, or in any direction if that is None.

    An orthographic `near` is negative if the scene extends behind the camera.
    """
    if near is not None and far is not None:
        return near, far
    eye, low, high = (subtract(point, origin) for point in (eye, bounds.low, bounds.high))
    x, y, z = subtract(high, low)
    if back is None:
        centre, half_depth = 0.0, math.dist(eye, low) + math.hypot(x, y, z)
    else:
        half_depth = (abs(back[0]) * x + abs(back[1]) * y + abs(back[2]) * z) / 2
        centre = dot(back, eye) - (dot(back, low) + dot(back, high)) / 2
    tolerance = _RELATIVE_TOLERANCE * math.hypot(*eye, *low, *high) or 1.0
    if far is None:
        far = 1.01 * max(centre + half_depth, near or 0, 0) + tolerance
    if near is None:
        min_depth = min(centre - half_depth, far)
        near = min_depth - 0.01 * abs(min_depth) - tolerance
        if not orthographic:
            near = max(near, _MIN_NEAR_RATIO * min(far, max(centre + half_depth, tolerance)))
    return near, far
