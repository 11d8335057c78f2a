"""`ndotl batch`."""

from pathlib import Path
from typing import Annotated

import typer

from ndotl.tools.cli import options
from ndotl.tools.cli.messages import EXIT_BAD_INPUT, print_message
lazy from ndotl.stages.registry import Registry
lazy from ndotl.tools.batch import Report, Result, render_many
lazy from ndotl.tools.batch.jobs import check_job_list


def _check_job_list(jobs: str) -> str:
    """Runs before a missing `--output` is reported."""
    check_job_list(jobs, Registry(()).readers)
    return jobs


def command(
    jobs: Annotated[
        str,
        typer.Argument(metavar="JOBS.jsonl", callback=_check_job_list, help="One job a line; - reads standard input."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIRECTORY", help="Gets NAME.png and NAME.npz.")],
    source: Annotated[str | None, typer.Option("--source", metavar="SOURCE", help="For jobs that name none.")] = None,
    settings: options.Settings = None,
    pipeline: options.Pipeline = None,
    studio: options.Studio = None,
    size: options.Size = None,
    channels: options.Channels = None,
    compress: options.Compress = False,
    up: options.Up = None,
    force: options.Force = False,
    workers: options.Workers = None,
    threads: options.WorkerThreads = 1,
    scheduler: options.Scheduler = None,
    plugins: options.Plugins = None,
    allow: options.Allow = None,
    engine: options.Engine = options.COMPILED,
) -> None:
    """Render a list of jobs on all cores. Run it again to resume.

    \b
    Example: ndotl batch views.jsonl -o views/ --channels image,depth
    with lines such as {"name": "front", "source": "chair.glb", "set": {"scene.camera.azimuth": 0}}
    """
    report = render_many(
        jobs,
        output,
        on_result=_print_failure,
        source=source,
        overrides=options.parse_overrides(settings, size, channels, studio),
        pipeline=pipeline,
        up=up,
        plugins=plugins or (),
        allow=allow or (),
        engine=engine.value,
        threads=threads,
        workers=workers,
        scheduler=scheduler,
        compress=compress,
        force=force,
        progress=True,
    )
    print_message(report if report != Report() else f"notice: {jobs} holds no jobs")
    if report.failures:
        raise typer.Exit(EXIT_BAD_INPUT)


def _print_failure(result: Result) -> None:
    if result.error is not None:
        print_message(f"error: {result}")
