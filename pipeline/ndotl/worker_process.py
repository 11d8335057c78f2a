"""A worker process, which calls one function for each request.

It is a new interpreter. Forking would copy locks that the caller's other threads hold, and `multiprocessing`'s other
start methods run the caller's script again.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any

_READY = b"ndotl worker ready\n"  # follows whatever the interpreter's start-up files print
# Ctrl-C reaches the parent too, which stops the workers.
_BOOTSTRAP = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from {__name__} import serve_requests
serve_requests()
"""


class WorkerExitError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # negative for a signal


class WorkerProcess:
    """Serves one call at a time, and ends when its parent does."""

    def __init__(self, function: Callable[[Any], Any], working_directory: Path | None = None) -> None:
        self._unsent_function: bytes | None = pickle.dumps(function)
        command = [sys.executable, "-P", "-c", _BOOTSTRAP, *map(str, sys.path)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=working_directory)

    def call_function(self, argument: Any) -> Any:
        request, requests, responses = pickle.dumps(argument), self._process.stdin, self._process.stdout
        assert requests is not None and responses is not None
        try:
            if self._unsent_function is not None:
                any(line.endswith(_READY) for line in responses)
                _send_message(requests, self._unsent_function)
                self._unsent_function = None
            _send_message(requests, request)
            response = pickle.load(responses)
        except EOFError, OSError, pickle.UnpicklingError:
            status = self._reap_process()
            raise WorkerExitError(f"the worker {_describe_exit(status)}", status) from None
        return pickle.loads(response)

    def is_running(self) -> bool:
        return self._process.poll() is None

    def kill(self) -> None:
        """Another thread's `call_function` then raises WorkerExitError."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._reap_process()

    def _reap_process(self) -> int:
        with suppress(OSError), self._process:  # closes the pipes
            pass
        return self._process.wait()


def serve_requests() -> None:
    """Run a worker: read a function from standard input, then its arguments, and write each result."""
    requests, responses = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what a plugin prints must not enter the pipe
    sys.stdout = sys.stderr
    responses.write(_READY)
    responses.flush()
    messages: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive_messages, args=(requests, messages), daemon=True).start()
    gc.set_threshold(200_000)  # imports create many long-lived objects and little garbage
    try:
        function = pickle.loads(messages.get())
        while True:
            _send_message(responses, pickle.dumps(function(pickle.loads(messages.get()))))
    except BrokenPipeError:
        pass
    except BaseException:
        sys.excepthook(*sys.exc_info())
    os._exit(1)  # a normal exit would wait for the reading thread's lock on `requests`


def _receive_messages(pipe: IO[bytes], messages: SimpleQueue[bytes]) -> None:
    """The pipe closes when the parent dies, which ends the worker even in the middle of a job."""
    try:
        while True:
            messages.put(pickle.load(pipe))
    finally:
        os._exit(1)


def _send_message(pipe: IO[bytes], message: bytes) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _describe_exit(status: int) -> str:
    if status >= 0:
        return f"ended with status {status}"
    return f"was killed by signal {-status}" + (", perhaps for lack of memory" if status == -9 else "")
