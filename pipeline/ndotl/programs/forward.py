"""The fragment program of the colour pass: each of a group's passes, blended in turn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ndotl.assets.material import Material
from ndotl.ir import Array
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.lights import ONE
from ndotl.programs.pass_shader import LightingInputs, PassShader
from ndotl.programs.surface import SurfaceInteraction
from ndotl.programs.triangle import Hit
lazy from ndotl.programs.glass import GlassShader


@dataclass(frozen=True, eq=False)
class ForwardProgram(FragmentProgram):
    """Its state is premultiplied RGBA, and the background's transmittance."""

    blend_identities: tuple[
        int | None, ...
    ]  # for each pass, the source grey level that is its blend's identity, if any
    receives_shadows: bool = True

    def shade_fragment(
        self, hit: Hit, material: Material, lighting: LightingInputs, state: Sequence[Array]
    ) -> list[Array]:
        color, transmittance = state
        interactions: dict[tuple[int, ...], SurfaceInteraction] = {}
        last_shader, glass_shader = None, None
        for stages, lights, blend_identity in zip(self.passes, lighting.passes, self.blend_identities, strict=True):
            if not any(stages.color_mask):
                continue
            key = id(stages.interpolation), id(stages.surface), id(stages.program)
            interactions[key] = interactions.get(key) or SurfaceInteraction(hit, stages, material, self.vertex_format)
            arguments = interactions[key], stages, lights, lighting, blend_identity
            if material.transmission is None or stages.interpolation.per_vertex:
                shader = PassShader(*arguments)
            else:
                shader = GlassShader(*arguments, samples=self.samples)
                glass_shader = shader if stages.base else glass_shader
            blended = shader.shade(color)
            color = blended if all(stages.color_mask) else np.where(np.array(stages.color_mask), blended, color)
            if any(stages.color_mask[:3]) and not (last_shader and stages.program.per_light):  # it may have no draws
                last_shader = shader
        if last_shader:
            is_opaque = not (last_shader.stages.is_transparent or last_shader.stages.program.per_light)
            transmittance = 0 * ONE if is_opaque else transmittance * (1 - last_shader.alpha)
        return glass_shader.reveal_background(color, transmittance) if glass_shader else [color, transmittance]
