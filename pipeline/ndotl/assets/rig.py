"""A model's node hierarchy, skins and clips, and its pose at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ndotl.assets.clips import Clip, Doubles
from ndotl.assets.deformation import Deformation
from ndotl.errors import Error, format_suggestion
lazy from ndotl.assets.model import Part

# The rotation of a unit quaternion q is linear in the products qᵢqⱼ. `_CROSS[i]` is the cross product with axis i.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).mT
_QUATERNION_TO_ROTATION = np.zeros((4, 4, 3, 3))
_QUATERNION_TO_ROTATION[:3, :3], _QUATERNION_TO_ROTATION[3, :3] = 2 * _CROSS[:, None] @ _CROSS, 2 * _CROSS
_IDENTITY = np.eye(3)
_MAX_CONDITION = 1e3


def convert_quaternions(quaternions: Doubles) -> Doubles:
    """(N, 3, 3) rotations from (N, 4) quaternions (x, y, z, w) of any length. Zero is the identity."""
    products = quaternions[:, :, None] * quaternions[:, None, :]
    terms = products.reshape(-1, 16) @ _QUATERNION_TO_ROTATION.reshape(16, 9)
    return _IDENTITY + (terms / np.maximum(np.vecdot(quaternions, quaternions), 1e-30)[:, None]).reshape(-1, 3, 3)


def convert_to_quaternion(rotation: Doubles) -> Doubles:
    """(x, y, z, w) with w ≥ 0: the dominant eigenvector of Davenport's matrix, which is stable at every angle."""
    trace, skew = np.trace(rotation), rotation - rotation.T
    davenport = np.full((4, 4), trace)
    davenport[:3, :3] = rotation + rotation.T - trace * np.eye(3)
    davenport[3, :3] = davenport[:3, 3] = skew[[2, 0, 1], [1, 2, 0]]
    quaternion = np.linalg.eigh(davenport)[1][:, 3]
    return -quaternion if quaternion[3] < 0 else quaternion


def compose_matrices(translations: Doubles, rotations: Doubles, scales: Doubles) -> Doubles:
    """(N, 4, 4) translation · rotation · scale, from (N, 3), (N, 3, 3) and (N, 3)."""
    matrices = np.zeros((len(translations), 4, 4))
    matrices[:, :3, :3], matrices[:, :3, 3], matrices[:, 3, 3] = rotations * scales[:, None], translations, 1
    return matrices


@dataclass(frozen=True, eq=False)
class Skin:
    joints: NDArray[np.intp]  # (J,) node indices
    inverse_bind_matrices: Doubles  # (J, 4, 4) from the mesh's space to each joint's


@dataclass(frozen=True, eq=False)
class RiggedPart:
    """What moves one of a model's parts."""

    # In its bind pose, with a `deformer` if it has a skin or weights. Its matrix leads to the node's space or, with a
    # skin, to the model's, and the skin's joints alone move it.
    part: Part
    node: int  # whose matrix and `weights` track apply, or −1
    skin: Skin | None = None
    weights: tuple[float, ...] = ()  # of each morph target, where no track gives them


def choose_skin_matrix(joint_matrices: Doubles, is_mirrored: bool) -> Doubles:
    """A skinned part's matrix, from its default pose: one that leaves the mesh near its bind pose in its own space."""
    matrix = joint_matrices[0].copy()
    if np.linalg.cond(matrix[:3, :3]) > _MAX_CONDITION:
        matrix[:3, :3] = _IDENTITY
    matrix[:, 0] *= -1 if (np.linalg.det(matrix) < 0) != is_mirrored else 1
    return matrix


class Pose(NamedTuple):
    node_matrices: Doubles  # (N + 1, 4, 4) from each node's space to the model's; the last is the identity
    part_matrices: Doubles  # (P, 4, 4)
    deformations: dict[int, Deformation]  # by the index of each part that has one


