"""Detects changes to a scene's input files."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from pathlib import Path

from watchfiles import awatch

from ndotl.tools.preview.session import PreviewSession

_DEBOUNCE_MS = 40  # an editor saves in several steps
_POLL_INTERVAL_MS = 500  # some network file systems send no events


async def watch_input_files(session: PreviewSession) -> AsyncIterator[None]:
    """Yield after each change. It watches directories, because many editors save by replacing the file."""
    while True:
        directories = _list_directories(session)
        watcher = awatch(
            *directories,
            recursive=False,
            step=_DEBOUNCE_MS,
            rust_timeout=_POLL_INTERVAL_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        async with aclosing(watcher):
            async for events in watcher:
                # The fix for an error may be in a file that was never read, such as a missing one.
                if session.is_stale() or (events and session.reload_error):
                    yield
                if _list_directories(session) != directories:
                    break


def _list_directories(session: PreviewSession) -> set[Path]:
    return {directory for file in session.files if (directory := file.resolve().parent).is_dir()}
