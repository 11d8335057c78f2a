"""Two backends that run the same programs with the same rasterization rules."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl.errors import Error, format_suggestion
from ndotl.ir import Array, take
from ndotl.ir.symbol import check_dtype
lazy from ndotl.backends.cpu.backend import CpuBackend
lazy from ndotl.backends.fallback import FallbackBackend
lazy from ndotl.backends.numpy.backend import NumpyBackend
lazy from ndotl.render_graph.interfaces import Backend

BACKEND_NAMES = "compiled", "numpy"


def create_backend(name: str, threads: int | None = None) -> Backend:
    """The compiled backend falls back to NumPy for stages that cannot be traced."""
    backend = _create_strict_backend(name, threads)
    return FallbackBackend(backend) if name == "compiled" else backend


def check_backend_options(name: str, threads: int | None) -> None:
    if name not in BACKEND_NAMES:
        raise Error(f"no engine '{name}'; {format_suggestion(str(name), BACKEND_NAMES)}")
    if threads is not None and not (isinstance(threads, int) and 1 <= threads <= 256):
        raise Error(f"threads must be an integer from 1 to 256, got {threads!r}")


def _create_strict_backend(name: str, threads: int | None) -> Backend:
    check_backend_options(name, threads)
    return NumpyBackend() if name == "numpy" else CpuBackend(threads)


def evaluate_on_backend(
    function: Callable[..., Array], *arrays: Any, inputs: Sequence[Any] = (), engine: str = "compiled"
) -> NDArray[Any]:
    """`function(*inputs, *arrays)` for arrays of shape (N, components). Raises `TraceError` if it cannot compile."""
    tables = tuple(
        np.ascontiguousarray(array, np.int32 if array.dtype.kind in "iu" else np.float32)
        for array in map(np.asarray, arrays)
    )
    with np.errstate(all="ignore"):
        sample = np.atleast_1d(function(*inputs, *(table[:2] for table in tables)))
    dtype = check_dtype(sample.dtype)
    output = np.empty((len(tables[0]), sample.shape[-1]), np.int32 if dtype == np.bool_ else dtype)
    program = _RowProgram(function, tuple(inputs), tables)
    _create_strict_backend(engine, 1).dispatch_compute([output], program, len(output))
    return output.astype(dtype, copy=False)


@dataclass(frozen=True, eq=False)
class _RowProgram:
    function: Callable[..., Array]
    inputs: tuple[Any, ...]
    tables: tuple[Any, ...]

    def __call__(self, instance: Array, index: Array) -> list[Array]:
        return [self.function(*self.inputs, *(take(table, index) for table in self.tables))]
