"""Unity's uniforms by name, whoever declares them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ndotl.shading import Array, dot, vector
from ndotl_plugins.shaderlab.runtime import camera
from ndotl_plugins.shaderlab.runtime.camera import IDENTITY, Matrix, multiply_matrices
from ndotl_plugins.shaderlab.runtime.light_variables import LIGHT_VARIABLES
lazy from ndotl_plugins.shaderlab.runtime.context import ShaderContext

type Variables = Mapping[str, Callable[[ShaderContext], Any]]

_FRAME_RATE = 60  # for `unity_DeltaTime`; a frame has a time, but no duration
_TIME_FRACTIONS = vector(1 / 8, 1 / 4, 1 / 2, 1)


def _compute_object_to_world(context: ShaderContext) -> Matrix:
    model = context.model
    return [
        *(vector(row, model.translation[..., index : index + 1]) for index, row in enumerate(model.rows)),
        IDENTITY[3],
    ]


def _compute_world_to_object(context: ShaderContext) -> Matrix:
    """M⁻¹ is the transpose of the normal matrix."""
    model = context.model
    rows = [vector(*(row[..., index : index + 1] for row in model.normal_rows)) for index in range(3)]
    return [*(vector(row, -dot(row, model.translation)) for row in rows), IDENTITY[3]]


def _compute_world_to_camera(context: ShaderContext) -> Matrix:
    """Unlike view space, it looks along +Z."""
    x, y, z, w = camera.get_rows(context.uniforms.view_matrix)
    return [x, y, -z, w]


def _multiply_variables(left: str, right: str) -> Callable[[ShaderContext], Matrix]:
    return lambda context: multiply_matrices(context.get_variable(left), context.get_variable(right))


def _compute_z_buffer_parameters(context: ShaderContext) -> Array:
    far = context.uniforms.far
    slope = far / context.uniforms.near - 1
    return vector(slope, 1, slope / far, 1 / far)


def _compute_orthographic_parameters(context: ShaderContext) -> Array:
    x, y, _, _ = camera.get_rows(context.uniforms.projection_matrix)
    return vector(1 / x[:1], 1 / y[1:2], 0, float(context.uniforms.is_orthographic))


def _compute_screen_parameters(context: ShaderContext) -> Array:
    return vector(context.uniforms.screen_size, 1 + 1 / context.uniforms.screen_size)


def _compute_time_parameters(context: ShaderContext) -> Array:
    time = context.uniforms.time
    return vector(time, np.sin(time), np.cos(time), 0)


CAMERA_VARIABLES: Variables = {
    "unity_MatrixV": lambda context: camera.get_rows(context.uniforms.view_matrix),
    "unity_MatrixInvV": lambda context: camera.compute_inverse_view(context.uniforms),
    "glstate_matrix_projection": lambda context: camera.get_rows(context.uniforms.projection_matrix),
    "unity_MatrixInvP": lambda context: camera.invert_projection(camera.get_rows(context.uniforms.projection_matrix)),
    "unity_MatrixVP": _multiply_variables("glstate_matrix_projection", "unity_MatrixV"),
    "unity_MatrixInvVP": _multiply_variables("unity_MatrixInvV", "unity_MatrixInvP"),
    "unity_CameraProjection": lambda context: camera.compute_opengl_projection(context.uniforms),
    "unity_CameraInvProjection": lambda context: camera.invert_projection(
        camera.compute_opengl_projection(context.uniforms)
    ),
    "unity_WorldToCamera": _compute_world_to_camera,
    "unity_CameraToWorld": lambda context: camera.compute_inverse_view(context.uniforms, z_sign=1),
    "_WorldSpaceCameraPos": lambda context: context.uniforms.camera_position,
    "_ProjectionParams": lambda context: vector(
        1, context.uniforms.near, context.uniforms.far, 1 / context.uniforms.far
    ),
    "_ScreenParams": _compute_screen_parameters,
    "_ScaledScreenParams": _compute_screen_parameters,
    "_ScreenSize": lambda context: vector(context.uniforms.screen_size, 1 / context.uniforms.screen_size),
    "_ZBufferParams": _compute_z_buffer_parameters,
    "unity_OrthoParams": _compute_orthographic_parameters,
}
VARIABLES: Variables = {
    "unity_ObjectToWorld": _compute_object_to_world,
    "unity_WorldToObject": _compute_world_to_object,
    "unity_WorldTransformParams": lambda context: vector(0, 0, 0, context.model.handedness),
    "_Time": lambda context: context.uniforms.time * vector(1 / 20, 1, 2, 3),
    "_SinTime": lambda context: np.sin(context.uniforms.time * _TIME_FRACTIONS),
    "_CosTime": lambda context: np.cos(context.uniforms.time * _TIME_FRACTIONS),
    "_TimeParameters": _compute_time_parameters,
    "unity_DeltaTime": lambda context: vector(1 / _FRAME_RATE, _FRAME_RATE, 1 / _FRAME_RATE, _FRAME_RATE),
    "unity_FogColor": lambda context: vector(
        vector(0, 0, 0) if context.inputs is None else context.inputs.fog_color, 1
    ),
    "unity_FogParams": lambda context: vector(0, 0, 0, 1),  # no fog by any of Unity's formulas; the macros apply it
    **CAMERA_VARIABLES,
    **LIGHT_VARIABLES,
}
