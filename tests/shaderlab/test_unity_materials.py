"""Unity's `.mat` files, and the projects that they are found in."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ndotl
from ndotl import limits

SHADER_GUID, TEXTURE_GUID, PARENT_GUID = "a" * 32, "0" * 30 + "e1", "c" * 32
BUILTIN = "{{fileID: {}, guid: 0000000000000000f000000000000000, type: 0}}"
STANDARD = BUILTIN.format(46)
DECODED_HALF = ((0.5 + 0.055) / 1.055) ** 2.4
TEXTURE = f"{{m_Texture: {{fileID: 2800000, guid: {TEXTURE_GUID}, type: 3}}, m_Scale: {{x: 2, y: 3}}, m_Offset: {{x: 0.5, y: 0}}}}"  # noqa: E501
ENTRY_LAYOUTS = {
    "current": "    - {}: {}\n",
    "5.4": "    - first:\n        name: {}\n      second: {}\n",
    "5.0": "      data:\n        first:\n          name: {}\n        second: {}\n",
}

SHADER = """Shader "Test/Saved" {
    Properties {
        _Color ("Color", Color) = (1, 1, 1, 1)
        [HDR] _Glow ("Glow", Color) = (0, 0, 0, 1)
        _MainTex ("Texture", 2D) = "white" {}
        [Toggle(DOUBLE)] _Double ("Double", Float) = 0
    }
    SubShader { Pass {
        CGPROGRAM
        #pragma vertex vert
        #pragma fragment frag
        #pragma shader_feature DOUBLE
        #pragma shader_feature OFFSET
        #include "../shade.cginc"
        float4 vert(float4 position : POSITION) : SV_POSITION { return float4(position.xy, 0.5, 1); }
        ENDCG
    } }
}
"""
INCLUDE = """float4 _Color, _Glow, _MainTex_ST;
float4 frag() : SV_Target {
    float3 color = float3(_Color.r, _Glow.r, _MainTex_ST.y);
#if DOUBLE
    color *= 2;
#endif
#if OFFSET
    color += 1;
#endif
    return float4(color, 1);
}
"""


@pytest.fixture(autouse=True)
def project_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ProjectSettings", "Assets/Materials", "Assets/Textures", "Assets/Shaders":
        Path(name).mkdir(parents=True)
    write_texture()


def write_texture(importer="  textureType: 0\n", path="Assets/Textures/a.png"):
    Image.new("RGBA", (2, 2), (200, 100, 50, 51)).save(path)
    Path(f"{path}.meta").write_text(f"fileFormatVersion: 2\nguid: {TEXTURE_GUID}\nTextureImporter:\n{importer}")


def write_material(shader=STANDARD, header="", layout="current", name="a", **sections):
    text = "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n--- !u!114 &-1\nMonoBehaviour:\n  version: 7\n"
    text += f"--- !u!21 &2100000\nMaterial:\n  m_Shader: {shader}\n{header}  m_SavedProperties:\n"
    for section, values in sections.items():
        text += f"    m_{section}:\n" + "".join(ENTRY_LAYOUTS[layout].format(*item) for item in values.items())
    Path(f"Assets/Materials/{name}.mat").write_text(text, newline="\r\n")


def load_instance(**material):
    objects = [{"material": {"shader": "Assets/Materials/a.mat", **material}}]
    return ndotl.Renderer({"scene": {"objects": objects}}, engine="numpy").build_scene().instances.material_instances[0]


@pytest.mark.parametrize("layout", ENTRY_LAYOUTS)
def test_saved_values_are_read_in_every_layout(layout):
    colors = {"_Color": "{r: 0.5, g: 1, b: 0, a: 0.5}", "_EmissionColor": "{r: 0.5, g: 2, b: 0, a: 1}"}
    floats = {"_Glossiness": 0.75, "_Metallic": 0.5, "_Mode": 2, "_Stale": 1}
    header = "  m_ShaderKeywords: _EMISSION\n  m_CustomRenderQueue: 3100\n"
    write_material(header=header, layout=layout, TexEnvs={"_MainTex": TEXTURE}, Floats=floats, Colors=colors)
    instance = load_instance(properties={"_Metallic": 1})
    material = instance.material
    np.testing.assert_allclose([*material.color, *material.emission], [DECODED_HALF, 1, 0, 0.5, 0.5, 2, 0], atol=1e-6)
    assert (material.roughness, material.metallic, material.alpha, instance.passes[0].queue) == (0.25, 1, "blend", 3100)
    assert material.texture.transform.tolist() == [2, 0, 0.5, 0, 3, 0] and "_Stale" not in material.properties


@pytest.mark.parametrize(
    ("importer", "expected"),
    [
        ("  textureType: 0\n", {"srgb": True, "wrap": ("repeat", "repeat"), "mipmaps": "nearest", "alpha": 51}),
        ("  textureType: 1\n", {"srgb": False, "alpha": 255}),
        ("  alphaUsage: 2\n", {"alpha": round(0.299 * 200 + 0.587 * 100 + 0.114 * 50)}),
        ("  mipmaps: {sRGBTexture: 0, enableMipMap: 0}\n", {"srgb": False, "mipmaps": None}),
        ("  mipmaps: {linearTexture: 1}\n  textureSettings: {wrapMode: 1}\n", {"srgb": False, "wrap": ("clamp",) * 2}),
        ("  textureSettings: {wrapU: 2, wrapV: -1}\n", {"wrap": ("mirror", "repeat")}),
        ("  textureSettings: {filterMode: 0}\n", {"magnify": "nearest"}),
    ],
)
def test_texture_follows_import_settings(importer, expected):
    write_texture(importer)
    write_material(TexEnvs={"_MainTex": TEXTURE})
    texture = load_instance().material.texture.texture
    actual = vars(texture) | {"alpha": texture.pixels[0, 0, 3]}
    assert {key: actual[key] for key in expected} == expected


def test_specular_setup_gives_the_reflectance_at_normal_incidence():
    write_material(
        BUILTIN.format(45), Floats={"_Glossiness": 0.75}, Colors={"_SpecColor": "{r: 0.5, g: 1, b: 0, a: 1}"}
    )
    material = load_instance().material
    np.testing.assert_allclose(material.specular_color, [DECODED_HALF, 1, 0], atol=1e-6)
    assert (material.ior, material.roughness, material.metallic) == (0, 0.25, 0)


def write_shader(source=SHADER):
    Path("Assets/shade.cginc").write_text(INCLUDE)
    Path("Assets/Shaders/a.shader").write_text(source)
    Path("Assets/Shaders/a.shader.meta").write_text(f"guid: {SHADER_GUID}\n")


def test_project_shader_gets_saved_values_and_keywords():
    write_shader()
    write_material(
        f"{{fileID: 4800000, guid: {SHADER_GUID}, type: 3}}",
        "  m_ValidKeywords:\n  - DOUBLE\n  - OFFSET\n",
        TexEnvs={"_MainTex": "{m_Texture: {fileID: 0}, m_Scale: {x: 2, y: 3}}"},
        Floats={"_Double": 1},
        Colors=dict.fromkeys(("_Color", "_Glow"), "{r: 0.5, g: 0, b: 0, a: 1}"),
    )
    overrides = {"output": {"size": 8, "samples": 1, "channels": "color"}, "scene.lights": []}
    renderer = ndotl.Renderer("Assets/Materials/a.mat", overrides, engine="numpy")
    for properties, factor in ({}, 2), ({"_Double": False}, 1):
        color = renderer.render({"pipeline.properties": properties}).color[4, 4, :3]
        np.testing.assert_allclose(color, np.array([DECODED_HALF, 0.5, 3]) * factor + 1, atol=1e-5)
    assert {"a.shader", "shade.cginc"} <= {path.name for path in renderer.builder.files}


def test_export_takes_builtin_material_and_refuses_shader():
    write_shader()
    write_material(BUILTIN.format(10755))
    assert any("gl_Position" in str(text) for text in ndotl.export_shaders("Assets/Materials/a.mat", "glsl").values())
    with pytest.raises(ndotl.Error, match="sphere is drawn by a shader file"):
        ndotl.export_shaders("Assets/Shaders/a.shader", "glsl")


def test_include_in_project_root_is_refused():
    write_shader(SHADER.replace("../shade.cginc", "../../private.txt"))
    Path("private.txt").write_text("secret_name")
    with pytest.raises(ndotl.Error, match=r"a\.shader:14:.* is outside"):
        ndotl.render("Assets/Shaders/a.shader", {"output.size": 8, "scene.lights": []}, engine="numpy")


def test_metallic_map_is_repacked():
    write_material(TexEnvs={"_MetallicGlossMap": TEXTURE})
    assert load_instance().material.roughness_map.texture.pixels[0, 0, 1:3].tolist() == [255 - 51, 200]


def test_variant_inherits_from_parent():
    write_material(name="parent", Floats={"_Metallic": 0.5, "_Glossiness": 0})
    Path("Assets/Materials/parent.mat.meta").write_text(f"guid: {PARENT_GUID}\n")
    write_material(header=f"  m_Parent: {{fileID: 2100000, guid: {PARENT_GUID}}}\n", Floats={"_Glossiness": 1})
    material = load_instance().material
    assert (material.metallic, material.roughness) == (0.5, 0)


def test_material_is_rendered_and_its_files_are_inputs():
    write_material(BUILTIN.format(10752), TexEnvs={"_MainTex": TEXTURE})
    renderer = ndotl.Renderer("Assets/Materials/a.mat", {"output": {"size": 8, "samples": 1}}, engine="numpy")
    assert renderer.render().image[4, 4].tolist() == [200, 100, 50, 255]
    assert {path.name for path in renderer.builder.files} == {"a.mat", "a.png", "a.png.meta"}


@pytest.mark.parametrize(
    ("shader", "expected"),
    [
        (BUILTIN.format(106), "built-in shader 'Skybox/Procedural' is not supported"),
        (f"{{fileID: 4800000, guid: {SHADER_GUID}}}", f"shader's GUID, {SHADER_GUID}"),
        (f"{{fileID: 4800000, guid: {TEXTURE_GUID}}}", "its shader is a.png"),
        ("{fileID: 0}", "has no shader"),
        ("{fileID: 0]", "line 8 of a.mat is invalid YAML"),
        ("\0", "Force Text"),
    ],
)
def test_unusable_material_is_refused(shader, expected):
    write_material(shader)
    with pytest.raises(ndotl.Error, match=expected):
        load_instance()


@pytest.mark.parametrize("linked", ["Packages", "Assets/Linked", "Assets/Textures/a.png"])
def test_texture_outside_project_assets_is_not_read(linked):
    Path("Private").mkdir()
    write_texture(path="Private/a.png")
    Path("Assets/Textures/a.png").unlink()
    if not linked.endswith(".png"):
        Path("Assets/Textures/a.png.meta").unlink()
    Path(linked).symlink_to(Path("Private/a.png" if linked.endswith(".png") else "Private").absolute())
    write_material(TexEnvs={"_MainTex": TEXTURE})
    with pytest.warns(ndotl.Notice, match="the texture _MainTex"):
        assert load_instance().material.texture.texture.pixels.tolist() == [[[1, 1, 1, 1]]]


def test_guid_search_is_bounded(monkeypatch):
    monkeypatch.setattr(limits, "UNITY_PROJECT_FILES", 2)
    write_material(f"{{fileID: 4800000, guid: {SHADER_GUID}}}")
    with pytest.raises(ndotl.Error, match="past the limit of 2 files"):
        load_instance()
