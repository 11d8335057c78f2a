"""The camera and the objects' matrices in frames and their files."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import ndotl
from ndotl.tools.compare.loading import read_channels

TRIANGLE = np.array([[10.0, 0, 0], [14, 0, 1], [10, 3, 2]])
K = [[20, 1, 11], [0, 22, 7], [0, 0, 1]]


def make_document(camera=None, channels=("depth", "position"), **scene):
    return {
        "scene": {"camera": camera or {}, "objects": [{"mesh": "cube", "rotation": [10, 20, 30]}], **scene},
        "output": {"size": [24, 16], "channels": list(channels)},
    }


@pytest.mark.parametrize("coordinates", ["right_handed", "unity"])
@pytest.mark.parametrize("camera", [{}, {"orthographic": 3}, {"opencv": {"K": K}, "azimuth": 10}, {"distance": 3}])
def test_camera_projects_positions_to_their_pixels(camera, coordinates):
    renderer = ndotl.Renderer(make_document(camera, coordinates=coordinates), engine="numpy")
    frame = renderer.render()
    rows, columns = np.nonzero(frame.depth)
    x, y, z = (frame.position[rows, columns] @ frame.camera.R.T + frame.camera.t).T
    w = np.ones_like(z) if "orthographic" in camera else z
    assert len(rows) > 20
    assert_allclose(z, frame.depth[rows, columns], atol=1e-4)
    assert_allclose((frame.camera.K @ [x, y, w] / w)[:2], [columns, rows], atol=0.01)
    assert_allclose(frame.camera.unproject_depth(frame.depth)[rows, columns], frame.position[rows, columns], atol=1e-4)
    repeated = renderer.render({"scene.camera": {"matrix": frame.camera.matrix, "projection": frame.camera.projection}})
    assert_allclose(repeated.depth, frame.depth, atol=1e-4)


def test_view_normal_is_the_same_with_opencv():
    pose, channels = {"position": [1, 2, 3]}, ["view_normal"]
    plain = ndotl.render(make_document(pose, channels), engine="numpy")
    calibrated = ndotl.render(make_document(pose | {"opencv": {"K": plain.camera.K}}, channels), engine="numpy")
    assert_allclose(calibrated.view_normal, plain.view_normal, atol=1e-5)
    assert plain.view_normal[8, 12, 2] > 0


@pytest.mark.parametrize("coordinates", ["right_handed", "unity"])
def test_object_matrices_include_the_fit(tmp_path, coordinates):
    path = tmp_path / "triangle.obj"
    path.write_text("".join(f"v {x} {y} {z}\n" for x, y, z in TRIANGLE) + "f 1 2 3\n")
    objects = [{"mesh": path, "fit": 2, "up": "z", "position": [1, 2, 3], "rotation": [0, 30, 0]}]
    document = make_document(None, ["position", "barycentric", "object_id"], objects=objects, coordinates=coordinates)
    renderer = ndotl.Renderer(document, engine="numpy")
    frame = renderer.render()
    renderer.render({"scene.objects.0.position": [0, 0, 0]})  # a later frame must not change this one
    frame = pickle.loads(pickle.dumps(frame))
    (matrix,), mask = frame.object_matrices, frame.object_id > 0
    assert mask.any()
    assert_allclose(
        frame.barycentric[mask] @ TRIANGLE @ matrix[:3, :3].T + matrix[:3, 3], frame.position[mask], atol=1e-4
    )


def test_npz_holds_the_camera_beside_the_channels(tmp_path):
    frame = ndotl.render(make_document(), engine="numpy")
    frame.save(tmp_path / "frame.npz")
    with np.load(tmp_path / "frame.npz") as arrays:
        for name in "K", "R", "t", "distortion", "model", "matrix":
            assert_array_equal(arrays[f"camera.{name}"], getattr(frame.camera, name))
        assert_array_equal(arrays["objects.matrix"], frame.object_matrices)
    assert list(read_channels(tmp_path / "frame.npz")) == list(frame.channels) == ["depth", "position"]


def test_batch_stores_the_camera_with_or_without_data_channels(tmp_path):
    jobs = [{"name": "data"}, {"name": "image", "set": {"output.channels": ["image"]}}]
    with ThreadPoolExecutor(1) as executor:
        ndotl.render_many(
            jobs, tmp_path, source=make_document({"position": [0, 0, 4]}), engine="numpy", executor=executor
        )
    with np.load(tmp_path / "data.npz") as arrays, Image.open(tmp_path / "image.png") as image:
        assert arrays["camera.t"].tolist() == json.loads(image.info["ndotl"])["camera.t"] == [0, 0, 4]
