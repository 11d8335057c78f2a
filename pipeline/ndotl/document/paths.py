"""Resolves the paths in a document, and confines those that come from a pipeline file."""

import os
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ndotl.assets.confinement import Confinement, parse_portable_path
from ndotl.document.values import FieldError, ValidationContext, format_value


def resolve_path(reference: str | Path, working_directory: Path) -> Path:
    """The absolute path, which need not exist, relative to the file that contains it or else to `working_directory`."""
    try:
        # The portable spelling is checked first, so that \\host\share is refused alike on every platform.
        portable = _join_permitted(reference, parse_portable_path(str(reference)), working_directory)
        literal = _join_permitted(reference, Path(str(reference)), working_directory)
        return literal if literal == portable or literal.is_file() else portable
    except FieldError:
        raise
    except (OSError, RuntimeError, ValueError) as error:
        raise FieldError(f"cannot open {format_value(str(reference))}: {getattr(error, 'strerror', error)}") from None


def find_file(reference: str | Path, working_directory: Path) -> Path:
    """As `resolve_path`, for a regular file that must exist."""
    path = resolve_path(reference, working_directory)
    if path.is_file():
        return path
    if path.is_dir():
        raise FieldError(f"'{path}' is a directory, not a file")
    if path.is_symlink():
        raise FieldError(f"no such file: '{path}' is a broken symbolic link")
    matches = get_close_matches(path.name, _list_siblings(path, get_confinement(reference)), 1, 0.8)
    raise FieldError(f"no such file: '{path}'" + "".join(f"; did you mean '{match}'?" for match in matches))


def parse_file(reference: str | Path, context: ValidationContext) -> Path:
    """As `find_file`, and records a confined path in `context`."""
    path = find_file(reference, context.working_directory)
    if (confinement := get_confinement(reference)) is not None:
        context.confined_files[path, confinement] = _get_file_version(path)
    return path


def parse_path_parameter(reference: Any, context: ValidationContext) -> Any:
    """Confines a stage parameter that is annotated as `Path`. The caller's own values pass unchanged."""
    return resolve_path(reference, context.working_directory) if hasattr(reference, "directory") else reference


def has_escaped_file(confined_files: dict[tuple[Path, Confinement], Any]) -> bool:
    """Whether a file that `parse_file` recorded has since been replaced by a symlink that leaves its confinement."""
    for (path, confinement), version in confined_files.items():
        if (current_version := _get_file_version(path)) != version or current_version is None:
            try:
                if confinement.resolve_path(path) is None:
                    return True
            except OSError:
                return True
            confined_files[path, confinement] = current_version
    return False


def get_confinement(reference: Any) -> Confinement | None:
    """None for a value from a dict, an override, a job list or a bundled pipeline."""
    return getattr(reference, "confinement", None)


def _join_permitted(reference: str | Path, name: Path, working_directory: Path) -> Path:
    directory: Path = getattr(reference, "directory", working_directory)
    if (confinement := get_confinement(reference)) is None:
        return (directory / name.expanduser()).absolute()
    try:
        name = name.expanduser()
    except RuntimeError:  # a distinct message would reveal which user accounts exist
        raise _make_outside_error(reference) from None
    # The result has no `..`, so the path that is opened is the path that was checked.
    path = Path(os.path.normpath((directory.resolve() if ".." in (directory / name).parts else directory) / name))
    if confinement.resolve_path(path) is None:
        raise _make_outside_error(reference)
    return path


def _make_outside_error(reference: str | Path) -> FieldError:
    return FieldError(
        f"'{reference}' is outside the pipeline file's directory and the working directory; "
        "to read it, allow its directory with --allow or allow="
    )


def _list_siblings(path: Path, confinement: Confinement | None) -> list[str]:
    try:
        is_permitted = confinement is None or confinement.resolve_path(path.parent) is not None
        return [entry.name for entry in path.parent.iterdir()] if is_permitted else []
    except OSError, ValueError:
        return []


def _get_file_version(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_ctime_ns
