import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ndotl
from ndotl.tools.cli import main
from readers.model_builders import Gltf, load_model_file

TEXTURE = {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 1]}}}
RGB = [0.25, 0.5, 0.75]


def load_material(tmp_path, name, extension):
    gltf = Gltf().set_material({"extensions": {f"KHR_materials_{name}": extension}})
    gltf["extensionsRequired"] = [f"KHR_materials_{name}"]
    return load_model_file(tmp_path / "m.glb", gltf.encode_glb()).parts[0].material


@pytest.mark.parametrize(
    ("name", "extension", "expected"),
    [
        ("ior", {"ior": 2}, {"ior": 2}),
        ("dispersion", {"dispersion": 3}, {"dispersion": 3}),
        (
            "anisotropy",
            {"anisotropyStrength": 0.5, "anisotropyRotation": np.pi / 2},
            {"anisotropy": 0.5, "anisotropy_rotation": 90},
        ),
        (
            "clearcoat",
            {"clearcoatFactor": 2, "clearcoatRoughnessFactor": 0.25},
            {"clearcoat": 1, "clearcoat_roughness": 0.25},
        ),
        ("sheen", {"sheenColorFactor": RGB, "sheenRoughnessFactor": 0.5}, {"sheen_color": RGB, "sheen_roughness": 0.5}),
        ("specular", {"specularColorFactor": [3, 2, 1]}, {"specular_factor": 1, "specular_color": [3, 2, 1]}),
        ("transmission", {"transmissionFactor": 0.5}, {"transmission": 0.5}),
        (
            "volume",
            {"thicknessFactor": 2, "attenuationColor": RGB, "attenuationDistance": 3},
            {"thickness": 2, "attenuation_color": RGB, "attenuation_distance": 3},
        ),
        (
            "iridescence",
            {"iridescenceFactor": 1, "iridescenceThicknessMinimum": 50},
            {"iridescence_ior": 1.3, "iridescence_thickness": 400, "iridescence_thickness_minimum": 50},
        ),
        (
            "diffuse_transmission",
            {"diffuseTransmissionFactor": 0.5, "diffuseTransmissionColorFactor": RGB},
            {"diffuse_transmission": 0.5, "diffuse_transmission_color": RGB},
        ),
        (
            "pbrSpecularGlossiness",
            {"diffuseFactor": [*RGB, 1], "specularFactor": RGB, "glossinessFactor": 0.25},
            {"color": [*RGB, 1], "specular_color": RGB, "ior": 0, "roughness": 0.75, "metallic": 0},
        ),
    ],
)
def test_factors_are_read(tmp_path, name, extension, expected):
    material = load_material(tmp_path, name, extension)
    for field, value in expected.items():
        assert_allclose(getattr(material, field), value)


@pytest.mark.parametrize(
    ("name", "factors", "texture_key", "field"),
    [
        ("anisotropy", {"anisotropyStrength": 1}, "anisotropyTexture", "anisotropy_map"),
        ("clearcoat", {"clearcoatFactor": 1}, "clearcoatTexture", "clearcoat_map"),
        ("clearcoat", {"clearcoatFactor": 1}, "clearcoatRoughnessTexture", "clearcoat_roughness_map"),
        ("clearcoat", {"clearcoatFactor": 1}, "clearcoatNormalTexture", "clearcoat_normal_map"),
        ("sheen", {"sheenColorFactor": RGB}, "sheenColorTexture", "sheen_color_map"),
        ("specular", {}, "specularColorTexture", "specular_color_map"),
        ("iridescence", {"iridescenceFactor": 1}, "iridescenceThicknessTexture", "iridescence_thickness_map"),
        ("transmission", {"transmissionFactor": 1}, "transmissionTexture", "transmission_map"),
        ("volume", {"thicknessFactor": 1}, "thicknessTexture", "thickness_map"),
        ("pbrSpecularGlossiness", {}, "specularGlossinessTexture", "specular_color_map"),
    ],
)
def test_textures_are_read_with_transforms(tmp_path, name, factors, texture_key, field):
    texture_map = getattr(load_material(tmp_path, name, factors | {texture_key: TEXTURE}), field)
    assert_array_equal(texture_map.transform, [2, 0, 0, 0, 1, 0])
    assert texture_map.texture.srgb == ("color" in field)


@pytest.mark.parametrize("name", ["clearcoat", "sheen", "transmission", "iridescence", "anisotropy", "ior", "specular"])
def test_extension_at_its_defaults_is_omitted(tmp_path, name):
    assert load_material(tmp_path, name, {"extras": {}}).get_extension_values() == {}


@pytest.mark.parametrize("value", ["high", [1, 2], float("nan")])
def test_invalid_factor_is_named(tmp_path, value):
    with pytest.raises(ndotl.Error, match=r"m\.glb: .*clearcoatFactor must be a number"):
        load_material(tmp_path, "clearcoat", {"clearcoatFactor": value})


@pytest.fixture
def variant_path(tmp_path):
    gltf = Gltf().set_material({})
    gltf["materials"] = [
        {"pbrMetallicRoughness": {"baseColorFactor": [*color, 1]}, "extensions": {"KHR_materials_unlit": {}}}
        for color in np.eye(3).tolist()
    ]
    names = [{"name": name} for name in ("Green", "2024", "Unmapped")]
    gltf["extensions"] = {"KHR_materials_variants": {"variants": names}}
    mappings = [{"material": 1, "variants": [0]}, {"material": 2, "variants": [1]}]
    gltf.primitive["extensions"] = {"KHR_materials_variants": {"mappings": mappings}}
    assert load_model_file(tmp_path / "m.glb", gltf.encode_glb()).variants == ("Green", "2024", "Unmapped")
    return tmp_path / "m.glb"


def test_variant_is_selected_for_each_object(variant_path):
    objects = [
        {"mesh": variant_path, "variant": variant, "fit": 1, "position": [index - 1.5, 0, 0]}
        for index, variant in enumerate([None, "Green", 2024, "Unmapped"])
    ]
    scene = {"objects": objects, "lights": [], "camera": {"position": [0, 0, 3], "orthographic": 1}}
    frame = ndotl.render({"scene": scene, "output": {"size": [16, 4], "channels": ["color"]}}, engine="numpy")
    assert_allclose(frame.color[2, 2::4, :3], np.eye(3)[[0, 1, 2, 0]], atol=1e-6)


def test_unknown_variant_lists_names(variant_path):
    with pytest.raises(ndotl.Error, match=r"unknown variant 'Gren'; did you mean 'Green'\? Choose from: 2024, Green"):
        ndotl.render(variant_path, {"scene.objects.0.variant": "Gren"})


def test_cli_selects_variant(variant_path, tmp_path):
    arguments = ["--variant", "Green", "--size", "16", "--engine", "numpy", "--channels", "albedo"]
    with pytest.raises(SystemExit, match="0"):
        main(["render", str(variant_path), *arguments, "-o", str(tmp_path / "m.npz")])
    assert_array_equal(np.load(tmp_path / "m.npz")["albedo"][8, 8], [0, 1, 0])
