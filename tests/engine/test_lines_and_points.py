import numpy as np
import pytest

import ndotl
from engine.fixtures import (
    AOV_CHANNELS,
    HEADLIGHT,
    ORIGIN_CAMERA,
    generate_camera_rays,
    make_document,
    make_emissive_material,
    make_pixel_camera,
    make_wall,
    pixels_to_world,
    render_scene,
)


@pytest.mark.parametrize("depth", [1e-3, 2, 1e4])
def test_point_is_three_pixels_wide_at_any_depth(engine, depth):
    frame = render_scene(
        engine, [{"mesh": {"positions": generate_camera_rays()[[10, 50], [20, 40]] * depth}}], channels=AOV_CHANNELS
    )
    expected = np.zeros((64, 64))
    expected[9:12, 19:22] = expected[49:52, 39:42] = depth
    np.testing.assert_allclose(frame.depth, expected, rtol=1e-5)


@pytest.mark.parametrize("end", [(50, 10), (10, 50), (40, 50), (50, 3)])
def test_line_width_is_independent_of_direction(engine, end):
    mesh = {"positions": pixels_to_world([(10, 10), end]), "lines": [[0, 1]]}
    color = render_scene(engine, [{"mesh": mesh}], camera=make_pixel_camera(64, 64), samples=4).color
    assert color[..., 0].sum() == pytest.approx(1.5 * (np.hypot(end[0] - 10, end[1] - 10) + 1.5), rel=0.03)


def test_line_crossing_camera_plane_is_clipped(engine):
    mesh = {"positions": [[0, -1, 5], [0, -1, -8]], "lines": [[0, 1]]}
    depth = render_scene(engine, [{"mesh": mesh}], size=65, channels=AOV_CHANNELS).depth
    np.testing.assert_allclose(32 + 32.5 / depth[37:, 32], range(37, 65), atol=0.76)  # the end cap extends it
    assert not depth[:, :31].any() and not depth[:, 34:].any() and not depth[:35].any()


def test_points_keep_vertex_colors_and_are_depth_tested(engine):
    cloud = {
        "positions": generate_camera_rays()[[10, 50], [20, 40]] * [[1], [3]],
        "colors": np.array([[200, 30, 90]] * 2, np.uint8),
    }
    image = render_scene(engine, [{"mesh": cloud}, make_wall(color="blue")], [HEADLIGHT], channels=["image"]).image
    assert image[[10, 50], [20, 40], :3].tolist() == [[200, 30, 90], [0, 0, 255]]


def test_points_face_each_frames_camera(engine):
    renderer = ndotl.Renderer(
        make_document([{"mesh": {"positions": [[0, 0, 0]]}}], size=65, channels=AOV_CHANNELS), engine=engine
    )
    for position in [0, 0, 2], [5, 0, 0], [-1, 3, -2]:
        ids = renderer.render({"scene.camera": {"position": position, "look_at": [0, 0, 0]}}).object_id
        assert ids[31:34, 31:34].all() and ids.sum() == 9


def test_point_triangle_ids_follow_vertex_order(engine):
    ids = render_scene(
        engine, [{"mesh": {"positions": generate_camera_rays()[[10, 30, 50], 20]}}], channels=AOV_CHANNELS
    ).triangle_id
    assert [set(ids[row - 1 : row + 2, 19:22].ravel()) for row in (10, 30, 50)] == [{0, 1}, {2, 3}, {4, 5}]


def test_wireframe_width_is_in_pixels(engine):
    pipeline = {"raster": {"use": "wireframe", "width": 4}}
    color = render_scene(
        engine, [make_wall(2, 2, **make_emissive_material(1))], camera=ORIGIN_CAMERA, pipeline=pipeline
    ).color
    columns = np.flatnonzero(color[24, :, 0]).tolist()
    assert columns in ([16, 17, *range(diagonal - 2, diagonal + 3), 46, 47] for diagonal in (24, 39))


@pytest.mark.parametrize("interpolation", ["phong", "gouraud"])
@pytest.mark.parametrize("double_sided", [True, False])
def test_double_sided_point_normals_face_the_viewer(engine, interpolation, double_sided):
    # The last normal points along −Z, but towards a camera that sees it from the side.
    normals = np.array([[0, 0.6, 0.8], [0, -0.6, -0.8], [-0.96, 0, -0.28]])
    pixels = [32, 20, 32], [32, 32, 56]
    cloud = {"positions": generate_camera_rays()[pixels], "normals": normals}
    objects = [{"mesh": cloud, "material": {"double_sided": double_sided}}]
    pipeline = {"lighting": "lambert", "interpolation": interpolation}
    frame = render_scene(engine, objects, [HEADLIGHT], pipeline=pipeline, channels=["color", "normal"])
    expected = normals * [[1], [-1 if double_sided else 1], [1]]
    np.testing.assert_allclose(frame.normal[pixels], expected, atol=1e-5)
    np.testing.assert_allclose(frame.color[pixels][:, 0], np.maximum(expected[:, 2], 0), atol=1e-5)
