"""Finds whether a surface function writes `Normal`, which decides the space of its normal and view direction."""

from collections.abc import Iterator, Mapping, Sequence

from ndotl_plugins.shaderlab.hlsl import syntax

_OUTPUT_MODIFIERS = frozenset({"out", "inout"})


def writes_normal(function: syntax.Function, functions: Mapping[str, Sequence[syntax.Function]]) -> bool:
    """Return whether `function` assigns to its second parameter's `Normal`, itself or through `functions`."""
    pending, visited = [(function, function.parameters[1].name)], set()
    while pending:
        if (item := pending.pop()) in visited:
            continue
        visited.add(item)
        current, name = item
        for node in _iterate_nodes(current.body):
            if isinstance(node, syntax.Assignment) and _get_access_path(node.target)[:2] in ([name], [name, "Normal"]):
                return True
            if not isinstance(node, syntax.Call):
                continue
            for callee in functions.get(node.name, ()):
                for parameter, argument in zip(callee.parameters, node.arguments, strict=False):
                    path = _get_access_path(argument) if parameter.modifiers & _OUTPUT_MODIFIERS else []
                    if path[:2] == [name, "Normal"]:
                        return True
                    if path == [name]:
                        pending.append((callee, parameter.name))
    return False


def _get_access_path(expression: syntax.Expression) -> list[str]:
    """Return `["o", "Normal", "xy"]` for `o.Normal.xy`."""
    match expression:
        case syntax.Name(name=name):
            return [name]
        case syntax.Member(receiver=receiver, name=name):
            return [*_get_access_path(receiver), name]
        case syntax.Subscript(receiver=receiver):
            return _get_access_path(receiver)
    return [""]


def _iterate_nodes(root: syntax.Node | None) -> Iterator[syntax.Node]:
    pending: list[object] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, syntax.Node):
            yield item
            pending.extend(value for name, value in vars(item).items() if name != "location")
        elif isinstance(item, list | tuple):
            pending.extend(item)
