"""An entry point's inputs and outputs, by their semantics."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ndotl.shading import Array, vector
from ndotl_plugins.shaderlab.hlsl.evaluator import Evaluator, Host
from ndotl_plugins.shaderlab.hlsl.module import Module
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError
from ndotl_plugins.shaderlab.hlsl.syntax import Function, Variable
from ndotl_plugins.shaderlab.hlsl.types import Type
from ndotl_plugins.shaderlab.hlsl.values import Value, convert_value, create_zero, wrap_array

_SEMANTIC_ALIASES = {"SV_POSITION": "POSITION", "SV_TARGET": "COLOR"} | dict.fromkeys(
    ("SV_DEPTH", "SV_DEPTHGREATEREQUAL", "SV_DEPTHLESSEQUAL"), "DEPTH"
)


class Slot(NamedTuple):
    """A parameter, a return value or a field of either, that is not a struct."""

    path: tuple[str, ...]  # the parameter's name, or "" for the return value, then fields
    type: Type
    semantic: str  # without an index of 0; empty if it has none
    modifiers: frozenset[str]
    location: Location

    def convert(self, value: Value | None) -> Any:
        """As this slot's data. As on a GPU, missing components are those of (0, 0, 0, 1)."""
        if value is None:
            return create_zero(self.type).data
        if self.type.is_vector and value.type.is_vector and value.type.size < self.type.size:
            value = wrap_array(pad_to_float4(value.data))
        try:
            return convert_value(value, self.type).data
        except TypeError as error:
            raise ShaderError(self.location, f"`{self.path[-1]} : {self.semantic}`: {error}") from None


def pad_to_float4(array: Array) -> Array:
    array = array.astype(np.float32)
    return array if array.shape[-1] == 4 else vector(array, np.array([0, 0, 0, 1], np.float32)[array.shape[-1] :])


class EntryPoint:
    """A vertex or fragment function."""

    def __init__(self, module: Module, function: Function) -> None:
        self._module, self.function = module, function
        self.referenced_names = module.find_referenced_names(function.name)
        parameters = [each for each in function.parameters if "uniform" not in each.modifiers]
        self.inputs = self._list_slots(
            [each for each in parameters if "out" not in each.modifiers or "in" in each.modifiers]
        )
        results = [each for each in parameters if each.modifiers & {"out", "inout"}]
        if function.return_type != "void":
            if not module.get_references(function).has_return:
                message = f"`{function.name}` must return a {function.return_type}, but has no `return`"
                raise ShaderError(function.location, message)
            results.insert(0, Variable(function.location, function.return_type, "", semantic=function.semantic))
        self.outputs = self._list_slots(results)

    def find_output(self, semantic: str) -> int | None:
        return next((index for index, slot in enumerate(self.outputs) if slot.semantic == semantic), None)

    def match_output(self, slot: Slot) -> int | None:
        """The index of the output that feeds another stage's input. Names decide between equal semantics."""
        matches = [index for index, output in enumerate(self.outputs) if output.semantic == slot.semantic]
        named = [index for index in matches if self.outputs[index].path[-1] == slot.path[-1]]
        return next(iter(named or (matches if slot.semantic else ())), None)

    def run(
        self, host: Host, get_input: Callable[[Slot], Value | None], is_debuggable: bool = True
    ) -> tuple[list[Value], Array | None]:
        """The value of each of `outputs`, and the mask of discarded fragments."""
        evaluator = Evaluator(self._module, host, is_debuggable)
        arguments: dict[str, Any] = {}
        for slot in self.inputs:
            parent = arguments
            for name in slot.path[:-1]:
                parent = parent.setdefault(name, {})
            parent[slot.path[-1]] = slot.convert(get_input(slot))
        for parameter in self.function.parameters:
            if "uniform" in parameter.modifiers:
                arguments[parameter.name] = host.get_global(parameter, self._module.resolve_type(parameter))
        result = evaluator.call(self.function.name, *(arguments.get(each.name) for each in self.function.parameters))
        values = []
        for slot in self.outputs:
            data: Any = {"": result.value, **result.outputs}
            for name in slot.path:
                data = data[name]
            values.append(Value(slot.type, data))
        return values, evaluator.discard

    def _list_slots(self, variables: Sequence[Variable]) -> list[Slot]:
        return [slot for variable in variables for slot in self._flatten_variable(variable, ())]

    def _flatten_variable(self, variable: Variable, parent_path: tuple[str, ...]) -> Iterator[Slot]:
        data_type, path = self._module.resolve_type(variable), (*parent_path, variable.name)
        if data_type.base == "struct":
            for field in self._module.structs[data_type.name].fields:
                yield from self._flatten_variable(field, path)
        else:
            semantic = re.sub(r"(?<=\D)0$", "", variable.semantic or "")
            yield Slot(
                path, data_type, _SEMANTIC_ALIASES.get(semantic, semantic), variable.modifiers, variable.location
            )
