"""Prints a traced method as a shader function, and the helpers that it calls as functions of their own."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ndotl.codegen.llvm.analysis import find_free_inputs
from ndotl.codegen.text.call_tree import CallRecord
from ndotl.codegen.text.definitions import DefinitionTable
from ndotl.codegen.text.expressions import ExpressionPrinter, FunctionScope, NameHint
from ndotl.codegen.text.identifiers import make_identifier, to_snake_case
from ndotl.codegen.text.languages import ShadingLanguage, format_block, format_type_name, narrow_dtype
from ndotl.codegen.text.simplification import simplify_graph
from ndotl.ir.graph import FLOAT, Node, intern_node, walk_graph

# By variable name. An input named `surface.uv` is a field of the variable `surface`.
STRUCT_TYPES = {"vertex": "MeshVertex", "surface": "SurfacePoint", "light": "IncomingLight", "lamp": "Lamp"}


def create_struct_reference(variable: str) -> Node:
    """A node that passes a struct variable to a function."""
    return intern_node("input", (), 1, FLOAT, variable)


def _suggest_result_name(function_name: str) -> str:
    verb, _, noun = function_name.lstrip("_").partition("_")
    return noun if noun and verb in ("compute", "evaluate", "get") else f"{function_name}_term"


@dataclass(frozen=True)
class FunctionWriter:
    definitions: DefinitionTable
    language: ShadingLanguage

    def create_scope(self, names: Iterable[str]) -> FunctionScope:
        return FunctionScope(self.definitions, self.language, names)

    def print_graph(
        self,
        scope: FunctionScope,
        roots: Sequence[Node],
        call: CallRecord | None = None,
        substitutions: Mapping[Node, Node] | None = None,
        assignments: Mapping[str, Node] | None = None,
    ) -> ExpressionPrinter:
        """Simplifies and prints `roots` and `assignments`, with the variable names and helpers in `call`."""
        assignments = assignments or {}
        simplified, hints = self._simplify([*roots, *assignments.values()], call or CallRecord(), substitutions or {})
        assignments = {lvalue: simplified[value] for lvalue, value in assignments.items()}
        return ExpressionPrinter(scope, [simplified[root] for root in roots], hints, assignments)

    def define_function(
        self,
        name_hint: str,
        comment: str,
        parameters: Mapping[str, str],
        result: Node | Mapping[str, Node],
        call: CallRecord,
        substitutions: Mapping[Node, Node] | None = None,
    ) -> str:
        """Defines a function and returns its name. `parameters` maps names to types.

        If `result` is a mapping, the function returns its first parameter with those fields replaced.
        """
        scope = self.create_scope([*parameters, "result"])
        if isinstance(result, Node):
            body = self.print_graph(scope, [result], call, substitutions)
            return_type, epilogue = format_type_name(result.width, result.dtype), [f"return {body.results[0]};"]
        else:
            body = self.print_graph(scope, list(result.values()), call, substitutions)
            variable, return_type = next(iter(parameters.items()))
            stores = (f"result.{field} = {code};" for field, code in zip(result, body.results, strict=True))
            epilogue = [f"{return_type} result = {variable};", *stores, "return result;"]
            scope.add_references(*(f"{return_type}.{field}" for field in result))  # written, but not read
        return self.define_from_lines(scope, name_hint, comment, return_type, parameters, body.lines + epilogue)

    def define_from_lines(
        self,
        scope: FunctionScope,
        name_hint: str,
        comment: str,
        return_type: str,
        parameters: Mapping[str, str],
        lines: Sequence[str],
    ) -> str:
        parameter_list = ", ".join(f"{type_name} {name}" for name, type_name in parameters.items())
        prefix = f"// {comment}\n" * bool(comment)
        return self.definitions.define_unique(
            name_hint,
            lambda name: prefix + format_block(f"{return_type} {name}({parameter_list})", lines),
            [*parameters.values(), *scope.references],
        )

    def _simplify(
        self, roots: list[Node], call: CallRecord, substitutions: Mapping[Node, Node]
    ) -> tuple[dict[Node, Node], dict[Node, NameHint]]:
        """Returns each node's simplified form, and the name hints for those."""
        hints: dict[Node, NameHint] = {}
        helper_calls: dict[Node, tuple[str, Sequence[Node]]] = {}

        def collect_hints(call: CallRecord) -> None:
            for child in call.children:
                for node, name in child.arguments.items():
                    hints.setdefault(node, NameHint(name))
                if child.result and (helper := self._define_helper(child, hints)):
                    helper_calls.setdefault(child.result, helper)
                else:
                    collect_hints(child)
                if child.result and child.name.isidentifier():
                    hints.setdefault(child.result, NameHint(_suggest_result_name(child.name)))
            hints.update({node: NameHint(name, True) for node, name in call.variables.items()})

        collect_hints(call)
        simplified = simplify_graph(roots, substitutions, helper_calls)
        by_priority = sorted(hints.items(), key=lambda item: item[1].force_declaration)
        return simplified, {simplified[node]: hint for node, hint in by_priority if node in simplified}

    def _define_helper(self, call: CallRecord, hints: Mapping[Node, NameHint]) -> tuple[str, Sequence[Node]] | None:
        """Defines a function for `call` and returns its name and arguments, or returns None to inline the call."""
        result = call.result
        if call.is_inline or result is None or not result.args or result in call.arguments:
            return None
        if max(node.width for node in (result, *call.arguments)) > 4:
            return None
        body_nodes = list(walk_graph([result], call.arguments))
        if any(node.args and node in hints and hints[node].force_declaration for node in body_nodes):
            return None  # the function would recompute a variable of its caller
        if any(node.op in ("accumulate", "struct") for node in body_nodes):
            return None  # a light loop needs the entry point's inputs
        free_inputs = find_free_inputs([result], dict.fromkeys(call.arguments, frozenset()))[result]
        free_variables = {str(node.attribute).partition(".")[0] for node in free_inputs}
        if any(name not in STRUCT_TYPES and name not in self.definitions for name in free_variables):
            return None
        inputs: dict[Node, Node] = {}
        for node, name in call.arguments.items():
            used_names = [*STRUCT_TYPES, *(other.attribute for other in inputs.values())]
            inputs[node] = intern_node(
                "input", (), node.width, narrow_dtype(node.dtype), make_identifier(name, used_names)
            )
        simplified, body_hints = self._simplify([result], call, inputs)
        nodes = list(walk_graph([simplified[result]]))
        if {node.attribute for node in nodes if node.op == "function"} & {node.attribute for node in inputs.values()}:
            return None  # a parameter would shadow a function that the body calls
        inputs = {argument: parameter for argument, parameter in inputs.items() if parameter in nodes}
        structs = {name: type_name for name, type_name in STRUCT_TYPES.items() if name in free_variables}
        parameters = structs | {node.attribute: format_type_name(node.width, node.dtype) for node in inputs.values()}
        scope = self.create_scope(parameters)
        body = ExpressionPrinter(scope, [simplified[result]], body_hints)
        return_type, lines = format_type_name(result.width, result.dtype), [*body.lines, f"return {body.results[0]};"]
        name = self.define_from_lines(scope, to_snake_case(call.name), "", return_type, parameters, lines)
        return name, [*map(create_struct_reference, structs), *inputs]
