import io
import os
import pickle
import stat
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import ndotl
from ndotl import Frame
from ndotl.output.atomic_write import open_atomic

RANDOM = np.random.default_rng(1)
IMAGE = RANDOM.integers(0, 256, (5, 7, 4), np.uint8)
IMAGE[0, 0, 3] = 0


def make_random_floats(*components):
    return RANDOM.random((5, 7, *components), np.float32)


@pytest.fixture
def frame():
    ids = RANDOM.integers(-1, 70000, (5, 7), np.int32)
    channels = {
        "image": IMAGE,
        "color": make_random_floats(4),
        "depth": make_random_floats() * 60,
        "normal": make_random_floats(3),
        "uv": make_random_floats(2),
    }
    return Frame({**channels, "triangle_id": ids})


def read_pixels(path):
    with Image.open(path) as image:
        return np.array(image)


def visualize_row(channel, values, dtype=np.float32, linear=True):
    return np.array(Frame({channel: np.array([values], dtype)}, linear).picture())[0].tolist()


def test_missing_channel_error_suggests_output_channels():
    frame = Frame({"image": IMAGE})
    with pytest.raises(ndotl.Error, match=r"output.channels: \[image, depth\]"):
        _ = frame.depth
    with pytest.raises(AttributeError, match="did you mean 'image'"):
        _ = frame.imgae
    assert not hasattr(frame, "depth")
    assert "image" in frame
    assert frame.size == (7, 5)


def test_frame_pickles():
    copy = pickle.loads(pickle.dumps(Frame({"image": IMAGE}, False, 5)))
    assert (copy.image.tolist(), copy.linear, copy.depth_scale) == (IMAGE.tolist(), False, 5)


@pytest.mark.parametrize("name", ["a.png", "a.webp", "new/directory/写真 1.PNG"])
def test_lossless_formats_round_trip(frame, tmp_path, name):
    frame.save(tmp_path / name)
    np.testing.assert_array_equal(read_pixels(tmp_path / name), IMAGE)


def test_jpeg_composites_over_white(tmp_path):
    Frame({"image": np.full((8, 8, 4), (255, 0, 0, 51), np.uint8)}).save(tmp_path / "a.jpg")
    np.testing.assert_allclose(read_pixels(tmp_path / "a.jpg")[4, 4], (255, 204, 204), atol=2)


def test_npz_stores_all_channels_or_requested_one(frame, tmp_path):
    frame.save(tmp_path / "all.npz")
    frame.save(tmp_path / "one.npz", "depth")
    with np.load(tmp_path / "all.npz") as arrays, np.load(tmp_path / "one.npz") as one:
        assert [name for name in arrays if "." not in name] == list(frame.channels)
        assert list(one) == ["depth"]
        for name in frame:
            np.testing.assert_array_equal(arrays[name], frame[name], strict=True)


def read_exr(path):
    with pytest.importorskip("OpenEXR").File(str(path), separate_channels=True) as file:
        return {name: channel.pixels.copy() for name, channel in file.channels().items()}


def test_exr_round_trips_exactly(frame, tmp_path):
    pytest.importorskip("OpenEXR")
    frame.save(tmp_path / "a.exr")
    planes = read_exr(tmp_path / "a.exr")
    np.testing.assert_array_equal(np.dstack([planes[name] for name in "RGBA"]), frame.color)
    np.testing.assert_array_equal(np.dstack([planes[f"normal.{name}"] for name in "XYZ"]), frame.normal)
    np.testing.assert_array_equal(planes["uv.V"], frame.uv[..., 1])
    np.testing.assert_array_equal(planes["Z"], frame.depth)
    np.testing.assert_array_equal(planes["triangle_id"].view(np.int32), frame.triangle_id)


def test_image_in_exr_is_linear_and_premultiplied(tmp_path):
    pytest.importorskip("OpenEXR")
    Frame({"image": np.array([[[188, 255, 0, 51]]], np.uint8)}).save(tmp_path / "a.exr")
    planes = read_exr(tmp_path / "a.exr")
    np.testing.assert_allclose([planes[name][0, 0] for name in "RGBA"], [0.50289 * 0.2, 0.2, 0, 0.2], atol=1e-5)


def test_missing_exr_library_error_names_extra(frame, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "OpenEXR", None)
    with pytest.raises(ndotl.Error, match=r"pip install .OpenEXR"):
        frame.save(tmp_path / "a.exr")


def test_depth_png_stores_millimetres_and_scale(tmp_path):
    Frame({"depth": np.array([[0, 1e-5, 1.2344, 65.535]], np.float32)}).save(tmp_path / "a.png")
    with Image.open(tmp_path / "a.png") as image:
        assert image.mode == "I;16"
        assert image.info["depth_scale"] == "1000"
        assert np.array(image).tolist() == [[0, 1, 1234, 65535]]


