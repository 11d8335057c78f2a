"""Differential tests of every traced ufunc against NumPy, over every dtype pair and edge value.

The cases are derived from the tracer's own tables, so a new ufunc or dtype is tested as soon as it is added. For a
longer run, set NDOTL_TEST_EXAMPLES to the number of Hypothesis examples per ufunc; that also
compiles every Python scalar and unsigned operand. The default run compiles a subset, and checks the others' dtypes.
"""

import os
from itertools import product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ndotl.backends import evaluate_on_backend
from ndotl.ir import BATCH_LENGTH, TraceError, create_input
from ndotl.ir.dtypes import SUPPORTED_DTYPES
from ndotl.ir.symbol import APPROXIMATE_OPS, ELEMENTWISE_OPS, NUMPY_FUNCTIONS

UFUNCS = sorted(
    {
        *(getattr(np, name) for name in ELEMENTWISE_OPS - {"where"}),
        *(each for each in NUMPY_FUNCTIONS if isinstance(each, np.ufunc)),
    }
    - {np.matmul, np.vecdot, np.matvec, np.vecmat},  # not elementwise
    key=lambda ufunc: ufunc.__name__,
)
APPROXIMATE = APPROXIMATE_OPS | {"exp", "log", "tan", "arcsin", "arccos", "arctan", "float_power"}
APPROXIMATE |= {"radians", "deg2rad", "degrees", "rad2deg"}
UNSPECIFIED_ZERO_SIGN = {"minimum", "maximum", "fmin", "fmax"}  # NumPy's own result depends on the processor

FLOAT_EDGES = [
    0.0, -0.0, 1.0, -1.0, 0.1, -0.1, 0.5, -0.5, 1.5, 2.0, -2.0, 2.5, 3.0, -3.0, 5.0, 27.0, 1000.0, 89.0, -89.0, 1e-8,
    -1e-8, 1e-3, 1e-30, 1e-45, 1 - 2**-24, 1e6, 2.0**24, 2.0**31, 1e30, -1e30, 3.4e38, np.inf, -np.inf, np.nan,
]  # fmt: skip
INTEGER_EDGES = [
    0, 1, -1, 2, -2, 3, -3, 7, 31, 32, 33, 63, 64, 1000, 2**24 + 1, 2**31 - 1, -(2**31), 2**31, 2**32 + 1, 2**53 + 1,
    2**63 - 1, -(2**63),
]  # fmt: skip
PYTHON_SCALARS = [True, 3, -2, 2**31, 0.1, 2.0]
EXAMPLE_COUNT = int(os.environ.get("NDOTL_TEST_EXAMPLES", 0))
FLOAT64_SCALES = [1.0, 1.1, 1e35, 1e-35]

# One sample has a value for every dtype: an integer, a float32 and the index of a scale that widens it to float64.
SAMPLES = st.tuples(
    st.sampled_from(INTEGER_EDGES) | st.integers(-(2**63), 2**63 - 1) | st.integers(-100, 100),
    st.sampled_from(FLOAT_EDGES) | st.floats(width=32) | st.floats(-8, 8, width=32),
    st.sampled_from(FLOAT64_SCALES),
)
EDGE_SAMPLES = [(INTEGER_EDGES[i % len(INTEGER_EDGES)], value, 1.0) for i, value in enumerate(FLOAT_EDGES)]


def pack_samples(samples):
    """The int32 and float32 tables that `evaluate_on_backend` accepts."""
    integers = np.array([sample[0] for sample in samples], np.int64)
    return integers[:, None].view(np.int32), np.array([sample[1:] for sample in samples], np.float32)


def unpack_operands(words, floats):
    scale = floats[..., 1:].astype(np.float64)
    operands = [
        (words[..., :1] & 1) == 1,
        words[..., :1],
        (words[..., 1:].astype(np.int64) << 32) | (words[..., :1].astype(np.int64) & 0xFFFFFFFF),
        floats[..., :1],
        floats[..., :1].astype(np.float64) * scale * scale,
        words[..., :1].view(np.uint32),
    ]
    operands.append(operands[2].astype(np.uint64))
    assert tuple(operand.dtype for operand in operands) == SUPPORTED_DTYPES
    return operands


