"""The core's side of shader files, with a language that is not ShaderLab."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ndotl
from ndotl.codegen.llvm.compiler import Kernel
from ndotl.tools.cli import main

PLUGIN = Path(__file__).with_name("toy_shader.py")
DECODED_HALF = ((0.5 + 0.055) / 1.055) ** 2.4
OUTPUT = {"size": 8, "samples": 1, "channels": ["color"]}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_shader("a.toy")
    write_shader("effect.toy", effect=True, scale=0.5)


def write_shader(name, **source):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(source))


def create_renderer(source, overrides=None, **options):
    return ndotl.Renderer(source, overrides, **{"plugins": [PLUGIN], "engine": "numpy", **options})


def make_source(pipeline=None, **material):
    scene = {"camera": {"position": [0, 0, 2], "orthographic": 0.25}, "lights": []}
    objects = [{"mesh": "quad", "material": {"shader": "a.toy", **material}}]
    return {"pipeline": pipeline or {}, "scene": scene | {"objects": objects}, "output": OUTPUT}


def assert_color(renderer, expected, overrides=None):
    np.testing.assert_allclose(renderer.render(overrides).color[4, 4, :3], np.broadcast_to(expected, 3), atol=1e-4)


def get_properties(**properties):
    scene = create_renderer(make_source(properties=properties)).build_scene()
    return scene.instances.material_instances[0].material.properties


@pytest.mark.parametrize(
    ("material", "expected"),
    [
        ({}, DECODED_HALF),
        ({"properties": {"tint": [0.5, 0.25, 1]}}, [0.5, 0.25, 1]),
        ({"properties": {"tint": "red", "inverted": True}}, [0, 1, 1]),
        ({"properties": {"tint": 1}, "keywords": "HALF"}, 0.5),
        ({"properties": {"side": "front"}}, 0),
        ({"color": [0.1, 0.2, 0.3], "texture": np.full((2, 2, 3), 0.5)}, [0.05, 0.1, 0.15]),
        ({"color": [0.1, 0.2, 0.3], "properties": {"tint": "white"}}, 1),
        ({"texture": np.full((2, 2, 3), 0.5)}, DECODED_HALF / 2),
    ],
)
def test_properties_and_keywords_reach_shader(material, expected):
    assert_color(create_renderer(make_source(**material)), expected)


def test_default_color_is_not_decoded_in_gamma_space():
    assert_color(create_renderer(make_source(), {"output.color_space": "gamma"}), 0.5)


def test_values_are_converted_by_declared_type():
    Image.new("RGB", (4, 4), "red").save("face.png")
    matrix = np.arange(16).reshape(4, 4)
    values = get_properties(tint=[1, 0.5, 0], offset=[1, 2], sky=["face.png"] * 6, matrix=matrix, gain2=[1] * 40)
    assert values["tint"].tolist() == [1, 0.5, 0, 1] and values["offset"].tolist() == [1, 2, 0, 0]
    assert values["matrix"].tolist() == list(range(16)) and values["gain2"].shape == (40,)
    assert isinstance(values["sky"], ndotl.CubeMap) and values["map"].tolist() == [1, 1, 1, 1]


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ("{Tint: red}", "5:18: scene.objects.0.material.properties.Tint: .* did you mean 'tint'"),
        ("{invertd: 1}", "did you mean 'inverted'"),
        ("{gian: 1}", "did you mean 'gain'"),
        ("{gain: [1, 2]}", "5:24: scene.objects.0.material.properties.gain: expected a number"),
        ("{map: 1}", "expected an image file"),
        ("{tint: rde}", "unknown colour 'rde'"),
        ("{side: Bak}", "Choose from: Back, Front, Off"),
    ],
)
def test_invalid_property_is_located(properties, expected):
    Path("a.yaml").write_text(f"scene:\n objects:\n - material:\n    shader: a.toy\n    properties: {properties}")
    with pytest.raises(ndotl.Error, match=expected):
        create_renderer("a.yaml").render()


def test_shader_replaces_passes_and_keeps_fog():
    fog = {"use": "linear", "start": 0, "end": 4, "color": [0, 0, 1]}
    pipeline = {"fog": fog, "raster": "points", "passes": [{"lighting": "normals"}, {}]}
    color = create_renderer(make_source(pipeline, properties={"tint": "red"})).render().color[4, 4, :3]
    np.testing.assert_allclose(color, [0.5, 0, 0.5], atol=1e-3)


@pytest.mark.parametrize(
    ("pipeline", "expected"),
    [
        ({"effects": ["effect.toy"]}, 0.5),
        ({"effects": [{"shader": "effect.toy", "properties": {"gain": 0.5}}, "none", "effect.toy"]}, 0.125),
        ({"shader": "effect.toy", "properties": {"gain": 0.4}}, 0.2),
    ],
)
def test_shader_runs_as_effect(pipeline, expected):
    assert_color(create_renderer(make_source(pipeline, properties={"tint": 1})), expected)


def test_bare_shader_draws_only_sphere():
    output = {"output": {"size": 32, "samples": 1, "channels": ["color", "object_id"]}, "scene.lights": []}
    frame = create_renderer("a.toy", output).render({"pipeline.properties": {"gain": 0, "inverted": True}})
    is_white = (frame.color[..., :3] == 1).all(axis=-1)
    assert set(np.unique(frame.object_id)) >= {1, 2, 3, 4} and np.array_equal(is_white, frame.object_id == 1)
    other = create_renderer("a.toy", output, pipeline={"lighting": "normals"}).render()
    np.testing.assert_array_equal(other.color[~is_white], frame.color[~is_white])


def test_bare_effect_is_applied_to_scene():
    renderer = create_renderer("effect.toy", {"output": OUTPUT, "scene.lights": []})
    expected = renderer.render({"pipeline.shader": None}).color[..., :3] / 2
    np.testing.assert_allclose(renderer.render().color[..., :3], expected, atol=1e-5)


def test_pipeline_shader_takes_model_material():
    Path("a.mtl").write_text("newmtl green\nKd 0 1 0\n")
    Path("a.obj").write_text("mtllib a.mtl\nusemtl green\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n")
    overrides = {"output": OUTPUT, "scene.camera": {"position": [0, 0, 2]}, "scene.studio": "plain"}
    assert_color(create_renderer("a.obj", overrides, pipeline="a.toy"), [0, 1, 0])


def test_includes_are_confined_and_listed():
    write_shader("shaders/b.toy", include="../a.toy")
    with pytest.raises(ndotl.Error, match=r"b\.toy: '\.\./a\.toy' is outside the shader's directory"):
        create_renderer("shaders/b.toy").build_scene()
    renderer = create_renderer("shaders/b.toy", {"pipeline.effects": ["effect.toy"]}, allow=["."])
    renderer.build_scene()
    assert {path.name for path in renderer.builder.files} == {"a.toy", "b.toy", "effect.toy"}


def test_edited_include_is_reloaded():
    write_shader("a.toy", include="scale.json")
    write_shader("scale.json", scale=1)
    renderer = create_renderer(make_source({"effects": ["effect.toy"]}, properties={"tint": 1}))
    assert_color(renderer, 0.5)
    write_shader("scale.json", scale=0.5)
    assert_color(renderer, 0.25)
    write_shader("effect.toy", effect=True, scale=0.25)
    assert_color(renderer, 0.125)
    write_shader("scale.json", error="broken")
    with pytest.raises(ndotl.Error, match="broken"):
        renderer.render()
    write_shader("scale.json", scale=2)
    assert_color(renderer, 0.5)


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({"pipeline.effects.0.properties.gain": 0.5}, 0.25),
        ({"pipeline.effects.effect": {"properties": {"gain": 0.5}}}, 0.25),
        ({"pipeline.effects.0": "none"}, 1),
        ({"pipeline.effects.1": "effect.toy"}, 0.25),
    ],
)
def test_shader_effect_is_overridden(overrides, expected):
    source = make_source({"effects": ["effect.toy", "none"]}, properties={"tint": 1})
    assert_color(create_renderer(source), expected, overrides)


def test_new_value_compiles_nothing(monkeypatch):
    renderer = create_renderer(make_source({"effects": ["effect.toy"]}, properties={"tint": 1}), engine="compiled")
    assert_color(renderer, 0.5)
    monkeypatch.setattr(Kernel, "__init__", lambda *_: pytest.fail("built a kernel"))
    overrides = {"scene.objects.0.material.properties.gain": 0.5, "pipeline.effects.0.properties.gain": 0.5}
    assert_color(renderer, 0.125, overrides)


def test_shader_error_is_one_line(capsys):
    write_shader("a.toy", error="no such variable")
    Path("a.yaml").write_text("scene: {objects: [{material: {shader: a.toy}}]}")
    with pytest.raises(SystemExit, match="2"):
        main(["render", "a.yaml", "--plugin", str(PLUGIN), "-o", "a.png"])
    assert capsys.readouterr().err.splitlines() == ["error: a.toy:3:7: no such variable"]
