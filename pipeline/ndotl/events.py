"""The events that a debugger records while a pixel is shaded. None enters a traced graph or a kernel."""

from collections.abc import Callable, Container, Hashable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar, copy_context
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import wraps
from typing import Any, NamedTuple


class Event(Enum):
    """Each comment lists the span's `arguments`, then its `result`."""

    ROOT = auto()  # no arguments; only groups other spans
    STAGE_CALL = auto()  # stage, method name, the method's arguments → its result
    WATCH = auto()  # name, value, the mask of lanes that reached it, its `WatchSource` or None
    WHILE_LOOP = auto()  # condition, body, … → the final values
    LOOP_ITERATION = auto()  # counter, the mask of active lanes with the values → their next state
    VERTEX = auto()  # the vertex's index in its triangle
    SUMMED_PASS = auto()  # pass, destination → RGBA after one draw of all lights
    PER_LIGHT_PASS = auto()  # pass, destination → RGBA after one draw for each light
    PROGRAM_PASS = auto()  # pass, destination → RGBA after one draw by a custom program
    PROGRAM_DRAW = auto()  # pass, whose `draw_light` is set → one light's FragmentOutput, from a `per_light` program
    LIGHT_LOOKUP = auto()  # inputs, index, position → the Light that `inputs.get_light` returns
    SUM_LIGHTS = auto()  # a program's response function → RGB
    BASE_TERM = auto()  # pass → RGB at the lit points
    DIRECT_TERM = auto()  # pass, light, mask → RGB at the lit points
    VERTEX_LIGHTS = auto()  # pass, point → RGB
    LIGHT = auto()  # light, mask, point, … → RGB; has the values RAY, IN_RANGE, IN_CONE and INCIDENT_LIGHT
    BLEND = auto()  # pass, source RGB, destination → RGBA
    EFFECT_PASS = auto()  # index in `pipeline.effects`, effect pass, … → [target]; has the value EFFECT_PROGRAM
    TONE_MAP = auto()  # target, RGBA → RGBA
    ENCODE = auto()  # target, RGBA → packed bytes; has the value ENCODED


class EventValue(Enum):
    """An intermediate value of a span."""

    RAY = auto()  # the direction to the light, its distance and its attenuation
    IN_RANGE = auto()
    IN_CONE = auto()
    INCIDENT_LIGHT = auto()  # the `Light` that stages receive
    LIGHT_RECORD = auto()  # the light that a LIGHT_LOOKUP selected
    EFFECT_PROGRAM = auto()
    ENCODED = auto()  # RGBA before quantization


class WatchSource(NamedTuple):
    """The statement that computed a watched value, in a source file that a program interprets."""

    file: str
    line: int
    function: str = ""
    callers: tuple[Hashable, ...] = ()  # identifies each call that led to `function`
    site: Hashable = None  # distinguishes the statements of one line


# Receives the name, value and source of each `watch`, and gives the value that it returns.
watch_interceptor: ContextVar[Callable[[str | None, Any, WatchSource | None], Any] | None] = ContextVar(
    "watch interceptor", default=None
)
# Selects, by name, the watches that are recorded.
watch_filter: ContextVar[Callable[[str], bool]] = ContextVar("watch filter", default=lambda name: True)


@dataclass(eq=False)
class Span:
    """One occurrence of an event, with those nested in it."""

    event: Event
    arguments: tuple[Any, ...] = ()
    result: Any = None
    children: list[Span] = field(default_factory=list)
    values: dict[EventValue, Any] = field(default_factory=dict)
    event_filter: Container[Event] = frozenset(Event)  # the events that are recorded below it
    context: Context = field(default_factory=copy_context)

    def run_in_context[Result](self, function: Callable[[], Result]) -> Result:
        """Calls `function` with the uniforms and derivatives that were bound when the span began. Records nothing."""
        return self.context.copy().run(function)

    def find_spans(self, *events: Event) -> Iterator[Span]:
        """The descendants that are one of `events`, in post-order."""
        for child in self.children:
            yield from child.find_spans(*events)
            if child.event in events:
                yield child


_current_span: ContextVar[Span | None] = ContextVar("current span", default=None)


def is_recording(event: Event) -> bool:
    return (span := _current_span.get()) is not None and event in span.event_filter


@contextmanager
def record_span(
    event: Event = Event.ROOT, *arguments: Any, event_filter: Container[Event] | None = None
) -> Iterator[Span]:
    """Collects this thread's events under a new span. `event_filter` defaults to the parent span's."""
    span = Span(event, arguments)
    span.context.run(_current_span.set, None)
    if parent := _current_span.get():
        parent.children.append(span)
        span.event_filter = parent.event_filter
    if event_filter is not None:
        span.event_filter = event_filter
    token = _current_span.set(span)
    try:
        yield span
    finally:
        _current_span.reset(token)


@contextmanager
def discard_spans_on_error() -> Iterator[None]:
    """Removes the spans recorded in this block if it raises, so that a retry does not duplicate them."""
    parent = _current_span.get()
    count = len(parent.children) if parent else 0
    try:
        yield
    except BaseException:
        if parent:
            del parent.children[count:]
        raise


def emit_event[**Parameters, Result](
    event: Event,
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Declares that each call of the decorated function is `event`, with its positional arguments and result."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @wraps(function)
        def call_with_span(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
            if not is_recording(event):
                return function(*args, **kwargs)
            with record_span(event, *args) as span:
                span.result = function(*args, **kwargs)
            return span.result

        return call_with_span

    return decorate


def record_value[Result](key: EventValue, value: Result) -> Result:
    """Returns `value`, and stores it in the current span if there is one."""
    if span := _current_span.get():
        span.values[key] = value
    return value
