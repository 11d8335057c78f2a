"""Collects the values that stages passed to `watch` from recorded spans."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ndotl.debug.scopes import Scope, iterate_children
from ndotl.errors import Error
from ndotl.events import Event, Span, WatchSource
from ndotl.stages.calls import format_stage_location

_MAX_VECTOR_WIDTH = 4


class Watch(NamedTuple):
    """A watched value for a batch, without its helper lanes."""

    name: str
    value: Any  # (lanes or 1, components)
    active_mask: Any  # (lanes or 1, 1)
    scope: Scope
    source: WatchSource | None


def collect_watches(parent: Span, lane_count: int) -> list[Watch]:
    """`lane_count` is the size of the batch that `parent` recorded, before any helper lanes were appended.

    A statement of a source file is listed once for each call that reaches it, with the last value that it computed.
    """
    watches: dict[Any, Watch] = {}
    for index, watch in enumerate(_iterate_watches(parent, lane_count, Scope())):
        key = _identify_site(watch) if watch.source else index
        watches[key] = _overwrite_active_lanes(watches.get(key), watch)
    return list(watches.values())


def remove_coverage_watches(watches: list[Watch]) -> list[Watch]:
    """Drops a source file's watches from the unlit run of a fragment program that only finds what it discards."""
    return [
        watch
        for watch in watches
        if not watch.source or watch.scope.interaction or watch.scope.method != "shade_fragment"
    ]


def _identify_site(watch: Watch) -> tuple[Any, ...]:
    scope = watch.scope
    return (
        watch.name,
        watch.value.shape[1],
        watch.source,
        id(scope.stage),
        scope.pass_name,
        scope.light,
        scope.vertex_index,
    )


def _overwrite_active_lanes(previous: Watch | None, watch: Watch) -> Watch:
    if previous is None:
        return watch
    value = np.where(watch.active_mask, watch.value, previous.value)
    return watch._replace(value=value, active_mask=watch.active_mask | previous.active_mask)


def _iterate_watches(parent: Span, lane_count: int, scope: Scope) -> Iterator[Watch]:
    for span, inner in iterate_children(parent, scope):
        if span.event is Event.WHILE_LOOP:
            yield from _collect_last_iteration(span, lane_count, inner)
        elif span.event is not Event.WATCH:
            yield from _iterate_watches(span, lane_count, inner)
        elif inner.light != -1:
            name, _, where, source = span.arguments
            value = _remove_helper_lanes(_validate_value(span, inner), lane_count)
            scope_mask, own_mask = (np.reshape(mask, (-1, 1))[:lane_count] for mask in (inner.active_mask, where))
            yield Watch(str(name), value, scope_mask & own_mask.astype(bool), inner, source)


def _collect_last_iteration(loop: Span, lane_count: int, scope: Scope) -> Iterator[Watch]:
    """Each watch in a loop once, with each lane's value from the last iteration in which that lane was active."""
    iterations = [span for span in loop.children if span.event is Event.LOOP_ITERATION]
    first_condition = [span for span in loop.children if span.event is not Event.LOOP_ITERATION]
    latest: dict[tuple[Any, ...], Watch] = {}
    for children in (first_condition, *([span] for span in iterations)):
        occurrences = Counter[tuple[Any, ...]]()
        for watch in _iterate_watches(replace(loop, children=children), lane_count, scope):
            occurrences[site := _identify_site(watch)] += 1
            key = site, occurrences[site]
            latest[key] = _overwrite_active_lanes(latest.get(key), watch)
    yield from latest.values()


def _remove_helper_lanes(value: Any, lane_count: int) -> Any:
    """A value with no batch axis, such as a uniform, becomes one row."""
    has_batch_axis = value.shape[:1] in ((lane_count,), (3 * lane_count,))
    if has_batch_axis and (value.ndim > 1 or len(value) > _MAX_VECTOR_WIDTH):
        return value[:lane_count].reshape(lane_count, -1)
    return value.reshape(1, -1)


def _validate_value(span: Span, scope: Scope) -> Any:
    name, value = span.arguments[:2]
    try:
        if value is None:
            raise TypeError
        return np.asarray(value, np.float64 if np.asarray(value).dtype.kind in "iu" else np.float32)
    except TypeError, ValueError:
        location = f"{format_stage_location(scope.stage, scope.method)}: " if scope.stage else ""
        raise Error(f"{location}watch('{name}', …) expected numbers, got {type(value).__name__}") from None
