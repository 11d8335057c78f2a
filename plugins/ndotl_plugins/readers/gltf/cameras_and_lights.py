"""Converts glTF's cameras and punctual lights to the schema of a pipeline file."""

import math

import numpy as np

from ndotl import Error
from ndotl_plugins.readers.gltf.file import JsonObject
from ndotl_plugins.readers.text import Array

_MIN_ILLUMINANCE = 1e-5  # a light without a range gets the distance at which it falls to this


def convert_camera(source: JsonObject, matrix: Array) -> JsonObject:
    projection = source[source["type"]]
    view = (
        {"fov": math.degrees(projection["yfov"])}
        if source["type"] == "perspective"
        else {"orthographic": 2 * abs(projection["ymag"])}
    )
    planes = {
        key: float(projection[gltf_key])
        for key, gltf_key in (("near", "znear"), ("far", "zfar"))
        if projection.get(gltf_key)
    }
    if source["type"] == "orthographic" and projection.get("znear") == 0:
        planes["near"] = 0.0
    return {"matrix": _extract_pose(matrix).tolist(), **view, **planes}


def convert_light(source: JsonObject, matrix: Array) -> JsonObject:
    kind, pose = source["type"], _extract_pose(matrix)
    if kind not in ("directional", "point", "spot"):
        raise Error(f"a light is of type {kind!r:.40}, which glTF does not define")
    intensity = source.get("intensity", 1) / math.pi  # π lux on a white surface is intensity 1
    fields = {"type": kind, "color": [float(x) for x in source.get("color", (1, 1, 1))], "intensity": intensity}
    if kind != "point":
        fields["direction"] = (-pose[:3, 2]).tolist()
    if kind != "directional":
        fields["position"] = pose[:3, 3].tolist()
        fields["range"] = float(source.get("range") or max(math.sqrt(intensity / _MIN_ILLUMINANCE), 1))
    if kind == "spot":
        cone = source.get("spot", {})
        # Rounding can exceed either bound: π/2 stored as float32 is 90.0000025°.
        angle = min(2 * math.degrees(cone.get("outerConeAngle", math.pi / 4)), 180.0)
        fields["angle"] = angle
        fields["inner_angle"] = min(2 * math.degrees(cone.get("innerConeAngle", 0)), angle)
    return fields


def _extract_pose(matrix: Array) -> Array:
    """Returns `matrix` without scale, shear or mirroring, and with the same view direction."""
    axes, lengths = np.linalg.qr(matrix[:3, [2, 1]])
    is_reversed = lengths.diagonal() < 0
    signs = np.where(is_reversed, -1, 1)
    back, up = (axes * signs).T
    pose = matrix.copy()
    pose[:3, :3] = np.stack([np.cross(up, back), up, back], axis=1)
    return pose
