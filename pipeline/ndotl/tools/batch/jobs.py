"""Parses jobs from a JSON Lines file or an iterable of mappings."""

import io
import json
import pickle
import sys
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ndotl import limits
from ndotl.document.sections import Section, expand_section
from ndotl.document.tree import SourceString
from ndotl.errors import Error, format_suggestion, has_control_characters
from ndotl.tools.batch.pickling import Snapshot
from ndotl.tools.batch.results import Result

JOB_KEYS = ("name", "source", "set", "pipeline")
EXAMPLE_JOB = '{"name": "front", "source": "scene.yaml", "set": {"scene.camera.azimuth": 0}}'
STANDARD_INPUT = "-"

Jobs = str | PathLike[str] | Iterable[Mapping[str, Any]]


class LocatedJob(dict[str, Any]):
    """A job's keys, and what messages call it instead of its index."""

    def __init__(self, location: str, **fields: Any) -> None:
        super().__init__(fields)
        self.location = location


@dataclass(frozen=True)
class Job:
    """An immutable snapshot of a job. Pickling copies its arrays, and equal sources compare equal."""

    name: str | None
    location: str
    source: Snapshot  # the source and the pipeline; None selects the batch's default
    overrides: Snapshot
    digest: str = ""  # of everything but its input files; set when it is admitted to an output directory
    inputs_are_known: bool = False  # the record lists its input files, and they are unchanged
    scan_only: bool = False  # list its input files, and render nothing


@dataclass(frozen=True)
class RejectedJob:
    """An entry that is not a valid job."""

    result: Result
    entry: Any  # the line or the mapping
    directory: Path  # that its paths are relative to


def read_jobs(jobs: Jobs) -> Iterator[Job | RejectedJob]:
    """Yield a Job for each valid entry, and a RejectedJob for each other."""
    if isinstance(jobs, Mapping):
        raise Error("expected a list of jobs, not one job")
    if isinstance(jobs, str | PathLike):
        return _parse_entries(_read_lines(jobs), Path.cwd() if _is_pipe(Path(jobs)) else Path(jobs).parent.resolve())
    entries = ((job.location if isinstance(job, LocatedJob) else f"job {i}", job) for i, job in enumerate(jobs))
    return _parse_entries(entries, Path.cwd())


def check_job_list(jobs: Jobs, source_extensions: Iterable[str]) -> None:
    """Refuses a directory, a source or a binary file, each line of which would otherwise be a failed job."""
    if not isinstance(jobs, str | PathLike):
        return
    path = Path(jobs)
    if path.is_dir() or path.suffix.lower() in source_extensions or (path.is_file() and _is_binary(path)):
        raise Error(f"{jobs}: this is not a job list; `ndotl render` takes a source, or a directory of models")


def fold_name(name: str) -> str:
    """`name` as macOS and Windows compare it."""
    return unicodedata.normalize("NFC", name.casefold())


