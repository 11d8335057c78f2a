"""The camera's matrices as lists of rows, and its reversed device depth."""

import numpy as np

import ndotl
from ndotl.shading import Array, vector

type Matrix = list[Array]

IDENTITY: Matrix = list(np.eye(4, dtype=np.float32))


def multiply_matrices(left: Matrix, right: Matrix) -> Matrix:
    def multiply_row(row: Array) -> Array:
        first, *others = (row[..., index : index + 1] * right[index] for index in range(4))
        return sum(others, first)

    return list(map(multiply_row, left))


def build_from_columns(x: Array, y: Array, z: Array, translation: Array) -> Matrix:
    rows = [vector(*(column[..., index : index + 1] for column in (x, y, z, translation))) for index in range(3)]
    return [*rows, IDENTITY[3]]


def get_rows(matrix: Array) -> Matrix:
    return [matrix[index] for index in range(4)]


def compute_inverse_view(uniforms: ndotl.Uniforms, z_sign: int = -1) -> Matrix:
    right, up, forward = uniforms.camera_axes
    return build_from_columns(right, up, z_sign * forward, uniforms.camera_position)


def invert_projection(projection: Matrix) -> Matrix:
    """z and w do not depend on x and y, so it is inverted by blocks."""
    x, y, (a, b), (c, d) = projection[0], projection[1], *((row[2:3], row[3:]) for row in projection[2:])
    z_row, w_row = vector(0, 0, d, -b) / (a * d - b * c), vector(0, 0, -c, a) / (a * d - b * c)
    y_row = (IDENTITY[1] - y[2:3] * z_row - y[3:] * w_row) / y[1:2]
    x_row = (IDENTITY[0] - x[1:2] * y_row - x[2:3] * z_row - x[3:] * w_row) / x[:1]
    return [x_row, y_row, z_row, w_row]


def compute_opengl_projection(uniforms: ndotl.Uniforms) -> Matrix:
    """`unity_CameraProjection` maps depth to −1 to 1 on every platform."""
    x, y, z, w = get_rows(uniforms.projection_matrix)
    return [x, y, w - 2 * z, w]


def convert_to_device_depth(uniforms: ndotl.Uniforms, depth: Array) -> Array:
    """From a distance along the view axis, to 1 at the near plane and 0 at the far one."""
    linear = (uniforms.far - depth) / (uniforms.far - uniforms.near)
    return linear if uniforms.is_orthographic else linear * uniforms.near / depth


def convert_to_eye_depth(uniforms: ndotl.Uniforms, device_depth: Array) -> Array:
    offset = np.clip(device_depth, 0, 1) * (uniforms.far - uniforms.near)
    return (
        uniforms.far - offset if uniforms.is_orthographic else uniforms.near * uniforms.far / (offset + uniforms.near)
    )


def restore_clip_depth(uniforms: ndotl.Uniforms, clip: Array) -> Array:
    """Recomputes z from w. A shadow caster clamps z to the light's near plane, but runs with the camera's matrices."""
    if uniforms.is_orthographic:
        return clip
    z_row, w = uniforms.projection_matrix[2], clip[..., 3:]
    return vector(clip[..., :2], z_row[3:] - z_row[2:3] * w, w)
