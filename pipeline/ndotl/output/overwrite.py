"""The guard that keeps a command from replacing or deleting a file that it reads."""

import os
from collections.abc import Iterable
from pathlib import Path

from ndotl.errors import Error


def get_file_identity(path: str | Path) -> str | None:
    """Return a key that all symlinks and hard links to a file share, or None if `path` does not exist."""
    try:
        # `missing/../name` does not exist yet, but is `name` once a writer has created the directory.
        status = os.stat(os.path.realpath(path) if ".." in str(path) else path)  # noqa: PTH116
    except OSError, ValueError:
        return None
    return f"{status.st_dev}:{status.st_ino}" if status.st_ino else os.path.realpath(path)  # some drives have no inodes


def check_not_input_file(output_files: Iterable[Path], input_files: Iterable[str | Path]) -> None:
    """Raise an Error if one of `output_files` is one of `input_files`.

    `input_files` is consumed only if an output file exists, so a generator may load scenes to list them.
    """
    existing = {identity: path for path in output_files if (identity := get_file_identity(path))}
    for input_file in input_files if existing else ():
        if output_file := existing.get(get_file_identity(input_file) or ""):
            alias = "" if output_file.absolute() == Path(input_file).absolute() else f" ({input_file})"
            raise Error(f"{output_file}: this file is one of the inputs{alias}; choose another output path")
