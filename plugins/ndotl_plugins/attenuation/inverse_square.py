from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array, saturate
from ndotl_plugins.attenuation._constants import MIN_DISTANCE_SQUARED


@dataclass(frozen=True)
class InverseSquare(ndotl.Attenuation):
    """Physical inverse-square falloff, windowed to reach zero at the light's range.

    sat(1 − q²)/d², with q = d²/r² (glTF's `KHR_lights_punctual`).

    ```yaml
    pipeline: {attenuation: inverse_square}
    ```
    """

    def factor(self, distance: Array, range: Array) -> Array:
        q = (distance * (1 / range)) ** 2
        return saturate(1 - q**2) / np.maximum(distance**2, MIN_DISTANCE_SQUARED)
