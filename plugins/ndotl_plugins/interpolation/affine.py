from dataclasses import dataclass

import ndotl
from ndotl.shading import Array
from ndotl_plugins.interpolation.phong import Phong


@dataclass(frozen=True)
class Affine(Phong):
    """Warps textures on surfaces that recede, as the first PlayStation did.

    As `phong`, with weights that are linear in screen space: HLSL's `noperspective`.

    ```yaml
    pipeline: {interpolation: affine}
    ```
    """

    def weights(self, fragment: ndotl.Fragment) -> Array:
        return fragment.screen_weights
