"""Caches kernels, and retraces when a stage needs a parameter as a Python number."""

import os
from collections.abc import Callable
from functools import lru_cache, wraps
from threading import RLock
from typing import Any

import numpy as np

from ndotl.ir import TraceError
from ndotl.ir.callables import trace_invocations
from ndotl.ir.symbol import ConcretizationError
from ndotl.ir.uniforms import UniformBlock, specialize_parameters
from ndotl.stages.calls import StageError

_compile_lock = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_compile_lock.acquire, after_in_parent=_compile_lock.release, after_in_child=_compile_lock.release
    )


def memoize_kernel[Result](build: Callable[..., Result]) -> Callable[..., Result]:
    """Memoises a function from structures to a kernel."""
    cached = lru_cache(maxsize=128)(np.errstate(all="ignore")(build))

    def get_kernel(*structures: Any) -> Result:
        with _compile_lock, trace_invocations():
            return cached(*structures)

    return get_kernel


def select_trace_scope(backend_scope: object, *blocks: UniformBlock) -> object:
    """The part of a `memoize_kernel` key that limits which backends share its trace.

    External code may read globals, closures, attributes or files, and only running it again reveals a change. So each
    backend traces it anew, and compiles only if the graph differs. All backends share the traces of bundled code.
    """
    return backend_scope if any(block.has_external_code for block in blocks) else None


def retrace_on_concretization[**Parameters, Result](bind: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """For a function that flattens objects and traces them. Any failure inside a stage becomes `TraceError`."""

    @wraps(bind)
    def retry(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        while True:
            try:
                return bind(*args, **kwargs)
            except (StageError, TraceError) as error:
                cause: BaseException | None = error
                while cause is not None and not isinstance(cause, ConcretizationError):
                    cause = cause.__cause__ or cause.__context__
                if cause is None or not specialize_parameters(cause.node):
                    raise TraceError(str(error)) from error

    return retry
