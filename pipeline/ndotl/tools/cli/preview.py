"""`ndotl preview`."""

from functools import partial
from typing import Annotated

import typer

from ndotl.errors import escape_control_characters
from ndotl.tools.cli import options
lazy from ndotl.extras import import_optional_dependency
lazy from ndotl.tools.preview.server import open_listener, run_server
lazy from ndotl.tools.preview.session import PreviewSession


def command(
    source: options.Source,
    port: Annotated[
        int | None,
        typer.Option("--port", min=0, max=65535, metavar="N", help="Default: 7431, or any free port if that is taken."),
    ] = None,
    launch: Annotated[bool, typer.Option("--open", help="Open the page in the default browser.")] = False,
    settings: options.Settings = None,
    pipeline: options.Pipeline = None,
    studio: options.Studio = None,
    size: options.Size = None,
    plugins: options.Plugins = None,
    allow: options.Allow = None,
    engine: options.Engine = options.COMPILED,
    threads: options.Threads = None,
) -> None:
    """Explore a scene in the browser: orbit, swap stages, move sliders and probe pixels.

    \b
    Example: ndotl preview helmet.glb --open
             ndotl preview scene.yaml --plugin wrap.py
    """

    for module in "starlette", "uvicorn", "watchfiles", "websockets":
        import_optional_dependency(module, "preview")

    open_renderer = partial(
        options.open_renderer, source, settings, pipeline, plugins, allow, engine, threads, size=size, studio=studio
    )
    session = PreviewSession(source, open_renderer)
    with open_listener(port) as listener:
        address = "http://{}:{}/".format(*listener.getsockname())
        print(f"Previewing {escape_control_characters(source)} at {address} (Ctrl-C stops it)", flush=True)
        if launch:
            typer.launch(address)
        run_server(session, listener)
