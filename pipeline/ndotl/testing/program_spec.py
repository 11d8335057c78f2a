"""The test inputs and results of programs."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ndotl.assets.material import Material
from ndotl.programs.vertex import transform_to_world
from ndotl.shading import POINT, Array, dot, normalize, saturate, vector
from ndotl.stages.calls import StageError, format_stage_location, overrides_method, validate_stage_result
from ndotl.stages.kinds import Lighting, Program
from ndotl.stages.program_io import DrawInputs, FragmentInputs, FragmentOutput
from ndotl.stages.uniforms import get_uniforms
from ndotl.stages.values import Light, MeshVertex, SurfacePoint, Transform, get_replaced_names
from ndotl.testing import fixtures, stage_inputs
from ndotl.testing.draw_state import DrawState
from ndotl.testing.input_domains import CaseBatch, StageArrays
from ndotl.testing.spec_types import ResultSpec, ResultSpecs, StageSpec, get_method_location

_VERTEX_OUTPUT_WIDTHS = stage_inputs.VERTEX_OUTPUT_WIDTHS | {"clip_position": 4, "uv1": 2}


def _build_results(program: Program, draw_state: DrawState) -> tuple[ResultSpecs, dict[str, Material]]:
    location = get_method_location(program, "shade_fragment")
    results = {}
    if overrides_method(program, Program, "shade_vertex"):
        for name, width in _VERTEX_OUTPUT_WIDTHS.items():
            results[f"the {name} from `shade_vertex`"] = ResultSpec(
                width,
                partial(_compute_vertex_output, name),
                is_signed=True,
                location=get_method_location(program, "shade_vertex"),
            )
    for name, material in ("`shade_fragment`", "no maps"), ("`shade_fragment` on a material with maps", "maps"):
        results[name] = ResultSpec(4, partial(_compute_color, material), has_alpha=True, location=location)
    results["the depth from `shade_fragment`"] = ResultSpec(1, _compute_depth, is_signed=True, location=location)
    if draw_state.derives_view:
        results = {
            name: replace(spec, compute_value=partial(_compute_with_derived_view, spec))
            for name, spec in results.items()
        }
    return results, fixtures.make_materials()


def _compute_with_derived_view(spec: ResultSpec, program: Program, arrays: StageArrays, materials: object) -> Array:
    uniforms, position = get_uniforms(), arrays["surface.position"]
    clip = uniforms.to_clip(position)
    derived = {
        "surface.view": normalize(uniforms.camera_position - position),
        "surface.depth": clip[..., 3:],
        "surface.pixel": (clip[..., :2] / clip[..., 3:] * vector(0.5, -0.5) + 0.5) * uniforms.screen_size,
    }
    return spec.compute_value(program, arrays | derived, materials)


def _shade_vertex(program: Program, vertex: MeshVertex, model: Transform) -> MeshVertex:
    output = program.shade_vertex(vertex, model)
    if not isinstance(output, MeshVertex):
        location = format_stage_location(program, "shade_vertex")
        raise StageError(f"{location}: must return `vertex.replace(...)`, got {type(output).__name__}")
    return output


def _compute_vertex_output(name: str, program: Program, arrays: StageArrays, materials: object) -> Array:
    vertex, model = stage_inputs.build_vertex(arrays), stage_inputs.build_transform(arrays)
    output = _shade_vertex(program, vertex, model)
    if name not in get_replaced_names(output):
        return transform_to_world(vertex, model)[name]() if name == "normal" else 0.0
    value = getattr(output, name)
    return validate_stage_result(program, "shade_vertex", value, vertex.position, _VERTEX_OUTPUT_WIDTHS[name])


def _build_surface_with_varyings(program: Program, arrays: StageArrays) -> SurfacePoint:
    """The varyings are those of a vertex at the point, whose model matrix is the point's tangent frame."""
    surface = stage_inputs.build_surface(arrays)
    axes = surface.tangent, surface.bitangent, surface.face_normal
    rows = tuple(vector(*(axis[..., row : row + 1] for axis in axes)) for row in range(3))
    model = stage_inputs.build_transform(arrays).replace(
        rows=rows, normal_rows=rows, translation=(0, 0, 0), handedness=1.0
    )
    vertex = stage_inputs.build_vertex(arrays).with_defaults(
        {"position": surface.object_position, "normal": surface.object_normal, "uv": surface.uv, "uv1": surface.uv1}
    )
    output = _shade_vertex(program, vertex, model)
    names = sorted(get_replaced_names(output).difference(_VERTEX_OUTPUT_WIDTHS))
    return surface.with_defaults({name: getattr(output, name) for name in names})


