"""FBX: transforms, axes, materials and clips."""

import base64
from importlib import metadata

import numpy as np
import pytest

import ndotl
from readers.cad_builders import Fbx, encode_fbx_array
from readers.model_builders import QUAD, RED_TOP_LEFT, encode_png, get_triangle_vertices, load_model_file, write_file

pytestmark = pytest.mark.skipif(not list(metadata.distributions(name="cmeel-assimp")), reason="needs ndotl[fbx]")

QUAD_TRIANGLES = QUAD[[[0, 1, 2], [0, 2, 3]]]


@pytest.fixture
def load(tmp_path):
    return lambda fbx: load_model_file(tmp_path / "a.fbx", fbx.encode())


def test_pivot_mirroring_and_geometric_transform(load):
    properties = {"RotationPivot": [1, 0, 0], "Lcl Rotation": [0, 0, 90], "Lcl Scaling": [-2, 1, 1]}
    model = load(Fbx(properties | {"GeometricTranslation": [0, 0, 3]}))
    relative = (QUAD_TRIANGLES + np.array([0, 0, 3])) * [-2, 1, 1] - [1, 0, 0]
    assert np.allclose(get_triangle_vertices(model), relative[..., [1, 0, 2]] * [-1, 1, 1] + [1, 0, 0], atol=1e-6)


