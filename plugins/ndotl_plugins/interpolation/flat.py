from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, normalize


@dataclass(frozen=True)
class Flat(ndotl.Interpolation):
    """Gives a whole triangle the normal of its first vertex.

    N = n₀, as with `nointerpolation` in Direct3D and Vulkan. For the triangle's own normal, use `faceted`.

    ```yaml
    pipeline: {interpolation: flat}
    ```
    """

    def normal(self, fragment: ndotl.Fragment, weights: Array) -> Array:
        return normalize(fragment.normals[0])
