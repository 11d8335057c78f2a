"""`ndotl list`."""

from typing import Annotated, Any
lazy import json
lazy from dataclasses import asdict
lazy from textwrap import fill

import typer

from ndotl.tools.cli import options
from ndotl.tools.cli.messages import print_message
lazy from ndotl.errors import Error, escape_control_characters, format_suggestion
lazy from ndotl.stages.description import describe_stage
lazy from ndotl.stages.registry import DEFAULT_STAGES, Registry, normalize_name


def command(
    name: Annotated[
        str | None, typer.Argument(metavar="KIND[.NAME]", help="One kind of stage, or one stage's manual page.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every stage's parameters.")] = False,
    plugins: options.Plugins = None,
) -> None:
    """List the installed stages, pipelines, and model and shader formats.

    Example: ndotl list lighting.blinn_phong
    """

    registry = Registry(plugins or ())
    kind, _, stage = normalize_name(name or "").partition(".")
    stages = _describe_stages(registry, kind, stage)
    if as_json:
        listing = {
            "stages": stages,
            "pipelines": sorted(registry.pipelines),
            "primitives": sorted(registry.primitives),
            "readers": sorted(registry.readers),
            "shader_loaders": sorted(registry.shader_loaders),
            "problems": registry.plugin_errors,
        }
        print(json.dumps(listing, indent=2, default=repr))
    elif stage:
        _print_page(kind, *stages[kind].popitem())
    else:
        _print_stages(stages)
        if not kind:
            _print_names("pipelines", sorted(registry.pipelines))
            _print_names("primitives", sorted(registry.primitives))
            _print_names("model formats", sorted(registry.readers))
            _print_names("shader formats", sorted(registry.shader_loaders))
    for package, problems in registry.plugin_errors.items():
        for problem in problems:
            print_message(f"notice: plugin {package}: {problem}")


def _describe_stages(registry: Registry, only_kind: str, only_name: str) -> dict[str, dict[str, Any]]:
    """Return descriptions by kind and name, with each kind's default first."""

    if only_kind and only_kind not in registry.stages:
        raise Error(f"unknown kind of stage '{only_kind}'; {format_suggestion(only_kind, registry.stages)}")
    descriptions: dict[str, dict[str, Any]] = {}
    for kind in [only_kind] if only_kind else registry.stages:
        names = [registry.name(kind, only_name)] if only_name else sorted(registry.stages[kind])
        descriptions[kind] = {}
        for name in sorted(names, key=lambda name: name != DEFAULT_STAGES[kind]):
            package = registry.origin(kind, name)
            try:
                page = asdict(describe_stage(registry.stages[kind][name]))
            except Exception as error:  # a plugin's annotations and default factories are its own code
                registry.plugin_errors.setdefault(package, []).append(f"cannot describe {kind}.{name}: {error}")
            else:
                descriptions[kind][name] = {**page, "package": package, "default": name == DEFAULT_STAGES[kind]}
    return descriptions


def _print_lines(*lines: str) -> None:
    print(*map(escape_control_characters, lines), sep="\n")


def _print_stages(stages: dict[str, dict[str, Any]]) -> None:
    width = max((len(name) for pages in stages.values() for name in pages), default=0)
    for kind, pages in stages.items():
        _print_lines(kind)
        for name, page in pages.items():
            notes = " (default)" * page["default"] + f" [{page['package']}]" * (page["package"] != "ndotl")
            _print_lines(f"  {name:{width}}  {page['summary']}{notes}")


def _print_names(heading: str, names: list[str]) -> None:
    print(heading)
    text = escape_control_characters(", ".join(names))
    print(fill(text, 100, initial_indent="  ", subsequent_indent="  ", break_on_hyphens=False))


def _print_page(kind: str, name: str, page: dict[str, Any]) -> None:
    _print_lines(f"{kind}.{name} [{page['package']}]", "", *f"{page['summary']}\n\n{page['text']}".rstrip().split("\n"))
    if page["parameters"]:
        print("\nparameters")
    for parameter in page["parameters"]:
        accepted = " | ".join(map(str, parameter["choices"])) if parameter["choices"] else parameter["type"]
        default = "required" if parameter["required"] else f"default {parameter['default']}"
        _print_lines(f"  {parameter['name']} ({accepted}; {default})  {parameter['doc']}".rstrip())
