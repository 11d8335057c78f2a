"""`ndotl schema`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ndotl.tools.cli import options
lazy from ndotl.document import build_json_schema
lazy from ndotl.output.atomic_write import open_atomic
lazy from ndotl.output.overwrite import check_not_input_file
lazy from ndotl.stages.registry import Registry
lazy from ndotl.tools.input_files import list_plugin_files


def command(
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    plugins: options.Plugins = None,
) -> None:
    """Print the JSON Schema of pipeline files, for completion in editors.

    It includes the installed stages and their parameters.

    Example: ndotl schema -o ndotl.schema.json
    """

    registry = Registry(plugins or ())
    text = json.dumps(build_json_schema(registry), indent=2)
    if output is None:
        print(text)
    else:
        check_not_input_file([output], list_plugin_files(registry))
        with open_atomic(output) as file:
            file.write(f"{text}\n".encode())
