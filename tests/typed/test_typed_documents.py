import copy
import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import ndotl
from docs.markdown import ROOT, extract_code_blocks
from ndotl import config
from ndotl.backends import create_backend

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]], np.float32)
TRIANGLES = np.array([[0, 1, 2], [0, 2, 3]], np.int32)
SQUARE_OBJ = b"v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n"
RED = ndotl.Material(color=np.array([1, 0, 0], np.float32))


def make_square():
    return ndotl.Mesh(SQUARE.copy(), TRIANGLES.copy(), np.tile(np.float32([0, 0, 1]), (4, 1)))


def make_document(*objects):
    camera = config.Camera(position=(0, 0, 3), orthographic=4)
    output = config.Output(size=8, samples=1, channels=["image", "albedo", "depth"])
    return config.Document(scene=config.Scene(camera=camera, objects=objects), output=output)


def render_object(**keys):
    return ndotl.render(make_document(config.Object(**keys)), engine="numpy")


def assert_square(frame, depth=3):
    np.testing.assert_allclose(frame.depth, np.pad(np.full((4, 4), depth), 2), atol=1e-5)


def test_typed_document_validates_to_the_same_models_as_a_dict():
    typed = config.Document(
        extends="lambert",
        pipeline=config.Pipeline(passes=[config.Pass(raster=config.Use("wireframe", width=2), depth_test="less")]),
        scene=config.Scene(
            ambient=config.GradientAmbient(sky="blue"),
            lights=[config.Light(type="point", position=np.array([1, 2, 3]))],
            objects=[config.Object(mesh="cube", scale=2, material=config.Material(color="coral"))],
        ),
    )
    plain = {
        "extends": "lambert",
        "pipeline": {"passes": [{"raster": {"use": "wireframe", "width": 2}, "depth_test": "less"}]},
        "scene": {
            "ambient": {"sky": "blue"},
            "lights": [{"type": "point", "position": [1, 2, 3]}],
            "objects": [{"mesh": "cube", "scale": 2, "material": {"color": "coral"}}],
        },
    }
    sources = pickle.loads(pickle.dumps(typed)), plain
    first, second = (ndotl.Renderer(each, engine="numpy").source.document() for each in sources)
    assert (first.scene, first.pipeline) == (second.scene, second.pipeline)


def test_sections_override_only_the_keys_that_they_set():
    renderer = ndotl.Renderer(make_document(config.Object(name="square", mesh=make_square())), engine="numpy")
    assert_square(renderer.render(config.Camera(position=(0, 0, 5))), 5)
    assert_square(renderer.render({"scene.objects.square": config.Object(position=(0, 0, 1))}), 2)
    assert_square(renderer.render(copy.replace(config.Camera(position=(0, 0, 5)), position=None)), 3)


def test_invalid_value_is_reported_with_its_key():
    with pytest.raises(ndotl.Error, match=r"scene\.objects\.0\.material\.roughness"):
        render_object(material=config.Material(roughness=2))
    with pytest.raises(TypeError, match="fvo"):
        config.Camera(fvo=3)


@pytest.mark.parametrize("wrap", [bytes, memoryview, io.BytesIO])
def test_model_loads_from_memory(wrap):
    assert_square(render_object(mesh=ndotl.load(wrap(SQUARE_OBJ), "OBJ")))


def test_model_loads_from_a_path_or_a_named_file_and_is_a_source(tmp_path):
    (path := tmp_path / "square.obj").write_bytes(SQUARE_OBJ)
    with path.open("rb") as file:
        models = ndotl.load(path), ndotl.load(file)
    overrides = {"output.size": 8, "output.channels": ["depth"]}
    expected = ndotl.render(path, overrides, engine="numpy").depth
    assert expected.any()
    for model in models:
        np.testing.assert_array_equal(ndotl.render(model, overrides, engine="numpy").depth, expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((SQUARE_OBJ,), "bytes need a `format`; choose from: .*obj"),
        ((SQUARE_OBJ, "png"), "no reader for the format 'png'"),
        ((b"glTF", "glb"), r"^<bytes>\.glb: "),
        ((io.StringIO("v 0 0 0"), "obj"), "binary mode"),
        (("missing.obj",), "missing.obj: no such file"),
        (("a.obj", "ply"), "pass its bytes"),
    ],
)
def test_load_names_the_problem(arguments, message):
    with pytest.raises(ndotl.Error, match=message):
        ndotl.load(*arguments)


