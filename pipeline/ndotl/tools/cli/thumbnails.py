"""`ndotl render` for a directory or several files."""

from pathlib import Path
from typing import Any

import typer

from ndotl.errors import Error
from ndotl.output.animation_output import MAX_FPS
from ndotl.output.files import ARRAY_EXTENSIONS, IMAGE_EXTENSIONS
from ndotl.stages.registry import Registry
from ndotl.tools.batch import Result, render_many
from ndotl.tools.batch.model_files import list_model_jobs, overlaps_inputs
from ndotl.tools.cli.messages import EXIT_BAD_INPUT, print_message

MAX_LISTED_FAILURES = 20


def render_thumbnails(sources: list[str], output: str, **options: Any) -> None:
    """Renders each model file among or below `sources` as a batch job. `options` are `render_many`'s."""
    directory = Path(output)
    is_file_name = directory.suffix.lower() in (*IMAGE_EXTENSIONS, *ARRAY_EXTENSIONS, *MAX_FPS)
    if is_file_name and not output.endswith(("/", "\\")) and not directory.is_dir():
        raise Error(f"{output}: a directory or several files need an output directory, such as thumbnails/")
    paths = list(map(Path, sources))
    options["keep_unrecorded"] = overlaps_inputs(directory, paths)
    jobs = list_model_jobs(paths, Registry(options["plugins"]).readers, directory)
    report = render_many(jobs, directory, on_result=_print_failure, progress=True, **options)
    names = [failure.place for failure in report.failures]
    summary = ", ".join(names[:MAX_LISTED_FAILURES]) + ", ..." * (len(names) > MAX_LISTED_FAILURES)
    print_message(f"{report}: {summary}" if names else report)
    if names:
        raise typer.Exit(EXIT_BAD_INPUT)


def _print_failure(result: Result) -> None:
    if result.error is not None:
        _, separator, reason = result.error.partition(f"{Path(result.place).name}: ")  # a reader names the file
        reason = reason if separator else result.error
        print_message(f"error: {result.place}: {reason}")
