from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array, saturate


@dataclass(frozen=True)
class Linear(ndotl.Cone):
    """Attenuates a spot light linearly in cos θ between its inner and outer angles.

    t = sat((cos θ − cos ½angle)/(cos ½inner − cos ½angle)), with θ the angle off the axis.

    ```yaml
    pipeline: {cone: linear}
    ```
    """

    def factor(self, cos_angle: Array, cos_inner: Array, cos_outer: Array) -> Array:
        width = np.maximum(cos_inner - cos_outer, 1e-12)  # equal angles give a hard edge
        return saturate((cos_angle - cos_outer) * (1 / width))
