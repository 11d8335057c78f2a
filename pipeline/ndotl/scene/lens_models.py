"""The ray of each pixel under OpenCV's camera models and the equirectangular projection."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from numpy.polynomial import Polynomial

from ndotl.scene.view import CameraModel

MAX_FISHEYE_ANGLE = math.radians(140)  # from the axis; a grid cannot separate the rays much closer to 180°

_NEWTON_ITERATIONS = 30
_FISHEYE_TABLE_SIZE = 1024

type Doubles = NDArray[np.float64]
type Intrinsics = tuple[float, float, float, float, float]  # fx, fy, skew, cx and cy, as in a View


@np.errstate(all="ignore")
def compute_pixel_rays(
    model: CameraModel, distortion: tuple[float, ...], intrinsics: Intrinsics, size: tuple[int, int]
) -> Doubles:
    """(H, W, 3) in OpenCV's camera space, or NaN where the lens has no ray. Unit vectors; z = 1 for a pinhole."""
    (fx, fy, skew, cx, cy), (width, height) = intrinsics, size
    y = np.repeat((np.arange(height)[:, None] + 0.5 - cy) / fy, width, axis=1)
    x = (np.arange(width) + 0.5 - cx - skew * y) / fx
    if model == "equirectangular":
        return np.dstack([np.cos(y) * np.sin(x), np.sin(y), np.cos(y) * np.cos(x)])
    if model == "fisheye":
        radius = np.hypot(x, y)
        angle = _invert_fisheye(distortion, radius)
        scale = np.sin(angle) / np.where(radius > 0, radius, 1)
        return np.dstack([x * scale, y * scale, np.cos(angle)])
    if any(distortion):
        terms = (*distortion, *(0.0,) * 14)[:14]
        x, y = _remove_tilt(terms[12], terms[13], x, y)
        x, y = _undistort_points(terms[:12], x, y, 1e-4 / max(abs(fx), abs(fy)))
    return np.dstack([x, y, 1 + 0 * x])


def _find_least_positive(roots: NDArray[Any]) -> float:
    return float(min(roots[(roots.imag == 0) & (roots.real > 0)].real, default=math.inf))


def _invert_fisheye(terms: tuple[float, ...], radius: Doubles) -> Doubles:
    """Solves θ·(1 + k1·θ² + k2·θ⁴ + k3·θ⁶ + k4·θ⁸) = `radius`, up to the angle at which that stops rising."""
    k1, k2, k3, k4 = terms
    distort = Polynomial([0, 1, 0, k1, 0, k2, 0, k3, 0, k4])
    slope = distort.deriv()
    angles = np.linspace(
        0, min(MAX_FISHEYE_ANGLE, 0.98 * _find_least_positive(slope.trim().roots())), _FISHEYE_TABLE_SIZE
    )
    angle = np.interp(radius, distort(angles), angles, right=np.nan)
    refined: Doubles = angle - (distort(angle) - radius) / slope(angle)
    return refined


def compute_tilt_homography(tau_x: float, tau_y: float) -> Doubles:
    """Of a sensor that is rotated by `tau_x` and `tau_y`."""
    cos_x, sin_x, cos_y, sin_y = math.cos(tau_x), math.sin(tau_x), math.cos(tau_y), math.sin(tau_y)
    return np.array([[cos_x, 0, 0], [-sin_x * sin_y, cos_y, 0], [sin_y, -cos_y * sin_x, cos_y * cos_x]])


def _remove_tilt(tau_x: float, tau_y: float, x: Doubles, y: Doubles) -> tuple[Doubles, Doubles]:
    if not tau_x and not tau_y:
        return x, y
    homography = compute_tilt_homography(tau_x, tau_y)
    x, y, w = (row[0] * x + row[1] * y + row[2] for row in np.linalg.inv(homography))
    w = np.where(w > 0, w, np.nan)
    return x / w, y / w


def _undistort_points(terms: tuple[float, ...], target_x: Any, target_y: Any, tolerance: float) -> tuple[Any, Any]:
    """Inverts the rational and thin-prism model by Newton's method, inside the radius at which it folds back."""
    k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4 = terms
    numerator, denominator = Polynomial([1, k1, k2, k3]).trim(), Polynomial([1, k4, k5, k6]).trim()  # in r²
    slope_numerator = 2 * (numerator.deriv() * denominator - numerator * denominator.deriv())
    fold = _find_fold(numerator, denominator, slope_numerator)
    shape, target_x, target_y = target_x.shape, target_x.ravel(), target_y.ravel()
    radii_squared = target_x**2 + target_y**2
    shrink = np.sqrt(0.8 * fold / radii_squared)
    shrink = np.minimum(1, shrink)
    xs, ys = target_x * shrink, target_y * shrink
    is_valid, active = np.zeros(target_x.size, bool), np.arange(target_x.size)
    for _ in range(_NEWTON_ITERATIONS):
        x, y = xs[active], ys[active]
        r2 = x * x + y * y
        divisor = denominator(r2)
        radial, slope = numerator(r2) / divisor, slope_numerator(r2) / (divisor * divisor)
        error_x = x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + s2 * r2) - target_x[active]
        error_y = y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + s4 * r2) - target_y[active]
        prism_x, prism_y = 2 * s1 + 4 * s2 * r2, 2 * s3 + 4 * s4 * r2
        shared = slope * x * y + 2 * p1 * x + 2 * p2 * y
        xx, xy = radial + slope * x * x + 2 * p1 * y + 6 * p2 * x + prism_x * x, shared + prism_x * y  # the Jacobian
        yx, yy = shared + prism_y * x, radial + slope * y * y + 6 * p1 * y + 2 * p2 * x + prism_y * y
        determinant = xx * yy - xy * yx
        converged = np.abs(error_x) + np.abs(error_y) < tolerance
        is_valid[active] = converged & (r2 < fold) & (determinant > 0)
        xs[active] = x - (yy * error_x - xy * error_y) / determinant
        ys[active] = y - (xx * error_y - yx * error_x) / determinant
        if not len(active := active[~converged]):
            break
    return np.where(is_valid, xs, np.nan).reshape(shape), np.where(is_valid, ys, np.nan).reshape(shape)


def _find_fold(numerator: Polynomial, denominator: Polynomial, slope_numerator: Polynomial) -> float:
    """The r² at which the distorted radius stops rising.

    A calibrated rational model often has a pole that a zero all but cancels. The lens continues past such a pair.
    """
    radius_slope = numerator * denominator + Polynomial([0, 1]) * slope_numerator
    roots, zeros = radius_slope.trim().roots(), numerator.roots()
    all_poles: Any = denominator.roots()
    poles = [pole for pole in all_poles if np.any(abs(zeros - pole) < 1e-2 * abs(pole))]
    for pole in poles:
        distances = np.abs(roots - pole)
        nearest = np.argsort(distances)[:2]
        roots = np.delete(roots, nearest)
    return _find_least_positive(np.concatenate([roots, [pole for pole in all_poles if pole not in poles]]))
