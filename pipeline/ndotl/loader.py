"""`ndotl.load`, which reads a model file for use in scenes."""

import os
from collections.abc import Buffer, Callable, Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from ndotl.assets.loading import load_model
from ndotl.assets.model import Model
from ndotl.errors import Error
from ndotl.meshes.validation import mark_valid
from ndotl.stages.registry import Registry, coerce_to_tuple
lazy from ndotl.assets.rig import Rig


def load(
    source: str | os.PathLike[str] | Buffer | BinaryIO,
    format: str | None = None,
    *,
    plugins: Iterable[Any] = (),
    allow: Iterable[str | os.PathLike[str]] = (),
) -> Model:
    """Reads a model from a path, or from bytes or a binary file object in `format`, such as "glb".

    Bytes may reference no other file. `plugins` and `allow` are as for `Renderer`.
    """
    readers = Registry(plugins=plugins).readers
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if format is not None and _normalize_extension(format) != path.suffix.lower():
            raise Error(f"{path}: the extension of a path selects its format; to read it as '{format}', pass its bytes")
        directories = [Path(directory).expanduser().absolute() for directory in coerce_to_tuple(allow)]
        return _finish_model(load_model(path, readers, directories)[0])
    name = getattr(source, "name", None)
    extension = _normalize_extension(format or (Path(name).suffix if isinstance(name, str) else ""))
    if extension not in readers:
        problem = f"no reader for the format '{extension[1:]}'" if extension[1:] else "bytes need a `format`"
        raise Error(f"{problem}; choose from: {', '.join(sorted(each[1:] for each in readers))}")
    data = source.read() if not isinstance(source, Buffer) and hasattr(source, "read") else source
    if not isinstance(data, Buffer):
        raise Error(f"expected a path, bytes or a file opened in binary mode, got {type(source).__name__}")
    with TemporaryDirectory(prefix="ndotl-") as directory:  # a plugin's reader may need a real file
        path = Path(directory, f"model{extension}")
        path.write_bytes(data)
        return _finish_model(load_model(path, readers, display_path=Path(f"<bytes>{extension}"))[0])


class _PicklableRigLoader:
    """A reader's `load_rig` holds its open document, so a pickle gets the rig instead."""

    def __init__(self, source: Callable[[], Rig] | Rig) -> None:
        self._source = source

    def __call__(self) -> Rig:
        return self._source() if callable(self._source) else self._source

    def __reduce__(self) -> tuple[Any, ...]:
        return _PicklableRigLoader, (self(),)


def _finish_model(model: Model) -> Model:
    return mark_valid(replace(model, load_rig=_PicklableRigLoader(model.load_rig)) if model.load_rig else model)


def _normalize_extension(format: str) -> str:
    return f".{format.lower().removeprefix('.')}"
