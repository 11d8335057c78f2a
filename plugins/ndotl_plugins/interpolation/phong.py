from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, interpolate, normalize


@dataclass(frozen=True)
class Phong(ndotl.Interpolation):
    """Smooth shading: lights each pixel with the interpolated vertex normal.

    N = unit(Σ wᵢnᵢ), with perspective-correct weights w (Phong, 1975).

    ```yaml
    pipeline: {interpolation: phong}
    ```
    """

    waives = ("unit_normal",)  # which holds unless `renormalize` is off

    renormalize: bool = True  # without it, the normal shortens between vertices and highlights dim there

    def normal(self, fragment: ndotl.Fragment, weights: Array) -> Array:
        normal = interpolate(fragment.normals, weights)
        return normalize(normal) if self.renormalize else normal
