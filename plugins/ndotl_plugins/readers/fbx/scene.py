"""An FBX file's contents, copied from Assimp's structures into picklable values."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ndotl import Error, limits
from ndotl.meshes import Clip, Track
from ndotl_plugins.readers.fbx import assimp
from ndotl_plugins.readers.fbx.assimp import iterate_pointers, read_matrix, read_string, view_array
from ndotl_plugins.readers.text import Array, decode_name

type Properties = dict[tuple[str, int], Any]  # by key and texture type: a string or an array

_OPTIONS = {"AI_CONFIG_IMPORT_FBX_IGNORE_UP_DIRECTION": 1, "IMPORT_FBX_PRESERVE_PIVOTS": 1}
_PROPERTY_TYPES = {1: np.float32, 2: np.float64, 4: np.int32, 5: np.uint8}
_PROPERTY_STRING = 3
_UNSET_START_TIME = 1e10  # which Assimp subtracts in a clip that has no stated range and moves no node


class Node(NamedTuple):
    name: str
    parent: int  # an earlier node, or −1
    matrix: Array
    meshes: list[int]
    is_visible: bool


class Bone(NamedTuple):
    name: str
    inverse_bind_matrix: Array
    weights: Array  # of `assimp.VERTEX_WEIGHT`


class Geometry(NamedTuple):
    """The polygons of one material. They share no vertices, which are in their order."""

    polygon_sizes: Array
    values: dict[str, Array]  # by vertex input
    material_index: int
    bones: list[Bone]
    targets: list[dict[str, Array]]  # each blend shape's `position` and `normal`


class Scene(NamedTuple):
    nodes: list[Node]
    geometries: list[Geometry]
    materials: list[Properties]
    images: list[tuple[str, bytes]]  # the embedded files
    clips: list[Clip]
    settings: dict[str, Any]
    ignored: list[str]


def read_scene(data: bytes) -> Scene:
    source = assimp.import_scene(data, _OPTIONS)
    nodes = _read_nodes(source.root.contents)
    geometries = [_read_geometry(each) for each in iterate_pointers(assimp.Mesh, source.meshes, source.mesh_count)]
    materials = iterate_pointers(assimp.Material, source.materials, source.material_count)
    textures = iterate_pointers(assimp.Texture, source.textures, source.texture_count)
    animations = iterate_pointers(assimp.Animation, source.animations, source.animation_count)
    return Scene(
        nodes,
        geometries,
        [dict(_read_properties(material)) for material in materials],
        [(read_string(each.name), ctypes.string_at(each.data, each.size)) for each in textures],
        [Clip(read_string(each.name), tuple(_read_tracks(each, nodes, geometries))) for each in animations],
        assimp.read_metadata(source.metadata),
        [name for name, count in (("cameras", source.camera_count), ("lights", source.light_count)) if count],
    )


def _read_nodes(root: Any) -> list[Node]:
    nodes, stack = list[Node](), [(root, -1)]
    while stack:
        node, parent = stack.pop()
        if len(nodes) >= limits.MODEL_PARTS:
            raise Error(f"it has more nodes than the limit of {limits.MODEL_PARTS:,}")
        meshes = view_array(node.meshes, np.int32, node.mesh_count).tolist()
        is_visible = bool(assimp.read_metadata(node.metadata).get("Visibility", 1))
        is_visible &= parent < 0 or nodes[parent].is_visible
        children = list(iterate_pointers(assimp.Node, node.children, node.child_count))
        stack += [(child, len(nodes)) for child in reversed(children)]
        nodes.append(Node(read_string(node.name), parent, read_matrix(node.matrix), meshes, is_visible))
    return nodes


def _read_geometry(mesh: Any) -> Geometry:
    def read_vectors(**addresses: int | None) -> dict[str, Array]:
        return {
            name: view_array(address, np.float32, mesh.vertex_count, 4 if name == "color" else 3)
            for name, address in addresses.items()
            if address
        }

    values = read_vectors(
        position=mesh.positions, normal=mesh.normals, color=mesh.colors[0], uv=mesh.uvs[0], uv1=mesh.uvs[1]
    )
    values |= {name: values[name][:, :2].copy() for name in values.keys() & ("uv", "uv1")}
    bones = [
        Bone(
            read_string(bone.name),
            read_matrix(bone.offset_matrix),
            view_array(bone.weights, assimp.VERTEX_WEIGHT, bone.weight_count),
        )
        for bone in iterate_pointers(assimp.Bone, mesh.bones, mesh.bone_count)
    ]
    targets = [
        read_vectors(position=target.positions, normal=target.normals)
        for target in iterate_pointers(assimp.AnimMesh, mesh.targets, mesh.target_count)
    ]
    sizes = view_array(mesh.faces, assimp.FACE, mesh.face_count)["size"].copy()
    if sizes.sum() != mesh.vertex_count:  # a line set, the only geometry whose faces share vertices
        sizes = sizes[:0]
    return Geometry(sizes, values, mesh.material_index, bones, targets)


def _read_properties(material: Any) -> Iterator[tuple[tuple[str, int], Any]]:
    for each in iterate_pointers(assimp.MaterialProperty, material.properties, material.property_count):
        data, key = ctypes.string_at(each.data, each.size), (read_string(each.key), each.semantic)
        if each.index == 0:  # further indices are the upper layers of a layered texture
            is_string = each.type == _PROPERTY_STRING
            yield key, decode_name(data[4:-1]) if is_string else np.frombuffer(data, _PROPERTY_TYPES[each.type])


def _read_tracks(animation: Any, nodes: list[Node], geometries: list[Geometry]) -> Iterator[Track]:
    indices, rate = {node.name: index for index, node in enumerate(nodes)}, animation.ticks_per_second or 1
    for channel in iterate_pointers(assimp.NodeAnim, animation.channels, animation.channel_count):
        if (node := indices.get(read_string(channel.name))) is None:
            continue
        for name in "translation", "rotation", "scale":
            dtype = assimp.QUATERNION_KEY if name == "rotation" else assimp.VECTOR_KEY
            keys = view_array(getattr(channel, f"{name}s"), dtype, getattr(channel, f"{name}_count"))
            order = np.argsort(keys["time"], kind="stable")
            keys = keys[order]
            is_finite = np.isfinite(keys["value"]).all(axis=1)
            keys = keys[is_finite]
            values = np.roll(keys["value"], -1, axis=1) if name == "rotation" else keys["value"]
            if len(keys):
                yield Track(node, name, keys["time"] / rate, values.astype(float))
    for channel in iterate_pointers(assimp.MorphAnim, animation.morph_channels, animation.morph_channel_count):
        node = indices.get(read_string(channel.name).rpartition("*")[0])
        if node is not None and nodes[node].meshes and channel.key_count:
            times, weights = _read_weights(channel, len(geometries[nodes[node].meshes[0]].targets))
            times += _UNSET_START_TIME if times[0] < -_UNSET_START_TIME / 2 else 0
            yield Track(node, "weights", times / rate, weights)


def _read_weights(channel: Any, target_count: int) -> tuple[Array, Array]:
    """A key lists only the targets that have a keyframe at its time, so the others are interpolated."""
    keys = channel.keys[: channel.key_count]
    times, weights = np.array([key.time for key in keys]), np.full((len(keys), target_count), np.nan)
    for row, key in zip(weights, keys, strict=True):
        targets = view_array(key.targets, np.uint32, key.count)
        row[targets[targets < target_count]] = view_array(key.weights, np.float64, key.count)[targets < target_count]
    for column in weights.T:
        is_keyed = np.isfinite(column)
        column[:] = np.interp(times, times[is_keyed], column[is_keyed]) if is_keyed.any() else 0
    return times, weights
