"""Decodes the buffer views of `EXT_meshopt_compression` and `KHR_meshopt_compression`."""

from typing import Any

lazy import meshopt

from ndotl import Error, limits

_MAX_RATIO = 1024  # the codec spends at least one byte on 256 elements of 4 bytes


class MeshoptDecoder:
    """Decodes each view once, within a limit on their total size."""

    def __init__(self) -> None:
        self._views: dict[int, memoryview] = {}
        self._byte_count = 0

    def decode_view(self, index: int, extension: dict[str, Any], data: memoryview) -> memoryview:
        if index not in self._views:
            count, stride = extension["count"], extension["byteStride"]
            if not 0 <= count * stride <= _MAX_RATIO * len(data):
                raise Error(f"bufferViews[{index}] declares {count:,} rows, which its {len(data):,} bytes cannot hold")
            self._byte_count += count * stride
            if self._byte_count > limits.ARCHIVE_BYTES:
                raise Error(f"its meshopt data decodes to more than the limit of {limits.ARCHIVE_BYTES:,} bytes")
            try:
                rows = meshopt.decode_gltf_buffer(data, count, stride, extension["mode"], extension.get("filter"))
            except (RuntimeError, ValueError) as error:
                raise Error(f"the meshopt data of bufferViews[{index}] is damaged ({error})") from None
            self._views[index] = memoryview(rows.reshape(-1).view("u1"))
        return self._views[index]
