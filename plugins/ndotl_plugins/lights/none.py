from dataclasses import dataclass

import numpy as np

import ndotl


@dataclass(frozen=True)
class NoLights(ndotl.Lights):
    """Draws once with no light, which leaves ambient light and emission.

    ```yaml
    pipeline: {lights: none}
    ```
    """

    def select(self, lamps: ndotl.Lamps, receivers: ndotl.Receivers) -> ndotl.Selection:
        return ndotl.Selection(np.zeros(len(lamps), np.float32))
