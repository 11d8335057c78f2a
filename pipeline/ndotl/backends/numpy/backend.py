"""The reference backend: renders a frame in NumPy, one band of scanlines at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ndotl.backends.numpy import visibility
from ndotl.backends.numpy.triangle_setup import ScreenTriangles, set_up_triangles
from ndotl.backends.numpy.visibility import INVALID_TRIANGLE, FragmentBatch
from ndotl.programs.camera import CameraUniforms
from ndotl.raster.coverage import (
    SAMPLE_OFFSETS,
    TAG_BITS,
    DepthPlane,
    PixelBox,
    get_max_sample_offset,
    passes_depth_test,
)
from ndotl.raster.depth_stencil import (
    DepthStencilState,
    apply_depth_stencil,
    compute_sort_key,
    offset_depth,
    offset_layer,
)
from ndotl.raster.projection import SUBPIXELS
from ndotl.render_graph.interfaces import CompiledRenderPass, DrawList, RenderTarget, ShaderBinding, VisibilityPass

_BAND_PIXELS = 1 << 15


class NumpyBackend:
    def compile_render_pass(self, draw_list: DrawList, target: RenderTarget, samples: int) -> CompiledRenderPass:
        return partial(execute_render_pass, draw_list, target, samples)

    def dispatch_compute(
        self, outputs: Sequence[Any], program: Any, count: int, instance_count: int = 1, stride: int = 0
    ) -> None:
        for start in range(0, count * instance_count, _BAND_PIXELS):
            items = np.arange(start, min(start + _BAND_PIXELS, count * instance_count), dtype=np.int32)
            instance, index = np.divmod(items, count)
            with np.errstate(all="ignore"):
                for output, values in zip(outputs, program(instance[:, None], index[:, None]), strict=True):
                    output[instance * stride + index] = values


@np.errstate(all="ignore")
def execute_render_pass(
    draw_list: DrawList,
    target: RenderTarget,
    samples: int,
    camera: CameraUniforms,
    size: tuple[int, int],
    lighting: tuple[Any, ...],
    visible: Any = None,
) -> list[Any]:
    """`visible` is the H×W×samples visibility buffer, if that is already resolved."""
    width, height = size
    outputs = [np.empty((height, width, components), dtype) for components, dtype in target.outputs]
    viewport = PixelBox(0, 0, width - 1, height - 1)
    margin = get_max_sample_offset(samples, camera.jitter is not None)
    visibility_passes = draw_list.visibility_passes if visible is None else ()
    set_up = partial(set_up_triangles, draw_list, projection=camera.projection, viewport=viewport, margin=margin)
    triangles = [set_up(index) for index in range(len(visibility_passes))]
    rows = max(_BAND_PIXELS // width, 1)
    for top in range(0, height, rows):
        box = PixelBox(0, top, width - 1, min(top + rows, height) - 1)
        band = ScanlineBand(draw_list, target, samples, camera, lighting, box)
        for visibility_pass, batches in zip(visibility_passes, triangles, strict=True):
            band.draw_pass(visibility_pass, batches)
        if visible is not None:
            band.shade_samples(visible[top : top + rows].reshape(-1, samples).T.ravel())
        for output, values in zip(outputs, band.resolve_samples(), strict=True):
            output[top : top + rows].reshape(len(band.grid), -1)[:] = values
    return outputs


@dataclass
class ScanlineBand:
    """Consecutive rows of the image. A sample's index is sample · pixel count + pixel."""

    draw_list: DrawList
    target: RenderTarget
    samples: int
    camera: CameraUniforms
    lighting: tuple[Any, ...]
    box: PixelBox

    def __post_init__(self) -> None:
        rows, columns = np.mgrid[self.box.top : self.box.bottom + 1, : self.box.right + 1].reshape(2, -1)
        self.grid = np.stack([columns, rows], axis=-1).astype(np.float32) + np.float32(0.5)
        jitter = np.rint((self.camera.get_sample_position(self.grid) - self.grid) * SUBPIXELS).astype(np.int64)
        self.offsets = np.array(SAMPLE_OFFSETS[self.samples])[:, None] + jitter
        self.depth = np.full(self.samples * len(self.grid), -np.inf, np.float32)
        self.stencil = np.zeros(self.depth.shape, np.int32)
        clear_values = self.target.get_clear_values(self.camera, self.grid)
        planes = (np.broadcast_to(part, (len(self.grid), part.shape[-1])) for part in clear_values)
        self.state = [np.tile(plane, (self.samples, 1)) for plane in planes]

    def draw_pass(self, visibility_pass: VisibilityPass, batches: list[ScreenTriangles]) -> None:
        rasterized = visibility.rasterize_triangles(batches, self.box, self.offsets)
        fragments = (self.test_fragments(batch, visibility_pass) for batch in rasterized)
        if not visibility_pass.layered:
            return self.shade_samples(visibility.resolve_nearest(fragments, self.depth, visibility_pass))
        for layer in visibility.iterate_layers(fragments, partial(self._get_sort_key, visibility_pass)):
            passed = self.apply_late_tests(layer) if visibility_pass.late_tests else layer
            ids = np.full(self.depth.shape, INVALID_TRIANGLE, np.int32)
            ids[passed.sample_indices] = passed.ids
            self.shade_samples(ids)

    def _get_sort_key(self, visibility_pass: VisibilityPass, fragments: FragmentBatch) -> Any:
        if not visibility_pass.sort_by_depth:
            return np.zeros_like(fragments.ids)
        sort_points = self.draw_list.buffers.sort_points[self._get_draws(fragments.ids)].T
        return compute_sort_key(self.camera.projection, sort_points, fragments.reversed_depth)

    def apply_late_tests(self, layer: FragmentBatch) -> FragmentBatch:
        """The fragments of one layer that pass their depth and stencil tests. Updates both buffers."""
        assert self.draw_list.states is not None
        state, samples = DepthStencilState(*self.draw_list.states[self._get_draws(layer.ids)].T), layer.sample_indices
        passes, self.depth[samples], self.stencil[samples] = apply_depth_stencil(
            state, layer.reversed_depth, self.depth[samples], self.stencil[samples]
        )
        return layer.select_rows(passes)

    def test_fragments(self, fragments: FragmentBatch, visibility_pass: VisibilityPass) -> FragmentBatch:
        """Those that are not discarded and pass any early depth test, with their final depths."""
        if self.draw_list.has_depth_layers:
            buffers, plane = self.draw_list.buffers, DepthPlane(0, fragments.depth_ddx, fragments.depth_ddy)
            tags, depths = buffers.triangles[fragments.ids, 3], fragments.reversed_depth
            layered = offset_layer(self.camera.projection, depths, plane, tags, np.float32(buffers.layer_spacing))
            fragments = fragments._replace(reversed_depth=np.fmax(layered, depths))
        keep, depths = np.ones(len(fragments.ids), bool), fragments.reversed_depth.copy()
        for shader, members in self._group_by_shader(fragments.ids):
            program, batch = self.draw_list.programs[shader.program_index], fragments.select_rows(members)
            sample, pixel = np.divmod(batch.sample_indices, len(self.grid))
            intersect = partial(program.intersect_triangle, self.camera, self.draw_list.buffers, batch.ids[:, None])
            if any(shader.depth_offset):
                plane = DepthPlane(0, batch.depth_ddx, batch.depth_ddy)
                depths[members] = offset_depth(batch.reversed_depth, plane, *np.float32(shader.depth_offset))
            if program.passes[0].has_fragment_program:
                hit, lighting = intersect(self.grid[pixel]), self.lighting[shader.program_index]
                discard, depth = program.compute_discard_and_depth(hit, shader.material, lighting)
                keep[members] = True if discard is None else ~discard[:, 0]
                depths[members] = depths[members] if depth is None else depth[:, 0]
            if visibility_pass.layered and not visibility_pass.late_tests:
                keep[members] &= passes_depth_test(shader.test, depths[members], self.depth[batch.sample_indices])
            if program.has_discard(shader.material):
                grid = self.grid[pixel] + np.array(SAMPLE_OFFSETS[self.samples], np.float32)[sample] / SUBPIXELS
                keep[members] &= program.compute_keep_mask(intersect(grid), shader.material)[:, 0]
        return fragments._replace(reversed_depth=depths).select_rows(keep)

    def shade_samples(self, ids: Any) -> None:
        """Shades a triangle once for all of a pixel's samples that it covers and that have the same state."""
        indices = np.flatnonzero(ids != INVALID_TRIANGLE)
        leaders = self.find_leader_samples(ids, indices, self.state)
        shaded = indices[leaders == indices]
        samples = self.find_leader_samples(ids, shaded, ()) // len(self.grid)
        for shader, members in self._group_by_shader(ids[shaded]):
            self.run_shader(shader, ids[shaded[members]], shaded[members], samples[members])
        for part in self.state if self.samples > 1 else ():
            part[indices] = part[leaders]

    def find_leader_samples(self, ids: Any, indices: Any, state: Sequence[Any]) -> Any:
        """For each of these samples, the first of its pixel that has the same triangle and state."""
        leaders = indices.copy()
        for earlier in range(1, self.samples):
            others = np.maximum(indices - earlier * len(self.grid), indices % len(self.grid))
            is_same = ids[others] == ids[indices]
            for part in state:
                is_same &= (part[others] == part[indices]).all(axis=1)
            leaders[is_same] = others[is_same]
        return leaders

    def run_shader(self, shader: ShaderBinding, ids: Any, indices: Any, samples: Any) -> None:
        """`samples` is each pixel's first sample that the triangle covers, whatever its state."""
        program, old_state = self.draw_list.programs[shader.program_index], [part[indices] for part in self.state]
        grid = self.grid[indices % len(self.grid)]
        hit = program.intersect_triangle(self.camera, self.draw_list.buffers, ids[:, None], grid, samples[:, None])
        results = program.shade(hit, shader.material, self.lighting[shader.program_index], old_state)
        for part, result in zip(self.state, results, strict=True):
            part[indices] = result

    def resolve_samples(self) -> list[Any]:
        samples = list(zip(*(np.split(part, self.samples) for part in self.state), strict=True))
        return self.target.resolve_samples(self.camera, self.grid, samples)

    def _get_draws(self, ids: Any) -> Any:
        return self.draw_list.buffers.triangles[ids, 3] >> TAG_BITS

    def _group_by_shader(self, ids: Any) -> Iterator[tuple[ShaderBinding, Any]]:
        shaders = self.draw_list.draws[self._get_draws(ids), 0]
        order = np.argsort(shaders, kind="stable")
        for members in np.split(order, np.flatnonzero(np.diff(shaders[order])) + 1):
            if len(members):
                yield self.draw_list.shaders[shaders[members[0]]], members
