"""The built-in pipeline's include files, against closed forms."""

from pathlib import Path

import numpy as np
import pytest

from ndotl_plugins.shaderlab.library import builtin
from shaderlab.builtin_scene import SUN, TO_LIGHT, assert_close, render_shader

INCLUDES = "\n".join(f'#include "{path.name}"' for path in sorted(Path(builtin.__file__).parent.glob("[A-Z]*.cginc")))
# The object's x axis is the world's y axis, and its y axis is twice the world's -x axis.
QUAD = {"position": [0, 0, 1], "rotation": [0, 0, 90], "scale": [1, 2, 1]}
FOCAL_LENGTH = 1 / np.tan(np.radians(10))
ROOT_HALF = np.sqrt(0.5)

EXPRESSIONS = {
    "mul(_Object2World, float4(1, 1, 0, 1))": [-2, 1, 1],
    "mul(_World2Object, float4(-2, 1, 1, 1)) * unity_Scale.w": [1, 1, 0],
    "mul(float4(1, 1, 0, 1), transpose(UNITY_MATRIX_MVP)).xyw": [-2 * FOCAL_LENGTH, FOCAL_LENGTH, 3],
    "UnityObjectToClipPos(float4(1, 1, 0, 7)).xyw": [-2 * FOCAL_LENGTH, FOCAL_LENGTH, 3],
    "UnityObjectToViewPos(float3(1, 1, 0))": [-2, 1, -3],
    "mul((float3x3)UNITY_MATRIX_IT_MV, float3(1, 1, 1))": [-0.5, 1, -1],
    "UnityObjectToWorldDir(float3(1, 1, 0))": np.array([-2, 1, 0]) / np.sqrt(5),
    "UnityObjectToWorldNormal(float3(1, 1, 0))": np.array([-1, 2, 0]) / np.sqrt(5),
    "UnityWorldToObjectDir(float3(-2, 1, 0))": [ROOT_HALF, ROOT_HALF, 0],
    "WorldSpaceLightDir(float4(1, 1, 0, 1))": TO_LIGHT,
    "ObjSpaceLightDir(float4(1, 1, 0, 1))": [0.6, 0, -0.8],
    "WorldSpaceViewDir(float4(1, 1, 0, 1))": [2, -1, -3],
    "ObjSpaceViewDir(float4(1, 1, 0, 1))": [-1, -1, -3],
    "ComputeScreenPos(float4(1, -2, 0, 4)).xyw": [2.5, 1, 4],
    "LinearEyeDepth(get_depth(4))": 4,
    "Linear01Depth(get_depth(4))": 0.4,
    "ParallaxOffset(1, 0.2, float3(3, 0, 4)).xyy": [0.1 * 0.6 / 1.22, 0, 0],
    "GammaToLinearSpace(float3(0, 0.5, 1))": [0, 0.214041, 1],
    "LinearToGammaSpace(float3(-1, 0.214041, 1))": [0, 0.5, 1],
    "LinearRgbToLuminance(float3(0, 1, 0))": 0.7152,
    "UnpackNormal(float4(0.8, 0.5, 0.9, 1))": [0.6, 0, 0.8],
    "UnpackScaleNormal(float4(0.65, 0.5, 1, 1), 2)": [0.6, 0, 0.8],
    "BlendNormals(float3(0.6, 0, 0.8), float3(0, 0, 1))": [0.6, 0, 0.8],
    "EncodeFloatRG(0.5).xyy": [127 / 255, 0.5, 0.5],
    "DecodeFloatRGBA(EncodeFloatRGBA(0.3))": 0.3,
    "EncodeViewNormalStereo(float3(1, 0, 0)).xyy": [0.5 + 0.5 / 1.7777, 0.5, 0.5],
    "DecodeViewNormalStereo(EncodeDepthNormal(0.3, float3(0.36, -0.48, 0.8)))": [0.36, -0.48, 0.8],
    "ShadeSH9(float4(0, 1, 0, 1))": [0.1, 0.2, 0.3],
    "SHEvalLinearL0L1(float4(0, 1, 0, 1)) + SHEvalLinearL2(float4(0, 1, 0, 1))": [0.1, 0.2, 0.3],
    "float3(unity_SHAr.w, unity_SHAg.w, unity_SHAb.w) + unity_SHBr.xyz + unity_SHC": [0.1, 0.2, 0.3],
    "UNITY_LIGHTMODEL_AMBIENT": [0.1, 0.2, 0.3],
    "Shade4PointLights(3, 4, 0, float3(1, 0, 0), float3(0, 2, 0), 0, 0, 0.04, 0, float3(0, 1, 0))": [0.4, 0.8, 0],
    "FresnelTerm(0.04, 0.5)": 0.04 + 0.96 / 32,
    "GGXTerm(1, 0.5)": 4 / np.pi,
    "SmithJointGGXVisibilityTerm(0.5, 1, 1)": 1 / 3,
    "DisneyDiffuse(1, 0, 1, 1)": 2.5,
    "BoxProjectedCubemapDirection(float3(2, 1, 1), float3(0, 0.25, 0), float4(0, 0, 0, 1), -1, 1)": [1, 0.75, 0.5],
    "UnityGet2DClipping(0.5, float4(0, 0, 1, 1))": 1,
    "UnityGet2DClipping(float2(0.5, 2), float4(0, 0, 1, 1))": 0,
    "UNITY_ACCESS_INSTANCED_PROP(Props, _Value) + UNITY_ACCESS_INSTANCED_PROP(_Value)": 6,
}  # fmt: skip


