"""Defers a batch's first overwrite until the input files of all its remaining jobs are known."""

import pickle
import tempfile
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from ndotl.tools.batch.destination import Destination
from ndotl.tools.batch.jobs import Job, RejectedJob
from ndotl.tools.batch.pickling import Snapshot
from ndotl.tools.batch.results import Result
from ndotl.tools.batch.worker import JobOutcome


def admit_jobs(
    items: Iterator[Job | RejectedJob],
    destination: Destination,
    run_jobs: Callable[[Iterable[Job]], Iterable[tuple[Job, JobOutcome] | Result]],
) -> Generator[Job | Result]:
    """Yield the jobs to render, and the results of the others, in order.

    Jobs stream until one has an existing output file. The rest are then spooled to disk, and the workers load those
    that are not up to date. Earlier jobs need no scan: `destination` stores their outcomes, inputs included, first.
    """
    admitted = map(destination.admit_job, items)
    for item in admitted:
        if isinstance(item, Job) and destination.has_output_files(item):
            break
        yield item
    else:
        return

    definitions: dict[tuple[Any, ...], int] = {}  # these stay in memory; see Snapshot
    with tempfile.TemporaryFile() as spool:

        def spool_items() -> Iterator[Job]:
            for spooled in chain([item], admitted):
                snapshot = Snapshot.capture(spooled)
                pickle.dump((snapshot.data, definitions.setdefault(snapshot.definitions, len(definitions))), spool)
                if isinstance(spooled, Job) and not spooled.inputs_are_known:
                    yield replace(spooled, scan_only=True)

        for scanned in run_jobs(spool_items()):
            if not isinstance(scanned, Result):
                destination.register_job_inputs(*scanned)
        size, definitions_by_index = spool.tell(), list(definitions)
        spool.seek(0)
        while spool.tell() < size:
            data, index = pickle.load(spool)
            yield Snapshot(data, definitions_by_index[index]).load_value()
