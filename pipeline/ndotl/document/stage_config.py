"""A document's reference to a stage, with its parameters validated against the class's fields."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, GetPydanticSchema, TypeAdapter, ValidationError, WithJsonSchema

from ndotl.assets.cube_map import CubeMap
from ndotl.assets.texture import Texture
from ndotl.document import arrays
from ndotl.document.maps import MAP_SCHEMA, parse_cube_map, parse_map
from ndotl.document.merging import is_shader_effect
from ndotl.document.paths import parse_path_parameter
from ndotl.document.properties import ShaderConfig
from ndotl.document.tree import InvalidKey
from ndotl.document.validation_errors import convert_validation_error
from ndotl.document.values import (
    FieldError,
    HdrColor,
    Number,
    ValidationContext,
    format_value,
    make_enum_validator,
    make_parser_schema,
)
from ndotl.errors import Error, format_suggestion
from ndotl.stages.kinds import KIND_SPECS, Stage
from ndotl.stages.parameters import ColorMarker, Range, resolve_type_hints
from ndotl.stages.registry import DEFAULT_STAGES


@dataclass(frozen=True, eq=False)
class StageConfig:
    """A stage class and its validated parameters. Configs that would create equal stages are equal."""

    name: str
    stage: type[Stage]
    parameters: dict[str, Any]  # the explicit ones and every colour, with colours and images still as configs
    has_name: bool = True  # false if only parameters were set, so that `stage` is the kind's default
    instance: Stage | None = None  # an instance that the caller passed instead of a name

    def create_stage(self, converters: Mapping[type, Callable[[Any], Any]]) -> Stage:
        """The stage, with each parameter or item whose type is in `converters` passed through that function."""

        def convert(value: Any) -> Any:
            if type(value) in (tuple, list):
                return type(value)(map(convert, value))
            return converters[type(value)](value) if type(value) in converters else value

        arguments = {key: convert(value) for key, value in self.parameters.items()}
        try:
            if self.instance is None:
                return self.stage(**arguments)
            return dataclasses.replace(self.instance, **arguments) if arguments else self.instance  # type: ignore[type-var]
        except (TypeError, ValueError) as error:
            raise Error(f"the {self.stage.kind} stage '{self.name}' refused its parameters: {error}") from error

    def _get_key(self) -> tuple[Any, ...]:
        parameters = frozenset((key, _make_hashable(value)) for key, value in self.parameters.items())
        return self.stage, self.has_name, parameters, _make_hashable(self.instance)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, StageConfig) and self._get_key() == other._get_key()

    def __hash__(self) -> int:
        return hash(self._get_key())


def _make_hashable(value: Any) -> Any:
    try:
        hash(value)
    except TypeError:
        return id(value)
    return value


@dataclass(frozen=True)
class ParameterSpec:
    """One field of a stage."""

    adapter: TypeAdapter[Any]
    default: Any  # dataclasses.MISSING if it is required
    needs_conversion: bool  # it holds colours or textures, which are converted before the stage gets them


def _find_parameters(stage: type[Stage]) -> dict[str, ParameterSpec]:
    """A stage's parameters by name."""
    if not dataclasses.is_dataclass(stage):
        return {}
    hints = resolve_type_hints(stage)
    parameters = {}
    for field in dataclasses.fields(stage):
        if field.init:
            default = field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
            hint = hints[field.name]
            adapter: TypeAdapter[Any] = TypeAdapter(
                tuple[_build_input_type(hint)],  # type: ignore[misc]  # in a tuple, any type takes a config
                config=ConfigDict(arbitrary_types_allowed=True),
            )
            parameters[field.name] = ParameterSpec(adapter, default, _needs_conversion(hint))
    return parameters


get_parameter_specs: Callable[[Any], dict[str, ParameterSpec]] = lru_cache(maxsize=256)(_find_parameters)


def _parse_texture(source: Any, context: ValidationContext) -> Any:
    return source if isinstance(source, Texture) else parse_map(source, context)


def _parse_cube_map(source: Any, context: ValidationContext) -> Any:
    return source if isinstance(source, CubeMap) else parse_cube_map(source, context)


def _parse_array(source: Any, _: ValidationContext) -> Any:
    array = arrays.parse_numeric_array(source)
    return arrays.freeze_array(array, array.dtype if isinstance(source, np.ndarray) else np.float32)


def _needs_conversion(hint: Any) -> bool:
    is_leaf = hint is Texture or hint is CubeMap or isinstance(hint, ColorMarker)
    return is_leaf or any(map(_needs_conversion, get_args(hint)))


