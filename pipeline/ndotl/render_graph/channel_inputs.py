"""Builds the `ChannelBindings` that a frame's data channels read."""

from collections.abc import Container, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ndotl.errors import Error
from ndotl.ir.callables import use_shader_library
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.channel_bindings import ChannelBindings, MotionUniforms
from ndotl.programs.lens_projection import LensProjection
from ndotl.render_graph.draw_layout import DrawLayout
from ndotl.render_graph.frame_context import FrameContext
from ndotl.render_graph.interfaces import Backend
from ndotl.render_graph.ray_scene import UnbuiltRayScene
from ndotl.render_graph.scene_geometry import GeometryCache
from ndotl.scene.animation import compute_pose
from ndotl.scene.caches import IdentityMemoizer
from ndotl.scene.prototypes import Prototype
from ndotl.scene.scene import Scene
from ndotl.scene.view import View

_NO_VARYINGS: frozenset[str] = frozenset()


class ChannelBinder:
    """Its result is the same object for as long as the tables are, so that a render pass does not bind it again."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._target_geometry = backend, GeometryCache(backend)
        self._get_labels = IdentityMemoizer(_build_label_table)
        self._get_part_transforms = IdentityMemoizer(_build_transform_table)
        self._get_motion = IdentityMemoizer(self._build_motion)
        self._get_bindings = IdentityMemoizer(ChannelBindings)

    def bind_inputs(self, reads: Container[str], context: FrameContext) -> ChannelBindings:
        scene, labels, transforms, motion = context.scene, None, None, None
        if "labels" in reads:
            labels = self._get_labels(scene.prototypes)
        if "object_position" in reads:
            transforms = self._get_part_transforms(scene.prototypes, time=scene.time if scene.instances.rest else 0)
        if "motion" in reads:
            motion = self._get_motion(scene, context.geometry.layout, context.view)
        return self._get_bindings(None, labels, transforms, motion)

    def _build_motion(self, scene: Scene, layout: DrawLayout, view: View) -> MotionUniforms:
        assert scene.build_flow_target is not None
        target = scene.build_flow_target()
        with use_shader_library(UnbuiltRayScene()):
            cache = self._target_geometry
            geometry = cache.get_current(target, _NO_VARYINGS) or cache.update(target, _NO_VARYINGS)
        _check_correspondence(layout, geometry.layout)
        target_view = target.view(geometry.extent)
        geometry = geometry.apply_camera(CameraUniforms.from_view(target_view, time=target.time), self._backend)
        lenses = LensProjection.from_view(view), LensProjection.from_view(target_view)
        period = np.array([2 * np.pi * view.fx], np.float32) if view.model == "equirectangular" else None
        buffers = replace(geometry.buffers, layer_spacing=0.0)
        return MotionUniforms(buffers, np.array(target_view.origin, np.float32), *lenses, period)


def _check_correspondence(layout: DrawLayout, target: DrawLayout) -> None:
    if np.array_equal(layout.triangle_starts, target.triangle_starts):
        return
    first, second = (f"{each.triangle_starts[-1]:,} in {len(each.instances):,} draws" for each in (layout, target))
    raise Error(
        f"optical flow needs the same objects and triangles in both states, but the frame has {first}, "
        f"and `flow_to` has {second}"
    )


def _build_label_table(prototypes: Sequence[Prototype]) -> Any:
    """It has a spare row, as kernels take no empty tables."""
    tables = [*(each.loaded_model.labels.ids for each in prototypes), np.zeros((1, 2), np.int32)]
    return np.ascontiguousarray(np.concatenate(tables))


def _build_transform_table(prototypes: Sequence[Prototype], time: float) -> Any:
    def get_matrices(prototype: Prototype) -> Any:
        model, clip = prototype.loaded_model, prototype.clip
        return compute_pose(model.rig, clip, time).part_matrices if model.rig and clip else model.matrices

    matrices = np.concatenate([*map(get_matrices, prototypes), np.eye(4)[None]])
    return matrices[:, :3].reshape(-1, 12).astype(np.float32)
