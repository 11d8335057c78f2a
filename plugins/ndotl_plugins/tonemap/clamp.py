from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, saturate


@dataclass(frozen=True)
class Clamp(ndotl.Tonemap):
    """Clamps each channel to [0, 1], with no curve.

    sat(c). Bright colours lose their detail and shift in hue.

    ```yaml
    pipeline:
      tonemap: {use: clamp, exposure: -1}
    ```
    """

    def map(self, color: Array) -> Array:
        return saturate(color)
