"""Compiled expressions against NumPy itself."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ndotl.backends import evaluate_on_backend
from ndotl.ir import TraceError
from ndotl.ir.symbol import ELEMENTWISE_OPS, NUMPY_FUNCTIONS

EDGE_CASES = np.array([
    0, -0.0, 1, -1, 0.1, 0.5, -0.5, 1.5, 2, -2, 2.5, 3, -3, 32, 1e-6, -1e-6, 1e-30, 1e30, -1e30, np.inf, -np.inf,
    np.nan,
], np.float32)  # fmt: skip
EDGE_CASE_PAIRS = [grid.reshape(-1, 1) for grid in np.meshgrid(EDGE_CASES, EDGE_CASES)]
A, B = np.random.default_rng(0).uniform(-3, 3, (2, 203, 3)).astype(np.float32)
MATRIX = np.arange(9, dtype=np.float32).reshape(3, 3)

UNARY_FUNCTIONS = [
    "absolute", "arccos", "arcsin", "arctan", "cbrt", "ceil", "copy", "cos", "cosh", "deg2rad", "degrees", "exp",
    "exp2", "expm1", "fabs", "floor", "isfinite", "isinf", "isnan", "log", "log10", "log1p", "log2", "logical_not",
    "nan_to_num", "negative", "ones_like", "positive", "rad2deg", "radians", "reciprocal", "rint", "round", "sign",
    "sin", "sinh", "sqrt", "square", "tan", "tanh", "trunc", "zeros_like",
]  # fmt: skip
BINARY_FUNCTIONS = [
    "add", "arctan2", "copysign", "divide", "equal", "float_power", "floor_divide", "fmax", "fmin", "fmod", "greater",
    "greater_equal", "heaviside", "hypot", "less", "less_equal", "logical_and", "logical_or", "logical_xor",
    "maximum", "minimum", "multiply", "not_equal", "power", "remainder", "subtract",
]  # fmt: skip
INTEGER_FUNCTIONS = [
    "add", "bitwise_and", "bitwise_or", "bitwise_xor", "floor_divide", "fmod", "less", "maximum", "minimum",
    "multiply", "remainder", "subtract",
]  # fmt: skip
REDUCTIONS = ["all", "amax", "amin", "any", "max", "mean", "min", "prod", "sum"]
ARRAY_FUNCTION_CASES = {
    "append": lambda a, b: np.append(a, b[:, :1], axis=1),
    "around": lambda a, b: np.around(a, 1),
    "array_split": lambda a, b: np.array_split(a, 2, axis=-1)[0],
    "astype": lambda a, b: np.astype(a, np.int32),
    "copyto": lambda a, b: np.copyto(c := a.copy(), b, where=a > 0) or c,
    "count_nonzero": lambda a, b: np.count_nonzero(a > b, axis=-1, keepdims=True),
    "cumsum": lambda a, b: np.cumsum(a, axis=-1),
    "divmod": lambda a, b: np.hstack(divmod(a, b)),
    "empty_like": lambda a, b: (c := np.empty_like(a, shape=(len(a), 4))).fill(2) or c,
    "isclose": lambda a, b: np.isclose(a, b, rtol=0.25, atol=1),
    "modf": lambda a, b: np.hstack(np.modf(a)),
    "polyval": lambda a, b: np.polyval([2, -1, 0.5], a),
    "ptp": lambda a, b: np.ptp(a, axis=-1, keepdims=True),
    "ravel": lambda a, b: (np.ravel(a[:, :1]) + b[:, 1:2].flatten())[:, None],
    "sinc": lambda a, b: np.sinc(np.round(a, 1)),
    "unstack": lambda a, b: np.stack(np.unstack(a, axis=-1)[::-1], axis=-1),
    "argmax": lambda a, b: np.argmax(a, axis=-1, keepdims=True),
    "argmin": lambda a, b: a.argmin(axis=1)[:, None],
    "choose": lambda a, b: np.choose((a > 0).astype(np.int32), [a, b]),
    "diagonal": lambda a, b: np.diagonal(a[:, None] * b[..., None], axis1=1, axis2=2),
    "einsum": lambda a, b: np.einsum("ni,nj->ni", a, b),
    "matrix_transpose": lambda a, b: np.matrix_transpose(a[:, None] * b[..., None])[:, 0],
    "matvec": lambda a, b: np.matvec(MATRIX, a),
    "put_along_axis": lambda a, b: np.put_along_axis(c := a.copy(), (b[:, :1] > 0).astype(int), 7, 1) or c,
    "take_along_axis": lambda a, b: np.take_along_axis(a, (b > 0).astype(int), axis=1),
    "transpose": lambda a, b: np.transpose(a[:, None] * b[..., None], (0, 2, 1))[:, 1],
    "vecmat": lambda a, b: np.vecmat(a, MATRIX),
    "broadcast_arrays": lambda a, b: np.broadcast_arrays(a[..., :1], b)[0],
    "broadcast_to": lambda a, b: np.broadcast_to(a[..., 1:2], b.shape),
    "clip": lambda a, b: np.clip(a, -1, b) + a.clip(0, None),
    "column_stack": lambda a, b: np.column_stack([a[:, 0], b]),
    "concatenate": lambda a, b: np.concatenate([a[..., ::-1], b[..., [2, 0]]], axis=-1),
    "cross": lambda a, b: np.cross(a, b) + np.cross([0, 1, 0], a),
    "dot": lambda a, b: np.dot(a, MATRIX) + a.dot(MATRIX[1])[:, None],
    "expand_dims": lambda a, b: np.expand_dims(a[..., 0], -1),
    "flip": lambda a, b: np.flip(a, -1),
    "full_like": lambda a, b: np.full_like(a, 2.5),
    "hstack": lambda a, b: np.hstack([a, b]),
    "interp": lambda a, b: np.interp(a, [-2, 0, 0.5, 2], [1, 3, -1, 0]) + np.interp(b, [0, 1], [2, 3], 7, 9),
    "invert": lambda a, b: np.where(~(a > b), ~a.astype(np.int32), 7),
    "left_shift": lambda a, b: a.astype(np.int32) << 3,
    "matmul": lambda a, b: a @ MATRIX.T,
    "moveaxis": lambda a, b: np.moveaxis(np.stack([a, b], axis=1), 1, 2).reshape(len(a), 6),
    "ndim": lambda a, b: a * np.ndim(a),
    "norm": lambda a, b: np.hstack([np.linalg.norm(a, order, -1, keepdims=True) for order in (None, 1, 2, np.inf)]),
    "repeat": lambda a, b: np.repeat(a, 2, axis=-1),
    "reshape": lambda a, b: np.reshape(a[:, :, None] * b[:, None], (-1, 9)),
    "right_shift": lambda a, b: (a * 100).astype(np.int32) >> 2,
    "roll": lambda a, b: np.roll(a, 1, axis=-1),
    "round": lambda a, b: np.round(a, 1),
    "select": lambda a, b: np.select([a > 1, a > b], [a, b], 9),
    "shape": lambda a, b: a + np.ones(np.shape(a)),
    "split": lambda a, b: np.split(a, 3, axis=-1)[1],
    "squeeze": lambda a, b: np.squeeze(a[..., None], -1),
    "stack": lambda a, b: np.stack([a[..., 0], b[..., 2]], axis=-1),
    "swapaxes": lambda a, b: np.swapaxes(a[:, :, None] * b[:, None], -1, -2)[:, 0],
    "take": lambda a, b: np.take(a, [2, 2, 0], axis=-1),
    "tile": lambda a, b: np.tile(a, 2),
    "vecdot": lambda a, b: np.vecdot(a, b)[..., None],
    "where": lambda a, b: np.where(a[..., :1] > 0, b, 0.5),
}


def assert_matches_numpy(function, *arrays, rtol=2e-5, atol=2e-6):
    with np.errstate(all="ignore"):
        expected = function(*arrays)
    np.testing.assert_allclose(evaluate_on_backend(function, *arrays).astype(float), expected.astype(float), rtol, atol)


def test_every_traced_function_has_a_case():
    assert ELEMENTWISE_OPS | {function.__name__ for function in NUMPY_FUNCTIONS} == {
        *UNARY_FUNCTIONS,
        *BINARY_FUNCTIONS,
        *INTEGER_FUNCTIONS,
        *REDUCTIONS,
        *ARRAY_FUNCTION_CASES,
    }


@pytest.mark.parametrize("name", UNARY_FUNCTIONS)
def test_unary_functions(name):
    assert_matches_numpy(getattr(np, name), np.concatenate([A.ravel(), B.ravel() / 3, EDGE_CASES])[:, None])


@pytest.mark.parametrize("name", BINARY_FUNCTIONS)
def test_binary_functions(name):
    a, b = (
        np.concatenate([edge_cases, ordinary.reshape(-1, 1)])
        for edge_cases, ordinary in zip(EDGE_CASE_PAIRS, (A, B), strict=True)
    )
    assert_matches_numpy(lambda a, b: getattr(np, name)(a, b).astype(np.float32), a, b)


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, -1, -2, 0.5, -0.5, 2.4, 32.0])
def test_power_with_constant_exponent(exponent):
    assert_matches_numpy(
        lambda x: np.hstack([x**exponent, abs(x) ** exponent, np.maximum(x, 0) ** exponent]), EDGE_CASES[:, None]
    )


@pytest.mark.parametrize("exponent", [0.01, 1 / 2.4, 0.75, 0.99])
@pytest.mark.parametrize("low, high", [(0.0031308, 1), (0.5, 0.6), (1, 319), (1, 400), (1e-30, 1e-28), (1e36, 3e38)])
def test_root_of_bounded_base(exponent, low, high):
    def compute_root(x):
        return np.minimum(np.maximum(x, low), high) ** exponent

    x = np.concatenate([np.geomspace(low, high, 20_000, dtype=np.float32), EDGE_CASES])[:, None]
    np.testing.assert_allclose(evaluate_on_backend(compute_root, x), compute_root(x.astype(float)), rtol=2e-6)


@pytest.mark.parametrize("exponent", [0.3, 1 / 2.4, 0.8])
@pytest.mark.parametrize("low, high", [(0.0031308, 1), (0.1, 1), (0.5, 2), (1, 319)])
def test_root_does_not_cross_one(exponent, low, high):
    """Otherwise `floor(4 · root)` would be 3, or `sqrt(1 − root)` NaN, where a stage saturates."""
    x = (np.float32(1).view(np.int32) + np.arange(-50, 51, dtype=np.int32)).view(np.float32)[:, None]
    roots = evaluate_on_backend(lambda x: np.minimum(np.maximum(x, low), high) ** exponent, x)
    assert (roots[x <= 1] <= 1).all() and (roots[x >= 1] >= 1).all()


def test_root_of_bounded_uniform():
    def compute_root(base, x):
        return x * np.minimum(np.maximum(base, 0.01), 1) ** 0.75

    for base, expected in (1 / 16, 1 / 8), (5, 1), (np.nan, np.nan):
        actual = evaluate_on_backend(compute_root, np.ones((3, 1)), inputs=[np.float32([base])])
        np.testing.assert_allclose(actual, expected, rtol=1e-6)


def test_where_ignores_the_unselected_operand():
    assert_matches_numpy(
        lambda a, b: np.hstack([np.where(b != 0, a / b, 0), np.where(a > 0, np.sqrt(a), b)]), *EDGE_CASE_PAIRS
    )


@pytest.mark.parametrize("name", INTEGER_FUNCTIONS)
def test_integer_functions_are_exact(name):
    rng = np.random.default_rng(1)
    a, b = (rng.integers(-(2**31), 2**31, (300, 1), np.int32) >> rng.integers(0, 31, (300, 1), np.int32) for _ in "ab")
    assert_matches_numpy(getattr(np, name), a, b, rtol=0, atol=0)


def test_integer_power_returns_integers():
    assert_matches_numpy(lambda a: (a**3 & 1023) + a**2 % 5, (A * 300).astype(np.int32), rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.int32, np.uint32, np.uint64])
def test_integer_hash_matches_numpy_or_raises_trace_error(dtype):
    def compute_hash(x):
        cell = (abs(x) * 40).astype(dtype)
        return ((cell * cell * cell * cell * cell * 97) >> 5).astype(np.float32)

    try:
        assert_matches_numpy(compute_hash, A)
    except TraceError:
        np.testing.assert_array_equal(evaluate_on_backend(compute_hash, A, engine="numpy"), compute_hash(A))


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions(name):
    function = getattr(np, name)
    assert_matches_numpy(
        lambda a: np.hstack([function(a, axis=-1, keepdims=True), function(a > 0, axis=1)[:, None]]), A
    )


@pytest.mark.parametrize("name", REDUCTIONS)
def test_reductions_over_several_axes(name):
    assert_matches_numpy(
        lambda a, b: getattr(np, name)(a[:, None] - b[..., None], axis=(1, -1))[:, None], A, B, atol=1e-5
    )


@pytest.mark.parametrize("ufunc", [np.bitwise_xor, np.add, np.subtract, np.maximum, np.logical_xor])
def test_ufunc_reduce(ufunc):
    words = (A * 7e8).astype(np.int32)
    assert_matches_numpy(lambda a: ufunc.reduce(a, axis=-1, keepdims=True), words, rtol=0, atol=0)


@pytest.mark.parametrize("name", ARRAY_FUNCTION_CASES)
def test_array_functions(name):
    assert_matches_numpy(ARRAY_FUNCTION_CASES[name], A, B, atol=1e-5)


EXACT_OPERATIONS_BY_ARITY = {
    1: [np.negative, np.abs, np.sqrt, np.floor, np.square, lambda x: x[..., ::-1], lambda x: x[..., :1]],
    2: [np.add, np.subtract, np.multiply, np.divide, np.minimum, np.maximum],
    3: [lambda a, b, c: np.where(a < b, b, c), np.clip],
}
expressions = st.recursive(
    st.sampled_from(["a", "b", "a", "b", 0.0, 1.0, -2.5, 0.1]),
    lambda children: st.one_of(
        st.tuples(st.sampled_from(EXACT_OPERATIONS_BY_ARITY[arity]), *[children] * arity)
        for arity in EXACT_OPERATIONS_BY_ARITY
    ),
    max_leaves=12,
)


@settings(max_examples=40)
@given(st.lists(expressions, min_size=3, max_size=3))
def test_random_expressions_match_numpy_exactly(trees):
    def evaluate_tree(tree, a, b):
        if isinstance(tree, tuple):
            return tree[0](*(evaluate_tree(child, a, b) for child in tree[1:]))
        return {"a": a, "b": b}[tree] if isinstance(tree, str) else np.full_like(a, tree)

    a, b = (
        np.vstack([ordinary, np.tile(edge_cases, 3)])
        for ordinary, edge_cases in zip((A, B), EDGE_CASE_PAIRS, strict=True)
    )
    assert_matches_numpy(lambda a, b: np.hstack([evaluate_tree(tree, a, b) for tree in trees]), a, b, rtol=0, atol=0)


@pytest.mark.parametrize(
    "function",
    [
        lambda a: a - a.mean(),
        lambda a: a - np.max(a, axis=0),
        lambda a: np.add.reduce(a) + a,
        lambda a: np.cumsum(a, axis=0),
        lambda a: a.ravel()[:3] + a,
        lambda a: a[::-1],
        lambda a: a - a[0],
        lambda a: np.roll(a, 1),
        lambda a: a + np.arange(len(a))[:, None],
        lambda a: a if (a > 0).any() else -a,
        lambda a: np.asarray(a) * 2,
        lambda a: np.sort(a, axis=-1),
        lambda a: 3 ** abs(a).astype(np.int32),
    ],
)
def test_untraceable_operations_raise_trace_error(function):
    with pytest.raises(TraceError):
        evaluate_on_backend(function, A)


@pytest.mark.parametrize("row_count", [1, 15, 16, 17, 67])
def test_uniforms_with_any_row_count(row_count):
    actual = evaluate_on_backend(lambda gain, tint, a: a * gain + tint, A[:row_count], inputs=(2.0, B[0]))
    np.testing.assert_array_equal(actual, A[:row_count] * 2 + B[0])
