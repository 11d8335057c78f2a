"""Vectorized operations on groups of rows and on ragged arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def group_rows(*columns: Array) -> tuple[Array, Array]:
    """Deduplicates the rows of integer `columns`. Returns each group's first row index, and each row's group index."""
    # Sorting a hash is many times faster than np.unique(axis=0). A collision can split a group, but never merges two.
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ column.astype(np.uint64)) * _HASH_MULTIPLIER
    order = hashes.argsort()
    is_group_start = np.arange(len(hashes)) == 0
    for column in columns:
        ordered = column[order]
        is_group_start[1:] |= ordered[1:] != ordered[:-1]
    # Groups are numbered in order of first appearance, which keeps neighbours close in memory.
    first_rows = np.minimum.reduceat(order, is_group_start.nonzero()[0])
    is_first = np.zeros(len(hashes), bool)
    is_first[first_rows] = True
    groups = np.empty(len(hashes), np.intp)
    groups[order] = (is_first.cumsum() - 1)[first_rows][is_group_start.cumsum() - 1]
    return is_first.nonzero()[0], groups


def run_starts(lengths: Array) -> Array:
    """Returns the start offsets of consecutive segments of `lengths`: the exclusive prefix sum."""
    return lengths.cumsum() - lengths


def ranges(starts: Array | int, lengths: Array) -> Array:
    """Returns `arange(start, start + length)` for each pair, concatenated."""
    return (starts - run_starts(lengths)).repeat(lengths) + np.arange(lengths.sum())


def sum_by_group(groups: Array, components: Iterable[Array], group_count: int) -> Array:
    """Sums (k, N) `components` into (k, `group_count`) by the indices `groups`."""
    return np.array([np.bincount(groups, component, group_count) for component in components], np.float32)
