"""Feature edges, against the edges of a cube, a square and a prism."""

import numpy as np
import pytest
from pytest import approx

import ndotl
from ndotl.meshes import make_mesh
from ndotl_plugins.raster.edges import Edges

SQUARE = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])


def count_lines(positions, triangles, **parameters):
    mesh = make_mesh(np.float32(positions), np.int32(triangles))
    return len(Edges(silhouettes=False, **parameters).assemble(mesh).triangles) // 2


@pytest.mark.parametrize(
    "triangles",
    [[[0, 1, 2], [0, 2, 3]], [[0, 1, 2], [0, 3, 2]], [[0, 1, 2], [0, 2, 3], [2, 1, 0], [3, 2, 0], [1, 1, 2]]],
    ids=["consistent winding", "mixed winding", "reversed and degenerate faces"],
)
def test_square_has_four_boundaries_and_no_diagonal(triangles):
    assert count_lines(SQUARE, triangles) == 4
    assert count_lines(SQUARE, triangles, boundaries=False) == 0


def test_unindexed_vertices_are_welded_despite_rounding():
    positions = SQUARE[[0, 1, 2, 0, 2, 3]]
    positions[3:, 2] += 1e-9
    assert count_lines(positions, [[0, 1, 2], [3, 4, 5]]) == 4


@pytest.mark.parametrize(("angle", "expected"), [(44, 1), (46, 0)])
def test_crease_is_drawn_above_angle(angle, expected):
    positions = [[0, 0, 0], [0, 1, 0], [-1, 0, 0], [1, 0, 1]]
    assert count_lines(positions, [[0, 1, 2], [1, 0, 3]], angle=angle, boundaries=False) == expected


def render_line_coverage(mesh, camera, engine="numpy", **parameters):
    passes = [
        {"lighting": {"use": "solid", "color": 0}},
        {"raster": {"use": "edges", "width": 2, **parameters}, "lighting": {"use": "solid", "color": 1}},
    ]
    scene = {"camera": camera, "objects": [{"mesh": mesh}]}
    output = {"size": 48, "channels": ["color"]}
    document = {"pipeline": {"passes": passes}, "scene": scene, "output": output}
    return ndotl.render(document, engine=engine).color[..., 0]


def test_cube_shows_nine_edges_at_full_width():
    coverage = render_line_coverage("cube", {"position": [3, 3, 3], "orthographic": 2}, width=1)
    edge_length = 24 * np.sqrt(2 / 3)  # in pixels, in the isometric view
    assert coverage.clip(0, 1).sum() == approx(9 * edge_length, rel=0.06)
    assert ((coverage > 0) & (coverage < 1)).any()


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_cylinder_has_one_silhouette_on_each_side(engine):
    camera = {"position": [0.3, 0, 3], "orthographic": 1.5}
    row = render_line_coverage("cylinder", camera, engine)[24].clip(0, 1)
    assert np.flatnonzero(row > 0.5).tolist() == [6, 7, 40, 41]  # the radius is 16 pixels
    assert not render_line_coverage("cylinder", camera, engine, silhouettes=False).any()


def test_edges_leave_data_channels_unchanged():
    document = {"scene": {"objects": [{"mesh": "torus"}]}, "output": {"size": 24, "channels": ["depth"]}}
    expected, actual = (ndotl.render(document, pipeline=each, engine="numpy").depth for each in (None, "edges"))
    assert np.array_equal(actual, expected)
