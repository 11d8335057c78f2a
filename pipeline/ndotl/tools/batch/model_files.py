"""Builds a job for each model file among a list of files and directories."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from ndotl.errors import Error, escape_control_characters
from ndotl.tools.batch.jobs import LocatedJob, fold_name


def list_model_jobs(
    paths: Sequence[Path], extensions: Collection[str], output_directory: Path | None
) -> list[LocatedJob]:
    """A job's name is its model's path below the directory that holds all of `paths`, without the extension.

    The extension stays where two models differ only by it, and where the image would lie beside its model, since a
    PNG of that name may be the model's texture.
    """
    models = {
        Path(os.path.abspath(file)): file  # noqa: PTH100  (this one removes `..` and follows no link)
        for path in paths
        for file in _list_files(path)
        if file.suffix.lower() in extensions
    }
    if not models:
        raise Error(f"{paths[0]}: found no model files; their extensions are {', '.join(sorted(extensions))}")
    root = Path(os.path.commonpath([os.path.abspath(path if path.is_dir() else path.parent) for path in paths]))  # noqa: PTH100
    names = {model: _escape_name(model.relative_to(root).as_posix()) for model in models}
    stems = {model: name.removesuffix(model.suffix) for model, name in names.items()}
    stem_counts = Counter(map(fold_name, [*stems.values(), *names.values()]))
    is_in_place = output_directory is not None and output_directory.resolve() == root.resolve()
    jobs, name_counts = [], Counter[str]()
    for model, typed_path in models.items():
        name = names[model] if is_in_place or stem_counts[fold_name(stems[model])] > 1 else stems[model]
        name_counts[fold_name(name)] += 1
        if (count := name_counts[fold_name(name)]) > 1:  # the files differ only in letter case
            name = f"{name}-{count}"
        jobs.append(LocatedJob(str(typed_path), name=name, source=model))
    return jobs


def overlaps_inputs(output_directory: Path, paths: Sequence[Path]) -> bool:
    """Whether `output_directory` is, holds or lies below the directory of any of `paths`."""
    output = output_directory.resolve()
    directories = {(path if path.is_dir() else path.parent).resolve() for path in paths}
    return any(output.is_relative_to(each) or each.is_relative_to(output) for each in directories)


def _list_files(path: Path) -> Iterator[Path]:
    """`path`, or the files below it in sorted order, except hidden ones and macOS's resource forks."""
    if not path.is_dir():
        if not path.exists():
            raise Error(f"{path}: no such file or directory")
        yield path
        return
    for directory, subdirectories, files in path.walk(on_error=_raise_listing_error):
        subdirectories[:] = sorted(name for name in subdirectories if not name.startswith((".", "__MACOSX")))
        yield from (directory / name for name in sorted(files) if not name.startswith("."))


def _raise_listing_error(error: OSError) -> None:
    raise Error(f"{error.filename}: cannot list it: {error.strerror}") from error


def _escape_name(name: str) -> str:
    return escape_control_characters(name).replace("\\", "_")
