"""Atomic file writes."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

from ndotl.errors import Error

PARTIAL_SUFFIX = ".ndotl-partial"  # ends the name of a file that is still being written


def check_writable(path: Path) -> None:
    """Raise an Error if `path` cannot be written, before any rendering. Missing parent directories are allowed."""
    with translate_write_errors(path):
        _get_existing_mode(path)
        directory = next(parent for parent in Path(os.path.realpath(path)).parents if parent.exists())
        if not directory.is_dir():
            raise Error(f"{path}: cannot write it: {directory} is not a directory")
        if not os.access(directory, os.W_OK | os.X_OK):
            raise Error(f"{path}: cannot write it: the directory {directory} is read-only")


class Transaction:
    """Stages files beside their targets, and renames them when the block ends without an exception.

    After an exception, such as a full disk, the uncommitted files and the directories made for them are removed.
    """

    def __init__(self) -> None:
        self._staged: list[tuple[Path, Path]] = []  # each partial file and its target
        self._new_directories: list[Path] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self.commit()
        finally:
            for partial, _target in self._staged:
                with suppress(OSError, ValueError):
                    partial.unlink()
            for directory in reversed(self._new_directories):
                with suppress(OSError, ValueError):
                    directory.rmdir()

    @contextmanager
    def open_file(self, path: Path) -> Iterator[BinaryIO]:
        target = Path(os.path.realpath(path)) if os.path.islink(path) else path  # noqa: PTH114  (this one never raises)
        partial = target.with_name(f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}")
        with translate_write_errors(path):
            mode = _get_existing_mode(path)
            if mode is None and not target.parent.is_dir():
                self._new_directories += [parent for parent in reversed(target.parents) if not parent.exists()]
                target.parent.mkdir(parents=True, exist_ok=True)
            self._staged.append((partial, target))
            with partial.open("x+b") as file:
                if mode is not None:
                    with suppress(OSError):  # some file systems have no modes
                        partial.chmod(mode)
                yield file

    def stage_file(self, path: Path, content: bytes) -> None:
        with self.open_file(path) as file:
            file.write(content)

    def commit(self) -> None:
        for partial, target in self._staged:
            with translate_write_errors(target):
                partial.replace(target)
        self._staged, self._new_directories = [], []


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a binary file that replaces `path` when the block ends without an exception."""
    with Transaction() as transaction, transaction.open_file(path) as file:
        yield file


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write all of the files or, if one cannot be written, none."""
    with Transaction() as transaction:
        for path, content in contents.items():
            transaction.stage_file(path, content)


def remove_partial_files(directory: Path) -> None:
    """Delete the files that a killed process staged in `directory`. The caller must hold its lock."""
    with suppress(OSError):
        for partial in directory.glob(f".*{PARTIAL_SUFFIX}"):
            partial.unlink()


def _get_existing_mode(path: Path) -> int | None:
    """Return the permission bits of `path`, or None if it is absent. Raise unless it is a writable regular file."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError, NotADirectoryError:
        return None
    if not stat.S_ISREG(mode):
        raise Error(f"{path}: cannot write it: it is {'a directory' if stat.S_ISDIR(mode) else 'not a regular file'}")
    if not os.access(path, os.W_OK):
        raise Error(f"{path}: cannot write it: it is read-only")
    return stat.S_IMODE(mode)


@contextmanager
def translate_write_errors(path: Path) -> Iterator[None]:
    """Convert a file system error to an Error that names `path`."""
    try:
        yield
    except OSError as error:
        raise Error(f"{path}: cannot write it: {error.strerror or error}") from error
    except UnicodeEncodeError as error:
        raise Error(f"{path}: cannot write it: {error.encoding} cannot encode the path; use a UTF-8 locale") from error
