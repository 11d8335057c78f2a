"""The probe, watches and diagnoses on effects from outside the package."""

from dataclasses import dataclass

import numpy as np
import pytest
from pytest import approx

import ndotl
from explain.fixtures import QUAD, get_watches, make_quad, make_renderer
from ndotl.shading import ddx, vector, watch


def make_effect(function):
    return dataclass(frozen=True)(type("Custom", (ndotl.Effect,), {"shade_pixel": staticmethod(function)}))()


@dataclass(frozen=True)
class Gain(ndotl.Effect):
    amount: float = 2.0

    def shade_pixel(self, pixel, inputs):
        return watch("input", inputs.color.sample(pixel.uv)) * vector(self.amount, self.amount, self.amount, 1)


@dataclass(frozen=True)
class Copy(ndotl.Effect):
    offset: float = 0.0  # in texels of the source

    def shade_pixel(self, pixel, inputs):
        watch("slope", ddx(watch("u", pixel.uv[..., 0])))
        return inputs.source.sample(pixel.uv + vector(self.offset, 0) * inputs.source.texel_size)


@dataclass(frozen=True)
class Resample(ndotl.Effect):
    downscale: int = 3
    offset: float = 0.0

    def get_passes(self):
        return [
            ndotl.EffectPass(Copy(self.offset), "small", self.downscale, {"source": "color"}),
            ndotl.EffectPass(Gain(), "unread"),
            ndotl.EffectPass(Copy(), "color", aliases={"source": "small"}),
        ]


@dataclass(frozen=True)
class Halve(ndotl.Tonemap):
    def map(self, color):
        return watch("halved", color / 2)


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_probe_lists_the_color_after_each_effect(engine):
    pipeline = {"effects": [Gain(2), Gain(3)], "tonemap": Halve()}
    # The quad covers half of this pixel's samples.
    objects = [make_quad(color=[0.25] * 3) | {"position": [-0.5, 0, 0]}]
    probe = make_renderer(objects=objects, pipeline=pipeline, engine=engine, samples=4).probe(4, 4)
    report = probe.as_dict()
    assert report["output"]["mean"][0] == approx(0.125)
    assert [effect["color"][0] for effect in report["effects"]] == approx([0.25, 0.75])
    assert [(each["effect"], each["value"][0]) for each in report["watches"]] == [(None, 0.375), (0, 0.125), (1, 0.25)]
    assert (
        report["output"]["bytes"] == report["image"] == [round(255 * (1.055 * 0.375 ** (1 / 2.4) - 0.055))] * 3 + [255]
    )
    assert "effect 1 (Gain)              0.750" in str(probe) and str(probe).count("watch input") == 2


def test_probe_lists_the_passes_that_run_at_their_own_texels():
    probe = make_renderer(pipeline={"effects": [Resample()]}).probe(7, 4)
    (effect,) = probe.as_dict()["effects"]
    assert [(each["writes"], each["texel"]) for each in effect["passes"]] == [("small", [2, 1]), ("color", [7, 4])]
    assert get_watches(probe, "u") == approx([2.5 / 3, 7.5 / 9])
    assert get_watches(probe, "slope") == approx([1 / 3, 1 / 9])


def test_show_renders_the_first_pass_that_has_the_watch():
    renderer = make_renderer(pipeline={"effects": [Gain(), Resample()], "tonemap": Halve()})
    assert renderer.show("u").color[0, :, 0] == approx(np.repeat([0.5, 1.5, 2.5], 3) / 3)
    assert renderer.show("slope").color == approx(np.tile([1 / 3, 1 / 3, 1 / 3, 1], (9, 9, 1)))
    assert renderer.show("input").color[4, :, 0].tolist() == [0, 0, 1, 1, 1, 1, 1, 0, 0]
    assert renderer.show("halved").color[4, 4] == approx([1, 1, 1, 1])
    with pytest.raises(ndotl.Error, match="did you mean 'slope'"):
        renderer.show("slop")


def test_probe_of_effects_follows_lens_distortion():
    opencv = {"K": [[7, 0, 4], [0, 7, 4], [0, 0, 1]], "distortion": [-0.4]}
    camera = {"opencv": opencv, "position": [0, 0, 2]}
    renderer = make_renderer(pipeline={"effects": [Gain(0.5)]}, camera=camera, background=[0.2, 0.4, 0.6])
    for pixel, expected in ((4, 4), [0.5, 0.5, 0.5, 1]), ((0, 0), [0.1, 0.2, 0.3, 1]):
        report = renderer.probe(*pixel).as_dict()
        assert report["effects"][0]["color"] == approx(expected)
        assert report["output"]["bytes"] == report["image"]
    assert renderer.diagnose() == []


def take_root(pixel, inputs):
    return inputs.color.sample(pixel.uv) + np.sqrt(0.85 - pixel.uv[..., :1])  # the fault


@dataclass(frozen=True)
class NegativeRoot(ndotl.Lighting):
    def direct(self, surface, light):
        return light.radiance * np.sqrt(0.3 - surface.position[..., :1])  # the fault


@pytest.mark.parametrize(
    ("pipeline", "stage"),
    [
        ({"effects": [make_effect(take_root), Gain(), Resample(1, 4)]}, "effect.Custom"),
        ({"effects": [Gain(), Resample(1, 2)], "lighting": NegativeRoot()}, "lighting.NegativeRoot"),
    ],
)
def test_nan_is_traced_across_effects_and_pixels(pipeline, stage):
    renderer = make_renderer(pipeline=pipeline)
    origin = renderer.probe(4, 4).as_dict()["nan"]
    assert origin["stage"] == stage and origin["code"].endswith("# the fault")
    (finding,) = renderer.diagnose()
    assert finding.kind == "nan" and finding.message.endswith("# the fault")


FILL = make_effect(lambda pixel, inputs: vector(pixel.uv, 0, 1))
SHOW_DEPTH = make_effect(
    lambda pixel, inputs: inputs.depth.sample(pixel.uv) * vector(0.4, 0.4, 0.4, 0) + vector(0, 0, 0, 1)
)


@pytest.mark.parametrize(
    ("effects", "scene", "reasons"),
    [
        ([Gain(), Gain(0), Gain()], {}, ["effect"]),
        ([Gain(), Gain(0)], {"background": "gray", "objects": [QUAD | {"scale": 0.2}]}, ["effect"]),
        ([Gain()], {"lights": [], "background": "gray"}, ["no_lights"]),
        ([Gain()], {"objects": [QUAD | {"position": [9, 0, 0]}], "background": "gray"}, ["out_of_view"]),
        ([Gain()], {"objects": []}, ["no_objects"]),
        ([Gain()], {}, []),
        ([FILL], {"objects": []}, []),
        ([SHOW_DEPTH], {"lights": []}, []),
    ],
)
def test_diagnosis_separates_the_scene_from_its_effects(effects, scene, reasons):
    findings = make_renderer(pipeline={"effects": effects}, **scene).diagnose()
    assert [finding.reason for finding in findings] == reasons
    assert ("effect" in reasons) == any("effect 1 (Gain) turns that black" in each.message for each in findings)
