"""Encodes a stream of images as an MP4 or WebM video."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from ndotl.assets.video import import_av
from ndotl.errors import Error
from ndotl.output.atomic_write import open_atomic
from ndotl.output.files import composite_over_white

# By extension: the codec, its pixel format and its options. 4:2:0 is what every player decodes.
_CODECS = {
    ".mp4": ("libx264", "yuv420p", {"crf": "18", "preset": "veryfast"}),
    ".webm": ("libvpx-vp9", "yuva420p", {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6"}),
}
VIDEO_EXTENSIONS = tuple(_CODECS)
_MAX_THREADS = 4  # each holds frames, so memory would otherwise grow with the core count
_BT709, _SRGB_TRANSFER, _LIMITED_RANGE = 1, 13, 1  # FFmpeg's enumerations


def write_video(path: Path, images: Iterable[Image.Image], fps: float) -> None:
    """`images` are RGBA, and are consumed one at a time. WebM keeps their alpha."""
    av, extension = import_av(), path.suffix.lower()
    codec, pixel_format, codec_options = _CODECS[extension]
    first = next(images := iter(images))
    container_options = {"fflags": "+bitexact"} | ({"movflags": "+faststart"} if extension == ".mp4" else {})
    try:
        # `faststart` reopens the file, so FFmpeg gets its name.
        with open_atomic(path) as file, av.open(f"file:{file.name}", "w", extension[1:], container_options) as output:
            stream = output.add_stream(codec, Fraction(fps).limit_denominator(1001), codec_options)
            context = stream.codec_context
            context.width, context.height = (side + side % 2 for side in first.size)
            context.pix_fmt, context.thread_count = pixel_format, _MAX_THREADS
            context.colorspace = context.color_primaries = _BT709
            context.color_trc, context.color_range = _SRGB_TRANSFER, _LIMITED_RANGE
            for image in chain([first], images):
                if image.size != first.size:
                    raise Error(f"{path}: every frame must have the same size")
                frame = av.VideoFrame.from_ndarray(_prepare_pixels(image, pixel_format == "yuva420p"), "rgba")
                output.mux(stream.encode(frame.reformat(format=pixel_format, dst_colorspace="ITU709")))
            output.mux(stream.encode())
    except av.FFmpegError as error:
        raise Error(f"{path}: cannot encode it: {error.strerror}") from error


def _prepare_pixels(image: Image.Image, keeps_alpha: bool) -> Any:
    """4:2:0 needs even sides, so the last row or column is repeated."""
    pixels = np.asarray(image)
    if not keeps_alpha and pixels[..., 3].min() < 255:
        pixels = np.asarray(composite_over_white(image))
    return np.pad(pixels, ((0, image.height % 2), (0, image.width % 2), (0, 0)), "edge")
