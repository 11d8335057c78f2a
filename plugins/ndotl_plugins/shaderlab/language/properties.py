"""Parses the Properties block."""

import re
from collections.abc import Mapping

from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.language.model import Attribute, Property, PropertyType
from ndotl_plugins.shaderlab.language.scanner import Scanner

_NUMERIC_TYPES: tuple[PropertyType, ...] = ("float", "int", "integer", "range", "color", "vector")
_TEXTURE_TYPES: tuple[PropertyType, ...] = ("2d", "3d", "cube", "2darray", "cubearray", "any")
_TYPES: Mapping[str, PropertyType] = {"rect": "2d", **{name: name for name in _NUMERIC_TYPES + _TEXTURE_TYPES}}
_ATTRIBUTE = re.compile(r"\[\s*([\w.]+)\s*(?:\(([^\n]*?)\)\s*)?\]")


def parse_properties(scanner: Scanner) -> list[Property]:
    scanner.expect("{")
    properties = []
    while not scanner.accept("}"):
        properties.append(_parse_property(scanner))
        scanner.accept(",")
    return properties


def parse_vector(scanner: Scanner) -> tuple[float, ...]:
    """Missing components are 0, except the fourth, which is 1."""
    location = scanner.location
    scanner.expect("(")
    components = [scanner.read_number()]
    while scanner.accept(","):
        components.append(scanner.read_number())
    scanner.expect(")")
    if len(components) > 4:
        raise ShaderError(location, f"a color or vector has at most 4 components, not {len(components)}")
    return (*components, *(0.0, 0.0, 0.0, 1.0)[len(components) :])


def _parse_attribute(scanner: Scanner) -> Attribute:
    if not (match := _ATTRIBUTE.match(scanner.source, scanner.start)):
        raise ShaderError(scanner.location, "expected an attribute such as `[HDR]` or `[Toggle(NAME)]`")
    scanner.seek(match.end())
    arguments = match[2].split(",") if match[2] and match[2].strip() else []
    return Attribute(match[1].lower(), tuple(argument.strip() for argument in arguments))


def _parse_property(scanner: Scanner) -> Property:
    attributes = []
    while scanner.text == "[":
        attributes.append(_parse_attribute(scanner))
    location, name = scanner.location, scanner.read_word("a property's name or `}`")
    scanner.expect("(")
    label = scanner.read_string("the property's label")
    scanner.expect(",")
    if (property_type := _TYPES.get(scanner.keyword)) is None:
        raise scanner.create_error("a property type (Float, Range, Int, Integer, Color, Vector, 2D, 3D or Cube)")
    scanner.advance()
    value_range = None
    if property_type == "range":
        scanner.expect("(")
        minimum = scanner.read_number()
        scanner.expect(",")
        value_range = (minimum, scanner.read_number())
        scanner.expect(")")
    scanner.expect(")")
    scanner.expect("=")
    default: tuple[float, ...] | str
    if property_type in _TEXTURE_TYPES:
        default = scanner.read_string("the default texture's name").lower()
        if scanner.text == "{":
            scanner.read_block()  # the options of the fixed-function pipeline
    elif property_type in ("color", "vector"):
        default = parse_vector(scanner)
    else:
        default = (scanner.read_number(),)
    return Property(name, label, property_type, value_range, default, attributes, location)
