"""MikkTSpace tangents, for meshes that have none. Vectors are (3, ...) arrays; corner 3t + k is triangle t's k-th."""

import numpy as np

from ndotl.assets.mesh import Mesh
from ndotl.meshes.grouping import Array, group_rows, sum_by_group
from ndotl.meshes.splitting import assign_corner_attribute

_DEFAULT_TANGENT = (1, 0, 0, -1)  # MikkTSpace's result for a corner that no triangle with UV area is connected to


@np.errstate(all="ignore")
def with_tangents(mesh: Mesh, uv_set: int = 0) -> Mesh:
    """Returns the mesh with MikkTSpace tangents for `uv_set`, or unchanged if it has tangents or has no UVs."""
    uvs = mesh.uvs1 if uv_set and mesh.uvs1 is not None else mesh.uvs
    if mesh.tangents is not None or uvs is None or not len(mesh.triangles):
        return mesh
    attributes: Array = np.hstack([mesh.positions, mesh.normals, uvs], dtype=np.float32)
    attributes += 0  # replaces -0.0 with 0.0, so that equal values have equal bits
    representatives, welded = group_rows(*attributes.view(np.int32).T)
    triangles: Array = welded[mesh.triangles]
    columns: Array = attributes[representatives].T.astype(np.float64)
    positions, normals = columns[:3], _normalize_vectors(columns[3:6])

    points: Array = positions[:, triangles]
    is_degenerate: Array = (points == np.roll(points, 1, axis=2)).all(axis=0).any(axis=1)
    valid_triangles = triangles[~is_degenerate]
    vertex_tangents = np.empty((4, len(representatives)), np.float32)
    vertex_tangents.T[:] = _DEFAULT_TANGENT
    corner_tangents = np.empty((4, triangles.size), np.float32)
    is_valid: Array = np.repeat(~is_degenerate, 3)
    if len(valid_triangles):
        computed = _compute_corner_tangents(positions, normals, columns[6:], valid_triangles)
        corner_tangents[:, is_valid] = computed
        if is_degenerate.any():  # their corners copy the first valid corner of the same vertex
            vertices, first_corners = np.unique(valid_triangles, return_index=True)
            vertex_tangents[:, vertices] = computed[:, first_corners]
    corner_tangents[:, ~is_valid] = vertex_tangents[:, triangles[is_degenerate].ravel()]
    initial = np.zeros((4, len(mesh.positions)), np.float32)
    return assign_corner_attribute(mesh, "tangents", initial, slice(None), corner_tangents)


def _compute_corner_tangents(positions: Array, normals: Array, uvs: Array, triangles: Array) -> Array:
    """Returns (4, 3T): the angle-weighted mean of ∂p/∂u in the tangent plane, over each corner's group."""
    points: Array = positions[:, triangles]
    edges: Array = np.roll(points, -1, axis=2) - points  # from each corner to the next
    first_edge, second_edge = edges[..., 0], -edges[..., 2]
    (du1, dv1), (du2, dv2) = (uvs[:, triangles[:, corner]] - uvs[:, triangles[:, 0]] for corner in (1, 2))
    along_u: Array = first_edge * dv2 - second_edge * dv1
    along_v: Array = second_edge * du1 - first_edge * du2
    orientations: Array = np.nan_to_num(np.sign(du1 * dv2 - du2 * dv1))
    orientations *= along_u.any(axis=0) & along_v.any(axis=0)

    corner_normals: Array = normals[:, triangles]
    outgoing = _project_vectors(edges, corner_normals)
    incoming = _project_vectors(np.roll(edges, 1, axis=2), corner_normals)
    cosines: Array = -(outgoing * incoming).sum(axis=0)
    weights: Array = np.arccos(cosines.clip(-1, 1)) * orientations[:, None]
    weighted: Array = _project_vectors(along_u[..., None], corner_normals) * weights

    groups = _group_corners(triangles, orientations)
    sums = sum_by_group(groups, [*weighted.reshape(3, -1), np.repeat(orientations, 3)], triangles.size)
    tangents = _normalize_vectors(sums[:3])
    # MikkTSpace assumes that normals agree with the winding. Where they oppose it, the bitangent still follows v.
    face_normals: Array = np.cross(first_edge, second_edge, axis=0)
    alignments: Array = (corner_normals * face_normals[..., None]).sum(axis=0)
    is_reversed: Array = (alignments < 0).all(axis=1)
    signs: Array = np.sign(sums[3])
    signs[np.bincount(groups, ~np.repeat(is_reversed, 3), triangles.size) == 0] *= -1
    result: Array = np.vstack([tangents, signs], dtype=np.float32)
    result.T[signs == 0] = _DEFAULT_TANGENT
    return result[:, groups]


def _group_corners(triangles: Array, orientations: Array) -> Array:
    """Labels the corners of a vertex that are connected through edges between triangles of equal UV orientation."""
    first, second = _pair_half_edges(triangles)
    orientations = orientations.copy()
    # A triangle without UV area (orientation 0) takes the orientation of a neighbour.
    targets, sources = np.concatenate([first, second]) // 3, np.concatenate([second, first]) // 3
    for _ in range(8):  # bounds the cost on large unmapped regions, where the tangent has no meaning
        is_pending = orientations[targets] == 0
        targets, sources = targets[is_pending], sources[is_pending]
        is_ready = orientations[sources] != 0
        orientations[targets[is_ready]] = orientations[sources[is_ready]]
    is_joined = orientations[first // 3] == orientations[second // 3]
    first, second = first[is_joined], second[is_joined]

    # Each corner has at most one successor around its vertex, so groups are paths or cycles: use pointer jumping.
    labels: Array = np.arange(triangles.size)
    next_corners: Array = np.roll(labels.reshape(-1, 3), -1, axis=1).ravel()
    successors = labels.copy()
    successors[first], successors[second] = next_corners[second], next_corners[first]
    labels[successors == labels] -= triangles.size  # the end of a path has the lowest label in it
    for _ in range(int(np.bincount(triangles.ravel()).max()).bit_length()):
        labels, successors = np.minimum(labels, labels[successors]), successors[successors]
    return labels % triangles.size


def _pair_half_edges(triangles: Array) -> tuple[Array, Array]:
    """Returns the start corners of opposite half-edges. On a non-manifold edge, they pair in triangle order."""
    starts: Array = triangles.ravel().astype(np.int64)
    ends: Array = np.roll(triangles, -1, axis=1).ravel().astype(np.int64)
    keys: Array = np.minimum(starts, ends) << 32 | np.maximum(starts, ends) << 1 | (starts > ends)
    order: Array = keys.argsort(kind="stable")
    keys = keys[order]
    _, run_lengths = np.unique(keys, return_counts=True)
    partners: Array = np.arange(len(keys)) + np.repeat(run_lengths, run_lengths)
    candidates: Array = np.flatnonzero((keys % 2 == 0) & (partners < len(keys)))
    partner_keys = keys[partners[candidates]]
    is_paired = partner_keys == keys[candidates] + 1
    paired = candidates[is_paired]
    return order[paired], order[partners[paired]]


def _project_vectors(vectors: Array, normals: Array) -> Array:
    """Returns unit vectors in the planes perpendicular to `normals`."""
    heights: Array = (vectors * normals).sum(axis=0)
    return _normalize_vectors(vectors - normals * heights)


def _normalize_vectors(vectors: Array) -> Array:
    """Returns unit vectors, or zero where a vector is zero or not finite."""
    lengths: Array = np.sqrt((vectors * vectors).sum(axis=0))
    return np.where((lengths > 0) & (lengths < np.inf), vectors / lengths, 0)
