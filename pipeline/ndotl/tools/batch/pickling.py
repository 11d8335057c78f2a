"""Pickles values whose classes or functions a worker cannot import: those of a script, a notebook or a closure."""

import pickle
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from types import FunctionType, LazyImportType, ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from ndotl.imports import find_module_spec

_by_value_lock = threading.Lock()  # cloudpickle's list of by-value modules is global


@dataclass(frozen=True)
class Snapshot:
    """A pickled value. Equal values give equal snapshots.

    Code that cannot be imported stays a reference until the snapshot leaves the process, because loading a
    cloudpickle in the process that made it replaces the methods of the caller's own classes.
    """

    data: bytes
    definitions: tuple[Any, ...] = ()  # the classes, functions and modules that `data` refers to by index

    @classmethod
    def capture(cls, value: Any) -> Snapshot:
        pickler = _SnapshotPickler(file := BytesIO())
        pickler.dump(value)
        return cls(file.getvalue(), tuple(pickler.definitions))

    def load_value(self) -> Any:
        return _SnapshotUnpickler(self).load()

    def __reduce__(self) -> tuple[Any, ...]:
        if not self.definitions:
            return Snapshot, (self.data,)
        with _by_value_lock, ExitStack() as cleanup:
            _ByValuePickler(file := BytesIO(), cleanup).dump(self.definitions)
        return _restore_snapshot, (self.data, file.getvalue())


def is_importable(module: ModuleType | None) -> bool:
    """Whether a new interpreter would get this module by importing its name."""
    if module is None or module.__name__ == "__main__":
        return False
    return _is_importable(module.__name__, getattr(module, "__file__", None))


@lru_cache(1024)
def _is_importable(name: str, file: str | None) -> bool:
    if name.partition(".")[0] in sys.stdlib_module_names:
        return True
    spec = find_module_spec(name)
    return spec is not None and file in (None, spec.origin)


def _get_definition(index: int) -> Any:
    raise pickle.UnpicklingError("a Snapshot's data must be loaded with Snapshot.load_value")


class _SnapshotPickler(pickle.Pickler):
    def __init__(self, file: BytesIO) -> None:
        super().__init__(file)
        self.definitions: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, ModuleType) or (
            isinstance(value, type | FunctionType)
            and ("<" in value.__qualname__ or not is_importable(sys.modules.get(value.__module__)))
        ):
            self.definitions.append(value)
            return _get_definition, (len(self.definitions) - 1,)
        if isinstance(value, Snapshot):
            return Snapshot, (value.data, value.definitions)
        return NotImplemented


class _SnapshotUnpickler(pickle.Unpickler):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(BytesIO(snapshot.data))
        self._definitions = snapshot.definitions

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._definitions.__getitem__ if found is _get_definition else found


class _ByValuePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle copies the code of `__main__`, but assumes that every other loaded module can be imported."""

    def __init__(self, file: BytesIO, cleanup: ExitStack) -> None:
        super().__init__(file)
        self._cleanup = cleanup

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, LazyImportType):
            return _return_value, (value.resolve(),)
        if isinstance(value, type | FunctionType | ModuleType):
            name = value.__name__ if isinstance(value, ModuleType) else value.__module__
            module = sys.modules.get(name)
            if module and not is_importable(module) and name not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self._cleanup.callback(cloudpickle.unregister_pickle_by_value, module)
        return super().reducer_override(value)


def _return_value(value: Any) -> Any:
    return value


def _restore_snapshot(data: bytes, pickled_definitions: bytes) -> Snapshot:
    return Snapshot(data, _load_definitions(pickled_definitions))


# Loading again would replace the classes' methods, and with them the kernels that were compiled for them.
_load_definitions = lru_cache(1)(pickle.loads)
