"""Predicts from bounding boxes where shadow maps will fail, so that only those frames pay for rays."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ndotl.programs.shadow_atlas import DEPTH_PRECISION
from ndotl.scene.view import View
from ndotl.stages.shadow_views import ShadowScene

type Floats = NDArray[np.float64]

_MIN_TEXELS_PER_IMAGE = 160  # along its height; larger texels make visibly blurred or blocky shadows
_MIN_TEXELS_PER_CASTER = 12  # along its second-longest side; with fewer, the filter erodes its shadow
_MIN_ENCLOSING_SIDES = 5  # of a point's 6, for it to be in an interior
_MAX_WALL_MESHES, _MAX_WALL_TRIANGLES = 8, 256  # searched for thin walls, largest first


class MapAccuracy:
    """`maps` are the views of a frame's shadow maps. They and the scene are relative to the floating origin."""

    def __init__(self, scene: ShadowScene, maps: list[View]) -> None:
        self._low, self._high = scene.boxes[:, 0], scene.boxes[:, 1]
        self._casters = scene.boxes[scene.casts_shadows]
        # A cube's six faces have the same texel size.
        self._maps = list({(each.eye, each.fx, each.orthographic): each for each in maps}.values())
        light_positions = [np.array(each.eye) for each in self._maps if not each.orthographic]
        self._has_interior = _has_thin_corner(scene) or any(map(self._is_enclosed, light_positions))

    def find_max_texel_pixels(self, view: View, scale: float) -> float | None:
        """The most pixels that a texel may cover, or None if no visible texel covers more."""
        limit = scale * (1 if self._has_small_caster else max(view.height / _MIN_TEXELS_PER_IMAGE, 1))
        eye = np.subtract(view.eye, view.origin)
        if view.orthographic:
            return limit if self._texel_sizes.max() * abs(view.fy) > limit else None
        rays = _compute_corner_rays(view)
        depths = np.maximum(_find_min_depths(self._low - eye, self._high - eye, rays, view), view.near)
        for each, sizes in zip(self._maps, self._texel_sizes, strict=True):
            if not each.orthographic:  # a visible point is no farther from the light than by way of the camera
                distances = np.linalg.norm(eye - each.eye) + depths * np.linalg.norm(rays, axis=1).max()
                sizes = np.minimum(sizes, distances / each.fx)
            if (sizes * abs(view.fy) > limit * depths).any():
                return limit
        return None

    def has_visible_seams(self, view: View) -> bool:
        """Whether the camera may see where the walls of an interior meet."""
        return self._has_interior or self._is_enclosed(np.subtract(view.eye, view.origin))

    def _is_enclosed(self, point: Floats) -> bool:
        is_above, is_below = self._casters[:, 1] >= point, self._casters[:, 0] <= point
        spans = is_above & is_below
        is_on_axis = spans[:, [1, 2, 0]] & spans[:, [2, 0, 1]]
        side_count = (is_on_axis & is_above).any(axis=0).sum() + (is_on_axis & is_below).any(axis=0).sum()
        return bool(side_count >= _MIN_ENCLOSING_SIDES)

    @cached_property
    def _texel_sizes(self) -> Floats:
        """(maps, meshes) the largest on each mesh, in scene units."""
        return np.array([_compute_texel_sizes(each, self._low, self._high) for each in self._maps])

    @cached_property
    def _has_small_caster(self) -> bool:
        low, high = self._casters[:, 0], self._casters[:, 1]
        widths = np.median(high - low, axis=1)
        sizes = np.array([_compute_texel_sizes(each, low, high) for each in self._maps])
        return bool(((widths > 0) & (widths < _MIN_TEXELS_PER_CASTER * sizes)).any())


def _compute_texel_sizes(shadow_view: View, low: Floats, high: Floats) -> Floats:
    low_offsets, high_offsets = np.abs(low - shadow_view.eye), np.abs(high - shadow_view.eye)
    offsets = np.maximum(low_offsets, high_offsets)
    distances = np.minimum(np.linalg.norm(offsets, axis=1), shadow_view.far)
    if shadow_view.orthographic:
        return np.maximum(1 / shadow_view.fx, DEPTH_PRECISION * distances)
    return distances * max(1 / shadow_view.fx, DEPTH_PRECISION)


def _compute_corner_rays(view: View) -> Floats:
    """(4, 3) through the image's corners, with a depth of 1."""
    y = (np.array([0, 0, view.height, view.height]) - view.cy) / view.fy
    x = (np.array([0, view.width, 0, view.width]) - view.cx - view.skew * y) / view.fx
    return np.outer(x, view.right) - np.outer(y, view.up) - view.back


def _find_min_depths(low: Floats, high: Floats, rays: Floats, view: View) -> Floats:
    """A lower bound on the depth of each box's visible part, or infinity. The boxes are relative to the eye."""
    if view.model != "pinhole":  # its pixels span equal angles, so their size grows with the distance from the eye
        gaps = np.maximum(low, -high)
        gaps = np.maximum(gaps, 0)
        distances: Floats = np.linalg.norm(gaps, axis=1)
        return distances
    ends = np.array([low, high]) * np.negative(view.back)
    nearest, farthest = ends.min(axis=0).sum(axis=1), ends.max(axis=0).sum(axis=1)
    if view.distortion is None:  # a lens may see beyond the corner rays
        # To reach a box, a ray must cross the gap to it along each axis.
        to_low = np.maximum(low, 0) / np.maximum(rays.max(axis=0), 1e-30)
        to_high = np.maximum(-high, 0) / np.maximum(-rays.min(axis=0), 1e-30)
        nearest = np.maximum(nearest, np.maximum(to_low, to_high).max(axis=1))
    return np.where((farthest > 0) & (nearest <= farthest * 1.001), nearest, np.inf)


def _has_thin_corner(scene: ShadowScene) -> bool:
    """Whether large casters that are not solids face along three independent axes, as a room's walls do."""
    sizes = np.linalg.norm(scene.boxes[:, 1] - scene.boxes[:, 0], axis=-1) * scene.casts_shadows
    largest = np.argsort(-sizes)[:_MAX_WALL_MESHES]
    counts = scene.triangle_counts[largest]
    meshes = largest[(sizes[largest] > 0) & (counts > 0) & (counts <= _MAX_WALL_TRIANGLES)]
    if not len(meshes):
        return False
    counts = scene.triangle_counts[meshes]
    triangles: Floats = np.concatenate([scene.get_triangles(index) - scene.boxes[index, 0] for index in meshes])
    triangles = np.nan_to_num(triangles)
    a, b, c = triangles.swapaxes(0, 1)
    normals: Floats = np.cross(b - a, c - a)
    areas: Floats = np.linalg.norm(normals, axis=-1, keepdims=True)
    volumes: Floats = (normals * a).sum(axis=-1, keepdims=True)  # 6 times the signed volume
    sums = np.add.reduceat(np.hstack([normals, areas, volumes]), np.cumsum(counts) - counts)
    is_solid = (np.linalg.norm(sums[:, :3], axis=-1) < 1e-3 * sums[:, 3]) & (sums[:, 4] > 0)
    is_open = np.repeat(~is_solid, counts)[:, None]
    divisors: Floats = np.maximum(areas, 1e-300)
    open_normals: Floats = normals * is_open / divisors
    covariance = normals.T @ open_normals
    eigenvalues = np.linalg.eigvalsh(covariance)
    return bool(eigenvalues[0] > 1e-3 * eigenvalues[2])
