"""A document's leaf values: numbers, vectors, names and colours."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, GetPydanticSchema, WithJsonSchema
from pydantic_core import core_schema
lazy from PIL import ImageColor

from ndotl.assets.confinement import Confinement
from ndotl.errors import format_suggestion
from ndotl.stages.registry import Registry, find_name, normalize_name

MAX_FLOAT = 3e38  # of float32
_SHADERLAB_ALIASES = {
    "lequal": "less_equal",
    "gequal": "greater_equal",
    "off": "none",
}  # as in `ZTest LEqual` and `Cull Off`


class FieldError(ValueError):
    """A validation error at `keys` below the value being validated."""

    def __init__(self, message: str, *keys: str | int) -> None:
        super().__init__(message)
        self.keys = keys

    def with_key_prefix(self, *keys: str | int) -> FieldError:
        """The same error, relative to an ancestor node."""
        return FieldError(str(self), *keys, *self.keys)


type Memo = dict[tuple[Any, int], tuple[Any, Any]]


@dataclass(slots=True)
class ValidationContext:
    """The state that validators share."""

    registry: Registry
    working_directory: Path  # for paths that are not from a file
    pipeline: Any  # the unvalidated `pipeline` section, into which an object's is merged
    cached_results: Memo  # results that the source holds
    new_results: Memo  # results of this validation
    confined_files: dict[tuple[Path, Confinement], Any] = field(default_factory=dict)  # their versions when checked

    def memoize(self, role: Any, source: Any, validate: Callable[[Any, ValidationContext], Any]) -> Any:
        """Validates each `source` object once per `role`, however many keys or frames share it."""
        key = role, id(source)
        entry = self.cached_results.get(key) or self.new_results.get(key)
        if entry is None:
            entry = self.new_results[key] = (
                source,
                validate(source, self),
            )  # the reference keeps the id from being reused
        return entry[1]


def make_parser_schema(
    parse: Callable[[Any, ValidationContext], Any], role: Any = None, per_pipeline: bool = False
) -> GetPydanticSchema:
    """Annotates a type that `parse` alone validates, once per source object."""

    def validate(source: Any, info: Any) -> Any:
        context = info.context
        return context.memoize((parse, id(context.pipeline)) if per_pipeline else role or parse, source, parse)

    return GetPydanticSchema(lambda *_: core_schema.with_info_plain_validator_function(validate), lambda *_: {})


def parse_enum_value(source: Any, names: tuple[Any, ...]) -> Any:
    """The item of `names` that matches `source`, ignoring letter case and separators."""
    string_names = [name for name in names if isinstance(name, str)]
    if (
        isinstance(source, str)
        and (found := source if source in string_names else find_name(source, string_names)) is not None
    ):
        return found
    if isinstance(source, str | int | float | None) and source in names:
        return names[names.index(source)]
    if (alias := _SHADERLAB_ALIASES.get(str(source).lower())) in string_names:
        return alias
    raise FieldError(
        f"unknown value {format_value(source)}; {format_suggestion(normalize_name(str(source)), map(str, names))}"
    )


def make_enum_validator(literal: Any) -> BeforeValidator:
    """Annotates a `Literal`, so that it matches through `parse_enum_value`."""
    return BeforeValidator(lambda source: parse_enum_value(source, literal.__args__))


def format_value(value: Any) -> str:
    """A value, short enough for a one-line message."""
    text = " ".join(repr(value).split())
    return text if len(text) <= 60 else f"{text[:57]}..."


def _check_nonzero(vector: tuple[float, ...]) -> tuple[float, ...]:
    if not any(vector):
        raise FieldError("a zero vector has no direction; give a direction such as [0, -1, 0]")
    return vector


def _parse_matrix_rows(source: Any) -> Any:
    rows = source.tolist() if isinstance(source, np.ndarray) else source
    if not isinstance(rows, list | tuple) or len(rows) != 4:
        raise FieldError("expected four rows of four numbers")
    return rows


def _check_affine(matrix: tuple[tuple[float, ...], ...]) -> tuple[tuple[float, ...], ...]:
    if max(abs(actual - expected) for actual, expected in zip(matrix[3], (0, 0, 0, 1), strict=True)) > 1e-5:
        raise FieldError("the last row must be [0, 0, 0, 1]; if it holds the position, transpose the matrix")
    return matrix


def _make_broadcast_validator(count: int) -> BeforeValidator:
    def broadcast_scalar(source: Any) -> Any:
        return (source,) * count if isinstance(source, int | float) else source

    return BeforeValidator(broadcast_scalar, json_schema_input_type=float | list[float])


def _wrap_scalar(source: Any) -> Any:
    return (source,) if isinstance(source, int | str) else source


Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-MAX_FLOAT, le=MAX_FLOAT)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Vector = tuple[Number, Number, Number]
Direction = Annotated[Vector, AfterValidator(_check_nonzero)]
Scale = Annotated[Vector, _make_broadcast_validator(3)]
Pair = Annotated[tuple[Number, Number], _make_broadcast_validator(2)]
Row = tuple[Number, Number, Number, Number]
ProjectiveMatrix = Annotated[tuple[Row, Row, Row, Row], BeforeValidator(_parse_matrix_rows)]
Matrix = Annotated[ProjectiveMatrix, AfterValidator(_check_affine)]
Name = Annotated[str, Field(coerce_numbers_to_str=True)]
Layers = Annotated[
    tuple[Annotated[int, Field(ge=0, le=31)], ...],
    BeforeValidator(_wrap_scalar, json_schema_input_type=int | list[int]),
]


@dataclass(frozen=True, slots=True)
class ColorConfig:
    """A document's colour. If `srgb`, its RGB is decoded for the linear colour space."""

    rgba: tuple[float, float, float, float]
    srgb: bool = False


