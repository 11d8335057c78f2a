"""Evaluates the expression of `#if` and `#elif`, in 64-bit integers."""

import operator
from collections.abc import Callable, Mapping, Sequence

from ndotl_plugins.shaderlab.hlsl import syntax
from ndotl_plugins.shaderlab.hlsl.expression_parser import ExpressionParser
from ndotl_plugins.shaderlab.hlsl.lexer import Token
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError


def _divide_truncating(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_UNARY: Mapping[str, Callable[[int], int]] = {
    "+": operator.pos,
    "-": operator.neg,
    "!": operator.not_,
    "~": operator.invert,
}
_BINARY: Mapping[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide_truncating,
    "%": lambda left, right: left - right * _divide_truncating(left, right),
    "<<": lambda left, right: left << (right & 63),
    ">>": lambda left, right: left >> (right & 63),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def evaluate_condition(tokens: Sequence[Token], location: Location) -> bool:
    """`tokens` have their macros and `defined` expanded. A remaining name is 0."""
    parser = ExpressionParser([*tokens, Token("the end of the line", "end", location)], frozenset())
    expression = parser.parse_full_expression()
    if parser.token.kind != "end":
        raise parser.create_error("an operator")
    return bool(_evaluate_integer(expression))


def _evaluate_integer(expression: syntax.Expression) -> int:
    match expression:
        case syntax.Literal(value=int(value)):
            return int(value)
        case syntax.Name():
            return 0
        case syntax.Unary():
            return int(_UNARY[expression.operator](_evaluate_integer(expression.operand)))
        case syntax.Conditional():
            return _evaluate_integer(
                expression.if_true if _evaluate_integer(expression.condition) else expression.if_false
            )
        case syntax.Binary(operator="&&"):
            return int(bool(_evaluate_integer(expression.left) and _evaluate_integer(expression.right)))
        case syntax.Binary(operator="||"):
            return int(bool(_evaluate_integer(expression.left) or _evaluate_integer(expression.right)))
        case syntax.Binary() if expression.operator in _BINARY:
            left, right = _evaluate_integer(expression.left), _evaluate_integer(expression.right)
            if right == 0 and expression.operator in "/%":
                raise ShaderError(expression.location, "division by zero in #if")
            return (_BINARY[expression.operator](left, right) + 2**63) % 2**64 - 2**63
        case syntax.Call():
            raise ShaderError(expression.location, f"`{expression.name}` is not a defined macro")
    raise ShaderError(expression.location, "#if accepts only integer expressions")
