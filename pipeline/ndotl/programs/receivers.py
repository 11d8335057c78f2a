"""The G-buffer that ambient rays start from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ndotl.assets.material import Material
from ndotl.ir import Array
from ndotl.programs.ambient_visibility import RECORD_WIDTH, build_receiver
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.pass_shader import run_fragment_program
from ndotl.programs.surface import SurfaceInteraction
from ndotl.programs.triangle import Hit
from ndotl.shading import vector

_MIN_BLENDED_ALPHA = 1 / 512


@dataclass(frozen=True, eq=False)
class ReceiverProgram(FragmentProgram):
    is_written: bool  # false for a draw that only writes depth or stencil

    def shade_fragment(self, hit: Hit, material: Material, lighting: None, state: Sequence[Array]) -> list[Array]:
        if not self.is_written:
            return list(state)
        interaction = SurfaceInteraction(hit, self.passes[0], material, self.vertex_format)
        receiver = build_receiver(interaction)
        if self.passes[0].has_program_tests and run_fragment_program(interaction).depth is not None:
            receiver = receiver._replace(footprint=-receiver.footprint)  # its mesh is not the surface that it shows
        return [vector(*receiver[:4]), vector(receiver.normal, receiver.reflectance)]

    def get_alpha_cutoff(self, material: Material) -> Array | None:
        if self.passes[0].is_transparent and not self.passes[0].has_fragment_program:
            return _MIN_BLENDED_ALPHA
        return super().get_alpha_cutoff(material)


@dataclass(frozen=True, eq=False)
class _ReceiverTarget:
    @property
    def outputs(self) -> list[tuple[int, Any]]:
        return [(RECORD_WIDTH, np.dtype(np.float32)), (4, np.dtype(np.float32))]

    def get_clear_values(self, camera: CameraUniforms, grid: Array) -> list[Array]:
        return [np.zeros(width, dtype) for width, dtype in self.outputs]

    def resolve_samples(self, camera: CameraUniforms, grid: Array, samples: Sequence[Sequence[Array]]) -> list[Array]:
        return list(samples[0])


RECEIVER_TARGET = _ReceiverTarget()
