"""FBX 7, binary or ASCII, on Assimp, which expands pivots and pre-rotations into nodes of their own."""

import re
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ndotl import Error, Folder, Model, Part
from ndotl.meshes import Rig, RiggedPart, Skin, choose_skin_matrix
from ndotl_plugins.readers.fbx import assimp
from ndotl_plugins.readers.fbx.materials import MaterialFactory
from ndotl_plugins.readers.fbx.meshes import build_part
from ndotl_plugins.readers.fbx.scene import Scene, read_scene
from ndotl_plugins.readers.isolation import run_isolated
from ndotl_plugins.readers.text import Array, normalize_text

_BINARY_SIGNATURE = b"Kaydara FBX Binary"
_Z_UP_AXES = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
_COLLISION_NAME = re.compile(r"U(CX|BX|SP|CP)_")  # Unreal's convention
_LOD_NAME = re.compile(r"(.*)_LOD(\d+)", re.IGNORECASE)  # Unity's convention


def read(path: Path, directory: Folder) -> Model:
    data = _read_file(path)
    assimp.load_library()
    scene = run_isolated(partial(read_scene, data), len(data))
    axes = _get_axes(scene.settings)
    if not (is_z_up := np.array_equal(axes, _Z_UP_AXES)):
        scene.nodes[0].matrix[:3] = axes @ scene.nodes[0].matrix[:3]
    materials = MaterialFactory(scene, directory)
    tree = _NodeTree(scene, materials)
    return Model(
        tuple(tree.build_default_part(*instance) for instance in tree.instances),
        ignored=(*scene.ignored, *sorted(tree.ignored | materials.ignored)),
        load_rig=tree.build_rig if scene.clips else None,
        node_names=tuple(node.name for node in scene.nodes),
        material_names=tuple(each.get(("?mat.name", 0), "") for each in scene.materials),
        up="z" if is_z_up else "y",
        unit=float(f"{scene.settings.get('UnitScaleFactor', 1):.7g}") / 100,  # float32 centimetres
    )


def _read_file(path: Path) -> bytes:
    data = path.read_bytes()
    if data.startswith(_BINARY_SIGNATURE):
        version = int.from_bytes(data[23:27], "little")
    else:
        data = normalize_text(data)
        if not (match := re.search(rb"FBXVersion:\s*(\d+)", data[:65536])):
            raise Error("is truncated or is not an FBX file: it has no FBXVersion")
        version = int(match[1])
    if 0 < version < 7100:
        raise Error(f"is FBX {version / 1000:g}, and only 7.1 (FBX 2011) or later can be read; export it again")
    return data


def _get_axes(settings: dict[str, Any]) -> Array:
    """Returns the file's right, up and front directions as rows."""
    names = "CoordAxis", "UpAxis", "FrontAxis"
    indices = [settings.get(name, default) for default, name in enumerate(names)]
    if sorted(indices) != [0, 1, 2]:
        return np.eye(3)
    return np.eye(3)[indices] * [[-1 if settings.get(f"{name}Sign", 1) < 0 else 1] for name in names]


class _NodeTree:
    def __init__(self, scene: Scene, materials: MaterialFactory) -> None:
        self._scene, self._materials = scene, materials
        self._indices = {node.name: index for index, node in enumerate(scene.nodes)}
        self._matrices = np.tile(np.eye(4), (len(scene.nodes) + 1, 1, 1))  # the last is a root's parent
        for index, node in enumerate(scene.nodes):
            self._matrices[index] = self._matrices[node.parent] @ node.matrix
        self._get_rigid_part = cache(self._build_part)
        self.ignored: set[str] = set()
        self.instances = self._list_instances()

    def build_default_part(self, node: int, mesh: int) -> Part:
        if (skin := self._build_skin(node, mesh)) is None:
            return replace(self._get_rigid_part(mesh), matrix=self._matrices[node], node_index=node)
        joints, matrix = self._pose_skin(skin)
        return replace(self._build_part(mesh, np.linalg.inv(matrix) @ joints), matrix=matrix, node_index=node)

    def build_rig(self) -> Rig:
        get_bind_part = cache(partial(self._build_part, keeps_bind_pose=True))
        parts = []
        for node, mesh in self.instances:
            skin, weights = self._build_skin(node, mesh), (0.0,) * len(self._scene.geometries[mesh].targets)
            part = get_bind_part(mesh) if skin or weights else self._get_rigid_part(mesh)
            matrix = self._pose_skin(skin)[1] if skin else np.eye(4)
            parts.append(RiggedPart(replace(part, matrix=matrix, node_index=node), node, skin, weights))
        matrices = np.array([node.matrix for node in self._scene.nodes])
        scales = np.linalg.norm(matrices[:, :3, :3], axis=1)
        return Rig(
            parents=np.array([node.parent for node in self._scene.nodes], np.intp),
            translations=matrices[:, :3, 3],
            rotations=matrices[:, :3, :3] / np.where(scales, scales, 1)[:, None],
            scales=scales,
            parts=tuple(parts),
            clips=tuple(self._scene.clips),
        )

    def _list_instances(self) -> list[tuple[int, int]]:
        """Returns the node and the geometry of each instance that is drawn."""
        names = {node.name.casefold() for node in self._scene.nodes}
        drawn, hidden = list[tuple[int, int]](), list[tuple[int, int]]()
        reasons = set()
        for index, node in enumerate(self._scene.nodes):
            meshes = [mesh for mesh in node.meshes if (self._scene.geometries[mesh].polygon_sizes >= 3).any()]
            if len(meshes) < len(node.meshes):
                self.ignored.add("curves")
            lod, reason = _LOD_NAME.fullmatch(node.name), None
            if not node.is_visible:
                reason = "hidden objects"
            elif _COLLISION_NAME.match(node.name):
                reason = "collision meshes"
            elif lod and int(lod[2]) and f"{lod[1]}_LOD{'0' * len(lod[2])}".casefold() in names:
                reason = "coarser levels of detail"
            (hidden if reason else drawn).extend((index, mesh) for mesh in meshes)
            reasons |= {reason} if reason and meshes else set()
        self.ignored |= reasons if drawn else set()
        return drawn or hidden

    def _build_part(self, mesh: int, joints: Array | None = None, keeps_bind_pose: bool = False) -> Part:
        geometry = self._scene.geometries[mesh]
        part = build_part(geometry, self._materials.get_material(geometry.material_index), joints, keeps_bind_pose)
        return replace(part, material_index=geometry.material_index)

    def _build_skin(self, node: int, mesh: int) -> Skin | None:
        """The last joint is the mesh's own node, which also replaces a bone that is not in the scene."""
        if not (bones := self._scene.geometries[mesh].bones):
            return None
        joints = [self._indices.get(bone.name, node) for bone in bones]
        matrices = [bone.inverse_bind_matrix if bone.name in self._indices else np.eye(4) for bone in bones]
        return Skin(np.array([*joints, node], np.intp), np.array([*matrices, np.eye(4)]))

    def _pose_skin(self, skin: Skin) -> tuple[Array, Array]:
        """Returns the joints' matrices in the default pose, and the part's."""
        joints = self._matrices[skin.joints] @ skin.inverse_bind_matrices
        return joints, choose_skin_matrix(joints, bool(np.linalg.det(joints[0]) < 0))
