"""Indexed geometry in the layout that the renderer reads."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

lazy from ndotl.assets.deformation import Deformer

Floats = NDArray[np.float32]
Indices = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Mesh:
    """Immutable contiguous arrays, with every index in range."""

    positions: Floats  # (V, 3)
    triangles: Indices  # (T, 3)
    normals: Floats  # (V, 3)
    uvs: Floats | None = None  # (V, 2), with (0, 0) at an image's bottom left
    uvs1: Floats | None = None  # (V, 2)
    colors: Floats | None = None  # (V, 4)
    tangents: Floats | None = None  # (V, 4); the bitangent, w · (normal × tangent), points along +v
    lines: Indices = field(default_factory=lambda: np.empty((0, 2), np.int32))
    points: Indices = field(default_factory=lambda: np.empty(0, np.int32))
    srgb_colors: bool = False  # `colors` must be decoded for the linear colour space
    attributes: dict[str, Floats] = field(default_factory=dict)  # custom vertex attributes by name, each (V, width)
    deformer: Deformer | None = None  # only in a rig's parts, with the attribute `SOURCE_VERTEX`

    @cached_property
    def used_vertices(self) -> NDArray[np.bool_] | None:
        """(V,) mask of the vertices that a triangle, line or point references, or None if that is all of them."""
        used = np.zeros(len(self.positions), bool)
        for indices in (self.triangles, self.lines, self.points):
            used[indices.ravel()] = True
        return None if used.all() else used

    @cached_property
    def trimmed_bounds(self) -> NDArray[np.float64]:
        """(2, 3) minimum and maximum of the central 80% of a sample of the used, finite vertices."""
        positions = self.positions if self.used_vertices is None else self.positions[self.used_vertices]
        sample = positions[:: len(positions) // 256 | 1].astype(np.float64)
        sample = np.sort(sample[np.isfinite(sample).all(axis=1)], axis=0)
        return sample[[len(sample) // 10, -1 - len(sample) // 10]] if len(sample) else np.zeros((2, 3))

    @cached_property
    def box_corners(self) -> Floats:
        """(8, 3) corners of the bounding box of the used, finite vertices."""
        points = self.positions if self.used_vertices is None else self.positions[self.used_vertices]
        points = points[np.isfinite(points).all(axis=1)]
        extents = [(axis.min(), axis.max()) if len(axis) else (0, 0) for axis in points.T]
        return np.array(list(product(*extents)), np.float32)
