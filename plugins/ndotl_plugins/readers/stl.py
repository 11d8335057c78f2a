"""STL, binary or ASCII. Face normals are computed from the winding, because the stored ones are often wrong."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ndotl import Error, Folder, Model
from ndotl.meshes import make_mesh, make_part, near_origin, plain_material
from ndotl_plugins.readers.text import Array, find_token_offsets, normalize_text, parse_numbers

_HEADER_SIZE = 84
_FACET = np.dtype([("normal", "<f4", 3), ("vertices", "<f4", (3, 3)), ("color", "<u2")])
_MESHLAB_HEADER = b"COLOR=\x7f\x7f\x7f MATERIAL="
_ASCII_SIGNATURE = re.compile(rb"\s*solid", re.IGNORECASE)


def read(path: Path, directory: Folder) -> Model:
    data = path.read_bytes()
    facet_count = int.from_bytes(data[80:_HEADER_SIZE], "little")
    # Many binary files also begin with "solid", but their triangle count contains a zero byte.
    prefix = normalize_text(data[:400])
    is_ascii = (
        len(data) != _HEADER_SIZE + facet_count * _FACET.itemsize
        and _ASCII_SIGNATURE.match(prefix)
        and b"\0" not in prefix
    )
    positions, colors = (
        (_read_ascii(normalize_text(data)), None) if is_ascii else _read_binary(data, facet_count, directory)
    )
    positions, matrix = near_origin(positions)
    triangles = np.arange(len(positions), dtype=np.int32).reshape(-1, 3)
    mesh = make_mesh(positions, triangles, colors=colors, crease_angle=0, srgb_colors=True)
    return Model((replace(make_part(mesh), matrix=matrix),), bare_up="z")


def _read_ascii(data: bytes) -> Array:
    body = re.sub(rb"solid[^\n]*?(?=facet\s+normal|\n)", b" ", data.lower())
    vertices = re.findall(rb"vertex\s+(\S+\s+\S+\s+\S+)", body)
    if len(vertices) != 3 * body.count(b"endfacet") or not body.rstrip().endswith((b"end", b"endfacet")):
        raise Error("is truncated, or has a facet without three vertices")
    text = b" ".join(vertices)
    return parse_numbers(text, np.float64, len(find_token_offsets(text))).reshape(-1, 3)


def _read_binary(data: bytes, facet_count: int, directory: Folder) -> tuple[Array, Array | None]:
    if len(data) < _HEADER_SIZE + facet_count * _FACET.itemsize:
        raise Error(f"is truncated or is not an STL file: {len(data):,} bytes cannot hold {facet_count:,} triangles")
    facet_count += _count_extra_facets(data[_HEADER_SIZE + facet_count * _FACET.itemsize :], directory)
    facets = np.frombuffer(data, _FACET, facet_count, _HEADER_SIZE)
    colors = _read_colors(data[:80], facets["color"])
    return facets["vertices"].reshape(-1, 3), None if colors is None else np.repeat(colors, 3, axis=0)


def _count_extra_facets(trailer: bytes, directory: Folder) -> int:
    """Counts the facets past the header's count, which a streaming writer leaves too low. Ignores padding and text."""
    content = trailer.rstrip(b"\0\x1a\r\n\t ")
    if len(trailer) < _FACET.itemsize or re.fullmatch(rb"[\s -~]*", content):
        return 0
    facet_count = -(-len(content) // _FACET.itemsize)
    if facet_count * _FACET.itemsize <= len(trailer):
        vertices = np.frombuffer(trailer, _FACET, facet_count)["vertices"]
        if (np.abs(vertices) < 1e12).all():  # other data gives NaN or huge coordinates
            return facet_count
    directory.omissions["trailer"] = f"a block of {len(trailer):,} bytes follows the header's triangle count"
    return 0


def _read_colors(header: bytes, packed: Array) -> Array | None:
    """Five bits a channel: red is lowest if `header` has Materialise's `COLOR=`, and highest in VisCAM's layout."""
    default = re.search(rb"COLOR=(...)", header, re.DOTALL)
    has_color = packed >= 0x8000
    shifts = [0, 5, 10] if default else [10, 5, 0]
    if header.startswith(_MESHLAB_HEADER):
        default = None  # a placeholder. MeshLab also sets bit 15 on a colored face, where Materialise clears it.
    elif default and packed.any():  # all zeros is an unused field, not black
        has_color = ~has_color
    if not default and not has_color.any():
        return None
    channels = (packed[:, None] >> np.array(shifts) & 31) / 31
    fallback = np.array(list(default[1])) / 255 if default else plain_material().color[:3]
    return np.where(has_color[:, None], channels, fallback)
