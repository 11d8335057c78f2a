"""Runs the NumPy backend on one pixel, and records its spans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ndotl.assets.material import Material
from ndotl.backends.numpy import visibility
from ndotl.backends.numpy.backend import ScanlineBand
from ndotl.backends.numpy.triangle_setup import ScreenTriangles, set_up_triangles
from ndotl.backends.numpy.visibility import FragmentBatch
from ndotl.debug.capture import CapturedColorPass, CapturedEffectPass, FrameCapture
from ndotl.debug.conversions import REPLAY_LANES
from ndotl.events import Event, Span, record_span
from ndotl.ir import Array
from ndotl.ir.callables import use_shader_library
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.triangle import Hit
from ndotl.raster.coverage import DEPTH_TESTS, TAG_BITS, PixelBox, get_max_sample_offset
from ndotl.raster.depth_stencil import DepthStencilState, apply_depth_stencil
from ndotl.raster.projection import SUBPIXELS, to_clip
from ndotl.render_graph.interfaces import DrawList, ShaderBinding, VisibilityPass
from ndotl.render_graph.scene_geometry import SceneGeometry
from ndotl.stages.values import StageValues

_CULL_MARGIN = 2  # pixels; it exceeds the sum of the sample offset, lens jitter and subpixel snapping


@dataclass(eq=False)
class FragmentInvocation:
    """One triangle, shaded once for some of the pixel's samples."""

    triangle: int
    samples: list[int]
    span: Span  # of the vertex stage, the alpha test and `shading_span`
    shading_span: Span
    vertex_spans: list[Span]
    color: Any


class SkippedTriangle(NamedTuple):
    reason: str
    span: Span | None = None  # of the program that discarded it


class EffectInvocation(NamedTuple):
    """One effect pass, run for one texel of its target."""

    captured: CapturedEffectPass
    texel: tuple[int, int]
    span: Span

    @property
    def color(self) -> Any:
        """As the renderer's own backend wrote it."""
        return self.captured.target[self.texel[::-1]]


@dataclass
class SceneReplay:
    """One pixel of a colour pass."""

    invocations: list[FragmentInvocation]
    skipped: dict[int, SkippedTriangle]  # the other triangles that cover a sample
    samples: list[list[Any]]  # each one's RGBA and transmittance
    background: Any

    @property
    def colors(self) -> Any:
        """(samples, 4)."""
        return np.concatenate([color for color, _ in self.samples])

    @property
    def covered_samples(self) -> list[int]:
        return sorted({sample for invocation in self.invocations for sample in invocation.samples})


@dataclass
class PixelReplay:
    """One pixel of the frame, from the vertex stages to its bytes."""

    position: tuple[int, int]
    scene: SceneReplay
    resolved_color: Any  # the mean of the samples
    effects: list[EffectInvocation]
    encode_span: Span  # of tone mapping and encoding
    packed_bytes: Any

    @property
    def tone_map_spans(self) -> list[Span]:
        """One for each sample, or just one after effects. The span that maps black precedes them."""
        return list(self.encode_span.find_spans(Event.TONE_MAP))[1:]


@np.errstate(all="ignore")
def replay_pixel(capture: FrameCapture, x: int, y: int) -> PixelReplay:
    scene, camera = replay_scene_pixel(capture, x, y), capture.context.output_camera
    grid, samples = np.array([[x + 0.5, y + 0.5]], np.float32), scene.samples
    resolve_target = replace(capture.image_target, channels=("color", "transmittance"))
    resolved_color, transmittance = resolve_target.resolve_samples(camera, grid, samples)
    effects = []
    for captured in capture.effect_passes:
        height, width = captured.target.shape[:2]
        texel = int((x + 0.5) * width / capture.view.width), int((y + 0.5) * height / capture.view.height)
        effects.append(replay_effect_pass(captured, texel))
    if capture.has_effects:
        samples = [[capture.channels["color"][y, x, None], transmittance]]
        samples[0] += (foreground[y, x, None] for foreground in capture.foregrounds)
    with record_span() as encode_span:
        (packed_bytes,) = capture.image_target.resolve_samples(camera, grid, samples)
    return PixelReplay((x, y), scene, resolved_color, effects, encode_span, packed_bytes)


@np.errstate(all="ignore")
def replay_effect_pass(captured: CapturedEffectPass, texel: tuple[int, int]) -> EffectInvocation:
    column, row = (np.full((REPLAY_LANES, 1), coordinate, np.int32) for coordinate in texel)
    with use_shader_library(captured.library), record_span() as span:
        captured.program(row, column)
    return EffectInvocation(captured, texel, span)


