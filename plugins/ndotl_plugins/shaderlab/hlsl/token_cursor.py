"""The position of a recursive-descent parser in its tokens, with its errors and its nesting limit."""

from collections.abc import Sequence

from ndotl import limits
from ndotl_plugins.shaderlab.hlsl.lexer import Token, describe_invalid_character
from ndotl_plugins.shaderlab.hlsl.source import ShaderError

_KEYWORDS = frozenset(
    {"break", "case", "const", "continue", "default", "discard", "do", "else", "for", "if", "return", "static"}
    | {"struct", "switch", "typedef", "while"}
)


class TokenCursor:
    def __init__(self, tokens: Sequence[Token]) -> None:
        """The last of `tokens` has the kind `end`, and its text describes it."""
        self.tokens, self.index, self.token = tokens, 0, tokens[0]
        self.depth = 0

    def seek(self, index: int) -> None:
        self.index, self.token = index, self.tokens[index]

    def peek(self, distance: int = 1) -> Token:
        return self.tokens[min(self.index + distance, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.token
        if token.kind != "end":
            self.index += 1
            self.token = self.tokens[self.index]
        return token

    def accept(self, text: str) -> bool:
        if self.token.text != text:
            return False
        self.advance()
        return True

    def expect(self, text: str) -> Token:
        if self.token.text == text:
            return self.advance()
        if text == ";" and self.token.kind != "invalid":  # the next token may be many lines later
            previous = self.tokens[self.index - 1]
            location = previous.location._replace(column=previous.location.column + len(previous.text))
            raise ShaderError(location, f"expected `;` after `{previous.text}`")
        raise self.create_error(f"`{text}`")

    def expect_identifier(self, description: str) -> Token:
        if self.token.kind != "identifier" or self.token.text in _KEYWORDS:
            raise self.create_error(description)
        return self.advance()

    def create_error(self, expected: str) -> ShaderError:
        token = self.token
        if token.kind == "invalid":
            return ShaderError(token.location, describe_invalid_character(token.text))
        found = token.text if token.kind == "end" else f"`{token.text}`"
        return ShaderError(token.location, f"expected {expected}, found {found}")

    def increase_depth(self) -> None:
        self.depth += 1
        if self.depth > limits.SHADER_NESTING:
            raise ShaderError(self.token.location, f"nesting exceeds the limit of {limits.SHADER_NESTING} levels")

    def find_closing(self, opening: str, closing: str) -> int | None:
        """The index of the bracket that closes the current one."""
        tokens, depth = self.tokens, 0
        for index in range(self.index, len(tokens)):
            text = tokens[index].text
            if text == opening:
                depth += 1
            elif text == closing and not (depth := depth - 1):
                return index
        return None

    def skip_brackets(self, opening: str, closing: str) -> None:
        """Skips any bracketed groups at the current position."""
        while self.token.text == opening:
            if (index := self.find_closing(opening, closing)) is None:
                raise ShaderError(self.token.location, f"`{opening}` has no closing `{closing}`")
            self.seek(index + 1)
