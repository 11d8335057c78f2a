"""Taint tracking for NaN and infinity within one stage call.

Stages are pure, so a call can be repeated on arrays that carry the origin of their non-finite values. A NaN that
`np.where` discards takes its origin with it.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from ndotl.assets.render_texture import RenderTexture
from ndotl.debug.conversions import format_short_number, get_first_lane
from ndotl.events import Span, WatchSource, watch_interceptor
from ndotl.stages.calls import StageError, call_stage
from ndotl.stages.program_io import EffectInputs, FragmentInputs, FragmentOutput
from ndotl.stages.uniforms import Uniforms, get_uniforms, use_uniforms
from ndotl.stages.values import Environment, StageValues, get_replaced_names

_LIBRARY_DIRECTORIES = Path(__file__).parents[1], Path(np.__file__).parent


class SourceLine(NamedTuple):
    file: str
    number: int
    operation: str
    function: str | None = None  # None for a line of Python, and otherwise from a `WatchSource`


type Origin = SourceLine | str | None  # a string names one of the stage's inputs


class _TrackedArray(np.ndarray[Any, Any]):
    origin: Origin = None

    def __array_finalize__(self, parent: Any) -> None:
        self.origin = getattr(parent, "origin", None)

    def __array_ufunc__(self, ufunc: Any, method: Any, /, *inputs: Any, **options: Any) -> Any:
        options.pop("out", None)  # `a += b` binds a new array instead
        return _track_result(ufunc.__name__, inputs, getattr(ufunc, method)(*_untrack(inputs), **options))

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Any:
        result = function(*_untrack(inputs), **{key: _untrack(value) for key, value in options.items()})
        if function is np.split:  # which moves helper lanes to the first row
            return _track(result, self.origin)
        if function is np.where and len(inputs) == 3:
            condition = _get_lane_selector(result)(np.asarray(inputs[0], bool))
            inputs = [side for side, mask in zip(inputs[1:], (condition, ~condition), strict=True) if mask.any()]
        return _track_result(function.__name__, inputs, result)


class _TrackedTexture(NamedTuple):
    texture: RenderTexture
    name: str

    def __getattr__(self, name: str) -> Any:
        return getattr(self.texture, name)

    def sample(self, uv: Any) -> Any:
        return self._track_texels(self.texture.sample(_untrack(uv)), uv)

    def load(self, position: Any) -> Any:
        return self._track_texels(self.texture.load(_untrack(position)), position)

    def _track_texels(self, texels: Any, coordinates: Any) -> Any:
        if has_non_finite(get_first_lane(coordinates)):
            return _track(texels, getattr(coordinates, "origin", None))
        return _track(texels, self.name if has_non_finite(texels) and has_non_finite(self.texture.texels) else None)


class _TextureTracker:
    """A proxy for `EffectInputs` or `Uniforms` whose textures label their non-finite texels with their names."""

    def __init__(self, source: EffectInputs | Uniforms) -> None:
        self._source = source

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._source, name)
        return _TrackedTexture(value, name) if isinstance(value, RenderTexture) else value


def has_non_finite(value: Any) -> bool:
    array = np.asarray(value)
    return array.dtype.kind == "f" and not np.isfinite(array).all()


def has_non_finite_result(span: Span) -> bool:
    """Whether a STAGE_CALL span returned a NaN or an infinity in its first lane."""
    return bool(span.run_in_context(lambda: _find_non_finite_outputs(span.result)))


def find_origin_in_stage(span: Span) -> Origin:
    """Repeats a STAGE_CALL span's call on tracked arrays, and returns the origin of its non-finite result."""
    stage, method, *arguments = span.arguments

    def call_tracked() -> list[Any]:
        with use_uniforms(cast(Uniforms, _TextureTracker(get_uniforms()))), watch_interceptor.set(_track_watch):
            return _find_non_finite_outputs(call_stage(stage, method, *map(_track_argument, arguments)))

    try:
        origins = [getattr(output, "origin", None) for output in span.run_in_context(call_tracked)]
    except StageError:  # the stage rejects ndarray subclasses
        return None
    return min(origins, key=lambda origin: not isinstance(origin, SourceLine), default=None)


