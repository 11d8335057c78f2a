"""A ZIP archive: its main model, in any format that has a reader."""

import re
from dataclasses import replace
from pathlib import Path

from ndotl import Archive, Error, Folder, Model

# The formats that keep the most of a material come first. A plugin's format comes last.
_PREFERRED_SUFFIXES = ".vrm", ".glb", ".gltf", ".fbx", ".zae", ".dae", ".obj", ".3mf", ".ply", ".step", ".stp", ".stl"
_AUXILIARY_WORDS = re.compile(r"(?<![a-z])(colli(sion|der)s?|ucx|lod_?0*[1-9]\d*|proxy|backup)(?![a-z])", re.IGNORECASE)
_MAX_NESTING = 2  # Sketchfab's `source/` often holds the author's own archive


def read(path: Path, directory: Folder) -> Model:
    archive = Archive(path)
    return read_main_model(archive, directory, list_models(archive, directory))


def list_models(archive: Archive, directory: Folder) -> list[Path]:
    """Returns the archive's model files, the main one first."""
    sizes = archive.file_sizes

    def rank_model(member: Path) -> tuple[bool, bool, int, bool, int, str]:
        name, suffix = member.relative_to(archive.root).as_posix(), member.suffix.lower()
        return (
            suffix == ".zip",
            bool(_AUXILIARY_WORDS.search(name)),
            (*_PREFERRED_SUFFIXES, suffix).index(suffix),
            member.stem.casefold() != archive.root.stem.casefold(),
            -sizes[member],
            name,
        )

    suffixes = set(directory.readers) - ({".zip", ".zae"} if archive.depth >= _MAX_NESTING else set())
    return sorted((member for member in sizes if member.suffix.lower() in suffixes), key=rank_model)


def read_main_model(archive: Archive, directory: Folder, members: list[Path]) -> Model:
    if not members:
        found = ", ".join(sorted({member.suffix.lower() for member in archive.file_sizes} - {""})[:10])
        raise Error(f"holds no model file ({', '.join(sorted(directory.readers))}); it has {found or 'no files'}")
    main, model = _read_first_supported(archive, directory, members)
    names = {member: member.relative_to(archive.root).as_posix() for member in members}
    others = (f"{name}, as the main model is {names[main]}" for member, name in names.items() if member != main)
    return replace(model, ignored=(*model.ignored, *others))


def _read_first_supported(archive: Archive, directory: Folder, members: list[Path]) -> tuple[Path, Model]:
    """Skips to the next format while a reader's extra is not installed. Any other failure is raised."""
    errors: dict[str, Error] = {}
    for member in members:
        if member.suffix.lower() not in errors:
            try:
                return member, archive.read_model(member, directory)
            except Error as error:
                if not _is_caused_by_import(error):
                    raise
                errors[member.suffix.lower()] = error
    raise next(iter(errors.values()))


def _is_caused_by_import(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, ImportError) or _is_caused_by_import(error.__cause__))
