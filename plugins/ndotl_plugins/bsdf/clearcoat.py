"""KHR_materials_clearcoat: a dielectric GGX layer of IOR 1.5, with its own normal and roughness.

f = (1 − c·F)·base + c·F(V·H)·D·Vis. The base's F is taken at the more grazing of N·V and N·L, where glTF takes N·V
alone, so the BRDF is reciprocal. F is exact, since Schlick's is a fifth too low at 50° to 60°, where a coat shows.
"""

import numpy as np

import ndotl
from ndotl.shading import Array, dot, lerp, normalize, saturate
from ndotl_plugins.bsdf import ggx
from ndotl_plugins.bsdf.dielectric import compute_fresnel

_ETA = 1 / 1.5


def evaluate_lobe(surface: ndotl.SurfacePoint, light: Array) -> Array:
    """Return π·c·F·D·Vis·sat(N·L), with the coat's own normal."""
    normal, view = surface.clearcoat_normal, surface.view
    fresnel = compute_fresnel(dot(view, normalize(light + view)), _ETA)
    lobe = ggx.evaluate_lobe(normal, view, light, surface.clearcoat_roughness)
    return surface.clearcoat * fresnel * lobe * saturate(dot(normal, light))


def compute_transmittance(surface: ndotl.SurfacePoint, light: Array) -> Array:
    n_dot_v, n_dot_l = dot(surface.clearcoat_normal, surface.view), dot(surface.clearcoat_normal, light)
    return 1 - surface.clearcoat * compute_fresnel(np.minimum(np.abs(n_dot_v), np.abs(n_dot_l)), _ETA)


def add_environment_layer(surface: ndotl.SurfacePoint, environment: ndotl.Environment, base: Array) -> Array:
    """Return `base`, which includes emission, as seen through the coat, plus the coat's reflection."""
    normal, roughness = surface.clearcoat_normal, saturate(surface.clearcoat_roughness)
    alpha = roughness * roughness
    energy_loss, weight = ggx.estimate_single_scattering(normal, surface.view, alpha)
    reflectance = compute_fresnel(ggx.invert_schlick_weight(weight), _ETA) * (1 - energy_loss)
    reflection = environment.specular(ggx.compute_dominant_direction(normal, surface.view, alpha), roughness)
    return lerp(base, reflection * surface.occlusion, surface.clearcoat * reflectance)
