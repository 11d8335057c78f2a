"""The result of primitive assembly: triangles, with lines and points as screen-facing quads."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

lazy from ndotl.assets.mesh import Mesh

_QUAD = np.array([[0, 1, 2], [0, 2, 3]], np.int32)


@dataclass(frozen=True, eq=False)
class Assembly:
    """Triangles over the mesh's V vertices and, numbered from V on, over the vertices of quads."""

    triangles: NDArray[np.int32]  # (T, 3)
    anchors: NDArray[np.int32]  # (C, 2) for each quad vertex, its mesh vertex and the one that orients the quad
    offsets: NDArray[np.float32]  # (C, 2) its offset in pixels, along and across that direction
    opposites: NDArray[np.int32] | None = None  # (C, 2) mesh vertices that must be on one side of its line on screen
    depth_bias: float = 0.0  # how far quads move towards the camera, in pixel sizes at their depth

    @classmethod
    def of(
        cls,
        mesh: Mesh,
        triangles: ArrayLike = (),
        lines: ArrayLike = (),
        points: ArrayLike = (),
        width: float = 1.5,
        size: float = 3.0,
        opposites: ArrayLike | None = None,
        depth_bias: float = 0.0,
    ) -> Assembly:
        """From indices of the mesh's vertices. Lines are `width` pixels wide, and points `size` across.

        `opposites` has two vertices for each line, which is drawn only while they are on the same side of it on screen.
        With the third vertices of an edge's faces, that is the test for a silhouette. The line then lies outside the
        edge. If the two are equal, it is always drawn, and centred.
        """
        faces = np.asarray(triangles, np.int32).reshape(-1, 3)
        line_indices = np.asarray(lines, np.int32).reshape(-1, 2)
        point_indices = np.asarray(points, np.int32).reshape(-1, 1)
        anchors = np.concatenate(
            [line_indices[:, [0, 1, 0, 1, 1, 0, 1, 0]].reshape(-1, 2), np.tile(point_indices, 8).reshape(-1, 2)]
        )
        line_offsets = np.array([[-1, 1], [-1, -1], [-1, 1], [-1, -1]], np.float32) * (width / 2)
        point_offsets = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32) * (size / 2)
        offsets = np.concatenate(
            [np.tile(line_offsets, (len(line_indices), 1)), np.tile(point_offsets, (len(point_indices), 1))]
        )
        starts = len(mesh.positions) + np.arange(0, len(anchors), 4, dtype=np.int32)
        quads = (starts[:, None, None] + _QUAD).reshape(-1, 3)
        if opposites is not None:
            pairs = np.concatenate([np.asarray(opposites, np.int32).reshape(-1, 2), np.tile(point_indices, 2)])
            opposites = pairs.repeat(4, axis=0)
        return cls(np.concatenate([faces, quads]) if len(quads) else faces, anchors, offsets, opposites, depth_bias)

    def has_valid_indices(self, vertex_count: int) -> bool:
        """Whether every index is in range for a mesh of `vertex_count` vertices."""
        limits = [(self.triangles, vertex_count + len(self.anchors)), (self.anchors, vertex_count)]
        if self.opposites is not None:
            if self.opposites.shape != self.anchors.shape:
                return False
            limits.append((self.opposites, vertex_count))
        return all(not indices.size or (indices.min() >= 0 and indices.max() < end) for indices, end in limits)
