"""Finds assets by the GUIDs in their `.meta` files."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import ndotl
from ndotl import limits

_GUID = re.compile(rb"^guid: *([0-9a-fA-F]{32})", re.MULTILINE)
_HEADER_BYTES = 256
_IRRELEVANT_SUFFIXES = (".cs.meta", ".prefab.meta", ".unity.meta", ".anim.meta", ".fbx.meta")


class GuidIndex:
    """Scans the permitted directories, nearest first, and only as far as each lookup needs."""

    def __init__(self, directory: ndotl.Folder) -> None:
        self._directory, self._paths = directory, dict[str, Path]()
        self._meta_files = _list_meta_files([directory.root, *directory.allowed])

    def find_asset(self, guid: str) -> Path | None:
        """The asset, recorded with its `.meta` file as an input. Raises `ndotl.Error` if only the latter exists."""
        guid = guid.lower()
        while guid not in self._paths:
            if (meta_file := next(self._meta_files, None)) is None:
                return None
            with suppress(OSError), meta_file.open("rb") as file:
                if match := _GUID.search(file.read(_HEADER_BYTES)):
                    self._paths.setdefault(match[1].decode().lower(), meta_file)
        meta_file = self._directory.find(str(self._paths[guid]))
        return self._directory.find(str(meta_file.with_suffix("")))

    def get_meta_file(self, guid: str) -> Path:
        """For a GUID that `find_asset` has found."""
        return self._paths[guid.lower()]


def _list_meta_files(roots: list[Path]) -> Iterator[Path]:
    """Follows no symlink, and skips the directories that Unity ignores."""
    visited, entry_count = set[Path](), 0
    for root in roots:
        pending = deque([root.resolve()])
        while pending:
            if (directory := pending.popleft()) in visited:
                continue
            visited.add(directory)
            entries = _list_entries(directory)
            if (entry_count := entry_count + len(entries)) > limits.UNITY_PROJECT_FILES:
                raise ndotl.Error(f"the search for a GUID is past the limit of {limits.UNITY_PROJECT_FILES:,} files")
            for entry in entries:
                name = entry.name.lower()
                if entry.is_dir(follow_symlinks=False) and not (name.startswith(".") or name.endswith("~")):
                    pending.append(Path(entry))
                elif name.endswith(".meta") and not name.endswith(_IRRELEVANT_SUFFIXES):
                    yield from [Path(entry)] if entry.is_file(follow_symlinks=False) else []


def _list_entries(directory: Path) -> list[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(directory) as entries:
        return sorted(entries, key=lambda entry: entry.name)
    return []
