from dataclasses import dataclass

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Faceted(ndotl.Interpolation):
    """Shades each triangle with its face normal, ignoring the vertex normals.

    N = unit((p₁ − p₀) × (p₂ − p₀)), which shaders usually get from `cross(ddx(p), ddy(p))`.

    ```yaml
    pipeline: {interpolation: faceted}
    ```
    """

    def normal(self, fragment: ndotl.Fragment, weights: Array) -> Array:
        return fragment.face_normal
