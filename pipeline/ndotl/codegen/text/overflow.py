"""Shaders have 32-bit integers only, so a stage whose 64-bit arithmetic needs more is refused."""

from collections.abc import Sequence

from ndotl.ir import TraceError
from ndotl.ir.graph import LONG, ULONG, Node
from ndotl.ir.value_range import estimate_value_ranges

_ASSUMED_INPUT_MAGNITUDE = 1024.0


def check_int32_range(roots: Sequence[Node]) -> None:
    """Raises `TraceError` if a 64-bit integer may leave the int32 range for inputs up to the assumed magnitude."""
    ranges = estimate_value_ranges(roots, _ASSUMED_INPUT_MAGNITUDE)
    # The arguments of a `call` only name its operands; its expansion has the nodes that are evaluated.
    evaluated = {*roots, *(arg for node in ranges if node.op != "call" for arg in node.args)}
    for node in evaluated:
        if node.dtype in (LONG, ULONG) and not -(2**31) <= ranges[node][0] <= ranges[node][1] < 2**31:
            raise TraceError(
                f"its {node.dtype} arithmetic may exceed a shader's 32-bit integers; "
                "convert with .astype(np.int32), which wraps identically in NumPy and in shaders"
            )
