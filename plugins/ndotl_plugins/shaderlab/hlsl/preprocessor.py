"""The C preprocessor. As in Unity, a macro may be redefined, and extra tokens after a directive are ignored."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

from ndotl import limits
from ndotl_plugins.shaderlab.hlsl.conditions import evaluate_condition
from ndotl_plugins.shaderlab.hlsl.lexer import (
    Segment,
    Token,
    describe_invalid_character,
    split_segments,
    tokenize_segment,
)
from ndotl_plugins.shaderlab.hlsl.macros import Macro, MacroExpander, parse_macro
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError, SourceText, is_library_location
from ndotl_plugins.shaderlab.hlsl.syntax import Pragma

type IncludeResolver = Callable[[str, Location], SourceText]

_INCLUDE_NAME = re.compile(r'\s*(?:"([^"]+)"|<([^>]+)>)')
_IGNORED_DIRECTIVES = frozenset({"", "line", "warning", "define_for_platform_compiler"})
_HEADER_VARIANT_COUNT = 32  # cached for each file
_INCLUDE_TOKEN_COUNT = 200  # what one `#include` adds to the token count, which bounds the number of file reads


@dataclass
class _Conditional:
    location: Location
    is_active: bool
    is_resolved: bool  # no later branch can be active
    has_else: bool = False


@dataclass(eq=False)
class Header:
    """A precompiled header: what including a file does to the macros `initial_macros`."""

    initial_macros: Mapping[str, Macro]
    macros: Mapping[str, Macro]
    tokens: Sequence[Token]  # expanded
    pragmas: Sequence[Pragma]
    token_count: int


def preprocess_sources(
    sources: Sequence[SourceText],
    defines: Mapping[str, str],
    resolve_include: IncludeResolver,
    headers: dict[str, Header] | None = None,
) -> tuple[list[Token], list[Pragma]]:
    """With `headers`, each library file becomes one token of kind `header`, whose text is a key that is added there."""
    preprocessor = _Preprocessor(resolve_include, headers)
    for name, value in defines.items():
        macro = _parse_predefined_macro(name, value)
        preprocessor.macros[macro.name] = macro
    batches = (batch for source in sources for batch in preprocessor.read_file(source, None, 0))
    return preprocessor.expand_tokens(batches), preprocessor.pragmas


def scan_pragmas(source: SourceText) -> list[Pragma]:
    """Every `#pragma` of `source` itself, whatever conditional it is in."""
    return [_parse_pragma(segment, None) for segment in split_segments(source) if segment.directive == "pragma"]


def _parse_pragma(segment: Segment, parent: Location | None) -> Pragma:
    return Pragma(segment.locate(segment.directive_offset, parent), tuple(segment.text.replace(";", " ").split()))


@lru_cache(maxsize=1024)
def _parse_predefined_macro(name: str, value: str) -> Macro:
    return parse_macro(Segment("define", f"{name} {value}", 0, [0], SourceText("", "<predefined>")))


@cache
def _get_cached_headers(source: SourceText) -> deque[Header]:
    return deque(maxlen=_HEADER_VARIANT_COUNT)


class _Preprocessor(MacroExpander):
    def __init__(self, resolve_include: IncludeResolver, headers: dict[str, Header] | None = None) -> None:
        super().__init__()
        self.resolve_include, self.headers = resolve_include, headers
        self.pragmas: list[Pragma] = []
        self.once_files: set[str] = set()

    def read_file(self, source: SourceText, parent: Location | None, depth: int) -> Iterator[Sequence[Token]]:
        location = Location(source.file, source.line, source.column, parent)
        if self.headers is None or not is_library_location(location):
            yield from self.read_code(source, parent, depth)
            return
        key = f"<header {len(self.headers)}>"
        header = self.headers[key] = self._precompile_header(source)
        self.count_tokens(header.token_count, location)
        self.macros.clear()
        self.macros.update(header.macros)
        self.pragmas += header.pragmas
        yield [Token(key, "header", location)]

    def _precompile_header(self, source: SourceText) -> Header:
        """Library files have include guards, so their effect depends on the macros alone."""
        cached = _get_cached_headers(source)
        if header := next((each for each in tuple(cached) if each.initial_macros == self.macros), None):
            return header
        nested = _Preprocessor(self.resolve_include)
        nested.macros.update(self.macros)
        tokens = nested.expand_tokens(nested.read_code(source, None, 0))
        cached.appendleft(
            header := Header(dict(self.macros), nested.macros, tokens, nested.pragmas, nested.token_count)
        )
        return header

    def read_code(self, source: SourceText, parent: Location | None, depth: int) -> Iterator[Sequence[Token]]:
        """Runs the directives of `source`, and yields the unexpanded tokens of the active code between them."""
        conditionals: list[_Conditional] = []
        segments = split_segments(source)
        self.count_tokens(len(segments), Location(source.file, source.line, source.column, parent))
        for segment in segments:
            if segment.directive in ("if", "ifdef", "ifndef", "elif", "else", "endif"):
                self._update_conditionals(conditionals, segment, parent)
            elif conditionals and not conditionals[-1].is_active:
                continue
            elif segment.directive is None:
                yield self._tokenize(segment, parent)
            elif segment.directive == "define":
                macro = parse_macro(segment)
                self.macros[macro.name] = macro
            elif segment.directive in ("include", "include_with_pragmas"):
                yield from self._read_include(segment, parent, depth)
            else:
                self._run_directive(segment, parent)
        if conditionals:
            raise ShaderError(conditionals[-1].location, "#if has no matching #endif")

    def _tokenize(self, segment: Segment, parent: Location | None) -> Sequence[Token]:
        if tokens := tokenize_segment(segment, parent):
            self.count_tokens(len(tokens), tokens[0].location)
        return tokens

    def _read_include(self, segment: Segment, parent: Location | None, depth: int) -> Iterator[Sequence[Token]]:
        location = segment.locate(segment.directive_offset, parent)
        if not (match := _INCLUDE_NAME.match(segment.text)):
            tokens = self.expand_tokens([self._tokenize(segment, parent)])
            if tokens and tokens[0].kind == "invalid":
                raise ShaderError(tokens[0].location, describe_invalid_character(tokens[0].text))
            if not (match := _INCLUDE_NAME.match("".join(token.text for token in tokens))):
                raise ShaderError(location, '#include needs a file name in quotes, as in `#include "Common.cginc"`')
        if depth >= limits.SHADER_NESTING:
            message = f"includes exceed the limit of {limits.SHADER_NESTING} levels; a file may be including itself"
            raise ShaderError(location, message)
        source = self.resolve_include((match[1] or match[2]).replace("\\", "/"), location)
        self.count_tokens(_INCLUDE_TOKEN_COUNT + len(source.text) // 64, location)
        if source.file not in self.once_files:
            yield from self.read_file(source, location, depth + 1)

    def _run_directive(self, segment: Segment, parent: Location | None) -> None:
        location = segment.locate(segment.directive_offset, parent)
        if segment.directive == "undef":
            self.macros.pop(self._parse_macro_name(segment, parent), None)
        elif segment.directive == "pragma":
            pragma = _parse_pragma(segment, parent)
            self.count_tokens(len(pragma.arguments), location)
            if pragma.arguments == ("once",):
                self.once_files.add(location.file)
            elif pragma.arguments:
                self.pragmas.append(pragma)
        elif segment.directive == "error":
            raise ShaderError(location, f"#error {segment.text.strip()}")
        elif segment.directive not in _IGNORED_DIRECTIVES:
            raise ShaderError(location, f"unknown directive `#{segment.directive}`")

    def _parse_macro_name(self, segment: Segment, parent: Location | None) -> str:
        tokens = self._tokenize(segment, parent)
        if not tokens or tokens[0].kind != "identifier":
            raise ShaderError(
                segment.locate(segment.directive_offset, parent), f"#{segment.directive} needs a macro's name"
            )
        return tokens[0].text

    def _update_conditionals(self, conditionals: list[_Conditional], segment: Segment, parent: Location | None) -> None:
        directive, location = segment.directive, segment.locate(segment.directive_offset, parent)
        if directive in ("if", "ifdef", "ifndef"):
            is_skipped = bool(conditionals) and not conditionals[-1].is_active
            conditionals.append(_Conditional(location, is_active=False, is_resolved=is_skipped))
        elif not conditionals:
            raise ShaderError(location, f"#{directive} has no matching #if")
        elif directive == "endif":
            conditionals.pop()
            return
        conditional = conditionals[-1]
        if conditional.has_else:
            raise ShaderError(location, f"#{directive} follows #else")
        conditional.has_else = directive == "else"
        if conditional.is_resolved or directive == "else":
            conditional.is_active = not conditional.is_resolved
        elif directive in ("ifdef", "ifndef"):
            conditional.is_active = (self._parse_macro_name(segment, parent) in self.macros) == (directive == "ifdef")
        else:
            tokens = self.expand_tokens([self._tokenize(segment, parent)], is_condition=True)
            conditional.is_active = evaluate_condition(tokens, location)
        conditional.is_resolved |= conditional.is_active
