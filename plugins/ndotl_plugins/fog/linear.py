from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, saturate


@dataclass(frozen=True)
class Linear(ndotl.Fog):
    """Fog that increases linearly between two depths.

    The fog factor is sat((end − z)/(end − start)), with z the depth along the view axis: Unity's Linear fog.

    ```yaml
    pipeline:
      fog: {use: linear, start: 2, end: 20, color: lightgray}
    ```
    """

    start: Annotated[float, ndotl.Range(0)] = 0.0  # the depth at which fog begins
    end: Annotated[float, ndotl.Range(0)] = 300.0  # the depth at which fog becomes opaque

    def visibility(self, surface: ndotl.SurfacePoint) -> Array:
        depth_range = np.maximum(self.end - self.start, 1e-12)  # `end` ≤ `start` gives a step at `end`
        return saturate((self.end - surface.depth) * (1 / depth_range))
