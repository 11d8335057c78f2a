"""Converts glTF's primitives to meshes, in their bind pose or morphed and skinned into their default one."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from ndotl import Error, Mesh
from ndotl.meshes import (
    SOURCE_VERTEX,
    Deformation,
    Deformer,
    make_mesh,
    normalize_attribute_name,
    polyline_segments,
    strip_triangles,
)
from ndotl_plugins.readers.gltf.accessors import AccessorCache
from ndotl_plugins.readers.gltf.file import JsonObject
from ndotl_plugins.readers.text import Array

_POINTS, _LINES, _LINE_LOOP, _LINE_STRIP, _TRIANGLES, _TRIANGLE_STRIP, _TRIANGLE_FAN = range(7)


class MeshPose(NamedTuple):
    weights: tuple[float, ...]  # of the morph targets
    joints: Array | None  # (J, 4, 4)
    keeps_bind_pose: bool = False  # the mesh gets a deformer instead


def read_primitive(primitive: JsonObject, accessors: AccessorCache, uv_sets: list[int], pose: MeshPose) -> Mesh:
    accessors.decompress(primitive)
    attributes = primitive["attributes"]
    vertex_count = len(accessors[attributes["POSITION"]])
    indices = accessors[primitive["indices"]].ravel() if "indices" in primitive else np.arange(vertex_count)
    if indices.dtype.kind == "f" or (len(indices) and not 0 <= indices.min() <= indices.max() < vertex_count):
        raise Error(f"accessors[{primitive['indices']}] must contain integer indices in [0, {vertex_count})")
    used: Array | slice = slice(None)
    # Primitives may each use a small range of one large array.
    if "indices" in primitive and len(indices) < 2 * vertex_count and not _uses_all_vertices(indices, vertex_count):
        used, indices = np.unique(indices, return_inverse=True)
    elements: dict[str, Any] = {"triangles": None, **_assemble_primitives(primitive.get("mode", _TRIANGLES), indices)}
    # A face normal follows the three deformed vertices, so each triangle needs its own.
    if is_flat := pose.keeps_bind_pose and "NORMAL" not in attributes and elements["triangles"] is not None:
        used = np.arange(vertex_count)[used][elements["triangles"].ravel()]
        elements["triangles"] = np.arange(len(used)).reshape(-1, 3)

    def read_rows(index: int) -> Array:
        if len(accessors[index]) != vertex_count:
            raise Error(
                f"accessors[{index}] has {len(accessors[index]):,} rows for a mesh of {vertex_count:,} vertices"
            )
        return accessors[index][used]

    is_splats = "KHR_gaussian_splatting" in (primitive.get("extensions") or {})  # whose coefficients are unused
    custom_names = {
        normalize_attribute_name(name): name
        for name, index in attributes.items()
        if name.startswith("_") and not is_splats and accessors.is_vertex_attribute(index, attributes["POSITION"])
    }
    names = {"position": "POSITION", "color": "COLOR_0"}
    names |= {"normal": "NORMAL", "tangent": "TANGENT"} if "NORMAL" in attributes else {}
    names |= {key: f"TEXCOORD_{index}" for key, index in zip(("uv", "uv1"), uv_sets, strict=False)}
    names = {key: name for key, name in names.items() if name in attributes}
    names |= {_get_custom_key(key): name for key, name in custom_names.items()}
    values = {key: read_rows(attributes[name]).astype(np.float32) for key, name in names.items()}
    for key in values.keys() & ("uv", "uv1"):
        values[key][:, 1] = 1 - values[key][:, 1]
    if "color" in values and values["color"].shape[1] == 3:
        values["color"] = np.pad(values["color"], ((0, 0), (0, 1)), constant_values=1)

    padded_targets: chain[JsonObject] = chain(primitive.get("targets", ()), repeat({}))
    targets = list(zip(pose.weights, padded_targets, strict=False))
    targets = targets if pose.keeps_bind_pose else [(weight, target) for weight, target in targets if weight]
    deformer = None
    if targets or pose.joints is not None:
        rows = np.arange(len(values["position"]), dtype=np.int32)[:, None]
        deformer = Deformer(
            np.int32(len(rows)),
            *_read_influences(attributes, read_rows, pose.joints),
            _read_displacements([target for _, target in targets], names, values, read_rows),
            values["position"] if is_flat else None,
        )
        if not pose.keeps_bind_pose:
            deformation = Deformation.from_arrays(pose.joints, [weight for weight, _ in targets])
            values, deformer = deformer.deform_vertices(values, rows, deformation, np.zeros(1, np.int32)), None
    mesh = make_mesh(
        values["position"],
        normals=values.get("normal"),
        uvs=values.get("uv"),
        uvs1=values.get("uv1"),
        colors=values.get("color"),
        tangents=values.get("tangent"),  # glTF's bitangent points up the image, which is +v here
        crease_angle=0,  # the format requires flat normals where it has none
        attributes={key: values[_get_custom_key(key)] for key in custom_names}
        | ({SOURCE_VERTEX: rows} if deformer else {}),
        **elements,
    )
    return replace(mesh, deformer=deformer) if deformer else mesh


def _get_custom_key(name: str) -> str:
    return f"_{name}" if name in ("position", "normal", "tangent", "color", "uv", "uv1") else name


def _read_influences(
    attributes: JsonObject, read_rows: Callable[[int], Array], joints: Array | None
) -> tuple[Array | None, Array | None]:
    """Returns each vertex's joint indices, and weights that sum to 1."""
    if joints is None or "JOINTS_0" not in attributes:
        return None, None
    suffixes = [name.removeprefix("JOINTS") for name in attributes if name.startswith("JOINTS_")]
    indices, weights = (
        np.hstack([read_rows(attributes[kind + suffix]) for suffix in suffixes]) for kind in ("JOINTS", "WEIGHTS")
    )
    total = weights.sum(axis=1, keepdims=True, dtype=np.float32)
    weights = np.where(total > 0, weights / total, np.arange(weights.shape[1]) == 0).astype(np.float32)
    indices = np.where(weights > 0, indices, 0).astype(np.int32)
    if indices.min(initial=0) < 0 or indices.max(initial=0) >= len(joints):
        raise Error(f"a vertex references joint {indices.max()}, but its skin has {len(joints)} joints")
    return indices, weights


