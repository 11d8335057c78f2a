"""Looks up a point in a light's depth maps, with no bias to tune."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ndotl.ir import Array, take, trace_conditional
from ndotl.programs.lights import ONE, LightRecord
from ndotl.programs.shadow_origin import ShadowOrigin
from ndotl.shading import dot, vector
from ndotl.stages.calls import evaluate_stage
from ndotl.stages.kinds import Shadow
from ndotl.stages.values import ShadowTexels

BORDER_TEXELS = 8  # around each map; only filters read them
NORMAL_OFFSET_TEXELS = 1.5  # keeps an adjacent wall from counting as an occluder
_CONTACT_OFFSET_TEXELS = 0.25  # a smaller offset, with which it does count
_OCCLUDER_BIAS_TEXELS = 4  # how much nearer the light a neighbour must be to shadow a lit point, as in a crease
DEPTH_PRECISION = 1e-6  # of a map's depths, relative to the distance from its eye
CUBE_FACE, HAS_NEXT_VIEW = 1, -1  # values of a view's link, which is otherwise 0


class _MapPoint(NamedTuple):
    """A point in a map's view."""

    offset: Array  # from the eye, in world space
    reversed_depth: Array
    coordinates: Array  # in texels, with their centres at integers
    is_inside: Array
    texel_size: Array  # in scene units


@dataclass(frozen=True, eq=False)
class ShadowAtlas:
    texels: Any  # (N, 1) every map's reversed depth, in row-major order
    views: Any  # (M, 16) eye, right, down, forward, focal length, resolution, is orthographic, link
    texel_offsets: Any  # (M, 1) each map's first texel
    cascade_count: int = 1  # the most views that a light has, cubes aside

    def select_map(self, light: LightRecord, origin: ShadowOrigin) -> MapLookup:
        """The cube face or the first cascade that covers `origin`."""

        def load_map(index: Array) -> list[Array]:
            return [take(self.views, index), take(self.texel_offsets, index)]

        def load_cube_face() -> list[Array]:
            x, y, z = np.split(origin.position - first_map[0][..., :3], 3, axis=-1)
            y_or_z = np.where(abs(y) >= abs(z), 2 + (y < 0), 4 + (z < 0))
            face = np.where(abs(x) >= np.maximum(abs(y), abs(z)), 0 + (x < 0), y_or_z)
            return load_map(first + face.astype(np.int32))

        first = light.shadow.astype(np.int32)
        first_map = load_map(first)
        selected = trace_conditional(first_map[0][..., 15:] > 0, load_cube_face, first_map)
        for cascade in range(1, self.cascade_count):
            view = selected[0]
            is_missed = (view[..., 15:] < 0) & ~_project_point(view, origin, NORMAL_OFFSET_TEXELS).is_inside
            selected = trace_conditional(is_missed, partial(load_map, first + cascade), selected)
        return MapLookup(self.texels, selected[0], selected[1], origin)


