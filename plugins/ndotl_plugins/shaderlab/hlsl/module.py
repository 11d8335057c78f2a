"""The index of a translation unit's declarations."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError
from ndotl_plugins.shaderlab.hlsl.syntax import Function, Node, Struct, TranslationUnit, Typedef, Variable
from ndotl_plugins.shaderlab.hlsl.types import DTYPES, Type, parse_builtin_type
from ndotl_plugins.shaderlab.hlsl.values import Value
lazy from ndotl_plugins.shaderlab.hints import explain_name
lazy from ndotl_plugins.shaderlab.hlsl.bindings import References, resolve_references
lazy from ndotl_plugins.shaderlab.hlsl.declarations import resolve_variable_type
lazy from ndotl_plugins.shaderlab.hlsl.execution import Execution

NO_LOCATION = Location("<shader>", 1, 1)
_COMMON_TYPE_NAMES = [f"{base}{size}" for base in (*DTYPES, "half", "fixed") for size in ("", 2, 3, 4, "3x3", "4x4")]


def suggest_name(name: str, candidates: Iterable[str], cutoff: float = 0.7) -> str:
    """The end of an error message that suggests the most similar of `candidates`, if any is similar."""
    spellings = {candidate.lower(): candidate for candidate in candidates if candidate != name}
    matches = get_close_matches(name.lower(), spellings, 1, cutoff)
    return f"; did you mean '{spellings[matches[0]]}'?" if matches else ""


def create_name_error(location: Location, description: str, name: str, candidates: Iterable[str]) -> ShaderError:
    return ShaderError(location, f"{description} '{name}'{explain_name(name) or suggest_name(name, candidates)}")


class Module:
    """A later declaration replaces an earlier one of the same name or, for a function, the same signature."""

    def __init__(self, unit: TranslationUnit, property_names: Collection[str] = ()) -> None:
        self.unit, self.property_names = unit, property_names
        self.functions: dict[str, list[Function]] = {}
        self.structs: dict[str, Struct] = {}
        self.globals: dict[str, Variable] = {}
        self.typedefs: dict[str, Typedef] = {}
        self.replaced: dict[Function, Function] = {}  # the prototype or definition that a function replaced
        self.owners: dict[Node, Struct] = {}  # of each method
        self.bindings: dict[Node, Variable] = {}  # the declaration of each `Name` that has been resolved
        self.references: dict[Node, References] = {}  # of each function, global and loop that has been resolved
        self.output_arguments: set[Node] = set()  # those that some overload writes to
        self.constants: dict[Node, Value] = {}  # of each literal that has been evaluated
        self._types: dict[Variable | str, Type] = {}
        self._pending_types: set[str] = set()
        for declaration in unit.declarations:
            self.add_declaration(declaration)

    def add_declaration(self, declaration: Variable | Function | Struct | Typedef) -> None:
        match declaration:
            case Variable():
                self.globals[declaration.name] = declaration
            case Struct():
                self.structs[declaration.name] = declaration
                self.owners.update(dict.fromkeys(declaration.methods, declaration))
            case Typedef():
                self.typedefs[declaration.name] = declaration
            case Function():
                self._add_function(declaration)

    def _add_function(self, function: Function) -> None:
        overloads = self.functions.setdefault(function.name, [])
        for previous in overloads:
            if _get_signature(previous) == _get_signature(function):
                if function.body is None:
                    return
                self.replaced[function] = previous
                overloads.remove(previous)
                break
        overloads.append(function)

    def is_type_name(self, name: str) -> bool:
        return name in self.structs or name in self.typedefs or parse_builtin_type(name) is not None

    def resolve_type(self, item: Variable | str, location: Location = NO_LOCATION) -> Type:
        """The type of a global, a field or a parameter, or the type that a name at `location` denotes."""
        if item not in self._types:
            if isinstance(item, str):
                self._types[item] = self._resolve_type_name(item, location)
            elif item.array_lengths:
                self.get_references(item).raise_first_error()
                self._types[item] = resolve_variable_type(Execution(self), item)
            else:
                self._types[item] = self.resolve_type(item.type_name, item.location)
        return self._types[item]

    def _resolve_type_name(self, name: str, location: Location) -> Type:
        if builtin_type := parse_builtin_type(name):
            return builtin_type
        if name in self._pending_types:
            raise ShaderError(location, f"type '{name}' is defined in terms of itself")
        self._pending_types.add(name)
        try:
            if struct := self.structs.get(name):
                fields = tuple((field.name, self.resolve_type(field)) for field in struct.fields)
                return Type("struct", name=name, fields=fields)
            if typedef := self.typedefs.get(name):
                return self.resolve_type(typedef.type_name, typedef.location)
        finally:
            self._pending_types.remove(name)
        raise create_name_error(location, "unknown type", name, [*_COMMON_TYPE_NAMES, *self.structs, *self.typedefs])

    def get_references(self, node: Function | Variable) -> References:
        """What a function's body or a global's initializer refers to directly."""
        if node not in self.references:
            self.references[node] = resolve_references(self, node)
        return self.references[node]

    def collect_references(self, root: References) -> References:
        """`root` with the references of every overload that it may call and every global that it may read."""
        total, pending, visited = References(), [root], set[Node]()
        while pending:
            total.update(current := pending.pop())
            pending += [self.get_references(item) for item in current.declarations if item not in visited]
            visited.update(current.declarations)
        return total

    def find_referenced_names(self, function_name: str) -> frozenset[str]:
        """The globals, functions, methods and intrinsics that a function uses transitively, and `discard`."""
        root = References(declarations=dict.fromkeys(self.functions.get(function_name, ())))
        return frozenset(self.collect_references(root).names)


def _get_signature(function: Function) -> list[tuple[Type | str, int]]:
    return [
        (parse_builtin_type(parameter.type_name) or parameter.type_name, len(parameter.array_lengths))
        for parameter in function.parameters
    ]
