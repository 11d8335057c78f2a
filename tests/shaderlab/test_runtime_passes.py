"""Pass selection, render state, keywords, includes and shadow casting."""

import pickle

import pytest

import ndotl
from ndotl_plugins.shaderlab.loader import load_shader
from shaderlab.runtime_scenes import (
    BULB,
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


def test_forward_light_modes_are_drawn_and_others_are_skipped(tmp_path):
    modes = {"ForwardBase": 0.5, "Always": 0.25, "Meta": 1, "Deferred": 1, "Vertex": 1, "DepthOnly": 1, "ForwardAdd": 1}
    passes = [make_pass(str(value), "Blend One One", light_mode=mode) for mode, value in modes.items()]
    assert_image(render_rgb(write_shader(tmp_path, *passes), lights=[SUN]), 0.75)


def test_urp_draws_the_first_pass_of_each_light_mode_in_its_own_order(tmp_path):
    passes = (
        make_pass("0.5", "Blend DstColor Zero", light_mode="UniversalForward"),
        make_pass("0.5", light_mode="SRPDefaultUnlit"),
        make_pass("1", light_mode="UniversalForward"),
    )
    assert_image(render_rgb(write_shader(tmp_path, *passes)), 0.25)


def test_subshader_for_another_pipeline_is_skipped(tmp_path):
    second = f"SubShader {{ {make_pass('0.5')} }}"
    shader = write_shader(tmp_path, make_pass("1"), tags='"RenderPipeline" = "HDRenderPipeline"', footer=second)
    assert_image(render_rgb(shader), 0.5)


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        ("Blend SrcAlpha OneMinusSrcAlpha", [0.5625, 0.4375, 0.5]),
        ("BlendOp RevSub Blend [_Source] One", [0.3125, 0.4375, 0.375]),
        ("BlendOp Min Blend One One", [0.5, 0.25, 0.5]),
        ("ColorMask G", [0.5, 0.25, 0.5]),
        ("ColorMask [_Mask]", [0.75, 0.5, 0.5]),
        ("Cull [_Cull]", [0.5, 0.5, 0.5]),
        ("ZTest Less", [0.5, 0.5, 0.5]),
        ("ZTest Less Offset -1, -100", [0.75, 0.25, 0.5]),
        ("AlphaToMask On", [0.5, 0.5, 0.5]),
    ],
)
def test_render_state(tmp_path, state, expected):
    properties = (
        '_Source ("", Float) = 5 _Mask ("", Float) = 8 [Enum(UnityEngine.Rendering.CullMode)] _Cull ("", Float) = 2'
    )
    passes = make_pass("0.5"), make_pass("float4(0.75, 0.25, 0.5, 0.25)", state)
    shader = write_shader(tmp_path, *passes, properties=properties)
    assert_image(render_rgb(make_wall(shader, properties={"_Cull": "Front"})), *expected)


def test_separate_alpha_blending(tmp_path):
    shader = write_shader(tmp_path, make_pass("0.5"), make_pass("0.25", "Blend One One, One Zero"))
    assert_image(ndotl.render(make_source(shader), engine="numpy").color, 0.75, 0.75, 0.75, 0.25)


def test_stencil_mask_without_a_program_and_queue_order(tmp_path):
    state = "ColorMask 0 ZWrite Off Stencil { Ref 3 Pass Replace }"
    mask = write_shader(tmp_path, f"Pass {{ {state} }}", tags='"Queue" = "Geometry-1"', name="Mask")
    shader = write_shader(tmp_path, make_pass("1", "Stencil { Ref 3 Comp Equal }"))
    assert_image(render_rgb(shader, make_wall(mask, z=-1, scale=1)), (abs(X) < 0.5) & (abs(Y) < 0.5))


