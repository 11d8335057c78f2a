"""A document before validation: dicts and lists that are never mutated, with their source locations."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ndotl.assets.confinement import Confinement

Mark = tuple[str, int, int]  # file, line, column


class MarkedDict(dict[str, Any]):
    __slots__ = ("marks",)
    marks: dict[Any, Mark]  # of each key's value, and under `(key,)` of the key itself


class MarkedList(list[Any]):
    __slots__ = ("marks",)
    marks: dict[int, Mark]


class SourceString(str):
    """A string from a file, which may be a path relative to that file's directory.

    It carries its confinement, so that no merge, override or pickle can separate the two.
    """

    directory: Path
    confinement: Confinement | None = None


class InvalidKey(str):
    """Marks an error as located at the key rather than at its value."""


def get_child(node: Any, key: Any) -> Any:
    """The child of `node` at `key`, or None."""
    if isinstance(node, dict):
        return node.get(key)
    return node[key] if isinstance(node, list | tuple) and isinstance(key, int) and key < len(node) else None


def format_location(node: Any, keys: Iterable[str | int]) -> str:
    """`file:line:column: dotted.key`, or the dotted key alone for a value that is not from a file."""
    keys, mark = tuple(keys), None
    for key in keys:
        if (found := getattr(node, "marks", {}).get((key,) if isinstance(key, InvalidKey) else key)) is not None:
            mark = found
        elif get_child(node, key) is not None or isinstance(key, InvalidKey):
            mark = None
        node = get_child(node, key)
    dotted = ".".join(map(str, keys))
    return dotted if mark is None else f"{mark[0]}:{mark[1]}:{mark[2]}: {dotted}"
