"""Parses HLSL's declarations."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from ndotl_plugins.shaderlab.hlsl import syntax
from ndotl_plugins.shaderlab.hlsl.lexer import Token
from ndotl_plugins.shaderlab.hlsl.preprocessor import Header, IncludeResolver, preprocess_sources, scan_pragmas
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError, SourceText
from ndotl_plugins.shaderlab.hlsl.statement_parser import StatementParser
lazy from ndotl_plugins.shaderlab.hints import explain_name

__all__ = ["parse_program", "parse_with_headers", "scan_pragmas"]

type _Declaration = syntax.Variable | syntax.Function | syntax.Struct | syntax.Typedef

_MODIFIERS = frozenset(
    {"const", "extern", "groupshared", "inline", "precise", "shared", "static", "uniform", "volatile"}
    | {"in", "out", "inout", "row_major", "column_major", "snorm", "unorm"}
    | {"centroid", "linear", "nointerpolation", "noperspective", "sample"}
    | {"point", "line", "triangle", "lineadj", "triangleadj"}
)
_UNSUPPORTED_KEYWORDS = frozenset({"class", "enum", "interface", "namespace", "technique", "template"})


def parse_program(
    sources: Sequence[SourceText], defines: Mapping[str, str], resolve_include: IncludeResolver
) -> syntax.TranslationUnit:
    """Preprocesses `sources` in order with shared macros, and parses the result."""
    tokens, pragmas = preprocess_sources(sources, defines, resolve_include)
    return syntax.TranslationUnit(_parse_declarations(tokens, frozenset(), {})[0], pragmas)


def parse_with_headers(
    sources: Sequence[SourceText], defines: Mapping[str, str], resolve_include: IncludeResolver
) -> syntax.TranslationUnit:
    """`parse_program`, with the library's files precompiled."""
    headers: dict[str, Header] = {}
    # Headers are parsed only between declarations, and an error in one lacks the location of its `#include`.
    with suppress(ShaderError):
        tokens, pragmas = preprocess_sources(sources, defines, resolve_include, headers)
        return syntax.TranslationUnit(_parse_declarations(tokens, frozenset(), headers)[0], pragmas)
    return parse_program(sources, defines, resolve_include)


def _parse_declarations(
    tokens: Sequence[Token], type_names: frozenset[str], headers: Mapping[str, Header]
) -> tuple[Sequence[_Declaration], frozenset[str]]:
    """The declarations, and `type_names` with those that they add."""
    end_location = tokens[-1].location if tokens else Location("", 1, 1)
    parser = _Parser([*tokens, Token("the end of the program", "end", end_location)], type_names)
    declarations: list[_Declaration] = []
    while parser.token.kind != "end":
        if parser.token.kind == "header":
            included, type_names = _parse_header(headers[parser.advance().text], frozenset(parser.type_names))
            declarations += included
            parser.type_names |= type_names
        else:
            declarations += parser.parse_declaration(allows_functions=True)
    return declarations, frozenset(parser.type_names)


@lru_cache(maxsize=256)
def _parse_header(header: Header, type_names: frozenset[str]) -> tuple[Sequence[_Declaration], frozenset[str]]:
    return _parse_declarations(header.tokens, type_names, {})


@lru_cache(maxsize=2048)
def _parse_function_body(tokens: tuple[Token, ...], type_names: frozenset[str], depth: int) -> syntax.Block:
    """Cached, since most of a program is library functions that are the same in every variant."""
    parser = _Parser([*tokens, Token("the end of the function", "end", tokens[-1].location)], type_names)
    parser.depth = depth
    return parser.parse_block()


