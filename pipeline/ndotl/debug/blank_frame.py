"""Finds why no object is visible in a frame."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ndotl.backends.numpy.triangle_setup import ScreenTriangles, set_up_triangles
from ndotl.debug import labels
from ndotl.debug.capture import FrameCapture
from ndotl.debug.conversions import format_short_number
from ndotl.debug.replay import replay_scene_pixel
from ndotl.raster.coverage import PixelBox, compute_doubled_area, get_max_sample_offset
from ndotl.raster.projection import SUBPIXELS, to_clip

_MAX_REPORTED_OBJECTS = 8
_MAX_PROBED_TRIANGLES = 16  # of each object


def diagnose_blank_frame(capture: FrameCapture) -> Iterator[tuple[str, str]]:
    """Yields a reason and a message for each of the first objects."""
    object_count, layout = len(capture.document.scene.objects), capture.geometry.layout
    if not object_count:
        yield "no_objects", "the scene has no objects: add some to scene.objects"
    object_indices = capture.scene.instances.objects[layout.instances]
    for index in range(min(object_count, _MAX_REPORTED_OBJECTS)):
        if len(draws := np.flatnonzero(object_indices == index)):
            reason, why = _diagnose_object(capture, draws)
            yield reason, f"{labels.describe_object(capture, layout.instances[draws[0]])['label']} {why}"
        else:
            yield "empty", f"object {index} has nothing to draw: no triangles, lines or points"


def _diagnose_object(capture: FrameCapture, draws: Any) -> tuple[str, str]:
    """From the first of the lens's faces whose frustum the object reaches."""
    for face_index in range(len(capture.face_passes)):
        capture.select_face(face_index)
        if (diagnosis := _diagnose_in_face(capture, draws, face_index))[0] != "out_of_view":
            return diagnosis
    if len(capture.face_passes) > 1:
        return (
            "out_of_view",
            f"is outside the lens's view, or its `near` and `far`: {_get_position_hint(capture, draws)}",
        )
    return diagnosis


def _diagnose_in_face(capture: FrameCapture, draws: Any, face_index: int) -> tuple[str, str]:
    color_pass, layout, buffers = capture.color_pass, capture.geometry.layout, capture.geometry.buffers
    passes = capture.scene.instances.material_instances[layout.instances[draws[0]]].passes
    if not any(any(stages.color_mask) for stages in passes):
        return "color_mask", "writes no colour: its `color_mask` is `none`"
    ranges = np.stack([layout.triangle_starts[draws], layout.triangle_starts[draws + 1], 0 * draws], axis=1)
    is_used = np.zeros(len(buffers.vertices), bool)
    is_used[np.concatenate([buffers.triangles[start:end, :3] for start, end, _ in ranges])] = True
    positions = buffers.vertices[is_used, :3]
    if not len(positions := positions[np.isfinite(positions).all(axis=1)]):
        return "not_finite", "has no vertex whose position is a finite number"
    if not np.ptp(positions, axis=0).any():
        return "too_small", "has no size: check its scale"
    if message := _find_frustum_miss(capture, positions, _get_position_hint(capture, draws)):
        return "out_of_view", message

    def set_up_batches(double_sided: bool) -> list[ScreenTriangles]:
        draw_list = replace(color_pass.draw_list, ranges=ranges, is_shadow_pass=double_sided)
        viewport = PixelBox(0, 0, *np.subtract(color_pass.size, 1))
        max_offset = get_max_sample_offset(color_pass.samples, capture.lens is not None)
        batches = set_up_triangles(draw_list, 0, color_pass.camera.projection, viewport, max_offset)
        return [batch for batch in batches if len(batch.ids)]

    if not (batches := set_up_batches(double_sided=False)) and set_up_batches(double_sided=True):
        if (cull := passes[0].raster.cull) != "back":
            return "facing_away", f"shows only faces that `cull: {cull}` removes"
        eye = color_pass.camera.projection.eye
        is_inside = np.all((positions.min(axis=0) < eye) & (eye < positions.max(axis=0)))
        cause = "surrounds the camera, so its faces point away" if is_inside else "faces away from the camera"
        fix = "move the camera out" if is_inside else "rotate it"
        return "facing_away", f"{cause}, and back faces are culled: {fix}, or set material.double_sided: true"
    return _diagnose_fragments(capture, layout.instances[draws], batches, face_index)


