from dataclasses import dataclass

import numpy as np

import ndotl
from ndotl.shading import Array, dot, lerp, normalize, saturate
from ndotl_plugins.lighting._terms import sample_reflection


@dataclass(frozen=True)
class UrpLit(ndotl.Lighting):
    """URP's Lit shader, in its metallic workflow: a cheap fit to physically based shading.

    radiance · sat(N·L) · (0.96(1 − m)A + F0·K), with m the material's `metallic`, F0 = lerp(0.04, A, m),
    α = max(roughness², 2⁻⁷) and K = α²/(((N·H)²(α² − 1) + 1.00001)² · max(0.1, (L·H)²) · (4α + 2)), from URP's
    BRDF.hlsl. Smoothness is 1 − `roughness`. Reflected ambient light is an approximation of URP's reflection probes.

    ```yaml
    pipeline: {lighting: urp_lit, attenuation: urp}
    ```
    """

    obeys = ("stops_at_terminator", "reciprocal")

    def direct(self, surface: ndotl.SurfacePoint, light: ndotl.Light) -> Array:
        diffuse, f0 = split_albedo(surface.albedo, surface.metallic)
        k = compute_specular_term(surface.normal, light.direction, surface.view, compute_alpha(surface.roughness))
        return light.radiance * saturate(dot(surface.normal, light.direction)) * (diffuse + f0 * k)

    def indirect(self, surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
        diffuse, f0 = split_albedo(surface.albedo, surface.metallic)
        grazing_term = saturate(1 - surface.roughness + lerp(0.04, 1, surface.metallic))
        fresnel = ((1 - saturate(dot(surface.normal, surface.view))) ** 2) ** 2
        reflectance = compute_reflectance(f0, grazing_term, fresnel, compute_alpha(surface.roughness))
        reflected = sample_reflection(surface, environment) * reflectance
        return (diffuse * environment.diffuse(surface.normal) + reflected) * surface.occlusion + surface.emission


def split_albedo(albedo: Array, metallic: Array) -> tuple[Array, Array]:
    """Return the diffuse colour and F0."""
    return 0.96 * (1 - metallic) * albedo, lerp(0.04, albedo, metallic)


def compute_alpha(roughness: Array) -> Array:
    return np.maximum(roughness**2, 2.0**-7)


def compute_specular_term(normal: Array, to_light: Array, view: Array, alpha: Array) -> Array:
    """Return K."""
    half = normalize(to_light + view)
    n_dot_h, l_dot_h = saturate(dot(normal, half)), saturate(dot(to_light, half))
    denominator = n_dot_h**2 * (alpha**2 - 1) + 1.00001
    return alpha**2 / (denominator**2 * np.maximum(0.1, l_dot_h**2) * (4 * alpha + 2))


def compute_reflectance(f0: Array, grazing_term: Array, fresnel: Array, alpha: Array) -> Array:
    """Return the fraction of the environment's light that is reflected."""
    return lerp(f0, grazing_term, fresnel) * (1 / (alpha**2 + 1))
