"""`ndotl views`."""

from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import typer

from ndotl.errors import Error
from ndotl.tools.cli import options
from ndotl.tools.cli.messages import EXIT_BAD_INPUT, print_message
lazy from ndotl.tools.datasets import render_views


class LayoutName(StrEnum):
    sphere = "sphere"
    ring = "ring"
    random = "random"


class FormatName(StrEnum):
    nerf = "nerf"
    colmap = "colmap"
    bop = "bop"


def command(
    models: Annotated[list[Path], typer.Argument(metavar="MODEL...", help="Model files, or directories of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIRECTORY", help="Gets the dataset.")],
    count: Annotated[int, typer.Option("--count", min=1, metavar="N", help="Views of each model.")] = 100,
    layout: Annotated[
        LayoutName, typer.Option("--layout", case_sensitive=False, help="Where the cameras are.")
    ] = LayoutName.sphere,
    dataset_format: Annotated[
        FormatName, typer.Option("--format", case_sensitive=False, help="bop includes COCO annotations.")
    ] = FormatName.nerf,
    elevation: Annotated[
        str | None,
        typer.Option("--elevation", metavar="A[,B]", help="A ring's, or a minimum and a maximum, in degrees."),
    ] = None,
    distance: Annotated[
        float | None, typer.Option("--distance", metavar="D", help="Default: the least that crops no model.")
    ] = None,
    seed: Annotated[int, typer.Option("--seed", min=0, metavar="N", help="For --layout random.")] = 0,
    settings: options.Settings = None,
    pipeline: options.Pipeline = None,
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
    """Render normalized models from many cameras, as a dataset. Run it again to resume.

    Example: ndotl views chair.glb --count 100 --format colmap -o chair/
    """
    print_once = lru_cache(1)(print_message)  # a model that cannot be read fails in every view
    report = render_views(
        models,
        output,
        count=count,
        layout=layout.value,
        format=dataset_format.value,
        elevation=None if elevation is None else _parse_elevation(elevation),
        distance=distance,
        seed=seed,
        on_result=lambda result: result.error and print_once(f"error: {result.place}: {result.error}"),
        overrides=options.parse_overrides(settings, size, channels),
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
    print_message(report)
    if report.failures:
        raise typer.Exit(EXIT_BAD_INPUT)


def _parse_elevation(text: str) -> Any:
    try:
        return tuple(map(float, text.split(",")))
    except ValueError:
        raise Error(f"--elevation {text}: write degrees, as in 30 or 0,60") from None
