"""Scans and reconstructions: invalid points, unused vertices, voxel grids and normals of arbitrary sign."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from readers.model_builders import QUAD, QUAD_OBJ, encode_ply, get_triangle_vertices, load_model_file, write_file

SPHERE = trimesh.creation.icosphere(2)
XYZ = ["double x", "double y", "double z"]
EARTH_CENTERED = np.array([4.2e6, 1.7e5, 4.78e6])


def encode_model(extension, positions, faces=()):
    if extension == "ply":
        face = "face", ["list uchar int vertex_indices"], [[list(face)] for face in faces]
        return encode_ply("binary_little_endian", ("vertex", XYZ, positions), face)
    vertices = "".join(f"v {x} {y} {z}\n" for x, y, z in positions)
    return vertices + "".join(f"f {a + 1} {b + 1} {c + 1}\n" for a, b, c in faces)


def render_depth(path, content):
    depth = ndotl.render(write_file(path, content), {"output.size": 32, "output.channels": ["depth"]}).depth
    assert (depth > 0).mean() > 0.1
    return depth


@pytest.mark.parametrize("extension", ["ply", "obj"])
@pytest.mark.parametrize("sentinel", [0, 3.4e38])
def test_missing_points_do_not_affect_framing(tmp_path, extension, sentinel):
    points = SPHERE.vertices + np.array([0, 0, 40])
    expected = render_depth(tmp_path / f"a.{extension}", encode_model(extension, points))
    content = encode_model(extension, np.vstack([points, np.full((50, 3), sentinel)]))
    assert_allclose(render_depth(tmp_path / f"b.{extension}", content), expected, rtol=1e-5)


def test_single_point_at_origin_is_retained(tmp_path):
    points = np.vstack([SPHERE.vertices, [0, 0, 0]])
    assert_allclose(load_model_file(tmp_path / "m.ply", encode_model("ply", points)).parts[0].mesh.positions, points)


def test_faint_splats_are_neither_drawn_nor_framed(tmp_path):
    properties = XYZ + [f"float {name}" for name in ("f_dc_0", "f_dc_1", "f_dc_2", "opacity")]
    opaque, faint = (
        [[*point * scale, 0, 0, 0, logit] for point in SPHERE.vertices] for scale, logit in [(1, 4), (9, -6)]
    )
    expected = render_depth(tmp_path / "a.ply", encode_ply("ascii", ("vertex", properties, opaque)))
    content = encode_ply("ascii", ("vertex", properties, faint + opaque))
    assert_allclose(render_depth(tmp_path / "b.ply", content), expected, rtol=1e-5)


@pytest.mark.parametrize("extension", ["ply", "obj"])
def test_unused_vertices_do_not_affect_precision(tmp_path, extension):
    positions = np.vstack([SPHERE.vertices + EARTH_CENTERED, np.ones((500, 3))])
    model = load_model_file(tmp_path / f"m.{extension}", encode_model(extension, positions, SPHERE.faces))
    assert_allclose(get_triangle_vertices(model) - EARTH_CENTERED, SPHERE.triangles, atol=1e-6)


@pytest.mark.parametrize("extension", ["ply", "obj"])
def test_fit_ignores_unused_vertices(tmp_path, extension):
    content = encode_model(extension, [*QUAD, [90, 0, 0]], [[0, 1, 2], [0, 2, 3]])
    path = write_file(tmp_path / f"m.{extension}", content)
    camera = {"position": [0, 0, 3], "look_at": [0, 0, 0], "orthographic": 2}
    reference = write_file(tmp_path / "reference.obj", QUAD_OBJ)
    actual, expected = (
        ndotl.render({"scene": {"objects": [{"mesh": mesh, "fit": 1}], "camera": camera}, "output": {"size": 8}}).image
        for mesh in (path, reference)
    )
    assert 0 < expected[..., 0].astype(bool).mean() < 1
    assert_array_equal(actual, expected)


def test_open3d_voxel_indices_become_cell_centers(tmp_path):
    rotation = "rotation", [f"double r{i}{j}" for i in range(3) for j in range(3)], [np.eye(3).ravel()]
    grid = ("origin", XYZ, [[10, 20, 30]]), rotation, ("voxel_size", ["double val"], [[0.5]])
    (part,) = load_model_file(tmp_path / "m.ply", encode_ply("ascii", *grid, ("vertex", XYZ, [[0, 1, 2]]))).parts
    assert_allclose(part.matrix @ [*part.mesh.positions[0], 1], [10.25, 20.75, 31.25, 1])


def test_vertex_normals_of_arbitrary_sign_follow_the_winding(tmp_path):
    signs = np.random.default_rng(0).choice([-1, 1], (len(SPHERE.vertices), 1))
    vertex = "vertex", [*XYZ, "float nx", "float ny", "float nz"], np.hstack([SPHERE.vertices, SPHERE.vertices * signs])
    face = "face", ["list uchar int vertex_indices"], [[face] for face in SPHERE.faces.tolist()]
    (part,) = load_model_file(tmp_path / "m.ply", encode_ply("ascii", vertex, face)).parts
    assert_allclose(part.mesh.normals[part.mesh.triangles], SPHERE.triangles, atol=1e-6)
