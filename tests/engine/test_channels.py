"""The data channels, against closed forms and each other."""

import numpy as np
import pytest
from hypothesis import given, settings

from engine.fixtures import (
    AOV_CHANNELS,
    HEADLIGHT,
    ORIGIN_CAMERA,
    cast_rays,
    compute_interior_mask,
    generate_camera_rays,
    make_triangle_soup,
    make_wall,
    normalize_vectors,
    random_generators,
    render_scene,
)


def test_orthographic_depth_is_linear(engine):
    camera = ORIGIN_CAMERA | {"fov": None, "orthographic": 2, "near": 0.05, "far": 100}
    np.testing.assert_allclose(
        render_scene(engine, [make_wall(1)], camera=camera, channels=AOV_CHANNELS).depth, 1, rtol=1e-6
    )


def test_depth_is_view_z_not_ray_length(engine):
    np.testing.assert_allclose(render_scene(engine, [make_wall(2)], channels=AOV_CHANNELS).depth, 2, rtol=1e-6)


@pytest.mark.parametrize("far", [100, None])
def test_floor_crossing_camera_plane_is_clipped(engine, far):
    floor = {"mesh": "quad", "rotation": [-90, 0, 0], "scale": 2000, "position": [0, -1, 0]}
    depth = render_scene(engine, [floor], camera=ORIGIN_CAMERA | {"far": far}, channels=AOV_CHANNELS).depth
    assert not depth[:32].any()
    np.testing.assert_allclose(depth[32:], -1 / generate_camera_rays()[32:, :, 1], rtol=1e-4)
    np.testing.assert_allclose(depth[[32, 47, 63], 0], [64, 2.0645, 1.0159], rtol=1e-4)


@pytest.mark.parametrize(("interpolation", "u"), [("phong", 0.25), ("affine", 0.5)])
def test_uvs_are_perspective_correct(engine, interpolation, u):
    mesh = {
        "positions": [[-1, -1, -1], [3, -1, -3], [3, 1, -3], [-1, 1, -1]],
        "uvs": [[0, 0], [1, 0], [1, 1], [0, 1]],
        "triangles": [[0, 1, 2], [0, 2, 3]],
    }
    frame = render_scene(
        engine, [{"mesh": mesh}], pipeline={"interpolation": interpolation}, size=65, channels=AOV_CHANNELS
    )
    assert (frame.uv[32, 32, 0], frame.depth[32, 32]) == pytest.approx((u, 1.5), abs=1e-5)


def test_normals_transform_by_inverse_transpose(engine):
    mesh = make_triangle_soup([[-9, -9, -2], [9, -9, -2], [0, 9, -2]], normals=[[1, 1, 0]] * 3)
    normal = render_scene(engine, [{"mesh": mesh, "scale": [2, 1, 1]}], channels=AOV_CHANNELS).normal
    np.testing.assert_allclose(normal[32, 32], [0.4472, 0.8944, 0], atol=1e-4)


@pytest.mark.parametrize("double_sided", [False, True])
def test_mirrored_quad_renders_identically(engine, double_sided):
    baseline, mirrored = (
        render_scene(engine, [make_wall(double_sided=double_sided) | {"scale": [x, 1, 1]}], [HEADLIGHT]).color
        for x in (1, -1)
    )
    assert baseline[..., 0].sum() == 256
    np.testing.assert_array_equal(mirrored, baseline)


@pytest.mark.parametrize(
    ("cull", "angle", "expected_normal_z"), [("back", 180, 0), ("front", 0, 0), ("front", 180, 1), ("none", 180, 1)]
)
@pytest.mark.parametrize("mirror", [1, -1])
def test_culling_and_back_face_normal(engine, cull, angle, expected_normal_z, mirror):
    wall = make_wall(double_sided=True) | {"rotation": [0, angle, 0], "scale": [9 * mirror, 9, 9]}
    frame = render_scene(engine, [wall], pipeline={"raster": {"cull": cull}}, channels=AOV_CHANNELS)
    np.testing.assert_allclose(frame.normal, np.broadcast_to([0, 0, expected_normal_z], (64, 64, 3)), atol=1e-6)


def test_data_channels_are_independent_of_sample_count(engine):
    quads = [
        make_wall(side=2) | {"id": object_id, "rotation": [0, angle, angle]}
        for object_id, angle in ((1, -40), (3, 5), (70000, 40))
    ]
    single_sampled, multisampled = (
        render_scene(engine, quads, samples=samples, channels=["color", *AOV_CHANNELS]) for samples in (1, 4)
    )
    assert set(np.unique(multisampled.object_id)) == {0, 1, 3, 70000}
    for name in AOV_CHANNELS:
        np.testing.assert_array_equal(multisampled.channels[name], single_sampled.channels[name], err_msg=name)


