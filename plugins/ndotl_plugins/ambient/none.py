from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class NoAmbient(ndotl.Ambient):
    """Disables ambient light, regardless of `scene.ambient`.

    ```yaml
    pipeline:
      ambient: none
    ```
    """

    def diffuse(self, sky: ndotl.Sky, normal: Array) -> Array:
        return np.zeros_like(normal)