def _track_watch(name: str | None, value: Any, source: WatchSource | None) -> Any:
    """A non-finite value that has not passed through an earlier statement of a source file originates at `source`."""
    origin = getattr(value, "origin", None)
    if source is None or isinstance(origin, str) or (origin and origin.function is not None):
        return value
    if origin is None and has_non_finite(value):
        description = f"`{name}`" if name else "an argument"
        origin = SourceLine("", 0, f"{description} is {_format_operand(value, value)}")
    return _track(value, origin and SourceLine(source.file, source.line, origin.operation, source.function))


def _find_non_finite_outputs(result: Any) -> list[Any]:
    result = result.color if isinstance(result, FragmentOutput) else result
    outputs = [getattr(result, name) for name in dir(result)] if isinstance(result, StageValues) else [result]
    return [output for output in _flatten(outputs) if has_non_finite(get_first_lane(output))]


def _track_argument(argument: Any) -> Any:
    match argument:
        case Environment():
            return Environment(
                lambda *values: _track(argument.diffuse(*_untrack(values)), "environment"),
                lambda *values: _track(argument.specular(*_untrack(values)), "environment"),
            )
        case FragmentInputs():
            return replace(
                argument,
                environment=_track_argument(argument.environment),
                _sum_lights=lambda response, surface: argument.sum_lights(
                    lambda light: response(_track_argument(light)), _untrack_surface(surface)
                ),
                _shade_forward=lambda surface: _track(
                    argument.shade_forward(_untrack_surface(surface)), _find_surface_origin(surface) or "shade_forward"
                ),
            )
        case EffectInputs():
            return _TextureTracker(argument)
        case StageValues():  # lazily, since a value that the stage never reads may be unavailable
            values = {name: lambda name=name: _track(getattr(argument, name), name) for name in dir(argument)}
            return argument.with_defaults(values)
    return _track(argument, "")


def _find_surface_origin(surface: Any) -> SourceLine | None:
    """The program's line that put a non-finite value in a surface that it lights, if any."""
    names = () if surface is None else sorted(get_replaced_names(surface))
    origins = (getattr(value, "origin", None) for name in names if has_non_finite(value := getattr(surface, name)))
    return next((origin for origin in origins if isinstance(origin, SourceLine)), None)


def _untrack_surface(surface: Any) -> Any:
    if surface is None:
        return None
    return surface.with_defaults({name: lambda name=name: _untrack(getattr(surface, name)) for name in dir(surface)})


def _track(value: Any, origin: Origin) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_track(item, origin) for item in value)
    if not isinstance(value, np.ndarray):
        return value
    view = value.view(_TrackedArray)
    view.origin = origin if has_non_finite(value) else None
    return view


def _get_lane_selector(result: Any) -> Callable[[Any], Any]:
    """Helper lanes are considered only if the first lane of `result` is finite."""
    return get_first_lane if has_non_finite(get_first_lane(result)) else lambda lanes: np.asarray(lanes)


def _track_result(operation: str, inputs: Any, result: Any) -> Any:
    """The result inherits a non-finite operand's origin. If there is none, the calling line is the origin."""
    output = next((each for each in _flatten(result) if has_non_finite(each)), None)
    if output is None:
        return _track(result, None)
    operands, select_lanes = list(_flatten(inputs)), _get_lane_selector(output)
    for operand in operands:
        if isinstance(operand, _TrackedArray) and operand.origin is not None and has_non_finite(select_lanes(operand)):
            return _track(result, operand.origin)
    frame = sys._getframe()
    while frame.f_back and any(map(Path(frame.f_code.co_filename).is_relative_to, _LIBRARY_DIRECTORIES)):
        frame = frame.f_back
    arguments = ", ".join(_format_operand(operand, output) for operand in operands)
    text = f"{operation}({arguments}) gives {_format_operand(output, output)}"
    return _track(result, SourceLine(frame.f_code.co_filename, frame.f_lineno, text))


def _format_operand(value: Any, result: Any) -> str:
    """The component of `value` that corresponds to the first non-finite component of `result`."""
    try:
        number = float(np.broadcast_to(np.asarray(value), result.shape)[~np.isfinite(np.asarray(result))][0])
    except TypeError, ValueError:
        return "…"
    return "NaN" if np.isnan(number) else format_short_number(number).replace("inf", "infinity")


def _untrack(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_untrack, value))
    return np.asarray(value) if isinstance(value, _TrackedArray) else value


def _flatten(value: Any) -> Iterator[Any]:
    if type(value) in (tuple, list):
        for item in value:
            yield from _flatten(item)
    else:
        yield value
