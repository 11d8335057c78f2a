from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, dot, normalize, saturate


@dataclass(frozen=True)
class Toon(ndotl.Lighting):
    """Cel shading: flat bands of colour, a hard-edged highlight and rim lighting.

    radiance · (A · ⌈bands · sat(N·L)⌉/bands + S · [sat(N·H)ˢ > ½]), plus `rim_color` once where N·V < `rim`. Each
    step is a linear ramp of width `softness`, since anti-aliasing smooths only the edges of triangles.

    ```yaml
    pipeline:
      lighting: {use: toon, bands: 2, rim: 0.35, rim_color: lightblue}
    ```
    """

    obeys = ("stops_at_terminator",)

    bands: Annotated[int, ndotl.Range(1, 64)] = 3  # the number of tones on the lit side
    softness: Annotated[float, ndotl.Range(0, 1)] = 0.02  # the width of each step; 0 is sharp
    rim: Annotated[float, ndotl.Range(0, 1)] = 0.3  # the N·V below which rim light appears; 0 disables it
    rim_color: ndotl.Color = (0.25, 0.25, 0.25)  # the light that the rim adds

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        n_dot_l = saturate(dot(surface.normal, light.direction))
        level = n_dot_l * self.bands
        band = np.floor(level)
        tone = saturate(
            (band + _apply_ramp(level - band, np.minimum(self.softness * self.bands, 1))) * (1 / self.bands)
        )
        n_dot_h = saturate(dot(surface.normal, normalize(light.direction + surface.view)))
        highlight = _apply_ramp(n_dot_h**surface.shininess - 0.5, self.softness * 4) * _apply_ramp(
            n_dot_l, self.softness
        )
        return light.radiance * (surface.albedo * tone + surface.specular * highlight)

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        rim = _apply_ramp(self.rim - saturate(dot(surface.normal, surface.view)), self.softness)
        return super().indirect(surface, environment) + rim * self.rim_color


def _apply_ramp(x: Array, width: Array) -> Array:
    """Return 0 for `x` ≤ 0 and 1 for `x` ≥ `width`, with a linear ramp between."""
    return saturate(x * (1 / np.maximum(width, 1e-6)))
