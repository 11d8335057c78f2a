"""glTF's typed arrays: interleaved, sparse, quantized or compressed with Draco."""

import numpy as np
lazy import DracoPy

from ndotl import Error
from ndotl_plugins.readers.gltf.file import GltfFile, JsonObject, get_extension
from ndotl_plugins.readers.text import Array

_COMPONENT_DTYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class AccessorCache:
    def __init__(self, file: GltfFile) -> None:
        self._file = file
        self._arrays: dict[int, Array] = {}
        self._max_row_count = 1 << 16  # bounds accessors without a buffer view; grows with those that have one

    def __getitem__(self, index: int) -> Array:
        """Returns the (count, components) array of accessor `index`."""
        if index not in self._arrays:
            self._store_array(index, self._read_accessor(index))
        return self._arrays[index]

    def is_vertex_attribute(self, index: int, position_index: int) -> bool:
        """Whether accessor `index` has a scalar or a vector for each row of accessor `position_index`."""
        accessor = self._file.get("accessors", index)
        if accessor["type"] not in ("SCALAR", "VEC2", "VEC3", "VEC4"):
            return False
        row_count = len(self._arrays[index]) if index in self._arrays else accessor["count"]
        return bool(row_count == len(self[position_index]))

    def decompress(self, primitive: JsonObject) -> None:
        """Fills a primitive's accessors from its Draco data, unless the file also holds them uncompressed."""
        draco = get_extension(primitive, "KHR_draco_mesh_compression")
        if not draco or "bufferView" in self._file.get("accessors", primitive["attributes"]["POSITION"]):
            return
        data = bytes(self._file.read_buffer_view(draco["bufferView"]))
        try:
            mesh = DracoPy.decode(data)
        except Exception as error:  # the library has no common class for its errors
            raise Error(f"its Draco data is damaged ({error})") from None
        for name, unique_id in draco["attributes"].items():
            self._store_array(primitive["attributes"][name], mesh.get_attribute_by_unique_id(unique_id)["data"])
        if "indices" in primitive:
            self._store_array(primitive["indices"], np.reshape(mesh.faces, (-1, 1)))

    def _store_array(self, index: int, array: Array) -> None:
        if self._file.get("accessors", index).get("normalized") and array.dtype.kind != "f":
            array = np.maximum(array / np.float32(np.iinfo(array.dtype).max), -1)
        self._arrays[index] = array
        self._max_row_count = max(self._max_row_count, len(array))

    def _read_accessor(self, index: int) -> Array:
        accessor = self._file.get("accessors", index)
        if accessor["componentType"] not in _COMPONENT_DTYPES or accessor["type"] not in _WIDTHS:
            raise Error(f"accessors[{index}] has an unsupported type or componentType")
        dtype, width, count = _COMPONENT_DTYPES[accessor["componentType"]], _WIDTHS[accessor["type"]], accessor["count"]
        if "bufferView" in accessor:
            array = self._read_rows(index, accessor, dtype, count, width)
        elif count > max(self._max_row_count, accessor.get("sparse", {}).get("count", 0)):
            raise Error(f"accessors[{index}] declares {count:,} rows, but has no data")
        else:
            array = np.broadcast_to(np.zeros(width, dtype), (count, width))
        if sparse := accessor.get("sparse"):
            rows = self._read_rows(
                index, sparse["indices"], _COMPONENT_DTYPES[sparse["indices"]["componentType"]], sparse["count"], 1
            )
            values = self._read_rows(index, sparse["values"], dtype, sparse["count"], width)
            array = array.copy()
            array[rows[:, 0]] = values
        return array

    def _read_rows(self, index: int, reference: JsonObject, dtype: str, count: int, width: int) -> Array:
        view, start, size = (
            self._file.read_buffer_view(reference["bufferView"]),
            reference.get("byteOffset", 0),
            np.dtype(dtype).itemsize,
        )
        stride = self._file.get("bufferViews", reference["bufferView"]).get("byteStride") or width * size
        if min(start, count) < 0 or stride < width * size or start + (count - 1) * stride + width * size > len(view):
            raise Error(f"accessors[{index}] declares {count:,} rows, which its {len(view):,} bytes cannot hold")
        return np.ndarray((count, width), dtype, view, start, (stride, size))
