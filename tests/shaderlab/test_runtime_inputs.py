"""Semantics, Unity's uniforms, lights, fog and image effects."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import ndotl
from shaderlab.runtime_scenes import (
    BULB,
    ORTHOGRAPHIC,
    PERSPECTIVE,
    SIZE,
    SUN,
    X,
    Y,
    assert_image,
    make_pass,
    make_source,
    make_wall,
    render_rgb,
    write_shader,
)  # fmt: skip

EFFECT_STATE = "Cull Off ZWrite Off ZTest Always"
DISTANCE = np.sqrt(X**2 + Y**2 + 0.25)  # to BULB


def make_raw_pass(code, state=""):
    return f"Pass {{ {state} CGPROGRAM\n#pragma vertex vert\n#pragma fragment frag\n{code}\nENDCG }}"


def test_parameters_with_semantics_and_system_values(tmp_path):
    code = """
    void vert(float4 p : POSITION, uint id : SV_VertexID, out float4 clip : SV_POSITION, out uint first : TEXCOORD0)
    { clip = UnityObjectToClipPos(p); first = id + 1; }
    void frag(float4 p : VPOS, fixed face : VFACE, bool front : SV_IsFrontFace, uint first : TEXCOORD,
              out float4 c : COLOR)
    { c = float4(p.xy, face * first + 10 * front, 1); }"""
    positions = [[9, 9, 0], [-1, -1, 0], [-1, 4, 0], [4, -1, 0]]
    shader = write_shader(tmp_path, make_raw_pass(code, "Cull Off"))
    for triangle, expected in ([1, 2, 3], 12), ([2, 1, 3], -3):
        wall = {"mesh": {"positions": positions, "triangles": [triangle]}, "material": {"shader": str(shader)}}
        assert_image(render_rgb(wall), (X + 1) * SIZE / 2, (Y + 1) * SIZE / 2, expected)


@pytest.mark.parametrize(("camera", "device_depth", "depth"), [(ORTHOGRAPHIC, 0.5, 4), (PERSPECTIVE, 4 / 9, 45 / 15)])
def test_depth_is_reversed_as_an_input_and_an_output(tmp_path, camera, device_depth, depth):
    code = """
    float4 vert(float4 p : POSITION) : SV_POSITION { return UnityObjectToClipPos(p); }
    float4 frag(float4 p : SV_POSITION, out float z : SV_Depth) : SV_Target { z = p.z == p.z ? %r : 0; return p.z; }"""
    near, far = camera["near"], camera["far"]
    output = (far - depth) / (far - near) * (1 if "orthographic" in camera else near / depth)
    source = make_source(
        write_shader(tmp_path, make_raw_pass(code % output)), camera=camera, channels=["color", "depth"]
    )
    frame = ndotl.render(source, engine="numpy")
    assert_image(frame.color[..., :3], device_depth)
    assert_allclose(frame.depth, depth, rtol=1e-5)


def test_noperspective_is_linear_on_the_screen(tmp_path):
    code = """
    struct v2f { float4 p : SV_POSITION; noperspective float2 ndc : TEXCOORD0; };
    v2f vert(float4 p : POSITION) { v2f o; o.p = UnityObjectToClipPos(p); o.ndc = o.p.xy / o.p.w; return o; }
    float4 frag(v2f i) : SV_Target { return float4(i.ndc, 0, 1); }"""
    wall = make_wall(write_shader(tmp_path, make_raw_pass(code)), scale=3) | {"rotation": [0, 10, 0]}
    assert_image(render_rgb(wall, camera=PERSPECTIVE), X, Y, 0)


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_matrices_in_the_fragment_function_and_data_channels(tmp_path, engine):
    body = """
    float4 world = mul(unity_MatrixInvVP, mul(UNITY_MATRIX_VP, float4(i.world, 1)));
    return float4(mul(unity_WorldToObject, world / world.w).xy, mul(unity_WorldToCamera, world).z + _Time.y, 1)"""
    shader = write_shader(tmp_path, make_pass(body, vertex="v.vertex.z += 0.25"))
    source = make_source(
        make_wall(shader, scale=4), camera=PERSPECTIVE, time=3, channels=["color", "position", "normal"]
    )
    frame = ndotl.render(source, engine=engine)
    assert_image(frame.color[..., :3], X / 2, Y / 2, 5)
    assert_image(frame.position, 2 * X, 2 * Y, 1)
    assert_image(frame.normal, 0, 0, -1)


def test_properties_and_texture_parameters(tmp_path):
    Image.new("RGB", (4, 2), (255, 0, 0)).save(tmp_path / "red.png")
    declarations = "sampler2D _Map, _Unset; float4 _Map_ST, _Map_TexelSize; float _Array[3];"
    body = """
    float sum = tex2D(_Map, i.uv).r + tex2D(_Unset, i.uv).r + _Map_TexelSize.x + _Array[1];
    return float4(TRANSFORM_TEX(i.uv, _Map), sum, 1)"""
    properties = '_Map ("", 2D) = "black" {} _Unset ("", 2D) = "bump" {}'
    shader = write_shader(tmp_path, make_pass(body, declarations=declarations), properties=properties)
    values = {"_Map": {"image": str(tmp_path / "red.png"), "tiling": [2, 4], "offset": [1, 0]}, "_Array": [1, 2]}
    assert_image(render_rgb(make_wall(shader, properties=values)), X + 2, 2 * Y + 2, 3.75)


def test_light_matrix_and_falloff_texture_give_the_attenuation_stage(tmp_path):
    declarations = '#pragma multi_compile_fwdadd\n#include "AutoLight.cginc"'
    body = """
    float3 p = mul(_LightMatrix0, float4(i.world, 1));
    return float4(length(p), tex2D(_LightTexture0, dot(p, p).rr).UNITY_ATTEN_CHANNEL, _WorldSpaceLightPos0.w, 1)"""
    shader = write_shader(tmp_path, make_pass(body, declarations=declarations, light_mode="ForwardAdd"))
    color = render_rgb(shader, lights=[BULB], pipeline={"attenuation": "linear"})
    assert_image(color, DISTANCE / 2, 1 - DISTANCE / 2, 1)


def test_spot_cookie_gives_the_cone_stage(tmp_path):
    declarations = '#pragma multi_compile_fwdadd\n#include "AutoLight.cginc"'
    body = "float4 p = mul(unity_WorldToLight, float4(i.world, 1)); return tex2D(_LightTexture0, p.xy / p.w + 0.5).w"
    shader = write_shader(tmp_path, make_pass(body, declarations=declarations, light_mode="ForwardAdd"))
    spot = BULB | {"type": "spot", "direction": [0, 0, 1], "angle": 90}
    assert_image(render_rgb(shader, lights=[spot], pipeline={"cone": "hard"}), np.hypot(X, Y) < 0.5)


def test_main_light_is_black_without_a_directional_light_and_ambient_is_the_scenes(tmp_path):
    vertex = "o.extra = float4(_LightColor0.r, _WorldSpaceLightPos0.y, UNITY_LIGHTMODEL_AMBIENT.b, 1)"
    shader_pass = make_pass("i.extra", declarations="float4 _LightColor0;", vertex=vertex, light_mode="ForwardBase")
    shader = write_shader(tmp_path, shader_pass)
    assert_image(render_rgb(shader, lights=[BULB, SUN], ambient=[0, 0, 0.25]), 1, 0.6, 0.25)
    assert_image(render_rgb(shader, lights=[BULB]), 0)


def test_vertex_pass_has_lights_in_view_space(tmp_path):
    vertex = """
    float red = unity_LightColor[1].r + unity_LightColor[2].r;
    o.extra = float4(unity_LightPosition[0].y, unity_LightPosition[1].z, red, 1)"""
    shader = write_shader(tmp_path, make_pass("i.extra", vertex=vertex, light_mode="Vertex"))
    assert_image(render_rgb(shader, lights=[BULB, SUN]), 0.6, -2.5, 0.25)


def test_fog_applies_only_where_the_shader_applies_it(tmp_path):
    body = "float4 c = 1; UNITY_APPLY_FOG(0, c); return float4(c.rg, 1, 1)"
    shader = write_shader(tmp_path, make_pass(body, declarations="#pragma multi_compile_fog"))
    assert_image(render_rgb(shader, pipeline={"fog": {"use": "linear", "end": 4, "color": [0, 1, 0]}}), 0.25, 1, 1)


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_image_effect_runs_its_passes_and_vertex_functions_in_order(tmp_path, engine):
    scene = write_shader(tmp_path, make_pass("float4(i.uv, 0, 1)"), name="Scene")
    declarations = "sampler2D _MainTex; float4 _MainTex_TexelSize; float _Gain;"
    mirror = make_pass("tex2D(_MainTex, i.uv)", EFFECT_STATE, declarations, "v.texcoord.x = 1 - v.texcoord.x")
    gain = make_pass(
        "tex2D(_MainTex, i.uv) * _Gain + float4(0, 0, _MainTex_TexelSize.x, 0)", EFFECT_STATE, declarations
    )
    effect = write_shader(tmp_path, mirror, gain, properties='_Gain ("", Float) = 2')
    assert_image(render_rgb(scene, pipeline={"shader": str(effect)}, engine=engine), 1 - X, Y + 1, 1 / SIZE)


def test_image_effect_reads_depth_and_view_space_normals(tmp_path):
    body = """
    float depth; float3 normal;
    DecodeDepthNormal(tex2D(_CameraDepthNormalsTexture, i.uv), depth, normal);
    return float4(normal.z, depth, Linear01Depth(tex2D(_CameraDepthTexture, i.uv).r), 1)"""
    declarations = "sampler2D _CameraDepthTexture, _CameraDepthNormalsTexture;"
    effect = write_shader(tmp_path, make_pass(body, EFFECT_STATE, declarations))
    color = render_rgb({"mesh": "quad"}, pipeline={"effects": [str(effect)]}, camera=PERSPECTIVE)
    is_covered = (abs(X) < 0.5) & (abs(Y) < 0.5)
    assert_image(color, 1, np.where(is_covered, 0.2, 1 + 1 / 255), np.where(is_covered, 0.2, 1))
