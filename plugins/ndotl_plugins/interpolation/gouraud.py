from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, interpolate, normalize


@dataclass(frozen=True)
class Gouraud(ndotl.Interpolation):
    """Lights only the vertices and interpolates their colours, so highlights between them are lost.

    colour = texture · Σ wᵢcᵢ, where each vertex's colour c is lit without the texture (Gouraud, 1971).

    ```yaml
    pipeline: {interpolation: gouraud}
    ```
    """

    per_vertex = True

    def normal(self, fragment: ndotl.Fragment, weights: Array) -> Array:
        return normalize(interpolate(fragment.normals, weights))
