"""The body below the specular lobe: KHR_materials_transmission, _diffuse_transmission and _volume.

body = lerp(lerp(A/π, color/π from behind, diffuse_transmission), A·D·Vis from behind, transmission). A light behind the
surface is mirrored in it, as for a thin wall. `Environment.transmitted` refracts and disperses the view ray.
"""

import numpy as np

import ndotl
from ndotl.shading import Array, saturate
from ndotl_plugins.bsdf import ggx


def is_transmissive(surface: ndotl.SurfacePoint) -> bool:
    return "transmission" in surface or "diffuse_transmission" in surface


def compute_diffuse_color(surface: ndotl.SurfacePoint) -> Array:
    """Return the part of the albedo that reflects."""
    color = surface.albedo
    for name in "diffuse_transmission", "transmission":
        color = color * (1 - getattr(surface, name)) if name in surface else color
    return color


def evaluate_btdf(surface: ndotl.SurfacePoint, mirrored_light: Array) -> Array:
    """Return π times the body's BTDF."""
    btdf = _compute_diffuse_transmittance(surface) if "diffuse_transmission" in surface else 0.0
    if "transmission" in surface:
        # An interface between equal indices does not scatter, however rough it is. 0 is an infinite index.
        roughness = surface.roughness * np.sqrt(saturate(2 * np.abs(surface.ior - 1)))
        lobe = ggx.evaluate_lobe(surface.normal, surface.view, mirrored_light, roughness)
        btdf = btdf + _absorb(surface, surface.albedo * (surface.transmission * lobe))
    return btdf


def add_transmitted_light(
    surface: ndotl.SurfacePoint, environment: ndotl.Environment, weight: Array, reflected: Array
) -> Array:
    """Return `reflected` plus the environment's light from behind, of which `weight` crosses the specular interface."""
    if "diffuse_transmission" in surface:
        reflected = reflected + weight * _compute_diffuse_transmittance(surface) * environment.diffuse(-surface.normal)
    if "transmission" in surface:
        reflected = reflected + weight * surface.albedo * surface.transmission * environment.transmitted(surface)
    return reflected


def _compute_diffuse_transmittance(surface: ndotl.SurfacePoint) -> Array:
    color = surface.diffuse_transmission_color * surface.diffuse_transmission
    return _absorb(surface, color * (1 - surface.transmission) if "transmission" in surface else color)


def _absorb(surface: ndotl.SurfacePoint, color: Array) -> Array:
    """Apply the Beer–Lambert law over the material's thickness."""
    if "attenuation_color" not in surface:
        return color
    return color * np.maximum(surface.attenuation_color, 1e-30) ** (surface.thickness / surface.attenuation_distance)
