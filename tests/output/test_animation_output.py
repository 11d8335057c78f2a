import tracemalloc
from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image, ImageSequence

import ndotl
from ndotl import Frame
from ndotl.output.animation_output import AnimationOutput
from ndotl.output.files import SaveOptions
from ndotl.output.locking import lock_directory


def write_animation(path, frames, channel="image", /, fps=25, **options):
    AnimationOutput.from_output(str(path), len(frames), fps).write_frames(iter(frames), channel, SaveOptions(**options))


def read_frames(path):
    with Image.open(path) as image:
        return [np.array(decoded.convert("RGBA")) for decoded in ImageSequence.Iterator(image)]


def make_square_frame(step, background=(0, 0, 0, 0)):
    image = np.full((16, 32, 4), background, np.uint8)
    image[4:12, 8 * step : 8 * step + 8] = (200, 50 * step, 7, 255)
    return Frame({"image": image})


def make_gradient_frame(step):
    """Return thousands of colours: a static left half, an animated right half, and a flat background strip."""
    y, x = np.mgrid[:96, :128]
    image = np.dstack([2 * x, 2 * y, np.where(x < 64, 40, 60 * step), np.full_like(x, 255)]).astype(np.uint8)
    image[:8] = (33, 35, 41, 255)
    return Frame({"image": image})


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
@pytest.mark.parametrize("background", [(0, 0, 0, 0), (9, 9, 200, 255)])
def test_moving_square_round_trips_without_ghosting(tmp_path, name, background):
    frames = [make_square_frame(step, background) for step in range(4)]
    write_animation(tmp_path / name, frames)
    for decoded, frame in zip(read_frames(tmp_path / name), frames, strict=True):
        np.testing.assert_array_equal(decoded * (decoded[..., 3:] > 0), frame.image)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_gif_is_accurate_temporally_stable_and_exact_in_flat_areas(tmp_path):
    frames = [make_gradient_frame(step) for step in range(4)]
    write_animation(tmp_path / "a.gif", frames)
    decoded_frames = read_frames(tmp_path / "a.gif")
    for decoded, frame in zip(decoded_frames, frames, strict=True):
        np.testing.assert_array_equal(decoded[:, :64], decoded_frames[0][:, :64])
        np.testing.assert_array_equal(decoded[:8], frame.image[:8])
        error = (decoded.astype(float) - frame.image)[..., :3].reshape(48, 2, 64, 2, 3).mean(axis=(1, 3))
        assert np.abs(error).mean() < 2


def test_gif_preserves_duration_looping_and_duplicate_frames(tmp_path):
    write_animation(tmp_path / "a.gif", [make_square_frame(0)] * 30, fps=30)
    with Image.open(tmp_path / "a.gif") as image:
        assert image.info["loop"] == 0
        durations = [decoded.info["duration"] for decoded in ImageSequence.Iterator(image)]
    assert (len(durations), sum(durations)) == (30, 1000)


def test_empty_scene_gives_transparent_gif(tmp_path):
    write_animation(tmp_path / "a.gif", [Frame({"image": np.zeros((4, 4, 4), np.uint8)})] * 2)
    assert [decoded[..., 3].max() for decoded in read_frames(tmp_path / "a.gif")] == [0, 0]


def test_depth_range_is_shared_across_frames(tmp_path):
    frames = [Frame({"depth": np.array([[3, other_depth]], np.float32)}) for other_depth in (2, 4)]
    write_animation(tmp_path / "a.gif", frames, "depth")
    write_animation(tmp_path / "directory", frames, "depth")
    for decoded_frames in (
        read_frames(tmp_path / "a.gif"),
        read_frames(tmp_path / "directory/0000.png") + read_frames(tmp_path / "directory/0001.png"),
    ):
        assert [decoded[0, :, 0].tolist() for decoded in decoded_frames] == [[153, 255], [153, 51]]


def test_numbered_files(tmp_path):
    frames = [Frame({"image": make_square_frame(0).image, "depth": np.full((16, 32), 2, np.float32)})] * 2
    write_animation(f"{tmp_path}/v1.0/", frames)
    write_animation(tmp_path / "depth_##.png", frames, "depth", channel="depth")
    names = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.??[gz]"))
    assert names == ["depth_00.png", "depth_01.png", "v1.0/0000.npz", "v1.0/0000.png", "v1.0/0001.npz", "v1.0/0001.png"]
    with Image.open(tmp_path / "depth_01.png") as image:
        assert np.array(image)[0, 0] == 2000


def list_frames(directory):
    return sorted(path.name for path in directory.iterdir() if path.name != ".ndotl-frames.jsonl")


def add_depth(frame):
    return Frame({"image": frame.image, "depth": np.ones((16, 32), np.float32)})


def test_second_animation_removes_stale_files_of_first_only(tmp_path):
    write_animation(tmp_path, [add_depth(make_square_frame(0))] * 5)
    write_animation(tmp_path / "other_##.png", [make_square_frame(0)] * 3)
    (tmp_path / "0004.png").write_bytes(b"edited by the user")
    (tmp_path / "2024.png").write_bytes(b"a photo")
    write_animation(tmp_path, [make_square_frame(1)] * 2)
    write_animation(tmp_path / "other_##.png", [make_square_frame(0)])
    assert list_frames(tmp_path) == ["0000.png", "0001.png", "0004.png", "2024.png", "other_00.png"]
    np.testing.assert_array_equal(read_frames(tmp_path / "0000.png")[0], make_square_frame(1).image)


