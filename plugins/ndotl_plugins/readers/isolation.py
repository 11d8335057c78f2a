"""Runs a native parser in a worker process, so that its crash, hang or output cannot reach the caller."""

import atexit
import faulthandler
import os
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any
lazy import resource

from ndotl import Error, limits
from ndotl.worker_process import WorkerExitError, WorkerProcess

# Libraries keep memory after a file, so a worker is replaced once its inputs total this many bytes.
_MAX_WORKER_INPUT_BYTES = 16_000_000
_MIN_INPUT_BYTES = 100_000  # that one file counts as

# Each with its input total, by the parent's process id, since a forked process must not use its parent's workers.
_idle_workers: defaultdict[int, list[tuple[WorkerProcess, int]]] = defaultdict(list)


def run_isolated[T](parse: Callable[[], T], byte_count: int) -> T:
    """Returns the result of `parse()`, or raises its exception as a built-in one or `Error`.

    `parse` and its result must be picklable. `byte_count` is the input's size, which determines the timeout.
    """
    timeout = limits.READER_SECONDS + limits.READER_SECONDS_PER_MEGABYTE * byte_count / 1e6
    limit_values = {name: value for name, value in vars(limits).items() if name.isupper()}
    worker, previous_total = _acquire_worker()
    input_total = previous_total + max(byte_count, _MIN_INPUT_BYTES)
    start_time, is_reusable = time.monotonic(), False
    try:
        result, error = worker.call_function((parse, timeout, limit_values))
        is_reusable = input_total < _MAX_WORKER_INPUT_BYTES and not isinstance(error, MemoryError)
    except WorkerExitError as exit_error:
        status = exit_error.status or 0
        if status == 1 and time.monotonic() - start_time >= timeout:
            raise Error(f"damaged, or too complex: its parser exceeded the timeout of {timeout:.0f} s") from None
        if previous_total:  # an earlier file may have corrupted the worker's heap
            return run_isolated(parse, byte_count)
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        raise Error(f"damaged, or too large: its parser crashed ({cause})") from None
    finally:
        if is_reusable:
            _idle_workers[os.getpid()].append((worker, input_total))
        else:
            worker.close()
    if error is not None:
        raise error
    return result


def _acquire_worker() -> tuple[WorkerProcess, int]:
    with suppress(IndexError):
        while not (entry := _idle_workers[os.getpid()].pop())[0].is_running():
            entry[0].close()
        return entry
    return WorkerProcess(_run_parser), 0


@atexit.register
def _close_idle_workers() -> None:
    for worker, _ in _idle_workers.pop(os.getpid(), ()):
        worker.close()


def _run_parser(request: tuple[Callable[[], Any], float, dict[str, Any]]) -> tuple[Any, Exception | None]:
    parse, timeout, limit_values = request
    vars(limits).update(limit_values)
    _disable_output()
    faulthandler.dump_traceback_later(timeout, exit=True)  # with status 1, even if the parser holds the GIL
    try:
        return parse(), None
    except MemoryError:
        return None, MemoryError()
    except Error as error:
        return None, Error(str(error))
    except Exception as error:  # a library's own exception may not be picklable
        return None, ValueError(" ".join(str(error).split()) or type(error).__name__)
    finally:
        faulthandler.cancel_dump_traceback_later()


@cache
def _disable_output() -> None:
    for descriptor in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    if sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
