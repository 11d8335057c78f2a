from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class SkyColor(ndotl.Ambient):
    """The sky colour alone, independent of the normal.

    Unity's `unity_AmbientSky`. For an environment map it is the light on a surface that faces up.

    ```yaml
    pipeline:
      ambient: sky
    ```
    """

    def diffuse(self, sky: ndotl.Sky, normal: Array) -> Array:
        return np.broadcast_to(sky.color, normal.shape)
