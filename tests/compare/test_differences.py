import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ndotl
from ndotl.testing import assert_matches


@pytest.fixture
def images(run_command):
    first = np.full((4, 5, 3), 100, np.uint8)
    second = first.copy()
    second[1, 2, 0], second[3, 4, 2] = 97, 104
    Image.fromarray(first).save("one.png")
    Image.fromarray(second).convert("RGBA").save("other.png")
    return first, second


def test_statistics_and_heatmap(run_command, images):
    report = json.loads(run_command("diff one.png other.png --tolerance 3 --json -o changes.png", status=1).out)
    statistics = {
        "differing": 2,
        "past_tolerance": 1,
        "max": 4,
        "max_at": [4, 3],
        "rms": pytest.approx((25 / 80) ** 0.5),
    }
    assert report == {"matches": False, "size": [5, 4], "past_tolerance": 1, "channels": {"image": statistics}}
    changes = np.array(Image.open("changes.png"))[..., :3]
    assert np.argwhere(np.ptp(changes, axis=-1)).tolist() == [[1, 2], [3, 4]]
    assert (changes[1, 2].argmax(), changes[3, 4].argmax()) == (2, 0)  # blue within the tolerance, warm past it


@pytest.mark.parametrize(
    "arguments, status",
    [("one.png", 0), ("other.png", 1), ("other.png --tolerance 4", 0), ("other.png --tolerance 3 --outliers 1", 0)],
)
def test_exit_status(run_command, images, arguments, status):
    assert ("no match" in run_command(f"diff one.png {arguments}", status=status).out) == bool(status)


def test_source_operand_is_rendered(run_command):
    Image.new("RGB", (100, 20), "red").save("red.png")
    assert "identical" in run_command("diff wall.yaml red.png --engine numpy").out
    assert "100 × 20" in run_command("diff wall.yaml red.png --engine numpy --size 8", status=1).out


def test_alpha_is_compared_and_transparent_rgb_is_ignored(run_command):
    for name, color in ("a", (9, 9, 9, 0)), ("b", (0, 0, 0, 0)), ("c", (9, 9, 9, 1)):
        Image.new("RGBA", (2, 2), color).save(f"{name}.png")
    run_command("diff a.png b.png")
    run_command("diff a.png c.png", status=1)


def test_16_bit_precision_is_preserved(run_command):
    for value in 1000, 1001:
        Image.fromarray(np.full((2, 2), value, np.uint16)).save(f"{value}.png")
    assert "at most 1 " in run_command("diff 1000.png 1001.png", status=1).out


def test_nan_matches_only_nan(run_command):
    np.savez("a.npz", depth=[[1.0, np.nan]], object_id=[[1, 2]])
    np.savez("b.npz", depth=[[1.0, 2.0]], object_id=[[1, 2]])
    run_command("diff a.npz a.npz")
    run_command("diff a.npz b.npz --channel object_id")
    report = json.loads(run_command("diff a.npz b.npz --tolerance 1e9 --json -o changes.png", status=1).out)
    assert report["channels"]["depth"]["max"] is None


def test_exr_files(run_command):
    pytest.importorskip("OpenEXR", reason="needs the exr extra")
    for value in 2, 2.5:
        ndotl.Frame({"color": np.full((2, 2, 4), value, np.float32)}).save(f"{value}.exr")
    assert "at most 0.5 " in run_command("diff 2.exr 2.5.exr", status=1).out


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("missing.png", "missing.png"),
        ("damaged.npz", "damaged.npz"),
        ("other.png -o one.png", "one of the inputs"),
        ("other.png --channel depth", "no channel 'depth'"),
        ("other.png --tolerance nan", "tolerance"),
    ],
)
def test_bad_input(run_command, images, arguments, cause):
    Path("damaged.npz").write_text("no archive")
    assert cause in run_command(f"diff one.png {arguments}", status=2).err


def test_golden_images(images, monkeypatch):
    first, second = images
    monkeypatch.delenv("NDOTL_UPDATE_GOLDEN", raising=False)
    with pytest.raises(AssertionError, match="2 of 20 pixels differ"):
        assert_matches(second, "one.png")
    assert np.array_equal(Image.open("one.png"), first)
    assert np.array_equal(Image.open("one.actual.png").convert("RGB"), second) and Path("one.diff.png").exists()
    assert_matches(second, "one.png", tolerance=4)
    assert not list(Path().glob("one.*.png"))


def test_golden_file_is_written_only_on_request(run_command, monkeypatch):
    frame = ndotl.render("wall.yaml", {"output.channels": ["image", "depth"]}, engine="numpy")
    monkeypatch.delenv("NDOTL_UPDATE_GOLDEN", raising=False)
    with pytest.raises(AssertionError, match="no such file"):
        assert_matches(frame, "golden/wall.npz")
    monkeypatch.setenv("NDOTL_UPDATE_GOLDEN", "1")
    assert_matches(frame, "golden/wall.npz")
    monkeypatch.delenv("NDOTL_UPDATE_GOLDEN")
    assert_matches(frame, "golden/wall.npz")
    frame.depth[0, 0] += 0.5
    with pytest.raises(AssertionError, match="depth: 1 of 2,000"):
        assert_matches(frame, "golden/wall.npz")


@pytest.mark.parametrize("extension", ["gif", "webp", "png"])
def test_animations_do_not_match_by_their_first_frames(run_command, extension):
    for last in "red", "blue":
        frames = [Image.new("RGB", (4, 4), color) for color in ("white", last)]
        frames[0].save(f"{last}.{extension}", save_all=True, append_images=frames[1:])
    assert "is an animation" in run_command(f"diff red.{extension} blue.{extension}", status=2).err
