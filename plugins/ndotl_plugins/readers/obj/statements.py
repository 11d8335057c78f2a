"""Indexes the lines of an OBJ file by keyword."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl import Error
from ndotl.meshes import run_starts
from ndotl_plugins.readers.text import (
    Array,
    NumberParseError,
    decode_name,
    find_token_offsets,
    normalize_text,
    parse_numbers,
    strip_comment,
)

_SPACE, _SLASH = ord(" "), ord("/")


@dataclass(frozen=True)
class Elements:
    """Faces, polylines or sets of points."""

    lines: Array  # each element's line index
    sizes: Array  # its vertex count
    corners: Array  # (3, C): each face corner's zero-based position, UV and normal index; −1 for none


class Statements:
    def __init__(self, data: bytes) -> None:
        data = normalize_text(data)
        if b"\0" in data.rstrip(b"\0\n"):
            raise Error("is not text, so it is damaged or not an OBJ file")
        if re.search(rb"\\[ \t]*\n", data):
            data = re.sub(rb"(?m)^[ \t]*[vflp].*\\[ \t]*\n(?:.*\\[ \t]*\n)*.*", _join_continued_lines, data)
        self._index_lines(data)
        if ((self._prefixes[0] == _SPACE) | (self._prefixes[0] == ord("\t"))).any():
            self._index_lines(re.sub(rb"\n[ \t]+", b"\n", data.lstrip(b" \t")))

    def _index_lines(self, data: bytes) -> None:
        self._data, self._bytes = data, np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(self._bytes == ord("\n")) + 1
        self._lengths = _compute_lengths(ends)
        self._starts = ends - self._lengths
        prefix_offsets = self._starts + np.arange(2)[:, None]
        self._prefixes = self._bytes.take(prefix_offsets, mode="clip")
        self._lines: dict[str, Array] = {}

    def find_lines(self, keyword: str) -> Array:
        """Returns the zero-based indices of the lines that begin with `keyword`."""
        if keyword not in self._lines:
            lines = np.flatnonzero(self._prefixes[0] == ord(keyword[0]))
            for offset, letter in enumerate(keyword[1:], start=1):
                letter_offsets = self._starts[lines] + offset
                lines = lines[self._bytes[letter_offsets] == ord(letter)]
            keyword_ends = self._starts[lines] + len(keyword)
            self._lines[keyword] = lines[self._bytes[keyword_ends] <= _SPACE]
        return self._lines[keyword]

    def read_arguments(self, keyword: str) -> list[str]:
        """Returns the text after `keyword` on each of its lines."""
        starts, lengths = self._starts[self.find_lines(keyword)], self._lengths[self.find_lines(keyword)]
        return [
            decode_name(strip_comment(self._data[a + len(keyword) : a + n]))
            for a, n in zip(starts, lengths, strict=True)
        ]

    def count_preceding(self, keyword: str, lines: Array) -> Array:
        """Returns the number of `keyword` statements before each of `lines`."""
        return np.searchsorted(self.find_lines(keyword), lines)

    def is_last_line(self, line: int) -> bool:
        return line == len(self._starts) - 1

    def read_rows(self, keyword: str, min_count: int, width: int) -> tuple[Array, Array]:
        """Returns the first `width` numbers of each statement, padded with zeros, and each statement's number count."""
        if not len(self.find_lines(keyword)):
            return np.zeros((0, width)), self.find_lines(keyword)
        text, ends = self._extract_block(keyword)
        starts = find_token_offsets(text)
        values, sizes = (
            self._parse_numbers(keyword, text, np.float64, len(starts)),
            self._count_tokens(keyword, starts, ends, min_count),
        )
        rows = np.zeros((len(sizes), width))
        offsets = run_starts(sizes)
        for column in range(min(width, sizes.max())):
            rows[:, column] = np.where(sizes > column, values.take(offsets + column, mode="clip"), 0)
        return rows, sizes

    def read_elements(self, keyword: str) -> Elements:
        """Parses statements whose tokens are `v`, `v/vt`, `v//vn` or `v/vt/vn`, in any mixture."""
        text, ends = self._extract_block(keyword)
        spaced = text.replace(b"/", b" ")
        starts = find_token_offsets(spaced)
        values = self._parse_numbers(keyword, spaced, np.int64, len(starts))
        characters = np.frombuffer(text, np.uint8)
        is_position = characters[starts - 1] != _SLASH
        corners = np.zeros((3, np.count_nonzero(is_position)), np.int64)
        corners[0] = values[is_position]
        if not is_position.all():
            others = np.flatnonzero(~is_position)
            is_normal = ~is_position[others - 1] | (characters[starts[others] - 2] == _SLASH)
            corners[1 + is_normal, np.cumsum(is_position)[others] - 1] = values[others]
        lines, sizes = self.find_lines(keyword), self._count_tokens(keyword, starts[is_position], ends, 0)
        for indices, kind in zip(corners, ("v", "vt", "vn"), strict=True):
            self._resolve_indices(indices, kind, lines, sizes)
        return Elements(lines, sizes, corners)

    def _resolve_indices(self, indices: Array, kind: str, lines: Array, sizes: Array) -> None:
        """Makes `indices` zero-based, in place. Negative ones are relative to their own line."""
        count = len(self.find_lines(kind))
        if kind != "v" and not (count and indices.any()):
            indices[:] = -1  # some exporters write these indices without any data
            return
        resolved = indices - 1
        if (indices < 0).any():
            preceding_counts = np.repeat(self.count_preceding(kind, lines), sizes)
            is_relative, absolute_indices = indices < 0, indices + preceding_counts
            resolved = np.where(is_relative, absolute_indices, resolved)
        is_invalid = ((resolved < 0) | (resolved >= count)) & ((indices != 0) | (kind == "v"))
        if is_invalid.any():
            line = np.repeat(lines, sizes)[is_invalid][0]
            raise Error(f"line {line + 1}: there is no '{kind}' number {indices[is_invalid][0]}; the file has {count}")
        indices[:] = resolved

    def _extract_block(self, keyword: str) -> tuple[bytes, Array]:
        """Returns the lines of `keyword`, with it and comments blanked, and each line's end offset."""
        lines = self.find_lines(keyword)
        if not len(lines):
            return b"", lines
        span = slice(lines[0], lines[-1] + 1)
        start, lengths = self._starts[lines[0]], self._lengths[span]
        block = self._bytes[start : start + lengths.sum()]
        is_selected = np.bincount(lines - lines[0]).astype(bool)
        if is_selected.all():
            block = block.copy()
        else:
            is_byte_selected = np.repeat(is_selected, lengths)
            block = block[is_byte_selected]
        ends = np.cumsum(self._lengths[lines])
        for offset in range(len(keyword)):
            block[ends - self._lengths[lines] + offset] = _SPACE
        text = block.tobytes()
        if b"#" in text:
            text = re.sub(rb"#(?<!1\.#).*", lambda comment: b" " * len(comment[0]), text)
        return text, ends

    def _parse_numbers(self, keyword: str, text: bytes, dtype: type[np.number[Any]], count: int) -> Array:
        try:
            return parse_numbers(text, dtype, count)
        except NumberParseError as error:
            line = self.find_lines(keyword)[text.count(b"\n", 0, error.offset)]
            raise Error(f"line {line + 1}: {error}") from None

    def _count_tokens(self, keyword: str, starts: Array, ends: Array, min_count: int) -> Array:
        sizes = _compute_lengths(starts.searchsorted(ends))
        if (sizes < min_count).any():
            raise Error(
                f"line {self.find_lines(keyword)[sizes < min_count][0] + 1}: '{keyword}' needs {min_count} numbers"
            )
        return sizes


def _compute_lengths(ends: Array) -> Array:
    return ends - np.concatenate([[0], ends])[:-1]


def _join_continued_lines(continued: re.Match[bytes]) -> bytes:
    """Joins lines that end in a backslash, and appends blank ones so that later lines keep their numbers."""
    line, count = re.subn(rb"\\[ \t]*\n", b" ", continued[0])
    return line + b"\n" * count
