"""KHR_materials_anisotropy: GGX that is rougher along one tangent, T, than along the other, B (Burley, 2012).

D = 1/(π·αₜ·αᵦ·((H·T/αₜ)² + (H·B/αᵦ)² + (H·N)²)²), with αᵦ = roughness² and αₜ = lerp(αᵦ, 1, anisotropy²).
"""

import numpy as np

import ndotl
from ndotl.shading import Array, cross, dot, length, lerp, normalize, reflect, saturate, sum_samples, vector
from ndotl_plugins.bsdf import ggx

_TAP_COUNT = 24
_OVERLAP = 0.9  # a tap's least α over its distance to the next, at which a sun's images merge into a streak


def evaluate_lobe(surface: ndotl.SurfacePoint, light: Array) -> Array:
    """Return π·D·Vis."""
    normal, view, (tangent, bitangent) = surface.normal, surface.view, _build_frame(surface)
    alpha_t, alpha_b = (np.maximum(alpha, ggx.MIN_ALPHA) for alpha in _compute_alphas(surface))

    def stretch(direction: Array, scale_t: Array, scale_b: Array) -> Array:
        return vector(scale_t * dot(direction, tangent), scale_b * dot(direction, bitangent), dot(direction, normal))

    half = stretch(normalize(light + view), 1 / alpha_t, 1 / alpha_b)
    distribution = 1 / np.maximum(alpha_t * alpha_b * dot(half, half) ** 2, 1e-12)
    masking = saturate(dot(normal, light)) * length(stretch(view, alpha_t, alpha_b))
    shadowing = np.abs(dot(normal, view)) * length(stretch(light, alpha_t, alpha_b))
    return np.where(half[..., 2:] > 0, distribution * 0.5 / np.maximum(masking + shadowing, 1e-12), 0.0)


def compute_mean_alpha(surface: ndotl.SurfacePoint) -> Array:
    """Return the α of the isotropic lobe with the same mean squared slope."""
    alpha_t, alpha_b = _compute_alphas(surface)
    return np.sqrt(0.5 * (alpha_t * alpha_t + alpha_b * alpha_b))


def sample_environment(surface: ndotl.SurfacePoint, environment: ndotl.Environment) -> Array:
    """Return the lobe's mean radiance, from isotropic lobes whose normals follow GGX's slopes along T."""
    normal, view, (tangent, _) = surface.normal, surface.view, _build_frame(surface)
    alpha_t, alpha_b = _compute_alphas(surface)
    spread = np.sqrt(saturate(alpha_t * alpha_t - alpha_b * alpha_b))

    def sample_tap(index: Array) -> Array:
        # x is a slope in units of `spread`, whose density is (1 + x²)^−1.5. The taps are evenly spaced in atan(x).
        angle = np.pi * ((index + 0.5) / _TAP_COUNT - 0.5)
        cos, sin = np.cos(angle), np.sin(angle)
        tilted = normal * cos + tangent * (spread * sin)
        facet = normalize(tilted)
        spacing = spread * (np.pi / _TAP_COUNT) / dot(tilted, tilted)  # between facets, in radians
        widened_alpha = np.maximum(alpha_b, _OVERLAP * spacing)
        alpha = np.minimum(widened_alpha, 1.0)
        n_dot_l = saturate(dot(normal, reflect(-view, facet)))
        weight = saturate(dot(tilted, view)) * n_dot_l / (n_dot_l + 0.5 * spread + 1e-4) + 1e-6  # area times shadowing
        radiance = environment.specular(ggx.compute_dominant_direction(facet, view, alpha), np.sqrt(alpha))
        return vector(weight * radiance, weight)

    total = sum_samples(_TAP_COUNT, sample_tap, np.zeros(4, np.float32))
    return total[..., :3] / total[..., 3:]


def _compute_alphas(surface: ndotl.SurfacePoint) -> tuple[Array, Array]:
    alpha = saturate(surface.roughness) ** 2
    return lerp(alpha, 1.0, surface.anisotropy * surface.anisotropy), alpha


def _build_frame(surface: ndotl.SurfacePoint) -> tuple[Array, Array]:
    """Return T and B, orthogonal to the normal after its map."""
    bitangent = normalize(cross(surface.normal, surface.anisotropy_direction))
    return cross(bitangent, surface.normal), bitangent
