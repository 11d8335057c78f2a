"""A frame's buffers are not reused while the caller holds any view of them."""

import numpy as np
import pytest

import ndotl
from engine.fixtures import make_document, make_wall, start_python, wait_for_output

LARGE_SIZE = [1280, 1024]


def test_slice_of_large_frame_outlives_later_frames():
    source = make_document(
        [make_wall(color="white")], pipeline={"lighting": "lambert"}, size=LARGE_SIZE, channels=["image", "color"]
    )
    renderer = ndotl.Renderer(source, {"output.color_space": "gamma"})
    views = []
    for level in range(6):
        released_address = renderer.render({"scene.ambient": 1}).image.ctypes.data
        frame = renderer.render({"scene.ambient": level / 255})
        assert frame.image.ctypes.data == released_address
        views.append((frame.image[:2, :2, 0], np.asarray(memoryview(frame.color))[0, 0, :1]))
        del frame
    for level, (image, color) in enumerate(views):
        assert (image == level).all() and color == np.float32(level / 255)


def test_retained_frame_is_not_overwritten():
    output = {"size": LARGE_SIZE, "channels": ["depth"]}
    renderer = ndotl.Renderer({"scene": {"objects": [{"mesh": "quad"}]}, "output": output})
    center_views = []
    for distance in 1, 2, 3, 4:
        renderer.render({"scene.camera.position": [0, 0, 9]})
        center_views.append(renderer.render({"scene.camera.position": [0, 0, distance]}).depth[500:502, 640])
    assert np.array(center_views).tolist() == [[1, 1], [2, 2], [3, 3], [4, 4]]


def test_render_at_exit_does_not_overwrite_retained_frame():
    script = f"""
import atexit

@atexit.register  # registered first, so it runs after the library's own handlers
def render_at_exit():
    print(renderer.render({{"scene.camera.position.2": 5}}).depth[0, 0], retained.depth[0, 0])

import ndotl
from engine.fixtures import make_document, make_wall
renderer = ndotl.Renderer(make_document([make_wall(2)], size={LARGE_SIZE}, channels=["depth"]))
retained = renderer.render()
"""
    assert [float(depth) for depth in wait_for_output(start_python("-c", script)).split()] == pytest.approx([7, 2])
