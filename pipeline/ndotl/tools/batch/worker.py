"""The worker side of a batch: renders jobs to frames or encoded files."""

import os
import threading
import time
import traceback
import warnings
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from ndotl.document import DocumentSource
from ndotl.errors import Error, Notice
from ndotl.output.frame import Frame
from ndotl.renderer import Renderer
from ndotl.tools.batch.encoders import JobEncoder
from ndotl.tools.batch.fingerprints import Fingerprinter
from ndotl.tools.batch.frame_checks import FrameChecker
from ndotl.tools.batch.jobs import Job
from ndotl.tools.batch.pickling import Snapshot
from ndotl.tools.batch.retention import RetainedScene, count_array_bytes, evict_oldest_scenes
from ndotl.tools.model_overrides import get_model_file_overrides

_HOST_ID = os.urandom(8)  # with the process id, identifies a process across machines
_local = threading.local()


@dataclass(frozen=True)
class BatchSetup:
    """The settings that all of a batch's jobs share."""

    defaults: Snapshot  # the source, pipeline and overrides
    plugins: Snapshot
    allow: tuple[Path, ...]
    engine: str
    threads: int
    encoder: JobEncoder | None  # with one, workers return its files instead of frames
    up: str | None = None  # the up axis of every model file
    working_directory: Path = field(default_factory=Path.cwd)  # the caller's, which confines pipeline files
    batch_id: bytes = field(default_factory=lambda: os.urandom(16))
    parent_id: tuple[bytes, int] = field(default_factory=lambda: (_HOST_ID, os.getpid()))


@dataclass
class JobOutcome:
    error: str | None = None
    frame: Frame | None = None
    outputs: dict[str, bytes] = field(default_factory=dict)  # by the encoder's keys
    files: list[str] = field(default_factory=list)  # the input files
    contents: str = ""  # their digest
    nan: str | None = None  # a summary of the frame's NaN values
    notices: list[str] = field(default_factory=list)
    seconds: float = 0

    @property
    def byte_count(self) -> int:
        arrays = self.frame.channels.values() if self.frame else ()
        return sum(array.nbytes for array in arrays) + sum(map(len, self.outputs.values()))


def run_jobs(setup: BatchSetup, jobs: list[Job]) -> list[JobOutcome]:
    """Run `jobs` on this thread's worker, which is reused for as long as the batch is the same."""
    if setup.parent_id != (_HOST_ID, os.getpid()):
        _collect_notices(os.getpid())
    if getattr(_local, "batch_id", None) != setup.batch_id:
        _local.worker, _local.batch_id = _Worker(setup), setup.batch_id
    return [_local.worker.run_job(job) for job in jobs]


class _Worker:
    """Uses one Renderer for every source, so that jobs share meshes, textures and kernels."""

    def __init__(self, setup: BatchSetup) -> None:
        self._setup = setup
        self._source, self._pipeline, self._overrides = setup.defaults.load_value()
        plugins = setup.plugins.load_value()
        self._renderer = Renderer({}, plugins=plugins, allow=setup.allow, engine=setup.engine, threads=setup.threads)
        self._sources: WeakValueDictionary[Snapshot, DocumentSource] = WeakValueDictionary()
        self._retained: dict[tuple[Any, ...], RetainedScene] = {}  # the most recently used is last
        self._fingerprinter = Fingerprinter()
        self._checker = FrameChecker(self._renderer)

    def run_job(self, job: Job) -> JobOutcome:
        start = time.perf_counter()
        notices: list[str] = []
        _local.notices = notices
        try:
            outcome = self._render_job(job)
        except Error as error:
            outcome = JobOutcome(error=str(error))
        except Exception as error:  # an exception in one job must not end the batch
            frame = traceback.extract_tb(error.__traceback__)[-1]
            outcome = JobOutcome(error=f"{type(error).__name__}: {error} ({frame.filename}:{frame.lineno})")
        finally:
            _local.notices = None
        outcome.notices, outcome.seconds = notices, time.perf_counter() - start
        return outcome

    def _render_job(self, job: Job) -> JobOutcome:
        renderer, overrides, start = self._renderer, job.overrides.load_value(), time.time()
        source = renderer.source = self._sources[job.source] = self._sources.get(job.source) or self._open_source(
            job.source
        )
        if self._setup.up is not None:
            axes = get_model_file_overrides(source.document(overrides), up=self._setup.up)
            overrides = overrides | axes | {key: overrides[key] for key in axes.keys() & overrides.keys()}
        outcome = JobOutcome()
        if job.scan_only:
            renderer.build_scene(overrides)
        else:
            outcome.frame, outcome.nan = self._checker.render_frame(overrides, job.location)
        files = sorted({str(path) for path in (*source.files, *renderer.builder.files)})
        key = job.source, *files
        previous = self._retained.pop(key, None)
        self._retained[key] = previous or self._retain_scene(source, overrides)
        evict_oldest_scenes(self._retained)
        if encoder := self._setup.encoder:
            outcome.files, outcome.contents = files, self._fingerprinter.hash_files(files, start)
            if outcome.frame is not None:
                outcome.outputs = encoder.encode_files(job.name or "", outcome.frame, renderer, overrides)
                outcome.frame = None
        return outcome

    def _retain_scene(self, source: DocumentSource, overrides: dict[str, Any]) -> RetainedScene:
        """The scene builder caches a document's resources until the document is garbage-collected."""
        document = source.document(overrides)
        scene = self._renderer.builder.build(document)
        return RetainedScene(source, document, count_array_bytes(scene, set()))

    def _open_source(self, snapshot: Snapshot) -> DocumentSource:
        source, pipeline = snapshot.load_value()
        source = self._source if source is None else source
        if source is None:
            raise Error("it needs a 'source': a pipeline file, a model file or a bundled pipeline's name")
        return DocumentSource(
            source,
            self._renderer.registry,
            pipeline or self._pipeline,
            self._overrides,
            allow=self._setup.allow,
            working_directory=self._setup.working_directory,
        )


@cache
def _collect_notices(process_id: int) -> None:
    """Redirect notices into the current job's outcome, so that the parent can deduplicate them. Runs once for each
    `process_id`.
    """
    show_warning = warnings.showwarning

    def collect_warning(message: Warning | str, category: type[Warning], *arguments: Any, **keywords: Any) -> None:
        if issubclass(category, Notice) and getattr(_local, "notices", None) is not None:
            _local.notices.append(str(message))
        else:
            show_warning(message, category, *arguments, **keywords)

    warnings.simplefilter("always", Notice)
    warnings.showwarning = collect_warning
