"""pyrender's primitive: vertex arrays with a material."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ndotl.pyrender.attributes import Bounded, ConvertedAttributes, Converters, Doubles, compute_bounds, convert_colors
from ndotl.pyrender.constants import GLTF
from ndotl.pyrender.material import MetallicRoughnessMaterial


def _convert_floats(values: Any) -> Any:
    return None if values is None else np.ascontiguousarray(values, np.float32)


def _convert_material(material: Any) -> MetallicRoughnessMaterial:
    if not isinstance(material, MetallicRoughnessMaterial | None):
        raise TypeError(f"material must be a MetallicRoughnessMaterial, got {type(material).__name__}")
    return material or MetallicRoughnessMaterial()


def _convert_poses(poses: Any) -> Any:
    if poses is not None and np.shape(poses)[-2:] != (4, 4):
        raise ValueError(f"expected the shape (4, 4) or (N, 4, 4), got {np.shape(poses)}")
    return None if poses is None else np.asarray(poses, float).reshape(-1, 4, 4)


@dataclass(eq=False, repr=False)
class Primitive(ConvertedAttributes, Bounded):
    """`poses` are the matrices of its instances. pyrender ignores tangents, the second UV set, skins and targets."""

    _converters: ClassVar[Converters] = {
        **dict.fromkeys(("positions", "normals", "texcoord_0"), _convert_floats),
        "color_0": lambda colors: None if colors is None else convert_colors(colors, 4),
        "indices": lambda indices: None if indices is None else np.asarray(indices),
        "material": _convert_material,
        "mode": lambda mode: GLTF.TRIANGLES if mode is None else GLTF(mode),
        "poses": _convert_poses,
    }

    positions: Any
    normals: Any = None
    tangents: Any = None
    texcoord_0: Any = None
    texcoord_1: Any = None
    color_0: Any = None  # one colour, or one for each vertex
    joints_0: Any = None
    weights_0: Any = None
    indices: Any = None
    material: Any = None
    mode: int | None = None
    targets: Any = None
    poses: Any = None

    @property
    def bounds(self) -> Doubles:
        """As in pyrender, only the translations of `poses` count."""
        return compute_bounds([self.positions]) + compute_bounds([] if self.poses is None else [self.poses[:, :3, 3]])
