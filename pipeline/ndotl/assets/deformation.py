"""Morphing and linear blend skinning, on real or traced arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ndotl.ir import Array, take, trace_conditional, trace_loop
from ndotl.shading import cross, dot, normalize, vector

# The vertex attribute that indexes a `Deformer`'s tables, and so survives the splitting of vertices.
SOURCE_VERTEX = "_source_vertex"


@dataclass(frozen=True, eq=False)
class Deformation:
    """The pose of I instances of one mesh."""

    joints: Any = None  # (I·J, 12) float32: the first three rows of each joint's matrix
    weights: Any = None  # (I·T, 1) float32: each morph target's weight
    joint_count: Any = np.int32(0)  # noqa: RUF009
    target_count: Any = np.int32(0)  # noqa: RUF009

    @classmethod
    def from_arrays(cls, joint_matrices: Any, weights: Any) -> Deformation:
        """For one instance, from (J, 4, 4) and (T,) arrays. Either may be None."""
        joints = None if joint_matrices is None else joint_matrices[:, :3].astype(np.float32).reshape(-1, 12)
        weights = None if weights is None else np.array(weights, np.float32)[:, None]
        return cls(joints, weights, *(np.int32(0 if each is None else len(each)) for each in (joints, weights)))

    @classmethod
    def concatenate(cls, items: Sequence[Deformation]) -> Deformation:
        if len(items) == 1:
            return items[0]
        columns = zip(*((item.joints, item.weights) for item in items), strict=True)
        joints, weights = (None if tables[0] is None else np.concatenate(tables) for tables in columns)
        return cls(joints, weights, items[0].joint_count, items[0].target_count)

    def has_same_values(self, other: Deformation) -> bool:
        return np.array_equal(self.joints, other.joints) and np.array_equal(self.weights, other.weights)


@dataclass(frozen=True, eq=False)
class Deformer:
    """How a mesh's V vertices follow J joints and T morph targets."""

    vertex_count: Any  # np.int32
    joint_indices: Any = None  # (V, K) int32
    joint_weights: Any = None  # (V, K) float32; each row sums to 1
    displacements: dict[str, Any] = field(default_factory=dict)  # (T·V, width) float32, by vertex input
    flat_positions: Any = None  # (V, 3), if each three vertices are a triangle that is shaded with its own normal

    def without_normals(self) -> Deformer:
        """For a mesh whose normals were computed again: joints still turn them, but nothing else changes them."""
        displacements = {name: table for name, table in self.displacements.items() if name not in ("normal", "tangent")}
        return replace(self, displacements=displacements, flat_positions=None)

    def deform_vertices(
        self, values: dict[str, Array], index: Array, pose: Deformation, instance: Array
    ) -> dict[str, Array]:
        """`values` are the `position`, and any other vertex inputs, of the vertices `index`."""
        deformed = self._morph_and_skin(values, index, pose, instance)
        if self.flat_positions is not None:
            rows = [index // 3 * 3 + offset for offset in range(3)]
            a, b, c = (
                self._morph_and_skin({"position": take(self.flat_positions, row)}, row, pose, instance)["position"]
                for row in rows
            )
            deformed["normal"] = normalize(cross(b - a, c - a))
        return deformed

    def _morph_and_skin(
        self, values: dict[str, Array], index: Array, pose: Deformation, instance: Array
    ) -> dict[str, Array]:
        if names := [name for name in self.displacements if name in values]:

            def add_target(target: Array, totals: Sequence[Array]) -> Sequence[Array]:
                weight = take(pose.weights, instance * pose.target_count + target)
                terms = (weight * take(self.displacements[name], target * self.vertex_count + index) for name in names)
                return trace_conditional(weight != 0, lambda: list(map(np.add, totals, terms, strict=True)), totals)

            morphed = trace_loop(pose.target_count, add_target, [values[name] for name in names])
            values = values | dict(zip(names, morphed, strict=True))
            if "color" in names:
                values["color"] = np.clip(values["color"], 0, 1)
        if self.joint_indices is None:
            return dict(values)
        joints, weights = take(self.joint_indices, index) + instance * pose.joint_count, take(self.joint_weights, index)
        terms = [take(pose.joints, joints[..., k : k + 1]) * weights[..., k : k + 1] for k in range(joints.shape[-1])]
        return values | _transform_values(sum(terms[1:], terms[0]), values)


def _transform_values(matrix: Array, values: dict[str, Array]) -> dict[str, Array]:
    """`matrix` has three rows of four components."""
    x, y, z = rows = [matrix[..., start : start + 3] for start in (0, 4, 8)]
    cofactors = cross(y, z), cross(z, x), cross(x, y)
    handedness = np.where(dot(x, cofactors[0]) < 0, np.float32(-1), np.float32(1))
    transformed = {"position": vector(*(dot(row, values["position"]) for row in rows)) + matrix[..., 3::4]}
    if "normal" in values:
        transformed["normal"] = normalize(vector(*(dot(row, values["normal"]) for row in cofactors))) * handedness
    if "tangent" in values:
        tangent = values["tangent"]
        transformed["tangent"] = vector(*(dot(row, tangent[..., :3]) for row in rows), tangent[..., 3:] * handedness)
    return transformed
