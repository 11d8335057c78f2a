"""Surface shaders' lighting models, inputs and options, against closed forms."""

import numpy as np
import pytest
from PIL import Image

import ndotl
from shaderlab.builtin_scene import HALFWAY, NORMAL, SUN, TO_LIGHT, assert_close, render_shader

N_DOT_L, N_DOT_H = NORMAL @ TO_LIGHT, NORMAL @ HALFWAY
ALBEDO = np.array([0.8, 0.4, 0.2])
SET_ALBEDO = "o.Albedo = float3(0.8, 0.4, 0.2);"
POINT = {"type": "point", "position": [0, 0, -1], "range": 5}  # attenuated to 0.5 at the origin
UNITY_FALLOFF = {"attenuation": "unity"}
FOG = {"fog": {"use": "exp", "density": np.log(2) / 2, "color": [1, 0, 0]}}  # a half at the origin
PRAGMA_LINE = 4


@pytest.fixture
def write_shader(tmp_path):
    def write(options, body=SET_ALBEDO, members="float2 uv_MainTex;", code="", output="SurfaceOutput", state=""):
        path = tmp_path / "surface.shader"
        path.write_text(f"""Shader "Test" {{
            Properties {{ _MainTex ("", 2D) = "white" {{}} _Cutoff ("", Float) = 0.5
            _SpecColor ("", Vector) = (1, 0.5, 0, 1) }} SubShader {{ {state} CGPROGRAM
            #pragma surface surf {options}
            struct Input {{ {members} }};
            {code}
            void surf(Input IN, inout {output} o) {{ {body} }}
            ENDCG }} }}""")
        return path

    return write


def render_center(path, *arguments, **keywords):
    return render_shader(path, *arguments, **keywords)[2, 2, :3]


def test_lambert_adds_each_light_and_ambient_and_emission_once(write_shader):
    path = write_shader("Lambert", SET_ALBEDO + "o.Emission = 0.05;")
    color = render_center(path, lights=[SUN, POINT], ambient=[0.1, 0.1, 0.1], pipeline=UNITY_FALLOFF)
    assert_close(color, ALBEDO * (N_DOT_L + 0.5 + 0.1) + 0.05)


def test_noambient_noforwardadd_and_nofog_leave_the_main_light(write_shader):
    path = write_shader("Lambert noambient noforwardadd nofog nolightmap exclude_path:deferred")
    color = render_center(path, lights=[SUN, POINT], ambient=[0.1, 0.1, 0.1], pipeline=FOG)
    assert_close(color, ALBEDO * N_DOT_L)


def test_fog_color_is_added_once(write_shader):
    color = render_center(write_shader("Lambert"), lights=[SUN, POINT], pipeline=FOG | UNITY_FALLOFF)
    assert_close(color, (ALBEDO * (N_DOT_L + 0.5) + [1, 0, 0]) / 2)


def test_blinn_phong(write_shader):
    path = write_shader("BlinnPhong", SET_ALBEDO + "o.Specular = 0.125; o.Gloss = 0.5;")
    assert_close(render_center(path), ALBEDO * N_DOT_L + np.array([1, 0.5, 0]) * 0.5 * N_DOT_H**16)


def compute_standard(diffuse, f0, roughness, ambient, is_gamma=False):
    """Disney diffuse and GGX with the approximate Smith term, seen at normal incidence, where L·H = N·H."""
    alpha = roughness**2
    scattering = 1 + (2 * roughness * N_DOT_H**2 - 0.5) * (1 - N_DOT_L) ** 5
    distribution = alpha**2 / (N_DOT_H**2 * (alpha**2 - 1) + 1) ** 2
    lobe = distribution * 0.5 / (N_DOT_L + N_DOT_L * (1 - alpha) + alpha)
    fresnel = f0 + (1 - f0) * (1 - N_DOT_H) ** 5
    direct = N_DOT_L * (diffuse * scattering + fresnel * (np.sqrt(lobe) if is_gamma else lobe))
    return direct + ambient * (diffuse + f0 * (1 - 0.28 * roughness**3 if is_gamma else 1 / (1 + alpha**2)))


@pytest.mark.parametrize(("space", "dielectric"), [("linear", 0.04), ("gamma", 0.220916)])
def test_standard(write_shader, space, dielectric):
    body = SET_ALBEDO + "o.Metallic = 0.5; o.Smoothness = 0.4;"
    color = render_center(
        write_shader("Standard", body, output="SurfaceOutputStandard"), ambient=[0.2] * 3, space=space
    )
    diffuse, f0 = ALBEDO * (1 - dielectric) / 2, (ALBEDO + dielectric) / 2
    assert_close(color, compute_standard(diffuse, f0, 0.6, 0.2, space == "gamma"))


