"""Support mappings, which find a shape's furthest point in a direction, for framing."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]

_BLOCK_SIZE = 256


class SupportMapping(Protocol):
    def find_support_point(self, direction: Doubles) -> Doubles:
        """The point that lies furthest in a direction."""


class PointCloudSupport:
    """Points in blocks with bounding boxes. Mesh vertices are spatially coherent, so most blocks are culled."""

    def __init__(self, points: NDArray[np.floating]) -> None:
        """`points` is (V, 3), finite and not empty."""
        padding = np.repeat(points[-1:], -len(points) % _BLOCK_SIZE, axis=0)
        coordinates = [np.concatenate([points[:, axis], padding[:, axis]]) for axis in range(3)]
        self._blocks = np.stack(coordinates)
        self._blocks = self._blocks.reshape(3, -1, _BLOCK_SIZE)
        self._low, self._high = self._blocks.min(axis=2), self._blocks.max(axis=2)

    def find_support_point(self, direction: Doubles) -> Doubles:
        upper_bounds = _project_columns(direction, np.where(direction[:, None] > 0, self._high, self._low))
        lower_bound = _project_columns(direction, self._blocks[:, upper_bounds.argmax()]).max()
        candidates = self._blocks[:, upper_bounds >= lower_bound].reshape(3, -1)
        return candidates[:, _project_columns(direction, candidates).argmax()].astype(np.float64)


class RevolutionSupport:
    """The solid of revolution of `points` about the unit `axis` through `pivot`."""

    def __init__(self, points: NDArray[np.floating], pivot: Doubles, axis: Doubles) -> None:
        offsets = points - pivot
        heights = offsets @ axis
        radii_squared = np.einsum("vk,vk->v", offsets, offsets) - heights * heights
        radii_squared = np.maximum(radii_squared, 0)
        radii = np.sqrt(radii_squared)
        self._profile = PointCloudSupport(np.stack([radii, heights, np.zeros_like(radii)], axis=1))
        self._pivot, self._axis = pivot, axis

    def find_support_point(self, direction: Doubles) -> Doubles:
        axial = direction @ self._axis
        outward = direction - axial * self._axis
        radial = np.linalg.norm(outward)
        radius, height, _ = self._profile.find_support_point(np.array([radial, axial, 0]))
        return self._pivot + height * self._axis + radius * outward / (radial or 1)


def _project_columns(direction: Doubles, columns: NDArray[np.floating]) -> Doubles:
    # Term by term, unlike a BLAS product, a box's bound is never rounded below a point inside it.
    return direction[0] * columns[0] + direction[1] * columns[1] + direction[2] * columns[2]
