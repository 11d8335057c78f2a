"""Digests of everything that a job's output depends on."""

import dataclasses
import hashlib
import inspect
import json
import math
import os
import time
from collections.abc import Iterable
from functools import cache, lru_cache, partial
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any

import numpy as np

from ndotl.document.tree import SourceString
from ndotl.imports import find_imported_files, is_installed_file
from ndotl.stages.registry import Registry
from ndotl.tools.batch.captured_values import list_captured_values
from ndotl.tools.batch.pickling import Snapshot

FILE_CACHE_SIZE = 1 << 16


class Fingerprinter:
    """Caches each file's digest, so an instance must not outlive its batch."""

    def __init__(self) -> None:
        self._hash_file = lru_cache(FILE_CACHE_SIZE)(self._compute_file_digest)
        self._hash_module = cache(self._compute_module_digest)
        self._list_distributions = cache(packages_distributions)
        self._read_time = math.inf

    def hash_files(self, paths: Iterable[str], read_time: float = math.inf) -> str:
        """A file modified after `read_time` may differ from what the job read, so its digest never matches."""
        self._read_time = read_time
        return _hash_bytes(" ".join(map(self._hash_file, paths)).encode())

    def hash_value(self, value: Any) -> str:
        return _hash_bytes(json.dumps(self._convert_to_json(value)).encode())

    def hash_code(self, registry: Registry) -> str:
        """Hash ndotl's version, and the source and imports of every stage, primitive, channel, loader and plugin."""
        stages = [stage for kind in registry.stages.values() for stage in kind.values()]
        mesh_builders = [primitive.build_mesh for primitive in registry.primitives.values()]
        loaders = *registry.readers.values(), *registry.shader_loaders.values()
        parts = [*stages, *mesh_builders, *registry.channels.values(), *loaders, *registry.plugins]
        return self.hash_value([version("ndotl"), sorted(map(self._hash_source, parts))])

    def _compute_file_digest(self, path: str) -> str:
        try:
            with Path(path).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
                return "edited" if self._read_time < os.fstat(file.fileno()).st_mtime <= time.time() else digest
        except OSError:
            return "unreadable"

    def _convert_to_json(self, value: Any) -> Any:
        """Return a JSON value that is the same in every process, which a pickle is not."""
        if isinstance(value, SourceString) and "." in value:  # it may name a file; released records hash these keys
            return {"text": value, "folder": str(value.directory)}
        if isinstance(value, str | int | float | None):
            return value
        if isinstance(value, list | tuple):
            return [self._convert_to_json(item) for item in value]
        if isinstance(value, dict | frozendict):
            return {"items": [[str(key), self._convert_to_json(item)] for key, item in value.items()]}
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            return {"array": [value.dtype.str, value.shape, _hash_bytes(value.tobytes())]}
        if isinstance(value, Path):
            return {"path": str(value)}
        if isinstance(value, type) and "<locals>" not in value.__qualname__:
            return {"class": [value.__qualname__, self._hash_source(value)]}
        if (
            isinstance(value, type) or "<locals>" in type(value).__qualname__
        ):  # its methods may read any variable of the enclosing function
            return os.urandom(16).hex()
        if dataclasses.is_dataclass(value):
            state = [self._convert_to_json(getattr(value, field.name)) for field in dataclasses.fields(value)]
        else:
            state = [_hash_bytes(Snapshot.capture(value).data)]
        return {"class": [type(value).__qualname__, self._hash_source(type(value))], "state": state}

    def _hash_source(self, code: Any) -> str:
        """Code without a source file, such as a notebook's, gets a random digest."""
        variables = [] if isinstance(code, Path) else list(list_captured_values(code, set()))
        while isinstance(code, partial):
            code = code.func
        if isinstance(code, Path):
            path, module_name = str(code), ""
        else:
            code = code if _is_definition(code) else type(code)
            module_name = code.__name__ if inspect.ismodule(code) else code.__module__ or ""
            try:
                path = inspect.getfile(code)
            except OSError, TypeError:
                path = ""
        if not os.path.isfile(path):  # noqa: PTH113
            return os.urandom(16).hex()
        digest = self._hash_module(path, module_name)
        return self.hash_value([digest, variables]) if variables else digest

    def _compute_module_digest(self, path: str, module_name: str) -> str:
        """An installed package is represented by its version and the modules that are imported from it."""
        parts = set()
        for name, file in find_imported_files(Path(path), module_name).items():
            parts.add(f"{name} {self._hash_file(str(file))}")
            if is_installed_file(file):
                parts.update(map(version, self._list_distributions().get(name.partition(".")[0], ())))
        return self.hash_value([self._hash_file(path), sorted(parts)]) if parts else self._hash_file(path)


def _is_definition(code: Any) -> bool:
    return inspect.ismodule(code) or inspect.isclass(code) or inspect.isroutine(code)


def _hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
