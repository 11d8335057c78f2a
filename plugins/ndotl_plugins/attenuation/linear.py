from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, saturate


@dataclass(frozen=True)
class Linear(ndotl.Attenuation):
    """Linear falloff from the light's position to its range.

    sat(1 − d/r).

    ```yaml
    pipeline: {attenuation: linear}
    ```
    """

    def factor(self, distance: Array, range: Array) -> Array:
        return saturate(1 - distance * (1 / range))
