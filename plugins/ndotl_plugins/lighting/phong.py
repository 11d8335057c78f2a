from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array, dot, saturate


@dataclass(frozen=True)
class Phong(ndotl.Lighting):
    """A matte surface with a highlight around the light's reflected direction.

    radiance · (A · sat(N·L) + S · sat(R·V)ˢ) where N·L > 0, with R = 2(N·L)N − L (Phong, 1975). S and s are the
    material's `specular` and `shininess`.

    ```yaml
    pipeline: {lighting: phong}
    ```
    """

    obeys = ("stops_at_terminator",)

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        n_dot_l = dot(surface.normal, light.direction)
        reflected = 2 * n_dot_l * surface.normal - light.direction
        highlight = np.where(n_dot_l > 0, saturate(dot(reflected, surface.view)) ** surface.shininess, 0)
        return light.radiance * (surface.albedo * saturate(n_dot_l) + surface.specular * highlight)