def test_depth_overflow_error_suggests_scale(tmp_path):
    frame = Frame({"depth": np.array([[0, 700]], np.float32)})
    with pytest.raises(ndotl.Error, match=r"a\.png: depth reaches 700.*--depth-scale 10 "):
        frame.save(tmp_path / "a.png")
    assert not list(tmp_path.iterdir())
    frame.save(tmp_path / "a.png", depth_scale=10)
    assert read_pixels(tmp_path / "a.png").tolist() == [[0, 7000]]


@pytest.mark.parametrize(("depth", "scale"), [(-1, 1000), (np.inf, 1000), (1, 0), (1, np.nan)])
def test_invalid_depth_or_scale_is_rejected(tmp_path, depth, scale):
    with pytest.raises(ndotl.Error, match="depth"):
        Frame({"depth": np.array([[depth]], np.float32)}).save(tmp_path / "a.png", depth_scale=scale)


def test_coarse_depth_notice_suggests_scale(tmp_path):
    with pytest.warns(ndotl.Notice, match=r"--depth-scale 1e\+07"):
        Frame({"depth": np.array([[0.003]], np.float32)}).save(tmp_path / "a.png")


def test_data_channel_visualization():
    black = [0, 0, 0, 255]
    assert visualize_row("depth", [0, 2, 3, 4]) == [black, [255] * 4, [153, 153, 153, 255], [51, 51, 51, 255]]
    assert visualize_row("depth", [2, 2.0000002]) == [[255] * 4] * 2
    assert visualize_row("depth", [0]) == [black]
    assert visualize_row("normal", [[0, 0, 0], [0, 0, 1]]) == [black, [128, 128, 255, 255]]
    assert visualize_row("position", [[0, 0, 0], [-5, 1, 5]]) == [black, [0, 153, 255, 255]]
    assert visualize_row("uv", [[1, 2.2]]) == [[255, 51, 0, 255]]
    assert visualize_row("albedo", [[0.5, 0, 1]]) == [[188, 0, 255, 255]]
    assert visualize_row("albedo", [[0.2, 0, 1]], linear=False) == [[51, 0, 255, 255]]
    assert visualize_row("color", [[0.1, 0, 9, 0.2], [0, 0, 0, 0]]) == [[188, 0, 255, 51], [0, 0, 0, 0]]


@pytest.mark.parametrize(("channel", "background_id"), [("object_id", 0), ("triangle_id", -1)])
def test_ids_get_distinct_colors_and_background_is_black(channel, background_id):
    colors = visualize_row(channel, range(background_id, 500), np.int32)
    assert colors[0] == [0, 0, 0, 255]
    assert len({tuple(color) for color in colors}) == len(colors)


def test_repr_png_encodes_image():
    np.testing.assert_array_equal(read_pixels(io.BytesIO(Frame({"image": IMAGE})._repr_png_())), IMAGE)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.pgn", "did you mean '.png'"),
        ("a", "no extension"),
        ("directory.png", "it is a directory"),
        ("file/a.png", "is not a directory"),
        ("a" * 300 + ".png", "too long"),
    ],
)
def test_invalid_paths_are_rejected(frame, tmp_path, name, message):
    (tmp_path / "directory.png").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(ndotl.Error, match=message):
        frame.save(tmp_path / name)


def test_interrupt_preserves_previous_file(tmp_path):
    path = tmp_path / "a.png"
    path.write_bytes(b"previous")
    with pytest.raises(KeyboardInterrupt), open_atomic(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"previous"


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on file size")
def test_full_disk_preserves_previous_file(tmp_path):
    program = """
import resource, numpy as np, ndotl, ndotl.output.files
frame = ndotl.Frame({"image": np.random.default_rng(0).integers(0, 256, (64, 64, 4), np.uint8)})
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
try:
    frame.save("a.png")
except ndotl.Error as error:
    print(error)
"""
    (tmp_path / "a.png").write_bytes(b"previous")
    output = subprocess.run([sys.executable, "-B", "-c", program], cwd=tmp_path, capture_output=True, text=True).stdout
    assert output.startswith("a.png: cannot write it")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.png": b"previous"}


@pytest.mark.skipif(os.name != "posix", reason="needs modes, links and pipes")
def test_atomic_write_preserves_permissions_and_symlinks(frame, tmp_path):
    (tmp_path / "plain").touch()
    (tmp_path / "private.png").touch(0o600)
    (tmp_path / "link.png").symlink_to("private.png")
    os.mkfifo(tmp_path / "pipe.png")
    frame.save(tmp_path / "new.png")
    frame.save(tmp_path / "link.png")
    assert (tmp_path / "new.png").stat().st_mode == (tmp_path / "plain").stat().st_mode
    assert stat.S_IMODE((tmp_path / "private.png").stat().st_mode) == 0o600
    np.testing.assert_array_equal(read_pixels(tmp_path / "private.png"), IMAGE)
    with pytest.raises(ndotl.Error, match="not a regular file"):
        frame.save(tmp_path / "pipe.png")
