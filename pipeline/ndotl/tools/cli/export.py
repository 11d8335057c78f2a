"""`ndotl export`."""

from typing import Annotated

import typer

from ndotl.errors import escape_control_characters
from ndotl.tools.cli import options
lazy from ndotl.tools.export import export_shaders


def command(
    source: options.Source,
    to: Annotated[
        str,
        typer.Option("--to", metavar="TARGET", help="glsl, unity (the built-in pipeline), urp, or a plugin's target."),
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="PATH", help="A directory, or a .glsl or .shader file.")
    ],
    object: Annotated[
        str | None, typer.Option("--object", metavar="NAME", help="Export this object's pipeline and material.")
    ] = None,
    material: Annotated[
        int | None, typer.Option("--material", metavar="N", help="Which of a model file's materials, from 0.")
    ] = None,
    settings: options.Settings = None,
    pipeline: options.Pipeline = None,
    plugins: options.Plugins = None,
    allow: options.Allow = None,
) -> None:
    """Write a pipeline as GLSL or as a Unity shader.

    \b
    Example: ndotl export scene.yaml --to urp -o Assets/Toon.shader
             ndotl export scene.yaml --to glsl --object hero -o shaders/
    """

    files = export_shaders(
        source,
        to,
        output,
        options.parse_overrides(settings),
        object=object,
        material=material,
        pipeline=pipeline,
        plugins=plugins or (),
        allow=allow or (),
    )
    print(*map(escape_control_characters, files), sep="\n")
