"""Formats a probe's report as text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ndotl.debug.conversions import Entry
from ndotl.errors import escape_message

_LABEL_WIDTH = 28
_REQUIRED_VALUES = "position", "normal", "view", "uv", "albedo", "alpha"
_OMITTED_VALUES = "face_normal", "tangent", "bitangent", "uv1", "depth"
_DEFAULT_VALUES = {"specular": 1, "shininess": 32, "emission": 0, "metallic": 0, "roughness": 0.5, "occlusion": 1}
_LIGHT_TERM_LABELS = {
    "direction": "L, to the light", "distance": "distance", "n_dot_l": "N·L", "attenuation": "attenuation",
    "cone": "cone", "shadow": "shadow", "radiance": "radiance",
}  # fmt: skip


def format_pixel_report(report: Entry) -> str:
    return "\n".join(map(escape_message, _format_lines(report)))


def _format_lines(report: Entry) -> Iterator[str]:
    yield "pixel ({}, {}) of {} × {}".format(*report["pixel"], *report["size"])
    yield _format_row(1, "color", report["color"])
    yield _format_row(1, "image", _format_bytes(report["image"]))
    if report["nan"]:
        yield from ("", f"not a finite number: {report['nan']['message']}")
    sample_count, previous_lines = len(report["output"]["samples"]), None
    for index, fragment in enumerate(report["fragments"]):
        coverage = f", on {len(fragment['samples'])} of {sample_count} samples" if sample_count > 1 else ""
        yield ""
        yield f"{fragment['object']['label']}, triangle {fragment['triangle']}, {fragment['face']} face{coverage}"
        yield _format_row(1, "weights", fragment["weights"])
        lines = list(_format_shading(fragment, [watch for watch in report["watches"] if watch["fragment"] == index]))
        yield from ["  the rest is as above"] if lines == previous_lines else lines
        previous_lines = lines
    if not report["fragments"]:
        yield from ("", "nothing is drawn here", _format_row(1, "background", report["background"]))
    yield from _format_skipped(report)
    yield ""
    yield from _format_output(report)


def _format_shading(fragment: Entry, watches: list[Entry]) -> Iterator[str]:
    surface = None
    has_source_variables = any(watch["source"] for watch in watches)  # which list a shader's varyings by its own names
    yield from _format_watches(1, watches)
    for each in fragment["passes"]:
        if repr(each["surface"]) != repr(surface):
            surface = each["surface"]
            for name, value in surface.items():
                if _is_listed(name, value) and (name in _REQUIRED_VALUES or not has_source_variables):
                    yield _format_row(1, name, value)
        program, kinds = each["program"], ("lights", "program" if each["program"] else "lighting", "blend")
        stages = ", ".join(f"{kind}: {each['stages'][kind]}" for kind in kinds)
        yield from ("", f"  pass {each['name']} ({stages})")
        yield from _format_watches(2, watches, each["name"])
        if each["base"] is not None:
            yield _format_row(2, "base term", each["base"], "ambient light and emission")
        for light in each["lights"]:
            yield from _format_light(light)
            yield from _format_watches(3, watches, each["name"], light["index"])
        if program:
            yield _format_row(2, "program's colour", program["color"])
            if program["depth"] is not None:
                yield _format_row(2, "program's depth", program["depth"])
        for draw in each["draws"]:
            yield from _format_draw(draw, each)
        if not all(each["color_mask"]):
            channels = "".join(name for name, is_written in zip("RGBA", each["color_mask"], strict=True) if is_written)
            yield _format_row(2, f"after color_mask {channels}", each["color"])


def _is_listed(name: str, value: Any) -> bool:
    is_default = np.all(np.equal(value, _DEFAULT_VALUES.get(name, np.nan)))
    return name in _REQUIRED_VALUES or not (name in _OMITTED_VALUES or is_default)


def _format_light(light: Entry) -> Iterator[str]:
    yield from _format_light_terms(2, light["label"], light)
    for index, vertex in enumerate(light["corners"] or ()):
        yield from _format_light_terms(3, f"at vertex {index}", vertex)


def _format_light_terms(indent: int, label: str, light: Entry) -> Iterator[str]:
    contribution = light["contribution"] or "read by the program"
    yield _format_row(indent, label, f"nothing, {light['why']}" if light["reason"] else contribution)
    for key, term_label in _LIGHT_TERM_LABELS.items() if light["direction"] is not None else ():
        if light[key] is not None:
            yield _format_row(indent + 1, term_label, light[key])


def _format_draw(draw: Entry, shader_pass: Entry) -> Iterator[str]:
    terms = ["base term"] * draw["base"] + [f"light {index}" for index in draw["lights"]]
    title = "draw" if shader_pass["program"] else f"draw {' + '.join(terms) or 'black'}"
    if not draw["base"] and not any(draw["source"][:3]) and draw["result"] == draw["destination"]:
        yield _format_row(2, title, "changes nothing")
        return
    yield f"    {title}"
    if draw["fog"]:
        yield _format_row(3, "before fog", draw["lit"])
        yield _format_row(3, "fog", draw["fog"])
    yield _format_row(3, "source", draw["source"])
    yield _format_row(3, "destination", draw["destination"])
    yield _format_row(3, f"after {shader_pass['stages']['blend']}", draw["result"])


def _format_skipped(report: Entry) -> Iterator[str]:
    """One reason for each object. A visible object is listed only for discard and stencil, not for its far side."""
    visible = {fragment["object"]["index"] for fragment in report["fragments"]}
    entries: dict[str, Entry] = {}
    for entry in sorted(report["skipped"], key=lambda entry: entry["reason"] == "culled"):
        if entry["object"]["index"] not in visible or entry["reason"] in ("discarded", "stencil"):
            entries.setdefault(entry["object"]["label"], entry)
    if entries:
        yield from ("", "over this pixel, but not drawn")
    for label, entry in entries.items():
        yield _format_row(1, label, entry["why"])
        yield from (_format_watch(2, watch) for watch in entry["watches"])


def _format_output(report: Entry) -> Iterator[str]:
    output = report["output"]
    yield "output"
    colors = [sample["color"] for sample in output["samples"]]
    if len({_format_row(1, "", color) for color in colors}) > 1:
        yield from (_format_row(1, f"sample {index}", color) for index, color in enumerate(colors))
    yield _format_row(1, "before effects" if report["effects"] else "color", output["mean"])
    for effect in report["effects"]:
        yield from _format_effect(effect, [watch for watch in report["watches"] if watch["effect"] == effect["index"]])
    yield from _format_watches(1, [watch for watch in report["watches"] if watch["fragment"] is None])
    exposure = f", exposure {output['exposure']:+g}" if output["exposure"] else ""
    yield _format_row(1, "tone-mapped", output["tone_mapped"], f"{output['tonemap']}{exposure}")
    yield _format_row(1, "encoded", output["encoded"], "sRGB" if output["encoding"] == "srgb" else "as it is")
    yield _format_row(1, "× 255, rounded", _format_bytes(output["bytes"]))
    if output["bytes"] != report["image"]:
        yield _format_row(1, "in the frame", _format_bytes(report["image"]), "from the compiled engine")


def _format_effect(effect: Entry, watches: list[Entry]) -> Iterator[str]:
    yield _format_row(1, effect["label"], effect["color"] or "writes no `color` that the frame uses")
    for each in effect["passes"] if len(effect["passes"]) > 1 else ():
        yield _format_row(
            2, each["writes"], each["color"], "{}, at texel ({}, {})".format(each["name"], *each["texel"])
        )
    yield from (_format_watch(2, watch) for watch in watches)


def _format_watches(
    indent: int, watches: list[Entry], pass_name: str | None = None, light: int | None = None
) -> Iterator[str]:
    return (_format_watch(indent, each) for each in watches if (each["pass"], each["light"]) == (pass_name, light))


def _format_watch(indent: int, watch: Entry) -> str:
    vertex = "" if watch["corner"] is None else f", at vertex {watch['corner']}"
    if source := watch["source"]:
        location = f"{Path(source['file']).name}:{source['line']}" + f" in {source['function']}" * bool(
            source["function"]
        )
        return _format_row(indent, watch["name"], watch["value"], location + vertex)
    return _format_row(indent, f"watch {watch['name']}", watch["value"], f"{watch['stage']}{vertex}")


def _format_row(indent: int, label: str, value: Any, comment: str = "") -> str:
    if isinstance(value, str):
        text = value if value.startswith(" ") else f"   {value}"
    else:
        text = "".join(map(_format_number, value if isinstance(value, list) else [value]))
    return f"{'  ' * indent + label:<{_LABEL_WIDTH}}{text:<32}  {comment}".rstrip()


def _format_number(value: float) -> str:
    if np.isnan(value):
        return f"{'NaN':>8}"
    # Rounding error prints as 0, but a small nonzero value keeps its significant digits.
    is_fixed_point = 5e-4 <= abs(value) < 1000 or abs(value) < 1e-6
    return f" {round(value, 3) + 0:7.3f}" if is_fixed_point else f" {value:7.1e}"


def _format_bytes(values: list[int]) -> str:
    return "".join(f"{value:8}" for value in values)
