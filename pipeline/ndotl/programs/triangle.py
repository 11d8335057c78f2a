"""Fetches a triangle's vertices, and intersects a pixel's ray with it.

Barycentrics come from the unclipped world-space triangle, so clipping plays no part in interpolation.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ndotl.ir import Array, take, trace_conditional
from ndotl.programs.camera import CameraUniforms
from ndotl.raster.coverage import BILLBOARD, MIRRORED, TAG_BITS
from ndotl.shading import cross, dot, normalize, vector
from ndotl.stages.values import Fragment

VertexValues = tuple[Array, Array, Array]

VARYING_ROW = 4  # floats
CLIP_SCALE = "clip scale"  # the varying that corrects barycentrics for a clip-space position

# With several samples, a pixel's centre may lie outside the triangle. Barycentrics are extrapolated, as on a GPU, up to
# this magnitude; beyond it, the centroid is used instead. A tighter bound would depart from OpenGL's image.
_MAX_EXTRAPOLATION = 64.0


@dataclass(frozen=True, eq=False)
class GeometryBuffers:
    """The scene's geometry in world space."""

    vertices: Any  # (V, 8) position, normal, uv
    varyings: Any  # (V · varying_rows, 4); one row if no mesh has varyings
    varying_rows: Any  # for each vertex
    triangles: Any  # (T, 4) three vertices and a tag
    draws: Any  # (D, 4) instance, object id, the offset from a triangle's index to its `triangle_id`, and padding
    sort_points: Any  # (D, 4) the centre of a draw's object, and 1 if the object is sorted whole
    transforms: (
        Any  # (D, 24) a draw's packed transform and its object's size; zero unless a program or a material reads it
    )
    layer_spacing: float = 0.0  # in world units, between coplanar faces; 0 if no triangle has a layer


@dataclass(frozen=True)
class VertexFormat:
    """What a batch's vertices hold in the varyings buffer. Each varying starts on a new row."""

    varyings: tuple[tuple[str, int], ...] = ()  # names and widths
    optional: tuple[str, ...] = ()  # the names that it would also hold if a stage read them
    has_billboards: bool = False  # whether some are vertices of line or point quads

    @property
    def width(self) -> int:
        return sum(_count_rows(width) for _, width in self.varyings) * VARYING_ROW

    def __contains__(self, name: str) -> bool:
        return any(name == each for each, _ in self.varyings)


