"""Rewrites a traced graph into the operations that a shader's author would use.

The result has `function` nodes, whose attribute is the name to call, in place of `call` nodes, and selects in place of
conditionals. Vectors of more than four components are split where only some components are read.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from ndotl import shading
from ndotl.codegen.llvm.analysis import find_free_inputs
from ndotl.codegen.text.languages import narrow_dtype
from ndotl.codegen.text.overflow import check_int32_range
from ndotl.ir import BATCH_LENGTH, Symbol, TraceError, create_input
from ndotl.ir.graph import BOOL, FLOAT, Node, intern_node, walk_graph
from ndotl.ir.loops import WHILE_LOOP, unpack_loop_operands
from ndotl.ir.symbol import (
    ELEMENTWISE_OPS,
    build_constant,
    build_swizzle,
    cast_node,
    convert_to_symbol,
    get_constant_values,
)
from ndotl.ir.value_range import compute_value_range

type Simplifier = Callable[[Node], Node]

DERIVATIVE_FUNCTIONS = "ddx", "ddy_down"  # a target defines the second, which differentiates down the image
_COMPONENTWISE_INTRINSICS = {"saturate", "lerp", "step", "smoothstep"}
_VECTOR_INTRINSICS = {"dot", "cross", "length", "normalize", "reflect"}
_IDENTITY_ELEMENTS = {"add": 0, "subtract": 0, "multiply": 1, "divide": 1}

# Shader functions, with the NumPy code whose trace they replace. The first match is used.
_IDIOMS: tuple[tuple[str, Callable[..., Any]], ...] = (
    ("saturate", lambda x: np.clip(x, 0, 1)),
    ("clamp", lambda x, low, high: np.clip(x, low, high)),
    ("exp", lambda x: np.exp(x)),
    ("log", lambda x: np.log(x)),
    ("tan", lambda x: np.tan(x)),
    ("asin", lambda x: np.arcsin(x)),
    ("acos", lambda x: np.arccos(x)),
    ("atan", lambda x: np.arctan(x)),
    ("radians", lambda x: np.radians(x)),
    ("degrees", lambda x: np.degrees(x)),
    ("sign", lambda x: np.sign(x)),
    ("isnan", lambda x: np.isnan(x)),
    ("frac", lambda x: x % 1),
    ("frac", lambda x: x - np.floor(x)),
    ("rsqrt", lambda x: 1 / np.sqrt(x)),
    ("square", lambda x: x * x),
)


def build_function_call(name: str, args: Iterable[Node], width: int, dtype: np.dtype[Any] = FLOAT) -> Node:
    return intern_node("function", tuple(args), width, narrow_dtype(dtype), name)


def simplify_graph(
    roots: Sequence[Node], substitutions: Mapping[Node, Node], calls: Mapping[Node, tuple[str, Sequence[Node]]]
) -> dict[Node, Node]:
    """Maps each node to its simplified form. `calls` replaces nodes by a function's name and arguments."""
    check_int32_range(roots)
    simplified = dict(substitutions)
    for node in walk_graph(roots, substitutions):
        if node.op == "loop" and node.attribute == WHILE_LOOP:  # a GPU masks inactive lanes itself
            simplified[unpack_loop_operands(node).carried[0]] = build_constant(True, BOOL)

    def simplify(node: Node) -> Node:
        if node not in simplified:
            if node in calls:
                name, args = calls[node]
                simplified[node] = build_function_call(name, map(simplify, args), node.width, node.dtype)
            else:
                simplified[node] = _rewrite_node(node, simplify)
        return simplified[node]

    for node in walk_graph(roots, substitutions):  # operands first, which keeps the recursion shallow
        simplify(node)
    return simplified


def is_loop_variable(node: Node) -> bool:
    return node.op == "input" and type(node.attribute) is object


def find_loop_variables(roots: Sequence[Node]) -> dict[Node, set[Node]]:
    """The variables of enclosing loops that each node depends on."""
    return {node: set(filter(is_loop_variable, inputs)) for node, inputs in find_free_inputs(roots, {}).items()}


