"""HLSL that glslang compiles and llvmpipe runs gives the same pixels as ndotl."""

import numpy as np
import pytest

import ndotl
from export.gl_functions import FULLSCREEN_VERTEX_SHADER, cross_compile_hlsl
from export.gl_host import get_gl_context
from shaderlab.runtime_scenes import SIZE, make_pass, make_source, write_shader

DECLARATIONS = """
#define SQUARE(x) ((x) * (x))
#define JOIN(a, b) a##b
struct Ray { float3 origin; float lengths[2]; };
float pick(float x) { return x + 1; }
float pick(float2 x) { return x.y * 2; }
float pick(int x) { return x * 3; }
void split(float3 v, out float head, inout float2 tail) { head = v.x; tail += v.yz; }
float3 use_outputs(float3 v) { float3 r = 1; float2 t = 2; split(v, r.x, t); r.zy = t; return r; }
float3 use_struct(float3 v, int n) {
    Ray r = (Ray)0; r.origin = v; r.lengths[n & 1] = v.x; Ray s = r; s.origin.y = 5;
    return r.origin + s.origin * r.lengths[1];
}
float3 use_loop(float3 v, int n) {
    for (int k = 0; k < 40; k++) { if (k == 2) continue; if (k > n) break; v.x += k; if (v.x > 30) return -v; }
    do { v.y += 0.7; } while (v.y < 2);
    return v;
}
float use_switch(int n) {
    float r = 0; switch (n % 4) { case 0: r = 1; break; case 1: r = 2; break; default: r = 7; } return r;
}
float3 use_sincos(float x) { float s, c; sincos(x, s, c); return float3(s, c, 0); }
float3 use_modf(float x) { float n; float f = modf(x, n); return float3(f, n, 0); }
"""
# `a` and `b` are signed, `p` is in (0, 1), and `n` counts the pixels. `g` is continuous across tiles,
# since ndotl differentiates towards the next pixel and a GPU within a 2 × 2 quad.
INPUTS = """
int n = int(uv.x * 8) + 8 * int(uv.y * 8);
float3 a = float3(uv * 4 - 2.1, uv.x - uv.y + 0.3), b = float3(1.3 - uv.y * 2, 0.7, uv.x * 3 - 1);
float3 p = float3(uv, uv.x * uv.y);
int3 k = int3(n - 30, 7 - n, n * 5);
uint3 u = uint3(n + 1, n * 977 + 3, 12) * 2654435761u;
float3x3 m = float3x3(a, b, p);
float3 g = float3(pixel, pixel.x * 0.5 - pixel.y * 3);
float2x3 w = float2x3(b, a);
"""
# The translation differs from HLSL in `lit`'s specular term and in `*` of matrices: test_intrinsics.py checks those.
CASES = {
    "language": [
        "float3(pick(a.x), pick(a.xy), pick(n))", "use_outputs(a)", "use_struct(a, n)", "use_loop(a, n)",
        "use_switch(n)", "SQUARE(a + 1) + JOIN(u, v).xyx", "k / 4", "(k + 70) % 5", "k >> 2", "(u ^ (u >> 15)) & 255",
        "(int3)(a * 3)", "a > b ? a : p", "m[n % 3]", "m._m01 + m._23", "(m + m)[1]", "mul(m, a)", "mul(a, m)",
        "mul(m, m)[2]", "mul(a.xy, w)", "float3(mul(w, p), mul(a, b))", "mul(2.0, a)", "transpose(w)[2].xyy",
        "determinant(m)", "determinant((float2x2)m)", "determinant(float4x4(a, 1, b, 2, p, 3, b.zxy, 4))",
    ],
    "elementwise": [
        *(f"{name}(a)" for name in ["sin", "cos", "atan", "sinh", "cosh", "tanh", "exp", "exp2"]),
        *(f"{name}(a)" for name in ["floor", "ceil", "round", "trunc", "frac"]),
        *(f"{name}(a)" for name in ["abs", "sign", "saturate", "radians", "rcp"]),
        *(f"{name}(p)" for name in ["tan", "asin", "acos", "log", "log2", "log10", "sqrt", "rsqrt", "degrees"]),
        *(f"{name}(a, b)" for name in ["atan2", "min", "max", "step"]),
        "fmod(p * 9, 0.7)", "pow(p, b)", "ldexp(a, float3(1, -2, 3))", "lerp(a, b, p)", "smoothstep(-1, p, a)",
        "clamp(a, -0.5, p)", "mad(a, b, p)", "abs(k)", "clamp(k, -3, 9)", "use_sincos(a.x)", "use_modf(a.x)",
    ],
    "vectors_and_bits": [
        "float3(dot(a, b), length(a), distance(a, b))", "normalize(a)", "cross(a, b)", "reflect(a, b)",
        "refract(normalize(a), normalize(b), 1.3)", "faceforward(p, a, b)", "lit(a.x, b.x, 3.0).xyw",
        "dst(a.xyzx, b.xyzz).yzw", "float3(any(a > 1), all(a > -1), any(k))", "ddx(g)", "ddy(g)", "fwidth(g)",
        "asuint(float3(k)) >> 20", "asint(float3(k)) >> 20", "asfloat((u >> 9) | 0x3F800000u)",
        "float3(isnan(asfloat(0x7F800000 + (n & 1))), isinf(asfloat(0x7F800000 + (n & 1))), isfinite(a.x))",
        "countbits(u)", "reversebits(u) >> 24", "firstbithigh(u)", "firstbitlow(u)", "firstbithigh(k)",
    ],
}  # fmt: skip


