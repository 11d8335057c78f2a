from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl_plugins.lights.main import compute_main_light_mask


@dataclass(frozen=True)
class Additional(ndotl.Lights):
    """Draws each light except the main one, in a separate draw.

    These are the draws of Unity's ForwardAdd pass.

    ```yaml
    pipeline:
      passes:
        - {name: base, lights: main}
        - {name: add, lights: additional, blend: add}
    ```
    """

    def select(self, lamps: ndotl.Lamps, receivers: ndotl.Receivers) -> ndotl.Selection:
        return ndotl.Selection((~compute_main_light_mask(lamps)).astype(np.float32), separate=True)
