"""Cube maps: six square images that stages sample by direction."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ndotl import limits
from ndotl.assets.cube_sampling import CubeProjection, CubeSampler, compute_face_direction
from ndotl.assets.images import Pixels, convert_to_rgba, get_white_level, iterate_bands
from ndotl.assets.mipmaps import build_mip_chain, count_mip_levels, get_mip_level, store_texels
from ndotl.assets.panorama import compute_panorama_uv
from ndotl.assets.texture import Texture
from ndotl.errors import Error
from ndotl.ir import Array

_FACE_NAMES = "+X", "-X", "+Y", "-Y", "+Z", "-Z"
_VERTICAL_CROSS = 4, 3
# The (row, column) of each face, by an image's row count and column count in faces.
_LAYOUTS = {
    (3, 4): [(1, 2), (1, 0), (0, 1), (2, 1), (1, 1), (1, 3)],
    _VERTICAL_CROSS: [(1, 2), (1, 0), (0, 1), (2, 1), (1, 1), (3, 1)],
    (1, 6): [(0, face) for face in range(6)],
    (6, 1): [(face, 0) for face in range(6)],
}


@dataclass(frozen=True, eq=False)
class CubeMap:
    """An image of every direction, with OpenGL's and Unity's face order and orientation."""

    name: str
    _images: tuple[Pixels, ...] = field(repr=False)  # six faces or one panorama, RGBA with row 0 on top
    srgb: bool = True  # whether integer RGB is decoded to linear values; alpha and floats never are
    _samplers: dict[bool, CubeSampler] = field(default_factory=dict, repr=False)  # by `srgb`

    @classmethod
    def from_faces(cls, faces: Sequence[ArrayLike], name: str = "cube map", *, srgb: bool = True) -> Self:
        """Copies six square arrays of one size, in the order +X, −X, +Y, −Y, +Z, −Z."""
        _check_face_count(len(faces), name)
        names = [f"{name}, face {face_name}" for face_name in _FACE_NAMES]
        return cls(name, _validate_faces(list(map(convert_to_rgba, faces, names, strict=True)), names), srgb)

    @classmethod
    def from_files(cls, paths: Sequence[str | PathLike[str]], *, srgb: bool = True) -> Self:
        """Reads six square images of one size, in the order +X, −X, +Y, −Y, +Z, −Z."""
        _check_face_count(1 if isinstance(paths, str | PathLike) else len(paths), "cube map")
        faces = [Texture.from_file(path).pixels for path in paths]
        return cls(str(paths[0]), _validate_faces(faces, list(map(str, paths))), srgb)

    @classmethod
    def from_pixels(cls, pixels: ArrayLike, name: str = "cube map", *, srgb: bool = True) -> Self:
        """Copies a cross, a strip or an equirectangular panorama. The aspect ratio selects the layout."""
        return cls(name, _split_layout(convert_to_rgba(pixels, name), name), srgb)

    @classmethod
    def from_file(cls, path: str | PathLike[str], *, srgb: bool = True) -> Self:
        """Reads an image in one of the layouts of `from_pixels`."""
        return cls(str(path), _split_layout(Texture.from_file(path).pixels, str(path)), srgb)

    @property
    def max_level(self) -> float:
        """The mip level whose faces have one texel."""
        return self.to_kernel_input().max_level

    def undecoded(self) -> Self:
        """Returns the same cube map without sRGB decoding, for the gamma color space."""
        return replace(self, srgb=False) if self.srgb else self

    def to_kernel_input(self) -> CubeSampler:
        """Returns the sampler, whose mip levels are built on the first call."""
        if self.srgb not in self._samplers:
            if len(self._images) == 1:
                sampler = _build_sampler(_resample_panorama(self._images[0], self.srgb), srgb=False)
            else:
                sampler = _build_sampler(self._images, self.srgb)
            self._samplers.setdefault(self.srgb, sampler)  # concurrent callers get the same one
        return self._samplers[self.srgb]

    def sample(self, direction: Array, direction_dx: Array | None = None, direction_dy: Array | None = None) -> Array:
        """Returns RGBA in `direction`, filtered by its screen-space derivatives, which default to `ddx` and `ddy`."""
        return self.to_kernel_input().sample(direction, direction_dx, direction_dy)

    def sample_level(self, direction: Array, level: Array) -> Array:
        """Returns RGBA in `direction` at mip level `level`, which may be fractional and is clamped."""
        return self.to_kernel_input().sample_level(direction, level)


def _check_face_count(face_count: int, name: str) -> None:
    if face_count != len(_FACE_NAMES):
        raise Error(f"{name}: expected 6 faces in the order {', '.join(_FACE_NAMES)}, got {face_count}")


def _check_face_size(size: int, name: str) -> None:
    if size > limits.CUBE_MAP_SIDE:
        raise Error(f"{name}: a cube map's faces are {size} texels a side, and the limit is {limits.CUBE_MAP_SIDE}")


def _validate_faces(faces: list[Pixels], names: list[str]) -> tuple[Pixels, ...]:
    size = len(faces[0])
    for face, name in zip(faces, names, strict=True):
        if face.shape[:2] != (size, size):
            raise Error(f"{name}: expected a square face of {size} × {size}, got {face.shape[1]} × {face.shape[0]}")
    _check_face_size(size, names[0])
    return tuple(faces)


def _split_layout(pixels: Pixels, name: str) -> tuple[Pixels, ...]:
    """Returns the six faces of a cross or a strip, or a panorama unchanged."""
    height, width = pixels.shape[:2]
    for (row_count, column_count), cells in _LAYOUTS.items():
        if (height, width) == ((size := height // row_count) * row_count, size * column_count):
            _check_face_size(size, name)
            faces = [pixels[row * size :, column * size :][:size, :size] for row, column in cells]
            if (row_count, column_count) == _VERTICAL_CROSS:
                faces[-1] = faces[-1][::-1, ::-1]  # −Z continues from the bottom of −Y
            return tuple(faces)
    if abs(width - 2 * height) > width // 100:
        raise Error(
            f"{name}: expected a cube map as a 4:3 or 3:4 cross, a 6:1 or 1:6 strip, or a 2:1 panorama, "
            f"got {width} × {height}"
        )
    return (pixels,)


def _resample_panorama(pixels: Pixels, srgb: bool) -> list[Pixels]:
    """Returns six faces in linear light, each a quarter of the panorama's width a side."""
    panorama = Texture.from_pixels(pixels, srgb=srgb, wrap=("repeat", "clamp"), mipmaps=None)
    size = max(pixels.shape[1] // 4, 1)
    centers = (np.arange(size, dtype=np.float32) + 0.5) / size
    faces = np.empty((6, size, size, 4), np.float32 if pixels.dtype == np.float32 else np.uint16)
    for face, image in enumerate(faces):
        for rows in iterate_bands(size, size):
            face_uv = np.stack(np.meshgrid(centers, centers[::-1][rows]), axis=-1)
            uv = compute_panorama_uv(compute_face_direction(face, face_uv))
            uv[..., 1] = 1 - uv[..., 1]
            store_texels(image[rows], panorama.sample(uv) * get_white_level(faces))
    return list(faces)


def _build_sampler(faces: Sequence[Pixels], srgb: bool) -> CubeSampler:
    level_count, size = count_mip_levels(faces[0]), np.array(faces[0].shape[:2], np.int32)
    chains = [build_mip_chain(face, srgb, ("clamp", "clamp"), level_count, premultiply=False) for face in faces]
    if any(chain.dtype == np.float32 for chain in chains):
        chains = [chain if chain.dtype == np.float32 else chain / np.float32(65535) for chain in chains]
    texels = np.stack(chains)
    for level in range(level_count):
        _fill_seams(get_mip_level(texels, size, level))
    return CubeSampler(texels.reshape(-1, 4), size, np.array([texels.shape[1]], np.int32), level_count - 1.0)


def _fill_seams(faces: Pixels) -> None:
    """Fills the borders of one level's (6, size + 2, size + 2, 4) `faces` from the adjacent faces."""
    size = faces.shape[1] - 2
    inner, ends = np.arange(1, size + 1).repeat(2), np.tile([0, size + 1], size)
    columns, rows = np.concatenate([inner, ends]), np.concatenate([ends, inner])
    # A point slightly past the edge projects into the outermost texel of the adjacent face.
    uv = (np.stack([columns, rows], axis=-1) - 0.5).clip(-0.125, size + 0.125) / size
    for face in range(6):
        source = CubeProjection(compute_face_direction(face, uv))
        source_columns, source_rows = (source.uv * size).astype(np.intp).T + 1
        faces[face, rows, columns] = faces[source.face[:, 0], source_rows, source_columns]
    # Three faces meet at a corner, so the fourth texel is their mean, as OpenGL recommends.
    for row, inner_row in (0, 1), (-1, -2):
        for column, inner_column in (0, 1), (-1, -2):
            neighbors = faces[:, [inner_row, inner_row, row], [inner_column, column, inner_column]]
            store_texels(faces[:, row, column], neighbors.mean(axis=1, dtype=np.float32))
