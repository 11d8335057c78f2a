"""The interface through which a backend tests and shades a triangle's fragments."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ndotl.assets.material import Material
from ndotl.assets.render_texture import RenderTexture
from ndotl.ir import Array, Symbol
from ndotl.ir.derivatives import run_with_helper_lanes, trace_derivatives
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.cutouts import passes_cutout_test
from ndotl.programs.pass_shader import LightingInputs, PassShader, run_fragment_program
from ndotl.programs.surface import SurfaceInteraction
from ndotl.programs.triangle import GeometryBuffers, Hit, Triangle, VertexFormat
from ndotl.raster.coverage import SAMPLE_OFFSETS
from ndotl.raster.depth_stencil import reverse_depth
from ndotl.raster.projection import SUBPIXELS
from ndotl.scene.scene import ShaderPass
from ndotl.stages.calls import evaluate_stage, overrides_method
from ndotl.stages.kinds import Raster
from ndotl.stages.uniforms import Uniforms, use_uniforms

# Bound where there is no opaque scene: in data channels, shadow maps and the alpha test.
_EMPTY_TEXTURES = {
    name: RenderTexture.from_array(np.zeros((1, 1, width), np.float32), filtered=False)
    for name, width in (("opaque_color", 4), ("opaque_depth", 1))
}


@dataclass(frozen=True, eq=False)
class FragmentProgram(ABC):
    passes: tuple[ShaderPass, ...]  # all over the same triangles
    vertex_format: VertexFormat
    samples: int
    # The index of its `VisibilityLayer`; None if it receives no shadows.
    visibility_layer: int | None = field(default=None, kw_only=True)

    @abstractmethod
    def shade_fragment(self, hit: Hit, material: Material, lighting: Any, state: Sequence[Array]) -> list[Array]:
        """A sample's state once this fragment has been drawn on it."""

    @property
    def reads(self) -> frozenset[str]:
        return frozenset(name for stages in self.passes for name in stages.reads)

    def shade(self, hit: Hit, material: Material, lighting: Any, state: Sequence[Array]) -> Sequence[Array]:
        """`shade_fragment`, with the uniforms and derivatives that stages may use."""
        return self._invoke(
            lambda hit, *state: self.shade_fragment(hit, material, lighting, state), hit, material, lighting, *state
        )

    def get_alpha_cutoff(self, material: Material) -> Array | None:
        """The alpha below which a fragment is discarded. A custom program does its own alpha test."""
        return material.alpha_cutoff if material.alpha == "mask" and not self.passes[0].has_fragment_program else None

    def has_discard(self, material: Material) -> bool:
        """Whether `compute_keep_mask` ever rejects a fragment."""
        return self.get_alpha_cutoff(material) is not None or overrides_method(self.passes[0].raster, Raster, "keep")

    def compute_keep_mask(self, hit: Hit, material: Material) -> Array:
        """The raster stage's test and the alpha test, which run for each sample."""
        stages, cutoff = self.passes[0], self.get_alpha_cutoff(material)

        def compute_mask(hit: Hit) -> list[Array]:
            mask = evaluate_stage(stages.raster, "keep", hit.pixel, 1, hit.fragment) != 0
            if cutoff is None:
                return [mask]
            interaction = SurfaceInteraction(hit, stages, material, self.vertex_format)
            if material.texture is not None and material.texture.texture.is_cutout:
                return [mask & passes_cutout_test(interaction, cutoff)]
            color = run_fragment_program(interaction).color if stages.has_fragment_program else None
            return [mask & ((interaction.surface.alpha if color is None else color[..., 3:]) >= cutoff)]

        return self._invoke(compute_mask, hit, material, None)[0]

    def compute_discard_and_depth(self, hit: Hit, material: Material, lighting: Any) -> Sequence[Array | None]:
        """A custom program's discard mask and reversed depth, or None for either. As on a GPU, it runs per pixel."""
        stages = self.passes[0]

        def run_program(hit: Hit) -> list[Array | None]:
            interaction = SurfaceInteraction(hit, stages, material, self.vertex_format)
            if not isinstance(lighting, LightingInputs):
                _, discard, depth = run_fragment_program(interaction)
            else:
                shader = PassShader(interaction, stages, lighting.passes[0], lighting, None)
                discard, depth = shader.compute_discard_and_depth()
            return [discard, None if depth is None else reverse_depth(hit.camera.projection, depth)]

        return self._invoke(run_program, hit, material, lighting) if stages.has_program_tests else (None, None)

    def _invoke(
        self, function: Callable[..., Sequence[Any]], hit: Hit, material: Material, lighting: Any, *lanes: Array
    ) -> Sequence[Any]:
        """Calls `function(hit, *lanes)`, where each of `lanes` has a row for each fragment."""

        def get_interpolants(step: Array | None) -> list[Array]:
            shifted = hit if step is None else hit.shift(step)
            return [shifted.pixel, shifted.barycentrics]

        def run_lanes(steps: Array | None) -> Sequence[Any]:
            if steps is None:
                return function(hit, *lanes)
            return function(hit.tile(3).shift(steps), *(np.tile(part, (3, 1)) for part in lanes))

        textures = (lighting and lighting.textures) or {name: _EMPTY_TEXTURES[name] for name in self.reads}
        with use_uniforms(Uniforms(hit.camera.get_frame_parameters, material.properties, textures)):
            if not isinstance(hit.pixel, Symbol):
                return run_with_helper_lanes(run_lanes, len(hit.pixel))
            with trace_derivatives(get_interpolants):
                return run_lanes(None)

    def intersect_triangle(
        self,
        camera: CameraUniforms,
        buffers: GeometryBuffers,
        triangle: Array,
        grid: Array,
        sample: Array | None = None,
    ) -> Hit:
        """At the position `grid`. If that may be uncovered, `sample` is the index of a covered sample."""
        centroid_offset = None
        if sample is not None and self.samples > 1:
            offsets = np.array(SAMPLE_OFFSETS[self.samples], np.float32) / SUBPIXELS
            centroid_offset = np.select([sample == index for index in range(1, self.samples)], offsets[1:], offsets[0])
        return Hit(Triangle(buffers, triangle), camera, camera.get_sample_position(grid), centroid_offset)
