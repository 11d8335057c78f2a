"""Each chapter's Unity shaders give the image of its NumPy stages."""

import re
from pathlib import Path

import pytest
import yaml

import ndotl

ROOT = Path(__file__).parents[2]
SETTINGS = yaml.safe_load((ROOT / "docs/builder/course_shaders.yaml").read_text("utf-8"))
# The stages filter these edges differently: stripes with an exact box, and cut-outs with alpha-weighted texels.
MISMATCH_FRACTIONS = {"surface_shader": 0.03, "billboard": 0.08}
# `shadows`, `fog`, `blend_factors` and `height_map` run the same shaders, with more of their features.
REDUNDANT_NAMES = {
    "multiple_lights",
    "point_lights",
    "spot_lights",
    "mixed_lights",
    "color_spaces",
    "unity_default",
    "occlusion",
    "normal_map",
}


def test_every_shader_belongs_to_a_chapter():
    assert set(re.findall(r"/(\w+\.shader)", str(SETTINGS))) == {
        path.name for path in ROOT.glob("pipelines/*/*.shader")
    }


@pytest.mark.parametrize("name", [name for name in SETTINGS if name not in REDUNDANT_NAMES])
def test_shaders_give_the_chapters_image(name, monkeypatch):
    monkeypatch.chdir(ROOT)
    overrides = {"output.size": [60, 24], "output.samples": 1, "pipeline.shadow_map.resolution": 128}
    if name != "color_grading":
        overrides["pipeline.effects"] = []
    if name == "transparency":  # only the stage has coverage-preserving mip levels
        overrides["scene.objects.screen.material.texture.filter"] = "bilinear"
    if name == "raymarch":  # each texel of a shadow map would march a ray
        overrides["scene.lights.sun.shadows"] = False
    renderer = ndotl.Renderer(name, overrides, engine="numpy")
    settings = {key: yaml.safe_load(value) for key, value in (each.split("=", 1) for each in SETTINGS[name])}
    expected, actual = (renderer.render(each).image.astype(int) for each in ({}, settings))
    assert (abs(actual - expected).max(axis=-1) > 2).mean() <= MISMATCH_FRACTIONS.get(name, 0.005)
