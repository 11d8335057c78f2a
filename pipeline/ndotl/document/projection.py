"""Decomposes an OpenGL projection matrix into a frustum."""

from typing import NamedTuple

from ndotl.document.values import FieldError, Row

_TOLERANCE = 1e-6  # for entries that must be 0


class Frustum(NamedTuple):
    """In normalized device coordinates, x = (scale_x·X + shear·Y) / depth + offset_x, and y likewise without shear."""

    orthographic: bool  # there is no division by depth
    scale_x: float
    scale_y: float
    shear: float
    offset_x: float
    offset_y: float
    near: float
    far: float | None  # None if it is infinite


def decompose_projection(matrix: tuple[Row, Row, Row, Row]) -> Frustum:
    """Raises a FieldError for a matrix that no camera looking along −Z has."""
    x_row, y_row, z_row, w_row = matrix
    orthographic = w_row == (0, 0, 0, 1)
    if not orthographic and w_row != (0, 0, -1, 0):
        raise FieldError(
            "the last row must be [0, 0, -1, 0], or [0, 0, 0, 1] if orthographic; "
            "if the last column holds that, transpose the matrix",
            "projection",
        )
    offset_column, unused_column = (3, 2) if orthographic else (2, 3)
    if max(abs(z_row[0]), abs(z_row[1])) > _TOLERANCE:
        raise FieldError("the third row must start with 0, 0: an oblique near plane is not supported", "projection")
    zeros = y_row[0], x_row[unused_column], y_row[unused_column]
    if max(map(abs, zeros)) > _TOLERANCE or not x_row[0] or not y_row[1]:
        raise FieldError("expected a projection without a view transform; give the pose as `matrix`", "projection")
    slope, intercept = z_row[2:]
    far: float | None
    if orthographic:
        near, far = ((intercept + 1) / slope, (intercept - 1) / slope) if slope else (0.0, 0.0)
        is_valid = near < far
    else:
        is_valid = slope <= -1 and intercept < 0
        near, far = intercept / (slope - 1) if is_valid else 0.0, intercept / (slope + 1) if slope < -1 else None
    if not is_valid:
        raise FieldError("the third row must map the near plane to z = -1 and the far plane to z = 1", "projection")
    sign = 1 if orthographic else -1
    offsets = sign * x_row[offset_column], sign * y_row[offset_column]
    return Frustum(orthographic, x_row[0], y_row[1], x_row[1], *offsets, near, far)
