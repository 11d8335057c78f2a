"""Finds triangles that coincide with triangles of the opposite winding. Vectors are (3, ...) arrays."""

import numpy as np

from ndotl.meshes.grouping import Array, group_rows, ranges, run_starts
from ndotl.meshes.normals import BLOCK_SIZE, dot, normalize

_OPPOSITE_COSINE = -0.9  # allows for a non-planar quad that is split along both diagonals
_MIN_COMPONENT = 0.15  # of a normal within that angle of a face's reversed normal, on the face's dominant axis
_MAX_VALENCE = 1024  # comparing the corners at a position is quadratic
_PAIRS_PER_BLOCK = 1 << 18
_HASH_FACTORS = np.array([0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D], np.uint32)


def find_paired_faces(positions: Array, triangles: Array, normals: Array) -> Array:
    """Returns a mask of the triangles whose back is covered by triangles on the same positions.

    `normals` holds the (3, T) unit face normals, which are zero for degenerate triangles.
    """
    paired = np.zeros(len(triangles), bool)
    candidates = _find_candidates(positions, triangles, normals)
    if not len(candidates):
        return paired
    corners = positions[triangles[candidates]]
    welded = weld_rows(corners.reshape(-1, 3)).reshape(-1, 3)
    reversed_copy = _find_reversed_copies(welded)
    paired[candidates] = reversed_copy
    if len(remaining := candidates[~reversed_copy]):
        paired[remaining] = _find_covered_faces(corners[~reversed_copy], welded[~reversed_copy], normals[:, remaining])
    return paired


def weld_rows(values: Array) -> Array:
    """Returns an index for each float32 row of `values`, equal for equal rows."""
    return group_rows(*_view_bits(values).T)[1]


def rotate_to_lowest_index(triangles: Array) -> Array:
    """Returns `triangles` with the lowest index of each first, and the winding unchanged."""
    return np.take_along_axis(triangles, (triangles.argmin(axis=1)[:, None] + np.arange(3)) % 3, axis=1)


def _view_bits(values: Array) -> Array:
    return (values + np.float32(0)).view(np.uint32)  # the addition turns -0.0 into 0.0


def _find_candidates(positions: Array, triangles: Array, normals: Array) -> Array:
    """Returns the triangles that meet a roughly opposite face at every vertex, and a few hash collisions.

    This takes linear time, and leaves few triangles of an ordinary mesh for the exact tests.
    """
    bit_count = min((2 * len(triangles)).bit_length(), 30)
    vertex_slots = np.zeros(len(positions), np.uint32)
    for start in range(0, len(positions), BLOCK_SIZE):
        hashes = vertex_slots[start : start + BLOCK_SIZE]
        for bits, factor in zip(_view_bits(positions[start : start + BLOCK_SIZE]).T, _HASH_FACTORS, strict=True):
            hashes[:] = (hashes ^ (hashes >> 15) ^ bits) * factor
        hashes >>= 32 - bit_count
    slots = [vertex_slots.take(indices).astype(np.intp) for indices in triangles.T]
    # Bits 0 to 2: the normal points along +X, +Y, +Z. Bits 3 to 5: along -X, -Y, -Z.
    directions, required = np.zeros((2, len(triangles)), np.uint8)
    for axis, component in enumerate(normals):
        for signed, own_bit, opposite_bit in (component, axis, axis + 3), (-component, axis + 3, axis):
            directions |= (signed > _MIN_COMPONENT).view(np.uint8) * np.uint8(1 << own_bit)
            required |= (signed > 0.577).view(np.uint8) * np.uint8(1 << opposite_bit)  # a dominant axis has 1/√3
    table = np.zeros(1 << bit_count, np.uint8)
    for corner_slots in slots:
        _set_bits(table, corner_slots, directions)
    present = table.take(slots[0]) & table.take(slots[1]) & table.take(slots[2])
    return np.flatnonzero((required > 0) & (present & required == required))


def _set_bits(table: Array, indices: Array, bits: Array) -> None:
    """`np.bitwise_or.at`, but faster: only one write to a repeated index takes effect, so the others are retried."""
    while len(pending := np.flatnonzero(bits & ~table.take(indices))):
        indices, bits = indices.take(pending), bits.take(pending)
        table[indices] |= bits


def _find_reversed_copies(welded: Array) -> Array:
    first, second, third = rotate_to_lowest_index(welded).T
    representatives, groups = group_rows(first, np.minimum(second, third), np.maximum(second, third))
    has_winding = np.zeros((2, len(representatives)), bool)
    has_winding[(second < third).astype(np.intp), groups] = True
    return has_winding.all(axis=0)[groups]


def _find_covered_faces(corners: Array, welded: Array, normals: Array) -> Array:
    """Returns a mask of the faces whose bisector, at every vertex, lies in an opposite face's angle there.

    Comparing normals alone would also match a face that is only wound against its neighbors.
    """
    order = np.argsort(welded.ravel(), kind="stable")
    corners = corners.astype(np.float64)
    outgoing, incoming = (
        normalize((np.roll(corners, step, axis=1) - corners).reshape(-1, 3)[order].T) for step in (-1, 1)
    )
    normals, bisectors = normals[:, order // 3], normalize(outgoing + incoming)
    inward = np.cross(normals, outgoing, axis=0), np.cross(incoming, normals, axis=0)
    vertices = welded.ravel()[order]
    valences = np.bincount(vertices)
    starts, counts = run_starts(valences)[vertices], np.minimum(valences[vertices], _MAX_VALENCE)
    covered = np.zeros(len(order), bool)
    for block in np.array_split(np.arange(len(order)), counts.sum() // _PAIRS_PER_BLOCK + 1):
        current, other = block.repeat(counts[block]), ranges(starts[block], counts[block])
        opposite = dot(normals[:, current], normals[:, other]) < _OPPOSITE_COSINE
        current, other = current[opposite], other[opposite]
        left, right = (dot(bisectors[:, current], edge_normals[:, other]) for edge_normals in inward)
        # The tolerance admits a bisector on the edge between two opposite faces, as in a square.
        covered[order[current[np.minimum(left, right) > -0.1 * np.maximum(left, right)]]] = True
    return covered.reshape(-1, 3).all(axis=1)
