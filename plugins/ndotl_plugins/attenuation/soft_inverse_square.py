from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class SoftInverseSquare(ndotl.Attenuation):
    """Inverse-square falloff without the singularity at the light, and with a hard cutoff at its range.

    1/(1 + d²), a common form in tutorials.

    ```yaml
    pipeline: {attenuation: soft_inverse_square}
    ```
    """

    def factor(self, distance: Array, range: Array) -> Array:
        return np.where(distance < range, 1 / (1 + distance**2), 0)
