"""The part of a Frame that encoders read. Frame's methods call the encoders, so they cannot import it."""

from collections.abc import Mapping
from typing import Any, Protocol

from numpy.typing import NDArray

from ndotl.output.camera import FramePoses
from ndotl.stages.channels import ChannelFormat


class FrameData(Protocol):
    @property
    def channels(self) -> Mapping[str, NDArray[Any]]: ...

    @property
    def linear(self) -> bool: ...

    @property
    def depth_scale(self) -> float: ...

    @property
    def size(self) -> tuple[int, int]: ...

    @property
    def poses(self) -> FramePoses | None: ...

    def get_format(self, channel: str) -> ChannelFormat: ...

    def __getitem__(self, channel: str) -> NDArray[Any]: ...
