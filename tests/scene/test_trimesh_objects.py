import io
import pickle

import numpy as np
import pytest
import trimesh

import ndotl

CAMERA = {"position": [0, 0, 3]}


def open_renderer(mesh):
    output = {"size": 9, "channels": ["albedo", "normal"]}
    return ndotl.Renderer({"scene": {"objects": [{"mesh": mesh}], "camera": CAMERA}, "output": output}, engine="numpy")


@pytest.mark.parametrize("wrap", [lambda mesh: mesh, trimesh.Scene], ids=["mesh", "scene"])
def test_face_colours_are_drawn(wrap):
    box = trimesh.creation.box()
    box.visual.face_colors = np.where(box.face_normals[:, 2:] > 0.5, [255, 0, 0, 255], [0, 0, 255, 255])
    renderer = pickle.loads(pickle.dumps(open_renderer(wrap(box))))
    np.testing.assert_allclose(renderer.render().albedo[4, 4], [1, 0, 0], atol=1e-6)


@pytest.mark.parametrize("load", [trimesh.load_scene, trimesh.load])
def test_file_normals_are_kept(load):
    text = "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nvn 0.6 0 0.8\nf 1//1 2//1 3//1\n"
    frame = open_renderer(load(io.StringIO(text), "obj")).render()
    np.testing.assert_allclose(frame.normal[4, 4], [0.6, 0, 0.8], atol=1e-6)


def test_conversion_error_has_a_location():
    with pytest.raises(ndotl.Error, match=r"scene\.objects\.0\.mesh: the trimesh object is empty"):
        open_renderer(trimesh.Trimesh())