def make_function(cases):
    """The frame has a tile of 8 × 8 pixels for each case, from left to right."""
    selections = "\n".join(f"if (tile == {index}) result = {case};" for index, case in enumerate(cases))
    return f"""{DECLARATIONS}
    float4 evaluate(float2 pixel) {{
        int tile = int(pixel.x / 8);
        float2 uv = float2(pixel.x / 8 - tile, pixel.y / 8);
        {INPUTS} float3 result = 0; {selections}
        return float4(result, 1);
    }}"""


def render_with_gl(cases, directory):
    main = "float4 main(float4 position : SV_Position) : SV_Target { return evaluate(position.xy); }"
    fragment = cross_compile_hlsl(make_function(cases) + main, directory).replace("#version 330", "#version 450")
    gl = get_gl_context()
    target = gl.framebuffer(gl.texture((SIZE * len(cases), SIZE), 4, dtype="f4"))
    target.use()
    gl.enable_only(0)
    gl.vertex_array(gl.program(vertex_shader=FULLSCREEN_VERTEX_SHADER, fragment_shader=fragment), []).render(vertices=3)
    return np.frombuffer(target.read(components=4, dtype="f4"), "f4").reshape(SIZE, -1, 4)[::-1, :, :3]


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
@pytest.mark.parametrize("group", CASES)
def test_pixels_match_glslang_on_llvmpipe(group, engine, tmp_path):
    cases = CASES[group]
    expected = render_with_gl(cases, tmp_path)
    # Results are scaled into [0, 1] by a power of two, so that nothing is clamped.
    fragment = "float4(evaluate(i.pos.xy).rgb / 8192 + 0.5, 1)"
    shader = write_shader(tmp_path, make_pass(fragment, declarations=make_function(cases), vertex="v.vertex.x *= 64"))
    source = make_source(shader)
    source["output"]["size"] = [SIZE * len(cases), SIZE]
    actual = (ndotl.render(source, engine=engine).color[..., :3] - 0.5) * 8192
    is_close = np.isclose(actual, expected, rtol=1e-3, atol=1e-3).reshape(SIZE, len(cases), -1).all(axis=(0, 2))
    assert [case for case, is_match in zip(cases, is_close, strict=True) if not is_match] == []
