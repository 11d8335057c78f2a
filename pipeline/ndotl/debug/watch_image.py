"""Renders a watched value over the whole frame, on the NumPy backend."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ndotl.assets.material import Material
from ndotl.backends.numpy.backend import NumpyBackend, execute_render_pass
from ndotl.debug.capture import FrameCapture
from ndotl.debug.replay import replay_vertex_stage
from ndotl.debug.watches import Watch, collect_watches, remove_coverage_watches
from ndotl.errors import Error, format_suggestion
from ndotl.events import Event, Span, record_span, watch_filter
from ndotl.ir import Array
from ndotl.ir.callables import use_shader_library
from ndotl.output.frame import Frame
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.color_target import ColorTarget
from ndotl.programs.effects import ToneMapProgram
from ndotl.programs.fragment import FragmentProgram
from ndotl.programs.triangle import Hit
from ndotl.render_graph.scene_geometry import SceneGeometry
from ndotl.shading import interpolate

_NO_VALUE = np.zeros(4, np.float32)
_MAGENTA = 1, 0, 1, 1


def render_watch(capture: FrameCapture, name: str) -> Frame:
    """`color` holds the unclamped values, with an alpha of 1 where the watch was reached."""
    capture = replace(capture, scene=replace(capture.scene, output=replace(capture.scene.output, samples=1)))
    query = _WatchQuery(name)
    with watch_filter.set(query.accept_name):
        for values in _render_each_pass(capture, query):
            if values[..., 3].any():
                display = np.where(np.isnan(values).any(axis=-1, keepdims=True), _MAGENTA, np.clip(values, 0, 1))
                return Frame(
                    {"image": (display * 255 + 0.5).astype(np.uint8), "color": values},
                    linear=False,
                    poses=capture.poses,
                )
    raise Error(query.format_error())


@dataclass
class _WatchQuery:
    name: str  # NAME[.SWIZZLE][:LINE][@LIGHT]
    known_names: set[str] = field(default_factory=set)

    def accept_name(self, name: str) -> bool:
        """Whether a watch may match. Recording every variable of a shader over a frame would exhaust memory."""
        if not (may_match := self.name.startswith(name)):
            self.known_names.add(name)
        return may_match

    def find_matches(self, span: Span, lane_count: int) -> list[Watch]:
        """In order of preference: a source file's last statement in its outermost function, for each draw in turn."""
        watches = remove_coverage_watches(collect_watches(span, lane_count))
        matches = [match for watch in watches if watch.active_mask.any() and (match := self._match_watch(watch))]
        draws = [(id(watch.scope.stage), watch.scope.pass_name, watch.scope.light) for watch in matches]

        def rank_match(index: int) -> tuple[int, ...]:
            _, _, _, scope, source = matches[index]
            if source is None:
                return (index,)
            return draws.index(draws[index]), scope.vertex_index is not None, len(source.callers), -index

        return [matches[index] for index in sorted(range(len(matches)), key=rank_match)]

    def _match_watch(self, watch: Watch) -> Watch | None:
        line = f":{watch.source.line}" if watch.source else ""
        light = "" if watch.scope.light is None else f"@{watch.scope.light}"
        self.known_names |= {watch.name, watch.name + line, watch.name + light}
        width = watch.value.shape[1]
        swizzle = f"[{'xyzw'[:width]}]{{1,4}}|[{'rgba'[:width]}]{{1,4}}"
        if not (match := re.fullmatch(rf"{re.escape(watch.name)}(?:\.({swizzle}))?(?:{line})?(?:{light})?", self.name)):
            return None
        components = ["xyzwrgba".index(letter) % 4 for letter in match[1] or ""]
        return watch._replace(value=watch.value[:, components]) if components else watch

    def format_error(self) -> str:
        if self.known_names:
            return f"no pixel has a watch '{self.name}'; {format_suggestion(self.name, self.known_names)}"
        return (
            f"no pixel has a watch '{self.name}', or any other: call ndotl.shading.watch in a stage "
            "that shades this frame, and check that something is drawn and lit"
        )


def _render_each_pass(capture: FrameCapture, query: _WatchQuery) -> Iterator[Any]:
    """Yields the H×W×4 watched values of the colour pass, then of each effect pass, then of tone mapping."""
    color_pass, width, height = capture.color_pass, capture.view.width, capture.view.height
    programs = tuple(
        _WatchProgram(each.passes, each.vertex_format, each.samples, each, query, capture.geometry)
        for each in color_pass.draw_list.programs
    )
    draw_list, target = replace(color_pass.draw_list, programs=programs), _WatchTarget(color_pass.color_target)
    grids = []
    for face_index, each in enumerate(capture.face_passes):
        capture.select_face(face_index)
        with use_shader_library(each.library):
            grids.append(execute_render_pass(draw_list, target, 1, each.camera, each.size, each.lighting))
    transmittance, values = grids[0]
    if capture.lens:
        transmittance = capture.lens.gather_pixels([grid[0] for grid in grids], np.ones(1, np.float32))
        values = capture.lens.gather_pixels([grid[1] for grid in grids], _NO_VALUE)
    yield values
    for captured in capture.effect_passes:
        target_height, target_width = captured.target.shape[:2]
        with use_shader_library(captured.library):
            values = _render_full_screen(captured.program, target_width, target_height, query)
        rows, columns = (
            ((np.arange(count) + 0.5) * target_count / count).astype(int)
            for count, target_count in ((height, target_height), (width, target_width))
        )
        yield values[rows[:, None], columns]
    targets = capture.channels["color"], transmittance, *capture.foregrounds
    tables = tuple(target.reshape(width * height, -1) for target in targets)
    tone_map = ToneMapProgram(capture.image_target, capture.context.output_camera, tables)
    values = _render_full_screen(tone_map, width, height, query)
    yield values if capture.has_effects else np.where(transmittance < 1, values, _NO_VALUE)


