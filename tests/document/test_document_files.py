"""Parsing of pipeline files, with the encodings and typing errors of real files."""

import gc
import json

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ndotl import Error, limits
from ndotl.document import DocumentSource, parse_setting, parse_value, yaml_text
from ndotl.document.models import ColorConfig

CLEAN = """\
pipeline:
  lighting: {use: test_tinted, mode: soft_edge}
scene:
  camera: {position: [-0.5, 0, 3], near: 0.001, far: 1000}
  lights:
    - type: point  # 点光源
      name: 電球
      color: "#ff8040"
  objects:
    - {mesh: sphere, id: 10}
"""


@pytest.fixture(params=["libyaml", "python"])
def yaml_parser(request, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(yaml_text, "_PARSER", yaml.BaseLoader)


@pytest.mark.parametrize(
    "contents",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("scene:", "\t\n \t # indented by an editor\nscene:") + "\t",
        CLEAN.replace("  objects:", "\t\n\t# a note\n  objects:").replace("\n", "\r\n"),
        CLEAN.replace("id: 10", "id: 10, scale: , fit : "),
        f"---\n{CLEAN}---\n",
        CLEAN.replace("test_tinted", "Test-Tinted").replace("soft_edge", "SoftEdge"),
        CLEAN.replace("point", "Ｐoint").replace("sphere", "SPHERE").replace("ff8040", "FF8040"),
        CLEAN.replace("0.001", "1e-3").replace("1000", "1.0e3").replace("-0.5", "-.5").replace("id: 10", "id: 010"),
    ],
)
def test_equivalent_encodings_and_spellings_parse_equally(load, yaml_parser, contents):
    document = load(contents)
    camera, (light,), (item,) = document.scene.camera, document.scene.lights, document.scene.objects
    assert (camera.position, camera.near, camera.far) == ((-0.5, 0, 3), 0.001, 1000)
    assert (light.type, light.name, light.color) == (
        "point",
        "電球",
        ColorConfig((1, 128 / 255, 64 / 255, 1), srgb=True),
    )
    assert (item.mesh, item.id) == ("sphere", 10)
    assert (document.pipeline.lighting.name, document.pipeline.lighting.parameters["mode"]) == (
        "test_tinted",
        "soft_edge",
    )


