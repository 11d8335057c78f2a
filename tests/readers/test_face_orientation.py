"""Faces that are written twice, and normals that oppose the winding."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from ndotl.meshes import make_mesh
from readers.model_builders import (
    QUAD,
    QUAD_OBJ,
    Gltf,
    encode_ply,
    encode_png,
    encode_stl,
    get_triangle_vertices,
    load_model_file,
    write_file,
)

FRONT, BACK = [[0, 1, 2], [0, 2, 3]], [[3, 2, 1], [3, 1, 0]]  # split along different diagonals
MATERIALS = "newmtl red\nKd 1 0 0\nd {0}\nnewmtl blue\nKd 0 0 1\nd {0}\n"
CUBE = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
CUBE_FACES = [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]


def format_vertices(positions):
    return "".join(f"v {x} {y} {z}\n" for x, y, z in positions)


def format_faces(faces, offset=0, suffix=""):
    return "".join("f " + " ".join(f"{index + offset + 1}{suffix}" for index in face) + "\n" for face in faces)


def render_side(mesh, side, material=None):
    """A view along Z from `side` (1 or -1), lit from the camera."""
    scene = {
        "objects": [{"mesh": mesh, "material": material or {}}],
        "camera": {"position": [0, 0, 3 * side], "look_at": [0, 0, 0], "orthographic": 1.8},
        "lights": [{"direction": [0, 0, -side]}],
        "background": "transparent",
    }
    output = {"size": 8, "samples": 1, "channels": ["color", "albedo", "triangle_id", "barycentric"]}
    return ndotl.render({"scene": scene, "pipeline": {"lighting": "lambert"}, "output": output})


def get_culled_mask(model):
    return [not part.material.double_sided for part in model.parts for _ in part.mesh.triangles]


def get_corner_normals(model):
    return np.concatenate([part.mesh.normals[part.mesh.triangles] for part in model.parts])


@pytest.mark.parametrize("back", [BACK, [[2, 1, 0], [3, 2, 0]], [[3, 2, 1, 0]]])
@pytest.mark.parametrize("offset", [0, 4])
@pytest.mark.parametrize("suffixes", [("", ""), ("//1", "//2"), ("//1", "//1")])
def test_each_side_shows_its_own_face(tmp_path, back, offset, suffixes):
    write_file(tmp_path / "m.mtl", MATERIALS.format(1))
    text = "mtllib m.mtl\nvn 0 0 1\nvn 0 0 -1\n" + format_vertices(QUAD) * 2
    text += "usemtl red\n" + format_faces(FRONT, 0, suffixes[0])
    text += "g back\nusemtl blue\n" + format_faces(back, offset, suffixes[1])
    path = write_file(tmp_path / "m.obj", text)
    for side, color, ids in (1, [1, 0, 0], {0, 1}), (-1, [0, 0, 1], {2, 3}):
        frame = render_side(path, side, {"double_sided": True})
        assert_allclose(frame.color[..., :3], np.broadcast_to(color, (8, 8, 3)), atol=1e-5)
        assert set(frame.triangle_id.ravel()) == ids


def test_back_face_may_differ_only_by_normals(tmp_path):
    write_file(tmp_path / "m.mtl", MATERIALS.format(1))
    text = "mtllib m.mtl\nvn 0 0 1\nvn 0 0 -1\n" + format_vertices(QUAD)
    text += "usemtl red\n" + format_faces(FRONT, 0, "//1") + "usemtl blue\n" + format_faces(FRONT, 0, "//2")
    path = write_file(tmp_path / "m.obj", text)
    assert_allclose([render_side(path, side).color[2, 4, :3] for side in (1, -1)], [[1, 0, 0], [0, 0, 1]], atol=1e-5)


@pytest.mark.parametrize("faces", [FRONT + BACK, FRONT * 2, (FRONT + BACK) * 2])
@pytest.mark.parametrize("side", [1, -1])
def test_translucent_duplicates_blend_once(tmp_path, faces, side):
    write_file(tmp_path / "m.mtl", MATERIALS.format(0.5))
    path = write_file(tmp_path / "m.obj", "mtllib m.mtl\nusemtl red\n" + format_vertices(QUAD) + format_faces(faces))
    assert_allclose(render_side(path, side).color[..., 3], 0.5, atol=1e-5)


def test_every_format_pairs_faces_and_keeps_their_order(tmp_path):
    positions, faces = np.vstack([QUAD, [[0, 3, 1]]]), [FRONT[0], [3, 2, 4], *BACK, FRONT[1]]
    document = Gltf().set_material({"doubleSided": True})
    document.primitive.update(attributes={"POSITION": document.add_accessor(positions)})
    document.primitive["indices"] = document.add_accessor(np.ravel(faces), "u2")
    vertex = "vertex", ["float x", "float y", "float z"], positions.tolist()
    files = {
        "obj": format_vertices(positions) + format_faces(faces),
        "ply": encode_ply("ascii", vertex, ("face", ["list uchar int vertex_indices"], [[face] for face in faces])),
        "stl": encode_stl(positions[faces]),
        "glb": document.encode_glb(),
    }
    for extension, content in files.items():
        model = load_model_file(tmp_path / f"m.{extension}", content)
        assert_array_equal(get_triangle_vertices(model), positions[faces])
        assert get_culled_mask(model) == [True, False, True, True, True]


def test_trimesh_faces_are_paired():
    trimesh = pytest.importorskip("trimesh")
    faces, colors = [*FRONT, *np.add(BACK, 4)], [[255, 0, 0]] * 4 + [[0, 0, 255]] * 4
    mesh = trimesh.Trimesh(np.vstack([QUAD, QUAD]), faces, vertex_colors=colors, process=False)
    assert_allclose([render_side(mesh, side).albedo[2, 4] for side in (1, -1)], [[1, 0, 0], [0, 0, 1]], atol=1e-5)


@pytest.mark.parametrize("corner_count", [4, 5, 12, 100])
def test_polygons_pair_under_any_triangulation(tmp_path, corner_count):
    generator = np.random.default_rng(corner_count)
    angles = np.arange(corner_count) * 2 * np.pi / corner_count
    rotation = np.linalg.qr(generator.normal(size=(3, 3)))[0]
    for radii in np.ones(corner_count), generator.uniform(0.5, 1, corner_count):
        outline = np.stack([radii * np.cos(angles), radii * np.sin(angles), 0 * angles], axis=1) @ rotation
        polygon = np.arange(corner_count)
        model = load_model_file(tmp_path / "m.obj", format_vertices(outline) + format_faces([polygon, polygon[::-1]]))
        assert all(get_culled_mask(model))


def test_non_planar_quad_is_paired(tmp_path):
    positions = QUAD + np.outer([0, 0, 0, 0.4], [0, 0, 1])
    assert all(
        get_culled_mask(load_model_file(tmp_path / "m.obj", format_vertices(positions) + format_faces(FRONT + BACK)))
    )


def test_inconsistent_winding_is_not_paired(tmp_path):
    grid = np.array([[x, y, 0] for y in range(8) for x in range(8)])
    faces = [[i, i + 1, i + 9, i + 8][:: 1 if i % 3 else -1] for i in range(56) if i % 8 < 7]
    assert not any(get_culled_mask(load_model_file(tmp_path / "m.obj", format_vertices(grid) + format_faces(faces))))


def test_duplicated_cube_has_smooth_normals_in_a_smoothing_group(tmp_path):
    faces = CUBE_FACES + [face[::-1] for face in CUBE_FACES]
    model = load_model_file(tmp_path / "m.obj", format_vertices(CUBE) + "s 1\n" + format_faces(faces))
    signs = np.repeat([1, -1], 12)[:, None, None]
    assert_allclose(get_corner_normals(model), signs * get_triangle_vertices(model) / np.sqrt(3), atol=1e-5)


def test_duplicated_wedge_keeps_its_sharp_edge():
    positions, faces = np.array([[0, 0, 0], [0, 1, 0], [1, 0, 0.2], [1, 0, -0.2]]), np.array([[0, 2, 1], [0, 1, 3]])
    mesh = make_mesh(positions, np.vstack([faces, faces[:, ::-1]]))
    expected = np.array([[-0.2, 0, 1], [-0.2, 0, -1], [0.2, 0, -1], [0.2, 0, 1]]) / np.hypot(0.2, 1)
    assert_allclose(mesh.normals[mesh.triangles], np.stack([expected] * 3, axis=1), atol=1e-5)


def test_duplicated_pole_is_smooth():
    angles = np.arange(32) * np.pi / 16
    positions = np.vstack([np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1), [0, 0, 0.2]])
    faces = np.array([[index, (index + 1) % 32, 32] for index in range(32)])
    mesh = make_mesh(positions, np.vstack([faces, faces[:, [1, 0, 2]]]))
    assert_allclose(mesh.normals[mesh.triangles[:, 2]], [[0, 0, 1]] * 32 + [[0, 0, -1]] * 32, atol=1e-5)


@pytest.mark.parametrize("faces", [BACK, [FRONT[0], FRONT[1][::-1]]])
def test_normals_against_winding_are_lit(tmp_path, faces):
    path = write_file(tmp_path / "m.obj", "vn 0 0 1\n" + format_vertices(QUAD) + format_faces(faces, 0, "//1"))
    frame = render_side(path, 1, {"color": [1, 1, 1]})
    assert_allclose(frame.color[..., :3], 1, atol=1e-5)
    position = frame.barycentric[0, 0] @ QUAD[faces[frame.triangle_id[0, 0]]]
    assert_allclose(position, [-0.7875, 0.7875, 0], atol=1e-3)


def test_normal_map_is_not_mirrored_by_winding(tmp_path):
    write_file(tmp_path / "n.png", encode_png([[[204, 128, 230]]]))  # (0.6, 0, 0.8)
    write_file(tmp_path / "m.mtl", "newmtl a\nKd 1 1 1\nnorm n.png\n")
    text = "mtllib m.mtl\nusemtl a\nvn 0 0 1\n" + QUAD_OBJ.replace("1/1 2/2 3/3 4/4", "4/4/1 3/3/1 2/2/1 1/1/1")
    scene = {
        "objects": [{"mesh": write_file(tmp_path / "m.obj", text)}],
        "camera": {"position": [0, 0, 3], "look_at": [0, 0, 0], "orthographic": 1},
        "lights": [{"direction": [-0.6, 0, -0.8]}],
    }
    assert_allclose(ndotl.render({"scene": scene, "output": {"size": 4, "channels": ["color"]}}).color, 1, atol=0.01)


@pytest.mark.parametrize(("normal", "expected"), [([0, 0, -1], [0, 0, 1]), ([0, 1, 0], [0, 1, 0])])
def test_single_sided_gltf_keeps_its_winding(tmp_path, normal, expected):
    document = Gltf()
    document.attributes["NORMAL"] = document.add_accessor([normal] * 4)
    model = load_model_file(tmp_path / "m.glb", document.encode_glb())
    assert_array_equal(get_triangle_vertices(model), QUAD[FRONT])
    assert_array_equal(get_corner_normals(model), [[expected] * 3] * 2)
