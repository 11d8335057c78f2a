"""The messages for mistakes that learners make."""

import re

import pytest

import ndotl
from shaderlab.runtime_scenes import make_pass, render_rgb, write_shader

PROPERTIES = '_Color ("", Color) = (1, 1, 1, 1) _MainTex ("", 2D) = "white" {}'
URP = "Packages/com.unity.render-pipelines.universal/ShaderLibrary/"


@pytest.mark.parametrize(
    ("shader_pass", "expected"),
    [
        (make_pass("_Color"), "'_Color'; it is in Properties, but the program must also declare"),
        (make_pass("TRANSFORM_TEX(i.uv, _MainTex).x"), "declare `float4 _MainTex_ST;`"),
        (make_pass("_LightColor0"), 'in the built-in pipeline, it needs `#include "Lighting.cginc"`'),
        (make_pass("0", declarations="struct s { SHADOW_COORDS(1) };"), 'it needs `#include "AutoLight.cginc"`'),
        (make_pass("GetMainLight().color.r"), f'in URP, it needs `#include "{URP}Lighting.hlsl"`'),
        (make_pass("mix(0, 1, i.uv.x)"), "that is GLSL, and HLSL has `lerp`"),
        (make_pass("texture(_MainTex, i.uv)", declarations="sampler2D _MainTex;"), "HLSL has `tex2D`"),
        (make_pass("vec3 v = 1; return v.x"), "HLSL has `float3`"),
        (make_pass("i.uv.x ^ 2"), "for a power, use pow"),
        (make_pass("i.normal.x"), "no member 'normal'; it has pos, uv, world, extra"),
        (make_pass("0").replace("return o;", ""), "`vert` must return a v2f, but has no `return`"),
        (make_pass("0").replace("vertex vert", "vertex Vert"), "`Vert` is not defined; did you mean 'vert'?"),
        (make_pass("0", declarations='#include "Lightning.cginc"'), "did you mean 'Lighting.cginc'?"),
        (make_pass("0", light_mode="ForwardBse"), "did you mean 'ForwardBase'?"),
        (make_pass("0", declarations='#define UnityGI 1\n#include "Lighting.cginc"'), "Test.shader:7:1)"),
    ],
    ids=lambda value: "" if value.startswith("Pass") else value,
)
def test_message_names_the_remedy(shader_pass, expected, tmp_path):
    with pytest.raises(ndotl.Error, match=re.escape(expected)):
        render_rgb(write_shader(tmp_path, shader_pass, properties=PROPERTIES))


@pytest.mark.parametrize(
    ("name", "expected"), [("Blur.compute", "compute shaders are not supported"), ("Common.cginc", "an include file")]
)
def test_other_unity_files_are_refused_by_name(name, expected, tmp_path):
    (path := tmp_path / name).write_text("#pragma kernel Main")
    for arguments in [path], ["lambert", {"pipeline.shader": str(path)}]:
        with pytest.raises(ndotl.Error, match=expected):
            ndotl.render(*arguments)


def test_precompiled_header_follows_the_macros_before_it(tmp_path):
    guard = "#define UNITY_STANDARD_CONFIG_INCLUDED\n#define UNITY_SPECCUBE_LOD_STEPS 3"
    for defines, expected in ("", 6), (guard, 3), ("", 6):
        declarations = f'{defines}\n#include "UnityStandardConfig.cginc"'
        shader = write_shader(tmp_path, make_pass("UNITY_SPECCUBE_LOD_STEPS / 8.0", declarations=declarations))
        assert render_rgb(shader) == pytest.approx(expected / 8)
