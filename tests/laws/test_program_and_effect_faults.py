"""Faulty programs, effects and `shadow_map` stages are reported with their source location."""

import itertools
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from laws.stage_factory import assert_every_law_holds, find_broken_laws, make_stage
from ndotl.shading import dot, length, vector

call_counter = itertools.count(1)


def make_program(function, **options):
    return make_stage(ndotl.Program, shade_fragment=function, **options), function


def make_vertex_program(function, **options):
    return make_stage(ndotl.Program, shade_vertex=function, **options), function


def make_effect(function, **options):
    return make_stage(ndotl.Effect, shade_pixel=function, **options), function


def make_shadow_map(function):
    return make_stage(ndotl.ShadowMap, select_views=function), function


def sample_color(pixel, inputs):
    return inputs.color.sample(pixel.uv)


def unpremultiply(pixel, inputs):
    color = sample_color(pixel, inputs)
    return color / color[..., 3:]


def scale_when_traced(value):
    return value * (1 if isinstance(value, np.ndarray) else 0.9)


def sum_unclamped(surface, inputs):
    return vector(inputs.sum_lights(lambda light: light.radiance * dot(surface.normal, light.direction)), 1)


# fmt: off
FAULTS = [
    ("well_formed", make_program(lambda s, i: s.albedo), "(7, 3) where shape (7, 4)"),
    ("well_formed", make_program(lambda s, i: None), "NoneType"),
    ("well_formed", make_program(lambda s, i: vector(s.nromal, 1)), "did you mean 'normal'"),
    ("well_formed", make_program(lambda s, i: s.albedo.__imul__(2)), "writes into its inputs"),
    ("well_formed", make_program(lambda s, i: ndotl.get_uniforms().opaque_color.sample(s.uv)), "reads = "),
    ("well_formed", make_program(lambda s, i: ndotl.FragmentOutput(1, discard=s.uv > 0)), "shape (7, 1) is needed"),
    ("well_formed", make_vertex_program(lambda v, m: v.position), "must return `vertex.replace(...)`"),
    ("well_formed", make_vertex_program(lambda v, m: v.replace(clip_position=v.position)), "shape (7, 4) is needed"),
    ("batch_independent", make_program(lambda s, i: i.shade_forward() * next(call_counter)), "no state"),
    ("finite", make_program(lambda s, i: i.shade_forward() / s.roughness), "With roughness 0, `shade_fragment` is"),
    ("finite", make_program(lambda s, i: ndotl.FragmentOutput(1, depth=np.sqrt(s.uv[..., :1]))), "the depth from"),
    ("finite", make_program(lambda s, i: vector(s.albedo * np.sqrt(1 - s.time), 1)), "With `scene.time: 100.0`, "),
    ("finite", make_vertex_program(lambda v, m: v.replace(position=v.position / length(v.position))), "NaN"),
    ("never_negative", make_program(sum_unclamped), "With the light 180° from the normal, `shade_fragment` is (-1,"),
    ("unit_normal", make_vertex_program(lambda v, m: v.replace(normal=m.normal(v.normal)), obeys=("unit_normal",)),
     "of length"),
    ("alpha_in_range", make_program(lambda s, i: 2 * i.shade_forward(), obeys=("alpha_in_range",)), "alpha of 2"),
    ("compiled_agrees", make_program(lambda s, i: scale_when_traced(i.shade_forward()), waives=()), "when compiled"),
    ("well_formed", make_effect(lambda p, i: sample_color(p, i)[..., :3]), "is needed"),
    ("well_formed", make_effect(lambda p, i: i.dpeth.sample(p.uv)), "did you mean 'depth'"),
    ("well_formed", make_effect(lambda p, i: i.color.sample(p.uv.__imul__(2))), "writes into its inputs"),
    ("batch_independent", make_effect(lambda p, i: sample_color(p, i) * np.random.random()), "random"),
    ("batch_independent", make_effect(lambda p, i: sample_color(p, i) / (1 + sample_color(p, i).max())), "one batch"),
    ("finite", make_effect(unpremultiply), "At that pixel, `inputs.color` is (0, 0, 0, 0)."),
    ("finite", make_effect(lambda p, i: sample_color(p, i) * np.sqrt(1 - p.time)), "`scene.time: 100.0`"),
    ("never_negative", make_effect(lambda p, i: 1 - sample_color(p, i)), "below 0"),
    ("alpha_in_range", make_effect(lambda p, i: 2 * sample_color(p, i)), "alpha of 2"),
    ("compiled_agrees", make_effect(lambda p, i: scale_when_traced(sample_color(p, i)), waives=()), "when compiled"),
    ("well_formed", make_shadow_map(lambda lights, _: {0: ndotl.ShadowCube((0, 0, 0), 1, lights.range[0], 64)}),
     "`near` < `far`"),
    ("batch_independent", make_shadow_map(lambda *_: {0: ndotl.ShadowCube((0, 0, 0), 1, 1 + next(call_counter), 64)}),
     "no state"),
]
# fmt: on


