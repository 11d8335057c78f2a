"""Writes an animation as a GIF, an animated WebP, a video or numbered files, with one frame in memory at a time."""

import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from PIL import Image

from ndotl.assets.video import import_av
from ndotl.errors import Error
from ndotl.output import files, gif, video
from ndotl.output.atomic_write import check_writable, open_atomic, translate_write_errors
from ndotl.output.files import SaveOptions
from ndotl.output.frame import Frame
from ndotl.output.overwrite import check_not_input_file
from ndotl.output.progress import report_progress
from ndotl.output.sequences import INDEX_PLACEHOLDER, FrameSequence
from ndotl.output.visualization import ValueRange, compute_value_range, is_unbounded, visualize_channel

# Browsers slow an image's shorter frames down to a tenth of a second, and WebM's timestamps are in milliseconds.
MAX_FPS = {".gif": 50, ".webp": 90, **dict.fromkeys(video.VIDEO_EXTENSIONS, 1000)}
MIN_FPS = 0.01


@dataclass(frozen=True)
class AnimationOutput:
    """An animation's destination: one file, a directory, or a name pattern with `####` for the frame index."""

    path: Path
    frame_count: int
    fps: float
    is_directory: bool  # `path` is a directory, which gets a PNG and an .npz for each frame

    @classmethod
    def from_output(cls, output: str, frame_count: int, fps: float) -> AnimationOutput:
        """Parse `output`. Raise an Error if it cannot hold an animation at `fps`."""
        path = Path(output)
        animation = cls(path, frame_count, fps, output.endswith(("/", "\\")) or path.is_dir() or not path.suffix)
        if animation.is_directory:
            check_writable(animation.sequence.get_path(0, ".png"))
        elif INDEX_PLACEHOLDER.search(path.stem):
            files.check_output_path(animation.sequence.get_path(0, path.suffix))
        elif animation.extension not in MAX_FPS:
            is_supported = animation.extension in files.IMAGE_EXTENSIONS + files.ARRAY_EXTENSIONS
            problem = "holds one frame" if is_supported else f"cannot write '{path.suffix}' files"
            name_pattern = path.with_name(f"{path.stem}_####{path.suffix if is_supported else '.png'}")
            raise Error(
                f"{path}: {problem}. Write an animation to a .gif, .webp, .mp4 or .webm, "
                f"a directory such as {path.with_suffix('')}/, or numbered files such as '{name_pattern}'"
            )
        elif not MIN_FPS <= fps <= MAX_FPS[animation.extension]:
            raise Error(f"{path}: expected --fps from {MIN_FPS} to {MAX_FPS[animation.extension]}, not {fps:g}")
        elif animation.extension in video.VIDEO_EXTENSIONS:
            import_av()
            check_writable(path)
        else:
            files.check_output_path(path)
        return animation

    @property
    def extension(self) -> str:
        return "" if self.is_directory else self.path.suffix.lower()

    @property
    def sequence(self) -> FrameSequence:
        if self.is_directory:
            return FrameSequence(self.path, "####", (".png", ".npz"), self.frame_count)
        return FrameSequence(self.path.parent, self.path.stem, (self.path.suffix,), self.frame_count)

    def write_frames(
        self, frames: Iterable[Frame], channel: str, options: SaveOptions, input_files: Iterable[Path] = ()
    ) -> None:
        """Write `frames` as images of `channel`, unless that would replace one of `input_files`."""
        options.check_extension("" if self.is_directory else self.extension)
        frames = _track_progress("rendering", frames, self.frame_count)
        is_data = self.extension in files.ARRAY_EXTENSIONS or options.is_depth_png(self.extension, channel)
        with ExitStack() as stack:
            if self.is_directory or INDEX_PLACEHOLDER.search(self.path.stem):
                # Name patterns can share a directory, so they wait for its lock.
                writer = stack.enter_context(self.sequence.open_writer(input_files, blocking=not self.is_directory))
            else:
                writer = None
                check_not_input_file([self.path], input_files)
            if writer is None and self.extension not in video.VIDEO_EXTENSIONS:
                spool = stack.enter_context(_spool_frames(frames, self.path))
                self._write_animated(spool, channel, compute_value_range(spool, channel))
                return
            first = list(islice(frames, 1))
            needs_range = not is_data and any(is_unbounded(frame, channel) for frame in first)
            frames = chain(first, frames)
            if needs_range:
                spool = stack.enter_context(_spool_frames(frames, self.path))
                options = replace(options, value_range=compute_value_range(spool, channel))
                frames = _track_progress("writing", spool, self.frame_count)
            if writer is None:
                images = (visualize_channel(frame, channel, options.value_range) for frame in frames)
                video.write_video(self.path, images, self.fps)
            else:
                writer.write_frames(self._encode_frame(frame, index, options) for index, frame in enumerate(frames))

    def _encode_frame(self, frame: Frame, index: int, options: SaveOptions) -> dict[str, bytes]:
        if self.is_directory:
            return files.encode_frame_files(frame, options.value_range)
        path = self.sequence.get_path(index, self.path.suffix)
        return {self.path.suffix: files.encode_for_path(frame, path, self.extension, options)}

    def _write_animated(self, frames: Sequence[Frame], channel: str, value_range: ValueRange | None) -> None:
        with open_atomic(self.path) as file, report_progress("encoding", self.frame_count) as advance:
            images = _LazySequence(
                len(frames), lambda index: visualize_channel(frames[index], channel, value_range), advance
            )
            if self.extension == ".gif":
                gif.write_gif(file, images, self.fps)
            else:
                _MultiFrameImage(iter(images), len(images)).save(
                    file, "WEBP", save_all=True, duration=1000 / self.fps, loop=0, **files.WEBP_OPTIONS
                )


def _track_progress(label: str, frames: Iterable[Frame], frame_count: int) -> Iterator[Frame]:
    with report_progress(label, frame_count) as advance:
        for frame in frames:
            yield frame
            advance()


@contextmanager
def _spool_frames(frames: Iterable[Frame], output: Path) -> Iterator[Sequence[Frame]]:
    """Buffer `frames` in a temporary file on the file system of `output`, for encoders that need two passes."""
    directory = next(parent for parent in (output.absolute(), *output.absolute().parents) if parent.is_dir())
    with translate_write_errors(output), tempfile.TemporaryFile(dir=directory) as file:
        offsets, size = [], None
        for frame in frames:
            if size not in (None, frame.size):
                raise Error(f"{output}: every frame must have the same size")
            size = frame.size
            offsets.append(file.tell())
            pickle.dump(frame, file, pickle.HIGHEST_PROTOCOL)

        def load_frame(index: int) -> Frame:
            file.seek(offsets[index])
            return pickle.load(file)

        yield _LazySequence(len(offsets), load_frame)


@dataclass(frozen=True)
class _LazySequence[Item](Sequence[Item]):
    length: int
    load_item: Callable[[int], Item]
    on_item: Callable[[], None] = lambda: None

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        return self.load_item(index)

    def __iter__(self) -> Iterator[Item]:
        for index in range(self.length):
            yield self.load_item(index)
            self.on_item()


class _MultiFrameImage(Image.Image):
    """Presents an iterator of images to Pillow as one multi-frame image. `append_images` would load them all."""

    def __init__(self, images: Iterator[Image.Image], frame_count: int) -> None:
        self.__dict__.update(next(images).copy().__dict__)
        self.n_frames, self._images, self._frame_index = frame_count, images, 0

    def seek(self, frame: int) -> None:
        if frame > self._frame_index:
            self.paste(next(self._images))
            self._frame_index = frame