def list_operands(arity, tables):
    left, right = unpack_operands(*tables[:2]), unpack_operands(*tables[2:])
    if arity == 1:
        return [(operand,) for operand in left]
    return [*product(left, right), *product(left, PYTHON_SCALARS), *product(PYTHON_SCALARS, right)]


def describe_operands(operands):
    return ", ".join(str(getattr(operand, "dtype", operand)) for operand in operands)


def is_documented_fallback(function, operands, expected_dtype):
    if expected_dtype not in SUPPORTED_DTYPES:  # such as float16 for np.sqrt of a bool
        return True
    if function is np.power:
        return expected_dtype.kind in "iu" and hasattr(operands[1], "dtype")
    if expected_dtype.kind == "b" and "uint64" in describe_operands(operands):  # compared with a signed integer
        return any(np.asarray(operand).dtype.kind == "i" for operand in operands)
    return function is np.reciprocal and expected_dtype.kind in "iu"


def is_default_case(operands):
    if "uint" in (description := describe_operands(operands)):  # any other pair is a cast and then one of these
        return description in ("uint32", "uint64", "uint32, uint32", "uint64, uint64", "uint32, int32", "uint32, -2")
    if all(hasattr(operand, "dtype") for operand in operands):
        return True
    return description in ("int32, -2", "int32, 2147483648", "int32, 2.0", "float32, 0.1", "3, float32")


def select_cases(function, arity):
    """The indices of the operand tuples that compile. Any other must be invalid in NumPy, or a documented fallback."""
    dtypes = [np.dtype(np.int32), np.dtype(np.float32)] * 2
    symbols = list_operands(arity, [create_input(i, (BATCH_LENGTH, 2), dtype) for i, dtype in enumerate(dtypes)])
    arrays = list_operands(arity, [np.ones((1, 2), dtype) for dtype in dtypes])
    indices = []
    for index, (symbolic, concrete) in enumerate(zip(symbols, arrays, strict=True)):
        try:
            expected_dtype = function(*concrete).dtype
        except TypeError, OverflowError, ValueError:
            with pytest.raises((TypeError, OverflowError, TraceError)):
                function(*symbolic)
            continue
        try:
            dtype = function(*symbolic).dtype
        except TraceError:
            assert is_documented_fallback(function, concrete, expected_dtype), describe_operands(concrete)
            continue
        is_demotable = all(not hasattr(operand, "dtype") or operand.dtype == bool for operand in concrete)
        assert dtype == expected_dtype or (is_demotable and dtype == np.float32), describe_operands(concrete)
        if EXAMPLE_COUNT or is_default_case(concrete):
            indices.append((index, dtype))
    return indices


def assert_matches_numpy(function, arity, cases, sample_pairs, is_exact, has_signed_zero):
    left, right = zip(*sample_pairs, strict=True)
    tables = *pack_samples(left), *pack_samples(right)
    operands = list_operands(arity, tables)
    for kinds, wide_dtype in ("f", np.float64), ("iub", np.int64):
        if not (group := [(index, dtype) for index, dtype in cases if dtype.kind in kinds]):
            continue

        def compute_columns(*tables, group=group, wide_dtype=wide_dtype):
            operands = list_operands(arity, tables)
            return np.hstack([function(*operands[index]).astype(wide_dtype) for index, _ in group])

        for column, (index, dtype) in zip(evaluate_on_backend(compute_columns, *tables).T, group, strict=True):
            actual, reference = column.astype(dtype), function(*operands[index])[:, 0]
            expected = reference.astype(dtype)
            is_equal = (actual == expected) | ((actual != actual) & (expected != expected))
            if dtype.kind == "f" and (not is_exact or dtype != reference.dtype):
                info = np.finfo(dtype)
                # The error of exp and power grows with the result's exponent. Subnormal results may flush to 0.
                exponent = np.abs(np.nan_to_num(np.log2(np.abs(expected)), posinf=0, neginf=0))
                tolerance = (8 + 2 * exponent) * info.eps * np.abs(expected) + 2 * info.tiny
                is_equal |= np.isfinite(expected) & (np.abs(actual - expected) <= tolerance)
            elif dtype.kind == "f" and has_signed_zero:
                is_equal &= (expected != 0) | (np.signbit(actual) == np.signbit(expected))
            row = np.argmin(is_equal)
            values = [operand[row, 0] if hasattr(operand, "dtype") else operand for operand in operands[index]]
            assert is_equal.all(), f"{values!r}: expected {expected[row]!r}, got {actual[row]!r}"


