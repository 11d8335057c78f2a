"""Parses HLSL's statements."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ndotl import limits
from ndotl_plugins.shaderlab.hlsl import syntax
from ndotl_plugins.shaderlab.hlsl.expression_parser import ExpressionParser
from ndotl_plugins.shaderlab.hlsl.source import ShaderError

_STATEMENT_KEYWORDS = frozenset(
    {"break", "case", "continue", "discard", "do", "else", "for", "if", "return", "switch", "while"}
)


class StatementParser(ExpressionParser, ABC):
    branch_count = 0  # in the enclosing chains of `else if`

    @abstractmethod
    def parse_declaration(self, allows_functions: bool) -> Sequence[syntax.Statement]: ...

    def parse_block(self) -> syntax.Block:
        location, statements = self.expect("{").location, list[syntax.Statement]()
        while not self.accept("}"):
            statements += self._parse_statements()
        return syntax.Block(location, statements)

    def _is_at_declaration(self) -> bool:
        if self.token.kind != "identifier" or self.token.text in _STATEMENT_KEYWORDS:
            return False
        return self.peek().kind == "identifier" or self.token.text == "struct" or self.is_at_template_type()

    def _parse_statements(self) -> Sequence[syntax.Statement]:
        """One statement of the source, which is several nodes if it declares several variables."""
        self.skip_brackets("[", "]")  # attributes such as `[unroll]` do not affect the result
        if self.token.text == ";" or self._is_at_declaration():
            return self.parse_declaration(allows_functions=False)
        self.increase_depth()
        statement = self._parse_statement()
        self.depth -= 1
        return [statement]

    def _parse_body(self) -> syntax.Statement:
        location, statements = self.token.location, self._parse_statements()
        return (
            statements[0]
            if len(statements) == 1 and not isinstance(statements[0], syntax.Variable)
            else syntax.Block(location, statements)
        )

    def _parse_condition(self) -> syntax.Expression:
        self.expect("(")
        condition = self.parse_full_expression()
        self.expect(")")
        return condition

    def _parse_optional_expression(self, terminator: str) -> syntax.Expression | None:
        expression = None if self.token.text == terminator else self.parse_full_expression()
        self.expect(terminator)
        return expression

    def _parse_statement(self) -> syntax.Statement:
        keyword, location = self.token.text, self.token.location
        if keyword == "{":
            return self.parse_block()
        if keyword == "if":
            return self._parse_if()
        if keyword == "switch":
            return self._parse_switch()
        if self.accept("for"):
            self.expect("(")
            if self.token.text in ("{", *_STATEMENT_KEYWORDS):
                raise self.create_error("a declaration or an expression")
            initializers, condition = self._parse_statements(), self._parse_optional_expression(";")
            return syntax.Loop(
                location, initializers, condition, self._parse_optional_expression(")"), self._parse_body()
            )
        if self.accept("while"):
            return syntax.Loop(location, (), self._parse_condition(), None, self._parse_body())
        if self.accept("return"):
            return syntax.Return(location, self._parse_optional_expression(";"))
        statement: syntax.Statement
        if self.accept("do"):
            body = self._parse_body()
            self.expect("while")
            statement = syntax.Loop(location, (), self._parse_condition(), None, body, tests_first=False)
        elif keyword in ("break", "continue", "discard"):
            statement = syntax.Jump(location, self.advance().text)
        else:
            statement = syntax.ExpressionStatement(location, self.parse_full_expression())
        self.expect(";")
        return statement

    def _parse_if(self) -> syntax.Statement:
        """A loop reads the chain of `else if`, so that its length does not count as nesting."""
        branches, otherwise = [], None
        while True:
            self.branch_count += 1
            if self.branch_count > limits.SHADER_OPERATORS:
                raise ShaderError(
                    self.token.location, f"`else if` exceeds the limit of {limits.SHADER_OPERATORS} branches"
                )
            branches.append((self.advance().location, self._parse_condition(), self._parse_body()))
            if not self.accept("else"):
                break
            self.skip_brackets("[", "]")
            if self.token.text != "if":
                otherwise = self._parse_body()
                break
        self.branch_count -= len(branches)
        for branch in reversed(branches[1:]):
            otherwise = syntax.If(*branch, otherwise)
        return syntax.If(*branches[0], otherwise)

    def _parse_switch(self) -> syntax.Switch:
        location, selector = self.advance().location, self._parse_condition()
        cases: list[tuple[syntax.Expression | None, list[syntax.Statement]]] = []
        self.expect("{")
        while not self.accept("}"):
            if self.token.text in ("case", "default"):
                cases.append((self.parse_full_expression() if self.advance().text == "case" else None, []))
                self.expect(":")
            elif cases:
                cases[-1][1].extend(self._parse_statements())
            else:
                raise self.create_error("`case` or `default`")
        return syntax.Switch(location, selector, cases)
