"""Reader behaviour that is visible only in a rendered image."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from readers.model_builders import QUAD, QUAD_OBJ, QUAD_UVS, RED_TOP_LEFT, Gltf, encode_ply, encode_png, write_file

XYZ, INDICES = ["float x", "float y", "float z"], "list uchar int vertex_indices"
BLOCKS = RED_TOP_LEFT.repeat(8, axis=0).repeat(8, axis=1)


def render_mesh(mesh, lighting="unlit", material=None, lights=()):
    """Renders the square from −1 to 1 at 16 × 16 pixels."""
    scene = {
        "camera": {"position": [0, 0, 2], "orthographic": 2},
        "lights": list(lights),
        "objects": [{"mesh": mesh if isinstance(mesh, dict) else str(mesh), "material": material or {}}],
    }
    output = {"size": [16, 16], "samples": 1, "channels": ["image", "color"]}
    return ndotl.render({"pipeline": {"lighting": lighting}, "scene": scene, "output": output})


def test_texture_orientation_matches_across_formats(tmp_path):
    write_file(tmp_path / "t.png", encode_png(BLOCKS))
    write_file(tmp_path / "m.mtl", "newmtl a\nmap_Kd t.png")
    vertices = "vertex", [*XYZ, "float s", "float t"], np.hstack([QUAD, QUAD_UVS]).tolist()
    gltf = Gltf().set_material({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}, {"uri": "t.png"})
    files = {
        "m.obj": "mtllib m.mtl\nusemtl a\n" + QUAD_OBJ,
        "m.ply": encode_ply("ascii", vertices, ("face", [INDICES], [[[0, 1, 2, 3]]]), comments=["TextureFile t.png"]),
        "m.glb": gltf.encode_glb(),
    }
    for name, content in files.items():
        assert_array_equal(render_mesh(write_file(tmp_path / name, content)).image[..., :3], BLOCKS, name)
    arrays = {"positions": QUAD, "triangles": [[0, 1, 2], [0, 2, 3]], "uvs": QUAD_UVS}
    assert_array_equal(render_mesh(arrays, material={"texture": BLOCKS}).image[..., :3], BLOCKS)


def test_ply_color_bytes_round_trip_when_unlit(tmp_path):
    cells = [(QUAD + np.array([2 * (byte % 16) - 15, 15 - 2 * (byte // 16), 0])) / 16 for byte in range(256)]
    rows = [(*position, byte, byte, byte) for byte, cell in enumerate(cells) for position in cell.tolist()]
    vertices = "vertex", [*XYZ, "uchar red", "uchar green", "uchar blue"], rows
    faces = "face", [INDICES], np.arange(1024).reshape(-1, 1, 4).tolist()
    image = render_mesh(write_file(tmp_path / "m.ply", encode_ply("binary_little_endian", vertices, faces))).image
    assert_array_equal(image[..., 0].ravel(), range(256))


def test_gltf_colors_are_linear(tmp_path):
    gltf = Gltf()
    gltf.attributes["COLOR_0"] = gltf.add_accessor([[0.5] * 3] * 4)
    assert_array_equal(render_mesh(write_file(tmp_path / "m.glb", gltf.encode_glb())).image[..., :3], 188)


@pytest.mark.parametrize(("has_tangents", "mirrored", "expected"), [(0, 0, 1), (1, 0, 1), (0, 1, 0.28), (1, 1, 0.28)])
def test_normal_map_green_follows_v(tmp_path, has_tangents, mirrored, expected):
    gltf = Gltf()
    gltf.set_material(
        {"normalTexture": {"index": 0}}, {"bufferView": gltf.add_buffer_view(encode_png([[[128, 204, 230]]]))}
    )
    gltf.attributes["NORMAL"] = gltf.add_accessor([[0, 0, 1]] * 4)
    if mirrored:
        gltf.attributes["TEXCOORD_0"] = gltf.add_accessor(QUAD_UVS)
    if has_tangents:
        gltf.attributes["TANGENT"] = gltf.add_accessor([[1, 0, 0, -1 if mirrored else 1]] * 4)
    light = {"type": "directional", "direction": [0, -0.6, -0.8]}
    frame = render_mesh(write_file(tmp_path / "m.glb", gltf.encode_glb()), "lambert", lights=[light])
    assert_allclose(frame.color[..., :3], expected, atol=0.01)


def test_lines_and_points_have_distinct_triangle_ids(tmp_path):
    vertices = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 2 0 0\nv 2 1 0\nv 3 0 0\n"
    path = write_file(tmp_path / "a.obj", vertices + "l 4 5\np 6\nf 1 2 3\n")
    view = {"output": {"size": 96, "channels": ["triangle_id"]}, "scene.camera": {"azimuth": 0, "elevation": 0}}
    assert np.unique(ndotl.render(path, view, engine="numpy").triangle_id).tolist() == [-1, 0, 1, 2, 3, 4]
