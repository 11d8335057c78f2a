import numpy as np
import pytest

import ndotl
from engine.fixtures import make_document, render_scene
from filtering.scenes import SQUARE, SQUARE_TRIANGLES, UNLIT, make_gltf_material, make_square, write_gltf
from ndotl.meshes.box_pairs import find_box_pairs

RED, BLUE = [1, 0, 0, 1], [0, 0, 1, 1]
ROTATION = np.linalg.qr([[1, 0.2, 0.5], [-0.3, 1, 0.1], [-0.4, 0.3, 1]])[0]
ROTATION *= np.sign(np.linalg.det(ROTATION))
IDENTITY = np.eye(3)
CAMERAS = [
    {"position": [1.5, 1.2, 2]},
    {"position": [-1, 0.5, 2.5]},
    {"position": [0.3, -2.4, 0.4]},
    {"position": [0.01, 0, 40], "fov": 4},
    {"position": [2, 1, 1], "orthographic": 3},
]


def render_views(objects, engine="numpy", rotation=IDENTITY, offset=0, pipeline=UNLIT, **options):
    """Yield each view's frame, its points in the wall's own space, and its mask."""
    for camera in CAMERAS if engine == "numpy" else CAMERAS[:-1]:  # an orthographic camera compiles more kernels
        camera = camera | {
            "position": (rotation @ camera["position"] + offset).tolist(),
            "look_at": (np.zeros(3) + offset).tolist(),
        }
        channels = ["color", "albedo", "position", "triangle_id", "depth"]
        frame = render_scene(engine, objects, camera=camera, pipeline=pipeline, size=48, channels=channels, **options)
        yield frame, (frame.position - offset) @ rotation, frame.depth > 0


def assert_label_is_whole(views, half_size=0.5):
    for frame, points, mask in views:
        on_label = mask & (np.abs(points[..., :2]).max(axis=-1) < half_size - 0.02)
        assert on_label.sum() > 10
        assert (frame.albedo[on_label] == RED[:3]).all()
        assert (frame.color[on_label] == RED).all()


@pytest.mark.parametrize("order", [1, -1])
def test_smaller_part_of_a_model_is_on_top(tmp_path, engine, order):
    meshes, materials = [make_square(), make_square(0.5)], [make_gltf_material(BLUE), make_gltf_material(RED)]
    assert_label_is_whole(render_views([{"mesh": write_gltf(tmp_path, meshes[::order], materials[::order])}], engine))


@pytest.mark.parametrize("offset", [0, 300])
@pytest.mark.parametrize("material", [{}, {"alpha": "blend"}])
def test_later_object_is_on_top_after_rounding(offset, material):
    def make_object(scale, **material):
        mesh = make_square() | {"positions": np.round(SQUARE * scale @ ROTATION.T, 6)}
        return {"mesh": mesh, "position": [offset] * 3, "material": material}

    objects = [make_object(1, color=BLUE), make_object(0.7, color="green"), make_object(0.5, color=RED, **material)]
    assert_label_is_whole(render_views(objects, rotation=ROTATION, offset=offset))


def test_later_face_of_one_mesh_is_on_top_where_they_overlap():
    mesh = {
        "positions": np.concatenate([np.add(SQUARE, [0.9, 0.2, 0]), SQUARE * 0.8]),
        "triangles": np.concatenate([SQUARE_TRIANGLES, SQUARE_TRIANGLES + 4]),
        "colors": np.repeat([BLUE, RED], 4, axis=0).astype(float),
    }
    for frame, points, mask in render_views([{"mesh": mesh}]):
        assert (frame.triangle_id[mask & (np.abs(points[..., :2]).max(axis=-1) < 0.78)] >= 2).all()


def test_later_passes_match_the_label():
    objects = [{"mesh": make_square(size), "material": {"color": color}} for size, color in ((1, BLUE), (0.5, RED))]
    second_pass = UNLIT | {"depth_test": "equal", "blend": "replace", "queue": 2100}
    passes = [{"lighting": {"use": "solid", "color": "green"}}, second_pass]
    assert_label_is_whole(render_views(objects, pipeline={"passes": passes}))


