"""The page in a real browser. The scene is in gamma space, so that a byte is 255 times its closed form."""

from pathlib import Path

import numpy as np
import pytest
import yaml

from benchmarks.browser import CHROMIUM_PATH, launch_chromium, open_page, start_preview_server

pytestmark = pytest.mark.skipif(CHROMIUM_PATH is None, reason="needs chromium on PATH")
pytest.importorskip("uvicorn", reason="needs the preview extra")
expect = pytest.importorskip("playwright.sync_api", reason="needs playwright").expect
expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)>"
SCENE = f"""
description: {MARKUP}
scene:
  camera: {{position: [0, 0, 4], fov: 30}}
  lights: [{{name: {MARKUP}, direction: [0, 0, -1]}}]
  objects: [{{name: {MARKUP}, mesh: cube, material: {{color: [0.8, 0.4, 0.2], properties: {{level: 0.4}}}}}}]
output: {{size: [64, 48], samples: 1, color_space: gamma}}
"""
PLUGIN = """
from dataclasses import dataclass
from typing import Annotated
import ndotl
from ndotl.shading import watch

@dataclass(frozen=True)
class Dim(ndotl.Lighting):
    gain: Annotated[float, ndotl.Range(0, 2)] = 0.5

    def indirect(self, surface, environment):
        watch("green", surface.albedo * [0, 2.5, 0])
        return surface.albedo * self.gain

@ndotl.hookimpl
def ndotl_stages():
    return {"dim": Dim}
"""
LIT_COLOR = [204, 102, 51, 255]


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("previewed")


@pytest.fixture(scope="module")
def server(project_directory):
    (project_directory / "scene.yaml").write_text(SCENE)
    (project_directory / "dim.py").write_text(PLUGIN)
    plugins = "--plugin", "dim.py", "--plugin", str(Path(__file__).with_name("program_plugin.py"))
    with (
        start_preview_server("scene.yaml", *plugins, folder=project_directory) as address,
        launch_chromium() as browser,
    ):
        yield browser, address


@pytest.fixture
def page(server, project_directory):
    page, errors = open_page(*server, (1100, 700)), []
    page.on("pageerror", errors.append)
    page.on("request", lambda request: errors.append(request.url))  # the page has already loaded all its files
    wait_for_color(page, LIT_COLOR)
    yield page
    page.close()
    assert {file.name for file in project_directory.iterdir()} == {"scene.yaml", "dim.py"}
    assert [error for error in errors if not str(error).endswith("icon.svg")] == []


def wait_for_color(page, color):
    """Wait until the centre pixel equals `color`."""
    for _ in range(600):
        pixel = page.evaluate("[...document.getElementById('canvas').getContext('2d').getImageData(32, 24, 1, 1).data]")
        if pixel == color:
            return
        page.wait_for_timeout(50)
    pytest.fail(f"the page shows {pixel}, not {color}: {page.text_content('#error')}")


def find_control(page, key, part):
    return page.locator(f'[data-key="{key}"] {part}')


def get_camera_after(page, action):
    """Run `action`, and return the camera in the page's updated YAML."""
    before = page.text_content("#yaml")
    action()
    expect(page.locator("#yaml")).not_to_have_text(before)
    return yaml.safe_load(page.text_content("#yaml"))["scene"]["camera"]


def test_stage_menu_slider_color_picker_and_clipboard(page):
    find_control(page, "pipeline.lighting", "select").select_option("dim")
    find_control(page, "pipeline.lighting.gain", "[type=range]").fill("625")
    wait_for_color(page, [255, 128, 64, 255])
    page.get_by_role("tab", name="Objects").click()
    find_control(page, "scene.objects.0.material.color", "input").fill("#204060")
    wait_for_color(page, [40, 80, 120, 255])

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    expect(page.locator("#yaml")).to_contain_text("#204060")
    page.click("#copy")
    copied = yaml.safe_load(page.evaluate("navigator.clipboard.readText()"))
    assert (copied["extends"], copied["pipeline"]) == ("scene.yaml", {"lighting": {"use": "dim", "gain": 1.25}})

    page.click("#revert")
    page.get_by_role("tab", name="Lights").click()
    find_control(page, "scene.lights.0.intensity", "[type=number]").fill("0.25")
    page.keyboard.press("Enter")
    wait_for_color(page, [51, 26, 13, 255])
    find_control(page, "scene.lights.0.intensity", ".undo").click()
    wait_for_color(page, LIT_COLOR)