def test_standard_specular_with_occlusion(write_shader):
    body = SET_ALBEDO + "o.Specular = float3(0.1, 0.3, 0.2); o.Smoothness = 0.4; o.Occlusion = 0.5;"
    path = write_shader("StandardSpecular", body, output="SurfaceOutputStandardSpecular")
    expected = compute_standard(ALBEDO * 0.7, np.array([0.1, 0.3, 0.2]), 0.6, 0.1)
    assert_close(render_center(path, ambient=[0.2] * 3), expected)


GI_FUNCTION = """void LightingCustom_GI(SurfaceOutput s, UnityGIInput data, inout UnityGI gi)
    { gi.indirect.diffuse = data.atten / 4; }"""


@pytest.mark.parametrize(
    ("options", "parameters", "result", "expected"),
    [
        ("", "float3 l, float atten", "l * atten", TO_LIGHT + 0.1 * ALBEDO),
        ("", "float3 l, float3 v, float atten", "l.y - v", 0.6 - NORMAL + 0.1 * ALBEDO),
        ("halfasview noambient", "float3 l, float3 h, float atten", "h", HALFWAY),
        ("", "UnityGI gi", "gi.light.dir + gi.indirect.diffuse", TO_LIGHT + 0.25),
        ("", "float3 v, UnityGI gi", "gi.light.color - v", 1 - NORMAL),
    ],
)
def test_custom_lighting_signatures(write_shader, options, parameters, result, expected):
    code = f"float4 LightingCustom(SurfaceOutput s, {parameters}) {{ return float4({result}, 1); }} {GI_FUNCTION}"
    assert_close(render_center(write_shader(f"Custom {options}", code=code), ambient=[0.1] * 3), expected)


MIRRORED = 2 * N_DOT_L * TO_LIGHT - NORMAL  # the view direction, about the tilted normal
TILT = "o.Normal = float3(0, 0.6, 0.8);"  # towards the light, since the quad's bitangent is +y


@pytest.mark.parametrize(
    ("members", "body", "expected"),
    [
        ("float3 worldPos, viewDir;", "o.Emission = IN.worldPos + IN.viewDir * 3;", [0, 0, -2]),
        ("float3 worldNormal, worldRefl;", "o.Emission = IN.worldNormal + IN.worldRefl + o.Normal;", 3 * NORMAL),
        ("float4 screenPos;", "o.Emission = IN.screenPos.xyw;", [1.5, 1.5, 3]),
        ("float4 tint : COLOR; float side : VFACE;", "o.Emission = IN.tint * IN.side;", 1),
        ("float3 viewDir;", TILT + "o.Emission = IN.viewDir;", [0, 0, 1]),
        ("float3 worldNormal; INTERNAL_DATA", TILT + "o.Emission = WorldNormalVector(IN, o.Normal);", TO_LIGHT),
        ("float3 worldRefl; INTERNAL_DATA", TILT + "o.Emission = WorldReflectionVector(IN, o.Normal);", MIRRORED),
        ("float3 worldRefl; INTERNAL_DATA", "o.Emission = WorldReflectionVector(IN, o.Normal);", NORMAL),
    ],
)  # fmt: skip
def test_input_members(write_shader, members, body, expected):
    assert_close(render_center(write_shader("Lambert", body, members), quad={"position": [0, 0, 1]}), expected)


def test_uv_members_apply_tiling_and_offset(write_shader, tmp_path):
    Image.new("RGB", (2, 2)).save(tmp_path / "black.png")
    code = "void vert(inout appdata_full v) { v.texcoord1 = 0.25; }"
    members = "float2 uv_MainTex; float2 uv2_MainTex;"
    path = write_shader("Lambert vertex:vert", "o.Emission = float3(IN.uv_MainTex, IN.uv2_MainTex.x);", members, code)
    texture = {"image": str(tmp_path / "black.png"), "tiling": [2, 4], "offset": [0.1, 0]}
    assert_close(render_center(path, {"_MainTex": texture}), [1.1, 2, 0.6])


@pytest.mark.parametrize(
    ("code", "call"),
    [
        ("", "o.Normal.yz = float2(0.6, 0.8);"),
        ("void tilt(out float3 n) { n = float3(0, 0.6, 0.8); }", "tilt(o.Normal);"),
        ("void tilt(inout SurfaceOutput s) { s.Normal = float3(0, 3, 4); }", "tilt(o);"),
    ],
)
def test_written_normal_is_in_tangent_space(write_shader, code, call):
    assert_close(render_center(write_shader("Lambert", SET_ALBEDO + call, code=code)), ALBEDO)


