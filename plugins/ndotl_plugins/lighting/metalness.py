from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, dot, lerp, saturate
from ndotl_plugins.lighting._terms import (
    Distribution,
    compute_schlick_fresnel,
    compute_torrance_sparrow,
    sample_reflection,
)


@dataclass(frozen=True)
class Metalness(ndotl.Lighting):
    """Blends a matte surface with a metal, which has only specular reflection, tinted by its albedo.

    lerp(diffuse, specular, metallic), for lights and ambient light alike. The diffuse term is `lambert`'s, and the
    specular term is `cook_torrance`'s with f0 = A. For highlights on non-metals too, use `pbr`.

    ```yaml
    pipeline: {lighting: metalness}
    ```
    """

    obeys = ("stops_at_terminator", "reciprocal", "energy_conserving")

    distribution: Distribution = "ggx"  # the microfacet distribution; `beckmann` has a shorter tail

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        diffuse = surface.albedo * saturate(dot(surface.normal, light.direction))
        specular = compute_torrance_sparrow(surface, light, surface.albedo, self.distribution)
        return light.radiance * lerp(diffuse, specular, surface.metallic)

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        diffuse = surface.albedo * environment.diffuse(surface.normal)
        fresnel = compute_schlick_fresnel(surface.albedo, saturate(dot(surface.normal, surface.view)))
        specular = fresnel * sample_reflection(surface, environment)
        return lerp(diffuse, specular, surface.metallic) * surface.occlusion + surface.emission
