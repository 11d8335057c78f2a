from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Exp2(ndotl.Fog):
    """Squared exponential fog, thin near the camera and rising steeply beyond.

    The fog factor is exp(−(density · z)²), with z the depth along the view axis: Unity's Exponential Squared fog.

    ```yaml
    pipeline:
      fog: {use: exp2, density: 0.1, color: lightgray}
    ```
    """

    density: Annotated[float, ndotl.Range(0)] = 0.01  # per unit of depth

    def visibility(self, surface: ndotl.SurfacePoint) -> Array:
        return np.exp(-((self.density * np.maximum(surface.depth, 0)) ** 2))
