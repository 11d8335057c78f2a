"""Rewrites a 3MF package so that lib3mf accepts it: slicers omit content types and link to files that are absent."""

import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO
from urllib.parse import unquote
from xml.etree import ElementTree

from ndotl import Archive, Error
from ndotl_plugins.readers.three_mf.slicers import read_xml_part

_SCHEMA = "http://schemas.microsoft.com/3dmanufacturing/2013/01/"
_PACKAGE_SCHEMA = "http://schemas.openxmlformats.org/package/2006/"
_CONTENT_TYPES = {
    "rels": "application/vnd.openxmlformats-package.relationships+xml",
    "model": "application/vnd.ms-package.3dmanufacturing-3dmodel+xml",
}
_TEXTURE_TYPE = "application/vnd.ms-package.3dmanufacturing-3dmodeltexture"
_SKIPPED_FEATURES = {
    b'paint_color="': "colours painted in the slicer",
    b'mmu_segmentation="': "colours painted in the slicer",
    b"displayproperties": "display properties",
}
_DEGENERATE_TRIANGLE = re.compile(rb'<triangle v1=("\d++") v2=(?:\1 v3="\d++"|("\d++") v3=(?:\1|\2))')
_REFERENCE = re.compile(rb"""<(?:\w+:)?texture2d\s[^>]*?\bpath\s*=\s*["']([^"']+)""")


def list_files(archive: Archive) -> dict[str, Path]:
    """By absolute part name."""
    return {"/" + path.relative_to(archive.root).as_posix(): path for path in archive.file_sizes}


def repack(files: dict[str, Path], output: IO[bytes]) -> set[str]:
    """Writes an uncompressed package of the models and their textures. Returns the features that lib3mf will skip."""
    names = {unquote(name).casefold(): name for name in files}
    models = [name for name in files if name.lower().endswith(".model")]
    root = _find_root_model(files, names)
    ignored: set[str] = set()
    with zipfile.ZipFile(output, "w") as package:
        textures: dict[str, str] = {}
        for name in dict.fromkeys([root, *models]):
            data = files[name].read_bytes()
            if b"<!DOCTYPE" in data[:4096]:
                raise Error(f"'{name}' has a document type declaration, which 3MF forbids")
            ignored |= {feature for token, feature in _SKIPPED_FEATURES.items() if token in data}
            references = dict.fromkeys(map(bytes.decode, _REFERENCE.findall(data) if b"texture2d" in data else ()))
            for reference in references:
                if (texture := names.get(unquote(reference).casefold())) is None:
                    raise Error(f"its texture '{reference}' is not in the package")
                textures[reference] = texture
            links = [("3dtexture", reference) for reference in references]
            links += [("3dmodel", model) for model in models if name == root != model]
            parent, _, file_name = name.rpartition("/")
            package.writestr(name[1:], _repair_model(data))
            package.writestr(f"{parent}/_rels/{file_name}.rels"[1:], _write_relationships(links))
        for reference, name in textures.items():
            package.writestr(reference.lstrip("/"), files[name].read_bytes())
        package.writestr("_rels/.rels", _write_relationships([("3dmodel", root)]))
        types = {name.rpartition(".")[2]: _TEXTURE_TYPE for name in textures} | _CONTENT_TYPES
        defaults = ({"Extension": extension, "ContentType": value} for extension, value in types.items())
        package.writestr("[Content_Types].xml", _write_list("Types", "content-types", "Default", defaults))
    return ignored


def _repair_model(data: bytes) -> bytes:
    """Removes what is not drawn and can make lib3mf fail, and adds the `build` that a slicer's object file lacks."""
    data = re.sub(rb"""(<object\b[^>]*?)\sthumbnail\s*=\s*("[^"]*"|'[^']*')""", rb"\1", data)
    data = data.replace(b":UUID=", b":uuid=")  # an unknown attribute is skipped, but a repeated UUID is fatal
    if _DEGENERATE_TRIANGLE.search(data):
        data = b"</mesh>".join(map(_separate_degenerate_vertices, data.split(b"</mesh>")))
    if b"displayproperties" in data:
        data = re.sub(rb"(?s)<(\w+:\w+displayproperties)\b[^>]*?(/>|>.*?(</\1>|\Z))", b"", data)
    return data if b"<build" in data else data.replace(b"</model>", b"<build/></model>")


def _separate_degenerate_vertices(mesh: bytes) -> bytes:
    """lib3mf refuses a repeated index. Removing the triangle would shift a slicer's ranges, so it becomes a point."""
    if not (vertices := re.findall(rb"<vertex\s[^>]*/>", mesh)):
        return mesh
    triangle = b'<triangle v1="%d" v2="%d" v3="%d"' % tuple(range(len(vertices), len(vertices) + 3))
    return _DEGENERATE_TRIANGLE.sub(triangle, mesh.replace(b"</vertices>", vertices[0] * 3 + b"</vertices>"))


def _find_root_model(files: dict[str, Path], names: dict[str, str]) -> str:
    links = read_xml_part(files["/_rels/.rels"]) if "/_rels/.rels" in files else ()
    targets = [link.get("Target", "") for link in links if link.get("Type", "").endswith("/3dmodel")]
    for target in *targets, "3D/3dmodel.model":
        if name := names.get("/" + unquote(target).casefold().lstrip("/")):
            return name
    raise Error("is not a 3MF package: it has no 3D model part")


def _write_relationships(links: list[tuple[str, str]]) -> bytes:
    items = (
        {"Id": f"rel{index}", "Type": _SCHEMA + kind, "Target": target} for index, (kind, target) in enumerate(links)
    )
    return _write_list("Relationships", "relationships", "Relationship", items)


def _write_list(tag: str, schema: str, item_tag: str, items: Iterable[dict[str, str]]) -> bytes:
    root = ElementTree.Element(tag, xmlns=_PACKAGE_SCHEMA + schema)
    root.extend(ElementTree.Element(item_tag, item) for item in items)
    return ElementTree.tostring(root)
