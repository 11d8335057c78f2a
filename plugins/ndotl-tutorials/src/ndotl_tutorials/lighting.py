"""Lighting models as tutorials print them."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, dot, normalize, saturate


@dataclass(frozen=True)
class SaturatedHalfLambert(ndotl.Lighting):
    """Faulty: Half-Lambert that clamps first, which is constant where N·L < 0.

    radiance · A · (½ sat(N·L) + ½)². The corrected stage is `half_lambert`.
    """

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        n_dot_l = saturate(dot(surface.normal, light.direction))
        return light.radiance * surface.albedo * (0.5 * n_dot_l + 0.5) ** 2


@dataclass(frozen=True)
class VertexDiffuse(ndotl.Lighting):
    """Faulty: diffuse light with no material or attenuation, which exceeds the light's colour if N is longer than 1.

    colour · max(0, N·L), with no base term. The corrected stage is `lambert`.
    """

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        return light.color * np.maximum(0, dot(surface.normal, light.direction))

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        return np.zeros_like(surface.albedo)


@dataclass(frozen=True)
class UnclampedLambert(ndotl.Lighting):
    """Faulty: URP's N·L with no clamp, which subtracts light where N·L < 0.

    colour · A · N·L, with no attenuation or shadow. The printed shader has no ambient term; this stage keeps the
    default one, which makes the negative values visible. The shader also leaves the interpolated normal unnormalised,
    as `interpolation: {use: phong, renormalize: false}` does. The corrected stage is `lambert`.
    """

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        return light.color * surface.albedo * dot(surface.normal, light.direction)


@dataclass(frozen=True)
class MultipliedAmbient(ndotl.Lighting):
    """Faulty: ambient light multiplied in, which dims the lit side and leaves N·L < 0 black.

    colour · A · `reflectance` · max(0, N·L) · `ambient`, with no base term. The corrected stage is `lambert`.
    """

    ambient: ndotl.Color = (0.2, 0.2, 0.2)  # the shader's `unity_AmbientSky`
    reflectance: Annotated[float, ndotl.Range(0, 1)] = 0.5  # the shader's `_Reflectance`

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        n_dot_l = np.maximum(0, dot(surface.normal, light.direction))
        return light.color * surface.albedo * self.reflectance * n_dot_l * self.ambient

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        return np.zeros_like(surface.albedo)


@dataclass(frozen=True)
class SimplePhong(ndotl.Lighting):
    """Faulty: a surface shader's Phong with a white highlight, no attenuation and 0.1 added for each light.

    colour · A · d + max(0, R·V)¹⁰ + 0.1, with d = max(0, N·L) and R = unit(2dN − L). The corrected stage is `phong`.
    """

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        n_dot_l = np.maximum(0, dot(surface.normal, light.direction))
        reflected = normalize(2 * n_dot_l * surface.normal - light.direction)
        return light.color * surface.albedo * n_dot_l + np.maximum(0, dot(reflected, surface.view)) ** 10 + 0.1
