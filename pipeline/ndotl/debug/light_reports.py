"""Each light's contribution to a fragment in one pass, or the reason that it is zero."""

from collections.abc import Iterator

import numpy as np

from ndotl.debug import labels
from ndotl.debug.capture import FrameCapture
from ndotl.debug.conversions import Entry, format_short_number, get_first_lane, to_float_list, to_scalar
from ndotl.events import Event, EventValue, Span
from ndotl.scene.passes import is_unlit
from ndotl.scene.scene import ShaderPass
from ndotl.shading import DIRECTIONAL, dot, length

_DARK_LIGHT = "its colour is black or its intensity is 0"
_IN_SHADOW = "in shadow: something lies between this point and the light"
_NULL_TERMS = dict.fromkeys(("direction", "distance", "n_dot_l", "attenuation", "cone", "shadow", "radiance"))


def get_drawn_light_index(span: Span) -> int | None:
    """The scene index of a LIGHT or DIRECT_TERM span's light, or None for a placeholder or a masked-out light."""
    light, draw_mask = span.arguments[:2] if span.event is Event.LIGHT else span.arguments[1:3]
    index = int(to_scalar(light.scene_index))
    return index if index >= 0 and (draw_mask is None or draw_mask.all()) else None


def uses_lights(pass_span: Span) -> bool:
    """Whether a pass called `sum_lights` or the lighting stage, even if it had no light to evaluate."""
    return any(pass_span.find_spans(Event.SUM_LIGHTS, Event.BASE_TERM, Event.LIGHT_LOOKUP, Event.PROGRAM_DRAW))


def build_light_reports(capture: FrameCapture, pass_span: Span, instance: int) -> list[Entry]:
    """An entry for each of the scene's lights."""
    shader, pixel_spans = pass_span.arguments[0], list(_find_pixel_lights(pass_span))
    vertex_lights = {
        get_drawn_light_index(light_span)
        for span in pass_span.find_spans(Event.VERTEX_LIGHTS)
        for light_span in span.find_spans(Event.LIGHT)
    }
    lookups = _find_lookups(pass_span)
    ignores_lights = shader.stages.has_fragment_program and not uses_lights(pass_span)
    entries = []
    for index in range(len(capture.lights)):
        entry = labels.describe_light(capture, index) | _NULL_TERMS | {"corners": None, "contribution": [0.0] * 3}
        if spans := [span for span in pixel_spans if get_drawn_light_index(span) == index]:
            entry |= _sum_entries([_describe_drawn_light(capture, span, shader.stages) for span in spans])
        elif index in lookups:
            entry |= _describe_lookup(pass_span, lookups[index], index)
        elif index in vertex_lights:
            entry |= _make_reason("in_base", "lit at the vertices, as part of the base term")
        elif ignores_lights:
            program = labels.get_stage_name(capture, shader.stages.program)
            entry |= _make_reason("unlit", f"the program `{program}` reads no light")
        elif not capture.lights.layers[index] & capture.scene.instances.layers[instance]:
            entry |= _make_reason("other_layer", "on another layer: its `layers` and the object's have none in common")
        else:
            stage = labels.get_stage_name(capture, shader.stages.lights)
            suffix = "" if shader.lights.harmonics is None else ", but may be in the base term's harmonics"
            entry |= _make_reason("not_chosen", f"not chosen by this pass (lights: {stage}){suffix}")
        entries.append(entry)
    return entries


def _find_pixel_lights(parent: Span) -> Iterator[Span]:
    """The lighting stage's DIRECT_TERM spans, and the LIGHT spans of a program's `sum_lights`."""
    for span in parent.children:
        if span.event in (Event.DIRECT_TERM, Event.LIGHT):
            yield span
        elif span.event is not Event.VERTEX_LIGHTS:
            yield from _find_pixel_lights(span)


def _find_lookups(pass_span: Span) -> dict[int, Span]:
    """A program's last call of `get_light` for each light, by scene index. Its vertices' calls precede its own."""
    spans = pass_span.find_spans(Event.LIGHT_LOOKUP)
    return {int(to_scalar(span.values[EventValue.LIGHT_RECORD].scene_index)): span for span in spans}


def _describe_lookup(pass_span: Span, span: Span, index: int) -> Entry:
    """Only a `per_light` program's colour can be attributed to a light. Any other's contribution is None."""
    record, light, shader = span.values[EventValue.LIGHT_RECORD], span.result, pass_span.arguments[0]
    draws = pass_span.find_spans(Event.PROGRAM_DRAW)
    draw = next((each for each in draws if to_scalar(each.arguments[0].draw_light.record.scene_index) == index), None)
    entry: Entry = span.run_in_context(
        lambda: {
            "direction": to_float_list(light.direction),
            "distance": None if to_scalar(record.type) == DIRECTIONAL else to_scalar(light.distance),
            "n_dot_l": to_scalar(dot(shader.interaction.surface.normal, light.direction)),
            "attenuation": to_scalar(light.distance_attenuation),
            "shadow": to_scalar(light.shadow_attenuation) if to_scalar(record.shadow) >= 0 else None,
            "radiance": to_float_list(light.radiance),
            "contribution": draw and to_float_list(draw.result.color)[:3],
        }
    )
    color = entry["contribution"] or to_float_list(shader.program_output.color)[:3]
    distance, light_range = entry["distance"] or 0, to_scalar(record.range)
    causes = [
        (any(color), None, None),
        (entry["distance"] and distance >= light_range, "out_of_range", _describe_range(distance, light_range)),
        (not get_first_lane(light.color).any(), "dark_light", _DARK_LIGHT),
        (entry["attenuation"] == 0, "faded", "its attenuation or its cone is 0 here"),
        (entry["n_dot_l"] <= 0, "facing_away", f"facing away: N·L is {format_short_number(entry['n_dot_l'])}"),
        (entry["shadow"] == 0, "in_shadow", _IN_SHADOW),
        (True, "lighting", "light arrives, but the program returns 0 for it"),
    ]
    return entry | next(_make_reason(reason, why) for applies, reason, why in causes if applies)


