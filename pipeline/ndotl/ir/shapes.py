"""What NumPy does to the shapes and elements of symbols. It depends on shapes alone, so common cases are cached."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from math import prod
from operator import itemgetter
from types import EllipsisType, NoneType
from typing import Any, NamedTuple

import numpy as np

from ndotl.ir.graph import TraceError

type Shape = tuple[int, ...]

# The length that symbols report for the fragment axis. It exceeds any component count, so the two are not confused.
BATCH_LENGTH = 257

# An element's label is (its fragment + 1) · _ROW_STRIDE + its component, so a move between fragments is detectable.
_ROW_SHIFT = 32
_ROW_STRIDE = 1 << _ROW_SHIFT
_ROW_NUMBERS = np.arange(1, BATCH_LENGTH + 1)
_BASIC_INDEX_TYPES = {int, NoneType, EllipsisType}


class Rearrangement(NamedTuple):
    """An array whose elements are copies of its operands'."""

    shape: Shape
    indices: Sequence[int]  # into the operands' concatenated components
    is_view: bool
    is_writeable: bool


def get_component_shape(shape: Shape) -> Shape:
    """A shape without its fragment axis."""
    return shape[1:] if shape and shape[0] == BATCH_LENGTH else shape


@lru_cache(maxsize=256)
def broadcast_shapes(*shapes: Shape) -> tuple[Shape, int]:
    """The shape of an elementwise result, and its component count."""
    shape = np.broadcast_shapes(*shapes)
    if BATCH_LENGTH in get_component_shape(shape):
        raise TraceError("it mixes one fragment with another")
    return shape, prod(get_component_shape(shape))


def plan_rearrangement(function: Callable[..., Any], shapes: Sequence[Shape]) -> Any:
    """Runs `function` on arrays of element labels. Returns a `Rearrangement` for each array of its result."""
    offsets = accumulate((prod(get_component_shape(shape)) for shape in shapes), initial=0)
    labels = list(map(_create_labels, offsets, shapes, strict=False))
    result = function(*labels)
    if isinstance(result, list | tuple):
        return type(result)(_decode_labels(part, labels) for part in result)
    return _decode_labels(result, labels)


@lru_cache(maxsize=256)
def plan_broadcast(source_shape: Shape, shape: Shape) -> Any:
    return plan_rearrangement(lambda array: np.broadcast_to(array, shape), [source_shape])


def plan_indexing(shape: Shape, key: Any) -> Any:
    """Other keys are not cached: arrays are unhashable, and True and 1.0 equal 1 but index differently."""
    plan = _plan_indexing if _is_basic_index(key) else _plan_indexing.__wrapped__
    return plan(shape, key)


@lru_cache(maxsize=512)
def _plan_indexing(shape: Shape, key: Any) -> Any:
    return plan_rearrangement(itemgetter(key), [shape])


def _is_basic_index(key: Any) -> bool:
    if type(key) is slice:
        return _BASIC_INDEX_TYPES.issuperset(map(type, (key.start, key.stop, key.step)))
    return all(map(_is_basic_index, key)) if type(key) is tuple else type(key) in _BASIC_INDEX_TYPES


@lru_cache(maxsize=256)
def _create_labels(first_component: int, shape: Shape) -> Any:
    """The result is shared. It is writeable only so that its views tell whether NumPy's would be."""
    component_shape = get_component_shape(shape)
    components = np.arange(first_component, first_component + prod(component_shape)).reshape(component_shape)
    return components if component_shape == shape else np.add.outer(_ROW_NUMBERS * _ROW_STRIDE, components)


def _decode_labels(result: Any, operands: Sequence[Any]) -> Rearrangement:
    labels = np.asarray(result)
    has_batch_axis = labels.shape[:1] == (BATCH_LENGTH,)
    first_row = labels[0] if has_batch_axis else labels
    expected_rows = _ROW_NUMBERS if has_batch_axis else 0
    rows = labels.T >> _ROW_SHIFT
    if np.count_nonzero(rows[rows != expected_rows]) or BATCH_LENGTH in first_row.shape:
        raise TraceError("it mixes one fragment with another; work along the last axis")
    indices = [label % _ROW_STRIDE for label in first_row.ravel().tolist()]
    is_view = len(operands) == 1 and np.may_share_memory(labels, operands[0])
    return Rearrangement(labels.shape, indices, is_view, not is_view or labels.flags.writeable)