def test_program_effect_and_time_controls(page):
    find_control(page, "pipeline.program", "select").select_option("clock")
    wait_for_color(page, [0, 102, 0, 255])
    find_control(page, "scene.time", "[type=range]").fill("200")
    find_control(page, "pipeline.program.speed", "[type=range]").fill("300")
    wait_for_color(page, [153, 102, 0, 255])
    find_control(page, "pipeline.effects.0", "select").select_option("lift")
    find_control(page, "pipeline.effects.0.amount", "[type=range]").fill("800")
    wait_for_color(page, [153, 102, 204, 255])

    expect(page.locator("#yaml")).to_contain_text("amount: 0.8")
    assert yaml.safe_load(page.text_content("#yaml")) == {
        "extends": "scene.yaml",
        "scene": {"time": 2},
        "pipeline": {"program": {"use": "clock", "speed": 0.3}, "effects": [{"use": "lift", "amount": 0.8}]},
    }
    find_control(page, "pipeline.effects.0", ".undo").click()
    wait_for_color(page, [153, 102, 0, 255])


def test_orbit_zoom_and_channels(page):
    def drag_left():
        page.mouse.move(600, 350)
        page.mouse.down()
        page.mouse.move(400, 350)
        page.mouse.up()

    page.select_option("#channel", "normal")
    wait_for_color(page, [128, 128, 255, 255])
    position = get_camera_after(page, drag_left)["position"]
    assert position == pytest.approx([4 * np.sin(1.4), 0, 4 * np.cos(1.4)], abs=1e-3)
    wait_for_color(page, [255, 128, 128, 255])  # dragging to the left brings the right side round
    assert np.linalg.norm(get_camera_after(page, lambda: page.mouse.wheel(0, -200))["position"]) < 3.5
    page.keyboard.down("Shift")
    x, y, z = get_camera_after(page, drag_left)["look_at"]
    assert (x / z, y) == pytest.approx((-1 / np.tan(1.4), 0), abs=1e-3) and z < 0  # to the camera's right
    page.keyboard.up("Shift")
    page.keyboard.press("f")
    wait_for_color(page, [128, 128, 255, 255])


def test_click_probes_and_user_text_is_not_parsed_as_markup(page):
    box = page.locator("#canvas").bounding_box()
    page.mouse.click(box["x"] + box["width"] * 30.5 / 64, box["y"] + box["height"] * 20.5 / 48)
    expect(page.locator(".pixel")).to_have_text("Pixel 30, 20RGBA 204 102 51 255")
    expect(page.locator("#probe .value", has_text="N·L")).to_have_text("N·L1.000")
    page.get_by_role("tab", name="Lights").click()
    for selector in "#probe", "#groups", "#description":
        expect(page.locator(selector)).to_contain_text(MARKUP)
    assert page.locator("img").count() == 1  # the logo

    page.get_by_role("tab", name="Pipeline").click()
    find_control(page, "pipeline.lighting", "select").select_option("dim")
    page.locator("#probe").get_by_role("button", name="show").click()
    wait_for_color(page, [0, 255, 0, 255])


def test_save_reloads_and_error_overlays_last_frame(page, project_directory):
    scene, plugin, error = project_directory / "scene.yaml", project_directory / "dim.py", page.locator("#error")
    try:
        scene.write_text(SCENE.replace("cube", "cueb"))
        expect(error).to_contain_text("scene.yaml:6")
        wait_for_color(page, LIT_COLOR)
        (project_directory / "saving").write_text(SCENE.replace("0.8, 0.4, 0.2", "0.4, 0.8, 0"))
        (project_directory / "saving").replace(scene)  # as many editors do
        wait_for_color(page, [102, 204, 0, 255])
        expect(error).to_be_hidden()

        find_control(page, "pipeline.lighting", "select").select_option("dim")
        wait_for_color(page, [51, 102, 0, 255])
        plugin.write_text(PLUGIN.replace("albedo * self", "albdo * self"))
        expect(error).to_contain_text("dim.py:13")
        wait_for_color(page, [51, 102, 0, 255])
        plugin.write_text(PLUGIN.replace("albedo * self.gain", "albedo * self.gain + 0.2"))
        wait_for_color(page, [102, 153, 51, 255])
        expect(error).to_be_hidden()
    finally:
        scene.write_text(SCENE)
        plugin.write_text(PLUGIN)
