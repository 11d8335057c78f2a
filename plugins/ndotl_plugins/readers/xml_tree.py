"""Parses XML without entity expansion."""

from contextlib import suppress
from typing import NoReturn
from xml.etree import ElementTree
from xml.parsers import expat

from ndotl import Error


class _RootReached(Exception):
    """Stops the parser at the end of the prolog, where entities are declared."""


def parse_xml(data: bytes) -> ElementTree.Element:
    """Returns the root element, with no namespace on any tag. A document that declares an entity is refused."""
    parser = expat.ParserCreate()
    parser.EntityDeclHandler, parser.StartElementHandler = _refuse_entity, _stop_parser
    try:
        with suppress(_RootReached):
            parser.Parse(data, True)
        root = ElementTree.fromstring(data)
    except (expat.ExpatError, ElementTree.ParseError) as error:
        raise Error(f"is not well-formed XML ({error})") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _refuse_entity(name: str, *_: object) -> NoReturn:
    raise Error(f"declares the XML entity '{name:.40}', and entities are not expanded")


def _stop_parser(*_: object) -> NoReturn:
    raise _RootReached
