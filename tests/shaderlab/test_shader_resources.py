"""Texture types and methods, mesh attributes, image effects' inputs and the Standard shader's includes."""

import numpy as np
import pytest
from PIL import Image

import ndotl
from shaderlab.builtin_scene import assert_close, render_shader
from shaderlab.runtime_scenes import (
    BULB,
    SUN,
    X,
    Y,
    assert_image,
    make_pass,
    make_source,
    make_wall,
    render_rgb,
    write_shader,
)

U, V = (X + 1) / 2, (Y + 1) / 2
STD_LIB = "Packages/com.unity.postprocessing/PostProcessing/Shaders/StdLib.hlsl"
EFFECT_STATE = "Cull Off ZWrite Off ZTest Always"


@pytest.fixture
def image(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(pixels).save(path := tmp_path / "map.png")
    return str(path), pixels / 255


def test_3d_main_texture_has_its_default_and_refuses_an_image(tmp_path, image):
    shader_pass = make_pass("tex3D(_MainTex, i.world)", declarations="sampler3D _MainTex;")
    shader = write_shader(tmp_path, shader_pass, properties='_MainTex ("", 3D) = "red" {}')
    assert_image(render_rgb(make_wall(shader, texture=image[0])), 1, 0, 0)
    with pytest.raises(ndotl.Error, match=r"Test.shader:\d+:\d+: `_MainTex` is a sampler3D, but 3D textures"):
        render_rgb(make_wall(shader, properties={"_MainTex": image[0]}))


@pytest.mark.parametrize(
    ("declaration", "message"),
    [("samplerCUBE _Map;", "its value is a 2D texture"), ("sampler2D _Map;", "takes 2 coordinates, not 3")],
)
def test_texture_of_another_type_is_an_error(tmp_path, image, declaration, message):
    shader_pass = make_pass("texCUBE(_Map, i.world)", declarations=declaration)
    shader = write_shader(tmp_path, shader_pass, properties='_Map ("", 2D) = "white" {}')
    with pytest.raises(ndotl.Error, match=message):
        render_rgb(make_wall(shader, properties={"_Map": image[0]}))


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_gather_and_comparison_read_the_bilinear_footprint(tmp_path, image, engine):
    fragment = """float2 uv = i.uv + float2(0.25, 0.5) / 8;
    return float4(_Map.GatherGreen(s, uv).xz, _Map.SampleCmp(s, uv, 0.5), 1)"""
    shader_pass = make_pass(fragment, declarations="Texture2D _Map; SamplerComparisonState s;")
    shader = write_shader(tmp_path, shader_pass, properties='_Map ("", 2D) = "white" {}')
    green, passes = image[1][..., 1], image[1][..., 0] <= 0.5
    rows = 0.75 * passes + 0.25 * np.roll(passes, -1, 1)
    color = render_rgb(make_wall(shader, properties={"_Map": image[0]}), engine=engine)
    assert_image(color, np.roll(green, 1, 0), np.roll(green, -1, 1), (rows + np.roll(rows, 1, 0)) / 2, tolerance=5e-3)


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_half_conversions_match_numpy(tmp_path, engine):
    fragment = """uint bits = uint(i.pos.x) * 4093 + uint(i.pos.y) * 37; float value = f16tof32(bits | 0x8000);
    return float4(value, f32tof16(value * 1.0001), f32tof16(1e9 + i.uv.x), 1)"""
    bits = ((U * 8).astype(int) * 4093 + (V * 8).astype(int) * 37 | 0x8000).astype(np.uint16)
    color = render_rgb(write_shader(tmp_path, make_pass(fragment)), engine=engine)
    assert_image(color, bits.view(np.float16), bits, 0x7BFF, tolerance=0)


def test_noise_is_zero_on_the_lattice_bounded_and_hidden_by_a_definition(tmp_path):
    fragment = "float4(noise(floor(i.pos.xy)), noise(i.world * 3.3), noise(i.world * 3.3 + 1e-3), 1)"
    lattice, value, nearby = np.moveaxis(render_rgb(write_shader(tmp_path, make_pass(fragment))), -1, 0)
    assert not lattice.any() and abs(value).max() <= 1 and value.std() > 0.05 and abs(value - nearby).max() < 0.01
    shader_pass = make_pass("noise(0.5)", declarations="float noise(float3 p) { return p.z; }")
    assert_image(render_rgb(write_shader(tmp_path, shader_pass)), 0.5)


def test_missing_texcoord1_is_the_first_uv_set(tmp_path):
    assert_image(render_rgb(write_shader(tmp_path, make_pass("i.extra", vertex="o.extra = v.texcoord1"))), U, V, 0)


def test_shadow_map_texture_is_the_shadow_attenuation(tmp_path):
    fragment = "float4(tex2D(_ShadowMapTexture, i.uv).r, UNITY_SAMPLE_SHADOW(_ShadowMapTexture, i.world), 0, 1)"
    shader_pass = make_pass(fragment, declarations='#include "AutoLight.cginc"', light_mode="ForwardBase")
    blocker = {"mesh": "cube", "position": [0, 3, -4], "scale": [20, 0.1, 4]}
    arguments = {"lights": [SUN | {"shadows": True}], "pipeline": {"shadow_map": {"use": "fitted", "resolution": 128}}}
    shader = write_shader(tmp_path, shader_pass)
    assert_image(render_rgb(shader, blocker, **arguments), 0, 0, 0)
    assert_image(render_rgb(shader, **arguments), 1, 1, 0)


@pytest.mark.parametrize(("frame", "result"), [("_MainTex", "_Bloom"), ("_SourceTex", "_MainTex")])
def test_last_pass_combines_the_frame_with_the_earlier_result(tmp_path, frame, result):
    scene = write_shader(tmp_path, make_pass("float4(i.uv, 0, 1)"), name="Scene")
    declarations = "sampler2D _MainTex, _Bloom, _SourceTex;"
    half = make_pass("tex2D(_MainTex, i.uv) / 2", EFFECT_STATE, declarations)
    composite = make_pass(f"tex2D({frame}, i.uv) + tex2D({result}, i.uv).bgra", EFFECT_STATE, declarations)
    effect = write_shader(tmp_path, half, half, composite)
    assert_image(render_rgb(scene, pipeline={"shader": str(effect)}), U, 1.25 * V, U / 4)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('#include "UnityCG.cginc"\n#pragma vertex vert_img\nfloat4 _MainTex_TexelSize;', 0.25),
        ('#include "UnityCG.cginc"\n#pragma vertex vert_img\n// _MainTex_TexelSize', 0),
        (f'#include "{STD_LIB}"\n#pragma vertex VertDefault', 0.25),
    ],
)
def test_effect_without_the_full_screen_state_covers_the_background(tmp_path, code, expected):
    program = f"Pass {{ CGPROGRAM\n{code}\n#pragma fragment frag\nfloat4 frag() : SV_Target {{ return 0.25; }} ENDCG }}"
    color = render_rgb({"mesh": "quad"}, pipeline={"shader": str(write_shader(tmp_path, program))})
    np.testing.assert_allclose(color[0, 0], expected)


