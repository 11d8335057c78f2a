"""ZIP archives, whose files model readers use in place through the `Path` and `Folder` interfaces."""

import errno
import io
import os
import stat
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self

from ndotl import limits
from ndotl.assets.confinement import normalize_case, parse_portable_path
from ndotl.assets.loading import translate_reader_errors
from ndotl.assets.model import Folder, Model
from ndotl.errors import Error

_ENTRY_SIGNATURE = b"PK\x01\x02"
_ENCRYPTED_FLAG, _UTF8_FLAG = 1, 0x800
# Without the UTF-8 flag, a name is in the author's code page, and the model's reference to it may be UTF-8.
_LEGACY_ENCODINGS = "cp437", "cp850", "cp852", "cp866", "cp1252", "gbk", "cp932", "cp949", "cp950"
_IMAGE_SUFFIXES = ".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".tif", ".tiff", ".dds", ".psd"


class Archive:
    """The regular files of the ZIP archive at `path`, without those that macOS adds. Nothing is extracted to disk.

    The limits on size and entries include the archives that contain this one.
    """

    def __init__(self, path: Path) -> None:
        parent = path.archive if isinstance(path, ArchivePath) else None
        if parent is None:
            _check_limit(path.stat().st_size, limits.ARCHIVE_BYTES, "bytes")
        data = path.read_bytes()
        _check_limit(data.count(_ENTRY_SIGNATURE), limits.ARCHIVE_ENTRIES, "entries")  # before zipfile parses them
        with _translate_zip_errors("damaged, or not a ZIP archive"):
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        entries = self._zip.infolist()
        self._outermost: Archive = parent._outermost if parent else self
        self._parent = parent
        self.depth: int = parent.depth + 1 if parent else 1
        self._byte_count = self._entry_count = 0
        self._outermost._byte_count += sum(entry.file_size for entry in entries)
        self._outermost._entry_count += len(entries)
        _check_limit(self._outermost._byte_count, limits.ARCHIVE_BYTES, "bytes when uncompressed")
        _check_limit(self._outermost._entry_count, limits.ARCHIVE_ENTRIES, "entries")
        self.root = ArchivePath(os.path.normpath(path), archive=self)
        self._entries: dict[ArchivePath, zipfile.ZipInfo] = {}
        self._paths_by_name: defaultdict[str, list[tuple[tuple[str, ...], ArchivePath]]] = defaultdict(list)
        for entry in entries:
            self._add_entry(entry)

    @property
    def file_sizes(self) -> dict[Path, int]:
        """The uncompressed size of each file."""
        return {path: entry.file_size for path, entry in self._entries.items()}

    def read_model(self, member: Path, directory: Folder) -> Model:
        """Reads `member` with its format's reader. `directory` is the argument of the archive's own reader."""
        member_directory = _ArchiveFolder(member.parent, omissions=directory.omissions, readers=directory.readers)
        with translate_reader_errors(Path(member.relative_to(self.root))):
            return directory.readers[member.suffix.lower()](member, member_directory)

    def read_file(self, path: ArchivePath) -> bytes:
        if (entry := self._entries.get(path)) is None:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        name = path.relative_to(self.root).as_posix()
        if entry.flag_bits & _ENCRYPTED_FLAG:
            raise Error(f"'{name}' is encrypted; save the archive without a password")
        with _translate_zip_errors(f"'{name}' cannot be decompressed"), self._zip.open(entry) as file:
            return file.read(entry.file_size + 1)  # the count bounds memory if the declared size is false

    def search_file(self, name: str, base: Path) -> Path | None:
        """Returns the file `name` relative to `base`, or else the nearest file that has its last component.

        Authors rearrange files before they zip them, and an archive holds nothing that its model may not read.
        """
        requested = parse_portable_path(name)
        if (exact := self.root.with_segments(os.path.normpath(base / requested))) in self._entries:
            return exact
        exact_parts, base_parts = _normalize_parts(exact), _normalize_parts(base)
        requested_parts, root_parts = _normalize_parts(requested), _normalize_parts(self.root)

        def rank_match(match: tuple[tuple[str, ...], ArchivePath]) -> tuple[bool, int, int, int]:
            parts = root_parts + match[0]
            suffix_length = _count_common_parts(parts[::-1], requested_parts[::-1])
            return parts == exact_parts, _count_common_parts(parts, base_parts), suffix_length, -len(parts)

        file_name = Path(normalize_case(requested.name))
        matches = self._paths_by_name.get(file_name.name)
        if not matches and file_name.suffix in _IMAGE_SUFFIXES:  # asset sites convert textures and keep the model
            renamed = (stem + suffix for stem in (file_name.stem, file_name.name) for suffix in _IMAGE_SUFFIXES)
            matches = [match for each in renamed for match in self._paths_by_name.get(each, ())]
        if matches:
            return max(matches, key=rank_match)[1]
        return self._parent.search_file(name, self.root.parent) if self._parent else None

    def _add_entry(self, entry: zipfile.ZipInfo) -> None:
        spellings = [_split_name(name) for name in _decode_entry_name(entry)]
        parts = spellings[0]
        if not parts or entry.filename.endswith(("/", "\\")) or stat.S_ISLNK(entry.external_attr >> 16):
            return
        if "__MACOSX" in parts or parts[-1].startswith("._"):
            return
        path = self.root.joinpath(*parts)
        self._entries[path] = entry
        for spelling in filter(None, spellings):
            key = tuple(map(normalize_case, spelling))
            self._paths_by_name[key[-1]].append((key, path))


