from dataclasses import dataclass

import ndotl
from ndotl.shading import Array, dot, reflect, saturate
from ndotl_plugins.bsdf import anisotropy, clearcoat, fresnel, ggx, sheen, transmission


@dataclass(frozen=True)
class Pbr(ndotl.Lighting):
    """glTF's metallic-roughness material and its extensions, with environment reflections.

    π · f · radiance · sat(N·L), where f = (1 − m)[(1 − F(0.04))·A/π + F(0.04)·D·Vis] + m·F(A)·D·Vis, with GGX's D,
    height-correlated Smith Vis, Schlick's F and α = roughness² (glTF 2.0, Appendix B). Reflections use the split
    sum (Karis, 2013), with multiple-scattering energy compensation (Fdez-Agüera, 2019). A material's extensions
    change F, D or the diffuse term, or add sheen and then a clear coat as layers.

    ```yaml
    pipeline:
      lighting: pbr
    ```
    """

    obeys = ("reciprocal",)

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        direction, n_dot_l = light.direction, dot(surface.normal, light.direction)
        if "anisotropy" in surface:
            specular = anisotropy.evaluate_lobe(surface, direction)
        else:
            specular = ggx.evaluate_lobe(surface.normal, surface.view, direction, surface.roughness)
        reflectance, diffuse = fresnel.evaluate_fresnel(surface, direction, transmission.compute_diffuse_color(surface))
        color = light.radiance * (diffuse + reflectance * specular) * saturate(n_dot_l)
        if transmission.is_transmissive(surface):
            mirrored = reflect(direction, surface.normal)
            _, btdf = fresnel.evaluate_fresnel(surface, mirrored, transmission.evaluate_btdf(surface, mirrored))
            color = color + light.radiance * btdf * saturate(-n_dot_l)
        for name, layer in ("sheen_color", sheen), ("clearcoat", clearcoat):
            if name in surface:
                reflected = light.radiance * layer.evaluate_lobe(surface, direction)
                color = color * layer.compute_transmittance(surface, direction) + reflected
        return color

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        normal, roughness = surface.normal, saturate(surface.roughness)
        if "anisotropy" in surface:
            alpha, radiance = (
                anisotropy.compute_mean_alpha(surface),
                anisotropy.sample_environment(surface, environment),
            )
        else:
            alpha = roughness * roughness
            radiance = environment.specular(ggx.compute_dominant_direction(normal, surface.view, alpha), roughness)
        reflectance, body_weight = fresnel.integrate_fresnel(surface, alpha)
        diffuse = transmission.compute_diffuse_color(surface) * body_weight * environment.diffuse(normal)
        color = transmission.add_transmitted_light(surface, environment, body_weight, diffuse) + reflectance * radiance
        if "sheen_color" in surface:
            color = sheen.add_environment_layer(surface, environment, color)
        color = color * surface.occlusion + surface.emission
        return clearcoat.add_environment_layer(surface, environment, color) if "clearcoat" in surface else color
