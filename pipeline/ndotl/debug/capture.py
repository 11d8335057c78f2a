"""A rendered frame, with the inputs of its colour passes and effect passes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ndotl.document.models import Document
from ndotl.events import Event, EventValue, record_span
from ndotl.ir.callables import ShaderLibrary, get_shader_library, use_shader_library
from ndotl.output.camera import FramePoses
from ndotl.programs.camera import CameraUniforms
from ndotl.programs.color_target import ColorTarget
from ndotl.programs.effects import EffectProgram
from ndotl.render_graph.distortion import DistortionMap, get_distortion_map
from ndotl.render_graph.effect_nodes import FOREGROUND
from ndotl.render_graph.frame_context import FrameContext
from ndotl.render_graph.frame_graph import FrameGraph
from ndotl.render_graph.interfaces import Backend, CompiledRenderPass, DrawList, RenderTarget
from ndotl.render_graph.scene_geometry import SceneGeometry
from ndotl.scene.scene import Scene
from ndotl.scene.view import View
from ndotl.stages.program_io import EffectPass
from ndotl.stages.registry import Registry
from ndotl.stages.selection import Lamps


class CapturedColorPass(NamedTuple):
    """The arguments and the result of one render pass to a `ColorTarget`."""

    draw_list: DrawList
    color_target: ColorTarget
    samples: int
    camera: CameraUniforms
    size: tuple[int, int]
    lighting: tuple[Any, ...]
    color: Any  # H×W×4, before lens distortion and effects
    library: ShaderLibrary | None  # for rays


class CapturedEffectPass(NamedTuple):
    effect_index: int  # in `pipeline.effects`
    effect_pass: EffectPass
    program: EffectProgram
    target: Any  # H×W×4
    library: ShaderLibrary


class RecordingBackend:
    """Delegates to `backend`, and appends each colour pass to `captured_passes` unless that is None."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.captured_passes: list[CapturedColorPass] | None = None

    def compile_render_pass(self, draw_list: DrawList, target: RenderTarget, samples: int) -> CompiledRenderPass:
        render_pass = self.backend.compile_render_pass(draw_list, target, samples)
        if not isinstance(target, ColorTarget):
            return render_pass

        def execute_and_record(camera: CameraUniforms, size: tuple[int, int], lighting: tuple[Any, ...]) -> list[Any]:
            outputs = render_pass(camera, size, lighting)
            if self.captured_passes is not None:
                color = outputs[target.channels.index("color")]
                self.captured_passes.append(
                    CapturedColorPass(draw_list, target, samples, camera, size, lighting, color, get_shader_library())
                )
            return outputs

        return execute_and_record

    def dispatch_compute(self, outputs: Sequence[Any], rows: Any, count: int, copies: int = 1, stride: int = 0) -> None:
        self.backend.dispatch_compute(outputs, rows, count, copies, stride)