def test_uniforms_in_includes_and_lists_are_not_misspellings(tmp_path):
    (tmp_path / "Common.cginc").write_text("#ifndef UNDEFINED\nfloat _Other, _Tints;\n#endif")
    shader_pass = make_pass("_Tints", declarations='#include "Common.cginc"')
    shader = write_shader(tmp_path, shader_pass, properties='_Tint ("", Float) = 1')
    assert_image(render_rgb(make_wall(shader, properties={"_Tints": 0.5})), 0.5)


def test_errors_give_paths_relative_to_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Common.cginc").write_text("float a = *;")
    write_shader(tmp_path, make_pass("0", declarations='#include "Common.cginc"'))
    with pytest.raises(ndotl.Error, match=r"^Common.cginc:1:11: .*\(from Test.shader:"):
        ndotl.render("Test.shader", {"output.size": 4}, engine="numpy")


def test_standard_includes_match_the_standard_surface_shader(tmp_path):
    properties = '_Color ("", Color) = (1, 0.5, 0.2, 1) _MainTex ("", 2D) = "white" {} _Metallic ("", Float) = 0.4'
    properties += ' _Glossiness ("", Float) = 0.6'
    passes = [
        f"""Pass {{ Tags {{ "LightMode" = "Forward{name}" }} {state} CGPROGRAM
        #define UNITY_SETUP_BRDF_INPUT MetallicSetup
        #pragma vertex vert{name}\n#pragma fragment frag{name}\n#pragma multi_compile_fwd{name.lower()}
        #include "UnityStandardCoreForward.cginc"\nENDCG }}"""
        for name, state in (("Base", ""), ("Add", "Blend One One"))
    ]
    surface = """CGPROGRAM\n#pragma surface surf Standard
    struct Input { float3 worldPos; }; float4 _Color; float _Metallic, _Glossiness;
    void surf(Input i, inout SurfaceOutputStandard o)
    { o.Albedo = _Color; o.Metallic = _Metallic; o.Smoothness = _Glossiness; }\nENDCG"""
    actual, expected = (
        render_shader(write_shader(tmp_path, *each, properties=properties, name=name), lights=[SUN, BULB], ambient=0.2)
        for name, each in (("Core", passes), ("Surface", [surface]))
    )
    assert expected[..., 0].min() > 0.2
    assert_close(actual, expected)


def test_worker_process_applies_each_jobs_properties(tmp_path):
    (tmp_path / "Common.cginc").write_text("float _Gain;")
    shader = write_shader(tmp_path, make_pass("_Gain", declarations='#include "Common.cginc"'))
    source = make_source({"mesh": "quad", "scale": 2}, pipeline={"shader": str(shader)})
    jobs = [{"name": index, "set": {"pipeline.properties": {"_Gain": index / 8}}} for index in (1, 2)]
    results = ndotl.render_many(jobs, source=source, workers=1, engine="numpy")
    for result, expected in zip(results, (0.125, 0.25), strict=True):
        assert_image(result.frame.color[..., :3], expected)


def test_macros_describe_a_platform_without_lightmaps(tmp_path):
    fragment = "float4(LIGHTMAP_OFF, DIRLIGHTMAP_OFF, UNITY_SAMPLE_FULL_SH_PER_PIXEL, 1)"
    assert_image(render_rgb(write_shader(tmp_path, make_pass(fragment))), 1, 1, 1)
