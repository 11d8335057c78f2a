"""The optics of an interface between two transparent media. `eta` is the first medium's index over the second's."""

import numpy as np

from ndotl.shading import Array, dot, sample_cone, saturate, scale_slope


def refract(incident: Array, normal: Array, eta: Array) -> Array:
    """Snell's law. Past the critical angle the result lies in the surface."""
    cosine = -dot(incident, normal)
    return eta * incident + (eta * cosine - _compute_refracted_cosine(cosine, eta)) * normal


def compute_fresnel(cosine: Array, eta: Array) -> Array:
    """The reflectance for unpolarised light, which is 1 past the critical angle."""
    incident = np.maximum(np.abs(cosine), 1e-6)
    refracted = _compute_refracted_cosine(incident, eta)
    perpendicular = (eta * incident - refracted) / (eta * incident + refracted)
    parallel = (incident - eta * refracted) / (incident + eta * refracted)
    return saturate((perpendicular**2 + parallel**2) / 2)


def _compute_refracted_cosine(cosine: Array, eta: Array) -> Array:
    cosine_squared = np.maximum(1 - eta * eta * (1 - cosine * cosine), 0)
    return np.sqrt(cosine_squared)


def compute_spectral_ior(ior: Array, dispersion: Array, wavelength: Array) -> Array:
    """Cauchy's equation, with `ior` at 587.6 nm and an Abbe number of 20/`dispersion`. Wavelength 0 gives `ior`."""
    shift = (np.maximum(wavelength, 1) ** -2 - 587.56**-2) / (486.13**-2 - 656.27**-2)
    is_spectral = wavelength > 0
    dispersed_ior = np.maximum(ior + (ior - 1) * dispersion / 20 * shift, 1)
    return np.where(is_spectral, dispersed_ior, ior)


def sample_visible_normal(normal: Array, view: Array, alpha: Array, u: Array) -> Array:
    """A GGX microfacet, in proportion to its area as `view` sees it (Dupuy and Benyoub, 2023)."""
    stretched_view = scale_slope(view + normal * np.maximum(1e-4 - dot(normal, view), 0), normal, alpha)
    return scale_slope(stretched_view + sample_cone(normal, -dot(normal, stretched_view), u), normal, alpha)
