from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import intersect_closest, luminance, trace_transmittance


@dataclass(frozen=True)
class Traced(ndotl.Occlusion):
    """Shadow casters block ambient light, and reflect some of it.

    A blocked ray sees A · E(N)/π, where A is the blocker's base colour and E the sky's irradiance at its normal.
    It runs only if `scene.ambient` has `shadows` or `occlusion`.

    ```yaml
    pipeline:
      occlusion: {use: traced, bounce: 0}
    scene:
      ambient: {color: white, shadows: true}
    ```
    """

    bounce: Annotated[float, ndotl.Range(0, 1)] = 1.0  # scales the reflected light; 0 makes blockers black

    def trace_ray(self, ray: ndotl.AmbientRay) -> ndotl.RayOcclusion:
        transmittance = trace_transmittance(ray.origin, ray.direction, ray.t_max)
        blocker = intersect_closest(ray.origin, ray.direction, np.where(luminance(transmittance) < 0.999, ray.t_max, 0))
        radiance = self.bounce * ray.get_albedo(blocker) * ray.sky.diffuse(blocker.normal)
        return ndotl.RayOcclusion(transmittance, blocker.distance, np.where(blocker.is_hit, radiance, 0))
