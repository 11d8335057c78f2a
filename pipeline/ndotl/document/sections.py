"""The base of `ndotl.config`'s classes, which are the typed form of a document's mappings."""

from collections.abc import Mapping
from typing import Any, ClassVar


class Section:
    """A mapping whose keys are attributes. None means unset."""

    _location: ClassVar[tuple[str, ...] | None] = None  # its keys in a document, if it occurs only there

    def to_dict(self) -> dict[str, Any]:
        """The keys that are set. Nested sections stay as they are."""
        return {key: value for key, value in vars(self).items() if value is not None}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in self.to_dict().items())})"


class Use(Section):
    """A stage by name, with parameters that are checked at run time: `Use("wireframe", width=2)`."""

    def __init__(self, use: str | None = None, /, **parameters: object) -> None:
        vars(self).update(parameters, use=use)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Use) and vars(self) == vars(other)


def expand_section(value: Any) -> Any:
    """A section as the mapping of a whole document. Any other value is returned unchanged."""
    if not isinstance(value, Section) or value._location is None:
        return value
    tree: Mapping[str, Any] = value.to_dict()
    for key in reversed(value._location):
        tree = {key: tree}
    return tree
