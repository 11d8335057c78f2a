"""A normalized model as BOP's PLY file and its dimensions, in millimetres."""

import numpy as np
from numpy.typing import NDArray

from ndotl.scene.scene import Instances
from ndotl.scene.support_mapping import PointCloudSupport
from ndotl.tools.datasets.viewpoints import compute_viewpoints

MILLIMETRES = 1000  # in a scene unit

_DIAMETER_DIRECTIONS = 2000  # every direction is within 4° of one, so the diameter is at most 0.3% short


def collect_geometry(instances: Instances) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The world-space positions and the triangles of all the instances."""
    positions, triangles, offset = [np.empty((0, 3))], [np.empty((0, 3), np.int64)], 0
    for mesh, matrix in zip(instances.meshes, instances.matrices, strict=True):
        is_used = np.isfinite(mesh.positions).all(axis=1)
        if mesh.used_vertices is not None:
            is_used &= mesh.used_vertices
        corners = mesh.triangles[is_used[mesh.triangles].all(axis=1)]
        new_indices = np.cumsum(is_used) - 1 + offset
        positions.append(mesh.positions[is_used] @ matrix[:3, :3].T + matrix[:3, 3])
        triangles.append(new_indices[corners[:, ::-1] if np.linalg.det(matrix) < 0 else corners])
        offset += len(positions[-1])
    return np.concatenate(positions) * MILLIMETRES, np.concatenate(triangles)


def encode_ply(positions: NDArray[np.float64], triangles: NDArray[np.int64]) -> bytes:
    header = (
        "ply\nformat binary_little_endian 1.0\n"
        f"element vertex {len(positions)}\nproperty float x\nproperty float y\nproperty float z\n"
        f"element face {len(triangles)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    faces = np.empty(len(triangles), [("count", "u1"), ("indices", "<i4", 3)])
    faces["count"], faces["indices"] = 3, triangles
    return header.encode() + positions.astype("<f4").tobytes() + faces.tobytes()


def measure_model(positions: NDArray[np.float64]) -> dict[str, float]:
    """An entry of models_info.json."""
    if not len(positions):
        return {}
    azimuths, elevations = np.radians(compute_viewpoints("sphere", _DIAMETER_DIRECTIONS // 2, (0, 90), 0, "")).T
    x, y, z = np.sin(azimuths) * np.cos(elevations), np.sin(elevations), np.cos(azimuths) * np.cos(elevations)
    find_point = PointCloudSupport(positions).find_support_point
    spans = [find_point(direction) - find_point(-direction) for direction in np.column_stack([x, y, z])]
    values = {"diameter": float(np.linalg.norm(spans, axis=1).max())}
    for axis, low, size in zip("xyz", positions.min(axis=0).tolist(), np.ptp(positions, axis=0).tolist(), strict=True):
        values |= {f"min_{axis}": low, f"size_{axis}": size}
    return values
