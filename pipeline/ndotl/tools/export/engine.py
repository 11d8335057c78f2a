"""The model matrix, camera, time and sky as stages see them, in terms of functions that each target defines."""

from collections.abc import Iterable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from ndotl.ir import Array, Symbol, create_input
from ndotl.shading import vector
from ndotl.stages.uniforms import Uniforms
from ndotl.stages.values import Transform
from ndotl.tools.export.uniforms import trace_external_call

ENGINE_SKY = SimpleNamespace(
    color=create_input("sky_color", (3,)),
    diffuse=lambda normal: trace_external_call("sky_diffuse", 3, (normal, 3)),
    reflection=lambda direction, roughness: trace_external_call("sky_reflection", 3, (direction, 3), (roughness, 1)),
)
_CAMERA_INPUTS = {
    "time": ("scene_time", 1), "screen_size": ("screen_size", 2), "eye": ("camera_position", 3),
    "right": ("camera_right", 3), "up": ("camera_up", 3), "forward": ("camera_forward", 3),
    "near": ("camera_near", 1), "far": ("camera_far", 1),
}  # fmt: skip
# The `FrameParameters` other than those of the projection, which `view_to_clip` replaces.
ENGINE_CAMERA: Any = SimpleNamespace({key: create_input(name, (size,)) for key, (name, size) in _CAMERA_INPUTS.items()})


class EngineTransform(Transform):
    @classmethod
    def create(cls, get_size: Any) -> Transform:
        return cls(
            rows=partial(_extract_rows, "model_direction", 3),
            normal_rows=partial(_extract_rows, "model_normal", 3),
            translation=trace_external_call("model_point", 3, (0, 3)),
            size=get_size,
            handedness=trace_external_call("model_handedness", 1),
        )

    def point(self, position: Array) -> Array:
        return trace_external_call("model_point", 3, (position, 3))

    def direction(self, vector: Array) -> Array:
        return trace_external_call("model_direction", 3, (vector, 3))

    def normal(self, normal: Array) -> Array:
        return trace_external_call("model_normal", 3, (normal, 3))


class EngineUniforms(Uniforms):
    def __init__(self, properties: Mapping[str, Any], targets: Iterable[str]) -> None:
        size, samplers = ENGINE_CAMERA.screen_size, {"opaque_color": _sample_color, "opaque_depth": _sample_depth}

        def load_texel(name: str, position: Array) -> Array:
            return samplers[name](self.to_screen_uv(np.floor(position) + 0.5))

        textures: Any = {
            name: SimpleNamespace(size=size, texel_size=1 / size, sample=samplers[name], load=partial(load_texel, name))
            for name in targets
        }
        super().__init__(lambda: ENGINE_CAMERA, properties, textures)

    def to_clip(self, position: Array) -> Array:
        return trace_external_call("world_to_clip", 4, (position, 3))

    @property
    def _projection_rows(self) -> list[Array]:
        return list(_extract_rows("view_to_clip", 4))


def unproject_clip_position(clip: Array) -> Array:
    """The world-space point with the pixel and depth of `clip`."""
    x_row, y_row, _, w_row = _extract_rows("view_to_clip", 4)
    ndc = clip[..., :3] / clip[..., 3:]
    z = _compute_view_z(ndc[..., 2:])
    w = w_row[2] * z + w_row[3]
    y = (ndc[..., 1:2] * w - y_row[2] * z - y_row[3]) / y_row[1]
    x = (ndc[..., :1] * w - x_row[1] * y - x_row[2] * z - x_row[3]) / x_row[0]
    return ENGINE_CAMERA.eye + ENGINE_CAMERA.right * x + ENGINE_CAMERA.up * y - ENGINE_CAMERA.forward * z


def compute_reversed_depth(distance: Array) -> Array:
    """A distance along the view axis as clip-space z / w: 1 at the near plane and 0 at the far one."""
    clip = trace_external_call("view_to_clip", 4, (vector(0, 0, -distance, 1), 4))
    return np.clip(clip[..., 2:3] / np.maximum(clip[..., 3:], 1e-30), 0, 1)


def _compute_view_z(reversed_depth: Array) -> Array:
    _, _, z_row, w_row = _extract_rows("view_to_clip", 4)
    return (z_row[3] - reversed_depth * w_row[3]) / (reversed_depth * w_row[2] - z_row[2])


def _sample_color(uv: Array) -> Array:
    return trace_external_call("sample_opaque_color", 4, (uv, 2))


def _sample_depth(uv: Array) -> Array:
    reversed_depth = trace_external_call("sample_reversed_depth", 1, (uv, 2))
    return np.where(reversed_depth > 0, -_compute_view_z(reversed_depth), 0)


def _extract_rows(linear_function: str, size: int) -> tuple[Array, ...]:
    calls = (trace_external_call(linear_function, size, (axis, size)) for axis in np.eye(size, dtype=np.float32))
    return tuple(np.stack([Symbol(call.node, (size,)) for call in calls], axis=1))
