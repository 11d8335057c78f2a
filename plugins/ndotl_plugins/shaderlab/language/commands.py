"""Parses render state and fixed-function commands. Whether a word is a valid value is for their consumer to check."""

from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.language.model import Command, PropertyReference, StateValue
from ndotl_plugins.shaderlab.language.properties import parse_vector
from ndotl_plugins.shaderlab.language.scanner import Scanner

STATE_COMMANDS = frozenset(
    {"alphatomask", "blend", "blendop", "colormask", "conservative", "cull", "lod", "offset", "stencil"}
    | {"zclip", "ztest", "zwrite"}
)
LEGACY_COMMANDS = frozenset(
    {
        "alphatest",
        "bindchannels",
        "color",
        "colormaterial",
        "fog",
        "lighting",
        "material",
        "separatespecular",
        "settexture",
    }
)
_STENCIL_KEYS = frozenset(
    {"ref", "readmask", "writemask"}
    | {name + face for name in ("comp", "pass", "fail", "zfail") for face in ("", "front", "back")}
)


def parse_state_command(scanner: Scanner) -> dict[str, Command]:
    """Returns the entries for `Pass.state`."""
    location, name = scanner.location, scanner.advance().lower()
    if name == "stencil":
        return _parse_stencil(scanner)
    target_index = scanner.read_number() if name in ("blend", "blendop") and scanner.kind == "number" else 0
    values = [_parse_value(scanner, name)]
    if name == "blend" and values != ["off"]:
        scanner.accept(",")
        values.append(_parse_value(scanner, name))
        if scanner.accept(","):
            values += [_parse_value(scanner, name), _parse_value(scanner, name)]
    elif name in ("blendop", "offset") and (scanner.accept(",") or name == "offset"):
        values.append(_parse_value(scanner, name))
    elif name == "colormask" and scanner.kind == "number":
        target_index = scanner.read_number()
    if target_index not in range(8):
        raise ShaderError(location, f"a render target's index is 0 to 7, not {target_index:g}")
    return {f"{name}.{target_index:g}" if target_index else name: Command(tuple(values), location)}


def parse_legacy_command(scanner: Scanner) -> dict[str, Command]:
    """Returns the entry for `Pass.legacy_commands`."""
    location, name = scanner.location, scanner.advance().lower()
    values: list[StateValue] = []
    if name == "color" and scanner.text == "(":
        values += parse_vector(scanner)
    elif name not in ("bindchannels", "fog", "material"):
        values.append(_parse_value(scanner, name))
    if name == "alphatest" and (scanner.kind == "number" or scanner.text == "["):
        values.append(_parse_value(scanner, name))
    if name in ("bindchannels", "fog", "material", "settexture"):
        values += [text.lower() for text, kind in scanner.read_block() if kind == "word"]
    return {name: Command(tuple(values), location)}


def _parse_stencil(scanner: Scanner) -> dict[str, Command]:
    scanner.expect("{")
    state = {}
    while not scanner.accept("}"):
        if scanner.keyword not in _STENCIL_KEYS:
            raise scanner.create_error("Ref, ReadMask, WriteMask, Comp, Pass, Fail, ZFail or `}`")
        location, name = scanner.location, scanner.advance().lower()
        state[f"stencil.{name}"] = Command((_parse_value(scanner, name),), location)
    return state


def _parse_value(scanner: Scanner, command_name: str) -> StateValue:
    if scanner.accept("["):
        reference = PropertyReference(scanner.read_word("a property's name"))
        scanner.expect("]")
        return reference
    if scanner.kind == "number" or scanner.text == "-":
        return scanner.read_number()
    if scanner.keyword in STATE_COMMANDS or scanner.keyword in ("pass", "tags", "cgprogram", "hlslprogram"):
        raise scanner.create_error(f"a value for `{command_name}`")
    return scanner.read_word(f"a value for `{command_name}`").lower()
