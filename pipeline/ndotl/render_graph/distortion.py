"""Lenses: each pixel's ray gets a cell of a pinhole camera's grid, with a jittered sample.

A fisheye or a panorama sees more than one pinhole camera can, so it has several faces, each with its own grid.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from ndotl import limits
from ndotl.errors import Error
from ndotl.programs.camera import CameraUniforms, FaceUniforms
from ndotl.raster.projection import SUBPIXELS
from ndotl.scene.lens_models import Intrinsics, compute_pixel_rays
from ndotl.scene.view import CameraModel, View

_MAX_CELLS_PER_PIXEL = 64
_MIN_SINGLE_FACE_COSINE = 0.5  # of a fisheye's widest angle from its axis
_BAND_COLATITUDES = np.radians([45, 15, 4, 0.5, 0.05, 0])  # a panorama's bands; fewer would need more cells

# Each face's X, Y and Z in the camera's space: front, right, back, left, bottom and top.
_CUBE_ROTATIONS = np.array(
    [
        [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        [[0, 0, -1], [0, 1, 0], [1, 0, 0]],
        [[-1, 0, 0], [0, 1, 0], [0, 0, -1]],
        [[0, 0, 1], [0, 1, 0], [-1, 0, 0]],
        [[1, 0, 0], [0, 0, -1], [0, 1, 0]],
        [[1, 0, 0], [0, 0, 1], [0, -1, 0]],
    ],
    float,
)

type _Partition = Iterator[tuple[Any, Any, tuple[float, float]]]  # each face's rotation, pixel mask and focal lengths


@dataclass(frozen=True, eq=False)
class LensFace:
    pinhole: dict[str, Any]  # the grid's intrinsics and size, as fields of a View
    jitter: Any  # (cells, 2) from each cell's centre to its sample
    first_cell: int  # in the tables that hold every face's cells
    rotation: Any  # from the camera's space to the face's; None if they are the same for every face

    @property
    def size(self) -> tuple[int, int]:
        return self.pinhole["width"], self.pinhole["height"]

    @property
    def cell_range(self) -> slice:
        return slice(self.first_cell, self.first_cell + len(self.jitter))

    def build_camera(self, view: View, time: float, widen_planes: bool) -> CameraUniforms:
        grid, face = view._replace(**self.pinhole), None
        if self.rotation is not None:
            signs = np.array([[1], [-1], [-1]])
            axes = np.array([view.right, view.up, view.back])
            right, up, back = map(tuple, (signs * (self.rotation @ (signs * axes))).tolist())
            grid = grid._replace(right=right, up=up, back=back)
            first_cell = np.array([self.first_cell], np.int32)
            face = FaceUniforms(axes.astype(np.float32).ravel(), first_cell, view.model == "equirectangular")
        return CameraUniforms.from_view(grid, self.jitter, time, widen_planes, face)


@dataclass(frozen=True, eq=False)
class DistortionMap:
    faces: tuple[LensFace, ...]
    cells: Any  # (H, W) each pixel's cell
    unmapped_pixels: Any  # the indices of the pixels that no ray reaches, whose `cells` are invalid

    @property
    def cell_count(self) -> int:
        return int(self.faces[-1].cell_range.stop)

    def find_face_index(self, cell: int) -> int:
        return sum(face.first_cell <= cell for face in self.faces) - 1

    def scatter_to_cells(self, pixels: Any) -> Any:
        """A table with a row for each pixel as one with a row for each cell. A spare cell copies a nearby pixel."""
        sources = np.full(self.cell_count, -1)
        mapped = np.delete(np.arange(self.cells.size), self.unmapped_pixels)
        sources[self.cells.ravel()[mapped]] = mapped
        grids = (sources[face.cell_range].reshape(face.size[::-1]) for face in self.faces)
        return pixels[np.concatenate([_fill_gaps(_fill_gaps(grid).T).T.ravel() for grid in grids])]

    def gather_pixels(self, grids: Sequence[Any], clear_value: Any) -> Any:
        """The image from each face's rendered grid, with `clear_value` in the unmapped pixels."""
        tables = [grid.reshape(-1, grid.shape[-1]) for grid in grids]
        pixels = (tables[0] if len(tables) == 1 else np.concatenate(tables)).take(self.cells, axis=0)
        pixels.reshape(self.cells.size, -1)[self.unmapped_pixels] = clear_value
        return pixels


