"""The intermediate representation: a directed acyclic graph of vector expressions."""

from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

FLOAT, INT, BOOL = np.dtype(np.float32), np.dtype(np.int32), np.dtype(np.bool_)
DOUBLE, LONG = np.dtype(np.float64), np.dtype(np.int64)
UINT, ULONG = np.dtype(np.uint32), np.dtype(np.uint64)
DERIVATIVE_NAMES = "ddx", "ddy"


class TraceError(BaseException):
    """Code cannot be represented as a graph. Not an Exception, so that a stage's own `except` does not catch it."""


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """A vector of `width` components for each fragment. Nodes are interned, so equal expressions are identical.

    | op                          | args                          | attribute                              |
    |-----------------------------|-------------------------------|----------------------------------------|
    | a name in `ELEMENTWISE_OPS` | operands, `width` or 1 wide   |                                        |
    | `constant`                  |                               | the components' bytes                  |
    | `input`                     |                               | any hashable name                      |
    | `cast`, `bitcast`           | the value                     |                                        |
    | `swizzle`                   | sources                       | (source, component) for each component |
    | `call`                      | its expansion, then arguments | the `ndotl.shading` function's name    |
    | `take`                      | the row index                 | the `SymbolicTable`                    |
    | `per_primitive`             | the value                     |                                        |
    | `masked`                    | see `ndotl.ir.indexing`       |                                        |
    | `conditional`               | see `ndotl.ir.control_flow`   |                                        |
    | `loop`                      | see `ndotl.ir.loops`          |                                        |
    | `invoke`                    | see `ndotl.ir.callables`      |                                        |
    | `region_result`             | one of the three regions      | the result's index                     |
    """

    op: str
    args: tuple[Node, ...]
    width: int
    dtype: np.dtype[Any]
    attribute: Any = None


_nodes: WeakValueDictionary[Hashable, Node] = WeakValueDictionary()


def intern_node(op: str, args: tuple[Node, ...], width: int, dtype: np.dtype[Any], attribute: Hashable = None) -> Node:
    key = (op, args, width, dtype, attribute)
    node = _nodes.get(key)
    if node is None:
        node = _nodes[key] = Node(*key)
    return node


def walk_graph(roots: Iterable[Node], excluded: Container[Node] = ()) -> Iterator[Node]:
    """Yields each node reachable from `roots` once, in post-order, without entering those in `excluded`."""
    visited: set[Node] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        current, is_expanded = stack.pop()
        if is_expanded:
            yield current
        elif current not in visited and current not in excluded:
            visited.add(current)
            stack.append((current, True))
            stack.extend((arg, False) for arg in reversed(current.args))


def substitute_nodes(
    root: Node, substitutions: dict[Node, Node], is_fixed: Callable[[Node], bool] = lambda node: False
) -> Node:
    """Rebuilds `root` on the substituted nodes, and adds each visited node to `substitutions`."""
    for node in walk_graph([root], substitutions):
        args = tuple(substitutions[arg] for arg in node.args)
        is_unchanged = args == node.args or is_fixed(node)
        substitutions[node] = (
            node if is_unchanged else intern_node(node.op, args, node.width, node.dtype, node.attribute)
        )
    return substitutions[root]


def is_derivative(node: Node) -> bool:
    """A derivative is constant over its pixel's neighbours."""
    return node.op == "call" and node.attribute in DERIVATIVE_NAMES


def serialize_graph(roots: Sequence[Node]) -> str:
    """The graph as text, which is the same in any process."""
    indices = {node: index for index, node in enumerate(walk_graph(roots))}

    def describe_node(node: Node) -> tuple[Any, ...]:
        # Loop variables are named by bare objects, whose repr is an address; their indices distinguish them.
        attribute = "loop" if type(node.attribute) is object else node.attribute
        return node.op, [indices[arg] for arg in node.args], node.width, node.dtype.str, attribute

    return repr([*map(describe_node, indices), [indices[root] for root in roots]])
