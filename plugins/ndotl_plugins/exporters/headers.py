"""The comment at the top of a shader."""

from collections.abc import Iterable
from textwrap import wrap

from ndotl.exporting import ExportContext, ExportedPass

type HeaderSection = tuple[str, list[str]]  # a heading and its entries

_KINDS = "vertex", "interpolation", "surface", "lights", "lighting", "attenuation", "cone", "ambient", "fog", "blend"


def format_header(title: str, sections: Iterable[HeaderSection]) -> str:
    """A two-column comment of headings and their entries."""
    lines = [title, ""]
    for heading, entries in sections:
        for entry in entries:
            first, *rest = wrap(entry, 104, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
            lines += [f"{heading:12}{first}", *(" " * 12 + line for line in rest)]
            heading = ""
    return "\n".join(f"// {line}".rstrip() for line in lines)


def format_stage_list(exported: ExportedPass) -> str:
    get_name = exported.context.object.get_stage_name
    names = {kind: get_name(getattr(exported.shader_pass, kind)) for kind in ("program", *_KINDS)}
    return ", ".join(f"{kind}={name}" for kind, name in names.items() if (kind, name) != ("program", "forward"))


def list_omissions(context: ExportContext) -> HeaderSection:
    entries = [f"The effect {name}." for name in context.object.list_effect_names()]
    if not context.object.material_instance.cast_shadows:
        entries.append("cast_shadows: false. Turn off shadow casting for the object in the engine.")
    return "Omitted", entries


def list_specialized_parameters(context: ExportContext) -> HeaderSection:
    return "Fixed", [f"{entry}. Export again to change it." for entry in context.uniforms.constants]
