"""Interval analysis: bounds on the components of a node that are not NaN."""

import math
from collections.abc import MutableMapping, Sequence
from itertools import product
from weakref import WeakKeyDictionary

import numpy as np

from ndotl.ir.graph import BOOL, Node, walk_graph
from ndotl.ir.symbol import get_constant_values

type Interval = tuple[float, float]

_UNBOUNDED = -math.inf, math.inf
_exact_ranges: WeakKeyDictionary[Node, Interval] = WeakKeyDictionary()


def compute_value_range(node: Node) -> Interval:
    """Bounds that hold for every input and any rounding."""
    _propagate_ranges([node], _exact_ranges, None)
    return _exact_ranges[node]


def estimate_value_ranges(roots: Sequence[Node], input_magnitude: float) -> dict[Node, Interval]:
    """Each node's likely bounds, for inputs of at most `input_magnitude`."""
    ranges: dict[Node, Interval] = {}
    _propagate_ranges(roots, ranges, input_magnitude)
    return ranges


def _propagate_ranges(
    roots: Sequence[Node], ranges: MutableMapping[Node, Interval], input_magnitude: float | None
) -> None:
    for node in walk_graph(roots, ranges):
        operands = [ranges[arg] for arg in node.args]
        bounds = _compute_exact_bounds(node, operands)
        if input_magnitude is not None and (bounds is None or math.inf in bounds or node.attribute == "normalize"):
            bounds = _estimate_bounds(node, operands, input_magnitude)
        low, high = bounds or _UNBOUNDED
        if node.dtype.kind in "iu" and not (info := np.iinfo(node.dtype)).min <= low <= high <= info.max:
            low, high = info.min, info.max  # it may wrap
        ranges[node] = (low, high) if low <= high else _UNBOUNDED


def _compute_exact_bounds(node: Node, operands: Sequence[Interval]) -> Interval | None:
    match node.op:
        case "constant":
            values = get_constant_values(node)
            return float(values.min()), float(values.max())
        case "call":
            return operands[0]
        case "minimum" | "maximum":
            extreme = min if node.op == "minimum" else max
            return extreme(low for low, _ in operands), extreme(high for _, high in operands)
    is_square = node.op == "multiply" and node.args[0] is node.args[1]
    return (0, math.inf) if is_square or node.op in ("absolute", "exp2") else None


def _estimate_bounds(node: Node, operands: Sequence[Interval], input_magnitude: float) -> Interval:
    """An operation with no rule here is assumed to keep its operands' magnitude."""
    magnitudes = [max(-low, high) for low, high in operands]
    is_unit = node.dtype == BOOL or node.op in ("sin", "cos", "tanh") or node.attribute == "normalize"
    magnitude = 1.0 if is_unit else max(magnitudes, default=input_magnitude)
    match node.op:
        case _ if is_unit:
            pass
        case "take" if isinstance(node.attribute.source, bytes):
            values = np.frombuffer(node.attribute.source, node.dtype)
            return float(values.min()), float(values.max())
        case "add" | "subtract":
            magnitude = sum(magnitudes)
        case "multiply":
            magnitude = math.prod(magnitudes)
        case "divide" | "floor_divide" if operands[1][0] > 0:
            quotients = [dividend / divisor for dividend, divisor in product(*operands)]
            return min(quotients), max(quotients)
        case "remainder" | "fmod":
            magnitude = magnitudes[1]
        case "left_shift":
            magnitude = magnitudes[0] * 2.0 ** min(magnitudes[1], 64)
        case "exp2":
            magnitude = 2.0 ** min(magnitudes[0], 64)
        case "power" if node.args[1].op == "constant":
            magnitude = math.pow(min(magnitudes[0], 2.0**32), min(magnitudes[1], 31))
        case "bitwise_and" if masks := [high for low, high in operands if low >= 0]:
            return 0, min(masks)
    return -magnitude, magnitude
