"""The camera of a rendered frame, in OpenCV's convention, and its stored forms."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ndotl.errors import Error
from ndotl.scene.view import View
lazy from ndotl.assets.labels import ModelLabels
lazy from ndotl.scene.lens_models import compute_pixel_rays

type Doubles = NDArray[np.float64]

METADATA_PREFIXES = "camera.", "objects."  # of the entries of an .npz that are not channels


@dataclass(frozen=True, eq=False)
class FrameCamera:
    """A world point p lies at `R @ p + t`, with +X right, +Y down and +Z ahead. Pixel centres are on integers."""

    model: Literal["pinhole", "fisheye", "orthographic", "equirectangular"]
    K: Doubles  # (3, 3) acts on (x, y, 1) if orthographic, and on (longitude, latitude, 1) if equirectangular
    R: Doubles  # (3, 3) whose determinant is −1 in Unity's left-handed coordinates
    t: Doubles  # (3,)
    distortion: Doubles  # 5, 8, 12 or 14 terms; 4 for a fisheye
    size: tuple[int, int]
    near: float
    far: float

    @classmethod
    def from_view(cls, view: View) -> FrameCamera:
        intrinsics = np.array([[view.fx, view.skew, view.cx - 0.5], [0, view.fy, view.cy - 0.5], [0, 0, 1]])
        rotation = np.array([view.right, view.up, view.back]) * [[1], [-1], [-1]] + 0.0  # the sum clears −0
        distortion = np.array(view.distortion or (0,) * 5, float)
        model: Any = "orthographic" if view.orthographic else view.model
        translation = 0.0 - rotation @ view.eye
        return cls(model, intrinsics, rotation, translation, distortion, (view.width, view.height), view.near, view.far)

    @property
    def position(self) -> Doubles:
        return 0.0 - self.t @ self.R

    @property
    def matrix(self) -> Doubles:
        """The camera-to-world pose, as `scene.camera.matrix` takes it."""
        is_left_handed = np.linalg.det(self.R) < 0
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = self.R.T * [1, -1, 1 if is_left_handed else -1] + 0.0, self.position
        return pose

    @property
    def projection(self) -> Doubles:
        """OpenGL's projection matrix, as `scene.camera.projection` takes it. It leaves out `distortion`."""
        if self.model not in ("pinhole", "orthographic"):
            raise Error(f"a camera of the model '{self.model}' has no projection matrix")
        (fx, skew, cx), (_, fy, cy), _ = self.K
        (width, height), near, far = self.size, self.near, self.far
        offsets = np.array([(2 * cx + 1) / width - 1, 1 - (2 * cy + 1) / height])
        matrix = np.zeros((4, 4))
        matrix[:2, :2] = [[2 * fx / width, -2 * skew / width], [0, 2 * fy / height]]
        if self.model == "orthographic":
            matrix[:2, 3] = offsets
            matrix[2:, 2:] = [[2 / (near - far), (near + far) / (near - far)], [0.0, 1.0]]
        else:
            depth_row = [(near + far) / (near - far), 2 * near * far / (near - far)]
            matrix[:2, 2] = -offsets
            matrix[2:, 2:] = [depth_row, [-1.0, 0.0]]
        return matrix + 0.0

    def unproject_depth(self, depth: ArrayLike) -> Doubles:
        """(H, W, 3) the world-space point of each pixel of a `depth` channel, or NaN where that is 0."""
        depths = np.asarray(depth, float)[..., None]
        if depths.shape[:-1] != self.size[::-1]:
            raise Error(f"expected a depth array of shape {self.size[::-1]}, got {depths.shape[:-1]}")
        (fx, skew, cx), (_, fy, cy), _ = self.K.tolist()
        model: Any = "pinhole" if self.model == "orthographic" else self.model
        rays = compute_pixel_rays(model, tuple(self.distortion), (fx, fy, skew, cx + 0.5, cy + 0.5), self.size)
        if self.model == "orthographic":
            points = np.dstack([rays[..., :2], depths])
        else:
            ray_depths: Any = rays[..., 2:]
            distances: Any = depths if self.model == "equirectangular" else depths / ray_depths
            points = rays * distances
        return np.where(depths != 0, (points - self.t) @ self.R, np.nan)


class FramePoses(NamedTuple):
    """References to what a frame was rendered with. Nothing is computed until it is read."""

    view: View
    object_matrices: Doubles  # (O, 4, 4) from each object's space to the world
    root_matrices: Sequence[Doubles]  # from each model's space to its object's
    labels: Sequence[ModelLabels] | None = None  # of each object, if a channel holds part or material ids

    def compute_model_matrices(self) -> Doubles:
        return self.object_matrices @ np.reshape(self.root_matrices, (-1, 4, 4))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """By their names in an .npz."""
        camera = FrameCamera.from_view(self.view)
        values = {f"camera.{field.name}": getattr(camera, field.name) for field in fields(camera)}
        values |= {"camera.matrix": camera.matrix, "objects.matrix": self.compute_model_matrices()}
        if self.labels is not None:  # as JSON, since an array would pad every name to the longest
            values["objects.part_names"] = json.dumps([each.part_names for each in self.labels])
            values["objects.material_names"] = json.dumps([each.material_names for each in self.labels])
        return {name: np.asarray(value) for name, value in values.items()}

    def to_json(self) -> str:
        return json.dumps({name: values.tolist() for name, values in self.to_arrays().items()})
