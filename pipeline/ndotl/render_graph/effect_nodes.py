"""Turns `pipeline.effects` into nodes of the render graph."""

from collections.abc import Container, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ndotl.assets.render_texture import RenderTexture
from ndotl.events import Event, EventValue, emit_event, record_value
from ndotl.programs.camera import get_placeholder_camera
from ndotl.programs.color_target import ColorTarget
from ndotl.programs.effects import EffectProgram, ForegroundProgram, ToneMapProgram
from ndotl.render_graph.frame_context import FrameContext
from ndotl.render_graph.graph import RenderNode
from ndotl.stages.calls import StageError, call_stage, format_stage_location
from ndotl.stages.channels import Channel
from ndotl.stages.kinds import Effect
from ndotl.stages.program_io import EffectPass

_FOREGROUND_PREFIX = "foreground "
FOREGROUND = _FOREGROUND_PREFIX + "color"
_RGBA = np.zeros(4, np.float32)


class _RecordingTextures(dict[str, RenderTexture]):
    """Placeholder textures that record which of them an effect samples."""

    def __init__(self, textures: Mapping[str, RenderTexture]) -> None:
        super().__init__(textures)
        self.read_names: dict[str, None] = {}

    def __getitem__(self, name: str) -> RenderTexture:
        self.read_names[name] = None
        return super().__getitem__(name)


def build_effect_nodes(effects: Sequence[Effect], channels: Mapping[str, type[Channel]]) -> Iterator[RenderNode]:
    """A node for each pass. What it reads is found by running it on one pixel of placeholder textures."""
    placeholders = {name: _make_placeholder(channel.get_clear_texel()) for name, channel in channels.items()}
    placeholders["color"] = _make_placeholder(_RGBA)
    for effect_index, effect in enumerate(effects):
        for effect_pass in _get_passes(effect, channels):
            aliases = {alias: name for alias, name in effect_pass.aliases.items() if name in placeholders}
            textures = _RecordingTextures(placeholders | {alias: placeholders[aliases[alias]] for alias in aliases})
            first = np.zeros((1, 1), np.int32)
            with np.errstate(all="ignore"):
                program = EffectProgram(effect_pass.effect, get_placeholder_camera(), textures, np.ones(2, np.float32))
                program(first, first)
            reads = {name: aliases.get(name, name) for name in textures.read_names}
            is_filtered = {name: target not in channels for name, target in reads.items()}
            execute = partial(_run_effect, effect_index, effect_pass, is_filtered)
            yield RenderNode(type(effect_pass.effect).__name__, tuple(reads.values()), (effect_pass.writes,), execute)
            placeholders[effect_pass.writes] = placeholders["color"]


def _get_passes(effect: Effect, channels: Container[str]) -> Sequence[EffectPass]:
    passes = call_stage(effect, "get_passes")
    location = format_stage_location(effect, "get_passes")
    if not isinstance(passes, Sequence) or not all(isinstance(each, EffectPass) for each in passes):
        raise StageError(f"{location}: expected a list of ndotl.EffectPass, got {passes!r}")
    for each in passes:
        if each.writes in channels or each.writes in ("image", "transmittance"):
            raise StageError(f"{location}: `writes` must be 'color' or a new target's name, got '{each.writes}'")
        if not isinstance(each.downscale, int) or each.downscale < 1 or (each.writes == "color" and each.downscale > 1):
            raise StageError(
                f"{location}: expected a positive integer `downscale`, 1 for 'color', got {each.downscale}"
            )
    return passes


def _make_placeholder(texel: Any) -> RenderTexture:
    return RenderTexture.from_array(texel.reshape(1, 1, -1), filtered=False)


@emit_event(Event.EFFECT_PASS)
def _run_effect(
    effect_index: int, effect_pass: EffectPass, is_filtered: dict[str, bool], context: FrameContext, *targets: Any
) -> list[Any]:
    """`is_filtered` has the name in `inputs` of each of `targets`."""
    pairs = zip(is_filtered, targets, strict=True)
    textures = {name: RenderTexture.from_array(target, is_filtered[name]) for name, target in pairs}
    width, height = (-(-side // effect_pass.downscale) for side in (context.view.width, context.view.height))
    program = EffectProgram(effect_pass.effect, context.output_camera, textures, np.array([width, height], np.float32))
    record_value(EventValue.EFFECT_PROGRAM, program)
    return [_dispatch_pixels(context, program, np.empty((height, width, 4), np.float32))]


def add_tone_mapping(effect_nodes: Sequence[RenderNode], target: ColorTarget) -> Iterator[RenderNode]:
    """The effects, then tone mapping. It spares the background, so the effects may also run on the foreground."""
    written = {name for node in effect_nodes for name in node.writes} | {"color"}

    def rename_targets(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(_FOREGROUND_PREFIX + name if name in written else name for name in names)

    def run_program(program: type[ToneMapProgram], texel: Any, context: FrameContext, *targets: Any) -> list[Any]:
        tables = tuple(each.reshape(-1, each.shape[-1]) for each in targets)
        output = np.empty((*targets[0].shape[:2], len(texel)), texel.dtype)
        return [_dispatch_pixels(context, program(target, context.output_camera, tables), output)]

    reads: tuple[str, ...] = "color", "transmittance"
    if target.is_background_distinct():
        yield RenderNode("foreground", reads, (FOREGROUND,), partial(run_program, ForegroundProgram, _RGBA))
        for node in effect_nodes:
            yield node._replace(reads=rename_targets(node.reads), writes=rename_targets(node.writes))
        reads += (FOREGROUND,)
    yield from effect_nodes
    yield RenderNode("tone mapping", reads, ("image",), partial(run_program, ToneMapProgram, np.zeros(1, np.int32)))


def _dispatch_pixels(context: FrameContext, program: Any, target: Any) -> Any:
    height, width, components = target.shape
    context.backend.dispatch_compute([target.reshape(-1, components)], program, width, height, width)
    return target
