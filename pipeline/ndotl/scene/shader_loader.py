"""Loads shader files with the loader that is registered for their extension."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from weakref import WeakSet

from ndotl.assets.model import Folder
from ndotl.errors import Error
from ndotl.scene.caches import FileSignature, FileStatCache, InternPool
from ndotl.stages.registry import Registry
from ndotl.stages.shaders import Shader


class LoadedShader:
    """A shader and the files that it has read. It may read more, such as includes, when it builds a variant."""

    shader: Shader

    def __init__(self, path: Path, directory: Folder, file_stats: FileStatCache) -> None:
        self.path, self._directory, self._file_stats = path, directory, file_stats
        self._signatures = {path.absolute(): file_stats.get_signature(path.absolute())}

    @property
    def files(self) -> tuple[FileSignature, ...]:
        """Each file's signature when it was first read."""
        for path in self._directory.requested_paths:
            if path not in self._signatures:
                self._signatures[path] = self._file_stats.get_signature(path)
        return tuple(self._signatures.values())

    @contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Gives an `Error` from the shader's code the shader's location, and keeps the document's location off it."""
        path = self.path.relative_to(Path.cwd()) if self.path.is_relative_to(Path.cwd()) else self.path
        try:
            yield
        except Error as error:
            if error.has_location:
                raise
            raise _make_located_error(f"{path}: {error}") from error
        except OSError as error:
            raise _make_located_error(f"{path}: cannot be read: {error}") from error
        finally:
            _ = self.files


def _make_located_error(message: str) -> Error:
    error = Error(message)
    error.has_location = True
    return error


class ShaderLoader:
    """Loads each shader once, and again when one of its files has changed."""

    def __init__(self, registry: Registry, allow: Iterable[str | PathLike[str]], file_stats: FileStatCache) -> None:
        self._registry, self._file_stats, self._pool = registry, file_stats, InternPool()
        self._allow = tuple(map(Path, allow))
        self._watched, self._version = WeakSet[LoadedShader](), 0

    def poll_version(self) -> int:
        """A number that increases when a file of a loaded shader has changed."""
        if self._watched:
            self._file_stats.clear_signatures()
            if stale := [loaded for loaded in self._watched if not self._file_stats.is_up_to_date(loaded)]:
                self._watched.difference_update(stale)
                self._version += 1
        return self._version

    def load(self, path: Path) -> LoadedShader:
        return self._pool.get(path, lambda: self._read_file(path), self._file_stats.is_up_to_date)

    def _read_file(self, path: Path) -> LoadedShader:
        directory = Folder(Path(os.path.realpath(path.parent)), self._allow, owner="shader")
        loaded = LoadedShader(path, directory, self._file_stats)
        with loaded.locate_errors():
            loaded.shader = self._registry.shader_loaders[path.suffix.lower()](path, directory)
            if not isinstance(loaded.shader, Shader):
                raise Error(f"its loader must return an ndotl.Shader, got {type(loaded.shader).__name__}")
        directory.emit_notice(path)
        self._watched.add(loaded)
        return self._file_stats.retain_recent(loaded)
