from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pytest

import ndotl


@dataclass(frozen=True)
class Flat(ndotl.Lighting):
    tint: ndotl.Color = "#808080"
    gain: Annotated[float, ndotl.Range(0, 9)] = 1
    steps: int = 3
    ramp: ndotl.Texture | None = None

    def indirect(self, surface, environment):
        return self.tint * self.gain


@pytest.fixture
def make_passes(open_source):
    def build_passes(pipeline, overrides=None, /, **item):
        return (
            open_source({"pipeline": pipeline, "scene": {"objects": [item]}})(overrides)
            .instances.material_instances[0]
            .passes
        )

    return build_passes


def get_stage_name(stage):
    return type(stage).__name__.lower()


def test_defaults_of_first_and_later_passes(make_passes):
    passes = make_passes({"passes": [{}, {}, {"blend": "replace"}, {"base": True, "depth_write": True}]})
    assert [get_stage_name(each.blend) for each in passes] == ["replace", "add", "replace", "add"]
    assert [each.depth_write for each in passes] == [True, False, True, True]
    assert [each.base for each in passes] == [True, False, False, True]
    assert passes[0].lighting is passes[1].lighting and passes[0].depth_test == "less_equal"


def test_blended_material_defaults(make_passes):
    passes = make_passes({"passes": [{}, {}]}, material={"alpha": "blend"})
    assert [(get_stage_name(each.blend), each.depth_write) for each in passes] == [("alpha", False), ("add", False)]


@pytest.mark.parametrize("model", ["unlit", Flat()])
def test_unlit_pass_is_base_if_first_or_explicit(make_passes, model):
    passes = [{}, {}, {"lighting": model}, {"lighting": "phong"}, {"lighting": model, "base": False}]
    assert [each.base for each in make_passes({"lighting": model, "passes": passes})] == [
        True,
        False,
        True,
        False,
        False,
    ]


def test_stage_precedence_is_pass_object_file_model(make_passes, model_file):
    mesh, object_pipeline = str(model_file.path), {"lighting": "unlit"}
    assert get_stage_name(make_passes({})[0].lighting) == "lambert"
    assert get_stage_name(make_passes({}, mesh=mesh)[0].lighting) == "pbr"
    assert get_stage_name(make_passes({"lighting": "lambert"}, mesh=mesh)[0].lighting) == "lambert"
    passes = make_passes(
        {"lighting": "phong", "passes": [{}, {"lighting": "normals"}]}, mesh=mesh, pipeline=object_pipeline
    )
    assert [get_stage_name(each.lighting) for each in passes] == ["unlit", "normals"]


@pytest.mark.parametrize(
    ("raster", "double_sided", "cull"),
    [(None, False, "back"), (None, True, "none"), ("triangles", True, "none"), ({"cull": "back"}, True, "back")],
)
def test_explicit_cull_overrides_double_sided(make_passes, raster, double_sided, cull):
    assert make_passes({"raster": raster}, material={"double_sided": double_sided})[0].raster.cull == cull


@pytest.mark.parametrize(("space", "grey"), [("linear", 0.21586), ("gamma", 128 / 255)])
@pytest.mark.parametrize("ramp", [np.zeros((2, 2, 3), np.uint8), ndotl.Texture.from_pixels(np.zeros((2, 2, 3)))])
def test_stage_instance_fields_are_converted(make_passes, space, grey, ramp):
    stage = make_passes({"lighting": Flat(gain=2, ramp=ramp)}, {"output.color_space": space})[0].lighting
    assert stage.tint.dtype == np.float32 and stage.tint == pytest.approx([grey] * 3, abs=1e-5)
    assert (type(stage.gain), stage.gain, type(stage.steps)) == (float, 2, int)
    assert stage.ramp.srgb == (space == "linear")


def test_equal_materials_and_passes_are_interned(open_source):
    objects = [
        {"material": {"color": "white"}, "pipeline": {"lighting": Flat(gain=1)}},
        {"pipeline": {"lighting": {"use": Flat, "gain": 1.0}, "cone": "smooth"}},
        {"material": {"color": "red"}, "pipeline": {"lighting": Flat()}},
    ]
    first, second, third = open_source({"scene": {"objects": objects}})().instances.material_instances
    assert first is second and first is not third and first.passes is third.passes


def test_bare_model_uses_pbr_neutral_unless_unlit(open_source, model_file):
    build = open_source(str(model_file.path))
    assert get_stage_name(build().output.tonemap) == "pbrneutral"
    tonemap = build({"pipeline.tonemap.exposure": 1}).output.tonemap
    assert (get_stage_name(tonemap), tonemap.exposure) == ("pbrneutral", 1)
    assert get_stage_name(build({"pipeline.tonemap": "clamp"}).output.tonemap) == "clamp"
    assert (
        get_stage_name(open_source({"scene": {"objects": [{"mesh": str(model_file.path)}]}})().output.tonemap)
        == "clamp"
    )
    part = replace(model_file.model.parts[0], material=ndotl.Material(lighting="unlit"))
    model_file.model = ndotl.Model((part,))
    assert get_stage_name(open_source(str(model_file.path))().output.tonemap) == "clamp"
