"""Decodes Radiance .hdr images: RGBE pixels, raw or run-length encoded."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MAGIC = b"#?"

_SIZE = re.compile(rb"\r?\n\r?\n([-+])Y +(\d{1,9}) +([-+])X +(\d{1,9}) *\r?\n")
_FORMAT = re.compile(rb"^FORMAT=\s*(\S+)", re.MULTILINE)
_TRUNCATED_MESSAGE = "it ends before its last row"


class RadianceHeader(NamedTuple):
    width: int
    height: int
    x_step: int  # −1 if the file is stored right to left
    y_step: int  # −1 if it is stored bottom to top
    data_offset: int


def read_header(data: bytes) -> RadianceHeader:
    size = _SIZE.search(data, 0, 1 << 16)
    if size is None or not (int(size[2]) and int(size[4])):
        raise ValueError("its header has no size such as '-Y 512 +X 1024'")
    format_match = _FORMAT.search(data, 0, size.start())
    if format_match and format_match[1] != b"32-bit_rle_rgbe":
        raise ValueError("its FORMAT is not 32-bit_rle_rgbe")
    return RadianceHeader(
        int(size[4]), int(size[2]), 1 if size[3] == b"+" else -1, 1 if size[1] == b"-" else -1, size.end()
    )


def decode_rgbe(data: bytes) -> NDArray[np.float32]:
    """Returns H×W×3 radiance, with row 0 on top."""
    header = read_header(data)
    marker = bytes([2, 2]) + header.width.to_bytes(2, "big")
    offset, planes = header.data_offset, bytearray()
    for _ in range(header.height):  # memory grows with the rows present, not with the header's height
        if data.startswith(marker, offset):
            row, offset = _decode_rle_row(data, offset + 4, 4 * header.width)
            planes += row
            continue
        flat = data[offset : offset + 4 * header.width]
        if header.width >= 8 and flat[:2] == marker[:2] and flat[2:3] < b"\x80":
            raise ValueError("its rows are not as wide as its header declares")
        if len(flat) < 4 * header.width:
            raise ValueError(_TRUNCATED_MESSAGE)
        planes += b"".join(flat[channel::4] for channel in range(4))
        offset += len(flat)
    if data.startswith(marker, offset):
        raise ValueError("it has more rows than its header declares")
    rgbe = np.frombuffer(planes, np.uint8).reshape(header.height, 4, header.width)
    scales = np.ldexp(np.float32(1), np.arange(-136, 120, dtype=np.int32))
    scales[0] = 0
    mantissas, exponents = rgbe[:, :3], rgbe[:, 3:]
    factors = scales[exponents]
    radiance = np.multiply(mantissas, factors, dtype=np.float32)
    return radiance.transpose(0, 2, 1)[:: header.y_step, :: header.x_step]


def _decode_rle_row(data: bytes, offset: int, length: int) -> tuple[bytearray, int]:
    row = bytearray()
    while len(row) < length:
        if offset + 1 >= len(data):
            raise ValueError(_TRUNCATED_MESSAGE)
        count = data[offset]
        if count > 128:
            row += data[offset + 1 : offset + 2] * (count - 128)
            offset += 2
        else:
            row += data[offset + 1 : offset + 1 + count]
            offset += 1 + count
    if len(row) > length:
        raise ValueError("a run passes the end of its row")
    return row, offset
