"""Symbolic arrays: NumPy code that runs on them builds a graph instead of computing values."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ndotl.ir.dtypes import SUPPORTED_DTYPES, Operand, exceeds_integer_range, resolve_common_dtype, resolve_loop_dtypes
from ndotl.ir.graph import BOOL, FLOAT, INT, Node, intern_node
from ndotl.ir.graph import TraceError as TraceError
from ndotl.ir.shapes import BATCH_LENGTH as BATCH_LENGTH
from ndotl.ir.shapes import Rearrangement, broadcast_shapes, plan_broadcast, plan_indexing, plan_rearrangement
from ndotl.ir.shapes import get_component_shape as get_component_shape
lazy from ndotl.ir.indexing import trace_getitem, trace_setitem
lazy from ndotl.ir.linear_algebra import TransposedBatch
lazy from ndotl.ir.reductions import reduce_axes

_COMPARISONS = {"less", "less_equal", "greater", "greater_equal", "equal", "not_equal"}
_LOGIC = {"bitwise_and", "bitwise_or", "bitwise_xor", "invert", "left_shift", "right_shift"}
_ARITHMETIC = {"add", "subtract", "multiply", "negative", "absolute", "minimum", "maximum"}
_DIVISION = {"divide", "floor_divide", "remainder", "fmod"}
_ROUNDING = {"floor", "ceil", "rint", "trunc"}
# These may differ from NumPy's results in the last bits. All other operations are exact.
APPROXIMATE_OPS = {
    "power", "cbrt", "hypot", "exp2", "expm1", "log2", "log10", "log1p", "sin", "cos", "arctan2",
    "sinh", "cosh", "tanh",
}  # fmt: skip
ELEMENTWISE_OPS = (
    _COMPARISONS | _LOGIC | _ARITHMETIC | _DIVISION | _ROUNDING | APPROXIMATE_OPS | {"sqrt", "copysign", "where"}
)
_BOOLEAN_OPS = {"add": "bitwise_or", "maximum": "bitwise_or", "multiply": "bitwise_and", "minimum": "bitwise_and"}

# NumPy's other functions and ufuncs, defined in terms of ELEMENTWISE_OPS by `ndotl.ir.numpy_functions`.
NUMPY_FUNCTIONS: dict[Any, Callable[..., Any]] = {}

CONSTANT_ASSIGNMENT = "it assigns into a constant array; create that with np.zeros_like or np.full_like"


class ConcretizationError(TraceError):
    """Code used a symbol as a Python value, which works only for a parameter that is then made a constant."""

    def __init__(self, node: Node) -> None:
        super().__init__(
            "it uses an array as a Python value, as `if` and `math` do; use np.where and NumPy's functions"
        )
        self.node = node


def _make_method(function: Any) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: function(self, *args, **kwargs)


def _make_in_place(ufunc: np.ufunc) -> Callable[..., Any]:
    def update(self: Symbol, other: Any) -> Any:
        # A symbol of shape () represents a Python number, which `+=` replaces.
        return assign_result(self, ufunc(self, other)) if self.shape else ufunc(self, other)

    return update


def assign_result(target: Any, result: Symbol, mask: Any = None) -> Symbol:
    """Stores `result` as `out=target, where=mask` does."""
    if not isinstance(target, Symbol):
        raise TraceError(CONSTANT_ASSIGNMENT)
    if not np.can_cast(result.dtype, target.dtype, "same_kind"):
        raise TypeError(f"cannot cast a {result.dtype} result to {target.dtype} in place")
    target[...] = result if mask is None else np.where(mask, result.astype(target.dtype), target)
    return target


class _View(NamedTuple):
    """Symbols alias wherever arrays would, so that an assignment to a view updates its base, and conversely.

    A view whose dtype is not its base's reinterprets the bits.
    """

    base: Symbol
    indices: Sequence[int]
    base_node: Node


class Symbol(NDArrayOperatorsMixin):
    """A node with an array shape. The first axis is the fragment axis if its length is `BATCH_LENGTH`."""

    __slots__ = ("_node", "_view", "shape", "writeable")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, node: Node, shape: tuple[int, ...], writeable: bool = True) -> None:
        self._node, self.shape, self.writeable = node, shape, writeable
        self._view: _View | None = None

    @property
    def node(self) -> Node:
        if (view := self._view) and view.base._node is not view.base_node:  # the base was assigned to
            self._node = _bitcast_node(build_swizzle([(view.base._node, index) for index in view.indices]), self.dtype)
            self._view = view._replace(base_node=view.base._node)
        return self._node

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._node.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def T(self) -> Any:
        return TransposedBatch(self) if self.ndim == 2 and len(self) == BATCH_LENGTH else np.transpose(self)

    @property
    def mT(self) -> Any:
        return np.swapaxes(self, -1, -2)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(operand, TransposedBatch) for operand in inputs):
            return NotImplemented
        if method == "__call__" and options.keys() <= {"out", "where"} and isinstance(options.get("out"), tuple):
            return assign_result(options["out"][0], ufunc(*inputs), options.get("where"))
        if method == "reduce" and options.keys() <= {"axis", "keepdims"}:
            return reduce_axes(ufunc, inputs[0], options.get("axis", 0), keepdims=options.get("keepdims", False))
        if method != "__call__" or options:
            raise TraceError(f"np.{ufunc.__name__} is called with `{next(iter(options), method)}`")
        if ufunc not in NUMPY_FUNCTIONS and ufunc.__name__ not in ELEMENTWISE_OPS:
            raise TraceError(f"{ufunc.__name__} has no compiled form")
        operands = _convert_ufunc_inputs(ufunc, inputs)
        if ufunc not in NUMPY_FUNCTIONS:
            return apply_elementwise(ufunc.__name__, *operands)
        result = NUMPY_FUNCTIONS[ufunc](*operands)
        return result.copy() if ufunc.nout == 1 else result

    def __pow__(self, exponent: Any) -> Any:
        # ndarray has this shortcut too, and for booleans it changes the result's dtype.
        return np.square(self) if type(exponent) is int and exponent == 2 else np.power(self, exponent)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function not in NUMPY_FUNCTIONS:
            raise TraceError(f"np.{function.__name__} has no compiled form")
        target = kwargs.pop("out", None)
        result = NUMPY_FUNCTIONS[function](*args, **kwargs)
        return result if target is None else assign_result(target, result)

    def __getitem__(self, key: Any) -> Any:
        if parts := _split_symbolic_key(key):
            return trace_getitem(self, parts)
        return _apply_rearrangement(plan_indexing(self.shape, key), [self])

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self.writeable:
            raise TraceError("it writes into a read-only array")
        if parts := _split_symbolic_key(key):
            return trace_setitem(self, parts, value)
        indices = Symbol(build_constant(self._base_indices, INT), self.shape)[key]
        if indices.shape[:1] != self.shape[:1] and self.shape[:1] == (BATCH_LENGTH,):
            raise TraceError("it writes into some fragments and not others; use np.where")
        source = convert_operand(value, self.dtype)
        base = self._view.base if self._view else self
        new = _bitcast_node(_broadcast_symbol(source, indices.shape).node, base.dtype)
        assigned = {index: (new, i) for i, index in enumerate(get_constant_values(indices.node).tolist())}
        base._node = build_swizzle([assigned.get(index, (base._node, index)) for index in range(base._node.width)])

    @property
    def _base_indices(self) -> Sequence[int]:
        """The indices of its components in its base array."""
        return self._view.indices if self._view else range(self._node.width)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Any:
        return (self[index] for index in range(len(self)))

    def __getattr__(self, name: str) -> NoReturn:
        if not name.startswith("_") and hasattr(np.ndarray, name):
            raise TraceError(f"`.{name}` has no compiled form")
        raise AttributeError(f"an array has no attribute '{name}'")

    def _require_concrete_value(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ConcretizationError(self.node)

    __bool__ = __float__ = __int__ = __index__ = __round__ = __array__ = __format__ = _require_concrete_value

    __iadd__, __isub__, __imul__, __itruediv__ = map(_make_in_place, (np.add, np.subtract, np.multiply, np.divide))
    __ipow__, __imod__, __iand__, __ior__ = map(_make_in_place, (np.power, np.remainder, np.bitwise_and, np.bitwise_or))
    __ifloordiv__, __ixor__ = map(_make_in_place, (np.floor_divide, np.bitwise_xor))
    __ilshift__, __irshift__ = map(_make_in_place, (np.left_shift, np.right_shift))

    def astype(self, dtype: Any, copy: bool = True) -> Symbol:
        dtype = check_dtype(dtype)
        if dtype == self.dtype and not copy:
            return self
        return Symbol(cast_node(self.node, dtype), self.shape)

    def view(self, dtype: Any) -> Symbol:
        if (dtype := check_dtype(dtype)).itemsize != self.dtype.itemsize:
            raise TraceError(f"`.view` needs dtypes of one size, got {self.dtype} and {dtype}")
        result = Symbol(_bitcast_node(self.node, dtype), self.shape, self.writeable)
        result._alias_components(self, range(self.node.width))
        return result

    def _alias_components(self, source: Symbol, indices: Iterable[int]) -> None:
        """Makes this symbol a view of the components of `source` at `indices`."""
        base = source._view.base if source._view else source
        self._view = _View(base, [source._base_indices[index] for index in indices], base._node)

    def copy(self) -> Symbol:
        return Symbol(self.node, self.shape)

    def fill(self, value: Any) -> None:
        self[...] = value

    def ravel(self) -> Any:
        return trace_rearrangement(np.ravel, [self])

    def flatten(self) -> Any:
        return self.ravel().copy()

    def reshape(self, *shape: Any) -> Any:
        return trace_rearrangement(lambda array: array.reshape(*shape), [self])

    def transpose(self, *axes: Any) -> Any:
        return trace_rearrangement(lambda array: array.transpose(*axes), [self])

    argmin, argmax, take, swapaxes = map(_make_method, (np.argmin, np.argmax, np.take, np.swapaxes))
    repeat, cumsum = map(_make_method, (np.repeat, np.cumsum))
    sum, prod, mean, min, max = map(_make_method, (np.sum, np.prod, np.mean, np.min, np.max))
    any, all, clip, dot, round, squeeze = map(_make_method, (np.any, np.all, np.clip, np.dot, np.round, np.squeeze))


def _split_symbolic_key(key: Any) -> tuple[Any, ...]:
    """The parts of an indexing key, or none if no part is a symbol."""
    parts = key if isinstance(key, tuple) else (key,)
    return parts if any(isinstance(part, Symbol) for part in parts) else ()


def check_dtype(dtype: Any) -> np.dtype[Any]:
    """Returns `dtype` if a node can have it, and raises `TraceError` otherwise."""
    if (resolved := np.dtype(dtype)) not in SUPPORTED_DTYPES:
        supported = ", ".join(map(str, SUPPORTED_DTYPES))
        raise TraceError(f"dtype {resolved} cannot be traced; convert to one of {supported}")
    return resolved


def build_constant(values: Any, dtype: np.dtype[Any]) -> Node:
    array = np.asarray(values).astype(dtype)
    return intern_node("constant", (), array.size, dtype, array.tobytes())


def get_constant_values(source: Node) -> Any:
    """A constant node's components."""
    return np.frombuffer(source.attribute, source.dtype)


