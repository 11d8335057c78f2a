from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, lerp, luminance, vector


@dataclass(frozen=True)
class ColorGrading(ndotl.Effect):
    """Adjusts exposure, contrast, saturation and the tints of shadows and highlights. The defaults change nothing.

    In order, on the straight colour c with luminance Y: c · 2^`exposure`; `pivot` · (c/`pivot`)^`contrast`;
    lerp(Y, c, `saturation`); c · lerp(`shadows`, `highlights`, Y/(Y + `pivot`)). Alpha is unchanged.

    ```yaml
    pipeline:
      effects: [{use: color_grading, contrast: 1.2, shadows: [0.8, 1, 1.2], highlights: [1.2, 1, 0.8]}]
    ```
    """

    exposure: Annotated[float, ndotl.Range(-10, 10)] = 0.0  # in stops
    contrast: Annotated[float, ndotl.Range(0.25, 4)] = 1.0  # the slope on a logarithmic scale
    saturation: Annotated[float, ndotl.Range(0, 4)] = 1.0  # 0 is greyscale
    shadows: ndotl.Color = (1.0, 1.0, 1.0)  # multiplies colours darker than `pivot`
    highlights: ndotl.Color = (1.0, 1.0, 1.0)  # multiplies colours brighter than `pivot`
    pivot: ndotl.Color = "#767676"  # the colour that `contrast` preserves; 18% grey by default

    def shade_pixel(self, pixel: ndotl.Pixel, inputs: ndotl.EffectInputs) -> Array:
        source, pivot = inputs.color.load(pixel.position), np.maximum(vector(self.pivot), 1e-3)
        alpha = source[..., 3:]
        coverage = np.where(alpha > 1e-6, alpha, 1)  # additive light has colour at alpha 0
        color = np.clip(source[..., :3] / coverage * np.exp2(self.exposure), 0, 1e6)
        color = pivot * (color / pivot) ** self.contrast
        grey = luminance(color)
        color = np.maximum(lerp(grey, color, self.saturation), 0)
        tint = lerp(vector(self.shadows), vector(self.highlights), grey / (grey + luminance(pivot)))
        return vector(color * tint * coverage, alpha)
