"""Vertex, raster and interpolation stages."""

import numpy as np
import pytest
from pytest import approx

import ndotl
from plugins.fixtures import STAGES, make_row

SQRT_HALF = 0.5**0.5


def transform_vertex(name, scale, **parameters):
    vertex = ndotl.MeshVertex(
        position=make_row(1, 1, 0),
        normal=make_row(SQRT_HALF, SQRT_HALF, 0),
        tangent=make_row(SQRT_HALF, -SQRT_HALF, 0, 1),
    )
    matrix = np.diag(np.float32(scale))
    model = ndotl.Transform(
        rows=tuple(matrix),
        normal_rows=tuple(np.linalg.inv(matrix).T),
        translation=make_row(0, 0, 5),
        handedness=np.sign(np.prod(scale)),
    )
    return STAGES[f"vertex.{name}"](**parameters).transform(vertex, model)


@pytest.mark.parametrize(
    ("name", "normal"), [("standard", [0.4472, 0.8944, 0]), ("uniform_scale", [0.8944, 0.4472, 0])]
)
def test_normal_under_non_uniform_scale(name, normal):
    vertex = transform_vertex(name, [2, 1, 1])
    assert vertex.position[0] == approx([2, 1, 5])
    assert vertex.normal[0] == approx(normal, abs=1e-4)


def test_mirroring_preserves_outward_normal_and_flips_bitangent():
    vertex = transform_vertex("standard", [-1, 1, 1])
    assert vertex.normal[0] == approx([-SQRT_HALF, SQRT_HALF, 0])
    assert vertex.tangent[0] == approx([-SQRT_HALF, -SQRT_HALF, 0, -1])


def test_displacement_is_in_scene_units():
    assert transform_vertex("displace", [10, 10, 10], amount=1.0).position[0] == approx(
        [10 + SQRT_HALF, 10 + SQRT_HALF, 5]
    )


@pytest.mark.parametrize(
    ("name", "parameters", "expected"),
    [
        ("phong", {}, [0.6, 0.8, 0]),
        ("phong", {"renormalize": False}, [3 / 7, 4 / 7, 0]),
        ("gouraud", {}, [0.6, 0.8, 0]),
        ("affine", {}, [0, SQRT_HALF, SQRT_HALF]),
        ("flat", {}, [1, 0, 0]),
        ("faceted", {}, [0, 0, -1]),
    ],
)
def test_interpolated_normal(name, parameters, expected):
    fragment = ndotl.Fragment(
        weights=make_row(3 / 7, 4 / 7, 0),
        screen_weights=make_row(0, 0.5, 0.5),
        normals=tuple(np.eye(3, dtype=np.float32)),
        face_normal=make_row(0, 0, -1),
    )
    stage = STAGES[f"interpolation.{name}"](**parameters)
    assert stage.normal(fragment, stage.weights(fragment))[0] == approx(expected, abs=1e-6)
    assert stage.per_vertex == (name == "gouraud")


def test_wireframe_keeps_half_width_per_triangle():
    fragment = ndotl.Fragment(edge_distance=np.float32([[0.9, 5, 5], [5, 5, 0.9], [1.1, 1.1, 1.1]]))
    assert STAGES["raster.wireframe"](width=2.0).keep(fragment)[:, 0].tolist() == [True, True, False]


def test_points_emit_one_quad_per_vertex():
    positions = np.eye(3, dtype=np.float32)
    assembly = STAGES["raster.points"](size=4.0).assemble(ndotl.Mesh(positions, np.int32([[0, 1, 2]]), positions))
    assert len(assembly.triangles) == 6
    assert assembly.anchors[:, 0].tolist() == [0] * 4 + [1] * 4 + [2] * 4
    assert (np.abs(assembly.offsets) == 2).all()
