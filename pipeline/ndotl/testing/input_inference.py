"""Infers the custom attributes and material properties that a stage reads, and types with which it runs.

A stage declares neither. Each failed lookup adds a name, and any other error tries the next type of some name.
"""

import heapq
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from difflib import get_close_matches
from string import digits

from ndotl.errors import translate_unity_name
from ndotl.stages.values import MeshVertex, SurfacePoint
from ndotl.testing.draw_state import DrawState, ValueType
from ndotl.testing.errors import MalformedStageError, find_stage_frame

# Three components come first: they also stand in for a scalar that scales a colour or a position.
_ATTRIBUTE_WIDTHS = 3, 1, 2, 4, 8, 9, 16
_PROPERTY_TYPES: tuple[ValueType, ...] = (3, 1, 2, 4, "map", 9, 16)
_MAX_ATTEMPTS = 1000

type _Input = tuple[bool, str]  # whether it is a property, and its name
type _Assignment = tuple[tuple[_Input, int], ...]  # each input with the index of its type


def infer_draw_state(run_stage: Callable[[DrawState], object], initial: DrawState) -> DrawState:
    """Returns a state with which `run_stage` succeeds, or raises the error of the attempt that got furthest."""
    queue: list[tuple[tuple[float, ...], int, _Assignment]] = [((), 0, ())]
    visited: set[_Assignment] = set()
    failures: list[tuple[tuple[float, ...], str]] = []
    while queue and len(failures) < _MAX_ATTEMPTS:
        *_, assignment = heapq.heappop(queue)
        state = _apply_assignment(initial, assignment)
        try:
            run_stage(state)
        except MalformedStageError as error:
            missing = _find_missing_input(error.__cause__)
            if missing in dict(assignment):  # the KeyError is from a dict other than the properties
                raise
            frame = find_stage_frame(error.__cause__) if error.__cause__ else None
            priority = -len(assignment), -(frame.lineno or 0) if frame else -math.inf
            assumptions = state.format_assumptions()
            failures.append((priority, f"{error}, assuming {assumptions}" if assumptions else str(error)))
            successors = [(*assignment, (missing, 0))] if missing else _list_next_types(assignment)
            for successor in set(successors) - visited:
                visited.add(successor)
                heapq.heappush(queue, (priority, sum(index for _, index in successor), successor))
        else:
            return state
    raise MalformedStageError(min(failures, key=lambda failure: failure[0])[1])


def _apply_assignment(state: DrawState, assignment: _Assignment) -> DrawState:
    widths = {name: _ATTRIBUTE_WIDTHS[index] for (is_property, name), index in assignment if not is_property}
    types = {name: _PROPERTY_TYPES[index] for (is_property, name), index in assignment if is_property}
    return replace(state, attribute_widths=frozendict(widths), property_types=frozendict(types))


def _list_next_types(assignment: _Assignment) -> list[_Assignment]:
    return [
        (*assignment[:position], (key, index + 1), *assignment[position + 1 :])
        for position, (key, index) in enumerate(assignment)
        if index + 1 < len(_PROPERTY_TYPES if key[0] else _ATTRIBUTE_WIDTHS)
    ]


def _find_missing_input(error: BaseException | None) -> _Input | None:
    match error:
        case KeyError(args=(str(name),)):
            return True, name
        case AttributeError(name=str(name), obj=SurfacePoint() | MeshVertex() as values):
            is_mistake = translate_unity_name(name, dir(values)) or _is_misspelling(name, dir(values))
            return None if is_mistake else (False, name)
    return None


def _is_misspelling(name: str, known_names: list[str]) -> bool:
    """Whether `name` is about one edit from a known name. A numbered name, such as `color2`, is not."""
    if name.rstrip(digits) in known_names:
        return False
    letters = Counter(name)
    matches = map(Counter, get_close_matches(name, known_names, cutoff=0.75))
    return any((letters - match).total() + (match - letters).total() <= 2 for match in matches)
