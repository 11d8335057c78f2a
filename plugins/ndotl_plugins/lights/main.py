from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import DIRECTIONAL, Array, luminance


@dataclass(frozen=True)
class Main(ndotl.Lights):
    """Draws only the brightest directional light.

    Lights are compared by luminance; the first wins a tie. This is the light of Unity's ForwardBase pass and of
    URP's `GetMainLight`; where the scene has no directional light, it is black.

    ```yaml
    pipeline: {lights: main}
    ```
    """

    def select(self, lamps: ndotl.Lamps, receivers: ndotl.Receivers) -> ndotl.Selection:
        return ndotl.Selection(compute_main_light_mask(lamps).astype(np.float32), stand_in=True)


def compute_main_light_mask(lamps: ndotl.Lamps, eligible: Array = True) -> Array:
    """Return a mask of the brightest directional light for which `eligible` is true, along the last axis."""
    candidates = (lamps.type == DIRECTIONAL) & eligible
    if not len(lamps):
        return candidates
    brightest = np.argmax(np.where(candidates, luminance(lamps.color)[:, 0], -np.inf), axis=-1, keepdims=True)
    return candidates & (np.arange(len(lamps)) == brightest)