def test_material_replaces_the_model_s_and_takes_overrides():
    model = ndotl.Model((ndotl.Part(make_square(), ndotl.Material(color=np.float32([0, 1, 0, 1]))),))
    np.testing.assert_array_equal(render_object(mesh=model).albedo[4, 4, :3], [0, 1, 0])
    renderer = ndotl.Renderer(make_document(config.Object(mesh=model, material=RED)), engine="numpy")
    np.testing.assert_array_equal(renderer.render().albedo[4, 4, :3], [1, 0, 0])
    emissive = {"scene.objects.0.material.emission": [0, 0, 1]}, {"scene.objects.0.material": {"emission": [0, 0, 1]}}
    for frame in map(renderer.render, emissive):
        assert frame.albedo[4, 4, :3].tolist() == [1, 0, 0] and frame.image[4, 4, 2] == 255


def test_material_of_a_model_is_not_padded_to_its_charts_on_another_mesh(tmp_path):
    pixels = np.zeros((64, 64, 3), np.uint8)
    pixels[:, :32, 0] = pixels[:, 32:, 1] = 255
    Image.fromarray(pixels).save(tmp_path / "a.png")
    (tmp_path / "a.mtl").write_text("newmtl a\nKd 1 1 1\nmap_Kd a.png\n")
    uvs = "vt 0 0\nvt 0.48 0\nvt 0.48 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"
    (tmp_path / "a.obj").write_text("mtllib a.mtl\nusemtl a\n" + SQUARE_OBJ.decode().replace("f 1 2 3 4\n", uvs))
    material = ndotl.load(tmp_path / "a.obj").parts[0].material
    mesh = replace(make_square(), uvs=np.full((4, 2), 0.52, np.float32))
    np.testing.assert_allclose(render_object(mesh=mesh, material=material).albedo[4, 4, :3], [0, 1, 0], atol=1e-3)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"mesh": replace(make_square(), triangles=TRIANGLES + 1)}, r"objects\.0\.mesh: triangles\[1\]"),
        ({"mesh": replace(make_square(), normals=SQUARE[:3])}, "normals has 3 rows"),
        ({"mesh": ndotl.Model((make_square(),))}, "must be an ndotl.Part"),
        ({"material": ndotl.Material(color="red")}, "color must be an array of RGB numbers"),
        ({"material": ndotl.Material(texture="a.png")}, "texture must be an ndotl.Map"),
    ],
)
def test_constructed_assets_are_validated(keys, message):
    with pytest.raises(ndotl.Error, match=message):
        render_object(**keys)


def test_later_edit_of_a_mesh_s_arrays_does_not_reach_the_renderer():
    mesh = make_square()
    renderer = ndotl.Renderer(make_document(config.Object(mesh=mesh)), engine="numpy")
    mesh.triangles[:] = 10**6
    assert_square(renderer.render())


def test_frame_saves_to_a_file_object(tmp_path):
    frame = render_object(mesh=make_square())
    frame.save(image := io.BytesIO(), format="png")
    np.testing.assert_array_equal(Image.open(image), frame.image)
    with (tmp_path / "a.npz").open("wb") as file:
        frame.save(file)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npz")["depth"], frame.depth)
    for target, format, message in (
        (io.BytesIO(), None, "needs a `format`"),
        (io.StringIO(), "png", "binary mode"),
        (tmp_path / "a.png", "jpg", "cannot be 'jpg'"),
    ):
        with pytest.raises(ndotl.Error, match=message):
            frame.save(target, format=format)


def test_manual_examples_run(monkeypatch):
    monkeypatch.setattr("ndotl.renderer.create_backend", lambda _, threads: create_backend("numpy", threads))
    exec("\n".join(extract_code_blocks(ROOT / "docs/typed.md", "python")), {})


def test_batch_takes_typed_jobs_and_skips_finished_ones(tmp_path):
    document = make_document(config.Object(mesh=ndotl.load(SQUARE_OBJ, "obj"), material=RED))
    jobs = [{"name": "far", "source": document, "set": config.Camera(position=(0, 0, 5))}]
    for is_finished in False, True:
        results = []
        with ThreadPoolExecutor(1) as executor:
            options = {"executor": executor, "engine": "numpy", "on_result": results.append}
            ndotl.render_many(jobs, tmp_path, overrides=config.Output(size=16), **options)
        assert [(result.error, result.skipped) for result in results] == [(None, is_finished)]
    assert np.load(tmp_path / "far.npz")["depth"][8, 8] == pytest.approx(5)


def test_animated_model_from_bytes_survives_pickling(shared):
    path = shared / "data/meshes/CesiumMilkTruck.glb"
    model = pickle.loads(pickle.dumps(ndotl.load(path.read_bytes(), "glb")))
    output = config.Output(size=24, channels=["uv"])
    documents = (
        config.Document(scene=config.Scene(objects=[config.Object(mesh=mesh, animation=0)], time=0.3), output=output)
        for mesh in (model, path)
    )
    actual, expected = (ndotl.render(document, engine="numpy").uv for document in documents)
    assert expected.any()
    np.testing.assert_array_equal(actual, expected)
