"""The test inputs and results of each stage kind."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ndotl.assets.material import Material
from ndotl.shading import Array, vector
from ndotl.stages.occlusion import AmbientRay
from ndotl.stages.selection import Receivers
from ndotl.stages.values import SurfacePoint
from ndotl.testing import fixtures, stage_inputs
from ndotl.testing.draw_state import DrawState
from ndotl.testing.effect_spec import EFFECT_SPEC
from ndotl.testing.input_domains import (
    BLACK,
    GREY,
    RED,
    WHITE,
    CaseBatch,
    InputDomain,
    StageArrays,
    make_log_uniform_domain,
    make_uniform_domain,
)
from ndotl.testing.program_spec import PROGRAM_SPEC
from ndotl.testing.refraction_spec import REFRACTION_SPEC
from ndotl.testing.shadow_map_spec import SHADOW_MAP_SPEC
from ndotl.testing.spec_types import ResultSpec, ResultSpecs, StageSpec
from ndotl.testing.stage_inputs import (
    FRAGMENT_INPUTS,
    LIGHT_INPUTS,
    LIGHTING_INPUTS,
    SURFACE_INPUTS,
    TANGENT_FRAME_INPUTS,
    TEXEL_INPUTS,
    VERTEX_INPUTS,
)


def _define_spec(
    inputs: dict[str, InputDomain],
    results: ResultSpecs,
    build_arrays: Callable[[CaseBatch], StageArrays] = dict,
    make_fixtures: Callable[[], Any] = lambda: None,
    has_derivatives: bool = True,
) -> StageSpec:
    """For a kind whose stages all have the same results."""

    def build_results(stage: Any, draw_state: DrawState) -> tuple[ResultSpecs, Any]:
        return results, make_fixtures()

    return StageSpec(inputs, build_results, build_arrays, has_derivatives)


def _build_extended_surface(arrays: StageArrays, surface_stage: Any) -> SurfacePoint:
    """Returns the point with the values that `surface_stage` adds, but not those that it changes."""
    point = stage_inputs.build_surface(arrays)
    if surface_stage is None:
        return point
    described = surface_stage.describe(point, stage_inputs.add_properties(Material()))
    return point.replace(**{name: getattr(described, name) for name in dir(described) if name not in dir(point)})


def _compute_vertex_output(name: str, stage: Any, arrays: StageArrays, _: None) -> Array:
    return getattr(stage.transform(stage_inputs.build_vertex(arrays), stage_inputs.build_transform(arrays)), name)


def _compute_interpolated_normal(stage: Any, arrays: StageArrays, _: None) -> Array:
    fragment = stage_inputs.build_fragment(arrays)
    return stage.normal(fragment, stage.weights(fragment))


def _compute_surface_output(
    name: str, material: str, stage: Any, arrays: StageArrays, materials: dict[str, Material]
) -> Array:
    described = stage.describe(stage_inputs.build_surface(arrays), stage_inputs.add_properties(materials[material]))
    return getattr(described, name)


def _generate_surface_results() -> Iterator[tuple[str, ResultSpec]]:
    widths = {"albedo": 3, "alpha": 1, "normal": 3, "specular": 3, "emission": 3, "metallic": 1, "roughness": 1}
    for name, width in widths.items():
        yield (
            f"the {name}",
            ResultSpec(width, partial(_compute_surface_output, name, "no maps"), is_signed=name == "normal"),
        )
    for name in ("albedo", "normal"):
        yield (
            f"the {name} of a material with maps",
            ResultSpec(3, partial(_compute_surface_output, name, "maps"), name == "normal"),
        )


def _compute_selection(name: str, light_set: str, stage: Any, arrays: StageArrays, _: None) -> Array:
    receivers = Receivers(arrays["low"], arrays["high"], fixtures.make_read_only(arrays["layers"][:, 0], np.int32))
    value = getattr(stage.select(fixtures.make_light_sets()[light_set], receivers), name)
    if value is None:
        return 0.0
    return np.broadcast_to(value, (len(receivers.low), 9, 3)).reshape(-1, 27) if name == "harmonics" else value


def _generate_selection_results() -> Iterator[tuple[str, ResultSpec]]:
    for key, lights in fixtures.make_light_sets().items():
        for name, width in ("pixel", len(lights)), ("vertex", len(lights)), ("harmonics", 27):
            compute_value = partial(_compute_selection, name, key)
            yield (
                f"`select(...).{name}` for {key}",
                ResultSpec(width, compute_value, is_signed=name == "harmonics", is_traced=False),
            )


def _build_receiver_arrays(cases: CaseBatch) -> StageArrays:
    box = {"low": cases["center"] - cases["size"] / 2, "high": cases["center"] + cases["size"] / 2}
    return {
        **box,
        "layers": np.round(cases["layers"]),
        "normal": cases["normal"],
        **stage_inputs.build_light_arrays(cases),
    }


def _generate_ambient_results() -> Iterator[tuple[str, ResultSpec]]:
    def compute_diffuse(sky: str, stage: Any, arrays: StageArrays, skies: Any) -> Array:
        return stage.diffuse(skies[sky], arrays["normal"])

    def compute_specular(sky: str, stage: Any, arrays: StageArrays, skies: Any) -> Array:
        return stage.specular(skies[sky], arrays["normal"], arrays["roughness"])

    for sky in fixtures.make_skies():
        yield f"`diffuse` under {sky}", ResultSpec(3, partial(compute_diffuse, sky))
        yield f"`specular` under {sky}", ResultSpec(3, partial(compute_specular, sky))


def _compute_ray_occlusion(name: str, stage: Any, arrays: StageArrays, skies: Any) -> Array:
    origin, direction = arrays["local_position"], arrays["normal"]
    ray = AmbientRay(origin, direction, 0 * origin[..., :1] + 10, skies["a gradient"], lambda _: 0 * origin + 0.5)
    return getattr(stage.trace_ray(ray), name)


def _build_cone_arrays(cases: CaseBatch) -> StageArrays:
    half_angle = np.radians(cases["angle"] / 2)
    angles = {
        "cos_angle": np.minimum(half_angle * cases["normalized_distance"], np.pi),
        "cos_inner": half_angle * cases["inner"],
        "cos_outer": half_angle,
    }
    return {name: np.cos(angle) for name, angle in angles.items()}


def _build_blend_arrays(cases: CaseBatch) -> StageArrays:
    return {
        "source": vector(cases["source"], cases["source_alpha"]),
        "destination": vector(cases["destination"], 1) * cases["destination_alpha"],
    }


STAGE_SPECS = {
    "vertex": _define_spec(
        VERTEX_INPUTS,
        {
            f"the {name}": ResultSpec(width, partial(_compute_vertex_output, name), is_signed=True)
            for name, width in stage_inputs.VERTEX_OUTPUT_WIDTHS.items()
        },
        stage_inputs.build_vertex_arrays,
        has_derivatives=False,
    ),
    "raster": _define_spec(
        FRAGMENT_INPUTS,
        {"`keep`": ResultSpec(1, lambda stage, arrays, _: stage.keep(stage_inputs.build_fragment(arrays)))},
        stage_inputs.build_fragment_arrays,
    ),
    "interpolation": _define_spec(
        FRAGMENT_INPUTS,
        {
            "`weights`": ResultSpec(3, lambda stage, arrays, _: stage.weights(stage_inputs.build_fragment(arrays))),
            "the normal": ResultSpec(3, _compute_interpolated_normal, is_signed=True),
        },
        stage_inputs.build_fragment_arrays,
    ),
    "surface": _define_spec(
        SURFACE_INPUTS, dict(_generate_surface_results()), stage_inputs.build_surface_arrays, fixtures.make_materials
    ),
    "lights": _define_spec(
        {
            "center": make_uniform_domain("an object at {}", [BLACK, RED, (1000, 0, 0)], -8, 8),
            "size": make_log_uniform_domain("an object of size {}", [WHITE, BLACK, (100, 0, 100)], 0.01, 10),
            "layers": make_uniform_domain("an object with the layer mask {}", [1, 2, 0, -1], 0, 4),
            **TANGENT_FRAME_INPUTS,
            "local_position": SURFACE_INPUTS["local_position"],
            **LIGHT_INPUTS,
        },
        {
            **dict(_generate_selection_results()),
            "`at_vertex`": ResultSpec(
                3, lambda stage, arrays, _: stage.at_vertex(arrays["normal"], stage_inputs.build_light(arrays))
            ),
        },
        _build_receiver_arrays,
        has_derivatives=False,
    ),
    "lighting": _define_spec(
        LIGHTING_INPUTS,
        {
            "`direct`": ResultSpec(
                3,
                lambda stage, arrays, surface_stage: stage.direct(
                    _build_extended_surface(arrays, surface_stage), stage_inputs.build_light(arrays)
                ),
            ),
            "`indirect`": ResultSpec(
                3,
                lambda stage, arrays, surface_stage: stage.indirect(
                    _build_extended_surface(arrays, surface_stage), stage_inputs.build_environment(arrays)
                ),
            ),
        },
        stage_inputs.build_lighting_arrays,
    ),
    "attenuation": _define_spec(
        {
            "range": make_log_uniform_domain("a range of {}", [10, 1, 0.01, 1000], 0.01, 1000, always_reported=True),
            "normalized_distance": make_uniform_domain(
                "a distance of {} times the range", [0, 0.5, 0.1, 0.9, 1, 2, 1e-4, 10], 0, 1.2, True
            ),
        },
        {"`factor`": ResultSpec(1, lambda stage, arrays, _: stage.factor(arrays["distance"], arrays["range"]))},
        lambda cases: {"distance": cases["normalized_distance"] * cases["range"], "range": cases["range"]},
    ),
    "cone": _define_spec(
        {
            "angle": make_uniform_domain("a cone of {}°", [30, 90, 5, 179], 5, 179, always_reported=True),
            "inner": make_uniform_domain("an inner angle of {} times the cone's", [0.8, 0, 1], 0, 1),
            "normalized_distance": make_uniform_domain(
                "a point {} times as far off the axis as its edge", [0, 0.5, 0.9, 2, 40], 0, 1.5, True
            ),
        },
        {
            "`factor`": ResultSpec(
                1, lambda stage, arrays, _: stage.factor(arrays["cos_angle"], arrays["cos_inner"], arrays["cos_outer"])
            )
        },
        _build_cone_arrays,
    ),
    "ambient": _define_spec(
        {"normal": TANGENT_FRAME_INPUTS["normal"], "roughness": SURFACE_INPUTS["roughness"]},
        dict(_generate_ambient_results()),
        make_fixtures=fixtures.make_skies,
    ),
    "occlusion": _define_spec(
        {"normal": TANGENT_FRAME_INPUTS["normal"], "local_position": SURFACE_INPUTS["local_position"]},
        {
            f"the {name}": ResultSpec(width, partial(_compute_ray_occlusion, name))
            for name, width in (("transmittance", 3), ("radiance", 3))
        },
        make_fixtures=fixtures.make_skies,
        has_derivatives=False,
    ),
    "shadow": _define_spec(
        TEXEL_INPUTS,
        {"`visibility`": ResultSpec(1, lambda stage, arrays, _: stage.visibility(stage_inputs.build_texels(arrays)))},
    ),
    "fog": _define_spec(
        SURFACE_INPUTS,
        {"`visibility`": ResultSpec(1, lambda stage, arrays, _: stage.visibility(stage_inputs.build_surface(arrays)))},
        stage_inputs.build_surface_arrays,
    ),
    "blend": _define_spec(
        {
            "source": make_uniform_domain(
                "the source {}", [WHITE, BLACK, GREY, RED, (4, 4, 4)], 0, 2, always_reported=True
            ),
            "source_alpha": make_uniform_domain("source alpha {}", [1, 0, 0.5], 0, 1),
            "destination": make_uniform_domain(
                "the destination {}", [BLACK, WHITE, GREY, RED, (4, 4, 4)], 0, 2, always_reported=True
            ),
            "destination_alpha": make_uniform_domain("destination alpha {}", [1, 0, 0.5], 0, 1),
        },
        {
            "`combine`": ResultSpec(
                4, lambda stage, arrays, _: stage.combine(arrays["source"], arrays["destination"]), has_alpha=True
            )
        },
        _build_blend_arrays,
    ),
    "tonemap": _define_spec(
        {
            "brightness": make_log_uniform_domain(
                "a brightness of {}", [1, 0, 0.5, 2, 10, 1e4, 1e8], 1e-3, 1e3, always_reported=True
            ),
            "hue": make_uniform_domain("the hue {}", [WHITE, RED, (0, 1, 1)], 0, 1),
        },
        {"`map`": ResultSpec(3, lambda stage, arrays, _: stage.map(arrays["color"]))},
        lambda cases: {"color": cases["hue"] * cases["brightness"]},
        has_derivatives=False,
    ),
    "shadow_map": SHADOW_MAP_SPEC,
    "refraction": REFRACTION_SPEC,
    "program": PROGRAM_SPEC,
    "effect": EFFECT_SPEC,
}
