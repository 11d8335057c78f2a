"""`ndotl info`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any
lazy import json

import typer

from ndotl.errors import escape_control_characters
from ndotl.tools.cli import options
lazy from ndotl.stages.registry import Registry
lazy from ndotl.tools.model_info import describe_model

MAX_LISTED_ITEMS = 20


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model file.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every material and texture.")] = False,
    plugins: options.Plugins = None,
    allow: options.Allow = None,
) -> None:
    """Print a model's size, triangles, nodes, materials, textures and clips, and whatever would not be drawn.

    Example: ndotl info fox.glb
    """

    description = describe_model(model, Registry(plugins or ()), allow or [])
    if as_json:
        print(json.dumps(description, indent=2))
        return
    for label, summary, items in _generate_rows(description):
        print(f"{label:11}{summary}")
        for item in items[:MAX_LISTED_ITEMS] + ["..."] * (len(items) > MAX_LISTED_ITEMS):
            print(f"  {escape_control_characters(item)}")


def _generate_rows(description: dict[str, Any]) -> Iterator[tuple[str, str, list[str]]]:
    """A label, its value, and a line for each of its items."""
    unit = description["unit"]
    yield "size", " x ".join(f"{side:.4g}" for side in description["size"]) + (" m" if unit else ""), []
    yield "up", description["up"], []
    yield "unit", f"{unit:.6g} m" if unit else "not stated", []
    for name in "triangles", "lines", "points", "parts", "cameras", "lights":
        if description[name] or name == "triangles":
            yield name, f"{description[name]:,}", []
    lists = {
        "nodes": [f"{each['id']}: {each['name']}".rstrip() for each in description["nodes"]],
        "materials": list(map(_format_material, description["materials"])),
        "attributes": [f"{name}, width {width}" for name, width in description["attributes"].items()],
        "textures": [f"{each['size'][0]} x {each['size'][1]}  {each['name']}" for each in description["textures"]],
        "variants": description["variants"],
        "clips": [f"{i}: {each['duration']:.4g} s  {each['name']}" for i, each in enumerate(description["clips"])],
        "not drawn": description["not_drawn"],
    }
    yield from (
        (label, f"{len(items):,}", items)
        for label, items in lists.items()
        if items or label not in ("variants", "attributes")
    )


def _format_material(material: dict[str, Any]) -> str:
    color = "color " + " ".join(f"{value:.2g}" for value in material["color"])
    return f"{material['id']}: " + ", ".join(
        filter(None, [material["name"], color, material["alpha"], *material["maps"]])
    )