class MissingVarying(BaseException):
    """A stage read an optional varying that is not stored. Not an Exception, so that stages do not catch it."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name


def _count_rows(width: int) -> int:
    return -(-width // VARYING_ROW)


class Triangle:
    def __init__(self, buffers: GeometryBuffers, index: Array) -> None:
        self.buffers, self.index = buffers, index
        self._row = take(buffers.triangles, index)
        self.tag = self._row[..., 3:]
        self._vertex_indices = [self._row[..., vertex : vertex + 1] for vertex in range(3)]
        vertices = [take(buffers.vertices, vertex) for vertex in self._vertex_indices]
        self.positions = tuple(vertex[..., 0:3] for vertex in vertices)
        self.normals = tuple(vertex[..., 3:6] for vertex in vertices)
        self.uvs = tuple(vertex[..., 6:8] for vertex in vertices)
        self.edges = self.positions[1] - self.positions[0], self.positions[2] - self.positions[0]
        self.area_normal = cross(*self.edges)

    def fetch_varying(self, vertex_format: VertexFormat, name: str) -> Any:
        """Its value at each of the three vertices."""
        first_row, buffers = 0, self.buffers
        for each, width in vertex_format.varyings:
            if each == name:
                rows = (vertex * buffers.varying_rows + first_row for vertex in self._vertex_indices)
                return tuple(take(buffers.varyings, row, _count_rows(width))[..., :width] for row in rows)
            first_row += _count_rows(width)
        raise MissingVarying(name)

    @cached_property
    def draw(self) -> Array:
        return take(self.buffers.draws, self.tag >> TAG_BITS)

    @cached_property
    def face_normal(self) -> Array:
        size = np.max(np.abs(self.area_normal), axis=-1, keepdims=True)  # its square may not fit in a float
        sign = np.where((self.tag & MIRRORED) != 0, -1, 1).astype(np.float32)
        return normalize(self.area_normal / sign / np.maximum(size, 1e-37))


class Hit:
    """A ray through a triangle's plane (Möller and Trumbore, 1997), with the triangle's terms kept apart."""

    def __init__(
        self, triangle: Triangle, camera: CameraUniforms, pixel: Array, centroid_offset: Array | None = None
    ) -> None:
        """`centroid_offset` is from `pixel` to a covered sample, if the pixel's centre may be uncovered."""
        self.triangle, self.camera, self.pixel, self.centroid_offset = triangle, camera, pixel, centroid_offset
        offset, self.direction = camera.generate_ray(pixel)
        self._ray_origin = camera.projection.eye - triangle.positions[0]
        if offset is not None:
            self._ray_origin = self._ray_origin + offset
        self._denominator = dot(self.direction, triangle.area_normal)
        self.edge_numerators = self._compute_edge_numerators(self.direction, self._ray_origin)

    @cached_property
    def neighbours(self) -> list[Hit]:
        """The hits one pixel to the right and one down, for their weights. The ray's terms are linear on the screen."""
        hits = []
        for step in np.eye(2, dtype=np.float32):
            hit, offset = Hit(self.triangle, self.camera, self.pixel + step), self.camera.unproject_offset(step)
            if self.camera.orthographic:
                hit.edge_numerators = self.edge_numerators + self._compute_edge_numerators(self.direction, offset)
            else:
                hit.edge_numerators = self.edge_numerators + self._compute_edge_numerators(offset, self._ray_origin)
                hit._denominator = self._denominator + dot(offset, self.triangle.area_normal)
            hits.append(hit)
        return hits

    @cached_property
    def centroid_hit(self) -> Hit:
        """The hit at a sample of this pixel where the triangle is visible."""
        offset = self.centroid_offset
        return self if offset is None else Hit(self.triangle, self.camera, self.pixel + offset)

    @cached_property
    def facing(self) -> Array:
        """−1 on a back face, else 1."""
        tag, normal = self.triangle.tag, self.triangle.area_normal
        # Either test gives the same result at every pixel.
        faces_away = self._denominator > 0 if self.camera.orthographic else dot(self._ray_origin, normal) < 0
        is_back = (faces_away ^ ((tag & MIRRORED) != 0)) & ((tag & BILLBOARD) == 0)
        return 1 - 2 * is_back.astype(np.float32)

    @cached_property
    def depth(self) -> Array:
        """Of the point that `fragment` interpolates, for a pixel with one sample."""
        # After a near miss the plane's depth is the more precise, above all on a triangle much larger than the view.
        far_miss = ~np.all(self.unclamped_fragment.weights > -1e-3, axis=-1, keepdims=True)
        default = [self.plane_depth]
        return trace_conditional(
            far_miss, lambda: [dot(self._closest_weights, self._vertex_depths)], default, is_cold=True
        )[0]

    @cached_property
    def plane_depth(self) -> Array:
        """Where the ray meets the triangle's plane, clamped to the depths of its vertices."""
        along_ray = -dot(self._ray_origin, self.triangle.area_normal / self._denominator)
        nearest = np.min(self._vertex_depths, axis=-1, keepdims=True)
        farthest = np.max(self._vertex_depths, axis=-1, keepdims=True)
        along_ray = np.fmax(along_ray, nearest)
        return np.fmin(along_ray, farthest)

    @cached_property
    def barycentrics(self) -> Array:
        """The weights of the second and third vertices."""
        weights = self.unclamped_fragment.weights
        if self.centroid_offset is None:  # coverage uses snapped vertices, so the ray may pass 1/256 pixel outside
            misses = ~np.all(weights >= 0, axis=-1, keepdims=True)
            return trace_conditional(
                misses, lambda: [self._closest_weights[..., 1:]], [self._plane_barycentrics], is_cold=True
            )[0]
        too_far = ~np.all(weights > -_MAX_EXTRAPOLATION, axis=-1, keepdims=True)
        return trace_conditional(too_far, lambda: [self.centroid_hit.barycentrics], [self._plane_barycentrics])[0]

    @cached_property
    def fragment(self) -> Fragment:
        return self._build_fragment(self.barycentrics[..., :1], self.barycentrics[..., 1:])

    def shift(self, step: Array) -> Hit:
        """The hit `step` pixels away, extrapolated over the triangle's plane as a GPU's helper lanes are."""
        hit = Hit(self.triangle, self.camera, self.pixel + step, self.centroid_offset)
        hit.barycentrics = self.barycentrics + (hit._plane_barycentrics - self._plane_barycentrics)
        return hit

    def tile(self, count: int) -> Hit:
        """A batch of real fragments, repeated `count` times."""
        offset = self.centroid_offset
        index, pixel = np.tile(self.triangle.index, (count, 1)), np.tile(self.pixel, (count, 1))
        offset = None if offset is None else np.tile(offset, (count, 1))
        return Hit(Triangle(self.triangle.buffers, index), self.camera, pixel, offset)

    @cached_property
    def unclamped_fragment(self) -> Fragment:
        return self._build_fragment(self._plane_barycentrics[..., :1], self._plane_barycentrics[..., 1:])

    @cached_property
    def _closest_weights(self) -> Array:
        """Of the point on the triangle's edges that is closest to the ray. Clamping would slide along a sliver."""
        # Crossed with the direction, a vector keeps only its part perpendicular to the ray.
        a = cross(self._ray_origin, self.direction)
        b, c = (a - cross(edge, self.direction) for edge in self.triangle.edges)
        (t_ab, to_ab), (t_ac, to_ac), (t_bc, to_bc) = (_project_origin(*edge) for edge in ((a, b), (a, c), (b, c)))
        on_bc, on_ac = to_bc < np.minimum(to_ab, to_ac), to_ac < to_ab
        second = np.where(on_bc, 1 - t_bc, np.where(on_ac, 0, t_ab))
        third = np.where(on_bc, 1 - second, np.where(on_ac, t_ac, 0))
        return vector(1 - second - third, second, third)

    @cached_property
    def _plane_barycentrics(self) -> Array:
        return self.edge_numerators * (1 / self._denominator)

    @cached_property
    def _vertex_depths(self) -> Array:
        projection = self.camera.projection
        return vector(*(dot(position - projection.eye, projection.forward) for position in self.triangle.positions))

    def _compute_edge_numerators(self, direction: Array, start: Array) -> Array:
        """The second and third vertices' barycentrics, before division by the denominator."""
        first, second = self.triangle.edges
        return vector(dot(direction, cross(start, second)), dot(direction, cross(first, start)))

    def _build_fragment(self, second: Array, third: Array) -> Fragment:
        weights, triangle = vector(1 - second - third, second, third), self.triangle

        def compute_screen_weights() -> Array:
            scaled = weights * self._vertex_depths
            return weights if self.camera.orthographic else scaled / np.sum(scaled, axis=-1, keepdims=True)

        return Fragment(
            pixel=self.pixel,
            weights=weights,
            screen_weights=compute_screen_weights,
            edge_distance=self._compute_edge_distance,
            positions=triangle.positions,
            normals=triangle.normals,
            face_normal=lambda: triangle.face_normal,
        )

    def _compute_edge_distance(self) -> Array:
        # The numerators are linear on the screen and 0 on the edges.
        centre, right, below = (
            vector(hit._denominator - np.sum(hit.edge_numerators, axis=-1, keepdims=True), hit.edge_numerators)
            / self._denominator
            for hit in (self, *self.neighbours)
        )
        gradient_length = np.sqrt((right - centre) ** 2 + (below - centre) ** 2)
        return np.where((self.triangle.tag & BILLBOARD) != 0, 0, centre / gradient_length)


def _project_origin(start: Array, end: Array) -> tuple[Array, Array]:
    """The parameter, from 0 to 1, of a segment's closest point to the origin, and that point's squared distance."""
    along = end - start
    t = np.fmax(-dot(start, along) / dot(along, along), 0)  # 0 for a segment of no length
    t = np.fmin(t, 1)
    closest = start + along * t
    return t, dot(closest, closest)
