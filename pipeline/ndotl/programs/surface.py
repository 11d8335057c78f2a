"""Interpolates a triangle's vertex values to the surface point that is lit."""

from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from functools import cache, cached_property, partial

import numpy as np

from ndotl.assets.material import Map, Material
from ndotl.ir import Array, mark_per_primitive, take
from ndotl.programs.triangle import CLIP_SCALE, Hit, VertexFormat, VertexValues
from ndotl.programs.vertex import unpack_transform
from ndotl.raster.coverage import BILLBOARD, TAG_BITS
from ndotl.scene.scene import ShaderPass
from ndotl.shading import cross, dot, interpolate, normalize, vector
from ndotl.stages.calls import StageError, call_stage, evaluate_stage, format_stage_location
from ndotl.stages.extension_values import add_extension_values
from ndotl.stages.uniforms import get_uniforms
from ndotl.stages.values import Fragment, SurfacePoint, Transform

_BUILT_IN_VARYINGS = "color", "tangent", "uv1", CLIP_SCALE


class SurfaceInteraction:
    """One fragment's surface as a pass's interpolation and surface stages see it."""

    def __init__(self, hit: Hit, stages: ShaderPass, material: Material, vertex_format: VertexFormat) -> None:
        self.hit, self.stages, self.material, self.vertex_format = hit, stages, material, vertex_format
        self.triangle = hit.triangle
        self.weights = self._compute_weights(hit.fragment)

    @cached_property
    def interpolated_point(self) -> SurfacePoint:
        """The point at the pixel, before the surface stage."""
        mix = partial(interpolate, weights=self.weights)
        return self._build_surface_point(self.weights, mix, lambda: normalize(-self.hit.direction))

    @cached_property
    def surface(self) -> SurfacePoint:
        return self._run_surface_stage(self.interpolated_point, self.material)

    @cached_property
    def shading_points(self) -> list[SurfacePoint]:
        """Where lighting runs: at the pixel, or at the three vertices, without the material's maps."""
        if not self.stages.interpolation.per_vertex:
            return [self.surface]
        maps = {item.name: None for item in fields(Material) if isinstance(getattr(self.material, item.name), Map)}
        untextured = replace(self.material, **maps)  # type: ignore[arg-type]
        return [self._run_surface_stage(self.build_vertex_point(index), untextured) for index in range(3)]

    def evaluate_at_shading_points(self, light: Callable[[SurfacePoint], Array]) -> Array:
        """The concatenated RGB of the shading points."""
        return vector(*(light(point) for point in self.shading_points))

    def interpolate_lighting(self, colors: Array) -> Array:
        """The fragment's RGB, from that of the shading points."""
        if not self.stages.interpolation.per_vertex:
            return colors
        color = self._interpolate_vertex_lighting(colors)
        return color if self.material.texture is None else color * self._texture_color

    def evaluate_per_vertex(self, light: Callable[[SurfacePoint], Array]) -> Array:
        """Evaluates `light` at the vertices and interpolates it, whatever the pass's shading rate."""
        colors = [light(self.build_vertex_point(index)) for index in range(3)]
        return self._interpolate_vertex_lighting(vector(*colors))

    def _interpolate_vertex_lighting(self, colors: Array) -> Array:
        return self.interpolate_colors(np.split(mark_per_primitive(colors), 3, axis=-1))

    def interpolate_colors(self, colors: list[Array] | VertexValues) -> Array:
        """Vertex colours at the pixel's centre, or at the centroid where that would extrapolate them."""
        weights = self.weights
        if self.hit.centroid_offset is not None:
            weights = np.where(np.all(weights >= 0, axis=-1, keepdims=True), weights, self.centroid_weights)
        return interpolate(colors, weights)

    @cached_property
    def centroid_weights(self) -> Array:
        if self.hit.centroid_offset is None:
            return self.weights
        return self._compute_weights(self.hit.centroid_hit.fragment)

    @cached_property
    def _clamped_weights(self) -> Array:
        """Of a point on the triangle. An extrapolated normal may point anywhere, and would make silhouettes sparkle."""
        if self.hit.centroid_offset is None:
            return self.weights
        weights = np.maximum(self.weights, 0)
        return weights * (1 / np.sum(weights, axis=-1, keepdims=True))

    @cached_property
    def _texture_color(self) -> Array:
        assert self.material.texture is not None
        return self.interpolated_point.sample_map(self.material.texture)[..., :3]

    @cached_property
    def _weight_derivatives(self) -> list[Array]:
        """The weights' derivatives in screen x and y."""
        weights = self._compute_weights(self.hit.unclamped_fragment)
        return [self._compute_weights(neighbour.unclamped_fragment) - weights for neighbour in self.hit.neighbours]

    def _compute_weights(self, fragment: Fragment) -> Array:
        if CLIP_SCALE in self.vertex_format:
            scaled = fragment.weights * vector(*self.triangle.fetch_varying(self.vertex_format, CLIP_SCALE))
            fragment = fragment.replace(weights=scaled / np.sum(scaled, axis=-1, keepdims=True))
        return evaluate_stage(self.stages.interpolation, "weights", fragment.weights, 3, fragment)

    def _run_surface_stage(self, point: SurfacePoint, material: Material) -> SurfacePoint:
        result = call_stage(self.stages.surface, "describe", point, material)
        if not isinstance(result, SurfacePoint):
            location = format_stage_location(self.stages.surface, "describe")
            raise StageError(f"{location}: must return `surface.replace(...)`, got {type(result).__name__}")
        return result

    def build_vertex_point(self, index: int) -> SurfacePoint:
        camera, position = self.hit.camera, self.triangle.positions[index]
        weights = np.broadcast_to(np.eye(3, dtype=np.float32)[index], self.weights.shape)
        to_eye = -self.hit.direction if camera.orthographic else camera.projection.eye - position
        return self._build_surface_point(weights, lambda values: values[index], lambda: normalize(to_eye))

    def _build_surface_point(
        self, weights: Array, mix: Callable[[VertexValues], Array], view: Callable[[], Array]
    ) -> SurfacePoint:
        triangle, material, vertex_format = self.triangle, self.material, self.vertex_format
        fetch = partial(triangle.fetch_varying, vertex_format)
        projection = self.hit.camera.projection

        def face_forward(direction: Array) -> Array:
            return direction if self.stages.raster.cull == "back" else direction * self.hit.facing

        def orient(direction: Array) -> Array:
            """A line or point has no winding, so its normal alone decides which side is visible."""
            if self.stages.raster.cull == "back" or not vertex_format.has_billboards:
                return face_forward(direction)
            is_reversed = ((triangle.tag & BILLBOARD) != 0) & (dot(get_normal(), view()) < 0)
            return np.where(is_reversed, -direction, face_forward(direction))

        @cache
        def get_normal() -> Array:
            inside = self._clamped_weights if weights is self.weights else weights
            return evaluate_stage(self.stages.interpolation, "normal", self.weights, 3, self.hit.fragment, inside)

        @cache
        def get_tangents() -> tuple[Array, Array]:
            if "tangent" in vertex_format:
                return _build_tangent_frame(get_normal(), mix(fetch("tangent")))
            return _build_tangent_frame(get_normal(), self._compute_face_tangent(get_normal()))

        @cache
        def get_color() -> Array:
            if "color" not in vertex_format:
                return material.color
            colors = fetch("color")
            return material.color * (self.interpolate_colors(colors) if weights is self.weights else mix(colors))

        def bind_uv_set(name: str, get_values: Callable[[], VertexValues]) -> dict[str, Callable[[], Array]]:
            def differentiate(axis: int) -> Array:
                first, second, third = get_values()
                step = self._weight_derivatives[axis]
                return (second - first) * step[..., 1:2] + (third - first) * step[..., 2:3]

            derivatives = {f"{name}_dx": partial(differentiate, 0), f"{name}_dy": partial(differentiate, 1)}
            return {name: lambda: mix(get_values())} | derivatives

        position = mix(triangle.positions)
        if CLIP_SCALE in vertex_format and weights is self.weights:
            position = interpolate(triangle.positions, self.hit.fragment.weights)
        uniforms = get_uniforms()
        point = SurfacePoint(
            pixel=self.hit.pixel,
            position=position,
            normal=lambda: orient(get_normal()),
            face_normal=lambda: face_forward(triangle.face_normal),
            tangent=lambda: orient(get_tangents()[0]),
            bitangent=lambda: orient(get_tangents()[1]),
            view=view,
            depth=lambda: dot(position - projection.eye, projection.forward),
            **bind_uv_set("uv", lambda: triangle.uvs),
            **bind_uv_set("uv1", lambda: fetch("uv1") if "uv1" in vertex_format else triangle.uvs),
            albedo=lambda: get_color()[..., :3],
            alpha=lambda: get_color()[..., 3:],
            specular=material.specular,
            shininess=material.shininess,
            emission=material.emission,
            metallic=material.metallic,
            roughness=material.roughness,
            occlusion=1.0,
            facing=lambda: self.hit.facing,
            time=lambda: uniforms.time,
        )
        point = add_extension_values(point, material, self._compute_model_scale)

        def load_varyings(names: Iterable[str]) -> dict[str, Callable[[], Array]]:
            return {name: lambda name=name: mix(fetch(name)) for name in names}  # type: ignore[misc]

        custom = [name for name, _ in vertex_format.varyings if name not in _BUILT_IN_VARYINGS]
        point = point.with_defaults(load_varyings(custom)) if custom else point
        return point.with_defaults(load_varyings(set(vertex_format.optional).difference(dir(point))), hidden=True)

    def _compute_model_scale(self) -> Array:
        """The geometric mean of the model matrix's three scale factors."""
        x, y, z = map(self.get_model().direction, np.eye(3, dtype=np.float32))
        return np.abs(dot(x, cross(y, z))) ** (1 / 3)

    def get_model(self) -> Transform:
        row = take(self.triangle.buffers.transforms, self.triangle.tag >> TAG_BITS)
        return unpack_transform(row, lambda: row[..., 22:23])

    def _compute_face_tangent(self, normal: Array) -> Array:
        """For a mesh without tangents: ∂position/∂u on this triangle, or an arbitrary tangent if it has no UVs."""
        first, second = self.triangle.edges
        uvs = self.triangle.uvs
        a, b = uvs[1] - uvs[0], uvs[2] - uvs[0]
        uv_winding = np.sign(a[..., :1] * b[..., 1:] - a[..., 1:] * b[..., :1])
        dp_du = (first * b[..., 1:] - second * a[..., 1:]) * uv_winding
        dp_dv = (second * a[..., :1] - first * b[..., :1]) * uv_winding
        arbitrary = np.where(np.abs(normal[..., 1:2]) < 0.999, cross(vector(0, 1, 0), normal), vector(1, 0, 0))
        sign = 1 - 2 * (dot(cross(normal, dp_du), dp_dv) < 0).astype(np.float32)
        return vector(np.where(uv_winding == 0, arbitrary, normalize(dp_du)), sign)


class ModifiedInteraction(SurfaceInteraction):
    """Lights the surface that a program made, at the pixel, whatever the pass's shading rate."""

    def __init__(self, original: SurfaceInteraction, surface: SurfacePoint) -> None:
        vars(self).update(vars(original))
        self.surface, self.shading_points = surface, [surface]

    def interpolate_lighting(self, colors: Array) -> Array:
        return colors


def _build_tangent_frame(normal: Array, tangent: Array) -> tuple[Array, Array]:
    orthogonal = normalize(tangent[..., :3] - normal * dot(normal, tangent[..., :3]))
    return orthogonal, cross(normal, orthogonal) * np.copysign(np.float32(1), tangent[..., 3:])
