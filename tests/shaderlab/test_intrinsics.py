"""Intrinsics where GLSL's result is undefined or differs from Direct3D's, against closed forms."""

import numpy as np
import pytest
from PIL import Image

from shaderlab.runtime_scenes import X, assert_image, make_pass, make_wall, render_rgb, write_shader

NAN = "sqrt(-1 - i.uv.x)"
U = (X + 1) / 2


@pytest.mark.parametrize(
    ("fragment", "expected"),
    [
        (f"float4(saturate({NAN}), min({NAN}, 0.5), clamp({NAN}, 0.25, 1), 1)", (0, 0.5, 0.25)),
        ("float4(pow(-i.uv.x, 2), isnan(pow(-i.uv.x, 2.5)), isnan(pow(-i.uv.x, 32)), 1)", (U * U, 1, 1)),
        ("float4(lit(1, i.uv.x, 3).z, lit(-1, 0.5, 3).z, lit(1, -0.5, 2).z, 1)", (U**3, 0, 0)),
        ("float2x2 m = float2x2(0.5, 1, i.uv.x, 0); return float4(m * m)", (0.25, 1, U * U)),
        ("float e; float m = frexp(-6.0, e); return float4(-m, e / 4, -fmod(-1.25, 1), 1)", (0.75, 0.75, 0.25)),
        ("float a[4] = (float[4])0.25; a[1] = 1; return float4(a[0], a[1], a[3], 1)", (0.25, 1, 0.25)),
    ],
)
def test_result_matches_direct3d(fragment, expected, tmp_path):
    assert_image(render_rgb(write_shader(tmp_path, make_pass(fragment))), *expected)


@pytest.mark.parametrize(
    "expression",
    [
        "tex2D(_Map, uv, 0, 0)",
        "tex2Dlod(_Map, float4(uv, 0, 0))",
        "tex2Dbias(_Map, float4(uv, 0, -1))",
        "tex2Dproj(_Map, float4(uv * 2, 0, 2))",
        "_Object.Sample(sampler_Object, uv)",
        "_Object.SampleLevel(sampler_Object, uv - float2(0.125, 0), 0, int2(1, 0))",
        "_Object.SampleBias(sampler_Object, uv, -1)",
        "_Object.SampleGrad(sampler_Object, uv, ddx(uv), ddy(uv))",
        "_Object.Load(int3(uv * size, 0))",
    ],
)
def test_texel_centres_give_the_image(expression, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    Image.fromarray(pixels).save(path := tmp_path / "map.png")
    declarations = "sampler2D _Map; Texture2D<float4> _Object; SamplerState sampler_Object;"
    fragment = f"float2 uv = i.uv; uint2 size; _Object.GetDimensions(size.x, size.y); return {expression}"
    properties = '_Map ("", 2D) = "white" {} _Object ("", 2D) = "white" {}'
    shader = write_shader(tmp_path, make_pass(fragment, declarations=declarations), properties=properties)
    wall = make_wall(shader, properties={"_Map": str(path), "_Object": str(path)})
    np.testing.assert_allclose(render_rgb(wall), pixels / 255, atol=2e-3)
