"""MikkTSpace tangents and transformed normal maps, against closed forms."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from ndotl.meshes import make_mesh, with_tangents
from readers.model_builders import Gltf, encode_png, write_file

# At the origin, the first triangle has a 90° angle and tangent +X; the second has 45° and tangent (1, 1)/√2.
POSITIONS = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [-1, 1, 0]])
UVS = np.array([[0, 0], [1, 0], [0, 1], [-1, 2]])
WEIGHTED_SUM = np.array([2 + 0.5**0.5, 0.5**0.5, 0])
MEAN_TANGENT = [*WEIGHTED_SUM / np.linalg.norm(WEIGHTED_SUM), 1]


def compute_corner_tangents(positions, triangles, uvs):
    mesh = with_tangents(make_mesh(positions, triangles, [[0, 0, 1]] * len(positions), uvs))
    return mesh.tangents[mesh.triangles]


@pytest.mark.parametrize("is_indexed", [True, False])
def test_welded_corners_are_weighted_by_angle(is_indexed):
    indices = np.array([0, 1, 2, 0, 2, 3])
    vertices, triangles = (np.arange(4), indices) if is_indexed else (indices, np.arange(6))
    tangents = compute_corner_tangents(POSITIONS[vertices], triangles.reshape(2, 3), UVS[vertices])
    assert_allclose(tangents[:, 0], [MEAN_TANGENT] * 2, atol=1e-6)


def test_triangles_that_share_only_a_vertex_are_not_averaged():
    tangents = compute_corner_tangents([*POSITIONS, [0, 2, 0]], [[0, 1, 2], [0, 4, 3]], [*UVS, [0, 2]])
    assert_allclose(tangents[:, 0], [[1, 0, 0, 1], [0.5**0.5, 0.5**0.5, 0, 1]], atol=1e-6)


def test_degenerate_triangle_copies_tangents():
    tangents = compute_corner_tangents(POSITIONS, [[0, 0, 1], [0, 1, 2], [0, 2, 3]], UVS)
    assert_allclose(tangents[0], [MEAN_TANGENT, MEAN_TANGENT, [1, 0, 0, 1]], atol=1e-6)


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
@pytest.mark.parametrize("has_tangents", [False, True])
@pytest.mark.parametrize(
    ("transform", "tilt"),
    [
        ({"scale": [-2, 3]}, [-0.48, 0.36]),
        ({"scale": [1, -1]}, [0.48, -0.36]),
        ({"rotation": np.pi / 2}, [0.36, -0.48]),  # the image rotates clockwise
    ],
)
def test_normal_map_follows_transform_unless_file_has_tangents(tmp_path, engine, has_tangents, transform, tilt):
    gltf = Gltf()
    gltf.attributes["NORMAL"] = gltf.add_accessor([[0, 0, 1]] * 4)
    if has_tangents:
        gltf.attributes["TANGENT"], tilt = gltf.add_accessor([[1, 0, 0, 1]] * 4), [0.48, 0.36]
    texture = {"index": 0, "extensions": {"KHR_texture_transform": transform}}
    gltf.set_material(
        {"normalTexture": texture}, {"bufferView": gltf.add_buffer_view(encode_png([[[189, 173, 230]]]))}
    )  # (0.48, 0.36, 0.8)
    scene = {
        "camera": {"position": [0, 0, 2], "orthographic": 1},
        "objects": [{"mesh": str(write_file(tmp_path / "m.glb", gltf.encode_glb()))}],
        "lights": [{"direction": [-tilt[0], -tilt[1], -0.8]}],
    }
    output = {"size": [4, 4], "samples": 1, "channels": ["color"]}
    frame = ndotl.render({"pipeline": {"lighting": "lambert"}, "scene": scene, "output": output}, engine=engine)
    assert_allclose(frame.color, 1, atol=2e-3)
