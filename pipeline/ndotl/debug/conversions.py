"""Converts a replayed pixel's arrays to Python numbers, and numbers to text."""

import math
from typing import Any

import numpy as np

type Entry = dict[str, Any]  # one object of a probe's report

# A replay shades this many copies of its pixel, so that an array of shape (N,) cannot be mistaken for a vector.
REPLAY_LANES = 5


def get_first_lane(value: Any) -> Any:
    """Drops the batch's other lanes, which are copies of the first or its helper lanes."""
    array = np.asarray(value)
    is_batched = array.ndim > 1 or array.shape in ((REPLAY_LANES,), (3 * REPLAY_LANES,))
    return array[:1] if is_batched else array


def to_float_list(value: Any) -> list[float]:
    """The components of the first lane."""
    return get_first_lane(value).astype(np.float64).ravel().tolist()


def to_scalar(value: Any) -> float:
    return to_float_list(value)[0]


def to_scalar_or_list(value: Any) -> float | list[float]:
    components = to_float_list(value)
    return components[0] if len(components) == 1 else components


def to_strict_json(item: Any) -> Any:
    """A copy with NaN and the infinities as the strings that Python's `float` and JavaScript's `Number` parse."""
    if isinstance(item, dict):
        return {key: to_strict_json(value) for key, value in item.items()}
    if isinstance(item, list):
        return [to_strict_json(value) for value in item]
    if isinstance(item, float) and not math.isfinite(item):
        return "NaN" if math.isnan(item) else "Infinity" if item > 0 else "-Infinity"
    return item


def format_short_number(value: float) -> str:
    """Three significant digits, or six from 1000 up."""
    return f"{value + 0:.3g}" if abs(value) < 1000 else f"{value:.6g}"
