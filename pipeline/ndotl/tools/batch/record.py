"""The batch record: the stored format that maps output files to their jobs, so that a rerun can skip them.

The first line is HEADER. Each later one is a RecordEntry, or only a name, which marks the job's files as being
replaced. The last line for a name wins. Lines are appended during a batch, and sorted at its end.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from ndotl.errors import Error
from ndotl.output.atomic_write import open_atomic, translate_write_errors

FILE_NAME = ".ndotl-batch.jsonl"
VERSION = 1
HEADER = {"format": "ndotl-batch", "version": VERSION}


class RecordEntry(NamedTuple):
    name: str
    job: str  # the digest of the job, the batch's options and the code
    files: list[str]  # its input files, encoded by PathCodec
    contents: str  # their digest
    outputs: dict[str, int]  # sizes by extension, or by another encoder's keys
    nan: str | None = None  # a summary of the frame's NaN values, if it has any


class Record:
    """Entries are indexed in a temporary database, which spills to disk, so memory does not grow with them."""

    def __init__(self, index: sqlite3.Connection, journal: BinaryIO) -> None:
        self._index, self._journal = index, journal

    def find_entry(self, name: str) -> RecordEntry | None:
        row = self._index.execute("SELECT line FROM lines WHERE name = ?", (name,)).fetchone()
        return row and _parse_entry(json.loads(row[0]))

    def mark_started(self, name: str) -> None:
        self._append_line({"name": name})

    def store_entry(self, entry: RecordEntry) -> None:
        self._append_line({key: value for key, value in entry._asdict().items() if value is not None})

    def is_unfinished(self, name: str) -> bool:
        return bool(self._index.execute("SELECT 1 FROM lines WHERE name = ? AND NOT finished", (name,)).fetchone())

    def list_unfinished_names(self) -> list[str]:
        return [name for (name,) in self._index.execute("SELECT name FROM lines WHERE NOT finished")]

    def _append_line(self, fields: dict[str, Any]) -> None:
        line = _encode_line(fields)
        self._journal.write(line)
        self._journal.flush()
        _index_line(self._index, fields, line)


@contextmanager
def open_record(directory: Path) -> Iterator[Record]:
    path = directory / FILE_NAME
    with closing(sqlite3.connect("")) as index:
        index.execute("CREATE TABLE lines (name TEXT PRIMARY KEY, finished INTEGER, line BLOB) WITHOUT ROWID")
        with translate_write_errors(path):
            _load_index(path, index)
            _compact_file(path, index)  # a killed run may have left half a line
            journal = path.open("ab", buffering=0)
        with journal:
            yield Record(index, journal)
        _compact_file(path, index)


def _load_index(path: Path, index: sqlite3.Connection) -> None:
    if not path.exists():
        return
    with path.open("rb") as file:
        for line in file:
            try:
                fields = json.loads(line)
                if fields.get("format") == HEADER["format"] and fields["version"] > VERSION:
                    raise Error(f"{path}: a newer ndotl wrote this; upgrade, or delete it to render everything again")
                _index_line(index, fields, _encode_line(fields))
            except ValueError, LookupError, AttributeError, TypeError, sqlite3.Error:
                continue  # the header, or a corrupt line, whose job is rendered again


def _compact_file(path: Path, index: sqlite3.Connection) -> None:
    with open_atomic(path) as file:
        file.write(_encode_line(HEADER))
        file.writelines(line for (line,) in index.execute("SELECT line FROM lines ORDER BY name"))


def _index_line(index: sqlite3.Connection, fields: dict[str, Any], line: bytes) -> None:
    index.execute("REPLACE INTO lines VALUES (?, ?, ?)", (fields["name"], _parse_entry(fields) is not None, line))


def _parse_entry(fields: dict[str, Any]) -> RecordEntry | None:
    match fields:
        case {"name": str(name), "job": job, "files": list(files), "contents": contents, "outputs": dict(outputs)}:
            return RecordEntry(name, job, list(map(str, files)), contents, outputs, fields.get("nan"))
    return None


def _encode_line(fields: dict[str, Any]) -> bytes:
    return json.dumps(fields).encode() + b"\n"
