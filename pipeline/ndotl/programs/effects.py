"""Full-screen programs: a post-processing effect, and the tone mapping that follows the last one."""

from dataclasses import dataclass

import numpy as np

from ndotl.assets.render_texture import RenderTexture
from ndotl.ir import Array, Symbol, take
from ndotl.ir.derivatives import run_with_helper_lanes, trace_derivatives
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.color_target import ColorTarget, remove_background
from ndotl.shading import vector
from ndotl.stages.calls import evaluate_stage
from ndotl.stages.kinds import Effect
from ndotl.stages.program_io import EffectInputs, Pixel
from ndotl.stages.uniforms import Uniforms, get_uniforms, use_uniforms


def _get_pixel_centres(row: Array, column: Array) -> Array:
    return vector(column, row).astype(np.float32) + 0.5


@dataclass(frozen=True, eq=False)
class EffectProgram:
    """A compute program whose instances are the target's rows."""

    effect: Effect
    camera: CameraUniforms
    textures: dict[str, RenderTexture]
    size: Array  # of the target

    def __call__(self, row: Array, column: Array) -> list[Array]:
        centres = _get_pixel_centres(row, column)

        def shade_lanes(steps: Array | None) -> list[Array]:
            return [self._shade(centres if steps is None else np.tile(centres, (3, 1)) + steps)]

        with use_uniforms(Uniforms(self.camera.get_frame_parameters)):
            if not isinstance(centres, Symbol):
                return list(run_with_helper_lanes(shade_lanes, len(centres)))
            with trace_derivatives(lambda step: [centres if step is None else centres + step]):
                return shade_lanes(None)

    def _shade(self, position: Array) -> Array:
        uv = position / self.size * vector(1, -1) + vector(0, 1)
        pixel = Pixel(position=position, uv=uv, time=lambda: get_uniforms().time)
        return evaluate_stage(self.effect, "shade_pixel", position, 4, pixel, EffectInputs(self.textures))


@dataclass(frozen=True, eq=False)
class ToneMapProgram:
    """Encodes `image` from resolved targets."""

    target: ColorTarget
    camera: CameraUniforms
    tables: tuple[Array, ...]  # colour, the background's transmittance, and optionally the processed foreground

    def __call__(self, row: Array, column: Array) -> list[Array]:
        centres = _get_pixel_centres(row, column)
        index = self.camera.get_pixel_index(centres)
        return self.target.resolve_samples(self.camera, centres, [[take(table, index) for table in self.tables]])


class ForegroundProgram(ToneMapProgram):
    """Subtracts the background's contribution from a resolved colour target."""

    def __call__(self, row: Array, column: Array) -> list[Array]:
        centres = _get_pixel_centres(row, column)
        color, transmittance = (take(table, self.camera.get_pixel_index(centres)) for table in self.tables)
        background = self.target.get_background(self.camera, centres)
        return [vector(remove_background(color[..., :3], transmittance, background), color[..., 3:])]
