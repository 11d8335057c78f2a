"""pyrender's flags and defaults, and glTF's enumerations."""

from enum import IntEnum

DEFAULT_Z_NEAR, DEFAULT_Z_FAR = 0.05, 100.0
MAX_N_LIGHTS = 4  # of each type, for one node


class RenderFlags:
    """Plain integers, as in pyrender."""

    NONE = 0
    DEPTH_ONLY = 1 << 0
    OFFSCREEN = 1 << 1
    FLIP_WIREFRAME = 1 << 2
    ALL_WIREFRAME = 1 << 3
    ALL_SOLID = 1 << 4
    SHADOWS_DIRECTIONAL = 1 << 5
    SHADOWS_POINT = 1 << 6
    SHADOWS_SPOT = 1 << 7
    SHADOWS_ALL = SHADOWS_DIRECTIONAL | SHADOWS_POINT | SHADOWS_SPOT
    VERTEX_NORMALS = 1 << 8
    FACE_NORMALS = 1 << 9
    SKIP_CULL_FACES = 1 << 10
    RGBA = 1 << 11
    FLAT = 1 << 12
    SEG = 1 << 13


class GLTF(IntEnum):
    POINTS, LINES, LINE_LOOP, LINE_STRIP, TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN = range(7)
    NEAREST, LINEAR = 9728, 9729
    NEAREST_MIPMAP_NEAREST, LINEAR_MIPMAP_NEAREST, NEAREST_MIPMAP_LINEAR, LINEAR_MIPMAP_LINEAR = range(9984, 9988)
    REPEAT, CLAMP_TO_EDGE, MIRRORED_REPEAT = 10497, 33071, 33648
