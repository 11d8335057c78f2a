"""The test inputs and results of effects. The passes run on a small fixed frame, and a case is one of its pixels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ndotl.backends import create_backend
from ndotl.programs.effects import EffectProgram
from ndotl.render_graph.effect_nodes import build_effect_nodes
from ndotl.render_graph.graph import RenderGraph, RenderNode
from ndotl.renderer import Renderer
from ndotl.shading import Array, vector
from ndotl.stages.kinds import Effect
from ndotl.testing import fixtures
from ndotl.testing.draw_state import DrawState
from ndotl.testing.input_domains import CaseBatch, StageArrays, format_value, make_uniform_domain
from ndotl.testing.spec_types import ResultSpec, ResultSpecs, StageSpec, get_method_location

_SCENE = {
    "scene": {"objects": [{"mesh": "sphere"}, {"mesh": "cube", "position": [1, 0, 1]}]},
    "output": {"size": [24, 16], "samples": 1},
}


class _RecordingBackend:
    """Runs effect passes on NumPy, and records each one's program and whether its output is finite."""

    def __init__(self) -> None:
        self.passes: list[tuple[EffectProgram, bool]] = []

    def dispatch_compute(self, outputs: Sequence[Any], program: EffectProgram, *counts: int) -> None:
        program.camera.parameters.flags.writeable = False
        for texture in program.textures.values():
            texture.texels.flags.writeable = texture.size.flags.writeable = False
        create_backend("numpy").dispatch_compute(outputs, program, *counts)
        self.passes.append((program, bool(np.isfinite(outputs[0]).all())))


@lru_cache(maxsize=1)
def _create_renderer(plugins: tuple[Any, ...]) -> Renderer:
    renderer = Renderer(_SCENE, plugins=plugins, engine="numpy")
    renderer.render()
    return renderer


@lru_cache(maxsize=32)
def _render_input_target(renderer: Renderer, name: str) -> Array:
    """Returns an H×W×components target. `color` is transparent where the scene is empty, and edge values elsewhere."""
    if name == "color":
        is_covered = np.isfinite(depth := _render_input_target(renderer, "depth")) & (depth > 0)
        return fixtures.make_read_only(fixtures.generate_color_target(*depth.shape[:2]) * is_covered)
    return np.atleast_3d(renderer.render({"output.channels": [name]}).channels[name])


def _run_passes(effect: Effect, draw_state: DrawState) -> list[tuple[EffectProgram, bool]]:
    renderer, backend = _create_renderer(draw_state.plugins), _RecordingBackend()
    channels = renderer.registry.channels

    def load_input(name: str, context: object) -> list[Array]:
        return [_render_input_target(renderer, name)]

    input_nodes = [RenderNode(name, (), (name,), partial(load_input, name)) for name in ("color", *channels)]
    graph = RenderGraph([*input_nodes, *build_effect_nodes([effect], channels)], ["color"])
    context: Any = renderer.frame_graph.context
    graph.execute(context._replace(backend=backend, scene=replace(context.scene, time=draw_state.time)))
    return backend.passes


def _build_results(effect: Effect, draw_state: DrawState) -> tuple[ResultSpecs, list[EffectProgram]]:
    """Tests the last pass, the first of each class, and the first whose output is not finite if the last's is not."""
    passes = _run_passes(effect, draw_state)
    classes = [type(program.effect) for program, _ in passes]
    indices = {classes.index(cls) for cls in classes}
    if passes:
        is_finite = [is_finite for _, is_finite in passes]
        indices.add(len(passes) - 1)
        indices = {index for index in indices if is_finite[index]} if is_finite[-1] else {is_finite.index(False)}
    programs: list[Any] = []
    results = {}
    for index in sorted(indices):
        program, is_last = passes[index][0], index == len(passes) - 1
        name = f"`{classes[index].__name__}.shade_pixel` in pass {index + 1}" if len(passes) > 1 else "`shade_pixel`"
        results[name] = ResultSpec(
            4,
            partial(_shade_pixels, len(programs)),
            is_signed=not is_last,
            has_alpha=is_last,
            location=get_method_location(program.effect, "shade_pixel"),
            format_inputs=partial(_format_input_texels, program),
        )
        programs.append(program)
    return results, programs


def _get_pixel_center(program: EffectProgram, arrays: StageArrays) -> Array:
    position = (arrays["uv"] * vector(1, -1) + vector(0, 1)) * program.size
    return np.clip(np.floor(position), 0, program.size - 1) + 0.5


def _shade_pixels(index: int, effect: Effect, arrays: StageArrays, programs: list[EffectProgram]) -> Array:
    column_and_row = _get_pixel_center(programs[index], arrays) * arrays["unit_scale"] - 0.5
    return programs[index](column_and_row[..., 1:], column_and_row[..., :1])[0]


def _format_input_texels(program: EffectProgram, arrays: StageArrays) -> str:
    uv = _get_pixel_center(program, arrays) / program.size * vector(1, -1) + vector(0, 1)
    texels = [f"`inputs.{name}` is {format_value(texture.sample(uv))}" for name, texture in program.textures.items()]
    return f"At that pixel, {' and '.join(texels)}." if texels else ""


def _build_arrays(cases: CaseBatch) -> StageArrays:
    """Perturbing `unit_scale` moves a pixel's centre, which measures a result's sensitivity to rounding."""
    return {"uv": cases["uv"], "unit_scale": np.ones_like(cases["uv"])}


_UV_DOMAIN = make_uniform_domain("uv {}", [(0, 0), (0.5, 0.5), (1, 1)], 0, 1, always_reported=True)
EFFECT_SPEC = StageSpec({"uv": _UV_DOMAIN}, _build_results, _build_arrays, has_derivatives=False)