class ArchivePath(Path):
    """A file in `archive`, such as `upload.zip/source/chair.obj`. Only its own methods can read it."""

    def __init__(self, *segments: str | os.PathLike[str], archive: Archive) -> None:
        super().__init__(*segments)
        self.archive = archive

    def with_segments(self, *segments: str | os.PathLike[str]) -> Self:
        return type(self)(*segments, archive=self.archive)

    def read_bytes(self) -> bytes:
        return self.archive.read_file(self)

    def open(self, mode: str = "r", buffering: int = -1, *text_arguments: Any, **text_options: Any) -> IO[Any]:  # type: ignore[override]
        stream = io.BytesIO(self.read_bytes())
        return stream if "b" in mode else io.TextIOWrapper(stream, *text_arguments, **text_options)


@dataclass(frozen=True)
class _ArchiveFolder(Folder):
    def _search_file(self, name: str, base: Path | None) -> Path | None:
        assert isinstance(self.root, ArchivePath)
        return self.root.archive.search_file(name, base or self.root)

    def _make_missing_error(self, name: str, base: Path | None) -> Error:
        return Error(f"'{name}' is not in the archive")


def _decode_entry_name(entry: zipfile.ZipInfo) -> list[str]:
    """Returns the possible names of `entry`, the likeliest first."""
    if entry.flag_bits & _UTF8_FLAG or entry.filename.isascii():
        return [entry.filename]
    encoded = entry.orig_filename.encode("cp437")
    names = [entry.filename] if entry.filename != entry.orig_filename else []  # from a Unicode Path extra field
    for encoding in "utf-8", *_LEGACY_ENCODINGS:
        with suppress(UnicodeDecodeError):
            names.append(encoded.decode(encoding))
    # Readers decode a reference that is not UTF-8 in this way.
    return list(dict.fromkeys([*names, encoded.decode("cp1252", errors="replace")]))


def _split_name(name: str) -> tuple[str, ...]:
    """Drops the root, drive and `..` components, so that every entry is below the archive's root."""
    parts = name.replace("\\", "/").split("/")
    return tuple(part for part in parts if part not in ("", ".", "..") and not part.endswith(":"))


def _normalize_parts(path: Path) -> tuple[str, ...]:
    return tuple(map(normalize_case, path.parts))


def _count_common_parts(first: tuple[str, ...], second: tuple[str, ...]) -> int:
    return next(
        (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), min(len(first), len(second))
    )


def _check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise Error(f"the archive has {count:,} {unit}; the limit is {limit:,}")


@contextmanager
def _translate_zip_errors(message: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has its own exception type
        raise Error(f"{message} ({str(error)[:200]})") from error
