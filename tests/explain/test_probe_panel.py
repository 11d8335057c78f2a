"""The preview's probe panel, in a real browser, on a program and an effect."""

from pathlib import Path

import pytest

from benchmarks.browser import CHROMIUM_PATH, launch_chromium, open_page, start_preview_server

pytestmark = pytest.mark.skipif(CHROMIUM_PATH is None, reason="needs chromium on PATH")
pytest.importorskip("uvicorn", reason="needs the preview extra")
expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect

SCENE = """
pipeline: {program: cut_near, effects: [double]}
scene:
  camera: {position: [0, 0, 2], orthographic: 0.5}
  lights: [{direction: [0, 0, -1]}]
  objects: [{mesh: quad}, {mesh: quad, position: [0, 0, 1]}]
output: {size: 32, samples: 1}
"""
PLUGIN = """
import ndotl
from ndotl.shading import vector, watch

class CutNear(ndotl.Program):
    def shade_fragment(self, surface, inputs):
        color = 0.25 * inputs.sum_lights(lambda light: light.radiance)
        return ndotl.FragmentOutput(vector(color, 1), discard=watch("z", surface.position[..., 2:]) > 0.5)

class Double(ndotl.Effect):
    def shade_pixel(self, pixel, inputs):
        return watch("input", inputs.color.sample(pixel.uv)) * vector(2, 2, 2, 1)

@ndotl.hookimpl
def ndotl_stages():
    return {"cut_near": CutNear, "double": Double}
"""


def test_panel_shows_program_discard_and_effect(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scene.yaml").write_text(SCENE)
    Path("plugin.py").write_text(PLUGIN)
    arguments = "scene.yaml", "--plugin", "plugin.py", "--engine", "numpy"
    with start_preview_server(*arguments) as url, launch_chromium() as browser:
        page = open_page(browser, url, (1300, 1100))
        box = page.locator("#canvas").bounding_box()
        page.mouse.click(box["x"] + 0.4 * box["width"], box["y"] + 0.4 * box["height"])
        for text in (
            "Pass 0cut_near",
            "program0.2500.2500.250",
            "object 1 (quad): its program discards itzshow1.000",
            "input, effect 0show0.250",
            "before effects0.2500.2500.250effect 0 (double)0.5000.5000.500",
        ):
            expect(page.locator("#probe")).to_contain_text(text, timeout=30_000)
