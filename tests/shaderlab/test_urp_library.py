"""URP's includes against closed forms, and against the NumPy stages in the same scene."""

import colorsys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl
from shaderlab.runtime_scenes import PERSPECTIVE, X, Y, assert_image, make_pass, make_wall, render_rgb, write_shader

PACKAGE = "Packages/com.unity.render-pipelines.universal"
LIBRARY = f"{PACKAGE}/ShaderLibrary"
MATERIAL = {"color": [1, 0.5, 0.2], "metallic": 0.3, "roughness": 0.4, "specular": [0.25] * 3}
PLAIN_PASS = """Pass { HLSLPROGRAM
    #pragma vertex vert
    #pragma fragment frag
    %s
    float4 vert(float3 position : POSITION) : SV_POSITION { return TransformObjectToHClip(position); }
    float4 frag() : SV_Target { %s; }
    ENDHLSL }"""
SHADER = """
Shader "Test" { SubShader { Pass {
    Tags { "LightMode" = "UniversalForward" }
    HLSLPROGRAM
    #pragma vertex vert
    #pragma fragment frag
    #pragma multi_compile _ _ADDITIONAL_LIGHTS
    #define _SPECULAR_COLOR
    #include "Packages/com.unity.render-pipelines.universal/ShaderLibrary/Lighting.hlsl"
    struct Varyings { float4 clip : SV_POSITION; float3 world : TEXCOORD0; float3 normal : TEXCOORD1; };
    Varyings vert(float4 position : POSITION, float3 normal : NORMAL) {
        VertexPositionInputs inputs = GetVertexPositionInputs(position.xyz);
        Varyings result = { inputs.positionCS, inputs.positionWS, GetVertexNormalInputs(normal).normalWS };
        return result;
    }
    float4 frag(Varyings v) : SV_Target {
        InputData data = (InputData)0;
        data.positionWS = v.world;
        data.normalWS = normalize(v.normal);
        data.viewDirectionWS = GetWorldSpaceNormalizeViewDir(v.world);
        data.bakedGI = SampleSH(data.normalWS);
        return %s;
    }
    ENDHLSL
} } }
"""
LIGHTS = [{"direction": [0, -0.6, 0.8]}, {"type": "point", "position": [0.3, 0, -0.5], "range": 3, "intensity": 0.2}]


def render_wall(engine, material, lighting=None):
    wall = {"mesh": "quad", "scale": 2, "material": material}
    camera = {"position": [0, 0, -1], "fov": 80}
    scene = {"coordinates": "unity", "camera": camera, "ambient": 0.1, "lights": LIGHTS, "objects": [wall]}
    pipeline = {"attenuation": "urp"} | ({"lighting": lighting} if lighting else {})
    source = {"pipeline": pipeline, "scene": scene, "output": {"size": 8, "samples": 1, "channels": ["color"]}}
    return ndotl.render(source, engine=engine).color[..., :3]


def render_expression(engine, directory, expression):
    (path := directory / "test.shader").write_text(SHADER % expression)
    return render_wall(engine, {"shader": str(path)})


def test_main_light_and_additional_light_count(engine, tmp_path):
    expression = "float4(dot(GetMainLight().direction, data.normalWS), GetAdditionalLightsCount(), data.bakedGI.x, 1)"
    assert_allclose(render_expression(engine, tmp_path, expression), np.full((8, 8, 3), [0.8, 1, 0.1]), atol=1e-4)


@pytest.mark.parametrize(
    ("lighting", "expression"),
    [
        ("urp_lit", "UniversalFragmentPBR(data, float3(1, 0.5, 0.2), 0.3, 0, 0.6, 1, 0, 1)"),
        ("urp_simple_lit", "UniversalFragmentBlinnPhong(data, float3(1, 0.5, 0.2), 0.25, 0.6, 0, 1)"),
    ],
)
def test_lighting_model_matches_its_stage(tmp_path, lighting, expression):
    expected = render_wall("numpy", MATERIAL, lighting)
    assert_allclose(render_expression("numpy", tmp_path, expression), expected, rtol=1e-3, atol=1e-4)


def evaluate_on_normal(directory, statements, defines=""):
    """Where the normal, the view and the light are all +Z."""
    declarations = f"""{defines}
        #include "{LIBRARY}/Lighting.hlsl"
        static const float3 z = float3(0, 0, 1);"""
    return render_rgb(write_shader(directory, PLAIN_PASS % (declarations, statements)))[0, 0]


def compute_peak(smoothness):
    """URP's specular term where N·H = L·H = 1."""
    alpha = (1 - smoothness) ** 2
    return alpha**2 / ((alpha**2 + 1e-5) ** 2 * (4 * alpha + 2))


def test_specular_workflow_takes_f0_from_diffuse(tmp_path):
    statements = """BRDFData brdf; float alpha = 1;
        InitializeBRDFData(0.8, 1, float3(0.5, 0.25, 0), 0.25, alpha, brdf);
        return float4(DirectBRDF(brdf, z, z, z), 1)"""
    expected = 0.8 * (1 - 0.5) + np.array([0.5, 0.25, 0]) * compute_peak(0.25)
    assert_allclose(evaluate_on_normal(tmp_path, statements, "#define _SPECULAR_SETUP"), expected, rtol=1e-4)


