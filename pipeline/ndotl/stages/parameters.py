"""Annotations for a stage's fields, from which validation, docs and sliders are made."""

import inspect
from dataclasses import dataclass
from typing import Annotated, Any, get_type_hints


@dataclass(frozen=True)
class Range:
    """The values that a number may take, both ends included: `Annotated[float, Range(0, 1)]`."""

    low: float = float("-inf")
    high: float = float("inf")


@dataclass(frozen=True)
class ColorMarker:
    """Marks a field as a colour."""


# Users write it like any other colour; the stage's methods see three floats in the working colour space.
Color = Annotated[Any, ColorMarker()]


def resolve_type_hints(stage: type, include_extras: bool = True) -> dict[str, Any]:
    """A class's annotations as types. One that names something imported only for type checkers is `Any`."""
    hints = {}
    for base in reversed(stage.__mro__):
        for name, annotation in inspect.get_annotations(base).items():
            holder = type(base.__name__, (), {"__annotations__": {name: annotation}, "__module__": base.__module__})
            try:
                hints[name] = get_type_hints(holder, include_extras=include_extras)[name]
            except NameError:
                hints[name] = Any
    return hints
