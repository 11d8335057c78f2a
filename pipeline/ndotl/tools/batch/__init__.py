"""Renders batches of jobs on worker processes. An interrupted batch can be resumed."""

import warnings
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from os import PathLike
from typing import Any, TypedDict, Unpack, overload
lazy from concurrent.futures import Executor

from ndotl.document.sections import Section
from ndotl.errors import Notice
from ndotl.tools.batch.results import Report, Result
lazy from ndotl.tools.batch.driver import generate_results
lazy from ndotl.tools.batch.jobs import Jobs

__all__ = ["Report", "Result", "render_many"]


class BatchOptions(TypedDict, total=False):
    source: Any
    overrides: Mapping[str, Any] | Section | None
    pipeline: Any
    up: str | None
    plugins: Iterable[Any]
    allow: Iterable[str | PathLike[str]]
    engine: str
    threads: int
    workers: int | None
    executor: Executor | None
    scheduler: str | None
    compress: bool
    force: bool
    progress: bool


@overload
def render_many(jobs: Jobs, output_directory: None = None, **options: Unpack[BatchOptions]) -> Generator[Result]: ...


@overload
def render_many(
    jobs: Jobs,
    output_directory: str | PathLike[str],
    *,
    on_result: Callable[[Result], object] | None = None,
    **options: Unpack[BatchOptions],
) -> Report: ...


def render_many(
    jobs: Jobs,
    output_directory: str | PathLike[str] | None = None,
    *,
    on_result: Callable[[Result], object] | None = None,
    **options: Unpack[BatchOptions],
) -> Generator[Result] | Report:
    """Render a stream of jobs in bounded memory. A failed job is reported, and the others continue.

    `jobs` is a JSON Lines file or an iterable of mappings, each with `name`, `source`, `set` and `pipeline`.

    With an `output_directory`, it writes `NAME.png` and `NAME.npz` for each job that is not up to date there, and
    returns a Report. Each Result goes to `on_result`; without that, each failure is a Notice. With no directory, it
    yields each job's Result, with its `frame`, in order.

    Options:
        source, pipeline: for jobs that give none.
        overrides: applied to every job, before its `set`.
        up: `x`, `y` or `z`, the up axis of every model file.
        plugins, allow, engine: as for a Renderer.
        threads: for each worker; 1 by default.
        workers: local processes, by default one for each core. With an executor, how many jobs it can run at once.
        executor, scheduler: run on a `concurrent.futures.Executor`, or on the Dask cluster at that address.
        compress: make the `.npz` files smaller, which takes longer than rendering them.
        force: render even what is up to date.
        progress: show it on standard error.
    """

    if output_directory is None:
        if on_result is not None:
            raise TypeError("on_result requires an output_directory; without one, iterate over the results")
        return generate_results(jobs, None, **options)
    report = Report()
    with closing(generate_results(jobs, output_directory, **options)) as stream:
        for result in stream:
            report.add_result(result)
            if on_result is not None:
                on_result(result)
            elif result.error is not None:
                warnings.warn(str(result), Notice, stacklevel=2)
    return report
