"""Screen-space derivatives of any expression, as forward differences to the pixels to the right and below.

Traced code evaluates the expression's subgraph again with its interpolants substituted. Real arrays have no graph, so
their batch gets helper lanes, as a GPU's quads do.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import numpy as np

from ndotl.events import discard_spans_on_error
from ndotl.ir.control_flow import create_input
from ndotl.ir.graph import Node, is_derivative, substitute_nodes
from ndotl.ir.loops import first_helper_lane, open_loops
from ndotl.ir.symbol import Symbol

STEPS = np.eye(2, dtype=np.float32)  # in pixels, for each axis

type Differentiator = Callable[[Any, int], Any]

_differentiator: ContextVar[Differentiator | None] = ContextVar("differentiator", default=None)
use_differentiator = _differentiator.set


class _HelperLanesRequired(BaseException):
    """Not an Exception, so that a stage's own `except` does not catch it."""


def has_derivatives() -> bool:
    """Whether the running code shades pixels, and not vertices or test inputs."""
    return _differentiator.get() is not None


def differentiate(value: Any, axis: int) -> Any:
    """The change in `value` over one pixel along `axis`. It is 0 where no pixel is being shaded."""
    value = value.astype(np.float32) if isinstance(value, Symbol) else np.asanyarray(value, np.float32)
    differentiator = _differentiator.get()
    return np.zeros_like(value) if differentiator is None else differentiator(value, axis)


@contextmanager
def trace_derivatives(get_interpolants: Callable[[Any], Sequence[Symbol]]) -> Iterator[None]:
    """`get_interpolants(step)` returns the symbols that vary over the screen, moved by `step` pixels or by None."""

    @cache
    def get_substitutions(axis: int) -> dict[Node, Node]:
        pairs = zip(get_interpolants(None), get_interpolants(STEPS[axis]), strict=True)
        return {centre.node: neighbour.node for centre, neighbour in pairs}

    def subtract_neighbour(value: Any, axis: int) -> Any:
        if not isinstance(value, Symbol):
            return np.zeros_like(value)
        substitutions = get_substitutions(axis)
        for loop in open_loops.get():
            if axis not in loop.substitutions:
                inputs = {item.node: create_input(object(), item.shape, item.dtype).node for item in loop.carried}
                loop.substitutions[axis] = substitutions | inputs
            substitutions = loop.substitutions[axis]
        node = substitute_nodes(value.node, substitutions, is_derivative)
        return np.zeros_like(value) if node is value.node else Symbol(node, value.shape) - value

    with use_differentiator(subtract_neighbour):
        yield


def run_with_helper_lanes(shade: Callable[[Any], Sequence[Any]], count: int) -> Sequence[Any]:
    """Calls `shade(None)` for `count` real fragments or, if that takes a derivative, `shade(steps)`.

    The second call must shade its fragments three times over, each lane moved by its row of `steps`.
    """

    def request_helper_lanes(value: Any, axis: int) -> Any:
        raise _HelperLanesRequired

    def subtract_helper_lanes(value: Any, axis: int) -> Any:
        if value.shape[:1] != (3 * count,):
            return np.zeros_like(value)
        centre, *neighbours = np.split(value, 3)
        return np.concatenate([neighbours[axis] - centre] * 3)

    try:
        with discard_spans_on_error(), use_differentiator(request_helper_lanes):
            return shade(None)
    except _HelperLanesRequired:
        pass
    with use_differentiator(subtract_helper_lanes), first_helper_lane.set(count):
        results = shade(np.repeat(np.vstack([np.zeros(2, np.float32), STEPS]), count, axis=0))
    return [result[:count] if np.ndim(result) == 2 else result for result in results]