def test_clear_coat_adds_highlight_and_hides_dielectric_base(tmp_path):
    statements = """SurfaceData surface = (SurfaceData)0; BRDFData brdf;
        surface.albedo = 0.5; surface.clearCoatMask = 1; surface.clearCoatSmoothness = 0.5;
        InitializeBRDFData(surface, brdf);
        BRDFData coat = CreateClearCoatBRDFData(surface, brdf);
        return float4(LightingPhysicallyBased(brdf, coat, 1, z, 1, z, z, 1, false), 1)"""
    expected = 0.96 * (0.96 * 0.5) + 0.04 * compute_peak(0.5)  # the base has the coat's index, so it has no highlight
    assert_allclose(evaluate_on_normal(tmp_path, statements, "#define _CLEARCOAT"), expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("RgbToHsv(float3(0.7, 0.2, 0.4))", colorsys.rgb_to_hsv(0.7, 0.2, 0.4)),
        ("(float3)DecodeMeshRenderingLayer(EncodeMeshRenderingLayer(0x10005u)) / 8.0", 5 / 8),
        ("HsvToRgb(float3(0.6, 0.5, 0.9))", colorsys.hsv_to_rgb(0.6, 0.5, 0.9)),
        ("abs(UnpackNormalOctQuadEncode(PackNormalOctQuadEncode(float3(2, -3, -6) / 7)) + 1)", np.array([9, 4, 1]) / 7),
        ("PackFloat2To888(float2(0x123, 0xABC) / 4095)", np.array([0x23, 0xBC, 0xA1]) / 255),
        ("BlendNormalRNM(float3(0.6, 0, 0.8), float3(0.28, 0, 0.96))", [0.8, 0, 0.6]),  # the angles add
        ("TransformWorldToTangent(float3(3, 1, 2), float3x3(1, 0, 0, 1, 1, 0, 0, 0, 2), false)", [2, 1, 1]),
        ("float3(D_GGX(1, 0.5), V_SmithJointGGX(1, 1, 0.5), F_Schlick(0.04, 0.5))", [4 / np.pi, 0.25, 0.07]),
    ],
)
def test_core_function_matches_closed_form(tmp_path, expression, expected):
    assert_allclose(evaluate_on_normal(tmp_path, f"return float4({expression}, 1)"), expected, atol=1e-5)


def test_additional_light_arrays(engine, tmp_path):
    expression = "float4(_AdditionalLightsPosition[0].xw, _AdditionalLightsAttenuation[0].x, 1)"
    assert_allclose(render_expression(engine, tmp_path, expression), np.full((8, 8, 3), [0.3, 1, 1 / 9]), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "lighting", "vertex", "fragment"),
    [
        ("Lit", "urp_lit", "LitPassVertex", "LitPassFragment"),
        ("SimpleLit", "urp_simple_lit", "LitPassVertexSimple", "LitPassFragmentSimple"),
        ("Unlit", "unlit", "UnlitPassVertex", "UnlitPassFragment"),
    ],
)
def test_stock_pass_matches_its_stage(tmp_path, name, lighting, vertex, fragment):
    shader_pass = f"""Pass {{ Tags {{ "LightMode" = "UniversalForward" }} HLSLPROGRAM
        #pragma vertex {vertex}
        #pragma fragment {fragment}
        #pragma multi_compile _ _ADDITIONAL_LIGHTS
        #define _SPECULAR_COLOR
        #include "{PACKAGE}/Shaders/{name}Input.hlsl"
        #include "{PACKAGE}/Shaders/{name}ForwardPass.hlsl"
        ENDHLSL }}"""
    path = write_shader(tmp_path, shader_pass, properties='_BaseMap ("", 2D) = "white" {}')
    properties = {
        "_BaseColor": [1, 0.5, 0.2, 1],
        "_Metallic": 0.3,
        "_Smoothness": 0.6,
        "_SpecColor": [0.25] * 3 + [0.6],
    }
    expected = render_wall("numpy", MATERIAL, lighting)
    assert_allclose(render_wall("numpy", {"shader": str(path), "properties": properties}), expected, rtol=1e-3)


def test_blit_effect_reads_frame(tmp_path):
    shader_pass = """Pass { HLSLPROGRAM
        #pragma vertex Vert
        #pragma fragment frag
        #include "Packages/com.unity.render-pipelines.core/Runtime/Utilities/Blit.hlsl"
        float4 frag(Varyings v) : SV_Target { return float4(v.texcoord, FragBilinear(v).b / 2, 1); }
        ENDHLSL }"""
    image = render_rgb(pipeline={"effects": [str(write_shader(tmp_path, shader_pass))]}, background="white")
    assert_image(image, (X + 1) / 2, (Y + 1) / 2, 0.5)


@pytest.mark.parametrize(
    "position",
    ["TransformObjectToHClip(p)", "TransformWViewToHClip(TransformWorldToView(TransformObjectToWorld(p)))"],
)
def test_caster_behind_camera_survives_its_depth_clamp(tmp_path, position):
    caster = f"""Pass {{ Tags {{ "LightMode" = "ShadowCaster" }} Cull Off HLSLPROGRAM
        #pragma vertex vert
        #pragma fragment frag
        #include "{LIBRARY}/Core.hlsl"
        float4 vert(float3 p : POSITION) : SV_POSITION {{
            float4 clip = {position};
            clip.z = min(clip.z, clip.w * UNITY_NEAR_CLIP_VALUE);
            return clip;
        }}
        float4 frag() : SV_Target {{ return 0; }}
        ENDHLSL }}"""
    blocker = make_wall(write_shader(tmp_path, make_pass("0"), caster), z=-2) | {"position": [1, 0, -2]}
    wall, sun = {"mesh": "quad", "scale": 2, "material": {"color": 1}}, {"direction": [0, 0, 1], "shadows": True}
    pipeline = {"lighting": "lambert", "shadow_map": {"resolution": 128}}
    image = render_rgb(wall, blocker, camera=PERSPECTIVE, lights=[sun], pipeline=pipeline)
    assert_image(image, X < 0, tolerance=1e-3)
