from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class NoFog(ndotl.Fog):
    """Disables fog.

    ```yaml
    pipeline: {fog: none}
    ```
    """

    def visibility(self, surface: ndotl.SurfacePoint) -> Array:
        return np.ones_like(surface.depth)