def test_material_keywords(tmp_path):
    pragmas = "#pragma shader_feature _GLOW_ON\n#pragma multi_compile _MODE_A _MODE_B\n#pragma multi_compile_local P Q"
    keywords = "_GLOW_ON", "_MODE_B", "Q", "UNDECLARED", "UNITY_COLORSPACE_GAMMA"
    lines = "".join(f"\n#ifdef {keyword}\n+ {1 << index}\n#endif\n" for index, keyword in enumerate(keywords))
    properties = '[Toggle] _Glow ("", Float) = 1 [KeywordEnum(A, B)] _Mode ("", Float) = 0'
    shader = write_shader(tmp_path, make_pass(f"0 {lines}", declarations=pragmas), properties=properties)
    assert_image(render_rgb(shader), 1 + 16)
    wall = make_wall(shader, properties={"_Glow": False, "_Mode": "B"}, keywords=["Q", "UNDECLARED"])
    assert_image(render_rgb(wall), 2 + 4 + 16)


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_forward_add_is_blended_for_each_light_with_its_keywords(tmp_path, engine):
    body = """
    #if defined(POINT)
    return float4(0.5, 0, 0, 1);
    #elif SPOT
    return float4(0, 0.5, 0, 1);
    #endif
    return i.extra"""
    additive = make_pass(
        body, "Blend OneMinusDstColor One", "#pragma multi_compile_fwdadd\nfloat4 _LightColor0;",
        "o.extra.b = _LightColor0.b", "ForwardAdd",
    )  # fmt: skip
    shader = write_shader(tmp_path, make_pass("0", light_mode="ForwardBase"), additive)
    spot = BULB | {"type": "spot", "direction": [0, 0, 1]}
    lights = [BULB | {"importance": "important"}] * 2 + [spot | {"importance": "important"}, SUN]
    lights.append(SUN | {"intensity": 0.25, "importance": "important"})
    assert_image(render_rgb(shader, lights=lights, engine=engine), 0.75, 0.5, 0.25)


def test_use_pass_finds_a_shader_by_name(tmp_path):
    other = write_shader(tmp_path, make_pass("1", 'Name "Skipped"'), make_pass("0.5", 'Name "Grey"'), name="Other")
    other.rename(tmp_path / "renamed.shader")
    assert_image(render_rgb(write_shader(tmp_path, 'UsePass "Other/GREY"')), 0.5)
    with pytest.raises(ndotl.Error, match=r'Test.shader:1:\d+: `UsePass`: no shader named "Absent"'):
        render_rgb(write_shader(tmp_path, 'UsePass "Absent/GREY"'))
    with pytest.raises(ndotl.Error, match="refers to itself"):
        render_rgb(write_shader(tmp_path, 'UsePass "Test/GREY"'))


def test_grab_pass_and_depth_texture_show_the_opaque_scene(tmp_path):
    behind = write_shader(tmp_path, make_pass("float4(i.uv, 0, 1)"), name="Behind")
    body = """
    float depth = LinearEyeDepth(SAMPLE_DEPTH_TEXTURE_PROJ(_CameraDepthTexture, i.extra));
    return float4(tex2Dproj(_Scene, i.extra).gr, depth, 1)"""
    vertex = "o.extra = ComputeGrabScreenPos(UnityObjectToClipPos(v.vertex))"
    grabbing = make_pass(body, declarations="sampler2D _Scene, _CameraDepthTexture;", vertex=vertex)
    shader = write_shader(tmp_path, 'GrabPass { "_Scene" }', grabbing, tags='"Queue" = "Transparent"')
    camera = {"position": [0, 0, -1], "fov": 90}
    color = render_rgb(shader, make_wall(behind, z=1, scale=4), camera=camera)
    assert_image(color, (Y + 1) / 2, (X + 1) / 2, 2, tolerance=1e-4)


