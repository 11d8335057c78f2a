"""Each bundled pipeline, exported to Unity and rendered from the exported files, gives its original image.

Exports are slow, so by default a pipeline goes to one target, with one object exported
for each of its `pipeline` sections and for glass. With NDOTL_FULL_ROUND_TRIP=1, every object goes to both.
"""

import os
import re
import warnings
from zlib import crc32

import numpy as np
import pytest

import ndotl
from export.test_exported_images import REFUSED
from ndotl.exporting import ExportError
from ndotl.shading import linear_to_srgb
from ndotl.stages.registry import Registry

WIDTH = 32
TARGETS = "unity", "urp"
IS_FULL = os.environ.get("NDOTL_FULL_ROUND_TRIP") == "1"
NOT_CASTING = {f"scene.objects.{pane}.cast_shadows": False for pane in ("red", "blue")}
NOT_RECEIVING = {f"scene.objects.{pane}.receive_shadows": False for pane in ("red", "blue")}
# What Unity cannot express: the header's words for it, and the overrides that remove it from the scene.
ENGINE_LIMITS = {
    ("spot_lights", "unity"): ("inner angle is 0.8 of its angle", {"scene.lights.0.inner_angle": 0.8 * 48}),
    ("light_ranking", "urp"): (
        "does not rank lights",
        {f"scene.lights.{index}.importance": "important" for index in range(6)},
    ),
    ("transparency", "unity"): ("neither casts nor receives", NOT_CASTING | NOT_RECEIVING),
    ("transparency", "urp"): ("transparent queue casts none", NOT_CASTING),
    ("water", "unity"): ("neither casts nor receives", {"scene.objects.water.receive_shadows": False}),
}
# What ndotl lacks when it runs a shader: a Pixel Light Count other than 4, and shadows away from the fragment.
FRONT_END_LIMITS = {
    "light_ranking": {f"pipeline.passes.{index}.lights.pixel_lights": 4 for index in range(2)},
    "raymarch": {"scene.objects.field.receive_shadows": False},
    # An export lacks the coverage in a cut-out's mip levels, which the bilinear filter does not read.
    "billboard": {f"scene.objects.{index}.material.texture.filter": "bilinear" for index in range(6)},
}
TEXTURE_ENTRY = re.compile(r"(_\w+): assign (\S+), imported with (.*?)\.(?= |$)")


def read_header(shader):
    return " ".join(re.sub("(?m)^//", "", shader.partition("\nShader ")[0]).split())


def import_texture(path, settings):
    """Applies the import settings that the shader's header lists."""
    wrap, filter_mode = re.search(r"Wrap Mode (\w+), Filter Mode (\w+)", settings).groups()
    image = np.load(path) if path.suffix == ".npy" else str(path)
    return {
        "image": image,
        "wrap": wrap.lower(),
        "filter": filter_mode.lower().replace("point", "nearest"),
        "srgb": "sRGB on" in settings,
        "alpha_is_transparency": "Alpha Is Transparency" in settings,
    }


def export_material(name, overrides, target, index, directory):
    """The `material` of an object that its exported shader draws. Numbers and colours are the shader's defaults."""
    path = directory / f"object_{index}.shader"
    with warnings.catch_warnings(action="ignore", category=ndotl.Notice):  # effects are not exported
        ndotl.export_shaders(name, target, path, overrides, object=index)
    entries = TEXTURE_ENTRY.findall(read_header(path.read_text()))
    properties = {key: import_texture(directory / file, settings) for key, file, settings in entries}
    return {"shader": str(path), "properties": properties}


def list_cases():
    for name in sorted(Registry().pipelines):
        for index, target in enumerate(TARGETS):
            if IS_FULL or (name, target) in ENGINE_LIMITS or crc32(name.encode()) % 2 == index:
                yield name, target


def select_objects(objects):
    keys = ((repr(config.pipeline), config.material and config.material.transmission) for config in objects)
    indices_by_pipeline = {key: index for index, key in enumerate(keys)}
    return range(len(objects)) if IS_FULL else indices_by_pipeline.values()


def count_levels(actual, expected):
    return np.abs(linear_to_srgb(actual.clip(0, 4)) - linear_to_srgb(expected.clip(0, 4))).max(axis=-1) * 255


@pytest.mark.parametrize(("name", "target"), list(list_cases()))
def test_exported_shader_gives_original_image(name, target, tmp_path):
    renderer = ndotl.Renderer(name, engine="numpy")
    document = renderer.source.document()
    (width, height), (notice, changes) = document.output.size, ENGINE_LIMITS.get((name, target), ("", {}))
    overrides = (
        changes
        | FRONT_END_LIMITS.get(name, {})
        | {
            "output.size": [WIDTH, WIDTH * height // width],
            "output.samples": 1,
            "output.channels": ["color"],
            "pipeline.effects": [],
            "pipeline.shadow_map.resolution": 128,
        }
    )
    try:
        materials = {
            f"scene.objects.{index}.material": export_material(name, overrides, target, index, tmp_path)
            for index in select_objects(document.scene.objects)
        }
    except ExportError as error:
        assert REFUSED.get(name, "no reason") in str(error)
        return
    expected, actual = (renderer.render(each).color for each in (overrides, overrides | materials))
    assert np.ptp(expected[..., :3], axis=(0, 1)).any()
    assert count_levels(actual, expected).max() < 0.5
    assert any(notice in read_header(path.read_text()) for path in tmp_path.glob("*.shader"))


def test_ranked_export_names_its_pixel_light_count():
    shader = ndotl.export_shaders("light_ranking", "unity")["light_ranking.shader"]
    assert "Pixel Light Count to 2" in read_header(shader)
