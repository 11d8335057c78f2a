"""Converts pyrender's primitives to ndotl's models, and caches them between frames."""

from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

import ndotl
from ndotl import meshes
from ndotl.meshes.validation import mark_valid
from ndotl.pyrender.attributes import Doubles
from ndotl.pyrender.constants import GLTF
from ndotl.pyrender.material import TEXTURE_CHANNELS
from ndotl.pyrender.primitive import Primitive
from ndotl.pyrender.texture import Sampler, Texture

_RECENT_TEXTURE_COUNT = 16
_WRAP_MODES: dict[int, Any] = {GLTF.REPEAT: "repeat", GLTF.CLAMP_TO_EDGE: "clamp", GLTF.MIRRORED_REPEAT: "mirror"}
_NO_TRIANGLES = np.empty((0, 3), np.int32)


class ConvertedPrimitive(NamedTuple):
    model: ndotl.Model
    has_alpha: bool  # some fragment's alpha may be below 1


class _ConvertedTexture(NamedTuple):
    source: Any  # a copy
    sampling: dict[str, Any]
    map: ndotl.Map
    has_alpha: bool


class AssetCache:
    """Keeps what the last frame used, as pyrender keeps its buffers. Arrays are read when they enter the scene."""

    def __init__(self) -> None:
        self._previous: dict[Hashable, Any] = {}
        self._current: dict[Hashable, Any] = {}
        # Programs often convert the same image for each frame, and its mip levels cost far more than a comparison.
        self._recent_textures: deque[_ConvertedTexture] = deque(maxlen=_RECENT_TEXTURE_COUNT)

    def begin_frame(self) -> None:
        self._previous, self._current = self._current, {}

    def convert_primitive(self, primitive: Primitive) -> ConvertedPrimitive:
        arrays = primitive.positions, primitive.normals, primitive.texcoord_0, primitive.color_0, primitive.indices
        mesh, has_alpha = self._get_entry((*map(id, arrays), primitive.mode), arrays, lambda: _build_mesh(primitive))
        material, poses = primitive.material, primitive.poses
        sources = {name: texture for name in TEXTURE_CHANNELS if (texture := getattr(material, name)) is not None}
        textures = {name: self._get_texture(texture) for name, texture in sources.items()}
        maps = frozendict((name, texture.map) for name, texture in textures.items())
        factors = material.metallicFactor, material.roughnessFactor, material.doubleSided
        colors = material.baseColorFactor.tobytes(), material.emissiveFactor.tobytes()
        model = self._get_entry(
            (mesh, id(poses), maps, factors, colors), poses, lambda: _build_model(primitive, mesh, maps)
        )
        has_alpha |= material.baseColorFactor[3] < 1 or (
            "baseColorTexture" in maps and textures["baseColorTexture"].has_alpha
        )
        return ConvertedPrimitive(model, bool(has_alpha))

    def _get_entry[T](self, key: Hashable, keep_alive: Any, create: Callable[[], T]) -> T:
        """`keep_alive` holds the objects whose ids are in `key`."""
        entry = self._current[key] = self._current.get(key) or self._previous.get(key) or (create(), keep_alive)
        return entry[0]

    def _get_texture(self, texture: Texture) -> _ConvertedTexture:
        sampling = _convert_sampler(texture.sampler)
        key = id(texture.source), *sampling.values()
        return self._get_entry(key, texture.source, lambda: self._find_texture(texture.source, sampling))

    def _find_texture(self, source: Any, sampling: dict[str, Any]) -> _ConvertedTexture:
        if source is None:
            raise ValueError("a material's texture has no source")
        for recent in self._recent_textures:
            if (
                recent.sampling == sampling
                and np.array_equal(recent.source[:1], source[:1])
                and np.array_equal(recent.source, source)
            ):
                return recent
        channels = np.atleast_3d(source)
        pixels = np.zeros((*channels.shape[:2], 4), np.uint8)
        pixels[..., 3], pixels[..., : channels.shape[2]] = 255, channels
        texture = ndotl.Texture.from_pixels(pixels, srgb=False, **sampling)
        converted = _ConvertedTexture(source.copy(), sampling, ndotl.Map(texture), bool(pixels[..., 3].min() < 255))
        self._recent_textures.append(converted)
        return converted


