"""Chooses a floating origin, so that scenes at survey or Earth-centred coordinates keep their shape in float32."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.mesh import Mesh
from ndotl.scene.caches import IdentityMemoizer
from ndotl.scene.scene import Instances
from ndotl.scene.view import ORIGIN, Vector

type Doubles = NDArray[np.float64]

_MIN_DISTANCE = 2.0**10  # nothing closer to zero is rebased, so that ordinary scenes pay for one comparison
_SURVEY_DISTANCE = 2.0**16  # float32 steps by 2⁻⁷ from here on
_MAX_RATIO = 4096  # of distance to size; float32 then resolves 1/2048 of the scene
_MAX_SURVEY_RATIO = 4


class OriginSelector:
    """Sets `Instances.origin`. The result is the same object for as long as the instances and the origin are."""

    def __init__(self) -> None:
        self._find_bounds = IdentityMemoizer(partial(_find_distant_bounds, IdentityMemoizer(_sample_vertices)))
        self._replace_origin = IdentityMemoizer(replace)

    def rebase(self, instances: Instances, get_eye: Callable[[], Vector | None]) -> Instances:
        """`get_eye` returns the camera's position, or None if the camera frames the scene."""
        if (bounds := self._find_bounds(instances)) is None:
            return instances
        return self._replace_origin(instances, origin=_select_origin(*bounds, get_eye()))


def _sample_vertices(meshes: tuple[Mesh, ...]) -> Doubles:
    """(I, 4) one homogeneous vertex of each mesh."""
    samples = np.ones((len(meshes), 4))
    samples[:, :3] = np.reshape([_get_used_position(mesh) for mesh in meshes], (-1, 3))
    return samples


def _get_used_position(mesh: Mesh) -> NDArray[np.float32] | Vector:
    """A vertex of the middle primitive. Unused vertices are often left at zero, far from the rest."""
    for indices in mesh.triangles, mesh.lines, mesh.points:
        if indices.size:
            return mesh.positions.take(indices.item(indices.size // 2), axis=0)
    return ORIGIN


def _find_distant_bounds(
    sample_vertices: Callable[[tuple[Mesh, ...]], Doubles], instances: Instances
) -> tuple[Doubles, Doubles] | None:
    """As `_compute_bounds`, or None if every instance is close to zero. A NaN sample counts as distant."""
    coordinates: Doubles = np.einsum("ijk,ik->ij", instances.matrices, sample_vertices(instances.meshes))
    return None if np.abs(coordinates).max(initial=0) < _MIN_DISTANCE else _compute_bounds(instances)


def _compute_bounds(instances: Instances) -> tuple[Doubles, Doubles]:
    """Each instance's (I, 3) centre and half extents in the world, without its outlying vertices."""
    boxes: Doubles = np.array([mesh.trimmed_bounds for mesh in instances.meshes])
    linear, translation = instances.matrices[:, :3, :3], instances.matrices[:, :3, 3]
    centres: Doubles = np.matvec(linear, (boxes[:, 0] + boxes[:, 1]) / 2) + translation
    return centres, np.matvec(np.abs(linear), (boxes[:, 1] - boxes[:, 0]) / 2)


def _select_origin(centres: Doubles, half_extents: Doubles, eye: Vector | None) -> Vector:
    low, high = (centres - half_extents).min(axis=0), (centres + half_extents).max(axis=0)
    origin = _snap_origin((low + high) / 2, float((high - low).max()))
    if origin == ORIGIN and eye is not None:
        # The scene spans the distance, as with a survey and a marker at zero: use the instance nearest the camera.
        nearest = np.abs(centres - eye).max(axis=1).argmin()
        if np.abs(centres[nearest]).max() > _SURVEY_DISTANCE:
            return _snap_origin(centres[nearest], 2 * float(half_extents[nearest].max()))
    return origin


@np.errstate(over="ignore")
def _snap_origin(centre: Doubles, size: float) -> Vector:
    """Zero on each axis that float32 resolves well enough, else a nearby multiple of a power of two."""
    distance = np.abs(centre)
    max_ratio = np.where(distance > _SURVEY_DISTANCE, _MAX_SURVEY_RATIO, _MAX_RATIO)
    step = np.ldexp(1.0, np.frexp(size)[1])
    snapped = (np.rint(centre / step) * step).astype(np.float32)  # kernels add it back to the `position` channel
    is_distant = (distance > _MIN_DISTANCE) & (distance > max_ratio * size) & np.isfinite(snapped)
    x, y, z = np.where(is_distant, snapped, 0).tolist()
    return x, y, z
