"""Converts image files and arrays to RGBA pixels of uint8, uint16 or float32, with row 0 on top."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import imagecodecs
lazy from PIL import Image, UnidentifiedImageError

from ndotl import limits
from ndotl.assets import radiance
from ndotl.errors import Error
from ndotl.extras import import_optional_dependency

Pixels = NDArray[Any]

# An explicit list, because Pillow passes some other formats, such as EPS, to external programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "AVIF", "TIFF", "DDS", "PSD", "TGA")
_KTX2_SIGNATURE = b"\xabKTX 20\xbb"
_KTX2_METADATA_OFFSET = 56
_PNG_SIGNATURE = b"\x89PNG"
_PNG_BIT_DEPTH_OFFSET = 24
_BAND_SIZE = 1 << 17  # texels processed at once: temporaries stay in the CPU cache, and threads seldom need the GIL
_open_lock = Lock()


def read_image_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Error(f"{path}: cannot read the image: {error.strerror}") from error


def open_image(data: bytes, name: str) -> Callable[[], Pixels]:
    """Validates an image's header, and returns the function that decodes it."""
    if data.startswith(_KTX2_SIGNATURE):
        return _open_ktx2(data, name)
    if data.startswith(radiance.MAGIC):
        with _translate_decoder_errors(name):
            header = radiance.read_header(data)
        _check_size(header.width, header.height, name)
    else:
        _check_size(*_open_with_pillow(data, name).size, name)

    def decode() -> Pixels:
        with _translate_decoder_errors(name):
            if data.startswith(radiance.MAGIC):
                return _expand_to_rgba(radiance.decode_rgbe(data))
            if data.startswith(_PNG_SIGNATURE) and data[_PNG_BIT_DEPTH_OFFSET] == 16:  # Pillow truncates to 8 bits
                return _expand_to_rgba(imagecodecs.png_decode(data))
            image = _open_with_pillow(data, name)
            if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip at 255
                return _expand_to_rgba(np.clip(np.asarray(image), 0, 65535).astype(np.uint16))
            if image.mode == "F":
                return convert_to_rgba(np.asarray(image), name)
            return _copy_as_rgba(image)

    return decode


def _copy_as_rgba(image: Image.Image) -> Pixels:
    """Works in bands, since converting and exporting the whole image would allocate three more copies of it."""
    image.load()  # a TIFF's orientation may then swap its sides
    pixels = np.empty((image.height, image.width, 4), np.uint8)
    for rows in iterate_bands(image.height, image.width):
        band = image.crop((0, rows.start, image.width, rows.stop)).convert("RGBA")
        pixels[rows] = np.asarray(band)
    return pixels


def iterate_bands(height: int, width: int) -> Iterator[slice]:
    """Yields slices of rows that each have about `_BAND_SIZE` texels."""
    step = max(_BAND_SIZE // width, 1)
    return (slice(top, min(top + step, height)) for top in range(0, height, step))


def convert_to_rgba(pixels: ArrayLike, name: str) -> Pixels:
    """Returns an RGBA copy of H×W grey, or of H×W×1 to 4: grey, grey and alpha, RGB or RGBA."""
    try:
        array = np.asarray(pixels)
    except ValueError as error:
        raise Error(f"{name}: its rows differ in length") from error
    if array.ndim not in (2, 3) or array.size == 0 or (array.ndim == 3 and array.shape[2] > 4):
        raise Error(f"{name}: expected an H×W, H×W×3 or H×W×4 array, not one of shape {array.shape}")
    _check_size(array.shape[1], array.shape[0], name)
    if array.dtype.kind in "fb":
        with np.errstate(over="ignore"):
            array = array.astype(np.float32, copy=False)
        if not np.isfinite(array).all():
            raise Error(f"{name}: some values are NaN or infinite")
    elif array.dtype.kind not in "iu":
        raise Error(f"{name}: expected numbers, not {array.dtype}")
    elif array.dtype.kind == "u" and array.itemsize == 2:
        array = array.astype(np.uint16, copy=False)
    elif array.dtype != np.uint8:
        if array.min() < 0 or array.max() > 255:
            raise Error(f"{name}: {array.dtype} values must lie from 0 to 255; use uint16 or floats for others")
        array = array.astype(np.uint8)
    return _expand_to_rgba(array)


def get_white_level(pixels: Pixels) -> int:
    """Returns the stored value that represents 1."""
    return 1 if pixels.dtype == np.float32 else int(np.iinfo(pixels.dtype).max)


def _expand_to_rgba(array: Pixels) -> Pixels:
    array = np.atleast_3d(array)
    channel_count = array.shape[2]
    if channel_count == 4:
        return array.copy()
    rgba = np.empty((*array.shape[:2], 4), array.dtype)
    for channel in range(3):
        rgba[..., channel] = array[..., channel if channel_count == 3 else 0]
    rgba[..., 3] = array[..., 1] if channel_count == 2 else get_white_level(array)
    return rgba


def _check_size(width: int, height: int, name: str) -> None:
    if max(width, height) > limits.TEXTURE_SIDE:
        raise Error(f"{name}: the image is {width} × {height}, and the limit is {limits.TEXTURE_SIDE} a side")


def _open_ktx2(data: bytes, name: str) -> Callable[[], Pixels]:
    """Only level 0 is decoded, since mip chains are built alike for every format."""
    try:
        basisu = import_optional_dependency("opengl_basisu", "ktx2")
    except Error as error:
        raise Error(f"{name} is a KTX2 image; {error}") from error
    with _translate_decoder_errors(name):
        try:
            texture = basisu.open(data)
        except basisu.UnsupportedError as error:
            raise Error(f"{name}: only ETC1S and UASTC can be read, and this is a {error}") from error
    _check_size(texture.width, texture.height, name)
    start, length = struct.unpack_from("<II", data, _KTX2_METADATA_OFFSET)
    row_step = -1 if b"KTXorientation\0ru" in data[start : start + length] else 1

    def decode() -> Pixels:
        with _translate_decoder_errors(name):
            pixels = texture.transcode("rgba8").data.reshape(texture.height, texture.width, 4)
        return np.ascontiguousarray(pixels[::row_step])

    return decode


def _open_with_pillow(data: bytes, name: str) -> Image.Image:
    with _translate_decoder_errors(name), _open_lock:
        previous_limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None  # Pillow's limit is below TEXTURE_SIDE
        try:
            return Image.open(BytesIO(data), formats=_FORMATS)
        except UnidentifiedImageError as error:
            raise Error(
                f"{name}: not an image that can be read ({', '.join(_FORMATS)}, KTX2 or Radiance HDR)"
            ) from error
        finally:
            Image.MAX_IMAGE_PIXELS = previous_limit


@contextmanager
def _translate_decoder_errors(name: str) -> Iterator[None]:
    try:
        yield
    except Error, MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many exception types
        raise Error(f"{name}: the image is damaged: {error}") from error
