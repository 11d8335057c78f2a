"""Masks, dynamic indices, bit casts and matrix products: compiled results against NumPy's."""

import numpy as np
import pytest

from ndotl.backends import evaluate_on_backend
from ndotl.ir import TraceError

A, B = np.random.default_rng(0).uniform(-3, 3, (2, 203, 3)).astype(np.float32)
MATRIX = np.array([[1, 2, 0], [-1, 0.5, 3], [4, 0, -2]], np.float32)
PALETTE = np.arange(15, dtype=np.float32).reshape(5, 3)


def compute_index(a, length=3):
    """From -length to length - 1."""
    return np.floor(a * (length / 3)).astype(np.int32)


def build_matrix(a, b):
    return np.stack([a, b, a * b], axis=1)


def assign_elements(a, b):
    result = a.copy()
    result[a < 0] = 0
    result[b > 1] *= 2
    result[a > b] = np.sqrt(abs(b[a > b])) + result[a > b]
    return result


def assign_rows(a, b):
    result, mask = np.zeros_like(a), a[:, 0] > 0
    result[mask] = b[mask] / np.linalg.norm(b[mask], axis=-1, keepdims=True)
    result[~mask] = [1, 2, 3]
    result[b[:, 1] > 0, 0] = 7
    result[mask, 1:] += a[mask][:, :2]
    return result


def assign_column(a, b):
    result = a[:, :1].copy()
    result[result > 1] = b[:, :1][result > 1]
    return result


def assign_nested(a, b):
    result, mask = a.copy(), a[:, 0] > 0
    selected = result[mask]
    selected[selected[:, 1] > 0] *= -1
    result[mask] = selected
    return result


def assign_through_view(a, b):
    result = a.copy()
    result[:, 1:][b[:, 1:] > 0] = 5
    return result


def assign_at_index(a, b):
    result = a.copy()
    np.put_along_axis(result, compute_index(b[:, :2]), a[:, :2] * 10, axis=1)
    result[np.arange(len(a)), compute_index(b[:, 2])] = -9
    return result


def hash_pcg(a, b):
    state = a.view(np.uint32) * 747796405 + 2891336453
    word = ((state >> ((state >> 28) + 4)) ^ state) * 277803737
    return ((((word >> 22) ^ word) >> 9) | 0x3F800000).view(np.float32) - 1


def unpack_transpose(a, b):
    x, y, z = a.T
    return np.stack([z, x * y, b.T[1]], axis=-1)


EXACT = {
    function.__name__: function
    for function in (
        assign_elements, assign_rows, assign_column, assign_nested, assign_through_view, assign_at_index, hash_pcg,
        unpack_transpose,
    )
} | {
    "ufunc_out": lambda a, b: np.divide(a, b, out=np.zeros_like(a), where=b > 0),
    "component": lambda a, b: a[np.arange(len(a)), compute_index(b[:, 0])][:, None],
    "matrix_row": lambda a, b: build_matrix(a, b)[np.arange(len(a)), compute_index(b[:, 0])],
    "take_along_axis": lambda a, b: np.take_along_axis(a, compute_index(b[:, :2]), axis=-1),
    "take_along_constant": lambda a, b: np.take_along_axis(MATRIX[:1], compute_index(b), axis=1),
    "argmax": lambda a, b: np.take_along_axis(b, np.round(a).argmax(axis=-1, keepdims=True), axis=-1),
    "argmin_nan": lambda a, b: np.argmin(np.where(b > 1, np.nan, np.round(a)), axis=1)[:, None],
    "choose": lambda a, b: np.choose(compute_index(b[:, :1]) % 3, [a, b, MATRIX[0]]),
    "choose_clip": lambda a, b: np.choose(compute_index(b), [a, b], mode="clip"),
    "view_64_bits": lambda a, b: a.astype(np.float64).view(np.uint64) >> 11,
    "wide_constant": lambda a, b: a[:, :1] * np.arange(67, dtype=np.float32),
}  # fmt: skip

