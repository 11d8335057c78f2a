"""Reads image, .npz and .exr files as channels."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ndotl.assets.images import open_image, read_image_bytes
from ndotl.errors import Error
from ndotl.output import exr
from ndotl.output.camera import METADATA_PREFIXES

Channels = dict[str, NDArray[Any]]

IMAGE_EXTENSIONS = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".tga", ".ppm", ".hdr")
_ANIMATION_EXTENSIONS = (".gif", ".webp", ".png")
READABLE_EXTENSIONS = (*IMAGE_EXTENSIONS, ".npz", ".exr")


def read_channels(path: Path) -> Channels:
    """An image file becomes the RGBA channel `image`."""
    extension = path.suffix.lower()
    if extension in IMAGE_EXTENSIONS:
        pixels = open_image(read_image_bytes(path), str(path))()
        if extension in _ANIMATION_EXTENSIONS and _is_animated(path):
            raise Error(f"{path}: is an animation, and only single frames are compared; render them to a directory/")
        return {"image": pixels}
    try:
        with path.open("rb") as file:
            if extension == ".exr":
                return {name: layer.pixels for name, layer in exr.import_openexr().File(file).channels().items()}
            with np.lib.npyio.NpzFile(file) as archive:
                return {name: archive[name] for name in archive if not name.startswith(METADATA_PREFIXES)}
    except (OSError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise Error(f"{path}: cannot read it: {getattr(error, 'strerror', None) or error}") from error


def _is_animated(path: Path) -> bool:
    with Image.open(path) as image:
        return getattr(image, "is_animated", False)
