from dataclasses import dataclass
from typing import Annotated

import ndotl
from ndotl.shading import Array, dot, saturate
from ndotl_plugins.lighting._terms import Distribution, compute_torrance_sparrow


@dataclass(frozen=True)
class CookTorrance(ndotl.Lighting):
    """A matte surface with a microfacet highlight, which widens and dims as roughness increases.

    radiance · (A · sat(N·L) + S · π·D·G·F/(4 N·V)) (Cook and Torrance, 1982). D is the microfacet distribution at H,
    with α the material's `roughness`, unsquared. G = min(1, 2 N·H · min(N·V, N·L)/V·H) is the masking-shadowing
    term, and F is Schlick's term on V·H. The π matches Lambert's having no 1/π; tutorials often
    leave it out, take F on N·V and clamp the result.

    ```yaml
    pipeline:
      lighting: {use: cook_torrance, distribution: ggx}
    ```
    """

    obeys = ("stops_at_terminator", "reciprocal")

    f0: Annotated[float, ndotl.Range(0, 1)] = 0.04  # the reflectance at normal incidence
    distribution: Distribution = "beckmann"  # `ggx` has a narrower peak and a longer tail

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        diffuse = surface.albedo * saturate(dot(surface.normal, light.direction))
        specular = surface.specular * compute_torrance_sparrow(surface, light, self.f0, self.distribution)
        return light.radiance * (diffuse + specular)
