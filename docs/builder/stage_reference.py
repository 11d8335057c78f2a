"""docs/stages.md, from the built-in stages' own classes."""

import json

from ndotl.stages.description import ParameterDescription, describe_stage
from ndotl.stages.kinds import KINDS, Stage
from ndotl.stages.registry import DEFAULT_STAGES, Registry

_INTRODUCTION = """\
# Stages

<!-- Written by docs/build.py, from the stages' docstrings and fields. -->

These are the built-in stages. `ndotl list KIND.NAME` prints the same page for any installed one. See also
[where stages are named](pipeline.md#pipeline), [their laws](laws.md) and [writing your own](plugins.md).

In formulas, N is the unit normal, L points at the light and V at the camera, and H = unit(L + V). A is the albedo, S
the specular colour and s the shininess. d is the distance to a light and r its range, and sat clamps to [0, 1].
Radiance is a light's colour × intensity × attenuation × cone × shadow. The fog factor is the weight of the surface's
colour against the fog's."""


def generate_reference() -> str:
    registry = Registry()
    built_in = {
        kind: sorted(name for name in stages if registry.origin(kind, name) == "ndotl")
        for kind, stages in registry.stages.items()
    }
    rows = (
        f"| [`{kind}`](#{kind}) | {', '.join(_format_link(kind, name) for name in built_in[kind])} |" for kind in KINDS
    )
    parts = [_INTRODUCTION, "\n".join(["| Kind | Stages, with the default in bold |", "|---|---|", *rows])]
    for kind, base in KINDS.items():
        parts += [f"## `{kind}`", describe_stage(base).summary]
        for name in built_in[kind]:
            parts += _format_stage(f"{kind}.{name}", registry.stages[kind][name])
    return "\n\n".join(filter(None, parts)) + "\n"


def _format_link(kind: str, name: str) -> str:
    link = f"[`{name}`](#{kind}{name})"
    return f"**{link}**" if name == DEFAULT_STAGES[kind] else link


def _format_stage(title: str, stage: type[Stage]) -> list[str]:
    page = describe_stage(stage)
    table = [
        "| Parameter | Default | Values | Meaning |",
        "|---|---|---|---|",
        *map(_format_parameter, page.parameters),
    ]
    laws = (("Also obeys", page.obeys), ("Waives", page.waives))
    return [
        f"### `{title}`",
        page.summary,
        page.text,
        "\n".join(table) if page.parameters else "",
        " ".join(f"{verb} {_format_names(names)}." for verb, names in laws if names),
    ]


def _format_parameter(parameter: ParameterDescription) -> str:
    default = "" if parameter.default is None else "`" + json.dumps(parameter.default).strip('"') + "`"
    return f"| `{parameter.name}` | {default} | {_format_values(parameter)} | {parameter.doc} |"


def _format_values(parameter: ParameterDescription) -> str:
    if parameter.choices:
        return _format_names(parameter.choices)
    low, high = parameter.range or (None, None)
    type_names = {"float": "a number", "int": "an integer", "bool": "`true`, `false`", "color": "a colour"}
    bounds = (f" {word} {bound:g}" for word, bound in (("from", low), ("to", high)) if bound is not None)
    return type_names.get(parameter.type, parameter.type) + "".join(bounds)


def _format_names(names: tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names)
