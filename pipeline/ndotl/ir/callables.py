"""Callable shaders: functions that are compiled apart from their callers, and selected for each lane at run time.

The args of an `invoke` region are the callee's index, the mask of the lanes that call it, then its inputs. Its
attribute is the `Signature`. A lane that calls nothing, as every lane does outside a frame, gets zeros.
"""

from collections.abc import Callable, Sequence
from contextvars import Context, ContextVar
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np

from ndotl.ir.control_flow import build_region, create_input
from ndotl.ir.graph import BOOL, INT, Node, walk_graph
from ndotl.ir.symbol import BATCH_LENGTH, Symbol, broadcast_node

CALL_LANES = 16  # of a compiled call
MAX_SIGNATURES = 16

type Formats = tuple[tuple[int, np.dtype[Any]], ...]  # each array's components and 32-bit type


class Signature(NamedTuple):
    name: str
    slot: int  # its index in a dispatch's directory, from 1; the frame's uniforms are at 0
    inputs: Formats
    outputs: Formats


class CallableShader(NamedTuple):
    """Called as `function(frame uniforms, *uniforms, *inputs)`."""

    function: Callable[..., Sequence[Any]]
    uniforms: tuple[Any, ...] = ()
    native_record: Sequence[int] = ()  # if `function` cannot be traced: its kernel's address, then that kernel's data


class ShaderLibrary(Protocol):
    """A frame's callable shaders."""

    @property
    def frame_uniforms(self) -> Any: ...

    def get_shaders(self, signature: Signature) -> Sequence[CallableShader]:
        """The same object for as long as the shaders are unchanged."""


_library: ContextVar[ShaderLibrary | None] = ContextVar("shader_library", default=None)
get_shader_library, use_shader_library = _library.get, _library.set

_is_tracing, _is_disabled = (ContextVar(name, default=False) for name in ("is_tracing", "is_disabled"))
trace_invocations = partial(_is_tracing.set, True)  # even with constant arguments, since a kernel outlives its scene
disable_invocations = partial(_is_disabled.set, True)


def invoke_shader(signature: Signature, index: Any, mask: Any, *inputs: Any) -> Sequence[Any]:
    """Calls the library's shader `index` of `signature` for the lanes of `mask`."""
    arguments = index, mask, *inputs
    formats = (1, INT), (1, BOOL), *signature.inputs
    if _is_disabled.get():
        return [np.zeros(width, dtype) for width, dtype in signature.outputs]
    if _is_tracing.get() or any(isinstance(value, Symbol) for value in arguments):
        nodes = tuple(broadcast_node(value, *each) for value, each in zip(arguments, formats, strict=True))
        results = [create_input(None, (BATCH_LENGTH, width), dtype) for width, dtype in signature.outputs]
        return build_region("invoke", nodes, results, signature)
    batch_shape = np.broadcast_shapes(*(np.shape(value)[:-1] for value in arguments))
    lane_count = batch_shape[0] if batch_shape else 1
    indices, mask, *arrays = (
        np.broadcast_to(np.asarray(value, dtype), (lane_count, width))
        for value, (width, dtype) in zip(arguments, formats, strict=True)
    )
    outputs = [np.zeros((lane_count, width), dtype) for width, dtype in signature.outputs]
    if library := get_shader_library():
        # A new context keeps the caller's loops, derivatives and debugger events out of the callee.
        Context().run(_call_shaders, library, signature, np.where(mask, indices, -1), arrays, outputs)
    return [output.reshape(*batch_shape, output.shape[1]) for output in outputs]


@np.errstate(all="ignore")
def _call_shaders(
    library: ShaderLibrary, signature: Signature, indices: Any, inputs: Sequence[Any], outputs: Sequence[Any]
) -> None:
    use_shader_library(library)
    shaders = library.get_shaders(signature)
    for index in np.unique(indices[indices >= 0]) if shaders else ():
        lanes, shader = np.flatnonzero(indices == index), shaders[index]
        results = shader.function(library.frame_uniforms, *shader.uniforms, *(array[lanes] for array in inputs))
        for output, result in zip(outputs, results, strict=True):
            output[lanes] = result


def find_signatures(roots: Sequence[Node]) -> frozenset[Signature]:
    """Those that a graph invokes."""
    return frozenset(node.attribute for node in walk_graph(roots) if node.op == "invoke")
