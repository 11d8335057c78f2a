import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageOps

import ndotl
from ndotl import limits
from ndotl.shading import linear_to_srgb

TRIANGLE = {"positions": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "triangles": [[0, 1, 2]]}


@pytest.fixture
def make_illumination(open_source, make_bounds):
    def build_illumination(**scene):
        built = open_source({"scene": scene})()
        return built.illumination(built.view(make_bounds([])))

    return build_illumination


def compute_world_positions(instances):
    pairs = zip(instances.meshes, instances.matrices, strict=True)
    return np.concatenate([mesh.positions @ matrix[:3, :3].T + matrix[:3, 3] for mesh, matrix in pairs])


def test_pose_applies_scale_then_zxy_rotation_then_translation(open_source):
    item = {"mesh": TRIANGLE, "position": [1, 2, 3], "rotation": [90, 90, 90], "scale": [2, 3, 4]}
    matrix = [[0, 1, 0, 5], [1, 0, 0, 6], [0, 0, 1, 7], [0, 0, 0, 1]]
    instances = open_source({"scene": {"objects": [item, {"matrix": matrix}]}})().instances
    assert (instances.matrices[0] == [[2, 0, 0, 1], [0, 0, -4, 2], [0, 3, 0, 3], [0, 0, 0, 1]]).all()
    assert (instances.matrices[1] == matrix).all()


def test_parts_inherit_labels_and_offset_triangle_ids(open_source, model_file):
    objects = [{"mesh": "cube", "id": 70000}, {"mesh": str(model_file.path), "layers": [1, 31]}, {}]
    instances = open_source({"scene": {"objects": objects}})().instances
    assert instances.objects.tolist() == [0, 1, 1, 2] and instances.ids.tolist() == [70000, 2, 2, 3]
    assert instances.first_triangle_ids.tolist() == [0, 0, 2, 0]
    assert instances.layers.view(np.uint32).tolist() == [1, 2**31 + 2, 2**31 + 2, 1]


@pytest.mark.parametrize(
    ("keys", "coordinates", "box"),
    [
        ({"fit": 2, "position": [0, 0, 1]}, "right_handed", [[-1, -0.25, 1], [1, 0.25, 1]]),
        ({"up": "z"}, "right_handed", [[0, 0, -1], [4, 0, 0]]),
        ({"position": [1, 0, 0]}, "unity", [[-3, 0, 0], [1, 1, 0]]),
        ({"mesh": TRIANGLE}, "unity", [[0, 0, 0], [1, 1, 0]]),
    ],
)
def test_model_world_bounds(open_source, model_file, keys, coordinates, box):
    scene = {"objects": [{"mesh": str(model_file.path), **keys}], "coordinates": coordinates}
    points = compute_world_positions(open_source({"scene": scene})().instances)
    assert_allclose([points.min(axis=0), points.max(axis=0)], box)


def test_material_keys_override_model_material(open_source, model_file):
    item = {"mesh": str(model_file.path), "material": {"roughness": 1, "emission": "#808080"}}
    material = open_source({"scene": {"objects": [item]}})().instances.material_instances[0].material
    assert (material.color.tolist(), material.metallic, material.roughness) == ([0.5, 0.25, 1, 1], 0.75, 1)
    assert_allclose(material.emission, [0.21586] * 3, atol=1e-5)


def test_only_colours_are_decoded_in_linear_space(open_source):
    pixels = np.full((2, 2, 3), 128, np.uint8)
    mesh = TRIANGLE | {"uvs": [[0, 0], [0, 1], [1, 0]], "colors": np.full((3, 4), 128, np.uint8)}
    build = open_source({"scene": {"objects": [{"mesh": mesh, "material": {"texture": pixels, "normal_map": pixels}}]}})
    for space, grey in ("linear", 0.21586), ("gamma", 128 / 255):
        instances = build({"output.color_space": space}).instances
        (mesh,), material = instances.meshes, instances.material_instances[0].material
        assert_allclose(mesh.colors[0], [grey, grey, grey, 128 / 255], atol=1e-5)
        assert (material.texture.texture.srgb, material.normal_map.texture.srgb) == (space == "linear", False)
        assert_allclose(mesh.tangents, [[0, 1, 0, -1]] * 3)


def test_scene_over_triangle_limit_is_rejected(open_source, monkeypatch):
    monkeypatch.setattr(limits, "TRIANGLES", 24)
    build = open_source({"scene": {"objects": [{"mesh": "cube"}, {"mesh": "cube"}]}})
    build()
    for overrides in {"scene.objects": [{"mesh": "cube"}] * 3}, {"scene.objects.0.mesh": "plane"}:
        with pytest.raises(ndotl.Error, match=r"scene\.objects: .* limit of 24"):
            build(overrides)
    assert len(build().instances.meshes) == 2


