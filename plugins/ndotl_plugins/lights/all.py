from dataclasses import dataclass

import numpy as np

import ndotl


@dataclass(frozen=True)
class All(ndotl.Lights):
    """Sums every light in one draw.

    This is how URP's forward pass draws.

    ```yaml
    pipeline: {lights: all}
    ```
    """

    def select(self, lamps: ndotl.Lamps, receivers: ndotl.Receivers) -> ndotl.Selection:
        return ndotl.Selection(np.ones(len(lamps), np.float32))