class _Parser(StatementParser):
    def parse_declaration(self, allows_functions: bool) -> list[_Declaration]:
        if self.accept(";"):
            return []
        self.skip_brackets("[", "]")
        if self.token.text in _UNSUPPORTED_KEYWORDS:
            raise ShaderError(self.token.location, f"`{self.token.text}` declarations are not supported")
        if self.accept("cbuffer") or self.accept("tbuffer"):
            if self.token.kind == "identifier":
                self.advance()
            self._parse_semantic()
            return self._parse_members()
        is_typedef, modifiers = self.accept("typedef"), self._parse_modifiers()
        declarations: list[_Declaration] = []
        if self.token.text == "struct" and "{" in (self.peek().text, self.peek(2).text):
            struct = self._parse_struct()
            declarations, type_name = [struct], struct.name
            if self.accept(";"):
                return declarations
            if self.peek().text not in (";", ",", "=", "[", ":"):
                self.expect(";")
        else:
            self.accept("struct")
            type_name = self.parse_type_name()
            if self.token.text == "(" and type_name.isupper():
                hint = explain_name(type_name) or "; an #include may be missing"
                raise ShaderError(self.peek(-1).location, f"`{type_name}` is not a defined macro{hint}")
        if self.accept("const"):
            modifiers |= {"const"}
        if allows_functions and self.peek().text == "(":
            return [*declarations, self._parse_function(type_name)]
        while True:
            variable = self._parse_declarator(type_name, modifiers)
            if is_typedef and variable.array_lengths:
                raise ShaderError(variable.location, "a typedef of an array is not supported")
            if is_typedef:
                self.type_names.add(variable.name)
            declarations.append(syntax.Typedef(variable.location, type_name, variable.name) if is_typedef else variable)
            if not self.accept(","):
                self.expect(";")
                return declarations

    def _parse_modifiers(self) -> frozenset[str]:
        modifiers = set()
        while self.token.text in _MODIFIERS and self.peek().kind == "identifier":
            modifiers.add(self.advance().text)
        return frozenset(modifiers - {"in", "out"} | {"inout"} if {"in", "out"} <= modifiers else modifiers)

    def _parse_semantic(self) -> str | None:
        """Skips `register` and `packoffset`, which affect only the memory layout."""
        semantic = None
        while self.accept(":"):
            name = self.expect_identifier("a semantic").text
            if name in ("register", "packoffset"):
                self.skip_brackets("(", ")")
            else:
                semantic = name.upper()
        return semantic

    def _parse_declarator(self, type_name: str, modifiers: frozenset[str]) -> syntax.Variable:
        name = self.expect_identifier(f"a name after the type `{type_name}`")
        lengths, semantic, initializer = self.parse_array_lengths(), self._parse_semantic(), None
        self.skip_brackets("<", ">")  # annotations
        if self.accept("=") and not self.accept("sampler_state"):
            initializer = self.parse_full_expression(is_initializer=True)
        elif type_name.lower().startswith("sampler"):
            self.skip_brackets("{", "}")  # Unity takes a sampler's state from its texture or its name
        return syntax.Variable(name.location, type_name, name.text, lengths, modifiers, semantic, initializer)

    def _parse_members(self) -> list[_Declaration]:
        self.increase_depth()
        self.expect("{")
        members: list[_Declaration] = []
        while self.token.text != "}" and self.token.kind != "end":
            members += self.parse_declaration(allows_functions=True)
        self.expect("}")
        self.depth -= 1
        return members

    def _parse_struct(self) -> syntax.Struct:
        location = self.advance().location
        name = f"struct@{location}" if self.token.text == "{" else self.expect_identifier("the struct's name").text
        self.type_names.add(name)
        members = self._parse_members()
        for member in members:
            if isinstance(member, syntax.Struct | syntax.Typedef):
                raise ShaderError(member.location, f"nested types are not supported; declare it before `{name}`")
        fields = [member for member in members if isinstance(member, syntax.Variable)]
        return syntax.Struct(
            location, name, fields, [member for member in members if isinstance(member, syntax.Function)]
        )

    def _parse_function(self, return_type: str) -> syntax.Function:
        name, parameters = self.expect_identifier("the function's name"), list[syntax.Variable]()
        self.expect("(")
        if self.token.text == "void" and self.peek().text == ")":
            self.advance()
        while self.token.text != ")":
            if parameters and not self.accept(","):
                raise self.create_error("`,` or `)`")
            modifiers = self._parse_modifiers()
            self.accept("struct")
            type_name = self.parse_type_name()
            if self.token.text in (",", ")"):  # a prototype may omit names
                parameters.append(syntax.Variable(self.token.location, type_name, f"@{len(parameters)}", (), modifiers))
            else:
                parameters.append(self._parse_declarator(type_name, modifiers))
        self.advance()
        semantic, body = self._parse_semantic(), None
        if self.token.text == "{" and (end := self.find_closing("{", "}")):
            tokens = tuple(self.tokens[self.index : end + 1])
            type_names = frozenset(self.type_names.intersection([token.text for token in tokens]))
            body = _parse_function_body(tokens, type_names, self.depth)
            self.seek(end + 1)
        elif not self.accept(";"):
            opening = self.expect("{")
            raise ShaderError(
                opening.location, f"the braces in the body of `{name.text}` are unbalanced: a `}}` is missing"
            )
        return syntax.Function(name.location, return_type, name.text, parameters, semantic, body)
