"""Channels as the layers of an OpenEXR file."""

from collections.abc import Mapping
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from ndotl.extras import import_optional_dependency
from ndotl.output.frame_data import FrameData
from ndotl.shading import srgb_to_linear


def import_openexr() -> Any:
    return import_optional_dependency("OpenEXR", "exr")


def write_exr(file: BinaryIO, frame: FrameData, channels: Mapping[str, NDArray[Any]]) -> None:
    """`color` is R, G, B and A, `depth` is Z, and the other channels are layers with their own names."""
    exr = import_openexr()
    main_channel = "color" if "color" in channels else "image"
    planes = {}
    for name, values in channels.items():
        if name == "image":
            values = _convert_to_premultiplied_linear(values, frame.linear)
        if values.dtype == np.int32:
            values = values.view(np.uint32)
        if values.ndim == 2:
            planes["Z" if name == "depth" else name] = values
            continue
        layer = "" if name == main_channel else f"{name}."
        width = values.shape[-1]
        components = frame.get_format(name).components or ("XYZW"[:width] if width <= 4 else range(width))
        for index, component in enumerate(components):
            planes[f"{layer}{component}"] = values[..., index]
    header = {"type": exr.scanlineimage, "compression": exr.ZIP_COMPRESSION}
    if frame.poses is not None:
        header["ndotl"] = frame.poses.to_json()
    exr.File(header, {name: np.ascontiguousarray(plane) for name, plane in planes.items()}).write(file)


def _convert_to_premultiplied_linear(image: NDArray[np.uint8], linear: bool) -> NDArray[np.float32]:
    color, alpha = image[..., :3] / np.float32(255), image[..., 3:] / np.float32(255)
    return np.dstack([(srgb_to_linear(color) if linear else color) * alpha, alpha]).astype(np.float32)
