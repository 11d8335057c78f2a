"""Converts glTF's meshes to parts, once for each pose that a node asks for."""

from dataclasses import replace
from functools import cache
from typing import Any

from ndotl import Mesh, Part
from ndotl_plugins.readers.gltf.accessors import AccessorCache
from ndotl_plugins.readers.gltf.file import GltfFile, JsonObject
from ndotl_plugins.readers.gltf.materials import MTOON_LIGHTING, MaterialCache
from ndotl_plugins.readers.gltf.parts import build_part
from ndotl_plugins.readers.gltf.primitives import MeshPose, read_primitive
from ndotl_plugins.readers.gltf.quantized import Dequantizer
from ndotl_plugins.readers.gltf.variants import iterate_variant_mappings


class MeshCache:
    def __init__(self, file: GltfFile, accessors: AccessorCache) -> None:
        self._file, self._accessors = file, accessors
        self._materials, self._dequantizer = MaterialCache(file), Dequantizer(file)
        self._parts: dict[tuple[Any, ...], list[Part]] = {}

    def get_parts(self, node: JsonObject, pose: MeshPose) -> list[Part]:
        """One for each drawable primitive of `node`'s mesh. `pose.joints` must be those of its skin."""
        key = node["mesh"], pose.weights, node.get("skin"), pose.keeps_bind_pose
        if key not in self._parts:
            primitives = list_drawable_primitives(self._file.get("meshes", node["mesh"]))
            self._parts[key] = [self._read_part(primitive, pose) for primitive in primitives]
        return self._parts[key]

    def _read_part(self, primitive: JsonObject, pose: MeshPose) -> Part:
        @cache
        def read_geometry(*uv_sets: int) -> Mesh:
            return read_primitive(primitive, self._accessors, list(uv_sets), pose)

        @cache
        def apply_material(index: int | None) -> Part:
            material, uv_sets = self._materials[index]
            mesh = read_geometry(*uv_sets)
            if material.lighting == MTOON_LIGHTING:  # MToon ignores vertex colors
                mesh = replace(mesh, colors=None)
            part = build_part(*self._dequantizer.restore(primitive, uv_sets, mesh, material))
            return replace(part, material_index=len(self._file.json.get("materials", ())) if index is None else index)

        part = apply_material(primitive.get("material"))
        variants = {name: apply_material(index) for name, index in iterate_variant_mappings(self._file, primitive)}
        return replace(part, variants=variants) if variants else part


def list_drawable_primitives(mesh: JsonObject) -> list[JsonObject]:
    return [primitive for primitive in mesh.get("primitives", ()) if "POSITION" in primitive["attributes"]]


def get_default_weights(file: GltfFile, node: JsonObject) -> tuple[float, ...]:
    return tuple(node.get("weights") or file.get("meshes", node["mesh"]).get("weights") or ())


def is_skinned(file: GltfFile, node: JsonObject) -> bool:
    primitives = file.get("meshes", node["mesh"])["primitives"] if "skin" in node else ()
    return any("JOINTS_0" in primitive["attributes"] for primitive in primitives)
