"""STEP, which Open CASCADE tessellates and converts to glTF through cascadio."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ndotl import Error, Folder, Material, Model
from ndotl.extras import import_optional_dependency
from ndotl.meshes import plain_material
from ndotl_plugins.readers import gltf
from ndotl_plugins.readers.isolation import run_isolated
from ndotl_plugins.readers.text import normalize_text

_RELATIVE_DEFLECTION = 0.005  # of each edge's size, so that the result is independent of scale
_ANGULAR_DEFLECTION = 0.3  # radians
_ROUGHNESS = 0.4


class _MemoryFile(Path):
    data: bytes

    def read_bytes(self) -> bytes:
        return self.data


def read(path: Path, directory: Folder) -> Model:
    data = normalize_text(path.read_bytes())
    # Open CASCADE skips what it cannot parse, and would return a part that lacks faces.
    if (end := data.rfind(b"END-ISO-10303-21")) < 0:
        raise Error("is truncated or is not a STEP file: it has no END-ISO-10303-21")
    if (offset := data.find(b"\0", 0, end)) >= 0:
        raise Error(f"is damaged: line {data.count(b'\n', 0, offset) + 1} has a NUL byte")
    cascadio = import_optional_dependency("cascadio", "step")
    convert = partial(
        cascadio.load,
        data,
        tol_linear=_RELATIVE_DEFLECTION,
        tol_angular=_ANGULAR_DEFLECTION,
        tol_relative=True,
        use_parallel=False,  # a batch has a worker for each core
    )
    converted = _MemoryFile(path.name)
    converted.data = run_isolated(convert, len(data))
    if not converted.data:
        raise Error("damaged, or has no shapes: Open CASCADE could not convert it")
    model = gltf.read(converted, directory)
    parts = model.parts
    ignored = ["annotations and tolerances"] if b"ANNOTATION_OCCURRENCE" in data else []
    if b"DOCUMENT_FILE" in data:
        ignored.append("parts in other files")
    convert_material = cache(_convert_material)
    surfaces = [replace(part, material=convert_material(part.material)) for part in parts if len(part.mesh.triangles)]
    if 0 < len(surfaces) < len(parts):
        ignored.append("construction curves and points")
    return replace(model, parts=tuple(surfaces or parts), ignored=tuple(ignored), up=None, bare_up="z", unit=1)


def _convert_material(source: Material) -> Material:
    """STEP states only a colour, where glTF's defaults would make a rough metal. No colour gives a single-sided one."""
    if not source.double_sided:
        return plain_material()
    return Material(color=source.color, alpha=source.alpha, roughness=_ROUGHNESS, double_sided=True, lighting="pbr")
