"""A procedural mesh that a plugin registers by name."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ndotl.assets.mesh import Mesh


@dataclass(frozen=True)
class Primitive:
    """`build_mesh` returns a right-handed mesh with counter-clockwise front faces. It is called on first use.

    Unity's coordinates negate `mirror_axis`. With the default, Z, an unrotated camera gets the same image in both.
    """

    build_mesh: Callable[[], Mesh]
    mirror_axis: Literal[0, 1, 2] = 2

    def get_mesh(self, unity: bool = False) -> Mesh:
        return self._left_handed_mesh if unity else self._right_handed_mesh

    @cached_property
    def _right_handed_mesh(self) -> Mesh:
        if not isinstance(mesh := self.build_mesh(), Mesh):
            raise TypeError(f"build_mesh must return an ndotl.Mesh, got {type(mesh).__name__}")
        return mesh

    @cached_property
    def _left_handed_mesh(self) -> Mesh:
        mesh, signs = self._right_handed_mesh, np.array([1, 1, 1, -1], np.float32)  # the last is the bitangent's
        signs[self.mirror_axis] = -1
        return replace(
            mesh,
            positions=mesh.positions * signs[:3],
            normals=mesh.normals * signs[:3],
            tangents=None if mesh.tangents is None else mesh.tangents * signs,
            triangles=np.ascontiguousarray(mesh.triangles[:, [0, 2, 1]]),
        )
