"""A render graph: nodes that declare the targets that they read and write."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple


class RenderNode(NamedTuple):
    """`execute` takes the frame's context and the targets in `reads`, and returns those in `writes`."""

    name: str
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    execute: Callable[..., Sequence[Any]]


class RenderGraph:
    """Runs, in order, the nodes that `outputs` depend on. A node reads what the last node before it wrote."""

    def __init__(self, nodes: Sequence[RenderNode], outputs: Iterable[str]) -> None:
        self.nodes: list[RenderNode] = []
        required = set(outputs)
        for node in reversed(nodes):
            if not required.isdisjoint(node.writes):
                required = required.difference(node.writes).union(node.reads)
                self.nodes.insert(0, node)

    def execute(self, context: Any) -> dict[str, Any]:
        targets: dict[str, Any] = {}
        for node in self.nodes:
            results = node.execute(context, *[targets[name] for name in node.reads])
            for index, name in enumerate(node.writes):
                targets[name] = results[index]
        return targets