def write_shader(directory, body, declarations="", light_mode="ForwardBase", pragmas="multi_compile_fwdbase"):
    path = directory / "test.shader"
    path.write_text(f"""Shader "Test" {{ Properties {{ _Value ("", Float) = 3 }} SubShader {{ Pass {{
        Tags {{ "LightMode" = "{light_mode}" }}
        CGPROGRAM
        #pragma vertex vert
        #pragma fragment frag
        #pragma {pragmas}
        #pragma multi_compile_fog
        #include "UnityCG.cginc"
        #include "AutoLight.cginc"
        {declarations}
        struct Varyings {{ float4 pos : SV_POSITION; float3 world : TEXCOORD0; SHADOW_COORDS(1) UNITY_FOG_COORDS(2) }};
        Varyings vert(appdata_base v) {{
            Varyings o;
            UNITY_INITIALIZE_OUTPUT(Varyings, o);
            o.pos = UnityObjectToClipPos(v.vertex);
            o.world = mul(unity_ObjectToWorld, v.vertex);
            TRANSFER_SHADOW(o);
            UNITY_TRANSFER_FOG(o, o.pos);
            return o;
        }}
        float4 frag(Varyings i) : SV_Target {{ float3 result = 0; {body} return float4(result, 1); }}
        ENDCG
    }} }} }}""")
    return path


