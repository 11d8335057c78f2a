"""Starts a batch's executor: local worker processes, the caller's executor or a Dask cluster."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from ndotl.backends.cpu.threads import count_usable_cores
from ndotl.errors import Error, Notice
from ndotl.extras import import_optional_dependency
from ndotl.tools.batch.dispatch import SubmitFunction
from ndotl.tools.batch.processes import WorkerPool
from ndotl.tools.batch.worker import BatchSetup, run_jobs

CONNECT_TIMEOUT = 10  # seconds


@contextmanager
def start_executor(
    setup: BatchSetup, executor: Executor | None, scheduler: str | None, workers: int | None, job_count: int | None
) -> Iterator[tuple[SubmitFunction, Callable[[], int]]]:
    """Yield a function that submits a chunk of jobs, and one that returns the current worker count."""
    worker_count = workers or min(count_usable_cores(), job_count or count_usable_cores())
    if executor is not None:
        worker_count = workers or getattr(executor, "_max_workers", worker_count)
        yield lambda chunk: executor.submit(run_jobs, setup, chunk), lambda: worker_count
    elif scheduler is not None:
        yield from _connect_to_dask(setup, scheduler, workers)
    else:
        try:
            pool = WorkerPool(partial(run_jobs, setup), worker_count)
        except (pickle.PicklingError, TypeError) as error:
            raise Error(f"the batch's plugins or options cannot be sent to a worker: {error}") from error
        with closing(pool):
            yield pool.submit, lambda: worker_count


def _connect_to_dask(
    setup: BatchSetup, address: str, workers: int | None
) -> Iterator[tuple[SubmitFunction, Callable[[], int]]]:
    distributed = import_optional_dependency("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Error(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        if not client.nthreads():
            warnings.warn(f"waiting for a worker to join the scheduler at {address}", Notice, stacklevel=2)
        thread_counter = _ClusterThreadCounter(client)
        yield (
            partial(client.get_executor(pure=False).submit, run_jobs, setup),
            lambda: workers or thread_counter.get_count(),
        )


class _ClusterThreadCounter:
    """Caches a cluster's thread count for two seconds. Workers may join or leave at any time."""

    def __init__(self, client: Any) -> None:
        self._client, self._count, self._refresh_time = client, 1, 0.0

    def get_count(self) -> int:
        if time.monotonic() >= self._refresh_time:
            with suppress(OSError):  # the jobs' futures report a lost scheduler
                self._count = sum(self._client.nthreads().values()) or 1
            self._refresh_time = time.monotonic() + 2
        return self._count
