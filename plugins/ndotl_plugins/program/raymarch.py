from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.shading import Array, dot, length, lerp, normalize, reflect, saturate, vector, while_loop

_RADIUS = 0.5  # of the sphere that bounds the field, in object space
_TOLERANCE = 1e-4
_TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]], np.float32)


@dataclass(frozen=True)
class Raymarch(ndotl.Program):
    """Sphere-traces a signed distance field inside a `cube`: a ring that melts into three orbiting spheres.

    Each ray advances by the field's value until that is nearly 0 (Hart, 1996). A miss is discarded, and a hit writes
    its own depth, so the shape intersects meshes and casts its shadow. The normal is the field's gradient, and
    lights and shadows are evaluated at the hit. For another shape, subclass it and override `compute_distance`.

    ```yaml
    pipeline:
      program: {use: raymarch, smoothness: 0.1}
    ```
    """

    smoothness: Annotated[float, ndotl.Range(0, 0.15)] = 0.14  # the distance within which shapes merge
    max_steps: Annotated[int, ndotl.Range(1, 1024)] = 96  # a ray that is still in bounds after these counts as a hit

    def compute_distance(self, point: Array, time: Array) -> Array:
        """The signed distance from `point`, in object space. The shape must lie within ½ of the origin."""
        distance = length(vector(length(point[..., [0, 2]]) - 0.3, point[..., 1:2])) - 0.045
        for index in range(3):
            angle = time + 2 * np.pi * index / 3
            center = vector(0.3 * np.cos(angle), 0.2 * np.sin(time + 0.7 + 1.9 * index), 0.3 * np.sin(angle))
            distance = _compute_smooth_minimum(distance, length(point - center) - 0.1, self.smoothness)
        return distance

    def shade_vertex(self, vertex: ndotl.MeshVertex, model: ndotl.Transform) -> ndotl.MeshVertex:
        x, y, z = (model.normal(axis) for axis in np.eye(3, dtype=np.float32))
        return vertex.replace(inverse_x=x, inverse_y=y, inverse_z=z)  # the rows of M⁻¹

    def shade_fragment(self, surface: ndotl.SurfacePoint, inputs: ndotl.FragmentInputs) -> ndotl.FragmentOutput:
        rows = surface.inverse_x, surface.inverse_y, surface.inverse_z
        ray = vector(*(dot(row, -surface.view) for row in rows))
        origin, direction = surface.object_position, normalize(ray)
        depth_per_unit = np.maximum(dot(-surface.view, ndotl.get_uniforms().camera_axes[2]), 1e-6) / length(ray)
        middle = -dot(origin, direction)
        discriminant = np.maximum(middle * middle - dot(origin, origin) + _RADIUS**2, 0)
        half_chord = np.sqrt(discriminant)
        start, end = np.maximum(middle - half_chord, -surface.depth / depth_per_unit), middle + half_chord

        def is_marching(t: Array, step: Array, count: Array) -> Array:
            return (step > _TOLERANCE) & (t < end) & (count < self.max_steps)

        def advance(t: Array, _: Array, count: Array) -> tuple[Array, Array, Array]:
            step = self.compute_distance(origin + t * direction, surface.time)
            return t + step, step, count + 1

        t, _, _ = while_loop(is_marching, advance, (start, 1.0, 0), self.max_steps)
        point = origin + t * direction
        gradient: Array = sum(tap * self.compute_distance(point + 1e-3 * tap, surface.time) for tap in _TETRAHEDRON)
        normal = normalize(sum(row * gradient[..., axis : axis + 1] for axis, row in enumerate(rows)))
        occlusion = saturate(0.5 + 5 * self.compute_distance(point + 0.1 * normalize(gradient), surface.time))
        position = surface.position - surface.view * (t / length(ray))
        color = _shade_plastic(surface.replace(position=position, normal=normal, occlusion=occlusion), inputs)
        return ndotl.FragmentOutput(vector(color, surface.alpha), t >= end, surface.depth + t * depth_per_unit)


def _compute_smooth_minimum(a: Array, b: Array, width: Array) -> Array:
    overlap = np.maximum(width - np.abs(a - b), 0)
    return np.minimum(a, b) - overlap * overlap / np.maximum(4 * width, 1e-9)


def _shade_plastic(surface: ndotl.SurfacePoint, inputs: ndotl.FragmentInputs) -> Array:
    """Lambert's diffuse light under a Fresnel reflection of the environment."""
    direct = inputs.sum_lights(lambda light: light.radiance * saturate(dot(surface.normal, light.direction)), surface)
    diffuse = surface.albedo * (direct + surface.occlusion * inputs.environment.diffuse(surface.normal))
    reflection = inputs.environment.specular(reflect(-surface.view, surface.normal), surface.roughness)
    fresnel = lerp(0.04, 1, (1 - saturate(dot(surface.normal, surface.view))) ** 5)
    return lerp(diffuse, surface.occlusion * reflection, fresnel)
