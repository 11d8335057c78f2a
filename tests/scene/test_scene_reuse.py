import gc
import weakref

import numpy as np
import pytest
from PIL import Image

POSITIONS = np.float32([[0, 0, 0], [1, 0, 0], [0, 1, 0]])


@pytest.fixture
def build(open_source, model_file, tmp_path):
    for name in ("wood", "photo"):
        Image.new("RGB", (2, 2)).save(tmp_path / f"{name}.png")
    objects = [
        {"mesh": str(model_file.path)},
        {"mesh": {"positions": POSITIONS, "triangles": [[0, 1, 2]]}},
        {"mesh": "cube", "material": {"texture": str(tmp_path / "wood.png")}},
    ]
    scene = {"objects": objects, "lights": [{}], "ambient": "grey", "background": str(tmp_path / "photo.png")}
    return open_source({"scene": scene, "output": {"size": [4, 4]}})


def get_scene_fields(scene, bounds):
    light = scene.illumination(scene.view(bounds))
    return vars(scene.instances) | vars(light) | {"instances": scene.instances, "light": light, "output": scene.output}


@pytest.mark.parametrize(
    ("overrides", "changed"),
    [
        ({"scene.camera.position": [1, 2, 3]}, ""),
        ({"scene.objects.0.name": "renamed"}, ""),
        ({"scene.lights.0.intensity": 2}, "light lamps"),
        ({"scene.ambient": "red"}, "light sky"),
        ({"scene.objects.0.position": [1, 2, 3]}, "instances matrices"),
        ({"scene.objects.0.fit": 1}, "instances matrices"),
        ({"scene.objects.0.id": 9}, "instances ids"),
        ({"scene.objects.2.material.color": "red"}, "instances material_instances"),
        ({"pipeline.lighting": "phong"}, "instances material_instances"),
        ({"scene.objects.1.mesh.positions": POSITIONS * 2}, "instances meshes"),
        ({"output.samples": 1}, "output"),
    ],
)
def test_override_invalidates_only_dependent_fields(build, open_source, make_bounds, model_file, overrides, changed):
    bounds = make_bounds(POSITIONS)
    before, after = get_scene_fields(build(), bounds), get_scene_fields(build(overrides), bounds)
    assert {name for name in before if before[name] is not after[name]} == set(changed.split())
    assert model_file.read_count == 1
    fresh = type(build.builder)(build.source.registry).build(build.source.document(overrides)).instances
    for name in ("matrices", "objects", "ids", "layers", "first_triangle_ids"):
        assert np.array_equal(after[name], getattr(fresh, name))


def test_deforming_mesh_reuses_triangles(build):
    before = build().instances.meshes[2]
    after = build({"scene.objects.1.mesh.positions": POSITIONS[::-1]}).instances.meshes[2]
    assert after.triangles is before.triangles and (after.normals == -before.normals).all()


def test_base_resources_survive_overrides(build, model_file, tmp_path):
    scene = build()
    references = [
        weakref.ref(each)
        for each in (*scene.instances.meshes, *scene.instances.material_instances, scene.output.background)
    ]
    del scene
    for number in range(8):
        (other := tmp_path / f"{number}.mock").touch()
        build({"scene.objects": [{"mesh": str(other)}], "scene.background": "red"})
    gc.collect()
    scene = build()
    assert all(
        map(
            lambda ref, now: ref() is now,
            references,
            (*scene.instances.meshes, *scene.instances.material_instances),
            strict=False,
        )
    )
    assert references[-1]() is scene.output.background and model_file.read_count == 1 + 8


def test_override_resources_are_released(build):
    references = []
    for step in range(30):
        overrides = {
            "scene.objects.1.mesh.positions": POSITIONS + step,
            "scene.objects.2.material": {"shininess": step, "normal_map": np.zeros((2, 2, 3))},
            "pipeline.fog": {"use": "exp", "color": [step / 30, 0, 0]},
        }
        instances = build(overrides).instances
        instance = instances.material_instances[3]
        resources = (
            instances.meshes[2],
            instance,
            instance.material,
            instance.material.normal_map.texture,
            instance.passes[0].fog,
        )
        references.append([weakref.ref(each) for each in resources])
    gc.collect()
    assert not any(ref() for refs in references[1:-2] for ref in refs)


def test_files_are_listed_and_reloaded_after_change(build, model_file, tmp_path):
    texture = build().instances.material_instances[3].material.texture.texture
    assert {path.name for path in build.builder.files} == {"model.mock", "wood.png", "photo.png"}
    overrides = {"scene.objects.0.mesh": model_file.path, "scene.objects.2.material.texture": tmp_path / "wood.png"}
    assert (
        build(overrides).instances.material_instances[3].material.texture.texture is texture
        and model_file.read_count == 1
    )
    model_file.path.write_text("a longer one")
    Image.new("RGB", (30, 30), "red").save(tmp_path / "wood.png")
    assert build(overrides).instances.material_instances[3].material.texture.texture.pixels.shape == (30, 30, 4)
    assert model_file.read_count == 2