def _describe_range(distance: float, light_range: float) -> str:
    return "out of range: it is {} away, and its range is {}".format(*map(format_short_number, (distance, light_range)))


def _sum_entries(entries: list[Entry]) -> Entry:
    """A program may loop over the lights more than once."""
    contribution = np.sum([entry["contribution"] for entry in entries], axis=0).tolist()
    return next((entry for entry in entries if not entry["reason"]), entries[0]) | {"contribution": contribution}


def _describe_drawn_light(capture: FrameCapture, span: Span, stages: ShaderPass) -> Entry:
    if span.event is Event.LIGHT:
        return _describe_light_terms(capture, span, stages)
    points = [_describe_light_terms(capture, light_span, stages) for light_span in span.find_spans(Event.LIGHT)]
    entry: Entry = {"contribution": to_float_list(span.arguments[0].interaction.interpolate_lighting(span.result))}
    if len(points) == 1:
        return points[0] | entry
    entry["corners"] = points
    if any(entry["contribution"]):
        return entry | _make_reason(None, None)
    if all(point["reason"] for point in points):
        why = f"at the vertices, where this triangle is lit: {points[0]['why']}"
        return entry | _make_reason(points[0]["reason"], why)
    return entry | _make_reason("black_surface", "the texture is black here, or the lit vertices have zero weight")


def _describe_light_terms(capture: FrameCapture, span: Span, stages: ShaderPass) -> Entry:
    """From a LIGHT span."""
    record, _, point = span.arguments[:3]
    contribution = np.broadcast_to(get_first_lane(span.result), (1, 3))
    entry: Entry = _NULL_TERMS | {"contribution": to_float_list(contribution)}
    if to_scalar(record.type) != DIRECTIONAL:
        entry["distance"] = to_scalar(length(record.position - point.position))
    if not to_scalar(span.values[EventValue.IN_RANGE]):
        return entry | _make_reason("out_of_range", _describe_range(entry["distance"], to_scalar(record.range)))
    direction, _, attenuation = span.values[EventValue.RAY]
    calls = {child.arguments[0].kind: child for child in span.children if child.event is Event.STAGE_CALL}
    entry |= {
        "direction": to_float_list(direction),
        "n_dot_l": to_scalar(dot(point.normal, direction)),
        "attenuation": to_scalar(attenuation),
        "cone": to_scalar(calls["cone"].result) if "cone" in calls else None,
    }
    if not to_scalar(span.values[EventValue.IN_CONE]):
        cosines = np.clip([to_scalar(cosine) for cosine in calls["cone"].arguments[2:]], -1, 1)
        angle, _, outer_angle = map(format_short_number, np.degrees(np.arccos(cosines)))
        why = f"outside the cone: this point is {angle}° off its axis, and the cone ends at {outer_angle}°"
        return entry | {"cone": 0.0} | _make_reason("outside_cone", why)
    light = span.values[EventValue.INCIDENT_LIGHT]
    entry["shadow"] = to_scalar(light.shadow_attenuation) if to_scalar(record.shadow) >= 0 else None
    entry["radiance"] = to_float_list(light.radiance)
    if contribution.any():
        return entry | _make_reason(None, None)

    def get_name(kind: str) -> str:
        return labels.get_stage_name(capture, getattr(stages, kind))

    normal, albedo, color = map(get_first_lane, (point.normal, point.albedo, light.color))
    uses_lighting = "lighting" in calls
    responder = f"lighting stage `{get_name('lighting')}`" if uses_lighting else f"program `{get_name('program')}`"
    causes = [
        (uses_lighting and is_unlit(stages.lighting), "unlit", f"the {responder} takes nothing from lights"),
        (not color.any(), "dark_light", _DARK_LIGHT),
        (entry["attenuation"] == 0, "faded", f"the attenuation `{get_name('attenuation')}` is 0 here"),
        (entry["cone"] == 0, "faded", f"the cone `{get_name('cone')}` is 0 here"),
        (not normal.any(), "no_normal", "the surface's normal is zero"),
        (entry["n_dot_l"] <= 0, "facing_away", f"facing away: N·L is {format_short_number(entry['n_dot_l'])}"),
        (entry["shadow"] == 0, "in_shadow", _IN_SHADOW),
        (not albedo.any(), "black_surface", "the surface is black: its albedo is 0"),
        (not (albedo * color).any(), "absorbed", "the surface reflects none of this light's colour"),
        (True, "lighting", f"light arrives, but the {responder} returns 0 for it"),
    ]
    return entry | next(_make_reason(reason, why) for applies, reason, why in causes if applies)


def _make_reason(reason: str | None, why: str | None) -> Entry:
    return {"reason": reason, "why": why}