@dataclass
class _TestDrawInputs(DrawInputs):
    """One light, no fog, and a triangle whose vertices are all the surface."""

    program: Program
    arrays: StageArrays
    surface: SurfacePoint
    light: Light

    def get_model(self) -> Transform:
        return stage_inputs.build_transform(self.arrays)

    def get_vertices(self) -> tuple[SurfacePoint, ...]:
        return (self.surface,) * 3

    def interpolate(self, values: list[Array], perspective: bool) -> Array:
        return values[0]

    def get_light_count(self) -> Array:
        return np.ones(1, np.int32)

    def get_light_type(self) -> int | None:
        return POINT if self.program.per_light else None

    def get_light(self, index: Array, position: Array | None) -> Light:
        return self.light.with_defaults({"forward": lambda: -self.light.direction, "cos_inner": 0.7, "cos_outer": 0.5})

    def get_fog(self) -> tuple[Array, Array]:
        return vector(0, 0, 0), vector(1)


def _shade_fragment(program: Program, arrays: StageArrays, material: Material) -> tuple[Array, Array]:
    """Returns the colour and the depth, which are 0 where the fragment is discarded."""
    surface, light = _build_surface_with_varyings(program, arrays), stage_inputs.build_light(arrays)
    environment = stage_inputs.build_environment(arrays)

    def validate_result(value: Array, width: int) -> Array:
        return validate_stage_result(program, "shade_fragment", value, surface.position, width)

    def shade_lambert(modified: SurfacePoint | None) -> Array:
        point = modified or surface
        direct = point.albedo * light.radiance * saturate(dot(point.normal, light.direction))
        return vector(direct + Lighting().indirect(point, environment), point.alpha)

    material, draw = stage_inputs.add_properties(material), _TestDrawInputs(program, arrays, surface, light)
    inputs = FragmentInputs(
        material, environment, lambda function, _: validate_result(function(light), 3), shade_lambert, draw
    )
    result = program.shade_fragment(surface, inputs)
    color, discard, depth = result if isinstance(result, FragmentOutput) else FragmentOutput(result)
    is_discarded = validate_result(False if discard is None else discard, 1) != 0
    color, depth = validate_result(color, 4), validate_result(0.0 if depth is None else depth, 1)
    return np.where(is_discarded, 0, color), np.where(is_discarded, 0, depth)


def _compute_color(material: str, program: Program, arrays: StageArrays, materials: dict[str, Material]) -> Array:
    return _shade_fragment(program, arrays, materials[material])[0]


def _compute_depth(program: Program, arrays: StageArrays, materials: dict[str, Material]) -> Array:
    return _shade_fragment(program, arrays, materials["no maps"])[1]


def _build_arrays(cases: CaseBatch) -> StageArrays:
    return stage_inputs.build_vertex_arrays(cases) | stage_inputs.build_lighting_arrays(cases)


# A counterexample concerns one of the two methods, so it names no input that has its default value.
_INPUTS = {
    name: replace(domain, always_reported=False)
    for name, domain in (stage_inputs.VERTEX_INPUTS | stage_inputs.LIGHTING_INPUTS).items()
}
PROGRAM_SPEC = StageSpec(_INPUTS, _build_results, _build_arrays)
