"""Every page's links resolve, and its examples are valid."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from PIL import Image

import ndotl
from docs.markdown import PAGES, ROOT, extract_code_blocks, extract_prose, get_relative_path
from ndotl.document.models import Document
from ndotl.document.yaml_text import parse_value
from ndotl.tools.cli import application

parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=get_relative_path)


def extract_anchors(page):
    headings = re.findall(r"^#+ (.*)", extract_prose(page), re.MULTILINE)
    slugs = {
        re.sub(r"[^\w\- ]", "", re.sub(r"\]\(.*?\)", "", heading)).lower().replace(" ", "-") for heading in headings
    }
    return slugs | set(re.findall(r'<a id="(.*?)"', extract_prose(page)))


@parametrize_pages
def test_links_resolve(page):
    for link in re.findall(r"\]\((?!\w+:)(.*?)\)", re.sub(r"`.*?`", "", extract_prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in extract_anchors(target), link


@pytest.mark.parametrize("page", [page for page in PAGES if page.parent.name != "course"], ids=get_relative_path)
def test_pipeline_files_load(page, tmp_path, monkeypatch):
    """The course's pages quote the bundled files, which have tests of their own."""
    monkeypatch.chdir(tmp_path)
    plugins = []
    for index, code in enumerate(code for code in extract_code_blocks(page, "python") if "def ndotl_stages" in code):
        plugins.append(Path(f"plugin{index}.py"))
        plugins[-1].write_text(code, "utf-8")
    for text in extract_code_blocks(page, "yaml"):
        tree = parse_value(text)
        if isinstance(tree, dict) and tree.keys() & Document.model_fields.keys():
            for name in re.findall(r"[\w/-]+\.(?:ya?ml|png|jpg|hdr|glb|gltf|obj|ply|stl)\b", text):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).touch()
            Path("example.yaml").write_text(text, "utf-8")
            ndotl.Renderer("example.yaml", plugins=plugins, engine="numpy")


@parametrize_pages
def test_commands_parse(page):
    root = typer.main.get_command(application())
    for text in extract_code_blocks(page, "sh", "console"):
        for line in re.findall(r"^(?:\$ )?ndotl (\w.*)", text.replace("\\\n", ""), re.MULTILINE):
            command, arguments = root, shlex.split(re.split(r" [|>&]", line)[0], comments=True)
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            command.make_context("ndotl", arguments)


@parametrize_pages
def test_python_examples_compile(page):
    for code in extract_code_blocks(page, "python"):
        compile(code, get_relative_path(page), "exec")


def test_materials_page_ramp_example_renders():
    namespace = {}
    exec("\n".join(extract_code_blocks(ROOT / "docs/materials.md", "python")), namespace)
    overrides = {"pipeline.lighting": namespace["Ramp"](), "scene.lights.sun.direction": [0, 0, -1]}
    frame = ndotl.render("lambert", overrides | {"output": {"size": 9, "channels": ["color"]}}, engine="numpy")
    assert frame.color[4, 4, :3] == pytest.approx([0.8, 0.8, 0.72], abs=1e-3)


def test_output_page_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    exec("\n".join(extract_code_blocks(ROOT / "docs/output.md", "python")), namespace)
    assert abs(namespace["depth"] - namespace["frame"].depth).max() <= 0.00051
    with Image.open("torus.png") as image:
        assert image.size == (512, 512)
