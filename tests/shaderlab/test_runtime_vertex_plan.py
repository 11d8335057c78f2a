"""The analysis that lets a vertex function's results be kept between frames."""

import pytest

import ndotl
from ndotl_plugins.shaderlab.loader import load_shader
from shaderlab.runtime_scenes import (
    BULB,
    PERSPECTIVE,
    SUN,
    X,
    Y,
    assert_image,
    make_pass,
    make_source,
    render_rgb,
    write_shader,
)

PROGRAM = """Pass { CGPROGRAM
#pragma vertex vert
#pragma fragment frag
#include "UnityCG.cginc"
struct v2f { float4 p : SV_POSITION; float4 w : TEXCOORD0; };
void project(float3 p, out float4 result) { result = mul(UNITY_MATRIX_VP, float4(p, 1)); }
v2f vert(appdata_base v) { v2f o; %s; return o; }
float4 frag(v2f i) : SV_Target { return i.w; }
ENDCG }"""
PROJECT = "o.p = UnityObjectToClipPos(v.vertex);"


@pytest.mark.parametrize(
    ("body", "is_world_space", "stores_inputs"),
    [
        (f"{PROJECT} o.w = v.texcoord", True, False),
        ("v.vertex.xyz += v.normal * _Time.y; o.p = mul(UNITY_MATRIX_MVP, v.vertex)", True, False),
        ("project(v.vertex, o.p)", True, False),
        (f"for (int i = 0; i < 2; i++) v.vertex.y += i; {PROJECT}", True, False),
        (f"{PROJECT} o.w = ComputeScreenPos(o.p)", True, True),
        (f"{PROJECT} o.w = _WorldSpaceLightPos0", True, True),
        (f"{PROJECT} o.p.z += 0.1", False, False),
        (f"{PROJECT} if (_Time.y > 100) o.p = 0", False, False),
        (f"if (_Time.y > 100) return o; {PROJECT}", False, False),
        (f"if (_WorldSpaceCameraPos.y > 100) v.vertex = 0; {PROJECT}", False, False),
        (f"v.vertex.xyz += ObjSpaceViewDir(v.vertex); {PROJECT}", False, False),
        ("v.vertex.w = 0; o.p = mul((UNITY_MATRIX_MVP), v.vertex)", False, False),
        ("o.p = mul(v.vertex, UNITY_MATRIX_MVP)", False, False),
    ],
)
def test_only_a_projected_point_is_kept_in_world_space(tmp_path, body, is_world_space, stores_inputs):
    shader = load_shader(write_shader(tmp_path, PROGRAM % body), ndotl.Folder(tmp_path))
    plan = shader.build_pipeline({}, frozenset(), False)["passes"][0]["program"].source.get_variant().plan
    assert (plan.is_world_space, plan.stores_inputs) == (is_world_space, stores_inputs)


def test_clip_space_offset_moves_the_image(tmp_path):
    shader = write_shader(tmp_path, PROGRAM % f"{PROJECT} o.p.x += o.p.w; o.w = v.texcoord")
    assert_image(render_rgb(shader, camera=PERSPECTIVE), X / 2 * (X > 0), (Y + 1) / 2 * (X > 0), 0)


def test_view_dependent_varying_uses_the_final_camera(tmp_path):
    shader = write_shader(tmp_path, make_pass("i.extra", vertex="o.extra.xyz = WorldSpaceViewDir(v.vertex)"))
    assert_image(render_rgb(shader, camera=PERSPECTIVE), -X, -Y, -1)


def test_debugger_shows_the_true_clip_position(tmp_path):
    source = make_source(write_shader(tmp_path, make_pass("1")), camera=PERSPECTIVE)
    assert_image(ndotl.Renderer(source, engine="numpy").show("o.pos").color[..., :3], X, Y, 4 / 9)


@pytest.mark.parametrize(("vertex", "is_shared"), [("", True), ("v.vertex.x += 0.5", False)])
def test_forward_add_shares_the_base_pass_only_if_its_vertices_are_the_same(tmp_path, vertex, is_shared):
    additive = make_pass("i.uv.y", "Blend One One", vertex=vertex, light_mode="ForwardAdd")
    path = write_shader(tmp_path, make_pass("0.5", light_mode="ForwardBase"), additive)
    passes = load_shader(path, ndotl.Folder(tmp_path)).build_pipeline({}, frozenset(), False)["passes"]
    assert passes[1]["program"].shares_vertices == is_shared
    assert_image(render_rgb(path, lights=[BULB, BULB]), 0.5 + (Y + 1) * (is_shared | (X > 0)))


@pytest.mark.parametrize(
    ("vertex", "expected"),
    [("o.extra = 0.25", 0.75), ("\n#ifdef POINT\no.extra = 0.5;\n#else\no.extra = 0.25;\n#endif\n", 1)],
)
def test_forward_add_varyings_may_depend_on_the_light_type(tmp_path, vertex, expected):
    base = make_pass("i.extra", vertex=vertex, light_mode="ForwardBase")
    additive = make_pass("i.extra", "Blend One One", "#pragma multi_compile_fwdadd", vertex, "ForwardAdd")
    assert_image(render_rgb(write_shader(tmp_path, base, additive), lights=[SUN, SUN, BULB]), expected)