WHITE, BLACK, TRANSPARENT = (
    ColorConfig((1.0, 1.0, 1.0, 1.0)),
    ColorConfig((0.0, 0.0, 0.0, 1.0)),
    ColorConfig((0.0, 0.0, 0.0, 0.0)),
)
COLOR_SCHEMA: dict[str, Any] = {
    "anyOf": [
        {"type": "string", "examples": ["#ff8040", "white"]},
        {"type": "number", "minimum": 0},
        {"type": "array", "items": {"type": "number", "minimum": 0}, "minItems": 3, "maxItems": 4},
    ]
}


def parse_color(source: Any, max_integer: int = 16) -> ColorConfig:
    """Rejects integer components above `max_integer`, which are probably 8-bit values."""
    if isinstance(source, ColorConfig):
        return source
    if isinstance(source, str):
        return _parse_color_name(source)
    components = source.tolist() if isinstance(source, np.ndarray) else source
    if isinstance(components, int) and components > 255:  # 808080 and 0xff8040 are numbers to YAML
        raise FieldError(f'this is the number {format_value(components)}; write "#rrggbb", or add .0 for an HDR value')
    components = [components] * 3 if isinstance(components, int | float) else components
    if not (isinstance(components, list | tuple) and len(components) in (3, 4) and all(map(_is_number, components))):
        raise FieldError(
            f'expected a colour: [r, g, b] from 0 to 1, "#rrggbb" or a CSS name, not {format_value(source)}'
        )
    if not all(0 <= component <= MAX_FLOAT for component in components):
        raise FieldError(f"a colour's numbers must be finite and not negative, unlike {format_value(components)}")
    red, green, blue, alpha = (*map(float, components), 1.0)[:4]
    if all(isinstance(component, int) for component in components[:3]) and max_integer < max(components[:3]) <= 255:
        raise FieldError(
            f'{list(components)} looks like a colour from 0 to 255, but colours run from 0 to 1; write "#'
            f'{bytes(components[:3]).hex()}", or [{red}, {green}, {blue}] for an HDR value'
        )
    if alpha > 1:
        raise FieldError(f"alpha runs from 0 to 1, not from 0 to 255, so it cannot be {components[3]}")
    return ColorConfig((red, green, blue, alpha))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, bool)


def _parse_color_name(source: str) -> ColorConfig:
    name = normalize_name(source).replace("_", "")
    common = {"white": WHITE, "black": BLACK, "transparent": TRANSPARENT}
    if name in common:
        return common[name]

    if name not in ImageColor.colormap and not re.fullmatch(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", name):
        nearest = [f"#{name}"] if re.fullmatch("[0-9a-f]{6}", name) else get_close_matches(name, ImageColor.colormap, 1)
        suggestion = "".join(f"did you mean '{match}'? " for match in nearest)
        raise FieldError(f'unknown colour {format_value(source)}; {suggestion}Write [r, g, b], "#rrggbb" or a CSS name')
    red, green, blue, alpha = (*(component / 255 for component in ImageColor.getrgb(name)), 1.0)[:4]
    return ColorConfig((red, green, blue, alpha), srgb=True)


# Lights and emission often exceed 1; reflectance does not.
HdrColor = Annotated[
    ColorConfig, make_parser_schema(lambda source, _: parse_color(source)), WithJsonSchema(COLOR_SCHEMA)
]
ReflectanceColor = Annotated[
    ColorConfig, make_parser_schema(lambda source, _: parse_color(source, 4)), WithJsonSchema(COLOR_SCHEMA)
]
