"""Calls a stage's method, so that any error names the plugin and its line."""

import inspect
import traceback
from typing import Any

import numpy as np

from ndotl.errors import Error
from ndotl.events import Event, emit_event
from ndotl.ir import Array, Symbol, TraceError
from ndotl.ir.symbol import convert_to_symbol
lazy from ndotl.stages.hints import format_stage_exception


class StageError(Error):
    """A plugin raised an exception, which is this one's cause, or returned an invalid value."""


@emit_event(Event.STAGE_CALL)
def call_stage(stage: object, method: str, *arguments: Any) -> Any:
    try:
        return getattr(stage, method)(*arguments)
    except StageError:
        raise
    except (Exception, TraceError) as error:
        if isinstance(error, Error) and error.has_location:  # such as a line of the shader that the stage runs
            located = StageError(str(error))
            located.has_location = True
            raise located from error
        file = _get_code_object(stage, method).co_filename
        frame = next((each for each in traceback.extract_tb(error.__traceback__)[::-1] if each.filename == file), None)
        location = format_stage_location(stage, method, frame.lineno if frame else None)
        raise StageError(f"{location}: {type(error).__name__}: {format_stage_exception(error, frame)}") from error


def evaluate_stage(stage: object, method: str, like: Array, width: int, *arguments: Any) -> Array:
    """Calls a method that returns `width` numbers for each fragment of `like`, or one number for all of them."""
    return validate_stage_result(stage, method, call_stage(stage, method, *arguments), like, width)


def validate_stage_result(stage: object, method: str, result: Any, like: Array, width: int) -> Array:
    shape = (len(like), width) if like.ndim == 2 else (width,)
    try:
        if result is None:
            raise TypeError
        result = (
            convert_to_symbol(result) if isinstance(like, Symbol) or isinstance(result, Symbol) else np.asarray(result)
        )
        return np.broadcast_to(result.astype(np.float32, copy=False), shape)
    except TypeError, ValueError:
        actual = f"an array of shape {result.shape}" if hasattr(result, "shape") else type(result).__name__
        hint = "; a sum or dot product needs keepdims=True" if getattr(result, "shape", None) == shape[:1] else ""
        raise StageError(
            f"{format_stage_location(stage, method)}: gave {actual} where shape {shape} is needed{hint}"
        ) from None


def overrides_method(stage: object, base: type, method: str) -> bool:
    return getattr(type(stage), method) is not getattr(base, method)


def format_stage_location(stage: object, method: str, line: int | None = None) -> str:
    code, kind = _get_code_object(stage, method), getattr(stage, "kind", "")
    return f"{code.co_filename}:{line or code.co_firstlineno}: in {kind} stage {type(stage).__name__}.{method}"


def _get_code_object(stage: object, method: str) -> Any:
    return getattr(inspect.unwrap(getattr(stage, method)), "__code__", format_stage_location.__code__)
