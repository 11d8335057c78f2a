from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Hard(ndotl.Shadow):
    """Gives shadows a sharp edge, in which the shadow map's texels are visible.

    The depth test of the nearest texel (Williams, 1978).

    ```yaml
    pipeline: {shadow: hard}
    ```
    """

    def visibility(self, texels: ndotl.ShadowTexels) -> Array:
        next_x, next_y = texels.fraction[..., :1] >= 0.5, texels.fraction[..., 1:] >= 0.5
        first_row, second_row = (np.where(next_x, texels.lit(1, y), texels.lit(0, y)) for y in (0, 1))
        return np.where(next_y, second_row, first_row)
