"""Parses the blocks of a ShaderLab file: Shader, Category, SubShader and Pass."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal
lazy import difflib

from ndotl import limits
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError, SourceText
from ndotl_plugins.shaderlab.language.commands import (
    LEGACY_COMMANDS,
    STATE_COMMANDS,
    parse_legacy_command,
    parse_state_command,
)
from ndotl_plugins.shaderlab.language.model import (
    Command,
    GrabPass,
    Pass,
    Program,
    Property,
    ShaderFile,
    SubShader,
    UsePass,
)
from ndotl_plugins.shaderlab.language.properties import parse_properties
from ndotl_plugins.shaderlab.language.scanner import Scanner

_LANGUAGES: Mapping[str, Literal["cg", "hlsl", "glsl"]] = {
    "cgprogram": "cg",
    "hlslprogram": "hlsl",
    "glslprogram": "glsl",
}
_INCLUDES = frozenset({"cginclude", "hlslinclude", "glslinclude"})
_INHERITED = STATE_COMMANDS | LEGACY_COMMANDS | _INCLUDES | {"tags", "name"}
_EDITOR_STRING_COUNTS = {"customeditor": 1, "customeditorforrenderpipeline": 2, "dependency": 2}
_KEYWORDS_BY_BLOCK = {
    "Shader": _INHERITED | {"properties", "category", "subshader", "fallback", *_EDITOR_STRING_COUNTS},
    "Category": _INHERITED | {"category", "subshader"},
    "SubShader": _INHERITED | {"pass", "grabpass", "usepass", "packagerequirements", *_LANGUAGES},
    "Pass": _INHERITED | {"packagerequirements", *_LANGUAGES},
    "GrabPass": _INHERITED,
}


@dataclass
class _Block:
    """Render state applies to the passes that follow it. Tags and includes apply to their whole block."""

    kind: str
    location: Location
    parent: _Block | None = None
    state: dict[str, Command] = field(default_factory=dict)
    legacy_commands: dict[str, Command] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    includes: list[SourceText] = field(default_factory=list)
    package_requirements: list[str] = field(default_factory=list)
    passes: list[_Block | UsePass] = field(default_factory=list)
    name: str | None = None
    texture_name: str | None = None
    program: Program | None = None

    def collect_tags(self) -> dict[str, str]:
        return (self.parent.collect_tags() if self.parent else {}) | self.tags

    def collect_includes(self) -> list[SourceText]:
        return (self.parent.collect_includes() if self.parent else []) + self.includes


def parse_shaderlab(text: str, file: str) -> ShaderFile:
    scanner = Scanner(text, file)
    location = scanner.location
    if not scanner.accept("shader"):
        raise scanner.create_error('`Shader "Name" {`')
    name, parser = scanner.read_string("the shader's name"), _Parser(scanner)
    parser.parse_block(_Block("Shader", location), 1)
    if scanner.kind != "end":
        raise scanner.create_error("the end of the file after the Shader's closing `}`")
    subshaders = [
        SubShader(
            block.collect_tags(),
            [_build_pass(item) for item in block.passes],
            block.location,
            block.package_requirements,
        )
        for block in parser.subshaders
    ]
    return ShaderFile(name, parser.properties, subshaders, parser.fallback, location)


def _build_pass(block: _Block | UsePass) -> Pass | GrabPass | UsePass:
    if isinstance(block, UsePass):
        return block
    if block.kind == "GrabPass":
        return GrabPass(block.texture_name, block.name, block.collect_tags(), block.location)
    return Pass(
        block.name,
        block.collect_tags(),
        block.state,
        block.program,
        block.collect_includes(),
        block.location,
        block.legacy_commands,
        is_implicit=block.kind == "Program",
        package_requirements=block.package_requirements,
    )


class _Parser:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner = scanner
        self.properties: list[Property] = []
        self.subshaders: list[_Block] = []
        self.fallback: str | None = None
        self.block_count = 0

    def _create_block(self, parent: _Block, kind: str, location: Location) -> _Block:
        self.block_count += 1
        if self.block_count > limits.SHADER_BLOCKS:
            raise ShaderError(
                location, f"the file exceeds the limit of {limits.SHADER_BLOCKS} passes, SubShaders and Categories"
            )
        return _Block(kind, location, parent, dict(parent.state), dict(parent.legacy_commands))

    def parse_block(self, block: _Block, depth: int) -> None:
        scanner = self.scanner
        if depth > limits.SHADER_NESTING:
            raise ShaderError(block.location, f"nesting exceeds the limit of {limits.SHADER_NESTING} levels")
        scanner.expect("{")
        while not scanner.accept("}"):
            if block.kind == "GrabPass" and scanner.kind == "string":
                block.texture_name = scanner.read_string("a texture's name") or None
            elif scanner.keyword not in _KEYWORDS_BY_BLOCK[block.kind]:
                raise self._create_keyword_error(block)
            elif scanner.keyword in STATE_COMMANDS:
                block.state |= parse_state_command(scanner)
            elif scanner.keyword in LEGACY_COMMANDS:
                block.legacy_commands |= parse_legacy_command(scanner)
            elif scanner.keyword in _INCLUDES:
                is_glsl, source = scanner.keyword == "glslinclude", scanner.read_program()
                block.includes += [] if is_glsl else [source]
            elif scanner.keyword in _LANGUAGES:
                self._parse_program(block)
            else:
                self._parse_entry(block, depth)

    def _create_keyword_error(self, block: _Block) -> ShaderError:
        scanner = self.scanner
        if scanner.kind == "end":
            return ShaderError(block.location, f"the {block.kind} block has no closing `}}`")
        if scanner.kind != "word":
            return scanner.create_error(f"a command or `}}` in the {block.kind} block")
        if owners := [kind for kind, keywords in _KEYWORDS_BY_BLOCK.items() if scanner.keyword in keywords]:
            message = f"`{scanner.text}` belongs in a {owners[0]} block, not in the {block.kind} block"
            return ShaderError(scanner.location, f"{message} of line {block.location.line}; check the braces")
        matches = difflib.get_close_matches(scanner.keyword, _KEYWORDS_BY_BLOCK[block.kind], 1, 0.7)
        suggestion = f"; did you mean `{matches[0]}`?" if matches else ""
        return ShaderError(scanner.location, f"unknown command `{scanner.text}` in the {block.kind} block{suggestion}")

    def _parse_program(self, block: _Block) -> None:
        location = self.scanner.location
        program = Program(_LANGUAGES[self.scanner.keyword], self.scanner.read_program())
        if block.kind == "SubShader":
            block.passes.append(
                replace(self._create_block(block, "Program", location), program=program, name=block.name)
            )
        elif block.program is None:
            block.program = program
        else:
            raise ShaderError(location, "a Pass has only one program")

    def _parse_entry(self, block: _Block, depth: int) -> None:
        scanner = self.scanner
        location, keyword = scanner.location, scanner.advance().lower()
        match keyword:
            case "category" | "subshader" | "pass" | "grabpass":
                child = self._create_block(
                    block, next(kind for kind in _KEYWORDS_BY_BLOCK if kind.lower() == keyword), location
                )
                self.parse_block(child, depth + 1)
                if keyword != "category":
                    (self.subshaders if keyword == "subshader" else block.passes).append(child)
            case "usepass":
                shader_name, _, pass_name = scanner.read_string("the pass's name").rpartition("/")
                if not shader_name or not pass_name:
                    raise ShaderError(
                        location, 'UsePass needs a shader and a pass, as in `UsePass "Custom/Toon/OUTLINE"`'
                    )
                block.passes.append(UsePass(shader_name, pass_name.upper(), location))
            case "properties":
                self.properties += parse_properties(scanner)
            case "tags":
                block.tags |= self._parse_tags()
            case "name":
                block.name = scanner.read_string("the pass's name").upper()
            case "fallback":
                self.fallback = None if scanner.accept("off") else scanner.read_string("Off or a shader's name") or None
            case "packagerequirements":
                block.package_requirements += self._parse_package_names()
            case _:
                for _ in range(_EDITOR_STRING_COUNTS[keyword]):
                    scanner.accept("=")
                    scanner.read_string("a name")

    def _parse_tags(self) -> dict[str, str]:
        scanner, tags = self.scanner, {}
        scanner.expect("{")
        while not scanner.accept("}"):
            key = scanner.read_string("a tag's name").lower()
            scanner.expect("=")
            tags[key] = scanner.read_string("the tag's value")
            scanner.accept(",")
        return tags

    def _parse_package_names(self) -> list[str]:
        scanner, names = self.scanner, []
        scanner.expect("{")
        while not scanner.accept("}"):
            names.append(scanner.read_string("a package's name"))
            if scanner.accept(":"):
                scanner.read_string("a version range")
        return names
