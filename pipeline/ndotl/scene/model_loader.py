"""Loads an object's `mesh` as a model: a primitive, arrays, a converted trimesh object or a file."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl import meshes
from ndotl.assets.labels import ModelLabels, compute_labels
from ndotl.assets.loading import load_model, translate_reader_errors
from ndotl.assets.material import Material
from ndotl.assets.mesh import Mesh
from ndotl.assets.model import Model
from ndotl.assets.model_textures import prepare_model_textures
from ndotl.assets.rig import Rig
from ndotl.document.models import ArrayMeshConfig
from ndotl.errors import Error
from ndotl.scene.caches import FileSignature, FileStatCache, IdentityKey, InternPool
from ndotl.scene.outliers import find_inliers, may_have_outliers
from ndotl.shading import srgb_to_linear
from ndotl.stages.registry import Registry

_DEFAULT_MATERIAL = Material()
_OUTLIER_SAMPLE_COUNT = 512


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A model and the derived data that all its objects share."""

    model: Model
    files: tuple[FileSignature, ...] = ()
    imported: bool = False  # right-handed, whatever the scene's coordinates
    rig: Rig | None = None  # if it is to be animated; its parts are then in their bind pose
    rest: LoadedModel | None = None  # with `rig`, the model in its default pose

    @cached_property
    def primitive_count(self) -> int:
        """Its triangles, lines and points, which all count towards `limits.TRIANGLES`."""
        return sum(len(part.mesh.triangles) + len(part.mesh.lines) + len(part.mesh.points) for part in self.model.parts)

    @cached_property
    def first_triangle_ids(self) -> list[int]:
        """Parts of lines and points, each drawn as two triangles, are numbered after all the file's triangles."""
        meshes = [part.mesh for part in self.model.parts]
        counts = np.array([len(mesh.triangles) + 2 * (len(mesh.lines) + len(mesh.points)) for mesh in meshes], int)
        order = np.argsort([not len(mesh.triangles) for mesh in meshes], kind="stable")
        sorted_counts, ranks = counts[order], np.argsort(order)
        starts = np.cumsum(sorted_counts) - sorted_counts
        return starts[ranks].tolist()

    @cached_property
    def labels(self) -> ModelLabels:
        return compute_labels(self.model)

    @cached_property
    def matrices(self) -> NDArray[np.float64]:
        return np.array([part.matrix for part in self.model.parts], float).reshape(-1, 4, 4)

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        """(2, 3) minimum and maximum of the used, finite vertices, without the outliers that framing ignores."""
        extremes, samples = [], []
        stride = sum(len(part.mesh.positions) for part in self.model.parts) // _OUTLIER_SAMPLE_COUNT | 1
        for part in self.model.parts:
            used = part.mesh.used_vertices
            positions = part.mesh.positions if used is None else part.mesh.positions[used]
            with np.errstate(invalid="ignore"):
                points = part.matrix[:3, :3] @ positions.T + part.matrix[:3, 3:]
            if not np.isfinite(points).all():
                points = points[:, np.isfinite(points).all(axis=0)]
            extremes += [points.min(axis=1), points.max(axis=1)] if points.size else []
            samples.append(points[:, ::stride].T.copy())  # a view would keep all of `points` alive
        if not extremes:
            return np.zeros((2, 3))
        low, high = np.min(extremes, axis=0), np.max(extremes, axis=0)
        if may_have_outliers(np.concatenate(samples), (high - low).max()):
            inliers = _find_inlier_positions(self.model)
            low, high = inliers.min(axis=0), inliers.max(axis=0)
        return np.array([low, high])


class ModelLoader:
    """Loads each model once, and again when one of its files has changed."""

    def __init__(self, registry: Registry, allow: Iterable[str | PathLike[str]], file_stats: FileStatCache) -> None:
        self._registry, self._allow, self._file_stats, self._pool = registry, tuple(allow), file_stats, InternPool()

    def load(
        self,
        source: Any,
        crease_angle: float | None,
        unity: bool,
        variant: str | None = None,
        is_animated: bool = False,
    ) -> LoadedModel:
        if isinstance(source, ArrayMeshConfig):
            loaded = self._pool.get((source, crease_angle), lambda: _load_arrays(source, crease_angle))
        elif isinstance(source, str):
            loaded = self._pool.get((source, unity), lambda: self._build_primitive(source, unity))
        elif isinstance(source, Path):
            loaded = self._pool.get(source, lambda: self._read_file(source), self._file_stats.is_up_to_date)
        else:
            loaded = self._pool.get(
                IdentityKey(source), lambda: LoadedModel(prepare_model_textures(source), imported=True)
            )
        if is_animated and loaded.model.load_rig is not None:
            loaded = self._pool.get((loaded, Rig), lambda: self._file_stats.retain_recent(_load_rig(loaded)))
        if variant is not None:
            loaded = self._pool.get(
                (loaded, variant), lambda: replace(loaded, model=loaded.model.select_variant(variant))
            )
        if crease_angle is None or isinstance(source, ArrayMeshConfig):
            return loaded
        return self._pool.get((loaded, crease_angle), lambda: _apply_crease_angle(loaded, crease_angle))

    def prepare_mesh(self, mesh: Mesh, material: Material, linear: bool, needs_tangents: bool) -> Mesh:
        """The mesh with its colours in the working space, and tangents if the material needs them."""
        if mesh.srgb_colors:
            encoded = mesh
            mesh = self._pool.get((encoded, "colors", linear), lambda: _decode_colors(encoded, linear))
        tangent_map = material.get_tangent_map()
        needs_tangents |= material.anisotropy is not None
        if not (tangent_map or needs_tangents) or mesh.tangents is not None:
            return mesh
        uv_set = tangent_map.uv_set if tangent_map else 0
        # Always a copy, as the key holds the original.
        return self._pool.get((mesh, "tangents", uv_set), lambda: replace(meshes.with_tangents(mesh, uv_set)))

    def _read_file(self, path: Path) -> LoadedModel:
        self._file_stats.get_signature(path)  # before reading, so that a concurrent change invalidates the result
        model, files = load_model(path, self._registry.readers, self._allow)
        return self._file_stats.retain_recent(
            LoadedModel(model, tuple(map(self._file_stats.get_signature, files)), imported=True)
        )

    def _build_primitive(self, name: str, unity: bool) -> LoadedModel:
        try:
            mesh = self._registry.primitives[name].get_mesh(unity)
        except Exception as error:
            package = self._registry.origin("primitive", name)
            raise Error(f"the primitive '{name}' of {package} failed: {type(error).__name__}: {error}") from error
        return LoadedModel(Model((meshes.make_part(mesh, _DEFAULT_MATERIAL),)))


