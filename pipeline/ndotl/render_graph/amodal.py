"""Rasterizes each object alone, with no shading, in its own box on the screen."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from ndotl import limits
from ndotl.programs.aov import AovTarget
from ndotl.programs.triangle import GeometryBuffers
from ndotl.raster.projection import SUBPIXELS, to_clip
from ndotl.render_graph.annotations import CroppedMask, ObjectAnnotation
from ndotl.render_graph.distortion import DistortionMap, LensFace, get_distortion_map
from ndotl.render_graph.draw_layout import DrawLayout
from ndotl.render_graph.draw_lists import build_silhouette_draw_list
from ndotl.render_graph.frame_context import FrameContext
from ndotl.render_graph.geometry_passes import AovPass
from ndotl.render_graph.interfaces import Backend, CompiledRenderPass
from ndotl.scene.caches import IdentityMemoizer
from ndotl.stages.channels import Channel

_BOX_CORNERS = np.array(list(product((0, 1), repeat=3)))
_BOX_PADDING = 1  # pixels, for vertex snapping and lens jitter
_EMPTY_MASK = CroppedMask(0, 0, np.zeros((0, 0), bool))


class _InstanceIndex(Channel):
    dtype = np.int32
    clear_value = -1

    def evaluate(self, inputs: Any) -> Any:
        return inputs.instance


_CHANNELS = (_InstanceIndex(),)
_TARGET = AovTarget(_CHANNELS)

type _ObjectPass = Callable[..., list[Any]]


class AmodalPass:
    def __init__(self, backend: Backend) -> None:
        self._backend, self._instance_pass = backend, AovPass(backend)
        self._get_object_passes = IdentityMemoizer(self._build_object_passes)

    def annotate_objects(self, contexts: Iterable[FrameContext], object_ids: list[int]) -> list[ObjectAnnotation]:
        """`contexts` has one item for the frame, or for each face of its lens."""
        owner_grids, face_masks = [], []
        for index, context in enumerate(contexts):
            view, lens = context.view, get_distortion_map(context.view)
            (instances,) = self._instance_pass.execute(_CHANNELS, context)
            owner_grids.append(np.append(context.scene.instances.objects, np.int32(-1)).take(instances))
            face_masks.append(self._rasterize_objects(context, lens.faces[index] if lens else None))
        owners = (lens.gather_pixels(owner_grids, -1) if lens else owner_grids[0])[..., 0]
        annotations, size = [], (view.width, view.height)
        for index, object_id in enumerate(object_ids):
            masks = [each.get(index, _EMPTY_MASK) for each in face_masks]
            amodal = _gather_faces(lens, masks, owners == index) if lens else masks[0]
            window = amodal.slice_frame(size)
            visible = CroppedMask(max(amodal.left, 0), max(amodal.top, 0), owners[window.in_frame] == index)
            amodal.pixels[window.in_mask] |= visible.pixels  # a cropped camera may round a vertex differently
            annotations.append(ObjectAnnotation(object_id, size, visible, amodal))
        return annotations

    def _rasterize_objects(self, context: FrameContext, face: LensFace | None) -> dict[int, CroppedMask]:
        """By the object's index."""
        geometry, threshold = context.geometry, context.scene.output.alpha_threshold
        layout, objects = geometry.layout, context.scene.instances.objects
        get_pass = self._get_object_passes(layout, geometry.buffers, objects, alpha_threshold=threshold)
        size = np.array(context.size)
        margin = 0 if face else np.minimum(size, (limits.IMAGE_SIDE - size) // 2)
        boxes = np.clip(_compute_screen_boxes(context), -margin, size + margin).astype(int)
        face = face or LensFace(context.view._asdict(), None, 0, None)
        masks = {}
        for index in np.flatnonzero((boxes[:, 1] > boxes[:, 0]).all(axis=1)).tolist():
            (left, top), (right, bottom) = boxes[index].tolist()
            crop = _crop_face(face, left, top, right, bottom)
            camera = crop.build_camera(context.view, context.scene.time, layout.needs_wide_planes)
            (instances,) = get_pass(index)(camera, crop.size)
            masks[index] = CroppedMask(left, top, instances[..., 0] >= 0)
        return masks

    def _build_object_passes(
        self, layout: DrawLayout, buffers: GeometryBuffers, objects: Any, alpha_threshold: float
    ) -> Callable[[int], _ObjectPass]:
        draw_list = build_silhouette_draw_list(layout, buffers, _CHANNELS, alpha_threshold)
        starts = layout.triangle_starts
        ranges = np.stack([starts[:-1], starts[1:], np.zeros_like(starts[1:])], axis=1).astype(np.int32)
        owners = np.where(draw_list.draws[:, 0] >= 0, objects[layout.instances], -1)

        @cache
        def compile_object_pass(index: int) -> _ObjectPass:
            object_list = replace(draw_list, ranges=ranges[owners == index])
            render_pass: CompiledRenderPass = self._backend.compile_render_pass(object_list, _TARGET, 1)
            return lambda camera, size: render_pass(camera, size, draw_list.no_lighting)

        return compile_object_pass


@np.errstate(all="ignore")
def _compute_screen_boxes(context: FrameContext) -> Any:
    """(O, 2, 2) each object's first pixel and end on the grid. They are infinite where no bound is known."""
    geometry, projection = context.geometry, context.camera.projection
    layout = geometry.layout
    corners = geometry.boxes[:, _BOX_CORNERS, range(3)].astype(float)
    x, y, depth = to_clip(projection, np.moveaxis(corners, -1, 0))
    divisor = np.ones_like(depth) if context.camera.orthographic else depth
    pixels = (np.stack([x, y], axis=-1) / divisor[..., None] + projection.principal_point) / SUBPIXELS
    low, high = np.floor(pixels.min(axis=1)) - _BOX_PADDING, np.ceil(pixels.max(axis=1)) + _BOX_PADDING
    # The quads of lines and points extend past their draw's box.
    has_billboards = np.array([key.vertex_format.has_billboards for key in layout.batch_keys], bool)
    is_unbounded = (divisor <= 0).any(axis=1) | has_billboards[layout.batch_key_indices]
    low[is_unbounded], high[is_unbounded] = -np.inf, np.inf
    is_drawn = layout.is_primary & (divisor > 0).any(axis=1)
    owners = geometry.instances.objects[layout.instances[is_drawn]]
    boxes = np.tile([[np.inf], [-np.inf]], (len(context.scene.prototypes), 1, 2))
    np.fmin.at(boxes[:, 0], owners, low[is_drawn])
    np.fmax.at(boxes[:, 1], owners, high[is_drawn])
    return boxes


def _crop_face(face: LensFace, left: int, top: int, right: int, bottom: int) -> LensFace:
    pinhole, jitter = face.pinhole, face.jitter
    if jitter is not None:
        jitter = np.ascontiguousarray(jitter.reshape(-1, pinhole["width"], 2)[top:bottom, left:right]).reshape(-1, 2)
    window = {"cx": pinhole["cx"] - left, "cy": pinhole["cy"] - top, "width": right - left, "height": bottom - top}
    return replace(face, pinhole=pinhole | window, jitter=jitter)


def _gather_faces(lens: DistortionMap, masks: list[CroppedMask], visible: Any) -> CroppedMask:
    grids = [mask.paste_into_frame(face.size)[..., None] for mask, face in zip(masks, lens.faces, strict=True)]
    pixels = lens.gather_pixels(grids, False)[..., 0] | visible
    if (box := CroppedMask(0, 0, pixels).box) is None:
        return _EMPTY_MASK
    left, top, width, height = box
    return CroppedMask(left, top, pixels[top : top + height, left : left + width].copy())
