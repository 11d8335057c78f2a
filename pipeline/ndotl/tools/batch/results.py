"""The results of a batch and its jobs."""

from dataclasses import dataclass, field

from ndotl.errors import escape_message
from ndotl.output.frame import Frame


@dataclass(frozen=True)
class Result:
    """The result of one job."""

    name: str | None  # None where the job has no usable name
    place: str  # `jobs.jsonl:12`, or `job 11` for the twelfth of an iterable
    frame: Frame | None = None  # only where no files are written
    error: str | None = None
    skipped: bool = False

    def __str__(self) -> str:
        job = self.place if self.name is None else f"{self.place}: {self.name}"
        status = self.error or ("skipped" if self.skipped else "rendered")
        return escape_message(f"{job}: {status}")


@dataclass
class Report:
    """The totals of a batch."""

    rendered: int = 0
    skipped: int = 0
    failures: list[Result] = field(default_factory=list)

    def add_result(self, result: Result) -> None:
        if result.error is not None:
            self.failures.append(result)
        elif result.skipped:
            self.skipped += 1
        else:
            self.rendered += 1

    def __str__(self) -> str:
        return f"{self.rendered} rendered, {self.skipped} skipped, {len(self.failures)} failed"
