"""The directories that an untrusted model or pipeline file may read from."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path

_FILE_SCHEME = re.compile(r"^file:(//(?=/))?(/(?=[a-z]:))?", re.IGNORECASE)


class Confinement:
    """Permits the paths below `directories`, which are fixed at construction and unaffected by a later `chdir`."""

    def __init__(self, directories: Iterable[Path]) -> None:
        aliases = {
            Path(os.path.normpath(directory.absolute())): Path(os.path.realpath(directory)) for directory in directories
        }
        self._real_roots = tuple(aliases.values())
        # Deepest first: an allowed directory may be reached through a symlink that leaves a shallower one.
        self._roots = sorted({*aliases, *self._real_roots}, key=lambda root: -len(root.parts))

    def resolve_path(self, path: Path, find_child: Callable[[Path, str], Path] = Path.joinpath) -> Path | None:
        """Returns the real path of `path`, which need not exist, or None if it or a symlink leaves the directories.

        `..` is collapsed lexically. `find_child(directory, name)` looks up each component. An `OSError` always
        concerns a permitted path, so no outcome depends on whether an outside file exists.
        """
        # The lexical check comes before any system call: on Windows, a stat of //host/share connects to that host.
        path = Path(os.path.normpath(path.absolute()))
        root = next((root for root in self._roots if path.is_relative_to(root)), None)
        if root is None:
            return None
        resolved = self._resolve_symlinks(root)
        for name in path.relative_to(root).parts:
            if resolved is None:
                break
            resolved = self._resolve_symlinks(find_child(resolved, name))
        return resolved

    def _resolve_symlinks(self, path: Path) -> Path | None:
        try:
            # The default mode ignores errors such as ENAMETOOLONG, and would leave a symlink unresolved.
            resolved = Path(os.path.realpath(path, strict=os.path.ALLOW_MISSING))
        except OSError:
            if path.is_symlink():
                return None
            raise
        return resolved if any(resolved.is_relative_to(root) for root in self._real_roots) else None


def normalize_case(name: str) -> str:
    """Returns a key that is equal for the file names that Windows or macOS treat as equal."""
    return unicodedata.normalize("NFC", name).casefold()


def parse_portable_path(name: str) -> Path:
    """Returns `name` as a path, with backslashes read as separators and without a `file:` scheme."""
    return Path(_FILE_SCHEME.sub("", name.replace("\\", "/").replace("\0", "")))
