import math
from dataclasses import dataclass
from itertools import product
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

import ndotl
from ndotl.shading import DIRECTIONAL, SPOT

type Floats = NDArray[np.float64]

_TEXEL_BUDGET = 1 << 26  # divided among the lights
_MIN_RESOLUTION, _DEFAULT_RESOLUTION = 128, 2048
_MAX_HALF_ANGLE = math.radians(55)  # beyond it, a cube has the better texel density
_MAX_CONVEX_TRIANGLES = 256  # a larger mesh is only tested for flatness
_BOX_CORNERS = np.array(list(product((0, 1), repeat=3)))


@dataclass(frozen=True)
class Fitted(ndotl.ShadowMap):
    """Fits each light's map to the objects, wherever the camera is.

    A directional light gets an orthographic view. A point or spot light gets a perspective view, or a cube with faces
    of half the resolution if that view would be wider than 110°. The largest mesh, usually the floor, is left out of
    the fit if it cannot shadow itself, or else every object that casts no shadow. The resolution is lowered so that the
    lights share about 2²⁶ texels.

    ```yaml
    pipeline: {shadow_map: {use: fitted, resolution: 1024}}
    ```
    """

    resolution: Annotated[int, ndotl.Range(_MIN_RESOLUTION, 8192)] = _DEFAULT_RESOLUTION  # texels on a map's side
    rays: bool = True  # whether rays replace a map where it is too coarse, or would leak

    def get_texel_tolerance(self) -> float | None:
        """A lower `resolution` asks for coarser shadows, so it brings no more rays."""
        return max(_DEFAULT_RESOLUTION / self.resolution, 1) if self.rays else None

    def select_views(
        self, lamps: ndotl.Lamps, scene: ndotl.ShadowScene
    ) -> dict[int, ndotl.ShadowCube | list[ndotl.ShadowView]]:
        lights = np.flatnonzero(lamps.shadows).tolist()
        budget = max(math.isqrt(_TEXEL_BUDGET // max(len(lights), 1)), _MIN_RESOLUTION)
        resolution = min(self.resolution, budget) // 2 * 2
        points, corners = _get_corners(_select_boxes(scene)), _get_corners(scene.bounds)
        views: dict[int, ndotl.ShadowCube | list[ndotl.ShadowView]] = {}
        for light in lights:
            if lamps.type[light] == DIRECTIONAL:
                views[light] = [_fit_orthographic(lamps.direction[light].astype(float), points, corners, resolution)]
            else:
                views[light] = _fit_perspective(lamps, light, points, corners, resolution)
        return views


def _get_corners(boxes: Floats) -> Floats:
    return boxes[..., _BOX_CORNERS, range(3)].reshape(-1, 3)


def _select_boxes(scene: ndotl.ShadowScene) -> Floats:
    """The smaller of two sets of boxes, each of which is in line with every shadow."""
    boxes, casters = _omit_largest_box(scene), scene.boxes[scene.casts_shadows]
    return casters if len(casters) and _compute_diagonal(casters) < _compute_diagonal(boxes) else boxes


def _compute_diagonal(boxes: Floats) -> float:
    return float(np.linalg.norm(np.ptp(boxes, axis=(0, 1))))


def _omit_largest_box(scene: ndotl.ShadowScene) -> Floats:
    """Omits the largest mesh if it cannot shadow itself: any shadow on it, or from it, is in line with another."""
    largest = int(np.argmax(np.linalg.norm(scene.boxes[:, 1] - scene.boxes[:, 0], axis=-1)))
    if len(scene.boxes) > 1 and not _can_shadow_itself(scene, largest):
        return np.delete(scene.boxes, largest, axis=0)
    return scene.boxes


def _can_shadow_itself(scene: ndotl.ShadowScene, index: int) -> bool:
    """The box, or a subset of the triangles, usually decides it without reading a large mesh."""
    if (scene.boxes[index, 0] == scene.boxes[index, 1]).any():
        return False
    step = int(scene.triangle_counts[index]) // _MAX_CONVEX_TRIANGLES
    if step > 1 and not _is_convex(scene.get_triangles(index, step), culls_back_faces=False):
        return True
    return not _is_convex(scene.get_triangles(index), bool(scene.culls_back_faces[index]))


def _is_convex(triangles: Floats, culls_back_faces: bool) -> bool:
    """Whether the mesh is flat, or is convex with its inside culled."""
    a, b, c = triangles.swapaxes(0, 1)
    normals: Floats = np.cross(b - a, c - a)
    is_large = len(triangles) > _MAX_CONVEX_TRIANGLES
    planes = [np.argmax(np.linalg.norm(normals, axis=-1))] if is_large else slice(None)
    offsets = np.sum(normals * a, axis=-1)
    heights = normals[planes] @ triangles.reshape(-1, 3).T - offsets[planes, None]
    normal_lengths = np.linalg.norm(normals[planes], axis=-1)
    mesh_size = np.ptp(triangles, axis=(0, 1)).max()
    tolerance = 1e-5 * normal_lengths * mesh_size
    below, above = heights.max(axis=1) <= tolerance, heights.min(axis=1) >= -tolerance
    return bool(below.all() and (above.all() or (culls_back_faces and not is_large)))


def _fit_orthographic(direction: Floats, points: Floats, corners: Floats, resolution: int) -> ndotl.ShadowView:
    """Covers `points` laterally and the scene's `corners` in depth."""
    axes = ndotl.ShadowView.compute_axes(direction)[:2]
    lateral, depths = points @ axes.T, corners @ direction
    size = float(np.linalg.norm(corners[-1] - corners[0])) or 1.0
    eye = (lateral.min(axis=0) + lateral.max(axis=0)) / 2 @ axes + direction * (depths.min() - size / 16)
    half_width = float(np.ptp(lateral, axis=0).max()) / 2 or size
    return ndotl.ShadowView(eye, direction, half_width, 0, 2 * size, resolution, orthographic=True)


def _fit_perspective(
    lamps: ndotl.Lamps, light: int, points: Floats, corners: Floats, resolution: int
) -> ndotl.ShadowCube | list[ndotl.ShadowView]:
    """The narrower of the cone around `points` and a spot light's own."""
    eye = lamps.position[light].astype(float)
    far = min(float(lamps.range[light]), 2 * float(np.linalg.norm(corners - eye, axis=-1).max())) or 1.0
    offsets = points - eye
    forward = (offsets.min(axis=0) + offsets.max(axis=0)) / 2
    with np.errstate(all="ignore"):
        cosines = offsets @ forward / (np.linalg.norm(offsets, axis=-1) * np.linalg.norm(forward))
    half_angle = math.acos(np.clip(np.nan_to_num(cosines, nan=-1).min(), -1, 1))
    if lamps.type[light] == SPOT and (cone := math.acos(lamps.cos_outer[light])) < half_angle:
        half_angle, forward = cone, lamps.direction[light].astype(float)
    if half_angle > _MAX_HALF_ANGLE:
        return ndotl.ShadowCube(eye, far * 1e-6, far, resolution // 2)
    return [ndotl.ShadowView(eye, forward, math.tan(max(half_angle, 1e-4)), far * 1e-6, far, resolution)]
