"""Errors, notices and progress on standard error."""

import logging
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ndotl.errors import Error, Notice, escape_message
from ndotl.output.progress import report_progress as report_progress

EXIT_BAD_INPUT = 2


def print_message(message: object) -> None:
    print(escape_message(message), file=sys.stderr, flush=True)


@contextmanager
def report_diagnostics() -> Iterator[None]:
    """Convert an Error to a message and exit status 2, and print notices and compilations as plain lines."""
    try:
        with _print_notices(), _print_compilations(), _exit_on_sigterm():
            yield
    except Error as error:
        print_message(f"error: {error}")
        sys.exit(EXIT_BAD_INPUT)
    except MemoryError:
        print_message("error: out of memory; try a smaller size, or fewer channels, triangles, textures or shadows")
        sys.exit(EXIT_BAD_INPUT)
    except OSError as error:  # such as a full disk behind standard output
        print_message(f"error: {error}")
        sys.exit(EXIT_BAD_INPUT)
    except KeyboardInterrupt:  # while the commands load, before typer takes over
        sys.exit(128 + signal.SIGINT)


@contextmanager
def _print_notices() -> Iterator[None]:
    printed: set[str] = set()
    with warnings.catch_warnings():
        default_show_warning = warnings.showwarning

        def show_warning(message: Warning | str, category: type[Warning], *arguments: Any, **keywords: Any) -> None:
            if not issubclass(category, Notice):
                default_show_warning(message, category, *arguments, **keywords)
            elif str(message) not in printed:
                printed.add(str(message))
                print_message(f"notice: {message}")

        warnings.simplefilter("always", Notice)
        warnings.showwarning = show_warning
        yield


class _DeduplicatingHandler(logging.Handler):
    """Prints each distinct message once."""

    def __init__(self) -> None:
        super().__init__()
        self._printed = set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if (line := record.getMessage()) not in self._printed:
            self._printed.add(line)
            print_message(line)  # looks up sys.stderr each time, which a progress bar replaces


@contextmanager
def _print_compilations() -> Iterator[None]:
    logger, handler = logging.getLogger("ndotl.compile"), _DeduplicatingHandler()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _exit_on_sigterm() -> Iterator[None]:
    """`kill` and `docker stop` unwind as Ctrl-C does, so that half-written files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous_handler = signal.signal(signal.SIGTERM, lambda signal_number, _: sys.exit(128 + signal_number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous_handler)
