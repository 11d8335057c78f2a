"""Follows paths through glass. A hit runs its object's own fragment program as a callable shader, recursively."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ndotl import limits
from ndotl.assets.material import Material
from ndotl.ir import Array, trace_conditional
from ndotl.ir.callables import Signature, invoke_shader
from ndotl.ir.graph import FLOAT, INT
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.color_target import ColorTarget, apply_shadow
from ndotl.programs.coplanar_hits import find_top_hit, rank_hit
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.lights import ONE
from ndotl.programs.ray_queries import HitShaderTable
from ndotl.programs.secondary_hit import SecondaryHit, create_secondary_hit
from ndotl.programs.surface import SurfaceInteraction
from ndotl.programs.transmittance import has_volume
from ndotl.programs.triangle import GeometryBuffers
from ndotl.raster.coverage import CULL_BACK, CULL_FRONT
from ndotl.shading import ddx, ddy, dot, interpolate, length, normalize, offset_ray_origin, vector
from ndotl.shading.rays import find_visible_hit
from ndotl.stages.ray_path import LIGHT_WIDTH
from ndotl.stages.values import SurfacePoint


class PathState(NamedTuple):
    """What a ray carries to its hit. Each is a number; `RayPath` describes the last five."""

    pixel_x: Array
    pixel_y: Array
    footprint: Array  # the width of the pixel's cone at the ray's origin
    divergence: Array  # the growth of that width over a unit of distance
    spread: Array  # the half-angle by which rough surfaces have widened the cone
    reflection_count: Array
    depth: Array
    importance: Array
    split_count: Array
    wavelength: Array

    @property
    def pixel(self) -> Array:
        return vector(self.pixel_x, self.pixel_y)


_VECTOR, _NUMBER, _STATE, _LIGHT = (3, FLOAT), (1, FLOAT), (len(PathState._fields), FLOAT), (LIGHT_WIDTH, FLOAT)
# From an origin, a direction, `t_max` and a state, the light and the distance to the first surface.
TRACE_PATH = Signature("paths through glass", 6, (_VECTOR, _VECTOR, _NUMBER, _STATE), (_LIGHT, _NUMBER))
# From an origin, a direction, a hit's distance and tag, and a state, its light.
SHADE_HIT = Signature("surfaces behind glass", 7, (_VECTOR, _VECTOR, _NUMBER, (1, INT), _STATE), (_LIGHT,))
# From a ray, a roughness and a pixel, the background's RGBA and its share that is not tone-mapped.
LOOK_UP_BACKGROUND = Signature("the background", 8, (_VECTOR, _VECTOR, _NUMBER, (2, FLOAT)), ((4, FLOAT), _NUMBER))

_NO_LIGHT = np.zeros(LIGHT_WIDTH, np.float32)
_MIN_WEIGHT = 2e-5  # of each vertex in a ray's origin, which then lies inside the solid's neighbouring faces
_MAX_NORMAL_SPREAD = 0.25
_MIN_ELEVATION = 1e-3  # the sine of a ray's angle to its triangle


class GlassPath:
    """Implements `RayPath`. `look_up_sky(direction, roughness)` returns RGB."""

    no_light = _NO_LIGHT

    def __init__(self, interaction: SurfaceInteraction, samples: int, look_up_sky: Callable[..., Array]) -> None:
        self._interaction, self._look_up_sky, hit = interaction, look_up_sky, interaction.hit
        self._is_primary = not isinstance(hit, SecondaryHit)
        self._state = _unpack_state(hit.path) if isinstance(hit, SecondaryHit) else _start_path(interaction)
        self.reflection_count, self.depth, self.importance, self.split_count, self.wavelength = self._state[-5:]
        self.is_volume = has_volume(interaction.material)
        self.pixel_sample_count = ONE * (samples if self._is_primary else 1)
        self._can_shift = self._is_primary and samples > 1
        self._position = self._interpolate_position(interaction.centroid_weights)

    def shift_surface(self, surface: SurfacePoint, offset: Array) -> SurfacePoint:
        if not self._can_shift:
            return surface

        def shift_value(value: Array) -> Array:
            return value + ddx(value) * offset[..., :1] + ddy(value) * offset[..., 1:]

        return surface.replace(
            ray_origin=self._interpolate_position(shift_value(self._interaction.weights)),
            normal=normalize(shift_value(surface.normal)),
            view=normalize(shift_value(surface.view)),
        )

    def look_up_environment(self, direction: Array, roughness: Array) -> Array:
        return vector(self._look_up_sky(direction, roughness), 0, 0, 0)

    def trace_ray(
        self,
        surface: SurfacePoint,
        direction: Array,
        weight: Array,
        *,
        is_reflected: bool = False,
        is_traced: Array = True,
        importance: Array = 1.0,
        spread: Array = 0.0,
        absorption: Array = 0.0,
        wavelength: Array = 0.0,
        count: Array = 1.0,
    ) -> Array:
        state, weight = self._state, weight * np.ones(3, np.float32)
        state = state._replace(
            spread=np.sqrt(state.spread**2 + spread**2 + (self._normal_spread**2 if is_reflected else 0)),
            reflection_count=state.reflection_count + float(is_reflected),
            depth=state.depth + 1,
            importance=state.importance * importance,
            split_count=state.split_count * count,
            wavelength=np.maximum(state.wavelength, wavelength),
        )
        # A shading normal can send a ray to the wrong side of its triangle.
        side = surface.face_normal if is_reflected else -surface.face_normal
        direction = normalize(direction + side * np.maximum(_MIN_ELEVATION - dot(side, direction), 0))
        origin = offset_ray_origin(surface.ray_origin if "ray_origin" in surface else self._position, side)
        t_max = np.where(is_traced, np.float32(np.inf), np.float32(0))
        is_needed = np.any(weight > 0, axis=-1, keepdims=True)
        light, distance = invoke_shader(TRACE_PATH, 0, is_needed, origin, direction, t_max, vector(*state))
        distance = np.where(distance > 0, distance, surface.thickness if "thickness" in surface else 0)
        tint = weight * np.exp(-absorption * distance)
        return light * vector(tint, tint)

    @cached_property
    def background_alpha(self) -> Array:
        view = self._interaction.interpolated_point.view
        return invoke_shader(LOOK_UP_BACKGROUND, 0, True, self._position, -view, 0, self._state.pixel)[0][..., 3:]

    @cached_property
    def _normal_spread(self) -> Array:
        """The half-angle over which a curved surface reflects the pixel's cone. A point light would sparkle in it."""
        normals, edges = self._interaction.triangle.normals, self._interaction.triangle.edges
        turns = [length(normal - normals[0]) / length(edge) for normal, edge in zip(normals[1:], edges, strict=True)]
        return np.fmin(np.fmax(*turns) * self._state.footprint, _MAX_NORMAL_SPREAD)

    def _interpolate_position(self, weights: Array) -> Array:
        weights = np.fmax(weights, _MIN_WEIGHT)
        return interpolate(self._interaction.triangle.positions, weights / np.sum(weights, axis=-1, keepdims=True))


