"""Follows a pixel's NaN or infinity back through effects and stages to the source line that produced it."""

import linecache
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ndotl.debug import labels
from ndotl.debug.capture import FrameCapture
from ndotl.debug.conversions import Entry, to_scalar
from ndotl.debug.nan_tracking import SourceLine, find_origin_in_stage, has_non_finite, has_non_finite_result
from ndotl.debug.replay import (
    EffectInvocation,
    PixelReplay,
    SceneReplay,
    replay_color_pass,
    replay_effect_pass,
    replay_scene_pixel,
)
from ndotl.debug.scopes import Scope, iterate_children
from ndotl.events import Event, Span
from ndotl.stages.calls import format_stage_location
from ndotl.stages.values import Light


def trace_pixel_nan(capture: FrameCapture, pixel: PixelReplay) -> Entry | None:
    """The origin of the pixel's NaN or infinity, or None if it has neither."""
    if has_non_finite(pixel.scene.colors):
        return _trace_scene(capture, pixel.scene)
    for effect in pixel.effects:
        if effect.captured.effect_pass.writes == "color" and has_non_finite(effect.color):
            return _trace_effect(capture, effect)
    if any(map(has_non_finite_result, pixel.encode_span.find_spans(Event.STAGE_CALL))):
        return find_nan_origin(capture, [pixel.encode_span])
    return None


def find_nan_origin(capture: FrameCapture, roots: Iterable[Span]) -> Entry:
    """Finds the last stage call under `roots` that returned a non-finite value from finite inputs."""
    calls = [span for root in roots for span in _find_active_stage_calls(root, Scope())]
    receiver, input_name = None, None
    for span in filter(has_non_finite_result, reversed(calls)):
        origin = find_origin_in_stage(span)
        if not isinstance(origin, str):
            return _describe_origin(capture, span, origin)
        if origin == "opaque_color":
            return _trace_opaque_color(capture, calls)
        receiver, input_name = span.arguments[0], origin
    message = "no stage produces it: it is in the scene's data, such as a mesh, or that data overflows"
    if receiver and input_name:
        name = labels.get_stage_name(capture, receiver)
        message += f"; the {receiver.kind} stage `{name}` receives it in `{input_name}`"
    return dict.fromkeys(("stage", "file", "line", "code", "operation")) | {"message": message}


def _find_active_stage_calls(parent: Span, scope: Scope) -> Iterator[Span]:
    """In post-order, without those that ran for helper lanes alone."""
    for span, inner in iterate_children(parent, scope):
        yield from _find_active_stage_calls(span, inner)
        if span.event is Event.STAGE_CALL and to_scalar(inner.active_mask):
            yield span


def _trace_scene(capture: FrameCapture, scene: SceneReplay) -> Entry:
    return find_nan_origin(
        capture, [span for each in scene.invocations for span in (*each.vertex_spans, each.shading_span)]
    )


def _trace_opaque_color(capture: FrameCapture, calls: list[Span]) -> Entry:
    """Continues in the opaque scene's colour pass, whose stages cannot read `opaque_color` themselves."""
    opaque_pass = capture.opaque_color_pass
    surface = next(span.result for span in calls if span.arguments[0].kind == "surface")
    x, y = _find_nearest_non_finite(opaque_pass.color, surface.pixel[0] / opaque_pass.size)
    return _trace_scene(capture, replay_color_pass(opaque_pass, capture.geometry, x, y))


def _trace_effect(capture: FrameCapture, effect: EffectInvocation) -> Entry:
    """If the effect sampled the value, continues at the nearest non-finite texel of that input."""
    (span,) = effect.span.find_spans(Event.STAGE_CALL)
    origin = find_origin_in_stage(span)
    if not isinstance(origin, str):
        return _describe_origin(capture, span, origin)
    name = effect.captured.effect_pass.aliases.get(origin, origin)
    position = np.add(effect.texel, 0.5) / effect.captured.program.size
    index = next(index for index, each in enumerate(capture.effect_passes) if each is effect.captured)
    for writer in reversed(capture.effect_passes[:index]):
        if writer.effect_pass.writes == name:
            return _trace_effect(capture, replay_effect_pass(writer, _find_nearest_non_finite(writer.target, position)))
    if name == "color":
        x, y = _find_nearest_non_finite(capture.color_before_effects, position)
        return _trace_scene(capture, replay_scene_pixel(capture, x, y))
    return find_nan_origin(capture, [effect.span])


def _find_nearest_non_finite(target: Any, position: Any) -> tuple[int, int]:
    """`position` is x and y as fractions of the size of `target`, which must hold a non-finite texel."""
    rows, columns = np.nonzero(~np.isfinite(target).all(axis=-1))
    x, y = position * target.shape[1::-1] - 0.5
    nearest = np.argmin(np.hypot(columns - x, rows - y))
    return int(columns[nearest]), int(rows[nearest])


def _describe_origin(capture: FrameCapture, span: Span, line: SourceLine | None) -> Entry:
    stage, method = span.arguments[:2]
    name = labels.get_stage_name(capture, stage)
    if line is None:  # it came from parameters and uniforms alone, or through code that drops ndarray subclasses
        file, number = format_stage_location(stage, method).rpartition(": in ")[0].rsplit(":", 1)
        line = SourceLine(file, int(number), "its result is not finite")
    if line.function is not None:
        linecache.checkcache(line.file)  # a shader is reloaded when it changes
    code, path = linecache.getline(line.file, line.number).strip(), Path(line.file)
    display_path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    # A user whose pass selects no light would not expect the stage to run at all.
    has_black_light = any(isinstance(argument, Light) and not argument.color.any() for argument in span.arguments)
    suffix = ", for a black light such as the stand-in for a missing main one" if has_black_light else ""
    context = f"in `{line.function}`" if line.function else f"in the {stage.kind} stage `{name}`"
    return {
        "stage": f"{stage.kind}.{name}",
        "file": line.file,
        "line": line.number,
        "code": code,
        "operation": line.operation,
        "message": f"{display_path}:{line.number}: {context}, {line.operation}{suffix}"
        + (f"\n    {code}" if code else ""),
    }
