from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, vector


@dataclass(frozen=True)
class Replace(ndotl.Blend):
    """No blending: overwrites the render target.

    The source, premultiplied by its alpha: ShaderLab's `Blend Off`.

    ```yaml
    pipeline: {blend: replace}
    ```
    """

    obeys = ("never_negative", "alpha_in_range")

    def combine(self, source: Array, destination: Array) -> Array:
        alpha = source[..., 3:]
        return vector(source[..., :3] * alpha, alpha)
