from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, saturate


@dataclass(frozen=True)
class Unity(ndotl.Attenuation):
    """The falloff of Unity's built-in pipeline, in which a larger range also makes a light brighter.

    sat((1 − q)/0.36)/(1 + 25q), with q = d²/r². This is the curve that Unity's Lightweight pipeline bakes; that the
    built-in pipeline's texture holds the same one is an inference, so take it as a close approximation.

    ```yaml
    pipeline: {attenuation: unity}
    ```
    """

    def factor(self, distance: Array, range: Array) -> Array:
        q = (distance * (1 / range)) ** 2
        return saturate((1 - q) * (1 / 0.36)) / (1 + 25 * q)