def _render_full_screen(program: Callable[[Array, Array], Any], width: int, height: int, query: _WatchQuery) -> Any:
    def record_watches(row: Array, column: Array) -> list[Array]:
        with record_span() as root:
            program(row, column)
        span = [root, *root.find_spans(Event.TONE_MAP)][-1]  # an earlier TONE_MAP span maps black
        return [_select_first(query.find_matches(span, len(row)), np.zeros((len(row), 4), np.float32))]

    values = np.empty((height, width, 4), np.float32)
    NumpyBackend().dispatch_compute([values.reshape(-1, 4)], record_watches, width, height, width)
    return values


@dataclass(frozen=True, eq=False)
class _WatchProgram(FragmentProgram):
    """Runs `source_program`, and stores each fragment's first watched value in an extra component of the state."""

    source_program: FragmentProgram
    query: _WatchQuery
    geometry: SceneGeometry

    def shade_fragment(self, hit: Hit, material: Material, lighting: Any, state: Sequence[Array]) -> list[Array]:
        if not any(any(stages.color_mask) for stages in self.passes):
            return list(state)
        with record_span() as span:
            if self.has_discard(material):
                self.compute_keep_mask(hit, material)
            results = self.source_program.shade_fragment(hit, material, lighting, state[:-1])
        values = state[-1].copy()
        if watches := self.query.find_matches(span, len(values)):
            return [*results, _select_first(watches, values)]
        for members, vertex_spans in replay_vertex_stage(self.geometry, hit.triangle.index[:, 0], hit.camera):
            matches = [self.query.find_matches(vertex_span, len(members)) for vertex_span in vertex_spans]
            if any(matches):
                colors = [_select_first(each, np.zeros((len(members), 4), np.float32)) for each in matches]
                values[members] = interpolate(colors, hit.fragment.weights[members])
        return [*results, values]


@dataclass(frozen=True, eq=False)
class _WatchTarget:
    """Outputs the transmittance and the watched value of a pixel's only sample."""

    color_target: ColorTarget

    @property
    def outputs(self) -> list[tuple[int, Any]]:
        return [(1, np.float32), (4, np.float32)]

    def get_clear_values(self, camera: CameraUniforms, grid: Array) -> list[Array]:
        return [*self.color_target.get_clear_values(camera, grid), _NO_VALUE]

    def resolve_samples(self, camera: CameraUniforms, grid: Array, samples: Sequence[Sequence[Array]]) -> list[Array]:
        return list(samples[0][1:])


def _select_first(watches: list[Watch], default: Any) -> Any:
    """For each lane, the colour of the first active watch, or else `default`."""
    colors = default
    for watch in reversed(watches):
        colors = np.where(*_evaluate_at_pixels(watch, watches, len(default)), colors)
    return colors


def _evaluate_at_pixels(watch: Watch, watches: list[Watch], lane_count: int) -> tuple[Any, Any]:
    """The watch's active mask and colour. Per-vertex values are interpolated as lighting is, with 0 where inactive."""
    scope = watch.scope
    if scope.vertex_index is None or scope.interaction is None:
        return watch.active_mask, _convert_to_color(watch.value, lane_count)
    vertex_colors, active_mask = [np.zeros((lane_count, 4), np.float32)] * 3, np.zeros((lane_count, 1), bool)
    for _, value, mask, other, _ in reversed(watches):
        if other.vertex_index is not None and (other.pass_name, other.light) == (scope.pass_name, scope.light):
            vertex_colors[other.vertex_index] = np.where(
                mask, _convert_to_color(value, lane_count), vertex_colors[other.vertex_index]
            )
            active_mask |= mask
    colors = scope.interaction.interpolate_colors(vertex_colors)
    colors[:, 3] = 1
    return active_mask, colors


def _convert_to_color(value: Any, lane_count: int) -> Any:
    """One component is grey; more are red, green and blue."""
    color = np.zeros((lane_count, 4), np.float32)
    color[:, : 3 if value.shape[1] == 1 else min(value.shape[1], 3)] = value[:, :3]
    color[:, 3] = 1
    return color