@dataclass(frozen=True, eq=False)
class Rig:
    """The N nodes' arrays hold their default pose."""

    parents: NDArray[np.intp]  # (N,) −1 for a root
    translations: Doubles  # (N, 3)
    rotations: Doubles  # (N, 3, 3), or whatever remains of a node's matrix without its scale
    scales: Doubles  # (N, 3)
    parts: tuple[RiggedPart, ...]  # one for each of the model's
    clips: tuple[Clip, ...]
    camera_nodes: Sequence[int] = ()  # the node of each of the model's cameras, if any move
    light_nodes: Sequence[int] = ()

    def __post_init__(self) -> None:
        skins = {part.skin for part in self.parts if part.skin}
        tracks = (track.node for clip in self.clips for track in clip.tracks)
        for node in (*tracks, *(joint for skin in skins for joint in skin.joints.tolist())):
            if not 0 <= node < len(self.parents):
                raise Error(f"its animation references node {node}, but it has {len(self.parents)} nodes")
        _ = self._ancestor_tables

    def get_clip(self, key: str | int) -> Clip:
        """By name, or by index from 0. A string of digits is a name first."""
        names = [clip.name for clip in self.clips]
        if isinstance(key, int) and 0 <= key < len(names):
            return self.clips[key]
        if str(key) in names:
            return self.clips[names.index(str(key))]
        if str(key) in map(str, range(len(names))):
            return self.clips[int(key)]
        choices = format_suggestion(str(key), [name or str(index) for index, name in enumerate(names)])
        raise Error(f"the model has no animation clip {key!r}; {choices}")

    def compute_pose(self, clip: Clip | None, time: float) -> Pose:
        """Without a clip, the default pose."""
        matrices, scales = (each.copy() for each in self._default_locals)
        locals_ = {"translation": matrices[:, :3, 3], "rotation": matrices[:, :3, :3], "scale": scales[:, 0, :3]}
        weights: dict[int, Doubles] = {}
        for name, nodes, values in clip.sample_tracks(time) if clip else ():
            if name == "weights":
                weights.update(zip(nodes.tolist(), values, strict=True))
            else:
                locals_[name][nodes] = convert_quaternions(values) if name == "rotation" else values
        matrices *= scales
        for ancestors in self._ancestor_tables:
            matrices = matrices.take(ancestors, axis=0) @ matrices
        deformations: dict[int, Deformation] = {}
        for indices, inverse_matrix in self._deformed_groups:
            part = self.parts[indices[0]]
            joints = (
                part.skin and inverse_matrix @ matrices.take(part.skin.joints, axis=0) @ part.skin.inverse_bind_matrices
            )
            part_weights = _fit_weights(weights.get(part.node, part.weights), len(part.weights))
            deformations |= dict.fromkeys(indices, Deformation.from_arrays(joints, part_weights))
        part_nodes, offsets = self._part_arrays
        return Pose(matrices, matrices.take(part_nodes, axis=0) @ offsets, deformations)

    @cached_property
    def _default_locals(self) -> tuple[Doubles, Doubles]:
        """(N + 1, 4, 4) translation · rotation, and (N + 1, 1, 4) scales of its columns. The last is the identity."""
        unscaled = compose_matrices(self.translations, self.rotations, np.ones_like(self.scales))
        scales = np.ones((len(unscaled) + 1, 1, 4))
        scales[:-1, 0, :3] = self.scales
        return np.concatenate([unscaled, np.eye(4)[None]]), scales

    @cached_property
    def _ancestor_tables(self) -> list[NDArray[np.intp]]:
        """Each node's 1st, 2nd, 4th, ... ancestor, so that a hierarchy of depth d takes log₂ d products."""
        tables, ancestors = list[NDArray[np.intp]](), np.append(self.parents, -1)
        while (ancestors >= 0).any():
            if len(tables) > len(ancestors).bit_length():
                raise Error("its nodes form a cycle")
            tables.append(ancestors)
            ancestors = ancestors[ancestors]
        return tables

    @cached_property
    def _part_arrays(self) -> tuple[NDArray[np.intp], Doubles]:
        nodes = np.array([-1 if each.skin else each.node for each in self.parts], np.intp)
        return nodes, np.array([each.part.matrix for each in self.parts])

    @cached_property
    def _deformed_groups(self) -> list[tuple[list[int], Doubles]]:
        """The indices of the parts that share a deformation, and the inverse of their matrix."""
        groups: dict[Any, list[int]] = {}
        for index, each in enumerate(self.parts):
            if each.skin or each.weights:
                key = each.skin, each.skin and each.part.matrix.tobytes(), each.weights, each.weights and each.node
                groups.setdefault(key, []).append(index)
        return [(indices, _invert_skin_matrix(self.parts[indices[0]])) for indices in groups.values()]


def _invert_skin_matrix(each: RiggedPart) -> Doubles:
    return np.linalg.inv(each.part.matrix) if each.skin else np.eye(4)


def _fit_weights(weights: Any, target_count: int) -> Any:
    """The primitives of one mesh should have as many targets as its track has weights, but some do not."""
    return [*weights, *[0] * target_count][:target_count] if target_count else None
