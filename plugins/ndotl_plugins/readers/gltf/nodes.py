"""glTF's node hierarchy and its transforms."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import starmap
from typing import Any

import numpy as np

from ndotl import Error, limits
from ndotl.meshes import compose_matrices, convert_quaternions
from ndotl_plugins.readers.gltf.accessors import AccessorCache
from ndotl_plugins.readers.gltf.file import GltfFile, JsonObject, get_extension
from ndotl_plugins.readers.text import Array

_IDENTITY = np.broadcast_to(np.eye(4), (4, 4))  # read-only, so that it can be shared


class NodeTree:
    def __init__(self, file: GltfFile, accessors: AccessorCache) -> None:
        self._file, self._accessors = file, accessors
        self._local_matrices: dict[int, Array] = {}
        self._root_matrix = _compose_transform(
            {"translation": get_extension(file.json, "CESIUM_RTC").get("center", (0, 0, 0))}
        )
        if self._root_matrix.shape != (4, 4) or not np.isfinite(self._root_matrix).all():
            raise Error("CESIUM_RTC.center must be three finite numbers")
        if "VRM" in (file.json.get("extensions") or {}):  # a VRM 0.x avatar faces −Z, and glTF's front is +Z
            self._root_matrix = self._root_matrix @ np.diag([-1.0, 1, -1, 1])

    def traverse_scene(self, include_hidden: bool = False) -> Iterator[tuple[JsonObject, Array]]:
        """Yields the default scene's nodes depth first, each with its world matrix."""
        json = self._file.json
        roots = (
            self._file.get("scenes", json.get("scene", 0)).get("nodes", ())
            if json.get("scenes")
            else self._find_roots()
        )
        if not json.get("nodes"):  # a library of meshes
            yield from (({"mesh": index}, self._root_matrix) for index in range(len(json.get("meshes", ()))))
        for index, matrix in self._traverse(roots, include_hidden=include_hidden):
            yield self._file.get("nodes", index), matrix

    def get_index(self, node: JsonObject) -> int:
        """In a library of meshes, which has no nodes, that of its mesh."""
        return self._indices[id(node)] if self._indices else int(node["mesh"])

    @cached_property
    def _indices(self) -> dict[int, int]:
        return {id(node): index for index, node in enumerate(self._file.json.get("nodes") or ())}

    def compute_joint_matrices(self, skin_index: int) -> Array:
        """Returns the matrix from mesh space to world space for each joint of a skin."""
        skin = self._file.get("skins", skin_index)
        if not all(joint in self._world_matrices for joint in skin["joints"]):
            raise Error(f"skins[{skin_index}] has a joint that is not reachable from a root node")
        matrices = np.array([self._world_matrices[joint] for joint in skin["joints"]])
        return matrices @ self.read_inverse_bind_matrices(skin_index)

    def read_inverse_bind_matrices(self, skin_index: int) -> Array:
        skin = self._file.get("skins", skin_index)
        if "inverseBindMatrices" not in skin:
            return _IDENTITY
        return self._accessors[skin["inverseBindMatrices"]][: len(skin["joints"])].reshape(-1, 4, 4).mT.astype(float)

    def decompose_hierarchy(self) -> tuple[Array, Array, Array, Array]:
        """Returns each node's parent, translation, rotation matrix and scale, and then those of their common root."""
        nodes = self._file.json.get("nodes", [])
        parents = np.array([*(self._parents.get(index, len(nodes)) for index in range(len(nodes))), -1], np.intp)
        matrices = np.array([*starmap(self._get_local_matrix, enumerate(nodes)), self._root_matrix])
        has_matrix: Array = np.array([*("matrix" in node for node in nodes), True])[:, None]
        nodes_and_root: list[JsonObject] = [*nodes, {}]
        quaternions: Array = np.array([node.get("rotation", (0, 0, 0, 1)) for node in nodes_and_root], float)
        scales: Array = np.array([node.get("scale", (1, 1, 1)) for node in nodes_and_root], float)
        linear: Array = matrices[:, :3, :3]
        column_lengths: Array = np.linalg.norm(linear, axis=1)
        scales = np.where(has_matrix, column_lengths, scales)
        remainders: Array = linear / scales[:, None]
        remainders = np.nan_to_num(remainders)
        rotations: Array = convert_quaternions(quaternions)
        rotations = np.where(has_matrix[..., None], remainders, rotations)
        return parents, matrices[:, :3, 3], rotations, scales

    def is_skin_mirrored(self, skin_index: int) -> bool:
        """Whether the skin's `skeleton`, or else its joints' lowest common ancestor, has a negative determinant."""
        skin = self._file.get("skins", skin_index)
        root = skin.get("skeleton")
        if root is None:
            common = self._list_ancestors(skin["joints"][0])
            for joint in skin["joints"][1:]:
                ancestors = self._list_ancestors(joint)
                common = {index: None for index in common if index in ancestors}
            root = next(iter(common), skin["joints"][0])
        return bool(np.linalg.det(self._world_matrices.get(root, _IDENTITY)) < 0)

    def _list_ancestors(self, index: int) -> dict[int, None]:
        """Returns the node and its ancestors as an ordered set, nearest first."""
        ancestors: dict[int, None] = {}
        while index not in ancestors:
            ancestors[index] = None
            index = self._parents.get(index, index)
        return ancestors

    @cached_property
    def _parents(self) -> dict[int, int]:
        nodes = self._file.json.get("nodes", ())
        return {child: index for index, node in enumerate(nodes) for child in node.get("children", ())}

    def compute_instance_matrices(self, node: JsonObject) -> Array:
        """Returns the matrices of `node`'s mesh instances, in the node's space."""
        attributes = get_extension(node, "EXT_mesh_gpu_instancing").get("attributes", {})
        if not attributes:
            return _IDENTITY[None]
        arrays = {name.lower(): self._accessors[index] for name, index in attributes.items()}
        if any(len(array) > limits.MODEL_PARTS for array in arrays.values()):
            raise Error(f"a node has more instances than the limit of {limits.MODEL_PARTS:,}")
        return _compose_transform(arrays).reshape(-1, 4, 4)

    @cached_property
    def _world_matrices(self) -> dict[int, Array]:
        return dict(self._traverse(self._find_roots(), include_hidden=True))

    def _find_roots(self) -> list[int]:
        nodes = self._file.json.get("nodes", ())
        children = {child for node in nodes for child in node.get("children", ())}
        return [index for index in range(len(nodes)) if index not in children] or list(range(len(nodes)))

    def _traverse(self, roots: Iterable[int], include_hidden: bool) -> Iterator[tuple[int, Array]]:
        stack = [(index, self._root_matrix, 0) for index in roots][::-1]
        ancestors: dict[int, None] = {}
        node_count = len(stack)
        while stack:
            index, parent, depth = stack.pop()
            node = self._file.get("nodes", index)
            while len(ancestors) > depth:
                ancestors.popitem()
            if index in ancestors:
                raise Error(f"its nodes form a cycle: nodes[{index}] is its own ancestor")
            if (node_count := node_count + len(node.get("children", ()))) > limits.MODEL_PARTS:
                raise Error(f"its tree has more nodes than the limit of {limits.MODEL_PARTS:,}")
            if include_hidden or get_extension(node, "KHR_node_visibility").get("visible", True):
                ancestors[index] = None
                matrix = parent @ self._get_local_matrix(index, node)
                yield index, matrix
                stack += [(child, matrix, depth + 1) for child in reversed(node.get("children", ()))]

    def _get_local_matrix(self, index: int, node: JsonObject) -> Array:
        if node.keys().isdisjoint(("matrix", "translation", "rotation", "scale")):
            return _IDENTITY
        if index not in self._local_matrices:
            matrix = np.array(node["matrix"], float).reshape(4, 4).T if "matrix" in node else _compose_transform(node)
            if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
                raise Error(f"nodes[{index}] has a transform that is not finite")
            self._local_matrices[index] = matrix
        return self._local_matrices[index]


def _compose_transform(components: dict[str, Any]) -> Array:
    """Returns translation · rotation · scale, for single values or for rows of them."""
    translations, quaternions, scales = (
        np.atleast_2d(np.asarray(components.get(key, default), float))
        for key, default in (("translation", (0, 0, 0)), ("rotation", (0, 0, 0, 1)), ("scale", (1, 1, 1)))
    )
    translations = np.broadcast_to(translations, (max(map(len, (translations, quaternions, scales))), 3))
    matrices = compose_matrices(translations, convert_quaternions(quaternions), scales)
    return matrices[0] if len(matrices) == 1 else matrices
