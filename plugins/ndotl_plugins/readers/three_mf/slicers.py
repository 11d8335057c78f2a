"""The volumes of a slicer's project: which are printed, and in what colour. Only its own metadata says so."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from ndotl import Error
from ndotl_plugins.readers.xml_tree import parse_xml

_HEX_COLOR = re.compile(r"#[0-9a-f]{6}", re.IGNORECASE)


class Volume(NamedTuple):
    is_printed: bool  # false for a modifier, a negative volume, or a support blocker or enforcer
    color: tuple[int, ...] | None  # its filament's, as 8-bit sRGB


@dataclass
class SlicerProject:
    """Each key is an object's id in the root model. Bambu Studio and Orca use components, PrusaSlicer ranges."""

    objects: dict[int, Volume] = field(default_factory=dict)
    components: dict[int, list[tuple[int, Volume]]] = field(default_factory=dict)  # with the component's object id
    triangle_ranges: dict[int, list[tuple[slice, Volume]]] = field(default_factory=dict)


def read_project(files: dict[str, Path]) -> SlicerProject:
    project, colors = SlicerProject(), _read_filament_colors(files)

    def read_volume(element: ElementTree.Element, owner: ElementTree.Element) -> Volume:
        settings = _read_settings(element)
        kind = element.get("subtype") or settings.get("volume_type", "ModelPart")
        extruder = int(settings.get("extruder") or 0) or int(_read_settings(owner).get("extruder") or 0) or 1
        return Volume(kind in ("normal_part", "ModelPart") and settings.get("modifier") != "1", colors.get(extruder))

    for name in files.keys() & ("/Metadata/model_settings.config", "/Metadata/Slic3r_PE_model.config"):
        for owner in read_xml_part(files[name]).iterfind("object"):
            key = int(owner.attrib["id"])
            project.objects[key] = read_volume(owner, owner)
            project.components[key] = [
                (int(part.attrib["id"]), read_volume(part, owner)) for part in owner.iterfind("part")
            ]
            project.triangle_ranges[key] = [
                (slice(int(volume.attrib["firstid"]), int(volume.attrib["lastid"]) + 1), read_volume(volume, owner))
                for volume in owner.iterfind("volume")
            ]
    return project


def read_xml_part(path: Path) -> ElementTree.Element:
    try:
        return parse_xml(path.read_bytes())
    except Error as error:
        raise Error(f"'{path.name}' {error}") from None


def _read_settings(element: ElementTree.Element) -> dict[str, str]:
    return {item.get("key", ""): item.get("value", "") for item in element.iterfind("metadata")}


def _read_filament_colors(files: dict[str, Path]) -> dict[int, tuple[int, ...]]:
    """By extruder number, from 1."""
    lists: list[list[str]] = []
    if path := files.get("/Metadata/project_settings.config"):
        lists.append(json.loads(path.read_bytes() or "{}").get("filament_colour", []))
    elif path := files.get("/Metadata/Slic3r_PE.config"):
        for key in b"filament_colour", b"extruder_colour":  # the second takes precedence
            lists += [line.decode().split(";") for line in re.findall(rb"(?m)^; %b = (.*)" % key, path.read_bytes())]
    return {
        number: tuple(bytes.fromhex(match[0][1:]))
        for texts in lists
        for number, text in enumerate(texts, start=1)
        if (match := _HEX_COLOR.search(text))
    }
