"""Binds textures for a shader, with the camera's depth and normals in Unity's encodings."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

import ndotl
from ndotl.shading import Array, vector
from ndotl_plugins.shaderlab.runtime.camera import convert_to_device_depth

_STEREOGRAPHIC_SCALE = 1.7777


@dataclass(frozen=True, eq=False)
class ProceduralTexture:
    """A `TextureBinding`. `compute_texel` takes the coordinates, and the mip level if the shader gives one."""

    compute_texel: Callable[[Array, Array | None], Array]
    size: Array = field(default_factory=lambda: vector(1, 1))
    holds_comparisons: bool = False  # a shadow mask, which `SampleCmp` returns as it is

    def sample(self, coordinates: Array, dx: Array | None = None, dy: Array | None = None) -> Array:
        return self.compute_texel(coordinates, None)

    def sample_level(self, coordinates: Array, level: Array) -> Array:
        return self.compute_texel(coordinates, level)


@dataclass(frozen=True, eq=False)
class ImageTexture:
    """A `TextureBinding` for an `ndotl.Texture` or `ndotl.CubeMap`, or for the sampler that a kernel has for one."""

    source: Any

    @property
    def size(self) -> Array:
        sampler = self.source.to_kernel_input() if hasattr(self.source, "to_kernel_input") else self.source
        return np.broadcast_to(sampler.size, 2).astype(np.float32)

    def sample(self, coordinates: Array, dx: Array | None = None, dy: Array | None = None) -> Array:
        return self.source.sample(coordinates, dx, dy)

    def sample_level(self, coordinates: Array, level: Array) -> Array:
        return self.source.sample_level(coordinates, level)


def bind_texture(source: Any) -> ProceduralTexture | ImageTexture:
    """For a texture, a cube map, a render target or one RGBA."""
    if isinstance(source, ndotl.RenderTexture):
        return ProceduralTexture(lambda uv, level: source.sample(uv), source.size)
    return ImageTexture(source) if hasattr(source, "sample") else ProceduralTexture(lambda uv, level: source)


def bind_depth_texture(depth: ndotl.RenderTexture) -> ProceduralTexture:
    """`_CameraDepthTexture`, which has the far plane's 0 where nothing is drawn."""

    def compute_texel(uv: Array, level: Array | None) -> Array:
        distance = depth.sample(uv)
        device_depth = convert_to_device_depth(ndotl.get_uniforms(), distance)
        return vector(np.where(distance == 0, np.float32(0), device_depth), 0, 0, 1)

    return ProceduralTexture(compute_texel, depth.size)


def bind_depth_normals_texture(depth: ndotl.RenderTexture, normals: ndotl.RenderTexture) -> ProceduralTexture:
    """`_CameraDepthNormalsTexture`: a stereographic view-space normal, then depth over `far` in two base-255 digits."""

    def compute_texel(uv: Array, level: Array | None) -> Array:
        uniforms, distance = ndotl.get_uniforms(), depth.sample(uv)
        normal, scaled_depth = uniforms.to_view_direction(normals.sample(uv)), distance / uniforms.far * 255
        projected = normal[..., :2] / np.maximum(normal[..., 2:] + 1, 1e-6)
        coarse = np.floor(scaled_depth)
        texel = vector(projected * (0.5 / _STEREOGRAPHIC_SCALE) + 0.5, coarse / 255, scaled_depth - coarse)
        return np.where(distance == 0, vector(0.5, 0.5, 1, 1), texel)

    return ProceduralTexture(compute_texel, depth.size)


def bind_normals_texture(normals: ndotl.RenderTexture) -> ProceduralTexture:
    """URP's `_CameraNormalsTexture`, in world space."""
    return ProceduralTexture(lambda uv, level: vector(normals.sample(uv), 0), normals.size)
