"""The arguments that commands share. Give each option the default None, and `engine` the default `COMPILED`."""

import re
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ndotl.errors import Error
lazy from ndotl.document import parse_setting
lazy from ndotl.renderer import Renderer


class EngineName(StrEnum):
    compiled = "compiled"
    numpy = "numpy"


COMPILED = EngineName.compiled

Source = Annotated[
    str, typer.Argument(metavar="SOURCE", help="A pipeline, model or shader file, or a bundled pipeline's name.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a dotted key with a YAML value. May be repeated."),
]
Pipeline = Annotated[
    str | None,
    typer.Option("--pipeline", metavar="NAME_OR_FILE", help="Apply that file's pipeline section, or a shader file."),
]
Plugins = Annotated[
    list[Path] | None, typer.Option("--plugin", metavar="FILE.py", help="Load a plugin file. May be repeated.")
]
Allow = Annotated[
    list[Path] | None,
    typer.Option(
        "--allow", metavar="DIRECTORY", help="Let pipeline, model and shader files read below it. May be repeated."
    ),
]
Engine = Annotated[EngineName, typer.Option("--engine", case_sensitive=False, help="numpy is the slow reference.")]
Threads = Annotated[int | None, typer.Option("--threads", min=1, metavar="N", help="Default: one for each core.")]
Up = Annotated[
    str | None, typer.Option("--up", metavar="x|y|z", help="The up axis of model files, in place of their own.")
]
Workers = Annotated[
    int | None, typer.Option("--workers", "-j", min=1, metavar="N", help="Processes. Default: one for each core.")
]
Force = Annotated[bool, typer.Option("--force", help="Render even the outputs that are up to date.")]
Compress = Annotated[bool, typer.Option("--compress", help="Make the .npz files smaller, and the batch slower.")]
WorkerThreads = Annotated[int, typer.Option("--threads", min=1, metavar="N", help="For each worker.")]
Scheduler = Annotated[str | None, typer.Option("--scheduler", metavar="ADDRESS", help="Render on this Dask cluster.")]
Size = Annotated[str | None, typer.Option("--size", metavar="WxH", help="Short for --set output.size=[W,H].")]
Channels = Annotated[
    str | None, typer.Option("--channels", "--channel", metavar="A,B", help="Short for --set output.channels=[A,B].")
]
Studio = Annotated[
    str | None,
    typer.Option(
        "--studio", metavar="NAME", help="A model's look: neutral, white, dark, warm, or plain, which is fastest."
    ),
]


def parse_overrides(
    settings: list[str] | None, size: str | None = None, channels: str | None = None, studio: str | None = None
) -> dict[str, Any]:
    """Convert `--set`, `--size`, `--channels` and `--studio` to overrides, in the order given."""

    overrides: dict[str, Any] = {}
    for key, value in map(parse_setting, settings or ()):
        overrides.pop(key, None)  # a repeated key takes effect at its last position
        overrides[key] = value
    if size is not None:
        dimensions = re.fullmatch(r"\s*(\d{1,9})\s*(?:[xX×,]\s*(\d{1,9})\s*)?", size)
        if not dimensions:
            raise Error(f"--size {size}: write width and height in pixels, as in 640x480")
        overrides["output.size"] = [int(dimensions[1]), int(dimensions[2] or dimensions[1])]
    if channels is not None:
        overrides["output.channels"] = channels.replace(",", " ").split()
    if studio is not None:
        overrides["scene.studio"] = studio
    return overrides


def open_renderer(
    source: str,
    settings: list[str] | None = None,
    pipeline: str | None = None,
    plugins: list[Path] | None = None,
    allow: list[Path] | None = None,
    engine: EngineName = COMPILED,
    threads: int | None = None,
    *,
    size: str | None = None,
    channels: str | None = None,
    studio: str | None = None,
    extra_overrides: Mapping[str, Any] | None = None,
) -> Renderer:
    """Create the Renderer that the shared options describe, and apply `extra_overrides` last."""

    return Renderer(
        source,
        {**parse_overrides(settings, size, channels, studio), **(extra_overrides or {})},
        pipeline=pipeline,
        plugins=plugins or (),
        allow=allow or (),
        engine=engine.value,
        threads=threads,
    )
