"""The commands and the preview with shader files. The colour space is gamma, so a byte is 255 times its closed form."""

import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from PIL import Image

import ndotl
from ndotl.document.schema import build_json_schema
from ndotl.stages.registry import Registry
from ndotl.tools.cli import main
from ndotl.tools.preview.session import PreviewSession

PLUGIN = Path(__file__).with_name("toy_shader.py")
OPTIONS = {"plugins": [PLUGIN], "engine": "numpy"}
SCENE = """
pipeline: {shader: a.toy, effects: [effect.toy]}
scene:
  camera: {position: [0, 0, 2], fov: 10}
  objects: [{mesh: quad}, {position: [9, 0, 0], material: {shader: a.toy, properties: {tint: [2, 1, 0]}}}]
output: {size: 8, samples: 1, color_space: gamma}
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.toy").write_text('{"include": "scale.json"}')
    Path("scale.json").write_text('{"scale": 0.8}')
    Path("effect.toy").write_text('{"effect": true}')
    Path("scene.yaml").write_text(SCENE)


def run_command(text):
    with pytest.raises(SystemExit) as exit_info:
        main([*text.split(), "--plugin", str(PLUGIN), *(["--engine", "numpy"] * ("check" not in text))])
    return exit_info.value.code


def open_session(source, overrides=None):
    return PreviewSession(source, partial(ndotl.Renderer, source, overrides, **OPTIONS))


def render_center(session, changes):
    report, pixels = session.render_frame(json.dumps({"changes": changes}))
    assert (report["error"], report["rejected"]) == (None, [])
    return np.frombuffer(pixels, np.uint8).reshape(8, 8, 4)[4, 4, :3].tolist()


def test_preview_has_control_for_each_property():
    report, _ = open_session("scene.yaml").render_frame("{}")
    controls = {control["key"]: control for group in report["panel"]["groups"] for control in group["controls"]}
    prefix = "pipeline.properties."
    assert {key.removeprefix(prefix): (c["type"], c["value"]) for key, c in controls.items() if prefix in key} == {
        "tint": ("color", "#808080"), "gain": ("number", 1), "inverted": ("switch", False),
        "side": ("choice", "Back"), "offset": ("vector", (0, 0, 0, 0)),
    }  # fmt: skip
    assert controls["pipeline.effects.0.properties.gain"]["slider_range"] == (0, 2)
    assert controls["scene.objects.1.material.properties.tint"]["value"] == (2, 1, 0, 1)
    assert "pipeline.fog" in controls and not controls.keys() & {"pipeline.lighting", "pipeline.shader"}


@pytest.mark.parametrize(
    ("source", "changes", "expected"),
    [
        ("scene.yaml", {"pipeline.properties.tint": "#ff0000", "pipeline.properties.inverted": True}, [51, 255, 255]),
        ("scene.yaml", {"pipeline.effects.0.properties.gain": 2, "pipeline.effects.1": "none"}, [204] * 3),
        ("scene.yaml", {"pipeline.properties.side": "Front", "pipeline.properties.offset": [1, 2, 3, 4]}, [0] * 3),
        ("a.toy", {"pipeline.properties.gain": 0, "pipeline.properties.inverted": True}, [255] * 3),
        ("a.toy", {"pipeline.properties.gain": 0, "scene.objects.2.material.color": "#ff0000"}, [0] * 3),
    ],
)
def test_preview_changes_affect_image_and_copied_yaml(source, changes, expected):
    session = open_session(source, {"output.size": 8, "output.samples": 1, "scene.lights": []})
    assert render_center(session, changes) == expected
    details = session.describe_frame(json.dumps({"changes": changes, "probe": [4, 4]}))
    assert details.get("error") is None and "probe" in details
    Path("copy.yaml").write_text(details["yaml"])
    assert ndotl.render("copy.yaml", {"output.size": 8}, **OPTIONS).image[4, 4, :3].tolist() == expected


def test_preview_watches_includes():
    session = open_session("scene.yaml")
    Path("scale.json").write_text('{"scale": 0.40}')
    assert session.is_stale()
    session.reload()
    assert render_center(session, {}) == [51] * 3


def test_sweep_animates_property():
    assert run_command("render scene.yaml --sweep pipeline.properties.gain=0..2 --frames 3 -o frames/") == 0
    assert [Image.open(path).getpixel((4, 4))[0] for path in sorted(Path("frames").glob("*.png"))] == [0, 102, 204]


def test_turntable_orbits_default_scene():
    assert run_command("render a.toy --turntable 2 --set scene.lights=[] --size 16 -o frames/") == 0
    first, second = (np.asarray(Image.open(path)) for path in sorted(Path("frames").glob("*.png")))
    assert first[2:6, :4].tolist() != second[2:6, :4].tolist()


def test_compare_varies_shaders_and_properties():
    Path("b.toy").write_text('{"scale": 0.24}')
    varied = "--vary pipeline.shader=a.toy,b.toy --vary pipeline.properties.gain=1,2"
    assert run_command(f"compare scene.yaml {varied} -o sheet.png") == 0
    counts = {color[:3]: count for count, color in Image.open("sheet.png").getcolors(2**16)}
    assert all(counts[level, level, level] >= 64 for level in (102, 204, 31, 61))


def test_diff_gives_shader_and_pipeline_one_scene():
    Path("b.toy").write_text("{}")
    Path("a.mtl").write_text("newmtl green\nKd 0.2 0.9 0\n")
    Path("a.obj").write_text("mtllib a.mtl\nusemtl green\nv -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n")
    Path("unlit.yaml").write_text("pipeline: {lighting: unlit}")
    assert run_command("diff b.toy unlit.yaml --scene a.obj --size 8") == 0
    assert run_command("diff a.toy unlit.yaml --scene a.obj --size 8") == 1


def test_include_is_not_overwritten(capsys):
    Path("a.toy").write_text('{"include": "scale.png"}')
    Path("scale.png").write_text("{}")
    assert run_command("render a.toy --size 8 -o scale.png") == 2
    assert Path("scale.png").read_text() == "{}" and "scale.png" in capsys.readouterr().err


def test_batch_renders_again_after_include_changes():
    Path("jobs.jsonl").write_text('{"name": "a", "source": "scene.yaml"}')
    with ThreadPoolExecutor(1) as executor:
        render_batch = partial(ndotl.render_many, "jobs.jsonl", "out", executor=executor, **OPTIONS)
        assert [render_batch().rendered, render_batch().rendered] == [1, 0]
        Path("scale.json").write_text('{"scale": 0.4}')
        assert render_batch().rendered == 1


def test_check_refuses_shader(capsys):
    assert run_command("check a.toy") == 2
    assert "laws apply to stages" in capsys.readouterr().err


def test_schema_accepts_shader_keys():
    validator = jsonschema.Draft202012Validator(build_json_schema(Registry()))
    shader = {"shader": "a.shader", "properties": {"_Color": "red"}, "keywords": ["A"]}
    validator.validate(
        {"pipeline": shader | {"effects": ["b.shader", shader]}, "scene": {"objects": [{"material": shader}]}}
    )
    assert not validator.is_valid({"pipeline": {"effects": ["blom"]}})
