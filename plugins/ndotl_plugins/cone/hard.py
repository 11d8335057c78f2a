from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, step


@dataclass(frozen=True)
class Hard(ndotl.Cone):
    """Gives a spot light a sharp edge.

    1 where θ ≤ ½angle, with θ the angle off the axis.

    ```yaml
    pipeline: {cone: hard}
    ```
    """

    def factor(self, cos_angle: Array, cos_inner: Array, cos_outer: Array) -> Array:
        return step(cos_outer, cos_angle)
