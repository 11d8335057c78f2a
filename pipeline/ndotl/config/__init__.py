"""Typed classes for building documents. Each is derived from the model that validates its YAML.

`__init__.pyi` is generated from the same models, for editors and type checkers.
"""

from dataclasses import field, make_dataclass
from typing import Any, NewType

from ndotl.config.sources import SECTION_SOURCES, SectionSource
from ndotl.document.sections import Section, Use

PluginName = NewType("PluginName", str)


def _build_section_class(name: str, source: SectionSource) -> type[Section]:
    return make_dataclass(
        name,
        [(key, Any, field(default=None)) for key in source.list_keys()],
        bases=(Section,),
        namespace={"__doc__": source.model.__doc__, "_location": source.location},
        repr=False,
        frozen=True,
        kw_only=True,
        module=__name__,
    )


def __getattr__(name: str) -> type[Section]:
    """Builds a class on first use."""
    if name not in SECTION_SOURCES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return globals().setdefault(name, _build_section_class(name, SECTION_SOURCES[name]))


def __dir__() -> list[str]:
    return __all__


__all__ = ["PluginName", "Section", "Use", *SECTION_SOURCES]
