from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Exp(ndotl.Fog):
    """Exponential fog, as in a medium of uniform density.

    The fog factor is exp(−density · z), with z the depth along the view axis: Unity's Exponential fog.

    ```yaml
    pipeline:
      fog: {use: exp, density: 0.1, color: lightgray}
    ```
    """

    density: Annotated[float, ndotl.Range(0)] = 0.01  # per unit of depth

    def visibility(self, surface: ndotl.SurfacePoint) -> Array:
        return np.exp(-self.density * np.maximum(surface.depth, 0))
