"""A model's up axis and unit, as the scene applies them."""

from types import ModuleType

import numpy as np
import pytest
import yaml

import ndotl
from ndotl.meshes import make_mesh, make_part
from ndotl.stages.registry import Registry
from ndotl.tools.model_info import describe_model
from ndotl.tools.preview.patch import YamlPatchWriter
from readers.model_builders import encode_stl, write_file

TRIANGLE = np.array([[0, 0, 0], [1, 2, 3], [1, 0, 0]], np.float32)


def make_plugin(**fields):
    model = ndotl.Model((make_part(make_mesh(TRIANGLE, [[0, 1, 2]])),), **fields)
    plugin = ModuleType("plugin")
    plugin.ndotl_readers = ndotl.hookimpl(lambda: {".part": lambda path, directory: model})
    return plugin


def transform_vertex(source, overrides=None, plugins=()):
    """Returns the scene's position of the model's point (1, 2, 3)."""
    renderer = ndotl.Renderer(source, plugins=plugins)
    [prototype] = renderer.builder.list_prototypes(renderer.source.document(overrides))
    return (prototype.matrices[0] @ [1, 2, 3, 1])[:3].tolist()


@pytest.mark.parametrize(
    ("fields", "keys", "expected"),
    [
        ({"up": "z"}, {}, [1, 3, -2]),
        ({"up": "x"}, {}, [-2, 1, 3]),
        ({"up": "z", "unit": 0.001}, {}, [0.001, 0.003, -0.002]),
        ({"up": "z", "unit": 0.5}, {"up": "y"}, [0.5, 1, 1.5]),
        ({"unit": 0.001}, {"fit": 6}, [1, 2, 3]),
        ({"bare_up": "z"}, {}, [1, 2, 3]),
    ],
)
def test_scene_applies_stated_axis_and_unit(tmp_path, fields, keys, expected):
    document = {"scene": {"objects": [{"mesh": write_file(tmp_path / "a.part", ""), **keys}]}}
    assert transform_vertex(document, plugins=[make_plugin(**fields)]) == pytest.approx(expected)


def test_stl_is_z_up_only_when_bare(tmp_path):
    path = write_file(tmp_path / "a.stl", encode_stl([TRIANGLE]))
    assert transform_vertex(path) == [1, 3, -2]
    assert transform_vertex(path, {"scene.objects.0.up": "y"}) == [1, 2, 3]
    assert transform_vertex(write_file(tmp_path / "a.yaml", "scene: {objects: [{mesh: a.stl}]}")) == [1, 2, 3]


def test_preview_yaml_keeps_orientation_of_bare_stl(tmp_path):
    path = write_file(tmp_path / "a.stl", encode_stl([TRIANGLE]))
    text = YamlPatchWriter(str(path), ndotl.Renderer(path)).format_yaml({})
    assert yaml.safe_load(text)["scene"]["objects"] == [{"mesh": "a.stl", "up": "z"}]


def test_info_gives_size_in_scene_axes_and_metres(tmp_path):
    info = describe_model(write_file(tmp_path / "a.part", ""), Registry([make_plugin(up="z", unit=0.01)]), [])
    assert (info["up"], info["unit"]) == ("z", 0.01)
    assert info["size"] == pytest.approx([0.01, 0.03, 0.02])
    assert np.allclose(info["bounds"], [[0, 0, -0.02], [0.01, 0.03, 0]])


@pytest.mark.parametrize("unit", [0, -1, float("nan"), float("inf")])
def test_invalid_unit_is_refused(tmp_path, unit):
    with pytest.raises(ndotl.Error, match=r"a\.part: its unit must be a positive length"):
        describe_model(write_file(tmp_path / "a.part", ""), Registry([make_plugin(unit=unit)]), [])
