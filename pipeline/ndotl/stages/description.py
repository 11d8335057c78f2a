"""A stage's manual page, read from its class: the docstring, and the comment that ends each field's line."""

import dataclasses
import inspect
import re
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from ndotl.stages.kinds import Stage
from ndotl.stages.parameters import ColorMarker, Range, resolve_type_hints


@dataclass(frozen=True)
class ParameterDescription:
    """One of a stage's fields. Every value but an unusual `default` can be written as JSON."""

    name: str
    type: str  # float, int, bool, str, color, texture, choice, or another type's name in lower case
    default: Any  # None where it is `required`
    required: bool
    range: tuple[float | None, float | None] | None  # None for an open end
    choices: tuple[Any, ...] | None
    doc: str


@dataclass(frozen=True)
class StageDescription:
    """What `list`, the stage reference and the preview show of a stage."""

    kind: str
    summary: str  # the docstring's first paragraph, on one line
    text: str  # the rest of it, as Markdown
    parameters: tuple[ParameterDescription, ...]
    obeys: tuple[str, ...]
    waives: tuple[str, ...]


def describe_stage(cls: type[Stage]) -> StageDescription:
    """`dataclasses.asdict` turns the result into plain data."""
    docstring = cls.__doc__ or ""
    if docstring.startswith(f"{cls.__name__}("):  # the docstring that `dataclass` generates
        docstring = ""
    summary, _, text = inspect.cleandoc(docstring).partition("\n\n")
    return StageDescription(cls.kind, " ".join(summary.split()), text, describe_parameters(cls), cls.obeys, cls.waives)


def describe_parameters(cls: type[Stage]) -> tuple[ParameterDescription, ...]:
    """The stage's own fields, then those of its kind."""
    if not dataclasses.is_dataclass(cls):
        return ()
    hints = resolve_type_hints(cls)
    fields = sorted((field for field in dataclasses.fields(cls) if field.init), key=lambda field: field.kw_only is True)
    return tuple(
        _describe_parameter(field, hints[field.name], _read_field_comment(cls, field.name)) for field in fields
    )


def _describe_parameter(field: dataclasses.Field[Any], hint: Any, doc: str) -> ParameterDescription:
    hint, metadata = _unwrap_hint(hint)
    default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
    required = default is dataclasses.MISSING
    choices = get_args(hint) if get_origin(hint) is Literal else None
    type_name = (
        "color" if ColorMarker() in metadata else "choice" if choices else getattr(hint, "__name__", str(hint)).lower()
    )
    value_range = next(
        (
            (_get_finite_bound(marker.low), _get_finite_bound(marker.high))
            for marker in metadata
            if isinstance(marker, Range)
        ),
        None,
    )
    return ParameterDescription(
        field.name, type_name, None if required else default, required, value_range, choices, doc
    )


def _unwrap_hint(hint: Any, metadata: tuple[Any, ...] = ()) -> tuple[Any, tuple[Any, ...]]:
    """A type without `| None` and `Annotated`, and its metadata."""
    args = [arg for arg in get_args(hint) if arg is not NoneType]
    if get_origin(hint) is Annotated:
        return _unwrap_hint(args[0], (*metadata, *args[1:]))
    if get_origin(hint) in (Union, UnionType) and len(args) == 1:
        return _unwrap_hint(args[0], metadata)
    return hint, metadata


def _get_finite_bound(bound: float) -> float | None:
    return bound if abs(bound) < float("inf") else None


def _read_field_comment(cls: type, name: str) -> str:
    owner = next(base for base in cls.__mro__ if name in inspect.get_annotations(base))
    try:
        source = inspect.getsource(owner)
    except OSError, TypeError:  # a class typed at a prompt has no file
        return ""
    match = re.search(rf"^ +{name}: .*?  # (.*)$", source, re.MULTILINE)
    return match[1] if match else ""
