"""Decodes the frames of a video file by time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeGuard
from weakref import finalize

import numpy as np

from ndotl import limits
from ndotl.assets.images import Pixels
from ndotl.errors import Error
from ndotl.extras import import_optional_dependency

_EXTENSIONS = ".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi"
# FFmpeg detects a format from the contents, and a playlist would make it open other files or URLs.
_OPEN_OPTIONS = {"format_whitelist": "mov,matroska,avi", "protocol_whitelist": "none"}
_MAX_DECODE_AHEAD = 2.0  # seconds; beyond that, a seek is faster
_TIME_TOLERANCE = 1e-3  # seconds; WebM rounds timestamps to milliseconds


def is_video_file(source: object) -> TypeGuard[Path]:
    return isinstance(source, Path) and source.suffix.lower() in _EXTENSIONS


def import_av() -> Any:
    return import_optional_dependency("av", "video")


class VideoReader:
    """Holds two frames at a time. Times are in seconds from the first frame, and are fastest in ascending order."""

    _current: Any  # the displayed frame
    _next: Any  # None after the last frame

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._translate_errors():
            file = path.open("rb")
            finalize(self, file.close)
            self._container = import_av().open(file, options=_OPEN_OPTIONS)
            if not self._container.streams.video:
                raise Error(f"{path}: has no video stream")
            self._stream = stream = self._container.streams.video[0]
            context = stream.codec_context
            if max(context.width, context.height) > limits.TEXTURE_SIDE:
                raise Error(
                    f"{path}: {context.width}×{context.height} is past the limit of {limits.TEXTURE_SIDE} a side"
                )
            self._seek_to(None)
            self._start_time: float = self._current.time
        self.fps = float(stream.guessed_rate or 25)
        self.duration = (
            float(stream.duration * stream.time_base) if stream.duration else (self._container.duration or 0) / 1e6
        )

    def decode_frame(self, time: float) -> Pixels:
        """The upright RGBA pixels that are displayed at `time`. The first and last frames extend beyond the video."""
        target = self._start_time + min(max(time, 0), self.duration or np.inf) + _TIME_TOLERANCE
        with self._translate_errors():
            if target < self._current.time or (self._next and target > self._next.time + _MAX_DECODE_AHEAD):
                self._seek_to(target)
            while self._next and self._next.time <= target:
                self._current, self._next = self._next, next(self._frames, None)
            return np.rot90(self._current.to_ndarray(format="rgba"), round(self._current.rotation / 90))

    def _seek_to(self, time: float | None) -> None:
        """Moves to the last keyframe at or before `time`."""
        if time is not None:
            self._container.seek(int(time / self._stream.time_base), stream=self._stream)
        self._frames = (frame for frame in self._container.decode(self._stream) if frame.time is not None)
        self._current = next(self._frames, None)
        self._next = next(self._frames, None)
        if self._current is None:
            raise Error(f"{self._path}: has no frame that can be decoded")
        if time is not None and self._current.time > time > self._start_time + _TIME_TOLERANCE:
            self._seek_to(max(time - _MAX_DECODE_AHEAD, self._start_time))  # an index can be by decoding time

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except (import_av().FFmpegError, OSError) as error:
            raise Error(f"{self._path}: cannot decode it as a video: {error.strerror}") from error
