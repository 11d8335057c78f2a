"""The shadow catcher's compute programs: the plane's occlusion map, and its shadow at each pixel."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.assets.render_texture import RenderTexture
from ndotl.ir import Array, take, trace_conditional, trace_loop
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.lights import ONE, LightRecord, look_up_light, unpack_light
from ndotl.shading import (
    DIRECTIONAL,
    luminance,
    sample_cone,
    sample_square,
    saturate,
    smoothstep,
    sum_samples,
    trace_transmittance,
    vector,
)
from ndotl.stages.kinds import Attenuation, Cone
from ndotl.stages.uniforms import Uniforms, use_uniforms
from ndotl.stages.values import Light

TILE_SIDE = 4  # the texels of a tile cast different rays, and a box filter of this width gathers them all

_ZERO = np.zeros(1, np.float32)
_PUNCTUAL_RAYS, _AREA_RAYS = 4, 64  # for each pixel and light


@dataclass(frozen=True, eq=False)
class GroundPlane:
    """An infinite horizontal plane, mapped to the square (−1, 1)² so that texels are densest at its centre."""

    centre: Array
    scale: Array  # the distances in X and Z that map to √½
    size: float  # of the shadow casters: the unit of the rays' lengths

    def to_position(self, coordinates: Array) -> Array:
        offset = self.scale * coordinates / np.sqrt(1 - coordinates * coordinates)
        return self.centre + vector(offset[..., :1], 0, offset[..., 1:])

    def to_coordinates(self, position: Array) -> Array:
        offset = (position - self.centre)[..., ::2] / self.scale
        return offset / np.sqrt(1 + offset * offset)

    def intersect_pixel_ray(self, camera: CameraUniforms, pixel: Array) -> tuple[Array, Array]:
        """The point that `pixel` sees, and whether it sees the plane from above."""
        offset, direction = camera.generate_ray(pixel)
        origin = camera.projection.eye if offset is None else camera.projection.eye + offset
        distance = (self.centre[1:2] - origin[..., 1:2]) / direction[..., 1:2]
        is_hit = (direction[..., 1:2] < -1e-6) & ((distance > 0) | camera.orthographic)
        position = origin + distance * direction
        return vector(position[..., :1], self.centre[1:2], position[..., 2:]), is_hit


@dataclass(frozen=True, eq=False)
class OcclusionMapProgram:
    """The opacity along one ray from one texel of each tile. Its instances are the rays, so a batch's are parallel."""

    plane: GroundPlane
    rays: Any  # (a multiple of TILE_SIDE², 4) direction and length
    tile_count: float  # along each side

    def __call__(self, ray_index: Array, tile_index: Array) -> list[Array]:
        index = tile_index.astype(np.float32)
        row = np.floor((index + 0.5) / self.tile_count)
        texel = vector(ray_index % TILE_SIDE, ray_index // TILE_SIDE % TILE_SIDE).astype(np.float32)
        tiles = vector(index - row * self.tile_count, row) + (texel + 0.5) / TILE_SIDE
        origin, ray = self.plane.to_position(tiles * (2 / self.tile_count) - 1), take(self.rays, ray_index)
        return [_trace_opacity(origin, ray[..., :3], ray[..., 3:] * self.plane.size)]


@dataclass(frozen=True, eq=False)
class GroundLights:
    rows: Any  # of `LightRecord`, whose `shadow` is 0 for a light that casts shadows
    radii: Any  # (L, 1)
    count: Array
    attenuation: Attenuation
    cone: Cone


@dataclass(frozen=True, eq=False)
class GroundShadowProgram:
    """The fraction of the plane's irradiance that is blocked, at each pixel. Its instances are the frame's rows."""

    camera: CameraUniforms
    plane: GroundPlane
    opacity: float
    occlusion: RenderTexture | None  # None if there is no ambient light
    ambient_irradiance: float
    lights: GroundLights | None
    fade_width: float | None  # of the frame's border, as a fraction of its size, in which the shadow fades out

    def __call__(self, row: Array, column: Array) -> list[Array]:
        pixel = self.camera.get_sample_position(vector(column, row).astype(np.float32) + 0.5)
        position, is_hit = self.plane.intersect_pixel_ray(self.camera, pixel)
        with use_uniforms(Uniforms(self.camera.get_frame_parameters)):
            return list(trace_conditional(is_hit, lambda: [self._compute_shadow(pixel, position)], [_ZERO]))

    def _compute_shadow(self, pixel: Array, position: Array) -> Array:
        total, blocked = self.ambient_irradiance * ONE, _ZERO
        if self.occlusion is not None:
            blocked = total * self.occlusion.sample(self.plane.to_coordinates(position) * vector(0.5, -0.5) + 0.5)
        if (lights := self.lights) is not None:

            def add_light(index: Array, sums: Sequence[Array]) -> list[Array]:
                record = unpack_light(take(lights.rows, index))
                light = look_up_light(record, position, lights, lambda: ONE)
                irradiance = luminance(light.radiance) * saturate(light.direction[..., 1:2])
                (shadow,) = trace_conditional(
                    (record.shadow >= 0) & (irradiance > 0),
                    lambda: [self._trace_light(pixel, position, record, light, take(lights.radii, index))],
                    [_ZERO],
                )
                return [sums[0] + irradiance, sums[1] + irradiance * shadow]

            total, blocked = trace_loop(lights.count, add_light, [total, blocked])
        opacity = self.opacity
        if self.fade_width is not None:
            uv = pixel / self.camera.get_frame_parameters().screen_size
            fade = smoothstep(0.0, self.fade_width, np.minimum(uv, 1 - uv))
            opacity = opacity * fade[..., :1] * fade[..., 1:]
        return np.where(blocked > 0, opacity * saturate(blocked / total), 0)

    def _trace_light(self, pixel: Array, position: Array, record: LightRecord, light: Light, radius: Array) -> Array:
        """The blocked fraction of rays that are spread over the pixel and over the light."""
        is_directional = record.type == DIRECTIONAL
        distance = np.where(is_directional, np.float32(np.inf), light.distance * (1 - 1e-4))
        local_sine = np.minimum(radius / light.distance, 1)
        sin_angle = np.where(is_directional, radius, local_sine)
        count = np.where(radius > 0, np.float32(_AREA_RAYS), np.float32(_PUNCTUAL_RAYS))

        def trace_ray(index: Array) -> Array:
            origin, _ = self.plane.intersect_pixel_ray(self.camera, pixel + sample_square(index, count) - 0.5)
            axis = np.where(is_directional, light.direction, light.direction + (position - origin) / light.distance)
            direction = sample_cone(axis, np.sqrt(1 - sin_angle * sin_angle), sample_square(index, count, pixel, 1))
            return _trace_opacity(origin, direction, distance)

        return sum_samples(count, trace_ray, _ZERO) / count


def _trace_opacity(origin: Array, direction: Array, t_max: Array) -> Array:
    return luminance(1 - trace_transmittance(origin, direction, t_max))
