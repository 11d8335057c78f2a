import json
import pickle
import subprocess
import sys
from dataclasses import dataclass
from types import ModuleType

import numpy as np
import pytest
from PIL import Image

import ndotl
from ndotl.shading import vector
from programs.scenes import SIZE, X, Y, make_source

PLUGIN = """
import numpy as np
import ndotl
from ndotl.shading import vector


class Planar(ndotl.Channel):
    width, clear_value, display, components = 2, -9, "direction", "ST"

    def evaluate(self, inputs):
        return inputs.position[..., :2]


class LargeId(ndotl.Channel):
    dtype, clear_value, display = np.int32, -1, "id"

    def evaluate(self, inputs):
        return inputs.object_id + 2**30


class Features(ndotl.Channel):
    width, display = 5, "range"

    def evaluate(self, inputs):
        return vector(inputs.geometry.object_position, inputs.surface.roughness, ndotl.get_uniforms().time)


@ndotl.hookimpl
def ndotl_channels():
    return {"planar": Planar, "large_id": LargeId, "features": Features}
"""
CHANNELS = ["planar", "large_id", "features"]
QUAD = {"mesh": "quad", "id": 3, "material": {"roughness": 0.25}}
IS_COVERED = (abs(X) < 0.5) & (abs(Y) < 0.5)
PLANAR = np.where(IS_COVERED[..., None], np.stack([X, Y], axis=-1), -9)


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "channels.py").write_text(PLUGIN)
    return tmp_path / "channels.py"


def render_quad(plugin, engine="compiled"):
    return ndotl.render(make_source(objects=[QUAD], channels=CHANNELS, time=2), plugins=[plugin], engine=engine)


def make_plugin(name, **attributes):
    channel = type("Custom", (ndotl.Channel,), {"evaluate": lambda self, inputs: 7, **attributes})
    module = ModuleType("custom_channels")
    module.ndotl_channels = ndotl.hookimpl(lambda: {name: channel})
    return module


def test_channels_are_frame_attributes(plugin, engine):
    frame = render_quad(plugin, engine)
    np.testing.assert_allclose(frame.planar, PLANAR, atol=1e-6)
    np.testing.assert_array_equal(frame.large_id, np.where(IS_COVERED, 2**30 + 3, -1).astype(np.int32), strict=True)
    expected = np.stack(np.broadcast_arrays(X, Y, 0, 0.25, 2), axis=-1) * IS_COVERED[..., None]
    np.testing.assert_allclose(frame.features, expected, atol=1e-6)


def test_unrequested_channel_names_the_setting(plugin):
    with pytest.raises(ndotl.Error, match=r"output.channels: \[color, planar\]"):
        _ = ndotl.render(make_source(), plugins=[plugin]).planar


def test_effect_reads_a_channel(plugin, engine):
    @dataclass(frozen=True)
    class ShowPlanar(ndotl.Effect):
        def shade_pixel(self, pixel, inputs):
            return vector(inputs.planar.sample(pixel.uv), 0, 1)

    frame = ndotl.render(make_source({"effects": [ShowPlanar()]}, [QUAD]), plugins=[plugin], engine=engine)
    np.testing.assert_allclose(frame.color[..., :2], PLANAR, atol=1e-6)


def test_npz_and_images_after_pickling(plugin, tmp_path):
    frame = pickle.loads(pickle.dumps(render_quad(plugin)))
    frame.save(tmp_path / "frame.npz")
    with np.load(tmp_path / "frame.npz") as archive:
        assert [name for name in archive if "." not in name] == CHANNELS
        np.testing.assert_array_equal(archive["planar"], frame.planar)
    frame.save(tmp_path / "planar.png", "planar")
    expected = np.dstack([X / 2 + 0.5, Y / 2 + 0.5, 0 * X]) * IS_COVERED[..., None] * 255
    np.testing.assert_allclose(np.array(Image.open(tmp_path / "planar.png"))[..., :3], expected, atol=0.51)
    for name in ("large_id", "features"):
        np.testing.assert_array_equal(np.array(frame.picture(name))[..., :3].any(axis=-1), IS_COVERED)


def test_exr_layers(plugin, tmp_path):
    exr = pytest.importorskip("OpenEXR")
    frame = render_quad(plugin)
    frame.save(tmp_path / "frame.exr")
    with exr.File(str(tmp_path / "frame.exr"), separate_channels=True) as file:
        planes = {name: plane.pixels.copy() for name, plane in file.channels().items()}
    assert set(planes) == {"planar.S", "planar.T", "large_id", *(f"features.{index}" for index in range(5))}
    np.testing.assert_array_equal(planes["planar.T"], frame.planar[..., 1])
    np.testing.assert_array_equal(planes["large_id"].view(np.int32), frame.large_id)


def test_lens_distortion(plugin, engine):
    """With k1 = −0.5, the distorted radius is at most √(8/27), so no ray reaches the image's corners."""
    half = SIZE / 2
    intrinsics = [[half, 0, half - 0.5], [0, half, half - 0.5], [0, 0, 1]]
    camera = {"opencv": {"K": intrinsics, "R": np.diag([1, -1, -1]), "t": [0, 0, 1], "distortion": [-0.5, 0, 0, 0, 0]}}
    planar = ndotl.render(make_source(camera=camera, channels=["planar"]), plugins=[plugin], engine=engine).planar
    radius = np.hypot(X, Y)
    assert (planar[radius > 0.55] == -9).all()
    distorted = planar * (1 - 0.5 * np.sum(planar**2, axis=-1, keepdims=True))
    np.testing.assert_allclose(distorted[radius < 0.5], np.dstack([X, Y])[radius < 0.5], atol=1e-3)


def test_schema_lists_the_channels(plugin):
    command = [sys.executable, "-m", "ndotl", "schema", "--plugin", plugin]
    schema = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    names = schema["$defs"]["Output"]["properties"]["channels"]["anyOf"][0]["enum"]
    assert {"image", "depth", *CHANNELS} <= set(names)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_constant_channel(engine, dtype):
    plugins = [make_plugin("seven", dtype=dtype)]
    frame = ndotl.render(make_source(objects=[QUAD], channels=["seven"]), plugins=plugins, engine=engine)
    np.testing.assert_array_equal(frame.seven, (7 * IS_COVERED).astype(dtype), strict=True)


@pytest.mark.parametrize(
    ("name", "attributes", "message"),
    [
        ("size", {}, "reserved"),
        ("a.b", {}, "identifier"),
        ("depth", {}, "provide the channel 'depth'"),
        ("custom", {"width": 0}, "`width`, got 0"),
        ("custom", {"dtype": np.float64}, "`dtype`"),
        ("custom", {"clear_value": (0, 0)}, "`clear_value`"),
        ("custom", {"display": "colour"}, "`display` 'colour'"),
        ("custom", {"width": 2, "components": "X"}, "2 distinct `components`"),
        ("custom", {"evaluate": lambda self, inputs: inputs.position}, r"channel stage Custom.evaluate.*shape"),
    ],
)
def test_invalid_channel_is_an_error(name, attributes, message):
    with pytest.raises(ndotl.Error, match=message):
        ndotl.render(make_source(channels=[name]), plugins=[make_plugin(name, **attributes)])


def test_frame_attributes_are_reserved():
    for name in (name for name in dir(ndotl.Frame) if not name.startswith("_")):
        with pytest.raises(ndotl.Error, match="reserved"):
            ndotl.render(make_source(channels=[name]), plugins=[make_plugin(name)])
