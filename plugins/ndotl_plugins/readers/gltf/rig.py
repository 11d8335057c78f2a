"""glTF's animations, and the nodes and bind-pose meshes that they move."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from ndotl import Error
from ndotl.meshes import Clip, Rig, RiggedPart, Skin, Track, choose_skin_matrix
from ndotl_plugins.readers.gltf.accessors import AccessorCache
from ndotl_plugins.readers.gltf.file import GltfFile, JsonObject, get_extension, get_item
from ndotl_plugins.readers.gltf.meshes import MeshCache, get_default_weights, is_skinned, list_drawable_primitives
from ndotl_plugins.readers.gltf.nodes import NodeTree
from ndotl_plugins.readers.gltf.primitives import MeshPose

_INTERPOLATIONS = {"STEP": "step", "LINEAR": "linear", "CUBICSPLINE": "cubic"}
_PROPERTIES = "translation", "rotation", "scale", "weights"


def read_rig(file: GltfFile, accessors: AccessorCache, nodes: NodeTree, meshes: MeshCache) -> Rig:
    indices = {id(node): index for index, node in enumerate(file.json.get("nodes", ()))}
    visible_nodes = [(node, indices.get(id(node), -1)) for node, _ in nodes.traverse_scene()]
    if len({id(node) for node, _ in visible_nodes}) < len(visible_nodes):
        raise Error("a node has several parents, so it cannot be animated")

    @cache
    def read_skin(index: int) -> Skin:
        return Skin(np.array(file.get("skins", index)["joints"], np.intp), nodes.read_inverse_bind_matrices(index))

    def read_parts(node: JsonObject, index: int) -> Iterator[RiggedPart]:
        primitives = list_drawable_primitives(file.get("meshes", node["mesh"]))
        target_count = max((len(primitive.get("targets", ())) for primitive in primitives), default=0)
        weights = (*get_default_weights(file, node), *[0.0] * target_count)[:target_count]
        skin, joints, matrices = None, None, nodes.compute_instance_matrices(node)
        if is_skinned(file, node):
            skin, joints = read_skin(node["skin"]), nodes.compute_joint_matrices(node["skin"])
            matrices = choose_skin_matrix(joints, nodes.is_skin_mirrored(node["skin"]))[None]
        parts = meshes.get_parts(node, MeshPose(weights, joints, keeps_bind_pose=bool(weights or skin)))
        for matrix, part in product(matrices, parts):
            yield RiggedPart(replace(part, matrix=matrix, node_index=nodes.get_index(node)), index, skin, weights)

    all_nodes = [node for node, _ in nodes.traverse_scene(include_hidden=True)]
    return Rig(
        *nodes.decompose_hierarchy(),
        parts=tuple(part for node, index in visible_nodes if "mesh" in node for part in read_parts(node, index)),
        clips=tuple(_read_clip(animation, accessors) for animation in file.json["animations"]),
        camera_nodes=[indices[id(node)] for node in all_nodes if "camera" in node],
        light_nodes=[index for node, index in visible_nodes if get_extension(node, "KHR_lights_punctual")],
    )


def _read_clip(animation: JsonObject, accessors: AccessorCache) -> Clip:
    tracks = []
    for channel in animation.get("channels", ()):
        if "node" in (target := channel["target"]) and target["path"] in _PROPERTIES:
            sampler = get_item(animation, "samplers", channel["sampler"])
            interpolation = _INTERPOLATIONS.get(name := sampler.get("interpolation", "LINEAR"), name)
            times = accessors[sampler["input"]].ravel()
            shape = (len(times), 3, -1) if interpolation == "cubic" else (len(times), -1)
            values = accessors[sampler["output"]].reshape(shape)
            tracks.append(Track(target["node"], target["path"], times, values, interpolation))  # type: ignore[arg-type]
    return Clip(str(animation.get("name", "")), tuple(tracks))
