"""Decides which files a job writes."""

from dataclasses import dataclass
from typing import Any, Protocol

from ndotl.output.files import encode_frame_files
from ndotl.output.frame import Frame
from ndotl.renderer import Renderer

EXTENSIONS = (".png", ".npz")


class JobEncoder(Protocol):
    """A picklable dataclass. Both methods identify a file by the same key, which the record stores."""

    def get_paths(self, name: str) -> dict[str, str]:
        """Every file that the job `name` may write, relative to the output directory."""

    def encode_files(self, name: str, frame: Frame, renderer: Renderer, overrides: dict[str, Any]) -> dict[str, bytes]:
        """Runs on a worker, after `renderer` has rendered `frame` with `overrides`."""


@dataclass(frozen=True)
class FrameEncoder:
    """Writes NAME.png and NAME.npz."""

    compress: bool

    def get_paths(self, name: str) -> dict[str, str]:
        return {extension: name + extension for extension in EXTENSIONS}

    def encode_files(self, name: str, frame: Frame, renderer: Renderer, overrides: dict[str, Any]) -> dict[str, bytes]:
        return encode_frame_files(frame, compress=self.compress)
