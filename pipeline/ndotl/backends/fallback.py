"""Falls back to NumPy for any render pass or dispatch with a stage that cannot be traced, or very wide rows."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ndotl.assets.material import Material
from ndotl.errors import Notice
from ndotl.ir import Array, TraceError
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.triangle import Hit
from ndotl.render_graph.interfaces import Backend, CompiledRenderPass, DrawList, RenderTarget
from ndotl.shading import vector
lazy from ndotl.backends.numpy.backend import NumpyBackend, execute_render_pass

# Kernels unroll a row's components, so compiling a channel of 256 would take a minute.
_MAX_TARGET_WIDTH = 16
_MAX_COMPUTE_WIDTH = 96  # above that of a shader's varyings


class FallbackBackend:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._warned_reasons: set[str] = set()

    def compile_render_pass(self, draw_list: DrawList, target: RenderTarget, samples: int) -> CompiledRenderPass:
        if any(width > _MAX_TARGET_WIDTH for width, _ in target.outputs):
            return self._compile_numpy_pass(draw_list, target, samples)
        render_pass = self._backend.compile_render_pass(draw_list, target, samples)

        def execute(*arguments: Any) -> Any:
            nonlocal render_pass
            try:
                return render_pass(*arguments)
            except TraceError as error:
                reason = str(error)
            render_pass = self._compile_numpy_pass(draw_list, target, samples)
            outputs = render_pass(*arguments)
            self._warn_once(reason)
            return outputs

        return execute

    def dispatch_compute(
        self, outputs: Sequence[Any], program: Any, count: int, instance_count: int = 1, stride: int = 0
    ) -> None:
        if outputs[-1].shape[-1] > _MAX_COMPUTE_WIDTH:
            return NumpyBackend().dispatch_compute(outputs, program, count, instance_count, stride)
        try:
            return self._backend.dispatch_compute(outputs, program, count, instance_count, stride)
        except TraceError as error:
            reason = str(error)

        NumpyBackend().dispatch_compute(outputs, program, count, instance_count, stride)
        self._warn_once(reason)

    def _compile_numpy_pass(self, draw_list: DrawList, target: RenderTarget, samples: int) -> CompiledRenderPass:
        """If each sample has one visible triangle, the compiled rasterizer still resolves visibility."""
        programs = [
            _TriangleIdProgram(each.passes[:1], each.vertex_format, samples, each) for each in draw_list.programs
        ]
        id_draw_list = replace(draw_list, programs=tuple(programs))
        id_pass = self._backend.compile_render_pass(id_draw_list, _TriangleIdTarget(samples), samples)
        is_resolvable = len(draw_list.visibility_passes) == 1 and not draw_list.visibility_passes[0].layered
        # A custom program's discard may depend on lighting, which this pass lacks.
        is_resolvable &= not any(each.passes[0].has_fragment_program for each in draw_list.programs)

        def execute(camera: CameraUniforms, size: tuple[int, int], lighting: tuple[Any, ...]) -> list[Any]:
            visible = None
            with suppress(TraceError):
                visible = id_pass(camera, size, draw_list.no_lighting)[0] if is_resolvable else None
            return execute_render_pass(draw_list, target, samples, camera, size, lighting, visible)

        return execute

    def _warn_once(self, reason: str) -> None:
        """Called after NumPy has run the stage, so that a faulty stage raises its own error instead."""
        if reason not in self._warned_reasons:
            self._warned_reasons.add(reason)
            message = f"{reason}. It cannot be compiled, so it runs on NumPy, which is slower"
            warnings.warn(message, Notice, stacklevel=2)


@dataclass(frozen=True, eq=False)
class _TriangleIdProgram(FragmentProgram):
    """Writes the triangle's index wherever `source_program` would write."""

    source_program: FragmentProgram

    def shade_fragment(self, hit: Hit, material: Material, lighting: None, state: Sequence[Array]) -> list[Array]:
        return [hit.triangle.index]

    def get_alpha_cutoff(self, material: Material) -> Array | None:
        return self.source_program.get_alpha_cutoff(material)


@dataclass(frozen=True)
class _TriangleIdTarget:
    samples: int

    @property
    def outputs(self) -> list[tuple[int, Any]]:
        return [(self.samples, np.int32)]

    def get_clear_values(self, camera: CameraUniforms, grid: Array) -> list[Array]:
        return [np.full(1, -1, np.int32)]

    def resolve_samples(self, camera: CameraUniforms, grid: Array, samples: Sequence[Sequence[Array]]) -> list[Array]:
        return [vector(*(index for (index,) in samples))]
