"""Each law detects its fault, and reports a minimal counterexample."""

import itertools
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pytest

import ndotl
from laws.stage_factory import find_broken_laws, make_stage
from ndotl.shading import dot, interpolate, length, normalize, reflect, saturate, vector
from ndotl.testing import LAWS, assert_laws


def make_lighting(direct, **options):
    return make_stage(ndotl.Lighting, direct=direct, **options)


def n_dot_l(s, light):
    return dot(s.normal, light.direction)


def shade_lambert(s, light):
    return s.albedo * light.radiance * saturate(n_dot_l(s, light))


def shade_wrap(s, light):
    return s.albedo * light.radiance * saturate((n_dot_l(s, light) + 0.5) / 1.5)


def n_dot_h(s, light):
    return saturate(dot(s.normal, normalize(light.direction + s.view)))


def double_in_place(s, light):
    color = s.albedo
    color *= 2
    return color


def attenuate_differently_when_traced(distance, range):
    return saturate(1 - distance / range) * (1 if isinstance(distance, np.ndarray) else 0.99)


call_counter = itertools.count(1)
HALVES = np.float32([0.5, 0.5, 0.5])

# fmt: off
FAULTS = [
    ("never_negative", make_lighting(lambda s, x: x.radiance * n_dot_l(s, x)),
     "With the light 180° from the normal, `direct` is (-1, -1, -1), which is below 0."),
    ("dark_from_behind", make_lighting(lambda s, x: x.radiance * (saturate(n_dot_l(s, x)) / 2 + 0.5) ** 2),
     "With the light 180° from the normal, `direct` is (0.25, 0.25, 0.25), not 0."),
    ("linear_in_light", make_lighting(lambda s, x: shade_lambert(s, x) + 0.1 * (n_dot_l(s, x) > 0)),
     "such lights add up"),
    ("linear_in_light", make_lighting(lambda s, x: saturate(shade_lambert(s, x))), "add up to (2, 2, 2), but"),
    ("attenuated", make_lighting(lambda s, x: x.color * saturate(n_dot_l(s, x))), "attenuation 0"),
    ("no_highlight_from_behind", make_lighting(lambda s, x: x.radiance * n_dot_h(s, x) ** s.shininess), "N·L ≤ 0"),
    ("finite", make_lighting(lambda s, x: shade_lambert(s, x) / length(x.direction + s.view)), "NaN"),
    ("finite", make_lighting(lambda s, x: shade_lambert(s, x) / abs(dot(s.normal, s.view))),
     "the eye 90° from the normal"),
    ("finite",
     make_lighting(lambda s, x: shade_lambert(s, x) * abs(dot(reflect(x.direction, s.normal), s.view) ** s.shininess)),
     "shininess 2.5"),
    ("finite", make_lighting(lambda s, x: shade_lambert(s, x) / s.roughness), "roughness 0"),
    ("never_negative", make_lighting(shade_lambert, indirect=lambda s, e: s.albedo * dot(s.normal, s.view)),
     "`indirect`"),
    ("rotation_invariant", make_lighting(lambda s, x: shade_lambert(s, x) * (1 + 0.02 * s.normal[..., 1:2])),
     "normal (0, 1, 0)"),
    ("batch_independent", make_lighting(lambda s, x: shade_lambert(s, x) / np.linalg.norm(s.view)), "axis=-1"),
    ("batch_independent", make_lighting(lambda s, x: x.radiance * s.albedo * max(np.sum(n_dot_l(s, x)), 0)), "axis=-1"),
    ("batch_independent", make_lighting(lambda s, x: shade_lambert(s, x) / (2 + n_dot_l(s, x).max())), "axis=-1"),
    ("batch_independent", make_lighting(lambda s, x: shade_lambert(s, x) * s.albedo[0]), "in one batch"),
    ("batch_independent", make_lighting(lambda s, x: shade_lambert(s, x) * next(call_counter)), "no state"),
    ("batch_independent", make_lighting(lambda s, x: shade_lambert(s, x) * np.random.random(s.alpha.shape)), "random"),
    ("well_formed", make_lighting(double_in_place), "writes into its inputs at " + __file__),
    ("well_formed", make_lighting(lambda s, x: np.sum(s.normal * x.direction, axis=-1)), "the shape (N)"),
    ("well_formed", make_lighting(lambda s, x: vector(shade_lambert(s, x), 1)), "the shape (N, 4)"),
    ("well_formed", make_lighting(lambda s, x: None), "`return`"),
    ("well_formed", make_lighting(lambda s, x: s.albdo), "did you mean 'albedo'"),
    ("well_formed", make_lighting(shade_lambert, waives=("dark_from_behnd",)), "did you mean 'dark_from_behind'"),
    ("well_formed", make_lighting(shade_lambert, obeys="reciprocal"), "('reciprocal',)"),
    ("stops_at_terminator", make_lighting(shade_wrap, obeys=("stops_at_terminator",)),
     "the light 100° from the normal"),
    ("reciprocal", make_lighting(lambda s, x: shade_lambert(s, x) * n_dot_l(s, x) ** 2, obeys=("reciprocal",)),
     "swapped"),
    ("energy_conserving", make_lighting(lambda s, x: 1.25 * shade_lambert(s, x), obeys=("energy_conserving",)),
     "(1.25"),
    ("never_rising", make_stage(ndotl.Attenuation, factor=lambda d, r: d * saturate(1 - d / r)), "rises"),
    ("zero_beyond_reach", make_stage(ndotl.Attenuation, factor=lambda d, r: 1 / (1 + d)), "2 times the range"),
    ("finite", make_stage(ndotl.Attenuation, factor=lambda d, r: saturate(1 - d / r) / d), "distance of 0 "),
    ("compiled_agrees", make_stage(ndotl.Attenuation, waives=(), factor=attenuate_differently_when_traced),
     "0.99 when compiled, but 1"),
    ("zero_beyond_reach", make_stage(ndotl.Cone, factor=lambda angle, inner, outer: saturate(angle)), "not 0"),
    ("at_most_one", make_stage(ndotl.Cone, factor=lambda angle, inner, outer: 2.0 * (angle > outer)), "above 1"),
    ("never_rising", make_stage(ndotl.Fog, visibility=lambda s: saturate(s.depth / 50)), "depth 1.5"),
    ("unit_normal", make_stage(ndotl.Vertex, transform=lambda v, m: v.replace(normal=m.normal(v.normal))), "of length"),
    ("upright_normal",
     make_stage(ndotl.Vertex, transform=lambda v, m: v.replace(normal=normalize(m.direction(v.normal)))),
     "scale (2, 1, 1)"),
    ("unit_normal", make_stage(ndotl.Interpolation, normal=lambda f, w: interpolate(f.normals, w)), "of length 0.7071"),
    ("flat_stays_flat", make_stage(ndotl.Interpolation, normal=lambda f, w: -f.face_normal),
     "(0, 0, -1), not (0, 0, 1)"),
    ("weights_sum_to_one", make_stage(ndotl.Interpolation, weights=lambda f: HALVES, normal=lambda f, w: f.face_normal),
     "sums to 1.5"),
    ("valid_triangles", make_stage(ndotl.Raster, assemble=lambda mesh: ndotl.Assembly.of(mesh, mesh.triangles + 1)),
     "vertex index 4, expected 0 to 3"),
    ("unit_normal", make_stage(ndotl.Surface, describe=lambda s, m: s.replace(normal=s.normal + s.tangent)), "1.414"),
    ("well_formed",
     make_stage(ndotl.Lights, select=lambda lights, _: ndotl.Selection(lights.range / lights.range.max())),
     "for no lights raises ValueError"),
    ("never_negative", make_stage(ndotl.Ambient, diffuse=lambda sky, normal: sky.color * normal[..., 1:2]),
     "(0, -1, 0)"),
    ("keeps_full_light_and_shadow", make_stage(ndotl.Shadow, visibility=lambda t: (t.lit(0, 0) + t.lit(1, 0)) / 4),
     "0.5, not 1"),
    ("alpha_in_range", make_stage(ndotl.Blend, obeys=("alpha_in_range",), combine=lambda s, d: s + d), "alpha of 2"),
    ("order_independent", make_stage(ndotl.Blend, obeys=("order_independent",), combine=lambda s, d: s), "before it"),
    ("keeps_order", make_stage(ndotl.Tonemap, map=lambda color: color / (1 + color**2)), "falls to (0.4, 0.4, 0.4)"),
]
# fmt: on


