"""Writes small shaders, and renders them on a wall whose pixels have closed-form positions."""

import numpy as np

import ndotl

SIZE = 8
X, Y = np.meshgrid((np.arange(SIZE) + 0.5) * 2 / SIZE - 1, 1 - (np.arange(SIZE) + 0.5) * 2 / SIZE)
ORTHOGRAPHIC = {"position": [0, 0, -3], "orthographic": 2, "near": 1, "far": 5}
PERSPECTIVE = {"position": [0, 0, -1], "fov": 90, "near": 0.5, "far": 5}  # sees the same square at z = 0
SUN = {"direction": [0, -0.6, 0.8]}
BULB = {"type": "point", "position": [0, 0, -0.5], "range": 2, "intensity": 0.25}

_PROGRAM = """
CGPROGRAM
#pragma vertex vert
#pragma fragment frag
#include "UnityCG.cginc"
%s
struct v2f { float4 pos : SV_POSITION; float2 uv : TEXCOORD0; float3 world : TEXCOORD1; float4 extra : TEXCOORD2; };
v2f vert(appdata_full v) {
    v2f o = (v2f)0;
    %s;
    o.pos = UnityObjectToClipPos(v.vertex);
    o.uv = v.texcoord;
    o.world = mul(unity_ObjectToWorld, v.vertex);
    return o;
}
float4 frag(v2f i) : SV_Target { %s; }
ENDCG
"""


def make_pass(fragment, state="", declarations="", vertex="", light_mode=None):
    """`fragment` is the function's body, or an expression for its result."""
    tags = f'Tags {{ "LightMode" = "{light_mode}" }}' if light_mode else ""
    body = fragment if "return" in fragment else f"return {fragment}"
    return f"Pass {{ {tags} {state} {_PROGRAM % (declarations, vertex, body)} }}"


def write_shader(directory, *passes, properties="", tags="", footer="", name="Test"):
    path = directory / f"{name}.shader"
    subshader = f"SubShader {{ Tags {{ {tags} }} {' '.join(passes)} }}"
    path.write_text(f'Shader "{name}" {{ Properties {{ {properties} }} {subshader} {footer} }}')
    return path


def make_wall(shader, z=0, scale=2, **material):
    return {"mesh": "quad", "scale": scale, "position": [0, 0, z], "material": {"shader": str(shader), **material}}


def make_source(*objects, pipeline=None, channels=("color",), **scene):
    objects = [each if isinstance(each, dict) else make_wall(each) for each in objects]
    scene = {"coordinates": "unity", "camera": ORTHOGRAPHIC, "lights": [], "ambient": 0, "background": "black"} | scene
    output = {"size": SIZE, "samples": 1, "channels": list(channels), "color_space": "gamma"}
    return {"pipeline": pipeline or {}, "scene": scene | {"objects": objects}, "output": output}


def render_rgb(*objects, engine="numpy", **keywords):
    return ndotl.render(make_source(*objects, **keywords), engine=engine).color[..., :3]


def assert_image(actual, *channels, tolerance=1e-5):
    """Each of `channels` is a number or an image."""
    expected = np.dstack([np.broadcast_to(channel, X.shape) for channel in channels])
    np.testing.assert_allclose(actual, np.broadcast_to(expected, actual.shape), atol=tolerance)