def test_vertex_function_moves_vertices_and_fills_custom_members(write_shader):
    code = """struct Attributes { float4 vertex : POSITION; float3 normal : NORMAL; };
        void vert(inout Attributes v, out Input o) { v.vertex.xyz += v.normal * 0.5; o.custom = float3(1, 2, 3); }"""
    members = "float3 custom; float3 worldPos;"
    path = write_shader("Lambert vertex:vert", "o.Emission = IN.custom + IN.worldPos;", members, code)
    assert_close(render_center(path), [1, 2, 2.5])


def test_finalcolor_runs_in_each_pass_and_replaces_fog(write_shader):
    code = "void finish(Input IN, SurfaceOutput o, inout fixed4 color) { color.rgb += o.Albedo; }"
    path = write_shader("Lambert finalcolor:finish", code=code)
    assert_close(render_center(path, lights=[SUN, POINT], pipeline=FOG | UNITY_FALLOFF), ALBEDO * (N_DOT_L + 2.5))


@pytest.mark.parametrize(
    ("options", "state", "source_factor", "destination_factor"),
    [
        ("alpha", "", 0.25, 0.75),
        ("alpha:fade", "", 0.25, 0.75),
        ("alpha:blend", "", 0.25, 0.75),
        ("alpha:premul", "", 1, 0.75),
        ("decal:blend", "", 0.25, 0.75),
        ("decal:add", "", 1, 1),
        ("keepalpha", "Blend SrcAlpha OneMinusSrcAlpha", 0.25, 0.75),
        ("", "Blend SrcAlpha OneMinusSrcAlpha", 1, 0),
    ],
)
def test_transparency_options(write_shader, options, state, source_factor, destination_factor):
    path = write_shader(f"Lambert {options}", SET_ALBEDO + "o.Alpha = 0.25;", state=state)
    expected = ALBEDO * N_DOT_L * source_factor + np.array([0, 0, destination_factor])
    assert_close(render_center(path, background=[0, 0, 1]), expected)


def test_alpha_keeps_the_highlight_of_standard(write_shader):
    body = SET_ALBEDO + "o.Smoothness = 0.4; o.Alpha = 0.25;"
    path = write_shader("Standard alpha", body, output="SurfaceOutputStandard")
    expected = compute_standard(ALBEDO * 0.96 * 0.25, 0.04, 0.6, 0) + np.array([0, 0, 0.96 * 0.75])
    assert_close(render_center(path, background=[0, 0, 1]), expected)


def test_alphatest_discards_below_the_cutoff(write_shader):
    path = write_shader("Lambert alphatest:_Cutoff", SET_ALBEDO + "o.Alpha = IN.uv_MainTex.x;")
    color = render_shader(path, background=[0, 0, 1])
    assert_close(color[2, [1, 3]], [[0, 0, 1, 1], [*ALBEDO * N_DOT_L, 1]])


@pytest.mark.parametrize(("options", "lit_count"), [("", 1), ("fullforwardshadows", 0), ("noshadow", 2)])
def test_shadow_options(write_shader, options, lit_count):
    occluder = {"mesh": "cube", "position": list(TO_LIGHT), "scale": 0.3}
    color = render_center(write_shader(f"Lambert {options}"), lights=[SUN | {"shadows": True}] * 2, others=[occluder])
    assert_close(color, ALBEDO * N_DOT_L * lit_count)


def test_addshadow_casts_the_moved_and_clipped_surface(write_shader):
    code = "void vert(inout appdata_full v) { v.vertex.xyz += float3(0, 0.9, -1.2); }"
    path = write_shader("Lambert vertex:vert addshadow", "clip(IN.uv_MainTex.x - 0.5);", code=code)
    wall = {"mesh": "quad", "material": {"color": [1, 1, 1]}, "pipeline": {"lighting": "lambert"}}
    color = render_shader(path, lights=[SUN | {"shadows": True}], others=[wall])
    assert_close(color[2, [0, 4], 0], [N_DOT_L, 0])


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("", "", "takes a function and a lighting model"),
        ("Toon", "", "`LightingToon` is not defined"),
        ("Standard", "", "takes SurfaceOutputStandard, but `surf` writes SurfaceOutput"),
        ("Lambert tessellate:subdivide", "", "tessellation is not supported"),
        ("Lambert addshadows", "", "did you mean `addshadow`"),
        ("Lambert alphatest:_Missing", "", "neither a property nor a variable"),
        ("Lambert finalcolor:f", "void f(inout float4 c) {}", "must take 3 parameters"),
        ("Lambert vertex:f", "void f(inout appdata_img v) {}", "needs a member named `normal`"),
        ("Lambert finalcolor:f", "void f(Input i, appdata_img o, inout float4 c) {}", "cannot call 'f'"),
    ],
)
def test_errors_point_at_the_pragma(write_shader, options, code, message):
    with pytest.raises(ndotl.Error, match=rf"surface\.shader:{PRAGMA_LINE}:\d+: .*{message}"):
        render_shader(write_shader(options, code=code))
