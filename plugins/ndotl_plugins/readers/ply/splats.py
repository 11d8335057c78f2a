"""Gaussian splats, which are drawn as points."""

from dataclasses import replace

import numpy as np

from ndotl import Error, Material
from ndotl.meshes import plain_material
from ndotl_plugins.readers.ply.elements import Element
from ndotl_plugins.readers.text import Array

_CHUNK_SIZE = 256
_ALPHA_CUTOFF = 0.1  # as opaque points, the faintest splats would hide the surface


def make_splat_material() -> Material:
    """Returns an unlit material, since splats' colors include the lighting."""
    return replace(plain_material(colored=True), lighting="unlit")


def invalidate_faint_splats(positions: Array, colors: Array) -> Array:
    """Returns `positions` with NaN for nearly transparent splats, which are then neither drawn nor framed."""
    if colors.shape[1] < 4 or not (colors[:, 3] > _ALPHA_CUTOFF).any():
        return positions
    return np.where(colors[:, 3:] < _ALPHA_CUTOFF, np.nan, positions)


def decompress_splats(vertex: Element, chunk: Element) -> tuple[Array, Array]:
    """Returns positions and RGBA from SuperSplat's format, in which each is a fraction of its chunk's range."""
    if vertex.count > chunk.count * _CHUNK_SIZE:
        raise Error(f"{vertex.count:,} splats need more than {chunk.count:,} chunks of {_CHUNK_SIZE}")
    chunk_indices = np.arange(vertex.count) // _CHUNK_SIZE

    def unpack_fields(name: str, shifts: list[int], maxima: list[int], axes: str) -> Array:
        fractions = (vertex.values[name].astype(np.int64)[:, None] >> shifts & maxima) / maxima
        for column, axis in enumerate(axes):
            if f"min_{axis}" in chunk.values:  # older files have no color ranges
                low, high = (chunk.values[f"{bound}_{axis}"][chunk_indices] for bound in ("min", "max"))
                fractions[:, column] = low + (high - low) * fractions[:, column]
        return fractions

    positions = unpack_fields("packed_position", [21, 11, 0], [2047, 1023, 2047], "xyz")
    return positions, unpack_fields("packed_color", [24, 16, 8, 0], [255] * 4, "rgb").clip(0, 1)