def _fill_gaps(indices: Any) -> Any:
    """Replaces each −1 with the previous index in its row, or with the row's first."""
    is_set = indices >= 0
    columns = np.where(is_set, np.arange(indices.shape[1]), is_set.argmax(axis=1, keepdims=True))
    return np.take_along_axis(indices, np.maximum.accumulate(columns, axis=1), axis=1)


def get_distortion_map(view: View) -> DistortionMap | None:
    if view.distortion is None:
        return None
    return _build_distortion_map(view.model, view.distortion, view.intrinsics, (view.width, view.height))


@lru_cache(maxsize=8)
def _build_distortion_map(
    model: CameraModel, coefficients: tuple[float, ...], intrinsics: Intrinsics, size: tuple[int, int]
) -> DistortionMap:
    rays = compute_pixel_rays(model, coefficients, intrinsics, size)
    is_mapped = np.isfinite(rays[..., 2])
    if not is_mapped.any():
        raise Error("scene.camera.opencv.distortion: no ray reaches the image through this lens")
    partition: _Partition = iter([(None, is_mapped, intrinsics[:2])])
    if model == "equirectangular":
        partition = _partition_panorama(rays, *intrinsics[:2])
    elif rays[is_mapped, 2].min() < _MIN_SINGLE_FACE_COSINE:
        nearest = (rays @ _CUBE_ROTATIONS[:, 2].T).argmax(axis=-1)
        partition = ((each, is_mapped & (nearest == i), intrinsics[:2]) for i, each in enumerate(_CUBE_ROTATIONS))
    faces, cells, first_cell = [], np.zeros(is_mapped.shape, np.intp), 0
    max_cell_count = _MAX_CELLS_PER_PIXEL * max(cells.size, 4096)
    for rotation, mask, focal_lengths in partition:
        if mask.any():
            directions = rays[mask] if rotation is None else rays[mask] @ rotation.T
            grid = _fit_grid(directions[:, :2] / directions[:, 2:], np.array(focal_lengths), max_cell_count)
            if grid is None:
                raise Error("scene.camera.opencv.distortion: this lens spreads the image's rays too unevenly to draw")
            pinhole, jitter, cell_indices = grid
            faces.append(LensFace(pinhole, jitter, first_cell, rotation))
            cells[mask] = first_cell + cell_indices
            first_cell += len(jitter)
    return DistortionMap(tuple(faces), cells, np.flatnonzero(~is_mapped))


def _partition_panorama(rays: Any, fx: float, fy: float) -> _Partition:
    """Bands of four level faces, on which meridians are columns. A face aimed at a pole could not separate its rays."""
    quadrants = (rays @ _CUBE_ROTATIONS[:4, 2].T).argmax(axis=-1)
    latitudes = np.arcsin(rays[:, 0, 1])
    edges = np.concatenate([(_BAND_COLATITUDES - np.pi / 2)[::-1], np.pi / 2 - _BAND_COLATITUDES])
    for low, high in pairwise(edges):
        if (rows := (latitudes >= low) & (latitudes < high)).any():
            min_secant = 1 / np.cos(latitudes[rows]).max()
            for index, rotation in enumerate(_CUBE_ROTATIONS[:4]):
                yield rotation, rows[:, None] & (quadrants == index), (1.01 * fx, 1.01 * fy / min_secant**2)


def _fit_grid(points: Any, focal_lengths: Any, max_cell_count: int) -> tuple[dict[str, Any], Any, Any] | None:
    """A grid with a cell for each of `points`, which lie at depth 1: its View fields, its jitter and their cells."""
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    while True:  # refines the grid until no two points map to one cell
        columns, rows = (math.ceil(side) + 2 for side in span * focal_lengths)
        if max(columns, rows) > limits.IMAGE_SIDE or columns * rows > max_cell_count:
            return None
        fixed = np.rint(((points - low) * focal_lengths + 0.5) * SUBPIXELS).astype(np.int64)
        cell_indices = fixed[:, 1] // SUBPIXELS * columns + fixed[:, 0] // SUBPIXELS
        if np.bincount(cell_indices).max() == 1:
            break
        focal_lengths = focal_lengths * 1.1
    jitter = np.zeros((columns * rows, 2), np.float32)
    jitter[cell_indices] = fixed % SUBPIXELS / SUBPIXELS - 0.5
    (fx, fy), (cx, cy) = focal_lengths.tolist(), (0.5 - low * focal_lengths).tolist()
    return {"fx": fx, "fy": fy, "skew": 0.0, "cx": cx, "cy": cy, "width": columns, "height": rows}, jitter, cell_indices