@pytest.mark.parametrize(("law", "stage", "expected_text"), FAULTS, ids=[law for law, _, _ in FAULTS])
def test_fault_breaks_only_its_law(law, stage, expected_text):
    messages = find_broken_laws(stage)
    assert list(messages) == [law]
    assert expected_text in messages[law]


def test_every_law_has_a_fault():
    assert {law for law, _, _ in FAULTS} == set(LAWS)


@pytest.mark.parametrize(
    "direct",
    [
        shade_wrap,
        lambda s, light: light.radiance * (n_dot_l(s, light) > 0.5),
        lambda s, light: light.radiance * np.ceil(4 * saturate(n_dot_l(s, light))) / 4,
        lambda s, light: shade_lambert(s, light) * n_dot_h(s, light) ** 20000,
        lambda s, light: shade_lambert(s, light) * dot(s.tangent, s.view) ** 2,
    ],
    ids=["wrapped", "stepped", "banded", "sharp", "anisotropic"],
)
def test_correct_model_has_no_false_positive(direct):
    assert_laws(make_lighting(direct, waives=()))


@dataclass(frozen=True)
class Wrap(ndotl.Lighting):
    amount: Annotated[float, ndotl.Range(0, 2)] = 0.5
    tint: ndotl.Color = "orange"

    def direct(self, surface, light):
        return self.tint * light.radiance * saturate((n_dot_l(surface, light) + self.amount) / (1 + self.amount))


def test_class_is_tested_at_range_bounds_and_instance_with_its_parameters():
    with pytest.raises(AssertionError, match=r"Wrap breaks dark_from_behind\. With `amount: 2\.0` and the light 180°"):
        assert_laws(Wrap)
    assert_laws(Wrap(0.3, HALVES))


def test_lighting_stage_reads_values_from_surface_stage():
    reader = make_lighting(lambda s, light: s.wetness * shade_lambert(s, light))
    writer = make_stage(ndotl.Surface, describe=lambda s, material: s.replace(wetness=s.uv[..., :1]))
    assert find_broken_laws(reader) == {}
    assert "uv (-1, 2)" in find_broken_laws(reader, surfaces=[writer])["never_negative"]


def test_stage_that_cannot_be_constructed_fails():
    @dataclass(frozen=True)
    class RequiresLabel(ndotl.Lighting):
        label: str

    with pytest.raises(AssertionError, match="`label` has no default"):
        assert_laws(RequiresLabel)


def test_stage_that_raises_only_when_traced_passes():
    @dataclass(frozen=True)
    class DictLookup(ndotl.Lighting):
        level: float = 0.5

        def direct(self, s, light):
            return shade_lambert(s, light) * {0.5: 1.0}.get(self.level, 0.0)

    assert not find_broken_laws(DictLookup)
