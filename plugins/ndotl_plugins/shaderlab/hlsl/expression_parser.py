"""Parses HLSL's expressions and type names."""

import math
import re
from collections.abc import Sequence

from ndotl import limits
from ndotl_plugins.shaderlab.hlsl import syntax
from ndotl_plugins.shaderlab.hlsl.lexer import Token
from ndotl_plugins.shaderlab.hlsl.source import ShaderError
from ndotl_plugins.shaderlab.hlsl.token_cursor import TokenCursor

_OPERATORS_BY_PRECEDENCE = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, group in enumerate(_OPERATORS_BY_PRECEDENCE, 1) for operator in group.split()}
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})
_NUMERIC_TYPE = re.compile(r"(bool|u?int|dword|half|fixed|float|double|real|min1[026](float|u?int))([1-4](x[1-4])?)?")
_TEMPLATE_TYPE = re.compile(
    r"vector|matrix|(RW)?Texture(\dD|Cube)\w*|(RW|Append|Consume|Constant)?(Structured)?Buffer"
    r"|(Point|Line|Triangle)Stream|(In|Out)putPatch"
)
_INTEGER = re.compile(r"(0x[\da-f]+|0[0-7]*|[1-9]\d*)(u?l{0,2}|l{1,2}u)")
_FLOAT = re.compile(r"((?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)(?:lf|[fhlx])?")  # `x` is Cg's suffix for `fixed`


def _parse_number(token: Token) -> syntax.Literal:
    text = token.text.lower()
    if match := _INTEGER.fullmatch(text):
        base = 16 if text.startswith("0x") else 8 if text.startswith("0") else 10
        if len(match[1]) > 32 or (value := int(match[1], base)) >= 2**32:
            raise ShaderError(token.location, f"the integer `{token.text}` exceeds 32 bits; add `.0` for a float")
        return syntax.Literal(token.location, value, "u" in match[2] or value >= 2**31)
    if match := _FLOAT.fullmatch(text):
        return syntax.Literal(token.location, float(match[1]))
    if text == "1.#inf":
        return syntax.Literal(token.location, math.inf)
    raise ShaderError(token.location, f"`{token.text}` is not a valid number")


def _check_tree_depth(root: syntax.Expression) -> None:
    """`a + b + c` is parsed by a loop, but its tree has a level for each operator."""
    nodes: list[object] = [root]
    for _ in range(limits.SHADER_OPERATORS + 1):
        fields = [field for node in nodes for field in vars(node).values()]
        items = [item for field in fields for item in (field if isinstance(field, list) else [field])]
        nodes = [item for item in items if isinstance(item, syntax.Node)]
    if nodes:
        raise ShaderError(
            root.location, f"the expression exceeds the limit of {limits.SHADER_OPERATORS} chained operators"
        )