def convert_to_symbol(value: Any) -> Symbol:
    """Any operand as a symbol."""
    operand = _normalize_operand(value)
    return operand if isinstance(operand, Symbol) else convert_operand(operand, resolve_common_dtype([operand]))


def convert_operand(value: Any, dtype: Any) -> Symbol:
    """Any operand as a symbol of `dtype`. A constant is rounded once, and an out-of-range Python int raises."""
    operand = _normalize_operand(value)
    if isinstance(operand, Symbol):
        return operand if operand.dtype is dtype else operand.astype(dtype, copy=False)
    row = array = np.asarray(operand, check_dtype(dtype))
    if array.shape[:1] == (BATCH_LENGTH,):
        row = array[0]
        if not np.array_equal(array, np.broadcast_to(row, array.shape), equal_nan=True):
            raise TraceError("it makes an array that differs from fragment to fragment")
    return Symbol(build_constant(row, array.dtype), array.shape)


def promote_operands(*values: Any) -> list[Symbol]:
    """The operands as symbols of their common dtype."""
    operands = [_normalize_operand(value) for value in values]
    dtype = resolve_common_dtype(_unwrap_symbols(operands))
    return [convert_operand(operand, dtype) for operand in operands]


def _normalize_operand(value: Any) -> Any:
    """A symbol, an array, or a Python int or float, which is weakly typed."""
    if isinstance(value, Symbol) or type(value) in (int, float):
        return value
    if isinstance(value, list | tuple) and any(isinstance(operand, Symbol) for operand in value):
        return trace_rearrangement(lambda *items: np.stack(items), value)
    if isinstance(value, np.ma.MaskedArray | np.matrix):
        raise TraceError(f"{type(value).__name__} operands cannot be traced; use a plain ndarray")
    if (array := np.asarray(value)).dtype.kind not in "fiub":
        raise TraceError(f"dtype {array.dtype} cannot be traced")
    return array


