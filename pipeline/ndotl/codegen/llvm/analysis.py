"""Analyses that run before lowering. None depends on the target processor, so every target gives the same results."""

from collections import Counter
from collections.abc import Sequence

from ndotl.ir.graph import FLOAT, Node, walk_graph
from ndotl.ir.loops import unpack_loop_operands
from ndotl.ir.uniforms import UniformSlot

NodeComponent = tuple[Node, int]


def find_free_inputs(roots: Sequence[Node], free_inputs: dict[Node, frozenset[Node]]) -> dict[Node, frozenset[Node]]:
    """Adds to `free_inputs` each node's free variables: its inputs except uniforms and its own loop variables."""
    for node in walk_graph(roots, free_inputs):
        free = frozenset().union(*(free_inputs[arg] for arg in (node.args[:1] if node.op == "call" else node.args)))
        if node.op == "input" and not isinstance(node.attribute, UniformSlot):
            free = frozenset([node])
        elif node.op == "loop":
            _, index, carried, _, _ = unpack_loop_operands(node)
            free -= {index, *carried}
        free_inputs[node] = free
    return free_inputs


def find_fma_candidates(roots: Sequence[Node]) -> set[NodeComponent]:
    """Products with a single use. Only those may fuse into a sum, or `x·n − floor(x·n)` could fall below 0."""
    users = [node.args for node in walk_graph(roots) if node.op not in ("swizzle", "call")]
    uses = Counter(
        _resolve_component(arg, index) for args in (roots, *users) for arg in args for index in range(arg.width)
    )
    return {
        component
        for component, count in uses.items()
        if count == 1 and component[0].op == "multiply" and component[0].dtype == FLOAT
    }


def _resolve_component(node: Node, index: int) -> NodeComponent:
    while node.op in ("swizzle", "call"):
        source, index = node.attribute[index] if node.op == "swizzle" else (0, index)
        node = node.args[source]
    return node, index
