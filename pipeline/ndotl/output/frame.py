"""The result of a render: one array for each requested channel."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
lazy from PIL.Image import Image

from ndotl.errors import Error, format_suggestion
from ndotl.output.camera import FrameCamera, FramePoses
from ndotl.stages.channels import COLOR_CHANNELS, ChannelFormat
lazy from ndotl.assets.labels import ModelLabels
lazy from ndotl.output.files import BinaryWriter, SaveOptions, encode_frame, save_frame
lazy from ndotl.output.visualization import visualize_channel
lazy from ndotl.stages.registry import Registry


class MissingChannelError(Error, AttributeError):
    """Also an AttributeError, so that `hasattr(frame, "depth")` returns False."""


class Frame:
    """A rendered frame. Each channel is an attribute, such as `frame.depth`, and an array that the caller owns."""

    __slots__ = ("__weakref__", "channels", "depth_scale", "formats", "linear", "poses")

    image: NDArray[np.uint8]
    color: NDArray[np.float32]
    depth: NDArray[np.float32]
    normal: NDArray[np.float32]
    view_normal: NDArray[np.float32]
    position: NDArray[np.float32]
    albedo: NDArray[np.float32]
    barycentric: NDArray[np.float32]
    uv: NDArray[np.float32]
    object_id: NDArray[np.int32]
    triangle_id: NDArray[np.int32]
    part_id: NDArray[np.int32]
    material_id: NDArray[np.int32]
    object_position: NDArray[np.float32]
    flow: NDArray[np.float32]

    def __init__(
        self,
        channels: dict[str, NDArray[Any]],
        linear: bool = True,
        depth_scale: float = 1000,
        formats: Mapping[str, ChannelFormat] | None = None,
        poses: FramePoses | None = None,
    ) -> None:
        self.channels = channels
        self.linear = linear  # `color` and `albedo` hold linear light
        self.depth_scale = depth_scale  # a 16-bit depth PNG's steps per scene unit
        self.formats = formats  # of the registered data channels; None for the installed plugins'
        self.poses = poses  # None for a frame that is made from arrays

    def __getitem__(self, channel: str) -> NDArray[Any]:
        if channel in self.channels:
            return self.channels[channel]
        if channel in COLOR_CHANNELS or channel in (self.formats or _get_installed_formats()):
            raise MissingChannelError(
                f"this frame has no '{channel}', only {', '.join(self.channels)}: "
                f"ask for it with output.channels: [{', '.join([*self.channels, channel])}]"
            )
        raise MissingChannelError(f"no channel '{channel}'; {format_suggestion(str(channel), self.channels)}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.channels)

    if not TYPE_CHECKING:  # so that type checkers catch a misspelt channel

        def __getattr__(self, name: str) -> NDArray[Any]:
            if name.startswith("_") or name in self.__slots__:
                raise AttributeError(name)
            return self[name]

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        height, width = next(iter(self.channels.values())).shape[:2]
        return width, height

    @property
    def camera(self) -> FrameCamera:
        """The camera that was used, after any framing, in OpenCV's convention."""
        return FrameCamera.from_view(self._get_poses().view)

    @property
    def object_matrices(self) -> NDArray[np.float64]:
        """(objects, 4, 4) from each model's own space to the world, including its `fit`, `up` and unit."""
        return self._get_poses().compute_model_matrices()

    @property
    def part_names(self) -> list[tuple[str, ...]]:
        """For each object, its model's node names by `part_id`."""
        return [each.part_names for each in self._get_labels()]

    @property
    def material_names(self) -> list[tuple[str, ...]]:
        """For each object, its model's material names by `material_id`."""
        return [each.material_names for each in self._get_labels()]

    def _get_labels(self) -> Sequence[ModelLabels]:
        if (labels := self._get_poses().labels) is None:
            raise Error("this frame has no names: add part_id or material_id to output.channels")
        return labels

    def _get_poses(self) -> FramePoses:
        if self.poses is None:
            raise Error("this frame was made from arrays, so it has no camera or objects")
        return self.poses

    def get_format(self, channel: str) -> ChannelFormat:
        if channel in COLOR_CHANNELS:
            return ChannelFormat(display="color", components="RGBA")
        return (self.formats or _get_installed_formats()).get(channel, ChannelFormat())

    def save(
        self,
        path: str | PathLike[str] | BinaryWriter,
        channel: str | None = None,
        *,
        format: str | None = None,
        view: bool = False,
        raw: bool = False,
        depth_scale: float | None = None,
    ) -> None:
        """Write a file atomically, in the format that its extension selects, or write `format` to a file object.

        `.npz` and `.exr` hold every channel, or only `channel`. `.png`, `.jpg`, `.webp` and `.gif` hold an image of
        `channel`, by default `image`. A PNG of `depth` holds 16-bit depth times `depth_scale`, unless `view` is set.
        With `raw`, a PNG of an integer channel holds its 16-bit values.
        """
        save_frame(self, path, SaveOptions(channel, view, depth_scale, raw=raw), format)

    def picture(self, channel: str | None = None) -> Image:
        """Return a visualization of `channel`, by default `image`, as a Pillow RGBA image."""
        return visualize_channel(self, channel)

    def _repr_png_(self) -> bytes:
        return encode_frame(self, ".png", SaveOptions(view=True))

    def __repr__(self) -> str:
        return "<Frame {} × {}: {}>".format(*self.size, ", ".join(self.channels))


@cache
def _get_installed_formats() -> dict[str, ChannelFormat]:
    return {name: channel.get_format() for name, channel in Registry().channels.items()}
