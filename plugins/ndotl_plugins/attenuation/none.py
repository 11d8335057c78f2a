from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, step


@dataclass(frozen=True)
class NoAttenuation(ndotl.Attenuation):
    """Constant intensity, with a hard cutoff at the light's range.

    1 where d < r.

    ```yaml
    pipeline: {attenuation: none}
    ```
    """

    def factor(self, distance: Array, range: Array) -> Array:
        return 1 - step(range, distance)
