"""The isotropic GGX lobe, and its integral under an environment."""

import numpy as np

from ndotl.shading import (
    Array,
    compute_schlick_weight,
    compute_smith_visibility,
    dot,
    evaluate_ggx_distribution,
    lerp,
    normalize,
    reflect,
    saturate,
)

MIN_ALPHA = 1e-3  # a perfect mirror would show a point light as infinitely bright and small


def evaluate_lobe(normal: Array, view: Array, light: Array, roughness: Array) -> Array:
    """Return π·D·Vis."""
    n_dot_l, n_dot_v = saturate(dot(normal, light)), np.abs(dot(normal, view))
    alpha_squared = np.maximum(roughness * roughness, MIN_ALPHA) ** 2
    distribution = evaluate_ggx_distribution(normal, normalize(light + view), alpha_squared)
    return distribution * compute_smith_visibility(n_dot_l, n_dot_v, alpha_squared)


def invert_schlick_weight(weight: Array) -> Array:
    """Return the cosine with this weight. For a lobe's mean weight, that is a typical V·H."""
    return 1 - np.maximum(weight, 1e-20) ** 0.2


def compute_dominant_direction(normal: Array, view: Array, alpha: Array) -> Array:
    """A rough lobe peaks nearer the normal than the mirror direction does (Lagarde and de Rousiers, 2014)."""
    return normalize(lerp(reflect(-view, normal), normal, alpha * alpha))


def estimate_single_scattering(normal: Array, view: Array, alpha: Array) -> tuple[Array, Array]:
    """Return the fraction of energy that single scattering loses in a uniform environment, and the mean of
    Schlick's (1 − V·H)⁵ over the remainder. Both are least-squares fits to the integrals of D·Vis."""
    x = saturate(np.abs(dot(normal, view)))
    complement = 1 - x
    energy_loss = (
        alpha * x * (alpha * (1.501 + 0.726 * x) + 0.051) / (x * x + alpha * (1.442 * x + 0.77 * alpha) + 1e-4)
    )
    fresnel_weight = compute_schlick_weight(x) * (x + 0.449 * alpha + 1e-4) + 0.262 * alpha * complement * complement
    return energy_loss, fresnel_weight / (x + alpha * (0.782 + 13.42 * alpha) + 1e-4)


def sum_multiple_scattering(f0: Array, f90: Array, energy_loss: Array, fresnel_weight: Array) -> Array:
    """Sum all scattering orders, as a geometric series that reaches 1 for `f0` = `f90` = 1."""
    mean_fresnel = lerp(f0, f90, 1 / 21)
    return lerp(f0, f90, fresnel_weight) * (1 - energy_loss) / (1 - mean_fresnel * energy_loss)
