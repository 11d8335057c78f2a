from dataclasses import dataclass

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Sh9(ndotl.Ambient):
    """Ambient light that varies with the normal, plus environment reflections.

    Nine spherical harmonics at N, like Unity's `ShadeSH9` (Ramamoorthi and Hanrahan, 2001). A constant colour is
    reproduced exactly. The weights of a gradient's three colours approximate Unity's, which are not published.
    A panorama is convolved with the cosine lobe instead, since harmonics ring around a sun.

    ```yaml
    pipeline:
      ambient: sh9
    scene:
      ambient: {sky: [0.4, 0.6, 0.9], equator: [0.3, 0.3, 0.3], ground: [0.1, 0.08, 0.05]}
    ```
    """

    def diffuse(self, sky: ndotl.Sky, normal: Array) -> Array:
        return sky.diffuse(normal)

    def specular(self, sky: ndotl.Sky, direction: Array, roughness: Array) -> Array:
        return sky.reflection(direction, roughness)
