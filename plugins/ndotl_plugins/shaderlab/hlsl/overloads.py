"""Overload resolution."""

from collections.abc import Sequence

from ndotl_plugins.shaderlab.hlsl.bindings import is_output, is_output_only
from ndotl_plugins.shaderlab.hlsl.module import Module
from ndotl_plugins.shaderlab.hlsl.syntax import Function, Variable
from ndotl_plugins.shaderlab.hlsl.types import Type
from ndotl_plugins.shaderlab.hlsl.values import can_convert

# Each cost exceeds any sum of the lower ones.
_BASE_COST, _NARROWING_COST, SPLAT_COST, _TRUNCATION_COST = (100**rank for rank in range(4))


def find_default(module: Module, function: Function, index: int) -> Variable | None:
    """The parameter that has the default argument, which may be the prototype's."""
    if (parameter := function.parameters[index]).initializer is not None:
        return parameter
    prototype = module.replaced.get(function)
    if prototype is None or prototype.body is not None:
        return None
    module.get_references(prototype).raise_first_error()
    return find_default(module, prototype, index)


def rank_overloads(module: Module, overloads: Sequence[Function], types: Sequence[Type]) -> list[tuple[int, Function]]:
    """The viable overloads with their conversion costs, best first. Among equals, the latest declaration is first."""
    costs = ((_compute_call_cost(module, function, types), function) for function in reversed(overloads))
    return sorted(((cost, function) for cost, function in costs if cost is not None), key=lambda pair: pair[0])


def describe_mismatch(overloads: Sequence[Function], types: Sequence[Type]) -> str:
    name = overloads[0].name
    signatures = (", ".join(parameter.type_name for parameter in function.parameters) for function in overloads)
    expected = " or ".join(f"({signature})" for signature in signatures)
    return f"cannot call '{name}' with ({', '.join(map(str, types))}); expected {expected}"


def _compute_call_cost(module: Module, function: Function, types: Sequence[Type]) -> int | None:
    omitted = range(len(types), len(function.parameters))
    if len(types) > len(function.parameters) or not all(find_default(module, function, index) for index in omitted):
        return None
    total = 0
    for parameter, argument_type in zip(function.parameters, types, strict=False):
        source, target = argument_type, module.resolve_type(parameter)
        if is_output(parameter) and not can_convert(target, source):
            return None
        if not can_convert(source, target) and not is_output_only(parameter):
            return None
        total += _compute_conversion_cost(source, target)
    return total


def _compute_conversion_cost(source: Type, target: Type) -> int:
    if source == target:
        return 0
    if source.base == "object":  # `sampler2D_float` is nearer to `sampler2D` than to `samplerCUBE`
        source_kind, target_kind = (item.name.partition("<")[0].partition("_")[0] for item in (source, target))
        return _BASE_COST if source_kind == target_kind else SPLAT_COST
    cost = 0
    if source.base != target.base:
        is_narrowing = source.base == "float" or target.base == "bool"
        cost = _NARROWING_COST if is_narrowing else _BASE_COST * (2 if target.base == "float" else 1)
    if lost_count := max(source.component_count - target.component_count, 0):
        return cost + _TRUNCATION_COST * lost_count
    return cost + (SPLAT_COST if (source.size, source.rows) != (target.size, target.rows) else 0)