def _start_path(interaction: SurfaceInteraction) -> PathState:
    hit, zero = interaction.hit, 0 * ONE
    pixel_width = length(hit.camera.unproject_offset(vector(1, 0)))
    width, spread = (pixel_width, zero) if hit.camera.orthographic else (pixel_width * hit.plane_depth, pixel_width)
    return PathState(hit.pixel[..., :1], hit.pixel[..., 1:], width, spread, zero, zero, zero, ONE, ONE, zero)


def _unpack_state(row: Array) -> PathState:
    return PathState(*np.split(row, len(PathState._fields), axis=-1))


def trace_path(
    camera: CameraUniforms,
    buffers: GeometryBuffers,
    table: HitShaderTable,
    sky_light: Any,
    origin: Array,
    direction: Array,
    t_max: Array,
    row: Array,
) -> list[Array]:
    """`sky_light(direction, roughness)` is the environment's RGB."""
    state = _unpack_state(row)
    nearest = find_visible_hit(origin, direction, np.where(state.depth <= limits.PATH_DEPTH, t_max, 0))
    distance, tag = find_top_hit(buffers, origin, direction, *nearest)
    shader_index = table.get_shader_index(tag)
    is_hit = (tag != 0) & (shader_index >= 0)
    (light,) = invoke_shader(SHADE_HIT, shader_index, is_hit, origin, direction, distance, tag, row)
    alpha = np.minimum(state.spread / 2, 1)  # a GGX reflection spreads by 2α
    roughness = np.sqrt(alpha)
    sees_sky, sees_background = ~is_hit & (state.reflection_count > 0), ~is_hit & (state.reflection_count == 0)
    color, share = invoke_shader(LOOK_UP_BACKGROUND, 0, sees_background, origin, direction, roughness, state.pixel)
    light = np.where(is_hit, light, vector(color[..., :3], share, share, share))
    (light,) = trace_conditional(sees_sky, lambda: [vector(sky_light(direction, roughness), 0, 0, 0)], [light])
    return [light, np.where(is_hit, distance, 0)]


