"""Runs a batch: connects the job reader, the executor and the output directory."""

import pickle
import warnings
from collections.abc import Generator, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from functools import lru_cache
from os import PathLike
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from ndotl.document.sections import Section, expand_section
from ndotl.errors import Error, Notice
from ndotl.output.progress import report_progress
from ndotl.renderer import Renderer
from ndotl.stages.registry import Registry, coerce_to_tuple
from ndotl.tools.batch.destination import SharedInputs, open_destination
from ndotl.tools.batch.dispatch import dispatch_jobs
from ndotl.tools.batch.encoders import FrameEncoder, JobEncoder
from ndotl.tools.batch.executors import start_executor
from ndotl.tools.batch.fingerprints import Fingerprinter
from ndotl.tools.batch.input_scan import admit_jobs
from ndotl.tools.batch.jobs import Job, Jobs, RejectedJob, anchor_paths, check_job_list, count_jobs, read_jobs
from ndotl.tools.batch.paths import list_named_paths
from ndotl.tools.batch.pickling import Snapshot, is_importable
from ndotl.tools.batch.results import Result
from ndotl.tools.batch.worker import BatchSetup, JobOutcome
from ndotl.tools.input_files import list_plugin_files

NOTICE_CACHE_SIZE = 4096


def generate_results(
    jobs: Jobs,
    output_directory: str | PathLike[str] | None,
    *,
    source: Any = None,
    overrides: Mapping[str, Any] | Section | None = None,
    pipeline: Any = None,
    up: str | None = None,
    plugins: Iterable[Any] = (),
    allow: Iterable[str | PathLike[str]] = (),
    engine: str = "compiled",
    threads: int = 1,
    workers: int | None = None,
    executor: Executor | None = None,
    scheduler: str | None = None,
    compress: bool = False,
    force: bool = False,
    progress: bool = False,
    encoder: JobEncoder | None = None,
    keep_unrecorded: bool = False,
) -> Generator[Result]:
    """Validate the options now, and return a generator that renders as it is consumed.

    With `keep_unrecorded`, a job fails if it would replace a file that the batch record does not list.
    """
    if workers is not None and workers < 1:
        raise Error(f"workers must be at least 1, not {workers}")
    if up is not None and up.lower() not in ("x", "y", "z"):
        raise Error(f"up must be x, y or z, not {up!r}")
    if executor is not None and scheduler is not None:
        raise Error("give an executor or a scheduler, not both")
    allowed = tuple(Path(directory).expanduser().absolute() for directory in coerce_to_tuple(allow))
    registry = Renderer({}, pipeline=pipeline, plugins=plugins, allow=allowed, engine=engine, threads=threads).registry
    defaults = anchor_paths(list(map(expand_section, (source, pipeline, overrides or {}))), Path.cwd())
    try:
        snapshots = Snapshot.capture(defaults), Snapshot.capture(list(map(_extract_hooks, registry.plugins)))
    except (pickle.PicklingError, TypeError) as error:
        raise Error(f"the batch's plugins or options cannot be sent to a worker: {error}") from error
    encoder = encoder or FrameEncoder(compress)
    setup = BatchSetup(*snapshots, allowed, engine, threads, None if output_directory is None else encoder, up)
    check_job_list(jobs, (*registry.readers, *registry.shader_loaders, ".yaml", ".yml"))
    job_count = count_jobs(jobs)
    items = read_jobs(jobs)

    def stream_results() -> Generator[Result]:
        with ExitStack() as stack:
            submit, get_worker_count = stack.enter_context(
                start_executor(setup, executor, scheduler, workers, job_count)
            )
            warn_once = lru_cache(NOTICE_CACHE_SIZE)(lambda notice: warnings.warn(notice, Notice, stacklevel=5))

            def run_jobs(queued: Iterable[Job | Result]) -> Generator[tuple[Job, JobOutcome] | Result]:
                for item in stack.enter_context(closing(dispatch_jobs(queued, submit, get_worker_count))):
                    for notice in () if isinstance(item, Result) else item[1].notices:
                        warn_once(notice)
                    yield item

            admitted = (item.result if isinstance(item, RejectedJob) else item for item in items)
            destination = None
            if output_directory is not None:
                shared = _collect_shared_inputs(jobs, defaults, setup, registry)
                destination = stack.enter_context(
                    open_destination(Path(output_directory), shared, encoder, force, keep_unrecorded)
                )
                admitted = stack.enter_context(closing(admit_jobs(items, destination, run_jobs)))
            advance = stack.enter_context(report_progress("jobs", job_count, progress))
            for item in run_jobs(admitted):
                if not isinstance(item, Result):
                    job, outcome = item
                    item = (
                        destination.store_outcome(job, outcome)
                        if destination
                        else Result(job.name, job.location, outcome.frame, outcome.error)
                    )
                advance()
                yield item

    return stream_results()


def _collect_shared_inputs(jobs: Jobs, defaults: Any, setup: BatchSetup, registry: Registry) -> SharedInputs:
    fingerprinter = Fingerprinter()
    encoding = setup.encoder.compress if isinstance(setup.encoder, FrameEncoder) else setup.encoder
    digest = fingerprinter.hash_value(
        [defaults, setup.allow, setup.engine, encoding, setup.up, fingerprinter.hash_code(registry)]
    )
    job_list = [Path(jobs).resolve()] if isinstance(jobs, str | PathLike) else []
    named_paths = [*job_list, *list_named_paths(defaults)]
    directories = {path.parent for path in (*named_paths, *registry.pipelines.values())}
    files = *named_paths, *list_plugin_files(registry)
    allowed_directories = setup.working_directory, *setup.allow
    extensions = *registry.readers, *registry.shader_loaders
    return SharedInputs(digest, files, frozenset({*directories, *setup.allow}), extensions, allowed_directories)


def _extract_hooks(plugin: Any) -> Any:
    """Reduce a module that workers cannot import, such as `__main__`, to its hooks and what they refer to."""
    if not isinstance(plugin, ModuleType) or is_importable(plugin):
        return plugin
    hooks = ModuleType(f"{plugin.__name__} (hooks)")
    functions = {name: value for name, value in vars(plugin).items() if isinstance(value, FunctionType)}
    vars(hooks).update({name: function for name, function in functions.items() if hasattr(function, "ndotl_impl")})
    return hooks