def _is_binary(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        start = file.read(4096)
        return "\0" in start.decode(json.detect_encoding(start), "replace")
    return False


def _parse_entries(entries: Iterable[tuple[str, Any]], directory: Path) -> Iterator[Job | RejectedJob]:
    for location, entry in entries:
        name = None
        try:
            fields = _validate_keys(_parse_line(entry) if isinstance(entry, str) else entry)
            name = _validate_name(fields.get("name"))
            job: Job | RejectedJob = _create_job(name, location, anchor_paths(fields, directory))
        except Error as error:
            job = RejectedJob(Result(name, location, error=str(error)), entry, directory)
        except RecursionError:
            job = RejectedJob(Result(name, location, error="it is nested too deeply"), entry, directory)
        yield job


def count_jobs(jobs: Jobs) -> int | None:
    """Return the job count, or None if counting would consume `jobs`."""
    if isinstance(jobs, str | PathLike):
        return None if jobs == STANDARD_INPUT or _is_pipe(Path(jobs)) else sum(1 for _ in _read_lines(jobs))
    return len(jobs) if isinstance(jobs, Sized) else None


def anchor_paths(value: Any, directory: Path) -> Any:
    """Return a copy of `value` whose paths resolve against `directory`, whatever a worker's working directory."""
    if isinstance(value, str):
        text = SourceString(value)
        text.directory = getattr(value, "directory", directory)
        return text
    if isinstance(value, PathLike):
        return directory / Path(value).expanduser()
    if isinstance(value, Section):
        value = value.to_dict()
    if isinstance(value, Mapping):
        return {key: anchor_paths(item, directory) for key, item in value.items()}
    if type(value) in (list, tuple):
        return [anchor_paths(item, directory) for item in value]
    return value


def _is_pipe(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


def _read_lines(path: str | PathLike[str]) -> Iterator[tuple[str, str]]:
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else Path(path).open("rb") as binary:
            assert isinstance(binary, io.BufferedReader)
            text = io.TextIOWrapper(binary, json.detect_encoding(binary.peek(4)[:4]), "surrogateescape")
            for line_number, line in enumerate(iter(lambda: text.readline(limits.JOB_LINE + 1), ""), 1):
                if len(line) > limits.JOB_LINE:
                    raise Error(f"{path}:{line_number}: a line is past the limit of {limits.JOB_LINE:,} characters")
                line = line.lstrip("\ufeff").rstrip()  # concatenated files keep their byte-order marks
                if line and not line.lstrip().startswith(("#", "//")):
                    if line.lstrip() in ("[", "{"):
                        raise Error(
                            f"{path}:{line_number}: write each job on one line, with no list around them: {EXAMPLE_JOB}"
                        )
                    yield f"{path}:{line_number}", line
    except (OSError, UnicodeError) as error:
        raise Error(f"{path}: cannot read it: {getattr(error, 'strerror', error)}") from error


def _parse_line(line: str) -> Any:
    try:
        line.encode()
        return json.loads(line, object_pairs_hook=_build_unique_dict)
    except UnicodeEncodeError:
        raise Error("it is not UTF-8 text; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        raise Error(f"not JSON at column {error.colno}: {error.msg.removesuffix(' at')}") from None
    except ValueError as error:  # a number with thousands of digits
        raise Error(f"not JSON: {error}") from None


def _build_unique_dict(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {}
    for key, value in pairs:
        if key in fields:
            raise Error(f"the key '{key}' is given twice")
        fields[key] = value
    return fields


def _validate_keys(entry: Any) -> Mapping[str, Any]:
    if not isinstance(entry, Mapping):
        raise Error(f"expected one job, such as {EXAMPLE_JOB}")
    for key in entry:
        if key not in JOB_KEYS:
            raise Error(f"unknown key '{key}'; {format_suggestion(str(key), JOB_KEYS)}")
    return {key: expand_section(value) for key, value in entry.items()}


def _validate_name(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, bool) or not (isinstance(value, str) or hasattr(value, "__index__")):
        raise Error("'name' must be a string or an integer")
    if has_control_characters(name := str(value)):
        raise Error(f"the name {name!r} has a control character")
    return name


def _create_job(name: str | None, location: str, fields: Mapping[str, Any]) -> Job:
    source, overrides, pipeline = fields.get("source"), fields.get("set"), fields.get("pipeline")
    if not isinstance(overrides, dict | None):
        raise Error("""'set' must hold dotted keys and their values, as in {"output.size": [64, 64]}""")
    for key, value in ("source", source), ("pipeline", pipeline):
        if not isinstance(value, str | Path | dict | None):
            raise Error(f"'{key}' must be a file, a bundled pipeline's name or a mapping")
    try:
        return Job(name, location, Snapshot.capture((source, pipeline)), Snapshot.capture(overrides or {}))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise Error(f"it cannot be sent to a worker: {error}") from error
