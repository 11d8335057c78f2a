"""Reads the tokens of ShaderLab on demand, since programs and attributes have their own lexical rules."""

import math
import re
from bisect import bisect_right

from ndotl_plugins.shaderlab.hlsl.lexer import describe_invalid_character, normalize_text
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError, SourceText

_SEPARATOR = re.compile(r"(?:[\s;]+|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)
_TOKEN = re.compile(
    r"""(?P<number>[-+]?(?:\d++\.?+\d*+|\.\d++)(?:e[-+]?\d++)?f?(?!\w))
    | (?P<word>\w+) | (?P<string>"[^"\n]*") | (?P<punctuator>[][(){},=:-]) | (?P<end>\Z) | (?P<invalid>/\*|.)""",
    re.VERBOSE | re.ASCII | re.IGNORECASE | re.DOTALL,
)
_PROGRAM_END = re.compile(r'//[^\n]*|/\*(?:.*?\*/|.*)|"[^"\n]*"|\b(END(?:CG|HLSL|GLSL))\b', re.DOTALL | re.IGNORECASE)


class Scanner:
    """`text` is the current token as written, and `keyword` the same in lower case."""

    def __init__(self, text: str, file: str) -> None:
        self.source, self.file = normalize_text(SourceText(text, file)), file
        self.line_offsets = [0, *(match.end() for match in re.finditer("\n", self.source))]
        self.seek(0)

    @property
    def location(self) -> Location:
        return self.locate(self.start)

    def locate(self, offset: int) -> Location:
        line = bisect_right(self.line_offsets, offset)
        return Location(self.file, line, offset - self.line_offsets[line - 1] + 1)

    def seek(self, offset: int) -> None:
        separator = _SEPARATOR.match(self.source, offset)
        assert separator is not None
        match = _TOKEN.match(self.source, separator.end())
        assert match is not None
        self.text, self.keyword, self.kind = match[0], match[0].lower(), match.lastgroup
        self.start, self.end = match.span()

    def advance(self) -> str:
        text = self.text
        self.seek(self.end)
        return text

    def accept(self, keyword: str) -> bool:
        if self.keyword != keyword:
            return False
        self.advance()
        return True

    def expect(self, keyword: str) -> None:
        if not self.accept(keyword):
            raise self.create_error(f"`{keyword}`")

    def create_error(self, expected: str) -> ShaderError:
        if self.text == "/*":
            return ShaderError(self.location, "the comment has no closing `*/`")
        if self.kind == "invalid" and (self.text == '"' or not self.text.isascii() or not self.text.isprintable()):
            return ShaderError(self.location, describe_invalid_character(self.text))
        found = "the end of the file" if self.kind == "end" else f"`{self.text}`"
        return ShaderError(self.location, f"expected {expected}, found {found}")

    def read_word(self, description: str) -> str:
        if self.kind != "word":
            raise self.create_error(description)
        return self.advance()

    def read_string(self, description: str) -> str:
        if self.kind != "string":
            if (
                self.kind == "invalid"
                and self.text == '"'
                and (match := re.compile(r"[^\n“”]*([“”])").match(self.source, self.end))
            ):
                self.seek(match.start(1))  # only the closing quote is a smart quote
            raise self.create_error(f"{description} in quotes")
        return self.advance()[1:-1]

    def read_number(self) -> float:
        sign = -1 if self.accept("-") else 1
        if self.kind != "number" or not math.isfinite(value := float(self.keyword.removesuffix("f"))):
            raise self.create_error("a finite number")
        self.advance()
        return sign * value

    def read_program(self) -> SourceText:
        """The text between the current token, such as CGPROGRAM, and its terminator."""
        match = next((match for match in _PROGRAM_END.finditer(self.source, self.end) if match[1]), None)
        if match is None:
            terminator = "END" + self.text.upper().removesuffix("PROGRAM").removesuffix("INCLUDE")
            raise ShaderError(self.location, f"{self.text} has no matching {terminator} outside a comment")
        start = self.locate(self.end)
        program = SourceText(self.source[self.end : match.start()], self.file, start.line, start.column)
        self.seek(match.end())
        return program

    def read_block(self) -> list[tuple[str, str | None]]:
        """The text and kind of each token in a pair of braces."""
        location, tokens, depth = self.location, [], 0
        self.expect("{")
        while depth or not self.accept("}"):
            if self.kind == "end" or self.text == "/*":
                raise ShaderError(location, "`{` has no closing `}`")
            depth += (self.text == "{") - (self.text == "}")
            tokens.append((self.text, self.kind))
            self.advance()
        return tokens
