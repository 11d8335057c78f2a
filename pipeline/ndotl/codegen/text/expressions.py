"""Prints a simplified graph as the statements and expressions of a function body.

Besides the IR's own operations, it prints these nodes:

| op           | args                         | attribute                                                           |
|--------------|------------------------------|---------------------------------------------------------------------|
| `function`   | the arguments                | the function's name                                                 |
| `sample`     | the UV, and any derivatives  | the texture's name, and the call's format                           |
| `struct`     | the fields' values           | the type's name, the variable's name and the fields' names          |
| `accumulate` | the initial value, operands  | a function from the variable's and operands' code to its statements |
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ndotl.codegen.text.definitions import DefinitionTable
from ndotl.codegen.text.identifiers import make_identifier
from ndotl.codegen.text.languages import ShadingLanguage, format_block, format_literal, format_type_name
from ndotl.codegen.text.polyfills import POLYFILLS, define_polyfill
from ndotl.codegen.text.simplification import collapse_splat, find_loop_variables, is_loop_variable, splat_scalar
from ndotl.ir import TraceError
from ndotl.ir.graph import BOOL, FLOAT, Node, intern_node, walk_graph
from ndotl.ir.indexing import MASK_MISUSE
from ndotl.ir.loops import WHILE_LOOP, unpack_loop_operands
from ndotl.ir.symbol import build_constant, build_swizzle, get_constant_values
from ndotl.limits import EXPORTED_TABLE_ROWS

_TERNARY, _LOGIC, _COMPARISON, _SUM, _PRODUCT, _UNARY, _ATOM = range(7)  # operator precedence, lowest first
_ARITHMETIC = {"add": ("+", _SUM), "subtract": ("-", _SUM), "multiply": ("*", _PRODUCT), "divide": ("/", _PRODUCT)}
_COMPARISONS = {
    "less": ("<", "lessThan"), "less_equal": ("<=", "lessThanEqual"), "greater": (">", "greaterThan"),
    "greater_equal": (">=", "greaterThanEqual"), "equal": ("==", "equal"), "not_equal": ("!=", "notEqual"),
}  # fmt: skip
_BITWISE = {"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^", "left_shift": "<<", "right_shift": ">>"}
_LOGICAL = {"bitwise_and": "&&", "bitwise_or": "||", "bitwise_xor": "!="}
_FUNCTION_NAMES = {
    "absolute": "abs", "minimum": "min", "maximum": "max", "rint": "round", "arctan2": "atan2",
    "remainder": "floored_mod", "floor_divide": "floored_divide", "fmod": "truncated_mod", "expm1": "exp_minus_one",
    "log1p": "log_one_plus", "log10": "log_base_10", "cbrt": "cube_root", "hypot": "hypotenuse",
    **{op: op for op in "sqrt floor ceil trunc copysign exp2 log2 sin cos sinh cosh tanh".split()},  # noqa: SIM905
}  # fmt: skip
_INTEGER_FUNCTION_NAMES = {
    ("remainder", "i"): "whole_mod", ("floor_divide", "i"): "whole_divide", ("fmod", "i"): "whole_truncated_mod",
    ("remainder", "u"): "unsigned_mod", ("floor_divide", "u"): "unsigned_divide", ("fmod", "u"): "unsigned_mod",
}  # fmt: skip
# Component-wise functions, with the indices of the arguments that GLSL accepts as scalars, all together.
_SCALAR_ARGUMENTS = {
    "min": (1,), "max": (1,), "clamp": (1, 2), "lerp": (2,), "step": (0,), "smoothstep": (0, 1), "pow": (), "atan2": (),
}  # fmt: skip
_COLOR_NAME = re.compile(r"(?i)colou?r|albedo|rgb|radiance|emission|specular|texel|source|destination")
_MAX_EXPRESSION_LENGTH = 100  # in characters; a longer expression has a subexpression declared as a variable


class NameHint(NamedTuple):
    text: str
    force_declaration: bool = False  # declare the value even if it is used only once


class _Expression(NamedTuple):
    code: str
    precedence: int = _ATOM


class FunctionScope:
    """The names in use in one function, and the definitions and struct fields that it refers to."""

    def __init__(self, definitions: DefinitionTable, language: ShadingLanguage, names: Iterable[str] = ()) -> None:
        self.definitions, self.language = definitions, language
        self.names = {*names, *POLYFILLS}
        self.references: list[str] = []

    def add_references(self, *names: str) -> None:
        self.references += names
        self.names.update(names)

    def find_fields(self, struct: str) -> list[str]:
        return self.definitions.find_fields(self.references, struct)


class ExpressionPrinter:
    """`results` has an expression for each of `roots`, which is valid after the statements in `lines`.

    `assignments` maps lvalues to further roots. Each is assigned in `lines`, and then stands for its value.
    """

    def __init__(
        self,
        scope: FunctionScope,
        roots: Sequence[Node],
        hints: Mapping[Node, NameHint],
        assignments: Mapping[str, Node] | None = None,
    ) -> None:
        self._scope, self._language = scope, scope.language
        self._expressions: dict[Node, _Expression] = {}
        self.lines: list[str] = []
        assignments = assignments or {}
        nodes = list(walk_graph([*assignments.values(), *roots]))
        # Globals are reserved first, so that no local variable shadows one.
        scope.add_references(*filter(None, map(self._get_global_name, nodes)))
        self._forced_names = {make_identifier(hint.text) for hint in hints.values() if hint.force_declaration}
        coordinates = (zip(node.args, ("uv", "uv_dx", "uv_dy"), strict=False) for node in nodes if node.op == "sample")
        self._hints = {arg: NameHint(name) for pairs in coordinates for arg, name in pairs} | dict(hints)
        self._use_counts = Counter([*roots, *(arg for node in nodes for arg in node.args)])
        self._assignments, self._loop_variables = assignments, find_loop_variables(nodes)
        self._loop_results: dict[Node, list[str]] = {}
        self._print_nodes(nodes)
        self.results = [self._format_operand(root) for root in roots]

    def _print_nodes(self, nodes: Iterable[Node]) -> None:
        """Skips the bodies of loops that have not been entered."""
        for node in nodes:
            if not self._loop_variables[node] <= self._expressions.keys() or (node.width > 4 and node.op == "constant"):
                continue
            if node.width > 4:
                raise TraceError(f"it needs a vector of {node.width} components, and a shader's have at most four")
            if node.op == "loop":
                self._print_loop(node)
                continue
            self._expressions[node] = expression = self._format_node(node)
            while len(expression.code) > _MAX_EXPRESSION_LENGTH and self._declare_longest_operand(node):
                self._expressions[node] = expression = self._format_node(node)
            is_swizzle = node.op == "swizzle" and len(node.args) == 1 and "(" not in expression.code
            if lvalues := [lvalue for lvalue, value in self._assignments.items() if value is node]:
                self.lines += (f"{lvalue} = {expression.code};" for lvalue in lvalues)
                if node.args and not is_swizzle:
                    self._bind_variable(node, lvalues[0])
            elif (self._use_counts[node] > 1 and not is_swizzle) or self._hints.get(
                node, NameHint("")
            ).force_declaration:
                self._declare_variable(node)

    def _print_loop(self, loop: Node) -> None:
        """The first carried value of a `while_loop` is its condition."""
        count, counter, carried, initial, updated = unpack_loop_operands(loop)
        is_while = loop.attribute == WHILE_LOOP
        self._hints.setdefault(carried[0], NameHint("is_active" if is_while else "total"))
        results = (item for item in self._hints.items() if item[0].op == "region_result" and item[0].args[0] is loop)
        self._hints |= {carried[result.attribute]: hint for result, hint in results}
        pairs = zip(carried, initial, strict=True)
        names = [self._declare_with_value(variable, self._format_operand(value)) for variable, value in pairs]
        index = self._bind_variable(counter, make_identifier("iteration", self._scope.names))
        condition = f"{names[0]} && " * is_while + f"{index} < {self._format_operand(count, _SUM)}"
        outer_lines, self.lines, outer_expressions = self.lines, [], dict(self._expressions)
        self._print_nodes(list(walk_graph(updated, self._expressions)))
        for value in updated[is_while:]:  # all are evaluated before any is assigned
            if value in carried or self._format_operand(value) not in self._scope.names:
                self._hints.setdefault(value, NameHint(f"next_{names[updated.index(value)]}"))
                self._declare_with_value(value, self._format_operand(value))
        self.lines += [f"{name} = {self._format_operand(value)};" for name, value in zip(names, updated, strict=True)]
        header = "[loop] " * (not self._language.is_glsl) + f"for (int {index} = 0; {condition}; {index}++)"
        self.lines = [*outer_lines, format_block(header, self.lines)]
        self._expressions = {node: code for node, code in outer_expressions.items() if node not in (counter, *carried)}
        self._expressions[loop], self._loop_results[loop] = _Expression(""), names

    def _get_global_name(self, node: Node) -> str | None:
        if node.op == "take":
            return self._define_table(node)[0]
        if node.op in ("sample", "struct"):
            return node.attribute[0]
        return str(node.attribute) if node.op in ("function", "input") and not is_loop_variable(node) else None

    def _declare_longest_operand(self, parent: Node) -> bool:
        operands = [arg for arg in parent.args if arg.args and len(self._format_operand(arg)) > 24]
        return bool(operands) and self._declare_variable(max(operands, key=lambda arg: len(self._format_operand(arg))))

    def _declare_variable(self, node: Node) -> bool:
        if not node.args or self._format_operand(node) in self._scope.names:
            return False
        self._declare_with_value(node, self._format_operand(node))
        return True

    def _declare_with_value(self, node: Node, code: str) -> str:
        hint, used_names = self._hints.get(node) or NameHint(self._suggest_name(node)), self._scope.names
        name = make_identifier(hint.text, used_names if hint.force_declaration else used_names | self._forced_names)
        self.lines.append(f"{format_type_name(node.width, node.dtype)} {name} = {code};")
        return self._bind_variable(node, name)

    def _bind_variable(self, node: Node, name: str) -> str:
        self._scope.names.add(name)
        self._expressions[node] = _Expression(name)
        return name

    def _suggest_name(self, node: Node) -> str:
        if node.op == "function" and node.attribute == "saturate" and node.args[0].attribute == "dot":
            node = node.args[0]
        if node.op == "function" and node.attribute == "dot":
            letters = {"surface.normal": "n", "light.direction": "l", "surface.view": "v", "half_vector": "h"}
            if all(operands := [letters.get(self._format_operand(arg), "") for arg in node.args]):
                return "_dot_".join(operands)
        return {"sample": "texel", "accumulate": "color"}.get(node.op, "condition" if node.dtype == BOOL else "term")

    def _format_operand(self, node: Node, min_precedence: int = _TERNARY) -> str:
        """The node's code, in parentheses if its precedence is below `min_precedence`."""
        expression = self._expressions.get(node) or self._format_node(node)
        return expression.code if expression.precedence >= min_precedence else f"({expression.code})"

    def _format_node(self, node: Node) -> _Expression:
        op, args, is_glsl = node.op, node.args, self._language.is_glsl
        if op in _ARITHMETIC:
            operator, precedence = _ARITHMETIC[op]
            left, right = self._format_operand(args[0], precedence), self._format_operand(args[1], precedence + 1)
            return _Expression(f"{left} {operator} {right}", precedence)
        if op in _COMPARISONS:
            operator, function = _COMPARISONS[op]
            if is_glsl and node.width > 1:
                return self._format_call(function, [splat_scalar(arg, node.width) for arg in args])
            return _Expression(f" {operator} ".join(self._format_operand(arg, _SUM) for arg in args), _COMPARISON)
        if op in _BITWISE or op == "where":
            return self._format_logic(node)
        if op in _FUNCTION_NAMES:
            name = _INTEGER_FUNCTION_NAMES.get((op, node.dtype.kind), _FUNCTION_NAMES[op])
            return self._format_function(name, args, node.width)
        match op:
            case "input":
                return _Expression(str(node.attribute))
            case "constant":
                code = format_literal(get_constant_values(node), self._language)
                return _Expression(code, _UNARY if code.startswith("-") else _ATOM)
            case "invert" if is_glsl and node.dtype == BOOL and node.width > 1:
                return self._format_call("not", args)
            case "negative" | "invert":
                operator = "-" if op == "negative" else "!" if node.dtype == BOOL else "~"
                return _Expression(operator + self._format_operand(args[0], _ATOM), _UNARY)
            case "cast":
                return self._format_call(format_type_name(node.width, node.dtype), args)
            case "bitcast":
                return self._format_call(self._language.get_bitcast_name(args[0].dtype, node.dtype, node.width), args)
            case "function":
                return self._format_function(node.attribute, args, node.width)
            case "swizzle":
                return self._format_swizzle(node)
            case "sample":
                texture, call_format = node.attribute
                return _Expression(call_format.format(texture, *map(self._format_operand, args)))
            case "take":
                table, row_count = self._define_table(node)
                return _Expression(f"{table}[clamp({self._format_operand(args[0])}, 0, {row_count - 1})]")
            case "region_result":
                return _Expression(self._loop_results[args[0]][node.attribute])
            case "masked":
                raise TraceError(MASK_MISUSE)
            case "struct":
                return self._declare_struct(node)
            case "accumulate":
                for operand in args[1:]:  # so that none is evaluated in each iteration
                    self._declare_variable(operand)
                name = self._declare_with_value(node, self._format_operand(args[0]))
                self.lines += node.attribute(self._scope, name, [self._format_operand(arg) for arg in args[1:]])
                return _Expression(name)
        raise TraceError(f"the operation `{op}` has no GLSL or HLSL form")

    def _declare_struct(self, node: Node) -> _Expression:
        type_name, name_hint, fields = node.attribute
        name = make_identifier(name_hint, self._scope.names)
        values = [self._format_operand(arg) for arg in node.args]
        self.lines.append(self._language.declare_struct_variable(type_name, name))
        self.lines += (f"{name}.{field} = {value};" for field, value in zip(fields, values, strict=True))
        return _Expression(self._bind_variable(node, name))

    def _format_call(self, name: str, args: Sequence[Node]) -> _Expression:
        return _Expression(f"{name}({', '.join(map(self._format_operand, args))})")

    def _format_function(self, name: str, args: Sequence[Node], width: int) -> _Expression:
        is_glsl = self._language.is_glsl
        if name == "square" and (operand := self._format_operand(args[0])) in self._scope.names:
            return _Expression(f"{operand} * {operand}", _PRODUCT)
        if name in POLYFILLS:
            define_polyfill(self._scope.definitions, name, width)
            self._scope.add_references(name)
            args = [splat_scalar(arg, width) for arg in args]
        elif name in _SCALAR_ARGUMENTS:
            if name in ("min", "max") and args[0].width < width:
                args = args[::-1]
            scalars = _SCALAR_ARGUMENTS[name] if is_glsl else range(len(args))
            if all(collapse_splat(args[index]).width == 1 for index in scalars) and len(scalars) == len(args):
                scalars = range(1, len(args))
            if is_glsl and any(collapse_splat(args[index]).width > 1 for index in scalars):
                scalars = ()
            args = [collapse_splat(arg) if i in scalars else splat_scalar(arg, width) for i, arg in enumerate(args)]
        call = self._format_call(name, args)
        # HLSL's sign returns an integer.
        return _Expression(f"{format_type_name(width)}({call.code})") if name == "sign" and not is_glsl else call

    def _format_logic(self, node: Node) -> _Expression:
        op, args, width, is_glsl = node.op, node.args, node.width, self._language.is_glsl
        if is_glsl and op == "where" and args[0].width > 1 and node.dtype == FLOAT:
            return self._format_call("lerp", [splat_scalar(arg, width) for arg in args[::-1]])
        if is_glsl and width > 1 and (args[0].width > 1 if op == "where" else node.dtype == BOOL):
            for arg in args:  # GLSL has these operators only for scalars
                self._declare_variable(arg)
            operands = (tuple(build_swizzle([(arg, index % arg.width)]) for arg in args) for index in range(width))
            components = [intern_node(op, component_args, 1, node.dtype) for component_args in operands]
            return self._format_call(format_type_name(width, node.dtype), components)
        if op == "where":
            if_true, if_false = (self._format_operand(splat_scalar(arg, width), _LOGIC) for arg in args[1:])
            return _Expression(f"{self._format_operand(args[0], _LOGIC)} ? {if_true} : {if_false}", _TERNARY)
        if node.dtype != BOOL or op == "bitwise_xor":
            left, right = (self._format_operand(arg, _UNARY) for arg in (splat_scalar(args[0], width), args[1]))
            return _Expression(f"{left} {(_LOGICAL if node.dtype == BOOL else _BITWISE)[op]} {right}", _LOGIC)
        return _Expression(f" {_LOGICAL[op]} ".join(self._format_operand(arg, _COMPARISON) for arg in args), _LOGIC)

    def _format_swizzle(self, node: Node) -> _Expression:
        type_name = format_type_name(node.width, node.dtype)
        if node.width > 1 and (scalar := collapse_splat(node)) is not node and scalar.op != "swizzle":
            if self._language.is_glsl:
                return self._format_call(type_name, [scalar])
            return _Expression(f"({type_name}){self._format_operand(scalar, _ATOM)}", _UNARY)
        groups = [
            (node.args[source_index], [index for _, index in group])
            for source_index, group in groupby(node.attribute, lambda component: component[0])
        ]
        parts: list[_Expression] = []
        for source, indices in groups:
            if sum(len(used) if source.width == 1 else 1 for other, used in groups if other is source) > 1:
                self._declare_variable(source)
            if source.op == "constant":
                values = get_constant_values(source)
                parts += [self._format_node(build_constant(values[index], source.dtype)) for index in indices]
            elif source.width == 1 or indices == list(range(source.width)):
                parts += [_Expression(self._format_operand(source))] * (len(indices) // source.width)
            else:
                code = self._format_operand(source, _ATOM)
                letters = "rgba" if source.op == "sample" or _COLOR_NAME.search(code) else "xyzw"
                parts.append(_Expression(f"{code}.{''.join(letters[index] for index in indices)}"))
        return parts[0] if len(parts) == 1 else _Expression(f"{type_name}({', '.join(part.code for part in parts)})")

    def _define_table(self, node: Node) -> tuple[str, int]:
        """Defines the constant array that a `take` node reads. Returns its name and length."""
        table = node.attribute
        rows = np.frombuffer(table.source, table.dtype).reshape(-1, table.column_count)
        if len(rows) > EXPORTED_TABLE_ROWS:
            raise TraceError(f"it reads a table of over {EXPORTED_TABLE_ROWS} rows; make it a texture parameter")
        length = len(rows) - node.width // table.column_count + 1
        entries = (rows.ravel()[row * table.column_count :][: node.width] for row in range(length))
        literals = ",\n    ".join(format_literal(entry, self._language) for entry in entries)
        type_name = format_type_name(node.width, node.dtype)
        initializer = f"{type_name}[](\n    {literals}\n)" if self._language.is_glsl else f"{{\n    {literals}\n}}"
        name = self._scope.definitions.define_unique(
            "lookup_table", lambda name: f"static const {type_name} {name}[{length}] = {initializer};"
        )
        return name, length
