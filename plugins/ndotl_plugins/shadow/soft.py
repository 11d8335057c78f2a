from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, build_basis, dot, sum_samples, vector

_GOLDEN_ANGLE = np.float32(np.pi * (3 - 5**0.5))


@dataclass(frozen=True)
class Soft(ndotl.TracedShadow):
    """Gives a light with a `radius` or an `angular_size` a penumbra, which widens with the distance from the caster.

    The fraction of the light's disc that is visible, weighted by N·L (Cook, Porter and Carpenter, 1984). Every point
    uses the same spiral of rays, so there is no noise and nothing flickers. `probes` rays go first, and where they all
    agree the point is not in a penumbra. A caster narrower than the gaps between them may be missed; `probes: 0` skips
    that test. A light with no size is traced as in `exact`.

    ```yaml
    pipeline: {shadow: {use: soft, samples: 512}}
    ```
    """

    samples: Annotated[int, ndotl.Range(1, 4096)] = 192  # rays from a point in a penumbra
    probes: Annotated[int, ndotl.Range(0, 256)] = 48  # rays that find the penumbrae

    def trace_visibility(self, ray: ndotl.ShadowRay) -> Array:
        trace_ray = super().trace_visibility
        if not ray.has_size:
            return trace_ray(ray)
        rim_count = self.probes // 4 | 1  # odd, so that no two are opposite and in line with the same thin casters

        def trace_probe(index: Array) -> Array:
            is_on_rim = index < rim_count  # where a caster's edge arrives first
            area = np.where(is_on_rim, 1, (index - rim_count + 0.5) / (self.probes - rim_count + 2))
            angle = index * np.where(is_on_rim, np.float32(2 * np.pi / rim_count), _GOLDEN_ANGLE)
            visibility = trace_ray(_aim_ray(ray, area, angle))
            return vector(visibility, visibility**2)

        def trace_sample(index: Array) -> Array:
            sample = _aim_ray(ray, (index + 0.5) / self.samples, index * _GOLDEN_ANGLE)
            weight = np.maximum(dot(ray.normal, sample.direction), 1e-6)
            return vector(weight * trace_ray(sample), weight)

        moments = sum_samples(self.probes, trace_probe, np.zeros(6, np.float32)) / max(self.probes, 1)
        mean, mean_square = np.split(moments, 2, axis=-1)
        is_in_penumbra = np.any(mean_square - mean**2 > 1e-5, axis=-1, keepdims=True) | (self.probes == 0)
        sums = sum_samples(np.where(is_in_penumbra, self.samples, 0), trace_sample, vector(0, 0, 0, 0))
        return np.where(is_in_penumbra, sums[..., :3] / np.maximum(sums[..., 3:], 1e-30), mean)


def _aim_ray(ray: ndotl.ShadowRay, area: Array, angle: Array) -> ndotl.ShadowRay:
    """To the light's sphere: at `angle` around its centre, on the circle that encloses `area` of its solid angle."""
    axis, sin_squared = ray.direction, ray.sin_angle**2
    versine = area * sin_squared / (1 + np.sqrt(1 - sin_squared))  # 1 − cos θ, which is precise for a small light
    sine = np.sqrt(versine * (2 - versine))
    tangent, bitangent = build_basis(axis)
    direction = axis * (1 - versine) + (tangent * np.cos(angle) + bitangent * np.sin(angle)) * sine
    discriminant = np.maximum(sin_squared - sine**2, 0)
    to_sphere = 1 - versine - np.sqrt(discriminant)
    to_sphere = np.maximum(to_sphere, 1e-30)
    return ray._replace(direction=direction, distance=ray.distance * to_sphere)