@pytest.mark.parametrize(
    ("caster", "footer", "expected"),
    [
        ("", "", [1, 1, 1]),
        ("", 'Fallback "Diffuse"', [0, 0, 1]),
        ("", 'Fallback "Transparent/Diffuse"', [1, 1, 1]),
        ("", 'Fallback "Transparent/Cutout/Diffuse"', [1, 1, 1]),
        (make_pass("clip(i.uv.x - 0.5); return 0", vertex="v.vertex.y += 1", light_mode="ShadowCaster"), "", [1, 1, 0]),
    ],
    ids=["none", "opaque", "transparent", "cutout", "own"],
)
def test_shadows_come_from_a_shadow_caster_pass(tmp_path, caster, footer, expected):
    declarations = '#pragma multi_compile_fwdbase\n#include "AutoLight.cginc"'
    receiving = make_pass("SHADOW_ATTENUATION(i)", declarations=declarations, light_mode="ForwardBase")
    properties = '_Color ("", Color) = (1, 1, 1, 0.25) _Cutoff ("", Float) = 0.5'
    blocker = write_shader(tmp_path, make_pass("1"), caster, properties=properties, footer=footer, name="Blocker")
    pipeline = {"shadow_map": {"use": "fitted", "resolution": 128}}
    objects = write_shader(tmp_path, receiving), make_wall(blocker, z=-0.5, scale=0.5)
    color = render_rgb(*objects, lights=[{"direction": [1, 0, 1], "shadows": True}], pipeline=pipeline)
    assert color[[3, 3, 1], [5, 6, 6], 0].tolist() == expected
    assert color[1, 5, 0] == 1


@pytest.mark.parametrize(
    ("shader_pass", "message"),
    [
        (make_pass("1", declarations="#pragma geometry geom"), r":6:\d+: geometry shaders are not supported"),
        (make_pass("1", declarations="#pragma hull patch"), r":6:\d+: tessellation shaders are not supported"),
        (make_pass("1", declarations="#pragma kernel main"), r":6:\d+: compute shaders are not supported"),
        ("Pass { Lighting On }", r":1:\d+: fixed-function passes \(`lighting`\) are not supported"),
        (make_pass("1", "Cull Sideways"), r":1:\d+: `cull` takes Off, Front, Back; got `sideways`"),
    ],
    ids=["geometry", "tessellation", "compute", "fixed-function", "state"],
)
def test_unsupported_features_are_refused_with_their_location(tmp_path, shader_pass, message):
    with pytest.raises(ndotl.Error, match=r"Test\.shader" + message):
        render_rgb(write_shader(tmp_path, shader_pass))


def test_includes_are_confined_to_the_project(tmp_path):
    directory = tmp_path / "Assets/Shaders"
    directory.mkdir(parents=True)
    (tmp_path / "ProjectSettings").mkdir()
    for path in tmp_path / "Assets/grey.cginc", tmp_path / "outside.cginc":
        path.write_text("#define GREY 0.5")

    def render_with_include(name):
        return render_rgb(write_shader(directory, make_pass("GREY", declarations=f'#include "{name}"')))

    assert_image(render_with_include("Assets/grey.cginc"), 0.5)
    assert_image(render_with_include("../grey.cginc"), 0.5)
    with pytest.raises(ndotl.Error, match=r"Test\.shader:6:\d+: cannot include: .* is outside"):
        render_with_include("../../outside.cginc")


def test_programs_are_keyed_by_their_source_and_can_be_pickled(tmp_path):
    def build_program(grey, value):
        (tmp_path / "grey.cginc").write_text(f"#define GREY {grey}")
        shader = load_shader(path, ndotl.Folder(tmp_path))
        return shader.build_pipeline({"_Value": [value]}, frozenset(), False)["passes"][0]["program"]

    path = write_shader(
        tmp_path, make_pass("GREY", declarations='#include "grey.cginc"'), properties='_Value ("", Float) = 0'
    )
    program = build_program(0.5, 0)
    assert program == build_program(0.5, 1) != build_program(0.25, 0)
    restored = pickle.loads(pickle.dumps(program))
    assert restored == program
    assert_image(render_rgb({"mesh": "quad", "scale": 2}, pipeline={"program": restored}), 0.5)
