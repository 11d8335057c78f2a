"""Expands lines and points into quads that face the screen."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.ir import Array, take
from ndotl.programs.camera import CameraUniforms
from ndotl.shading import cross, dot, length, lerp, normalize, vector

# In pixel sizes: a quad's height above its face, which covers vertex snapping, and its greatest change in depth.
_CLEARANCE, _MAX_LIFT = 1 / 8, 64


@dataclass(frozen=True, eq=False)
class BillboardProgram:
    """A compute program that offsets each quad vertex in screen space, at the depth of its anchor vertex."""

    camera: CameraUniforms
    vertices: Any
    vertex_range: Array  # the first instance's base vertex, and the vertex count per instance
    anchors: Any
    offsets: Any
    opposites: Any = None
    depth_bias: float | None = None
    supports: Any = None  # (instances · C, 6) the vertices of two faces that a quad vertex's line lies on, or −1
    anchor_count: Any = None  # C, with `supports`

    def __call__(self, instance: Array, index: Array) -> list[Array]:
        projection = self.camera.projection
        base_vertex = self.vertex_range[:1] + instance * self.vertex_range[1:]
        anchors = take(self.anchors, index) + base_vertex
        anchor, opposite = take(self.vertices, anchors[..., :1]), take(self.vertices, anchors[..., 1:])

        def project_vertex(vertex: Array) -> tuple[Array, Array]:
            offset = vertex[..., :3] - projection.eye
            w = 1 if self.camera.orthographic else dot(offset, projection.forward)
            return vector(dot(offset, projection.x_row), dot(offset, projection.y_row)), w

        (start, w), (end, end_w) = project_vertex(anchor), project_vertex(opposite)
        direction = end * w - start * end_w  # also valid for an endpoint behind the camera
        direction = direction / np.max(np.abs(direction), axis=-1, keepdims=True)
        tangent = np.where(np.isfinite(length(direction)), direction / length(direction), vector(1, 0))
        offsets = take(self.offsets, index)
        across = vector(-tangent[..., 1:], tangent[..., :1])
        pixels = tangent * offsets[..., :1] + across * offsets[..., 1:]
        if self.opposites is not None:
            first, second = np.split(take(self.opposites, index) + base_vertex, 2, axis=-1)
            projected = (project_vertex(take(self.vertices, vertex)) for vertex in (first, second))
            side, other_side = (np.sign(dot(point * w - start * point_w, across)) for point, point_w in projected)
            # A grazing face would hide the inner half of a silhouette, and a quad without area is culled.
            outer_pixels = pixels - across * np.abs(offsets[..., 1:]) * np.sign(side + other_side)
            pixels = np.where(first == second, pixels, np.where(side * other_side < 0, 0, outer_pixels))
        if not self.camera.orthographic:  # an endpoint behind the camera would twist the quad, so clip it at w = 0
            t = np.where((w <= 0) & (end_w > 0), w / (w - end_w) + 1e-5, 0)
            anchor, w = np.where(t > 0, lerp(anchor, opposite, t), anchor), lerp(w, end_w, t)
        position = anchor[..., :3] + self.camera.unproject_offset(pixels) * w
        if self.depth_bias is not None:
            ray = projection.forward if self.camera.orthographic else (position - projection.eye) / w
            bias = self.depth_bias * length(self.camera.unproject_offset(vector(1, 0))) * w
            near_distance = dot(position - projection.eye, projection.forward) - projection.near
            bias = np.minimum(bias, near_distance / 2)
            position = position - ray * np.maximum(bias, 0)
        if self.supports is not None:
            faces = take(self.supports, instance * self.anchor_count + index)
            ray = projection.forward if self.camera.orthographic else (position - projection.eye) / w
            pixel_size = length(self.camera.unproject_offset(vector(1, 0))) * w
            lifts = (
                self._compute_lift(face, position, anchor[..., :3], ray, pixel_size)
                for face in np.split(faces, 2, axis=-1)
            )
            near_distance = dot(position - projection.eye, projection.forward) - projection.near
            lift = np.fmax(*lifts)
            max_lift = np.minimum(_MAX_LIFT * pixel_size, near_distance / 2)
            lift = np.minimum(lift, max_lift)
            position = np.where((faces[..., :1] >= 0) & (lift > 0), position - ray * lift, position)
        return [vector(position, anchor[..., 3:])]

    def _compute_lift(self, face: Array, position: Array, anchor: Array, ray: Array, pixel_size: Array) -> Array:
        """The depth by which a quad vertex must approach the camera to clear the plane of `face`."""
        a, b, c = (take(self.vertices, face[..., index : index + 1])[..., :3] for index in range(3))
        normal = cross(b - a, c - a)
        normal = normalize(normal / np.max(np.abs(normal), axis=-1, keepdims=True))
        clearance = _CLEARANCE * pixel_size + 2.0**-20 * dot(np.abs(normal), np.abs(a))
        return np.maximum(dot(position - anchor, normal) / dot(ray, normal), 0) + clearance / np.abs(dot(ray, normal))