def _read_displacements(
    targets: list[JsonObject], names: dict[str, str], values: dict[str, Array], read_rows: Callable[[int], Array]
) -> dict[str, Array]:
    displacements = {}
    for key, name in names.items():
        if any(name in target for target in targets):
            table = np.zeros((len(targets), *values[key].shape), np.float32)
            for rows, target in zip(table, targets, strict=True):
                if name in target:
                    displacement = read_rows(target[name])
                    rows[:, : displacement.shape[1]] = displacement
            if key in ("uv", "uv1"):
                table[..., 1] *= -1
            displacements[key] = table.reshape(-1, table.shape[2])
    return displacements


def _uses_all_vertices(indices: Array, vertex_count: int) -> bool:
    return len(indices) >= vertex_count and np.count_nonzero(np.bincount(indices.astype(np.intp))) == vertex_count


def _assemble_primitives(mode: int, indices: Array) -> dict[str, Any]:
    index_count = len(indices)
    if mode == _POINTS:
        return {"points": indices}
    if mode == _LINES:
        return {"lines": indices[: index_count - index_count % 2].reshape(-1, 2)}
    if mode in (_LINE_LOOP, _LINE_STRIP):
        path = np.append(indices, indices[:1]) if mode == _LINE_LOOP else indices
        return {"lines": polyline_segments(path, np.array([len(path)]))}
    if mode == _TRIANGLES:
        return {"triangles": indices[: index_count - index_count % 3].reshape(-1, 3)}
    if mode == _TRIANGLE_STRIP:
        return {"triangles": strip_triangles(indices, np.array([index_count]))}
    if mode == _TRIANGLE_FAN:
        corners = np.broadcast_arrays(indices[1:-1], indices[2:], indices[:1])
        return {"triangles": np.stack(corners, axis=1)}
    raise Error(f"a primitive has mode {mode!r:.20}, which glTF does not define")
