"""The built-in meshes, at Unity's sizes. Seams and poles repeat their positions exactly, so they are watertight."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ndotl import Mesh

type Doubles = NDArray[np.float64]

_SEGMENT_COUNT = 64  # per revolution: within a pixel of a true circle that fills 1080 rows
_QUARTER_COUNT = _SEGMENT_COUNT // 4
_X, _Y, _Z = np.eye(3)


def build_quad() -> Mesh:
    return _make_patch(np.zeros(3), _X, _Y)


def build_plane() -> Mesh:
    return _make_patch(np.zeros(3), _X, -_Z, side=10, cell_count=10)


def build_cube() -> Mesh:
    faces = [(_X, _Y), (-_Z, _Y), (-_X, _Y), (_Z, _Y), (_X, -_Z), (_X, _Z)]
    return _merge_meshes([_make_patch(np.cross(right, up) / 2, right, up) for right, up in faces])


def build_sphere() -> Mesh:
    normals = _sample_circle(np.arange(-_QUARTER_COUNT, _QUARTER_COUNT + 1))
    return _revolve_profile(normals / 2, normals)


def build_capsule() -> Mesh:
    normals = _sample_circle(np.r_[-_QUARTER_COUNT:1, : _QUARTER_COUNT + 1])
    centres = np.repeat([[0, -0.5], [0, 0.5]], _QUARTER_COUNT + 1, axis=0)
    return _revolve_profile(centres + normals / 2, normals)


def build_cylinder() -> Mesh:
    side = _revolve_profile(np.array([[0.5, -1], [0.5, 1]]), np.array([[1.0, 0], [1, 0]]))
    bottom = _revolve_profile(np.array([[0, -1], [0.5, -1]]), np.array([[0.0, -1], [0, -1]]))
    top = _revolve_profile(np.array([[0.5, 1], [0, 1]]), np.array([[0.0, 1], [0, 1]]))
    flips = np.array([[1, 1], [1, -1]], np.float32)
    caps = [
        replace(cap, uvs=cap.positions[:, ::2] * flip + 0.5) for cap, flip in zip((bottom, top), flips, strict=True)
    ]
    return _merge_meshes([side, *caps])


def build_torus() -> Mesh:
    """Returns a torus in the XZ plane, of outer diameter 1 and tube diameter 0.3."""
    normals = _sample_circle(np.arange(-2 * _QUARTER_COUNT, 2 * _QUARTER_COUNT + 1, 2))
    return _revolve_profile(np.array([0.35, 0]) + 0.15 * normals, normals)


def _sample_circle(steps: NDArray[np.int_]) -> Doubles:
    """Returns cosines and sines, rounded so that the axes are exact."""
    angles = steps % _SEGMENT_COUNT * (2 * np.pi / _SEGMENT_COUNT)
    return np.round(np.stack([np.cos(angles), np.sin(angles)], axis=-1), 12) + 0.0


def _revolve_profile(profile: Doubles, normals: Doubles) -> Mesh:
    """Revolves rows of (radius, height) about Y. The seam is at the back, and v is proportional to arc length."""
    cos, sin = _sample_circle(np.arange(_SEGMENT_COUNT + 1) - _SEGMENT_COUNT // 2).T
    outward = np.stack([sin, np.zeros_like(sin), cos], axis=-1)

    def revolve(rows: Doubles) -> Doubles:
        return rows[:, None, :1] * outward + rows[:, None, 1:] * _Y + 0.0

    lengths = np.r_[0, np.cumsum(np.linalg.norm(np.diff(profile, axis=0), axis=1))]
    uvs = np.stack(np.meshgrid(np.linspace(0, 1, _SEGMENT_COUNT + 1), lengths / lengths[-1]), axis=-1)
    return _make_grid(revolve(profile), revolve(normals), uvs)


def _make_patch(centre: Doubles, right: Doubles, up: Doubles, side: float = 1, cell_count: int = 1) -> Mesh:
    uvs = np.stack(np.meshgrid(*[np.linspace(0, 1, cell_count + 1)] * 2), axis=-1)
    positions = centre + (uvs - 0.5) * side @ [right, up]
    return _make_grid(positions, np.broadcast_to(np.cross(right, up), positions.shape), uvs)


def _make_grid(positions: Doubles, normals: Doubles, uvs: Doubles) -> Mesh:
    """Triangulates (rows, columns, k) arrays, omitting the degenerate triangles at poles."""
    rows, columns = positions.shape[:2]
    cell_indices = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1)
    triangles = (cell_indices + np.array([0, 1, columns + 1, 0, columns + 1, columns])).reshape(-1, 3)
    points = positions.reshape(-1, 3)
    is_degenerate = (points[triangles] == points[np.roll(triangles, 1, axis=1)]).all(axis=2).any(axis=1)
    return Mesh(
        points.astype(np.float32, order="C"),
        triangles[~is_degenerate].astype(np.int32),
        normals.reshape(-1, 3).astype(np.float32, order="C"),
        uvs.reshape(-1, 2).astype(np.float32, order="C"),
    )


def _merge_meshes(meshes: list[Mesh]) -> Mesh:
    offsets = np.cumsum([0] + [len(mesh.positions) for mesh in meshes[:-1]])
    triangles = np.concatenate([mesh.triangles + offset for mesh, offset in zip(meshes, offsets, strict=True)])
    positions, normals, uvs = (
        np.concatenate([getattr(mesh, name) for mesh in meshes], dtype=np.float32)
        for name in ("positions", "normals", "uvs")
    )
    return Mesh(positions, triangles.astype(np.int32), normals, uvs)
