from dataclasses import dataclass

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Unlit(ndotl.Lighting):
    """Outputs the albedo unchanged.

    A, with no light, ambient or emission, like Unity's Unlit shaders and glTF's `KHR_materials_unlit`.

    ```yaml
    pipeline: {lighting: unlit}
    ```
    """

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        return surface.albedo
