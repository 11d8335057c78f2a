from dataclasses import dataclass
from typing import Annotated

import ndotl
from ndotl.shading import Array, dot, saturate


@dataclass(frozen=True)
class Lambert(ndotl.Lighting):
    """A matte surface, equally bright from every side.

    radiance · reflectance · A · sat(N·L), with no 1/π, as in Unity (Lambert, 1760).

    ```yaml
    pipeline:
      lighting: {use: lambert, reflectance: 0.8}
    ```
    """

    obeys = ("stops_at_terminator", "reciprocal", "energy_conserving")

    reflectance: Annotated[float, ndotl.Range(0, 1)] = 1.0  # the fraction of direct light that white reflects

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        return light.radiance * surface.albedo * (self.reflectance * saturate(dot(surface.normal, light.direction)))
