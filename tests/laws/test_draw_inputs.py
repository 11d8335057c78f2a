"""A correct stage of any kind may read uniforms, custom values, derivatives, the opaque scene and textures."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

import ndotl
from laws import stage_factory
from laws.stage_factory import assert_every_law_holds, find_broken_laws
from ndotl.shading import (
    cross,
    ddx,
    ddy,
    dot,
    fwidth,
    length,
    lerp,
    normalize,
    saturate,
    smoothstep,
    vector,
    while_loop,
)
from ndotl.testing import check_laws

make_stage = partial(stage_factory.make_stage, waives=())


def shade_antialiased_toon(surface, light):
    n_dot_l = dot(surface.normal, light.direction)
    return surface.albedo * light.radiance * smoothstep(0, fwidth(n_dot_l), n_dot_l)


def describe_builtin_values(surface, material):
    pattern = 0.5 + 0.5 * np.sin(surface.object_position + surface.time) * surface.facing
    return surface.replace(albedo=pattern * abs(surface.object_normal), alpha=saturate(surface.uv1[..., :1]))


def describe_custom_values(surface, material):
    properties = ndotl.get_uniforms().properties
    detail = surface.replace(uv=surface.uv + surface.flow[..., [1, 0]]).sample_map(material.properties["detail"])
    color = lerp(detail, properties["tint"][[0, 1, 2, 3]], surface.wetness)
    return surface.replace(albedo=color[..., :3], roughness=properties["gloss"], normal=surface.bent_normal)


def transform_swaying(vertex, model):
    offset = vertex.sway * np.sin(vertex.time + vertex.uv1[..., :1]) * ndotl.get_uniforms().properties["wind"]
    return vertex.replace(position=model.point(vertex.position + offset), normal=normalize(model.normal(vertex.normal)))


def shade_refraction(surface, environment):
    uniforms = ndotl.get_uniforms()
    uv = uniforms.to_screen_uv(surface.pixel)
    return uniforms.opaque_color.sample(uv)[..., :3] * saturate(uniforms.opaque_depth.sample(uv))


def march_sphere(surface, inputs):
    def measure_distance(travel):
        return length(surface.position - travel * surface.view) - 4

    def is_marching(travel, step_count):
        return (measure_distance(travel) > 1e-3) & (step_count < 16)

    def advance_ray(travel, step_count):
        return travel + measure_distance(travel), step_count + 1

    travel, _ = while_loop(is_marching, advance_ray, (0 * surface.depth, 0))
    color = vector(abs(normalize(surface.position - travel * surface.view)), 1)
    return ndotl.FragmentOutput(color, measure_distance(travel) > 1e-3, surface.depth + travel)


CORRECT_STAGES = {
    "loop": make_stage(ndotl.Program, shade_fragment=march_sphere),
    "derivative": make_stage(ndotl.Lighting, direct=shade_antialiased_toon),
    "derived normal": make_stage(
        ndotl.Surface, describe=lambda s, _: s.replace(normal=normalize(cross(ddy(s.position), ddx(s.position))))
    ),
    "built-in values": make_stage(ndotl.Surface, describe=describe_builtin_values),
    "custom values": make_stage(ndotl.Surface, describe=describe_custom_values),
    "vertex": make_stage(ndotl.Vertex, transform=transform_swaying),
    "raster": make_stage(ndotl.Raster, keep=lambda f: np.min(f.weights / fwidth(f.weights), -1, keepdims=True) < 1),
    "fog": make_stage(ndotl.Fog, visibility=lambda s: np.exp(-s.depth * s.density / ndotl.get_uniforms().far)),
    "tonemap": make_stage(ndotl.Tonemap, map=lambda color: saturate(color * (1 + ndotl.get_uniforms().time))),
    "opaque scene": make_stage(
        ndotl.Program,
        shade_fragment=lambda s, _: vector(shade_refraction(s, _), 1),
        reads=("opaque_color", "opaque_depth"),
    ),
}


@pytest.mark.parametrize("name", CORRECT_STAGES)
def test_correct_stage_obeys_laws_and_compiles(name):
    assert_every_law_holds(CORRECT_STAGES[name])


def test_inferred_types_are_reported():
    (well_formed, *_) = check_laws(stage_factory.make_stage(ndotl.Surface, describe=describe_custom_values))
    for assumption in "`detail` (a map)", "`tint` (float4)", "`gloss` (float1)", "`wetness` (float1)":
        assert assumption in well_formed.words


def test_derivatives_match_surface_values():
    def describe(surface, material):
        face_normal = normalize(cross(ddy(surface.position), ddx(surface.position)))
        np.testing.assert_allclose(face_normal, surface.face_normal, atol=1e-4)
        np.testing.assert_allclose(ddx(surface.uv), surface.uv_dx, atol=1e-6)
        np.testing.assert_allclose(ddy(surface.pixel), np.broadcast_to([0, 1], surface.pixel.shape), atol=1e-3)
        return surface

    assert find_broken_laws(stage_factory.make_stage(ndotl.Surface, describe=describe)) == {}


def test_program_gets_view_depth_and_pixel_of_its_camera():
    def shade_fragment(surface, inputs):
        uniforms = ndotl.get_uniforms()
        distance = surface.depth / dot(-surface.view, uniforms.camera_axes[2])
        position_error = length(uniforms.camera_position - distance * surface.view - surface.position)
        clip = uniforms.to_clip(surface.position)
        uv_error = length(0.5 + 0.5 * clip[..., :2] / clip[..., 3:] - uniforms.to_screen_uv(surface.pixel))
        return 1e-3 - position_error - uv_error

    assert find_broken_laws(stage_factory.make_stage(ndotl.Program, shade_fragment=shade_fragment)) == {}


def test_lighting_that_reads_camera_skips_only_rotation_invariance():
    stage = make_stage(ndotl.Lighting, indirect=shade_refraction, reads=("opaque_color", "opaque_depth"))
    statuses = {outcome.law: outcome.status for outcome in check_laws(stage) if outcome.status != "holds"}
    assert statuses == {"rotation_invariant": "untried"}


def test_required_texture_and_cube_map_parameters_are_supplied():
    @dataclass(frozen=True)
    class Reflective(ndotl.Surface):
        mask: ndotl.Texture
        environment: ndotl.CubeMap

        def describe(self, surface, material):
            color = self.environment.sample(surface.normal) * self.mask.sample(4 * surface.uv)
            return surface.replace(emission=color[..., :3])

    assert_every_law_holds(Reflective)


@pytest.mark.parametrize(
    ("law", "describe", "expected_text"),
    [
        ("well_formed", lambda s, _: s.replace(alpha=s.wetness.missing()), "assuming attribute or varying `wetness`"),
        ("well_formed", lambda s, _: s.replace(alpha={}["key"]), "'key'."),
        ("never_negative", lambda s, _: s.replace(alpha=s.wetness - 1), "assumes attribute or varying `wetness`"),
        ("never_negative", lambda s, _: s.replace(alpha=s.facing), "With facing -1"),
    ],
)
def test_fault_in_stage_with_custom_inputs_is_detected(law, describe, expected_text):
    assert expected_text in find_broken_laws(stage_factory.make_stage(ndotl.Surface, describe=describe))[law]
