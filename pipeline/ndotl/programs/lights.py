"""Evaluates one light at a point: its range, attenuation, cone and shadow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from ndotl.events import Event, EventValue, emit_event, record_value
from ndotl.ir import Array, take, trace_conditional
from ndotl.scene.scene import ShaderPass
from ndotl.shading import DIRECTIONAL, SPOT, dot
from ndotl.stages.calls import evaluate_stage
from ndotl.stages.kinds import Attenuation, Cone
from ndotl.stages.values import Light, SurfacePoint

BLACK, ONE = np.zeros(3, np.float32), np.ones(1, np.float32)


class LightRecord(NamedTuple):
    """A row of a `LightList`. Each field's value here is its width."""

    position: Array = 3
    direction: Array = 3
    color: Array = 3
    type: Array = 1
    range: Array = 1
    cos_inner: Array = 1
    cos_outer: Array = 1
    shadow: Array = 1  # its first shadow map, or −1
    scene_index: Array = 1  # its index in the scene's lights, or −1 for a placeholder


_BLACK_LIGHT = LightRecord((0, 0, 0), (0, 0, -1), (0, 0, 0), DIRECTIONAL, 1, 1, 1, -1, -1)
PLACEHOLDER_LIGHT = np.hstack(_BLACK_LIGHT, dtype=np.float32)[None]

type ShadowLookup = Callable[[LightRecord, SurfacePoint], Array]


def unpack_light(row: Array) -> LightRecord:
    ends = np.cumsum(LightRecord())
    return LightRecord(*(row[..., end - width : end] for end, width in zip(ends, LightRecord(), strict=True)))


@dataclass(frozen=True, eq=False)
class LightList:
    rows: Any  # (L, 15)
    count: Array
    weights: Any = None  # (instances · count, 1), if they differ between instances
    # Only for fragment programs. Each instance's lights, directional ones first from the brightest, as `rows` indices.
    ranking: Any = None  # (L, 1), or (instances · count, 1) with `weights`
    ranked_counts: Any = None  # (instances, 1) with `weights`
    types: tuple[int, ...] = ()  # of the lights, only for a `per_light` program, which is compiled for each

    def load_light(self, index: Array, instance: Callable[[], Array]) -> tuple[LightRecord, Array | None]:
        """A light, and the mask of the fragments that it lights, or None for all."""
        record = unpack_light(take(self.rows, index))
        if self.weights is None:
            return record, None
        weight = take(self.weights, instance() * self.count + index)
        return record._replace(color=record.color * weight), weight != 0

    def get_ranked_count(self, instance: Callable[[], Array]) -> Array:
        return self.count if self.weights is None else take(self.ranked_counts, instance())

    def load_ranked_light(self, rank: Array, instance: Callable[[], Array]) -> LightRecord:
        """An instance's light by its index in `ranking`. It is black if `rank` is out of range."""
        first = 0 if self.weights is None else instance() * self.count
        record, _ = self.load_light(take(self.ranking, first + rank), instance)
        is_valid = (rank >= 0) & (rank < self.get_ranked_count(instance))
        return record._replace(color=np.where(is_valid, record.color, BLACK))


class FalloffStages(Protocol):
    """The stages that scale a light by distance and by angle."""

    @property
    def attenuation(self) -> Attenuation: ...

    @property
    def cone(self) -> Cone: ...


