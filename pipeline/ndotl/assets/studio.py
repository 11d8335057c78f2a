"""An analytic studio environment: soft boxes over a light floor. +Z points at the camera."""

from dataclasses import dataclass

import numpy as np

from ndotl.ir import Array
from ndotl.shading import dot, lerp, saturate, smoothstep, vector


@dataclass(frozen=True)
class _SoftBox:
    azimuth: float  # degrees from the camera towards its right
    elevation: float
    half_size: tuple[float, float]  # the sines of half its width and height
    radiance: float

    def evaluate_radiance(self, direction: Array, blur: Array) -> Array:
        """Returns the radiance in `direction`, with the edges blurred by ±`blur` and the energy conserved."""
        angles = np.radians([self.azimuth, self.elevation])
        (sin_a, sin_e), (cos_a, cos_e) = np.sin(angles), np.cos(angles)
        right, axis = np.array([[cos_a, 0, -sin_a], [sin_a * cos_e, sin_e, cos_a * cos_e]], np.float32)
        offset = np.abs(vector(dot(direction, right), dot(direction, np.cross(axis, right))))
        half_size = np.array(self.half_size, np.float32)
        inverse_extent = 1 / (half_size + blur)
        # A trapezoid of constant area, whose peak falls once its slopes meet. Smoothing them preserves the area.
        slope = saturate((half_size + blur - offset) * np.maximum(inverse_extent, 0.5 / blur))
        profile = slope * slope * (3 - 2 * slope) * np.minimum(2 * half_size * inverse_extent, 1.0)
        return self.radiance * profile[..., :1] * profile[..., 1:] * saturate(2 * dot(direction, axis))


# The default rig has a directional light in each, and the environment leaves about half of the range for those.
_SOFT_BOXES = (
    _SoftBox(azimuth=-38, elevation=24, half_size=(0.30, 0.26), radiance=2.0),  # key
    _SoftBox(azimuth=65, elevation=-18, half_size=(0.10, 0.62), radiance=2.0),  # fill, low for upright sides
    # A backlight: silhouettes reflect it, which separates a dark model from a black background.
    _SoftBox(azimuth=178, elevation=10, half_size=(0.6, 0.55), radiance=0.7),
)


def evaluate_radiance(direction: Array, roughness: Array) -> Array:
    """Returns the grey radiance in `direction`, with an approximation of the GGX blur for `roughness`."""
    blur = 0.04 + 2.6 * roughness * roughness / (1 + 2.4 * roughness * roughness)
    up = direction[..., 1:2]
    # The horizon between a light floor and dark walls makes polished metal recognizable.
    floor, walls = 0.31 + 0.21 * up, 0.14 + 0.2 * up
    total = lerp(floor, walls, smoothstep(-1.0, 1.0, (up + 0.12) / (blur + 0.06)))
    for box in _SOFT_BOXES:
        total = total + box.evaluate_radiance(direction, blur)
    return total
