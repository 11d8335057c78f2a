"""`ndotl check`."""

import sys
from contextlib import redirect_stdout
from textwrap import fill
from typing import Annotated, Any
lazy import json
lazy import logging

import typer

from ndotl.tools.cli import options
lazy from ndotl.errors import Error, format_suggestion
lazy from ndotl.stages.registry import Registry, normalize_name
lazy from ndotl.testing import LAWS, Outcome, check_laws

type _Results = dict[tuple[str, str], list[Outcome]]  # by kind and name


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[KIND.NAME]...", help="Stages, or whole kinds. Default: every installed stage."),
    ] = None,
    plugins: options.Plugins = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Show every law that was tested.")] = False,
    no_waivers: Annotated[bool, typer.Option("--no-waivers", help="Test the laws that a stage waives too.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print every law's outcome as JSON.")] = False,
) -> None:
    """Test stages against their laws, and show a minimal counterexample for each broken one.

    Example: ndotl check lighting.wrap --plugin wrap.py
    """

    logging.getLogger("ndotl.compile").setLevel(logging.WARNING)  # a line for each kernel would break up the table
    with redirect_stdout(sys.stderr if as_json else sys.stdout):  # a plugin may print
        registry = Registry(plugins or ())
        selected = _select_stages(registry, names or list(registry.stages))
        width = max([len("stage"), *(len(f"{kind}.{name}") for kind, name in selected)])
        print(f"{'stage':{width}}  result  laws held  remarks")
        results: _Results = {}
        for kind, name in selected:
            results[kind, name] = outcomes = check_laws(
                registry.stages[kind][name],
                surfaces=registry.stages["surface"].values(),
                plugins=registry.plugins,
                allow_waivers=not no_waivers,
            )
            print(f"{f'{kind}.{name}':{width}}  {_format_row(outcomes)}".rstrip(), flush=True)
            for outcome in outcomes if verbose else ():
                print(f"    {outcome.status:8}{outcome.law}: {LAWS[outcome.law].description}")
    failure_count = sum(_summarize_status(outcomes) == "broken" for outcomes in results.values())
    # A plugin that failed to load cannot affect stages that were all found by their full names.
    has_only_full_names = names and all("." in name for name in names)
    has_passed = not failure_count and bool(has_only_full_names or not registry.plugin_errors)
    if as_json:
        print(json.dumps({"passed": has_passed, **_build_report(results, registry)}, indent=2))
    else:
        _print_failures(results, registry)
        suffix = "; see the plugin errors above" if registry.plugin_errors else ""
        print(f"\n{len(selected)} checked, {failure_count} failed{suffix}")
    if not has_passed:
        raise typer.Exit(1)


def _summarize_status(outcomes: list[Outcome]) -> str:
    statuses = {outcome.status for outcome in outcomes}
    return next((status for status in ("broken", "holds") if status in statuses), "untried")


def _build_report(results: _Results, registry: Registry) -> dict[str, Any]:
    stages = [
        {
            "stage": f"{kind}.{name}",
            "origin": registry.origin(kind, name),
            "status": _summarize_status(outcomes),
            "laws": [{"law": each.law, "status": each.status, "message": each.words} for each in outcomes],
        }
        for (kind, name), outcomes in results.items()
    ]
    return {"stages": stages, "plugin_errors": registry.plugin_errors}


def _print_failures(results: _Results, registry: Registry) -> None:
    for (kind, name), outcomes in results.items():
        for outcome in (outcome for outcome in outcomes if outcome.status == "broken"):
            print(f"\n{kind}.{name} [{registry.origin(kind, name)}] breaks {outcome.law}")
            for label, text in ("law: ", LAWS[outcome.law].description), ("but: ", outcome.words):
                print(_wrap_text(label, text))
    for package, messages in registry.plugin_errors.items():
        print(f"\nplugin {package}", *(_wrap_text("", message) for message in messages), sep="\n")


def _select_stages(registry: Registry, names: list[str]) -> list[tuple[str, str]]:
    selected = []
    for argument in names:
        if argument.lower().endswith(tuple(registry.shader_loaders)):
            raise Error(
                f"{argument}: laws apply to stages, not to shader files; `ndotl render` reports a shader's errors "
                "and NaNs, and `ndotl diff --scene` compares it with a stage"
            )
        kind, _, name = normalize_name(argument).partition(".")
        if kind not in registry.stages:
            full_names = [f"{other_kind}.{kind}" for other_kind, stages in registry.stages.items() if kind in stages]
            suggestion = f"write {' or '.join(full_names)}" if full_names else format_suggestion(kind, registry.stages)
            raise Error(f"'{argument}' does not start with a stage kind; {suggestion}")
        selected += [
            (kind, stage_name)
            for stage_name in ([registry.name(kind, name)] if name else sorted(registry.stages[kind]))
        ]
    return list(dict.fromkeys(selected))


def _format_row(outcomes: list[Outcome]) -> str:
    held, broken, waived = (
        [outcome.law for outcome in outcomes if outcome.status == status] for status in ("holds", "broken", "waived")
    )
    remarks = [f"{verb} {', '.join(laws)}" for verb, laws in (("breaks", broken), ("waives", waived)) if laws]
    remarks += [outcome.words for outcome in outcomes if outcome.status == "holds" and outcome.words]
    remarks += [f"{outcome.law}: {outcome.words}" for outcome in outcomes if outcome.status == "untried"]
    result = {"broken": "FAIL", "holds": "ok", "untried": "-"}[_summarize_status(outcomes)]
    return f"{result:6}  {f'{len(held)} of {len(held) + len(broken)}':9}  {'; '.join(remarks)}"


def _wrap_text(label: str, text: str) -> str:
    label, indent = f"    {label}", " " * (4 + len(label))
    return fill(
        text, 100, initial_indent=label, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
