"""Estimates how much ambient light reaches a point, as sums over rays that neighbouring pixels can add up.

The result is a ratio of shadowed to unshadowed sums (Heitz, Hill and McGuire, "Combining Analytic Direct Illumination
and Stochastic Shadows", 2018), so it is exactly 1 where nothing is blocked.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np

from ndotl.assets.sky import Sky
from ndotl.assets.sky_samples import MIN_RADIANCE, SkySamples
from ndotl.ir import Array, take, trace_conditional, trace_loop
from ndotl.shading import (
    compute_schlick_weight,
    compute_smith_visibility,
    dot,
    evaluate_ggx_distribution,
    lerp,
    luminance,
    normalize,
    offset_ray_origin,
    reflect,
    sample_cosine_hemisphere,
    saturate,
    scale_slope,
    vector,
)
from ndotl.shading.rays import RayHit
from ndotl.stages.calls import StageError, call_stage, format_stage_location, validate_stage_result
from ndotl.stages.kinds import Occlusion
from ndotl.stages.occlusion import AmbientRay, RayOcclusion

THUMBNAIL_SIZE = 32

_MIN_ALPHA = 2e-3
_MIN_ELEVATION = 0.02  # the sine of a ray's angle to its triangle
_ORIGIN_BIAS = 0.1  # in pixels, so that coplanar and nearly coplanar layers do not block each other


class RaySums(NamedTuple):
    """Weighted sums over rays, for the cosine lobe and then for the GGX lobe."""

    weight: Array
    near_weight: Array  # blocked, and faded out towards the distance of ambient occlusion
    light: Array  # RGB of the sky
    blocked_light: Array
    bounce: Array  # RGB of the blockers
    blocked_weight: Array
    specular_light: Array
    specular_blocked_light: Array
    specular_bounce: Array
    specular_weight: Array
    prefiltered_light: Array  # `specular_light` as the sky's prefiltered reflection approximates it

    @classmethod
    def from_row(cls, row: Array) -> Self:
        if row.shape[-1] < SUM_WIDTH:
            row = vector(row, np.zeros(SUM_WIDTH - row.shape[-1], np.float32))
        return cls(*np.split(row, list(accumulate(_WIDTHS[:-1])), axis=-1))


_WIDTHS = 1, 1, 3, 3, 3, 1, 3, 3, 3, 1, 3
SUM_WIDTH, DIFFUSE_SUM_WIDTH = sum(_WIDTHS), sum(_WIDTHS[:6])
_OCCLUSION_SUM_WIDTH = 2  # without shadows, a row holds only the first two fields


class Receiver(NamedTuple):
    """The point that rays start from."""

    position: Array
    footprint: Array  # the width of a pixel there; 0 where there is no surface, and negative if it is never shadowed
    face_normal: Array
    roughness: Array
    normal: Array
    reflectance: Array  # at normal incidence
    view: Array


@dataclass(frozen=True, eq=False)
class AlbedoTable:
    """Every instance's base colour at a low resolution, so that one kernel serves all materials."""

    instances: Any  # (I, 4) an RGB factor, and the first row of its colour map's thumbnail
    thumbnails: Any  # (maps · THUMBNAIL_SIZE², 4)

    def sample_albedo(self, hit: RayHit) -> Array:
        row = take(self.instances, hit.instance)
        texel = np.floor((hit.uv - np.floor(hit.uv)) * (THUMBNAIL_SIZE - 1e-3))
        color = take(self.thumbnails, row[..., 3:] + texel[..., 1:] * THUMBNAIL_SIZE + texel[..., :1])
        return saturate(row[..., :3] * color[..., :3])


