"""Source locations, and the error that carries one."""

from pathlib import Path
from typing import NamedTuple

import ndotl
from ndotl import limits

_LIBRARY_DIRECTORY = str(Path(__file__).parents[1] / "library")


def format_path(file: str) -> str:
    """Relative to the working directory, if `file` is below it."""
    path = Path(file)
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else file


class Location(NamedTuple):
    """Lines and columns count from 1. `parent` is the macro use or the `#include` that led here."""

    file: str
    line: int
    column: int
    parent: Location | None = None

    def __str__(self) -> str:
        return f"{format_path(self.file)}:{self.line}:{self.column}"


def is_library_location(location: Location) -> bool:
    return location.file.startswith(_LIBRARY_DIRECTORY)


class SourceText(NamedTuple):
    """Text that starts at `line` and `column` of `file`."""

    text: str
    file: str
    line: int = 1
    column: int = 1


class ShaderError(ndotl.Error):
    """An error in a shader's source."""

    has_location = True

    def __init__(self, location: Location, message: str) -> None:
        origins, parent = [], location.parent
        while parent is not None:
            origins.append(f"from {parent}")
            parent = parent.parent
        super().__init__(f"{location}: {message}" + (f" ({', '.join(origins)})" if origins else ""))
        self.location, self.message = location, message

    def __reduce__(self) -> tuple[type[ShaderError], tuple[Location, str]]:
        return type(self), (self.location, self.message)


def read_source(path: Path) -> SourceText:
    """Reads a shader or an include file. Bytes that are not UTF-8 become U+FFFD, which a comment may contain."""
    with path.open("rb") as stream:
        data = stream.read(limits.SHADER_BYTES + 1)
    if len(data) > limits.SHADER_BYTES:
        raise ShaderError(Location(str(path), 1, 1), f"the file exceeds the limit of {limits.SHADER_BYTES:,} bytes")
    return SourceText(data.decode("utf-8-sig", "replace"), str(path))
