"""`ndotl probe`."""

import json
from typing import Annotated

import typer

from ndotl.tools.cli import options


def command(
    source: options.Source,
    x: Annotated[int, typer.Argument(metavar="X", help="The pixel's column, from 0 at the left.")],
    y: Annotated[int, typer.Argument(metavar="Y", help="Its row, from 0 at the top.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print everything as JSON.")] = False,
    settings: options.Settings = None,
    pipeline: options.Pipeline = None,
    studio: options.Studio = None,
    size: options.Size = None,
    plugins: options.Plugins = None,
    allow: options.Allow = None,
    engine: options.Engine = options.COMPILED,
    threads: options.Threads = None,
) -> None:
    """Explain why a pixel has its colour.

    Example: ndotl probe scene.yaml 256 200
    """
    probe = options.open_renderer(
        source, settings, pipeline, plugins, allow, engine, threads, size=size, studio=studio
    ).probe(x, y)
    print(json.dumps(probe.as_dict(), indent=2) if as_json else probe)
