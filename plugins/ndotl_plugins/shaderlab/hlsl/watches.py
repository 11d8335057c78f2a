"""Reports the variables of the user's own functions to ndotl's debugger."""

from collections.abc import Sequence
from typing import Any

from ndotl.shading import WatchSource, watch
from ndotl_plugins.shaderlab.hlsl.access import Accessor
from ndotl_plugins.shaderlab.hlsl.execution import DISCARDED, Execution
from ndotl_plugins.shaderlab.hlsl.operators import compute_and
from ndotl_plugins.shaderlab.hlsl.source import Location, is_library_location
from ndotl_plugins.shaderlab.hlsl.syntax import Function, Variable
from ndotl_plugins.shaderlab.hlsl.values import Value, get_children, is_constant

_GENERATED_PREFIX = "ndotl_"
_MAX_ARRAY_LENGTH = 16  # of a longer array, only an element that is assigned by itself is listed


def is_user_function(node: Function | Variable) -> bool:
    is_bundled = is_library_location(node.location) or node.name.startswith(_GENERATED_PREFIX)
    return isinstance(node, Function) and not is_bundled


def watch_value(
    execution: Execution, name: str | None, value: Value, location: Location, path: Sequence[Accessor] = ()
) -> Value:
    """Watches each vector of `value` that the assignment to `path` at `location` set, if a debugger is running."""
    if not (execution.is_watching and execution.call_stack and is_user_function(execution.call_stack[-1])):
        return value
    function, line = execution.call_stack[-1], location
    while line.parent and line.file != function.location.file:  # to the use of a macro from another file
        line = line.parent
    if line.file != function.location.file:
        line = function.location
    calls = zip(execution.call_stack[:-1], execution.call_sites, strict=False)
    callers = tuple(site for caller, site in calls if is_user_function(caller))
    source = WatchSource(line.file, line.line, function.name, callers, location)
    mask = compute_and(execution.compute_active_mask(), ~execution.read(DISCARDED).data)

    def watch_part(label: str, part: Value, accessors: Sequence[Accessor]) -> Any:
        if part.type.is_vector:
            return watch(name and label, part.data, where=mask, source=source)
        if part.type.base in ("object", "void"):
            return part.data
        keys: Sequence[Any] = [field for field, _ in part.type.fields] or range(len(part.data))
        key = _get_constant_key(accessors[0], keys) if accessors else None
        if key is None and part.type.size > _MAX_ARRAY_LENGTH:
            return part.data
        data = part.data.copy()
        for child_key, child in zip(keys, get_children(part), strict=True):
            if key in (None, child_key):
                suffix = f".{child_key}" if isinstance(child_key, str) else f"[{child_key}]"
                data[child_key] = watch_part(label + suffix, child, accessors[1:])
        return data

    return Value(value.type, watch_part(name or "", value, path))


def _get_constant_key(accessor: Accessor, keys: Sequence[Any]) -> Any:
    """The one of `keys` that `accessor` selects for every fragment, or None."""
    if isinstance(accessor, str):
        return accessor if accessor in keys else None
    return int(accessor.data[0]) if is_constant(accessor.data) and int(accessor.data[0]) in keys else None
