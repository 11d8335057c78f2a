"""The cache mechanism of every layer, from the document to the backends.

Results are immutable, so object identity serves as their version. `InternPool` makes equal results identical, and
`IdentityMemoizer` recomputes when an input is no longer identical. No cache grows with the number of frames.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterable
from operator import is_
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary, ref

type FileSignature = tuple[Path, int, int]  # path, modification time and size

_RECENT_FILE_COUNT = 4


class IdentityMemoizer[Result]:
    """Caches the last call of `function`. Positional arguments compare by identity, and keyword arguments by value.

    `key`, if given, maps the positional arguments to the objects that are compared in their stead.
    """

    __slots__ = ("_entry", "_function", "_key")

    def __init__(self, function: Callable[..., Result], key: Callable[..., tuple[Any, ...]] | None = None) -> None:
        self._function, self._key = function, key
        self._entry: tuple[tuple[Any, ...], dict[str, Any], Result] | None = None

    def __call__(self, *arguments: Any, **values: Any) -> Result:
        key, entry = self._key(*arguments) if self._key else arguments, self._entry
        # `strict=` would slow this comparison, which runs many times per frame.
        if entry and len(key) == len(entry[0]) and all(map(is_, key, entry[0])) and values == entry[1]:  # noqa: B912
            return entry[2]
        self._entry = entry = None  # releases the old result first, and leaves no entry if `function` raises
        result = self._function(*arguments, **values)
        self._entry = key, values, result
        return result


class InternPool:
    """Holds one object per key, weakly. A key must not reference its own value."""

    def __init__(self) -> None:
        self._objects: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()

    def get[T](self, key: Hashable, create: Callable[[], T], is_valid: Callable[[T], bool] | None = None) -> T:
        value = self._objects.get(key)
        if value is None or (is_valid and not is_valid(value)):
            value = self._objects[key] = create()
        return value


class IdentityKey:
    """Wraps an unhashable object as a key. The strong reference keeps its id from being reused."""

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value = value

    def __hash__(self) -> int:
        return id(self._value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdentityKey) and other._value is self._value


class OverrideCache:
    """Retains the resources built from an overridden document node until that node is garbage-collected."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[ref[Any], Any]] = {}

    def retain(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        alive = {key: entry for key, entry in self._entries.items() if entry[0]() is not None}
        self._entries = alive | {id(node): (ref(node), resource) for node, resource in pairs}


class FileStatCache:
    """Stats each file once per build, and retains the most recently loaded resources."""

    def __init__(self) -> None:
        self._signatures: dict[Path, FileSignature] = {}
        self._recent: deque[Any] = deque(maxlen=_RECENT_FILE_COUNT)

    def clear_signatures(self) -> None:
        self._signatures = {}

    def get_signature(self, path: Path) -> FileSignature:
        if (signature := self._signatures.get(path)) is None:
            try:
                status = path.stat()
                signature = path, status.st_mtime_ns, status.st_size
            except OSError:
                signature = path, 0, -1
            self._signatures[path] = signature
        return signature

    def get_source_key(self, source: Any) -> Hashable:
        """The pool key of a file or an array."""
        return self.get_signature(source) if isinstance(source, Path) else IdentityKey(source)

    def is_up_to_date(self, resource: Any) -> bool:
        """Whether every signature in `resource.files` is current."""
        return all(self.get_signature(signature[0]) == signature for signature in resource.files)

    def retain_recent[T](self, resource: T) -> T:
        self._recent.append(resource)
        return resource
