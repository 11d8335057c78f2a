import numpy as np
import pytest

import ndotl
from ndotl import pyrender

FLAT = pyrender.RenderFlags.FLAT
STRIP = [[-1, -1, 0], [1, -1, 0], [-1, 1, 0], [1, 1, 0]]


def make_translation(x, y, z):
    pose = np.eye(4)
    pose[:3, 3] = x, y, z
    return pose


def make_square(**keys):
    return pyrender.Mesh([pyrender.Primitive(STRIP, mode=pyrender.GLTF.TRIANGLE_STRIP, **keys)])


@pytest.fixture
def scene():
    scene = pyrender.Scene(bg_color=[0, 0, 0])
    scene.add(pyrender.IntrinsicsCamera(4, 4, 4, 4), pose=make_translation(0, 0, 2))
    return scene


@pytest.fixture(scope="module")
def renderer():
    return pyrender.OffscreenRenderer(8, 8, engine="numpy")


def test_each_frame_shows_the_current_nodes_poses_and_materials(scene, renderer):
    node = scene.add(mesh := make_square())
    color, depth = renderer.render(scene, FLAT)
    np.testing.assert_allclose(depth, np.pad(np.full((4, 4), 2), 2), rtol=1e-6)
    assert color[4, 4].tolist() == [255, 255, 255]

    scene.set_pose(node, make_translation(0, 0, -2))
    mesh.primitives[0].material.baseColorFactor = (51, 102, 153)
    color, depth = renderer.render(scene, FLAT)
    np.testing.assert_allclose(depth, np.pad(np.full((2, 2), 4), 3), rtol=1e-6)
    assert color[4, 4].tolist() == [51, 102, 153]

    scene.remove_node(node)
    assert not any(array.any() for array in renderer.render(scene, FLAT))
    mesh.primitives[0].positions[:, 2] = 1
    scene.add(mesh)
    np.testing.assert_allclose(renderer.render(scene, pyrender.RenderFlags.DEPTH_ONLY), 1, rtol=1e-6)


def test_similar_textures_are_not_confused(scene, renderer):
    pixels = np.zeros((2, 2, 3), np.uint8)
    for level in 10, 20, 10:
        pixels[1] = level
        material = pyrender.MetallicRoughnessMaterial(baseColorTexture=pixels)
        node = scene.add(make_square(material=material, texcoord_0=[[0.5, 0.25]] * 4))
        assert renderer.render(scene, FLAT)[0][4, 4].tolist() == [level] * 3
        scene.remove_node(node)


def test_ambient_light_is_encoded_with_a_power_of_2_2(scene, renderer):
    scene.ambient_light = [0.2, 0.4, 0.8]
    scene.add(make_square(color_0=[1.0, 0.5, 0.25]))
    assert renderer.render(scene)[0][4, 4].tolist() == [round(255 * 0.2 ** (1 / 2.2))] * 3


def test_node_converts_between_a_matrix_and_its_components():
    node = pyrender.Node(translation=[1, 2, 3], rotation=[0, 0, 0.5**0.5, 0.5**0.5], scale=[2, 3, 4])
    expected = [[0, -3, 0, 1], [2, 0, 0, 2], [0, 0, 4, 3], [0, 0, 0, 1]]
    np.testing.assert_allclose(node.matrix, expected, atol=1e-12)
    other = pyrender.Node(matrix=expected)
    np.testing.assert_allclose([*other.rotation, *other.scale], [*node.rotation, 2, 3, 4], atol=1e-12)


def test_scene_finds_nodes_and_removes_descendants(scene):
    first_camera, mesh = scene.main_camera_node, make_square()
    parent = scene.add(pyrender.PerspectiveCamera(1), "rig", make_translation(1, 0, 0))
    child = scene.add(mesh, pose=make_translation(0, 2, 0), parent_name="rig")
    assert scene.get_nodes(obj=mesh) == scene.mesh_nodes == {child}
    np.testing.assert_array_equal(scene.bounds, [[0, 1, 0], [2, 3, 0]])
    scene.main_camera_node = parent
    scene.remove_node(parent)
    assert scene.nodes == {first_camera} and scene.main_camera_node is first_camera


def test_unsupported_and_invalid_uses_name_the_cause(scene, renderer):
    with pytest.raises(ndotl.Error, match="ndotl preview"):
        pyrender.Viewer(scene, use_raymond_lighting=True)
    with pytest.raises(ValueError, match="no camera"):
        renderer.render(pyrender.Scene())
    with pytest.raises(ValueError, match=r"MetallicRoughnessMaterial\.metallicFactor: .* got 2"):
        pyrender.MetallicRoughnessMaterial(metallicFactor=2)
    scene.add(make_square(indices=[0, 1, 4]))
    with pytest.raises(ndotl.Error, match=r"indices in \[0, 4\), got 4"):
        renderer.render(scene)


def test_data_offset_moves_only_the_data_channels_samples():
    scene = {"camera": {"position": [0, 0, 3], "orthographic": 2}, "objects": [{"mesh": "quad", "scale": 4}]}
    output = {"size": 4, "channels": ["position"], "data_offset": [0.25, -0.5]}
    renderer = ndotl.Renderer({"scene": scene, "output": output}, engine="numpy")
    np.testing.assert_allclose(renderer.render().position[0, 0], [-1 + 0.75 / 2, 1, 0], atol=1e-6)
    with pytest.raises(ndotl.Error, match="data_offset"):
        renderer.render({"scene.camera.equirectangular": True})
