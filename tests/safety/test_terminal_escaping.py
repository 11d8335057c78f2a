"""Names from files reach the terminal without control characters, and otherwise unchanged."""

import json
from pathlib import Path

import pytest

import ndotl
from ndotl.errors import escape_control_characters, has_control_characters
from ndotl.tools.cli import main

NAME = "a\x1b[2J\x9b\u202e\r\nz"
ESCAPED_NAME = r"a\x1b[2J\x9b\u202e\r\nz"
LEGITIMATE_NAMES = ["10.41\u202fAM", "می\u200cخواهم", "👩\u200d🔬", "電球\u3000一", "a\xa0b", "שם\u200f", "C:\\maps"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def get_output(capsys):
    def run_command(*arguments):
        with pytest.raises(SystemExit):
            main(arguments)
        return "".join(capsys.readouterr())

    return run_command


def write_scene(**scene):
    Path("a.json").write_text(json.dumps({"scene": scene, "output": {"size": 8}}))
    return "a.json"


def assert_escaped(output):
    assert ESCAPED_NAME in output
    assert not set(output) & set("\x1b\x9b\u202e\r")


@pytest.mark.parametrize("code", [0, 7, 8, 9, 10, 0x1B, 0x7F, 0x85, 0x9B, 0x2028, 0x202A, 0x202E, 0x2066, 0xDC9B])
def test_control_character_is_escaped(code):
    assert has_control_characters(chr(code))
    assert escape_control_characters(chr(code)) == ascii(chr(code))[1:-1]


@pytest.mark.parametrize("name", LEGITIMATE_NAMES)
def test_legitimate_name_is_unchanged(name, get_output):
    assert not has_control_characters(name)
    assert name in get_output("render", write_scene(objects=[{"mesh": name}]), "-o", "a.png")
    assert name in get_output("probe", write_scene(objects=[{"name": name}]), "4", "4", "--engine", "numpy")


@pytest.mark.parametrize(
    "scene",
    [
        {"objects": [{"mesh": NAME}]},
        {"objects": [{"mesh": f"{NAME}.obj"}]},
        {"objects": [{"pipeline": {"lighting": NAME}}]},
        {NAME: 1},
    ],
)
def test_error_is_escaped(scene, get_output):
    assert_escaped(get_output("render", write_scene(**scene), "-o", "a.png"))
    with pytest.raises(ndotl.Error) as caught:
        ndotl.Renderer("a.json")
    assert_escaped(str(caught.value))


def test_suggestion_is_escaped(get_output):
    write_scene(objects=[{"name": NAME}])
    assert_escaped(get_output("render", "a.json", "--set", "scene.objects.b.scale=2", "-o", "a.png"))


def test_notice_is_escaped(get_output):
    Path(f"{NAME}.obj").write_text("mtllib missing.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl a\nf 1 2 3\n")
    assert_escaped(
        get_output("render", f"{NAME}.obj", "--size", "8", "--engine", "numpy", "--studio", "plain", "-o", "a.png")
    )
    with pytest.warns(ndotl.Notice) as notices:
        ndotl.Renderer(f"{NAME}.obj").build_scene()
    assert_escaped(str(notices[0].message))


def test_probe_text_is_escaped_and_json_is_exact(get_output):
    source = write_scene(objects=[{"name": NAME}], lights=[{"name": NAME}])
    arguments = "probe", source, "4", "4", "--engine", "numpy"
    assert_escaped(get_output(*arguments))
    assert json.loads(get_output(*arguments, "--json"))["fragments"][0]["object"]["name"] == NAME


def test_diagnosis_is_escaped():
    source = write_scene(objects=[{}], lights=[{"name": NAME, "type": "point", "position": [0, 0, 50]}])
    assert_escaped("\n".join(map(str, ndotl.Renderer(source, engine="numpy").diagnose())))


def test_list_is_escaped(get_output):
    hook = "import ndotl\n@ndotl.hookimpl\ndef ndotl_pipelines():\n"
    Path("plugin.py").write_text(f"{hook}    return {{{NAME!r}: 'a.yaml'}}\n")
    assert_escaped(get_output("list", "--plugin", "plugin.py"))


def test_usage_error_is_escaped(get_output):
    output = get_output("info", "a.obj", "b\x1b\u202e.obj")
    assert r"b\x1b\u202e.obj" in output