@pytest.mark.parametrize(
    ("axes", "up", "expected"),
    [
        ({"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1}, "z", [1, -1, 0]),
        ({"UpAxis": 0, "CoordAxis": 1, "CoordAxisSign": -1}, "y", [1, 1, 0]),
    ],
)
def test_axes_and_unit(load, axes, up, expected):
    fbx = Fbx()
    fbx.settings = axes | {"UnitScaleFactor": 2.54}
    model = load(fbx)
    assert (model.up, model.unit, get_triangle_vertices(model)[0, 1].tolist()) == (up, pytest.approx(0.0254), expected)


def test_phong_material(load):
    fbx = Fbx()
    diffuse = {"DiffuseColor": [1, 0.5, 0], "DiffuseFactor": 0.5, "Opacity": 0.25}
    fbx.add_material(diffuse | {"SpecularColor": [1, 1, 0], "SpecularFactor": 0.5, "ShininessExponent": 20.0})
    material = load(fbx).parts[0].material
    assert (material.color.tolist(), material.specular.tolist()) == ([0.5, 0.25, 0, 0.25], [0.5, 0.5, 0])
    assert (material.shininess, material.lighting, material.alpha) == (20, "blinn_phong", "blend")


@pytest.mark.parametrize(
    ("creator", "properties"),
    [
        ("Blender", {"DiffuseColor": [1, 0, 0], "ReflectionFactor": 0.5, "ShininessExponent": 56.25}),
        ("Maya", {"Maya|baseColor": [1, 0, 0], "Maya|metalness": 0.5, "Maya|specularRoughness": 0.25}),
        ("Maya", {"Maya|base_color": [1, 0, 0], "Maya|metallic": 0.5, "Maya|roughness": 0.25}),
        (
            "3ds Max",
            {
                f"3dsMax|main|{name}": value
                for name, value in dict(basecolor=[1, 0, 0], metalness=0.5, glossiness=0.75, useGlossiness=1).items()  # noqa: C408
            },
        ),
    ],
)
def test_pbr_material(load, creator, properties):
    fbx = Fbx()
    fbx.creator = creator
    fbx.add_material(properties)
    material = load(fbx).parts[0].material
    assert (material.lighting, material.metallic, material.roughness) == ("pbr", 0.5, 0.25)
    assert material.color.tolist() == [1, 0, 0, 1]


def make_textured_quad(is_embedded=False, link="DiffuseColor"):
    fbx, names = Fbx(), 'FileName: "C:\\art\\a.png"\nRelativeFilename: "..\\art\\a.png"\n'
    material = fbx.add_material({"DiffuseColor": [0, 0, 0], "EmissiveColor": [1, 1, 1]})
    texture = fbx.add_object("Texture", "", material, {"Scaling": [2, 3, 1]}, names, link=link)
    if is_embedded:
        fbx.add_object("Video", "Clip", texture, body=f'{names}Content: , "{base64.b64encode(encode_png()).decode()}"')
    return fbx


@pytest.mark.parametrize("link", ["DiffuseColor", "3dsMax|main|baseColorMap"])
@pytest.mark.parametrize("is_embedded", [False, True])
def test_texture_replaces_color(load, tmp_path, is_embedded, link):
    if not is_embedded:
        write_file(tmp_path / "a.png", encode_png())
    material = load(make_textured_quad(is_embedded, link)).parts[0].material
    assert np.array_equal(material.texture.texture.pixels[..., :3], RED_TOP_LEFT)
    assert material.texture.transform.tolist() == [2, 0, 0, 0, 3, 0] and material.color.tolist() == [1, 1, 1, 1]


def test_missing_texture_gives_a_notice(load):
    with pytest.warns(ndotl.Notice, match=r"a\.png"):
        assert load(make_textured_quad()).parts[0].material.color[:3].all()
        assert not load(make_textured_quad(link="EmissiveColor")).parts[0].material.emission.any()


@pytest.mark.parametrize(
    ("name", "properties", "reason"),
    [
        ("other", {"Visibility": 0.0}, "hidden objects"),
        ("UCX_quad", {}, "collision meshes"),
        ("a_LOD1", {}, "coarser levels of detail"),
    ],
)
def test_auxiliary_meshes_are_ignored(load, name, properties, reason):
    fbx = Fbx()
    fbx.add_object("Model", "Null", 0, name="a_LOD0")
    fbx.connect(fbx.geometry, fbx.add_object("Model", "Mesh", 0, properties, name=name))
    model = load(fbx)
    assert (len(model.parts), model.ignored) == (1, (reason,))


def test_old_version_is_named(tmp_path):
    with pytest.raises(ndotl.Error, match=r"is FBX 6\.1"):
        load_model_file(tmp_path / "a.fbx", Fbx().encode(version=6100))


def animate_node(fbx):
    fbx.add_clip(fbx.node, "Lcl Translation", "d|Z", [0, 2])


def animate_skin(fbx):
    bone = fbx.add_object("Model", "LimbNode", 0, {"Lcl Translation": [7, 0, 0]})
    bind_matrix = np.eye(4)
    bind_matrix[3, 0] = 7
    arrays = {"Indexes": range(4), "Weights": [0.5] * 4, "Transform": np.linalg.inv(bind_matrix)}
    body = "".join(encode_fbx_array(*item) for item in (arrays | {"TransformLink": bind_matrix}).items())
    fbx.connect(
        bone, fbx.add_object("Deformer", "Cluster", fbx.add_object("Deformer", "Skin", fbx.geometry), body=body)
    )
    fbx.add_clip(bone, "Lcl Translation", "d|Z", [0, 2])


def animate_blend_shape(fbx):
    channel = fbx.add_object("Deformer", "BlendShapeChannel", fbx.add_object("Deformer", "BlendShape", fbx.geometry))
    arrays = {"Indexes": range(4), "Vertices": [[0, 0, 2]] * 4, "Normals": np.zeros((4, 3))}
    fbx.add_object("Geometry", "Shape", channel, body="".join(encode_fbx_array(*item) for item in arrays.items()))
    fbx.add_clip(channel, "DeformPercent", "d|DeformPercent", [0, 100])


@pytest.mark.parametrize("animate", [animate_node, animate_skin, animate_blend_shape])
def test_clip_moves_the_quad(tmp_path, animate):
    fbx = Fbx()
    fbx.settings = {"UnitScaleFactor": 100.0}
    animate(fbx)
    path = write_file(tmp_path / "a.fbx", fbx.encode())
    assert np.allclose(get_triangle_vertices(load_model_file(path)), QUAD_TRIANGLES)
    scene = {"objects": [{"mesh": str(path), "animation": "Move"}], "camera": {"position": [0, 0, 5]}, "time": 0.25}
    frame = ndotl.render({"scene": scene, "output": {"size": 8, "channels": ["depth"]}}, engine="numpy")
    assert frame.depth[4, 4] == pytest.approx(4.5, abs=1e-4)