def replay_scene_pixel(capture: FrameCapture, x: int, y: int) -> SceneReplay:
    """Replays the colour pass for the frame's pixel (`x`, `y`), through any lens distortion."""
    color_pass, lens = capture.color_pass, capture.lens
    if lens and y * capture.view.width + x in lens.unmapped_pixels:
        background = capture.background[y, x]
        return SceneReplay([], {}, [[background[None], np.ones((1, 1), np.float32)]] * color_pass.samples, background)
    if lens:
        cell = int(lens.cells[y, x])
        capture.select_face(face_index := lens.find_face_index(cell))
        color_pass = capture.color_pass
        y, x = divmod(cell - lens.faces[face_index].first_cell, color_pass.size[0])
    return replay_color_pass(color_pass, capture.geometry, x, y)


@np.errstate(all="ignore")
def replay_color_pass(color_pass: CapturedColorPass, geometry: SceneGeometry, x: int, y: int) -> SceneReplay:
    """(`x`, `y`) is on the grid that `color_pass` rasterizes."""
    draw_list = _cull_to_pixel(color_pass, x, y)
    programs = tuple(_EagerProgram(each.passes, each.vertex_format, each.samples, each) for each in draw_list.programs)
    band = _SinglePixelBand(
        replace(draw_list, programs=programs),
        color_pass.color_target,
        color_pass.samples,
        color_pass.camera,
        color_pass.lighting,
        PixelBox(0, y, x, y),
        geometry,
    )
    background = band.state[0][x].copy()
    for index, visibility_pass in enumerate(draw_list.visibility_passes):
        with use_shader_library(color_pass.library):
            band.draw_pass(visibility_pass, band.set_up_triangles(draw_list, index))
        unculled = band.set_up_triangles(replace(draw_list, is_shadow_pass=True), index)
        for fragments in visibility.rasterize_triangles(unculled, band.box, band.offsets):
            for triangle in fragments.ids.tolist():
                band.skipped.setdefault(triangle, SkippedTriangle("culled"))
    for invocation in band.invocations:
        band.skipped.pop(invocation.triangle, None)
    samples = [[component[[index]] for component in band.state] for index in range(x, len(band.depth), x + 1)]
    return SceneReplay(band.invocations, band.skipped, samples, background)


def replay_vertex_stage(
    geometry: SceneGeometry, triangles: Any, camera: CameraUniforms
) -> Iterator[tuple[Any, list[Span]]]:
    """Yields, for each instance batch, its indices in `triangles` and a span for each of their three vertices."""
    rows, layout = geometry.buffers.triangles[triangles], geometry.layout
    batch_indices = layout.find_batches(rows[:, 0])
    for batch_index in np.unique(batch_indices):
        batch, members, spans = layout.batches[batch_index], np.flatnonzero(batch_indices == batch_index), []
        program = geometry.build_vertex_program(batch, batch.draws)
        program = replace(program, camera=camera)  # a stage may read it for its watches alone
        for vertex in range(3):
            with record_span(Event.VERTEX, vertex) as span:
                program(*np.divmod(rows[members, vertex, None] - batch.first_vertex, len(batch.mesh.positions)))
            spans.append(span)
        yield members, spans


def _cull_to_pixel(color_pass: CapturedColorPass, x: int, y: int) -> DrawList:
    """The draw list without the triangles whose three vertices share an outcode bit against pixel (`x`, `y`)."""
    draw_list, projection = color_pass.draw_list, color_pass.camera.projection
    point = to_clip(projection, draw_list.buffers.vertices[:, :3].T)
    w = np.float32(1) if color_pass.camera.orthographic else point.depth
    outcodes = np.zeros(len(point.x), np.uint8)
    for axis, coordinate in enumerate((x, y)):
        offset = point[axis] - (np.float32((coordinate + 0.5) * SUBPIXELS) - projection.principal_point[axis]) * w
        margin = _CULL_MARGIN * SUBPIXELS * w + 1e-5 * np.abs(point[axis])
        outcodes = outcodes << 2 | (offset > margin).view(np.uint8) << 1 | (offset < -margin).view(np.uint8)
    a, b, c = (outcodes.take(draw_list.buffers.triangles[:, vertex]) for vertex in range(3))
    starts, ends, pass_indices = draw_list.ranges.T
    candidates = np.flatnonzero((a & b & c)[: ends.max(initial=0)] == 0)
    range_indices = np.searchsorted(starts, candidates, side="right") - 1
    is_drawn = (range_indices >= 0) & (candidates < ends[range_indices])
    ranges = np.stack([candidates, candidates + 1, pass_indices[range_indices]], axis=1)[is_drawn]
    return replace(draw_list, ranges=ranges.astype(np.int32))