class _Ray:
    """From `position` to a light."""

    def __init__(self, record: LightRecord, position: Array, stages: FalloffStages) -> None:
        self._record, self._stages, self._is_local = record, stages, record.type != DIRECTIONAL
        self._offset = record.position - position
        self._distance_squared = dot(self._offset, self._offset)
        self.is_in_range = ~self._is_local | (self._distance_squared < record.range * record.range)

    def compute_falloff(self) -> Sequence[Array]:
        """The direction, the distance and the attenuation stage's factor."""

        def compute_local_ray() -> list[Array]:
            distance = np.sqrt(self._distance_squared)
            falloff = self._evaluate_factor(self._stages.attenuation, distance, self._record.range)
            return [self._offset * (1 / np.maximum(distance, 1e-30)), distance, falloff]

        return trace_conditional(self._is_local, compute_local_ray, [-self._record.direction, 0 * ONE, ONE])

    def apply_cone(self, direction: Array, falloff: Array) -> Sequence[Array]:
        """The attenuation with the cone stage's factor, and whether the position is in the cone."""
        record = self._record

        def apply_spot_cone() -> list[Array]:
            cos_angle = -dot(direction, record.direction)
            cone = self._evaluate_factor(self._stages.cone, cos_angle, record.cos_inner, record.cos_outer)
            return [falloff * cone, cos_angle > record.cos_outer]

        return trace_conditional(record.type == SPOT, apply_spot_cone, [falloff, np.ones(1, bool)])

    def build_light(self, direction: Array, distance: Array, attenuation: Array, visibility: Array) -> Light:
        """`visibility` may be a function, which is called if it is read."""
        record = self._record
        return Light(
            direction=np.broadcast_to(direction, self._offset.shape),
            type=record.type,
            position=record.position,
            range=record.range,
            distance=distance,
            color=record.color,
            distance_attenuation=attenuation,
            shadow_attenuation=lambda: _convert_to_grey(visibility() if callable(visibility) else visibility),
            radiance=lambda: record.color * (attenuation * (visibility() if callable(visibility) else visibility)),
        )

    def _evaluate_factor(self, stage: object, *arguments: Array) -> Array:
        like = self._distance_squared
        return evaluate_stage(stage, "factor", like, 1, *(np.broadcast_to(value, like.shape) for value in arguments))


def _convert_to_grey(visibility: Array) -> Array:
    """It is RGB in a scene with glass, which tints `radiance`."""
    return visibility if visibility.shape[-1] == 1 else np.mean(visibility, axis=-1, keepdims=True)


def compute_shadow(record: LightRecord, point: SurfacePoint, shadow: ShadowLookup | None) -> Array:
    return ONE if shadow is None else trace_conditional(record.shadow >= 0, lambda: [shadow(record, point)], [ONE])[0]


def look_up_light(
    record: LightRecord, position: Array, stages: FalloffStages, get_shadow: Callable[[], Array]
) -> Light:
    """The light at `position`, with an attenuation of 0 where it does not reach."""
    ray = _Ray(record, position, stages)
    direction, distance, falloff = ray.compute_falloff()
    attenuation, is_in_cone = ray.apply_cone(direction, falloff)
    attenuation = np.where(ray.is_in_range & is_in_cone, attenuation, 0 * ONE)
    light = ray.build_light(direction, distance, attenuation, cache(get_shadow))
    return light.with_defaults(
        {"forward": record.direction, "cos_inner": record.cos_inner, "cos_outer": record.cos_outer}
    )


@emit_event(Event.LIGHT)
def evaluate_light(
    record: LightRecord,
    mask: Array | None,
    point: SurfacePoint,
    stages: ShaderPass,
    shadow: ShadowLookup | None,
    response: Callable[[Light], Array],
) -> Array:
    """The point's response to the light, and black wherever the light does not reach, whatever the stages return."""
    ray = _Ray(record, point.position, stages)

    def shade_in_range() -> list[Array]:
        direction, distance, falloff = record_value(EventValue.RAY, ray.compute_falloff())

        def shade_in_cone() -> list[Array]:
            light = ray.build_light(direction, distance, attenuation, compute_shadow(record, point, shadow))
            return [response(record_value(EventValue.INCIDENT_LIGHT, light))]

        attenuation, is_in_cone = ray.apply_cone(direction, falloff)
        return list(trace_conditional(record_value(EventValue.IN_CONE, is_in_cone), shade_in_cone, [BLACK]))

    is_in_range = record_value(EventValue.IN_RANGE, ray.is_in_range)
    is_lit = is_in_range if mask is None else is_in_range & mask
    return trace_conditional(is_lit, shade_in_range, [BLACK])[0]
