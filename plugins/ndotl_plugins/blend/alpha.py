from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, vector


@dataclass(frozen=True)
class Alpha(ndotl.Blend):
    """Alpha blending: composites a translucent source colour over the render target.

    source · α + destination · (1 − α): Porter and Duff's "over", or ShaderLab's `Blend SrcAlpha OneMinusSrcAlpha`.

    ```yaml
    pipeline: {blend: alpha}
    ```
    """

    obeys = ("never_negative", "alpha_in_range")

    def combine(self, source: Array, destination: Array) -> Array:
        alpha = source[..., 3:]
        return vector(source[..., :3] * alpha, alpha) + destination * (1 - alpha)
