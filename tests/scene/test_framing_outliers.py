"""Automatic framing ignores unused vertices and strays, and keeps everything that belongs to the model."""

import numpy as np
import pytest
import trimesh

import ndotl
from engine.fixtures import make_document, normalize_vectors

BALL = trimesh.creation.icosphere(3)
CLOUD = normalize_vectors(np.random.default_rng(1).normal(size=(5000, 3)))


def make_renderer(*meshes, **camera):
    return ndotl.Renderer(make_document([{"mesh": mesh} for mesh in meshes], camera=camera, channels=["depth"]))


def get_distance(*meshes):
    return np.linalg.norm(make_renderer(*meshes).resolve_view().eye)


def extend_ball(positions, triangles=()):
    triangles = np.reshape(triangles, (-1, 3)).astype(int) + len(BALL.vertices)
    return {"positions": np.vstack([BALL.vertices, positions]), "triangles": np.vstack([BALL.faces, triangles])}


# A unit ball fits a 60° view with a margin of 0.1 from 1 / sin(atan(tan(30°) / 1.1)).
BALL_DISTANCE = pytest.approx(1 / np.sin(np.arctan(np.tan(np.radians(30)) / 1.1)), rel=0.02)
SPECK = np.array([[60, 0, 0], [60.1, 0, 0], [60, 0.1, 0]])


@pytest.mark.parametrize(
    "mesh",
    [
        extend_ball([[500, 0, 0]]),
        extend_ball([[2, 0, 0]]),
        extend_ball(SPECK, [0, 1, 2]),
        extend_ball([[0, 0, 0], [80, 0, 0]], [0, 1, 1]),
        {"positions": np.vstack([CLOUD, 100 * CLOUD[:5]])},
        {"positions": np.vstack([CLOUD, CLOUD[:250] * np.geomspace(5, 1e4, 250)[:, None]])},
    ],
    ids=["unused", "unused nearby", "speck", "degenerate", "five strays", "heavy tail"],
)
def test_framing_ignores_outliers(mesh):
    assert get_distance(mesh) == BALL_DISTANCE


def make_mast():
    heights = np.linspace(1, 12, 12)
    positions = np.stack([np.arange(12) % 2 * 1e-3, heights, 0 * heights], axis=1)
    return extend_ball(positions, np.arange(10)[:, None] + [0, 1, 2])


@pytest.mark.parametrize(
    "meshes",
    [
        [make_mast()],
        [extend_ball([[-20, -1, -20], [20, -1, -20], [0, -1, 20]], [0, 2, 1])],
        [extend_ball(SPECK[0] + [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [0, 1, 2])],
        [{"positions": np.vstack([CLOUD, 0.2 * CLOUD[:200] + 20])}],
        [extend_ball(np.empty((0, 3))), {"positions": SPECK, "triangles": [[0, 1, 2]]}],
        [{"positions": np.vstack([CLOUD[:5], [[100, 0, 0]]])}],
    ],
    ids=["mast", "ground", "detached part", "satellite cloud", "second object", "few points"],
)
def test_framing_keeps_model_parts(meshes):
    view = make_renderer(*meshes).resolve_view()
    offsets = np.vstack([mesh["positions"] for mesh in meshes]) - view.eye
    lateral, depth = np.abs(offsets @ np.transpose([view.right, view.up])), -offsets @ view.back
    assert (lateral.max(axis=1) < np.tan(np.radians(30)) * depth).all()


def test_outliers_are_still_drawn():
    mesh = {"positions": np.vstack([CLOUD, [[0, 30, -200]]])}
    depth = make_renderer(mesh, position=[0, 0, 50], rotation=[0, 0, 0]).render().depth
    assert depth.max() == pytest.approx(250, rel=1e-4)


def test_points_raster_frames_vertices_of_no_triangle():
    source = make_document([{"mesh": extend_ball([[2.5, 0, 0]])}], camera={}, pipeline={"raster": "points"})
    assert ndotl.Renderer(source).compute_extent().high[0] == 2.5


@pytest.mark.parametrize(
    ("mesh", "longest_side"),
    [
        (extend_ball(SPECK, [0, 1, 2]), 2),
        (extend_ball([[500, 0, 0]]), 2),
        ({"positions": np.vstack([BALL.vertices, [[900, 0, 0]]])}, 2),
        (make_mast(), 13),
    ],
    ids=["speck", "unused", "stray point", "mast"],
)
def test_fit_ignores_only_outliers(mesh, longest_side):
    renderer = ndotl.Renderer(make_document([{"mesh": mesh, "fit": 1}]), engine="numpy")
    (matrix,) = renderer.build_scene().instances.matrices
    assert matrix[0, 0] == pytest.approx(1 / longest_side)
    assert matrix[0, 3] == pytest.approx(0, abs=1e-6)


def test_distant_outlier_does_not_remove_shadows():
    def render(mesh):
        objects = [{"mesh": mesh}, {"mesh": "plane", "position": [0, -2, 0]}]
        lights, camera = [{"direction": [1, -1, 0], "shadows": True}], {"position": [0, 8, 0.01]}
        document = make_document(objects, lights, camera, size=48)
        return ndotl.render(document, {"pipeline.shadow_map.resolution": 512}, engine="numpy").color[..., 0]

    expected = render(extend_ball(np.empty((0, 3))))
    assert expected[24, 32] == 0 < expected[24, 14]  # the shadow's centre is at x = 2
    assert (np.abs(render(extend_ball(np.add(SPECK, [1e4, 0, 1e4]), [0, 1, 2])) - expected) > 0.1).mean() < 0.01
