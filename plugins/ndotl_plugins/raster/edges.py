from dataclasses import dataclass
from typing import Annotated

import numpy as np

import ndotl
from ndotl.meshes import group_rows
from ndotl.shading import Array

_WELD_STEPS = 2**20  # across the mesh; exporters round one vertex differently in each face
_COPLANAR_ANGLE = 0.05  # in degrees; a flatter edge is never a silhouette
_MAX_SLOPE = 4.0  # of a face, in depth over screen distance, that cannot hide a line on its edge


@dataclass(frozen=True)
class Edges(ndotl.Raster):
    """Draws a mesh's feature edges as lines: creases, open boundaries and silhouettes.

    The edges come from the triangles' positions, so seams in UVs or normals draw nothing. An edge of three or more
    faces is a crease. Drawn over a solid pass, the edges behind it stay hidden.

    ```yaml
    pipeline:
      passes:
        - {name: solid}
        - {name: edges, raster: {use: edges, angle: 20}, lighting: solid, blend: replace}
    ```
    """

    angle: Annotated[float, ndotl.Range(0, 180)] = 30.0  # faces that meet at more degrees than this form a crease
    width: Annotated[float, ndotl.Range(0, 64)] = 1.75  # of the lines, in pixels
    boundaries: bool = True  # draw the edges that have only one face
    silhouettes: bool = True  # draw the edges at which the surface folds away from the camera

    def assemble(self, mesh: ndotl.Mesh) -> ndotl.Assembly:
        edges, opposites, face_counts = _find_edges(mesh)
        angles = _compute_dihedral_angles(mesh.positions, edges, opposites)
        is_feature = np.where(face_counts == 1, self.boundaries, (face_counts > 2) | (angles > self.angle))
        is_contour = self.silhouettes & ~is_feature & (face_counts == 2) & (angles > _COPLANAR_ANGLE)
        opposites[is_feature, 1] = opposites[is_feature, 0]  # equal vertices disable the silhouette test
        is_drawn = is_feature | is_contour
        return ndotl.Assembly.of(
            mesh,
            lines=edges[is_drawn],
            width=self.width,
            opposites=opposites[is_drawn],
            depth_bias=_MAX_SLOPE * self.width / 2,
        )


def _find_edges(mesh: ndotl.Mesh) -> tuple[Array, Array, Array]:
    """Each distinct edge's two vertices, the third vertex of two of its faces, and its face count."""
    is_finite = np.isfinite(mesh.positions).all(axis=1)
    low, high = mesh.box_corners[[0, -1]].astype(np.float64)
    positions = np.where(is_finite[:, None], mesh.positions, low).clip(low, high)
    cells = np.rint((positions - low) * (_WELD_STEPS / ((high - low).max() or 1))).astype(np.int64)
    first_vertices, groups = group_rows(*cells.T)
    triangles = np.sort(first_vertices[groups][mesh.triangles[is_finite[mesh.triangles].all(axis=1)]], axis=1)
    triangles = triangles[np.diff(triangles, axis=1).all(axis=1)]
    triangles = triangles[group_rows(*triangles.T)[0]]  # a face and its reverse count once
    half_edges = triangles[:, [0, 1, 2, 0, 2, 1, 1, 2, 0]].reshape(-1, 3)
    first_rows, edge_indices = group_rows(half_edges[:, 0], half_edges[:, 1])
    last_rows = first_rows.copy()
    np.maximum.at(last_rows, edge_indices, np.arange(len(half_edges)))
    opposites = np.stack([half_edges[first_rows, 2], half_edges[last_rows, 2]], axis=1)
    return half_edges[first_rows, :2], opposites, np.bincount(edge_indices)


def _compute_dihedral_angles(positions: Array, edges: Array, opposites: Array) -> Array:
    """The degrees by which two faces depart from one plane, whatever their winding. 0 if one has no area."""
    start, end, left, right = positions[np.hstack([edges, opposites]).T].astype(np.float64)
    left_normal, right_normal = np.cross(end - start, left - start), np.cross(right - start, end - start)
    sine = np.linalg.norm(np.cross(left_normal, right_normal), axis=1)
    return np.degrees(np.arctan2(sine, np.vecdot(left_normal, right_normal) + 0.0))
