"""A shader's own variables in the probe, in `show` and in NaN reports."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ndotl

U, V = np.meshgrid((np.arange(8) + 0.5) / 8, 1 - (np.arange(8) + 0.5) / 8)
SUN = {"direction": [0, 0, 1], "color": [1, 0, 0]}
POINT_LIGHTS = [
    {"type": "point", "position": [0, 0, -1], "range": 9, "color": color} for color in ([0, 1, 0], [0, 0, 1])
]
SHADER = """Shader "Test" { CGINCLUDE
#include "UnityCG.cginc"
float4 _LightColor0;
struct v2f { float4 pos : SV_POSITION; float2 uv : TEXCOORD0; float3 color : COLOR; };
v2f vert(float4 vertex : POSITION, float2 uv : TEXCOORD0) {
    v2f o = { float4(vertex.xy * 2, 0.5, 1), uv, 0, 0, 0 };
    o.color = %s;
    return o;
}
float twice(float a) { return 2 * a; }
float4 frag(v2f i) : SV_Target {
%s
    return float4(i.color, 1);
}
ENDCG SubShader { %s } }"""
PASS = 'Pass { Tags { "LightMode" = "%s" } CGPROGRAM\n#pragma vertex vert\n#pragma fragment frag\nENDCG }'
VERTEX_LINE, BODY_LINE = 7, 12


@pytest.fixture
def create_renderer(tmp_path):
    def create(body="", vertex_color="float3(uv, 1)", light_modes=("Always",), lights=()):
        path = tmp_path / "Test.shader"
        path.write_text(SHADER % (vertex_color, body, " ".join(PASS % mode for mode in light_modes)))
        scene = {
            "coordinates": "unity",
            "camera": {"position": [0, 0, -3], "orthographic": 2},
            "lights": list(lights),
            "objects": [{"mesh": "quad", "scale": 2, "material": {"shader": str(path)}}],
        }
        return ndotl.Renderer({"scene": scene, "output": {"size": 8, "samples": 1}}, engine="numpy")

    return create


def list_assignments(watches, name):
    """Each as its line within the body and its value."""
    return [(each["source"]["line"] - BODY_LINE, each["value"]) for each in watches if each["name"] == name]


def test_probe_lists_only_assignments_that_executed(create_renderer):
    renderer = create_renderer("float t = twice(i.uv.x);\nif (i.uv.y > 0.5) t = 5;\nelse t = twice(3);")
    top, bottom = (renderer.probe(2, y).as_dict()["watches"] for y in (0, 7))
    assert list_assignments(top, "t") == [(0, 0.625), (1, 5)]
    assert list_assignments(bottom, "t") == [(0, 0.625), (2, 6)]
    assert [value for _, value in list_assignments(bottom, "a")] == [0.3125, 3]
    assert f"Test.shader:{BODY_LINE} in frag" in str(renderer.probe(2, 0))


@pytest.mark.parametrize("count", [8, 100])
def test_assignment_in_loop_has_last_value(create_renderer, count):
    renderer = create_renderer(f"for (int k = 0; k < {count}; k++) {{ if (k > i.uv.x * 8) break;\nint s = k * k; }}")
    assert list_assignments(renderer.probe(3, 0).as_dict()["watches"], "s") == [(1, 9)]
    assert_allclose(renderer.show("s").color[..., 0], np.floor(U * 8) ** 2)


def test_discarded_pixel_lists_assignments_before_discard(create_renderer):
    report = create_renderer("float t = i.uv.x - 0.5;\nclip(t);\nt = 9;").probe(0, 0).as_dict()
    assert list_assignments(report["skipped"][0]["watches"], "t") == [(0, -0.4375)]


def test_variables_are_listed_for_each_pass_light_and_vertex(create_renderer):
    renderer = create_renderer("", "_LightColor0.rgb", ("ForwardBase", "ForwardAdd"), [SUN, *POINT_LIGHTS])
    report = renderer.probe(4, 4).as_dict()
    watches = [
        each for each in report["watches"] if each["name"] == "o.color" and each["source"]["line"] == VERTEX_LINE
    ]
    draws = [("ForwardBase", None, [1, 0, 0]), ("ForwardAdd", 1, [0, 1, 0]), ("ForwardAdd", 2, [0, 0, 1])]
    actual = [(each["pass"], each["light"], each["value"], each["corner"]) for each in watches]
    assert actual == [(*draw, vertex) for draw in draws for vertex in range(3)]
    lights = report["fragments"][-1]["passes"][-1]["lights"]
    assert_allclose([light["contribution"] for light in lights], np.diag([0, 1, 1]), atol=1e-6)
    assert_allclose(renderer.show("o.color@2").color[4, 4], [0, 0, 1, 1], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("i.uv", U), ("o.color.g", V), ("t", U + 1), (f"t:{BODY_LINE}", U), ("twice()", 2 * V), ("m[1]", 2 * V)],
)
def test_show_displays_variable(create_renderer, name, expected):
    renderer = create_renderer("float t = i.uv.x;\nt += 1; float2x2 m = {0, 0, twice(i.uv.y), 0};")
    assert_allclose(renderer.show(name).color[..., 0], expected, atol=1e-6)


def test_show_suggests_variable(create_renderer):
    with pytest.raises(ndotl.Error, match="did you mean 'shade'"):
        create_renderer("float shade = 1;").show("shades")


@pytest.mark.parametrize(
    ("body", "line", "operation"),
    [
        ("float z = i.uv.x * 0;\nfloat q = z / z;\ni.color *= q;", 1, "divide(0, 0) gives NaN"),
        ("float z = i.uv.x * 0, unused = z / z;\n\ni.color = twice(z / z);", 2, "divide(0, 0) gives NaN"),
        ("float z = 0;\nif (i.uv.x > 2) i.color = 0 / z;\ni.color += 0.0 / 0;", 2, "NaN"),
        ("for (int k = 0; k < 50; k++)\ni.color /= k - 30;", 1, "gives"),
    ],
)
def test_nan_is_traced_to_shader_line(create_renderer, body, line, operation):
    origin = create_renderer(body).probe(2, 2).as_dict()["nan"]
    assert origin["file"].endswith("Test.shader")
    assert (origin["line"], origin["code"]) == (BODY_LINE + line, body.splitlines()[line])
    assert operation in origin["operation"]


@pytest.mark.parametrize("color", ["(uv.x * 0) / (uv.y * 0)", "_LightColor0.rgb * 0 / (uv.y * 0)"])
def test_nan_is_traced_to_vertex_function(create_renderer, color):
    assert create_renderer("", color).probe(2, 2).as_dict()["nan"]["line"] == VERTEX_LINE
