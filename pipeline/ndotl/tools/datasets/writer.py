"""What the dataset formats share: each view's files, and the annotations from which a model's index is built."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, ClassVar

from ndotl.output.camera import FrameCamera
from ndotl.output.files import SaveOptions, encode_frame
from ndotl.output.frame import Frame
from ndotl.renderer import Renderer

ANNOTATION = "annotation"

type Annotation = dict[str, Any]


@dataclass(frozen=True)
class DatasetWriter(ABC):
    """A batch's `JobEncoder`. A job's name is its model's directory, then its view's number."""

    data_channels: tuple[str, ...]  # for each view's .npz; with none, there is no such file
    compress: bool

    image_directory: ClassVar[str] = "images"
    background: ClassVar[str] = "black"
    index_files: ClassVar[tuple[str, ...]]  # in each model's directory

    @abstractmethod
    def check_camera(self, camera: FrameCamera) -> None:
        """Raises an Error if the format cannot describe `camera`."""

    @abstractmethod
    def annotate_view(self, frame: Frame) -> Annotation:
        """The JSON values that `encode_index` needs."""

    @abstractmethod
    def encode_index(self, model_name: str, directory: str, views: Mapping[str, Annotation]) -> Sequence[bytes]:
        """The contents of `index_files`. `views` are by the stem of their files."""

    def summarize_model(self, model_name: str, views: Mapping[str, Annotation]) -> Annotation:
        """What `encode_summary` needs of one model."""
        return {}

    def encode_summary(self, summaries: Mapping[str, Annotation]) -> dict[str, bytes]:
        """The files that describe all the models, by path. `summaries` are by each model's directory."""
        return {}

    def get_directory(self, model_index: int, model_name: str, is_only_model: bool) -> str:
        return "" if is_only_model else model_name

    def get_paths(self, name: str) -> dict[str, str]:
        directory, stem = PurePosixPath(name).parent, PurePosixPath(name).name
        paths = {
            "image": f"{self.image_directory}/{stem}.png",
            "depth": f"depth/{stem}.png",
            "data": f"data/{stem}.npz",
            ANNOTATION: f".ndotl-views/{stem}.json",
        }
        return {key: str(directory / path) for key, path in paths.items()}

    def encode_files(self, name: str, frame: Frame, renderer: Renderer, overrides: dict[str, Any]) -> dict[str, bytes]:
        return self.encode_channels(frame) | {ANNOTATION: encode_json(self.annotate_view(frame))}

    def encode_channels(self, frame: Frame) -> dict[str, bytes]:
        files = {channel: encode_frame(frame, ".png", SaveOptions(channel)) for channel in ("image", "depth")}
        if self.data_channels:
            channels = {channel: frame[channel] for channel in self.data_channels}
            data = Frame(channels, frame.linear, frame.depth_scale, frame.formats, frame.poses)
            files["data"] = encode_frame(data, ".npz", SaveOptions(compress=self.compress))
        return files


def encode_json(value: Any) -> bytes:
    return json.dumps(value).encode() + b"\n"
