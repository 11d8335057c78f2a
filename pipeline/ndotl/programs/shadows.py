"""A light's visibility from a point: from its depth map where that is accurate, and otherwise from rays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.ir import Array, take, trace_conditional
from ndotl.programs.lights import ONE, LightRecord
from ndotl.programs.shadow_atlas import ShadowAtlas
from ndotl.programs.shadow_origin import ShadowOrigin, find_shadow_origin
from ndotl.programs.shadow_rays import compute_pixel_size, trace_area_light, trace_punctual_light
from ndotl.programs.surface import SurfaceInteraction
from ndotl.shading import lerp, saturate, vector
from ndotl.stages.calls import evaluate_stage
from ndotl.stages.kinds import Shadow, TracedShadow
from ndotl.stages.values import ShadowTexels, SurfacePoint

_BLEND_RANGE = 0.5  # rays fade in while a texel grows by this fraction past `max_texel_pixels`


@dataclass(frozen=True, eq=False)
class Shadows:
    """Which fields are None or False is compiled in, so a frame has code only for the methods that it needs."""

    atlas: ShadowAtlas | None  # None if every light is traced
    radii: Any = None  # (L, 1) `Lamps.radius`, if a light has one; such a light is traced
    has_punctual_lights: bool = True  # whether a light that casts shadows has no radius
    has_translucent_casters: bool = False  # a map's shadows are then traced, for their transmittance
    has_tinted_casters: bool = False  # traced visibility is then RGB
    has_seams: bool = False  # the edges of a map's shadows are then traced, since filtering leaks through thin walls
    max_texel_pixels: Array | None = None  # (1,) where a texel covers more pixels, rays replace the map

    def compute_visibility(
        self, interaction: SurfaceInteraction, stage: Shadow, light: LightRecord, point: SurfacePoint
    ) -> Array:
        origin = find_shadow_origin(interaction, light, point)
        if self.radii is None:
            return self._compute_punctual_visibility(interaction, stage, light, point, origin)
        radius = take(self.radii, light.scene_index.astype(np.int32))

        def trace_area() -> list[Array]:
            return [self._filter_traced(stage, trace_area_light(interaction, stage, light, radius, point, origin))]

        def compute_punctual() -> list[Array]:
            return [self._compute_punctual_visibility(interaction, stage, light, point, origin)]

        if not self.has_punctual_lights:
            return trace_area()[0]
        return trace_conditional(radius > 0, trace_area, trace_conditional(radius == 0, compute_punctual, [ONE]))[0]

    def _compute_punctual_visibility(
        self,
        interaction: SurfaceInteraction,
        stage: Shadow,
        light: LightRecord,
        point: SurfacePoint,
        origin: ShadowOrigin,
    ) -> Array:
        def trace_rays() -> Array:
            return self._filter_traced(stage, trace_punctual_light(interaction, stage, light, point, origin))

        if self.atlas is None or isinstance(stage, TracedShadow):
            return trace_rays()
        lookup = self.atlas.select_map(light, origin)
        visibility = lookup.compute_visibility(stage)
        if not (self.has_translucent_casters or self.has_seams or self.max_texel_pixels is not None):
            return visibility
        ray_weight = 0 * ONE
        if self.max_texel_pixels is not None:
            max_size = self.max_texel_pixels * compute_pixel_size(interaction, point)
            ray_weight = saturate((lookup.resolvable_size / max_size - 1) / _BLEND_RANGE)
        if self.has_translucent_casters or self.has_seams:
            count = lookup.count_occluders()
            is_uncertain = count > 0
            if not self.has_translucent_casters:
                is_uncertain = is_uncertain & ((count < 16) | (visibility > 0))
            ray_weight = np.where(is_uncertain, ONE, ray_weight)

        def blend_rays() -> list[Array]:
            return [lerp(trace_rays(), visibility, 1 - ray_weight)]

        return trace_conditional(ray_weight > 0, blend_rays, [visibility])[0]

    def _filter_traced(self, stage: Shadow, rgb: Array) -> Array:
        channels = np.split(rgb, 3, axis=-1)
        return vector(
            *(_filter_constant(stage, each) for each in (channels if self.has_tinted_casters else channels[1:2]))
        )


def _filter_constant(stage: Shadow, visibility: Array) -> Array:
    """Passes a traced `visibility` through the stage's filter, which may also remap it."""
    texels = ShadowTexels(np.zeros((len(visibility), 2), np.float32), lambda x, y: visibility)
    return evaluate_stage(stage, "visibility", visibility, 1, texels)
