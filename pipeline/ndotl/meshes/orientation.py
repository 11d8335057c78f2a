"""Resolves a model's duplicated faces, and normals that oppose the winding. Triangles keep their order."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np

from ndotl import limits
from ndotl.assets.labels import assign_missing_indices
from ndotl.assets.material import Material
from ndotl.assets.mesh import Mesh
from ndotl.assets.model import Model
from ndotl.meshes.coincident import find_paired_faces, rotate_to_lowest_index, weld_rows
from ndotl.meshes.grouping import Array, group_rows
from ndotl.meshes.normals import BLOCK_SIZE, compute_face_normals, dot, normalize
from ndotl.meshes.splitting import duplicate_vertices, extract_triangles

type _Surface = tuple[Mesh, Material]

_OPPOSED_COSINE = -0.1  # grass has normals that lie in its faces' planes
_REVERSED_COSINE = -0.9


@dataclass(frozen=True, eq=False)
class PairedMaterial(Material):
    """The material of faces whose back is another face. It stays single-sided under `double_sided: true`."""


@np.errstate(all="ignore")
def orient_faces(model: Model, flat_normals: bool = False) -> Model:
    """Returns `model` with one face visible from each side of every surface, and normals on each face's front.

    Parts are compared with each other if they have the same matrix. `flat_normals` states that every mesh's normals
    are its face normals, which then need not be computed again.
    """
    model = assign_missing_indices(model)
    indices_by_matrix: defaultdict[bytes, list[int]] = defaultdict(list)
    for index, part in enumerate(model.parts):
        if len(part.mesh.triangles):
            indices_by_matrix[(part.matrix + 0.0).tobytes()].append(index)
    orient_once = cache(_orient_surfaces)  # instances repeat the same surfaces under other matrices
    parts = [[part] for part in model.parts]
    for indices in indices_by_matrix.values():
        surfaces = tuple((model.parts[index].mesh, model.parts[index].material) for index in indices)
        for index, surface, replacements in zip(indices, surfaces, orient_once(surfaces, flat_normals), strict=True):
            if replacements != [surface]:
                part = model.parts[index]
                parts[index] = [
                    replace(part, mesh=mesh, material=material, variants=frozendict())
                    for mesh, material in replacements
                ]
    return replace(model, parts=tuple(chain.from_iterable(parts)))


def _orient_surfaces(surfaces: tuple[_Surface, ...], flat_normals: bool) -> list[list[_Surface]]:
    """Returns the surfaces that replace each of `surfaces`."""
    meshes, materials = (list(column) for column in zip(*surfaces, strict=True))
    if flat_normals:
        normals = [np.ascontiguousarray(mesh.normals.take(mesh.triangles[:, 0], axis=0).T) for mesh in meshes]
        paired = _find_pairs(meshes, normals, materials)
    else:
        normals = [compute_face_normals(mesh.positions, mesh.triangles) for mesh in meshes]
        meshes, paired = _align_normals(meshes, normals, materials)
    for material in dict.fromkeys(materials):
        if material.alpha == "blend":
            indices = [index for index, other in enumerate(materials) if other is material]
            for index, mesh in zip(indices, _collapse_duplicates([meshes[index] for index in indices]), strict=True):
                meshes[index] = mesh
    culled = {material: PairedMaterial(**vars(material) | {"double_sided": False}) for material in set(materials)}
    return [
        _split_paired_ranges(mesh, material, culled[material], mask, face_normal)
        for mesh, material, mask, face_normal in zip(meshes, materials, paired, normals, strict=True)
    ]


def _align_normals(
    meshes: list[Mesh], normals: list[Array], materials: list[Material]
) -> tuple[list[Mesh], list[Array]]:
    """Returns the meshes with normals on the front of their faces, and a mask of each mesh's paired triangles."""
    opposed = list(map(_find_opposed_corners, meshes, normals, materials, strict=True))
    paired = _find_pairs(meshes, normals, materials)

    # Negating normals keeps the vertex order, which `barycentric` follows. Two cases need the winding reversed:
    # a back face that differs from its front only by its normals, and a tangent frame, which must not be mirrored.
    reversible = [
        corners.all(axis=0) & ~pairs & material.double_sided
        for corners, pairs, material in zip(opposed, paired, materials, strict=True)
    ]
    if any(mask.any() for mask in reversible):
        meshes = meshes.copy()
        reversed_meshes = list(map(_reverse_winding, meshes, reversible, strict=True))
        reversed_normals = [np.where(mask, -normal, normal) for mask, normal in zip(reversible, normals, strict=True)]
        for index, new_pairs in enumerate(_find_pairs(reversed_meshes, reversed_normals, materials)):
            mask = reversible[index] & (new_pairs | (materials[index].normal_map is not None))
            meshes[index] = _reverse_winding(meshes[index], mask)
            opposed[index] &= ~mask
            paired[index] |= new_pairs
    return [_negate_normals(mesh, corners.T) for mesh, corners in zip(meshes, opposed, strict=True)], paired


