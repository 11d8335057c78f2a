"""Sums over an engine's lights. Each light's term is the core's `evaluate_light`, printed as a function."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ndotl.codegen.llvm.analysis import find_free_inputs
from ndotl.codegen.text.call_tree import CallRecord, record_call_tree
from ndotl.codegen.text.expressions import FunctionScope
from ndotl.codegen.text.functions import STRUCT_TYPES
from ndotl.codegen.text.identifiers import make_identifier
from ndotl.codegen.text.languages import format_type_name, narrow_dtype
from ndotl.codegen.text.simplification import is_loop_variable, simplify_graph, wrap_node
from ndotl.ir import Array, Symbol, create_input
from ndotl.ir.graph import FLOAT, INT, Node, intern_node, walk_graph
from ndotl.ir.symbol import broadcast_node
from ndotl.programs.lights import LightRecord
from ndotl.tools.export.context import LIGHT_TYPE_MACROS, ExportContext

SHADOW = create_input("shadow")
_LAMP = LightRecord(*(create_input(f"lamp.{name}", (width,)) for name, width in LightRecord()._asdict().items()))
_LAMP = _LAMP._replace(type=create_input("lamp.type", (1,), INT), shadow=np.zeros(1))
_PARAMETERS = {"surface": STRUCT_TYPES["surface"], "lamp": STRUCT_TYPES["lamp"], "shadow": "float"}


class LightLoop(NamedTuple):
    """An engine's iteration over lights.

    `format_lines` takes a function from the code of a `Lamp` and of its shadow attenuation to one statement.
    """

    format_lines: Callable[[Callable[[str, str], str]], Sequence[str]]
    references: Sequence[str] = ()


def accumulate_lights(
    context: ExportContext,
    initial: Array,
    loop: LightLoop,
    evaluate: Callable[[LightRecord], Array],
    name_hint: str = "lit_by",
    statement_format: str = "{total} += {term};",
) -> Array:
    """The RGB `total`, from `initial`, after `loop` has run the statement for each light's `term`."""
    result, call = record_call_tree(lambda: evaluate(_LAMP))
    term = broadcast_node(result, 3, FLOAT)
    substitutions = {
        compare(_LAMP.type, value).node: compare(_LAMP.type, create_input(macro, (1,), INT)).node
        for macro, value in LIGHT_TYPE_MACROS.items()
        for compare in (np.equal, np.not_equal)
    }
    captures = _capture_invariants(term, call, [*_PARAMETERS, *context.definitions])
    types = _PARAMETERS | {node.attribute: format_type_name(node.width, node.dtype) for node in captures.values()}
    function = context.writer.define_function(name_hint, "", types, term, call, substitutions | captures)

    def format_lines(scope: FunctionScope, total: str, operands: Sequence[str]) -> Sequence[str]:
        def format_statement(lamp: str, shadow: str) -> str:
            arguments = ", ".join(["surface", lamp, shadow, *operands])
            return statement_format.format(total=total, term=f"{function}({arguments})")

        scope.add_references("surface", function, *loop.references)
        return loop.format_lines(format_statement)

    return wrap_node(intern_node("accumulate", (broadcast_node(initial, 3, FLOAT), *captures), 3, FLOAT, format_lines))


def _capture_invariants(term: Node, call: CallRecord, used_names: Iterable[str]) -> dict[Node, Node]:
    """A parameter for each value that `term` needs and that is the same for every light, as a closure's variables."""
    light_inputs = {SHADOW.node, *(value.node for value in _LAMP if isinstance(value, Symbol))}
    free_inputs, names = find_free_inputs([term], {}), call.collect_argument_names()
    used_names, parameters, stack, visited = [*used_names], dict[Node, Node](), [term], set[Node]()
    while stack:
        if (node := stack.pop()) in visited:
            continue
        visited.add(node)
        is_varying = any(value in light_inputs or is_loop_variable(value) for value in free_inputs[node])
        is_trivial = node.op == "swizzle" and node.args[0].op == "input"
        if is_varying or is_trivial or not 1 <= node.width <= 4:
            stack += reversed(node.args)
        elif node.args or str(node.attribute).startswith(("i.", "facing")):  # other inputs are visible in the function
            used_names.append(name := make_identifier(names.get(node, "term"), used_names))
            parameters[node] = intern_node("input", (), node.width, narrow_dtype(node.dtype), name)
    used_nodes = set(walk_graph([simplify_graph([term], parameters, {})[term]]))
    return {node: parameter for node, parameter in parameters.items() if parameter in used_nodes}


def compute_degree(root: Node, variable: Node) -> int:
    """0 if `root` is independent of `variable`, 1 if it is affine in it, and more otherwise."""
    degrees: dict[Node, int] = {}
    for node in walk_graph([root]):
        operands = [degrees[arg] for arg in node.args]
        if node.op in ("add", "subtract", "negative", "swizzle"):
            degrees[node] = max(operands)
        elif node.op in ("multiply", "call"):  # a call's first operand is its expansion
            degrees[node] = min(sum(operands), 2) if node.op == "multiply" else operands[0]
        elif node.op == "divide" or node.op == "where":
            nonlinear = operands.pop(1 if node.op == "divide" else 0)
            degrees[node] = 2 if nonlinear else max(operands)
        else:
            degrees[node] = 2 if any(operands) else int(node is variable)
    return degrees[root]