def collapse_splat(vector: Node) -> Node:
    """The scalar that `vector` repeats, or `vector` itself if its components differ."""
    if vector.op == "constant" and vector.attribute == vector.attribute[: vector.dtype.itemsize] * vector.width:
        return build_constant(get_constant_values(vector)[:1], vector.dtype)
    if vector.op == "swizzle" and len(set(vector.attribute)) == 1:
        return build_swizzle([(vector, 0)])
    return vector


def splat_scalar(value: Node, width: int) -> Node:
    return value if value.width == width else build_swizzle([(value, 0)] * width)


def wrap_node(node: Node) -> Any:
    """A symbol with one row of `node`'s components for each fragment."""
    return Symbol(node, (BATCH_LENGTH, node.width))


def _rewrite_node(node: Node, simplify: Simplifier) -> Node:
    dtype = narrow_dtype(node.dtype)
    match node.op:
        case "constant":
            return cast_node(node, dtype)
        case "call":
            return _rewrite_intrinsic(node, simplify)
        case "take" if isinstance(node.attribute.source, Node):  # a table of one row, which is made of uniforms
            return simplify(node.attribute.source)
        case "loop" if node.attribute == WHILE_LOOP:  # the mask was simplified to true, but its variable is needed
            args = [arg if index == 2 else simplify(arg) for index, arg in enumerate(node.args)]
            return intern_node("loop", tuple(args), 0, BOOL, WHILE_LOOP)
        case "bitcast" if node.dtype.itemsize > 4:
            raise TraceError(f"it reads the bits of a {node.args[0].dtype}, and a shader has only 32-bit types")
        case "absolute" if dtype.kind == "u":
            return simplify(node.args[0])
        case "per_primitive":
            return simplify(node.args[0])
        case "region_result" if node.args[0].op == "invoke":
            raise TraceError("it casts rays, and an exported shader has no scene to trace them against")
        case "region_result" if node.args[0].op == "conditional":
            condition, *values = node.args[0].args
            operands = condition, values[len(values) // 2 + node.attribute], values[node.attribute]
            return _build_operation("where", [simplify(arg) for arg in operands], node.width, dtype)
        case "swizzle":
            return _build_narrow_swizzle([(simplify(node.args[source]), index) for source, index in node.attribute])
        case "cast" if dtype == FLOAT and node.args[0].op == "integer_uniform":
            return simplify(node.args[0].args[0])
        case "cast" | "integer_uniform":  # the latter's operand is a float that holds an integer
            return cast_node(simplify(node.args[0]), dtype)
    if node.op not in ELEMENTWISE_OPS:
        return intern_node(node.op, tuple(map(simplify, node.args)), node.width, dtype, node.attribute)
    if node.width <= 4 and any(arg.op != "constant" for arg in node.args) and (idiom := _match_idiom(node)):
        name, args = idiom[0], [simplify(arg) for arg in idiom[1]]
        if name == "square" and args[0].op == "input":
            return _build_operation("multiply", args * 2, node.width, dtype)
        return build_function_call(name, args, node.width, dtype)
    args = [simplify(arg) for arg in node.args]
    if node.op == "power" and node.width <= 4:
        base, exponent = map(collapse_splat, args)
        return _build_power(base, exponent, node.width, compute_value_range(node.args[0])[0] >= 0)
    return _build_operation(node.op, args, node.width, dtype)


def _rewrite_intrinsic(node: Node, simplify: Simplifier) -> Node:
    """A call of the shader's intrinsic where that is equivalent, else the call's expansion."""
    expansion, *args = node.args
    name, widths = node.attribute, {arg.width for arg in args}
    args = [cast_node(arg, FLOAT) for arg in args]
    if name in _COMPONENTWISE_INTRINSICS:
        is_equivalent = widths <= {1, node.width}
        if name == "smoothstep" and args[0].op == args[1].op == "constant":  # undefined in GLSL unless low < high
            is_equivalent &= bool(np.all(get_constant_values(args[0]) < get_constant_values(args[1])))
    else:
        is_equivalent = name in _VECTOR_INTRINSICS and len(widths) == 1 and widths != {1}
        is_equivalent = is_equivalent and (name != "cross" or widths == {3})
        # The expansion differs if the operands were stacks of vectors.
        is_equivalent = is_equivalent and getattr(shading, name)(*map(wrap_node, args)).node.args[0] is expansion
    if not is_equivalent or node.dtype != FLOAT or max(widths) > 4:
        return simplify(expansion)
    args = [simplify(arg) for arg in args]
    return _build_normalize(args[0]) if name == "normalize" else build_function_call(name, args, node.width)


def _build_normalize(vector: Node) -> Node:
    """Vectors that come from the engine are assumed to be nonzero."""
    source = vector.args[0] if vector.op == "negative" else vector
    is_nonzero = source.op == "input" or str(source.attribute).startswith(("model_", "camera_"))
    return build_function_call("normalize" if is_nonzero else "safe_normalize", [vector], vector.width)


def _build_power(base: Node, exponent: Node, width: int, is_base_nonnegative: bool) -> Node:
    constant = float(get_constant_values(exponent)[0]) if exponent.op == "constant" and exponent.width == 1 else 0
    if not constant:
        name = "safe_pow" if is_base_nonnegative else "signed_pow"
    elif is_base_nonnegative or constant % 1:
        name = "pow"
    elif constant % 2:
        name = "signed_pow"
    else:
        name, base = "pow", build_function_call("abs", [base], base.width)
    return build_function_call(name, [base, exponent], width)


def _build_operation(op: str, args: list[Node], width: int, dtype: np.dtype[Any]) -> Node:
    args = [collapse_splat(arg) for arg in args]
    if (folded := _fold_operation(op, args)) is not None:
        return splat_scalar(folded, width)
    if op == "where" and args[1].op == "where" and args[1].args[2] is args[2]:  # nested, with one alternative
        conditions = [args[0], args[1].args[0]]
        args = [
            _build_operation("bitwise_and", conditions, max(arg.width for arg in conditions), BOOL),
            *args[1].args[1:],
        ]
    if op == "multiply" and args[1].op == "divide" and _is_constant(args[1].args[0], 1):
        op, args = "divide", [args[0], args[1].args[1]]
    if op == "sqrt" and args[0].op == "function" and args[0].attribute == "dot" and len(set(args[0].args)) == 1:
        return build_function_call("length", args[0].args[:1], 1)
    if op == "divide" and args[1] is build_function_call("length", args[:1], 1):
        return _build_normalize(args[0])
    return splat_scalar(intern_node(op, tuple(args), max(arg.width for arg in args), dtype), width)


def _fold_operation(op: str, args: list[Node]) -> Node | None:
    """An existing node or a constant that equals the operation, if there is one."""
    if op == "where":
        return args[2 - _is_constant(args[0], 1)] if args[0].op == "constant" and args[0].width == 1 else None
    if op == "bitwise_and" and args[0] is build_constant(True, BOOL):
        return args[1]
    if op == "not_equal" and args[0].op == "cast" and args[0].args[0].dtype == BOOL and _is_constant(args[1], 0):
        return args[0].args[0]
    if op in ("add", "subtract", "multiply", "not_equal") and all(arg.op == "constant" for arg in args):
        values = getattr(np, op)(*map(get_constant_values, args))
        return build_constant(values, values.dtype)
    if op in _IDENTITY_ELEMENTS and _is_constant(args[1], _IDENTITY_ELEMENTS[op]):
        return args[0]
    if op in ("add", "multiply") and _is_constant(args[0], _IDENTITY_ELEMENTS[op]):
        return args[1]
    # These two reduce the core's interpolation over a pixel quad, (v, v + ddx(v), v + ddy(v)), to v or a derivative.
    if op == "subtract" and args[0].op == "add" and args[0].args[0] is args[1] and _is_derivative(args[0].args[1]):
        return args[0].args[1]
    if op == "multiply" and _is_derivative(args[0]) and _is_constant(args[1], 0):
        return args[1]
    return None


def _build_narrow_swizzle(components: list[tuple[Node, int]]) -> Node:
    """A swizzle that recomputes the `components` of any source wider than four, so that the source is unused."""
    swizzle = build_swizzle(components)
    if swizzle.op != "swizzle" or swizzle.width > 4:
        return swizzle
    replacements: dict[tuple[int, int], tuple[Node, int]] = {}
    for source_index, source in enumerate(swizzle.args):
        new_indices = indices = [index for owner, index in swizzle.attribute if owner == source_index]
        if source.width > 4 and (source.op in ELEMENTWISE_OPS or source.op == "cast"):
            args = [
                arg if arg.width == 1 else _build_narrow_swizzle([(arg, i) for i in indices]) for arg in source.args
            ]
            if source.op == "power":
                source = _build_power(args[0], args[1], len(indices), False)
            else:
                source = _build_operation(source.op, args, len(indices), source.dtype)
            new_indices = list(range(len(indices)))
        replacements |= {(source_index, old): (source, new) for old, new in zip(indices, new_indices, strict=True)}
    return build_swizzle([replacements[key] for key in swizzle.attribute])


def _match_idiom(node: Node) -> tuple[str, Sequence[Node]] | None:
    for name, pattern, placeholders in _build_patterns().get(node.op, ()):
        bindings: dict[Node, Node] = {}
        if _match_pattern(pattern, node, bindings):
            return name, [bindings[placeholder] for placeholder in placeholders]
    if node.dtype != FLOAT:
        return None
    if node.op == "add" and node.args[1].op == "swizzle" and (product := node.args[1].args[0]).op == "multiply":
        is_vector_product = {arg.width for arg in product.args} <= {2, 3, 4}
        if is_vector_product and np.sum(wrap_node(product), axis=-1).node is node:
            return "dot", product.args
    if node.op == "subtract" and node.args[0].op == "multiply" and {arg.width for arg in node.args[0].args} == {3}:
        a, b = map(wrap_node, node.args[0].args)
        a, b = a[..., [2, 0, 1]], b[..., [1, 2, 0]]
        if convert_to_symbol(np.cross(a, b)).node is node:
            return "cross", [a.node, b.node]
    return None


@cache
def _build_patterns() -> dict[str, list[tuple[str, Node, list[Node]]]]:
    """Each idiom's name, graph and placeholder inputs, by the graph's root operation."""
    patterns: dict[str, list[tuple[str, Node, list[Node]]]] = {}
    for name, function in _IDIOMS:
        placeholders = [create_input(object()) for _ in range(function.__code__.co_argcount)]
        pattern = function(*placeholders).node
        patterns.setdefault(pattern.op, []).append((name, pattern, [symbol.node for symbol in placeholders]))
    return patterns


def _match_pattern(pattern: Node, node: Node, bindings: dict[Node, Node]) -> bool:
    if pattern.op == "input":
        return node.dtype == pattern.dtype and bindings.setdefault(pattern, node) is node
    if pattern.op == "constant":
        return pattern is node
    if pattern.op == "cast" and node.op == "constant":  # the tracer folds a constant's cast
        return pattern.args[0] in bindings and cast_node(bindings[pattern.args[0]], pattern.dtype) is node
    pairs = zip(pattern.args, node.args, strict=True)
    return pattern.op == node.op and all(_match_pattern(*pair, bindings) for pair in pairs)


def _is_constant(node: Node, value: int) -> bool:
    return node.op == "constant" and bool(np.all(get_constant_values(node) == value))


def _is_derivative(node: Node) -> bool:
    return node.op == "function" and node.attribute in DERIVATIVE_FUNCTIONS