def shade_hit(
    camera: CameraUniforms,
    program: FragmentProgram,
    lighting: Any,
    material: Material,
    buffers: GeometryBuffers,
    table: HitShaderTable,
    *ray: Array,
) -> Sequence[Array]:
    """Blends the hit over what lies behind it. A culled face is invisible, unless it is the inside of a solid."""
    origin, direction, distance, tag, row = ray
    state = _unpack_state(row)
    state = state._replace(footprint=state.footprint + distance * (state.divergence + 2 * state.spread))
    hit = create_secondary_hit(camera, buffers, origin, direction, tag, state.pixel, state.footprint, vector(*state))
    is_culled = (hit.triangle.tag & np.where(hit.facing < 0, CULL_BACK, CULL_FRONT).astype(np.int32)) != 0
    if material.transmission is not None:
        is_culled = is_culled & ~has_volume(material)
    position, normal = interpolate(hit.triangle.positions, hit.fragment.weights), hit.triangle.face_normal
    onward_ray = offset_ray_origin(position, normal, direction), direction, np.inf
    onward_state = vector(*state._replace(depth=state.depth + 1))
    if program.passes[0].is_transparent:  # a blended decal shows the face under it, which the onward ray would skip
        lower_hit = find_top_hit(buffers, origin, direction, distance, tag, rank_hit(buffers, direction, tag))
        index = table.get_shader_index(lower_hit[1])
        is_stacked = (lower_hit[1] != 0) & (index >= 0) & (state.depth < limits.PATH_DEPTH)
        lower_state = vector(*_unpack_state(row)._replace(depth=state.depth + 1))
        (lower,) = invoke_shader(SHADE_HIT, index, is_stacked, origin, direction, *lower_hit, lower_state)
        behind = np.where(is_stacked, lower, invoke_shader(TRACE_PATH, 0, ~is_stacked, *onward_ray, onward_state)[0])
    else:
        behind, _ = invoke_shader(TRACE_PATH, 0, is_culled, *onward_ray, onward_state)

    def shade_surface() -> list[Array]:
        color, share = program.shade(hit, material, lighting, [vector(behind[..., :3], 1), behind[..., 3:]])
        return [vector(color[..., :3], share * np.ones(3, np.float32))]

    return trace_conditional(~is_culled, shade_surface, [behind])


def look_up_background(
    camera: CameraUniforms, target: ColorTarget, origin: Array, direction: Array, roughness: Array, pixel: Array
) -> Any:
    """An image lies at infinity, so a refracted ray sees another part of it. The ground's shadow leaves alpha alone."""
    if (skybox := target.skybox) is not None:
        color, share = vector(skybox.sky.reflection(direction, np.maximum(roughness, skybox.blur)), 1), 0 * ONE
    else:
        pixel = pixel if camera.orthographic else camera.project_offset(direction)
        pixel = np.fmin(np.fmax(pixel, 0.5), camera.get_frame_parameters().screen_size - 0.5)
        color, share = target.get_background(camera, pixel), ONE
    if target.ground is None:
        return color, share
    shadowed, share = apply_shadow(color, share, target.ground.look_up_ray(camera, origin, direction))
    return vector(shadowed[..., :3], color[..., 3:]), share
