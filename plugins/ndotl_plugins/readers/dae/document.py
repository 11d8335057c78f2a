"""A Collada document, whose elements pycollada loads on demand.

pycollada's own loader expands entities, and drops a mesh whose material it cannot load.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import collada
from collada.common import DaeError, DaeUnsupportedError

from ndotl import Error, Folder
from ndotl_plugins.readers.xml_tree import parse_xml

TRANSFORM_TAGS = "matrix", "translate", "scale", "rotate", "lookat"
_NUMERIC_TAGS = {*TRANSFORM_TAGS, "float_array", "float", "color", "bind_shape_matrix", "xfov", "yfov", "znear", "zfar"}


class ColladaDocument:
    def __init__(self, path: Path, directory: Folder) -> None:
        self.root, self.directory = parse_xml(path.read_bytes()), directory
        if self.root.tag != "COLLADA":
            raise Error(f"expected the root element COLLADA, not {self.root.tag:.40}")
        for element in self.root.iter():  # some exporters write their locale's decimal comma
            if element.tag in _NUMERIC_TAGS and element.text and "," in element.text:
                element.text = element.text.replace(",", ".")
        self.library: Any = collada.Collada(ignore=[DaeUnsupportedError])
        self.library.tag = str  # the tags have no namespace
        # Exporters reuse an id for elements of different kinds.
        self._elements = {(each.tag, each.get("id")): each for each in self.root.iterfind(".//*[@id]")}
        # Blender writes linear colors. Other exporters write those of their color picker.
        self.has_srgb_colors = "blender" not in self.root.findtext("asset/contributor/authoring_tool", "").lower()

    def find_element(self, tag: str, url: str | None) -> Element | None:
        """Returns the element that `url` names in this document."""
        name = (url or "").removeprefix("#")
        return self._elements.get((tag, name), self._elements.get((tag, unquote(name))))

    def resolve_instance(self, instance: Element) -> Element | None:
        """Returns the target of an `instance_*` element, or else None, and records the omission."""
        tag, url = instance.tag.removeprefix("instance_"), instance.get("url", "")
        if (element := self.find_element(tag, url)) is None:
            self.directory.omissions[url] = f"the {tag} '{url}' is not in the file"
        return element

    def load_element(self, loader: Any, element: Element) -> Any:
        """Converts `element` to an instance of the pycollada class `loader`."""
        try:
            return loader.load(self.library, {}, element)
        except DaeError as error:
            raise Error(f"{element.tag} '{element.get('id')}': {error.msg}") from None

    def list_ignored(self) -> Iterator[str]:
        if self.root.find("library_animations/animation") is not None:
            yield "its animation"
        for geometry in self.root.iterfind("library_geometries/geometry"):
            if geometry.find("mesh") is None:
                yield f"the geometry '{geometry.get('id')}', which is not a mesh"