class ExpressionParser(TokenCursor):
    def __init__(self, tokens: Sequence[Token], type_names: frozenset[str]) -> None:
        super().__init__(tokens)
        self.type_names = set(type_names)  # of the structs and typedefs so far

    def is_at_template_type(self) -> bool:
        return self.peek().text == "<" and bool(_TEMPLATE_TYPE.fullmatch(self.token.text))

    def parse_type_name(self) -> str:
        if self.accept("unsigned"):
            return "u" + self.advance().text if re.fullmatch(r"int[1-4x]*", self.token.text) else "uint"
        if not self.is_at_template_type():
            return self.expect_identifier("a type").text
        parts, depth = [self.advance().text, self.advance().text], 1
        while depth > 0:
            if self.token.kind not in ("identifier", "number") and self.token.text not in (",", "<", ">", ">>"):
                raise self.create_error("`>`")
            if (text := self.advance().text) not in ("unorm", "snorm"):
                parts.append(text)
            depth += text.count("<") - text.count(">")
        return "".join(parts)

    def parse_array_lengths(self) -> list[syntax.Expression | None]:
        lengths: list[syntax.Expression | None] = []
        while self.accept("["):
            lengths.append(None if self.token.text == "]" else self.parse_full_expression())
            self.expect("]")
            if len(lengths) > limits.SHADER_NESTING:
                raise ShaderError(
                    self.token.location, f"the array exceeds the limit of {limits.SHADER_NESTING} dimensions"
                )
        return lengths

    def parse_full_expression(self, is_initializer: bool = False) -> syntax.Expression:
        """An expression that is not part of another. An initializer ends at a comma, and may be a list in braces."""
        start = self.index
        expression = self._parse_initializer() if is_initializer else self._parse_comma_expression()
        if self.index - start > limits.SHADER_OPERATORS:
            _check_tree_depth(expression)
        return expression

    def _parse_initializer(self) -> syntax.Expression:
        if self.token.text != "{":
            return self._parse_assignment()
        self.increase_depth()
        location, items = self.advance().location, []
        while self.token.text != "}":
            items.append(self._parse_initializer())
            if not self.accept(","):
                break
        self.expect("}")
        self.depth -= 1
        return syntax.InitializerList(location, items)

    def _parse_comma_expression(self) -> syntax.Expression:
        expression = self._parse_assignment()
        while self.token.text == ",":
            expression = syntax.Binary(self.advance().location, ",", expression, self._parse_assignment())
        return expression

    def _parse_assignment(self) -> syntax.Expression:
        self.increase_depth()
        expression, token = self._parse_binary(), self.token
        if self.accept("?"):
            if_true = self._parse_comma_expression()
            self.expect(":")
            expression = syntax.Conditional(token.location, expression, if_true, self._parse_assignment())
        elif token.text in _ASSIGNMENTS:
            self.advance()
            expression = syntax.Assignment(token.location, token.text, expression, self._parse_assignment())
        self.depth -= 1
        return expression

    def _parse_binary(self) -> syntax.Expression:
        operand = self._parse_unary()
        pending: list[tuple[int, Token, syntax.Expression]] = []
        while True:
            precedence = _PRECEDENCE.get(self.token.text, 0)
            while pending and pending[-1][0] >= precedence:
                _, operator, left = pending.pop()
                operand = syntax.Binary(operator.location, operator.text, left, operand)
            if not precedence:
                return operand
            pending.append((precedence, self.advance(), operand))
            operand = self._parse_unary()

    def _parse_unary(self) -> syntax.Expression:
        token = self.token
        if token.text not in ("+", "-", "!", "~", "++", "--") and not (token.text == "(" and self._is_at_cast()):
            return self._parse_postfix(self._parse_primary())
        self.increase_depth()
        self.advance()
        expression: syntax.Expression
        if token.text == "(":
            self.accept("const")
            self.accept("struct")
            type_name, lengths = self.parse_type_name(), self.parse_array_lengths()
            self.expect(")")
            expression = syntax.Cast(token.location, type_name, self._parse_unary(), lengths)
        elif token.text in ("++", "--"):
            expression = syntax.Increment(token.location, token.text, self._parse_unary(), True)
        else:
            expression = syntax.Unary(token.location, token.text, self._parse_unary())
        self.depth -= 1
        return expression

    def _is_at_cast(self) -> bool:
        name, following = self.peek(), self.peek(2).text
        if name.text in ("const", "struct", "unsigned") or (following == "<" and name.text in ("vector", "matrix")):
            return True
        if name.kind != "identifier" or following not in (")", "["):
            return False
        if name.text in self.type_names or _NUMERIC_TYPE.fullmatch(name.text):
            return True
        # `(name) operand` can only be a cast; the evaluator reports an unknown type.
        return following == ")" and (self.peek(3).kind in ("identifier", "number") or self.peek(3).text == "(")

    def _parse_primary(self) -> syntax.Expression:
        token = self.token
        if token.kind == "number":
            return _parse_number(self.advance())
        if self.accept("("):
            expression = self._parse_comma_expression()
            self.expect(")")
            return expression
        if token.text in ("true", "false"):
            return syntax.Literal(self.advance().location, token.text == "true")
        if (
            token.text in ("vector", "matrix")
            and _NUMERIC_TYPE.fullmatch(self.peek(2).text)
            and self.peek(3).text == ","
        ):
            return syntax.Call(token.location, self.parse_type_name(), self._parse_arguments())
        self.expect_identifier("an expression")
        if self.token.text == "(":
            return syntax.Call(token.location, token.text, self._parse_arguments())
        return syntax.Name(token.location, token.text)

    def _parse_postfix(self, expression: syntax.Expression) -> syntax.Expression:
        while (token := self.token).text in (".", "[", "++", "--"):
            self.advance()
            if token.text == "[":
                expression = syntax.Subscript(token.location, expression, self._parse_comma_expression())
                self.expect("]")
            elif token.text == ".":
                name = self.expect_identifier("a field or a swizzle")
                if self.token.text == "(":
                    expression = syntax.MethodCall(name.location, expression, name.text, self._parse_arguments())
                else:
                    expression = syntax.Member(name.location, expression, name.text)
            else:
                expression = syntax.Increment(token.location, token.text, expression, False)
        return expression

    def _parse_arguments(self) -> list[syntax.Expression]:
        self.expect("(")
        arguments = [] if self.token.text == ")" else [self._parse_assignment()]
        while self.accept(","):
            arguments.append(self._parse_assignment())
        self.expect(")")
        return arguments
