"""Plain threads, which a forked process starts again."""

import ctypes
import math
import os
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor  # cannot be imported once the main thread has ended

_THREAD_NAME_PREFIX = "ndotl-worker"


@cache
def _get_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(count_usable_cores(), 8), _THREAD_NAME_PREFIX)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_get_pool.cache_clear)


def count_usable_cores() -> int:
    """The cores that the process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores


def submit_task(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    try:
        return _get_pool().submit(function, *arguments)
    except RuntimeError:  # pools close when the main thread ends, though other threads may still be rendering
        future: Future[Any] = Future()
        future.set_result(function(*arguments))
        return future


def set_worker_affinity() -> None:
    """Linux may wake a worker on its caller's core, where it would miss a short frame."""
    if sys.platform == "linux":
        workers = {thread.native_id for thread in threading.enumerate() if thread.name.startswith(_THREAD_NAME_PREFIX)}
        workers.discard(threading.get_native_id())  # under gevent, they all have the caller's id
        allowed = frozenset(os.sched_getaffinity(0))
        _set_affinity(allowed - {_load_libc().sched_getcpu()} or allowed, *filter(None, workers))


@lru_cache(maxsize=1)
def _set_affinity(cores: frozenset[int], *workers: int) -> None:
    for worker in workers:
        with suppress(OSError):  # a sandbox may forbid it
            os.sched_setaffinity(worker, cores)


def run_parallel(function: Callable[[int], Any], count: int) -> None:
    """Calls `function` concurrently with each index below `count`, and waits for every call."""
    if count <= 1:
        function(0)
        return
    futures = [submit_task(function, index) for index in range(1, count)]
    try:
        set_worker_affinity()
        function(0)
    finally:  # even after Ctrl-C, so that nothing is still writing when the caller frees its arrays
        wait(futures)
    for future in futures:
        future.result()


def run_for_each(function: Callable[[Any], Any], items: Sequence[Any], count: int) -> None:
    """Calls `function` with every item, on up to `count` threads."""
    remaining = iter(items)
    run_parallel(lambda _: [function(item) for item in remaining], min(count, len(items)))


@cache
def get_yield_address() -> int:
    """The address of the system's thread-yield function, which kernels call in spin waits."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = _load_libc().sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@cache
def _load_libc() -> ctypes.CDLL:
    return ctypes.PyDLL(None)  # keeps the GIL, which a waking worker would otherwise take from its caller
