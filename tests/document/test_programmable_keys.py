"""Overrides, merging, schema and confinement of pass state, effects, properties and attributes."""

import numpy as np
import pytest
from jsonschema import Draft202012Validator

from ndotl.document import build_json_schema

PROPERTIES = "scene.objects.0.material.properties"
TRIANGLE = {"positions": np.eye(3).tolist(), "triangles": [[0, 1, 2]]}


def make_source(**object_keys):
    return {"scene": {"objects": [object_keys]}}


def test_null_unsets_a_property_or_attribute(load):
    mesh = TRIANGLE | {"attributes": {"a": [1, 2, 3], "b": None}}
    source = make_source(mesh=mesh, material={"properties": {"a": 1, "b": None, "c": 2}})
    (item,) = load(source, {f"{PROPERTIES}.c": None, f"{PROPERTIES}.d": None}).scene.objects
    assert item.material.properties == {"a": (1,)} and item.mesh.attributes.keys() == {"a"}


@pytest.mark.parametrize(("suffix", "value"), [(".wrap", "clamp"), ("", {"wrap": "clamp"})])
def test_sampler_override_applies_to_bare_file(load, tmp_path, suffix, value):
    (path := tmp_path / "a.png").touch()
    source = make_source(material={"properties": {"noise": "a.png"}})
    source["pipeline"] = {"lighting": {"use": "test_tinted", "ramp": "a.png"}}
    document = load(source, {f"{PROPERTIES}.noise{suffix}": value, f"pipeline.lighting.ramp{suffix}": value})
    configs = document.scene.objects[0].material.properties["noise"], document.pipeline.lighting.parameters["ramp"]
    assert [(config.image, config.wrap) for config in configs] == [(path, "clamp")] * 2


def test_index_override_uses_only_the_keys_own_default(load, get_load_error):
    assert load({}, {"pipeline.passes.0.depth_offset.1": -1}).pipeline.passes[0].depth_offset == (0, -1)
    assert "there is no list here" in get_load_error(make_source(), {f"{PROPERTIES}.scale.1": 5})


def test_effect_override_by_stage_name(load):
    source = {"pipeline": {"effects": ["vignette", {"use": "bloom", "intensity": 3}]}}
    overrides = {"pipeline.effects.bloom.intensity": 2, "pipeline.effects.vignette.color": "white"}
    vignette, bloom = load(source, overrides).pipeline.effects
    assert (vignette.parameters["color"].rgba, bloom.parameters["intensity"]) == ((1, 1, 1, 1), 2)


def test_extends_merges_properties_and_replaces_effects(load, tmp_path):
    (tmp_path / "base.yaml").write_text(
        "pipeline: {effects: [bloom]}\nscene: {time: 2, objects: [{material: {properties: {a: 1}}}]}"
    )
    document = load("extends: base.yaml\npipeline: {effects: [vignette]}", {PROPERTIES: {"b": 2}})
    assert ([effect.name for effect in document.pipeline.effects], document.scene.time) == (["vignette"], 2)
    assert document.scene.objects[0].material.properties == {"a": (1,), "b": (2,)}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ({"pipeline": {"effects": [{"bloom": {"intensity": 2}}]}}, "effects.0: expected the effect's name as `use`"),
        ({"pipeline": {"passes": [{"queue": True}]}}, "queue: expected an integer or a queue's name"),
        (make_source(material={"properties": {"m": np.ones((1025, 4))}}), "properties.m: expected 1 to 4096"),
        (make_source(mesh=TRIANGLE | {"attributes": {"a": np.ones((3, 5, 2))}}), "attributes.a: expected a number or"),
        ("scene: {objects: [{material: {properties: {a: ../a.png}}}]}", "properties.a: '../a.png' is outside"),
        ("scene: {objects: [{material: {properties: {a: {image: ../a.png}}}}]}", "a.image: '../a.png' is outside"),
    ],
)
def test_invalid_value_reports_its_key(get_load_error, source, expected):
    assert expected in get_load_error(source)


def test_schema_accepts_valid_keys(load, registry):
    mesh = TRIANGLE | {"attributes": {"scalar": [1, 2, 3], "pair": [[1, 2]] * 3}}
    state = {"stencil": {"reference": 1}, "queue": "geometry+1", "color_mask": 0, "depth_offset": [-1, -1]}
    source = make_source(mesh=mesh, material={"properties": {"a": [1, 2], "b": "red"}})
    source["pipeline"] = {"passes": [state], "effects": ["bloom"]}
    assert load(source).pipeline.passes[0].queue == 2001
    assert Draft202012Validator(build_json_schema(registry)).is_valid(source)
