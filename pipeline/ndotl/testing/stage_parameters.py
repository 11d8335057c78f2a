"""The parameter values that a stage is tested with."""

from collections.abc import Iterator
from random import Random
from typing import Any

lazy from PIL.ImageColor import getrgb

from ndotl.errors import Error
from ndotl.shading import srgb_to_linear
from ndotl.stages.description import ParameterDescription, describe_parameters
from ndotl.stages.kinds import Stage
from ndotl.testing import fixtures
from ndotl.testing.errors import LawSkipped
from ndotl.testing.input_domains import BLACK, WHITE

_REQUIRED_NUMBER_DEFAULTS = {"float": 0.5, "int": 1}


def get_parameter_bounds(parameter: ParameterDescription) -> tuple[float, float]:
    """Returns a number's `Range`. An open bound is ten times the default's magnitude, and at least 10."""
    low, high = parameter.range or (None, None)
    open_bound = 10 * max(1, *(abs(value or 0) for value in (parameter.default, low, high)))
    return -open_bound if low is None else low, open_bound if high is None else high


def list_parameter_values(parameter: ParameterDescription) -> list[Any]:
    """Returns the default, then each choice or the range's midpoint and bounds. A number needs a `Range` to vary."""
    alternatives: list[Any] = list(parameter.choices or ())
    if parameter.range is not None and parameter.type in _REQUIRED_NUMBER_DEFAULTS:
        low, high = get_parameter_bounds(parameter)
        alternatives = list(map(int if parameter.type == "int" else float, ((low + high) / 2, low, high)))
    values_by_type: dict[str, list[Any]] = {
        "bool": [False, True],
        "color": [WHITE, BLACK],
        "texture": [fixtures.make_texture()],
        "cubemap": [fixtures.make_cube_map()],
    }
    alternatives += values_by_type.get(parameter.type, [])
    if not parameter.required:
        return [parameter.default, *(value for value in alternatives if repr(value) != repr(parameter.default))]
    if not alternatives and parameter.type not in _REQUIRED_NUMBER_DEFAULTS:
        raise LawSkipped(f"`{parameter.name}` has no default; give it one, or pass an instance to `assert_laws`")
    return alternatives or [_REQUIRED_NUMBER_DEFAULTS[parameter.type]]


def generate_variations(cls: type[Stage]) -> Iterator[dict[str, Any]]:
    """Yields parameter overrides: none, then one parameter at a time, then four combinations of all."""
    options = {parameter.name: list_parameter_values(parameter)[1:] for parameter in describe_parameters(cls)}
    options = {name: alternatives for name, alternatives in options.items() if alternatives}
    yield {}
    yield from ({name: value} for name, alternatives in options.items() for value in alternatives)
    generator = Random(0)
    for _ in range(4 if len(options) > 1 else 0):
        yield {name: generator.choice(alternatives) for name, alternatives in options.items()}


def instantiate_stage(cls: type[Stage], overrides: dict[str, Any]) -> Stage | None:
    """Constructs the stage as a pipeline would. Returns None if its constructor rejects `overrides`."""
    arguments = {}
    for parameter in describe_parameters(cls):
        value = overrides[parameter.name] if parameter.name in overrides else list_parameter_values(parameter)[0]
        arguments[parameter.name] = _convert_to_rgb(value) if parameter.type == "color" and value is not None else value
    try:
        return cls(**arguments)
    except ValueError, Error:
        if overrides:
            return None
        raise


def _convert_to_rgb(color: Any) -> Any:
    if isinstance(color, str):
        color = srgb_to_linear(fixtures.make_read_only(getrgb(color)) / 255)
    return fixtures.make_read_only([color] * 3 if isinstance(color, int | float) else color[:3])
