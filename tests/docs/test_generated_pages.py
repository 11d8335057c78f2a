"""The files that docs/build.py generates are up to date."""

from importlib import import_module

import numpy as np
import pytest
from PIL import Image

import ndotl
import ndotl_plugins
from docs.markdown import ROOT
from ndotl.assets import radiance

STALE = "is out of date; run `python docs/build.py`"


@pytest.fixture
def import_builder(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "docs")
    return lambda name: import_module(f"builder.{name}")


@pytest.fixture
def chapters(import_builder):
    return [chapter for page in import_builder("chapters").load_pages() for chapter in page.chapters]


def test_stage_reference_is_up_to_date(import_builder):
    assert (ROOT / "docs/stages.md").read_text("utf-8") == import_builder("stage_reference").generate_reference(), STALE


def test_course_pages_are_up_to_date(import_builder):
    for name, text in import_builder("course_pages").generate_pages().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, f"{name} {STALE}"


def test_every_bundled_pipeline_is_a_chapter(chapters):
    assert ndotl_plugins.ndotl_pipelines().keys() <= {chapter.name for chapter in chapters}


def test_every_panel_is_a_valid_variant(import_builder, chapters):
    for chapter in (chapter for chapter in chapters if chapter.panels):
        renderer = ndotl.Renderer(chapter.name, engine="numpy")
        for settings in chapter.panels.values():
            renderer.source.document(import_builder("images").parse_overrides(settings))


def test_chapter_image_is_up_to_date(import_builder, chapters, tmp_path):
    chapter = next(chapter for chapter in chapters if chapter.name == "lambert")
    import_builder("images").write_chapter_image(chapter, tmp_path)
    rendered, stored = (
        np.array(Image.open(directory / chapter.image_name), int) for directory in (tmp_path, ROOT / "docs/images")
    )
    assert abs(rendered - stored).mean() < 1, STALE


def test_assets_are_up_to_date(import_builder, tmp_path):
    """The tolerance allows for rounding differences between platforms' trigonometric functions."""

    def load_values(path):
        if path.suffix == ".ply":
            overrides = {"output.size": 32, "output.channels": ["depth"]}
            return ndotl.render(path, overrides, engine="numpy").depth
        return radiance.decode_rgbe(path.read_bytes()) if path.suffix == ".hdr" else np.array(Image.open(path)) / 255

    import_builder("assets").write_assets(tmp_path)
    stored = sorted((ROOT / "pipelines/assets").iterdir())
    assert [path.name for path in stored] == sorted(path.name for path in tmp_path.iterdir())
    for path in stored:
        assert abs(load_values(path) - load_values(tmp_path / path.name)).mean() < 1e-3, f"{path.name} {STALE}"
