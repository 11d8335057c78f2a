"""Submits a stream of jobs to workers with a bounded queue, and yields their outcomes in order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import BrokenExecutor, CancelledError, Future
from itertools import islice

from ndotl.errors import Error
from ndotl.tools.batch.jobs import Job
from ndotl.tools.batch.results import Result
from ndotl.tools.batch.worker import JobOutcome

SubmitFunction = Callable[[list[Job]], Future[list[JobOutcome]]]

# Jobs are submitted in chunks, to amortize the cost of a round trip.
TARGET_CHUNK_SECONDS = 0.1
TARGET_CHUNK_BYTES = 8 * 2**20
MAX_CHUNK_SIZE = 128
CHUNKS_PER_WORKER = 3


def dispatch_jobs(
    items: Iterable[Job | Result], submit: SubmitFunction, get_worker_count: Callable[[], int]
) -> Generator[tuple[Job, JobOutcome] | Result]:
    """Yield each job with its outcome, in input order. A Result in `items` passes through."""
    items = iter(items)
    pending: deque[tuple[list[Job | Result], list[Job], Future[list[JobOutcome]] | None]] = deque()
    chunk_size = 1
    try:
        while True:
            max_pending = CHUNKS_PER_WORKER * get_worker_count()
            while len(pending) < max_pending and (chunk := list(islice(items, chunk_size))):
                jobs = [item for item in chunk if isinstance(item, Job)]
                pending.append((chunk, jobs, submit(jobs) if jobs else None))
            if not pending:
                return
            chunk, jobs, future = pending.popleft()
            outcomes = _wait_for_outcomes(future, jobs, submit) if future else []
            if outcomes:
                chunk_size = min(2 * chunk_size, _compute_chunk_size(jobs, outcomes))
            outcome_iterator = iter(outcomes)
            for item in chunk:
                yield (item, next(outcome_iterator)) if isinstance(item, Job) else item
    except (BrokenExecutor, CancelledError) as error:
        raise Error(f"the executor stopped working: {error!r}; run the batch again to resume") from error
    finally:
        for _, _, future in pending:
            if future:
                future.cancel()


def _wait_for_outcomes(
    future: Future[list[JobOutcome]], jobs: list[Job], submit: SubmitFunction, retry: bool = True
) -> list[JobOutcome]:
    """If a worker dies, retry each of its jobs once, alone, so that only the job that caused it fails."""
    try:
        return future.result()
    except BrokenExecutor, CancelledError:
        raise
    except Exception as error:
        if not retry:
            return [JobOutcome(error=str(error) or repr(error))]
    return [_wait_for_outcomes(submit([job]), [job], submit, retry=False)[0] for job in jobs]


def _compute_chunk_size(jobs: list[Job], outcomes: list[JobOutcome]) -> int:
    seconds = sum(outcome.seconds for outcome in outcomes)
    byte_count = sum(outcome.byte_count for outcome in outcomes) + sum(
        len(job.source.data) + len(job.overrides.data) for job in jobs
    )
    load_factor = max(seconds / TARGET_CHUNK_SECONDS, byte_count / TARGET_CHUNK_BYTES)
    return max(1, min(MAX_CHUNK_SIZE, int(len(jobs) / load_factor)))