@pytest.fixture(scope="module")
def expression_values(tmp_path_factory):
    """Each column of one frame evaluates one expression."""
    declarations = f"""{INCLUDES}
        UNITY_INSTANCING_BUFFER_START(Props) UNITY_DEFINE_INSTANCED_PROP(float, _Value)
        UNITY_INSTANCING_BUFFER_END(Props)
        float get_depth(float z) {{ float4 p = UnityViewToClipPos(float3(0, 0, -z)); return p.z / p.w; }}"""
    body = "\n".join(f"if ((int)i.pos.x == {index}) result = {text};" for index, text in enumerate(EXPRESSIONS))
    path = write_shader(tmp_path_factory.mktemp("library"), body, declarations)
    color = render_shader(path, size=len(EXPRESSIONS), quad=QUAD, ambient=[0.1, 0.2, 0.3])
    return dict(zip(EXPRESSIONS, color[len(EXPRESSIONS) // 2, :, :3], strict=True))


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expression(expression_values, expression):
    assert_close(expression_values[expression], EXPRESSIONS[expression])


def test_fog_macro_applies_the_fog_stage(tmp_path):
    path = write_shader(tmp_path, "result = 1; UNITY_APPLY_FOG(i.fogCoord, result);")
    color = render_shader(path, pipeline={"fog": {"use": "exp", "density": 0.5, "color": [1, 0, 0]}})
    assert_close(color[2, 2, :3], [1, np.exp(-1), np.exp(-1)])


def test_shadow_macro_reads_the_shadow_map(tmp_path):
    path = write_shader(tmp_path, "result = SHADOW_ATTENUATION(i);")
    occluder = {"mesh": "cube", "position": [0.25, *TO_LIGHT[1:]], "scale": 0.4}
    color = render_shader(path, lights=[SUN | {"shadows": True}], others=[occluder])
    assert_close(color[2, [0, 4], 0], [1, 0])


def test_attenuation_macro_applies_the_attenuation_stage(tmp_path):
    body = "UNITY_LIGHT_ATTENUATION(attenuation, i, i.world); result = attenuation;"
    path = write_shader(tmp_path, body, light_mode="ForwardAdd", pragmas="multi_compile_fwdadd")
    lights = [SUN, {"type": "point", "position": [0, 0, -1], "range": 5}]
    assert_close(render_shader(path, lights=lights, pipeline={"attenuation": "unity"})[2, 2, :3], 1 / (1 + 25 / 25))


def test_shade_vertex_lights_sums_the_lights_of_a_vertex_pass(tmp_path):
    path = write_shader(
        tmp_path, "result = ShadeVertexLights(float4(0, 0, 0, 1), float3(0, 0, -1));", light_mode="Vertex"
    )
    lights = [SUN, {"type": "point", "position": [0, 0, -1], "range": 5}]
    assert_close(render_shader(path, lights=lights, ambient=[0.1] * 3)[2, 2, :3], 0.1 + 0.8 + 0.5)


def test_pass_with_the_old_matrix_has_the_depth_of_a_pass_without_a_program(tmp_path):
    path = tmp_path / "prepass.shader"
    path.write_text("""Shader "Test" { SubShader { Pass { ColorMask 0 } Pass { ZTest Equal CGPROGRAM
        #pragma vertex vert
        #pragma fragment frag
        float4 vert(float4 vertex : POSITION) : SV_POSITION { return mul (UNITY_MATRIX_MVP, vertex); }
        float4 frag() : SV_Target { return 1; }
        ENDCG } } }""")
    sphere = {"mesh": "sphere", "position": [0.01, 0.02, 0.3], "rotation": [10, 20, 30], "scale": 1.7}
    assert_close(render_shader(path, size=16, quad=sphere, background="black"), 1)


def test_post_processing_library_maps_the_screen_to_uv(tmp_path):
    effect = tmp_path / "effect.shader"
    effect.write_text("""Shader "Test" { SubShader { Cull Off ZWrite Off ZTest Always Pass { HLSLPROGRAM
        #pragma vertex VertDefault
        #pragma fragment frag
        #include "Packages/com.unity.postprocessing/PostProcessing/Shaders/StdLib.hlsl"
        TEXTURE2D_SAMPLER2D(_MainTex, sampler_MainTex);
        float4 frag(VaryingsDefault i) : SV_Target {
            return float4(i.texcoord, SAMPLE_TEXTURE2D(_MainTex, sampler_MainTex, i.texcoordStereo).ba);
        }
        ENDHLSL } } }""")
    color = render_shader(write_shader(tmp_path, "result = 0.25;"), pipeline={"effects": [{"shader": str(effect)}]})
    assert_close(color[[4, 0], [0, 3], :3], [[0.1, 0.1, 0.25], [0.7, 0.9, 0.25]])
