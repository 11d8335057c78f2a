"""A batch's output directory. Only the process that runs the batch writes to it."""

import errno
import os
import sqlite3
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ndotl.errors import Error, Notice
from ndotl.output.atomic_write import Transaction, check_writable, remove_partial_files, translate_write_errors
from ndotl.output.locking import lock_directory
from ndotl.output.overwrite import check_not_input_file, get_file_identity
from ndotl.tools.batch import record
from ndotl.tools.batch.encoders import EXTENSIONS, JobEncoder
from ndotl.tools.batch.fingerprints import Fingerprinter
from ndotl.tools.batch.jobs import Job, RejectedJob, anchor_paths, fold_name
from ndotl.tools.batch.named_files import NamedFileScanner
from ndotl.tools.batch.paths import PathCodec, list_named_paths
from ndotl.tools.batch.results import Result
lazy from ndotl.tools.batch.worker import JobOutcome

DISK_FAILURES = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)


@dataclass(frozen=True)
class SharedInputs:
    """What all of a batch's jobs depend on."""

    digest: str
    files: tuple[Path, ...]  # such as the job list and the plugins
    base_directories: frozenset[Path]  # see PathCodec
    model_extensions: tuple[str, ...]
    allowed_directories: tuple[Path, ...]


class Destination:
    def __init__(
        self,
        directory: Path,
        journal: record.Record,
        index: sqlite3.Connection,
        shared: SharedInputs,
        encoder: JobEncoder,
        force: bool,
        keep_unrecorded: bool,
    ) -> None:
        self._keep_unrecorded = keep_unrecorded
        self._directory, self._record, self._index, self._shared, self._force = directory, journal, index, shared, force
        self._get_paths = encoder.get_paths
        self._real_directory = Path(os.path.realpath(directory))
        self._fingerprinter = Fingerprinter()
        self._scanner = NamedFileScanner(EXTENSIONS, shared.model_extensions, shared.allowed_directories)
        index.execute("CREATE TABLE names (folded TEXT PRIMARY KEY, name TEXT, location BLOB) WITHOUT ROWID")
        index.execute("CREATE TABLE inputs (identity TEXT PRIMARY KEY, path BLOB) WITHOUT ROWID")
        self.register_inputs(shared.files)
        self._remove_partial_files()

    def admit_job(self, job: Job | RejectedJob) -> Job | Result:
        """Return `job` with its digest if it must be rendered, or else its Result."""
        if isinstance(job, RejectedJob):
            self._register_rejected_inputs(job)
            return job.result
        try:
            name = self._claim_name(job)
        except Error as error:
            self._register_named_inputs(_list_job_paths(job))
            return Result(job.name, job.location, error=str(error))
        values = job.source.load_value(), job.overrides.load_value()
        job = replace(job, digest=self._fingerprinter.hash_value([self._shared.digest, *values]))
        entry = self._record.find_entry(name)
        if entry is None or entry.job != job.digest:
            return job
        codec = self._create_codec(job)
        input_files = list(map(codec.decode_path, entry.files))
        if entry.contents != self._fingerprinter.hash_files(input_files):
            return job
        self.register_inputs(input_files)
        if self._force or not all(self._has_recorded_size(entry, key) for key in entry.outputs):
            return replace(job, inputs_are_known=True)
        if any(Path(file).is_absolute() for file in entry.files):  # migrates an entry of ndotl 0.1
            with translate_write_errors(self._directory / record.FILE_NAME):
                self._record.store_entry(entry._replace(files=list(map(codec.encode_path, input_files))))
        if entry.nan:
            warnings.warn(
                f"{job.location}: {entry.nan}; use --force or force=True to diagnose it", Notice, stacklevel=1
            )
        return Result(name, job.location, skipped=True)

    def has_output_files(self, job: Job) -> bool:
        return any(get_file_identity(f"{self._directory}/{path}") for path in self._get_paths(str(job.name)).values())

    def register_inputs(self, input_files: Iterable[str | Path]) -> None:
        """Protect `input_files` from every job that is stored from now on."""
        rows = ((identity, os.fsencode(path)) for path in input_files if (identity := get_file_identity(path)))
        self._index.executemany("INSERT OR IGNORE INTO inputs VALUES (?, ?)", rows)

    def register_job_inputs(self, job: Job, outcome: JobOutcome) -> None:
        self.register_inputs(outcome.files)
        if outcome.error is not None:
            self._register_named_inputs(_list_job_paths(job))

    def store_outcome(self, job: Job, outcome: JobOutcome) -> Result:
        """Write a job's files. A full disk ends the batch, since every later job would fail too."""
        assert job.name is not None
        self.register_job_inputs(job, outcome)
        if outcome.error is not None:
            return Result(job.name, job.location, error=outcome.error)
        try:
            self._write_outputs(job.name, job, outcome)
        except Error as error:
            if getattr(error.__cause__, "errno", None) in DISK_FAILURES:
                raise
            return Result(job.name, job.location, error=str(error))
        return Result(job.name, job.location)

    def _register_named_inputs(self, paths: Iterable[Path]) -> None:
        self.register_inputs(self._scanner.scan_files([*paths, *self._shared.files]))

    def _register_rejected_inputs(self, job: RejectedJob) -> None:
        paths: Iterable[Path] = ()
        if isinstance(job.entry, str):
            self.register_inputs(self._scanner.scan_line(job.entry, job.directory))
        else:
            with suppress(RuntimeError):  # nested too deeply, or the home directory of an unknown user
                paths = list(list_named_paths(anchor_paths(job.entry, job.directory)))
        self._register_named_inputs(paths)

    def _write_outputs(self, name: str, job: Job, outcome: JobOutcome) -> None:
        paths = {key: self._resolve_output(path) for key, path in self._get_paths(name).items()}
        previous = self._record.find_entry(name)
        stale_files = [
            paths[key]
            for key in paths.keys() - outcome.outputs.keys()
            if previous and self._has_recorded_size(previous, key)
        ]
        affected = [*stale_files, *(paths[key] for key in outcome.outputs)]
        check_not_input_file(affected, self._find_inputs(affected))
        if self._keep_unrecorded and not self._record.is_unfinished(name):
            for key in outcome.outputs:
                if os.path.lexists(paths[key]) and not (previous and self._has_recorded_size(previous, key)):
                    raise Error(
                        f"{paths[key]} exists, and the batch record does not list it as ndotl's output; "
                        "move it, or use an output directory outside the inputs"
                    )
        with translate_write_errors(self._directory / name):
            for path in stale_files:
                path.unlink(missing_ok=True)
            self._record.mark_started(name)
            with Transaction() as transaction:
                for key, content in outcome.outputs.items():
                    transaction.stage_file(paths[key], content)
            sizes = {key: len(content) for key, content in outcome.outputs.items()}
            files = list(map(self._create_codec(job).encode_path, outcome.files))
            self._record.store_entry(record.RecordEntry(name, job.digest, files, outcome.contents, sizes, outcome.nan))

    def _find_inputs(self, paths: Iterable[Path]) -> Iterator[str]:
        for path in paths:
            rows = self._index.execute("SELECT path FROM inputs WHERE identity = ?", (get_file_identity(path),))
            yield from (os.fsdecode(input_file) for (input_file,) in rows.fetchall())

    def _create_codec(self, job: Job) -> PathCodec:
        return PathCodec(self._shared.base_directories | {path.parent for path in _list_job_paths(job)})

    def _claim_name(self, job: Job) -> str:
        name = job.name
        if name is None:
            raise Error("it needs a 'name', which names its files")
        if {"", ".", ".."} & set(name.split("/")) or "\\" in name or (os.name == "nt" and ":" in name):
            raise Error("a name must stay inside the output directory, as 'front' and 'chair/front' do")
        folded_name = fold_name(name)
        try:
            self._index.execute("INSERT INTO names VALUES (?, ?, ?)", (folded_name, name, os.fsencode(job.location)))
        except sqlite3.IntegrityError:
            query = "SELECT name, location FROM names WHERE folded = ?"
            other_name, location = self._index.execute(query, (folded_name,)).fetchone()
            alias = "" if other_name == name else f", as '{other_name}', which is the same file on some systems"
            raise Error(f"this name is already used at {os.fsdecode(location)}{alias}") from None
        return name

    def _resolve_output(self, file_name: str) -> Path:
        path = self._directory / file_name
        may_escape = "/" in file_name or os.path.islink(path)  # noqa: PTH114  (this one never raises)
        if may_escape and not Path(os.path.realpath(path)).is_relative_to(self._real_directory):
            raise Error(f"{path} leads through a link to outside the output directory")
        return path

    def _has_recorded_size(self, entry: record.RecordEntry, key: str) -> bool:
        try:
            return (self._directory / self._get_paths(entry.name)[key]).stat().st_size == entry.outputs.get(key)
        except OSError, KeyError:
            return False

    def _remove_partial_files(self) -> None:
        directories = {self._directory}
        for name in self._record.list_unfinished_names():
            with suppress(Error, ValueError):
                directories.update(self._resolve_output(path).parent for path in self._get_paths(name).values())
        for directory in directories:
            remove_partial_files(directory)


def _list_job_paths(job: Job) -> Iterator[Path]:
    return list_named_paths([job.source.load_value(), job.overrides.load_value()])


@contextmanager
def open_destination(
    directory: Path, shared: SharedInputs, encoder: JobEncoder, force: bool, keep_unrecorded: bool
) -> Iterator[Destination]:
    check_writable(directory / record.FILE_NAME)
    check_not_input_file([directory / record.FILE_NAME], shared.files)
    with lock_directory(directory), record.open_record(directory) as journal, closing(sqlite3.connect("")) as index:
        yield Destination(directory, journal, index, shared, encoder, force, keep_unrecorded)
