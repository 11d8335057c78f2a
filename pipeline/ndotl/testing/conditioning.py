"""Measures how much an expression amplifies the rounding error of the functions that the compiler approximates."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ndotl.ir import Symbol
from ndotl.ir.graph import Node, intern_node, walk_graph
from ndotl.ir.symbol import APPROXIMATE_OPS, cast_node
from ndotl.shading import Array
lazy from ndotl.backends import evaluate_on_backend

_RELATIVE_ERRORS = [multiple * 2.0**-23 for multiple in (0, -8, -3, -1, 1, 3, 8)]  # in float32 epsilons


def measure_rounding_sensitivity(function: Callable[..., Array], arrays: Sequence[Array], inputs: Sequence[Any]) -> Any:
    """The max change in each result of `function(*inputs, *arrays)` when approximated values move by a few ULP."""

    def evaluate_perturbed(scale: Array, *arguments: Any) -> Array:
        result = function(*arguments)
        if not isinstance(result, Symbol):
            return result
        return Symbol(_scale_approximations(result.node, scale.node), result.shape)

    baseline, *perturbed = (
        evaluate_on_backend(evaluate_perturbed, *arrays, inputs=(1 + error, *inputs)) for error in _RELATIVE_ERRORS
    )
    changes: Any = [abs(result - baseline) for result in perturbed]
    max_change: Any = np.fmax.reduce(changes)
    return np.nan_to_num(max_change)


def _scale_approximations(root: Node, scale: Node) -> Node:
    """Rebuilds the graph under `root` with the result of each op in `APPROXIMATE_OPS` multiplied by `scale`."""
    rebuilt: dict[Node, Node] = {}
    for item in walk_graph([root]):
        copy = intern_node(item.op, tuple(rebuilt[arg] for arg in item.args), item.width, item.dtype, item.attribute)
        if item.op in APPROXIMATE_OPS:
            copy = intern_node("multiply", (copy, cast_node(scale, item.dtype)), item.width, item.dtype)
        rebuilt[item] = copy
    return rebuilt[root]
