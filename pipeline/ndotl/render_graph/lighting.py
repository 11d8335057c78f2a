"""Runs each pass's `lights` stage, and packs the selected lights into tables."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from ndotl.programs.forward import ForwardProgram
from ndotl.programs.lights import PLACEHOLDER_LIGHT, LightList, LightRecord, unpack_light
from ndotl.programs.pass_shader import LightingInputs, PassLights
from ndotl.render_graph.blend_analysis import is_additive
from ndotl.render_graph.interfaces import DrawList
from ndotl.render_graph.scene_geometry import SceneGeometry
from ndotl.render_graph.shadow_maps import ShadowMaps
from ndotl.scene.caches import IdentityMemoizer
from ndotl.scene.scene import Illumination, ShaderPass
from ndotl.shading import DIRECTIONAL, luminance
from ndotl.stages.calls import StageError, call_stage, format_stage_location
from ndotl.stages.kinds import Lights
from ndotl.stages.selection import Lamps, Receivers, Selection

_COLOR_COLUMNS = slice(6, 9)  # of a LightRecord


def pack_light_rows(lights: Lamps, first_maps: Any) -> Any:
    """A `LightRecord` for each light."""
    columns = LightRecord(
        lights.position,
        lights.direction,
        lights.color,
        lights.type,
        lights.range,
        lights.cos_inner,
        lights.cos_outer,
        first_maps,
        np.arange(len(lights)),
    )
    return np.column_stack(columns).astype(np.float32)


def build_lighting_inputs(
    draw_list: DrawList, illumination: Illumination, receivers: Receivers, maps: ShadowMaps | None
) -> tuple[LightingInputs, ...]:
    """The lighting of each program in `draw_list`."""
    lights, count = illumination.lamps, len(illumination.lamps)
    rows = pack_light_rows(lights, maps.first_map_indices if maps else np.full(count, -1))
    layers = receivers.layers[:1] if (receivers.layers == receivers.layers[:1]).all() else receivers.layers
    layer_mask = (layers[:, None] & lights.layers) != 0

    def select_lights(stage: Lights) -> PassLights:
        selection = call_stage(stage, "select", lights, receivers)
        try:
            if not isinstance(selection, Selection):
                raise ValueError(f"got {type(selection).__name__}")
            shape = len(receivers.layers), count
            vertex = None
            if selection.vertex is not None:
                vertex = _build_light_list(rows, selection.vertex, layer_mask, shape, False)
            harmonics = selection.harmonics
            if harmonics is not None:
                harmonics = np.broadcast_to(harmonics, (shape[0], 9, 3)).reshape(-1, 27).astype(np.float32)
            pixel = _build_light_list(rows, selection.pixel, layer_mask, shape, selection.stand_in)
        except (TypeError, ValueError) as error:
            location = format_stage_location(stage, "select")
            raise StageError(f"{location}: must return a Selection with a weight for each light: {error}") from None
        return PassLights(pixel, bool(selection.separate), vertex, harmonics, bool(selection.stand_in))

    selections: dict[int, PassLights] = {}

    def get_pass_lights(stages: ShaderPass) -> PassLights:
        key = id(stages.lights)
        selection = selections[key] = selections.get(key) or select_lights(stages.lights)
        if stages.has_fragment_program:
            return replace(selection, pixel=_rank_lights(selection.pixel, stages.program.per_light, selection.stand_in))
        if selection.separate and stages.interpolation.per_vertex and is_additive(stages.blend):
            return replace(selection, separate=False)  # the vertices can then be lit once, not at every pixel
        return selection

    def build_inputs(program: ForwardProgram) -> LightingInputs:
        shadows = maps.shadows if maps and program.receives_shadows else None
        return LightingInputs(tuple(map(get_pass_lights, program.passes)), illumination.sky, shadows)

    return tuple(map(build_inputs, cast(tuple[ForwardProgram, ...], draw_list.programs)))


class LightingCache:
    """Holds the latest `build_lighting_inputs`. Moving geometry invalidates it only if a stage read the bounds."""

    def __init__(self) -> None:
        self._reads_bounds = False
        self._get_inputs = IdentityMemoizer(self._build_inputs, key=self._get_key)

    def __call__(
        self, draw_list: DrawList, illumination: Illumination, geometry: SceneGeometry, maps: ShadowMaps | None
    ) -> tuple[LightingInputs, ...]:
        return self._get_inputs(draw_list, illumination, geometry, maps)

    def _get_key(self, draw_list: Any, illumination: Any, geometry: SceneGeometry, maps: Any) -> tuple[Any, ...]:
        return draw_list, illumination, maps, geometry.receivers if self._reads_bounds else geometry.instances.layers

    def _build_inputs(
        self, draw_list: DrawList, illumination: Illumination, geometry: SceneGeometry, maps: ShadowMaps | None
    ) -> tuple[LightingInputs, ...]:
        receivers = _TrackedReceivers(**vars(geometry.receivers))
        inputs = build_lighting_inputs(draw_list, illumination, receivers, maps)
        self._reads_bounds |= receivers.were_bounds_read
        return inputs


class _TrackedReceivers(Receivers):
    were_bounds_read = False

    def __getattribute__(self, name: str) -> Any:
        if name in ("low", "high", "__dict__"):
            object.__setattr__(self, "were_bounds_read", True)
        return object.__getattribute__(self, name)


def find_passes_without_draws(draw_list: DrawList, lighting: tuple[LightingInputs, ...]) -> list[ShaderPass]:
    """Those with a `per_light` program and no lights, which need not be rasterized."""
    pairs = (
        (program.passes[0], inputs.passes[0]) for program, inputs in zip(draw_list.programs, lighting, strict=True)
    )
    return [stages for stages, lights in pairs if stages.program.per_light and not lights.pixel.types]


def _rank_lights(lights: LightList, per_light: bool, has_placeholder: bool) -> LightList:
    """Adds what a fragment program needs to fetch lights by index."""
    record, count = unpack_light(lights.rows), int(lights.count[0])
    keys = np.where(record.type == DIRECTIONAL, -luminance(record.color), np.inf)[:, 0]
    types = tuple(sorted({int(each) for each in record.type[:count, 0]})) if per_light else ()
    ranking = np.argsort(keys, kind="stable").astype(np.int32)
    if lights.weights is None:
        return replace(lights, ranking=ranking[:, None], types=types)
    is_used = lights.weights.reshape(-1, len(ranking))[:, ranking] != 0
    counts = is_used.sum(axis=1, keepdims=True)
    counts = np.maximum(counts, has_placeholder)
    counts = np.minimum(counts, count).astype(np.int32)
    ranking = ranking[np.argsort(~is_used, axis=1, kind="stable")].reshape(-1, 1)
    return replace(lights, ranking=ranking, ranked_counts=counts, types=types)


def _build_light_list(
    rows: Any, weights: Any, layer_mask: Any, shape: tuple[int, int], has_placeholder: bool
) -> LightList:
    weights = np.asarray(weights, np.float32) * layer_mask
    instance_weights = np.broadcast_to(weights, shape)
    used = weights.any(axis=0)
    count = np.array([max(used.sum(), has_placeholder)], np.int32)
    if len(weights) > 1:
        if not used.any():
            return LightList(PLACEHOLDER_LIGHT, count, np.ones((1, 1), np.float32))
        return LightList(rows[used], count, instance_weights[:, used].reshape(-1, 1))
    selected = rows[used]
    selected[:, _COLOR_COLUMNS] *= weights[0, used, None]
    return LightList(selected if len(selected) else PLACEHOLDER_LIGHT, count)