def test_name_pattern_replaces_only_animations_that_share_an_extension(tmp_path):
    write_animation(tmp_path, [add_depth(make_square_frame(0))] * 3)
    write_animation(tmp_path / "####.png", [make_square_frame(1)])
    assert list_frames(tmp_path) == ["0000.png"]
    write_animation(tmp_path / "####.npz", [add_depth(make_square_frame(1))])
    assert list_frames(tmp_path) == ["0000.npz", "0000.png"]


@pytest.mark.parametrize("name", ["0001.npz", "0002.png"])
def test_unrecorded_file_among_new_frames_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"user data")
    with pytest.raises(ndotl.Error, match=f"{name}: this file would remain"):
        write_animation(tmp_path, [make_square_frame(0)] * 2)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: b"user data"}


def test_stale_frame_that_is_an_input_is_not_deleted(tmp_path):
    write_animation(tmp_path, [make_square_frame(0)] * 3)
    with pytest.raises(ndotl.Error, match=r"0002\.png: this file is one of the inputs"):
        AnimationOutput.from_output(str(tmp_path), 1, 25).write_frames(
            [make_square_frame(1)], "image", SaveOptions(), [tmp_path / "0002.png"]
        )
    assert list_frames(tmp_path) == ["0000.png", "0001.png", "0002.png"]


def test_interrupted_animation_leaves_previous_frames_intact(tmp_path):
    def generate_frames():
        yield make_square_frame(1)
        raise KeyboardInterrupt

    write_animation(tmp_path, [add_depth(make_square_frame(0))] * 2)
    expected = {name: (tmp_path / name).read_bytes() for name in list_frames(tmp_path)}
    with pytest.raises(KeyboardInterrupt):
        AnimationOutput.from_output(str(tmp_path), 2, 25).write_frames(generate_frames(), "image", SaveOptions())
    assert {name: (tmp_path / name).read_bytes() for name in list_frames(tmp_path)} == expected
    write_animation(tmp_path, [make_square_frame(1)])
    assert list_frames(tmp_path) == ["0000.png"]


def test_animation_locks_out_animations_and_batches(tmp_path, monkeypatch):
    def generate_frames():
        yield make_square_frame(0)
        assert list_frames(tmp_path) == ["0000.png"]
        with pytest.raises(ndotl.Error, match="another batch or animation"):
            write_animation(tmp_path, [make_square_frame(1)])
        with pytest.raises(ndotl.Error, match="another batch or animation"):
            ndotl.render_many([], tmp_path)
        yield make_square_frame(0)

    monkeypatch.setattr("ndotl.output.locking.LOCK_TIMEOUT", 0)
    AnimationOutput.from_output(str(tmp_path), 2, 25).write_frames(generate_frames(), "image", SaveOptions())
    assert list_frames(tmp_path) == ["0000.png", "0001.png"]


def test_name_pattern_waits_for_directory_lock(tmp_path, monkeypatch):
    monkeypatch.setattr("ndotl.output.locking.LOCK_TIMEOUT", 0)
    with ExitStack() as holder, pytest.warns(ndotl.Notice, match="waiting for it"):
        holder.enter_context(lock_directory(tmp_path))
        monkeypatch.setattr("ndotl.output.locking.time.sleep", lambda _: holder.close())
        write_animation(tmp_path / "a_##.png", [make_square_frame(0)])
    assert list_frames(tmp_path) == ["a_00.png"]


@pytest.mark.parametrize(
    ("name", "fps", "message"),
    [("a.png", 25, "holds one frame"), ("a.avi", 25, "cannot write .*a_####.png"), ("a.gif", 60, "not 60")],
)
def test_invalid_animation_output_is_rejected(tmp_path, name, fps, message):
    with pytest.raises(ndotl.Error, match=message):
        AnimationOutput.from_output(str(tmp_path / name), 2, fps)


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
def test_failure_preserves_previous_animation(tmp_path, name):
    def generate_frames():
        yield make_square_frame(0)
        raise ndotl.Error("no second frame")

    (tmp_path / name).write_bytes(b"earlier")
    with pytest.raises(ndotl.Error, match="no second frame"):
        AnimationOutput.from_output(str(tmp_path / name), 2, 25).write_frames(generate_frames(), "image", SaveOptions())
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: b"earlier"}


@pytest.mark.parametrize("name", ["a.gif", "a.webp"])
def test_frames_are_not_retained_in_memory(tmp_path, name):
    frame_count, side = 200, 128
    frames = (Frame({"image": np.full((side, side, 4), (step, 0, 0, 255), np.uint8)}) for step in range(frame_count))
    tracemalloc.start()
    AnimationOutput.from_output(str(tmp_path / name), frame_count, 25).write_frames(frames, "image", SaveOptions())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < frame_count * side * side * 4 / 2