def _unwrap_symbols(operands: Sequence[Any]) -> list[Operand]:
    return [operand.node if isinstance(operand, Symbol) else operand for operand in operands]


def _convert_ufunc_inputs(ufunc: np.ufunc, inputs: Sequence[Any]) -> list[Symbol]:
    operands = [_normalize_operand(value) for value in inputs]
    dtypes = resolve_loop_dtypes(ufunc, _unwrap_symbols(operands))
    if len(set(dtypes)) > 1:
        raise TraceError(f"np.{ufunc.__name__} mixes {dtypes[0]} with {dtypes[1]}; convert one with .astype")
    if ufunc.__name__ in _COMPARISONS and any(exceeds_integer_range(operand, dtypes[0]) for operand in operands):
        # NumPy compares with a Python int of any magnitude, which then orders as an infinity does.
        operands = [operand * np.inf if type(operand) is int else operand for operand in operands]
        dtypes = [FLOAT, FLOAT]
    if ufunc is np.float_power:  # float64 is its purpose, so it is never demoted
        dtypes = [np.dtype(np.float64)] * 2
    return [convert_operand(operand, dtype) for operand, dtype in zip(operands, dtypes, strict=True)]


def broadcast_node(value: Any, width: int, dtype: Any) -> Node:
    """Any operand as a node of this width and type."""
    return _broadcast_symbol(convert_operand(value, dtype), (BATCH_LENGTH, width)).node


