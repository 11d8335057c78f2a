"""pyrender's scene graph."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, ClassVar

import numpy as np

from ndotl.pyrender.attributes import (
    Bounded,
    ConvertedAttributes,
    Converters,
    Doubles,
    compute_bounds,
    make_color_converter,
)
from ndotl.pyrender.camera import Camera
from ndotl.pyrender.light import DirectionalLight, Light, PointLight, SpotLight
from ndotl.pyrender.mesh import Mesh
from ndotl.pyrender.node import Node


def _select_nodes(attribute: str, kind: type) -> Any:
    return property(lambda scene: {node for node in scene.nodes if isinstance(getattr(node, attribute), kind)})


def _select_contents(attribute: str, kind: type) -> Any:
    return property(lambda scene: {each for node in scene.nodes if isinstance(each := getattr(node, attribute), kind)})


class Scene(ConvertedAttributes, Bounded):
    _converters: ClassVar[Converters] = {
        "bg_color": make_color_converter(4, 1.0),
        "ambient_light": make_color_converter(3, 0.0),
    }

    mesh_nodes, meshes = _select_nodes("mesh", Mesh), _select_contents("mesh", Mesh)
    camera_nodes, cameras = _select_nodes("camera", Camera), _select_contents("camera", Camera)
    light_nodes, lights = _select_nodes("light", Light), _select_contents("light", Light)
    point_light_nodes, point_lights = _select_nodes("light", PointLight), _select_contents("light", PointLight)
    spot_light_nodes, spot_lights = _select_nodes("light", SpotLight), _select_contents("light", SpotLight)
    directional_light_nodes = _select_nodes("light", DirectionalLight)
    directional_lights = _select_contents("light", DirectionalLight)

    def __init__(
        self,
        nodes: Iterable[Node] | None = None,
        bg_color: Any = None,
        ambient_light: Any = None,
        name: str | None = None,
    ) -> None:
        self.bg_color, self.ambient_light, self.name = bg_color, ambient_light, name
        self._parents: dict[Node, Node | None] = {}  # each after its parent
        self._main_camera_node: Node | None = None
        all_nodes = list(nodes or ())
        children = {child for node in all_nodes for child in node.children}
        for node in all_nodes:
            if node not in children:
                self.add_node(node)

    @staticmethod
    def from_trimesh_scene(trimesh_scene: Any, bg_color: Any = None, ambient_light: Any = None) -> Scene:
        scene = Scene(bg_color=bg_color, ambient_light=ambient_light)
        meshes = {name: Mesh.from_trimesh(geometry) for name, geometry in trimesh_scene.geometry.items()}
        for pose, name in map(trimesh_scene.graph.get, trimesh_scene.graph.nodes_geometry):
            scene.add(meshes[name], pose=pose)
        return scene

    @property
    def nodes(self) -> set[Node]:
        return set(self._parents)

    @property
    def main_camera_node(self) -> Node | None:
        """By default, the first camera node that was added."""
        if self._main_camera_node in self._parents:
            return self._main_camera_node
        return next((node for node in self._parents if node.camera is not None), None)

    @main_camera_node.setter
    def main_camera_node(self, node: Node) -> None:
        self._check_membership(node)
        self._main_camera_node = node

    @property
    def bounds(self) -> Doubles:
        boxes = [(node.mesh.bounds, pose) for node, pose in self.iterate_poses() if node.mesh is not None]
        return compute_bounds([np.array(list(product(*box.T))) @ pose[:3, :3].T + pose[:3, 3] for box, pose in boxes])

    def add(
        self,
        obj: Mesh | Light | Camera,
        name: str | None = None,
        pose: Any = None,
        parent_node: Node | None = None,
        parent_name: str | None = None,
    ) -> Node:
        if not isinstance(obj, Mesh | Light | Camera):
            raise TypeError(f"expected a Mesh, a Light or a Camera, got {type(obj).__name__}")
        if parent_node is None and parent_name is not None:
            if len(matches := self.get_nodes(name=parent_name)) != 1:
                raise ValueError(f"expected one node named {parent_name!r}, found {len(matches)}")
            (parent_node,) = matches
        attribute = "mesh" if isinstance(obj, Mesh) else "light" if isinstance(obj, Light) else "camera"
        contents: dict[str, Any] = {attribute: obj}
        self.add_node(node := Node(name, matrix=pose, **contents), parent_node)
        return node

    def add_node(self, node: Node, parent_node: Node | None = None) -> None:
        """Adds `node` with its descendants."""
        if node in self._parents:
            raise ValueError("the node is already in the scene")
        if parent_node is not None:
            self._check_membership(parent_node)
            if node not in parent_node.children:
                parent_node.children.append(node)
        self._parents[node] = parent_node
        for child in node.children:
            self.add_node(child, node)

    def remove_node(self, node: Node) -> None:
        """Removes `node` with its descendants."""
        self._check_membership(node)
        if (parent := self._parents[node]) is not None:
            parent.children.remove(node)
        pending = [node]
        while pending:
            self._parents.pop(removed := pending.pop(), None)
            pending += removed.children
            if removed is self._main_camera_node:
                self._main_camera_node = None

    def clear(self) -> None:
        self._parents, self._main_camera_node = {}, None

    def has_node(self, node: Node) -> bool:
        return node in self._parents

    def get_nodes(
        self, node: Node | None = None, name: str | None = None, obj: Any = None, obj_name: str | None = None
    ) -> set[Node]:
        """`node` if it is in the scene, or else the nodes that match all the other arguments."""
        if node is not None:
            return self.nodes & {node}

        def is_match(candidate: Node) -> bool:
            contents = [each for each in (candidate.mesh, candidate.camera, candidate.light) if each is not None]
            has_name = obj_name is None or any(each.name == obj_name for each in contents)
            return name in (None, candidate.name) and (obj is None or obj in contents) and has_name

        return set(filter(is_match, self._parents))

    def get_pose(self, node: Node) -> Doubles:
        """The matrix from `node` to the world."""
        self._check_membership(node)
        parent = self._parents[node]
        return node.matrix if parent is None else self.get_pose(parent) @ node.matrix

    def set_pose(self, node: Node, pose: Any) -> None:
        """Sets the matrix from `node` to its parent."""
        self._check_membership(node)
        node.matrix = pose

    def iterate_poses(self) -> Iterator[tuple[Node, Doubles]]:
        """Each node with its matrix to the world, in the order in which they were added."""
        poses: dict[Node, Doubles] = {}
        for node, parent in self._parents.items():
            poses[node] = node.matrix if parent is None else poses[parent] @ node.matrix
            yield node, poses[node]

    def _check_membership(self, node: Node) -> None:
        if node not in self._parents:
            raise ValueError("the node is not in the scene")
