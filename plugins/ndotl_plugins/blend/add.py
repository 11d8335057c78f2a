from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, vector


@dataclass(frozen=True)
class Add(ndotl.Blend):
    """Additive blending: adds the source colour to the render target.

    destination + source · α, with alpha unchanged. α is 1 unless the material is blended, so this is the
    `Blend One One` of Unity's ForwardAdd pass.

    ```yaml
    pipeline:
      passes:
        - {lights: main}
        - {lights: additional, blend: add}
    ```
    """

    obeys = ("never_negative", "alpha_in_range", "order_independent")

    def combine(self, source: Array, destination: Array) -> Array:
        return vector(destination[..., :3] + source[..., :3] * source[..., 3:], destination[..., 3:])