class MapLookup:
    """One map around one point."""

    def __init__(self, texels: Any, view: Array, texel_offset: Array, origin: ShadowOrigin) -> None:
        self._texels, self._view, self._texel_offset, self._origin = texels, view, texel_offset, origin
        self._point = _project_point(view, origin, NORMAL_OFFSET_TEXELS)

    @property
    def resolvable_size(self) -> Array:
        """In scene units: the texel size, or the depths' rounding error if that is greater. 0 outside the map."""
        point = self._point
        depth_error = DEPTH_PRECISION * dot(point.offset, self._view[..., 9:12])
        return np.where(point.is_inside, np.maximum(point.texel_size, depth_error), 0)

    def compute_visibility(self, stage: Shadow) -> Array:
        point, view = self._point, self._view

        def filter_map() -> list[Array]:
            fraction, load_depths = self._bind_texels(point)
            column_minima = np.minimum(load_depths(-1, 0), load_depths(-1, 1))
            farthest = np.min(column_minima[..., 1:3], axis=-1, keepdims=True)
            bias = _OCCLUDER_BIAS_TEXELS * np.where(view[..., 14:15] > 0, 1, point.reversed_depth) / view[..., 12:13]
            biased_depth = point.reversed_depth + np.where(farthest <= point.reversed_depth, bias, 0)
            get_plane_depth = self._bind_plane(point, fraction)

            def compare_texel(x: int, y: int) -> Array:
                column = (x + 1) % 4
                stored = load_depths(x - column, y)[..., column : column + 1]
                return (~((stored > get_plane_depth(x, y)) & (stored > biased_depth))).astype(np.float32)

            texels = ShadowTexels(fraction, compare_texel)
            return [evaluate_stage(stage, "visibility", self._origin.position, 1, texels)]

        return trace_conditional(point.is_inside, filter_map, [ONE])[0]

    def count_occluders(self) -> Array:
        """How many of the nearest 4 × 4 texels lie above the receiver's plane, with almost no bias."""
        point = _project_point(self._view, self._origin, _CONTACT_OFFSET_TEXELS)

        def count_texels() -> list[Array]:
            fraction, load_depths = self._bind_texels(point)
            get_plane_depth, count = self._bind_plane(point, fraction), 0 * ONE
            for x, y in product(range(-1, 3), repeat=2):
                count = count + (load_depths(-1, y)[..., x + 1 : x + 2] > get_plane_depth(x, y)).astype(np.float32)
            return [count]

        return trace_conditional(point.is_inside, count_texels, [0 * ONE])[0]

    def _bind_texels(self, point: _MapPoint) -> tuple[Array, Callable[[int, int], Array]]:
        """The point's position between texels, and a function from an offset to the four depths that start there."""
        floor = np.floor(point.coordinates)
        texel, width = floor.astype(np.int32), self._view[..., 13:14].astype(np.int32)
        base_index = self._texel_offset + texel[..., 1:] * width + texel[..., :1]
        return point.coordinates - floor, cache(lambda x, y: take(self._texels, base_index + y * width + x, rows=4))

    def _bind_plane(self, point: _MapPoint, fraction: Array) -> Callable[[int, int], Array]:
        """The receiver plane's reversed depth at each texel offset, so that a slope cannot shadow itself."""
        view, normal = self._view, self._origin.face_normal
        right, down, forward = view[..., 3:6], view[..., 6:9], view[..., 9:12]
        denominator = view[..., 12:13] * dot(normal, np.where(view[..., 14:15] > 0, forward, point.offset))
        slope = vector(dot(normal, right), dot(normal, down)) / denominator
        base_depth = point.reversed_depth - dot(slope, fraction)
        return lambda x, y: base_depth + slope[..., :1] * x + slope[..., 1:] * y


def _project_point(view: Array, origin: ShadowOrigin, offset_texels: float) -> _MapPoint:
    """Applies a normal offset of `offset_texels`, then the projection of a row of `ShadowAtlas.views`."""
    eye, right, down, forward = (view[..., start : start + 3] for start in range(0, 12, 3))
    focal_length, resolution, is_orthographic = view[..., 12:13], view[..., 13:14], view[..., 14:15] > 0
    position = origin.position
    texel_size = np.where(is_orthographic, 1, dot(position - eye, forward)) / focal_length
    rounding_error = np.max(np.abs(position), axis=-1, keepdims=True) * 2e-6
    offset = position - eye + origin.face_normal * (offset_texels * texel_size + rounding_error)
    depth = dot(offset, forward)
    reversed_depth = np.where(is_orthographic, -depth, 1 / depth)
    scale, centre = focal_length * np.where(is_orthographic, 1, reversed_depth), resolution / 2 - 0.5
    coordinates = vector(dot(offset, right), dot(offset, down)) * scale + centre
    is_inside = np.all(np.abs(coordinates - centre) < resolution / 2 - BORDER_TEXELS / 2, axis=-1, keepdims=True)
    return _MapPoint(offset, reversed_depth, coordinates, is_inside & (depth > 0), texel_size)