def test_lights_are_packed(make_illumination):
    spot = {"type": "spot", "position": [0, 3, 0], "look_at": [4, 0, 0], "angle": 150, "color": [1, 0.5, 0]}
    lights = make_illumination(lights=[{}, spot | {"intensity": 2, "layers": [2]}]).lamps
    assert_allclose(lights.direction, [[0, 0, -1], [0.8, -0.6, 0]])
    assert_allclose(lights.color, [[1, 1, 1], [2, 1, 0]])
    assert_allclose([lights.cos_inner[1], lights.cos_outer[1]], [0.5, 0.258819], rtol=1e-6)
    assert lights.layers.tolist() == [-1, 4]


def test_unity_default_light_direction(make_illumination):
    lights = make_illumination(coordinates="unity", lights=[{"rotation": [50, -30, 0]}]).lamps
    assert_allclose(-lights.direction, [[0.3214, 0.7660, -0.5567]], atol=1e-4)


def test_studio_rig_requires_unset_lights_and_ambient(make_illumination):
    for scene, color in ({"lights": []}, 0), ({"ambient": [0.5] * 3}, 0.5):
        illumination = make_illumination(**scene)
        assert illumination.lamps.position.shape == (0, 3) and (illumination.sky.color == color).all()


@pytest.mark.parametrize("coordinates", ["right_handed", "unity"])
def test_studio_rig_is_view_invariant_and_does_not_clip(open_source, make_bounds, coordinates):
    normals = np.random.default_rng(0).normal(size=(2000, 3)).astype(np.float32)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    build, irradiances = open_source({"scene": {"coordinates": coordinates}}), []
    for position in [0, 0, 3], [-2, -5, -1]:
        scene = build({"scene.camera": {"position": position, "look_at": [0, 0, 0]}})
        view = scene.view(make_bounds([]))
        illumination, rotated = scene.illumination(view), normals @ np.float32([view.right, view.up, view.back])
        irradiances.append(
            illumination.sky.diffuse(rotated)
            + np.maximum(-rotated @ illumination.lamps.direction.T, 0) @ illumination.lamps.color
        )
    assert_allclose(*irradiances, atol=1e-5)
    assert irradiances[0].min() > 0.1 and 0.85 < irradiances[0].max() < 1


def test_unity_environment_is_mirrored(make_illumination):
    ambient = {"environment": np.random.default_rng(0).random((4, 8, 3))}
    normal = np.float32([[0.48, 0.6, 0.64]])
    mirrored = make_illumination(ambient=ambient, coordinates="unity").sky.diffuse(normal * np.float32([1, 1, -1]))
    assert_allclose(mirrored, make_illumination(ambient=ambient).sky.diffuse(normal), rtol=1e-5)


@pytest.mark.parametrize(("background", "rgba"), [("transparent", [0] * 4), ([1, 0.5, 0, 0.5], [0.5, 0.25, 0, 0.5])])
def test_background_is_premultiplied(open_source, background, rgba):
    assert open_source({"scene": {"background": background}})().output.background.tolist() == rgba


def test_background_image_round_trips_and_resizes_in_linear_light(open_source, tmp_path):
    pixels = np.arange(256, dtype=np.uint8).reshape(8, 32)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    build = open_source({"scene": {"background": str(tmp_path / "photo.png")}, "output": {"size": [32, 8]}})
    assert (np.rint(255 * linear_to_srgb(build().output.background[:, 0])) == pixels.ravel()).all()
    assert (np.rint(255 * build({"output.color_space": "gamma"}).output.background[:, 0]) == pixels.ravel()).all()
    stripes = np.uint8([[[0] * 3, [255] * 3]])
    assert_allclose(build({"scene.background": stripes, "output.size": [1, 1]}).output.background, [[0.5] * 3 + [1]])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_background_applies_exif_orientation(open_source, tmp_path, orientation):
    exif, path = Image.Exif(), tmp_path / "photo.JPG"
    exif[274] = orientation
    Image.fromarray(np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 6)).save(path, exif=exif)
    with Image.open(path) as stored:
        oriented = ImageOps.exif_transpose(stored)
    document = {"scene": {"background": str(path)}, "output": {"size": list(oriented.size), "color_space": "gamma"}}
    assert_allclose(255 * open_source(document)().output.background[:, 0], np.ravel(oriented), atol=1e-3)
