"""Splits source text into directives and code, and those into tokens. Both steps are cached."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ndotl import limits
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError, SourceText

# A backslash after a non-ASCII character is the second byte of a Shift-JIS or GBK character, not a continuation.
_CONTINUATION = r"\\(?<![^\x00-\x7f]\\)[ \t]*\n"
_LINE_END = re.compile(rf"({_CONTINUATION})|\n")
_UNICODE_SPACE = re.compile("[\f\v\x1a\xa0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]")
_STRING_OR_COMMENT = re.compile(r'"[^"\n]*"|//[^\n]*|/\*(?s:.*?\*/|(.*))')
_DIRECTIVE = re.compile(r"^[ \t]*(#)[ \t]*(\w*)(.*)", re.MULTILINE)
_TOKEN = re.compile(
    r"""(?P<identifier>[A-Za-z_]\w*)
    | (?P<number>0[xX]\w* | 1\.\#INF | (?:\d+\.(?![xr]+\b)\d* | \.?\d+) (?:[eE][-+]?\d+)? \w*)  # `1.xxx` is a swizzle
    | (?P<string>"[^"\n]*")
    | (?P<punctuator>\.\.\. | \#\# | :: | \+\+ | -- | && | \|\| | (?:<<|>>|[-+*/%&|^<>=!])=? | [][(){},;:?.~\#])
    | (?P<invalid>\S)""",
    re.VERBOSE | re.ASCII,
)


class Token(NamedTuple):
    text: str
    kind: str  # identifier, number, string, punctuator, invalid or end
    location: Location
    follows_space: bool = False
    expansion_depth: int = 0
    is_expandable: bool = True  # False for a macro's name inside its own expansion


@dataclass(frozen=True, eq=False)
class Segment:
    """The arguments of one directive, or the code between two. Comments are blanked and continued lines joined."""

    directive: str | None
    text: str
    offset: int
    line_offsets: Sequence[int]  # of each physical line of the source
    source: SourceText
    directive_offset: int = 0

    def locate(self, offset: int, parent: Location | None) -> Location:
        index = bisect_right(self.line_offsets, offset) - 1
        return Location(self.source.file, self.source.line + index, offset - self.line_offsets[index] + 1, parent)


def normalize_text(source: SourceText) -> str:
    """The text with LF line endings, and an ASCII space for each Unicode space, so that columns do not change."""
    start = Location(source.file, source.line, source.column)
    if len(source.text) > limits.SHADER_BYTES:
        raise ShaderError(start, f"the file exceeds the limit of {limits.SHADER_BYTES:,} bytes")
    if "\0" in source.text:
        raise ShaderError(start, "the file contains NUL bytes, so it is UTF-16 or binary; save it as UTF-8")
    return _UNICODE_SPACE.sub(" ", re.sub(r"\r\n?", "\n", source.text.removeprefix("\ufeff")))


def describe_invalid_character(character: str) -> str:
    if character in "“”„‘’":
        return (
            f'{character} is a smart quote, as word processors and blogs insert; replace it with a straight quote (")'
        )
    if character == '"':
        return "the string has no closing quote on its line"
    if character == "\ufffd":
        return "bytes that are not UTF-8 are allowed only in comments; save the file as UTF-8"
    description = f"unexpected character U+{ord(character):04X} {unicodedata.name(character, '')}".rstrip()
    replacement = "-" if character in "‐‑‒–—−" else unicodedata.normalize("NFKC", character)
    return (
        f"{description}; replace it with `{replacement}`"
        if replacement != character and replacement.isascii()
        else description
    )


@lru_cache(maxsize=256)
def split_segments(source: SourceText) -> Sequence[Segment]:
    text = normalize_text(source)
    line_offsets, removed_count = [1 - source.column], 0
    for match in _LINE_END.finditer(text):
        removed_count += len(match[1] or "")
        line_offsets.append(match.end() - removed_count)

    def blank_comment(match: re.Match[str]) -> str:
        if match[1] is not None:
            location = Segment(None, "", 0, line_offsets, source).locate(match.start(), None)
            raise ShaderError(location, "the comment has no closing `*/`")
        return match[0] if match[0][0] == '"' else " " * len(match[0])

    text = _STRING_OR_COMMENT.sub(blank_comment, re.sub(_CONTINUATION, "", text))
    segments, offset = [], 0
    for match in _DIRECTIVE.finditer(text):
        if (code := text[offset : match.start()]).strip():
            segments.append(Segment(None, code, offset, line_offsets, source))
        segments.append(Segment(match[2], match[3], match.start(3), line_offsets, source, match.start(1)))
        offset = match.end()
    segments.append(Segment(None, text[offset:], offset, line_offsets, source))
    return segments


@lru_cache(maxsize=4096)
def tokenize_segment(segment: Segment, parent: Location | None) -> Sequence[Token]:
    tokens, previous_end = [], -1
    for match in _TOKEN.finditer(segment.text):
        location = segment.locate(segment.offset + match.start(), parent)
        tokens.append(Token(match[0], match.lastgroup or "", location, match.start() != previous_end))
        previous_end = match.end()
    return tokens


def tokenize_text(text: str, location: Location) -> list[Token]:
    """The tokens of generated text, all at one `location`."""
    return [Token(match[0], match.lastgroup or "", location) for match in _TOKEN.finditer(text)]
