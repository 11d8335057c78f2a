"""Poses Collada's skins at their joints' transforms."""

from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from ndotl_plugins.readers.dae.document import ColladaDocument
from ndotl_plugins.readers.text import Array


@dataclass(frozen=True, eq=False)
class VertexTransforms:
    matrices: Array  # (V, 3, 4) to the world, for each of a geometry's positions

    def transform_vertices(self, indices: Array, positions: Array, normals: Array | None) -> dict[str, Any]:
        matrices = self.matrices[indices]
        linear, translations = matrices[..., :3], matrices[..., 3]
        if normals is not None:
            directions: Any = np.matvec(linear, normals)
            directions /= np.linalg.norm(directions, axis=1, keepdims=True)
            normals = directions
        return {"positions": np.matvec(linear, positions) + translations, "normals": normals}


def pose_skin(
    document: ColladaDocument, skin: Any, instance: Element, world_matrices: dict[Element, Array]
) -> VertexTransforms | None:
    """Blends the joint matrices of pycollada's `skin`. Returns None if a joint is not in the scene."""
    roots = (document.find_element("node", (each.text or "").strip()) for each in instance.iterfind("skeleton"))
    skeleton = [node for root in roots if root is not None for node in root.iter("node") if node in world_matrices]
    # A joint's name should be a `sid` below the instance's skeleton, and later entries take precedence.
    nodes = {
        node.get(key): node for each in (world_matrices, skeleton) for key in ("name", "id", "sid") for node in each
    }
    names = [str(name) for name in skin.weight_joints.data.ravel()]
    if not all(name in nodes for name in names):
        return None
    joints = [world_matrices[nodes[name]] @ skin.joint_matrices[name] for name in names]
    matrices = (np.array([*joints, np.eye(4)]) @ skin.bind_shape_matrix)[:, :3]  # joint −1 is the bind shape
    influences = skin.vertex_weight_index.reshape(-1, skin.nindices)
    vertices = np.arange(len(skin.vcounts)).repeat(skin.vcounts)
    weights = skin.weights.data.ravel()[influences[:, skin.offsets[1]]]
    blended = np.zeros((len(skin.vcounts), 3, 4))
    np.add.at(blended, vertices, weights[:, None, None] * matrices[influences[:, skin.offsets[0]]])
    totals = np.bincount(vertices, weights, len(blended))[:, None, None]
    return VertexTransforms(np.where(totals > 0, blended / totals, matrices[-1]))