@np.errstate(invalid="ignore")
def _find_inlier_positions(model: Model) -> NDArray[np.float64]:
    """(V, 3) in the model's space."""
    positions, triangles, lines, offset = [], [], [], 0
    for part in model.parts:
        points = part.mesh.positions @ part.matrix[:3, :3].T + part.matrix[:3, 3]
        if part.mesh.used_vertices is not None:
            points[~part.mesh.used_vertices] = np.nan
        positions.append(points)
        triangles.append(part.mesh.triangles + offset)
        lines.append(part.mesh.lines + offset)
        offset += len(points)
    all_positions = np.concatenate(positions)
    return all_positions[find_inliers(all_positions, np.concatenate(triangles), np.concatenate(lines))]


def _load_arrays(arrays: ArrayMeshConfig, crease_angle: float | None) -> LoadedModel:
    positions, matrix = meshes.near_origin(arrays.positions)
    srgb = arrays.colors is not None and arrays.colors.dtype == np.uint8
    is_point_cloud = arrays.triangles is None and arrays.lines is None and arrays.points is None
    mesh = meshes.make_mesh(
        positions,
        arrays.triangles,
        arrays.normals,
        arrays.uvs,
        arrays.colors / np.float32(255) if arrays.colors is not None and srgb else arrays.colors,
        arrays.tangents,
        arrays.lines,
        np.arange(len(arrays.positions)) if is_point_cloud else arrays.points,
        crease_angle=meshes.CREASE_ANGLE if crease_angle is None else crease_angle,
        srgb_colors=srgb,
        attributes=arrays.attributes,
    )
    # The document's own arrays stay the same objects while a mesh deforms, and copies would double the memory.
    inputs = {name: getattr(arrays, name) for name in ("positions", "triangles", "normals", "uvs", "tangents")}
    unchanged = {name: array for name, array in inputs.items() if np.array_equal(array, getattr(mesh, name))}
    return LoadedModel(
        Model((replace(meshes.make_part(replace(mesh, **unchanged), _DEFAULT_MATERIAL), matrix=matrix),))
    )


def _load_rig(loaded: LoadedModel) -> LoadedModel:
    assert loaded.model.load_rig is not None
    with translate_reader_errors(loaded.files[0][0] if loaded.files else Path("model")):
        rig = loaded.model.load_rig()
    matrices = rig.compute_pose(None, 0).part_matrices
    parts = tuple(replace(each.part, matrix=matrix) for each, matrix in zip(rig.parts, matrices, strict=True))
    return replace(loaded, model=prepare_model_textures(replace(loaded.model, parts=parts)), rig=rig, rest=loaded)


def _apply_crease_angle(loaded: LoadedModel, angle: float) -> LoadedModel:
    """The model with normals recomputed for the crease `angle`."""
    preserved_fields = "positions", "triangles", "uvs", "uvs1", "colors", "lines", "points", "srgb_colors", "attributes"
    creased = {
        mesh: replace(
            meshes.make_mesh(**{name: getattr(mesh, name) for name in preserved_fields}, crease_angle=angle),
            deformer=mesh.deformer and mesh.deformer.without_normals(),
        )
        for mesh in {part.mesh for part in loaded.model.parts}
        if len(mesh.triangles)
    }
    parts = tuple(replace(part, mesh=creased.get(part.mesh, part.mesh)) for part in loaded.model.parts)
    return replace(loaded, model=replace(loaded.model, parts=parts))


def _decode_colors(mesh: Mesh, linear: bool) -> Mesh:
    colors = mesh.colors
    if linear and colors is not None:
        colors = colors.copy()
        colors[:, :3] = srgb_to_linear(colors[:, :3])
    return replace(mesh, colors=colors, srgb_colors=False)
