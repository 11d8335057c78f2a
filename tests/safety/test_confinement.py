"""A pipeline file reads only below its own directory, the working directory and the allowed directories."""

import json
import os
import pickle
import shutil
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest
from PIL import Image

import ndotl
from ndotl.document import DocumentSource
from ndotl.stages.registry import Registry
from ndotl.tools.cli import main
from ndotl.tools.preview.session import PreviewSession

OUTSIDE = "is outside the pipeline file's directory.*--allow"
TRIANGLE_OBJ = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n"
RED, GREEN = [255, 0, 0, 255], [0, 255, 0, 255]
MAP_KEYS = ["texture", *(f"{name}_map" for name in ("specular", "emission", "metallic", "roughness", "normal"))]
MAP_KEYS += ["occlusion_map", "height_map"]
TEMPLATES = [
    "extends: DIRECTORY/base.yaml",
    "scene: {objects: [{mesh: DIRECTORY/model.obj}]}",
    "scene: {background: DIRECTORY/image.png}",
    "scene: {background: {image: DIRECTORY/image.png}}",
    "scene: {ambient: {environment: DIRECTORY/image.png}}",
    *(f"scene: {{objects: [{{material: {{{key}: DIRECTORY/image.png}}}}]}}" for key in MAP_KEYS),
    "scene: {objects: [{material: {<<: {texture: {image: DIRECTORY/image.png}}}}]}",
    "scene: {objects: [{material: {properties: {_Ramp: DIRECTORY/image.png}}}]}",
    "pipeline: {effects: [{use: test_grade, table: DIRECTORY/image.png}]}",
    "pipeline: {lighting: {use: test_lookup, ramp: DIRECTORY/image.png}}",
    "pipeline: {lighting: {use: test_lookup, table_path: DIRECTORY/image.png}}",
    "pipeline: {passes: [{lighting: {use: test_lookup, ramp: DIRECTORY/image.png}}]}",
    "scene: {objects: [{pipeline: {lighting: {use: test_lookup, ramp: DIRECTORY/image.png}}}]}",
]


@dataclass(frozen=True)
class Lookup(ndotl.Lighting):
    ramp: ndotl.Texture | None = None
    table_path: Path | None = None


@dataclass(frozen=True)
class Grade(ndotl.Effect):
    table: ndotl.Texture | None = None


@ndotl.hookimpl
def ndotl_stages():
    return {"test_lookup": Lookup, "test_grade": Grade}


@pytest.fixture(scope="module")
def registry():
    return Registry([sys.modules[__name__]])


@pytest.fixture(autouse=True)
def private_directory(tmp_path, monkeypatch):
    """The working directory is `upload`, with a green image. Its sibling `upload-private` has a red one."""
    for name, color in ("upload", GREEN), ("upload-private", RED):
        write_file(tmp_path / name / "base.yaml", "description: secret")
        write_file(tmp_path / name / "model.obj", TRIANGLE_OBJ)
        Image.new("RGBA", (2, 2), tuple(color)).save(tmp_path / name / "image.png")
    monkeypatch.chdir(tmp_path / "upload")
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("link").symlink_to("../upload-private")
    return tmp_path / "upload-private"


