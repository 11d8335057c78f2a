from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array, dot, normalize, saturate


@dataclass(frozen=True)
class UrpSimpleLit(ndotl.Lighting):
    """URP's Simple Lit shader: Blinn-Phong with a highlight sized by smoothness.

    radiance · (A · sat(N·L) + S · sat(N·H)ⁿ), with n = 2^(10 · smoothness + 1) and smoothness = 1 − `roughness`
    (URP's `LightingLambert` and `LightingSpecular`). As in URP, the highlight is not cut off where N·L ≤ 0.

    ```yaml
    pipeline: {lighting: urp_simple_lit, attenuation: urp}
    ```
    """

    waives = ("no_highlight_from_behind",)

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        n_dot_l = saturate(dot(surface.normal, light.direction))
        exponent = np.exp2(10 * (1 - surface.roughness) + 1)
        highlight = compute_highlight(surface.normal, light.direction, surface.view, exponent)
        return light.radiance * (surface.albedo * n_dot_l + surface.specular * highlight)


def compute_highlight(normal: Array, to_light: Array, view: Array, exponent: Array) -> Array:
    return saturate(dot(normal, normalize(to_light + view))) ** exponent
