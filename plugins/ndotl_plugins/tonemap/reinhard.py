from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Reinhard(ndotl.Tonemap):
    """Compresses every channel smoothly, so that nothing reaches white.

    c / (1 + c) (Reinhard, Stark, Shirley and Ferwerda, 2002).

    ```yaml
    pipeline:
      tonemap: {use: reinhard, exposure: 1}
    ```
    """

    def map(self, color: Array) -> Array:
        color = np.clip(color, 0.0, 1e9)  # ∞/∞ is NaN
        return color / (1 + color)