@settings(max_examples=25)
@given(random_generators)
def test_every_channel_matches_ray_caster(engine, rng):
    rotation = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    rotation *= np.sign(np.linalg.det(rotation))
    pose, fov = np.vstack([np.column_stack([rotation, rng.normal(size=3)]), [0, 0, 0, 1]]), rng.uniform(30, 100)
    vertices = rng.normal((0, 0, -4), 1.2, (8, 3, 3))
    face_normals = normalize_vectors(np.cross(vertices[:, 1] - vertices[:, 0], vertices[:, 2] - vertices[:, 0]))
    normals, uvs, colors = (
        normalize_vectors(face_normals[:, None] + rng.normal(0, 0.2, (8, 3, 3))),
        rng.random((8, 3, 2)),
        rng.random((8, 3, 3)),
    )
    objects = [
        {
            "mesh": make_triangle_soup(
                vertices[part],
                normals=normals[part].reshape(-1, 3),
                uvs=uvs[part].reshape(-1, 2),
                colors=colors[part].reshape(-1, 3),
            ),
            "matrix": pose,
            "material": {"double_sided": True, "color": 0.5},
        }
        for part in (slice(4), slice(4, 8))
    ]
    frame = render_scene(engine, objects, camera={"matrix": pose, "fov": fov}, size=(48, 40), channels=AOV_CHANNELS)
    ids, depth, weights = cast_rays(vertices, generate_camera_rays(48, 40, fov))
    interior = compute_interior_mask(ids) & (ids >= 0)

    def interpolate(values):
        return np.einsum("yxc,yxcv->yxv", weights, values[ids])[interior]

    view_normal = (
        normalize_vectors(interpolate(normals))
        * -np.sign(np.sum(face_normals * vertices[:, 0], axis=-1))[ids[interior], None]
    )
    expected = {
        "depth": depth[interior],
        "barycentric": weights[interior],
        "position": interpolate(vertices) @ rotation.T + pose[:3, 3],
        "view_normal": view_normal,
        "normal": view_normal @ rotation.T,
        "uv": interpolate(uvs),
        "albedo": interpolate(colors) / 2,
        "object_id": ids[interior] // 4 + 1,
        "triangle_id": ids[interior] % 4,
    }
    for name, values in expected.items():
        np.testing.assert_allclose(frame.channels[name][interior], values, atol=3e-4, err_msg=name)
    np.testing.assert_array_equal(frame.depth > 0, frame.object_id > 0)
    np.testing.assert_array_equal(frame.depth > 0, frame.triangle_id >= 0)


@pytest.mark.parametrize("scale", [1e-12, 1e-6, 1e-3, 1e3, 1e6, 1e12])
@pytest.mark.parametrize("framed", [False, True])
def test_image_is_scale_invariant(engine, scale, framed):
    def render_at_scale(scale):
        objects = [
            {"mesh": "sphere", "scale": scale},
            {"mesh": "cube", "scale": scale / 2, "position": [scale / 2, 0, 0]},
        ]
        camera = {} if framed else {"position": [scale, scale / 2, scale]}
        return render_scene(engine, objects, [{"direction": [-1, -2, -3]}], camera, channels=["color", *AOV_CHANNELS])

    baseline, scaled = render_at_scale(1), render_at_scale(scale)
    same_triangle = scaled.triangle_id == baseline.triangle_id
    assert (~same_triangle).sum() <= 3 and (baseline.object_id == 2).sum() > 100
    np.testing.assert_allclose(scaled.depth[same_triangle] / scale, baseline.depth[same_triangle], rtol=1e-4)
    np.testing.assert_allclose(scaled.color[same_triangle], baseline.color[same_triangle], atol=1e-3)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("lens", [{}, {"fov": None, "orthographic": 1}])
def test_depth_separates_close_surfaces_in_a_deep_scene(engine, order, lens):
    objects = [
        make_wall(1e4, 1e5) | {"id": 1},
        make_wall(1e4 + 0.1, 1e5) | {"id": 2},
        make_wall(0.1, 0.01) | {"id": 3},
        make_wall(1e5, 1e6) | {"id": 4},
    ]
    ids = render_scene(engine, objects[::order], camera=ORIGIN_CAMERA | lens, channels=AOV_CHANNELS).object_id
    assert (ids[:28] == 1).all()
    assert ids[32, 32] == (1 if lens else 3)


def test_unity_coordinates_have_x_right_and_z_forward(engine):
    objects = [{"mesh": "quad", "position": [1, 0, 2]}]
    frame = render_scene(
        engine,
        objects,
        [{"rotation": [0, 0, 0]}],
        {"position": [0, 0, 0], "fov": 90},
        coordinates="unity",
        channels=["color", *AOV_CHANNELS],
    )
    np.testing.assert_allclose(frame.position[32, 48], generate_camera_rays()[32, 48] * [2, 2, -2], atol=1e-5)
    np.testing.assert_allclose([frame.normal[32, 48], frame.view_normal[32, 48]], [[0, 0, -1]] * 2, atol=1e-6)
    assert frame.color[32, 48, 0] == pytest.approx(1)


def test_channel_arrays_are_writable_and_unaliased(engine):
    frame = render_scene(engine, [make_wall()], channels=["color", *AOV_CHANNELS])
    arrays = list(frame.channels.values())
    assert all(array.flags.writeable and array.flags.c_contiguous for array in arrays)
    assert not any(np.shares_memory(a, b) for i, a in enumerate(arrays) for b in arrays[:i])
    assert [array.dtype for array in arrays] == [np.float32] * 8 + [np.int32] * 2
