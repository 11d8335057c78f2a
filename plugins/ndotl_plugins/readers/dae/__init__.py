"""Collada 1.4 and 1.5: the default scene, in its default pose."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from collada.camera import Camera
from collada.controller import Controller

from ndotl import Error, Folder, Model, Part, limits
from ndotl.meshes import drop_colors_under_texture, make_part
from ndotl_plugins.readers.dae.document import ColladaDocument
from ndotl_plugins.readers.dae.geometry import list_uv_sets, load_geometry, read_primitive
from ndotl_plugins.readers.dae.materials import MaterialCache
from ndotl_plugins.readers.dae.nodes import traverse_scene
from ndotl_plugins.readers.dae.skins import VertexTransforms, pose_skin
from ndotl_plugins.readers.gltf.cameras_and_lights import convert_camera
from ndotl_plugins.readers.text import Array

_UP_AXES: dict[str, Any] = {"X_UP": "x", "Y_UP": "y", "Z_UP": "z"}


def read(path: Path, directory: Folder) -> Model:
    document = ColladaDocument(path, directory)
    nodes = list(traverse_scene(document))
    node_indices = {node: index for index, node in enumerate(document.root.iter("node"))}
    reader = _PartReader(document, dict(nodes))
    parts: list[Part] = []
    for node, matrix in nodes:
        for instance in node:
            if instance.tag in ("instance_geometry", "instance_controller"):
                node_index = node_indices.get(node)
                parts += (replace(part, node_index=node_index) for part in reader.read_instance(instance, matrix))
            if len(parts) > limits.MODEL_PARTS:
                raise Error(f"it has more mesh instances than the limit of {limits.MODEL_PARTS:,}")
    unit = document.root.find("asset/unit")
    has_lights = any(node.find("instance_light") is not None for node, _ in nodes)
    return Model(
        tuple(parts),
        cameras=tuple(_read_cameras(document, nodes)),
        ignored=(*document.list_ignored(), *["its lights"] * has_lights),
        up=_UP_AXES.get(document.root.findtext("asset/up_axis", "").strip().upper()),
        unit=None if unit is None else float(unit.get("meter", "1").replace(",", ".")),  # some locales' decimal comma
        node_names=tuple(map(_get_name, node_indices)),
        material_names=tuple(map(_get_name, reader.material_indices)),
    )


def _get_name(element: Element) -> str:
    return element.get("name") or element.get("id", "")


class _PartReader:
    """Instances of a geometry share its meshes."""

    def __init__(self, document: ColladaDocument, world_matrices: dict[Element, Array]) -> None:
        self._document, self._world_matrices, self._materials = document, world_matrices, MaterialCache(document)
        self._load_geometry, self._read_primitive = cache(partial(load_geometry, document)), cache(read_primitive)
        self._make_part = cache(lambda mesh, material: _select_colors(make_part(mesh, material)))
        materials = document.root.iterfind("library_materials/material")
        self.material_indices = {element: index for index, element in enumerate(materials)}

    def read_instance(self, instance: Element, matrix: Array) -> Iterator[Part]:
        element = self._document.resolve_instance(instance)
        controller = element if instance.tag == "instance_controller" else None
        if controller is not None:
            element = self._find_base_geometry(controller)
        if element is None or element.find("mesh") is None:
            return
        geometry, transforms = self._load_geometry(element), None
        if controller is not None and (skin_element := controller.find("skin")) is not None:
            self._document.library.geometries = [geometry]
            unmorphed = Element("controller", controller.attrib)
            unmorphed.append(Element("skin", source=f"#{geometry.id}"))
            unmorphed[0].extend(skin_element)
            skin = self._document.load_element(Controller, unmorphed)
            transforms = pose_skin(self._document, skin, instance, self._world_matrices)
            matrix = matrix @ skin.bind_shape_matrix if transforms is None else np.eye(4)
        bindings = {each.get("symbol"): each for each in instance.iter("instance_material")}
        for primitive in geometry.primitives:
            symbol = primitive.material or next(iter(bindings), None)  # MakeHuman binds a material but omits its symbol
            part = self._read_part(primitive, bindings.get(symbol), transforms)
            yield replace(part, matrix=matrix)

    def _find_base_geometry(self, controller: Element) -> Element | None:
        """A skin may deform a morph, which deforms a geometry."""
        for tag in "skin", "morph":
            if (deformer := controller.find(tag)) is not None:
                url = deformer.get("source", "")
                if tag == "morph" or (morph := self._document.find_element("controller", url)) is None:
                    return self._document.resolve_instance(Element("instance_geometry", url=url))
                controller = morph
        return None

    def _read_part(self, primitive: Any, binding: Element | None, transforms: VertexTransforms | None) -> Part:
        if binding is None:
            binding = Element("instance_material", target=primitive.material or "")
        material, semantic = self._materials.get_material(binding.get("target"))
        bound_sets = {each.get("semantic"): each.get("input_set") for each in binding.iterfind("bind_vertex_input")}
        uv_sets, uv_set = list_uv_sets(primitive), bound_sets.get(semantic)
        uv_index = uv_sets.index(uv_set) if uv_set in uv_sets else 0
        mesh = self._read_primitive(primitive, uv_index, transforms)
        element = self._document.find_element("material", binding.get("target"))
        index = len(self.material_indices) if element is None else self.material_indices.get(element)
        return replace(self._make_part(mesh, material), material_index=index)


def _select_colors(part: Part) -> Part:
    """The common profile has no rule for vertex colors, so they show only where the material is grey."""
    if part.mesh.colors is None or part.material.texture is not None:
        return drop_colors_under_texture(part)
    color = part.material.color
    if np.ptp(color[:3]) or (part.mesh.colors == 1).all():
        return replace(part, mesh=replace(part.mesh, colors=None))
    alpha = color[3]
    white = np.array([1, 1, 1, alpha], np.float32)
    return replace(part, material=replace(part.material, color=white))


def _read_cameras(document: ColladaDocument, nodes: list[tuple[Element, Array]]) -> Iterator[dict[str, Any]]:
    for node, matrix in nodes:
        for instance in node.iterfind("instance_camera"):
            if (element := document.find_element("camera", instance.get("url"))) is None:
                continue
            try:
                camera = document.load_element(Camera, element)
            except Error:  # a damaged camera does not affect the model
                continue
            aspect_ratio = camera.aspect_ratio or 1
            if hasattr(camera, "ymag"):
                kind, lens = "orthographic", {"ymag": camera.ymag or camera.xmag / aspect_ratio}
            else:
                tangent = math.tan(math.radians(camera.yfov or camera.xfov) / 2) / (1 if camera.yfov else aspect_ratio)
                kind, lens = "perspective", {"yfov": 2 * math.atan(tangent)}
            yield convert_camera({"type": kind, kind: {**lens, "znear": camera.znear, "zfar": camera.zfar}}, matrix)
