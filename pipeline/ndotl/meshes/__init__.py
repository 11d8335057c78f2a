"""Mesh construction for model readers."""

from ndotl.assets.clips import Clip, Track
from ndotl.assets.deformation import SOURCE_VERTEX, Deformation, Deformer
from ndotl.assets.labels import SOURCE_NODE
from ndotl.assets.rig import (
    Rig,
    RiggedPart,
    Skin,
    choose_skin_matrix,
    compose_matrices,
    convert_quaternions,
    convert_to_quaternion,
)
from ndotl.meshes.building import CREASE_ANGLE, make_mesh, normalize_attribute_name
from ndotl.meshes.grouping import group_rows, ranges, run_starts
from ndotl.meshes.orientation import orient_faces
from ndotl.meshes.parts import (
    apply_texture_alpha,
    drop_colors_under_texture,
    invalidate_missing_points,
    make_part,
    near_origin,
    plain_material,
    split_by_material,
)
from ndotl.meshes.polygons import polyline_segments, strip_triangles, triangulate
from ndotl.meshes.splitting import gather_vertices
from ndotl.meshes.tangents import with_tangents
from ndotl.meshes.trimeshes import from_trimesh

__all__ = [
    "CREASE_ANGLE",
    "SOURCE_NODE",
    "SOURCE_VERTEX",
    "Clip",
    "Deformation",
    "Deformer",
    "Rig",
    "RiggedPart",
    "Skin",
    "Track",
    "apply_texture_alpha",
    "choose_skin_matrix",
    "compose_matrices",
    "convert_quaternions", "convert_to_quaternion",
    "drop_colors_under_texture",
    "from_trimesh",
    "gather_vertices",
    "group_rows",
    "invalidate_missing_points",
    "make_mesh",
    "make_part",
    "near_origin",
    "normalize_attribute_name",
    "orient_faces",
    "plain_material",
    "polyline_segments",
    "ranges",
    "run_starts",
    "split_by_material",
    "strip_triangles",
    "triangulate",
    "with_tangents",
]  # fmt: skip
