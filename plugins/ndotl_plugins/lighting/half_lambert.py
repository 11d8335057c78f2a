from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, dot


@dataclass(frozen=True)
class HalfLambert(ndotl.Lighting):
    """Wrapped diffuse lighting, which keeps a gradient on the side that faces away from the light.

    radiance · A · (½N·L + ½)², with a signed N·L, as in Valve's Source engine.

    ```yaml
    pipeline: {lighting: half_lambert}
    ```
    """

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        return light.radiance * surface.albedo * (0.5 * dot(surface.normal, light.direction) + 0.5) ** 2