def _find_opposed_corners(mesh: Mesh, normals: Array, material: Material) -> Array:
    """Returns a (3, T) mask of the corners whose vertex normal must be negated. `normals` holds the face normals."""
    first_cosines = np.empty(len(mesh.triangles), np.float32)
    for start in range(0, len(first_cosines), BLOCK_SIZE):
        block = slice(start, start + BLOCK_SIZE)
        first_cosines[block] = dot(mesh.normals.take(mesh.triangles[block, 0], axis=0).T, normals[:, block])
    if not (first_cosines < 0).any():
        return np.zeros((3, len(mesh.triangles)), bool)
    unit_normals = normalize(mesh.normals.T)
    cosines: Array = np.array([dot(unit_normals.take(indices, axis=1), normals) for indices in mesh.triangles.T])
    max_cosines = cosines.max(axis=0)
    opposed = max_cosines < _OPPOSED_COSINE
    # Single-sided foliage has deliberately bent normals, which must stay.
    if not material.double_sided and opposed.mean() <= 0.9:
        opposed = max_cosines < _REVERSED_COSINE
    # A mesh reconstructed from points has normals of arbitrary sign. A vertex whose normal is behind all of its faces
    # differs from one at a fold, whose normal is behind only some of them.
    is_behind = np.ones(len(mesh.positions), bool)
    is_behind[mesh.triangles.T[(cosines >= _OPPOSED_COSINE) & normals.any(axis=0)]] = False
    is_reversed = np.zeros(len(mesh.positions), bool)
    is_reversed[mesh.triangles.T[cosines < _REVERSED_COSINE]] = True
    return opposed | (is_behind & is_reversed)[mesh.triangles.T]


def _find_pairs(meshes: list[Mesh], normals: list[Array], materials: list[Material]) -> list[Array]:
    if not any(material.double_sided for material in materials):
        return [np.zeros(len(mesh.triangles), bool) for mesh in meshes]
    if len(meshes) == 1:
        return [find_paired_faces(meshes[0].positions, meshes[0].triangles, normals[0])]
    positions = np.concatenate([mesh.positions for mesh in meshes])
    return _split_by_mesh(find_paired_faces(positions, _join_triangles(meshes), np.hstack(normals)), meshes)


def _join_triangles(meshes: list[Mesh]) -> Array:
    offsets = np.cumsum([0, *(len(mesh.positions) for mesh in meshes[:-1])])
    return np.concatenate([mesh.triangles + offset for mesh, offset in zip(meshes, offsets, strict=True)])


def _split_by_mesh(face_values: Array, meshes: list[Mesh]) -> list[Array]:
    return np.split(face_values, np.cumsum([len(mesh.triangles) for mesh in meshes[:-1]], dtype=np.intp))


def _reverse_winding(mesh: Mesh, mask: Array) -> Mesh:
    if not mask.any():
        return mesh
    return replace(mesh, triangles=np.where(mask[:, None], mesh.triangles.take([0, 2, 1], axis=1), mesh.triangles))


def _negate_normals(mesh: Mesh, mask: Array) -> Mesh:
    """Gives the corners in the (T, 3) `mask` copies of their vertices, with negated normals."""
    if not mask.any():
        return mesh
    copied, indices = np.unique(mesh.triangles[mask], return_inverse=True)
    vertex_count, triangles = len(mesh.positions), mesh.triangles.copy()
    triangles[mask] = vertex_count + indices
    mesh = duplicate_vertices(mesh, copied, triangles=triangles)
    mesh.normals[vertex_count:] *= -1
    if mesh.tangents is not None:
        mesh.tangents[vertex_count:, 3] *= -1  # keeps the bitangent along v
    return mesh


def _collapse_duplicates(meshes: list[Mesh]) -> list[Mesh]:
    """Makes each repetition of a triangle (same winding, UVs and colors) degenerate, so that it is blended once."""

    def join_field(name: str, width: int) -> Array:
        arrays = ((getattr(mesh, name), len(mesh.positions)) for mesh in meshes)
        return np.concatenate([np.ones((n, width), np.float32) if array is None else array for array, n in arrays])

    welded = weld_rows(np.hstack([join_field("positions", 3), join_field("uvs", 2), join_field("colors", 4)]))
    triangles = rotate_to_lowest_index(welded[_join_triangles(meshes)])
    repeated = np.ones(len(triangles), bool)
    repeated[group_rows(*triangles.T)[0]] = False
    return [
        replace(mesh, triangles=np.where(mask[:, None], mesh.triangles[:, :1], mesh.triangles)) if mask.any() else mesh
        for mesh, mask in zip(meshes, _split_by_mesh(repeated, meshes), strict=True)
    ]


def _split_paired_ranges(
    mesh: Mesh, material: Material, culled: Material, paired: Array, normals: Array
) -> list[_Surface]:
    """Splits `mesh` into consecutive triangle ranges, with the material `culled` where they are `paired`."""
    if not material.double_sided or not paired.any():
        return [(mesh, material)]
    # A degenerate triangle joins the preceding range.
    paired = paired[np.maximum.accumulate(np.where(normals.any(axis=0), np.arange(len(paired)), 0))]
    if paired.all():
        return [(mesh, culled)]
    paired_ranges = np.flatnonzero(np.diff(paired, prepend=False, append=False)).reshape(-1, 2)
    longest = np.argsort(paired_ranges[:, 0] - paired_ranges[:, 1], kind="stable")[: limits.MATERIAL_RUNS // 2]
    boundaries = paired_ranges[np.sort(longest)].ravel()
    surfaces = [
        (extract_triangles(mesh, triangles), culled if index % 2 else material)
        for index, triangles in enumerate(np.split(mesh.triangles, boundaries))
        if len(triangles)
    ]
    if len(mesh.lines) or len(mesh.points):
        surfaces.append((replace(mesh, triangles=mesh.triangles[:0]), material))
    return surfaces
