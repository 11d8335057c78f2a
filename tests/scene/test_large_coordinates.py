"""A scene moved to survey or Earth-centred coordinates gives the frame that it gives at the origin."""

import numpy as np
import pytest

import ndotl
from engine.fixtures import make_document

UTM, ECEF = np.array([512345.678, 310.25, 5412345.321]), np.array([4198945.6, 174747.3, -4781886.9])
CHANNELS = ["image", "depth", "position"]
offsets = pytest.mark.parametrize("offset", [UTM, ECEF], ids=["utm", "ecef"])


def make_offset_document(offset, explicit_pose=True, extra_objects=()):
    objects = [
        {"mesh": "plane", "scale": 0.4, "position": offset - [0, 0.5, 0]},
        {"mesh": "torus", "rotation": [40, 0, 20], "position": np.add(offset, [0.3, 0.1, 0])},
        *extra_objects,
    ]
    lights = [
        {"direction": [-1, -2, -1], "intensity": 0.4, "shadows": not extra_objects},
        {"type": "spot", "position": np.add(offset, [0.7, 1.6, 0.9]), "look_at": offset, "angle": 70, "shadows": True},
    ]
    camera = {"position": np.add(offset, [0.4, 1.1, 2.3]), "look_at": offset} if explicit_pose else {}
    return make_document(objects, lights[: 1 if extra_objects else 2], camera, size=96, channels=CHANNELS)


def assert_same_frame(actual, expected, offset):
    assert (expected.depth > 0).mean() > 0.15
    assert (np.abs(actual.image.astype(int) - expected.image).max(axis=-1) > 2).mean() < 0.003
    assert (np.abs(actual.depth - expected.depth) > 1e-3).mean() < 0.003
    both = (actual.depth > 0) & (np.abs(actual.depth - expected.depth) < 1e-3)
    np.testing.assert_allclose(actual.position[both], expected.position[both] + offset, rtol=2**-23, atol=2e-3)
    assert not actual.position[actual.depth == 0].any()


@offsets
@pytest.mark.parametrize("explicit_pose", [True, False], ids=["explicit_pose", "framed"])
def test_translated_scene_matches_original(offset, explicit_pose):
    expected, actual = (ndotl.render(make_offset_document(each, explicit_pose)) for each in (np.zeros(3), offset))
    assert_same_frame(actual, expected, offset)


@offsets
def test_camera_selects_origin_when_scene_spans_the_distance(offset):
    marker = {"mesh": "cube", "position": [0, 0, 0]}
    expected = ndotl.render(make_offset_document(np.zeros(3), extra_objects=[marker | {"position": -offset}]))
    assert_same_frame(ndotl.render(make_offset_document(offset, extra_objects=[marker])), expected, offset)


@offsets
def test_detail_survives_in_a_scene_of_several_kilometres(offset):
    distant_cubes = [{"mesh": "cube", "position": np.add(each, [3000, 0, 3000])} for each in (np.zeros(3), offset)]
    expected = ndotl.render(make_offset_document(np.zeros(3), extra_objects=distant_cubes[:1]))
    actual = ndotl.render(make_offset_document(offset, extra_objects=distant_cubes[1:]))
    assert (np.abs(actual.depth - expected.depth) > 5e-3).mean() < 0.01


def test_overrides_move_the_origin_and_restore_it():
    renderer = ndotl.Renderer(make_offset_document(np.zeros(3)))
    expected = renderer.render()
    assert_same_frame(renderer.render({"scene": make_offset_document(UTM)["scene"]}), expected, UTM)
    np.testing.assert_array_equal(renderer.render().image, expected.image)


def test_probe_reports_absolute_position():
    near, far = (ndotl.Renderer(make_offset_document(each)).probe(48, 80).as_dict() for each in (np.zeros(3), UTM))
    expected, actual = (report["fragments"][0]["passes"][0]["surface"]["position"] for report in (near, far))
    np.testing.assert_allclose(actual, expected + UTM, rtol=0, atol=1e-3)


def test_stages_see_world_positions_in_ordinary_scenes():
    class Height(ndotl.Lighting):
        def indirect(self, surface, environment):
            return surface.position

    quad = {"mesh": "quad", "position": [2000, 30, 0]}
    camera = {"position": [2000, 30, 2], "look_at": [2000, 30, 0]}
    color = ndotl.render(make_document([quad], [], camera, {"lighting": Height()}, size=9)).color
    np.testing.assert_allclose(color[4, 4, :3], [2000, 30, 0], atol=1e-3)


@pytest.mark.parametrize("unused_count", [1, 9])
def test_unused_ply_vertices_at_zero_do_not_prevent_rebasing(tmp_path, unused_count):
    def render_triangle(offset):
        positions = np.add(offset, [[-0.9, -0.8, 0.1], [0.7, -0.6, -0.2], [0.1, 0.9, 0]])
        vertices = np.concatenate([positions[:2], np.zeros((unused_count, 3)), positions[2:]])
        header = ["ply", "format ascii 1.0", f"element vertex {len(vertices)}"]
        header += [f"property double {axis}" for axis in "xyz"]
        header += ["element face 1", "property list uchar int vertex_indices", "end_header"]
        path = tmp_path / f"{offset[0]:.0f}.ply"
        rows = [" ".join(map(str, vertex)) for vertex in vertices]
        path.write_text("\n".join([*header, *rows, f"3 0 1 {len(vertices) - 1}\n"]))
        camera = {"position": np.add(offset, [0, 0, 1.2]), "look_at": offset, "fov": 90}
        return ndotl.render(make_document([{"mesh": str(path)}], camera=camera, channels=CHANNELS))

    assert_same_frame(render_triangle(ECEF), render_triangle(np.zeros(3)), ECEF)


@offsets
def test_opencv_pose_with_float32_rotation(offset):
    cos, sin = np.cos(0.4), np.sin(0.4)
    rotation = np.float32(
        np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]) @ [[1, 0, 0], [0, cos, sin], [0, -sin, cos]]
    )
    opencv = {"K": [[60, 0, 32], [0, 60, 32], [0, 0, 1]], "R": rotation, "t": -rotation.astype(float) @ offset}
    view = ndotl.Renderer({"scene": {"camera": {"opencv": opencv}}}, engine="numpy").resolve_view()
    np.testing.assert_allclose(view.eye, offset, rtol=0, atol=1e-6)
