"""The test inputs and results of `shadow_map` stages. A case is a scene with a box, a floor and one light."""

from itertools import product
from typing import Any

import numpy as np

from ndotl.render_graph.shadow_maps import flatten_views
from ndotl.shading import DIRECTIONAL, POINT, SPOT, Array
from ndotl.stages.calls import StageError, format_stage_location
from ndotl.stages.kinds import ShadowMap
from ndotl.stages.selection import Lamps
from ndotl.stages.shadow_views import ShadowScene
from ndotl.testing.draw_state import DrawState
from ndotl.testing.fixtures import make_read_only
from ndotl.testing.input_domains import (
    BLACK,
    WHITE,
    StageArrays,
    make_choice_domain,
    make_direction_domain,
    make_log_uniform_domain,
    make_uniform_domain,
)
from ndotl.testing.spec_types import ResultSpec, ResultSpecs, StageSpec, get_method_location

_FLOOR_BOX = (-10, -1, -10), (10, -1, 10)
_BOX_CORNERS = np.array(list(product((0, 1), repeat=3)))
# Counter-clockwise from outside. The last is the top.
_BOX_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 2, 6, 4], [1, 5, 7, 3], [0, 4, 5, 1], [2, 3, 7, 6]])
_BOX_TRIANGLES = _BOX_QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)

_INPUTS = {
    "light.type": make_choice_domain("a light of type {}", [DIRECTIONAL, POINT, SPOT]),
    "position": make_uniform_domain("the light at {}", [(0, 5, 0), BLACK, (1000, 0, 0)], -10, 10),
    "direction": make_direction_domain("the light pointing along {}"),
    "range": make_log_uniform_domain("a range of {}", [10, 0.01, 1000], 0.01, 1000),
    "angle": make_uniform_domain("a cone of {}°", [30, 1, 179], 1, 179),
    "center": make_uniform_domain("a box at {}", [BLACK, (1000, 0, 0)], -8, 8),
    "size": make_log_uniform_domain("a box of size {}", [WHITE, (1, 0, 1), (100, 100, 100)], 0.01, 10),
}


def _build_lights(case: StageArrays) -> Lamps:
    cos_outer = make_read_only(np.cos(np.radians(case["angle"] / 2)))
    return Lamps(
        type=make_read_only(np.rint(case["light.type"]), np.int32),
        position=case["position"][None],
        direction=case["direction"][None],
        color=make_read_only([WHITE]),
        range=case["range"],
        cos_inner=cos_outer,
        cos_outer=cos_outer,
        shadows=make_read_only([True], np.bool_),
        layers=make_read_only([-1], np.int32),
        importance=make_read_only([0], np.int32),
    )


def _build_scene(case: StageArrays) -> ShadowScene:
    box = case["center"] - case["size"] / 2, case["center"] + case["size"] / 2
    boxes = make_read_only([box, _FLOOR_BOX], np.float64)

    def get_triangles(index: int, step: int = 1) -> Any:
        return boxes[index][_BOX_CORNERS, range(3)][_BOX_TRIANGLES[-2:] if index else _BOX_TRIANGLES][::step]

    bounds, all_meshes = [boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)], make_read_only([True, True], np.bool_)
    triangle_counts = make_read_only([len(_BOX_TRIANGLES), 2], np.int64)
    return ShadowScene(
        make_read_only(bounds, np.float64), boxes, all_meshes, all_meshes, get_triangles, triangle_counts
    )


def _compute_view_checksum(stage: ShadowMap, case: StageArrays) -> float:
    """Validates the views as the renderer does, and sums their parameters."""
    lights = _build_lights(case)
    selected = stage.select_views(lights, _build_scene(case))
    try:
        views, *_ = flatten_views(selected, lights)
    except (TypeError, ValueError) as error:
        raise StageError(f"{format_stage_location(stage, 'select_views')}: {error}") from None
    return sum(sum((*view.eye, *view.back, view.fx, view.near, view.far, view.width)) for view in views)


def _compute_view_checksums(stage: ShadowMap, arrays: StageArrays, fixtures: None) -> Array:
    cases = (dict(zip(arrays, row, strict=True)) for row in zip(*arrays.values(), strict=True))
    return [[_compute_view_checksum(stage, case)] for case in cases]


def _build_results(stage: ShadowMap, draw_state: DrawState) -> tuple[ResultSpecs, None]:
    location = get_method_location(stage, "select_views")
    result_spec = ResultSpec(1, _compute_view_checksums, is_signed=True, is_traced=False, location=location)
    return {"the checksum of `select_views`": result_spec}, None


SHADOW_MAP_SPEC = StageSpec(_INPUTS, _build_results, has_derivatives=False, case_count=256)
