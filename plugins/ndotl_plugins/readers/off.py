"""Geomview's OFF, as text, with the prefixes `ST`, `C`, `N` and `4`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ndotl import Error, Folder, Mesh, Model
from ndotl.meshes import (
    gather_vertices,
    group_rows,
    make_mesh,
    make_part,
    near_origin,
    plain_material,
    ranges,
    run_starts,
    triangulate,
)
from ndotl_plugins.readers.colors import normalize_colors
from ndotl_plugins.readers.text import Array, NumberParseError, find_token_offsets, normalize_text, parse_numbers

# The keyword is optional, and ModelNet has no line break after it.
_HEADER = re.compile(
    rb"\s*(?:(?P<uv>ST)?(?P<prefix>[CN]{0,2})(?P<homogeneous>4)?(?:nOFF\s+3\s|OFF))?\s*"
    rb"(?P<vertex_count>\d+)\s+(?P<face_count>\d+)[^\n]*"
)
_CREASE_ANGLE = 30  # the format is used for polyhedra, whose faces are flat, as well as for scans


def read(path: Path, directory: Folder) -> Model:
    data = path.read_bytes()
    text = re.sub(rb"#[^\n]*", b"", normalize_text(data))
    if (header := _HEADER.match(text)) is None:
        raise Error("expected the keyword OFF, then the vertex and face counts; binary OFF is not supported")
    values, row_sizes = _parse_rows(text, header.end())
    vertex_count, face_count = int(header["vertex_count"]), int(header["face_count"])
    if len(row_sizes) < vertex_count + face_count:
        raise Error(
            f"is truncated: it declares {vertex_count:,} vertices and {face_count:,} faces, "
            f"but has {len(row_sizes):,} rows"
        )
    if not vertex_count:
        return Model(())
    width = int(row_sizes[0])
    if (is_uneven := row_sizes[:vertex_count] != width).any():
        raise Error(f"vertex {is_uneven.argmax()} does not have {width} numbers, as vertex 0 does")
    arrays = _split_vertex_columns(values[: vertex_count * width].reshape(-1, width), header)
    arrays["positions"], matrix = near_origin(arrays["positions"])
    if face_count:
        faces = values[vertex_count * width :], row_sizes[vertex_count:][:face_count]
        if not data.rstrip(b"\0").endswith((b"\n", b"\r")):
            _check_last_face(*faces)
        mesh = _build_faces(arrays, *faces)
    else:
        mesh = make_mesh(triangles=None, points=np.arange(vertex_count), srgb_colors=True, **arrays)
    return Model((replace(make_part(mesh), matrix=matrix),))


def _parse_rows(text: bytes, start: int) -> tuple[Array, Array]:
    """Returns the numbers after the offset `start`, and how many each non-blank line has."""
    body = text[start:]
    offsets = find_token_offsets(body)
    try:
        values = parse_numbers(body, np.float64, len(offsets))
    except NumberParseError as error:
        raise Error(f"line {text.count(b'\n', 0, start + error.offset) + 1}: {error}") from None
    line_ends = np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n"))
    sizes = np.diff(offsets.searchsorted(line_ends), prepend=0)
    return values, sizes[sizes > 0]


def _split_vertex_columns(rows: Array, header: re.Match[bytes]) -> dict[str, Any]:
    """A row is a position, a normal, a color and a UV. Many files with colors lack the prefix `C`."""
    position_end = 4 if header["homogeneous"] else 3
    normal_end = position_end + (3 if b"N" in (header["prefix"] or b"") else 0)
    color_end = rows.shape[1] - (2 if header["uv"] else 0)
    if color_end < normal_end:
        raise Error(f"each vertex has {rows.shape[1]} numbers, which is too few for its keyword")
    colors = rows[:, normal_end:color_end]
    return {
        "positions": rows[:, :3] / rows[:, 3:4] if header["homogeneous"] else rows[:, :3],
        "normals": rows[:, position_end:normal_end] if normal_end > position_end else None,
        "colors": normalize_colors(colors[:, :3]) if colors.shape[1] in (3, 4) else None,
        "uvs": rows[:, color_end:] if header["uv"] else None,
    }


def _check_last_face(values: Array, row_sizes: Array) -> None:
    """A color is optional, so a row that was cut off inside its color is recognized only by the other rows."""
    color_widths = row_sizes - 1 - values[run_starts(row_sizes)]
    if len(row_sizes) > 2 and color_widths[-1] < 3 <= color_widths[:-1].min():
        raise Error("is truncated: its last line is unterminated, and lacks the color that every other face has")


def _build_faces(arrays: dict[str, Any], values: Array, row_sizes: Array) -> Mesh:
    """A row is a vertex count, the indices, and optionally a color or a color map index."""
    starts = run_starts(row_sizes)
    counts = values[starts]
    if (is_invalid := ~((counts >= 0) & (counts < row_sizes))).any():
        raise Error(f"face {is_invalid.argmax()} has fewer indices than its vertex count")
    sizes = counts.astype(np.intp)
    indices = values[ranges(starts + 1, sizes)].astype(np.intp)
    if len(indices) and not 0 <= indices.min() <= indices.max() < len(arrays["positions"]):
        raise Error(f"a face has a vertex index outside 0 to {len(arrays['positions']) - 1}")
    triangles = indices[triangulate(arrays["positions"], indices, sizes)]
    mesh = make_mesh(triangles=triangles, crease_angle=_CREASE_ANGLE, srgb_colors=True, **arrays)
    has_color = row_sizes - 1 - sizes >= 3
    if not has_color.any() or (mesh.colors is not None and (mesh.colors != mesh.colors[0]).any()):
        return mesh
    colors = np.tile(plain_material().color, (len(sizes), 1))
    colors[has_color, :3] = normalize_colors(values[(starts + 1 + sizes)[has_color, None] + np.arange(3)])
    corner_vertices = mesh.triangles.ravel()
    corner_counts = 3 * np.maximum(sizes - 2, 0)
    corner_colors = colors.repeat(corner_counts, axis=0)
    first_corners, vertices = group_rows(corner_vertices, *corner_colors[:, :3].view(np.uint32).T)
    mesh = gather_vertices(mesh, corner_vertices[first_corners])
    return replace(mesh, triangles=vertices.reshape(-1, 3).astype(np.int32), colors=corner_colors[first_corners])