PRODUCTS = {
    "matrix_matrix": lambda a, b: (build_matrix(a, b) @ build_matrix(b, a).mT).reshape(len(a), 9),
    "constant_matrix": lambda a, b: (MATRIX @ build_matrix(a, b))[:, 1],
    "matrix_constant": lambda a, b: (build_matrix(a, b) @ MATRIX)[:, 2] + build_matrix(a, b) @ MATRIX[0],
    "row_vector": lambda a, b: (a[:, None] @ build_matrix(a, b))[:, 0] + MATRIX[1] @ build_matrix(a, b),
    "column_vector": lambda a, b: (build_matrix(a, b) @ b[..., None])[..., 0],
    "transposed": lambda a, b: (MATRIX @ a.T).T + (MATRIX[0] @ b.T)[:, None],
    "matvec": lambda a, b: np.matvec(build_matrix(a, b), a) + np.matvec(MATRIX, b),
    "vecmat": lambda a, b: np.vecmat(a, build_matrix(a, b)),
    "einsum_dot": lambda a, b: np.einsum("ij,ij->i", a, b)[:, None] + np.einsum("...i,...i", a, b)[:, None],
    "einsum_matrix": lambda a, b: (
        np.einsum("ij,...j->...i", MATRIX, a) + np.einsum("nji,nj->ni", build_matrix(a, b), b)
    ),
    "einsum_outer": lambda a, b: np.einsum("ni,nj->nji", a, b).reshape(len(a), 9),
    "einsum_quadratic": lambda a, b: np.einsum("ni, ij, nj -> n", a, MATRIX, b)[:, None],
    "einsum_trace": lambda a, b: np.einsum("...ii", build_matrix(a, b))[:, None],
    "einsum_implicit": lambda a, b: np.einsum("aj,bj", a, MATRIX),
}


@pytest.mark.parametrize("name", EXACT)
def test_result_equals_numpy(name):
    np.testing.assert_array_equal(evaluate_on_backend(EXACT[name], A, B), EXACT[name](A, B))


@pytest.mark.parametrize("name", PRODUCTS)
def test_product_matches_numpy(name):
    expected = PRODUCTS[name](A.astype(np.float64), B.astype(np.float64))
    np.testing.assert_allclose(evaluate_on_backend(PRODUCTS[name], A, B), expected, rtol=1e-5, atol=2e-5)


@pytest.mark.parametrize(
    "function",
    [
        lambda palette, a: palette[compute_index(a[:, 0], 5)],
        lambda palette, a: palette[compute_index(a, 5), 1],
        lambda palette, a: palette[..., 2][compute_index(a, 5)],
        lambda palette, a: np.take(palette, compute_index(a[:, 0], 9), axis=0, mode="wrap"),
        lambda palette, a: np.take(palette, compute_index(a, 30), mode="clip"),
    ],
)
def test_uniform_array_is_indexed_per_fragment(function):
    actual = evaluate_on_backend(lambda flat, a: function(flat.reshape(5, 3), a), A, inputs=[PALETTE.ravel()])
    np.testing.assert_array_equal(actual, function(PALETTE, A))


def assign_under_other_mask(a):
    result = a.copy()
    result[a[:, 0] > 0] = a[a[:, 1] > 0]
    return result


def assign_flattened_sum(a):
    result = a.copy()
    result[a > 0] = a[a > 0] / a[a > 0].sum(axis=-1, keepdims=True)
    return result


@pytest.mark.parametrize(
    "function",
    [
        assign_under_other_mask,
        assign_flattened_sum,
        lambda a: a[a[:, 0] > -9],
        lambda a: a[compute_index(a[:, 0]) % 2],
        lambda a: a + np.einsum("ij->j", a),
        lambda a: a @ (a.T @ a),
        lambda a: a.view(np.uint8).astype(np.float32),
    ],
)
def test_result_that_depends_on_other_fragments_is_not_compiled(function):
    with pytest.raises(TraceError):
        evaluate_on_backend(function, abs(A))
