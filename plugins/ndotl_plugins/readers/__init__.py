"""Model readers by file extension. A format's code and libraries load when its first file is read."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ndotl import Folder, Model
from ndotl_plugins.readers.dispatch import read_model

_MODULES = {
    ".3mf": "three_mf",
    ".dae": "dae",
    ".fbx": "fbx",
    ".glb": "gltf",
    ".gltf": "gltf",
    ".obj": "obj",
    ".off": "off",
    ".ply": "ply",
    ".step": "step",
    ".stl": "stl",
    ".stp": "step",
    ".vrm": "gltf",
    ".zae": "zae",
    ".zip": "zip",
}
READERS: dict[str, Callable[[Path, Folder], Model]] = {
    extension: partial(read_model, module) for extension, module in _MODULES.items()
}
