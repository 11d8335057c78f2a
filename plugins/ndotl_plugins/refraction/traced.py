from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import (
    Array,
    dot,
    lerp,
    reflect,
    sample_square,
    saturate,
    smoothstep,
    sum_samples,
    vector,
)
from ndotl_plugins.bsdf.dielectric import compute_fresnel, compute_spectral_ior, refract, sample_visible_normal

_MIN_IMPORTANCE = 0.01  # a weaker ray is not traced, and takes the environment's light
_WIDE_SPREAD = 0.05  # radians; a lobe this wide gets all the samples
_BLURRED_PATH_COUNT, _BLURRED_REFLECTIONS = 24, 2  # a pixel with that many paths traces no more reflections
_BAND_EDGES = 420.0, 660.0  # nanometres; blue, green and red each take a third
_WAVELENGTHS_PER_BAND = 4


@dataclass(frozen=True)
class Traced(ndotl.Refraction):
    """Follows rays through glass, and shades what they hit with its own material.

    A solid bends a ray by Snell's law, n₁ sin θ₁ = n₂ sin θ₂, absorbs by exp(−σ · distance), and on its inside reflects
    by Fresnel's equations. A thin wall does not bend it. A rough surface refracts at GGX's visible microfacets (Walter
    et al., 2007), with the same samples at every pixel, so it has no noise. With dispersion, n varies with colour.

    ```yaml
    pipeline:
      lighting: pbr
      refraction: {use: traced, samples: 128}
    ```
    """

    samples: Annotated[float, ndotl.Range(1, 4096)] = 64.0  # the rays of a pixel of rough glass
    max_depth: Annotated[float, ndotl.Range(1, 16)] = 12.0  # the surfaces that a path may meet
    max_reflections: Annotated[float, ndotl.Range(0, 16)] = 4.0  # of a path; the next sees the blurred environment
    trapped_light: Annotated[float, ndotl.Range(0, 1)] = 1.0  # scales that; 0 is black, as at a path tracer's limit

    def transmit(self, surface: ndotl.SurfacePoint, path: ndotl.RayPath) -> Array:
        ior = np.where(surface.ior > 0, surface.ior, 1e4)  # glTF's 0 is infinite
        is_inside, absorption = path.is_volume & (surface.facing < 0), self.compute_absorption(surface)
        # An interface between equal indices does not scatter, however rough it is.
        alpha = saturate(surface.roughness) ** 2 * np.where(path.is_volume, 1, saturate(2 * np.abs(ior - 1)))
        relative_ior = np.where(is_inside, ior, 1 / ior)
        deflection = np.abs(1 - relative_ior)
        spread = alpha * np.where(path.is_volume, deflection, 2)
        dispersion = surface.dispersion if "dispersion" in surface else np.zeros(1, np.float32)
        is_dispersed = path.is_volume & (dispersion > 0) & (path.wavelength == 0)
        count = np.ceil(self.samples * np.sqrt(saturate(spread / _WIDE_SPREAD)) / path.split_count)
        count = np.maximum(count, path.pixel_sample_count)
        count = np.where(is_dispersed, 3 * np.maximum(np.ceil(count / 3), _WAVELENGTHS_PER_BAND), count)
        # The part of the lobe that the rays cannot resolve blurs maps and the environment instead.
        blurred_share = np.minimum(2 / np.sqrt(count), 1)
        sampled_alpha = alpha * np.sqrt(1 - blurred_share**2)
        max_reflections = np.where(path.split_count < _BLURRED_PATH_COUNT, self.max_reflections, _BLURRED_REFLECTIONS)
        can_reflect = path.reflection_count < np.minimum(self.max_reflections, max_reflections)
        # Light that is trapped in a solid leaves it in no particular direction.
        is_past_limit = (path.reflection_count >= self.max_reflections) | (path.depth + 1 >= self.max_depth)
        reflected_spread = np.where(is_past_limit | ~can_reflect, 2, blurred_share * 2 * alpha)

        def trace_sample(index: Array) -> Array:
            point = path.shift_surface(surface, sample_square(index, count)[..., ::-1] - 0.5)
            wavelength, weight = _select_wavelength(index, count, is_dispersed)
            n = compute_spectral_ior(ior, dispersion, np.maximum(path.wavelength, wavelength))
            eta = np.where(is_inside, n, 1 / n)
            microfacet = sample_visible_normal(point.normal, point.view, sampled_alpha, sample_square(index, count))
            reflected = reflect(-point.view, microfacet)
            # `lighting` has applied Fresnel's factor on the outside.
            fresnel = np.where(is_inside, compute_fresnel(dot(point.view, microfacet), eta), 0)
            through = np.where(path.is_volume, refract(-point.view, microfacet, eta), reflect(reflected, point.normal))

            def trace_branch(direction: Array, share: Array, is_in_medium: Array, is_reflected: bool) -> Array:
                return path.trace_ray(
                    point,
                    direction,
                    weight * share / count,
                    is_reflected=is_reflected,
                    is_traced=self._is_significant(path, share, count) & (can_reflect | (not is_reflected)),
                    importance=share,
                    spread=reflected_spread if is_reflected else blurred_share * spread,
                    absorption=np.where(is_in_medium, absorption, 0),
                    wavelength=wavelength,
                    count=count,
                )

            transmitted = trace_branch(through, 1 - fresnel, path.is_volume & ~is_inside, False)
            return transmitted + trace_branch(
                reflected, fresnel * np.where(is_past_limit, self.trapped_light, 1), is_inside, True
            )

        return sum_samples(count, trace_sample, path.no_light)

    def reflect(
        self, surface: ndotl.SurfacePoint, path: ndotl.RayPath, direction: Array, roughness: Array, light: Array
    ) -> Array:
        fresnel = compute_fresnel(dot(surface.view, surface.normal), 1 / np.maximum(surface.ior, 1))
        # One ray cannot blur geometry, so a rough reflection keeps the environment's light.
        sharpness = (1 - smoothstep(0.1, 0.25, roughness)) * self._is_significant(path, fresnel, 1.0)
        options = {"importance": fresnel, "spread": 2 * roughness**2}
        return light * (1 - sharpness) + path.trace_ray(surface, direction, sharpness, is_reflected=True, **options)

    def _is_significant(self, path: ndotl.RayPath, share: Array, count: Array) -> Array:
        threshold = _MIN_IMPORTANCE * np.sqrt(path.split_count * count)  # a blur hides the difference
        return (path.importance * share > np.minimum(threshold, 0.1)) & (path.depth + 1 < self.max_depth)


def _select_wavelength(index: Array, count: Array, is_dispersed: Array) -> tuple[Array, Array]:
    """A sample's wavelength and RGB weight, or 0 and 1. Consecutive samples take red, green and blue."""
    stratum = np.floor(index / 3)
    channel = index - 3 * stratum
    wavelength = lerp(_BAND_EDGES[1], _BAND_EDGES[0], channel / 3 + (stratum + 0.5) / count)
    weight = 3 * (channel == vector(0, 1, 2)).astype(np.float32)
    return np.where(is_dispersed, wavelength, 0), np.where(is_dispersed, weight, 1)
