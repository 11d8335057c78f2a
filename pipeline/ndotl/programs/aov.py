"""Evaluates data channels (arbitrary output variables), which need no lighting."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ndotl.assets.labels import SOURCE_NODE
from ndotl.assets.material import Material
from ndotl.ir import Array, take
from ndotl.programs.ambient_visibility import AmbientVisibility
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.channel_bindings import ChannelBindings
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.pass_shader import run_fragment_program
from ndotl.programs.surface import SurfaceInteraction
from ndotl.programs.triangle import Hit
from ndotl.programs.vertex import get_attribute_key
from ndotl.shading import dot, interpolate, vector
from ndotl.stages.calls import call_stage, validate_stage_result
from ndotl.stages.channels import Channel
from ndotl.stages.values import SurfacePoint

_MIN_CASTER_ALPHA = 1 / 1024  # for a blended surface to be in a shadow map, which marks where rays must be traced


class _Inputs:
    """Implements `ChannelInputs`."""

    def __init__(self, interaction: SurfaceInteraction, bindings: ChannelBindings | None = None) -> None:
        self._bindings = bindings
        self._interaction, self._hit, self.material = interaction, interaction.hit, interaction.material
        self.barycentric = interaction.weights
        self._program_output = run_fragment_program(interaction) if interaction.stages.has_fragment_program else None
        self._depth_output = None if self._program_output is None else self._program_output.depth

    @property
    def geometry(self) -> SurfacePoint:
        return self._interaction.interpolated_point

    @property
    def surface(self) -> SurfacePoint:
        return self._interaction.surface

    @property
    def alpha(self) -> Array:
        return self.surface.alpha if self._program_output is None else self._program_output.color[..., 3:]

    @property
    def depth(self) -> Array:
        return self._hit.camera.to_frame_depth(self.face_depth, self._hit.pixel)

    @property
    def face_depth(self) -> Array:
        """Along the axis of the camera that rasterizes."""
        return self._hit.depth if self._depth_output is None else self._depth_output

    @property
    def reversed_depth(self) -> Array:
        depth = self._hit.plane_depth if self._depth_output is None else self._depth_output
        return -depth if self._hit.camera.orthographic else 1 / depth

    @cached_property
    def position(self) -> Array:
        camera = self._hit.camera
        if self._depth_output is None:
            return self.geometry.position + camera.origin
        offset, direction = camera.generate_ray(self._hit.pixel)
        return (
            camera.projection.eye + (0 if offset is None else offset) + direction * self._depth_output + camera.origin
        )

    @cached_property
    def ambient_occlusion(self) -> Array:
        if self._bindings is None:
            raise AttributeError("`inputs.ambient_occlusion` needs `reads = ('ambient_occlusion',)` in the channel")
        layer = self._bindings.visibility
        return 1.0 if layer is None else AmbientVisibility(layer, self._interaction).ambient_occlusion

    @property
    def object_id(self) -> Array:
        return self._hit.triangle.draw[..., 1:2]

    @property
    def triangle_id(self) -> Array:
        return self._hit.triangle.index + self._hit.triangle.draw[..., 2:3]

    @property
    def instance(self) -> Array:
        return self._hit.triangle.draw[..., :1]

    @property
    def part_id(self) -> Array:
        labels = take(self._get_resource("labels", "labels"), self.instance)
        nodes = self.fetch_attribute(SOURCE_NODE)
        return labels[..., :1] if nodes is None else nodes[0].astype(np.int32)

    @property
    def material_id(self) -> Array:
        return take(self._get_resource("labels", "labels"), self.instance)[..., 1:]

    @cached_property
    def object_position(self) -> Array:
        rows = take(self._get_resource("part_transforms", "object_position"), self.instance)
        point = interpolate(self.fetch_attribute("object_position") or (), self._hit.fragment.weights)
        return vector(
            *(dot(rows[..., start : start + 3], point) + rows[..., start + 3 : start + 4] for start in (0, 4, 8))
        )

    @cached_property
    def pixel_motion(self) -> Array:
        return self._get_resource("motion", "motion").compute_pixel_motion(self._hit)

    @cached_property
    def target_position(self) -> Array:
        motion = self._get_resource("motion", "motion")
        return motion.compute_target_position(self._hit) + motion.target_origin

    def fetch_attribute(self, name: str) -> Sequence[Array] | None:
        vertex_format = self._interaction.vertex_format
        for key in name, get_attribute_key(name):
            if key in vertex_format or key in vertex_format.optional:
                corners: Sequence[Array] = self._hit.triangle.fetch_varying(vertex_format, key)
                return corners
        return None

    def _get_resource(self, field_name: str, name: str) -> Any:
        if (resource := getattr(self._bindings, field_name, None)) is None:
            raise AttributeError(f"this input needs `reads = ('{name}',)` in the channel")
        return resource

    @property
    def camera_axes(self) -> tuple[Array, Array, Array]:
        return self._hit.camera.axes


class OpaqueDepth(Channel):
    """The target `opaque_depth`."""

    def evaluate(self, inputs: Any) -> Array:
        return inputs.face_depth


class ReversedDepth(Channel):
    """A shadow map's texels, which are linear on the screen and greater nearer the light."""

    clear_value = -np.inf

    def evaluate(self, inputs: Any) -> Array:
        return inputs.reversed_depth


