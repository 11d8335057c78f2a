"""Vectorized parsing of text formats."""

import codecs
import re
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ndotl import Error

Array = NDArray[Any]


class NumberParseError(Error):
    def __init__(self, token: bytes, offset: int) -> None:
        super().__init__(f"expected a number, not {token[:40].decode(errors='replace')!r}")
        self.offset = offset


def normalize_text(data: bytes) -> bytes:
    """Returns `data` without a byte-order mark, and with a line feed at the end of every line."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16").encode()
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n"


def decode_name(text: bytes) -> str:
    """Decodes a file or material name. These formats declare no encoding, so invalid UTF-8 is read as Windows-1252."""
    try:
        return text.strip().decode()
    except UnicodeDecodeError:
        return text.strip().decode("cp1252", errors="replace")


def strip_comment(line: bytes) -> bytes:
    """Removes the comment from `line`. Names such as `Material #25` are common, so a space must follow the `#`."""
    return re.sub(rb"\s#\s.*", b"", line)


def find_token_offsets(text: bytes) -> Array:
    """Returns the offset of each whitespace-separated token."""
    is_token = np.frombuffer(b" " + text, np.uint8) > ord(" ")
    return np.flatnonzero(is_token[1:] > is_token[:-1])


def parse_numbers(text: bytes, dtype: type[np.number[Any]], count: int) -> Array:
    """Parses the `count` tokens of `text` as `dtype`."""
    with suppress(ValueError, DeprecationWarning):
        if len(values := np.fromstring(text if count else b"", dtype, sep=" ")) == count:
            return values
    parsed = []
    for token in re.finditer(rb"[^\0- ]+", text):
        try:
            parsed.append(dtype(b"nan" if _WINDOWS_NAN.fullmatch(token[0]) else token[0]))
        except ValueError, OverflowError:
            raise NumberParseError(token[0], token.start()) from None
    return np.array(parsed, dtype)


_WINDOWS_NAN = re.compile(rb"-?1\.#[A-Z]+0*(e\+0+)?")