def write_file(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return str(path)


def write_background(name, path="a.yaml"):
    return write_file(path, json.dumps({"scene": {"background": name, "objects": [{}]}, "output": {"size": 8}}))


def get_error(function, *arguments, **keywords):
    with pytest.raises(ndotl.Error) as caught:
        function(*arguments, **keywords)
    return str(caught.value)


def render_corner(source, overrides=None, **options):
    return ndotl.render(source, overrides, engine="numpy", **options).image[0, 0].tolist()


def run_cli(*arguments):
    with pytest.raises(SystemExit) as caught:
        main(arguments)
    return caught.value.code


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_file_key_is_confined(template, registry, private_directory):
    DocumentSource(write_file("a.yaml", template.replace("DIRECTORY", ".")), registry)
    write_file("a.yaml", template.replace("DIRECTORY", "../upload-private"))
    with pytest.raises(ndotl.Error, match=rf"^a\.yaml:1:\d+: .*{OUTSIDE}"):
        DocumentSource("a.yaml", registry)
    DocumentSource("a.yaml", registry, allow=[private_directory])


@pytest.mark.parametrize(
    "spelling",
    ["../upload-private/", "..\\upload-private\\", "link/", "link\\", "~/upload-private/", "{}/", "file://{}/"],
)
def test_every_spelling_is_confined_and_hides_existence(spelling, private_directory):
    write_background(spelling.format(private_directory) + "image.png")
    assert render_corner("a.yaml", allow=private_directory) == RED
    with pytest.raises(ndotl.Error, match=OUTSIDE) as caught:
        render_corner("a.yaml")
    (private_directory / "image.png").rename(private_directory / "images.png")
    assert get_error(render_corner, "a.yaml") == str(caught.value)
    shutil.rmtree(private_directory)
    assert get_error(render_corner, "a.yaml") == str(caught.value)


@pytest.mark.parametrize("target", ["image.png", "missing.png", "image.png/child.png", "missing/child.png"])
def test_symlink_to_outside_file_is_refused(target, private_directory):
    Path("alias.png").symlink_to(private_directory / target)
    with pytest.raises(ndotl.Error, match=OUTSIDE):
        render_corner(write_background("alias.png"))


@pytest.mark.parametrize("directory", ["upload-private", "missing"])
def test_path_through_outside_directory_hides_its_existence(directory):
    assert render_corner(write_background(f"../{directory}/../upload/image.png")) == GREEN


def test_parent_of_symlink_does_not_escape():
    assert "no such file" in get_error(render_corner, write_background("link/../upload-private/image.png"))


@pytest.mark.parametrize("user", ["root", "no-such-user"])
def test_home_directory_hides_user_existence(user):
    with pytest.raises(ndotl.Error, match=OUTSIDE):
        render_corner(write_background(f"~{user}/image.png"))


@pytest.mark.parametrize("prefix", ["//HOST/share/", "\\\\HOST\\share\\", "file://HOST/share/", "//./UNC/HOST/share/"])
def test_network_path_is_refused_before_any_system_call(prefix, registry, monkeypatch):
    accessed_paths = []

    def intercept(function, path, *arguments, **keywords):
        if "HOST" not in str(path):
            return function(path, *arguments, **keywords)
        accessed_paths.append(path)
        raise FileNotFoundError

    functions = {os: ["stat", "lstat", "scandir", "listdir", "readlink"], os.path: ["realpath", "isfile", "isdir"]}
    for module, names in functions.items():
        for name in names:
            monkeypatch.setattr(module, name, partial(intercept, getattr(module, name)))
    for template in TEMPLATES:
        write_file("a.yaml", template.replace("DIRECTORY/", prefix))
        with pytest.raises(ndotl.Error, match=OUTSIDE):
            DocumentSource("a.yaml", registry, allow=[Path("/")])
    assert accessed_paths == []


def test_own_directory_and_working_directory_are_permitted(private_directory):
    assert render_corner(write_background("image.png", private_directory / "a.yaml")) == RED
    assert render_corner(write_background("../upload/image.png", private_directory / "a.yaml")) == GREEN
    assert render_corner("link/a.yaml") == GREEN
    assert render_corner(write_background("image.png", "link/a.yaml")) == RED


def test_symlink_within_permitted_directory_keeps_its_extension(registry):
    Path("alias.obj").symlink_to(write_file("blobs/0123", TRIANGLE_OBJ))
    renderer = ndotl.Renderer(write_file("a.yaml", "scene: {objects: [{mesh: alias.obj}]}"), engine="numpy")
    assert len(renderer.build_scene().instances.meshes[0].triangles) == 1


def test_caller_paths_are_not_confined():
    name = "../upload-private/image.png"
    assert render_corner({"scene": {"background": name}, "output": {"size": 8}}) == RED
    assert render_corner(write_background("image.png"), {"scene.background": name}) == RED
    assert render_corner({"extends": write_background("image.png", "../upload-private/a.yaml")}) == RED


def test_each_file_in_extends_chain_is_confined():
    write_background("../../upload-private/image.png", "nested/base.yaml")
    for source in write_file("a.yaml", "extends: nested/base.yaml"), {"extends": "a.yaml"}:
        with pytest.raises(ndotl.Error, match=f"^nested/base.yaml:.*{OUTSIDE}"):
            render_corner(source)


def test_pipeline_option_file_is_confined(registry):
    write_file("a.yaml", "pipeline: {lighting: {use: test_lookup, ramp: link/image.png}}")
    with pytest.raises(ndotl.Error, match=OUTSIDE):
        DocumentSource("model.obj", registry, pipeline="a.yaml")


def test_override_of_sibling_key_keeps_confinement(registry, private_directory):
    write_file("a.yaml", "scene: {objects: [{material: {texture: link/image.png}}]}")
    overrides = {"scene.objects.0.material.texture.tiling": 2}
    with pytest.raises(ndotl.Error, match=OUTSIDE):
        DocumentSource("a.yaml", registry, overrides=overrides)
    document = DocumentSource("a.yaml", registry, allow=[private_directory]).document(overrides)
    assert document.scene.objects[0].material.texture.image.samefile(private_directory / "image.png")


def test_pickled_renderer_keeps_its_directories(private_directory, monkeypatch):
    allowed = pickle.dumps(ndotl.Renderer(write_background("link/image.png"), allow="link", engine="numpy"))
    confined = pickle.dumps(ndotl.Renderer(write_background("image.png"), engine="numpy"))
    Path("image.png").unlink()
    Path("image.png").symlink_to(private_directory / "image.png")
    monkeypatch.chdir(private_directory.parent)
    assert pickle.loads(allowed).render().image[0, 0].tolist() == RED
    with pytest.raises(ndotl.Error, match=OUTSIDE):
        pickle.loads(confined)


def test_model_named_by_pipeline_is_confined(private_directory):
    write_file("model.obj", "mtllib model.mtl\nusemtl a\n" + TRIANGLE_OBJ)
    write_file("model.mtl", "newmtl a\nmap_Kd link/secret.png")
    (private_directory / "image.png").rename(private_directory / "secret.png")
    write_file("a.yaml", "scene: {objects: [{mesh: model.obj}]}")
    with pytest.warns(ndotl.Notice, match="outside"):
        assert ndotl.Renderer("a.yaml").build_scene().instances.material_instances[0].material.texture is None
    renderer = ndotl.Renderer("a.yaml", allow=iter([private_directory]))
    assert renderer.build_scene().instances.material_instances[0].material.texture is not None


@pytest.mark.parametrize("target", ["image.png", "missing.png"])
def test_model_letter_case_fallback_hides_outside_existence(target, private_directory):
    Path("image.PNG").symlink_to(private_directory / target)
    Path("IMAGE.PNG").touch()
    assert not ndotl.Folder(Path.cwd()).holds("image.PNG")


def test_bundled_pipeline_reads_its_package_assets(tmp_path):
    write_background("../../upload-private/image.png", tmp_path / "package/pipelines/base.yaml")
    path = Path(write_file(tmp_path / "package/pipelines/demo.yaml", "extends: base.yaml"))
    plugins = [type("Plugin", (), {"ndotl_pipelines": ndotl.hookimpl(lambda self: {"test_demo": path})})()]
    for source in "test_demo", path, write_file("a.yaml", "extends: test_demo"):
        assert render_corner(source, plugins=plugins) == RED
    assert "outside" in get_error(render_corner, path)


def test_extends_builtin_pipeline_with_assets(registry):
    write_file("normal_map", "a file without an extension does not shadow the bundled pipeline")
    objects = DocumentSource(write_file("a.yaml", "extends: normal_map"), registry).document().scene.objects
    assert objects[0].material.normal_map.image.name == "bricks_normal.png"


COMMANDS = [
    "render a.yaml -o out.png --engine numpy",
    "probe a.yaml 0 0 --engine numpy",
    "compare a.yaml --vary pipeline.lighting=lambert,unlit -o out.png --engine numpy",
    "diff a.yaml a.yaml --engine numpy",
    "export a.yaml --to glsl -o out",
    "batch jobs.jsonl -o out --workers 1 --engine numpy",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_command_is_confined(command, capsys):
    write_background("../upload-private/image.png")
    write_file("jobs.jsonl", '{"name": "a", "source": "a.yaml"}')
    assert run_cli(*command.split()) == 2
    assert "is outside the pipeline file's directory" in capsys.readouterr().err
    assert not [*Path().glob("out.png"), *Path().glob("out/*.png")]


@pytest.mark.parametrize("command", COMMANDS)
def test_command_accepts_allow(command):
    write_background("../upload-private/image.png")
    write_file("jobs.jsonl", '{"name": "a", "source": "a.yaml"}')
    assert run_cli(*command.split(), "--allow", "../upload-private") == 0


def open_session(**options):
    return PreviewSession("a.yaml", partial(ndotl.Renderer, "a.yaml", engine="numpy", **options))


def test_preview_is_confined(private_directory):
    write_background("link/image.png")
    assert "outside" in get_error(open_session)
    assert list(open_session(allow=private_directory).render_frame("{}")[1][:4]) == RED


def test_preview_page_cannot_name_a_file():
    write_background("#00ff00")
    report, pixels = open_session().render_frame(json.dumps({"changes": {"scene.background": "link/image.png"}}))
    assert (report["rejected"], list(pixels[:4])) == (["scene.background"], GREEN)


def test_preview_refuses_file_replaced_by_symlink(private_directory):
    write_background("image.png")
    session = open_session()
    Path("image.png").unlink()
    Path("image.png").symlink_to(private_directory / "image.png")
    report, pixels = session.render_frame("{}")
    assert ("is outside" in report["error"], pixels) == (True, b"")


def test_preview_yaml_hides_outside_existence(private_directory):
    write_file("a.yaml", "scene: {objects: [{name: ../upload-private/image.png}]}\noutput: {size: 8}")
    request = json.dumps({"changes": {"scene.objects.0.material.metallic": 1}})
    assert "name: ../upload-private/image.png" in open_session().describe_frame(request)["yaml"]


@pytest.mark.parametrize("name", ["notes.txt", "notes.max", "notes"])
@pytest.mark.parametrize("arguments", ["{}", "a.yaml", "lambert --pipeline {}"])
def test_unknown_extension_is_unsupported(name, arguments, capsys):
    write_file(name, "secret: 1")
    write_file("a.yaml", f"extends: {name}")
    assert run_cli("render", *arguments.format(name).split(), "-o", "out.png") == 2
    message = capsys.readouterr().err
    assert all(text in message for text in ("unsupported format", ".yaml, .yml, .json", ".glb", ".obj"))
    assert "secret" not in message


@pytest.mark.parametrize("name", ["a.yaml", "a.yml", "a.json", "a.YAML"])
def test_pipeline_extensions(name):
    assert render_corner(write_background("image.png", name)) == GREEN
