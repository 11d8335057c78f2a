import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import ndotl
from ndotl.meshes import from_trimesh, make_mesh, triangulate, with_tangents
from readers.model_builders import QUAD, QUAD_UVS, RED_TOP_LEFT, get_triangle_vertices

TRIANGLES = [[0, 1, 2], [0, 2, 3]]


def make_prism(side_count):
    """Returns an open tube around Z, in which no two triangles share a vertex."""
    angles = np.linspace(0, 2 * np.pi, side_count + 1)
    low, high = (np.stack([np.cos(angles), np.sin(angles), np.full_like(angles, z)], axis=1) for z in (0, 1))
    soup = np.stack([low[:-1], low[1:], high[1:], low[:-1], high[1:], high[:-1]], axis=1).reshape(-1, 3)
    return soup, np.arange(len(soup)).reshape(-1, 3)


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_normals_are_smooth_across_duplicated_positions(scale):
    positions, triangles = make_prism(12)
    assert_allclose(make_mesh(positions * scale, triangles).normals, positions * [1, 1, 0], atol=1e-5)


@pytest.mark.parametrize(
    ("side_count", "options"), [(4, {}), (6, {}), (12, {"crease_angle": 20}), (12, {"crease_angle": 0})]
)
def test_edges_at_or_above_crease_angle_are_sharp_and_order_is_preserved(side_count, options):
    soup, _ = make_prism(side_count)
    positions, index = np.unique(soup.round(9), axis=0, return_inverse=True)
    mesh = make_mesh(positions, index.reshape(-1, 3), **options)
    face_angles = np.repeat(np.arange(side_count) + 0.5, 6) * 2 * np.pi / side_count
    assert_allclose(mesh.positions[mesh.triangles.ravel()], soup, atol=1e-6)
    assert_allclose(mesh.normals[mesh.triangles.ravel(), :2].T, [np.cos(face_angles), np.sin(face_angles)], atol=1e-5)


@pytest.mark.parametrize("unused_count", [0, 1])
def test_flat_normals_preserve_attributes_and_unused_vertices(unused_count):
    positions = np.vstack([np.eye(3), -np.eye(3), np.full((unused_count, 3), 9)])
    triangles = np.array([[x, y, z] for x in (0, 3) for y in (1, 4) for z in (2, 5)])
    soup = positions[triangles]
    mesh = make_mesh(positions, triangles, uvs=positions[:, :2], crease_angle=0)
    normals = np.cross(soup[:, 1] - soup[:, 0], soup[:, 2] - soup[:, 0]) / np.sqrt(3)
    assert_array_equal(mesh.positions[mesh.triangles], soup)
    assert_array_equal(mesh.uvs[mesh.triangles], soup[..., :2])
    assert_allclose(mesh.normals[mesh.triangles], np.stack([normals] * 3, axis=1), atol=1e-6)
    assert mesh.positions.max() == positions.max()


def test_coplanar_flat_faces_share_vertices():
    assert_array_equal(make_mesh(QUAD, TRIANGLES, crease_angle=0).triangles, TRIANGLES)


def test_only_missing_normals_are_generated():
    mesh = make_mesh(QUAD, TRIANGLES, [[1, 0, 0], [0, 0, 0], [np.nan] * 3, [0, 1, 0]])
    assert_allclose(mesh.normals, [[1, 0, 0], [0, 0, 1], [0, 0, 1], [0, 1, 0]], atol=1e-6)


def test_non_finite_vertex_leaves_normals_finite():
    assert np.isfinite(make_mesh([*QUAD, [np.nan, np.inf, 0]], [*TRIANGLES, [0, 1, 4]]).normals).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"triangles": [[0, 1, 4]]}, r"triangles\[0\]: expected vertex indices in \[0, 4\), got 4"),
        ({"triangles": [[0, 1, -1]]}, "got -1"),
        ({"triangles": [[0, 1, 1.5]]}, "must be integers"),
        ({"triangles": [[0, 1, 2, 3]]}, "rows of 3"),
        ({"triangles": TRIANGLES, "uvs": [[0, 0]]}, "uvs has 1 rows"),
    ],
)
def test_invalid_array_error_names_the_array(options, message):
    with pytest.raises(ndotl.Error, match=message):
        make_mesh(QUAD, **options)


@pytest.mark.parametrize(
    ("flip", "tangent"), [((1, 1), (1, 0, 0, 1)), ((1, -1), (1, 0, 0, -1)), ((-1, 1), (-1, 0, 0, -1))]
)
def test_tangents_follow_u_and_bitangents_follow_v(flip, tangent):
    assert_allclose(with_tangents(make_mesh(QUAD, TRIANGLES, uvs=QUAD_UVS * flip)).tangents, [tangent] * 4, atol=1e-6)


def test_mirrored_uv_seam_splits_tangents():
    positions = [[0, 0, 0], [0, 1, 0], [1, 0, 0], [-1, 0, 0]]
    mesh = with_tangents(make_mesh(positions, [[0, 2, 1], [0, 1, 3]], uvs=np.abs(positions)[:, :2]))
    assert_allclose(mesh.tangents[mesh.triangles], [[[1, 0, 0, 1]] * 3, [[-1, 0, 0, -1]] * 3], atol=1e-6)


@settings(max_examples=60)
@given(st.lists(st.integers(1, 9), min_size=4, max_size=12), st.permutations(range(3)), st.sampled_from([1, -1]))
def test_star_polygon_triangulation_preserves_area_and_winding(radii, axes, winding):
    angles = winding * np.arange(len(radii)) * 2 * np.pi / len(radii)
    outline = np.stack([radii * np.cos(angles), radii * np.sin(angles), 0 * angles], axis=1)[:, axes]
    area = np.cross(outline, np.roll(outline, -1, axis=0)).sum(axis=0)
    a, b, c = outline[triangulate(outline, np.arange(len(radii)), np.array([len(radii)])).T]
    signed = np.cross(b - a, c - a) @ area / (area @ area)
    assert len(signed) == len(radii) - 2
    assert signed.min() > -1e-9
    assert signed.sum() == pytest.approx(1)


def test_trimesh_transforms_colors_and_textures_are_converted():
    trimesh = pytest.importorskip("trimesh")

    colored = trimesh.Trimesh(QUAD, TRIANGLES, face_colors=[[255, 0, 0], [0, 0, 255]], process=False)
    visual = trimesh.visual.TextureVisuals(QUAD_UVS, image=Image.fromarray(RED_TOP_LEFT))
    scene = trimesh.Scene()
    scene.add_geometry(colored, transform=trimesh.transformations.translation_matrix([0, 0, 5]))
    scene.add_geometry(trimesh.Trimesh(QUAD, TRIANGLES, visual=visual, process=False))
    scene.add_geometry(trimesh.PointCloud(QUAD, colors=[[0, 255, 0, 255]] * 4))
    scene.add_geometry(trimesh.load_path(QUAD[:2]))
    model = from_trimesh(scene)
    faces, textured, cloud, path = model.parts
    assert_array_equal(get_triangle_vertices(model)[:2], QUAD[TRIANGLES] + np.array([0, 0, 5]))
    assert_array_equal(faces.mesh.colors[faces.mesh.triangles[:, 0]], [[1, 0, 0, 1], [0, 0, 1, 1]])
    assert_array_equal(textured.material.texture.texture.pixels[..., :3], RED_TOP_LEFT)
    assert_array_equal(textured.material.color, 1)
    assert_array_equal(cloud.mesh.colors[cloud.mesh.points], [[0, 1, 0, 1]] * 4)
    assert (cloud.material.lighting, len(path.mesh.lines)) == ("unlit", 1)
