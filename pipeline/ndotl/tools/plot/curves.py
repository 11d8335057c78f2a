"""Evaluates stages on NumPy arrays. Angles are in degrees, and each result has one value per input."""

import numpy as np

from ndotl.shading import DIRECTIONAL, Array, luminance
from ndotl.stages.calls import call_stage, evaluate_stage
from ndotl.stages.values import Light, SurfacePoint
from ndotl.tools.plot.subjects import PlotSubject


def evaluate_lighting(subject: PlotSubject, light_angle: Array, view_angle: Array) -> Array:
    """Return the luminance under a white directional light of intensity 1, coplanar with the view and the normal."""
    to_light, view = map(_convert_to_direction, np.broadcast_arrays(light_angle, view_angle))
    material, x, y, z, zero = subject.material, [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0]
    point = SurfacePoint(
        view=view, position=[0, 0, 0], normal=z, face_normal=z, tangent=x, bitangent=y, depth=1, pixel=[0.5, 0.5],
        uv=[0.5, 0.5], uv_dx=zero, uv_dy=zero, uv1=[0.5, 0.5], uv1_dx=zero, uv1_dy=zero,
        albedo=material.color[:3], alpha=1, specular=material.specular, shininess=material.shininess,
        emission=material.emission, metallic=material.metallic, roughness=material.roughness, occlusion=1,
    )  # fmt: skip
    light = Light(
        direction=to_light, type=DIRECTIONAL, position=[0, 0, 0], range=10, distance=0, color=[1, 1, 1],
        distance_attenuation=1, shadow_attenuation=1, radiance=[1, 1, 1],
    )  # fmt: skip
    point = call_stage(subject.shader_pass.surface, "describe", point, material)
    return luminance(evaluate_stage(subject.shader_pass.lighting, "direct", view, 3, point, light))[:, 0]


def evaluate_attenuation(subject: PlotSubject, distance: Array, light_range: float) -> Array:
    distances, ranges = map(_convert_to_column, np.broadcast_arrays(distance, light_range))
    factor = evaluate_stage(subject.shader_pass.attenuation, "factor", distances, 1, distances, ranges)
    return np.where(distance < light_range, factor[:, 0], 0)


def evaluate_cone(subject: PlotSubject, off_axis: Array, inner_angle: float, angle: float) -> Array:
    angles = np.broadcast_arrays(off_axis, inner_angle / 2, angle / 2)
    cosines = [_convert_to_column(np.cos(np.radians(degrees))) for degrees in angles]
    factor = evaluate_stage(subject.shader_pass.cone, "factor", cosines[0], 1, *cosines)
    return np.where(np.abs(off_axis) < angle / 2, factor[:, 0], 0)


def _convert_to_direction(angle: Array) -> Array:
    radians = np.radians(angle)
    components = [np.sin(radians), np.zeros_like(radians), np.cos(radians)]
    return np.stack(components, axis=-1).astype(np.float32)


def _convert_to_column(values: Array) -> Array:
    return np.broadcast_to(values.astype(np.float32)[:, None], (len(values), 1))
