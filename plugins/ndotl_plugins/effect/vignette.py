from dataclasses import dataclass
from typing import Annotated

import ndotl
from ndotl.shading import Array, dot, lerp, vector


@dataclass(frozen=True)
class Vignette(ndotl.Effect):
    """Darkens the frame towards its corners, as a lens does.

    The cos⁴ law, 1/(1 + (`strength` · r)²)², where r is the distance from the frame's centre and 1 at its corners.
    Alpha is unchanged, so a transparent background stays transparent.

    ```yaml
    pipeline:
      effects: [{use: vignette, strength: 1}]
    ```
    """

    strength: Annotated[float, ndotl.Range(0, 10)] = 0.8  # the tangent of the corners' angle; 1 leaves them a quarter
    color: ndotl.Color = (0.0, 0.0, 0.0)  # the colour that the frame fades to

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        source, size = inputs.color.load(pixel.position), inputs.color.size
        offset, alpha = (2 * pixel.uv - 1) * size, source[..., 3:]
        cos_squared = 1 / (1 + self.strength**2 * dot(offset, offset) / dot(size, size))
        return vector(lerp(alpha * self.color, source[..., :3], cos_squared * cos_squared), alpha)
