from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

import ndotl
from ndotl.shading import Array, dot, lerp, saturate
from ndotl_plugins.lighting._terms import compute_schlick_fresnel, sample_reflection
from ndotl_plugins.lighting.blinn_phong import BlinnPhong


@dataclass(frozen=True)
class Fresnel(BlinnPhong):
    """A shiny surface that reflects the environment most at grazing angles.

    `blinn_phong`, plus S · F · the reflected ambient light. F = f0 + (1 − f0)(1 − N·V)⁵ (Schlick, 1994), or
    f0 + (1 − f0) exp(−6 N·V) as some tutorials have it.

    ```yaml
    pipeline:
      lighting: {use: fresnel, f0: 0.02}
    ```
    """

    f0: Annotated[float, ndotl.Range(0, 1)] = 0.04  # reflectance at normal incidence: water 0.02, glass 0.04
    curve: Literal["schlick", "exponential"] = "schlick"  # how reflectance rises at grazing angles

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        n_dot_v = saturate(dot(surface.normal, surface.view))
        fresnel = (
            compute_schlick_fresnel(self.f0, n_dot_v)
            if self.curve == "schlick"
            else lerp(self.f0, 1, np.exp(-6 * n_dot_v))
        )
        reflected = sample_reflection(surface, environment) * surface.specular * (fresnel * surface.occlusion)
        return super().indirect(surface, environment) + reflected
