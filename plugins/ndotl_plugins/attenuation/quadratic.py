from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, saturate


@dataclass(frozen=True)
class Quadratic(ndotl.Attenuation):
    """Quadratic falloff, steep near the light and flat at its range.

    sat(1 − d/r)².

    ```yaml
    pipeline: {attenuation: quadratic}
    ```
    """

    def factor(self, distance: Array, range: Array) -> Array:
        return saturate(1 - distance * (1 / range)) ** 2
