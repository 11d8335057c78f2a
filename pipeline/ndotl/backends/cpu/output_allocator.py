"""Allocates a render pass's output arrays."""

import weakref
from collections import deque
from typing import Any

import numpy as np

_MIN_RECYCLED_BYTES = 1 << 22  # malloc already recycles smaller blocks


class OutputAllocator:
    """Large arrays reuse memory that the caller has released, since page faults cost as much as rendering."""

    def __init__(self, components: int, dtype: Any) -> None:
        self._components, self._dtype = components, dtype
        self._pixel_bytes = components * np.dtype(dtype).itemsize
        self._free_buffers: deque[Any] = deque(maxlen=1)

    def __call__(self, width: int, height: int) -> Any:
        shape, size = (height, width, self._components), height * width * self._pixel_bytes
        if size < _MIN_RECYCLED_BYTES:
            return np.empty(shape, self._dtype)
        if not self._free_buffers or (memory := self._free_buffers.pop()).size != size:
            memory = np.empty(size, np.uint8)
        # Through a memoryview, every view of the result keeps `array` alive, not just `memory`.
        array = np.frombuffer(memory.data, self._dtype)
        weakref.finalize(
            array, self._free_buffers.append, memory
        ).atexit = False  # at exit the caller may still hold it
        return array.reshape(shape)
