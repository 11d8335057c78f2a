"""The stages that give pyrender's image. They are ordinary plugins, on public names."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import ndotl
from ndotl.shading import Array, ddx, ddy, dot, interpolate, lerp, normalize, saturate, srgb_to_linear, vector

DIELECTRIC_REFLECTANCE = MIN_ROUGHNESS = 0.04
MIN_COSINE = 0.001  # so a light behind a surface still adds a little
DISPLAY_GAMMA = 2.2


@dataclass(frozen=True)
class PyrenderShading(ndotl.Program):
    """Cook–Torrance with GGX and Karis's Schlick–Smith term, encoded with a power of 2.2 before it is blended.

    The textures and the base colour are `material.properties`. `surface.albedo` is the vertex colour.
    """

    is_lit: bool = True
    shows_alpha: bool = False  # writes alpha as a grey level

    def shade_fragment(self, surface: ndotl.SurfacePoint, inputs: Any) -> Array:
        base, texel = ndotl.get_uniforms().properties["base_color"], _sample_texture(surface, "baseColorTexture")
        alpha = saturate(base[..., 3:] * texel[..., 3:] * surface.alpha)
        if self.shows_alpha:
            return vector(alpha, alpha, alpha, alpha)
        if not self.is_lit:
            return vector(saturate(base[..., :3] * texel[..., :3] * surface.albedo), alpha)
        radiance = _compute_radiance(surface, inputs, base[..., :3] * _decode_texel(texel, "baseColorTexture"))
        return vector(saturate(radiance * surface.albedo) ** (1 / DISPLAY_GAMMA), alpha)


def _compute_radiance(surface: ndotl.SurfacePoint, inputs: Any, base_color: Array) -> Array:
    packed = _sample_texture(surface, "metallicRoughnessTexture")
    roughness = np.clip(inputs.material.roughness * packed[..., :1], MIN_ROUGHNESS, 1)
    metallic = inputs.material.metallic * packed[..., 1:2]
    diffuse = base_color * ((1 - DIELECTRIC_REFLECTANCE) * (1 - metallic) / np.pi)
    reflectance = lerp(DIELECTRIC_REFLECTANCE, base_color, metallic)
    view = normalize(ndotl.get_uniforms().camera_position - surface.position)  # even if orthographic
    normal = _compute_normal(surface, view)
    n_dot_v = np.clip(np.abs(dot(normal, view)), MIN_COSINE, 1)
    alpha_squared, k = roughness**4, (roughness + 1) ** 2 / 8

    def reflect_light(light: ndotl.Light) -> Array:
        half = normalize(light.direction + view)
        n_dot_l, n_dot_h = np.clip(dot(normal, light.direction), MIN_COSINE, 1), saturate(dot(normal, half))
        fresnel = lerp(reflectance, 1, saturate(1 - dot(view, half)) ** 5)
        cosines, slope_term = n_dot_l * n_dot_v, n_dot_h**2 * (alpha_squared - 1) + 1
        # D·G / (4·N·L·N·V), with a single division
        denominator = np.pi * slope_term**2 * lerp(k, 1, n_dot_l) * lerp(k, 1, n_dot_v) * (4 * cosines + 0.001)
        return light.radiance * n_dot_l * lerp(diffuse, alpha_squared * cosines / denominator, fresnel)

    reflected = inputs.sum_lights(reflect_light) + base_color * inputs.environment.diffuse(normal)
    emission = _decode_texel(_sample_texture(surface, "emissiveTexture"), "emissiveTexture")
    # pyrender applies the emissive factor twice.
    return reflected * _sample_texture(surface, "occlusionTexture")[..., :1] + emission * inputs.material.emission**2


def _compute_normal(surface: ndotl.SurfacePoint, view: Array) -> Array:
    properties = ndotl.get_uniforms().properties
    if "faces_camera" in properties:
        return view
    normal = surface.normal * surface.facing  # a back face keeps the front's
    if "normalTexture" not in properties:
        return normal
    uv_dx, uv_dy = surface.uv_dx, surface.uv_dy
    determinant = uv_dx[..., :1] * uv_dy[..., 1:] - uv_dy[..., :1] * uv_dx[..., 1:]
    along_u = (ddx(surface.position) * uv_dy[..., 1:] - ddy(surface.position) * uv_dx[..., 1:]) / determinant
    tangent = normalize(along_u - normal * dot(normal, along_u))
    bump = 2 * _sample_texture(surface, "normalTexture") - 1
    return normalize(tangent * bump[..., :1] + np.cross(normal, tangent) * bump[..., 1:2] + normal * bump[..., 2:3])


def _sample_texture(surface: ndotl.SurfacePoint, name: str) -> Array:
    properties = ndotl.get_uniforms().properties
    return surface.sample_map(properties[name]) if name in properties else np.ones(4, np.float32)


def _decode_texel(texel: Array, name: str) -> Array:
    """pyrender filters before it decodes."""
    return srgb_to_linear(texel[..., :3]) if name in ndotl.get_uniforms().properties else texel[..., :3]


@dataclass(frozen=True)
class VertexColors(ndotl.Surface):
    """Leaves the material to the program."""

    def describe(self, surface: ndotl.SurfacePoint, material: ndotl.Material) -> ndotl.SurfacePoint:
        return surface


@dataclass(frozen=True)
class ExtrapolatedNormals(ndotl.Interpolation):
    """Where a pixel's centre is outside its triangle, OpenGL does not clamp the weights."""

    def normal(self, fragment: ndotl.Fragment, weights: Array) -> Array:
        return normalize(interpolate(fragment.normals, fragment.weights))


@dataclass(frozen=True)
class UnboundedInverseSquare(ndotl.Attenuation):
    def factor(self, distance: Array, range: Array) -> Array:
        return 1 / np.maximum(distance**2, 1e-30)


@dataclass(frozen=True)
class SquaredCone(ndotl.Cone):
    """The falloff of glTF's `KHR_lights_punctual`."""

    def factor(self, cos_angle: Array, cos_inner: Array, cos_outer: Array) -> Array:
        return saturate((cos_angle - cos_outer) / np.maximum(cos_inner - cos_outer, 0.001)) ** 2


@dataclass(frozen=True)
class OpenGLRaster(ndotl.Raster):
    """Lines are one pixel wide, and end at their vertices."""

    point_size: float = 1.0

    def assemble(self, mesh: ndotl.Mesh) -> ndotl.Assembly:
        assembly = ndotl.Assembly.of(mesh, mesh.triangles, mesh.lines, mesh.points, width=1, size=self.point_size)
        offsets = assembly.offsets.copy()
        offsets[: 4 * len(mesh.lines), 0] = 0
        return replace(assembly, offsets=offsets)
