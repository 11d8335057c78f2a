from dataclasses import dataclass

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Normals(ndotl.Lighting):
    """Shows the normal as a colour: red for +X, green for +Y, blue for +Z.

    ½N + ½, in world space, with no light, ambient or emission.

    ```yaml
    pipeline: {lighting: normals}
    ```
    """

    waives = ("rotation_invariant",)

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        return 0.5 * surface.normal + 0.5
