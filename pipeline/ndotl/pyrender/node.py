"""A node of pyrender's scene graph."""

from typing import Any

import numpy as np

from ndotl.meshes import compose_matrices, convert_quaternions, convert_to_quaternion
from ndotl.pyrender.attributes import Doubles
from ndotl.pyrender.camera import Camera
from ndotl.pyrender.light import Light
from ndotl.pyrender.mesh import Mesh

_IDENTITY = np.eye(4)


class Node:
    """Its pose in its parent is `matrix`, or `translation`, `rotation` as a quaternion (x, y, z, w), and `scale`."""

    def __init__(
        self,
        name: str | None = None,
        camera: Camera | None = None,
        children: list[Node] | None = None,
        skin: Any = None,
        matrix: Any = None,
        mesh: Mesh | None = None,
        rotation: Any = None,
        scale: Any = None,
        translation: Any = None,
        weights: Any = None,
        light: Light | None = None,
    ) -> None:
        for value, expected in (camera, Camera), (mesh, Mesh), (light, Light):
            if value is not None and not isinstance(value, expected):
                raise TypeError(f"expected a {expected.__name__}, got {type(value).__name__}")
        self.name, self.skin, self.weights = name, skin, weights
        self.camera, self.mesh, self.light = camera, mesh, light
        self.children = [] if children is None else children
        self.matrix = _IDENTITY if matrix is None else matrix
        if matrix is None and not (translation is None and rotation is None and scale is None):
            self._set_components(translation, rotation, scale)

    @property
    def matrix(self) -> Doubles:
        return self._matrix.copy()

    @matrix.setter
    def matrix(self, value: Any) -> None:
        matrix = np.array(value, float)
        if matrix.shape != (4, 4) or not np.abs(matrix[3] - _IDENTITY[3]).max() < 1e-5:
            raise ValueError(f"a pose must be a 4×4 matrix whose last row is [0, 0, 0, 1], got {matrix.tolist()}")
        self._matrix = matrix
        self._components: tuple[Doubles, Doubles, Doubles] | None = None

    @property
    def translation(self) -> Doubles:
        return self._get_components()[0]

    @translation.setter
    def translation(self, value: Any) -> None:
        self._set_components(value, None, None)

    @property
    def rotation(self) -> Doubles:
        return self._get_components()[1]

    @rotation.setter
    def rotation(self, value: Any) -> None:
        self._set_components(None, value, None)

    @property
    def scale(self) -> Doubles:
        return self._get_components()[2]

    @scale.setter
    def scale(self, value: Any) -> None:
        self._set_components(None, None, value)

    def _get_components(self) -> tuple[Doubles, Doubles, Doubles]:
        if self._components is None:
            linear = self._matrix[:3, :3]
            scale = np.linalg.norm(linear, axis=0) * [-1 if np.linalg.det(linear) < 0 else 1, 1, 1]
            self._components = (
                self._matrix[:3, 3].copy(),
                convert_to_quaternion(linear / np.where(scale, scale, 1)),
                scale,
            )
        return self._components

    def _set_components(self, *values: Any) -> None:
        """Sets the translation, rotation and scale that are not None."""
        pairs = zip(values, self._get_components(), strict=True)
        translation, rotation, scale = (old if new is None else np.array(new, float) for new, old in pairs)
        for name, value, length in ("translation", translation, 3), ("rotation", rotation, 4), ("scale", scale, 3):
            if value.shape != (length,):
                raise ValueError(f"{name} must have the shape ({length},), got {value.shape}")
        if abs(np.linalg.norm(rotation) - 1) > 1e-3:
            raise ValueError(f"rotation must be a unit quaternion, got {rotation.tolist()}")
        self._matrix = compose_matrices(translation[None], convert_quaternions(rotation[None]), scale[None])[0]
        self._components = translation, rotation, scale