def _broadcast_symbol(source: Symbol, shape: tuple[int, ...]) -> Symbol:
    if source.shape == shape:
        return source
    return _apply_rearrangement(plan_broadcast(source.shape, shape), [source])


def _bitcast_node(source: Node, dtype: np.dtype[Any]) -> Node:
    if source.op == "bitcast":
        source = source.args[0]
    return source if source.dtype == dtype else intern_node("bitcast", (source,), source.width, dtype)


def cast_node(source: Node, dtype: np.dtype[Any]) -> Node:
    if source.dtype == dtype:
        return source
    if source.op == "constant":
        return build_constant(get_constant_values(source), dtype)
    return intern_node("cast", (source,), source.width, dtype)


def apply_elementwise(op: str, *symbols: Symbol) -> Symbol:
    """Applies `op` with broadcasting. The operands have one dtype, except for the condition of `where`."""
    dtype = symbols[-1].dtype
    if (op in _ROUNDING and dtype.kind != "f") or (op == "absolute" and dtype.kind in "bu"):
        return symbols[0].copy()
    shape, width = broadcast_shapes(*[operand.shape for operand in symbols])
    nodes = [(operand if operand.node.width == 1 else _broadcast_symbol(operand, shape)).node for operand in symbols]
    if dtype == BOOL:
        op = _BOOLEAN_OPS.get(op, op)
        if op in _COMPARISONS - {"equal", "not_equal"}:  # neither LLVM's signed i1 nor a shader's bool orders as 0 < 1
            nodes = [cast_node(operand, INT) for operand in nodes]
    return Symbol(intern_node(op, tuple(nodes), width, BOOL if op in _COMPARISONS else dtype), shape)


def trace_rearrangement(function: Callable[..., Any], operands: Sequence[Any]) -> Any:
    """Traces a function that only permutes or copies the elements of `operands`."""
    symbols = promote_operands(*operands)
    plan = plan_rearrangement(function, [symbol.shape for symbol in symbols])
    if isinstance(plan, Rearrangement):
        return _apply_rearrangement(plan, symbols)
    return type(plan)(_apply_rearrangement(part, symbols) for part in plan)


def _apply_rearrangement(plan: Rearrangement, symbols: Sequence[Symbol]) -> Symbol:
    sources = [(node, index) for node in (symbol.node for symbol in symbols) for index in range(node.width)]
    result = Symbol(build_swizzle([sources[index] for index in plan.indices]), plan.shape)
    if plan.is_view:
        result._alias_components(symbols[0], plan.indices)
        result.writeable = symbols[0].writeable and plan.is_writeable
    return result


def build_swizzle(components: Sequence[tuple[Node, int]]) -> Node:
    """A vector of components of other nodes."""
    if not components:
        raise TraceError("it makes an empty array")
    components = [
        (source.args[source.attribute[index][0]], source.attribute[index][1])
        if source.op == "swizzle"
        else (source, index)
        for source, index in components
    ]
    args = tuple(dict.fromkeys(source for source, _ in components))
    if all(source.op == "constant" for source in args):
        return build_constant([get_constant_values(source)[index] for source, index in components], args[0].dtype)
    if len(args) == 1 and [index for _, index in components] == list(range(args[0].width)):
        return args[0]
    selection = tuple((args.index(source), index) for source, index in components)
    return intern_node("swizzle", args, len(components), args[0].dtype, selection)
