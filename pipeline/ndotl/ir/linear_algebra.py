"""Matrix and vector products of symbols, as sums of elementwise products."""

import operator
from collections import Counter
from collections.abc import Iterator
from functools import reduce
from string import ascii_letters
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ndotl.ir.reductions import split_axis
from ndotl.ir.symbol import Symbol, TraceError, promote_operands, trace_rearrangement


class TransposedBatch(NDArrayOperatorsMixin):
    """`v.T` for `v` of shape (N, components). It supports `(matrix @ v.T).T` and `x, y, z = v.T`."""

    def __init__(self, source: Symbol) -> None:
        self.T = source

    def __getitem__(self, key: Any) -> Any:
        return self.T[:, key].T

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(self.T.shape[1]))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc is not np.matmul or options or inputs[0] is self:
            self.__array__()
        return matmul(self.T, np.transpose(inputs[0])).T

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TraceError("it moves the fragment axis; work along the last axis")


def cross(a: Any, b: Any, *, axis: int = -1) -> Any:
    a, b = promote_operands(a, b)
    if axis not in (-1, max(a.ndim, b.ndim) - 1) or a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        raise TraceError(f"np.cross needs 3 components along the last axis, got shapes {a.shape} and {b.shape}")
    return a[..., [1, 2, 0]] * b[..., [2, 0, 1]] - a[..., [2, 0, 1]] * b[..., [1, 2, 0]]


def contract_axis(a: Any, b: Any, axis: int = -1) -> Any:
    if a.shape[axis] != b.shape[axis]:
        raise ValueError(f"cannot contract an axis of length {a.shape[axis]} with one of length {b.shape[axis]}")
    return _sum_axis(a * b, axis)


def matvec(matrix: Any, vector: Any) -> Any:
    return contract_axis(matrix, vector[..., None, :])


def vecmat(vector: Any, matrix: Any) -> Any:
    return contract_axis(vector[..., None], matrix, -2)


def matmul(a: Any, b: Any) -> Any:
    a, b = promote_operands(a, b)
    if b.ndim == 1:
        return contract_axis(a, b)
    return vecmat(a, b if a.ndim == 1 or b.ndim == 2 else b[..., None, :, :])


def dot(a: Any, b: Any) -> Any:
    if np.ndim(b) > 2:
        raise TraceError("np.dot with a stack of matrices forms an outer product; use `@` or np.einsum")
    return matmul(a, b) if np.ndim(a) and np.ndim(b) else np.multiply(a, b)


def einsum(subscripts: Any, *operands: Any, optimize: Any = False) -> Any:
    if not isinstance(subscripts, str):
        raise TraceError("np.einsum needs its subscripts as a string")
    symbols = promote_operands(*operands)
    terms, output = _parse_subscripts(subscripts, [symbol.ndim for symbol in symbols])
    summed = sorted(set("".join(terms)).difference(output))
    letters = [*output, *summed]

    def align_axes(term: str, symbol: Symbol) -> Any:
        present = "".join(letter for letter in letters if letter in term)
        expansion = tuple(slice(None) if letter in term else None for letter in letters)
        return trace_rearrangement(lambda array: np.einsum(f"{term}->{present}", array)[expansion], [symbol])

    product = reduce(operator.mul, map(align_axes, terms, symbols, strict=True))
    for _ in summed:
        product = _sum_axis(product, -1)
    return product


def _parse_subscripts(subscripts: str, ndims: list[int]) -> tuple[list[str], str]:
    """The operands' terms and the output's, with each ellipsis expanded to unused letters."""
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    counts = [ndim - len(term) + 3 if "..." in term else 0 for term, ndim in zip(terms, ndims, strict=True)]
    broadcast = "".join(letter for letter in ascii_letters if letter not in subscripts)[: max(counts)]
    if not arrow:
        output = "..." + "".join(sorted(key for key, uses in Counter(inputs).items() if uses == 1 and key.isalpha()))
    terms = [
        term.replace("...", broadcast[len(broadcast) - count :]) for term, count in zip(terms, counts, strict=True)
    ]
    output = output.replace("...", broadcast)
    if not set(broadcast) <= set(output) <= set("".join(terms)):
        raise ValueError(f"np.einsum: the output of '{subscripts}' does not match its inputs")
    return terms, output


def _sum_axis(a: Any, axis: int) -> Any:
    """Unlike `np.sum`, it keeps the dtype."""
    return reduce(operator.add, split_axis(a, axis))
