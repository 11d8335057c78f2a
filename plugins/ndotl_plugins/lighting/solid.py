from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Solid(ndotl.Lighting):
    """Outputs a constant colour, for outlines, wireframes and silhouettes.

    Like Unity's Unlit/Color shader, it ignores the material's colour and all lights.

    ```yaml
    pipeline:
      lighting: {use: solid, color: orange}
    ```
    """

    color: ndotl.Color = (0.0, 0.0, 0.0)  # the output colour

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        return np.zeros_like(surface.albedo) + self.color
