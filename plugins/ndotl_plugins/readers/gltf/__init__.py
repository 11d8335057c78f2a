"""glTF 2, as JSON or GLB: the default scene, in its default pose."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np

from ndotl import Error, Folder, Model, Part, limits
from ndotl_plugins.readers.gltf.accessors import AccessorCache
from ndotl_plugins.readers.gltf.cameras_and_lights import convert_camera, convert_light
from ndotl_plugins.readers.gltf.file import GltfFile, JsonObject, get_extension, get_item
from ndotl_plugins.readers.gltf.meshes import MeshCache, get_default_weights, is_skinned, list_drawable_primitives
from ndotl_plugins.readers.gltf.nodes import NodeTree
from ndotl_plugins.readers.gltf.primitives import MeshPose
from ndotl_plugins.readers.gltf.rig import read_rig
from ndotl_plugins.readers.gltf.variants import list_variant_names
from ndotl_plugins.readers.text import Array

_MAX_SKIN_OFFSET = 100  # a larger translation stays in the float64 part matrix, not in the float32 vertices


def read(path: Path, directory: Folder) -> Model:
    file = GltfFile(path, directory)
    accessors = AccessorCache(file)
    nodes, meshes = NodeTree(file, accessors), MeshCache(file, accessors)
    visible_nodes = list(nodes.traverse_scene())
    _check_size(file, nodes, [node for node, _ in visible_nodes if "mesh" in node])
    light_extension = get_extension(file.json, "KHR_lights_punctual")
    return Model(
        parts=tuple(_read_parts(file, meshes, nodes, visible_nodes)),
        cameras=tuple(
            convert_camera(file.get("cameras", node["camera"]), matrix)
            for node, matrix in nodes.traverse_scene(include_hidden=True)  # KHR_node_visibility does not affect cameras
            if "camera" in node
        ),
        lights=tuple(
            convert_light(get_item(light_extension, "lights", reference["light"]), matrix)
            for node, matrix in visible_nodes
            if (reference := get_extension(node, "KHR_lights_punctual"))
        ),
        up="y",
        unit=1.0,
        node_names=_list_names(file, "nodes" if file.json.get("nodes") else "meshes"),
        material_names=_list_names(file, "materials"),
        variants=list_variant_names(file),
        ignored=file.list_ignored_extensions(),
        load_rig=partial(read_rig, file, accessors, nodes, meshes) if file.json.get("animations") else None,
    )


def _read_parts(
    file: GltfFile, meshes: MeshCache, nodes: NodeTree, visible_nodes: list[tuple[JsonObject, Array]]
) -> Iterator[Part]:
    factor_skin = cache(partial(_factor_skin, nodes))
    for node, matrix in visible_nodes:
        if "mesh" in node:
            matrix, joints = factor_skin(node["skin"]) if is_skinned(file, node) else (matrix, None)
            parts = meshes.get_parts(node, MeshPose(get_default_weights(file, node), joints))
            index = nodes.get_index(node)
            for instance_matrix in matrix @ nodes.compute_instance_matrices(node):
                yield from (
                    Part(part.mesh, part.material, instance_matrix, part.variants, index, part.material_index)
                    for part in parts
                )


def _list_names(file: GltfFile, collection: str) -> tuple[str, ...]:
    items = file.json.get(collection) or ()
    return tuple(str(each.get("name") or "") if isinstance(each, dict) else "" for each in items)


def _factor_skin(nodes: NodeTree, skin_index: int) -> tuple[Array, Array]:
    """Returns the part matrix and the joint matrices relative to it. A skinned node's own transform is ignored."""
    joints = nodes.compute_joint_matrices(skin_index)
    matrix = np.diag([-1.0 if nodes.is_skin_mirrored(skin_index) else 1.0, 1.0, 1.0, 1.0])
    offset = np.median(joints[:, :3, 3], axis=0)
    if np.abs(offset).max() > _MAX_SKIN_OFFSET:
        matrix[:3, 3] = offset
    return matrix, np.linalg.inv(matrix) @ joints


def _check_size(file: GltfFile, nodes: NodeTree, mesh_nodes: list[JsonObject]) -> None:
    """Checks the declared counts against the limits before any data is read, so that a small file fails quickly."""
    part_count = triangle_count = 0
    for node in mesh_nodes:
        instance_count = len(nodes.compute_instance_matrices(node))
        for primitive in list_drawable_primitives(file.get("meshes", node["mesh"])):
            index_count = file.get("accessors", primitive.get("indices", primitive["attributes"]["POSITION"]))["count"]
            part_count += max(instance_count, 1)
            triangle_count += instance_count * max(index_count, 0) // (3 if primitive.get("mode", 4) == 4 else 1)
        if part_count > limits.MODEL_PARTS:
            raise Error(f"it has more mesh instances than the limit of {limits.MODEL_PARTS:,}")
        if triangle_count > limits.TRIANGLES:
            raise Error(f"it declares {triangle_count:,} triangles or more; the limit is {limits.TRIANGLES:,}")
