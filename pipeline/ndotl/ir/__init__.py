"""Runs NumPy code on symbols to get its expression graph. This package does not depend on LLVM."""

from typing import Any

from ndotl.ir import numpy_functions as numpy_functions
from ndotl.ir.control_flow import create_input, mark_per_primitive, record_call, take, trace_conditional
from ndotl.ir.loops import trace_loop, while_loop
from ndotl.ir.symbol import BATCH_LENGTH, Symbol, TraceError

# A NumPy array or a symbol that represents one.
type Array = Any

__all__ = [
    "BATCH_LENGTH",
    "Array",
    "Symbol",
    "TraceError",
    "create_input",
    "mark_per_primitive",
    "record_call",
    "take",
    "trace_conditional",
    "trace_loop",
    "while_loop",
]
