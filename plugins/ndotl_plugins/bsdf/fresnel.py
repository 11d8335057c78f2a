"""Divides light between the specular lobe and the body below it: KHR_materials_ior and KHR_materials_specular.

A dielectric has F0 = min(((ior − 1)/(ior + 1))² · specular_color, 1) · specular_factor and F90 = specular_factor.
Its body receives 1 − max(F), so a tinted reflection leaves no complementary colour.
"""

import numpy as np

import ndotl
from ndotl.shading import Array, compute_schlick_weight, dot, lerp, normalize, saturate
from ndotl_plugins.bsdf import ggx, iridescence

DIELECTRIC_F0 = 0.04  # the reflectance of glass or plastic at normal incidence


def evaluate_fresnel(surface: ndotl.SurfacePoint, light: Array, body_color: Array) -> tuple[Array, Array]:
    """Return the specular lobe's reflectance, and `body_color` times the fraction that enters the body."""
    v_dot_h = dot(surface.view, normalize(light + surface.view))
    weight = compute_schlick_weight(v_dot_h)
    if not _has_extension(surface):  # F90 is 1 for both, so the factors that do not depend on the light separate
        reflectance = lerp(lerp(DIELECTRIC_F0, surface.albedo, surface.metallic), 1.0, weight)
        return reflectance, body_color * ((1 - surface.metallic) * (1 - DIELECTRIC_F0)) * (1 - weight)
    f0, f90 = _compute_dielectric_range(surface)
    dielectric, metal = lerp(f0, f90, weight), lerp(surface.albedo, 1.0, weight)
    if "iridescence" in surface:
        on_dielectric, on_metal = iridescence.compute_reflectances(surface, v_dot_h, (f0, surface.albedo))
        dielectric, metal = (
            lerp(dielectric, on_dielectric, surface.iridescence),
            lerp(metal, on_metal, surface.iridescence),
        )
    return lerp(dielectric, metal, surface.metallic), body_color * _compute_body_weight(surface, dielectric)


def integrate_fresnel(surface: ndotl.SurfacePoint, alpha: Array) -> tuple[Array, Array]:
    """Return the fractions of a uniform environment that the specular lobe reflects and that enter the body."""
    energy_loss, weight = ggx.estimate_single_scattering(surface.normal, surface.view, alpha)
    f0, f90 = _compute_dielectric_range(surface)
    dielectric = ggx.sum_multiple_scattering(f0, f90, energy_loss, weight)
    metal = ggx.sum_multiple_scattering(saturate(surface.albedo), 1.0, energy_loss, weight)
    if "iridescence" in surface:
        mean_cosine = ggx.invert_schlick_weight(weight)
        on_dielectric, on_metal = (
            ggx.sum_multiple_scattering(film, film, energy_loss, weight)
            for film in iridescence.compute_reflectances(surface, mean_cosine, (f0, surface.albedo))
        )
        dielectric, metal = (
            lerp(dielectric, on_dielectric, surface.iridescence),
            lerp(metal, on_metal, surface.iridescence),
        )
    return lerp(dielectric, metal, surface.metallic), _compute_body_weight(surface, dielectric)


def _has_extension(surface: ndotl.SurfacePoint) -> bool:
    return "ior" in surface or "specular_color" in surface or "iridescence" in surface


def _compute_dielectric_range(surface: ndotl.SurfacePoint) -> tuple[Array, Array]:
    """Return F0 and F90."""
    f0 = ((surface.ior - 1) / (surface.ior + 1)) ** 2 if "ior" in surface else DIELECTRIC_F0
    if "specular_color" not in surface:
        return f0, 1.0
    return np.minimum(f0 * surface.specular_color, 1.0) * surface.specular_factor, surface.specular_factor


def _compute_body_weight(surface: ndotl.SurfacePoint, dielectric: Array) -> Array:
    if _has_extension(surface):
        dielectric = saturate(np.max(dielectric, axis=-1, keepdims=True))
    return (1 - surface.metallic) * (1 - dielectric)