@pytest.mark.parametrize(
    ("law", "stage_and_method", "expected_text"), FAULTS, ids=[f"{fault[1][0].kind}-{fault[0]}" for fault in FAULTS]
)
def test_fault_breaks_only_its_law_and_is_located(law, stage_and_method, expected_text):
    stage, method = stage_and_method
    messages = find_broken_laws(stage)
    assert list(messages) == [law]
    assert expected_text in messages[law]
    assert f"{__file__}:{method.__code__.co_firstlineno}" in messages[law]


def test_nan_is_located_in_the_pass_that_produces_it():
    copy, _ = make_effect(lambda pixel, inputs: inputs.source.sample(pixel.uv))
    faulty, _ = make_effect(unpremultiply)
    passes = [
        ndotl.EffectPass(copy(), "color", aliases={"source": "color"}),
        ndotl.EffectPass(faulty(), "half", downscale=2),
        ndotl.EffectPass(copy(), "color", aliases={"source": "half"}),
    ]
    message = find_broken_laws(make_stage(ndotl.Effect, get_passes=lambda: passes))["finite"]
    assert "in pass 2 is (NaN" in message
    assert f"{__file__}:{unpremultiply.__code__.co_firstlineno}" in message


def test_invalid_pass_list_is_located():
    (message,) = find_broken_laws(make_stage(ndotl.Effect, get_passes=lambda: None)).values()
    assert __file__ in message
    assert "expected a list of ndotl.EffectPass" in message


def test_unknown_target_in_reads_is_reported():
    stage, _ = make_program(lambda surface, inputs: 1, reads=("opaque_colour",))
    assert "did you mean 'opaque_color'" in find_broken_laws(stage)["well_formed"]


def test_discarded_fragments_are_not_tested():
    def shade_fragment(surface, inputs):
        root = np.sqrt(surface.uv[..., :1])
        return ndotl.FragmentOutput(root, discard=surface.uv[..., :1] < 0, depth=root)

    assert_every_law_holds(make_program(shade_fragment, waives=())[0])


@dataclass(frozen=True)
class Height(ndotl.Channel):
    def evaluate(self, inputs):
        return inputs.position[..., 1:2]


@ndotl.hookimpl
def ndotl_channels():
    return {"height": Height}


def test_effect_reads_builtin_and_plugin_channels():
    def shade_pixel(pixel, inputs):
        is_edge = inputs.object_id.sample(pixel.uv) != inputs.object_id.sample(pixel.uv + inputs.color.texel_size)
        return vector(abs(inputs.normal.sample(pixel.uv) * inputs.height.sample(pixel.uv)), is_edge)

    assert_every_law_holds(make_effect(shade_pixel, waives=())[0], plugins=[sys.modules[__name__]])