@pytest.mark.parametrize(
    ("text", "location", "expected"),
    [
        ("scene:\n  background: #ff0000\n", "2:15", 'quote the colour: "#ff0000"'),
        ("scene:\n  lights:\n  - {color: #f00, type: point}\n  ambient: red\n", "3:13", "quote"),
        ("scene:\n\tambient: red\n", "2:1", "tab"),
        ("scene:\n  lights: []\n  ambient: red\n  lights: []\n", "4:3", "line 2 and line 4"),
        ("scene:\n  background: [255, 128, 0]\n", "2:15", '0 to 255, but colours run from 0 to 1; write "#ff8000"'),
        ("scene:\n  background: [1, 1, 1, 255]\n", "2:15", "alpha"),
        ("scene:\n  background: 808080\n", "2:15", '"#rrggbb"'),
        ("scene:\n  background: 0xff8040\n", "2:15", '"#rrggbb"'),
        ("scene:\n  camera: {position: (0, 1, 3)}\n", "2:26", "write a list as [0, 1, 3]"),
        ("scene:\n  lights: [{intensity: 0,5}]\n", "2:26", "a fraction as 0.5"),
        ("scene:\n  camera: {fov: 1e-320}\n", "2:17", "at least 1e-30"),
        ("scene:\n  camera: {opencv: {K: [[1e-320, 0, 1], [0, 1, 1], [0, 0, 1]]}}\n", "2:24", "above 0"),
        ("scene:\n  lights: [{type: point, shadows}]\n", "2:26", "'shadows' has no value"),
        ("scene:\n  objects:\n  - {name: 箱, material: {double_sided, color: red}}\n", "3:26", "no value"),
        (r'{"description": "\ud83c\udfa8", "nope": 1}', "1:33", "unknown key 'nope'"),
        ("fov: 30\n", "1:1", "belongs under scene.camera"),
        ("scene:\n  objects:\n  - color: red\n", "3:5", "belongs under material"),
        ("scene:\n  objects:\n  - mesh:cube\n", "3:5", "colon and a plain space"),
        ("scene:\n  background: gren\n", "2:15", "did you mean 'green'"),
        ("scene:\n  lights:\n  - direction: [0, 0, 0]\n", "3:16", "zero"),
        ("scene:\n  lights:\n  - {type: pont}\n", "3:12", "did you mean 'point'"),
        ("scene:\n  lights:\n    type: point\n", "2:3", "expected a list"),
        ("scene:\n  camera:\n    postion: [0, 0, 1]\n", "3:5", "did you mean 'position'"),
        ("scene:\n  camera: {fov:45}\n", "2:12", "colon and a space"),
        ("scene:\n  camera: {position: [0, .nan, 1]}\n", "2:26", "finite"),
        ("scene:\n  camera: {position: [0, 1]}\n", "2:22", "too few"),
        ("scene:\n  camera: {fov: 180}\n", "2:17", "must be below 180"),
        ("scene:\n  camera: {fov: 40, orthographic: 2}\n", "2:35", "alternatives"),
        ("scene:\n  objects:\n  - mesh: bunny.toy\n", "3:11", "no such file"),
        ("scene:\n  objects:\n  - mesh: spere\n", "3:11", "did you mean 'sphere'"),
        ("scene:\n  objects:\n  - pipeline: {tonemap: clamp}\n", "3:25", "per file"),
        ("scene:\n  objects:\n  - pipeline: {lighting: test_warp}\n", "3:26", "did you mean 'test_wrap'"),
        ("pipeline:\n  lighting: {use: test_wrap, amont: 1}\n", "2:30", "did you mean 'amount'"),
        ("pipeline:\n  lighting: {use: test_wrap, amount: 2}\n", "2:38", "at most 1"),
        ("pipeline:\n  passes:\n  - {}\n  - {lighting: test_warp}\n", "4:16", "test_wrap"),
        ("piepline:\n", "1:1", "did you mean 'pipeline'"),
        ("output: {size: [100000, 1]}", "1:16", "limit"),
        ("output: {channels: [image, dept]}", "1:28", "did you mean 'depth'"),
        ("scene: !!python/object/apply:os.getcwd []", "1:8", "data"),
        ("scene: {}\n---\noutput: {}", "3:1", "second document"),
        ("scene: &a {camera: *a}", "1:20", "anchor"),
        ("scene:\n  ambient:\u00a0red\n  lights: []", "2:11", "U+00A0"),
        ("```yaml\nscene:\n```", "1:1", "Markdown"),
        ("- scene", "1:1", "expected keys"),
        ("extends: test_bundle", "1:10", "did you mean 'test_bundled'"),
        ("extends: a.yaml", "1:10", "cycle: a.yaml -> a.yaml"),
        ("scene: " + "[" * 2000, "1:", "nested"),
        ("\n# é".encode("cp1252") + b"\n", "2:1", "UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_error_reports_location_and_cause(get_load_error, yaml_parser, text, location, expected):
    message = get_load_error(text)
    assert message.startswith(f"a.yaml:{location}")
    assert expected in message


def test_json_surrogate_pairs_are_decoded(load, yaml_parser):
    assert load(json.dumps({"scene": {"objects": [{"name": "𠮷 🎨"}]}})).scene.objects[0].name == "𠮷 🎨"


def test_single_quotes_have_no_escapes(load, yaml_parser):
    assert load(r"scene: {objects: [{name: '\ud83c\udfa8'}]}").scene.objects[0].name == r"\ud83c\udfa8"


def test_shaderlab_spellings(load):
    pipeline = load("pipeline: {raster: {cull: Off}, passes: [{depth_test: LEqual}, {depth_test: GEqual}]}").pipeline
    assert pipeline.raster.parameters["cull"] == "none"
    assert [each.depth_test for each in pipeline.passes] == ["less_equal", "greater_equal"]


def test_maximum_extends_depth(load, get_load_error, tmp_path):
    for number in range(1, limits.EXTENDS_DEPTH + 1):
        (tmp_path / f"{number}.yaml").write_text(f"extends: {number - 1}.yaml" if number > 1 else "description: first")
    assert load(f"extends: {limits.EXTENDS_DEPTH - 1}.yaml").description == "first"
    assert "limit" in get_load_error(f"extends: {limits.EXTENDS_DEPTH}.yaml")


def test_limits_on_aliases_size_and_extends(get_load_error, tmp_path):
    exponential_aliases = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    assert "aliases" in get_load_error(exponential_aliases)
    assert "nested" in get_load_error("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(40)))
    assert "16 MiB" in get_load_error(b" " * (limits.DOCUMENT_BYTES + 1))
    for number in range(40):
        (tmp_path / f"{number}.yaml").write_text(f"extends: {number + 1}.yaml")
    assert "limit of 32" in get_load_error("extends: 0.yaml")
    loop = {}
    loop["scene"] = loop
    assert "contains itself" in get_load_error(loop)


def test_aliases_and_merge_keys(load):
    first, second, third = load(
        "scene:\n  objects:\n  - material: &red {color: red}\n  - material: *red\n  - material: {<<: *red, metallic: 1}"
    ).scene.objects
    assert first.material is second.material
    assert (third.material.color.rgba, third.material.metallic) == ((1, 0, 0, 1), 1)


def test_paths_are_relative_to_containing_file(load, registry, tmp_path):
    directory = tmp_path / "私の models"
    directory.mkdir()
    for path in (directory / "a b.toy", directory / "wood.png", tmp_path / "wood.png"):
        path.touch()
    (directory / "base.yaml").write_text("scene: {objects: [{mesh: a b.toy, material: {texture: wood.png}}]}")
    document = load("extends: 私の models\\base.yaml", {"scene.objects.0.material.normal_map": "wood.png"})
    (item,) = document.scene.objects
    assert (item.mesh, item.material.texture.image) == (directory / "a b.toy", directory / "wood.png")
    assert item.material.normal_map.image == tmp_path / "wood.png"
    assert document.format_location("scene", "objects", 0, "mesh") == "私の models/base.yaml:1:26: scene.objects.0.mesh"
    assert (
        document.format_location("scene", "objects", 0, "material", "normal_map")
        == "scene.objects.0.material.normal_map"
    )
    assert DocumentSource("a.yaml", registry).files == (tmp_path / "a.yaml", directory / "base.yaml")


def test_source_accepts_model_or_bundled_name(registry, tmp_path):
    (tmp_path / "thing.TOY").touch()
    document = DocumentSource(tmp_path / "thing.TOY", registry, pipeline="test_bundled").document({"output.samples": 1})
    assert document.is_bare_model
    assert (document.scene.objects[0].mesh, document.pipeline.lighting.name) == (tmp_path / "thing.TOY", "test_wrap")
    assert document.output.size == (512, 512)
    bundled = DocumentSource("Test-Bundled", registry).document()
    assert (bundled.output.size, bundled.is_bare_model) == ((8, 4), False)
    with pytest.raises(Error, match=r"no such file.*did you mean 'thing\.TOY'"):
        DocumentSource(tmp_path / "thin.TOY", registry)


def test_parse_setting():
    assert parse_setting("a.b = [1e-3, -.5, off, 010, null, a=b]") == ("a.b", [0.001, -0.5, "off", 10, None, "a=b"])
    assert parse_value("#ff8040") == parse_value("'#ff8040'") == "#ff8040"
    for invalid in ("a.b", "=1", "a=[1", "a={color: #fff}"):
        with pytest.raises(Error):
            parse_setting(invalid)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 9), st.text("[]{}:,-#&*!\"'\t\n 09.ex~", max_size=3)),
        max_size=3,
    )
)
def test_mutated_file_parses_or_raises_located_error(load, edits):
    text = CLEAN
    for start, length, inserted in edits:
        text = text[:start] + inserted + text[start + length :]
    try:
        assert load(text).output.size == (512, 512)
    except Error as error:
        assert str(error).startswith("a.yaml:")


@pytest.mark.parametrize("is_enabled", [True, False])
def test_loading_restores_gc_state(load, get_load_error, is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        load("scene: {}")
        get_load_error("scene: [")
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()
