"""KHR_materials_sheen: a layer of fibres that stand on the surface (Conty Estevez and Kulla, 2017).

f = (1 − max(color)·E)·base + color·D·Vis, where D = (2 + 1/α)·sin(θₕ)^(1/α)/2π, Vis = 1/(4·N·V·N·L·(1 + Λᵥ + Λₗ)),
α = roughness², and E is the lobe's albedo at the more grazing of N·V and N·L.
"""

import numpy as np

import ndotl
from ndotl.shading import Array, dot, lerp, normalize, saturate

_MIN_ROUGHNESS = 0.07  # the lobe of a smoother sheen is narrower than a pixel
_MIN_COSINE = 1e-3


def evaluate_lobe(surface: ndotl.SurfacePoint, light: Array) -> Array:
    """Return π·color·D·Vis·sat(N·L)."""
    alpha = _clamp_roughness(surface) ** 2
    n_dot_v, n_dot_l = _clamp_cosine(surface, surface.view), _clamp_cosine(surface, light)
    n_dot_h = dot(surface.normal, normalize(light + surface.view))
    distribution = (1 + 0.5 / alpha) * np.maximum(1 - n_dot_h * n_dot_h, 1e-12) ** (0.5 / alpha)
    shadowing = 1 + _compute_lambda(n_dot_v, alpha) + _compute_lambda(n_dot_l, alpha)
    # The fit of Λ lets a smooth sheen's albedo exceed 1 at grazing angles.
    normalization = np.maximum(_estimate_larger_albedo(surface, light), 1.0)
    lobe = distribution / (4 * n_dot_v * n_dot_l * shadowing * normalization)
    return surface.sheen_color * (lobe * saturate(dot(surface.normal, light)))


def compute_transmittance(surface: ndotl.SurfacePoint, light: Array) -> Array:
    albedo = np.minimum(_estimate_larger_albedo(surface, light), 1.0)
    return saturate(1 - np.max(surface.sheen_color, axis=-1, keepdims=True) * albedo)


def add_environment_layer(surface: ndotl.SurfacePoint, environment: ndotl.Environment, base: Array) -> Array:
    """Return `base` as seen through the fibres, plus their reflection, whose lobe is about as wide as Lambert's."""
    albedo = np.minimum(_estimate_albedo(surface, surface.view), 1.0)
    reflection = surface.sheen_color * albedo * environment.diffuse(surface.normal)
    return base * compute_transmittance(surface, surface.view) + reflection


def _compute_lambda(cosine: Array, alpha: Array) -> Array:
    """Return Smith's Λ, from the paper's fit."""
    t = (1 - alpha) ** 2
    a, b, c = lerp(21.5473, 25.3245, t), lerp(3.82987, 3.32435, t), lerp(0.19823, 0.16801, t)
    d, e = lerp(-1.97760, -1.27393, t), lerp(-4.32054, -4.85967, t)

    def evaluate_curve(x: Array) -> Array:
        return a / (1 + b * x**c) + d * x + e

    folded_cosine = np.minimum(cosine, 1 - cosine)
    curve = evaluate_curve(np.maximum(folded_cosine, 1e-6))
    return np.exp(np.where(cosine < 0.5, curve, 2 * evaluate_curve(0.5) - curve))


def _estimate_larger_albedo(surface: ndotl.SurfacePoint, light: Array) -> Array:
    return np.maximum(_estimate_albedo(surface, surface.view), _estimate_albedo(surface, light))


def _estimate_albedo(surface: ndotl.SurfacePoint, direction: Array) -> Array:
    """Return the integral of D·Vis·N·L, from a fit to its logarithm that is within 0.02 of the albedo."""
    r, u = _clamp_roughness(surface), np.sqrt(_clamp_cosine(surface, direction))
    constant = (0.13202 - 0.00283 / r) / r + r * (-3.33917 + r * (6.06492 - 2.98587 * r))
    quadratic, cubic, quartic = -2.24285 / r - 7.07104, 4.25316 / r + 8.79013 - 1.75517 * r, -4.95125 / r
    return np.exp(constant + u * (1.40309 + u * (quadratic + u * (cubic + u * quartic))))


def _clamp_roughness(surface: ndotl.SurfacePoint) -> Array:
    return np.clip(surface.sheen_roughness, _MIN_ROUGHNESS, 1.0)


def _clamp_cosine(surface: ndotl.SurfacePoint, direction: Array) -> Array:
    return np.clip(np.abs(dot(surface.normal, direction)), _MIN_COSINE, 1.0)
