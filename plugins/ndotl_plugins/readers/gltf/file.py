"""A glTF file's JSON and the buffers that it references."""

import base64
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

from ndotl import Error, Folder
from ndotl_plugins.readers.gltf.compressed_views import MeshoptDecoder

JsonObject = dict[str, Any]

_SUPPORTED_EXTENSIONS = {
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_avif",
    "EXT_texture_webp",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "VRM",
    "VRMC_materials_mtoon",
    "VRMC_vrm",
}


def get_extension(owner: JsonObject, name: str) -> JsonObject:
    return (owner.get("extensions") or {}).get(name) or {}


def get_item(owner: JsonObject, kind: str, index: Any) -> JsonObject:
    items = owner.get(kind, ())
    if not isinstance(index, int) or not 0 <= index < len(items):
        raise Error(f"it references {kind}[{index!r:.40}], but has {len(items)} {kind}")
    return items[index]


class GltfFile:
    def __init__(self, path: Path, directory: Folder) -> None:
        self.path, self.directory = path, directory
        data = path.read_bytes()
        self._binary: memoryview | None = None
        if data.startswith(b"glTF"):
            data, self._binary = _split_glb_chunks(memoryview(data))
        self.json: JsonObject = json.loads(data, parse_float=_parse_number)
        self._buffers: dict[int, memoryview] = {}
        self._meshopt = MeshoptDecoder()
        if not str(version := self.json.get("asset", {}).get("version", 2)).startswith("2"):
            raise Error(f"is glTF {version!s:.20}, and only glTF 2 can be read")
        if str(minimum := self.json.get("asset", {}).get("minVersion", "2.0")) not in ("2", "2.0"):
            raise Error(f"has asset.minVersion {minimum!s:.20}, and only glTF 2.0 is supported")
        if unsupported := sorted(set(self.json.get("extensionsRequired", ())) - _SUPPORTED_EXTENSIONS):
            raise Error(f"requires {', '.join(unsupported)}, which ndotl does not support")

    def list_ignored_extensions(self) -> tuple[str, ...]:
        names = sorted(set(map(str, self.json.get("extensionsUsed", ()))) - _SUPPORTED_EXTENSIONS)
        return tuple(f"the extension {name}" for name in names)

    def get(self, kind: str, index: Any) -> JsonObject:
        return get_item(self.json, kind, index)

    def read_buffer_view(self, index: int) -> memoryview:
        view = self.get("bufferViews", index)
        compressed = get_extension(view, "KHR_meshopt_compression") or get_extension(view, "EXT_meshopt_compression")
        if compressed:
            return self._meshopt.decode_view(index, compressed, self._slice_buffer(index, compressed))
        return self._slice_buffer(index, view)

    def _slice_buffer(self, index: int, view: JsonObject) -> memoryview:
        buffer, start, length = self._get_buffer(view["buffer"]), view.get("byteOffset", 0), view["byteLength"]
        if not 0 <= start <= start + length <= len(buffer):
            description = self.get("buffers", view["buffer"]).get("uri", "data:")
            description = "its buffer" if description.startswith("data:") else f"'{description}'"
            raise Error(f"bufferViews[{index}] ends at byte {start + length:,}, but {description} has {len(buffer):,}")
        return buffer[start : start + length]

    def decode_file_name(self, uri: str) -> str:
        """Unescapes `uri`, unless a file has that exact name: some exporters do not escape percent signs."""
        return uri if "%" in uri and self.directory.holds(uri) else unquote(uri)

    def _get_buffer(self, index: int) -> memoryview:
        if index not in self._buffers:
            uri = self.get("buffers", index).get("uri")
            if uri is not None:
                data = decode_data_uri(uri)
                self._buffers[index] = memoryview(self._read_file(uri) if data is None else data)
            elif self._binary is None:
                raise Error(f"buffers[{index}] has no data")
            else:
                self._buffers[index] = self._binary
        return self._buffers[index]

    def _read_file(self, uri: str) -> bytes:
        return self.directory.find(self.decode_file_name(uri)).read_bytes()


def _parse_number(text: str) -> int | float:
    """Returns an `int` for `1.0` or `1e2`, which glTF allows for integer properties."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def decode_data_uri(uri: str) -> bytes | None:
    """Returns the bytes of a `data:` URI, or None for any other URI."""
    if uri[:5].lower() != "data:":
        return None
    kind, _, payload = uri.partition(",")
    data = unquote_to_bytes(payload)
    return base64.b64decode(data + b"==") if kind.lower().endswith(";base64") else data


def _split_glb_chunks(data: memoryview) -> tuple[bytes, memoryview]:
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise Error(f"is glTF {version}, and only glTF 2 can be read")
    if length > len(data):
        raise Error(f"is truncated: its header declares {length:,} bytes, but it has {len(data):,}")
    chunks: dict[bytes, memoryview] = {}
    offset = 12
    while offset + 8 <= length and len(chunks) < 2:
        size, kind = struct.unpack_from("<I4s", data, offset)
        if offset + 8 + size > len(data) or kind in chunks:
            raise Error(f"is damaged: the chunk at byte {offset:,} does not fit in it")
        chunks[kind] = data[offset + 8 : offset + 8 + size]
        offset += 8 + size
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0", data[:0])
