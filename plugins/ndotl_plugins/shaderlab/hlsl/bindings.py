"""Name resolution. It covers a whole function, so unknown names are reported in branches that never run too."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ndotl_plugins.shaderlab.hlsl import syntax
from ndotl_plugins.shaderlab.hlsl.intrinsics import INTRINSICS, OUTPUT_PARAMETERS
from ndotl_plugins.shaderlab.hlsl.module import Module, create_name_error
from ndotl_plugins.shaderlab.hlsl.source import ShaderError

_CHILD_FIELD_TYPES = syntax.Node, list, tuple


@dataclass
class References:
    names: set[str] = field(default_factory=set)  # of globals, functions, methods and intrinsics, and `discard`
    # These two are ordered sets, so that a program's graph is the same in every process.
    declarations: dict[syntax.Function | syntax.Variable, None] = field(default_factory=dict)  # functions and globals
    assigned: dict[syntax.Variable, None] = field(default_factory=dict)
    has_return: bool = False
    errors: list[Callable[[], ShaderError]] = field(default_factory=list)  # deferred, as suggestions are slow

    def update(self, other: References) -> None:
        self.names |= other.names
        self.declarations |= other.declarations
        self.assigned |= other.assigned
        self.has_return |= other.has_return
        self.errors += other.errors

    def raise_first_error(self) -> None:
        if self.errors:
            raise self.errors[0]()


def is_output(parameter: syntax.Variable) -> bool:
    return not parameter.modifiers.isdisjoint(("out", "inout"))


def is_output_only(parameter: syntax.Variable) -> bool:
    return "out" in parameter.modifiers and "in" not in parameter.modifiers


def resolve_references(module: Module, root: syntax.Function | syntax.Variable) -> References:
    """Adds the names in `root` to `module.bindings`, and its loops to `module.references`."""
    resolver = _Resolver(module, module.owners.get(root))
    if isinstance(root, syntax.Function):
        resolver.visit_scope([root.parameters, root.body])
    else:
        resolver.visit([root.array_lengths, root.initializer])
    return resolver.references


class _Resolver:
    def __init__(self, module: Module, owner: syntax.Struct | None) -> None:
        self.module, self.references = module, References()
        self.methods = owner.methods if owner else ()
        self.fields = owner.fields if owner else ()
        self.scope = ChainMap({member.name: member for member in self.fields}, module.globals)

    def visit_scope(self, node: Any) -> None:
        self.scope = self.scope.new_child()
        self.visit(node)
        self.scope = self.scope.parents

    def visit(self, node: Any) -> None:
        match node:
            case syntax.Name():
                self._bind_name(node)
            case syntax.Literal() | None:
                pass
            case list() | tuple():
                for item in node:
                    self.visit(item)
            case syntax.Variable():
                self.visit([node.array_lengths, node.initializer])
                self.scope[node.name] = node
            case syntax.Block():
                self.visit_scope(node.statements)
            case syntax.Loop():
                self._visit_loop(node)
            case syntax.Struct() | syntax.Typedef():
                self.module.add_declaration(node)
            case syntax.Jump(keyword="discard"):
                self.references.names.add("discard")
            case _:
                for name, child in vars(node).items():
                    if name != "location" and isinstance(child, _CHILD_FIELD_TYPES):
                        self.visit(child)
                self._record_effects(node)

    def _visit_loop(self, loop: syntax.Loop) -> None:
        # As in Direct3D's compiler, a `for` variable outlives its loop, but does not hide a variable after it.
        self.scope = self.scope.new_child()
        self.visit(loop.initializers)
        enclosing, self.references = self.references, References()
        self.visit_scope([loop.condition, loop.step, loop.body])
        self.module.references[loop] = self.references
        enclosing.update(self.references)
        counters, self.scope, self.references = self.scope.maps[0], self.scope.parents, enclosing
        self.scope.update({name: variable for name, variable in counters.items() if name not in self.scope})

    def _bind_name(self, node: syntax.Name) -> None:
        if (variable := self.scope.get(node.name)) is None:
            if hint := self._explain_property(node.name):
                message = f"undeclared identifier '{node.name}'; {hint}"
                self.references.errors.append(partial(ShaderError, node.location, message))
            else:
                self._defer_error(node, "undeclared identifier", ChainMap(*self.scope.maps))
            return
        self.module.bindings[node] = variable
        if variable is self.module.globals.get(node.name):
            self.references.names.add(node.name)
            self.references.declarations[variable] = None

    def _explain_property(self, name: str) -> str | None:
        if name in self.module.property_names:
            return "it is in Properties, but the program must also declare a variable of that name"
        texture_name, _, suffix = name.rpartition("_")
        if texture_name in self.module.property_names and suffix in ("ST", "TexelSize", "HDR"):
            return f"declare `float4 {name};`, which is then filled from the texture"
        return None

    def _defer_error(self, node: syntax.Name | syntax.Call, description: str, candidates: Iterable[str]) -> None:
        self.references.errors.append(partial(create_name_error, node.location, description, node.name, candidates))

    def _record_effects(self, node: syntax.Node) -> None:
        match node:
            case syntax.Assignment(target=target) | syntax.Increment(operand=target):
                self._record_assignment(target)
            case syntax.Return():
                self.references.has_return = True
            case syntax.Call(name=name) if name == "texture" or not self.module.is_type_name(name):  # GLSL's function
                methods = [method for method in self.methods if method.name == name]
                overloads = methods or self.module.functions.get(name, [])
                if not overloads and name not in INTRINSICS and name != "clip":
                    self._defer_error(node, "undeclared function", [*self.module.functions, *INTRINSICS, "clip"])
                self._record_call(node, overloads, OUTPUT_PARAMETERS.get(name, ()))
            case syntax.MethodCall(name=name):
                methods = [
                    method
                    for struct in self.module.structs.values()
                    for method in struct.methods
                    if method.name == name
                ]
                self._record_call(node, methods, range(len(node.arguments)) if name == "GetDimensions" else ())
                if methods:
                    self._record_assignment(node.receiver)

    def _record_call(
        self, node: syntax.Call | syntax.MethodCall, overloads: Sequence[syntax.Function], outputs: Iterable[int]
    ) -> None:
        self.references.names.update(("clip", "discard") if node.name == "clip" else (node.name,))
        self.references.declarations.update(dict.fromkeys(overloads))
        indices = {
            index for item in overloads for index, parameter in enumerate(item.parameters) if is_output(parameter)
        }
        for index, argument in enumerate(node.arguments):
            if index in indices or index in outputs:
                self._record_assignment(argument)
                self.module.output_arguments.add(argument)

    def _record_assignment(self, target: syntax.Expression) -> None:
        while isinstance(target, syntax.Member | syntax.Subscript | syntax.Cast):
            target = target.operand if isinstance(target, syntax.Cast) else target.receiver
        if variable := self.module.bindings.get(target):
            self.references.assigned[variable] = None
