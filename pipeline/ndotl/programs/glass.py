"""Shades a material that has transmission: the `refraction` stage supplies its reflected and transmitted light."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ndotl.assets.sky import Sky
from ndotl.ir import Array, Symbol, trace_conditional
from ndotl.programs.lights import BLACK, ONE, LightRecord
from ndotl.programs.pass_shader import PassShader
from ndotl.programs.ray_paths import GlassPath
from ndotl.programs.secondary_hit import SecondaryHit
from ndotl.programs.transmittance import compute_exit_share, compute_transmitted_share
from ndotl.shading import lerp, saturate, vector
from ndotl.stages.calls import evaluate_stage
from ndotl.stages.kinds import Ambient
from ndotl.stages.ray_path import LIGHT_WIDTH
from ndotl.stages.values import Environment, SurfacePoint

_REFRACTED_VALUES = "normal", "view", "roughness", "ior"  # a stage that changes one gets rays of its own


@dataclass(frozen=True, eq=False)
class SkyLight:
    """The environment's light, with nothing in its way."""

    stage: Ambient
    sky: Sky

    def __call__(self, direction: Array, roughness: Array) -> Array:
        roughness = np.broadcast_to(vector(roughness), (len(direction), 1))
        return evaluate_stage(self.stage, "specular", direction, 3, self.sky, direction, roughness)


@dataclass
class GlassShader(PassShader):
    """Inside a solid, the `refraction` stage alone gives the light, since tint and Fresnel applied at entry."""

    samples: int = 1

    def build_environment(self, point: SurfacePoint, baked_occlusion: Array = 1.0) -> Environment:
        environment = super().build_environment(point, baked_occlusion)
        if "transmission" not in point:
            return environment

        def reflect_light(direction: Array, roughness: Array) -> Array:
            fallback = vector(environment.specular(direction, roughness), 0, 0, 0)
            arguments = point, self._path, np.broadcast_to(direction, point.position.shape), roughness * ONE, fallback

            def call_stage() -> list[Array]:
                return [evaluate_stage(self.stages.refraction, "reflect", point.position, LIGHT_WIDTH, *arguments)]

            return trace_conditional(self._exit_share < 1, call_stage, [fallback])[0][..., :3]

        def transmit_light(surface: SurfacePoint) -> Array:
            is_own = all(_is_same_value(getattr(surface, name), getattr(point, name)) for name in _REFRACTED_VALUES)
            return (self._transmitted if is_own else self._transmit(surface))[..., :3]

        return Environment(
            environment.diffuse, reflect_light, transmit_light, get_visibility=lambda: environment.visibility
        )

    def shade_base(self) -> Array:
        shade_base = super().shade_base
        if self._entry_share is None:
            return shade_base()
        transmitted = self._transmitted[..., :3]
        (color,) = trace_conditional(self._exit_share < 1, lambda: [shade_base()], [BLACK])
        return lerp(color, transmitted, self._exit_share)

    def shade_direct(self, record: LightRecord, mask: Array | None) -> Array:
        is_lit = self._exit_share < 1
        return super().shade_direct(record, is_lit if mask is None else mask & is_lit) * (1 - self._exit_share)

    def reveal_background(self, color: Array, transmittance: Array) -> list[Array]:
        """The sample's state with the background that shows through the glass. Behind glass, its share is RGB."""
        if self._entry_share is None or self.stages.has_fragment_program:
            return [color, transmittance]
        coverage = self.alpha * saturate(self.fog_factor)
        share = self._transmitted[..., 3:] * lerp(self._entry_share, ONE, self._exit_share) * coverage
        if isinstance(self.interaction.hit, SecondaryHit):
            return [color, transmittance + share]
        grey, transparency = np.min(share, axis=-1, keepdims=True), 1 - self._path.background_alpha

        def lower_alpha() -> list[Array]:
            """Alpha has no colour, so the environment lights the tint."""
            ambient = self._path.look_up_environment(-self.interaction.surface.view, 1.0)[..., :3]
            return [color + vector((share - grey) * ambient, -grey) * transparency]

        return [*trace_conditional(transparency > 0, lower_alpha, [color]), transmittance + grey]

    @cached_property
    def _path(self) -> GlassPath:
        return GlassPath(self.interaction, self.samples, SkyLight(self.stages.ambient, self.lighting.sky))

    @cached_property
    def _entry_share(self) -> Array | None:
        surface = self.interaction.surface
        surface = (
            surface if self.lighting.visibility is None else surface.replace(occlusion=1.0)
        )  # as `shade_base` does
        return compute_transmitted_share(self.stages.lighting, surface) if self.stages.base else None

    @cached_property
    def _exit_share(self) -> Array:
        return 0 * ONE if self._entry_share is None else compute_exit_share(self.interaction)

    @cached_property
    def _transmitted(self) -> Array:
        surface, share = self.interaction.surface, self._entry_share
        is_needed = True if share is None else np.any(share > 0, axis=-1, keepdims=True) | (self._exit_share > 0)
        return trace_conditional(is_needed, lambda: [self._transmit(surface)], [self._path.no_light])[0]

    def _transmit(self, surface: SurfacePoint) -> Array:
        return evaluate_stage(self.stages.refraction, "transmit", surface.position, LIGHT_WIDTH, surface, self._path)


def _is_same_value(a: Array, b: Array) -> bool:
    if isinstance(a, Symbol) or isinstance(b, Symbol):
        return getattr(a, "node", None) is getattr(b, "node", None)
    return np.array_equal(a, b, equal_nan=True)
