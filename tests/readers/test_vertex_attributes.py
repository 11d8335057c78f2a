"""Each attribute here is a function of the position, so it must still match after vertices are split or reordered."""

import numpy as np
import pytest
import trimesh
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from ndotl import meshes
from readers.model_builders import QUAD, Gltf, encode_ply, load_model_file

BOX = trimesh.creation.box([1, 2, 3])


def make_box(triangles=BOX.faces, **options):
    return meshes.make_mesh(BOX.vertices, triangles, attributes={"origin": BOX.vertices}, **options)


def assert_attribute_follows_positions(mesh):
    assert mesh.attributes["origin"].dtype == np.float32
    assert_array_equal(mesh.attributes["origin"], mesh.positions)


@pytest.mark.parametrize("crease_angle", [0, 60])
@pytest.mark.parametrize("shape", [BOX, trimesh.creation.icosahedron()])
def test_normal_generation_splits_attributes(shape, crease_angle):
    mesh = meshes.make_mesh(
        shape.vertices, shape.faces, crease_angle=crease_angle / 2, attributes={"origin": shape.vertices}
    )
    assert len(mesh.positions) > len(shape.vertices)
    assert_attribute_follows_positions(mesh)


def test_tangent_generation_splits_attributes():
    mesh = meshes.with_tangents(make_box(normals=BOX.vertices, uvs=BOX.vertices[:, :2] + BOX.vertices[:, 1:]))
    assert len(mesh.positions) > 8
    assert_attribute_follows_positions(mesh)


def test_material_split_and_face_orientation_retain_attributes():
    mesh = make_box(np.vstack([BOX.faces, BOX.faces[:2, ::-1]]), normals=-BOX.vertices)
    parts = meshes.split_by_material(mesh, [None, None], np.arange(14) // 7)
    oriented = meshes.orient_faces(ndotl.Model(tuple(parts))).parts
    assert len(oriented) > 2
    for part in oriented:
        assert_attribute_follows_positions(part.mesh)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"heat": [1, 2]}, "attribute 'heat' has 2 rows, but there are 4 positions"),
        ({"heat": np.ones((4, 5, 2))}, r"attribute 'heat' must be rows of .* not of shape \(4, 5, 2\)"),
        ({"heat": list("abcd")}, "attribute 'heat' must be rows of"),
        ({"wind speed": np.ones(4)}, "attribute name 'wind speed' must be a Python identifier"),
    ],
)
def test_invalid_attributes_are_rejected(attributes, message):
    with pytest.raises(ndotl.Error, match=message):
        meshes.make_mesh(QUAD, [[0, 1, 2]], attributes=attributes)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("_WIND.Speed", "wind_speed"), ("scalar_Illuminance_(PCV)", "scalar_illuminance_pcv"), ("_2D", "attribute_2d")],
)
def test_attribute_names_become_identifiers(name, expected):
    assert meshes.normalize_attribute_name(name) == expected


def test_gltf_custom_attributes(tmp_path):
    gltf = Gltf()
    gltf.attributes["_ORIGIN"] = gltf.add_accessor(QUAD - 1)
    gltf.attributes["_WEIGHT"] = gltf.add_accessor([51] * 4, "u1", normalized=True)
    gltf.attributes["_MATRIX"] = gltf.add_accessor(np.ones((4, 16)))
    gltf.primitive.update(
        indices=gltf.add_accessor([3, 1, 2], "u2"), targets=[{"_ORIGIN": gltf.add_accessor(np.full((4, 3), 2))}]
    )
    gltf["meshes"][0]["weights"] = [0.5]
    mesh = load_model_file(tmp_path / "m.glb", gltf.encode_glb()).parts[0].mesh
    assert set(mesh.attributes) == {"origin", "weight"}
    assert_attribute_follows_positions(mesh)
    assert_allclose(mesh.attributes["weight"], np.full((3, 1), 0.2))


@pytest.mark.parametrize("encoding", ["ascii", "binary_big_endian"])
def test_ply_unused_vertex_properties(tmp_path, encoding):
    properties = [f"float {name}" for name in ["x", "y", "z", "origin_z", "origin_y", "origin_x", "s", "t"]]
    rows = [[*position, *position[::-1], 0, 0, 7, [1, 2]] for position in QUAD.tolist()]
    vertices = "vertex", [*properties, "uchar Label", "list uchar int views"], rows
    colors = ["uchar red", "uchar green", "uchar blue"]
    faces = "face", ["list uchar int vertex_indices", *colors], [[[0, 1, 2], 9, 0, 0], [[0, 2, 3], 0, 9, 0]]
    edges = "edge", ["int vertex1", "int vertex2", *colors], [[3, 1, 9, 0, 0]]
    parts = load_model_file(tmp_path / "m.ply", encode_ply(encoding, vertices, faces, edges)).parts
    assert [len(part.mesh.positions) for part in parts] == [6, 2]
    for part in parts:
        assert set(part.mesh.attributes) == {"origin", "label"}
        assert_attribute_follows_positions(part.mesh)
        assert (part.mesh.attributes["label"] == 7).all()


def test_open3d_indexed_properties_form_a_vector(tmp_path):
    vertices = "vertex", [f"float {name}" for name in ("x", "y", "z", "flow_0", "flow_1")], [range(5)]
    attributes = load_model_file(tmp_path / "m.ply", encode_ply("ascii", vertices)).parts[0].mesh.attributes
    assert {name: values.tolist() for name, values in attributes.items()} == {"flow": [[3, 4]]}


def test_splats_have_no_attributes(tmp_path):
    names = ["x", "y", "z", "f_dc_0", "f_dc_1", "f_dc_2", "f_rest_0", "opacity", "scale_0", "rot_0"]
    vertices = "vertex", [f"float {name}" for name in names], [range(10)]
    assert load_model_file(tmp_path / "m.ply", encode_ply("ascii", vertices)).parts[0].mesh.attributes == {}


@pytest.mark.parametrize("face_colors", [None, [255, 0, 0, 255]])
def test_trimesh_vertex_attributes(face_colors):
    attributes = {"_ORIGIN": BOX.vertices, "selected": np.ones(8, bool), "label": list("abcdefgh")}
    shape = trimesh.Trimesh(
        BOX.vertices, BOX.faces, face_colors=face_colors, vertex_attributes=attributes, process=False
    )
    mesh = meshes.from_trimesh(shape).parts[0].mesh
    assert set(mesh.attributes) == {"origin", "selected"}
    assert_attribute_follows_positions(mesh)