@dataclass(frozen=True, eq=False)
class _EagerProgram(FragmentProgram):
    """Also evaluates the stages' lazy results, which reports read, while uniforms and derivatives are bound."""

    source_program: FragmentProgram

    def shade_fragment(self, hit: Hit, material: Material, lighting: Any, state: Sequence[Array]) -> list[Array]:
        with record_span() as root:
            results = self.source_program.shade_fragment(hit, material, lighting, state)
        with record_span(event_filter=()):
            for span in root.find_spans(Event.STAGE_CALL):
                for name in dir(span.result) if isinstance(span.result, StageValues) else ():
                    getattr(span.result, name)
        return results


@dataclass
class _SinglePixelBand(ScanlineBand):
    """A row that ends at the replayed pixel, which is the only one rasterized. It shades one fragment at a time."""

    geometry: SceneGeometry
    invocations: list[FragmentInvocation] = field(default_factory=list)
    skipped: dict[int, SkippedTriangle] = field(default_factory=dict)

    def set_up_triangles(self, draw_list: DrawList, pass_index: int) -> list[ScreenTriangles]:
        max_offset = get_max_sample_offset(self.samples, self.camera.jitter is not None)
        pixel_box = self.box._replace(left=self.box.right)
        return set_up_triangles(draw_list, pass_index, self.camera.projection, pixel_box, max_offset)

    def test_fragments(self, fragments: FragmentBatch, visibility_pass: VisibilityPass) -> FragmentBatch:
        without_depth_test = visibility_pass._replace(late_tests=True)
        remaining = set(super().test_fragments(fragments, without_depth_test).ids.tolist())
        for triangle in fragments.ids.tolist():
            self.skipped[triangle] = SkippedTriangle("hidden") if triangle in remaining else self._find_cut(triangle)
        return super().test_fragments(fragments, visibility_pass)

    def _find_cut(self, triangle: int) -> SkippedTriangle:
        """Whether the triangle's program discards it, or else its alpha test or raster stage does."""
        shader = self.draw_list.shaders[self.draw_list.draws[self._get_draw_index(triangle), 0]]
        program, lighting = self.draw_list.programs[shader.program_index], self.lighting[shader.program_index]
        with record_span() as span:
            discard, _ = program.compute_discard_and_depth(
                self._intersect(program, triangle), shader.material, lighting
            )
        is_discarded = discard is not None and discard[0, 0]
        return SkippedTriangle("discarded", span) if is_discarded else SkippedTriangle("cut_out")

    def apply_late_tests(self, layer: FragmentBatch) -> FragmentBatch:
        assert self.draw_list.states is not None
        state = DepthStencilState(*self.draw_list.states[self._get_draw_index(layer.ids)].T)
        stencil_only, indices = state._replace(depth_test=DEPTH_TESTS["always"]), layer.sample_indices
        passes, _, _ = apply_depth_stencil(
            stencil_only, layer.reversed_depth, self.depth[indices], self.stencil[indices]
        )
        self.skipped |= dict.fromkeys(layer.ids[~passes].tolist(), SkippedTriangle("stencil"))
        return super().apply_late_tests(layer)

    def shade_samples(self, ids: Any) -> None:
        indices = np.flatnonzero(ids != visibility.INVALID_TRIANGLE)
        leaders = self.find_leader_samples(ids, indices, self.state)
        self._samples_by_leader = {
            leader: (indices[leaders == leader] // len(self.grid)).tolist() for leader in leaders
        }
        super().shade_samples(ids)

    def run_shader(self, shader: ShaderBinding, ids: Any, sample_indices: Any, samples: Any) -> None:
        program = self.draw_list.programs[shader.program_index]
        if not any(any(stages.color_mask) for stages in program.passes):
            self.skipped |= dict.fromkeys(ids.tolist(), SkippedTriangle("color_mask"))
            return
        for row, (triangle, sample_index) in enumerate(zip(ids.tolist(), sample_indices, strict=True)):
            lanes = [row] * REPLAY_LANES
            with record_span() as span:
                ((_, vertex_spans),) = replay_vertex_stage(self.geometry, [triangle], self.camera)
                if program.has_discard(shader.material):
                    program.compute_keep_mask(self._intersect(program, triangle), shader.material)
                with record_span() as shading_span:
                    super().run_shader(shader, ids[lanes], sample_indices[lanes], samples[lanes])
            covered, color = self._samples_by_leader[sample_index], self.state[0][sample_index].copy()
            self.invocations.append(FragmentInvocation(triangle, covered, span, shading_span, vertex_spans, color))

    def _intersect(self, program: FragmentProgram, triangle: int) -> Hit:
        ids, grid = np.full((REPLAY_LANES, 1), triangle, np.int32), self.grid[[-1] * REPLAY_LANES]
        return program.intersect_triangle(self.camera, self.draw_list.buffers, ids, grid)

    def _get_draw_index(self, triangle: Any) -> Any:
        return self.draw_list.buffers.triangles[triangle, 3] >> TAG_BITS
