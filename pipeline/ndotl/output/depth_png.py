"""Depth as a 16-bit greyscale PNG."""

import math
import warnings
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from ndotl.errors import Error, Notice

MAX_VALUE = 65535
MIN_STEP_COUNT = 100  # with fewer steps, the quantization error exceeds 0.5% of the maximum depth


def check_scale(scale: float) -> None:
    if not 0 < scale < math.inf:
        raise Error(f"the depth scale must be a positive number, not {scale}")


def write_depth_png(file: BinaryIO, depth: NDArray[np.float32], scale: float, compress_level: int) -> None:
    """Store round(depth × scale), with 0 only for uncovered pixels, and `scale` as a text chunk."""
    check_scale(scale)
    min_depth, max_depth = float(depth.min()), float(depth.max())
    if min_depth < 0 or not math.isfinite(max_depth):
        raise Error(f"a 16-bit PNG cannot hold depths from {min_depth:g} to {max_depth:g}: write .npz or .exr")
    if round(max_depth * scale) > MAX_VALUE:
        raise Error(
            f"depth reaches {max_depth:g}, and a 16-bit PNG at a scale of {scale:g} ends at {MAX_VALUE / scale:g}: "
            + _format_scale_hint(max_depth)
        )
    if 0 < max_depth * scale < MIN_STEP_COUNT:
        message = (
            f"at a scale of {scale:g}, the depth PNG has under {MIN_STEP_COUNT} steps: {_format_scale_hint(max_depth)}"
        )
        warnings.warn(message, Notice, stacklevel=2)
    steps = np.rint(depth.astype(np.float64) * scale)
    quantized = np.maximum(steps, depth > 0).astype(np.uint16)
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("depth_scale", f"{scale:.17g}")
    metadata.add_text("Description", "Depth along the view axis is the value divided by depth_scale; 0 is no surface.")
    Image.fromarray(quantized).save(file, "PNG", pnginfo=metadata, compress_level=compress_level)


def _format_scale_hint(max_depth: float) -> str:
    scale = 10.0 ** math.floor(math.log10(MAX_VALUE / max_depth))
    return f"use --depth-scale {scale:g} (in Python, depth_scale={scale:g}), or write .npz or .exr"