def build_wireframe(model: ndotl.Model, eye: Doubles | None) -> ndotl.Model:
    """The edges of the triangles that face the homogeneous point `eye` in the model's space, or of all for None."""
    parts = []
    for part in model.parts:
        mesh, triangles = part.mesh, part.mesh.triangles
        if not len(triangles):
            return model
        if eye is not None:
            local_eye = np.linalg.pinv(part.matrix) @ eye * np.sign(np.linalg.det(part.matrix))
            first, second, third = mesh.positions[triangles.T]
            normals = np.cross(second - first, third - first)
            triangles = triangles[np.vecdot(normals, local_eye[:3] - first * local_eye[3]) > 0]
        lines = np.ascontiguousarray(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2))
        parts.append(replace(part, mesh=replace(mesh, triangles=_NO_TRIANGLES, lines=lines)))
    return mark_valid(ndotl.Model(tuple(parts)))


def _convert_sampler(sampler: Sampler) -> dict[str, Any]:
    minify, _, mipmaps = GLTF(sampler.minFilter or GLTF.LINEAR_MIPMAP_LINEAR).name.lower().partition("_mipmap_")
    return {
        "wrap": (_WRAP_MODES[sampler.wrapS], _WRAP_MODES[sampler.wrapT]),
        "magnify": "nearest" if sampler.magFilter == GLTF.NEAREST else "linear",
        "minify": minify,
        "mipmaps": mipmaps or None,
    }


def _build_mesh(primitive: Primitive) -> tuple[ndotl.Mesh, bool]:
    """The mesh, and whether a vertex's alpha is below 1."""
    count, colors, uvs = len(primitive.positions), primitive.color_0, primitive.texcoord_0
    indices = np.arange(count) if primitive.indices is None else primitive.indices.ravel()
    topology: dict[str, Any] = {"triangles": None, **_assemble_indices(indices, primitive.mode)}
    mesh = meshes.make_mesh(
        primitive.positions,
        normals=np.ones((count, 3), np.float32) if primitive.normals is None else primitive.normals,
        uvs=None if uvs is None else uvs[..., :2],
        colors=np.broadcast_to(colors, (count, 4)) if colors is not None and colors.ndim == 1 else colors,
        **topology,
    )
    return mesh, colors is not None and bool((colors[..., 3] < 1).any())


def _assemble_indices(indices: Any, mode: int | None) -> dict[str, Any]:
    match mode:
        case GLTF.POINTS:
            return {"points": indices}
        case GLTF.LINES:
            return {"lines": indices[: len(indices) // 2 * 2].reshape(-1, 2)}
        case GLTF.LINE_LOOP | GLTF.LINE_STRIP:
            segments = np.column_stack([indices, np.roll(indices, -1)])
            return {"lines": segments if mode == GLTF.LINE_LOOP else segments[:-1]}
        case GLTF.TRIANGLE_STRIP:
            triangles = np.column_stack([indices[:-2], indices[1:-1], indices[2:]])
            triangles[1::2, :2] = triangles[1::2, 1::-1]
            return {"triangles": triangles}
        case GLTF.TRIANGLE_FAN:
            return {"triangles": np.column_stack([indices[:1].repeat(len(indices[2:])), indices[1:-1], indices[2:]])}
    return {"triangles": indices[: len(indices) // 3 * 3].reshape(-1, 3)}


def _build_model(primitive: Primitive, mesh: ndotl.Mesh, maps: frozendict[str, ndotl.Map]) -> ndotl.Model:
    source = primitive.material
    properties: dict[str, Any] = {"base_color": source.baseColorFactor.copy(), **maps}
    if primitive.normals is None:
        properties["faces_camera"] = np.ones(1, np.float32)
    material = ndotl.Material(
        emission=source.emissiveFactor.copy(),
        metallic=source.metallicFactor,
        roughness=source.roughnessFactor,
        double_sided=bool(source.doubleSided),
        properties=properties,
    )
    poses = [np.eye(4)] if primitive.poses is None else primitive.poses.copy()
    return mark_valid(ndotl.Model(tuple(ndotl.Part(mesh, material, pose) for pose in poses)))
