"""Builds the rays from a point to a light, and has the shadow stage trace them."""

import numpy as np

from ndotl.ir import Array, take, trace_conditional
from ndotl.programs.lights import LightRecord
from ndotl.programs.shadow_origin import ShadowOrigin
from ndotl.programs.surface import SurfaceInteraction
from ndotl.raster.coverage import SAMPLE_OFFSETS
from ndotl.raster.projection import SUBPIXELS
from ndotl.shading import DIRECTIONAL, dot, intersect_any, length, normalize, offset_ray_origin, sum_samples, vector
from ndotl.stages.calls import evaluate_stage
from ndotl.stages.kinds import Shadow
from ndotl.stages.shadow_views import ShadowRay
from ndotl.stages.values import SurfacePoint

_MAX_SAMPLE_PIXELS = 8  # how far a sample may lie from the origin, on a surface at a grazing angle
_SEAM_OFFSET_PIXELS = 1 / 256


def compute_pixel_size(interaction: SurfaceInteraction, point: SurfacePoint) -> Array:
    """In scene units, at the point's depth."""
    frame = interaction.hit.camera.get_frame_parameters()
    return (1 if frame.orthographic else np.abs(point.depth)) / frame.focal_length[..., 1:]


def trace_area_light(
    interaction: SurfaceInteraction,
    stage: Shadow,
    light: LightRecord,
    radius: Array,
    point: SurfacePoint,
    origin: ShadowOrigin,
) -> Array:
    return _trace_light(stage, light, radius, origin.normal, _compute_ray_start(interaction, point, origin))


def trace_punctual_light(
    interaction: SurfaceInteraction, stage: Shadow, light: LightRecord, point: SurfacePoint, origin: ShadowOrigin
) -> Array:
    """In a multisampled frame, it is the mean over the pixel's samples, which antialiases the shadow's edge."""
    hit, start = interaction.hit, _compute_ray_start(interaction, point, origin)
    if hit.centroid_offset is None or not origin.is_interpolated:
        return _trace_light(stage, light, None, origin.normal, start)
    offsets = np.array(SAMPLE_OFFSETS[4], np.float32) / SUBPIXELS
    pixel_size = compute_pixel_size(interaction, point)
    first_visibility = _trace_light(stage, light, None, origin.normal, start)

    def trace_sample(index: Array) -> Array:
        # The origin is one of the four samples, so the other three follow it in cyclic order.
        pixels = take(offsets, (first_index + index.astype(np.int32) + 1) & 3) - hit.centroid_offset
        lateral = hit.camera.unproject_offset(pixels) * (1 if hit.camera.orthographic else point.depth)
        step = lateral - hit.direction * (dot(lateral, plane_normal) / dot(hit.direction, plane_normal))
        step = np.where(length(step) < _MAX_SAMPLE_PIXELS * pixel_size, step, 0)
        visibility = _trace_light(stage, light, None, origin.normal, start + step)

        def test_wall() -> list[Array]:
            """A sample behind a wall is not on the visible surface, and would leak light."""
            distance = length(step)
            return [np.where(intersect_any(start, step / distance, distance), first_visibility, visibility)]

        is_different = np.any(visibility != first_visibility, axis=-1, keepdims=True)
        return trace_conditional(is_different, test_wall, [visibility], is_cold=True)[0]

    plane_normal = interaction.triangle.face_normal
    matches = [np.all(hit.centroid_offset == offset, axis=-1, keepdims=True) for offset in offsets[1:]]
    first_index = np.select(matches, [np.int32(index) for index in (1, 2, 3)], np.int32(0))
    return (first_visibility + sum_samples(3, trace_sample, vector(0, 0, 0))) * 0.25


def _compute_ray_start(interaction: SurfaceInteraction, point: SurfacePoint, origin: ShadowOrigin) -> Array:
    """Off the triangle's plane. A point on a seam also lies in the other wall's, so it moves towards the camera, and
    further towards the triangle's centre."""
    normal, (first, second, third) = origin.face_normal, interaction.triangle.positions
    first_size, second_size, third_size = np.abs(first), np.abs(second), np.abs(third)
    magnitude = np.maximum(first_size, second_size)
    magnitude = np.maximum(magnitude, third_size)  # which sets the rounding error
    rounding_offset = offset_ray_origin(magnitude, normal) - magnitude
    inward = normalize((first + second + third) / 3 - origin.position)
    tangential = point.view + 8 * inward
    direction = tangential + normal * (1 - dot(tangential, normal))
    return (
        origin.position + rounding_offset + direction * (_SEAM_OFFSET_PIXELS * compute_pixel_size(interaction, point))
    )


def _trace_light(stage: Shadow, light: LightRecord, radius: Array | None, normal: Array, start: Array) -> Array:
    is_directional, offset = light.type == DIRECTIONAL, light.position - start
    distance = np.maximum(length(offset), 1e-30)
    sin_angle = 0 if radius is None else np.where(is_directional, radius, np.minimum(radius / distance, 1))
    ray = ShadowRay(
        origin=start,
        direction=np.where(is_directional, -light.direction, offset / distance),
        # A light may be mounted exactly on a surface, which must not block it.
        distance=np.where(is_directional, np.float32(np.inf), distance * (1 - 1e-4)),
        normal=normal,
        sin_angle=np.broadcast_to(vector(sin_angle), distance.shape),
        has_size=radius is not None,
    )
    return evaluate_stage(stage, "trace_visibility", start, 3, ray)