def test_label_that_moves_onto_a_wall_and_off_it():
    objects = [
        {"mesh": make_square(), "material": {"color": BLUE}},
        {"mesh": make_square(0.5), "material": {"color": RED}},
    ]
    document = make_document(objects, camera=CAMERAS[1] | {"look_at": [0, 0, 0]}, pipeline=UNLIT, size=48)
    renderer = ndotl.Renderer(document, engine="numpy")
    for position in [0, 0, -0.1], [0, 0, 0], [5, 0, 0], [0.2, 0, 0], [0, 0, -1e-3]:
        actual = renderer.render({"scene.objects.1.position": position}).color
        lifted = {"scene.objects.1.position": [*position[:2], position[2] or 1e-3]}
        expected = ndotl.render(document, lifted, engine="numpy").color
        assert (actual != expected).any(axis=-1).sum() <= 3
        assert actual[..., 0].any() == (position[0] < 1 and position[2] == 0)


def test_face_just_in_front_keeps_its_order():
    objects = [
        {"mesh": make_square(0.5, (0, 0, 2e-6)), "material": {"color": RED}},
        {"mesh": make_square(), "material": {"color": BLUE}},
    ]
    camera = {"position": [0, 0, 1], "look_at": [0, 0, 0], "fov": 90}
    assert render_scene("numpy", objects, camera=camera, pipeline=UNLIT).color[32, 32].tolist() == RED


@pytest.mark.parametrize("height", [0, -0.02])
def test_lines_on_a_face_are_whole_and_lines_behind_it_hidden(tmp_path, engine, height):
    lines = {"positions": SQUARE * 0.6 + [0, 0, height], "lines": [[0, 1], [1, 2], [0, 2]]}
    materials = [make_gltf_material(RED), make_gltf_material(BLUE)]
    (tmp_path / "alone").mkdir()
    together = render_views([{"mesh": write_gltf(tmp_path, [lines, make_square()], materials)}], engine)
    alone = render_views([{"mesh": write_gltf(tmp_path / "alone", [lines], materials)}], engine)
    for camera, (frame, _, _), (_, _, expected) in zip(CAMERAS, together, alone, strict=False):
        assert expected.sum() > 20
        for channel in frame.color, frame.albedo:
            if height == 0:
                assert np.array_equal(channel[..., 0] > 0, expected)
            elif camera["position"][2] > 10:
                assert not channel[..., 0].any()


def test_line_in_a_crease_is_whole():
    positions = np.array([[0, -1, 0], [0, 1, 0], [1, 0, 2], [-1, 0, 2]], float)
    line = {"mesh": {"positions": positions[:2] * 0.5, "lines": [[0, 1]]}, "material": {"color": RED}}
    faces = {"mesh": {"positions": positions, "triangles": [[0, 2, 1], [0, 1, 3]]}, "material": {"color": BLUE}}
    options = {"camera": {"position": [0.3, 0.4, 4], "look_at": [0, 0, 0]}, "pipeline": UNLIT, "samples": 4}
    expected, actual = (render_scene("numpy", each, **options).color[..., 0] for each in ([line], [line, faces]))
    assert expected.any()
    assert np.array_equal(actual, expected)


@pytest.mark.parametrize("has_queries", [False, True])
def test_box_pairs_match_brute_force(has_queries):
    rng = np.random.default_rng(0)
    low, groups = rng.random((3, 600)), rng.integers(0, 2, 600)
    high, is_query = low + rng.random((3, 600)) ** 4 * 0.5 + 1e-3, rng.random(600) < 0.3
    expected = ((low[:, :, None] < high[:, None]) & (low[:, None] < high[:, :, None])).all(axis=0)
    expected &= (groups[:, None] == groups) & ~np.eye(600, dtype=bool)
    actual = np.zeros_like(expected)
    actual[find_box_pairs(low, high, groups, is_query if has_queries else None)] = True
    if has_queries:
        assert np.array_equal(actual, expected & is_query[:, None] & ~is_query)
    else:
        assert np.array_equal(actual | actual.T, expected)
