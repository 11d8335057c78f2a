"""Indexing by symbols: dynamic integer indices and boolean masks, both lowered to selects.

`a[mask]` has a data-dependent length, so it is traced as all of `a` inside a `masked` node, which only an assignment
under the same mask removes. A graph that still has one cannot be compiled.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ndotl.ir.graph import BOOL, Node, intern_node, substitute_nodes, walk_graph
from ndotl.ir.symbol import (
    BATCH_LENGTH,
    CONSTANT_ASSIGNMENT,
    Symbol,
    TraceError,
    build_swizzle,
    convert_operand,
    convert_to_symbol,
    get_component_shape,
    trace_rearrangement,
)

type Key = tuple[Any, ...]
type Selector = Callable[[Any, Any], Any]  # indexes a real array with real indices

MASK_MISUSE = "it uses `a[mask]` other than to assign under the same mask; use np.where"


def trace_getitem(array: Symbol, key: Key) -> Symbol:
    position, index = _find_symbolic_index(key)
    if index.dtype == BOOL:
        selected = array[_replace_mask(array, key)]
        return Symbol(
            intern_node("masked", (selected.node, index.node), selected.node.width, array.dtype), selected.shape
        )
    before, after = key[:position], key[position + 1 :]
    if any(part is Ellipsis for part in before):
        axis = -1 - sum(part is not None for part in after)
    else:
        axis = sum(part is not None for part in before)
    return _gather(lambda source, indices: source[(*before, indices, *after)], array, index, axis)


def trace_setitem(array: Symbol, key: Key, value: Any) -> None:
    position, index = _find_symbolic_index(key)
    if index.dtype == BOOL:
        plain_key = _replace_mask(array, key)
        target, value = array[plain_key], _unmask(convert_operand(value, array.dtype), index)
        mask = index.reshape(*target.shape[:1], *[1] * (target.ndim - 1)) if _selects_fragments(index) else index
        array[plain_key] = np.where(mask, np.broadcast_to(value, target.shape), target)
    elif position == 1 == array.ndim - 1 == len(key) - 1 and np.array_equal(key[0], np.arange(BATCH_LENGTH)):
        put_along_axis(array, index[:, None], convert_operand(value, array.dtype)[..., None], 1)
    else:
        raise TraceError("it assigns at a computed index; use np.put_along_axis")


def take(a: Any, indices: Any, axis: int | None = None, **options: Any) -> Any:
    if not isinstance(indices, Symbol):
        return trace_rearrangement(lambda array: np.take(array, indices, axis, **options), [a])
    if options.get("mode", "raise") != "raise":
        length = a.node.width if axis is None else a.shape[axis]
        indices = indices % length if options["mode"] == "wrap" else np.maximum(indices, 0)
    source = a.reshape(-1) if axis is None else a
    return _gather(lambda array, constant: np.take(array, constant, axis), source, indices, axis or 0)


def take_along_axis(arr: Any, indices: Any, axis: int = -1) -> Symbol:
    def select(array: Any, constant: Any) -> Any:
        return np.take_along_axis(array, constant, axis)

    return _gather(select, convert_to_symbol(arr), convert_to_symbol(indices), axis)


def put_along_axis(arr: Any, indices: Any, values: Any, axis: int) -> None:
    if not isinstance(arr, Symbol):
        raise TraceError(CONSTANT_ASSIGNMENT)
    indices = _wrap_negative_indices(convert_to_symbol(indices), arr.shape[axis])
    values = np.broadcast_to(convert_operand(values, arr.dtype), indices.shape)
    positions = _build_axis_range(arr.shape[axis], axis, arr.ndim)
    for column in range(indices.shape[axis]):
        index, value = (np.take(operand, [column], axis) for operand in (indices, values))
        arr[...] = np.where(np.clip(index, 0, arr.shape[axis] - 1) == positions, value, arr)


def choose(a: Any, choices: Any, mode: str = "raise") -> Any:
    index = convert_to_symbol(a)
    return _select_by_index(index % len(choices) if mode == "wrap" else index, list(choices))


def _find_symbolic_index(key: Key) -> tuple[int, Symbol]:
    (position, index), *others = ((i, part) for i, part in enumerate(key) if isinstance(part, Symbol))
    if others or any(np.asarray(part).dtype == BOOL for part in key if not isinstance(part, Symbol | slice)):
        raise TraceError("it indexes with several computed arrays at once; index one axis at a time")
    return position, index


def _gather(select: Selector, array: Symbol, index: Symbol, axis: int) -> Symbol:
    """`select(array, index)`, where `index` addresses `axis`. An index out of range is clamped."""
    if index.dtype.kind not in "iu":
        raise IndexError(f"an index must be an integer, got {index.dtype}")
    length, index = array.shape[axis], _wrap_negative_indices(index, array.shape[axis])
    options = [
        trace_rearrangement(lambda source, i=i: select(source, np.full(index.shape, i)), [array]) for i in range(length)
    ]
    # The same selection from an array of component indices tells which component of `index` picks each element.
    width, shape = index.node.width, list(array.shape)
    shape[axis] = width
    labels = np.broadcast_to(np.arange(width).reshape(get_component_shape(index.shape)), index.shape)
    components = select(np.broadcast_to(_build_axis_range(width, axis, array.ndim), shape), labels)
    first_row = components.reshape(-1, options[0].node.width)[0]
    aligned = Symbol(build_swizzle([(index.node, component) for component in first_row.tolist()]), options[0].shape)
    return _select_by_index(aligned, options)


def _select_by_index(index: Symbol, options: list[Any]) -> Any:
    result: Any = np.where(index < 1, options[0], options[0]) if len(options) == 1 else options[0]
    for option_index, option in enumerate(options[1:], 1):
        result = np.where(index >= option_index, option, result)
    return result


def _wrap_negative_indices(index: Symbol, length: int) -> Any:
    return index if index.dtype.kind == "u" else np.where(index < 0, index + length, index)


def _build_axis_range(length: int, axis: int, ndim: int) -> Any:
    """`np.arange(length)` along `axis` of an array of `ndim` dimensions."""
    return np.arange(length, dtype=np.int32).reshape(-1, *[1] * (ndim - 1 - axis % ndim))


def _selects_fragments(mask: Symbol) -> bool:
    return mask.shape[:1] == (BATCH_LENGTH,) and mask.node.width == 1


def _replace_mask(array: Symbol, key: Key) -> Key:
    """The key that selects what `key` would if its mask were all true, without flattening components."""
    mask, *rest = key
    if not isinstance(mask, Symbol) or not all(isinstance(part, int | slice) or part in (None, ...) for part in rest):
        raise TraceError("it combines a mask with another index array; use np.where")
    if mask.shape != array.shape[: mask.ndim]:
        raise IndexError(f"a mask of shape {mask.shape} does not match an array of shape {array.shape}")
    if _selects_fragments(mask):
        return slice(None), *[0] * (mask.ndim - 1), *rest
    if rest or mask.ndim < array.ndim:
        raise TraceError("a mask must select whole fragments or single elements")
    return (...,)


def _unmask(value: Symbol, mask: Symbol) -> Symbol:
    """`value` with each selection under `mask` replaced by the whole array."""
    substitutions: dict[Node, Node] = {}
    for node in walk_graph([value.node]):
        if node.op == "masked" and node.args[1] is mask.node:
            substitutions[node] = substitute_nodes(node.args[0], substitutions)
    is_selection = bool(substitutions)
    unmasked = substitute_nodes(value.node, substitutions)
    if _selects_fragments(mask):
        is_valid = is_selection or value.shape[:1] != (BATCH_LENGTH,)
    else:  # NumPy flattens the selected elements, so only elementwise operations have the same meaning
        moves_elements = any(old.op == "swizzle" and old is not new for old, new in substitutions.items())
        is_valid = not moves_elements and (value.shape == mask.shape if is_selection else value.shape in ((), (1,)))
    if not is_valid:
        raise TraceError(MASK_MISUSE)
    return Symbol(unmasked, value.shape)
