"""Encodes a frame as one file, in the format that the extension selects."""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO, TextIOBase, Writer
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from ndotl.errors import Error, format_suggestion
from ndotl.output import depth_png, exr, gif, integer_png
from ndotl.output.atomic_write import check_writable, write_files
from ndotl.output.camera import FramePoses
from ndotl.output.frame_data import FrameData
from ndotl.output.visualization import ValueRange, get_default_channel, visualize_channel

IMAGE_EXTENSIONS = (".png", ".jpg", ".jpeg", ".webp", ".gif")
ARRAY_EXTENSIONS = (".npz", ".exr")

PNG_COMPRESSION_LEVEL = 3  # higher levels are much slower and gain little
ZIP_COMPRESSION_LEVEL = 1  # higher levels gain little on floats
WEBP_OPTIONS: dict[str, Any] = {"lossless": True, "quality": 25, "method": 1}  # `quality` sets only the effort
MAX_WEBP_SIDE = 16383

type BinaryWriter = Writer[bytes]


@dataclass(frozen=True)
class SaveOptions:
    """Selects the channel to encode, and how."""

    channel: str | None = None
    view: bool = False  # visualize depth instead of storing its 16-bit values
    depth_scale: float | None = None
    value_range: ValueRange | None = None
    compress: bool = True  # compress an .npz's float channels, which takes longer than rendering them
    raw: bool = False  # store an integer channel's 16-bit values instead of a colour for each

    def check_extension(self, extension: str) -> None:
        if self.raw and self.view:
            raise Error("`raw` and `view` exclude each other")
        if self.raw and extension not in (".png", *ARRAY_EXTENSIONS):
            raise Error("`raw` needs a .png file or, for an animation, a name such as 'mask_####.png'")

    def is_depth_png(self, extension: str, channel: str) -> bool:
        return extension == ".png" and channel == "depth" and not self.view


def check_output_path(path: Path) -> str:
    """Return the extension of `path`. Raise an Error for an unsupported format or an unwritable path."""
    extension = path.suffix.lower()
    if extension not in IMAGE_EXTENSIONS + ARRAY_EXTENSIONS:
        problem = f"cannot write '{path.suffix}' files" if extension else "has no extension to give its format"
        raise Error(f"{path}: {problem}; {format_suggestion(extension, IMAGE_EXTENSIONS + ARRAY_EXTENSIONS)}")
    if extension == ".exr":
        exr.import_openexr()
    check_writable(path)
    return extension


def check_image_size(path: Path, size: tuple[int, int]) -> None:
    if path.suffix.lower() == ".webp" and max(size) > MAX_WEBP_SIDE:
        raise Error(f"{path}: WebP holds at most {MAX_WEBP_SIDE} pixels a side; write a PNG")


def save_frame(
    frame: FrameData, path: str | PathLike[str] | BinaryWriter, options: SaveOptions, format: str | None = None
) -> None:
    extension = format and f".{format.lower().removeprefix('.')}"
    if not isinstance(path, str | PathLike):
        return _write_to_file_object(frame, path, options, extension)
    path = Path(path)
    if extension and extension != path.suffix.lower():
        raise Error(f"{path}: the extension of a path selects its format, so it cannot be '{format}'")
    content = encode_for_path(frame, path, check_output_path(path), options)
    write_files({path: content})


def _write_to_file_object(frame: FrameData, file: BinaryWriter, options: SaveOptions, extension: str | None) -> None:
    if not hasattr(file, "write") or isinstance(file, TextIOBase):
        raise Error(f"expected a path or a file opened in binary mode, got {type(file).__name__}")
    name = getattr(file, "name", None)
    extension = extension or (Path(name).suffix.lower() if isinstance(name, str) else "")
    formats = [each[1:] for each in IMAGE_EXTENSIONS + ARRAY_EXTENSIONS]
    if extension[1:] not in formats:
        problem = f"cannot write the format '{extension[1:]}'" if extension else "a file object needs a `format`"
        raise Error(f"{problem}; {format_suggestion(extension[1:], formats)}")
    file.write(encode_for_path(frame, Path(f"<file>{extension}"), extension, options))


def encode_for_path(frame: FrameData, path: Path, extension: str, options: SaveOptions) -> bytes:
    """As `encode_frame`, with `path` in every error message."""
    check_image_size(path, frame.size)
    try:
        return encode_frame(frame, extension, options)
    except Error as error:
        raise Error(f"{path}: {error}") from error


def encode_frame(frame: FrameData, extension: str, options: SaveOptions) -> bytes:
    """Return the file's contents. The encoding is deterministic."""
    options.check_extension(extension)
    file = BytesIO()
    channels = {options.channel: frame[options.channel]} if options.channel else frame.channels
    image_channel = get_default_channel(channels)
    if extension == ".npz":
        _write_npz(file, channels, None if options.channel else frame.poses, options.compress)
    elif extension == ".exr":
        exr.write_exr(file, frame, channels)
    elif options.is_depth_png(extension, image_channel):
        scale = frame.depth_scale if options.depth_scale is None else options.depth_scale
        depth_png.write_depth_png(file, frame["depth"], scale, PNG_COMPRESSION_LEVEL)
    elif options.raw:
        clear_value = int(frame.get_format(image_channel).clear_value)
        integer_png.write_integer_png(file, image_channel, frame[image_channel], clear_value, PNG_COMPRESSION_LEVEL)
    else:
        _write_image(file, extension, visualize_channel(frame, image_channel, options.value_range))
    return file.getvalue()


def encode_frame_files(
    frame: FrameData, value_range: ValueRange | None = None, compress: bool = True
) -> dict[str, bytes]:
    """Return a batch's or sequence's files by extension: a PNG visualization, and the data channels as an .npz.

    The camera is in the .npz, or else in a text chunk of the PNG.
    """
    contents, metadata = {}, PngImagePlugin.PngInfo()
    if data := {name: values for name, values in frame.channels.items() if name != "image"}:
        _write_npz(file := BytesIO(), data, frame.poses, compress)
        contents[".npz"] = file.getvalue()
    elif frame.poses is not None:
        # Pillow refuses to open a PNG with over 1 MB of compressed text.
        metadata.add_text("ndotl", frame.poses.to_json(), zip=False)
    image = visualize_channel(frame, get_default_channel(frame.channels), value_range)
    image.save(file := BytesIO(), "PNG", compress_level=PNG_COMPRESSION_LEVEL, pnginfo=metadata)
    return {".png": file.getvalue()} | contents


def _write_image(file: BinaryIO, extension: str, image: Image.Image) -> None:
    match extension:
        case ".png":
            image.save(file, "PNG", compress_level=PNG_COMPRESSION_LEVEL)
        case ".webp":
            image.save(file, "WEBP", exact=True, **WEBP_OPTIONS)
        case ".gif":
            gif.write_gif(file, [image], fps=1)
        case _:
            composite_over_white(image).convert("RGB").save(file, "JPEG", quality=95, subsampling="4:4:4")


def composite_over_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)


def _write_npz(file: BinaryIO, channels: Mapping[str, NDArray[Any]], poses: FramePoses | None, compress: bool) -> None:
    """As `np.savez_compressed`, which has no compression level. Integer channels are always compressed."""
    with zipfile.ZipFile(file, "w", compresslevel=ZIP_COMPRESSION_LEVEL) as archive:
        for name, values in {**channels, **(poses.to_arrays() if poses else {})}.items():
            archive.compression = zipfile.ZIP_DEFLATED if compress or values.dtype.kind != "f" else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, values, allow_pickle=False)
