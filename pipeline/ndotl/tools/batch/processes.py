"""Worker processes on this machine.

In the standard library's pool, one worker's death fails every job, and workers outlive a parent that is killed.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from ndotl.worker_process import WorkerExitError, WorkerProcess


class WorkerPool:
    """Calls `function` in up to `process_count` processes. A thread starts each on demand, and after a crash."""

    def __init__(self, function: Callable[[Any], Any], process_count: int) -> None:
        self._start_process = partial(WorkerProcess, function, Path.cwd())
        self._threads = ThreadPoolExecutor(process_count, "ndotl-batch")
        self._processes: dict[int, WorkerProcess] = {}  # by the identifier of the thread that uses each
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, argument: Any) -> Future[Any]:
        return self._threads.submit(self._call_function, argument)

    def close(self) -> None:
        """Workers write no output files, so they can be killed at any moment."""
        with self._lock:
            self._closed = True
            for process in self._processes.values():
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            process.close()

    def _call_function(self, argument: Any) -> Any:
        thread_id = threading.get_ident()
        with self._lock:
            if self._closed:
                raise WorkerExitError("the batch has ended")
            if thread_id not in self._processes:
                self._processes[thread_id] = self._start_process()
            process = self._processes[thread_id]
        try:
            return process.call_function(argument)
        except WorkerExitError:
            with self._lock:
                del self._processes[thread_id]
            raise
