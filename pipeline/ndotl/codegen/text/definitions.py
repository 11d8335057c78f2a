"""The global definitions that a shader may use. Only those reachable from an entry point are printed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from ndotl.codegen.text.identifiers import make_identifier

# The variables and types of the entry points, which no generated function may collide with.
ENTRY_POINT_NAMES = frozenset(
    {
        "Attributes",
        "Varyings",
        "facing",
        "frag",
        "fragment_color",
        "is_front",
        "pixel_center",
        "i",
        "index",
        "lamp",
        "o",
        "shadow",
        "surface",
        "v",
        "vert",
        "vertex",
    }
)
_PARAMETER_NAMES = """
    color cos_angle cos_inner cos_outer destination direction distance light normal pixel position range result
    roughness source uv
"""


class SourceSection(IntEnum):
    MACROS = 0
    TYPES = 1
    UNIFORMS = 2
    FUNCTIONS = 3


@dataclass(frozen=True)
class Definition:
    """`references` names the definitions that `text` uses, and the struct fields that it reads, as `surface.uv`."""

    name: str
    text: str
    references: Sequence[str] = ()
    section: SourceSection = SourceSection.FUNCTIONS

    @classmethod
    def from_macro(cls, signature: str, replacement: str, *references: str) -> Definition:
        return cls(signature.partition("(")[0], f"#define {signature} {replacement}", references, SourceSection.MACROS)


class DefinitionTable:
    def __init__(self) -> None:
        self._definitions: dict[str, Definition] = {}
        self._names_by_text: dict[str, str] = {}
        self.overload_widths: dict[str, set[int]] = {}  # by polyfill name

    def __contains__(self, name: object) -> bool:
        return name in self._definitions

    def __iter__(self) -> Iterator[str]:
        return iter(self._definitions)

    def define(self, *definitions: Definition) -> None:
        """Adds `definitions`, replacing any of the same names."""
        self._definitions |= {definition.name: definition for definition in definitions}

    def define_unique(self, name_hint: str, format_text: Callable[[str], str], references: Iterable[str] = ()) -> str:
        """Defines `format_text(name)` under an unused name, or reuses an identical definition. Returns the name."""
        key = format_text(f"<{name_hint}>")
        if key not in self._names_by_text:
            name = make_identifier(name_hint, {*self._definitions, *ENTRY_POINT_NAMES, *_PARAMETER_NAMES.split()})
            self._names_by_text[key] = name
            self.define(Definition(name, format_text(name), tuple(references)))
        return self._names_by_text[key]

    def resolve_references(self, references: Iterable[str]) -> list[str]:
        """The transitive closure of `references`, with each name after those that it uses."""
        resolved: dict[str, None] = {}

        def visit(name: str) -> None:
            if name not in resolved:
                for reference in self._definitions[name].references if name in self else ():
                    visit(reference)
                resolved[name] = None

        for name in references:
            visit(name)
        return list(resolved)

    def find_fields(self, references: Iterable[str], struct: str) -> list[str]:
        """The fields of the variable `struct` that are reachable from `references`."""
        prefix = f"{struct}."
        return [name.removeprefix(prefix) for name in self.resolve_references(references) if name.startswith(prefix)]

    def collect_definitions(self, references: Iterable[str], section: SourceSection) -> list[str]:
        """The text of each definition in `section` that is reachable from `references`."""
        names = [name for name in self.resolve_references(references) if name in self]
        if section != SourceSection.FUNCTIONS:  # these are independent, so their order of definition is kept
            names = [name for name in self._definitions if name in names]
        return [self._definitions[name].text for name in names if self._definitions[name].section == section]
