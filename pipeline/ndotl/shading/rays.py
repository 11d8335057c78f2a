"""Ray queries against the frame's triangles, in world space. Outside a frame, every ray misses."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ndotl.ir import Array
from ndotl.ir.callables import Formats, Signature, invoke_shader
from ndotl.ir.graph import FLOAT, INT
from ndotl.shading import dot

# A triangle's tag is its index, above these bits. A hit on a CUT_OUT or TRANSLUCENT_CASTER needs its material.
SOLID, CUT_OUT, OPAQUE_CASTER, TRANSLUCENT_CASTER = 1, 2, 4, 8
VISIBLE, CASTER = SOLID | CUT_OUT, OPAQUE_CASTER | TRANSLUCENT_CASTER
TAG_SHIFT = 4

_VECTOR, _NUMBER, _INTEGER = (3, FLOAT), (1, FLOAT), (1, INT)
_HIT: Formats = _NUMBER, _INTEGER  # distance and tag
_RAY_AND_HIT: Formats = _VECTOR, _VECTOR, _NUMBER, *_HIT  # origin, direction and t_max first

TRAVERSE = Signature("ray traversal", 1, (*_RAY_AND_HIT, _INTEGER, _INTEGER), _HIT)
SKIP_CUT_OUTS = Signature("rays through cut-outs", 2, _RAY_AND_HIT, _HIT)
TRANSMIT = Signature("shadow rays", 3, _RAY_AND_HIT, (_VECTOR,))
DESCRIBE_HIT = Signature("ray hits", 4, (_VECTOR, _VECTOR, _INTEGER), ((9, FLOAT), (3, INT)))

ROUNDING_ERROR = np.float32(2**-20)  # of an interpolated position, relative to its coordinates


class RayHit:
    """The nearest surface on a ray. After a miss, `distance` is infinite, ids are −1 and the other values are 0."""

    def __init__(self, origin: Array, direction: Array, distance: Array, tag: Array) -> None:
        self._ray, self._tag = (origin, direction), tag
        self.is_hit = tag != 0
        self.distance = np.where(self.is_hit, distance, np.float32(np.inf))
        self.position = np.where(self.is_hit, origin + direction * np.where(self.is_hit, distance, 0), 0)

    @cached_property
    def _attributes(self) -> Sequence[Array]:
        values, ids = invoke_shader(DESCRIBE_HIT, 0, self.is_hit, *self._ray, self._tag)
        return values, np.where(self.is_hit, ids, -1)

    normal = property(lambda self: self._attributes[0][..., 0:3], doc="Interpolated, on the side that the ray hit.")
    face_normal = property(lambda self: self._attributes[0][..., 3:6], doc="The triangle's own, on that side.")
    uv = property(lambda self: self._attributes[0][..., 6:8])
    facing = property(lambda self: self._attributes[0][..., 8:9], doc="−1 on a back face, 1 on a front face.")
    instance = property(lambda self: self._attributes[1][..., 0:1])
    object_id = property(lambda self: self._attributes[1][..., 1:2])
    triangle_id = property(lambda self: self._attributes[1][..., 2:3])


def intersect_closest(origin: Array, direction: Array, t_max: Array = np.inf) -> RayHit:
    """The nearest visible surface at `origin + t·direction` with 0 < t < `t_max`, from either side."""
    return RayHit(origin, direction, *find_visible_hit(origin, direction, t_max))


def find_visible_hit(
    origin: Array, direction: Array, t_max: Array, previous_distance: Array = 0, previous_tag: Array = 0
) -> Sequence[Array]:
    """The distance and tag of the first hit after a previous one."""
    ray = origin, direction, t_max, previous_distance, previous_tag
    distance, tag = invoke_shader(TRAVERSE, 0, True, *ray, VISIBLE, 0)
    is_cut_out = (tag & CUT_OUT) != 0
    resolved = invoke_shader(SKIP_CUT_OUTS, 0, is_cut_out, origin, direction, t_max, distance, tag)
    return [np.where(is_cut_out, *pair) for pair in zip(resolved, (distance, tag), strict=True)]


def trace_transmittance(origin: Array, direction: Array, t_max: Array = np.inf) -> Array:
    """The share of red, green and blue that the shadow casters on the ray let through."""
    distance, tag = invoke_shader(TRAVERSE, 0, True, origin, direction, t_max, 0, 0, CASTER, OPAQUE_CASTER)
    is_translucent = (tag & TRANSLUCENT_CASTER) != 0
    (transmittance,) = invoke_shader(TRANSMIT, 0, is_translucent, origin, direction, t_max, distance, tag)
    return np.where(tag == 0, np.float32(1), transmittance)


def intersect_any(origin: Array, direction: Array, t_max: Array = np.inf) -> Array:
    """Whether shadow casters block over half of the ray's light."""
    return np.sum(trace_transmittance(origin, direction, t_max), axis=-1, keepdims=True) < 1.5


def offset_ray_origin(position: Array, face_normal: Array, direction: Array | None = None) -> Array:
    """`position`, moved off its surface by its rounding error: to the side of `direction`, or of `face_normal`."""
    error = ROUNDING_ERROR * dot(np.abs(position), np.abs(face_normal))
    return position + face_normal * (error if direction is None else np.copysign(error, dot(direction, face_normal)))
