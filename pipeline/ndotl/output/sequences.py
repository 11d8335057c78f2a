"""Numbered frame files, which replace the previous animation of the same name as a unit.

A manifest in the output directory lists each file that an animation wrote, with its digest. Only a file that still
matches its entry is ever deleted.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ndotl.errors import Error
from ndotl.output.atomic_write import Transaction, remove_partial_files, translate_write_errors, write_files
from ndotl.output.locking import lock_directory
from ndotl.output.overwrite import check_not_input_file

MANIFEST_NAME = ".ndotl-frames.jsonl"
INDEX_PLACEHOLDER = re.compile(r"##+")


class _ManifestEntry(NamedTuple):
    stem: str  # such as `depth_####`
    extensions: list[str]  # of all the files of this file's frame
    file: str
    sha256: str

    def encode_line(self) -> bytes:
        return json.dumps(self._asdict()).encode() + b"\n"


@dataclass(frozen=True)
class FrameSequence:
    directory: Path
    stem: str  # with `####` for the frame index
    extensions: tuple[str, ...]  # of the files that a frame may have
    frame_count: int

    def get_path(self, index: int, extension: str) -> Path:
        """Indices start at 0 and have one width, so that the names sort."""
        digit_count = len(str(self.frame_count - 1))
        stem = INDEX_PLACEHOLDER.sub(
            lambda placeholder: str(index).zfill(max(len(placeholder[0]), digit_count)), self.stem
        )
        return self.directory / (stem + extension)

    def list_paths(self, frame_count: int) -> Iterator[Path]:
        return (self.get_path(index, extension) for index in range(frame_count) for extension in self.extensions)

    @contextmanager
    def open_writer(self, input_files: Iterable[Path], *, blocking: bool) -> Iterator[SequenceWriter]:
        """Lock the directory, and refuse to replace or delete any of `input_files`."""
        with lock_directory(self.directory, blocking=blocking):
            yield SequenceWriter(self, input_files)


class SequenceWriter:
    def __init__(self, sequence: FrameSequence, input_files: Iterable[Path]) -> None:
        self._sequence, self._manifest = sequence, sequence.directory / MANIFEST_NAME
        with translate_write_errors(self._manifest):
            self._other_entries, self._previous = list[_ManifestEntry](), dict[Path, _ManifestEntry]()
            for entry in _read_manifest(self._manifest):
                if entry.stem != sequence.stem or set(entry.extensions).isdisjoint(sequence.extensions):
                    self._other_entries.append(entry)
                elif _has_digest(path := sequence.directory / entry.file, entry.sha256):
                    self._previous[path] = entry
        paths = [self._manifest, *self._previous, *sequence.list_paths(sequence.frame_count)]
        check_not_input_file(paths, input_files)
        self._replaces_files = any(path.exists() for path in paths[1:])
        remove_partial_files(sequence.directory)

    def write_frames(self, frames: Iterable[Mapping[str, bytes]]) -> None:
        """Write each frame's contents, by extension. Existing frames stay intact until every new one is on disk."""
        written: dict[Path, _ManifestEntry] = {}
        with Transaction() as transaction:
            for index, contents in enumerate(frames):
                if index == 0:
                    self._check_no_stale_files(contents)
                    self._write_manifest(self._previous.values())  # drops a line that a killed run truncated
                for extension, content in contents.items():
                    path = self._sequence.get_path(index, extension)
                    transaction.stage_file(path, content)
                    digest = hashlib.sha256(content).hexdigest()
                    written[path] = _ManifestEntry(self._sequence.stem, list(contents), path.name, digest)
                    with translate_write_errors(self._manifest), self._manifest.open("ab") as manifest:
                        manifest.write(written[path].encode_line())
                if not self._replaces_files:
                    transaction.commit()
        for path in self._previous.keys() - written.keys():
            with translate_write_errors(path):
                path.unlink(missing_ok=True)
        self._write_manifest(written.values())

    def _check_no_stale_files(self, extensions: Iterable[str]) -> None:
        """Refuse a file that would look like a part of the new animation, and that ndotl may not delete."""
        sequence = self._sequence
        replaced = {sequence.get_path(index, each) for index in range(sequence.frame_count) for each in extensions}
        for path in sequence.list_paths(sequence.frame_count + 1):
            if path not in replaced and path not in self._previous and path.exists():
                raise Error(
                    f"{path}: this file would remain among the new frames, and ndotl has no record of writing it; "
                    "remove the old frames, or choose another output path"
                )

    def _write_manifest(self, entries: Iterable[_ManifestEntry]) -> None:
        write_files({self._manifest: b"".join(entry.encode_line() for entry in (*self._other_entries, *entries))})


def _read_manifest(path: Path) -> Iterator[_ManifestEntry]:
    for line in path.read_bytes().splitlines() if path.exists() else ():
        with suppress(ValueError):
            match json.loads(line):
                case {"stem": str(stem), "extensions": list(extensions), "file": str(name), "sha256": str(digest)}:
                    path, pattern = Path(name), r"\d+".join(map(re.escape, INDEX_PLACEHOLDER.split(stem)))
                    if path.name == name and path.suffix in extensions and re.fullmatch(pattern, path.stem):
                        yield _ManifestEntry(stem, list(map(str, extensions)), name, digest)


def _has_digest(path: Path, sha256: str) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256
