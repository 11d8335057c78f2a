"""The terms of a GGX microfacet lobe, which lighting stages evaluate and ambient rays sample."""

import numpy as np

from ndotl.ir import Array
from ndotl.shading import dot, lerp, normalize, saturate


def evaluate_ggx_distribution(normal: Array, half: Array, alpha_squared: Array) -> Array:
    """π·D. 1 − N·H comes from |N − H|², since the subtraction cancels catastrophically near the peak."""
    versine = 0.5 * dot(normal - half, normal - half)
    denominator = lerp(alpha_squared, 1.0, saturate(versine * (2 - versine)))
    return np.where(versine < 1, alpha_squared / (denominator * denominator), 0.0)


def compute_smith_visibility(n_dot_l: Array, n_dot_v: Array, alpha_squared: Array) -> Array:
    """G/(4 N·L N·V), with height-correlated masking and shadowing."""
    masking = n_dot_l * np.sqrt(lerp(alpha_squared, 1.0, n_dot_v * n_dot_v))
    shadowing = n_dot_v * np.sqrt(lerp(alpha_squared, 1.0, n_dot_l * n_dot_l))
    return 0.5 / np.maximum(masking + shadowing, 1e-12)


def compute_schlick_weight(cosine: Array) -> Array:
    """(1 − `cosine`)⁵, which interpolates from F0 to F90."""
    complement = saturate(1 - cosine)
    return (complement * complement) ** 2 * complement


def scale_slope(direction: Array, normal: Array, alpha: Array) -> Array:
    """The unit vector whose slope about `normal` is `alpha` times that of `direction`."""
    along = normal * dot(normal, direction)
    return normalize(along + (direction - along) * alpha)
