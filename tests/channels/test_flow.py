"""Optical flow, against closed forms and OpenCV's projections."""

from dataclasses import dataclass

import numpy as np
import pytest

import ndotl
from channels.scenes import create_plugin, create_renderer
from ndotl.shading import vector

PERSPECTIVE = {"position": [0, 0, 0], "rotation": [0, 0, 0], "fov": 90}  # a focal length of 8 pixels
K = [[9, 0, 7.5], [0, 10, 7], [0, 0, 1]]
SQUARE = {"mesh": "quad"}


def test_camera_and_object_motion_add_up(engine):
    objects = [{"mesh": "quad", "position": [0, 0, -4], "scale": 20}, {"mesh": "quad", "position": [0, 0, -2]}]
    renderer = create_renderer(objects, ["flow", "part_id", "object_position"], engine, PERSPECTIVE)
    for step in 1, 2:
        flow_to = {"scene.camera.position": [step, 0, 0], "scene.objects.1.position": [0, 0.5, -2]}
        flow = renderer.render(flow_to=flow_to).flow
        np.testing.assert_allclose([flow[1, 1], flow[8, 8]], [[-2 * step, 0], [-4 * step, -2]], atol=1e-5)
    frame = renderer.render()
    assert not frame.flow.any() and not frame.part_id.any()
    np.testing.assert_allclose(frame.object_position[8, 8], [0.125, -0.125, 0], atol=1e-6)


def test_vertex_stage_moves_with_time():
    @dataclass(frozen=True)
    class Slide(ndotl.Vertex):
        def transform(self, vertex, model):
            return vertex.replace(position=model.point(vertex.position) + vector(vertex.time**2, 0, 0))

    renderer = create_renderer([SQUARE], ["flow"], pipeline={"vertex": Slide()}, time=0.5)
    for interval, expected in (0.5, 6), (-0.5, -2):
        np.testing.assert_allclose(renderer.render({"output.flow_interval": interval}).flow[8, 10], [expected, 0])


def test_deforming_array_mesh_and_target_position():
    class SceneFlow(ndotl.Channel):
        width, reads = 3, ("motion",)

        def evaluate(self, inputs):
            return inputs.target_position - inputs.position

    corners = np.array([[-1, -1, 0], [3, -1, 0], [-1, 3, 0]], float)
    item = {"mesh": {"positions": corners, "triangles": [[0, 1, 2]]}}
    renderer = create_renderer([item], ["flow", "scene_flow"], plugins=[create_plugin(scene_flow=SceneFlow)])
    frame = renderer.render(flow_to={"scene.objects.0.mesh.positions": corners * 2})
    np.testing.assert_allclose(frame.flow[3, 10], [2.5, -4.5], atol=1e-5)
    np.testing.assert_allclose(frame["scene_flow"][3, 10], [2.5 / 8, 4.5 / 8, 0], atol=1e-6)


def test_flow_is_precise_at_survey_coordinates():
    far = 4e6
    camera = PERSPECTIVE | {"position": [far, 0, 2]}
    renderer = create_renderer([SQUARE | {"position": [far, 0, 0]}], ["flow"], camera=camera)
    flow = renderer.render(flow_to={"scene.objects.0.position": [far + 0.01, 0, 0]}).flow
    np.testing.assert_allclose(flow[8, 8], [0.04, 0], atol=1e-4)


@pytest.mark.parametrize(
    ("model", "terms"), [("pinhole", np.linspace(0.03, -0.02, 14)), ("fisheye", np.array([0.05, 0.01, 0, 0]))]
)
def test_flow_passes_through_the_lens(model, terms):
    cv2 = pytest.importorskip("cv2")
    opencv = {"K": K, "R": [0, 0, 0], "t": [0, 0, 2], "model": model, "distortion": terms}
    wall = {"mesh": "quad", "scale": 6, "material": {"double_sided": True}}
    renderer = create_renderer([wall], ["flow", "position", "depth"], camera={"opencv": opencv})
    rotation, translation = np.array([0, 0.1, 0.05]), np.array([0.1, 0, 2.2])
    frame = renderer.render(flow_to={"scene.camera.opencv.R": rotation, "scene.camera.opencv.t": translation})
    rows, columns = np.nonzero(frame.depth)
    project = cv2.fisheye.projectPoints if model == "fisheye" else cv2.projectPoints
    pixels, _ = project(frame.position[None, rows, columns].astype(float), rotation, translation, np.array(K), terms)
    assert len(rows) > 100
    np.testing.assert_allclose(frame.flow[rows, columns], pixels.reshape(-1, 2) - np.c_[columns, rows], atol=0.01)


def test_panorama_takes_the_shorter_way_around():
    camera = {"position": [0, 0, 0], "rotation": [0, 0, 0], "equirectangular": True}
    renderer = create_renderer([{"mesh": "cube", "material": {"double_sided": True}}], ["flow"], camera=camera)
    flow = renderer.render({"output.size": [8, 4]}, flow_to={"scene.camera.rotation": [0, 90, 0]}).flow
    np.testing.assert_allclose(flow, np.broadcast_to([2, 0], flow.shape), atol=1e-4)


def test_point_that_passes_behind_the_camera_is_nan():
    renderer = create_renderer([SQUARE | {"position": [0, 0, -2]}], ["flow"], camera=PERSPECTIVE)
    frame = renderer.render(flow_to={"scene.objects.0.position": [0, 0, 1]})
    assert np.isnan(frame.flow[8, 8]).all() and not frame.flow[0, 0].any()


def test_states_with_different_triangles_are_refused():
    with pytest.raises(ndotl.Error, match="the same objects and triangles in both states"):
        create_renderer([SQUARE], ["flow"]).render(flow_to={"scene.objects.0.mesh": "cube"})


def test_picture_shows_direction_as_hue():
    frame = ndotl.Frame({"flow": np.array([[[2, 0], [-1, 0], [0, 0]]], np.float32)})
    assert np.array(frame.picture())[0, :, :3].tolist() == [[255, 0, 0], [0, 128, 128], [0, 0, 0]]
