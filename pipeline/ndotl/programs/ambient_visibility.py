"""Shares ambient rays between pixels by interleaved sampling (Keller and Heidrich, 2001).

Each pixel of a 4 × 4 tile traces its own subset of the directions, and the filter weights every subset equally. On a
smooth surface each pixel therefore sums the same directions, which leaves no noise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ndotl.ir import Array, take, trace_conditional, trace_loop
from ndotl.programs.ambient_rays import DIFFUSE_SUM_WIDTH, SUM_WIDTH, AmbientRayTracer, RaySums, Receiver
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.secondary_hit import SecondaryHit
from ndotl.programs.surface import SurfaceInteraction
from ndotl.shading import dot, length, lerp, luminance, normalize, reflect, saturate, smoothstep, vector
from ndotl.stages.uniforms import Uniforms, use_uniforms

TILE_SIZE = 4
SUBSET_COUNT = TILE_SIZE**2
RECORD_WIDTH = 8  # of a `Receiver`'s first four fields

_HIDDEN_LAYER_SUBSETS, _SECONDARY_HIT_SUBSETS = 4, 2
_MIRROR_ROUGHNESS = 0.15, 0.3
_MIN_SUM = 1e-20


def build_receiver(interaction: SurfaceInteraction) -> Receiver:
    point, surface, camera = interaction.interpolated_point, interaction.surface, interaction.hit.camera
    pixel_width = length(camera.unproject_offset(vector(1, 0)))
    width = pixel_width if camera.orthographic else pixel_width * point.depth
    footprint = np.broadcast_to(np.maximum(width, _MIN_SUM), point.depth.shape)
    reflectance = lerp(0.04, np.maximum(luminance(surface.albedo), 0.04), surface.metallic)
    return Receiver(
        point.position,
        footprint,
        point.face_normal,
        saturate(surface.roughness),
        surface.normal,
        reflectance,
        point.view,
    )


def _unpack_record(record: Array) -> tuple[Array, Array, Array, Array]:
    return record[..., :3], record[..., 3:4], record[..., 4:7], record[..., 7:]


def _compute_similarity(record: Array, other: Array) -> Array:
    """1 if two G-buffer texels lie on one smooth surface, falling to 0 across a crease or a step."""
    (position, footprint, normal, _), (other_position, other_footprint, other_normal, _) = map(
        _unpack_record, (record, other)
    )
    offset = other_position - position
    step = np.abs(dot(offset, normal + other_normal)) / footprint  # 0 along a circular arc
    similarity = smoothstep(0.5, 0.85, dot(normal, other_normal)) * saturate(2 - 0.5 * step)
    return np.where((other_footprint > 0) & (similarity > 0), similarity, 0)


def _compute_shadow(row: Array) -> Array:
    """The blocked fractions of the diffuse and of the specular light."""
    sums = RaySums.from_row(row)
    if row.shape[-1] < SUM_WIDTH:
        return _divide_sums(sums.near_weight, sums.weight)
    blocked = vector(luminance(sums.blocked_light), luminance(sums.specular_blocked_light))
    return _divide_sums(blocked, vector(luminance(sums.light), luminance(sums.specular_light)))


def _get_texel_index(size: Array, texel: Array) -> Array:
    clamped = np.maximum(texel, 0)
    clamped = np.minimum(clamped, size - 1)
    return clamped[..., 1:] * size[:1] + clamped[..., :1]


@dataclass(frozen=True, eq=False)
class AmbientRayProgram:
    """A compute program that sums each pixel's own subset. Its instances are the G-buffer's rows."""

    tracer: AmbientRayTracer
    camera: CameraUniforms
    size: Array  # int32 width and height
    records: Any  # (H·W, RECORD_WIDTH)
    normals: Any

    def __call__(self, row: Array, column: Array) -> list[Array]:
        index = row * self.size[:1] + column
        position, footprint, face_normal, roughness = _unpack_record(take(self.records, index))

        def sum_rays() -> list[Array]:
            _, direction = self.camera.generate_ray(vector(column, row).astype(np.float32) + 0.5)
            normal, reflectance = np.split(take(self.normals, index), [3], axis=-1)
            receiver = Receiver(position, footprint, face_normal, roughness, normal, reflectance, normalize(-direction))
            subset = (column & TILE_SIZE - 1) * TILE_SIZE + (row + 2 * column & TILE_SIZE - 1)
            return [self.tracer.sum_subset(receiver, subset)]

        with use_uniforms(Uniforms(self.camera.get_frame_parameters)):
            return list(trace_conditional(footprint > 0, sum_rays, [self.tracer.empty_sums]))


@dataclass(frozen=True, eq=False)
class AmbientFilterProgram:
    """A compute program that adds the sums of similar pixels along one axis."""

    size: Array
    records: Any
    sums: Any  # (H·W, width) packed `RaySums`
    axis: Array  # int32 (1, 0) or (0, 1)
    sharpness: float  # the reciprocal of the difference in visibility at which a pixel no longer counts

    def __call__(self, row: Array, column: Array) -> list[Array]:
        texel = vector(column, row).astype(np.int32)
        record = take(self.records, _get_texel_index(self.size, texel))
        _, footprint, _, roughness = _unpack_record(record)
        own_sums = take(self.sums, _get_texel_index(self.size, texel))
        shadow, lobes = (
            _compute_shadow(own_sums),
            [int(index >= DIFFUSE_SUM_WIDTH) for index in range(own_sums.shape[-1])],
        )

        def add_tap(tap: Array, total: Sequence[Array]) -> list[Array]:
            offset = tap - TILE_SIZE // 2
            index, distance = _get_texel_index(self.size, texel + self.axis * offset), np.abs(offset).astype(np.float32)
            sums = take(self.sums, index)
            similarity = np.where(offset == 0, 1, _compute_similarity(record, take(self.records, index)))
            similarity = similarity * saturate(1 - self.sharpness * np.abs(_compute_shadow(sums) - shadow))
            weight = saturate(TILE_SIZE / 2 + 0.5 - distance)  # the two ends have the same subset
            mirror_weight = saturate(1 - 0.75 * distance)  # its rays are all alike, so it needs few neighbours
            weights = similarity * vector(weight, lerp(mirror_weight, weight, smoothstep(0.05, 0.15, roughness)))
            return [total[0] + sums * weights[..., lobes]]

        initial = [np.zeros(own_sums.shape[-1], np.float32)]
        return list(trace_conditional(footprint > 0, lambda: trace_loop(TILE_SIZE + 1, add_tap, initial), initial))


@dataclass(frozen=True, eq=False)
class VisibilityLayer:
    """The filtered sums of one G-buffer."""

    size: Array
    records: Any
    sums: Any
    has_shadows: bool
    has_occlusion: bool
    tracer: AmbientRayTracer
    is_opaque: bool  # otherwise fragments behind the G-buffer's are visible too
    direct_strength: float | None = None  # of ambient occlusion on the lights, if any

    def trace_sums(self, receiver: Receiver, subset_count: int) -> Array:
        """For a point that the G-buffer does not hold. All such points use the same subsets, so they have no noise."""

        def add_subset(index: Array, total: Sequence[Array]) -> list[Array]:
            return [total[0] + self.tracer.sum_subset(receiver, index * (SUBSET_COUNT // subset_count))]

        return trace_loop(subset_count, add_subset, [self.tracer.empty_sums])[0]

    def find_sums(self, receiver: Receiver, pixel: Array) -> Array:
        """With several samples, a fragment may miss its pixel's centre, and then takes the most similar neighbour."""
        record, texel = vector(*receiver[:4]), pixel.astype(np.int32)
        index = _get_texel_index(self.size, texel)

        def compare_neighbour(neighbour: Array, best: Sequence[Array]) -> list[Array]:
            index = _get_texel_index(self.size, texel + vector(neighbour % 3, neighbour // 3).astype(np.int32) - 1)
            other = take(self.records, index)
            # Of equally similar texels the nearest is best, and any surface is better than none.
            distance = length(other[..., :3] - receiver.position) / receiver.footprint
            score = np.where(other[..., 3:4] > 0, _compute_similarity(record, other) + 0.1 / (1 + distance), 0)
            return [np.where(score > best[0], score, best[0]), np.where(score > best[0], index, best[1])]

        centre = take(self.records, index)
        best = [np.where(centre[..., 3:4] < 0, 1, _compute_similarity(record, centre)), index]
        score, index = trace_conditional(best[0] < 0.75, lambda: trace_loop(9, compare_neighbour, best), best)
        sums = take(self.sums, index)
        if self.is_opaque:
            return sums
        is_hidden = score < 0.25
        return trace_conditional(is_hidden, lambda: [self.trace_sums(receiver, _HIDDEN_LAYER_SUBSETS)], [sums], True)[0]


class AmbientVisibility:
    """The effect of the scene's geometry on one fragment's ambient light."""

    def __init__(self, layer: VisibilityLayer, interaction: SurfaceInteraction) -> None:
        self._receiver, self._layer = build_receiver(interaction), layer
        self._is_anisotropic = "anisotropy" in interaction.surface
        if isinstance(interaction.hit, SecondaryHit):
            self._sums = RaySums.from_row(layer.trace_sums(self._receiver, _SECONDARY_HIT_SUBSETS))
        else:
            self._sums = RaySums.from_row(layer.find_sums(self._receiver, interaction.hit.pixel))

    @cached_property
    def ambient_occlusion(self) -> Array:
        """From 0 where nearby geometry blocks the whole hemisphere to 1 where it blocks none."""
        return saturate(1 - _divide_sums(self._sums.near_weight, self._sums.weight))

    @cached_property
    def diffuse(self) -> tuple[Array, Array]:
        """The RGB fraction of the sky's diffuse light that arrives, and the radiance that blockers add."""
        sums = self._sums
        return self._resolve_lobe(sums.light, sums.blocked_light, sums.bounce, sums.weight)

    def get_specular(self, roughness: Array) -> tuple[Array, Array]:
        """As `diffuse`, around the reflection. A lobe rougher than the surface's approaches the cosine lobe."""
        own = self._receiver.roughness
        blend = saturate((roughness - own) / np.maximum(1 - own, 1e-3))
        visibility, bounce = self._resolve_lobe(*self._sums[6:10])
        return lerp(visibility, self.diffuse[0], blend), lerp(bounce, self.diffuse[1], blend)

    def sample_specular(self, sample_sky: Callable[[Array], Array], direction: Array, roughness: Array) -> Array:
        """`sample_sky(direction)`, corrected for the surface's own lobe, whose shape the rays have measured.

        A prefiltered panorama assumes a round lobe, while a real one is stretched and cut off at grazing angles.
        """
        if not self._layer.has_shadows or self._layer.tracer.sky.panorama is None or self._is_anisotropic:
            return sample_sky(direction)
        receiver, sums = self._receiver, self._sums
        mirror = reflect(-receiver.view, receiver.normal)
        # A lighting model may lean a rough lobe from the mirror direction towards the normal.
        nearest = np.minimum(dot(direction, mirror), dot(direction, receiver.normal))
        is_own_lobe = (nearest > dot(mirror, receiver.normal) - 1e-3) & (np.abs(roughness - receiver.roughness) < 1e-3)
        is_own_lobe = is_own_lobe & (sums.specular_weight > 0)
        weight = np.where(is_own_lobe, smoothstep(*_MIRROR_ROUGHNESS, roughness), 0)
        direction = normalize(lerp(direction, mirror, weight))
        return sample_sky(direction) * lerp(1.0, _divide_sums(sums.specular_light, sums.prefiltered_light), weight)

    def _resolve_lobe(self, light: Array, blocked_light: Array, bounce: Array, weight: Array) -> tuple[Array, Array]:
        occlusion = self.ambient_occlusion if self._layer.has_occlusion else np.ones(1, np.float32)
        if not self._layer.has_shadows:
            return occlusion[..., [0, 0, 0]], np.zeros(3, np.float32)
        # A blocker is taken to see as much of the sky as this point does, so no light enters a closed room.
        exposure = saturate(1 - _divide_sums(self._sums.blocked_weight, self._sums.weight))
        exposure = exposure / (0.5 + 0.5 * exposure)
        visibility = saturate(1 - _divide_sums(blocked_light, light))
        return visibility * occlusion, _divide_sums(bounce, weight) * (exposure * occlusion)


def _divide_sums(numerator: Array, denominator: Array) -> Array:
    return numerator / np.maximum(denominator, _MIN_SUM)
