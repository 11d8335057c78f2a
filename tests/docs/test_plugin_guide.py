"""The plugin guides' example stages obey their laws and render, and the list of traceable functions is correct."""

import re
import sys
import types
import warnings
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest

import ndotl
from docs.markdown import ROOT, extract_code_blocks, extract_prose
from ndotl.document.yaml_text import parse_value
from ndotl.ir.symbol import ELEMENTWISE_OPS, NUMPY_FUNCTIONS
from ndotl.stages.kinds import KINDS
from ndotl.stages.values import Fragment, Light, SurfacePoint
from ndotl.testing import check_laws

PAGE = ROOT / "docs/plugins.md"
PROGRAMS_PAGE = ROOT / "docs/programs.md"
STAGE_PAGES = {  # by class name
    name: page
    for page in (PAGE, PROGRAMS_PAGE, ROOT / "docs/shadow_maps.md")
    for name in re.findall(r"^class (\w+)\(", "\n".join(extract_code_blocks(page, "python")), re.MULTILINE)
    if name != "Copy"  # a pass of `Soften`, which supplies its input
}
SCENES = {  # a pipeline in which each stage kind affects the image
    "shadow": ("urp_main_light", {"output.size": 256}),
    "shadow_map": ("urp_main_light", {"output.size": 256}),
    "occlusion": ("ambient_shadows", {}),
    "refraction": ("glass", {}),
    "ambient": ("ambient", {}),
    "blend": ("lambert", {"scene.background": "gray"}),
}


class PageExamples(NamedTuple):
    module: types.ModuleType
    frames: list  # that its code blocks assign to `frame`


@pytest.fixture(scope="module")
def examples():
    """Runs each page's Python blocks, in order, as a module."""
    results = {}
    with pytest.MonkeyPatch.context() as patch:
        for page in dict.fromkeys(STAGE_PAGES.values()):
            module, frames = types.ModuleType(f"{page.stem}_guide"), []
            patch.setitem(sys.modules, module.__name__, module)
            for code in extract_code_blocks(page, "python"):
                with warnings.catch_warnings(action="error", category=ndotl.Notice):  # such as a fallback to NumPy
                    exec(code, vars(module))
                frames += [vars(module).pop("frame")] if hasattr(module, "frame") else []
            results[page] = PageExamples(module, frames)
        yield results


@pytest.fixture(scope="module")
def stage_classes(examples):
    return {name: getattr(examples[page].module, name) for name, page in STAGE_PAGES.items()}


def test_every_stage_kind_has_an_example(stage_classes):
    assert {stage_class.kind for stage_class in stage_classes.values()} == set(KINDS)


@pytest.mark.parametrize("name", STAGE_PAGES)
def test_example_obeys_laws_and_compiles(stage_classes, name):
    assert [outcome for outcome in check_laws(stage_classes[name]) if outcome.status not in ("holds", "waived")] == []


@pytest.mark.parametrize("name", STAGE_PAGES)
def test_example_changes_image(stage_classes, name):
    stage = stage_classes[name]()
    scene, overrides = SCENES.get(stage.kind, ("mixed_lights", {}))
    base_overrides = {"output.size": 24, "output.samples": 1, "pipeline.passes": None}
    renderer = ndotl.Renderer(
        scene, base_overrides | overrides, engine="compiled" if stage.kind.startswith("shadow") else "numpy"
    )
    stage_override = {"pipeline.effects": [stage]} if stage.kind == "effect" else {f"pipeline.{stage.kind}": stage}
    assert (renderer.render(stage_override).image != renderer.render().image).any()


def test_programs_page_examples_render(examples):
    module, frames = examples[PROGRAMS_PAGE]
    assert len(frames) == PROGRAMS_PAGE.read_text("utf-8").count("frame = ndotl.render(") > 0
    for text in extract_code_blocks(PROGRAMS_PAGE, "yaml"):
        source = {"extends": "lambert"} | parse_value(text)
        frames = [*frames, ndotl.render(source, {"output.size": 32}, plugins=[module], engine="numpy")]
    for frame in frames:
        default_image = ndotl.render("lambert", {"output.size": list(frame.size)}, engine="numpy").image
        assert abs(frame.image.astype(int) - default_image).max() > 8


def test_tables_list_every_stage_input():
    for values in SurfacePoint, Light, Fragment:
        assert [name for name in values.__annotations__ if f"`{name}`" not in extract_prose(PAGE)] == []


def test_documented_functions_are_traceable():
    table = extract_prose(PAGE).split("| These compile")[1].split("| These do not")[0]
    functions = [eval(name) for name in re.findall(r"`(np\.[\w.]+)`", table)]
    assert len(functions) > 50
    assert [op for op in functions if op not in NUMPY_FUNCTIONS and op.__name__ not in ELEMENTWISE_OPS] == []


def test_untraceable_stage_falls_back_to_numpy():
    @dataclass(frozen=True)
    class Untraceable(ndotl.Lighting):
        def direct(self, surface, light):
            n_dot_l = np.sum(surface.normal * light.direction, axis=-1, keepdims=True)
            return surface.albedo * light.radiance * np.asarray(n_dot_l).clip(0)

    base_overrides = {"output.size": 16}
    with warnings.catch_warnings(record=True, action="always") as caught:
        actual = ndotl.render("lambert", base_overrides | {"pipeline.lighting": Untraceable()})
    (notice,) = (str(warning.message) for warning in caught if warning.category is ndotl.Notice)
    assert re.search(r"test_plugin_guide.py:\d+.*NumPy", notice)
    assert abs(actual.image.astype(int) - ndotl.render("lambert", base_overrides, engine="numpy").image).max() <= 1