@dataclass(frozen=True, eq=False)
class AovProgram(FragmentProgram):
    channels: tuple[Channel, ...]  # empty for a draw that only writes depth or stencil
    # Such a fragment must update the stencil at any alpha, and may not write depth, so this program does its alpha test
    # and records its reversed depth in the state, where it occludes later fragments.
    is_blended_stencil: bool = False
    alpha_threshold: float = 0.5  # the least alpha at which a blended surface counts

    def shade_fragment(
        self, hit: Hit, material: Material, lighting: ChannelBindings | None, state: Sequence[Array]
    ) -> list[Array]:
        if not self.channels:
            return list(state)
        inputs = _Inputs(SurfaceInteraction(hit, self.passes[0], material, self.vertex_format), lighting)
        values = [_evaluate_channel(channel, inputs) for channel in self.channels]
        if len(state) == len(values):  # the target has no blended depth
            return values
        is_visible, blended_depth = inputs.reversed_depth >= state[-1], state[-1]
        if self.is_blended_stencil:
            is_visible, blended_depth = is_visible & (inputs.alpha >= self.alpha_threshold), inputs.reversed_depth
        return [np.where(is_visible, new, old) for new, old in zip([*values, blended_depth], state, strict=True)]

    def get_alpha_cutoff(self, material: Material) -> Array | None:
        if self.channels and self.passes[0].is_transparent and not self.is_blended_stencil:
            return _MIN_CASTER_ALPHA if isinstance(self.channels[0], ReversedDepth) else self.alpha_threshold
        return super().get_alpha_cutoff(material)


def _evaluate_channel(channel: Channel, inputs: _Inputs) -> Array:
    result = call_stage(channel, "evaluate", inputs)
    floats = validate_stage_result(channel, "evaluate", result, inputs.barycentric, channel.width)
    if channel.dtype == np.float32:
        return floats
    integers = result if hasattr(result, "astype") else np.asarray(result)  # float32 rounds ids above 2²⁴
    return np.broadcast_to(integers.astype(np.int32), floats.shape)


@dataclass(frozen=True, eq=False)
class AovTarget:
    """The render target of an AovProgram."""

    channels: tuple[Channel, ...]
    has_blended_depth: bool = False  # the state ends with the reversed depth of the nearest blended stencil fragment

    @property
    def outputs(self) -> list[tuple[int, Any]]:
        return [(channel.width, np.dtype(channel.dtype)) for channel in self.channels]

    def get_clear_values(self, camera: CameraUniforms, grid: Array) -> list[Array]:
        values = [channel.get_clear_texel() for channel in self.channels]
        return [*values, ReversedDepth.get_clear_texel()] if self.has_blended_depth else values

    def resolve_samples(self, camera: CameraUniforms, grid: Array, samples: Sequence[Sequence[Array]]) -> list[Array]:
        return list(samples[0][: len(self.channels)])
