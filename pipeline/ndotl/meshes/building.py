"""Builds a `Mesh` from unvalidated arrays."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ndotl import limits
from ndotl.assets.mesh import Mesh
from ndotl.errors import Error
from ndotl.meshes.grouping import Array
from ndotl.meshes.normals import compute_face_normals, compute_vertex_normals
from ndotl.meshes.splitting import assign_corner_attribute, assign_face_attribute

CREASE_ANGLE = 60.0  # degrees, as when Unity imports a model


@np.errstate(all="ignore")
def make_mesh(
    positions: ArrayLike,
    triangles: ArrayLike | None,
    normals: ArrayLike | None = None,
    uvs: ArrayLike | None = None,
    colors: ArrayLike | None = None,
    tangents: ArrayLike | None = None,
    lines: ArrayLike | None = None,
    points: ArrayLike | None = None,
    uvs1: ArrayLike | None = None,
    crease_angle: float = CREASE_ANGLE,
    srgb_colors: bool = False,
    smoothing_groups: Array | None = None,
    attributes: Mapping[str, ArrayLike] | None = None,
) -> Mesh:
    """Validates and copies the arrays. Triangles keep their order and their vertex order.

    Missing normals are smooth between faces that meet at less than `crease_angle` degrees and have the same value in
    `smoothing_groups`, if given. `colors` is RGB or RGBA in [0, 1]. `attributes` maps the name of each custom vertex
    attribute to an array of shape (V,) or (V, 1) to (V, 4).
    """
    vertices = _validate_rows("positions", positions, (3,)).astype(np.float32, order="C")
    vertex_count = len(vertices)

    def convert_vertex_array(name: str, values: ArrayLike | None, *widths: int) -> Any:
        if values is None:
            return None
        rows = _validate_rows(name, values, widths)
        if len(rows) != vertex_count:
            raise Error(f"{name} has {len(rows)} rows, but there are {vertex_count} positions")
        return rows.astype(np.float32, order="C")

    def convert_attribute(name: str, values: ArrayLike) -> Any:
        if not (isinstance(name, str) and name.isidentifier()):
            raise Error(f"attribute name {name!r} must be a Python identifier")
        return convert_vertex_array(f"attribute '{name}'", values)

    rgba = convert_vertex_array("colors", colors, 3, 4)
    if rgba is not None and rgba.shape[1] == 3:
        rgba = np.hstack([rgba, np.ones((vertex_count, 1), np.float32)])
    mesh = Mesh(
        positions=vertices,
        triangles=_validate_indices("triangles", triangles, 3, vertex_count),
        normals=np.zeros(vertices.shape, np.float32)
        if normals is None
        else convert_vertex_array("normals", normals, 3),
        uvs=convert_vertex_array("uvs", uvs, 2),
        uvs1=convert_vertex_array("uvs1", uvs1, 2),
        colors=rgba,
        tangents=convert_vertex_array("tangents", tangents, 4),
        lines=_validate_indices("lines", lines, 2, vertex_count),
        points=_validate_indices("points", None if points is None else np.ravel(points), 1, vertex_count).ravel(),
        srgb_colors=srgb_colors,
        attributes={name: convert_attribute(name, values) for name, values in (attributes or {}).items()},
    )
    if not len(mesh.triangles):
        return mesh
    if normals is None and crease_angle <= 0:
        return assign_face_attribute(mesh, "normals", compute_face_normals(vertices, mesh.triangles))
    if normals is None:
        return assign_corner_attribute(
            mesh, "normals", *compute_vertex_normals(vertices, mesh.triangles, crease_angle, smoothing_groups)
        )
    has_normal = np.abs(mesh.normals) @ np.ones(3, np.float32) > 0  # exporters write zeros or NaN for a missing one
    if has_normal.all() or (has_normal.any() and has_normal[mesh.triangles].all()):
        return mesh
    smooth, corners, sharp = compute_vertex_normals(vertices, mesh.triangles, crease_angle, smoothing_groups)
    if has_normal.any():
        is_missing = ~has_normal[mesh.triangles.ravel()[corners]]
        smooth, corners, sharp = np.where(has_normal, mesh.normals.T, smooth), corners[is_missing], sharp[:, is_missing]
    return assign_corner_attribute(mesh, "normals", smooth, corners, sharp)


def normalize_attribute_name(name: str) -> str:
    """Converts a file's name for a vertex attribute to a lower-case identifier: `_WIND.Speed` gives `wind_speed`."""
    identifier = "_".join(re.findall(r"[^\W_]+", name.lower()))
    return identifier if identifier.isidentifier() else re.sub(r"(?a)\W", "_", f"attribute_{identifier}")


def _validate_rows(name: str, values: ArrayLike, widths: tuple[int, ...]) -> Array:
    """Without `widths`, any width is valid."""
    requirement = f"{name} must be rows of {' or '.join(map(str, widths)) or 'one or more'} numbers"
    try:
        rows = np.asarray(values)
    except ValueError:
        raise Error(f"{requirement}, but its rows differ in length") from None
    if not rows.size:
        return np.empty((0, widths[0] if widths else 1), np.int32)
    if rows.ndim == 1 and (not widths or 1 in widths):
        rows = rows[:, None]
    if rows.dtype.kind not in "iufb":
        raise Error(requirement)
    if rows.ndim != 2 or (widths and rows.shape[1] not in widths):
        raise Error(f"{requirement}, not of shape {rows.shape}")
    return rows


def _validate_indices(name: str, values: ArrayLike | None, width: int, vertex_count: int) -> Array:
    if values is None:
        return np.empty((0, width), np.int32)
    rows = _validate_rows(name, values, (width,))
    if len(rows) > limits.TRIANGLES:
        raise Error(f"{len(rows):,} {name} are more than the limit of {limits.TRIANGLES:,}")
    if rows.dtype.kind == "b" or (rows.dtype.kind == "f" and (rows != np.rint(rows)).any()):
        raise Error(f"{name} must be integers")
    if rows.size and (rows.min() < 0 or rows.max() >= vertex_count):
        row, column = np.argwhere((rows < 0) | (rows >= vertex_count))[0]
        raise Error(f"{name}[{row}]: expected vertex indices in [0, {vertex_count}), got {rows[row, column]}")
    return rows.astype(np.int32, order="C")
