"""What a fragment program reads besides its surface: its triangle's vertices, its model matrix, lights and fog."""

from dataclasses import dataclass

import numpy as np

from ndotl.events import Event, EventValue, emit_event, record_value
from ndotl.ir import Array, mark_per_primitive
from ndotl.programs.lights import BLACK, ONE, PLACEHOLDER_LIGHT, compute_shadow, look_up_light, unpack_light
from ndotl.programs.surface import SurfaceInteraction
from ndotl.shading import DIRECTIONAL, interpolate, vector
from ndotl.stages.program_io import DrawInputs
from ndotl.stages.values import Light, SurfacePoint, Transform
lazy from ndotl.programs.pass_shader import PassShader


@dataclass
class UnlitDrawInputs(DrawInputs):
    """For data channels and shadow maps, which have no lights and no fog."""

    interaction: SurfaceInteraction

    def get_model(self) -> Transform:
        return self.interaction.get_model()

    def get_vertices(self) -> tuple[SurfacePoint, ...]:
        return tuple(map(self.interaction.build_vertex_point, range(3)))

    def interpolate(self, values: list[Array], perspective: bool) -> Array:
        weights = self.interaction.weights if perspective else self.interaction.hit.fragment.screen_weights
        return interpolate([mark_per_primitive(value) for value in values], weights)

    def get_light_count(self) -> Array:
        return np.full(1, self.interaction.stages.program.per_light, np.int32)

    def get_light_type(self) -> int | None:
        return DIRECTIONAL if self.interaction.stages.program.per_light else None

    def get_light(self, index: Array, position: Array | None) -> Light:
        record, position = unpack_light(PLACEHOLDER_LIGHT[0]), self.interaction.surface.position
        return look_up_light(record, position, self.interaction.stages, lambda: ONE)

    def get_fog(self) -> tuple[Array, Array]:
        return BLACK, ONE


@dataclass
class LitDrawInputs(UnlitDrawInputs):
    shader: PassShader

    def get_light_count(self) -> Array:
        if self.shader.draw_light is not None:
            return np.ones(1, np.int32)
        return self.shader.lights.pixel.get_ranked_count(self.shader.get_instance_index)

    def get_light_type(self) -> int | None:
        return self.shader.draw_light and self.shader.draw_light.type

    @emit_event(Event.LIGHT_LOOKUP)
    def get_light(self, index: Array, position: Array | None) -> Light:
        shader, surface = self.shader, self.interaction.surface
        if shader.draw_light is None:
            record = shader.lights.pixel.load_ranked_light(index, shader.get_instance_index)
        else:
            record = shader.draw_light.record
        record_value(EventValue.LIGHT_RECORD, record)
        position = surface.position if position is None else vector(position)
        position = np.broadcast_to(position, surface.position.shape)
        shadow = shader.shadow_lookup
        return look_up_light(record, position, shader.stages, lambda: compute_shadow(record, surface, shadow))

    def get_fog(self) -> tuple[Array, Array]:
        return self.shader.stages.fog.color, self.shader.fog_factor
