"""The built-in data channels."""

import ndotl
from ndotl_plugins.channels import attributes, geometry, ids, material, motion, occlusion

CHANNELS: dict[str, type[ndotl.Channel]] = {
    "depth": geometry.Depth,
    "normal": geometry.Normal,
    "view_normal": geometry.ViewNormal,
    "position": geometry.Position,
    "object_position": geometry.ObjectPosition,
    "flow": motion.Flow,
    "albedo": material.Albedo,
    "ambient_occlusion": occlusion.AmbientOcclusion,
    "barycentric": geometry.Barycentric,
    "uv": material.Uv,
    "object_id": ids.ObjectId,
    "triangle_id": ids.TriangleId,
    "part_id": ids.PartId,
    "material_id": ids.MaterialId,
    "attribute": attributes.Attribute,
    "label": attributes.Label,
}