def _diagnose_fragments(
    capture: FrameCapture, instances: Any, batches: list[ScreenTriangles], face_index: int
) -> tuple[str, str]:
    """Replays some pixels of an object's rasterized triangles, to find the test that rejects them."""
    material_instance = capture.scene.instances.material_instances[instances[0]]
    material, passes = material_instance.material, material_instance.passes
    stages = next((each for each in passes if any(each.color_mask)), passes[0])
    replays = [replay_scene_pixel(capture, x, y) for x, y in _find_centroid_pixels(capture, batches, face_index)]
    reasons = {
        skipped.reason
        for replay in replays
        for triangle, skipped in replay.skipped.items()
        if labels.get_instance_index(capture, triangle) in instances
    }
    if "discarded" in reasons:
        return "discarded", f"is discarded by its program, `{labels.get_stage_name(capture, stages.program)}`"
    if "cut_out" in reasons:
        if material.alpha == "mask" and not stages.has_fragment_program:
            cutoff = format_short_number(material.alpha_cutoff)
            return "cut_out", f"is cut out: its alpha is below the cutoff of {cutoff}"
        return "cut_out", f"is cut out by the raster stage `{labels.get_stage_name(capture, stages.raster)}`"
    if "stencil" in reasons and (stencil := stages.stencil):
        test = f"`{stencil.compare}` with reference {stencil.reference}"
        return "stencil", f"fails its stencil test, {test}: the object that writes the stencil must be drawn first"
    if "hidden" in reasons:
        return "hidden", f"fails its depth test, `{stages.depth_test}`"
    if stages.is_transparent and any(replay.invocations for replay in replays):
        return "transparent", "is blended, and its alpha is so low that it changes nothing"
    return "too_small", "covers no pixel: it is too small or too far away, is seen edge-on, or just misses the image"


def _find_frustum_miss(capture: FrameCapture, positions: Any, hint: str) -> str | None:
    """A message if all of `positions` are outside one plane of the view frustum."""
    view, camera = capture.view, capture.color_pass.camera
    point = to_clip(camera.projection, positions.T)
    min_depth, max_depth = float(point.depth.min()), float(point.depth.max())
    if max_depth < min(view.near, 0) or (max_depth <= 0 and not view.orthographic):
        return f"is behind the camera: {hint}"
    if max_depth < view.near:
        near, depth = map(format_short_number, (view.near, max_depth))
        return f"is nearer than the camera's `near`, {near}: it ends at a depth of {depth}"
    if min_depth > view.far:
        far, depth = map(format_short_number, (view.far, min_depth))
        return f"is beyond the camera's `far`, {far}: it starts at a depth of {depth}"
    w = 1 if view.orthographic else point.depth
    for axis, (low_side, high_side) in enumerate((("left of", "right of"), ("above", "below"))):
        coordinate = point[axis] + camera.projection.principal_point[axis] * w
        limit = capture.color_pass.size[axis] * SUBPIXELS * w
        for side, is_outside in (low_side, coordinate < 0), (high_side, coordinate > limit):
            if is_outside.all():
                return f"is out of view, {side} the image: {hint}"
    return None


def _get_position_hint(capture: FrameCapture, draws: Any) -> str:
    for batch in capture.geometry.layout.batches:
        if "clip_position" in batch.reflection.outputs and draws[0] in batch.draws:
            return f"check the `clip_position` of its program, `{labels.get_stage_name(capture, batch.stage)}`"
    camera, forward = capture.document.scene.camera, "+Z" if capture.document.scene.coordinates == "unity" else "-Z"
    if camera.matrix is not None:
        return f"the camera's `matrix` takes it to the world, unlike a view matrix, and it looks down {forward}"
    if camera.opencv is not None and camera.position is None:
        return "`R` and `t` take the world to the camera, unlike a pose, and it looks down +Z; check their units too"
    return "aim the camera with look_at, or leave out its position to frame the scene"


def _find_centroid_pixels(
    capture: FrameCapture, batches: list[ScreenTriangles], face_index: int
) -> Iterator[tuple[int, int]]:
    """The pixels at the centroids of the triangles with the largest screen area."""
    for batch in batches[:2]:
        largest = batch.select_rows(np.argsort(-np.abs(compute_doubled_area(batch.vertices)))[:_MAX_PROBED_TRIANGLES])
        xs, ys = (
            np.clip(sum(vertex[axis] for vertex in largest.vertices) // (3 * SUBPIXELS), *largest.box[axis::2])
            for axis in (0, 1)
        )
        for x, y in zip(xs.tolist(), ys.tolist(), strict=True):
            if capture.lens:
                face = capture.lens.faces[face_index]
                rows, columns = np.divmod(capture.lens.cells - face.first_cell, face.size[0])
                y, x = divmod(int(np.argmin(np.hypot(columns - x, rows - y))), capture.view.width)
            yield x, y