def run_differential_test(function, arity, is_exact=True, has_signed_zero=True):
    cases = select_cases(function, arity)
    assert cases

    @settings(max_examples=EXAMPLE_COUNT or 2)
    @example(list(product(EDGE_SAMPLES, EDGE_SAMPLES)))
    @given(st.lists(st.tuples(SAMPLES, SAMPLES), min_size=16, max_size=16))
    def check_samples(sample_pairs):
        assert_matches_numpy(function, arity, cases, sample_pairs, is_exact, has_signed_zero)

    check_samples()


@pytest.fixture(autouse=True)
def ignore_floating_point_errors():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda ufunc: ufunc.__name__)
def test_ufunc_matches_numpy(ufunc):
    name = ufunc.__name__
    for index in range(ufunc.nout):
        function = ufunc if ufunc.nout == 1 else lambda *operands, index=index: ufunc(*operands)[index]
        run_differential_test(function, ufunc.nin, name not in APPROXIMATE, name not in UNSPECIFIED_ZERO_SIGN)


def stack_twice(a):
    return np.concatenate([a, a], axis=-1)


def convert_in_range(a, dtype):
    """NumPy leaves the conversion of an out-of-range float to an integer undefined."""
    if a.dtype.kind == "f" and dtype.kind in "iu":
        info = np.iinfo(dtype)
        a = np.where((a >= float(info.min)) & (a < float(info.max + 1)), a, 0)
    return a.astype(dtype)


# The array functions whose result depends on the dtypes. Those that only move elements are in test_tracer.py.
ARRAY_FUNCTIONS = {
    **{
        function.__name__: (1, lambda a, function=function: function(stack_twice(a), axis=-1, keepdims=True))
        for function in (np.sum, np.prod, np.mean, np.min, np.max, np.any, np.all, np.linalg.norm, np.count_nonzero)
    },
    **{f"astype_{dtype}": (1, lambda a, dtype=dtype: convert_in_range(a, dtype)) for dtype in SUPPORTED_DTYPES},
    "cumsum": (1, lambda a: stack_twice(a).cumsum(axis=-1)[..., 1:]),
    "nan_to_num": (1, np.nan_to_num),
    "round": (1, lambda a: np.round(a + 0, 1)),
    "round_to_tens": (1, lambda a: np.round(a % 1000, -1)),
    "vecdot": (1, lambda a: np.vecdot(stack_twice(a), stack_twice(a))[..., None]),
    "matmul": (1, lambda a: stack_twice(a) @ np.ones((2, 1), a.dtype)),
    "where": (2, lambda a, b: np.where(np.not_equal(a, 1), a, b + 0 if b is True else b)),
    "clip": (1, lambda a: np.clip(a, -2, 2.5)),
}


@pytest.mark.parametrize("name", ARRAY_FUNCTIONS)
def test_array_function_matches_numpy(name):
    arity, function = ARRAY_FUNCTIONS[name]
    run_differential_test(function, arity, has_signed_zero=False)
