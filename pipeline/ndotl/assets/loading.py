"""Loads a model file with the reader that is registered for its extension."""

import os
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ndotl import limits
from ndotl.assets.model import Folder, Model
from ndotl.assets.model_textures import prepare_model_textures
from ndotl.errors import Error

ModelReader = Callable[[Path, Folder], Model]

# What a reader may raise for a malformed file.
_PARSE_ERRORS = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    EOFError,
    RecursionError,
    struct.error,
)


def load_model(
    path: str | os.PathLike[str],
    readers: Mapping[str, ModelReader],
    allow: Iterable[str | os.PathLike[str]] = (),
    display_path: Path | None = None,
) -> tuple[Model, tuple[Path, ...]]:
    """Returns the model and the files that it depends on, `path` first.

    Any failure is an `Error` that names `display_path`, by default `path`.
    """
    path = Path(path)
    reader = readers.get(path.suffix.lower())
    if reader is None:
        raise Error(f"{path}: no reader for '{path.suffix}' files. Models may be: {', '.join(sorted(readers))}")
    directory = Folder(Path(os.path.realpath(path.parent)), tuple(map(Path, allow)), readers=readers)
    with translate_reader_errors(display_path or path):
        if not path.is_file():
            raise Error("no such file")
        try:
            model = reader(path, directory)
            _check_size(model)
        except (Error, *_PARSE_ERRORS):
            _check_not_placeholder(path)
            raise
        if model.unit is not None and not 0 < model.unit < np.inf:
            raise Error(f"its unit must be a positive length, but is {model.unit:g} m")
    directory.emit_notice(display_path or path)
    return prepare_model_textures(model), tuple(dict.fromkeys([path, *directory.requested_paths]))


@contextmanager
def translate_reader_errors(path: Path) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):
            yield
    except Error as error:
        raise Error(f"{path}: {error}") from error
    except OSError as error:
        raise Error(f"{path}: cannot be read: {error}") from error
    except MemoryError as error:
        raise Error(f"{path}: too large for the available memory") from error
    except _PARSE_ERRORS as error:
        detail = str(error) + (" is missing" if isinstance(error, KeyError) else "")
        raise Error(f"{path}: damaged, or not a {path.suffix} file ({detail[:200]})") from error


def _check_not_placeholder(path: Path) -> None:
    """What a failed download or checkout leaves, which a parser's own error would not name."""
    with path.open("rb") as file:
        head = file.read(64).lower()
    if not head:
        raise Error("is empty (0 bytes)")
    if head.startswith(b"version https://git-lfs."):
        raise Error("is a Git LFS pointer, not the model; `git lfs pull` fetches it")
    if head.lstrip().startswith(b"<!doctype html"):
        raise Error("is an HTML page, not a model")


def _check_size(model: Model) -> None:
    primitive_count = sum(
        len(part.mesh.triangles) + len(part.mesh.lines) + len(part.mesh.points) for part in model.parts
    )
    if not primitive_count:
        raise Error("contains no triangles, lines or points")
    if primitive_count > limits.TRIANGLES:
        raise Error(f"{primitive_count:,} triangles are more than the limit of {limits.TRIANGLES:,}")
