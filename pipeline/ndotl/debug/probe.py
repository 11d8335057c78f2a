"""Builds a pixel's report from the spans of its replay."""

from dataclasses import dataclass, fields
from numbers import Integral

import numpy as np

from ndotl.debug import labels
from ndotl.debug.capture import FrameCapture
from ndotl.debug.conversions import REPLAY_LANES, Entry, to_float_list, to_scalar, to_scalar_or_list, to_strict_json
from ndotl.debug.light_reports import build_light_reports, get_drawn_light_index, uses_lights
from ndotl.debug.nan_origin import trace_pixel_nan
from ndotl.debug.replay import FragmentInvocation, PixelReplay, SkippedTriangle, replay_pixel
from ndotl.debug.report_text import format_pixel_report
from ndotl.debug.scopes import PASS_EVENTS
from ndotl.debug.watches import collect_watches, remove_coverage_watches
from ndotl.errors import Error
from ndotl.events import Event, EventValue, Span, record_span
from ndotl.render_graph.lighting import build_lighting_inputs
from ndotl.stages.kinds import Stage
from ndotl.stages.program_io import FragmentOutput
from ndotl.stages.values import SurfacePoint

_OMITTED_SURFACE_VALUES = {"pixel", "facing", "time", "uv_dx", "uv_dy", "uv1_dx", "uv1_dy"}
_SKIP_MESSAGES = {
    "culled": "this side of it is culled",
    "cut_out": "cut out, by its alpha or its raster stage",
    "discarded": "its program discards it",
    "stencil": "it fails the stencil test",
    "hidden": "it fails the depth test",
    "color_mask": "its `color_mask` is `none`",
}


@dataclass(frozen=True, repr=False)
class Probe:
    """How a pixel was shaded: as text from `str`, and as data from `as_dict`."""

    _report: Entry

    @property
    def color(self) -> list[float]:
        """The pixel of the frame's `color`."""
        return list(self._report["color"])

    @property
    def image(self) -> list[int]:
        """The pixel of the frame's `image`."""
        return list(self._report["image"])

    def as_dict(self) -> Entry:
        """What `ndotl probe --json` prints."""
        return to_strict_json(self._report)

    def __repr__(self) -> str:
        return format_pixel_report(self._report)


def probe_pixel(capture: FrameCapture, x: int, y: int) -> Probe:
    width, height = capture.document.output.size
    if not (isinstance(x, Integral) and isinstance(y, Integral)):
        raise Error(f"expected integers for the pixel's x and y, got ({x!r}, {y!r})")
    if not (0 <= x < width and 0 <= y < height):
        raise Error(
            f"pixel ({x}, {y}) is outside the {width} × {height} image: "
            f"x runs from 0 to {width - 1}, and y from 0 at the top to {height - 1}"
        )
    return Probe(build_pixel_report(capture, int(x), int(y)))


@np.errstate(all="ignore")
def build_pixel_report(capture: FrameCapture, x: int, y: int) -> Entry:
    pixel = replay_pixel(capture, x, y)
    return {
        "pixel": [x, y],
        "size": list(capture.document.output.size),
        "color": to_float_list(capture.channels["color"][y, x]),
        "image": capture.channels["image"][y, x].tolist(),
        "background": to_float_list(pixel.scene.background),
        "fragments": [_describe_fragment(capture, invocation) for invocation in pixel.scene.invocations],
        "skipped": [_describe_skipped(capture, *item) for item in sorted(pixel.scene.skipped.items())],
        "effects": _describe_effects(capture, pixel),
        "output": _describe_output(capture, pixel),
        "watches": _describe_pixel_watches(capture, pixel),
        "nan": trace_pixel_nan(capture, pixel),
    }


