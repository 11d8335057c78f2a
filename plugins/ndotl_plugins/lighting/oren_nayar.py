from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, dot, saturate
from ndotl_plugins.lighting._terms import MIN_COSINE


@dataclass(frozen=True)
class OrenNayar(ndotl.Lighting):
    """A rough matte surface, like clay or the full moon, that looks flat when lit from the front.

    radiance · A · sat(N·L) · (a + b · max(0, L·V − N·L N·V)/max(N·L, N·V)), with a = 1 − ½σ²/(σ² + 0.33) and
    b = 0.45σ²/(σ² + 0.09): the qualitative model of Oren and Nayar (1994), with cosines in place of its angles.

    ```yaml
    pipeline:
      lighting: {use: oren_nayar, sigma: 40}
    ```
    """

    obeys = ("stops_at_terminator", "reciprocal")

    sigma: Annotated[float, ndotl.Range(0, 90)] = 30.0  # slope standard deviation, in degrees; 0 is `lambert`

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        variance = np.radians(self.sigma) ** 2
        a, b = 1 - 0.5 * variance / (variance + 0.33), 0.45 * variance / (variance + 0.09)
        n_dot_l = saturate(dot(surface.normal, light.direction))
        n_dot_v = dot(surface.normal, surface.view)
        azimuth_term = np.maximum(dot(light.direction, surface.view) - n_dot_l * n_dot_v, 0)
        backscatter = azimuth_term / np.maximum(np.maximum(n_dot_l, n_dot_v), MIN_COSINE)
        return light.radiance * surface.albedo * (n_dot_l * (a + b * backscatter))
