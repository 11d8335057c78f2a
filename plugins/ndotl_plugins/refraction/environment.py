from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array


@dataclass(frozen=True)
class Environment(ndotl.Refraction):
    """Shows the background through glass, and no geometry. It traces no rays.

    background(−V) · exp(−σ · thickness): the two refractions of a slab cancel.

    ```yaml
    pipeline:
      lighting: pbr
      refraction: environment
    ```
    """

    traces_rays = False

    def transmit(self, surface: ndotl.SurfacePoint, path: ndotl.RayPath) -> Array:
        options = {"spread": 2 * surface.roughness**2, "absorption": self.compute_absorption(surface)}
        return path.trace_ray(surface, -surface.view, np.float32(1), is_traced=False, **options)