def _describe_fragment(capture: FrameCapture, invocation: FragmentInvocation) -> Entry:
    pass_spans = list(invocation.span.find_spans(*PASS_EVENTS))
    interaction, instance = (
        pass_spans[0].arguments[0].interaction,
        labels.get_instance_index(capture, invocation.triangle),
    )
    return labels.describe_triangle(capture, invocation.triangle) | {
        "samples": invocation.samples,
        "weights": to_float_list(interaction.weights),
        "face": "front" if to_scalar(interaction.hit.facing) > 0 else "back",
        "passes": [_describe_pass(capture, span, instance) for span in pass_spans],
        "color": to_float_list(invocation.color),
    }


def _describe_skipped(capture: FrameCapture, triangle: int, skipped: SkippedTriangle) -> Entry:
    return labels.describe_triangle(capture, triangle) | {
        "reason": skipped.reason,
        "why": _SKIP_MESSAGES[skipped.reason],
        "watches": _describe_watches(capture, [skipped.span] if skipped.span else [], is_drawn=False),
    }


def _describe_pass(capture: FrameCapture, span: Span, instance: int) -> Entry:
    shader, destination = span.arguments
    stages, interaction = shader.stages, shader.interaction
    attributes = (getattr(stages, field.name) for field in fields(stages))
    base_span = next(span.find_spans(Event.BASE_TERM), None) if stages.base else None
    program = None
    if span.event is Event.PROGRAM_PASS:
        color, _, depth = _get_program_output(span)
        depth = None if depth is None else to_scalar(depth)
        program = {"color": to_float_list(color), "depth": depth, "uses_lights": uses_lights(span)}
    return {
        "name": stages.name,
        "stages": {each.kind: labels.get_stage_name(capture, each) for each in attributes if isinstance(each, Stage)},
        "surface": _describe_surface(capture, interaction.surface),
        "base": base_span and to_float_list(interaction.interpolate_lighting(base_span.result)),
        "lights": build_light_reports(capture, span, instance),
        "program": program,
        "draws": _describe_draws(span),
        "color_mask": list(stages.color_mask),
        "color": to_float_list(np.where(stages.color_mask, span.result, destination)),
    }


def _get_program_output(pass_span: Span) -> FragmentOutput:
    """That of a `per_light` program's last draw, or transparent black if no light reaches the object."""
    shader = pass_span.arguments[0]
    if not shader.stages.program.per_light:
        return shader.program_output
    outputs = [span.result for span in pass_span.find_spans(Event.PROGRAM_DRAW)]
    return outputs[-1] if outputs else FragmentOutput(np.zeros(4, np.float32))


def _describe_surface(capture: FrameCapture, surface: SurfacePoint) -> Entry:
    point = surface.replace(position=surface.position + capture.view.origin)
    names = dict.fromkeys([name for name in SurfacePoint.__annotations__ if name in dir(point)] + dir(point))
    return {name: to_scalar_or_list(getattr(point, name)) for name in names if name not in _OMITTED_SURFACE_VALUES}


def _describe_draws(pass_span: Span) -> list[Entry]:
    """The blends that took effect. A per-light pass also evaluates some whose results it masks out."""
    shader, draws, direct_spans = pass_span.arguments[0], list[Entry](), list[Span]()
    is_program = pass_span.event is Event.PROGRAM_PASS
    for span in pass_span.find_spans(Event.DIRECT_TERM, Event.BLEND):
        if span.event is Event.DIRECT_TERM:
            direct_spans += [] if is_program else [span]
            continue
        masks = [direct.arguments[2] for direct in direct_spans]
        is_masked = any(mask is not None and not mask.all() for mask in masks) if direct_spans else bool(draws)
        if pass_span.event is not Event.PER_LIGHT_PASS or not is_masked:
            source, destination = list(span.find_spans(Event.STAGE_CALL))[-1].arguments[2:]
            draws.append(
                {
                    "base": shader.stages.base and not draws and not is_program,
                    "lights": [index for index in map(get_drawn_light_index, direct_spans) if index is not None],
                    "lit": to_float_list(span.arguments[1]),
                    "fog": 1 - to_scalar(shader.fog_factor),
                    "source": to_float_list(source),
                    "destination": to_float_list(destination),
                    "result": to_float_list(span.result),
                }
            )
        direct_spans = []
    return draws


