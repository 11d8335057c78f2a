"""The part of Assimp 6's C interface that reads a scene. Each structure ends at the last field that is used."""

import ctypes
import sys
from collections.abc import Iterator
from ctypes import POINTER, c_char, c_char_p, c_double, c_float, c_int, c_uint, c_void_p
from ctypes.util import find_library
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from ndotl import Error
from ndotl.extras import format_install_hint
from ndotl_plugins.readers.text import Array, decode_name

_DISTRIBUTION, _MAJOR_VERSION = "cmeel-assimp", 6
_WINDOWS_LIBRARY_NAMES = "assimp", "assimp-vc143-mt"
_METADATA_TYPES: dict[int, Any] = {0: ctypes.c_bool, 1: c_int, 3: c_float, 4: c_double, 9: c_uint}
_METADATA_STRING = 5

FACE = np.dtype([("size", "i4"), ("indices", "P")], align=True)
VERTEX_WEIGHT = np.dtype([("vertex", "i4"), ("weight", "f4")])
VECTOR_KEY = np.dtype([("time", "f8"), ("value", "f4", 3), ("interpolation", "i4")], align=True)
QUATERNION_KEY = np.dtype([("time", "f8"), ("value", "f4", 4), ("interpolation", "i4")], align=True)  # w, x, y, z


def _define_structure(**fields: Any) -> Any:
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


# fmt: off
String = _define_structure(length=c_uint, data=c_char * 1024)
Metadata = _define_structure(
    count=c_uint, keys=POINTER(String), values=POINTER(_define_structure(type=c_int, data=c_void_p)))
Node = _define_structure(
    name=String, matrix=c_float * 16, parent=c_void_p, child_count=c_uint, children=c_void_p, mesh_count=c_uint,
    meshes=c_void_p, metadata=POINTER(Metadata))
Bone = _define_structure(
    name=String, weight_count=c_uint, armature=c_void_p, node=c_void_p, weights=c_void_p, offset_matrix=c_float * 16)
AnimMesh = _define_structure(name=String, positions=c_void_p, normals=c_void_p)
Mesh = _define_structure(
    primitive_types=c_uint, vertex_count=c_uint, face_count=c_uint, positions=c_void_p, normals=c_void_p,
    tangents=c_void_p, bitangents=c_void_p, colors=c_void_p * 8, uvs=c_void_p * 8, uv_widths=c_uint * 8,
    faces=c_void_p, bone_count=c_uint, bones=c_void_p, material_index=c_uint, name=String, target_count=c_uint,
    targets=c_void_p)
MaterialProperty = _define_structure(
    key=String, semantic=c_uint, index=c_uint, size=c_uint, type=c_int, data=c_void_p)
Material = _define_structure(properties=c_void_p, property_count=c_uint)
Texture = _define_structure(size=c_uint, height=c_uint, format=c_char * 9, data=c_void_p, name=String)
NodeAnim = _define_structure(
    name=String, translation_count=c_uint, translations=c_void_p, rotation_count=c_uint, rotations=c_void_p,
    scale_count=c_uint, scales=c_void_p)
MorphKey = _define_structure(time=c_double, targets=c_void_p, weights=c_void_p, count=c_uint)
MorphAnim = _define_structure(name=String, key_count=c_uint, keys=POINTER(MorphKey))
Animation = _define_structure(
    name=String, duration=c_double, ticks_per_second=c_double, channel_count=c_uint, channels=c_void_p,
    mesh_channel_count=c_uint, mesh_channels=c_void_p, morph_channel_count=c_uint, morph_channels=c_void_p)
Scene = _define_structure(
    flags=c_uint, root=POINTER(Node), mesh_count=c_uint, meshes=c_void_p, material_count=c_uint, materials=c_void_p,
    animation_count=c_uint, animations=c_void_p, texture_count=c_uint, textures=c_void_p, light_count=c_uint,
    lights=c_void_p, camera_count=c_uint, cameras=c_void_p, metadata=POINTER(Metadata))
# fmt: on


@cache
def load_library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(_find_library_path())
    except (ImportError, OSError) as error:
        raise Error(f"this needs Assimp, which could not be loaded: {format_install_hint('fbx')}") from error
    if (version := library.aiGetVersionMajor()) != _MAJOR_VERSION:
        raise Error(f"this needs Assimp {_MAJOR_VERSION}, not {version}: {format_install_hint('fbx')}")
    library.aiCreatePropertyStore.restype = c_void_p
    library.aiSetImportPropertyInteger.argtypes = c_void_p, c_char_p, c_int
    library.aiImportFileFromMemoryWithProperties.argtypes = c_char_p, c_uint, c_uint, c_char_p, c_void_p
    library.aiImportFileFromMemoryWithProperties.restype = POINTER(Scene)
    library.aiGetErrorString.restype = c_char_p
    return library


def _find_library_path() -> str:
    """The wheel's library. Windows has no wheel, and searches PATH."""
    if sys.platform == "win32":
        paths = [path for name in _WINDOWS_LIBRARY_NAMES if (path := find_library(name))]
    else:
        files = metadata.files(_DISTRIBUTION) or ()
        paths = [str(file.locate()) for file in files if file.name.startswith("libassimp.")]
    if not paths:
        raise ImportError("found no Assimp library")
    return paths[0]


def import_scene(data: bytes, options: dict[str, int]) -> Any:
    """Returns a `Scene` that is never freed, so call this in a worker process."""
    library = load_library()
    store = library.aiCreatePropertyStore()
    for name, value in options.items():
        library.aiSetImportPropertyInteger(store, name.encode(), value)
    if not (scene := library.aiImportFileFromMemoryWithProperties(data, len(data), 0, b"fbx", store)):
        raise ValueError(decode_name(library.aiGetErrorString()))
    return scene.contents


def iterate_pointers(structure: Any, address: int | None, count: int) -> Iterator[Any]:
    return (structure.from_address(pointer) for pointer in view_array(address, np.uintp, count).tolist())


def view_array(address: int | None, dtype: Any, *shape: int) -> Array:
    size = np.dtype(dtype).itemsize * int(np.prod(shape))
    return np.frombuffer((c_char * size).from_address(address) if address else b"", dtype).reshape(shape)


def read_matrix(matrix: Any) -> Array:
    return np.frombuffer(matrix, np.float32).reshape(4, 4).astype(float)


def read_string(string: Any) -> str:
    return decode_name(string.data)


def read_metadata(pointer: Any) -> dict[str, Any]:
    """Returns the entries that are numbers or strings."""
    entries = {}
    for index in range(pointer.contents.count if pointer else 0):
        key, entry = read_string(pointer.contents.keys[index]), pointer.contents.values[index]
        if entry.data and entry.type == _METADATA_STRING:
            entries[key] = read_string(String.from_address(entry.data))
        elif entry.data and entry.type in _METADATA_TYPES:
            entries[key] = _METADATA_TYPES[entry.type].from_address(entry.data).value
    return entries
