"""VRM 0.x and 1.0 avatars."""

import pytest

from readers.model_builders import Gltf, compute_area_vectors, load_model_file

UNLIT = {"KHR_materials_unlit": {}}


@pytest.mark.parametrize(
    ("extensions", "material_extensions", "normal_z", "lighting"),
    [
        ({"VRM": {"materialProperties": [{"shader": "VRM/MToon"}]}}, UNLIT, -1, "half_lambert"),
        ({"VRM": {"materialProperties": [{"shader": "VRM/UnlitTexture"}]}}, {}, -1, "unlit"),
        ({"VRM": {}}, {}, -1, "pbr"),
        ({"VRMC_vrm": {}}, UNLIT | {"VRMC_materials_mtoon": {}}, 1, "half_lambert"),
        ({"VRMC_vrm": {}}, UNLIT, 1, "unlit"),
    ],
)
def test_orientation_and_lighting(tmp_path, extensions, material_extensions, normal_z, lighting):
    gltf = Gltf().set_material({"extensions": material_extensions})
    gltf.attributes["COLOR_0"] = gltf.add_accessor([[1, 0, 0]] * 4)
    gltf.update(extensions=extensions, extensionsRequired=list(extensions))
    model = load_model_file(tmp_path / "a.vrm", gltf.encode_glb())
    assert compute_area_vectors(model).sum(axis=0).tolist() == [0, 0, 4 * normal_z]
    assert model.parts[0].material.lighting == lighting
    assert (model.parts[0].mesh.colors is None) == (lighting == "half_lambert")