def _build_input_type(hint: Any) -> Any:
    """The pydantic type that validates a document's value for a field."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        if any(isinstance(marker, ColorMarker) for marker in arguments[1:]):
            return HdrColor
        if get_origin(arguments[0]) is tuple:  # a range bounds each item
            items = (each if each is ... else Annotated[(each, *arguments[1:])] for each in get_args(arguments[0]))
            return _build_input_type(get_origin(arguments[0])[tuple(items)])
        metadata = [_convert_range(marker) if isinstance(marker, Range) else marker for marker in arguments[1:]]
        return Annotated[(_build_input_type(arguments[0]), *metadata)]
    if origin is Literal:
        return Annotated[hint, make_enum_validator(hint)]
    if origin in (Union, UnionType):
        return Union[tuple(map(_build_input_type, arguments))]  # noqa: UP007
    if origin in (tuple, list):
        return origin[tuple(map(_build_input_type, arguments))]
    if hint is Texture:
        return Annotated[Any, make_parser_schema(_parse_texture), WithJsonSchema(MAP_SCHEMA)]
    if hint is CubeMap:
        return Annotated[Any, make_parser_schema(_parse_cube_map), WithJsonSchema({"type": ["string", "array"]})]
    if hint is Path:
        return Annotated[Path, BeforeValidator(lambda source, info: parse_path_parameter(source, info.context))]
    if np.ndarray in (hint, origin):
        return Annotated[Any, make_parser_schema(_parse_array), WithJsonSchema({"type": "array"})]
    return Number if hint is float else hint


def _convert_range(value_range: Range) -> Any:
    low, high = (bound if np.isfinite(bound) else None for bound in (value_range.low, value_range.high))
    return Field(ge=low, le=high)


def make_stage_validator(kind: str) -> GetPydanticSchema:
    """Annotates the key that names a stage of this kind."""
    return make_parser_schema(lambda source, context: _parse_stage(kind, source, context), role=kind)


def _parse_stage(kind: str, source: Any, context: ValidationContext) -> StageConfig | ShaderConfig:
    if kind == "effect" and is_shader_effect(source):
        shader = source if isinstance(source, dict) else {"shader": source}
        try:
            return ShaderConfig.parse_config(shader, context)
        except ValidationError as error:
            field_error = convert_validation_error(error, shader)
            raise (field_error if shader is source else FieldError(str(field_error))) from None
    arguments = dict(source) if isinstance(source, dict) else {"use": source}
    use, instance = arguments.pop("use", None), None
    error_keys = ("use",) if isinstance(source, dict) else ()
    if use is None and arguments and KIND_SPECS[kind].is_list:
        raise FieldError(f"expected the {kind}'s name as `use`, as in {{use: NAME, PARAMETER: VALUE}}")
    if isinstance(use, str | None):
        try:
            name = context.registry.name(kind, DEFAULT_STAGES[kind] if use is None else use)
        except Error as error:
            raise FieldError(str(error), *error_keys) from None
        stage = context.registry.stages[kind][name]
    else:
        stage, instance = (use, None) if isinstance(use, type) else (type(use), use)
        if not issubclass(stage, Stage) or getattr(stage, "kind", None) != kind:
            choices = format_suggestion("", context.registry.stages[kind])
            raise FieldError(f"expected the name of the {kind} stage, not {format_value(use)}. {choices}", *error_keys)
        registered = (
            key for key, registered_stage in context.registry.stages[kind].items() if registered_stage is stage
        )
        name = next(registered, stage.__name__)
    return StageConfig(
        name, stage, _validate_parameters(name, stage, arguments, instance, context), use is not None, instance
    )


def _validate_parameters(
    name: str, stage: type[Stage], arguments: dict[str, Any], instance: Any, context: ValidationContext
) -> dict[str, Any]:
    parameters = get_parameter_specs(stage)
    for key in arguments:
        if key not in parameters:
            choices = format_suggestion(key, [*parameters, "use"]) if parameters else "it takes none"
            raise FieldError(f"the {stage.kind} stage '{name}' has no parameter '{key}'; {choices}", InvalidKey(key))
    values = {}
    for key, parameter in parameters.items():
        value = arguments.get(key)
        if value is None:
            value = parameter.default if instance is None or key in arguments else getattr(instance, key)
            if value is dataclasses.MISSING:
                raise FieldError(f"the {stage.kind} stage '{name}' needs its parameter '{key}'")
            if value is None or not parameter.needs_conversion:
                if instance is not None and key in arguments:
                    values[key] = value
                continue
        try:
            (values[key],) = parameter.adapter.validate_python((value,), context=context)
        except ValidationError as error:
            field_error = convert_validation_error(error, (value,))
            raise FieldError(str(field_error), key, *field_error.keys[1:]) from None
    return values
