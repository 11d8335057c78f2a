"""The memory budget for the scenes that a worker keeps loaded."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from ndotl.document import Document, DocumentSource

MAX_RETAINED_BYTES = 512 * 2**20
MAX_RETAINED_SCENES = 256


class RetainedScene(NamedTuple):
    source: DocumentSource
    document: Document
    byte_count: int


def evict_oldest_scenes(scenes: dict[Any, RetainedScene]) -> None:
    """Delete the first entries of `scenes` until it is within the budget. The last always stays."""
    byte_count = sum(scene.byte_count for scene in scenes.values())
    while len(scenes) > 1 and (byte_count > MAX_RETAINED_BYTES or len(scenes) > MAX_RETAINED_SCENES):
        byte_count -= scenes.pop(next(iter(scenes))).byte_count


def count_array_bytes(value: Any, visited: set[int]) -> int:
    """Return the total size of the distinct arrays in nested dataclasses, tuples and lists."""
    if id(value) in visited:
        return 0
    visited.add(id(value))
    if isinstance(value, np.ndarray):
        return value.nbytes
    if dataclasses.is_dataclass(value):
        value = list(getattr(value, "__dict__", {}).values())  # includes cached properties
    return sum(count_array_bytes(item, visited) for item in value) if isinstance(value, tuple | list) else 0
