from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, vector


@dataclass(frozen=True)
class Multiply(ndotl.Blend):
    """Multiplicative blending: tints and darkens the render target.

    destination · source, with alpha unchanged: ShaderLab's `Blend DstColor Zero`.

    ```yaml
    pipeline:
      passes:
        - {name: lit}
        - {name: tint, lighting: normals, blend: multiply}
    ```
    """

    obeys = ("never_negative", "alpha_in_range", "order_independent")

    def combine(self, source: Array, destination: Array) -> Array:
        return vector(destination[..., :3] * source[..., :3], destination[..., 3:])
