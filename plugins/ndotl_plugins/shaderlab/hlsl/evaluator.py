"""Runs HLSL functions with NumPy operations, on real or symbolic arrays.

Data that crosses this interface is plain: see `Value`.
"""

from typing import Any, NamedTuple

import numpy as np

from ndotl.shading import Array, is_watching
from ndotl_plugins.shaderlab.hlsl.calls import invoke_function
from ndotl_plugins.shaderlab.hlsl.conversions import import_value
from ndotl_plugins.shaderlab.hlsl.execution import DISCARDED, Execution, Host
from ndotl_plugins.shaderlab.hlsl.module import NO_LOCATION, Module, create_name_error
from ndotl_plugins.shaderlab.hlsl.source import ShaderError

__all__ = ["CallResult", "Evaluator", "Host", "Module"]


class CallResult(NamedTuple):
    value: Any
    outputs: dict[str, Any]  # the `out` and `inout` parameters


class Evaluator:
    """One invocation of a program. Static variables persist from one `call` to the next."""

    def __init__(self, module: Module, host: Host, is_debuggable: bool = True) -> None:
        """If `is_debuggable`, ndotl's debugger can watch the variables."""
        self._execution = Execution(module, host, is_debuggable and is_watching())

    @property
    def discard(self) -> Array | None:
        """The mask of discarded fragments, or None if no `clip` or `discard` ran."""
        value = self._execution.variables.get(DISCARDED)
        return None if value is None else value.data

    def call(self, name: str, *arguments: Any) -> CallResult:
        """Calls the last overload of `name` with as many parameters as `arguments`. A None argument is zero."""
        module = self._execution.module
        if name not in module.functions:
            raise create_name_error(NO_LOCATION, "undeclared function", name, module.functions)
        overloads = module.functions[name]
        function = next((item for item in reversed(overloads) if len(item.parameters) == len(arguments)), overloads[-1])
        try:
            with np.errstate(all="ignore"):
                pairs = zip(arguments, function.parameters, strict=False)
                values = [import_value(data, module.resolve_type(parameter)) for data, parameter in pairs]
                result, outputs = invoke_function(self._execution, function, values)
        except RecursionError:
            raise ShaderError(function.location, f"the calls and statements in '{name}' nest too deeply") from None
        return CallResult(result.data, {function.parameters[index].name: item.data for index, item in outputs.items()})
