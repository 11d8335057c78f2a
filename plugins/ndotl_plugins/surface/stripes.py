from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, lerp, saturate
from ndotl_plugins.surface.material import MaterialSurface


@dataclass(frozen=True)
class Stripes(MaterialSurface):
    """Applies glossy stripes over the material, as a Unity surface shader's `surf` function would.

    In a stripe, where frac(`count` · v) < `width`, the albedo is `color` and the added value `surface.gloss` is 1;
    between stripes it is 0. Any lighting stage can read it, as `gloss` does.

    ```yaml
    pipeline:
      surface: {use: stripes, count: 6, color: gold}
      lighting: gloss
    ```
    """

    count: Annotated[float, ndotl.Range(0)] = 8.0  # stripes from v = 0 to v = 1
    width: Annotated[float, ndotl.Range(0, 1)] = 0.5  # the share of the surface that they cover
    color: ndotl.Color = (0.8, 0.1, 0.05)  # their albedo

    def describe(self, surface: ndotl.SurfacePoint, material: ndotl.Material) -> ndotl.SurfacePoint:
        surface = super().describe(surface, material)
        phase = surface.uv[..., 1:] * self.count
        edge = np.abs(
            phase - np.floor(phase - self.width / 2 + 0.5) - self.width / 2
        )  # from the nearest stripe's middle
        footprint = (np.abs(surface.uv_dx[..., 1:]) + np.abs(surface.uv_dy[..., 1:])) * self.count
        footprint = np.clip(footprint, 1e-4, 1)  # averaging over the pixel keeps the stripes' edges smooth
        stripe = (_overlap(edge, self.width, footprint) + _overlap(1 - edge, self.width, footprint)) / footprint
        return surface.replace(albedo=lerp(surface.albedo, self.color, saturate(stripe)), gloss=saturate(stripe))


def _overlap(apart: Array, a: Array, b: Array) -> Array:
    """The length shared by spans `a` and `b` long whose middles are `apart`."""
    return np.clip((a + b) / 2 - apart, 0, np.minimum(a, b))
