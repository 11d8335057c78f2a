"""pyrender's mesh, and its conversion from trimesh."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.pyrender.attributes import Bounded, Doubles, compute_bounds
from ndotl.pyrender.constants import GLTF
from ndotl.pyrender.material import TEXTURE_CHANNELS, MetallicRoughnessMaterial
from ndotl.pyrender.primitive import Primitive

_PBR_ATTRIBUTES = (*TEXTURE_CHANNELS, "baseColorFactor", "metallicFactor", "roughnessFactor", "emissiveFactor")


@dataclass(eq=False)
class Mesh(Bounded):
    primitives: list[Primitive]
    name: str | None = None
    weights: Any = None
    is_visible: bool = True

    @property
    def bounds(self) -> Doubles:
        return compute_bounds([primitive.bounds for primitive in self.primitives])

    @staticmethod
    def from_points(
        points: Any, colors: Any = None, normals: Any = None, is_visible: bool = True, poses: Any = None
    ) -> Mesh:
        return Mesh([Primitive(points, normals, color_0=colors, mode=GLTF.POINTS, poses=poses)], is_visible=is_visible)

    @staticmethod
    def from_trimesh(
        mesh: Any,
        material: MetallicRoughnessMaterial | None = None,
        is_visible: bool = True,
        poses: Any = None,
        wireframe: bool = False,
        smooth: bool = True,
    ) -> Mesh:
        """One primitive for a `trimesh.Trimesh`, or for each in a list. `material` replaces its own and its colours."""
        sources = mesh if isinstance(mesh, list | tuple | set | np.ndarray) else [mesh]
        primitives = [_convert_trimesh(source, material, smooth) for source in sources]
        for primitive in primitives:
            primitive.poses, primitive.material.wireframe = poses, wireframe
        return Mesh(primitives, is_visible=is_visible)


def _convert_trimesh(source: Any, material: MetallicRoughnessMaterial | None, smooth: bool) -> Primitive:
    if not hasattr(source, "faces"):
        raise TypeError(f"expected a Trimesh or a list of them, got {type(source).__name__}")
    faces, visual = np.array(source.faces), source.visual
    kind = visual.kind if visual.defined else None

    def gather_vertices(values: Any, dtype: Any = np.float32) -> Any:
        array = np.array(values, dtype)
        return array if smooth else array[faces.ravel()]

    primitive = Primitive(
        gather_vertices(source.vertices),
        gather_vertices(source.vertex_normals) if smooth else np.repeat(source.face_normals, 3, axis=0),
        texcoord_0=gather_vertices(visual.uv) if kind == "texture" and visual.uv is not None else None,
        indices=faces if smooth else None,
        material=_convert_visual(visual, kind) if material is None else _copy_material(material),
    )
    if material is None and kind == "vertex":
        primitive.color_0 = gather_vertices(visual.vertex_colors, None)
    elif material is None and kind == "face":
        if smooth:
            raise ValueError("a mesh with face colours needs smooth=False")
        primitive.color_0 = np.repeat(visual.face_colors, 3, axis=0)
    return primitive


def _copy_material(material: MetallicRoughnessMaterial) -> MetallicRoughnessMaterial:
    """A deep copy, except for the textures' pixels."""
    textures = (getattr(material, name, None) for name in TEXTURE_CHANNELS)
    return copy.deepcopy(material, {id(texture.source): texture.source for texture in textures if texture})


def _convert_visual(visual: Any, kind: str | None) -> MetallicRoughnessMaterial:
    source: Any = visual.material if kind == "texture" else None
    if isinstance(source, MetallicRoughnessMaterial):
        return source
    if hasattr(source, "baseColorFactor"):
        attributes = {name: getattr(source, name) for name in _PBR_ATTRIBUTES}
        return MetallicRoughnessMaterial(alphaMode="BLEND", doubleSided=bool(source.doubleSided), **attributes)
    if hasattr(source, "diffuse"):
        exponent = float(np.ravel(source.kwargs.get("Ns", 1.0))[0])
        return MetallicRoughnessMaterial(
            alphaMode="BLEND",
            baseColorFactor=source.diffuse,
            baseColorTexture=source.image,
            roughnessFactor=(2 / (exponent + 2)) ** 0.25,
        )
    color = [1.0 if kind in ("vertex", "face") else 0.3] * 3
    return MetallicRoughnessMaterial(alphaMode="BLEND", baseColorFactor=color, metallicFactor=0.2, roughnessFactor=0.8)
