"""What rays can hit in a frame. Each part is built when a shader first needs it, and kept while it is valid."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from ndotl.errors import Error
from ndotl.ir.callables import CallableShader, Signature
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.triangle import GeometryBuffers
from ndotl.raster.coverage import BILLBOARD
from ndotl.render_graph.draw_layout import BatchKey, DrawLayout
from ndotl.render_graph.frame_context import FrameContext
from ndotl.render_graph.scene_geometry import SceneGeometry
from ndotl.scene.caches import IdentityMemoizer
from ndotl.scene.scene import ShaderPass
lazy from ndotl.bvh.refit import HierarchyCache
lazy from ndotl.bvh.traversal import create_traversal_shader
lazy from ndotl.programs import ray_queries
lazy from ndotl.shading import rays

type Shaders = Sequence[CallableShader]


class RaySceneCache:
    def __init__(self) -> None:
        self.get_traversal = IdentityMemoizer(
            partial(_build_traversal, cache(lambda: HierarchyCache()))
        )  # a lazy import
        self.get_query_shaders = IdentityMemoizer(_build_query_shaders)


class RayScene(NamedTuple):
    """Implements `ShaderLibrary`."""

    cache: RaySceneCache
    context: FrameContext

    @property
    def frame_uniforms(self) -> CameraUniforms:
        return self.context.camera

    def get_shaders(self, signature: Signature) -> Shaders:
        geometry = self.context.geometry
        if signature == rays.TRAVERSE:
            return self.cache.get_traversal(geometry)
        return self.cache.get_query_shaders(geometry.layout, geometry.buffers)[signature]


class UnbuiltRayScene:
    """The `ShaderLibrary` of vertex stages."""

    frame_uniforms = None

    def get_shaders(self, signature: Signature) -> Shaders:
        raise Error("a vertex stage cannot cast rays, because they are traced against its output")


def disable_culling(stages: ShaderPass) -> ShaderPass:
    """A ray may hit a back face, whose normals must then be flipped."""
    return stages.replace_stages(raster=replace(stages.raster, cull="none"))


def _classify_draw(key: BatchKey) -> int:
    """The bits of its triangles' tags."""
    group = key.pass_group
    is_visible = group.is_primary and not group.is_shadow_only
    is_translucent = key.may_discard or key.material.transmits_light
    visible_bit = rays.CUT_OUT if key.may_discard else rays.SOLID
    caster_bit = rays.TRANSLUCENT_CASTER if is_translucent else rays.OPAQUE_CASTER
    return visible_bit * is_visible | caster_bit * key.is_shadow_caster


def _build_traversal(get_cache: Callable[[], HierarchyCache], geometry: SceneGeometry) -> Shaders:
    layout, buffers = geometry.layout, geometry.buffers
    draw_bits = np.array(list(map(_classify_draw, layout.batch_keys)), np.int32)[layout.batch_key_indices]
    bits = np.repeat(draw_bits, np.diff(layout.triangle_starts))
    tags = np.arange(len(bits), dtype=np.int32) << rays.TAG_SHIFT | bits
    tags = tags[(bits != 0) & (buffers.triangles[: len(bits), 3] & BILLBOARD == 0)]
    hierarchy = get_cache().update_hierarchy(buffers.vertices, buffers.triangles, tags, rays.TAG_SHIFT)
    return [create_traversal_shader(hierarchy)]


def _build_query_shaders(layout: DrawLayout, buffers: GeometryBuffers) -> dict[Signature, Shaders]:
    """A signature that no triangle needs has no shaders, so none is compiled."""

    @cache
    def build_program(group: Any, vertex_format: Any) -> Any:
        return ray_queries.OpacityProgram((disable_culling(group.state),), vertex_format, 1)

    bits = np.array(list(map(_classify_draw, layout.batch_keys)), int)
    has_shader = bits & (rays.CUT_OUT | rays.TRANSLUCENT_CASTER) != 0
    shader_indices = (np.cumsum(has_shader, dtype=np.int32) - 1)[layout.batch_key_indices, None]
    table = (ray_queries.HitShaderTable(buffers.triangles, shader_indices),)
    return {
        rays.DESCRIBE_HIT: [CallableShader(ray_queries.describe_hit, (buffers,))],
        rays.SKIP_CUT_OUTS: [CallableShader(ray_queries.skip_cut_outs, table)] if any(bits & rays.CUT_OUT) else [],
        rays.TRANSMIT: [CallableShader(ray_queries.accumulate_transmittance, table)] if any(has_shader) else [],
        ray_queries.OPACITY: [
            CallableShader(
                ray_queries.evaluate_opacity, (build_program(key.pass_group, key.vertex_format), key.material, buffers)
            )
            for key, is_needed in zip(layout.batch_keys, has_shader, strict=True)
            if is_needed
        ],
    }