@dataclass(eq=False)
class FrameCapture:
    """Rendered by the renderer's own backend on first use. Valid until the renderer's next frame."""

    document: Document
    scene: Scene
    registry: Registry
    frame_graph: FrameGraph
    recording_backend: RecordingBackend
    extra_channels: tuple[str, ...] = ()  # rendered along with `image` and `color`
    _context: FrameContext | None = field(default=None, init=False)
    _face_index: int = field(default=-1, init=False)

    def render_channels(self, *channels: str) -> dict[str, Any]:
        scene = replace(self.scene, output=replace(self.scene.output, channels=channels))
        arrays = self.frame_graph.render_frame(scene)
        self._context = self.frame_graph.context
        return arrays

    @cached_property
    def _recording(self) -> tuple[dict[str, Any], list[CapturedColorPass]]:
        color_passes = self.recording_backend.captured_passes = list[CapturedColorPass]()
        try:
            return self.render_channels(*dict.fromkeys(("image", "color", *self.extra_channels))), color_passes
        finally:
            self.recording_backend.captured_passes = None

    @property
    def channels(self) -> dict[str, Any]:
        return self._recording[0]

    @property
    def face_passes(self) -> list[CapturedColorPass]:
        """The colour pass of each of the lens's faces, or the only one."""
        passes = self._recording[1]
        stride = len(passes) // (len(self.lens.faces) if self.lens else 1)
        return passes[stride - 1 :: stride]

    @property
    def color_pass(self) -> CapturedColorPass:
        """Of the selected face."""
        return self.face_passes[self._face_index]

    @property
    def opaque_color_pass(self) -> CapturedColorPass:
        """It exists only if a stage reads `opaque_color`."""
        return self._recording[1][::2][self._face_index]

    def select_face(self, index: int) -> None:
        """Makes `color_pass` and the camera-dependent geometry those of one of the lens's faces."""
        if len(self.face_passes) > 1 and index != self._face_index:
            self._face_index = index
            with use_shader_library(self.color_pass.library):
                self.geometry.apply_camera(self.color_pass.camera, self.recording_backend)

    @property
    def has_effects(self) -> bool:
        """Whether any effect pass runs, so that tone mapping is separate from the colour pass."""
        return "image" not in self.color_pass.color_target.channels

    @cached_property
    def foregrounds(self) -> list[Any]:
        """The effects' H×W×4 output for the foreground alone, if tone mapping reads it."""
        if self.has_effects and self.image_target.is_background_distinct():
            return [self.render_channels("color", FOREGROUND)[FOREGROUND]]
        return []

    @cached_property
    def effect_passes(self) -> list[CapturedEffectPass]:
        """Renders the frame again, so that a diagnosis with no findings does not retain every intermediate target."""
        if not self.has_effects:
            return []
        with record_span(event_filter={Event.EFFECT_PASS}) as root:
            self.render_channels("color")
        return [
            CapturedEffectPass(
                span.arguments[0],
                span.arguments[1],
                span.values[EventValue.EFFECT_PROGRAM],
                span.result[0],
                self.frame_graph.ray_scene,
            )
            for span in root.find_spans(Event.EFFECT_PASS)
        ]

    @cached_property
    def background(self) -> Any:
        """H×W×4."""
        return self.compute_background(slice(None), slice(None))

    def compute_background(self, rows: slice, columns: slice) -> Any:
        """`background[rows, columns]`, without evaluating a skybox or the ground at other pixels."""
        target, shape = self.image_target, self.channels["color"].shape
        background = target.background
        if target.skybox is not None or target.ground is not None:
            height, width = shape[:2]
            x, y = np.meshgrid(np.arange(width)[columns], np.arange(height)[rows])
            grid = np.stack([x.ravel(), y.ravel()], axis=-1).astype(np.float32) + np.float32(0.5)
            return target.get_clear_values(self.context.output_camera, grid)[0].reshape(*x.shape, 4)
        pixels = background.reshape(shape) if background.ndim == 2 else np.broadcast_to(background, shape)
        return pixels[rows, columns]

    @cached_property
    def color_before_effects(self) -> Any:
        if not self.has_effects:
            return self.channels["color"]
        if self.lens is None:
            return self.color_pass.color
        colors = [each.color for each in self.face_passes]
        return self.lens.gather_pixels(colors, self.background.reshape(-1, 4)[self.lens.unmapped_pixels])

    @property
    def image_target(self) -> ColorTarget:
        """The target that tone-maps and encodes `image`, on the frame's own pixel grid."""
        target = self.color_pass.color_target
        ground = target.ground
        if self.lens is not None and ground is not None:
            ground = replace(ground, opacities=self.lens.gather_pixels([ground.opacities], 0).reshape(-1, 1))
        return replace(target, channels=("image",), background=self.scene.output.background, ground=ground)

    @property
    def context(self) -> FrameContext:
        if self._context is None:
            _ = self._recording
        assert self._context is not None
        return self._context

    @property
    def geometry(self) -> SceneGeometry:
        return self.context.geometry

    @property
    def view(self) -> View:
        return self.context.view

    @property
    def poses(self) -> FramePoses:
        return FramePoses(self.view, *self.scene.placements)

    @cached_property
    def lens(self) -> DistortionMap | None:
        return get_distortion_map(self.view)

    @cached_property
    def lights(self) -> Lamps:
        return self.scene.illumination(self.view).lamps
