"""An integer channel as a 16-bit greyscale PNG."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from ndotl.errors import Error
from ndotl.output.depth_png import MAX_VALUE


def write_integer_png(file: BinaryIO, name: str, values: NDArray[Any], clear_value: int, compress_level: int) -> None:
    """Store `values` − `clear_value`, so that uncovered pixels are 0, and that offset as a text chunk."""
    if values.dtype != np.int32 or values.ndim != 2:
        raise Error(f"a raw PNG holds depth or a channel with one integer a pixel, but '{name}' is neither")
    low, high = int(values.min()), int(values.max())
    if low < clear_value or high - clear_value > MAX_VALUE:
        raise Error(
            f"'{name}' has values from {low} to {high}, and a 16-bit PNG holds {clear_value} to "
            f"{clear_value + MAX_VALUE}: write .npz or .exr"
        )
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("id_offset", str(-clear_value))
    metadata.add_text("Description", f"{name} is the value minus id_offset.")
    pixels = (values - clear_value).astype(np.uint16)
    Image.fromarray(pixels).save(file, "PNG", pnginfo=metadata, compress_level=compress_level)
