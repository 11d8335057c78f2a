"""`ndotl new`. A name reaches the templates only as a slug or as quoted YAML, so it is never read as code."""

import math
import os
import re
import shlex
import unicodedata
from pathlib import Path
from string import Template
from typing import Annotated

import typer
lazy import yaml

from ndotl.errors import Error, has_control_characters
lazy from ndotl.output.atomic_write import translate_write_errors, write_files
lazy from ndotl.stages.registry import Registry, find_name

command = typer.Typer(
    no_args_is_help=True, help="Start a pipeline file or a plugin package.\n\nExample: ndotl new plugin velvet"
)

_TEMPLATES = Path(__file__).with_name("templates")
_PLUGIN_FILES = {
    "pyproject.toml": "pyproject.toml",
    "README.md": "README.md",
    "stage.py": "src/$module/__init__.py",
    "demo.yaml": "src/$module/demo.yaml",
    "tests.py": "tests/test_$module.py",
}


@command.command("pipeline")
def create_pipeline(name: Annotated[str, typer.Argument(metavar="NAME", help="The file; .yaml is added.")]) -> None:
    """Write a commented pipeline file to start from.

    Example: ndotl new pipeline ball
    """

    path = _parse_path(name)
    if name.endswith(("/", os.sep)) or path.name in ("", ".."):
        raise Error(f"'{name}' is a directory; add the pipeline's name")
    if path.suffix.lower() not in (".yaml", ".yml"):
        path = path.with_name(f"{path.name}.yaml")
    if os.path.lexists(path):
        raise Error(f"{path} is already there; choose another name")
    description = yaml.safe_dump(path.stem, default_style='"', allow_unicode=True, width=math.inf).rstrip("\n")
    write_files({path: _fill_template("pipeline.yaml", {"description": description})})
    _print_next_steps(path, f"ndotl render {_quote_path(path)} -o {_quote_path(path.with_suffix('.png'))}")


@command.command("plugin")
def create_plugin(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The directory, which must be new or empty.")],
) -> None:
    """Write a package with one stage, its entry point, a pipeline and tests.

    Example: ndotl new plugin velvet
    """

    directory = _parse_path(name)
    with translate_write_errors(directory):
        if os.path.lexists(directory) and (not directory.is_dir() or any(directory.iterdir())):
            raise Error(f"{directory} is already there; choose another name")
    names = _derive_plugin_names(directory.absolute().name)
    paths = {template: directory / Template(path).substitute(names) for template, path in _PLUGIN_FILES.items()}
    write_files({path: _fill_template(f"plugin/{template}", names) for template, path in paths.items()})
    _print_next_steps(
        directory,
        f"pip install -e {_quote_path(directory)} pytest",
        f"pytest {_quote_path(directory)}",
        f"ndotl render {names['pipeline']} -o {names['stage']}.png",
    )


def _parse_path(name: str) -> Path:
    if not name.strip() or has_control_characters(name):
        raise Error(f"{name!r} cannot be a name: it is blank or has unprintable characters")
    path = Path(name)
    # `missing/../name` would pass for a new file, and then replace `name`.
    return Path(os.path.realpath(path.parent), path.name) if ".." in path.parts and not path.parent.is_dir() else path


def _derive_plugin_names(directory_name: str) -> dict[str, str]:
    """The `ndotl_` prefix keeps a plugin named `json` or `numpy` from shadowing that module."""

    ascii_name = unicodedata.normalize("NFKD", directory_name).encode("ascii", "ignore").decode().lower()
    slug = "_".join(re.findall(r"[a-z0-9]+", ascii_name)).removeprefix("ndotl_") or "shader"
    registry = Registry()

    def is_taken(slug: str) -> bool:
        candidates = ("lighting", slug, registry.stages["lighting"]), ("pipeline", f"{slug}_demo", registry.pipelines)
        owners = {
            registry.origin(kind, found)
            for kind, name, registered in candidates
            if (found := find_name(name, registered))
        }
        return slug == "plugins" or bool(
            owners - {_format_package_name(slug)}
        )  # ndotl_plugins holds the built-in stages

    while is_taken(slug):
        slug = f"my_{slug}"
    return {"package": _format_package_name(slug), "module": f"ndotl_{slug}", "stage": slug, "pipeline": f"{slug}_demo"}


def _format_package_name(slug: str) -> str:
    return f"ndotl-{slug.replace('_', '-')}"


def _fill_template(template: str, values: dict[str, str]) -> bytes:
    return Template((_TEMPLATES / f"{template}.in").read_text("utf-8")).substitute(values).encode()


def _quote_path(path: Path) -> str:
    """Quote `path` for a shell. The `./` prefix keeps pip and option parsers from misreading it."""
    return shlex.quote(str(path) if path.is_absolute() else f"./{path}")


def _print_next_steps(path: Path, *commands: str) -> None:
    print(f"Wrote {path}. Next:", *commands, sep="\n  ")
