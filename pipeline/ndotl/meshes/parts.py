"""Builds the parts of a model, with defaults for formats that specify little about materials."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ndotl import limits
from ndotl.assets.images import get_white_level
from ndotl.assets.material import Material
from ndotl.assets.mesh import Mesh
from ndotl.assets.model import Part
from ndotl.meshes.grouping import Array
from ndotl.meshes.splitting import extract_triangles

_MAX_DISTANCE_RATIO = 4000  # of a model's distance from the origin to its median radius
_MAX_DISTANCE = 2**14  # beyond this, float32 is coarser than 0.001
_SAMPLE_COUNT = 4096
_MAX_COORDINATE = 1e37
_MIN_MISSING_COUNT = 16  # fewer points at the origin may be data
_DEFAULT_COLOR = (0.6, 0.6, 0.6, 1)  # white would clip under ordinary lights and hide the shape


def plain_material(colored: bool = False) -> Material:
    """Returns the default material: light grey, or white if the mesh is `colored` by vertex colours or a texture."""
    return Material(color=np.array((1, 1, 1, 1) if colored else _DEFAULT_COLOR, np.float32), double_sided=True)


def make_part(mesh: Mesh, material: Material | None = None) -> Part:
    """Pairs `mesh` with `material`, or with the default one. Lines and points without normals are unlit."""
    material = material or plain_material(mesh.colors is not None)
    if not len(mesh.triangles) and not mesh.normals.any():
        material = replace(material, lighting="unlit")
    return Part(mesh, material)


def near_origin(positions: Array, indices: Array | None = None) -> tuple[Array, Array]:
    """Returns `positions` minus an offset, and the matrix that adds it. float32 cannot resolve survey coordinates.

    If `indices` is given and not empty, only the vertices that it references determine the offset.
    """
    matrix = np.eye(4)
    if indices is None or not len(indices) or not len(positions):
        sample = positions[:: len(positions) // _SAMPLE_COUNT + 1]
    else:
        sample = positions.take(indices[:: len(indices) // _SAMPLE_COUNT + 1], axis=0, mode="clip")
    sample = sample[np.isfinite(sample).all(axis=1) & sample.any(axis=1)]  # scanners write 0 0 0 for a missing point
    if positions.dtype == np.float32 or not len(sample):
        return positions, matrix
    center = np.quantile(sample, 0.5, axis=0, method="lower").astype(np.float64)  # a median ignores outliers
    offsets = sample - center
    radii = np.abs(offsets).max(axis=1)
    radius, distance = np.median(radii) or radii.max(), np.abs(center).max()
    if not (distance > _MAX_DISTANCE_RATIO * radius > 0 or distance > max(_MAX_DISTANCE, 4 * radius)):
        return positions, matrix
    matrix[:3, 3] = center
    return positions - center, matrix


def invalidate_missing_points(positions: Array) -> Array:
    """Returns a point cloud with NaN, which is neither drawn nor framed, for a scanner's 0 0 0 or FLT_MAX sentinels."""
    candidates = np.flatnonzero(positions[:, 0] == 0)
    missing = candidates[~positions[candidates].any(axis=1)]
    if not _MIN_MISSING_COUNT <= len(missing) < len(positions):
        missing = missing[:0]
    missing = np.append(missing, np.flatnonzero(np.abs(positions) > _MAX_COORDINATE) // 3)
    if not len(missing):
        return positions
    positions = positions.astype(np.result_type(positions.dtype, np.float32))
    positions[missing] = np.nan
    return positions


def apply_texture_alpha(material: Material, allow_blend: bool = True) -> Material:
    """Returns `material` with the alpha mode that its texture implies, for formats that specify none."""
    if material.texture is None or material.alpha != "opaque":
        return material
    pixels = material.texture.texture.pixels
    alpha, maximum = pixels[..., 3], get_white_level(pixels)
    if alpha.min() >= 0.98 * maximum or not alpha.any():  # some writers leave an unused alpha channel at 0
        return material
    visible = alpha > 0.02 * maximum
    partial = visible & (alpha < 0.98 * maximum)
    # An antialiased cutout has partial alpha only along its outline, and a mask keeps it in the depth buffer.
    interior = partial[1:-1, 1:-1] & partial[:-2, 1:-1] & partial[2:, 1:-1] & partial[1:-1, :-2] & partial[1:-1, 2:]
    if partial.sum() < 0.5 * visible.sum() and interior.sum() <= 0.02 * visible.sum():
        return replace(material, alpha="mask")
    return replace(material, alpha="blend") if allow_blend else material


def drop_colors_under_texture(part: Part) -> Part:
    """Removes a textured part's vertex colors. Scanners store the same colors in both, so the product is too dark."""
    if part.material.texture is None or part.mesh.uvs is None or part.mesh.colors is None:
        return part
    pixels = part.material.texture.texture.pixels
    if pixels[..., :3].min() == get_white_level(pixels):  # only an opacity map
        return part
    return replace(part, mesh=replace(part.mesh, colors=None))


def split_by_material(
    mesh: Mesh, materials: Sequence[Material | None], material_indices: Array, file_indices: Sequence[int] = ()
) -> list[Part]:
    """Returns a part for each range of triangles with equal `material_indices`, with only the vertices it uses.

    `file_indices`, if given, has the `Part.material_index` of each of `materials`.
    """

    def build_part(part_mesh: Mesh, index: int) -> Part:
        part = make_part(part_mesh, materials[index])
        return replace(part, material_index=file_indices[index]) if file_indices else part

    triangles = mesh.triangles
    if (material_indices == material_indices[0]).all():
        return [build_part(mesh, material_indices[0])]
    if np.count_nonzero(np.diff(material_indices)) >= limits.MATERIAL_RUNS:
        order = np.argsort(material_indices, kind="stable")
        triangles, material_indices = triangles[order], material_indices[order]
    boundaries = np.flatnonzero(np.diff(material_indices)) + 1
    batches = zip(np.split(triangles, boundaries), material_indices[[0, *boundaries]], strict=True)
    return [build_part(extract_triangles(mesh, batch), index) for batch, index in batches]
