"""The point from which a surface's shadow is looked up or traced."""

from typing import NamedTuple

import numpy as np

from ndotl.ir import Array, trace_conditional
from ndotl.programs.lights import LightRecord
from ndotl.programs.surface import ModifiedInteraction, SurfaceInteraction
from ndotl.shading import DIRECTIONAL, cross, dot, interpolate, length, normalize, saturate
from ndotl.stages.values import SurfacePoint, was_replaced

_GRAZING_COSINE = 0.25  # between the face normal and the light; above it, adjacent facets cast no shadow on a facet
_CREASE_COSINE = 0.72  # between the face normal and a vertex normal; below it, the normals smooth over a sharp edge


class ShadowOrigin(NamedTuple):
    position: Array
    face_normal: Array  # of the side on which `position` is lit
    normal: Array  # the shading normal, on the same side
    is_interpolated: bool  # whether it is a pixel's point on its triangle, and not a vertex or a program's point


def find_shadow_origin(interaction: SurfaceInteraction, light: LightRecord, point: SurfacePoint) -> ShadowOrigin:
    """It is at a covered sample, since the pixel's centre may lie behind a wall."""
    is_moved = isinstance(interaction, ModifiedInteraction) and was_replaced(point, "position")
    is_interpolated = not (interaction.stages.interpolation.per_vertex or is_moved)
    position, normal, shading_normal = point.position, point.face_normal, point.normal
    if is_interpolated:
        position = interpolate(interaction.triangle.positions, interaction.centroid_weights)
    to_light = np.where(light.type == DIRECTIONAL, -light.direction, light.position - position)
    if "transmission" in point or "diffuse_transmission" in point:  # a light behind it illuminates it too
        is_behind = dot(shading_normal, to_light) < 0
        normal, shading_normal = (np.where(is_behind, -each, each) for each in (normal, shading_normal))
    if is_interpolated:
        height = dot(normal, to_light)
        is_grazing = height * np.abs(height) < _GRAZING_COSINE**2 * dot(to_light, to_light)

        def offset_position() -> list[Array]:
            return [position + _compute_terminator_offset(interaction, position, normal, normalize(to_light))]

        (position,) = trace_conditional(is_grazing, offset_position, [position])
    return ShadowOrigin(position, normal, shading_normal, is_interpolated)


def _compute_terminator_offset(
    interaction: SurfaceInteraction, position: Array, face_normal: Array, to_light: Array
) -> Array:
    """From `position` to the curve that the normals imply, which keeps facets out of the terminator (Hanika, "Hacking
    the Shadow Terminator", Ray Tracing Gems II, 2021).

    The offset also displaces other objects' shadows, so it is 0 on a facet that its neighbours cannot shadow.
    """
    triangle = interaction.triangle
    side = np.where(dot(triangle.face_normal, face_normal) < 0, np.float32(-1), np.float32(1))
    vertices, normals = triangle.positions, [normal * side for normal in triangle.normals]
    is_smooth = is_convex = np.ones(1, bool)
    for index in range(3):
        is_smooth = is_smooth & (dot(normals[index], face_normal) > _CREASE_COSINE)
        is_convex = is_convex & (dot(normals[index] - normals[index - 1], vertices[index] - vertices[index - 1]) >= 0)
    offsets = []
    for vertex, normal in zip(vertices, normals, strict=True):
        # A saddle's tangent planes cross the facet, so it takes the height that the tilt would give in any direction.
        max_height = length(vertex - position) * length(cross(normal, face_normal))
        offsets.append(normal * np.where(is_convex, np.maximum(dot(vertex - position, normal), 0), max_height))
    cosine = dot(face_normal, to_light)
    weight = saturate(np.where(is_convex, 2 - cosine / 0.005, 2 - 2 * cosine / _GRAZING_COSINE))
    return interpolate(offsets, interaction.centroid_weights) * np.where(is_smooth, weight, 0)
