"""Loads and interns the textures that a document references."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ndotl.assets.cube_map import CubeMap
from ndotl.assets.material import Map
from ndotl.assets.texture import Texture
from ndotl.document import models
from ndotl.document.maps import CubeMapConfig
from ndotl.scene.caches import FileSignature, FileStatCache, InternPool

_FILTERS: dict[str, dict[str, Any]] = {
    "nearest": {"magnify": "nearest", "minify": "nearest", "mipmaps": None},
    "bilinear": {"mipmaps": None},
    "trilinear": {},
    "anisotropic": {"anisotropic": True},
}


class TextureLoader:
    """Loads each image once, however many materials and stages sample it."""

    def __init__(self, file_stats: FileStatCache) -> None:
        self._file_stats, self._pool = file_stats, InternPool()

    def get_texture(self, config: models.MapConfig, srgb: bool) -> Texture:
        image, srgb = config.image, srgb and config.srgb
        source = self._file_stats.get_source_key(image)
        loaded = self._pool.get(source, lambda: self._load_image(image))
        sampling = {"srgb": srgb, "wrap": (config.wrap, config.wrap), **_FILTERS[config.filter]}
        # The key holds `loaded`, and with it the pixels, for as long as any sampler state of them is in use.
        texture = self._pool.get((loaded, srgb, config.wrap, config.filter), lambda: loaded.with_sampling(**sampling))
        return self._pool.get((texture, "coverage"), texture.as_coverage) if config.alpha_is_transparency else texture

    def get_map(self, config: models.MapConfig, srgb: bool) -> Map:
        texture = self.get_texture(config, srgb)
        (scale_u, scale_v), (u, v) = uv_transform = config.tiling, config.offset
        transform = None if uv_transform == ((1, 1), (0, 0)) else np.array([scale_u, 0, u, 0, scale_v, v], np.float32)
        return self._pool.get((texture, uv_transform), lambda: Map(texture, transform=transform))

    def get_cube_map(self, config: CubeMapConfig) -> CubeMap:
        key = "cube map", *map(self._file_stats.get_source_key, config.images)
        return self._pool.get(key, lambda: self._file_stats.retain_recent(_load_cube_map(config)))

    def get_undecoded_texture(self, texture: Texture | CubeMap) -> Any:
        """The texture without sRGB decoding, for the gamma colour space."""
        return self._pool.get((texture, "undecoded"), texture.undecoded) if texture.srgb else texture

    def get_undecoded_map(self, map: Map) -> Map:
        if not map.texture.srgb:
            return map
        return self._pool.get((map, "undecoded"), lambda: replace(map, texture=self.get_undecoded_texture(map.texture)))

    def get_file_signatures(self, values: Iterable[Any]) -> tuple[FileSignature, ...]:
        """The signatures of the texture files and paths among `values`."""
        images = (image for value in values for image in _list_images(value))
        return tuple(self._file_stats.get_signature(image) for image in images if isinstance(image, Path))

    def _load_image(self, image: Any) -> Texture:
        return (
            self._file_stats.retain_recent(Texture.from_file(image))
            if isinstance(image, Path)
            else Texture.from_pixels(image)
        )


def _list_images(value: Any) -> tuple[Any, ...]:
    if type(value) is CubeMapConfig:
        return value.images
    return (value.image if type(value) is models.MapConfig else value,)


def _load_cube_map(config: CubeMapConfig) -> CubeMap:
    first, *others = config.images
    if not others:
        return CubeMap.from_file(first) if isinstance(first, Path) else CubeMap.from_pixels(first)
    faces = [Texture.from_file(face).pixels if isinstance(face, Path) else face for face in config.images]
    return CubeMap.from_faces(faces)
