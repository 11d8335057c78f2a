"""The built-in primitives. Their code loads when the first one is used."""

from ndotl import Primitive
lazy from ndotl_plugins.primitives.shapes import (
    build_capsule,
    build_cube,
    build_cylinder,
    build_plane,
    build_quad,
    build_sphere,
    build_torus,
)

PRIMITIVES = {
    "sphere": Primitive(lambda: build_sphere()),
    "cube": Primitive(lambda: build_cube()),
    "plane": Primitive(lambda: build_plane(), mirror_axis=0),  # the UV origin of Unity's plane is at (5, 0, 5)
    "quad": Primitive(lambda: build_quad()),
    "cylinder": Primitive(lambda: build_cylinder()),
    "capsule": Primitive(lambda: build_capsule()),
    "torus": Primitive(lambda: build_torus()),
}
