"""The stage, pass, light and vertex that each recorded span belongs to, and the lanes for which it ran."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from ndotl.debug.conversions import to_scalar
from ndotl.events import Event, EventValue, Span
from ndotl.programs.surface import SurfaceInteraction

PASS_EVENTS = Event.SUMMED_PASS, Event.PER_LIGHT_PASS, Event.PROGRAM_PASS


@dataclass(frozen=True)
class Scope:
    stage: Any = None
    method: str = ""
    interaction: SurfaceInteraction | None = None
    pass_name: str | None = None
    light: int | None = None  # −1 for the placeholder of a missing light
    vertex_index: int | None = None
    active_mask: Any = True  # false for the lanes whose results are discarded, such as those out of a light's range


def iterate_children(parent: Span, scope: Scope) -> Iterator[tuple[Span, Scope]]:
    """Yields each child of `parent` with its scope. `scope` is the parent's."""
    vertex_light_count = 0
    for span in parent.children:
        inner = scope
        if parent.event is Event.LIGHT and not _is_stage_call(span, "attenuation", "cone"):
            inner = replace(scope, active_mask=scope.active_mask & parent.values[EventValue.IN_CONE])
        match span.event:
            case event if event in PASS_EVENTS:
                inner = replace(
                    inner, interaction=span.arguments[0].interaction, pass_name=span.arguments[0].stages.name
                )
            case Event.LOOP_ITERATION:
                inner = replace(inner, active_mask=inner.active_mask & span.arguments[1][0])
            case Event.PROGRAM_DRAW:
                inner = replace(inner, light=int(to_scalar(span.arguments[0].draw_light.record.scene_index)))
            case Event.VERTEX:
                inner = replace(inner, vertex_index=span.arguments[0])
            case Event.VERTEX_LIGHTS if inner.vertex_index is None:
                inner = replace(inner, vertex_index=vertex_light_count % 3)
                vertex_light_count += 1
            case Event.LIGHT:
                light, draw_mask = span.arguments[:2]
                mask = inner.active_mask & span.values[EventValue.IN_RANGE] & (True if draw_mask is None else draw_mask)
                inner = replace(_find_vertex(inner, span), light=int(to_scalar(light.scene_index)), active_mask=mask)
            case Event.STAGE_CALL:
                inner = replace(_find_vertex(inner, span), stage=span.arguments[0], method=span.arguments[1])
                if _is_stage_call(span, "surface", "interpolation"):  # evaluated lazily, once for all lights
                    inner = replace(inner, light=None, active_mask=True)
        yield span, inner


def _is_stage_call(span: Span, *kinds: str) -> bool:
    return span.event is Event.STAGE_CALL and span.arguments[0].kind in kinds


def _find_vertex(scope: Scope, span: Span) -> Scope:
    """Sets `vertex_index` if the span takes or returns a shading point of per-vertex lighting."""
    if scope.interaction and scope.interaction.stages.interpolation.per_vertex:
        for index, point in enumerate(vars(scope.interaction).get("shading_points", ())):  # only if it was evaluated
            if any(point is value for value in (span.result, *span.arguments)):
                return replace(scope, vertex_index=index)
    return scope
