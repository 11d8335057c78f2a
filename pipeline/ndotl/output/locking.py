"""The lock that gives one batch or animation exclusive use of an output directory."""

import os
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
lazy import fcntl

from ndotl.errors import Error, Notice
from ndotl.output.atomic_write import translate_write_errors

LOCK_TIMEOUT = 2.0  # seconds; a process that was just killed may still hold the lock
POLL_INTERVAL = 0.05


@contextmanager
def lock_directory(directory: Path, *, blocking: bool = False) -> Iterator[None]:
    """Create and lock `directory`. After LOCK_TIMEOUT, raise an Error or, if `blocking`, warn and keep waiting."""
    message = f"{directory}: another batch or animation is writing to this directory"
    with ExitStack() as cleanup:
        with translate_write_errors(directory):
            directory.mkdir(parents=True, exist_ok=True)
            deadline: float | None = time.monotonic() + LOCK_TIMEOUT
            while not _try_lock(directory, cleanup):
                if deadline is not None and time.monotonic() >= deadline:
                    if not blocking:
                        raise Error(f"{message}; wait for it, or choose another output directory")
                    warnings.warn(f"{message}; waiting for it to finish", Notice, stacklevel=1)
                    deadline = None
                time.sleep(POLL_INTERVAL)
        yield


def _try_lock(directory: Path, cleanup: ExitStack) -> bool:
    """The operating system releases the lock when the process dies, and no lock file remains."""
    if sys.platform == "win32":
        try:
            cleanup.callback(os.close, os.open(directory / ".ndotl-lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY))
        except FileExistsError:
            return False
        return True
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        os.close(descriptor)
        return not isinstance(error, BlockingIOError)  # some network file systems have no locks
    cleanup.callback(os.close, descriptor)
    cleanup.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)  # a forked child would keep the descriptor open
    return True
