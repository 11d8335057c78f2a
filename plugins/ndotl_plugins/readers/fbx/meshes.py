"""Converts Assimp's polygons to meshes, in their bind pose or skinned into their default one."""

from dataclasses import replace
from typing import Any

import numpy as np

from ndotl import Material, Part
from ndotl.meshes import (
    SOURCE_VERTEX,
    Deformation,
    Deformer,
    drop_colors_under_texture,
    group_rows,
    make_mesh,
    make_part,
    run_starts,
    triangulate,
)
from ndotl_plugins.readers.fbx.scene import Geometry
from ndotl_plugins.readers.text import Array


def build_part(
    geometry: Geometry, material: Material | None, joints: Array | None = None, keeps_bind_pose: bool = False
) -> Part:
    """`joints` has the default pose's matrix of each bone, and then that of the vertices that no bone moves."""
    values, vertex_count = dict(geometry.values), len(geometry.values["position"])
    triangles = triangulate(values["position"], np.arange(vertex_count), geometry.polygon_sizes)
    if "color" in values and (values["color"][:, :3] == values["color"][0, :3]).all():
        del values["color"]  # an unpainted layer, which is often black
    influences = _list_influences(geometry) if geometry.bones else ()
    targets = geometry.targets if keeps_bind_pose else []
    used: Array | slice = slice(None)
    if not targets:
        used, indices = _find_distinct_vertices([*values.values(), *influences])
        values, triangles = {name: rows[used] for name, rows in values.items()}, indices[triangles]
    rows = np.arange(len(values["position"]), dtype=np.int32)[:, None]
    deformer = None
    if targets or influences:
        displacements: dict[str, Array] = {
            name: np.concatenate([target[name] - values[name] for target in targets])
            for name in ("position", "normal")
            if targets and name in values and all(name in target for target in targets)
        }
        joint_indices, joint_weights = (table[used] for table in influences) if influences else (None, None)
        deformer = Deformer(np.int32(len(rows)), joint_indices, joint_weights, displacements)
        if not keeps_bind_pose:
            pose = Deformation.from_arrays(joints, None)
            values, deformer = deformer.deform_vertices(values, rows, pose, np.zeros(1, np.int32)), None
    mesh = make_mesh(
        values["position"],
        triangles,
        normals=values.get("normal"),
        uvs=values.get("uv"),
        uvs1=values.get("uv1"),
        colors=values["color"][:, :3] if "color" in values else None,
        srgb_colors=True,
        attributes={SOURCE_VERTEX: rows} if deformer else {},
    )
    return drop_colors_under_texture(make_part(replace(mesh, deformer=deformer), material))


def _find_distinct_vertices(tables: list[Array]) -> tuple[Array, Array]:
    """Returns one row of each distinct vertex, and each row's index among those."""
    return group_rows(*(column for table in tables for column in table.view(np.int32).T))


def _list_influences(geometry: Geometry) -> tuple[Array, Array]:
    """Returns each vertex's joint indices, and weights that sum to 1."""
    entries: Any = np.concatenate([bone.weights for bone in geometry.bones])  # a structured array
    bones = np.repeat(np.arange(len(geometry.bones)), [len(bone.weights) for bone in geometry.bones])
    order = np.argsort(entries["vertex"], kind="stable")
    is_weighted = entries["weight"][order] > 0
    order = order[is_weighted]
    vertices = entries["vertex"][order]
    counts = np.bincount(vertices, minlength=len(geometry.values["position"]))
    slots = np.arange(len(order)) - run_starts(counts)[vertices]
    slot_count = max(int(counts.max()), 1)
    joints = np.full((len(counts), slot_count), len(geometry.bones), np.int32)
    weights = np.zeros(joints.shape, np.float32)
    weights[:, 0] = 1
    joints[vertices, slots], weights[vertices, slots] = bones[order], entries["weight"][order]
    return joints, weights / weights.sum(axis=1, keepdims=True)
