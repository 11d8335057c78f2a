"""The exceptions that end a law's test, and the translation of a stage's own exceptions."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ndotl.stages.calls import StageError
from ndotl.stages.hints import format_stage_exception

_LIBRARY_DIRECTORIES = Path(__file__).parents[1], Path(np.__file__).parent


class MalformedStageError(Exception):
    """A stage raised an exception, which is this one's cause, or returned an invalid result."""


class LawSkipped(Exception):
    """A law cannot be tested on this stage. The message is the reason."""


def find_stage_frame(error: BaseException) -> traceback.FrameSummary | None:
    """Returns the innermost frame of the traceback that is outside ndotl, NumPy and contextlib."""
    frames = reversed(traceback.extract_tb(error.__traceback__))
    return next((frame for frame in frames if not _is_library_file(Path(frame.filename))), None)


def _is_library_file(path: Path) -> bool:
    return path.name == "contextlib.py" or any(map(path.is_relative_to, _LIBRARY_DIRECTORIES))


@contextmanager
def translate_stage_errors(subject: str) -> Iterator[None]:
    """Raises a stage's exception as a `MalformedStageError` that names `subject` and the stage's source line."""
    try:
        yield
    except MalformedStageError, LawSkipped:
        raise
    except Exception as error:
        cause = error.__cause__ if isinstance(error, StageError) else error
        if cause is None:  # the renderer rejected a result, and its message has the location
            raise MalformedStageError(str(error)) from None
        frame = find_stage_frame(cause)
        location = f" at {frame.filename}:{frame.lineno}" if frame else ""
        if isinstance(cause, ValueError) and "read-only" in str(cause):
            message = f"writes into its inputs{location}; write `x = x * y`, not `x *= y`"
        else:
            message = f"raises {type(cause).__name__}{location}: {format_stage_exception(cause, frame)}"
        raise MalformedStageError(f"{subject} {message}") from cause
