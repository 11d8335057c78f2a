"""The abstract syntax tree of preprocessed HLSL. Nodes compare by identity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import dataclass_transform

from ndotl_plugins.shaderlab.hlsl.source import Location


@dataclass_transform(frozen_default=True, eq_default=False)
def _define_node[T](cls: type[T]) -> type[T]:
    return dataclass(frozen=True, eq=False)(cls)


@_define_node
class Node:
    location: Location


class Expression(Node):
    pass


class Statement(Node):
    pass


@_define_node
class Literal(Expression):
    value: bool | int | float
    is_unsigned: bool = False


@_define_node
class Name(Expression):
    name: str


@_define_node
class Unary(Expression):
    operator: str  # + - ! ~
    operand: Expression


@_define_node
class Increment(Expression):
    operator: str  # ++ --
    operand: Expression
    is_prefix: bool


@_define_node
class Binary(Expression):
    operator: str  # including && || and the comma
    left: Expression
    right: Expression


@_define_node
class Assignment(Expression):
    operator: str  # = += <<= and so on
    target: Expression
    value: Expression


@_define_node
class Conditional(Expression):
    condition: Expression
    if_true: Expression
    if_false: Expression


@_define_node
class Call(Expression):
    """A function, an intrinsic, or a constructor such as `float3`."""

    name: str
    arguments: Sequence[Expression]


@_define_node
class MethodCall(Expression):
    receiver: Expression
    name: str
    arguments: Sequence[Expression]


@_define_node
class Member(Expression):
    """A struct's field, or a swizzle."""

    receiver: Expression
    name: str


@_define_node
class Subscript(Expression):
    receiver: Expression
    index: Expression


@_define_node
class Cast(Expression):
    type_name: str
    operand: Expression
    array_lengths: Sequence[Expression | None] = ()  # as in `(float[4])0`


@_define_node
class InitializerList(Expression):
    items: Sequence[Expression]


@_define_node
class Variable(Statement):
    """Declares one global, local, field or parameter. `float a, b;` is two of these, and a cbuffer's are globals."""

    type_name: str  # as written, without spaces: `fixed4`, `Texture2D<float4>`, `vector<float,3>`, a struct's name
    name: str
    array_lengths: Sequence[Expression | None] = ()  # None for `[]`
    modifiers: frozenset[str] = frozenset()  # static const uniform in out inout nointerpolation and so on
    semantic: str | None = None  # in upper case
    initializer: Expression | None = None


@_define_node
class Block(Statement):
    statements: Sequence[Statement]


@_define_node
class ExpressionStatement(Statement):
    expression: Expression


@_define_node
class If(Statement):
    condition: Expression
    if_true: Statement
    if_false: Statement | None


@_define_node
class Loop(Statement):
    """`for`, `while` or `do`."""

    initializers: Sequence[Statement]
    condition: Expression | None
    step: Expression | None
    body: Statement
    tests_first: bool = True


@_define_node
class Switch(Statement):
    selector: Expression
    cases: Sequence[tuple[Expression | None, Sequence[Statement]]]  # None is `default`; a case falls through


@_define_node
class Return(Statement):
    value: Expression | None


@_define_node
class Jump(Statement):
    keyword: str  # break continue discard


@_define_node
class Function(Statement):
    return_type: str
    name: str
    parameters: Sequence[Variable]
    semantic: str | None
    body: Block | None  # None for a prototype


@_define_node
class Struct(Statement):
    name: str
    fields: Sequence[Variable]
    methods: Sequence[Function] = ()


@_define_node
class Typedef(Statement):
    type_name: str
    name: str


@_define_node
class Pragma(Node):
    arguments: Sequence[str]  # the words after `#pragma`


@dataclass(frozen=True, eq=False)
class TranslationUnit:
    declarations: Sequence[Variable | Function | Struct | Typedef]
    pragmas: Sequence[Pragma]
