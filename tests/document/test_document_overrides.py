"""Merges and overrides."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from document.sample_stages import Tinted, Wrap
from ndotl import Error
from ndotl.document import DocumentSource, models
from ndotl.document.models import ColorConfig

WRAP = {"pipeline": {"lighting": {"use": "test_wrap", "amount": 0.25}}}
K = [[100, 0, 32], [0, 100, 32], [0, 0, 1]]


def create_stage(config):
    return config and config.create_stage({})


def get_set_keys(section):
    return {key for key, value in section if value is not None}


@pytest.mark.parametrize(
    ("key", "value", "stage"),
    [
        ("pipeline.lighting", "Test-Wrap", Wrap(0.25)),
        ("pipeline.lighting", {"gain": 2}, Wrap(0.25, 2)),
        ("pipeline.lighting.gain", 2, Wrap(0.25, 2)),
        ("pipeline.lighting.amount", None, Wrap()),
        ("pipeline.lighting", None, None),
        ("pipeline", None, None),
        ("pipeline.lighting", Wrap(gain=3), Wrap(0.5, 3)),
        ("pipeline.lighting", "test_tinted", Tinted(ColorConfig((1, 0, 0, 1), srgb=True))),
        ("pipeline.lighting.use", "test_tinted", Tinted(ColorConfig((1, 0, 0, 1), srgb=True))),
    ],
)
def test_stage_overrides(load, key, value, stage):
    assert create_stage(load(WRAP, {key: value}).pipeline.lighting) == stage


@pytest.mark.parametrize(("lighting", "stage"), [("test_wrap", Wrap(0.5, 2)), (Wrap(0.1), Wrap(0.1, 2))])
def test_parameter_override_applies_to_name_or_instance(load, lighting, stage):
    assert (
        create_stage(load({"pipeline": {"lighting": lighting}}, {"pipeline.lighting.gain": 2}).pipeline.lighting)
        == stage
    )


def test_parameter_types(load):
    pixels = np.zeros((2, 2, 3), np.uint8)
    config = {"use": "test_tinted", "tint": [0, 1, 0], "ramp": pixels, "steps": [0, 1], "table": [1, 2]}
    stage = create_stage(load({"pipeline": {"lighting": config}}).pipeline.lighting)
    assert (stage.tint, stage.steps, stage.table.tolist()) == (ColorConfig((0, 1, 0, 1)), (0.0, 1.0), [1, 2])
    assert (stage.ramp.image.shape, type(stage.steps[0])) == ((2, 2, 3), float)
    assert create_stage(load({"pipeline": {"lighting": Tinted("blue")}}).pipeline.lighting).tint == ColorConfig(
        (0, 0, 1, 1), True
    )


def test_extends_merges_mappings_and_replaces_lists(load, tmp_path):
    (tmp_path / "base.yaml").write_text(
        "extends: test_bundled\nscene: {camera: {fov: 30, near: 1, far: 9}, lights: [{}, {}], ambient: red}"
    )
    document = load(
        "extends: base.yaml\npipeline: {lighting: {gain: 2}}\n"
        "scene: {camera: {orthographic: 2, far: null}, lights: [], ambient: ~}"
    )
    assert create_stage(document.pipeline.lighting) == Wrap(0.25, 2)
    assert get_set_keys(document.scene.camera) == {"orthographic", "near"}
    assert (document.scene.lights, document.scene.ambient, document.output.size) == ((), None, (8, 4))
    assert load({}).scene.lights is None


def test_pipeline_argument_replaces_section(load):
    source = {"pipeline": {"passes": [{"lighting": "test_tinted"}]}, "output": {"samples": 1}}
    for pipeline in ("test_bundled", WRAP, WRAP["pipeline"]):
        document = load(source, pipeline=pipeline)
        assert (create_stage(document.pipeline.lighting), document.pipeline.passes) == (Wrap(0.25), None)
        assert (document.output.samples, document.output.size) == (1, (512, 512))


def test_objects_and_passes_inherit_file_stage(load):
    objects = [{"pipeline": {"lighting": {"gain": 2}}}, {"pipeline": {"lighting": None, "passes": None}}, {}]
    source = {"pipeline": {**WRAP["pipeline"], "passes": [{"lighting": {"gain": 3}}]}, "scene": {"objects": objects}}
    document = load(source, {"pipeline.lighting.amount": 0.75})
    first, second, third = document.scene.objects
    assert (create_stage(first.pipeline.lighting), create_stage(document.pipeline.passes[0].lighting)) == (
        Wrap(0.75, 2),
        Wrap(0.75, 3),
    )
    assert (second.pipeline.lighting, third.pipeline) == (None, None)
    restored = load(source, {"scene.objects.0.pipeline.lighting": None}).scene.objects[0]
    assert create_stage(restored.pipeline.lighting) == Wrap(0.25)


@pytest.mark.parametrize(
    ("camera", "key", "value", "remaining"),
    [
        ({"position": [0, 0, 1], "look_at": [0, 0, 0], "up": [1, 0, 0]}, "rotation", [0, 9, 0], {"position"}),
        ({"position": [0, 0, 1], "rotation": [0, 0, 0], "fov": 9}, "matrix", np.eye(4), {"fov"}),
        ({"matrix": np.eye(4), "fov": 9}, "position", np.ones(3, np.float32), {"fov"}),
        ({"position": [0, 0, 1], "fov": 9, "near": 1}, "opencv", {"K": K, "t": np.ones((3, 1))}, {"near"}),
        ({"opencv": {"K": K}}, "orthographic", np.float32(2), set()),
    ],
)
def test_override_drops_conflicting_keys(load, camera, key, value, remaining):
    assert get_set_keys(load({"scene": {"camera": camera}}, {f"scene.camera.{key}": value}).scene.camera) == {
        key,
        *remaining,
    }


def test_opencv_accepts_opencv_array_shapes(load):
    opencv = {"K": np.array(K), "R": np.array([[0], [0], [np.pi / 2]]), "distortion": np.array([[0.1, 0.2, 0, 0]])}
    camera = load({"scene": {"camera": {"opencv": opencv}}}).scene.camera
    assert np.allclose(camera.opencv.R, [[0, -1, 0], [1, 0, 0], [0, 0, 1]])
    assert camera.opencv.distortion == (0.1, 0.2, 0, 0, 0)


def test_items_by_name_and_index(load, get_load_error):
    source = {"scene": {"lights": [{"direction": [0, -1, 0]}, {"name": "Sun.001", "direction": [1, 0, 0]}]}}
    overrides = {
        "scene.lights.Sun.001.rotation": [9, 0, 0],
        "scene.lights.0.direction.2": 5,
        "scene.lights.-1.intensity": 2,
    }
    first, sun = load(source, overrides).scene.lights
    assert (first.direction, sun.direction, sun.rotation, sun.intensity) == ((0, -1, 5), None, (9, 0, 0), 2)
    assert get_load_error(source, {"scene.lights.2.range": 1}).startswith("scene.lights.2.range: there is no item '2'")
    assert get_load_error(source, {"scene.camra": None}).startswith(
        "scene.camra: unknown key 'camra'; did you mean 'camera'"
    )
    assert get_load_error("scene: {camera: {fov: 9}}", {"scene.camera.fov": "x"}).startswith(
        "scene.camera.fov: expected a number"
    )


def test_unchanged_nodes_keep_identity(registry):
    mesh, material = {"positions": np.eye(3), "triangles": [[0, 1, 2]], "uvs": np.zeros((3, 2))}, {"color": "red"}
    objects = [{"mesh": mesh, "material": material} for _ in range(3)]
    source = DocumentSource({**WRAP, "scene": {"objects": objects, "lights": [{}]}}, registry)
    base = source.document()
    first, second, _ = base.scene.objects
    assert first.mesh is second.mesh and first.material is second.material

    moved = source.document({"scene.camera.position": [1, 2, 3], "pipeline.lighting.gain": 2})
    assert moved.scene.objects is base.scene.objects and moved.scene.lights is base.scene.lights
    assert moved.output is base.output

    deformed = source.document({"scene.objects.0.mesh.positions": 2 * np.eye(3), "scene.objects.1.scale": 2})
    changed, scaled, untouched = deformed.scene.objects
    assert changed.mesh.triangles is first.mesh.triangles and changed.mesh.uvs is first.mesh.uvs
    assert changed.material is first.material and scaled.mesh is first.mesh and untouched is base.scene.objects[2]
    assert deformed.pipeline is base.pipeline
    assert (changed.mesh.positions[0, 0], scaled.scale) == (2, (2, 2, 2))
    assert source.document({"output.samples": 1}).scene.objects[0].mesh.positions[0, 0] == 1

    other = {"positions": np.zeros((4, 3)), "triangles": [[1, 2, 3]]}
    assert source.document({"scene.objects.0.mesh": other}).scene.objects[0].mesh.uvs is None


def test_arrays_are_snapshotted(registry):
    positions = np.eye(3, dtype=np.float32)
    source = DocumentSource(
        {"scene": {"objects": [{"mesh": {"positions": positions, "triangles": [[0, 1, 2]]}}]}}, registry
    )
    positions[0, 0] = 5
    assert source.document({"scene.objects.0.fit": 1}).scene.objects[0].mesh.positions[0, 0] == 1
    assert source.document({"scene.objects.0.mesh.positions": positions}).scene.objects[0].mesh.positions[0, 0] == 5
    assert positions.flags.writeable


def test_trimesh_is_snapshotted(load):
    box = pytest.importorskip("trimesh").creation.box()
    (item,) = load({"scene": {"objects": [{"mesh": box}]}}).scene.objects
    box.vertices *= 2
    assert item.mesh.parts[0].mesh.positions.max() == 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"triangles": [[0, 1, 2], [0, 1, 3]]}, "triangles.1: index 3 is out of range"),
        ({"triangles": np.array([[0, 1, 2**32 + 2]])}, "triangles.0: an index"),
        ({"triangles": [[0, 1, -1]]}, "triangles.0: an index"),
        ({"triangles": [[0, 1, 1.5]]}, "triangles: indices must be integers"),
        ({"positions": [[0, 0, 0], [1, 1]]}, "positions: its rows differ"),
        ({"normals": np.ones((2, 3))}, "normals: has 2 rows"),
        ({"uvs": np.ones((3, 3))}, "uvs: expected rows of 2"),
        ({"colors": [[255, 0, 0]] * 3}, "colors: these look like colours from 0 to 255"),
    ],
)
def test_invalid_arrays(get_load_error, change, message):
    mesh = {"positions": np.eye(3), "triangles": [[0, 1, 2]], **change}
    assert get_load_error({"scene": {"objects": [{"mesh": mesh}]}}).startswith(f"scene.objects.0.mesh.{message}")


def test_backgrounds_ambients_and_maps(load, tmp_path):
    (tmp_path / "photo.jpg").touch()

    def scene(**keys):
        return load({"scene": keys}).scene

    assert scene(background="Transparent").background.rgba == (0, 0, 0, 0)
    assert scene(background="photo.jpg").background.image == tmp_path / "photo.jpg"
    assert scene(background=np.ones((2, 5, 3))).background.image.shape == (2, 5, 3)
    assert scene(ambient={"environment": "photo.jpg", "rotation": 90}).ambient.rotation == 90
    assert scene(ambient={"sky": [0, 0, 2]}).ambient.sky == ColorConfig((0, 0, 2, 1))
    source = {"scene": {"objects": [{"material": {"texture": "photo.jpg"}}]}}
    texture = load(source, {"scene.objects.0.material.texture.tiling": 2}).scene.objects[0].material.texture
    assert (texture.image, texture.tiling) == (tmp_path / "photo.jpg", (2, 2))


def test_source_pickles(load, registry, tmp_path, monkeypatch):
    (tmp_path / "a.toy").touch()
    source = DocumentSource({"extends": "test_bundled", "scene": {"objects": [{"mesh": "a.toy"}]}}, registry)
    monkeypatch.chdir(tmp_path.parent)
    document = pickle.loads(pickle.dumps(source)).document({"scene.objects.0.fit": 2})
    assert (document.scene.objects[0].mesh, create_stage(document.pipeline.lighting)) == (
        tmp_path / "a.toy",
        Wrap(0.25),
    )
    assert "bundled.yaml:3:16" in document.format_location("output", "size")


SECTIONS = {
    "": models.Document,
    "scene.": models.SceneConfig,
    "output.": models.OutputConfig,
    "scene.camera.": models.CameraConfig,
    "scene.camera.opencv.": models.OpenCVConfig,
    "scene.lights.0.": models.LightConfig,
    "scene.objects.0.": models.ObjectConfig,
    "scene.objects.0.material.": models.MaterialConfig,
    "scene.objects.0.mesh.": models.ArrayMeshConfig,
    "pipeline.": models.PipelineConfig,
    "pipeline.passes.0.": models.PassConfig,
    "scene.ambient.": models.EnvironmentConfig,
    "scene.objects.0.material.texture.": models.MapConfig,
}
EDGE_VALUES = [
    None, True, 0, -1, 1.5, 10**400, float("nan"), "", "x", "a.b", "\0", b"x", [], [[]], [1, 2], [1, 2, 3], [None] * 3,
    [[1], 2], ["a"] * 3, [{}], {}, {"use": 1}, {"x": None}, np.eye(4), np.eye(3), np.zeros((0, 3)), np.array("x"),
    [np.eye(3), np.ones((3, 2))], object(), Wrap, Wrap(),
]  # fmt: skip
KEYS = [prefix + key for prefix, section in SECTIONS.items() for key in section.model_fields]


@pytest.fixture(scope="module")
def small_source(registry):
    mesh = {"positions": np.eye(3), "triangles": [[0, 1, 2]]}
    objects = [{"mesh": mesh, "pipeline": {}}]
    return DocumentSource(
        {**WRAP, "scene": {"camera": {"opencv": {"K": K}}, "lights": [{}], "objects": objects}}, registry
    )


def test_any_override_validates_or_reports_its_key(small_source):
    for key in KEYS:
        for value in EDGE_VALUES:
            try:
                small_source.document({key: value})
            except Error as error:
                assert str(error).startswith(key.split(".")[0]), (key, value)


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(EDGE_VALUES), max_size=3))
def test_overrides_never_change_the_source(small_source, overrides):
    before = pickle.dumps(small_source)
    try:
        small_source.document(overrides)
    except Error as error:
        assert "\n" not in str(error)
    assert pickle.dumps(small_source) == before
