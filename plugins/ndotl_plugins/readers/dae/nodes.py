"""Collada's node hierarchy."""

from collections.abc import Iterator
from functools import cache, reduce
from xml.etree.ElementTree import Element

import numpy as np
from collada.scene import makeRotationMatrix

from ndotl import Error, limits
from ndotl_plugins.readers.dae.document import TRANSFORM_TAGS, ColladaDocument
from ndotl_plugins.readers.text import Array


def traverse_scene(document: ColladaDocument) -> Iterator[tuple[Element, Array]]:
    """Yields the default scene's nodes depth first, each with its world matrix."""
    instance = document.root.find("scene/instance_visual_scene")
    root = None if instance is None else document.find_element("visual_scene", instance.get("url"))
    if root is None and (root := document.root.find("library_visual_scenes/visual_scene")) is None:
        root = Element("node")  # a library of meshes
        for geometry in document.root.iterfind("library_geometries/geometry"):
            root.append(Element("instance_geometry", url=geometry.get("id", "")))
    get_local_matrix = cache(_compose_transforms)
    stack, node_count = [(root, np.eye(4), 0)], 0
    ancestors: dict[Element, None] = {}
    while stack:
        node, parent_matrix, depth = stack.pop()
        while len(ancestors) > depth:
            ancestors.popitem()
        if node in ancestors:
            raise Error(f"its nodes form a cycle: '{node.get('id')}' is its own ancestor")
        if (node_count := node_count + len(node.findall("node") + node.findall("instance_node"))) > limits.MODEL_PARTS:
            raise Error(f"its tree has more nodes than the limit of {limits.MODEL_PARTS:,}")
        ancestors[node] = None
        matrix = parent_matrix @ get_local_matrix(node)
        yield node, matrix
        children = (document.resolve_instance(each) if each.tag == "instance_node" else each for each in node[::-1])
        stack += [(child, matrix, depth + 1) for child in children if child is not None and child.tag == "node"]


def _compose_transforms(node: Element) -> Array:
    try:
        matrix = reduce(np.matmul, (_read_transform(each) for each in node if each.tag in TRANSFORM_TAGS), np.eye(4))
    except ValueError as error:
        raise Error(f"node '{node.get('id')}' has a malformed transform ({error})") from None
    if not np.isfinite(matrix).all():
        raise Error(f"node '{node.get('id')}' has a transform that is not finite")
    return matrix


def _read_transform(element: Element) -> Array:
    """pycollada's transforms are float32, too coarse for survey coordinates, and its `lookat` is transposed."""
    values, matrix = np.array((element.text or "").split(), float), np.eye(4)
    match element.tag:
        case "matrix":
            matrix = values.reshape(4, 4)
        case "translate":
            matrix[:3, 3] = values.reshape(3)
        case "scale":
            matrix = np.diag([*values.reshape(3), 1])
        case "rotate":
            *axis, degrees = values.reshape(4)
            if length := np.linalg.norm(axis):
                matrix = makeRotationMatrix(*np.divide(axis, length), np.radians(degrees))
        case "lookat":
            eye, target, up = values.reshape(3, 3)
            right = np.cross(up, eye - target)
            axes = np.array([right, np.cross(eye - target, right), eye - target])
            matrix[:3] = np.vstack([axes / np.linalg.norm(axes, axis=1, keepdims=True), eye]).T
    return matrix
