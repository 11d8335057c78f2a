"""The `ndotl` command. Each subcommand is a module that defines `command` and imports its dependencies lazily."""

from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any
lazy from importlib.metadata import version

import typer
from typer.core import TyperGroup

from ndotl.errors import escape_control_characters
from ndotl.tools.cli.messages import report_diagnostics

COMMANDS: list[str] = [
    "render",
    "info",
    "probe",
    "list",
    "compare",
    "diff",
    "plot",
    "preview",
    "batch",
    "views",
    "schema",
    "check",
    "export",
    "new",
]


class _EscapingGroup(TyperGroup):
    """Usage errors quote arguments, which a shell glob may have taken from file names."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            error.message = "\n".join(map(escape_control_characters, error.message.split("\n")))
            raise


def _print_version(requested: bool) -> None:
    if requested:
        print("ndotl", version("ndotl"))
        raise typer.Exit


def _parse_root_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Render pipelines and models with no GPU, display or GL driver.

    Example: ndotl render helmet.glb -o helmet.png
    """


def application() -> typer.Typer:
    # Plain help starts sooner than rich's, and never reads users' text as markup.
    app = typer.Typer(
        cls=_EscapingGroup,
        callback=_parse_root_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    for name in COMMANDS:
        module = import_module(f"{__name__}.{name}")
        if isinstance(module.command, typer.Typer):
            app.add_typer(module.command, name=name)
        else:
            app.command(name, cls=getattr(module, "Parser", None))(module.command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command line. Always raises SystemExit: 0 on success, 1 for a failed check, 2 for invalid input."""
    with report_diagnostics():
        application()(arguments, prog_name="ndotl")
