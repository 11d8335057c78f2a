"""MP4 and WebM output, and a video as the background."""

import sys
from pathlib import Path

import av
import numpy as np
import pytest

import ndotl

SCENE = """
pipeline: {lighting: unlit}
scene:
  camera: {position: [0, 0, 2], orthographic: 1}
  background: transparent
  objects: [{mesh: quad, scale: [2, 4, 1], position: [-1, 0, 0], material: {color: "#e04020"}}]
output: {size: [33, 31], samples: 1}
"""
SWEEP = "render scene.yaml --engine numpy --sweep scene.time=0..1 --frames 3"


@pytest.fixture(autouse=True)
def write_scene(run_ndotl):
    Path("scene.yaml").write_text(SCENE)


def test_mp4_has_the_colours_and_rate_and_even_sides(run_ndotl):
    run_ndotl(f"{SWEEP} --fps 29.97 -o a:b.mp4")
    with av.open("file:a:b.mp4") as container:
        assert float(container.streams.video[0].average_rate) == pytest.approx(29.97)
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert np.shape(frames) == (3, 32, 34, 3)
    np.testing.assert_allclose(frames[2][16, [4, 28]], [[0xE0, 0x40, 0x20], [255, 255, 255]], atol=3)
    content = Path("a:b.mp4").read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")  # so that it plays while it downloads


def test_webm_keeps_alpha(run_ndotl):
    run_ndotl(f"{SWEEP} -o a.webm")
    with av.open("a.webm") as container:
        decoder = av.CodecContext.create("libvpx-vp9", "r")  # FFmpeg's own decoder drops alpha
        pixels = decoder.decode(next(container.demux(video=0)))[0].to_ndarray(format="rgba")
    np.testing.assert_allclose(pixels[16, 4], [0xE0, 0x40, 0x20, 255], atol=3)
    assert pixels[16, 28, 3] <= 3


def test_failed_frame_leaves_the_earlier_video(run_ndotl):
    Path("a.mp4").write_bytes(b"earlier")
    run_ndotl("render scene.yaml --engine numpy --sweep output.size.0=32..64 --frames 3 -o a.mp4", status=2)
    assert Path("a.mp4").read_bytes() == b"earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["a.mp4", "scene.yaml"]


def test_missing_extra_is_named(run_ndotl, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    assert "`video` extra" in run_ndotl(f"{SWEEP} -o a.mp4", status=2).err


def write_ramp_video(path, codec, rotation=0):
    """100 frames at 10 fps. The grey levels of a frame's top and bottom halves are 25 times its index's digits."""
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 10, {"g": "12"}, width=32, height=32)
        stream.set_display_rotation(rotation)
        for index in range(100):
            pixels = np.zeros((32, 32, 3), np.uint8)
            pixels[:16], pixels[16:] = 25 * (index // 10), 25 * (index % 10)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(stream.encode())


def create_renderer(background):
    return ndotl.Renderer({"scene": {"background": background}, "output": {"size": 32}}, engine="numpy")


@pytest.mark.parametrize(("path", "codec"), [("a.mp4", "libx264"), ("a.webm", "libvpx-vp9")])
def test_background_shows_the_frame_at_the_scene_time(path, codec):
    write_ramp_video(path, codec)
    renderer = create_renderer(path)
    for time, index in (0, 0), (0.35, 3), (1.2, 12), (8.3, 83), (2.39, 23), (1e9, 99), (-1, 0):
        digits = np.rint(renderer.render({"scene.time": time}).image[[4, 28], 16, 1] / 25)
        assert tuple(digits) == divmod(index, 10), time


def test_background_is_turned_upright():
    write_ramp_video("a.mp4", "libx264", rotation=90)  # counter-clockwise, so the top becomes the left
    image = create_renderer("a.mp4").render({"scene.time": 9}).image
    np.testing.assert_allclose(image[[4, 28, 4], [4, 4, 28], 1], [225, 225, 0], atol=3)


@pytest.mark.parametrize("content", [b"", b"\0" * 4096, b"ffconcat version 1.0\nfile b.mp4\n"])
def test_damaged_video_or_playlist_is_refused(content):
    write_ramp_video("b.mp4", "libx264")
    Path("a.mp4").write_bytes(content)
    with pytest.raises(ndotl.Error, match=r"a\.mp4: cannot decode it as a video"):
        create_renderer("a.mp4").render()


def test_animate_plays_the_background_at_its_own_rate(run_ndotl):
    write_ramp_video("a.mp4", "libx264")
    run_ndotl("render scene.yaml --engine numpy --set scene.background=a.mp4 --set scene.time=9.7 --animate -o b.mp4")
    with av.open("b.mp4") as container:
        assert container.streams.video[0].average_rate == 10
        levels = [frame.to_ndarray(format="rgb24")[26, 28, 1] for frame in container.decode(video=0)]
    assert np.rint(np.array(levels) / 25).tolist() == [7, 8, 9]


@pytest.mark.parametrize("fps", ["0", "-1", "nan", "inf"])
def test_playback_into_a_directory_needs_a_valid_rate(run_ndotl, fps):
    write_ramp_video("a.mp4", "libx264")
    command = f"render scene.yaml --set scene.background=a.mp4 --animate --fps {fps} -o frames/"
    assert "--fps must be" in run_ndotl(command, status=2).err