def _describe_effects(capture: FrameCapture, pixel: PixelReplay) -> list[Entry]:
    entries = []
    for index, effect in enumerate(capture.scene.output.effects):
        passes = [
            {
                "name": labels.get_stage_name(capture, invocation.captured.effect_pass.effect),
                "writes": invocation.captured.effect_pass.writes,
                "texel": list(invocation.texel),
                "color": to_float_list(invocation.color),
            }
            for invocation in pixel.effects
            if invocation.captured.effect_index == index
        ]
        color = next((each["color"] for each in reversed(passes) if each["writes"] == "color"), None)
        name = labels.get_stage_name(capture, effect)
        label = f"effect {index} ({name})"
        entries.append({"index": index, "name": name, "label": label, "passes": passes, "color": color})
    return entries


def _describe_output(capture: FrameCapture, pixel: PixelReplay) -> Entry:
    target, (encode_span,) = capture.image_target, pixel.encode_span.find_spans(Event.ENCODE)
    samples: list[Entry] = [{"color": to_float_list(color), "tone_mapped": None} for color in pixel.scene.colors]
    for index, sample in enumerate(() if capture.has_effects else samples):
        is_covered = index in pixel.scene.covered_samples
        sample["tone_mapped"] = to_float_list(pixel.tone_map_spans[index].result if is_covered else sample["color"])
    return {
        "samples": samples,
        "mean": to_float_list(pixel.resolved_color),
        "tonemap": labels.get_stage_name(capture, target.tonemap),
        "exposure": float(target.tonemap.exposure),
        "tone_mapped": to_float_list(encode_span.arguments[1]),
        "encoding": "srgb" if target.linear else "none",
        "encoded": to_float_list(encode_span.values[EventValue.ENCODED]),
        "bytes": np.ascontiguousarray(pixel.packed_bytes).view(np.uint8).ravel().tolist(),
    }


def _describe_pixel_watches(capture: FrameCapture, pixel: PixelReplay) -> list[Entry]:
    with record_span() as selection_span:
        illumination = capture.scene.illumination(capture.view)
        build_lighting_inputs(capture.color_pass.draw_list, illumination, capture.geometry.receivers, None)
    tone_map_indices = [0] if capture.has_effects else pixel.scene.covered_samples
    entries = _describe_watches(capture, [selection_span, *(pixel.tone_map_spans[each] for each in tone_map_indices)])
    for index, invocation in enumerate(pixel.scene.invocations):
        entries += [entry | {"fragment": index} for entry in _describe_watches(capture, [invocation.span])]
    for effect in pixel.effects:
        scope = {"effect": effect.captured.effect_index, "pass": effect.captured.effect_pass.writes}
        entries += [entry | scope for entry in _describe_watches(capture, [effect.span])]
    return entries


def _describe_watches(capture: FrameCapture, spans: list[Span], is_drawn: bool = True) -> list[Entry]:
    """Without duplicates."""
    watches = [watch for span in spans for watch in collect_watches(span, REPLAY_LANES)]
    entries = [
        {
            "name": name,
            "value": to_scalar_or_list(value),
            "stage": scope.stage and f"{scope.stage.kind}.{labels.get_stage_name(capture, scope.stage)}",
            "fragment": None,
            "effect": None,
            "pass": scope.pass_name,
            "light": scope.light,
            "corner": scope.vertex_index,
            "source": source and {"file": source.file, "line": source.line, "function": source.function},
        }
        for name, value, active_mask, scope, source in (remove_coverage_watches(watches) if is_drawn else watches)
        if active_mask[0, 0]
    ]
    return list({repr(entry): entry for entry in entries}.values())
