"""Finds the files that a failed job may have been meant to read, so that a typo does not expose them to an overwrite.

Such a job, its pipeline file or its model may not parse, so the search is textual and errs toward too many files.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from ndotl import limits
from ndotl.assets.confinement import parse_portable_path
from ndotl.assets.model import Folder

MAX_NAME_LENGTH = 255
_NAME_START = re.compile(r"""(?<![^\x00-\x20"'\[{,:])(?=\S)""")


class NamedFileScanner:
    """Follows file names through pipeline, model and material files, down to files with `target_extensions`."""

    def __init__(
        self, target_extensions: Iterable[str], model_extensions: Iterable[str], allowed_directories: Iterable[Path]
    ) -> None:
        self._scanned_extensions = {".yaml", ".yml", ".json", ".mtl", *model_extensions}
        alternatives = "|".join(map(re.escape, (*self._scanned_extensions, *target_extensions)))
        self._extension_pattern = re.compile(rf"(?:{alternatives})\b", re.IGNORECASE)
        self._allowed_directories = tuple(allowed_directories)
        self._scanned_files: set[Path] = set()

    def scan_line(self, line: str, directory: Path) -> Iterator[Path]:
        """As `scan_files`, for the names in a line of the job list in `directory`."""
        names = map(parse_portable_path, self._list_names(line))
        return self.scan_files(directory / os.path.expanduser(name) for name in names)  # noqa: PTH111  (never raises)

    def scan_files(self, paths: Iterable[Path]) -> Iterator[Path]:
        """Yield `paths` and the files that they name, directly or not. Each file is scanned only once."""
        pending = [(path, path.parent) for path in paths]
        while pending:
            path, root = pending.pop()
            yield path
            if path.suffix.lower() in self._scanned_extensions and path not in self._scanned_files:
                self._scanned_files.add(path)
                root = root if path.suffix.lower() == ".mtl" else path.parent
                resolver = Folder(Path(os.path.realpath(root)), self._allowed_directories)
                for name in set(self._list_names(_read_text(path))):
                    candidates = (resolver.find_optional(name, base) for base in {path.parent, root})
                    pending += [(file, root) for file in candidates if file]

    def _list_names(self, text: str) -> Iterator[str]:
        """A name may hold spaces and punctuation, so every possible start is tried."""
        for extension in self._extension_pattern.finditer(text):
            line = text[max(0, extension.end() - MAX_NAME_LENGTH) : extension.end()].rpartition("\n")[2]
            for start in _NAME_START.finditer(line):
                name = line[start.start() :]
                yield from (name, unquote(name))
                with suppress(ValueError):
                    yield json.loads(f'"{name}"')


def _read_text(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                data = file.read(limits.DOCUMENT_BYTES)
            return data.decode(json.detect_encoding(data), "replace")
    return ""
