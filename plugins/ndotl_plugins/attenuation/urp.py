from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array, saturate
from ndotl_plugins.attenuation._constants import MIN_DISTANCE_SQUARED


@dataclass(frozen=True)
class Urp(ndotl.Attenuation):
    """URP's inverse-square falloff, which reaches zero smoothly at the light's range.

    sat(1 − q²)²/d², with q = d²/r² (URP's `DistanceAttenuation`).

    ```yaml
    pipeline: {attenuation: urp}
    ```
    """

    def factor(self, distance: Array, range: Array) -> Array:
        q = (distance * (1 / range)) ** 2
        return saturate(1 - q**2) ** 2 / np.maximum(distance**2, MIN_DISTANCE_SQUARED)
