from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array, dot, normalize, saturate


@dataclass(frozen=True)
class BlinnPhong(ndotl.Lighting):
    """A matte surface with a highlight that stretches at grazing angles, as real ones do.

    radiance · (A · sat(N·L) + S · sat(N·H)ˢ) where N·L > 0, with H = unit(L + V) (Blinn, 1977). S and s are the
    material's `specular` and `shininess`.

    ```yaml
    pipeline: {lighting: blinn_phong}
    ```
    """

    obeys = ("stops_at_terminator",)

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        n_dot_l = dot(surface.normal, light.direction)
        half = normalize(light.direction + surface.view)
        highlight = np.where(n_dot_l > 0, saturate(dot(surface.normal, half)) ** surface.shininess, 0)
        return light.radiance * (surface.albedo * saturate(n_dot_l) + surface.specular * highlight)
