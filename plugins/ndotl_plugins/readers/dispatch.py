"""Imports a built-in reader on demand, and orients the faces of its result."""

from importlib import import_module
from pathlib import Path

from ndotl import Folder, Model
lazy from ndotl.meshes import orient_faces

_ARCHIVE_MODULES = "zip", "zae"


def read_model(module: str, path: Path, directory: Folder) -> Model:
    """Reads `path` with the sibling module named `module`, which is imported on first use."""
    model = import_module(f"{__package__}.{module}").read(path, directory)
    if module in _ARCHIVE_MODULES:  # the member's reader has oriented it
        return model
    return orient_faces(model, flat_normals=module in ("stl", "three_mf"))