@dataclass(frozen=True, eq=False)
class AmbientRayTracer:
    """The directions are fixed in the sky and not on the screen, so that a moving camera sees no new noise."""

    stage: Occlusion
    sky: Sky
    sky_samples: SkySamples
    lobe_points: Any  # (subsets · lobe_ray_count, 2) in the unit square
    albedos: AlbedoTable
    sky_ray_count: Any  # (1,) int32, in a subset; those below the horizon are not traced
    lobe_ray_count: Any
    t_max: float
    occlusion_distance: float
    has_shadows: bool

    @property
    def empty_sums(self) -> Array:
        return np.zeros(SUM_WIDTH if self.has_shadows else _OCCLUSION_SUM_WIDTH, np.float32)

    def sum_subset(self, receiver: Receiver, subset: Array) -> Array:
        """The packed `RaySums` of one subset. The GGX lobe combines both kinds of ray by the balance heuristic."""
        position, footprint, face_normal, roughness, normal, _, view = receiver
        origin = offset_ray_origin(position, face_normal) + face_normal * (footprint * _ORIGIN_BIAS)
        alpha_squared = np.maximum(roughness * roughness, _MIN_ALPHA) ** 2
        sky_count, lobe_count = self.sky_ray_count.astype(np.float32), self.lobe_ray_count.astype(np.float32)

        def sample_lobe(index: Array) -> list[Array]:
            point = take(self.lobe_points, subset * self.lobe_ray_count + index - self.sky_ray_count)
            half = scale_slope(sample_cosine_hemisphere(normal, point), normal, np.sqrt(alpha_squared))
            direction = reflect(-view, half)
            return [self.sky_samples.look_up_direction(direction), direction]

        def add_ray(index: Array, total: Sequence[Array]) -> list[Array]:
            row, is_lobe = (
                take(self.sky_samples.samples, subset * self.sky_ray_count + index),
                index >= self.sky_ray_count,
            )
            is_lobe = is_lobe if self.has_shadows else np.zeros(1, bool)
            texel, direction = trace_conditional(is_lobe, partial(sample_lobe, index), [row[..., :4], row[..., 4:7]])
            light, sky_density, cosine = texel[..., :3], texel[..., 3:], saturate(dot(normal, direction))
            is_traced = (cosine > 0) & (footprint > 0)
            # A shading normal admits directions below the triangle, which a convex mesh must not block.
            lift = np.maximum(_MIN_ELEVATION - dot(face_normal, direction), 0)
            transmittance, distance, bounce = self._trace_ray(
                origin, normalize(direction + face_normal * lift), is_traced
            )
            blocked = 1 - transmittance
            opacity, bounce = luminance(blocked), bounce * luminance(blocked)
            falloff = 1 - saturate(distance / self.occlusion_distance) ** 2

            weight = np.where(is_traced & ~is_lobe, cosine / sky_density, 0)
            if not self.has_shadows:
                return [total[0] + vector(1, opacity * falloff) * weight]
            response, lobe_density = _evaluate_ggx(receiver, direction, alpha_squared)
            lobe_weight = response / (sky_count * sky_density + lobe_count * lobe_density)
            terms = vector(light, light * blocked, bounce)
            diffuse = vector(1, opacity * falloff, terms, opacity) * weight
            return [total[0] + vector(diffuse, vector(terms, 1) * np.where(is_traced, lobe_weight, 0), 0, 0, 0)]

        (total,) = trace_loop(self.sky_ray_count + self.lobe_ray_count, add_ray, [self.empty_sums])
        if self.sky.panorama is None or not self.has_shadows:
            return total
        prefiltered = self.sky.reflection(reflect(-view, normal), roughness)
        scale = np.maximum(self.sky.intensity * self.sky_samples.mean_luminance, 1e-30)
        return vector(
            total[..., :-3], RaySums.from_row(total).specular_weight * np.maximum(prefiltered / scale, MIN_RADIANCE)
        )

    def _trace_ray(self, origin: Array, direction: Array, is_traced: Array) -> RayOcclusion:
        t_max = np.where(is_traced, self.t_max, np.float32(0)).astype(np.float32)
        result = call_stage(
            self.stage, "trace_ray", AmbientRay(origin, direction, t_max, self.sky, self.albedos.sample_albedo)
        )
        if not isinstance(result, RayOcclusion):
            location = format_stage_location(self.stage, "trace_ray")
            raise StageError(f"{location}: must return an ndotl.RayOcclusion, got {type(result).__name__}")
        pairs = zip(result, (3, 1, 3), strict=True)
        return RayOcclusion(
            *(validate_stage_result(self.stage, "trace_ray", value, origin, width) for value, width in pairs)
        )


def _evaluate_ggx(receiver: Receiver, direction: Array, alpha_squared: Array) -> tuple[Array, Array]:
    """F·D·Vis·(N·L), and the density of `direction` when half vectors have the density D·(N·H)."""
    normal, half = receiver.normal, normalize(receiver.view + direction)
    n_dot_l, n_dot_v = saturate(dot(normal, direction)), np.abs(dot(normal, receiver.view))
    v_dot_h = np.maximum(dot(receiver.view, half), 1e-3)
    distribution = evaluate_ggx_distribution(normal, half, alpha_squared) / np.pi
    fresnel = lerp(receiver.reflectance, 1.0, compute_schlick_weight(v_dot_h))
    response = fresnel * distribution * compute_smith_visibility(n_dot_l, n_dot_v, alpha_squared) * n_dot_l
    return response, distribution * saturate(dot(normal, half)) / (4 * v_dot_h)
