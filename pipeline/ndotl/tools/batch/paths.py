"""Stores the paths of a job's input files without the directories above them, which may be private."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from ndotl.document.tree import SourceString


def list_named_paths(value: Any) -> Iterator[Path]:
    """Yield the absolute path of each value in a job that may name a file."""
    if isinstance(value, SourceString) and "." in value and "\0" not in value:
        yield value.directory / os.path.expanduser(value)  # noqa: PTH111  (this one never raises)
    elif isinstance(value, Path):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from list_named_paths(item)


class PathCodec:
    """Writes a path as `DIGEST:RELATIVE`, where DIGEST identifies one of `base_directories` or an ancestor of one."""

    def __init__(self, base_directories: Iterable[Path]) -> None:
        self._bases = {key: base for directory in base_directories for key, base in _index_ancestors(directory).items()}

    def encode_path(self, file: str) -> str:
        path = Path(file)
        for parent in path.parents:
            if (key := _compute_key(parent)) in self._bases:
                return f"{key}:{path.relative_to(parent).as_posix()}"
        return file  # on another Windows drive

    def decode_path(self, stored: str) -> str:
        """An absolute path, which ndotl 0.1 stored, is returned unchanged."""
        key, _, relative = stored.partition(":")
        return str(self._bases[key] / relative) if key in self._bases else stored


@lru_cache(1024)
def _compute_key(directory: Path) -> str:
    return hashlib.sha256(bytes(directory)).hexdigest()[:12]


@lru_cache(1024)
def _index_ancestors(directory: Path) -> dict[str, Path]:
    forms = directory, Path(os.path.normpath(directory)), Path(os.path.realpath(directory))
    return {_compute_key(base): base for form in forms for base in (form, *form.parents)}
