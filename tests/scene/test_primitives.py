import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

import ndotl
from ndotl.document import build_json_schema
from ndotl.stages.registry import Registry
from ndotl_plugins.primitives import PRIMITIVES

SIZES = {
    "sphere": (1, 1, 1),
    "cube": (1, 1, 1),
    "plane": (10, 0, 10),
    "quad": (1, 1, 0),
    "cylinder": (1, 2, 1),
    "capsule": (1, 2, 1),
    "torus": (1, 0.3, 1),
}
VOLUMES = {
    "sphere": np.pi / 6,
    "cube": 1,
    "cylinder": np.pi / 2,
    "capsule": np.pi / 6 + np.pi / 4,
    "torus": 2 * np.pi**2 * 0.35 * 0.15**2,
}
both_coordinate_systems = pytest.mark.parametrize("unity", [False, True])


def compute_edges(values, triangles):
    vertices = values[triangles].astype(float)
    return vertices[:, 1] - vertices[:, 0], vertices[:, 2] - vertices[:, 0]


@both_coordinate_systems
@pytest.mark.parametrize("name", PRIMITIVES)
def test_sizes_match_unity_and_normals_match_winding(name, unity):
    mesh = PRIMITIVES[name].get_mesh(unity)
    np.testing.assert_allclose(mesh.positions.max(axis=0), np.divide(SIZES[name], 2), atol=1e-7)
    np.testing.assert_allclose(mesh.positions.min(axis=0), np.divide(SIZES[name], -2), atol=1e-7)
    np.testing.assert_allclose(np.linalg.norm(mesh.normals, axis=1), 1, atol=1e-6)
    face_normals = np.cross(*compute_edges(mesh.positions, mesh.triangles))
    face_normals /= np.linalg.norm(face_normals, axis=1, keepdims=True)
    assert np.einsum("tk,tck->tc", face_normals, mesh.normals[mesh.triangles]).min() > 0.98
    for array in (mesh.positions, mesh.normals, mesh.uvs, mesh.triangles):
        assert array.flags.c_contiguous and array.dtype in (np.float32, np.int32)


@both_coordinate_systems
@pytest.mark.parametrize("name", VOLUMES)
def test_solids_are_watertight_with_expected_volume(name, unity):
    mesh = PRIMITIVES[name].get_mesh(unity)
    vertices = [[tuple(point) for point in triangle] for triangle in mesh.positions[mesh.triangles].tolist()]
    edge_counts = Counter((triangle[i], triangle[i - 1]) for triangle in vertices for i in range(3))
    assert all(count == 1 and edge_counts[end, start] == 1 for (start, end), count in edge_counts.items())
    assert np.linalg.det(vertices).sum() / 6 == pytest.approx(VOLUMES[name], rel=0.01)


@both_coordinate_systems
@pytest.mark.parametrize("name", PRIMITIVES)
def test_textures_are_not_mirrored_from_outside(name, unity):
    mesh = PRIMITIVES[name].get_mesh(unity)
    signed_areas = np.linalg.det(np.stack(compute_edges(mesh.uvs, mesh.triangles), axis=1))
    assert (signed_areas < 0).all() if unity else (signed_areas > 0).all()  # Unity's front faces are clockwise
    assert mesh.uvs.min() == 0 and mesh.uvs.max() == 1


@both_coordinate_systems
def test_quad_faces_unrotated_camera(unity):
    mesh = PRIMITIVES["quad"].get_mesh(unity)
    assert (mesh.normals == [0, 0, -1 if unity else 1]).all()
    assert (mesh.uvs == mesh.positions[:, :2] + 0.5).all()


PLUGIN = """
import ndotl

def build_wedge():
    positions = [[0, 0, 0], [1, 0, 0], [0, 1, 0]]
    return ndotl.meshes.make_mesh(positions, [[0, 1, 2]], tangents=[[1, 0, 0, 1]] * 3)

@ndotl.hookimpl
def ndotl_primitives():
    return {%s}
"""


@pytest.fixture
def write_plugin(tmp_path):
    def write(entries='"right_wedge": ndotl.Primitive(build_wedge)'):
        (path := tmp_path / "wedge.py").write_text(PLUGIN % entries)
        return path

    return write


def render_mask(plugin, mesh, coordinates="right_handed"):
    camera = {"orthographic": 2, "position": [0, 0, -3 if coordinates == "unity" else 3], "look_at": [0, 0, 0]}
    scene = {"coordinates": coordinates, "camera": camera, "objects": [{"mesh": mesh}]}
    source = {"scene": scene, "output": {"size": 32, "channels": ["object_id"]}}
    return ndotl.Renderer(source, plugins=[plugin], engine="numpy").render().object_id > 0


@pytest.mark.parametrize("coordinates", ["right_handed", "unity"])
def test_plugin_primitive_renders(write_plugin, coordinates):
    mask = render_mask(write_plugin(), "RightWedge", coordinates)
    x, y = np.meshgrid((np.arange(32) - 15.5) / 16, (15.5 - np.arange(32)) / 16)
    off_edge = x + y != 1
    assert np.array_equal(mask[off_edge], ((x > 0) & (y > 0) & (x + y < 1))[off_edge])


@both_coordinate_systems
def test_plugin_primitive_keeps_its_bitangent(write_plugin, unity):
    mesh = Registry([write_plugin()]).primitives["right_wedge"].get_mesh(unity)
    assert (np.cross(mesh.normals, mesh.tangents[:, :3]) * mesh.tangents[:, 3:] == [0, 1, 0]).all()


def test_schema_and_errors_list_registered_primitives(write_plugin):
    schema = build_json_schema(Registry([write_plugin()]))
    assert set(schema["$defs"]["Object"]["properties"]["mesh"]["anyOf"][0]["enum"]) == {*SIZES, "right_wedge"}
    with pytest.raises(ndotl.Error, match=r"objects\.0\.mesh: unknown mesh 'teapot'.*right_wedge"):
        render_mask(write_plugin(), "teapot")


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ('"cube": ndotl.Primitive(build_wedge)', r"objects\.0\.mesh: both ndotl and .* provide the primitive 'cube'"),
        ('"cube": build_wedge', "must be an ndotl.Primitive, got function"),
        ('"duck.obj": ndotl.Primitive(build_wedge)', "only letters, digits and underscores"),
        ('"wedge": ndotl.Primitive(list)', r"'wedge' of .*wedge\.py failed: .*must return an ndotl.Mesh, got list"),
    ],
)
def test_invalid_primitive_is_reported(write_plugin, entries, message):
    with pytest.raises(ndotl.Error, match=message):
        render_mask(write_plugin(entries), entries.split('"')[1])


def test_registry_does_not_import_shapes():
    script = "import sys; from ndotl.stages.registry import Registry; assert Registry().primitives; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "ndotl_plugins.primitives" in modules and "ndotl_plugins.primitives.shapes" not in modules
