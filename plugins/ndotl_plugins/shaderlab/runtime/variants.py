"""A pass's program: its source, and the variants that are parsed from it."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import ndotl
from ndotl.shading import DIRECTIONAL, POINT, SPOT
from ndotl_plugins.shaderlab.hlsl.module import Module, suggest_name
from ndotl_plugins.shaderlab.hlsl.parser import parse_with_headers
from ndotl_plugins.shaderlab.hlsl.source import Location, ShaderError, SourceText
from ndotl_plugins.shaderlab.hlsl.syntax import Pragma
from ndotl_plugins.shaderlab.runtime.includes import IncludeResolver, is_library_file
from ndotl_plugins.shaderlab.runtime.keywords import list_engine_keywords, select_keywords
from ndotl_plugins.shaderlab.runtime.semantics import EntryPoint
from ndotl_plugins.shaderlab.runtime.vertex_plan import has_same_varyings, plan_vertex_stage

_UNSUPPORTED_PRAGMAS = {
    "geometry": "geometry", "hull": "tessellation", "domain": "tessellation", "kernel": "compute",
    "raytracing": "ray tracing",
}  # fmt: skip
_LIGHT_CONDITION = re.compile(r"POINT|SPOT|DIRECTIONAL|SHADOWS_")


class ProgramSpec(NamedTuple):
    """All that a program's variants depend on, except for the included files."""

    sources: tuple[SourceText, ...]
    pragmas: tuple[Pragma, ...]  # those that are known before preprocessing
    defines: Mapping[str, str]
    keywords: frozenset[str]  # the material's
    light_mode: str  # in lower case
    receives_shadows: bool
    location: Location
    property_names: tuple[str, ...]


class Variant:
    """A program for one set of keywords."""

    def __init__(self, module: Module, pragmas: Sequence[Pragma], spec: ProgramSpec) -> None:
        self.module, location = module, spec.location
        self.vertex, self.fragment = (self._find_entry(stage, pragmas, location) for stage in ("vertex", "fragment"))
        self.plan = plan_vertex_stage(module, self.vertex, self.fragment, spec.light_mode)

    def _find_entry(self, stage: str, pragmas: Sequence[Pragma], location: Location) -> EntryPoint:
        pragma = next((each for each in pragmas if each.arguments[0] == stage and len(each.arguments) > 1), None)
        if pragma is None:
            raise ShaderError(location, f"the program needs `#pragma {stage} NAME`")
        name = pragma.arguments[1]
        definitions = [function for function in self.module.functions.get(name, ()) if function.body is not None]
        if not definitions:
            raise ShaderError(
                pragma.location,
                f"the {stage} function `{name}` is not defined{suggest_name(name, self.module.functions)}",
            )
        return EntryPoint(self.module, definitions[-1])


def check_pragmas(pragmas: Sequence[Pragma]) -> None:
    for pragma in pragmas:
        if pragma.arguments and (kind := _UNSUPPORTED_PRAGMAS.get(pragma.arguments[0])):
            raise ShaderError(
                pragma.location, f"{kind} shaders are not supported (`#pragma {' '.join(pragma.arguments)}`)"
            )


def parse_module(spec: ProgramSpec, light_type: int, resolver: IncludeResolver) -> tuple[Module, list[Pragma]]:
    """Parses again if an included file declares more keywords."""
    enabled = spec.keywords | list_engine_keywords(spec.light_mode, light_type, spec.receives_shadows)

    def parse_with(keywords: set[str]) -> Any:
        return parse_with_headers(spec.sources, {**spec.defines, **dict.fromkeys(sorted(keywords), "1")}, resolver)

    unit = parse_with(keywords := set(select_keywords(spec.pragmas, enabled)))
    if (all_keywords := set(select_keywords([*spec.pragmas, *unit.pragmas], enabled))) != keywords:
        unit = parse_with(all_keywords)
    check_pragmas(unit.pragmas)
    return Module(unit, spec.property_names), [pragma for pragma in (*unit.pragmas, *spec.pragmas) if pragma.arguments]


class PassProgram:
    """Programs with equal sources are equal, so they share kernels. It pickles as its source."""

    def __init__(self, spec: ProgramSpec, includes: dict[tuple[str, str], SourceText]) -> None:
        self.spec, self._includes = spec, includes
        self._variants: dict[int, Variant] = {}

    @classmethod
    def compile(cls, spec: ProgramSpec, directory: ndotl.Folder) -> PassProgram:
        """Reads every file now. Variants for other light types are parsed on demand."""
        resolver = IncludeResolver(directory)
        program = cls(spec, resolver.sources)
        program._parse_variant(program._default_light_type, resolver)
        texts = (
            source.text for source in (*spec.sources, *resolver.sources.values()) if not is_library_file(source.file)
        )
        if program.is_per_light and any("#include" in text and _LIGHT_CONDITION.search(text) for text in texts):
            for light_type in DIRECTIONAL, SPOT:
                program._parse_variant(light_type, resolver)
        return program

    @property
    def is_per_light(self) -> bool:
        return self.spec.light_mode == "forwardadd"

    @cached_property
    def has_fixed_varyings(self) -> bool:
        """Whether every type of light has the same ones."""
        try:
            return all(has_same_varyings(self.get_variant(), self.get_variant(each)) for each in (DIRECTIONAL, SPOT))
        except ShaderError:  # it is reported if a scene has such a light
            return False

    def get_variant(self, light_type: int | None = None) -> Variant:
        light_type = self._default_light_type if light_type is None else light_type
        return self._variants.get(light_type) or self._parse_variant(light_type, IncludeResolver(None, self._includes))

    @property
    def _default_light_type(self) -> int:
        return POINT if self.is_per_light else DIRECTIONAL

    def _parse_variant(self, light_type: int, resolver: IncludeResolver) -> Variant:
        variant = self._variants[light_type] = Variant(*parse_module(self.spec, light_type, resolver), self.spec)
        return variant

    @cached_property
    def _digest(self) -> bytes:
        spec = self.spec._replace(defines=dict(self.spec.defines), keywords=frozenset())
        return hashlib.sha256(ascii((spec, sorted(self.spec.keywords), self._includes)).encode()).digest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PassProgram) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return PassProgram, (self.spec, self._includes)

    def __repr__(self) -> str:
        return f"PassProgram({self.spec.location})"
