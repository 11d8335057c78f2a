"""Environment lighting: a uniform colour, a gradient, a panorama or the analytic studio."""

import math
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ndotl.assets import harmonics, images, mipmaps, panorama, studio
from ndotl.assets.panorama import Panorama
from ndotl.errors import Error
from ndotl.ir import Array
from ndotl.shading import dot, lerp, saturate, smoothstep, vector

Floats = NDArray[np.float32]

_UP = np.array([0, 1, 0], np.float32)
_MAX_RADIANCE = 1e20  # so that the sum over an image does not overflow float32


@dataclass(frozen=True, eq=False)
class Sky:
    """The input of ambient stages: `color`, `diffuse` and `reflection`. Fields that are None generate no code."""

    color: Floats  # the sky colour; for a panorama, `diffuse` at the up vector
    harmonics: Floats | None = None  # of a gradient or the studio; they would ring around a panorama's sun
    panorama: Panorama | None = None
    intensity: float = 1.0  # of the panorama
    soft_boxes: bool = False
    rotation_rows: Floats | None = None  # the 3×3 matrix from world space to sky space, in row-major order

    @staticmethod
    def uniform(color: ArrayLike) -> Sky:
        """Returns a sky of one colour in every direction."""
        return Sky(_convert_to_rgb(color))

    @staticmethod
    def gradient(sky: ArrayLike, equator: ArrayLike, ground: ArrayLike) -> Sky:
        """Returns a sky of three colours from zenith to nadir, like Unity's gradient ambient."""
        return Sky(
            _convert_to_rgb(sky),
            harmonics.project_gradient(_convert_to_rgb(sky), _convert_to_rgb(equator), _convert_to_rgb(ground)),
        )

    @staticmethod
    def from_file(path: str | PathLike[str], intensity: float = 1.0, rotation: float = 0.0, srgb: bool = True) -> Sky:
        """Loads an equirectangular image, rotated by `rotation` degrees about +Y. `srgb` decodes integer pixels."""
        try:
            status = Path(path).stat()
        except OSError as error:
            raise Error(f"{path}: cannot read the image: {error.strerror}") from error
        signature = status.st_mtime_ns, status.st_size
        return _build_sky(_prefilter_file(Path(path).absolute(), srgb, signature), intensity, rotation)

    @staticmethod
    def from_pixels(pixels: ArrayLike, intensity: float = 1.0, rotation: float = 0.0, srgb: bool = True) -> Sky:
        """As `from_file`, from an array with row 0 on top."""
        return _build_sky(_prefilter_pixels(images.convert_to_rgba(pixels, "environment"), srgb), intensity, rotation)

    @staticmethod
    @cache
    def studio() -> Sky:
        """Returns soft boxes over a light floor, for a camera that looks down −Z with +Y up."""
        directions = panorama.compute_texel_directions(32)
        radiance = np.repeat(studio.evaluate_radiance(directions, 0.0), 3, axis=-1)
        coefficients = harmonics.project_radiance(radiance, directions, panorama.compute_solid_angle_weights(32))
        return Sky(harmonics.evaluate_irradiance(coefficients, _UP), coefficients, soft_boxes=True)

    def turned(self, rows: ArrayLike) -> Sky:
        """Returns the sky whose value in direction d is this one's in `rows @ d`. The matrix may be a reflection."""
        if self.harmonics is None and self.panorama is None:
            return self
        matrix = np.array(rows, np.float32)
        return replace(
            self,
            rotation_rows=(matrix if self.rotation_rows is None else self.rotation_rows.reshape(3, 3) @ matrix).ravel(),
        )

    def diffuse(self, normal: Array) -> Array:
        """Returns the radiance of a white Lambertian surface with the unit `normal`."""
        if self.panorama is not None:
            return self.panorama.sample_irradiance(self._transform_direction(normal)) * self.intensity
        if self.harmonics is None:
            return np.broadcast_to(self.color, normal.shape)
        return harmonics.evaluate_irradiance(self.harmonics, self._transform_direction(normal))

    def reflection(self, direction: Array, roughness: Array) -> Array:
        """Returns the radiance from the unit `direction`, prefiltered for a `roughness` in [0, 1]."""
        if self.panorama is not None:
            return self.panorama.reflection(self._transform_direction(direction), roughness) * self.intensity
        if self.soft_boxes:
            # At roughness 1 the GGX lobe is the cosine lobe, which the harmonics represent.
            roughness = saturate(vector(roughness))
            boxes = studio.evaluate_radiance(self._transform_direction(direction), roughness)
            return lerp(boxes, self.diffuse(direction)[..., :1], smoothstep(0.1, 0.9, roughness))[..., [0, 0, 0]]
        return self.diffuse(direction)

    def _transform_direction(self, direction: Array) -> Array:
        if self.rotation_rows is None:
            return direction
        return vector(*(dot(self.rotation_rows[start : start + 3], direction) for start in (0, 3, 6)))


def _convert_to_rgb(color: ArrayLike) -> Floats:
    return np.array(color, np.float32)[:3]


def _build_sky(reflections: Panorama, intensity: float, rotation: float) -> Sky:
    sin, cos = math.sin(math.radians(rotation)), math.cos(math.radians(rotation))
    sky = Sky(reflections.sample_irradiance(_UP[None])[0] * np.float32(intensity), None, reflections, float(intensity))
    return sky.turned(np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]]))


@lru_cache(maxsize=4)
def _prefilter_file(path: Path, srgb: bool, signature: tuple[int, int]) -> Panorama:
    return _prefilter_pixels(images.open_image(images.read_image_bytes(path), str(path))(), srgb)


def _prefilter_pixels(pixels: images.Pixels, srgb: bool) -> Panorama:
    pixels = mipmaps.linearize_pixels(pixels, srgb)
    radiance = np.divide(pixels[..., :3], images.get_white_level(pixels), dtype=np.float32)
    pyramid = panorama.build_pyramid(radiance.clip(0, _MAX_RADIANCE, out=radiance))
    return Panorama.from_pyramid(pyramid)
