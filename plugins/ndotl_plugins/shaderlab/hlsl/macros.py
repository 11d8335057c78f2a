"""Macro definitions and their expansion, by the rules of C."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ndotl import limits
from ndotl_plugins.shaderlab.hlsl.lexer import Segment, Token, tokenize_segment, tokenize_text
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError


class Macro(NamedTuple):
    name: str
    parameters: Mapping[str, int] | None  # the index of each; None for an object-like macro
    is_variadic: bool
    body: Sequence[Token]


@lru_cache(maxsize=4096)
def parse_macro(segment: Segment) -> Macro:
    """Parses the arguments of `#define`."""
    tokens = tokenize_segment(segment, None)
    if not tokens or tokens[0].kind != "identifier":
        raise ShaderError(segment.locate(segment.directive_offset, None), "#define needs the macro's name")
    name, *body = tokens
    if not body or body[0].text != "(" or body[0].follows_space:
        return Macro(name.text, None, False, body)
    end = next((index for index, token in enumerate(body) if token.text == ")"), 0)
    names, separators = body[1:end:2], body[2:end:2]
    is_variadic = bool(names) and names[-1].text == "..."
    parameters = {("__VA_ARGS__" if token.text == "..." else token.text): index for index, token in enumerate(names)}
    if (
        (end != 1 and end != 2 * len(parameters))
        or not end
        or any(token.text != "," for token in separators)
        or any(token.kind != "identifier" for token in names[: len(names) - is_variadic])
    ):
        raise ShaderError(
            name.location, f"the parameters of macro `{name.text}` must be distinct names, as in `(a, b)`"
        )
    return Macro(name.text, parameters, is_variadic, body[end + 1 :])


class _TokenStack:
    """The tokens to scan, last first. A string marks the end of the expansion of the macro with that name."""

    def __init__(self, batches: Iterable[Sequence[Token]], active_macros: set[str]) -> None:
        self.items: list[Token | str] = []
        self.batches, self.active_macros = iter(batches), active_macros

    def pop_token(self) -> Token | None:
        while True:
            while self.items:
                if not isinstance(item := self.items.pop(), str):
                    return item._replace(is_expandable=False) if item.text in self.active_macros else item
                self.active_macros.remove(item)
            if (batch := next(self.batches, None)) is None:
                return None
            self.items.extend(reversed(batch))


class MacroExpander:
    def __init__(self) -> None:
        self.macros: dict[str, Macro] = {}
        self.active_macros: set[str] = set()
        self.token_count = 0

    def count_tokens(self, count: int, location: Location) -> None:
        self.token_count += count
        if self.token_count > limits.SHADER_TOKENS:
            message = f"includes and macro expansions exceed the limit of {limits.SHADER_TOKENS:,} tokens"
            raise ShaderError(location, message)

    def expand_tokens(
        self, batches: Iterable[Sequence[Token]], is_condition: bool = False, depth: int = 0
    ) -> list[Token]:
        """`batches` is read lazily, so the directives between two of them apply in order."""
        stack, macros = _TokenStack(batches, self.active_macros), self.macros
        output: list[Token] = []
        while (token := stack.pop_token()) is not None:
            if is_condition and token.text == "defined":
                output.append(self._evaluate_defined(token, stack))
                continue
            macro = macros.get(token.text)
            if macro is None or not token.is_expandable:
                output.append(token)
                continue
            arguments = []
            if macro.parameters is not None:
                following = stack.pop_token()
                if following is None or following.text != "(":
                    output.append(token)
                    stack.items.extend([following] if following else [])
                    continue
                arguments = self._collect_arguments(macro, token, stack)
            if max(depth, token.expansion_depth) >= limits.SHADER_NESTING:
                raise ShaderError(
                    token.location, f"macro expansion exceeds the limit of {limits.SHADER_NESTING} levels"
                )
            replacement = self._substitute_arguments(macro, token, arguments, is_condition, depth)
            self.active_macros.add(macro.name)
            stack.items.append(macro.name)
            stack.items.extend(reversed(replacement))
        return output

    def _evaluate_defined(self, operator: Token, stack: _TokenStack) -> Token:
        name = stack.pop_token()
        if name and name.text == "(":
            name, closing = stack.pop_token(), stack.pop_token()
            if not closing or closing.text != ")":
                name = None
        if not name or name.kind != "identifier":
            raise ShaderError(operator.location, "`defined` takes one name, as in `defined(NAME)`")
        return Token(str(int(name.text in self.macros)), "number", operator.location)

    def _collect_arguments(self, macro: Macro, name: Token, stack: _TokenStack) -> list[list[Token]]:
        arguments: list[list[Token]] = [[]]
        parameter_count, depth = len(macro.parameters or ()), 0
        while (token := stack.pop_token()) is not None and (depth or token.text != ")"):
            depth += (token.text == "(") - (token.text == ")")
            if token.text == "," and not depth and not (macro.is_variadic and len(arguments) == parameter_count):
                arguments.append([])
            else:
                arguments[-1].append(token)
        if token is None:
            raise ShaderError(name.location, f"the arguments of macro `{macro.name}` have no closing `)`")
        self.count_tokens(sum(map(len, arguments)), name.location)
        if macro.is_variadic and len(arguments) == parameter_count - 1:
            arguments.append([])
        if len(arguments) != parameter_count and (parameter_count or arguments != [[]]):
            noun = "argument" if parameter_count == 1 else "arguments"
            message = f"macro `{macro.name}` takes {parameter_count} {noun}, not {len(arguments)}"
            raise ShaderError(name.location, message)
        return arguments

    def _substitute_arguments(
        self, macro: Macro, name: Token, arguments: Sequence[list[Token]], is_condition: bool, depth: int
    ) -> list[Token]:
        parameters, body = macro.parameters or {}, macro.body
        expanded_arguments: dict[int, list[Token]] = {}
        output: list[Token] = []
        has_left_operand = False  # an empty argument is no operand of `##`
        for index, token in enumerate(body):
            previous = body[index - 1].text if index else ""
            following = body[index + 1].text if index + 1 < len(body) else ""
            if token.text == "##" or (token.text == "#" and following in parameters):
                continue
            location = Location(*token.location[:3], name.location)
            if (argument_index := parameters.get(token.text)) is None:
                operand = [Token(token.text, token.kind, location, token.follows_space, name.expansion_depth + 1)]
            elif previous == "#":
                operand = [self._stringify_tokens(arguments[argument_index], location)]
                previous = body[index - 2].text if index > 1 else ""
            elif "##" in (previous, following):
                operand = arguments[argument_index]
            else:
                if argument_index not in expanded_arguments:
                    expanded_arguments[argument_index] = self.expand_tokens(
                        [arguments[argument_index]], is_condition, depth + 1
                    )
                operand = expanded_arguments[argument_index]
            self.count_tokens(len(operand) + 1, name.location)
            if previous != "##" or not has_left_operand:
                output += operand
                has_left_operand = bool(operand)
            elif operand:
                output[-1:] = [*self._paste_tokens(output[-1], operand[0], name), *operand[1:]]
            elif token.text == "__VA_ARGS__" and output[-1].text == ",":
                output.pop()
                has_left_operand = False
        return output

    def _stringify_tokens(self, tokens: Sequence[Token], location: Location) -> Token:
        self.count_tokens(sum(len(token.text) for token in tokens), location)
        text = "".join(" " * token.follows_space + token.text for token in tokens).lstrip()
        return Token('"' + text.replace('"', '\\"') + '"', "string", location)

    def _paste_tokens(self, left: Token, right: Token, name: Token) -> Iterator[Token]:
        """Unlike C, Unity accepts a result of several tokens, as in `a##.xy`."""
        self.count_tokens(len(left.text) + len(right.text), name.location)
        for token in tokenize_text(left.text + right.text, left.location):
            yield token._replace(expansion_depth=max(left.expansion_depth, name.expansion_depth + 1))
