"""Loads the ambient sky and the background."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from PIL import ExifTags, Image

from ndotl.assets import images, mipmaps
from ndotl.assets.sky import Sky
from ndotl.assets.texture import Texture
from ndotl.assets.video import VideoReader, is_video_file
from ndotl.document.ambient import AmbientConfig, SkyboxConfig, UniformConfig
from ndotl.document.models import BackdropConfig, ColorConfig, EnvironmentConfig, GradientConfig
from ndotl.document.values import BLACK
from ndotl.scene.caches import FileStatCache, InternPool
from ndotl.scene.colors import convert_to_working_rgb, convert_to_working_rgba

type Floats = NDArray[np.float32]


def get_occlusion_settings(ambient: ColorConfig | AmbientConfig | None, defaults: AmbientConfig) -> AmbientConfig:
    """The fields of `AmbientConfig` alone, which compare by value."""
    if not isinstance(ambient, AmbientConfig):
        return defaults
    return defaults.copy_with(
        {name: getattr(ambient, name) for name in vars(defaults).keys() & ambient.model_fields_set}
    )


class EnvironmentLoader:
    """Interns skies and backgrounds."""

    def __init__(self, file_stats: FileStatCache) -> None:
        self._file_stats, self._pool = file_stats, InternPool()
        self._open_video = lru_cache(1)(lambda signature: VideoReader(signature[0]))

    def get_sky(self, ambient: ColorConfig | AmbientConfig | None, linear: bool, unity: bool) -> Sky:
        if isinstance(ambient, EnvironmentConfig):
            key = (
                self._file_stats.get_source_key(ambient.environment),
                ambient.intensity,
                ambient.rotation,
                linear,
                unity,
            )
            return self._pool.get(key, partial(_load_environment, ambient, linear, unity))
        if isinstance(ambient, UniformConfig):
            ambient = ambient.color
        source = ambient if isinstance(ambient, ColorConfig | GradientConfig) else BLACK
        return self._pool.get(("sky", source, linear), lambda: _build_analytic_sky(source, linear))

    def get_background(
        self, background: ColorConfig | BackdropConfig | SkyboxConfig, size: tuple[int, int], linear: bool, time: float
    ) -> Floats:
        if isinstance(background, BackdropConfig) and is_video_file(background.image):
            video = self._open_video(self._file_stats.get_signature(background.image))
            return _convert_backdrop(video.decode_frame(time), size, linear)
        if isinstance(background, BackdropConfig):
            return self._pool.get(
                (self._file_stats.get_source_key(background.image), size, linear),
                lambda: _load_backdrop(background, size, linear),
            )
        *color, alpha = convert_to_working_rgba(BLACK if isinstance(background, SkyboxConfig) else background, linear)
        return self._pool.get(
            (*color, alpha), lambda: np.array([*(channel * alpha for channel in color), alpha], np.float32)
        )


def _build_analytic_sky(ambient: ColorConfig | GradientConfig, linear: bool) -> Sky:
    if isinstance(ambient, ColorConfig):
        return Sky.uniform(convert_to_working_rgb(ambient, linear))
    sky, ground = convert_to_working_rgb(ambient.sky, linear), convert_to_working_rgb(ambient.ground, linear)
    return Sky.gradient(
        sky,
        sky / 2 + ground / 2 if ambient.equator is None else convert_to_working_rgb(ambient.equator, linear),
        ground,
    )


def _load_environment(ambient: EnvironmentConfig, linear: bool, unity: bool) -> Sky:
    image = ambient.environment
    load: Any = Sky.from_file if isinstance(image, Path) else Sky.from_pixels
    # In Unity's axes, an unrotated camera sees the same view, and `rotation` has the same sign as an object's.
    sky = load(image, ambient.intensity, -ambient.rotation if unity else ambient.rotation, linear)
    return sky.turned(np.diag([1, 1, -1])) if unity else sky


def _load_backdrop(backdrop: BackdropConfig, size: tuple[int, int], linear: bool) -> Floats:
    image = backdrop.image
    pixels = _load_oriented_pixels(image) if isinstance(image, Path) else Texture.from_pixels(image).pixels
    return _convert_backdrop(pixels, size, linear)


def _convert_backdrop(pixels: images.Pixels, size: tuple[int, int], linear: bool) -> Floats:
    """Premultiplied RGBA for each pixel of the output, stretched to fill it."""
    decoded = mipmaps.linearize_pixels(pixels, linear)
    colors = decoded / np.float32(images.get_white_level(decoded))
    if colors[..., 3].min() < 1:
        colors[..., :3] *= colors[..., 3:]
    if colors.shape[1::-1] != size:
        channels = (np.ascontiguousarray(colors[..., channel]) for channel in range(4))
        planes = map(Image.fromarray, channels)
        colors = np.dstack([np.asarray(plane.resize(size, Image.Resampling.BILINEAR)) for plane in planes])
    return np.ascontiguousarray(colors, np.float32).reshape(-1, 4)


def _load_oriented_pixels(path: Path) -> images.Pixels:
    """Applies a JPEG's Exif orientation, as image viewers and OpenCV do."""
    pixels = Texture.from_file(path).pixels
    if path.suffix.lower() not in (".jpg", ".jpeg"):
        return pixels

    with Image.open(path) as image:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]
