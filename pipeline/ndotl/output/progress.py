"""Progress reporting on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

LOG_INTERVAL_SECONDS = 10


@contextmanager
def report_progress(label: str, total: int | None, enabled: bool = True) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each step. It draws a bar on a terminal, and logs periodically elsewhere."""
    if not enabled:
        yield lambda: None
    elif sys.stderr.isatty():
        yield from _show_progress_bar(label, total)
    else:
        yield _create_progress_logger(label, total)


def _show_progress_bar(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as display:
        task = display.add_task(label, total=total)
        yield lambda: display.advance(task)


def _create_progress_logger(label: str, total: int | None) -> Callable[[], None]:
    completed_count, last_log_time = 0, time.monotonic()

    def advance() -> None:
        nonlocal completed_count, last_log_time
        completed_count += 1
        if time.monotonic() - last_log_time >= LOG_INTERVAL_SECONDS:
            last_log_time = time.monotonic()
            print(f"{label}: {completed_count}" + (f" of {total}" if total else ""), file=sys.stderr, flush=True)

    return advance
