import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from readers.model_builders import (
    QUAD,
    QUAD_UVS,
    compute_area_vectors,
    encode_ply,
    encode_png,
    encode_stl,
    get_triangle_vertices,
    load_model_file,
    write_file,
)

XYZ, RGB = ["float x", "float y", "float z"], ["uchar red", "uchar green", "uchar blue"]
INDICES = "list uchar int vertex_indices"
VERTICES = "vertex", XYZ, QUAD.tolist()
FACETS = QUAD[[[0, 1, 2], [0, 2, 3]]]


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize("second_face", [[3, 2, 1], [3, 2, 1, 0]])
def test_polygons_with_face_colors(tmp_path, encoding, second_face):
    faces = "face", [INDICES, *RGB], [([0, 1, 2, 3], 255, 0, 0), (second_face, 0, 51, 0)]
    model = load_model_file(tmp_path / "m.ply", encode_ply(encoding, ("camera", ["double k"], [[1]]), VERTICES, faces))
    colors = np.concatenate([part.mesh.colors[part.mesh.triangles[:, 0], :3] for part in model.parts])
    count = len(second_face)
    assert_array_equal(get_triangle_vertices(model), QUAD[[[0, 1, 2], [0, 2, 3], [3, 2, 1], [3, 1, 0]][:count]])
    assert_allclose(colors, [[1, 0, 0], [1, 0, 0], [0, 0.2, 0], [0, 0.2, 0]][:count])
    assert_array_equal(model.parts[0].material.color, 1)


@pytest.mark.parametrize(("type_name", "red"), [("uchar", 51), ("ushort", 13107), ("float", 0.2), ("float", 51)])
def test_colors_of_each_type(tmp_path, type_name, red):
    properties = XYZ + [f"{type_name} {name}" for name in ("red", "green", "blue")]
    (part,) = load_model_file(
        tmp_path / "m.ply", encode_ply("ascii", ("vertex", properties, [(0, 0, 0, red, 0, 0)]))
    ).parts
    assert_allclose(part.mesh.colors, [[0.2, 0, 0, 1]])
    assert (part.mesh.srgb_colors, part.material.lighting, list(part.mesh.points)) == (True, "unlit", [0])


def test_strips_restart_and_keep_their_winding(tmp_path):
    strips = "tristrips", ["list int int vertex_indices"], [[[0, 1, 3, 2, -1, 0, 1, 2]], [[1, 2, 3]]]
    assert_array_equal(
        compute_area_vectors(load_model_file(tmp_path / "m.ply", encode_ply("binary_little_endian", VERTICES, strips))),
        [[0, 0, 2]] * 4,
    )


def test_edges_with_byte_order_mark_and_crlf(tmp_path):
    text = b"\xef\xbb\xbf" + encode_ply("ascii", VERTICES, ("edge", ["int vertex1", "int vertex2"], [(0, 2)]))
    assert_array_equal(load_model_file(tmp_path / "m.ply", text.replace(b"\n", b"\r\n")).parts[0].mesh.lines, [[0, 2]])


def test_meshlab_textures(tmp_path):
    write_file(tmp_path / "a b.png", encode_png())
    faces = "face", [INDICES, "list uchar float texcoord"], [([0, 1, 2, 3], QUAD_UVS.ravel().tolist())]
    (part,) = load_model_file(
        tmp_path / "m.ply", encode_ply("ascii", VERTICES, faces, comments=["TextureFile a b.png "])
    ).parts
    assert_array_equal(part.mesh.uvs, (part.mesh.positions[:, :2] + 1) / 2)
    assert part.material.texture is not None


def encode_ascii_stl(name="a vertex 1 2 3"):
    vertices = ("".join(f"   vertex {x:e} {y} {z}\n" for x, y, z in facet) for facet in FACETS)
    facets = (f" facet normal 0 0 0\n  outer loop\n{lines}  endloop\n endfacet\n" for lines in vertices)
    return "".join(f"solid {name}\n{facet}endsolid {name}\n" for facet in facets)


@pytest.mark.parametrize(
    "content",
    [
        encode_stl(FACETS),
        encode_stl(FACETS, b"solid part"),
        encode_stl(FACETS, b"solid part") + b"\n",
        encode_ascii_stl(),
        "\ufeff" + encode_ascii_stl("部品").upper().replace("\n", "\r\n"),
        encode_ascii_stl("").replace("\n", " "),
        encode_ascii_stl().encode("utf-16"),
    ],
)
def test_stl_encoding_variants(tmp_path, content):
    model = load_model_file(tmp_path / "m.stl", content)
    assert_array_equal(get_triangle_vertices(model), FACETS)
    assert model.parts[0].mesh.colors is None


def test_stl_has_flat_normals(tmp_path):
    non_planar = FACETS + np.array([[[0, 0, 0]] * 3, [[0, 0, 0], [0, 0, 0], [0, 0, 0.1]]])
    assert_allclose(
        load_model_file(tmp_path / "m.stl", encode_stl(non_planar)).parts[0].mesh.normals[:3],
        [[0, 0, 1]] * 3,
        atol=1e-6,
    )


@pytest.mark.parametrize(
    ("header", "attribute", "color"),
    [(b"", 0x801F, (0, 0, 1)), (b"COLOR=\0\xff\0\xff", 0x1F, (1, 0, 0)), (b"COLOR=\0\xff\0\xff", 0x8000, (0, 1, 0))],
)
def test_stl_colors(tmp_path, header, attribute, color):
    assert_array_equal(
        load_model_file(tmp_path / "m.stl", encode_stl(FACETS, header, attribute)).parts[0].mesh.colors[0, :3], color
    )
