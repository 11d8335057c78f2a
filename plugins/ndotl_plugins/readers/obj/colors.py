"""OBJ vertex colors, and how they combine with materials."""

from dataclasses import replace
from functools import cache

import numpy as np

from ndotl import Error, Folder, Material, Part
from ndotl.meshes import drop_colors_under_texture
from ndotl_plugins.readers.colors import normalize_colors
from ndotl_plugins.readers.obj.statements import Statements
from ndotl_plugins.readers.text import Array


def read_vertex_colors(file: Statements, rows: Array, sizes: Array, directory: Folder) -> Array | None:
    """Returns RGB in [0, 1] from the `v` statements' `rows`, which have `sizes` numbers, or from ZBrush's comments."""
    if not (sizes >= 6).any():
        return _read_polypaint(file, len(rows), directory)
    # Seven numbers are `x y z r g b a`, or `x y z w r g b` with a weight of 1.
    has_weight = (sizes == 7).all() and (rows[:, 3] == 1).all() and np.ptp(rows[:, 6]) > 0
    rgb = rows[:, 4:7] if has_weight else rows[:, 3:6]
    return np.where(sizes[:, None] >= 6, normalize_colors(rgb), 1)


def resolve_colors(parts: list[Part]) -> list[Part]:
    """A texture replaces vertex colors, and vertex colors replace a gray `Kd`, which exporters write by default."""
    colored = [part.mesh.colors[:, :3] for part in parts if part.mesh.colors is not None]
    has_face_colors = any(np.ptp(part.material.color[:3]) for part in parts)
    if has_face_colors and colored and all((rgb == colored[0][0, 0]).all() for rgb in colored):
        # MeshLab writes face colors as materials, beside vertex colors that hold its default gray.
        return [replace(part, mesh=replace(part.mesh, colors=None)) for part in parts]
    whiten_once = cache(_whiten_material)
    resolved = []
    for part in map(drop_colors_under_texture, parts):
        colors = part.mesh.colors
        if colors is not None and not np.ptp(part.material.color[:3]) and np.ptp(colors[:, :3]):
            part = replace(part, material=whiten_once(part.material))
        resolved.append(part)
    return resolved


def _whiten_material(material: Material) -> Material:
    alpha = material.color[3]
    white = np.array([1, 1, 1, alpha], np.float32)
    return replace(material, color=white)


def _read_polypaint(file: Statements, vertex_count: int, directory: Folder) -> Array | None:
    """`#MRGB` lines hold a mask, red, green and blue byte for each vertex, in hexadecimal."""
    lines = file.find_lines("#MRGB")
    if not len(lines):
        return None
    colors = np.ones((vertex_count, 3))
    # Each block of lines colors the vertices since the previous block; an unpainted subtool has no block.
    preceding_counts = file.count_preceding("v", lines)
    blocks: dict[int, bytearray] = {}
    for line, end, text in zip(lines, preceding_counts, file.read_arguments("#MRGB"), strict=True):
        try:
            blocks.setdefault(int(end), bytearray()).extend(bytes.fromhex(text))
        except ValueError:
            raise Error(f"line {line + 1}: expected hexadecimal MMRRGGBB values, not {text[:40]!r}") from None
    if sum(map(len, blocks.values())) == 4 * vertex_count:
        blocks = {vertex_count: bytearray().join(blocks.values())}
    for end, block in blocks.items():
        if len(block) % 4 or len(block) > 4 * end:
            directory.omissions["#MRGB"] = f"a #MRGB block has {len(block) / 4:g} colors for {end} vertices"
            return None
        colors[end - len(block) // 4 : end] = np.frombuffer(block, np.uint8).reshape(-1, 4)[:, 1:] / 255
    return colors
