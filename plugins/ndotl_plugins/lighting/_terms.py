"""Terms that several lighting models share. Each takes cosines between 0 and 1."""

from typing import Literal

import numpy as np

import ndotl
from ndotl.shading import Array, dot, normalize, reflect, saturate

Distribution = Literal["beckmann", "ggx"]

MIN_COSINE = 1e-4  # lower bound on a cosine in a denominator
_MIN_ALPHA = 0.02  # a perfect mirror's highlight would be infinitely small and bright


def compute_schlick_fresnel(f0: Array, cosine: Array) -> Array:
    """Return the reflectance: `f0` at normal incidence, rising to 1 at grazing angles (Schlick, 1994)."""
    t = 1 - cosine
    return f0 + (1 - f0) * ((t**2) ** 2 * t)


def evaluate_beckmann(n_dot_h: Array, alpha: Array) -> Array:
    """Return π·D for microfacets with Gaussian slopes (Beckmann and Spizzichino, 1963)."""
    secant_squared = 1 / np.maximum(n_dot_h, MIN_COSINE) ** 2
    inverse_alpha_squared = 1 / alpha**2
    return np.exp((1 - secant_squared) * inverse_alpha_squared) * inverse_alpha_squared * secant_squared**2


def evaluate_ggx(n_dot_h: Array, alpha: Array) -> Array:
    """Return π·D for the long-tailed GGX distribution (Walter et al., 2007)."""
    return (alpha / (1 - n_dot_h**2 + (n_dot_h * alpha) ** 2)) ** 2


def compute_torrance_sparrow(
    surface: ndotl.SurfacePoint, light: ndotl.Light, f0: Array, distribution: Distribution
) -> Array:
    """Return π·D·G·F/(4 N·V), the specular term of V-cavity microfacets under a light of radiance 1."""
    half = normalize(light.direction + surface.view)
    n_dot_l = saturate(dot(surface.normal, light.direction))
    n_dot_v = np.maximum(dot(surface.normal, surface.view), MIN_COSINE)
    n_dot_h = saturate(dot(surface.normal, half))
    v_dot_h = np.clip(dot(surface.view, half), MIN_COSINE, 1)
    evaluate_distribution = evaluate_beckmann if distribution == "beckmann" else evaluate_ggx
    density = evaluate_distribution(n_dot_h, np.maximum(surface.roughness, _MIN_ALPHA))
    geometry = np.minimum(v_dot_h, 2 * n_dot_h * np.minimum(n_dot_v, n_dot_l))  # G · V·H, which saves a division
    return compute_schlick_fresnel(f0, v_dot_h) * (density * geometry / (4 * n_dot_v * v_dot_h))


def sample_reflection(surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
    """Sample `environment` in the reflected view direction, prefiltered by the surface's roughness."""
    return environment.specular(reflect(-surface.view, surface.normal), surface.roughness)
